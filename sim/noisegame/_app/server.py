"""Run Solara in this process, offline, on a socket of our own."""

import errno
import ipaddress
import os
import socket
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from noisegame._common import InputError, NoisegameWarning

if TYPE_CHECKING:
    from starlette.types import ASGIApp

    from noisegame._app.session import ServerOptions
    from noisegame._scenario import ResolvedScenario

MODULES = ("solara", "solara_assets", "ipyvue", "uvicorn", "starlette", "segno")
# Solara reads these when it is imported.
_ENVIRONMENT = {
    "SOLARA_APP": "noisegame._app.page",
    "SOLARA_MODE": "production",  # which also turns off its check of solara.dev
    "SOLARA_TELEMETRY_MIXPANEL_ENABLE": "false",
    "SOLARA_TELEMETRY_SERVER_USER_ID": "none",
    "SOLARA_ASSETS_PROXY": "true",  # scripts come from this server
    "SOLARA_ASSETS_FONTAWESOME_ENABLED": "false",
    "SOLARA_KERNEL_CULL_TIMEOUT": "15m",  # for a page that has only lost its connection
    "SOLARA_THEME_TITLE": "noisegame",
    "SOLARA_THEME_LOADER": "plain",
    "SOLARA_THEME_SHOW_BANNER": "false",
}


class Addresses(NamedTuple):
    """Each holds a token."""

    own: str
    once: str | None  # for the browser that the command opens
    for_others: tuple[str, ...]  # one for each network on which the server listens


def listen(host: str, port: int) -> socket.socket:
    """Take the port before anything slow is done, so that a busy one is reported at once."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise InputError(
                f"Port {port} is already in use, perhaps by another noisegame serve. Stop that, or "
                "choose another with --port (0 takes any free one)."
            ) from None
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error}. Check --host and --port."
        ) from None


def is_local(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def serve(
    scenario: "ResolvedScenario",
    listener: socket.socket,
    on_ready: Callable[[Addresses], None],
    *,
    opens_browser: bool,
) -> None:
    """Serve until Ctrl-C."""
    import uvicorn

    from noisegame._app.invitation import address, hosts_for_others
    from noisegame._app.origin_check import OriginCheck
    from noisegame._app.page_state import PageState
    from noisegame._app.plan_fields import EXAMPLE
    from noisegame._app.plan_state import PlanState
    from noisegame._app.session import ServerOptions
    from noisegame._app.token_check import TokenCheck, new_token
    from noisegame._app.upload import MAX_UPLOAD_BYTES

    # A fault then shows in the terminal, and no visitor waits for numba.
    PageState(scenario).view.step()
    PlanState().set("plan", EXAMPLE)
    (host, port), local = listener.getsockname()[:2], is_local(listener)
    token, once = new_token(), new_token() if opens_browser else None
    here = "localhost" if ipaddress.ip_address(host).is_unspecified else host
    for_others = tuple(address(each, port, token) for each in hosts_for_others(host))
    addresses = Addresses(
        address(here, port, token), once and address(here, port, once), for_others
    )
    app = _application(ServerOptions(scenario, local, for_others))
    config = uvicorn.Config(
        OriginCheck(TokenCheck(app, port, token, once), {"localhost", host} if local else None),
        log_level="warning",
        loop="asyncio",
        ws_max_size=MAX_UPLOAD_BYTES * 3 // 2,  # base64 adds a third
        ws_ping_timeout=None,  # a long solve must not look like a lost connection
        timeout_graceful_shutdown=3,
    )

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            on_ready(addresses)

    Server(config).run(sockets=[listener])


def _application(options: "ServerOptions") -> "ASGIApp":
    os.environ.update(_ENVIRONMENT)
    warnings.filterwarnings("ignore", "Cookies with samesite")  # only matters inside an iframe
    warnings.simplefilter("ignore", NoisegameWarning)  # each visitor sees their own, on the page
    from solara.server import server, settings
    from solara.server import starlette as solara_server
    from starlette.applications import Starlette
    from starlette.routing import Mount
    from starlette.staticfiles import StaticFiles

    from noisegame._app.page import PageWidget

    PageWidget.options = options
    settings.main.root_path = ""  # or the first visitor's headers would set it for everyone
    settings.assets.extra_locations = [str(Path(__file__).with_name("assets"))]
    # Solara's own route downloads any script that a visitor asks for and it does not have.
    scripts = Mount("/_solara/cdn", StaticFiles(directory=settings.assets.proxy_cache_dir))
    # And its route for widgets resolves a path before checking it.
    files = StaticFiles(follow_symlink=True)
    files.all_directories = list(server.nbextensions_directories)
    widgets = Mount("/jupyter/nbextensions", files)
    unwanted = (scripts.path, widgets.path, "/resourcez", "/static/public")
    routes = [r for r in solara_server.routes if getattr(r, "path", None) not in unwanted]
    return Starlette(routes=[scripts, widgets, *routes], lifespan=solara_server.lifespan)
