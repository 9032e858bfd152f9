"""The built-in scenarios and their tables. A scenario's first comment line describes it."""

from difflib import get_close_matches
from pathlib import Path

from noisegame._common import InputError

_FOLDER = Path(__file__).parent


def example_paths(suffix: str = ".toml") -> dict[str, Path]:
    """Return the built-in scenarios, or with ".csv" the built-in tables, by name."""
    return {path.stem: path for path in sorted(_FOLDER.glob(f"*{suffix}"))}


def example_path(name: str, suffix: str = ".toml") -> Path:
    """Return the file of one built-in scenario or table."""
    paths = example_paths(suffix)
    if name not in paths:
        kind = "scenario" if suffix == ".toml" else "table"
        near = [f' Did you mean "{meant}"?' for meant in get_close_matches(name.lower(), paths, 1)]
        raise InputError(
            f'There is no built-in {kind} "{name}".{"".join(near)} '
            f"The built-in {kind}s are: {', '.join(paths)}."
        )
    return paths[name]


def descriptions() -> dict[str, str]:
    """Return each built-in scenario's one-line description, by name."""
    return {
        name: path.read_text(encoding="utf-8").partition("\n")[0].lstrip("# ")
        for name, path in example_paths().items()
    }
