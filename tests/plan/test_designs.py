"""Sizes under each design, against figures that were worked out apart from the package."""

import math
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import chi2, norm

import noisegame as ng
from noisegame._plan.bootstrap import Bootstrap
from noisegame._plan.money import PayRates
from noisegame._plan.options import planner_of
from noisegame._scenario import resolve
from planned_surveys import features_of, pilot_table, scenario_of

FIELDED = pd.read_csv(files("noisegame._scenario") / "examples" / "fielded.csv")
DESIGN = {"design.weights": "weight", "design.strata": "stratum", "design.clusters": "village"}
LN3 = {"privacy.max_epsilon": math.log(3)}
LARGE = {"goal.effect": 0.05}  # so many clusters that Student's t is the normal
MODEL = {"design.variance": "model"}
SPANNED = norm.ppf(0.975) + norm.ppf(0.8)


def planner(scenario, keys=None):
    """Return the answer alone: a whole plan spends its time on comparisons."""
    scenario = ng.Scenario.load(scenario) if isinstance(scenario, str) else scenario
    return planner_of(resolve(scenario.with_settings(keys or {})))


def sizes(scenario, keys=None):
    designs = planner(scenario, keys).answer["designs"]
    return {row["design"]: row["people_needed"] for row in designs}


def fielded(answer, effect, keys):
    goal = {"goal.coefficient": "night", "goal.effect": effect}
    return scenario_of(FIELDED, f"{answer} ~ age + night", **goal | keys)


def test_a_prevalence_at_a_promised_epsilon():
    answer = planner("prevalence", {"cost.mean_kept": 0.25}).answer
    honest, flipped, laplace, gaussian, chosen = answer["designs"]
    needs = [row["people_needed"] for row in (honest, flipped, laplace, gaussian)]
    assert needs == approx([1537, 8740, 17_451, 145_514], rel=0.005)
    assert answer["headline"] == flipped["design"] == "fixed_randomised_response"
    assert flipped["flip_chance"] == approx(0.25)
    assert laplace["noise_sd"] == approx(math.sqrt(2) / math.log(3))
    assert (gaussian["epsilon"], gaussian["delta"]) == approx((math.log(3), 1e-6))
    assert chosen["guessed"] and chosen["epsilon"] <= math.log(3)


@pytest.mark.parametrize("treated, people", [(1 / 2, 785), (1 / 3, 883)])
def test_two_arms(treated, people):
    needs = sizes("two_arms", {"data.assumed.treated_share": treated})
    assert needs["honest"] == approx(people, rel=0.005)


@pytest.mark.parametrize("effect", [0.1, -0.1])
def test_the_treated_have_the_prevalence_plus_the_effect(effect):
    keys = {"data.assumed.sd": None, "data.assumed.prevalence": 0.2, "goal.effect": effect}
    variance = 2 * (0.2 * 0.8 + (0.2 + effect) * (0.8 - effect))
    assert sizes("two_arms", keys)["honest"] == approx(variance * (SPANNED / 0.1) ** 2, abs=1)


def test_a_one_sided_test_of_a_contrast():
    frame, contrast = pilot_table(80), np.array([0, 0, 1, -1])
    keys = {"goal.contrast": {"group[T.b]": 1, "group[T.c]": -1}, "goal.sides": 1}
    scenario = scenario_of(frame, data__inherent_variance=1, goal__effect=0.2, **keys)
    features, spanned = features_of(frame), norm.ppf(0.95) + norm.ppf(0.8)
    variance = 80 * contrast @ np.linalg.inv(features.T @ features) @ contrast
    assert sizes(scenario)["honest"] == math.ceil(variance * (spanned / 0.2) ** 2)


@pytest.mark.parametrize(
    "keys, people", [({"design.variance": "model"}, 1243), ({}, 1746), (LARGE | DESIGN, 243_400)]
)
def test_a_number_under_each_variance(keys, people):
    assert sizes(fielded("drinks", 0.5, keys))["honest"] == approx(people, rel=0.005)


def test_a_yes_or_no_under_its_design():
    needs = sizes(fielded("used", 0.005, DESIGN | LN3 | {"data.answer_type": "yes_no"}))
    assert needs["honest"] == approx(491_100, rel=0.005)
    assert needs["fixed_randomised_response"] == approx(2_074_100, rel=0.005)


def test_a_cluster_effect_leaves_the_noise_alone_and_a_response_rate_gives_invitations():
    keys = {"design.cluster_effect": 2, "design.response_rate": 0.4}
    flipped = planner("prevalence", keys).answer["designs"][1]
    people = math.ceil((2 * 0.16 + 0.75) * (norm.ppf(0.975) / 0.02) ** 2)
    assert flipped["people_needed"] == people
    assert flipped["invitations_needed"] == math.ceil(people * 2.5)


@pytest.mark.parametrize(
    "at_people, unpaid, paid", [(100, 791_885, 2324), (944, 8887, 1886), (5000, 592, 583)]
)
def test_pay_takes_most_of_the_guess_away(at_people, unpaid, paid):
    keys = {"cost.honest_price": 20, "cost.at_people": at_people, "policy.pay": 10}
    needs = sizes("anes96", keys | MODEL)
    assert [needs["chosen"], needs["chosen_paid"]] == approx([unpaid, paid], rel=0.005)


def test_the_cheapest_plan():
    found = planner("anes96", {"cost.honest_price": 20} | MODEL)
    cheapest = PayRates(found.recruits, found.goal.standard_error).cheapest(5)
    figures = [cheapest[key] for key in ("total", "pay", "people_needed")]
    assert figures == approx([14_902, 11.8, 1645], rel=0.005)
    # Someone who cares nothing for accuracy keeps pay / (2 × their honest price).
    for row in cheapest["by_honest_price"]:
        kept = cheapest["pay"] / (2 * row["honest_price"])
        assert row["people_needed_at_most_at_planned_pay"] == approx(583 / kept, rel=0.005)


def test_the_size_of_the_file_does_not_matter():
    keys = {"cost.at_people": 300, "data.inherent_variance": 1, "goal.coefficient": "x"}
    frame = pilot_table(100)
    once, twice = (
        sizes(scenario_of(table, goal__effect=0.15, **keys))["chosen"]
        for table in (frame, pd.concat([frame, frame], ignore_index=True))
    )
    assert once > 1000 and twice == approx(once, rel=0.001)


def test_fresh_people_reach_a_goal_that_copies_would_not():
    keys = {"cost.exponent": 1, "goal": {"coefficient": "x1", "margin": 0.055}}
    people = sizes("synthetic", keys)["chosen"]
    game = ng.Scenario.load("synthetic").with_settings(keys | {"data.people": people}).game()
    assert people <= 70_000
    assert norm.ppf(0.975) * game.equilibrium().standard_errors[1] <= 0.055


def assert_promised_power(scenario, row, coefficient, replicates):
    keys = {"study.replicates": replicates}
    results = ng.study(scenario.with_settings(row["settings"] | keys)).results
    power = results.set_index("coefficient").power[coefficient]
    assert power == approx(0.8, abs=3 * math.sqrt(0.8 * 0.2 / replicates))


@pytest.mark.filterwarnings("ignore:No privacy guarantee")  # true of the honest design
@pytest.mark.parametrize("place", [0, 1, -1], ids=["honest", "flipped", "chosen"])
def test_a_study_of_a_yes_or_no_has_the_promised_power(place):
    keys = LN3 | {"data.assumed.sd": None, "data.assumed.prevalence": 0.2, "goal.effect": 0.15}
    keys["cost.mean_kept"] = 0.25
    scenario = ng.Scenario.load("two_arms").with_settings(keys)
    assert_promised_power(scenario, planner(scenario).answer["designs"][place], "treated", 1000)


def test_a_study_of_hundreds_of_clusters_has_the_promised_power():
    scenario = fielded("drinks", 0.35, DESIGN)
    honest = planner(scenario).answer["designs"][0]
    assert (
        honest["people_needed"] / len(FIELDED) * FIELDED.groupby(["stratum", "village"]).ngroups
        > 200
    )
    assert_promised_power(scenario, honest, "night", 600)


@pytest.mark.parametrize("skew, rows", [(0.1, 60), (1.0, 60), (1.5, 300)])
def test_the_true_need_is_at_least_the_pilots_bound_however_skewed(skew, rows):
    rng, variance = np.random.default_rng(0), (math.exp(skew**2) - 1) * math.exp(skew**2)
    margin, held = math.sqrt(variance) / 50, []
    for _ in range(60):
        frame = pd.DataFrame({"y": rng.lognormal(0, skew, rows)})
        found = planner(scenario_of(frame, "y ~ 1", goal__margin=margin))
        low, high = found.designs[0].pilot_range(Bootstrap(found.recruits))
        held.append(high is None and low <= (50 * norm.ppf(0.975)) ** 2)
    assert np.mean(held) >= 0.95


def test_few_clusters_give_a_lower_end_near_the_chi_squared_one():
    rng, clusters = np.random.default_rng(0), np.repeat(np.arange(8), 20)
    keys = {"goal.margin": 0.02, "cost.scale": 1, "design.clusters": "cluster"}
    shares = []
    for _ in range(30):
        answers = rng.normal(0, 0.5, 8)[clusters] + rng.normal(size=160)
        found = planner(
            scenario_of(pd.DataFrame({"cluster": clusters, "y": answers}), "y ~ 1", **keys)
        )
        honest = found.designs[0]
        shares.append(honest.pilot_range(Bootstrap(found.recruits))[0] / honest.need.people)
    exact = 7 / chi2.ppf(0.975, 7)  # for eight normal cluster means
    assert np.median(shares) == approx(exact, rel=0.25)
    assert min(shares) > exact / 10


def test_a_pilot_of_almost_pure_noise_sets_no_lower_end():
    reports = np.resize([-1.0, 1.0, -2.0, 2.0], 100)
    frame = pd.DataFrame({"y": reports, "sd": reports.std(ddof=1) * (1 - 1e-5)})
    keys = {"reports.noise_sd": "sd", "goal.margin": 0.001, "cost.scale": 1}
    found = planner(scenario_of(frame, "y ~ 1", **keys))
    assert found.designs[0].need.people > 100
    assert found.designs[0].pilot_range(Bootstrap(found.recruits))[0] < 10


def test_no_policy_switches_the_scenarios_own_off():
    scenario = ng.Scenario.load("anes96").with_settings({"policy.min_kept": 0.25} | MODEL)
    rows = {row["policy"]: row for row in ng.plan(scenario).summary["policies"]}
    assert sizes(scenario, rows["No policy"]["settings"])["chosen"] == approx(8887, abs=1)
    assert rows["Compulsory floor of 25%"]["people_needed"] < 2400
    assert all((row["rank"] is None) == ("not strategic" in name) for name, row in rows.items())


def test_a_design_effect_under_the_goal_is_not_taken_for_the_effect():
    with pytest.raises(ng.InputError, match=r"design\.design_effect") as refusal:
        planner("anes96", {"goal.design_effect": 2})
    assert "goal.effect" not in str(refusal.value)
