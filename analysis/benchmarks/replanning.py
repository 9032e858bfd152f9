"""How long the planning page takes from a keystroke to the painted sizes, in Chromium."""

import shutil
import statistics
import sys
from collections.abc import Iterator

from playwright.sync_api import sync_playwright

from redraw import QUIET, served
from timing import Row, main

BUDGET = 0.3  # seconds
# The aim, the field that changes, and its first value in percent. The exact test is the slowest.
GOALS = {
    "a margin": ("Estimate", "Margin of error", 1),
    "an exact test": ("Test", "Tell it from", 17),
}

# Timed inside the browser, until the frame after the new size appears.
TYPE = """(input, text) => new Promise(done => {
  const began = performance.now();
  const watcher = new MutationObserver(() => {
    watcher.disconnect();
    requestAnimationFrame(() => setTimeout(() => done((performance.now() - began) / 1000)));
  });
  const changes = {subtree: true, childList: true, characterData: true};
  watcher.observe(document.querySelector('.outcome'), changes);
  input.value = text;
  input.dispatchEvent(new Event('input'));
})"""


def measure(small: bool) -> Iterator[Row]:
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        print("Replanning is not measured: Chromium is not on the PATH.", file=sys.stderr)
        return
    with served("synthetic", 100) as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.set_default_timeout(120_000)
        page.goto(address.replace("/?", "/plan?"))
        page.get_by_role("button", name="Show an example").click()
        for goal, (aim, label, first) in GOALS.items():
            page.get_by_label(aim, exact=True).check()
            field = page.get_by_label(label, exact=True)
            field.fill(f"{first}%")
            page.wait_for_selector('.ng[data-busy="false"] [data-finding]')
            texts = [f"{first}.{tenth}%" for tenth in range(1, 3 if small else 10)]
            seconds = statistics.median(field.evaluate(TYPE, text) for text in texts)
            work = f"Keystroke to painted plan, {goal}"
            yield Row(work, f"{BUDGET:g} s", seconds / BUDGET, at_most=1, note=f"{seconds:.2f} s")
        browser.close()


if __name__ == "__main__":
    main(measure)
