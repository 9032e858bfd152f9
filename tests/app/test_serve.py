"""The command's refusals, and whom the server lets in."""

import asyncio
import json
import socket
import sys

import pytest
from typer.testing import CliRunner

from noisegame import _app
from noisegame._cli import app

pytest.importorskip("solara_assets", reason="The viz extra is not installed.")

from noisegame._app.origin_check import OriginCheck


def serve(*arguments):
    return CliRunner().invoke(app, ["serve", "--no-open", *arguments])


def test_a_busy_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = serve("--port", str(port))
    assert result.exit_code == 2
    assert f"Port {port} is already in use" in result.stderr


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "solara", None)
    result = serve("--port", "0")
    assert result.exit_code == 2
    assert '"solara[assets]==' in result.stderr.partition("pip install")[2]
    assert "noisegame" not in result.stderr.partition("pip install")[2]


def test_a_bad_scenario_is_refused_before_serving():
    result = serve("cycle", "--port", "0", "--set", "cost.exponent=0.5")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "cost.exponent" in result.stderr


@pytest.mark.parametrize("local", [True, False])
def test_listening_beyond_loopback_warns(monkeypatch, local):
    monkeypatch.setattr(_app, "is_local", lambda listener: local)
    monkeypatch.setattr(_app, "serve", lambda *arguments, **options: None)
    assert ("no encryption" in serve("--port", "0").stderr) != local


def through_the_check(kind, headers, texts=()):
    """Return what reaches a stand-in for Solara, or None if it is never called."""
    waiting = [{"type": "websocket.receive", "text": text} for text in texts]
    reached = []

    async def solara(scope, receive, send):
        reached.append([])
        while (message := await receive())["type"] == "websocket.receive":
            reached[0].append(message["text"])

    async def receive():
        return waiting.pop(0) if waiting else {"type": "websocket.disconnect"}

    async def send(message):
        pass

    scope = {"type": kind, "headers": [(k.encode(), v.encode()) for k, v in headers.items()]}
    asyncio.run(OriginCheck(solara, {"localhost"})(scope, receive, send))
    return reached[0] if reached else None


@pytest.mark.parametrize("kind", ["http", "websocket"])
@pytest.mark.parametrize(
    ("headers", "admitted"),
    [
        ({"host": "localhost:8765"}, True),
        ({"host": "localhost:8765", "origin": "http://localhost:8765"}, True),
        ({"host": "localhost:8765", "origin": "http://elsewhere.invalid"}, False),
        ({"host": "elsewhere.invalid:8765"}, False),
        ({"host": "["}, False),
        ({}, False),
    ],
)
def test_only_the_server_s_own_page_is_admitted(kind, headers, admitted):
    assert (through_the_check(kind, headers) is not None) == admitted


def test_only_the_page_s_own_messages_reach_the_widgets():
    def message(**data):
        return json.dumps({"header": {"msg_type": "comm_msg"}, "content": {"data": data}})

    ask = message(method="custom", content={"event": "ask", "data": {"action": "step"}})
    others = [
        message(method="custom", content={"create_widget": ["a_module", "AClass"]}),
        message(method="update", state={"template": ""}),
        "not JSON",
    ]
    assert through_the_check("websocket", {"host": "localhost"}, [*others, ask]) == [ask]
