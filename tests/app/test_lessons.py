"""Each claim in a lesson's advice, against what play shows after the moves that it advises."""

import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.optimize import brentq

from noisegame._app import presets
from noisegame._app.page_state import PageState


def played(name, moves=None):
    """Press Play until it stops, and return what the page then shows."""
    page_state = PageState(presets.load_preset(name))
    for key, value in (moves or {}).items():
        page_state.set(key, value)
    assert page_state.props()["advice"] == presets.LESSONS[name].advice
    view = page_state.view
    while view.step() and view.model.outcome != "cycle":
        pass
    props = view.props(None)
    figures = {figure["name"]: figure["value"] for figure in props["figures"]}
    people = view.model.people
    return SimpleNamespace(
        outcome=figures["outcome"],
        error=float(re.sub("[×,]", "", figures["error"])),
        kept=people["kept"],
        by_behaviour=people.groupby("behaviour")["kept"].mean(),
        people=people,
        game=view.model.game,
    )


def test_every_lesson_has_a_scenario_and_controls_that_exist():
    for name, lesson in presets.LESSONS.items():
        groups = dict(PageState(presets.load_preset(name)).props()["groups"])
        assert {each["key"] for each in groups[""] if each.get("advised")} == {*lesson.controls}


def test_free_riding():
    start = played("free_riding")
    more = start.game.evaluate(1.5 * start.people["precision"])
    privacy = start.people["privacy_cost"] * 1.5**2  # the costs are quadratic
    assert (privacy + more.estimation_cost < start.people["cost"]).all()
    assert played("free_riding", {"data.people": 1000}).kept.mean() < start.kept.mean() / 2
    assert played("free_riding", {"policy.min_kept": 0.5}).error < 0.75 * start.error


def test_the_cycle():
    assert played("cycle").outcome == "Cycle"
    assert played("cycle", {"dynamics.order": "shuffled"}).outcome == "Converged"


def test_a_few_carry_all():
    assert np.count_nonzero(played("linear_costs").kept) < 20
    assert played("linear_costs", {"cost.exponent": 2}).kept.min() > 0.005


def test_gls_loses():
    gls, ols = played("gls_loses"), played("gls_loses", {"analyst.estimator": "ols"})
    assert ((gls.kept > 1e-9).sum(), (ols.kept > 0.1).sum()) == (1, 2)
    assert ols.error < gls.error


def test_imitation_spreads_free_riding():
    start, rational = played("imitation"), played("imitation", {"behaviours.imitator.share": 0})
    assert start.people["kept"].corr(start.people["cost"], method="spearman") == pytest.approx(1)
    assert start.by_behaviour["imitator"] < rational.kept.mean() / 4
    assert rational.error < start.error / 2


def test_an_honest_few_let_the_rest_give_less():
    start, without = played("honest_few"), played("honest_few", {"policy.honest_share": 0})
    assert start.by_behaviour["best_response"] < without.kept.mean() / 2
    assert without.error > start.error


@pytest.mark.parametrize("people", [1000, 20_000])
def test_pay_ends_the_collapse(people):
    assert played("pay", {"data.people": people}).kept.mean() < 0.03
    paid = played("pay", {"data.people": people, "policy.pay": 10})
    assert paid.kept.min() > 10 / (2 * 20)  # pay / (exponent × honest price)


def test_pricing():
    page_state, shown = PageState(presets.load_preset("pricing")), []
    for epsilon in (0.1, 1, 10):
        page_state.set("market.epsilon", epsilon)
        shown.append([float(each["value"]) for each in page_state.view_props()["figures"][2:]])
    assert (np.diff(shown, axis=0) > 0).all()


def test_the_teacher_s_table_is_what_the_page_shows():
    tutorial = (Path(__file__).parents[2] / "docs/tutorial-teacher.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| ([\d,]+) \| (\d+) \| (\S+) \| (\S+) \|", tutorial, re.MULTILINE)
    assert len(rows) == 4
    for people, pay, *stated in rows:
        changes = {"data.people": int(people.replace(",", "")), "policy.pay": int(pay)}
        bars = PageState(presets.load_preset("pay").with_settings(changes)).view_props()["side"][2]
        assert [row["bars"][0][1] for row in bars["rows"][:2]] == stated


def test_public_data_crowds_out():
    start, without = played("crowding_out"), played("crowding_out", {"prior.honest_people": 0})
    # Together people give z honest answers' worth, where (z/50)^0.2 ((30 + z)/50)² = 1.
    given = brentq(lambda z: (z / 50) ** 0.2 * ((30 + z) / 50) ** 2 - 1, 1, 50)
    assert [start.kept.sum(), without.kept.sum()] == pytest.approx([given, 50], rel=1e-3)
    assert round(50 / given) == 2
    page_state = PageState(presets.load_preset("crowding_out"))
    page_state.set("prior.honest_people", 0)
    errors = f"from {(30 + given) ** -0.5:.3f} to {50**-0.5:.3f}"
    assert errors in page_state.view_props()["effect"]
