"""Only invited visitors get in: each request needs the token, or the cookie that it earns."""

import re
import secrets
from urllib.parse import quote

from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # none is mistaken for another on a projector
_FORM = """<!doctype html>
<html lang="en"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>noisegame</title><link rel="icon" href="data:,">
<form style="max-width: 24rem; margin: 15vh auto; padding: 1rem; font: 1.1rem/1.4 system-ui">
<h1>noisegame</h1>
<p>{}</p>
<p>The token ends the address that <b>noisegame serve</b> printed, or that your teacher shows.
It changes each time the server starts.</p>
<input name="token" aria-label="Token" placeholder="xxxx-xxxx-xxxx" size="15" style="font: inherit"
 autofocus autocomplete="off" autocapitalize="none" spellcheck="false">
<button style="font: inherit">Enter</button>
</form></html>"""


def new_token() -> str:
    """Return 59 random bits, which 10,000 guesses a second would take a million years to find."""
    return "-".join("".join(secrets.choice(_LETTERS) for _ in range(4)) for _ in range(3))


class TokenCheck:
    """`once` admits one browser. It is for a command line, which other accounts can read."""

    def __init__(self, app: ASGIApp, port: int, token: str, once: str | None) -> None:
        self._app, self._token, self._once = app, token, once
        self._cookie = f"noisegame-{port}"  # the servers of one machine share their cookies
        self._secret = secrets.token_hex()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app if scope["type"] == "lifespan" else self._app_for(HTTPConnection(scope))
        await app(scope, receive, send)

    def _app_for(self, request: HTTPConnection) -> ASGIApp:
        known = _matches(request.cookies.get(self._cookie, ""), self._secret)
        if request.scope["type"] == "websocket":
            return self._app if known else WebSocketClose(1008)
        if (typed := request.query_params.get("token")) is None:
            return self._app if known else HTMLResponse(_FORM.format("Type the token."), 403)
        if self._once and _matches(typed, self._once):
            self._once = None
        elif not (known or _matches(typed, self._token)):
            return HTMLResponse(_FORM.format("<b>That token is not right.</b>"), 403)
        # The token leaves the address bar, and so the screen.
        onward = RedirectResponse(f"/{quote(request.scope['path'].strip('/'))}", 303)
        onward.set_cookie(self._cookie, self._secret, httponly=True, samesite="lax")
        return onward


def _matches(typed: str, secret: str) -> bool:
    """Compare in constant time, whatever the letter case, spaces and hyphens."""
    first, second = (re.sub("[^a-z0-9]", "", text.lower()) for text in (typed, secret))
    return secrets.compare_digest(first, second)
