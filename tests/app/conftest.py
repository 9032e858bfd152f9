"""A real `noisegame serve`, a real Chromium, and visitors who leave no error behind."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from importlib.util import find_spec

import pandas as pd
import pytest
from typer.testing import CliRunner

from noisegame._cli import app

PATIENCE = 120  # seconds. Only a failure waits this long.

# The command itself, saying on standard error whenever it reaches for the network.
WATCHED_COMMAND = """
import signal, sys
from noisegame._cli import main
signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs inherit "ignore"
calls = ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto")
sys.addaudithook(lambda call, args: call in calls and print("NETWORK", args, file=sys.stderr))
main()
"""
QUIET_CHROMIUM = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
]


def require(present, reason):
    if not present:
        (pytest.fail if os.environ.get("NOISEGAME_REQUIRE_BROWSER") == "1" else pytest.skip)(reason)


class Server:
    def __init__(self, folder, *arguments, prelude=""):
        require(find_spec("solara"), "The viz extra is not installed.")
        self.log = folder / "server.log"
        command = ["-c", prelude + WATCHED_COMMAND, "serve", *arguments, "--port", "0", "--no-open"]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, *command], cwd=folder, stdout=subprocess.PIPE, stderr=log
            )
        try:
            found = re.search(
                r"(http://\S+)/\?token=(\S+)", self.process.stdout.readline().decode()
            )
            assert found, self.log.read_text()
        except BaseException:
            self.stop()
            raise
        self.address, self.token = found.groups()

    def stop(self):
        """Press Ctrl-C, and return the exit status."""
        self.process.send_signal(signal.SIGINT)
        try:
            return self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            self.process.stdout.close()

    def complaints(self):
        expected = ("Starting the server", "Press ", "Compiling")
        return [line for line in self.log.read_text().splitlines() if not line.startswith(expected)]


class Visitor:
    """One browser window. Whatever it does returns once the server has answered."""

    def __init__(self, browser, server, path):
        from playwright.sync_api import expect

        expect.set_options(timeout=1000 * PATIENCE)
        self.expect, self.server = expect, server
        self.errors, self.requests = [], []
        self.page = page = browser.new_page()
        page.set_default_timeout(1000 * PATIENCE)
        page.on("console", lambda line: line.type == "error" and self.errors.append(line.text))
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("websocket", lambda socket: self.requests.append(socket.url))
        page.goto(f"{server.address}{path}?token={server.token}")
        page.wait_for_selector('.ng[data-busy="false"] [data-figure]')

    def does(self, action):
        answered = int(self.page.locator(".ng").get_attribute("data-answered"))
        action()
        self.page.wait_for_selector(
            f'.ng[data-busy="false"]:not([data-answered="{answered}"])', state="attached"
        )

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, name):
        self.does(self.button(name).click)

    def control(self, key):
        return self.page.locator(f'[data-control="{key}"]')

    def reach(self, key):
        """Return a control, after unfolding its group."""
        for folded in self.page.locator(f'details:not([open]):has([data-control="{key}"])').all():
            folded.locator("summary").click()
        return self.control(key)

    def choose(self, key, value):
        menu = self.reach(key).locator("select")
        menu.focus()
        self.does(lambda: menu.select_option(value))

    def slide(self, key, value):
        from noisegame._app import controls

        (control,) = (c for c in (*controls.REGRESSION, *controls.MARKET) if c.key == key)
        slider = self.reach(key).locator("input")
        from_the_end = list(control.choices)[::-1].index(value)
        self.does(lambda: slider.fill(str(int(slider.get_attribute("max")) - from_the_end)))

    def type_seed(self, text):
        self.reach("seed").locator("input").fill(text)
        self.does(lambda: self.page.keyboard.press("Enter"))

    def key(self, name):
        self.does(lambda: self.page.keyboard.press(name))

    def text(self, selector):
        return self.page.locator(selector).inner_text()

    def resize(self, width, height):
        self.page.set_viewport_size({"width": width, "height": height})

    def turn_to(self, title):
        self.does(self.page.get_by_role("link", name=title).click)

    def figure(self, name):
        return self.page.locator(f'[data-figure="{name}"]')

    def figures(self):
        return self.page.locator("[data-figure]").all_inner_texts()

    def note(self, name):
        return self.page.locator(f'[data-note="{name}"]').inner_text()

    def dots(self, chart, label):
        return self.page.locator(
            f'[data-chart="{chart}"] [data-mark^="{label}"] circle:not([r="0em"])'
        )

    def play_to(self, outcome):
        self.button("Play").click()
        self.expect(self.figure("outcome")).to_have_text(outcome)

    def upload(self, path):
        self.does(lambda: self.page.locator("input[type=file]").set_input_files(path))

    def type_in(self, label, text):
        self.page.get_by_label(label).first.fill(text)
        self.does(lambda: self.page.keyboard.press("Tab"))

    def download(self, name, folder):
        """Press a button of the open dialog, or else of the one for downloads."""
        if opened := not self.page.locator("dialog").count():
            self.button("Download").click()
        with self.page.expect_download() as started:
            self.press(name)
        if opened:
            self.button("Close").click()
            self.page.wait_for_selector("dialog", state="detached")  # a task later
        path = folder / started.value.suggested_filename
        started.value.save_as(path)
        return path

    def leave(self):
        """Close the window, and return what should never have happened."""
        self.page.close()
        here = re.compile(rf"(http|ws|blob:http){re.escape(self.server.address[4:])}/")
        return self.errors + [url for url in self.requests if not here.match(url)]


@pytest.fixture(scope="session")
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    require(path, "Chromium is not on the PATH. On Debian: apt-get install chromium")
    require(find_spec("playwright"), "Playwright is not installed. It is in the dev extra.")
    return path


# Not for the session: Playwright keeps an event loop running, which other tests must not meet.
@pytest.fixture(scope="module")
def browser(chromium):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=QUIET_CHROMIUM)
        size = {"width": 1366, "height": 768}  # its windows share the cache of Solara's scripts
        yield launched.new_context(viewport=size, reduced_motion="reduce")
        launched.close()


@pytest.fixture(scope="session")
def server(chromium, tmp_path_factory):
    started = Server(tmp_path_factory.mktemp("server"))
    yield started
    started.stop()


@pytest.fixture
def start_server(tmp_path):
    started = []

    def start(*arguments, **options):
        started.append(Server(tmp_path, *arguments, **options))
        return started[-1]

    yield start
    for each in started:
        each.stop()


@pytest.fixture
def visit(browser):
    """Open a window. Afterwards there must be no console error and no request to elsewhere."""
    visitors = []

    def open_window(server, path="/"):
        visitors.append(Visitor(browser, server, path))
        return visitors[-1]

    yield open_window
    assert [fault for visitor in visitors for fault in visitor.leave()] == []
    assert [line for visitor in visitors for line in visitor.server.complaints()] == []


@pytest.fixture
def visitor(visit, server):
    return visit(server)


@pytest.fixture
def rerun(tmp_path):
    """Give a downloaded scenario to `noisegame run`, and return its summary and its history."""

    def run(scenario):
        out = tmp_path / "out"
        result = CliRunner().invoke(app, ["run", str(scenario), "--out", str(out), "--json"])
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout), pd.read_csv(out / "history.csv")

    return run
