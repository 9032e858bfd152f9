"""scenarios/app.py in a real browser, started as `python tasks.py app` starts it."""

import os
import runpy
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PATIENCE = 120  # seconds. Only a failure waits this long.
NEW_PLOTS = """before => {
    const plots = [...document.querySelectorAll("img.widget-image")].filter(x => x.naturalWidth);
    const pixels = plots.map(plot => {
        const canvas = document.createElement("canvas");
        canvas.getContext("2d").drawImage(plot, 0, 0, canvas.width, canvas.height);
        return canvas.toDataURL();
    });
    return pixels.filter(each => !before.includes(each)).length === 3 && pixels;
}"""


@pytest.fixture
def address(chromium, tmp_path):
    pytest.importorskip("solara")
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    started, log = [], tmp_path / "server.log"

    def call(*command, cwd, **environment):
        with log.open("w") as file:
            streams = {"stdout": file, "stderr": file}
            started.append(subprocess.Popen(command, env=os.environ | environment, **streams))

    task = runpy.run_path(str(ROOT / "tasks.py"))["app"]
    task.__globals__.update(setup=lambda extra: None, call=call, PYTHON=sys.executable)
    task("--port", str(port), "--no-open")
    (server,), deadline = started, time.monotonic() + PATIENCE
    try:
        while True:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        yield f"127.0.0.1:{port}"
    finally:
        server.kill()
        server.wait()
    assert "Traceback" not in log.read_text()


def test_step_and_reset_redraw_and_a_slider_changes_the_model(browser, address):
    from playwright.sync_api import expect

    expect.set_options(timeout=1000 * PATIENCE)
    page, elsewhere = browser.new_page(), []
    page.set_default_timeout(1000 * PATIENCE)
    page.route(
        lambda url: not url.startswith(f"http://{address}/"),
        lambda route: (elsewhere.append(route.request.url), route.abort()),
    )
    page.goto(f"http://{address}")

    def redrawn(status, before=()):
        """Wait until the three plots all differ from those before, and return their pixels."""
        expect(page.get_by_text(status)).to_be_visible()
        return page.wait_for_function(NEW_PLOTS, arg=before, polling=200).json_value()

    def press(button, status, before):
        page.get_by_role("button", name=button, exact=True).click()
        return redrawn(status, before)

    plots = redrawn("200 people, round 0")
    plots = press("Step", "200 people, round 1", plots)
    plots = press("Step", "200 people, round 2", plots)
    slider = page.locator(".v-input__slider", has_text="People").get_by_role("slider")
    slider.press("ArrowRight")
    expect(slider).to_have_attribute("aria-valuenow", "220")
    press("Reset", "220 people, round 0", plots)
    page.close()
    assert elsewhere == []
