"""Turn errors and warnings into short messages and exit statuses."""

import functools
import unicodedata
import warnings
from collections.abc import Callable
from typing import NoReturn, ParamSpec

import typer

from noisegame._cli.terminal import tell
from noisegame._common import Caveat, InputError, NoisegameWarning

BAD_INPUT, OTHER_FAILURE = 2, 1
_ROOM_FOR_A_LIBRARY = 250e6  # bytes; numba's compiler is the largest

Arguments = ParamSpec("Arguments")


def guarded(command: Callable[Arguments, None]) -> Callable[Arguments, None]:
    """Wrap a command, so that what users can cure reaches them without a traceback."""

    @functools.wraps(command)
    def wrapper(*args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
        tell_once = functools.cache(lambda text, style: tell(text, style=style))
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("always", NoisegameWarning)
                warnings.showwarning = lambda message, *_, **__: tell_once(*_ranked(message))
                command(*args, **kwargs)
        except InputError as error:
            _fail(str(error), BAD_INPUT)
        except KeyboardInterrupt:
            _fail("Interrupted. Results saved earlier are whole.", OTHER_FAILURE)
        except BrokenPipeError:
            raise  # as after `| head`, which typer ends quietly
        except UnicodeEncodeError as error:
            if unicodedata.category(error.object[error.start]) != "Cs":  # a byte of a path
                raise
            _fail(_not_utf8(error), BAD_INPUT)
        except (MemoryError, OSError, ImportError) as error:
            _fail(_machine_fault(error), OTHER_FAILURE)

    return wrapper


def _ranked(warning: Warning | str) -> tuple[str, str]:
    """Return a warning's line and its style."""
    match warning:
        case NoisegameWarning(args=[Caveat(routine=True)]):
            return f"Note: {warning}", "dim"
    return f"Warning: {warning}", "yellow"


def _not_utf8(error: UnicodeEncodeError) -> str:
    line = next(line for line in error.object.splitlines() if error.object[error.start] in line)
    return (
        f"The name of a file or folder is not UTF-8, in: {line.strip()[:200]}. Rename it, using "
        "only letters that show properly."
    )


def _machine_fault(error: Exception) -> str:
    from noisegame._common import free_memory

    # A library that finds no room to load reports a missing file, or a failed import.
    if isinstance(error, MemoryError) or free_memory() < _ROOM_FOR_A_LIBRARY:
        return (
            "There is too little memory. Run it with more (2 GB is enough for a small scenario), "
            "or use fewer people or coefficients."
        )
    if isinstance(error, ImportError):
        return f"A library could not be loaded: {error}. Install noisegame again."
    assert isinstance(error, OSError)
    cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    if isinstance(error, PermissionError):
        cause += ". If another program has it open, close it"
    return f"{cause}. Results saved earlier are whole."


def _fail(message: str, status: int) -> NoReturn:
    tell(f"Error: {message}", style="red")
    raise typer.Exit(status)
