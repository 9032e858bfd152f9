"""Paths as users type them."""

import os
from pathlib import Path

from noisegame._errors import InputError


def user_path(path: str | os.PathLike[str]) -> Path:
    """Return the path with ~ expanded. A name such as ~draft.csv, which is no user's, stays."""
    if not isinstance(path, str | os.PathLike) or "\0" in os.fspath(path):
        raise InputError(f"{path!r} is not a path. Give the name of a file or a folder.")
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path.expanduser raises on such names)
