"""A plan for a questionnaire's own design, and whether to randomise at all."""

import math

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import binom, norm
from statsmodels.stats.proportion import proportion_confint

import noisegame as ng
from caveat_codes import codes
from planned_surveys import scenario_of

pytestmark = pytest.mark.filterwarnings("ignore:No privacy guarantee")
Z, SPANNED = norm.ppf(0.975), norm.ppf(0.975) + norm.ppf(0.8)
UNPROMISED = {"privacy.max_epsilon": None}
FORCED = {"design": "forced", "p_yes": 0.2, "p_no": 0.05}
DENIED = {
    "data.assumed.prevalence": 0.1,
    "privacy.max_epsilon": math.log(5),
    "violations.direct_denial": 0.3,
}
ARMS = {"data.assumed.treated_share": 0.5, "goal.coefficient": "treated", "goal.effect": 0.15}


def scenario(keys, name="prevalence"):
    return ng.Scenario.load(name, settings=keys)


def planned(keys, name="prevalence"):
    summary = ng.plan(scenario(keys, name)).summary
    return summary, {row["design"]: row for row in summary["designs"]}


def chance_of_holding(value, people, true):
    low, high = proportion_confint(np.arange(people + 1), people, method="beta")
    return binom.pmf(np.arange(people + 1), people, true) @ ((low <= value) & (value <= high))


@pytest.mark.parametrize(
    "keys, people, words",
    [
        ({"design": "forced", "p_yes": "1/6", "p_no": "1/6"}, 4538, "forced response at ε = 1.609"),
        (FORCED, 3885, "(p_yes = 0.2, p_no = 0.05)"),
        ({"design": "crosswise", "p": 0.25}, 8740, "the crosswise design at ε = 1.099"),
        ({"design": "triangular", "p": 0.25}, 4098, "the triangular design (p = 0.25)"),
        ({"design": "unrelated", "p": 0.7, "p_yes": 0.5}, 4036, "unrelated-question"),
    ],
)
def test_a_named_design_leads(keys, people, words):
    summary, _ = planned(UNPROMISED | {"questionnaire": keys})
    assert (summary["headline"], summary["people_needed"]) == ("questionnaire", people)
    assert words in summary["paragraphs"]["proposal"] and not summary["caveats"]


def test_levels_are_planned_at_the_noisiest_and_promise_only_the_weakest():
    summary, rows = planned({"questionnaire.levels": [0.3, 0.4]})
    assert summary["headline"] == "questionnaire" and "fixed_randomised_response" in rows
    assert summary["people_needed"] == math.ceil(0.44 * 0.56 / 0.2**2 * (Z / 0.02) ** 2)
    assert rows["questionnaire"]["epsilon"] == approx(math.log(7 / 3))
    assert "promise nothing about it" in summary["paragraphs"]["ethics_board"]


def test_noise_on_a_number_adds_its_variance():
    summary, _ = planned({"questionnaire.noise_sd": 2}, "two_arms")
    assert summary["people_needed"] == math.ceil(4 * (1 + 4) * (SPANNED / 0.2) ** 2 - 0.01)


def test_each_arm_has_its_own_variance_under_unequal_chances():
    summary, _ = planned(UNPROMISED | ARMS | {"questionnaire": FORCED})
    ones = 0.2 + 0.75 * np.array([0.2, 0.35])
    variance = 2 * np.sum(ones * (1 - ones)) / 0.75**2
    assert summary["people_needed"] == approx(variance * (SPANNED / 0.15) ** 2, abs=1)


def test_randomising_wins_once_the_bias_outweighs_the_noise():
    summary, rows = planned(DENIED | {"data.people": 1000})
    direct, blurred = rows["honest"], rows["fixed_randomised_response"]
    assert summary["randomising_wins_from"] == 375 and not summary["caveats"]
    assert (direct["bias"], blurred["bias"]) == approx((-0.03, 0))
    assert direct["coverage"] == approx(chance_of_holding(0.1, 1000, 0.07))
    assert direct["margin"] == approx(Z * math.sqrt(0.07 * 0.93 / 1000))
    assert blurred["margin"] == approx(Z * math.sqrt(0.4025 / 1000))


def test_randomising_can_lose(tmp_path):
    keys = DENIED | {"violations.disobedience": "random", "violations.disobeying_share": 0.1}
    plan = ng.plan(scenario(keys))
    assert plan.designs.bias[:2].tolist() == approx([-0.03, 0.1 * (0.5 - 0.1)])
    assert plan.summary["randomising_wins_from"] is None
    assert "randomising never" in plan.summary["paragraphs"]["proposal"]
    assert "True coverage" in (plan.save(tmp_path) / "report.html").read_text(encoding="utf-8")


def test_a_one_sided_test_keeps_its_side_where_the_codes_are_reversed():
    goal = UNPROMISED | {"goal.effect": 0.1, "goal.sides": 1}
    crosswise, _ = planned(goal | {"questionnaire": {"design": "crosswise", "p": 0.25}})
    flipped, _ = planned(goal | {"questionnaire.flip_chance": 0.25})
    assert crosswise["people_needed"] == flipped["people_needed"]


def test_the_size_from_which_the_power_never_dips_is_given():
    summary, _ = planned(UNPROMISED | {"data.assumed.prevalence": 0.05, "goal.effect": -0.05})
    steady = summary["power_steady_from"]
    powers = [1 - chance_of_holding(0.1, n, 0.05) for n in range(steady - 1, steady + 80)]
    assert summary["people_needed"] < steady and powers[0] < 0.8 <= min(powers[1:])


def test_a_pilot_whose_effect_is_small_is_planned_with_the_goals_variance():
    t = np.repeat([0, 1], 1000)
    frame = pd.DataFrame({"t": t, "y": (np.arange(2000) % 1000 < np.where(t, 110, 100)) * 1})
    plan = ng.plan(scenario_of(frame, "y ~ t", goal__coefficient="t", goal__effect=0.12))
    variance = 2 * (0.1 * 0.9 + 0.22 * 0.78)
    assert plan.summary["people_needed"] == approx(variance * (SPANNED / 0.12) ** 2, abs=5)
    assert not codes(plan)


@pytest.mark.parametrize(
    "keys",
    [
        {"goal.effect": 0.08, "violations.disobedience": "say_no"},
        ARMS | {"violations.disobedience": "deny"},
        ARMS | {"violations.disobedience": "random", "cost.mean_kept": 0.5},
    ],
)
def test_a_study_finds_each_designs_bias_coverage_and_power(keys):
    misreports = {"violations.direct_denial": 0.25, "violations.disobeying_share": 0.2}
    asked = {"questionnaire": FORCED, "data.people": 900, "privacy.max_epsilon": 3}
    survey, replicates = scenario(keys | misreports | asked), 1000
    for row in ng.plan(survey).summary["designs"]:
        settings = row["settings"] | {"data.people": 900, "study.replicates": replicates}
        found = ng.study(survey.with_settings(settings)).results.iloc[-1]
        assert found.bias == approx(row["bias"], abs=4 * found.bias_mcse), row["design"]
        for name in ("coverage", "power"):
            assert found[name] == approx(row[name], abs=0.055), (row["design"], name)
