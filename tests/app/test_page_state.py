"""What the page is given to draw, checked without a browser."""

import json
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import noisegame as ng
from noisegame._app import controls, presets
from noisegame._app.control import OWN
from noisegame._app.page_state import PageState
from noisegame._app.wording import Term, in_page_words
from noisegame._scenario import ResolvedScenario

KEY = re.compile(r"[a-z]{3}[._][a-z]{3}| = \"|\[[a-z]+]")


def page_state_of(name, changes=None):
    return PageState(presets.load_preset(name).with_settings(changes or {}))


def figures(view):
    return {figure["name"]: figure["value"] for figure in view["figures"]}


def read_off(axis, places):
    """Turn places on a linear axis into values, by its labels, as a viewer would."""
    at, values = zip(*((at, float(t.replace("−", "-"))) for at, t in axis["ticks"]), strict=True)
    return np.polyval(np.polyfit(at, values, 1), places)


def shape(view, wanted):
    """Return the x and y of the main picture's mark of this kind, or whose label starts so."""
    people, precisions = view["main"]
    mark = next(m for m in people["marks"] if wanted in (m["kind"], m.get("label", "")[:3]))
    corners = mark.get("points") or re.findall(r"([-\d.]+) ([-\d.]+)", mark["path"])
    across, down = np.array(corners, float).T[:2]
    return read_off(precisions["x"], across), read_off(people["y"], 100 - down)


def test_the_picture_shows_the_reports_and_their_weighted_fit():
    view = page_state_of("free_riding").view
    view.step()
    view, people, features = view.props(None), view.model.people, view.model.game.features
    close = {"abs": 0.01}
    x, answers = shape(view, "Tru")
    assert x == pytest.approx(features[:, 1], **close)
    assert answers == pytest.approx(people["answer"].to_numpy(), **close)
    limits = read_off(view["main"][0]["y"], [0, 100])
    assert shape(view, "Rep")[1] == pytest.approx(people["reported"].clip(*limits), **close)

    weighted = features.T * people["precision"].to_numpy()
    covariance = np.linalg.inv(weighted @ features)
    estimate = covariance @ weighted @ people["reported"].to_numpy()
    x, fit = shape(view, "Fit")
    assert fit == pytest.approx(estimate[0] + estimate[1] * x, **close)
    x, edge = shape(view, "band")
    rows = np.c_[np.ones(len(x)), x]
    half = 1.96 * np.sqrt(np.einsum("ij,jk,ik->i", rows, covariance, rows))
    assert np.abs(edge - rows @ estimate) == pytest.approx(half, **close)
    ratio = np.sqrt(covariance[1, 1] / np.linalg.inv(features.T @ features)[1, 1])
    assert figures(view)["error"] == f"{ratio:.2f}×"


def test_the_bars_are_the_closed_forms_for_identical_people():
    n, k = 5, 2
    selfish = (1 / (k * n**2)) ** (1 / (k + 1))
    both = np.array([selfish, selfish * n ** (1 / (k + 1))])
    bars = page_state_of("cycle").view.props(None)["side"][2]
    shown = {row["label"]: [text for _, text in row["bars"]] for row in bars["rows"]}
    assert shown == {
        "Precision kept": [f"{kept:.0%}" for kept in both],
        "Standard error": [f"{error:.3f}" for error in (n * both) ** -0.5],
        "Cost to all": [f"{cost:.2f}" for cost in 1 / both + n * both**k],
    }


@pytest.mark.parametrize("name", presets.preset_names("regression"))
def test_the_page_and_run_give_the_same_standard_error(name):
    page_state = page_state_of(name, {"dynamics.max_rounds": 1, "policy.refusable_min_kept": 0})
    view = page_state.view.props(None)
    coefficients = ng.run(ng.Scenario(page_state.scenario)).summary["coefficients"]
    expected = coefficients[view["feature"]]["strategic_se"]
    assert float(view["side"][2]["rows"][1]["bars"][0][1]) == pytest.approx(expected, rel=5e-3)


def test_a_sample_keeps_the_few_who_carry_everyone():
    page_state = page_state_of("linear_costs", {"data.people": 20_000})
    carriers = np.count_nonzero(page_state.view.model.game.equilibrium().kept > 0.1)
    shown = page_state.view._picture._shown
    assert len(shown) == 1000
    assert (
        0 < carriers == np.count_nonzero(page_state.view.model.game.equilibrium().kept[shown] > 0.1)
    )


def test_a_round_without_an_estimate_says_so():
    view = page_state_of("linear_costs", {"dynamics.order": "simultaneous"}).view
    view.step()
    view = view.props(None)
    assert (figures(view)["kept"], figures(view)["error"]) == ("0%", "∞")
    assert "no estimate" in view["sentence"]


def test_play_stops_at_max_rounds_and_claims_nothing():
    view = page_state_of("free_riding", {"dynamics.max_rounds": 2}).view
    assert [view.step(), view.step()] == [True, False]
    assert figures(view.props(None))["outcome"] == "Undecided"
    assert "still move after 2 rounds" in view.props(None)["sentence"]


def test_a_refusable_minimum_is_never_called_certified():
    page_state = page_state_of(
        "cycle", {"policy.refusable_min_kept": 0.3, "dynamics.order": "fixed"}
    )
    while page_state.view.step():
        pass
    view = page_state.view.props(None)
    assert figures(view)["outcome"] == "Settled"
    assert "no certificate" in view["caveats"][0]["text"]


def test_the_market_shows_how_often_each_price_was_drawn():
    view = page_state_of("pricing").view
    for _ in range(20):
        view.step()
    chart = view.props(None)["main"][1]
    (rings,) = (mark["points"] for mark in chart["marks"] if mark.get("hollow"))
    heights = 100 - np.array(rings)[:, 1]
    counts = [(view.history()["price"] == price).sum() for price in view.model.market.prices]
    assert 20 * heights / heights.sum() == pytest.approx(counts, abs=0.01)


def test_a_coalition_needs_no_named_members():
    page_state = page_state_of("pricing", {"market.coalition": None})
    page_state.set("market.behaviour", "coalition")
    page_state.view.step()
    assert (page_state.view.model.reports < [1, 1, 2.01, 4]).tolist() == [False, False, True, True]


def moves(listed):
    offered = [
        (control.key, value)
        for control in listed
        for value in control.choices or ["0", "7", "-20 to 20"]
        if control.key not in ("data.people", "market.buyers") or value <= 50
    ]
    return st.lists(st.sampled_from(offered), min_size=1, max_size=4)


@pytest.mark.filterwarnings("ignore::noisegame.NoisegameWarning")
@settings(max_examples=40)
@given(
    st.tuples(
        st.sampled_from(["cycle", "gls_loses", "linear_costs", "crowding_out"]),
        moves(controls.REGRESSION),
    )
    | st.tuples(st.just("pricing"), moves(controls.MARKET))
)
def test_any_moves_draw_a_page_that_the_downloaded_scenario_repeats(tmp_path_factory, case):
    name, changes = case
    page_state = page_state_of(name)
    for key, value in changes:
        before = page_state.view
        try:
            page_state.set(key, value)
        except ng.InputError as error:
            assert page_state.view is before
            assert not KEY.search(str(error))
    assert not KEY.search(str(page_state.view_props()["caveats"]))
    json.dumps([page_state.props(), page_state.view.props(None)], allow_nan=False)
    page_state.view.step()
    json.dumps(page_state.view.props(None), allow_nan=False)

    file, text = page_state.download("scenario")
    path = tmp_path_factory.mktemp("download") / file
    path.write_text(text, encoding="utf-8")
    again = PageState(ResolvedScenario.load(path))
    again.view.step()
    assert again.download("history") == page_state.download("history")


def test_a_control_moved_back_restores_the_scenario():
    page_state = page_state_of("cycle", {"dynamics.order": "fixed"})
    text = page_state.download("scenario")
    page_state.set("cost.mean_kept", 0.5)
    assert "goes from 27% to 50%" in page_state.view_props()["effect"]
    page_state.set("cost.mean_kept", OWN)
    assert (page_state.download("scenario"), page_state.view_props()["effect"]) == (
        text,
        "",
    )


@pytest.mark.parametrize(
    ("key", "value"),
    [("scenario", "mine.toml"), ("data.file", "a.csv"), ("data.people", 10**7), ("seed", "-1")],
)
def test_only_what_the_page_offers_is_accepted(key, value):
    with pytest.raises(ng.InputError, match=r"no such|whole number"):
        page_state_of("cycle").set(key, value)


def test_visitors_on_other_machines_do_not_learn_the_table_s_folder(tmp_path):
    (tmp_path / "t.csv").write_text("y\n1\n2\n4\n")
    (tmp_path / "s.toml").write_text(f"[data]\nfile = '{tmp_path / 't.csv'}'\nformula = 'y ~ 1'")
    page_state = PageState(ResolvedScenario.load(tmp_path / "s.toml"))
    assert tmp_path.name in page_state.download("scenario")[1]
    assert tmp_path.name not in page_state.download("scenario", local=False)[1]


def test_play_stops_at_an_outcome_and_only_a_cycle_plays_on():
    cycle, converging = page_state_of("cycle").view, page_state_of("gls_loses").view
    for view in (cycle, converging):
        while view.step():
            assert view.model.outcome is None
    assert [figures(view.props(None))["outcome"] for view in (cycle, converging)] == [
        "Cycle",
        "Converged",
    ]
    assert [view.props(None)["finished"] for view in (cycle, converging)] == [False, True]
    assert [cycle.step(), converging.step()] == [True, False]


def test_a_change_is_compared_with_the_game_played_last():
    page_state = page_state_of("cycle")
    for people, rounds in [(5, 1), (10, 2), (20, 3)]:
        page_state.set("data.people", people)
        for _ in range(rounds):
            page_state.view.step()
    assert "in round 2," in page_state.view_props()["effect"]
    kept = figures(page_state.view_props())["kept"]
    page_state.reset()
    for people in (50, 5):
        page_state.set("data.people", people)
        assert f"kept {kept} in round 3," in page_state.view_props()["effect"]


def test_a_chance_s_error_is_never_compared_with_a_number_s():
    page_state = page_state_of("free_riding")
    page_state.view.step()
    page_state.set("data.answer_type", "yes_no")
    assert page_state.view_props()["effect"] == ""
    unpromised = page_state.view_props()["side"][2]["rows"][1]["bars"][0][1]
    page_state.set("privacy.max_epsilon", 0.25)
    before, after = re.findall(r"[\d.]*\d", page_state.view_props()["effect"])[-2:]
    assert before == unpromised
    assert float(after) > float(before)
    page_state.set("data.answer_type", "number")  # whose range is unknown
    assert page_state.scenario.settings.privacy.max_epsilon is None


@pytest.mark.parametrize(
    ("typed", "ends"),
    [
        ("1 to 7", (1, 7)),
        ("1-7", (1, 7)),
        ("[1, 7]", (1, 7)),
        ("−5 to -1", (-5, -1)),
        ("0 – 100,000", (0, 1e5)),
        ("0,5 2,5", (0.5, 2.5)),
    ],
)
def test_a_promise_asks_for_the_range(typed, ends):
    page_state = page_state_of("cycle", {"contributors.noise": "laplace"})
    with pytest.raises(ng.InputError, match="type the Answer range first"):
        page_state.set("privacy.max_epsilon", 1)
    for bad in ("7", "7 to 1", "1,7", "low to high", "1.2.3 to 9"):
        with pytest.raises(ng.InputError, match="as in 1 to 7"):
            page_state.set("privacy.answer_range", bad)
    page_state.set("privacy.answer_range", typed)
    page_state.set("privacy.max_epsilon", 1)
    assert page_state.scenario.settings.privacy.answer_range == ends
    laplace = 2 * (ends[1] - ends[0]) ** 2
    assert page_state.scenario.survey.max_kept == pytest.approx(1 / (1 + laplace))
    page_state.set("privacy.answer_range", "")
    assert page_state.scenario.settings.privacy.max_epsilon is None


@pytest.mark.parametrize(
    ("name", "key", "value", "words"),
    [
        ("imitation", "policy.honest_share", 0.5, "^Imitator and Honest people add up to 140%"),
        ("imitation", "data.people", 2, r"neighbours\. With so few people, Network \(Complete\)"),
        ("anes96", "data.people", 2, r"^People \(2\) is fewer.* People is still 944\.$"),
        ("prevalence", "policy.min_kept", 0.5, r"^Floor \(50%\).*promise ε \(1.099\).*17.58%"),
    ],
)
def test_a_refusal_has_the_page_s_labels_and_units(name, key, value, words):
    with pytest.raises(ng.InputError, match=words) as refusal:
        page_state_of(name).set(key, value)
    assert not KEY.search(str(refusal.value))


def test_rewording_leaves_a_user_s_own_text_alone():
    message = 'data.csv has "data.people. Set cost.scale" twice. Raise data.people. Set cost.scale.'
    expected = 'data.csv has "data.people. Set cost.scale" twice. Raise People.'
    assert in_page_words(message, {"data.people": Term("People")}) == expected


def test_no_report_has_the_colour_of_true_answers():
    view = page_state_of("mixed", {"policy.honest_share": 0.1}).view
    view.step()
    dots = [m for m in view.props(None)["main"][0]["marks"] if m["kind"] == "dots"]
    assert "Report: honest" in [mark["label"] for mark in dots]
    assert len({mark["colour"] for mark in dots}) == len(dots)


def marks_of(page_state):
    return {m.get("label", "")[:5]: m for m in page_state.view_props()["main"][1]["marks"]}


@pytest.mark.parametrize("mechanism", ["exponential", "continuous"])
def test_binned_shares_meet_chances_in_the_same_bins(mechanism):
    changes = {"market.prices": 100, "market.epsilon": 5, "market.mechanism": mechanism}
    page_state = page_state_of("pricing", changes)
    for _ in range(3000):
        page_state.view.step()
    marks = marks_of(page_state)
    line = np.array(re.findall(r"([-\d.]+) ([-\d.]+)", marks["Avera"]["path"]), float)
    rings = np.array(marks["Share"]["points"])[:, :2]
    assert rings[:, 0] == pytest.approx(line[:, 0])
    assert np.abs(rings - line)[:, 1].sum() < 0.1 * (100 - line[:, 1]).sum()


def test_close_prices_are_drawn_apart_and_no_privacy_has_no_epsilon():
    page_state = page_state_of("pricing")
    assert np.diff(np.array(marks_of(page_state)["Exact"]["points"])[:, 0]).min() > 3.5
    page_state.set("market.mechanism", "best_price")
    idle = [c["key"] for c in dict(page_state.props()["groups"])[""] if c["idle"]]
    assert idle == ["market.epsilon"]
    with pytest.raises(ng.InputError, match="no ε"):
        page_state.set("market.epsilon", 5)


def notes(page_state):
    return " ".join(caveat["text"] for caveat in page_state.view_props()["caveats"])


def test_the_page_says_when_a_promise_clips_the_answers_or_does_not_hold():
    page_state = page_state_of("free_riding")
    page_state.set("privacy.answer_range", "1 to 7")
    assert re.search("clipped to Answer range.*biases the estimate", notes(page_state))
    page_state = page_state_of("extreme_answers")
    page_state.set("privacy.answer_range", "-50 to 50")
    assert notes(page_state).startswith("The privacy guarantee does not hold")


def test_notes_name_no_command():
    assert notes(page_state_of("clipped_answers")).endswith("do not allow for it.")
    assert notes(page_state_of("fielded")).endswith("use Fit report.")


@pytest.mark.parametrize("kind", ["plan", "fit"])
def test_public_data_is_refused_by_its_control(kind):
    with pytest.raises(ng.InputError, match="Set Public data to 0"):
        page_state_of("fielded", {"prior.honest_people": 5}).download(kind)


def test_a_goal_that_was_left_alone_stays_swept():
    page_state = page_state_of("anes96", {"sweep": {"goal.effect": [0.03, 0.06]}})
    goal = {"kind": "effect", "size": "0.03", "coefficient": "income"}
    assert page_state.download("scenario", goal) == page_state.download("scenario")
    for size in ("0", "-1", "wide"):
        with pytest.raises(ng.InputError, match="a number above 0"):
            page_state.download("scenario", goal | {"kind": "margin", "size": size})
