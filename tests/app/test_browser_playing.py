"""The regression game, as visitors play it. The `visit` fixture checks the console and network."""

import re

import pandas as pd
import pytest

from noisegame import behaviours
from noisegame._game import CRITERIA

START = ["0", "Ready", "100%", "1.00×"]
# Records the figures, and whether they are dimmed, at the first frame after a slider is let go.
LET_GO = """slider => new Promise(done => {
  slider.value = slider.max;
  for (const kind of ['input', 'change']) slider.dispatchEvent(new Event(kind, {bubbles: true}));
  queueMicrotask(() => queueMicrotask(() => done([
    [...document.querySelectorAll('[data-figure]')].map(figure => figure.textContent),
    +getComputedStyle(document.querySelector('h1')).opacity,
  ])));
})"""


def height(visitor, selector):
    return visitor.page.locator(selector).first.evaluate("path => path.getBBox().height")


def band_width(visitor):
    """Return the mean width of the 95% band, as a percentage of the plot's height."""
    path = visitor.page.locator('[data-chart="people"] .band path').get_attribute("d")
    downs = [float(down) for down in re.findall(r" ([-\d.]+)", path)]
    half = len(downs) // 2
    return (sum(downs[:half]) - sum(downs[half:])) / half


def number(text):
    return float(re.search(r"[\d.]+", text.replace(",", ""))[0])


def test_load_step_play_and_reset(visitor):
    page, guide = visitor.page, visitor.page.get_by_text("How the game works")
    assert page.title() == "Regression game · noisegame"
    assert visitor.figures() == START
    assert visitor.dots("people", "True answer").count() == 200
    assert visitor.dots("people", "Report").count() == 0
    assert guide.is_visible()
    assert page.locator(".control:visible").count() <= 7  # the rest are folded away

    visitor.press("Step")
    first_round = visitor.figures()
    assert first_round[:2] == ["1", "Under way"]
    assert visitor.dots("people", "Report").count() == 200
    assert not guide.is_visible()

    visitor.play_to("Converged")
    visitor.expect(visitor.button("Play")).to_be_disabled()  # it stops by itself
    assert visitor.figure("kept").inner_text() == "15%"  # the scenario's mean_kept
    assert "people keep 15% of their precision" in visitor.text("h1")
    assert visitor.dots("error", "Observed").count() == int(visitor.figure("round").inner_text())

    # A floor narrows the band on the screen, since the axis stays.
    ticks, wide = visitor.text('[data-chart="people"] .y-ticks'), band_width(visitor)
    visitor.slide("policy.min_kept", 0.5)
    visitor.press("Step")
    assert visitor.text('[data-chart="people"] .y-ticks') == ticks
    assert band_width(visitor) < 0.7 * wide

    visitor.press("Free-riding")
    visitor.press("Step")
    visitor.press("Reset")
    assert visitor.figures() == START
    visitor.key("PageDown")
    assert visitor.figures() == first_round

    visitor.button("How it works").click()
    terms = ["Social optimum", "Price of stability", "GLS", "OLS"]
    terms += [criterion.title for criterion in CRITERIA.values()]
    explained = page.locator("dt:has(+ dd:not(:empty))").all_inner_texts()
    assert set(terms) <= {term.rpartition(": ")[2] for term in explained}


def test_the_keys_work_whichever_control_was_used_last(visitor):
    criterion = visitor.control("contributors.criterion").get_by_label("Criterion")
    visitor.choose("contributors.criterion", "trace")
    visitor.page.keyboard.press("p")  # which a menu would take for Prediction
    visitor.expect(visitor.figure("round")).not_to_have_text("0")
    visitor.key("r")
    assert (criterion.input_value(), visitor.figures()) == ("trace", START)
    visitor.key("ArrowDown")  # it is still a native menu
    assert criterion.input_value() == "frobenius_squared"

    visitor.choose("scenario", "cycle")
    visitor.key("PageDown")
    visitor.page.keyboard.press("PageUp")
    visitor.key("s")
    assert visitor.control("scenario").get_by_label("Scenario").input_value() == "cycle"
    assert visitor.figure("round").inner_text() == "2"

    visitor.type_seed("7")
    visitor.key("s")
    assert visitor.control("seed").locator("input").input_value() == "7"
    assert visitor.figure("round").inner_text() == "1"

    # The bars are those of the round in the figures, with or without animation.
    visitor.page.emulate_media(reduced_motion="no-preference")
    for _ in range(2):
        visitor.key("s")
        shown = 1.06 * height(visitor, '[data-chart="precisions"] .segments path')
        assert shown == pytest.approx(number(visitor.figure("kept").inner_text()), abs=0.6)


def test_controls_change_the_game_and_a_bad_one_changes_nothing(visitor):
    # With costs λ and λ/4 the variance is 1 under GLS, 0.75 under OLS and 0.5 if honest.
    visitor.press("GLS loses")
    visitor.play_to("Converged")
    assert visitor.figures()[2:] == ["50%", f"{2**0.5:.2f}×"]
    assert visitor.note("kept") == "1 of 2 gives nothing"
    visitor.press("OLS")
    assert visitor.figure("round").inner_text() == "0"
    assert "from 1.00 to 0.866" in visitor.text("[data-effect]")
    visitor.press("Step")
    played = visitor.figures()
    assert played == ["1", "Converged", "75%", f"{1.5**0.5:.2f}×"]

    visitor.type_seed("1.5")
    assert "whole number" in visitor.control("seed").get_by_role("alert").inner_text()
    assert visitor.figures() == played

    visitor.control("seed").locator("input").fill("x")
    visitor.button("Step").click()
    visitor.expect(visitor.figure("round")).to_have_text("2")
    visitor.expect(visitor.control("seed").get_by_role("alert")).to_contain_text("still 1")

    visitor.choose("scenario", "anes96")
    visitor.slide("data.people", 2)
    people = visitor.control("data.people")
    assert "10 coefficients" in people.get_by_role("alert").inner_text()
    assert people.locator("output").inner_text() == "944"
    visitor.slide("policy.min_kept", 1)
    assert visitor.page.get_by_role("alert").count() == 0
    visitor.does(lambda: visitor.page.get_by_label("Look along").select_option("TVnews"))
    visitor.press("Step")
    assert visitor.figures() == ["1", "Converged", "100%", "1.00×"]
    assert "TVnews" in visitor.text('[data-chart="precisions"] .x-label')

    # Before play the band is the honest one, whatever the analyst will do.
    visitor.press("A few carry all")
    honest = band_width(visitor)
    visitor.reach("analyst.estimator")
    visitor.press("Best")
    assert (visitor.figures(), band_width(visitor)) == (START, pytest.approx(honest))

    # No line tells of an equilibrium that play does not reach, or of a lesson that no longer holds.
    visitor.press("A few carry all")
    visitor.reach("dynamics.order")
    visitor.press("At once")
    visitor.press("Step")
    assert visitor.figure("kept").inner_text() == "0%"
    assert visitor.page.locator("[data-effect], [data-advice]").count() == 0


def test_the_wider_game_is_on_the_page(visitor):
    visitor.press("Imitation")
    visitor.slide("behaviours.logit.share", 0.1)
    visitor.press("Step")
    colours = set()
    for name, people in [("logit", 10), ("imitator", 90)]:
        dots = visitor.dots("people", f"Report: {behaviours.title_of(name).lower()}")
        assert people - 2 <= dots.count() <= people  # a few may send nothing
        colours.add(dots.first.evaluate("dot => getComputedStyle(dot).fill"))
    assert len(colours) == 2
    network = visitor.page.locator('[data-chart="network"]')
    assert network.locator("circle").count() == 100
    assert network.locator("path").get_attribute("d").count("L") == 100 * 4 / 2
    visitor.slide("behaviours.learner.share", 0.5)
    assert "more than everyone" in visitor.page.get_by_role("alert").inner_text()
    visitor.choose("network.kind", "complete")
    assert network.count() == 0

    visitor.press("Pay")
    visitor.slide("policy.pay", 10)
    visitor.play_to("Converged")
    kept, paid = (number(visitor.figure(name).inner_text()) for name in ("kept", "paid"))
    assert paid == pytest.approx(1000 * 10 * kept / 100, rel=0.02)

    visitor.press("Free-riding")
    visitor.reach("data.answer_type")
    visitor.press("Yes/no")
    visitor.slide("privacy.max_epsilon", 1)
    visitor.press("Step")
    assert "the promise allows" in visitor.note("kept")
    heights = visitor.dots("people", "True answer").evaluate_all(
        "d => d.map(c => c.cy.baseVal.value)"
    )
    assert len(set(heights)) == 2


def test_old_figures_go_and_pause_answers_with_a_hundred_thousand_people(visitor, tmp_path):
    visitor.press("Step")
    figures, opacity = visitor.control("data.people").locator("input").evaluate(LET_GO)
    assert (set(figures), opacity < 0.5) == ({"…"}, True)
    visitor.expect(visitor.figure("round")).to_have_text("0")
    visitor.reach("dynamics.order")
    visitor.press("At once")
    assert visitor.note("round") == "100,000 people"
    assert visitor.dots("people", "True answer").count() == 1000
    assert visitor.page.get_by_text("1,000 of 100,000 drawn").is_visible()
    visitor.play_to("Cycle")
    stopped_at = visitor.figure("round").inner_text()
    visitor.button("Play").click()  # now it never ends by itself
    visitor.expect(visitor.figure("round")).not_to_have_text(stopped_at)
    visitor.button("Pause").click()
    visitor.expect(visitor.button("Play")).to_be_visible()
    visitor.page.wait_for_selector('.ng[data-playing="false"]')  # the server's word for it

    paused_at = len(pd.read_csv(visitor.download("History", tmp_path)))  # after any round begun
    assert int(visitor.figure("round").inner_text()) == paused_at
    visitor.press("Step")
    assert int(visitor.figure("round").inner_text()) == paused_at + 1
