"""The page on a laptop, a projector and a phone."""

from pathlib import Path

import pytest

from noisegame._app import presets

LAYOUT_FAULTS = Path(__file__).with_name("layout_faults.js").read_text(encoding="utf-8")
PHONE, PROJECTOR, LAPTOP = (390, 844), (1024, 768), (1366, 768)
SCROLLING = "main, aside, dialog"
AT_REST = """async () => {
  const strip = document.querySelector('aside');
  for (let top = -1; top !== strip.scrollTop; await new Promise(done => setTimeout(done, 200))) {
    top = strip.scrollTop;
  }
}"""


def faults(visitor, size, scrolling):
    visitor.resize(*size)
    return visitor.page.evaluate(LAYOUT_FAULTS, scrolling)


def test_every_lesson_fits_every_screen(visitor):
    def check(scene, scrolling="dialog"):
        assert faults(visitor, PHONE, SCROLLING) == [], scene
        for size in (PROJECTOR, LAPTOP):
            assert faults(visitor, size, scrolling) == [], (scene, size)

    check("on arrival")
    for name in presets.preset_names("regression")[::-1]:
        visitor.choose("scenario", name)
        visitor.press("Step")
        check(name, "dialog" if name in presets.LESSONS else SCROLLING)
    for dialog in ("How it works", "Upload a table", "Download"):
        visitor.button(dialog).click()
        check(dialog)
        visitor.button("Close").click()
    visitor.turn_to("Private pricing")
    check("market")

    visitor.page.add_style_tag(content=".ng .control label { font-size: 11px }")
    assert faults(visitor, LAPTOP, SCROLLING), "the check must be able to fail"


def test_a_phone_shows_a_slider_with_its_effect_and_zoom_enlarges_text(visitor):
    page = visitor.page
    visitor.resize(*PHONE)
    visitor.button("How it works").click()
    visitor.expect(page.locator("dialog li").first).to_be_in_viewport(ratio=1)
    visitor.button("Close").click()

    slider = visitor.reach("cost.spread").locator("input")
    slider.scroll_into_view_if_needed()
    for part in (slider, visitor.figure("kept"), visitor.button("Play")):
        visitor.expect(part).to_be_in_viewport(ratio=1)
    visitor.expect(page.locator('[data-chart="people"] .plot')).to_be_in_viewport(ratio=0.9)

    # At 200%, a browser has half as many CSS pixels across, and each is twice as large.
    sizes = []
    for zoom in (1, 2):
        visitor.resize(1920 // zoom, 1080 // zoom)
        size = page.locator("h1").evaluate("text => parseFloat(getComputedStyle(text).fontSize)")
        sizes.append(zoom * size)
    assert sizes[1] > 1.6 * sizes[0]


def swipe(visitor, slider, across, down):
    """Put a finger near the end of a slider, far from its thumb, and move it."""
    slider.scroll_into_view_if_needed()
    box, screen = slider.bounding_box(), visitor.page.context.new_cdp_session(visitor.page)
    x, y = box["x"] + 0.8 * box["width"], box["y"] + box["height"] / 2
    screen.send("Emulation.setTouchEmulationEnabled", {"enabled": True})
    for step, kind in enumerate(["touchStart", *["touchMove"] * 10, "touchEnd"]):
        finger = [{"x": x + step * across / 10, "y": y + step * down / 10}]
        points = [] if kind == "touchEnd" else finger
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})


@pytest.mark.parametrize(("path", "key"), [("/", "data.people"), ("/market", "market.epsilon")])
def test_a_swipe_over_a_slider_scrolls_and_one_along_it_slides(visit, server, path, key):
    visitor = visit(server, path)
    visitor.resize(*PHONE)
    visitor.press("Step")
    slider = visitor.control(key).locator("input")
    start = slider.input_value()
    swipe(visitor, slider, -3, -80)
    visitor.page.wait_for_function("document.querySelector('aside').scrollTop > 0")
    visitor.key("s")
    assert (slider.input_value(), visitor.figure("round").inner_text()) == (start, "2")

    visitor.page.evaluate(AT_REST)
    slider.evaluate("slider => slider.scrollIntoView({block: 'center'})")
    swipe(visitor, slider, -200, 3)
    visitor.expect(visitor.figure("round")).to_have_text("0")
    assert int(slider.input_value()) < int(start)


def test_a_refusal_comes_into_sight_on_a_phone(visitor):
    visitor.resize(*PHONE)
    visitor.reach("privacy.max_epsilon").locator("input").evaluate(
        "slider => slider.scrollIntoView({block: 'end'})"
    )
    visitor.slide("privacy.max_epsilon", 1)
    visitor.expect(visitor.page.get_by_role("alert")).to_be_in_viewport(ratio=0.95)
