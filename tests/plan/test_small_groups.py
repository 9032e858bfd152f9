"""A plan reaches its power when a few people carry the goal, against simulated surveys."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import binom, norm, t

import noisegame as ng
from planned_surveys import scenario_of

pytestmark = pytest.mark.filterwarnings("ignore:No privacy guarantee", "ignore:The table holds")


def simulated_power(features, effect, replicates, rng):
    """Return that of the last coefficient's HC3 test, corrected as docs/fitting.md says."""
    people, size = features.shape
    if np.linalg.matrix_rank(features) < size:
        return 0.0
    weights = np.linalg.pinv(features)
    maker = np.eye(people) - features @ weights
    z, room = weights[-1], maker.diagonal()
    if room[abs(z) > 1e-9].min() < 1e-9:
        return 0.0
    inflated = (z / room.clip(1e-9)) ** 2
    form = inflated[:, None] * maker
    found, freedom = np.trace(form) / (z @ z), np.trace(form) ** 2 / np.sum(form * form.T)
    critical = t.isf(0.025, people - size)
    if 2 * t.sf(critical * found**0.5, freedom) > 0.06:
        critical = t.isf(0.025, freedom) / found**0.5
    errors = rng.normal(size=(replicates, people))
    return np.mean((effect + errors @ z) ** 2 > critical**2 * ((errors @ maker) ** 2 @ inflated))


def two_groups(people, treated):
    return np.column_stack([np.ones(people), np.arange(people) < treated])


def pilot():
    rng, rows = np.random.default_rng(0), np.arange(2000)
    columns = {"t": rows % 10 == 0, "u": rows % 10 > 7, "half": rows % 4 < 2}
    frame = pd.DataFrame(columns).astype(float)
    return frame.assign(x=rng.normal(size=2000), y=np.where(rows // 20 % 2, 1.0, -1.0))


def planned(formula, **keys):
    return ng.plan(scenario_of(pilot(), formula, **keys)).summary


@pytest.mark.parametrize(
    "share, effect", [(0.1, 0.75), (0.1, 0.95), (0.1, 2.5), (0.02, 3), (0.3, 2.5), (0.5, 2.5)]
)
def test_assumed_arms_have_the_stated_power_with_whole_people(share, effect):
    keys = {"goal.effect": effect, "data.assumed.treated_share": share}
    summary = ng.plan(ng.Scenario.load("two_arms", settings=keys)).summary
    people, rng = summary["people_needed"], np.random.default_rng(0)
    real = simulated_power(two_groups(people, round(share * people)), effect, 20_000, rng)
    assert 0.8 <= summary["planned"]["power"] == approx(real, abs=0.01)


@pytest.mark.parametrize(
    "name, share, effect", [("t", 0.1, 0.95), ("t", 0.1, 2.5), ("half", 0.5, 2)]
)
def test_a_tables_group_has_a_binomial_size(name, share, effect):
    summary = planned(f"y ~ {name}", goal__coefficient=name, goal__effect=effect)
    people, rng = summary["people_needed"], np.random.default_rng(0)
    chances = binom.pmf(np.arange(people + 1), people, share)
    real = sum(
        chances[size] * simulated_power(two_groups(people, size), effect, 3000, rng)
        for size in np.flatnonzero(chances > 1e-4)
    )
    assert 0.8 <= summary["planned"]["power"] == approx(real, abs=0.01)
    assert real < 0.83


@pytest.mark.parametrize("columns, effect", [(["x", "t"], 1.5), (["half", "x"], 0.6)])
def test_other_features_are_drawn_at_random_too(columns, effect):
    goal = {"goal.coefficient": columns[-1], "goal.effect": effect}
    people = planned("y ~ " + " + ".join(columns), **goal)["people_needed"]
    features, rng = pilot().assign(one=1)[["one", *columns]].to_numpy(), np.random.default_rng(0)
    real = [simulated_power(rng.choice(features, people), effect, 30, rng) for _ in range(1500)]
    assert np.mean(real) == approx(0.805, abs=0.02)


def test_a_contrast_of_two_small_groups_reaches_its_power():
    summary = planned("y ~ t + u", goal__contrast={"t": 1, "u": -1}, goal__effect=1.5)
    frame, people, rng = pilot(), summary["people_needed"], np.random.default_rng(0)
    features = np.column_stack([np.ones(len(frame)), frame.t + frame.u, frame.t])
    real = [simulated_power(rng.choice(features, people), 1.5, 30, rng) for _ in range(1500)]
    assert np.mean(real) == approx(0.805, abs=0.02)


def test_a_margin_is_that_of_the_small_groups_own_interval():
    keys = {"goal.effect": None, "goal.margin": 1.5, "data.assumed.treated_share": 0.02}
    summary = ng.plan(ng.Scenario.load("two_arms", settings=keys)).summary
    people = summary["people_needed"]
    assert round(0.02 * people) == 5  # t(3)/√4 is 1.59, and t(4)/√5 is 1.24
    own = t.isf(0.025, 4) * np.sqrt(1 / 5 + 1 / (people - 5))
    assert summary["planned"]["margin"] == approx(own, rel=0.02)


def test_a_large_plan_keeps_the_normal_law():
    people = planned("y ~ t", goal__coefficient="t", goal__effect=0.2)["people_needed"]
    assert people == approx((norm.isf(0.025) + norm.ppf(0.8)) ** 2 / (0.2**2 * 0.1 * 0.9), abs=3)


@pytest.mark.parametrize(
    "prevalence, effect, design",
    [
        (0.2, -0.1, {}),
        (0.5, 0.3, {}),
        (0.2, -0.18, {"design": "forced", "p_yes": 0.12, "p_no": 0.12}),
        (0.2, 0.4, {"design": "triangular", "p": 0.3}),
    ],
)
def test_a_small_arms_skewed_share_of_yeses_keeps_the_power(prevalence, effect, design):
    keys = {"data.assumed.sd": None, "privacy.answer_range": None, "goal.effect": effect}
    keys |= {"data.assumed.prevalence": prevalence, "data.assumed.treated_share": 0.1}
    keys |= {f"questionnaire.{key}": value for key, value in design.items()}
    people = ng.plan(ng.Scenario.load("two_arms", settings=keys)).summary["people_needed"]
    false_yes, false_no = design.get("p_yes", design.get("p", 0)), design.get("p_no", 0)
    sizes = np.array([people - round(0.1 * people), round(0.1 * people)])
    assert sizes[1] >= 18  # so that the test is HC3's usual one
    ones = false_yes + (1 - false_yes - false_no) * (prevalence + np.array([0, effect]))
    shares = np.random.default_rng(0).binomial(sizes, ones, (100_000, 2)) / sizes
    variances = (shares * (1 - shares)) @ (sizes / (sizes - 1) ** 2)
    rejects = np.diff(shares)[:, 0] ** 2 > t.isf(0.025, people - 2) ** 2 * variances
    assert rejects.mean() == approx(0.805, abs=0.02)
