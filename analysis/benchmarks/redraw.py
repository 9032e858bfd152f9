"""How long the visual server takes from a press of Step to the painted page, in Chromium."""

import re
import shutil
import statistics
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from timing import Row, main

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
# A scenario, its people, and the seconds within which a step should be on the screen.
BUDGETS = [("synthetic", 1000, 0.3), ("mixed", 1000, 0.3), ("synthetic", 100_000, 2.0)]

# Timed inside the browser, until the frame after the new round's number appears.
STEP = """() => new Promise(done => {
  const began = performance.now();
  const watcher = new MutationObserver(() => {
    watcher.disconnect();
    requestAnimationFrame(() => setTimeout(() => done((performance.now() - began) / 1000)));
  });
  const changes = {subtree: true, childList: true, characterData: true};
  watcher.observe(document.querySelector('[data-figure="round"]'), changes);
  [...document.querySelectorAll('button')].find(button => button.innerText === 'Step').click();
})"""


@contextmanager
def served(scenario: str, people: int) -> Iterator[str]:
    """Serve a built-in scenario, and give its address."""
    options = ["--set", f"data.people={people}", "--port", "0", "--no-open"]
    command = [sys.executable, "-m", "noisegame", "serve", scenario, *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0]
        finally:
            server.terminate()


def measure(small: bool) -> Iterator[Row]:
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        print("Redraws are not measured: Chromium is not on the PATH.", file=sys.stderr)
        return
    for scenario, people, budget in BUDGETS[: 1 if small else None]:
        with served(scenario, people) as address, sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
            page = browser.new_page(viewport={"width": 1366, "height": 768})
            page.set_default_timeout(120_000)
            page.goto(address)
            page.wait_for_selector("[data-figure]")
            seconds = statistics.median(page.evaluate(STEP) for _ in range(2 if small else 9))
            browser.close()
        work = f"Step to painted page, {scenario}, {people:,} people"
        yield Row(work, f"{budget:g} s", seconds / budget, at_most=1, note=f"{seconds:.2f} s")


if __name__ == "__main__":
    main(measure)
