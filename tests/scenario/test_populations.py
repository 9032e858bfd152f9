"""Counts, sizes, money, promises and real reports, against closed forms and R's figures."""

import json
import math
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import noisegame as ng
from noisegame._scenario import resolve
from noisegame._survey import simulation_arguments, spread_of
from noisegame.behaviours import Honest

REFERENCE = Path(__file__).parents[1] / "reference"
FIELDED = pd.read_csv(REFERENCE / "fielded.csv")
FROM_R = json.loads((REFERENCE / "fielded.json").read_text())
DESIGN = {"design": {"weights": "weight", "strata": "stratum", "clusters": "village"}}
COUNTED = FIELDED.head(40).assign(n=np.arange(40) % 4)
REPEATED = COUNTED.loc[COUNTED.index.repeat(COUNTED.n)]


def of(frame, settings, answer="drinks"):
    settings = {"contributors.criterion": "prediction"} | settings
    return resolve(
        ng.Scenario.from_frame(frame, formula=f"{answer} ~ age + night", settings=settings)
    )


def built_in(name, settings):
    return resolve(ng.Scenario.load(name, settings=settings))


def says(caveats, words):
    return any(words in caveat for caveat in caveats)


@pytest.mark.parametrize(
    "settings",
    [
        {"cost.honest_price": 20, "policy.pay": 5, "contributors.accuracy_value": "weight"},
        {"cost.chosen_noise_sd": "noise_sd", "data.people": 120},
        {"cost.at_people": 500, "design.weights": "weight"},
    ],
)
def test_whole_counts_are_repeated_rows(settings):
    counted, repeated = of(COUNTED, settings | {"data.counts": "n"}), of(REPEATED, settings)
    assert counted.survey.players.beta == pytest.approx(repeated.survey.players.beta)
    assert counted.survey.players.honest_variances == pytest.approx(
        repeated.survey.players.honest_variances
    )
    ours, theirs = counted.survey.game.equilibrium(), repeated.survey.game.equilibrium()
    assert ours.covariance == pytest.approx(theirs.covariance, rel=1e-6)
    epsilons = [
        np.where(each.survey.players.features[:, 2], np.inf, each.survey.players.features[:, 1])
        for each in (counted, repeated)
    ]
    assert spread_of(epsilons[0], counted.survey.players.counts) == spread_of(epsilons[1])
    assert ours.payments == pytest.approx(theirs.payments, rel=1e-6)


def test_counts_stay_whole_at_another_size_and_with_honest_people():
    scenario = of(COUNTED, {"data.counts": "n", "data.people": 90, "policy.honest_share": 0.3})
    people = scenario.simulation().run(3).people
    assert (len(people), (people.behaviour == "honest").sum()) == (90, 27)


def test_at_people_frees_the_costs_from_the_length_of_the_table():
    settings = {"cost.at_people": 960, "data.inherent_variance": 7}
    once, twice = of(FIELDED, settings), of(pd.concat([FIELDED, FIELDED]), settings)
    assert once.survey.baseline.cost_scale == pytest.approx(twice.survey.baseline.cost_scale)
    assert twice.survey.game.equilibrium().kept.mean() == pytest.approx(0.25)


def test_at_people_holds_among_a_synthetic_populations_own_draws():
    scenario = built_in(
        "synthetic", {"cost": {"mean_kept": 0.3, "at_people": 70}, "data.people": 70}
    )
    assert scenario.survey.game.equilibrium().kept.mean() == pytest.approx(0.3)
    assert np.array_equal(
        scenario.survey.people.of_size(70).features, scenario.survey.players.features
    )
    assert scenario.survey.people.of_size(1e9).headcount == pytest.approx(1e9)


@pytest.mark.parametrize("name", ["paid", "free_riding", "two_arms", "cycle"])
def test_in_a_crowd_people_keep_what_the_pay_alone_is_worth(name):
    """With quadratic costs, that is the pay over twice the honest price."""
    scenario = built_in(
        name, {"policy.pay": 8, "cost.honest_price": 20, "cost.spread": 0, "data.people": 50}
    )
    assert scenario.survey.players.money_value == scenario.survey.baseline.money_value
    crowd = scenario.survey.sample(scenario.survey.people.of_size(1e9)).game.equilibrium()
    assert crowd.kept == pytest.approx(8 / (2 * 20), rel=1e-6)
    assert crowd.payments / scenario.survey.baseline.money_value == pytest.approx(
        1e9 * 8 * 0.2, rel=1e-6
    )


@pytest.mark.parametrize(("noise", "least"), [(None, 0.75), ("laplace", 2 / math.log(3) ** 2)])
def test_a_promise_is_a_ceiling_that_leaves_the_costs_alone(noise, least):
    promised = built_in("prevalence", {"contributors.noise": noise, "policy.honest_share": 0.5})
    assert promised.survey.game.equilibrium().kept.max() == pytest.approx(0.16 / (0.16 + least))
    free = promised.with_settings({"privacy": None})
    assert promised.survey.baseline.cost_scale == free.survey.baseline.cost_scale


def test_two_arms_have_their_own_prevalences_and_their_exact_shares():
    arms = {"data.assumed": {"prevalence": 0.2, "treated_share": 1 / 3}, "goal.effect": 0.1}
    scenario = built_in("two_arms", arms | {"data.people": 30})
    survey = scenario.survey.people.of_size(900)
    assert survey.beta.tolist() == [0.2, 0.1]
    assert survey.inherent_variance == pytest.approx(0.16 * 2 / 3 + 0.21 / 3)
    assert survey.honest_variances[1] == pytest.approx(
        survey.inherent_variance * (1 / 300 + 1 / 600)
    )
    assert scenario.survey.game.features.sum(axis=0).tolist() == [30, 10]
    assert set(scenario.simulation().answers) == {0, 1}


def test_the_truth_is_the_weighted_fit():
    assert of(FIELDED, DESIGN).survey.players.beta == pytest.approx(
        FROM_R["drinks"]["design"]["estimate"]
    )


def test_copies_of_a_clustered_table_are_new_clusters():
    once, thrice = (
        of(FIELDED, DESIGN | {"data.people": n}).survey.players.survey_design for n in (480, 1440)
    )
    assert len(set(thrice.clusters)) == 3 * len(set(once.clusters))


@pytest.mark.parametrize(
    ("answer", "key"), [("drinks_reported", "noise_sd"), ("used_reported", "flip_chance")]
)
def test_reports_give_the_fitted_model_and_the_costs_that_explain_the_noise(answer, key):
    scenario, figures = of(FIELDED, {f"reports.{key}": key}, answer), FROM_R[answer]
    survey, level = scenario.survey.players, FIELDED[key].to_numpy()
    assert survey.beta == pytest.approx(figures["ols_hc3"]["estimate"])
    added = level**2 if key == "noise_sd" else level * (1 - level) / (1 - 2 * level) ** 2
    chosen = 1 / (figures["inherent_variance"] + added)
    assert scenario.survey.game.equilibrium().precisions == pytest.approx(chosen, rel=1e-5)
    assert simulation_arguments(scenario.survey)["answers"] is None


def test_people_who_refused_stay_and_give_next_to_nothing():
    blank = FIELDED.index % 4 == 0
    frame = FIELDED.copy()
    frame.loc[blank, ["drinks_reported", "noise_sd"]] = np.nan
    scenario = of(frame, {"reports.noise_sd": "noise_sd"}, "drinks_reported")
    assert np.array_equal(scenario.survey.game.equilibrium().kept < 1e-5, blank)
    assert says(scenario.caveats, "120 of 480 people opted out")


def test_a_table_may_count_equal_reports():
    frame = pd.DataFrame({"sent": [1, 0], "n": [80, 120]})
    keys = {"data.counts": "n", "reports.false_yes": 0.1, "reports.false_no": 0.3}
    scenario = resolve(ng.Scenario.from_frame(frame, formula="sent ~ 1", settings=keys))
    assert scenario.survey.players.beta == pytest.approx([(0.4 - 0.1) / 0.6])
    assert scenario.survey.population.reports.epsilons == pytest.approx([math.log(7)] * 2)
    assert says(scenario.caveats, "the costs are a guess")


def test_behaviours_and_their_network_reach_a_worker():
    arguments = simulation_arguments(built_in("mixed", {"policy.honest_share": 0.1}).survey, rng=5)
    model = ng.Simulation(**pickle.loads(pickle.dumps(arguments)))
    assert sorted(model.run(1).people.behaviour.value_counts()) == [10, 10, 20, 20, 20, 20]
    assert model.network.number_of_edges() == 100 * 6 / 2


def test_a_users_behaviour_is_refused_beside_the_scenarios():
    with pytest.raises(ng.InputError, match="whole mixture"):
        ng.Scenario.load("mixed").simulation(contributor=Honest)


@pytest.mark.parametrize(
    ("answer", "settings", "cure", "words"),
    [
        ("I(used + 1)", {}, {"data.answer_type": "number"}, "only two values"),
        ("drinks", {"cost.chosen_noise_sd": "noise_sd"}, {"cost.mean_kept": 0.3}, "noisegame fit"),
        ("used", {"data.answer_type": "yes_no", "data.beta.age": 1}, {"data.beta": None}, "[0, 1]"),
        ("drinks", {"network.degree": 4}, {"behaviours.imitator.share": 1}, "[network]"),
    ],
)
def test_a_caveat_goes_with_its_cause(answer, settings, cure, words):
    scenario = of(FIELDED, settings, answer)
    assert says(scenario.caveats, words)
    assert not says(scenario.with_settings(cure).caveats, words)


def test_reports_that_break_the_promise_are_counted():
    keys = {"reports.flip_chance": "flip_chance", "privacy.max_epsilon": 2}
    exposed = (FIELDED.flip_chance < 1 / (1 + math.e**2)).sum()
    assert says(of(FIELDED, keys, "used_reported").caveats_for("fit"), f"{exposed} reports had")


@pytest.mark.parametrize(
    ("column", "value", "settings", "message"),
    [
        ("flip_chance", 0.5, {}, 'column "flip_chance", row 8.*says nothing.*below ½'),
        ("flip_chance", -0.1, {}, 'column "flip_chance", row 8.*negative.*Correct'),
        ("weight", -1, DESIGN, 'column "weight", row 8.*negative.*Correct'),
        ("used_reported", 2, {}, 'column "used_reported", row 8'),
        ("stratum", 99, DESIGN, '"99" has only one cluster.*Merge'),
        ("age", 2.5, {"data.counts": "age"}, 'column "age", row 8.*design.weights'),
    ],
)
@pytest.mark.filterwarnings("ignore:.*code for no answer")
def test_a_bad_cell_is_refused_with_its_place_and_cure(column, value, settings, message):
    frame = FIELDED.astype(float)
    frame.loc[7, column] = value
    with pytest.raises(ng.InputError, match=message):
        of(frame, settings | {"reports.flip_chance": "flip_chance"}, "used_reported")


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("anes96", {"policy.pay": 1}, "needs cost.honest_price"),
        ("anes96", {"privacy.max_epsilon": 1}, "needs answer_range"),
        ("anes96", {"contributors.noise": "randomised_response"}, "flips a yes/no answer"),
        ("anes96", {"contributors.accuracy_value": 0}, "accuracy_value.*0"),
        ("anes96", {"goal.design_effect": 2}, 'mean "design.design_effect"'),
        ("anes96", {"policy.max_kept": 0.5}, "Choose from"),
        ("anes96", {"privacy.epsilon": 1}, "Choose from"),
        ("anes96", {"goal.delta": 1}, "Choose from"),
        ("anes96", {"behaviors.logit.share": 1}, 'mean "behaviours"'),
        ("anes96", {"behaviours.honest.share": 1}, 'mean "policy.honest_share"'),
        ("cycle", {"cost.at_people": 10}, "cost.scale fixes them"),
        ("fielded", {"cost.at_people": 10}, "costs are recovered"),
        ("fielded", {"data.answers": "table"}, "blurred already"),
        ("fielded", {"design.design_effect": 2}, "count the design twice"),
        ("prevalence", {"policy.min_kept": 0.2}, "above the ceiling.*17.58%"),
        ("prevalence", {"contributors.noise": "uniform"}, "cannot be promised"),
        ("two_arms", {"data.assumed.prevalence": 0.9}, "prevalence of 1.1"),
        ("mixed", {"policy.honest_share": 0.3}, "add up to 110%"),
        ("pricing", {"budget.per_person": 1}, r"no effect beside \[market\]"),
    ],
)
def test_keys_that_cannot_be_honoured_are_refused(name, settings, message):
    with pytest.raises(ng.InputError, match=message):
        ng.Scenario.load(name, settings=settings)


def test_robust_errors_say_that_they_do_not_follow_a_stated_variance():
    stated = of(FIELDED, {"data.inherent_variance": 3})
    assert not says(stated.caveats_for("plan"), "table's residuals")
    assert says(stated.with_settings(DESIGN).caveats_for("plan"), "table's residuals")
