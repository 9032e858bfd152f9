"""Turn errors and warnings into short messages and exit statuses."""

import functools
import warnings
from collections.abc import Callable
from typing import NoReturn, ParamSpec

import typer

from noisegame._cli.terminal import tell
from noisegame._common import InputError, NoisegameWarning

BAD_INPUT, OTHER_FAILURE = 2, 1

Arguments = ParamSpec("Arguments")


def guarded(command: Callable[Arguments, None]) -> Callable[Arguments, None]:
    """Wrap a command, so that what users can cure reaches them without a traceback."""

    @functools.wraps(command)
    def wrapper(*args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
        warn_once = functools.cache(lambda text: tell(f"Warning: {text}", style="yellow"))
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("always", NoisegameWarning)
                warnings.showwarning = lambda message, *_, **__: warn_once(str(message))
                command(*args, **kwargs)
        except InputError as error:
            _fail(str(error), BAD_INPUT)
        except KeyboardInterrupt:
            _fail("Interrupted. Results saved earlier are whole.", OTHER_FAILURE)
        except MemoryError:
            _fail("The machine ran out of memory. Use fewer people or coefficients.", OTHER_FAILURE)
        except BrokenPipeError:
            raise  # as after `| head`, which typer ends quietly
        except OSError as error:
            _fail(f"{error}. Results saved earlier are whole.", OTHER_FAILURE)

    return wrapper


def _fail(message: str, status: int) -> NoReturn:
    tell(f"Error: {message}", style="red")
    raise typer.Exit(status)
