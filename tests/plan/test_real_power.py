"""A plan makes no guess of its own, promises the real test's power, and refuses nonsense."""

import math
import shlex

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import binom, norm
from statsmodels.formula.api import ols
from statsmodels.stats.power import TTestIndPower
from statsmodels.stats.proportion import proportion_confint

import noisegame as ng
from caveat_codes import caveat, codes
from noisegame._cli.options import parse_assignments
from noisegame._plan.options import planner_of
from noisegame._plan.tables import options
from noisegame._scenario import resolve
from planned_surveys import pilot_table, scenario_of

pytestmark = pytest.mark.filterwarnings(
    "ignore:No privacy guarantee", "ignore:The table holds", "ignore:.cost. sets"
)
SPANNED = norm.ppf(0.975) + norm.ppf(0.8)
GOAL = {"goal.coefficient": "t", "goal.effect": 0.4}


def assumed(name, keys):
    return ng.Scenario.load(name, settings=keys)


def designs(scenario):
    return {row["design"]: row for row in ng.plan(scenario).summary["designs"]}


def unequal_variances():
    rng, t = np.random.default_rng(0), np.arange(600) % 5 == 0
    return pd.DataFrame({"t": t * 1, "y": rng.normal(size=600) * np.where(t, 2, 0.8)})


def flipped_reports(**columns):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"t": np.arange(2000) % 2, **columns})
    return frame.assign(y=((rng.random(2000) < 0.2 + 0.1 * frame.t) ^ (rng.random(2000) < 0.2)) * 1)


def reports_with_the_planned_effect():
    """Prevalences of 0.2 and 0.32, flipped at 0.2. A yes/no variance depends on the effect."""
    t = np.repeat([0, 1], 1000)
    return pd.DataFrame({"t": t, "y": (np.arange(2000) % 1000 < np.where(t, 392, 320)) * 1})


def villages(count=40, treated=20):
    rng, village = np.random.default_rng(0), np.repeat(np.arange(count), 10)
    y = rng.normal(0, 0.4, count)[village] + rng.normal(size=len(village))
    return pd.DataFrame({"village": village, "t": (village < treated) * 1, "y": y})


def exact_power(people, true, null, flip=0.0):
    yeses = np.arange(people + 1)
    low, high = proportion_confint(yeses, people, method="beta")
    true, null = (flip + (1 - 2 * flip) * share for share in (true, null))
    return binom.pmf(yeses, people, true) @ ((low > null) | (high < null))


def test_with_no_word_of_costs_nothing_is_guessed_or_solved(monkeypatch, tmp_path):
    monkeypatch.setattr("noisegame._survey.pool.scale_for_mean_kept", None)
    plan = ng.plan("prevalence")
    summary = plan.summary
    assert (summary["people_needed"], summary["caveats"]) == (8740, [])
    assert summary["planned"]["margin"] == approx(0.02, rel=1e-3)
    assert not plan.designs.guessed.any() and plan.curve.strategic_se.isna().all()
    assert summary["guess_range"] is summary["at_people"] is summary["cost_scale"] is None
    assert plan.policies.empty and {"policy", "rank", "people_needed"} <= {*plan.policies}
    assert plan.sensitivity.empty and "exponent" in plan.sensitivity
    assert {*plan.figures()} == {"designs", "error", "policies"}
    assert "choose" not in " ".join(summary["paragraphs"].values())
    assert "Which policy" not in (plan.save(tmp_path) / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "keys",
    [
        {"cost.exponent": 2},
        {"cost.mean_kept": 0.3},
        {"policy.min_kept": 0.2},
        {"policy.refusable_min_kept": 0.2},
        {"policy.pay": 1, "cost.honest_price": 2},
    ],
)
def test_a_tables_length_is_not_taken_for_the_size_of_a_guess(keys):
    with pytest.raises(ng.InputError, match=r"needs cost\.at_people"):
        ng.plan(scenario_of(unequal_variances(), "y ~ t", **GOAL | keys))


def test_a_table_is_planned_by_its_robust_variance():
    frame = unequal_variances()
    variance = 600 * ols("y ~ t", frame).fit(cov_type="HC0").bse["t"] ** 2
    summary = ng.plan(scenario_of(frame, "y ~ t", **GOAL)).summary
    assert summary["people_needed"] == approx(variance * (SPANNED / 0.4) ** 2, rel=0.005)


def test_zeros_and_ones_have_each_groups_own_variance():
    frame = pd.DataFrame({"t": np.repeat([0, 1], [1600, 400])})
    frame["y"] = np.where(frame.t, np.arange(2000) % 2 == 0, np.arange(2000) % 20 == 0) * 1
    variance = 0.05 * 0.95 / 0.8 + 0.25 / 0.2
    summary = ng.plan(scenario_of(frame, "y ~ t", **GOAL | {"goal.effect": 0.1})).summary
    assert summary["people_needed"] == approx(variance * (SPANNED / 0.1) ** 2, abs=2)


@pytest.mark.filterwarnings("ignore:.*lies apart")
def test_a_lone_persons_residual_is_not_their_variance_and_their_answer_is_not_shown(tmp_path):
    frame = pd.DataFrame({"job": ["director"] + ["nurse"] * 199})
    frame["y"] = np.r_[487_250, np.random.default_rng(0).normal(30_000, 5000, 199).round()]
    plan = ng.plan(
        scenario_of(frame, "y ~ job", goal__coefficient="job[T.nurse]", goal__effect=500)
    )
    variance = 200 * ols("y ~ job", frame).fit().bse.iloc[1] ** 2
    assert plan.summary["people_needed"] == approx(variance * (SPANNED / 500) ** 2, rel=0.01)
    report = (plan.save(tmp_path) / "report.html").read_text(encoding="utf-8")
    assert not any(form in report for form in ("487,250", "487250", "4.87e", "487,000"))


@pytest.mark.parametrize("effect", [1.5, 1.0, 0.5])
def test_a_small_sample_needs_a_person_or_two_more_than_the_t_test(effect):
    summary = ng.plan(assumed("two_arms", {"goal.effect": effect})).summary
    by_t = 2 * TTestIndPower().solve_power(effect, power=0.8, alpha=0.05)
    assert by_t < summary["people_needed"] < by_t + 3  # HC3 is the more cautious
    assert "Student's t" in summary["paragraphs"]["proposal"]


@pytest.mark.parametrize("true, effect", [(0.05, -0.05), (0.1, 0.05), (0.5, 0.3), (0.2, 0.2)])
def test_one_prevalence_is_sized_by_its_exact_power(true, effect):
    keys = {
        "data.assumed.prevalence": true,
        "goal.effect": effect,
        "privacy.max_epsilon": 2.1972246,
    }
    summary = ng.plan(assumed("prevalence", keys)).summary
    for row, flip in zip(summary["designs"], (0, 0.1), strict=False):
        people = row["people_needed"]
        powers = [exact_power(n, true, true - effect, flip) for n in range(people - 7, people + 1)]
        assert max(powers[:-1]) < 0.8 <= powers[-1]
    assert summary["planned"]["power"] == approx(powers[-1])


@pytest.mark.parametrize("key, people", [("design_effect", 2577), ("cluster_effect", 1911)])
def test_a_design_effect_multiplies_the_noise_too(key, people):
    keys = {"data.assumed.prevalence": 0.1, "goal.margin": 0.03, f"design.{key}": 1.5}
    scenario = assumed("prevalence", keys | {"privacy.max_epsilon": math.log(5)})
    assert ng.plan(scenario).summary["people_needed"] == people
    played = scenario.with_settings({"policy.honest_share": 1, "data.people": people})
    error = ng.run(played).coefficients.strategic_se.iloc[0]
    assert norm.ppf(0.975) * error == approx(0.03, rel=1e-3)


def test_assigned_noise_is_planned_as_it_was_fielded():
    frame, goal = reports_with_the_planned_effect(), GOAL | {"goal.effect": 0.1}
    plan = ng.plan(scenario_of(frame, "y ~ t", reports__flip_chance=0.2, **goal))
    variance = 2000 * ols("y ~ t", frame).fit(cov_type="HC0").bse["t"] ** 2 / 0.6**2
    honest, fielded = plan.summary["designs"]
    assert plan.summary["headline"] == fielded["design"] == "as_fielded"
    assert plan.summary["people_needed"] == approx(variance * (SPANNED / 0.1) ** 2, rel=0.005)
    assert (fielded["flip_chance"], fielded["epsilon"]) == approx((0.2, math.log(4)))
    assert honest["people_needed"] < fielded["people_needed"] and not codes(plan)


def test_a_named_design_is_fielded_at_its_own_chances():
    frame, goal = flipped_reports(), {"goal.effect": 0.1}
    crosswise = {"reports.design": "crosswise", "reports.p": 0.2}
    named = ng.plan(scenario_of(frame.assign(y=1 - frame.y), "y ~ 1", **goal | crosswise)).summary
    true = (frame.y.mean() - 0.2) / 0.6
    powers = [exact_power(named["people_needed"] - less, true, true - 0.1, 0.2) for less in (1, 0)]
    assert powers[0] < 0.8 <= powers[1]


def test_unequal_chances_are_fielded_too_and_a_promise_leads_before_them():
    keys = GOAL | {"goal.effect": 0.1, "reports.false_yes": 0.2, "reports.false_no": 0.0}
    scenario = scenario_of(flipped_reports(), "y ~ t", **keys)
    assert "promises no differential" in ng.plan(scenario).summary["paragraphs"]["ethics_board"]
    promised = ng.plan(scenario.with_settings({"privacy.max_epsilon": 1})).summary
    assert promised["headline"] == "fixed_randomised_response"
    assert promised["designs"][-1]["design"] == "as_fielded"


CHECKED = {
    "small": lambda: assumed("two_arms", {"goal.effect": 1.5}),
    "one_sided": lambda: assumed(
        "two_arms", {"goal.effect": 0.8, "goal.sides": 1, "goal.alpha": 0.01}
    ),
    "one_mean": lambda: assumed(
        "two_arms", {"data.assumed.treated_share": None, "goal": None}
    ).with_settings({"goal.effect": 0.8}),
    "one_prevalence": lambda: assumed(
        "prevalence",
        {"data.assumed.prevalence": 0.05, "goal.effect": -0.05, "privacy.max_epsilon": 3},
    ),
    "chosen_prevalence": lambda: assumed(
        "prevalence", {"goal.effect": -0.15, "cost.mean_kept": 0.25, "privacy.max_epsilon": None}
    ),
    "table": lambda: scenario_of(unequal_variances(), "y ~ t", **GOAL),
    "contrast": lambda: scenario_of(
        pilot_table(400), goal__contrast={"group[T.b]": 1, "group[T.c]": -1}, goal__effect=0.4
    ),
    "few_clusters": lambda: scenario_of(
        villages(), "y ~ t", **GOAL | {"goal.effect": 0.55, "design.clusters": "village"}
    ),
    "fielded": lambda: scenario_of(
        reports_with_the_planned_effect(),
        "y ~ t",
        reports__flip_chance=0.2,
        contributors__criterion=None,
        **GOAL | {"goal.effect": 0.12},
    ),
}


@pytest.mark.parametrize("name", CHECKED)
def test_a_study_with_each_designs_settings_has_the_promised_power(name):
    scenario, replicates = CHECKED[name](), 600
    for design, row in designs(scenario).items():
        typed = parse_assignments(shlex.split(options(row["settings"], None))[1::2])
        assert typed == row["settings"]
        study = ng.study(scenario.with_settings(typed | {"study.replicates": replicates}))
        found = study.results.iloc[-1]
        assert found.people == approx(row["people_needed"], rel=0.03)
        assert found.power == approx(0.81, abs=3 * math.sqrt(0.16 / replicates)), design


def test_a_goal_that_rests_on_one_cluster_is_refused():
    with pytest.raises(ng.InputError, match="rests on one cluster"):
        ng.plan(scenario_of(villages(treated=1), "y ~ t", design__clusters="village", **GOAL))


def test_the_paragraphs_claim_no_more_than_holds():
    keys = {"privacy.answer_range": [-9, 9], "cost.scale": 1, "goal.margin": 0.5}
    plan = ng.plan(scenario_of(pilot_table(12), "y ~ 1", **keys))
    text = plan.summary["paragraphs"]
    assert caveat(plan, "small_pilot") in text["proposal"] and "at least" in text["proposal"]
    assert "ε" not in text["ethics_board"] and "promise nothing" in text["ethics_board"]
    assert plan.designs.pilot_high.isna().all()


@pytest.mark.parametrize(
    "frame, keys, cause",
    [
        ({"y": [1, 9, 4, 2]}, {"privacy.answer_range": [1, 7]}, "lie outside it"),
        ({"y": [1, 2, 4], "n": [0.334] * 3}, {"data.counts": "n"}, "shares"),
        ({"y": [1, 2, 4], "n": [33.4] * 3}, {"data.counts": "n"}, "shares"),
        ({"y": [0, 1, 1, 0]}, {"goal.margin": 3}, "3 percentage points as 0.03"),
        ({"y": [0, 1, 1, 0]}, {"goal.margin": None, "goal.effect": -5}, "as 0.05"),
        ({"y": [0, 1, 1, 0]}, {"goal.margin": None, "goal.effect": 0.6}, "outside 0 to 1"),
    ],
)
def test_what_cannot_be_meant_is_refused(frame, keys, cause):
    with pytest.raises(ng.InputError, match=cause):
        ng.plan(scenario_of(pd.DataFrame(frame), "y ~ 1", **{"goal.margin": 0.1} | keys))


@pytest.mark.filterwarnings("ignore:Since this study began")
@pytest.mark.parametrize("name, then", [("anes96", None), ("prevalence", 1000), ("two_arms", 1000)])
def test_a_study_of_a_built_in_scenario_outlives_the_change_to_its_costs(name, then, tmp_path):
    keys = {"sweep": None, "study.replicates": 100}
    former = assumed(name, keys | {"cost.mean_kept": 0.25, "cost.at_people": then})
    stored = ng.study(former, folder=tmp_path).results
    assert ng.study(assumed(name, keys), folder=tmp_path).results.equals(stored)
    with pytest.raises(ng.InputError, match=r"cost\.at_people was"):
        ng.study(assumed(name, keys | {"cost.at_people": 500}), folder=tmp_path)


def test_the_few_who_stay_under_linear_costs_are_not_trusted_to_be_lucky():
    scenario = assumed("anes96", {"cost.exponent": 1, "sweep": None})
    people = planner_of(resolve(scenario)).answer["people_needed"]
    alike = scenario.with_settings({"design.variance": "model", "data.people": people})
    error = ng.run(alike).coefficients.strategic_se["income"]
    assert norm.cdf(0.03 / error - norm.ppf(0.975)) > 0.78  # their own residuals' size gives 0.74


def test_a_pilot_whose_declared_noise_is_all_of_its_spread_is_refused():
    plain = dict.fromkeys(["design.weights", "design.strata", "design.clusters"])
    honest_column = assumed("fielded", plain | {"data.formula": "drinks ~ age + night"})
    with pytest.raises(ng.InputError, match="no more than their declared noise"):
        ng.plan(honest_column)
