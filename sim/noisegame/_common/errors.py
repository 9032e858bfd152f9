"""The error and the warning that users catch, and the refusal of an absent extra."""

from importlib.metadata import requires
from importlib.util import find_spec


class InputError(ValueError):
    """Something that the user supplied cannot be used. The message gives the cause and the cure.

    Example:
        >>> from noisegame import InputError, PowerCost
        >>> try:
        ...     PowerCost(scale=-1)
        ... except InputError as error:
        ...     print("scale" in str(error))
        True
    """


class NoisegameWarning(UserWarning):
    """A result was produced, but needs a caveat: it is not certified, say, or lost digits.

    Example:
        To stop at any such result:

        >>> import warnings
        >>> from noisegame import Game, NoisegameWarning, PowerCost
        >>> with warnings.catch_warnings(action="error", category=NoisegameWarning):
        ...     print(Game([[1], [1]], cost=PowerCost()).equilibrium().certified)
        True
    """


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
