"""`noisegame serve`"""

import gc
import threading
import webbrowser
from contextlib import suppress
from typing import Annotated

import typer

from noisegame import _app
from noisegame._cli.options import SetOption, load_scenario
from noisegame._cli.terminal import say, tell
from noisegame._common import require_extra

_FIRST_SCENARIO = "free_riding"


def serve(
    source: Annotated[
        str,
        typer.Argument(
            metavar="[SCENARIO]", help="A scenario file, or a name from `noisegame examples`."
        ),
    ] = _FIRST_SCENARIO,
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free port.")
    ] = 8765,
    host: Annotated[
        str,
        typer.Option(metavar="ADDRESS", help="Where to listen. 0.0.0.0 lets a class in."),
    ] = "127.0.0.1",
    open_browser: Annotated[
        bool, typer.Option("--open/--no-open", help="Open the page in a browser.")
    ] = True,
    assignments: SetOption = None,
) -> None:
    """Watch a scenario in the browser, change it, and try your own table."""
    require_extra("viz", *_app.MODULES, purpose="The visual server")
    gc.set_threshold(200_000)  # a server runs for long, and must collect sooner than a job

    def announce(addresses: _app.Addresses) -> None:
        say(f"noisegame is at {addresses.own}")
        for address in addresses.for_others:
            say(f"Others can join at {address}")
        if addresses.for_others:
            tell("Press Invite on the page, to show that as a QR code.")
        tell("Press Ctrl-C to stop it.")
        if addresses.once:
            threading.Thread(target=webbrowser.open, args=[addresses.once], daemon=True).start()

    with suppress(KeyboardInterrupt), _app.listen(host, port) as listener:
        if not _app.is_local(listener):
            tell(
                "Warning: there is no encryption. Whoever has the address, or can read this "
                "network's traffic, can see the scenario's data and keep the machine busy.",
                style="yellow",
            )
        tell("Starting the server...")
        _app.serve(
            load_scenario(source, assignments), listener, announce, opens_browser=open_browser
        )
