"""What stands between a browser and Solara, whose widgets trust the browser as a notebook would."""

import json
import re
from typing import Any

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

_HARMLESS_TYPES = ("kernel_info_request", "comm_info_request", "comm_close")
_HARMLESS_METHODS = ("run", "app-status", "request_state", "request_states")
_CHANNELS = ("solara.control", "jupyter.widget.control")


class OriginCheck:
    """Admit only this server's own page, and only the messages that the page needs."""

    def __init__(self, app: ASGIApp, host_names: set[str] | None) -> None:
        """`host_names` are those that the server answers to, or None for any."""
        self._app, self._host_names = app, host_names

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def filtered() -> Message:
            while True:
                message = await receive()
                if message["type"] != "websocket.receive" or is_needed(message.get("text")):
                    return message

        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            app = self._app if self._admits(Headers(scope=scope)) else WebSocketClose(1008)
            await app(scope, filtered, send)
        else:
            refusal = PlainTextResponse("Open the address that noisegame serve printed.", 403)
            await (self._app if self._admits(Headers(scope=scope)) else refusal)(
                scope, receive, send
            )

    def _admits(self, headers: Headers) -> bool:
        """Any web page can make a browser call loopback, but not under our own name and origin."""
        host, origin = headers.get("host", ""), headers.get("origin")
        name = re.sub(r":\d+$", "", host).strip("[]").lower()
        known = self._host_names is None or name in self._host_names
        return known and origin in (None, f"http://{host}", f"https://{host}")


def is_needed(text: str | None) -> bool:
    """Say whether the page itself sends such a message.

    Widgets accept others, with which a browser could call any Python function on the server.
    """
    try:
        message: Any = json.loads(text or "")
        kind, content = message["header"]["msg_type"], message["content"]
        if kind == "comm_open":
            return content["target_name"] in _CHANNELS
        if kind != "comm_msg":
            return kind in _HARMLESS_TYPES
        data = content["data"]
        if data["method"] != "custom":
            return data["method"] in _HARMLESS_METHODS
        return data["content"].keys() == {"event", "data"} and data["content"]["event"] == "ask"
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return False
