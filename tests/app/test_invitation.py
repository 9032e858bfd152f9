"""Who gets into a real server, and how a class is invited."""

import http.client
import re
import socket
from types import SimpleNamespace

import psutil
import pytest

pytest.importorskip("solara_assets", reason="The viz extra is not installed.")

from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from noisegame._app.invitation import address, hosts_for_others, invitation_props

FILES = ["/", "/market", "/readyz", "/static/assets/custom.css", "/static/main-vuetify.js"]
SCRIPTS = ["/_solara/cdn/requirejs@2.3.6/require.js", "/jupyter/nbextensions/jupyter-vue/nodeps.js"]
# The server stays on loopback. It believes that it has a network, and notes what it would open.
IN_A_CLASS = """
import pathlib, sys, webbrowser
from noisegame._app import invitation
invitation.hosts_for_others = lambda host: ["192.0.2.7", "192.0.2.8"]
webbrowser.open = pathlib.Path("opened").write_text
sys.argv.remove("--no-open")
"""


def get(server, path, cookie=""):
    connection = http.client.HTTPConnection(server.address.removeprefix("http://"))
    connection.request("GET", path, headers={"Cookie": cookie})
    response = connection.getresponse()
    response.read()
    connection.close()
    return response


def cookie_of(server):
    return get(server, f"/?token={server.token}").headers["Set-Cookie"].partition(";")[0]


@pytest.mark.parametrize("path", [*FILES, *SCRIPTS])
def test_nothing_is_served_without_the_token(server, path):
    cookie = cookie_of(server)
    assert get(server, path, cookie).status == 200
    for query, wrong in [("", ""), ("", cookie[:-1]), ("?token=", ""), ("?token=%C3%A9", "")]:
        refused = get(server, path + query, wrong)
        assert (refused.status, refused.headers["Set-Cookie"]) == (403, None)


def test_a_socket_needs_the_cookie(server):
    url = f"ws{server.address[4:]}/jupyter/api/kernels/a/channels?session_id=b"
    with pytest.raises(InvalidStatus, match="403"), connect(url, proxy=None):
        pass
    headers = {"Cookie": f"{cookie_of(server)}; solara-session-id=c"}
    with connect(url, additional_headers=headers, proxy=None) as opened:
        assert opened.response.status_code == 101


def test_a_token_is_typed_in_any_way_and_leaves_the_address_bar(browser, server):
    assert re.fullmatch(r"\w{4}-\w{4}-\w{4}", server.token)
    browser.clear_cookies()
    page = browser.new_page()
    page.goto(f"{server.address}/market")
    for typed, shown in [("abcd", "not right"), (server.token.upper().replace("-", " "), "seller")]:
        page.get_by_label("Token").fill(typed)
        page.keyboard.press("Enter")
        page.get_by_text(shown).first.wait_for(timeout=120_000)
    assert page.url == f"{server.address}/market"
    assert "noisegame" not in page.evaluate("document.cookie")
    page.close()


def test_a_class_is_invited_and_the_opened_address_works_once(start_server, visit, tmp_path):
    server = start_server(prelude=IN_A_CLASS)
    visitor = visit(server)
    visitor.button("Invite").click()
    visitor.page.get_by_label("several networks").select_option(index=1)
    wanted = f"{server.address.replace('127.0.0.1', '192.0.2.8')}/?token={server.token}"
    visitor.expect(visitor.page.locator("[data-address]")).to_have_text(wanted)
    code = visitor.page.get_by_alt_text("QR code")
    assert code.get_attribute("src") == invitation_props(wanted)["code"]
    assert code.bounding_box()["height"] > 400

    opened = (tmp_path / "opened").read_text().removeprefix(server.address)
    assert server.token not in opened
    assert [get(server, opened).status for _ in range(2)] == [303, 403]


def test_others_are_sent_to_a_network_that_they_can_reach(monkeypatch):
    cards = {"lo": "127.0.0.1", "idle": "192.0.2.1", "lost": "169.254.0.9", "wifi": "192.0.2.7"}
    found = {k: [SimpleNamespace(family=socket.AF_INET, address=v)] for k, v in cards.items()}
    states = {name: SimpleNamespace(isup=name != "idle") for name in cards}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: found)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: states)
    assert hosts_for_others("0.0.0.0") == hosts_for_others("192.0.2.7") == ["192.0.2.7"]
    assert hosts_for_others("127.0.0.1") == hosts_for_others("::") == []
    assert address("::1", 80, "t") == "http://[::1]:80/?token=t"
