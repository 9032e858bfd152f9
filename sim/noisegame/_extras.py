"""Optional dependencies, and how to get one that is absent."""

from importlib.metadata import requires
from importlib.util import find_spec

from noisegame._errors import InputError


def require_extra(extra: str, *modules: str, purpose: str) -> None:
    """Refuse `purpose` unless these modules are installed.

    The cure lists the extra's own requirements, so it works however noisegame was installed.
    """
    if absent := [name for name in modules if find_spec(name) is None]:
        entries = (entry.partition(";") for entry in requires("noisegame") or ())
        wanted = [f'"{name.strip()}"' for name, _, marker in entries if extra in marker]
        raise InputError(
            f"{purpose} needs the {extra} extra, and {absent[0]} is not installed. "
            f"Install it with: pip install {' '.join(wanted)}"
        )
