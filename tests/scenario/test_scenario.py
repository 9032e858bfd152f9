"""From settings and a table to a game."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose, assert_array_equal
from statsmodels.datasets import anes96

import noisegame as ng
from noisegame._scenario import resolve
from noisegame._scenario.examples import descriptions, example_path
from noisegame._survey import pool

FORMULA = "selfLR ~ age + C(educ) + income + TVnews"


@pytest.fixture(scope="module")
def anes():
    return ng.Scenario.load("anes96")


@pytest.fixture
def pilot():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=40), "worry": rng.uniform(0.5, 2, 40)})
    return frame.assign(y=1 + 2 * frame.x + rng.normal(size=40), k=rng.uniform(1.5, 3, 40))


def of(frame, **settings):
    dotted = {key.replace("__", "."): value for key, value in settings.items()}
    return ng.Scenario.from_frame(frame, formula="y ~ x", settings=dotted)


def test_the_built_in_table_is_the_one_that_statsmodels_ships():
    ours = pd.read_csv(example_path("anes96", ".csv"))
    assert_array_equal(ours, anes96.load().data[ours.columns])
    assert ours.shape == (944, 10)


def test_the_truth_defaults_to_the_tables_own_fit(anes):
    fit = smf.ols(FORMULA, anes96.load().data.astype({"educ": int})).fit()
    names = list(anes._resolved.survey.players.coefficient_names)
    assert_allclose(anes._resolved.survey.players.beta, fit.params[names], rtol=1e-10)
    assert_allclose(
        np.sqrt(anes._resolved.survey.players.honest_variances), fit.bse[names], rtol=1e-10
    )
    assert anes.game().inherent_variance == pytest.approx(fit.scale, rel=1e-12)


@pytest.mark.parametrize(
    "change",
    [
        {"data.people": 3000},
        {"analyst.estimator": "ols"},
        {"policy.min_kept": 0.5},
        {"policy.honest_share": 0.3},
        {"policy.refusable_min_kept": 0.3},
        {"seed": 7},
    ],
)
def test_the_scale_is_found_once_on_the_baseline(anes, change, monkeypatch):
    alone = ng.Scenario.load("anes96", settings=change)
    assert alone.game().cost.scale == pytest.approx(0.00248422, rel=2e-6)
    anes.game()
    monkeypatch.setattr(pool, "scale_for_mean_kept", None)
    assert anes.with_settings(change).game().cost.scale == alone.game().cost.scale


@pytest.mark.parametrize(
    "change",
    [
        {"cost.exponent": 3},
        {"cost.family": "exponential"},
        {"cost.spread": 1},
        {"data.formula": "selfLR ~ age"},
        {"data.inherent_variance": 5},
        {"contributors.criterion": "frobenius_squared"},
    ],
)
def test_other_data_costs_or_criteria_find_the_scale_again(anes, change):
    anes.game()
    assert anes.with_settings(change).game().equilibrium().kept.mean() == pytest.approx(0.25)


def test_copying_the_people_follows_the_scaling_law(anes):
    # With q = 1 and k = 2, m copies multiply the estimation cost by m^(−1/3).
    base = anes.with_settings({"cost.mean_kept": 0.05})
    copied = base.with_settings({"data.people": 8 * 944})
    costs = [s.game().equilibrium().estimation_cost for s in (base, copied)]
    assert costs[1] / costs[0] == pytest.approx(0.5, rel=1e-8)


def test_a_remainder_takes_each_person_at_most_once_more(pilot):
    survey = of(pilot, data__people=95, cost__scale="worry")._resolved.survey.players
    assert sorted(np.bincount(survey.source_rows)[1:]) == [2] * 25 + [3] * 15
    assert_array_equal(
        survey.contributors.cost.scale, pilot.worry.to_numpy()[survey.source_rows - 1]
    )


def test_a_synthetic_population_has_the_stated_moments():
    survey = ng.Scenario.load(
        "synthetic",
        settings={"data.synthetic": {"size": 40_000, "correlation": -0.2}, "cost.scale": 3},
    )._resolved.survey.players
    assert_allclose(np.cov(survey.features[:, 1:].T), 1.2 * np.eye(5) - 0.2, atol=0.03)
    assert np.log(survey.contributors.cost.scale).std() == pytest.approx(1, abs=0.02)
    assert np.median(survey.contributors.cost.scale) == pytest.approx(3, rel=0.03)


def test_more_synthetic_people_join_the_same_first_ones_at_the_same_scale():
    small = ng.Scenario.load("synthetic")
    large = small.with_settings({"data.people": 2500}).game()
    assert len(np.unique(large.features[:, 1])) == 2500
    assert_array_equal(large.features[:1000], small.game().features)
    assert_array_equal(large.cost.scale[:1000], small.game().cost.scale)


def test_columns_give_each_person_their_own_cost(pilot):
    cost = of(pilot, cost__scale="worry", cost__exponent="k").game().cost
    assert_array_equal(cost.scale, pilot.worry)
    assert_array_equal(cost.exponent, pilot.k)


def test_beside_mean_kept_a_column_gives_relative_scales(pilot):
    scenario = of(pilot, cost__scale="worry", cost__mean_kept=0.4)
    assert scenario.game().equilibrium().kept.mean() == pytest.approx(0.4)
    assert_allclose(
        scenario.game().cost.scale, scenario._resolved.survey.players.cost_scale * pilot.worry
    )


def test_an_honest_share_adds_no_noise_and_the_rest_free_ride_on_them(anes):
    game = anes.with_settings({"policy.honest_share": 0.25}).game()
    honest, kept = game.min_kept == 1, game.equilibrium().kept
    assert honest.sum() == 236
    assert_allclose(kept[honest], 1)
    assert kept[~honest].mean() < anes.game().equilibrium().kept[~honest].mean()


def test_beta_is_a_list_or_replaces_some_of_the_fit(pilot):
    assert_array_equal(of(pilot, data__beta=np.array([3, 4])).simulation().beta, [3, 4])
    intercept = np.polyfit(pilot.x, pilot.y, 1)[1]
    assert_allclose(of(pilot, data__beta__x=0).simulation().beta, [intercept, 0])


def test_the_tables_own_answers_can_be_played(pilot):
    model = of(pilot, data__answers="table").simulation()
    assert_array_equal(model.answers, pilot.y)
    assert_allclose(model.beta[::-1], np.polyfit(pilot.x, pilot.y, 1))


def test_the_engine_goes_by_size_unless_told(pilot):
    def agents(**settings):
        return len(of(pilot, **settings).simulation()._built) - 1

    assert agents() == 40
    assert agents(dynamics__engine="arrays") == agents(data__people=10_001) == 0


def test_a_tables_units_change_nobodys_choice_unless_the_trace_is_asked_for(pilot):
    def kept(unit, **settings):
        return of(pilot.assign(x=pilot.x * unit), **settings).game().equilibrium().kept

    assert kept(1000) == pytest.approx(kept(1), rel=1e-6)
    trace = {"contributors__criterion": "trace"}
    assert kept(1000, **trace) != pytest.approx(kept(1, **trace), rel=0.01)


@pytest.mark.parametrize("name", ["cycle", "two_arms"])
def test_people_with_no_table_keep_the_trace(name):
    assert ng.Scenario.load(name).game().criterion == "trace"


@pytest.mark.parametrize(
    ("values", "answer", "settings", "kind"),
    [
        ([0, 1], "y", {}, "yes_no"),
        ([False, True], "y", {}, "yes_no"),
        (["No", "yes"], "y", {}, "yes_no"),
        ([3, 9], "I(y > 5)", {}, "yes_no"),
        ([0, 1], "y", {"privacy.max_epsilon": 1, "privacy.answer_range": [0, 1]}, "yes_no"),
        ([0, 1], "y", {"contributors.noise": "randomised_response"}, "yes_no"),
        ([0, 1], "y", {"privacy.max_epsilon": 1}, "yes_no"),
        ([0, 1], "y", {"reports.noise_sd": 0}, "yes_no"),
        ([0, 1], "y", {"reports.noise_sd": 0.1}, "number"),
        ([0, 1], "y", {"data.answer_type": "number"}, "number"),
        ([0, 1], "y", {"privacy.answer_range": [0, 7]}, "number"),
        ([1, 2], "y", {}, "number"),
    ],
)
def test_an_answer_of_0_and_1_is_yes_no_unless_declared_a_number(values, answer, settings, kind):
    frame = pd.DataFrame({"y": values * 10})
    scenario = ng.Scenario.from_frame(frame, formula=f"{answer} ~ 1", settings=settings)
    assert resolve(scenario).survey.answers.kind.name == kind


@pytest.mark.parametrize("answer", ["y", "I(1 - y)"])
def test_rows_of_weight_0_do_not_decide_the_kind_of_answer(answer):
    frame = pd.DataFrame({"y": [0, 1, 3] * 10, "w": [1, 2, 0] * 10})
    weighted = ng.Scenario.from_frame(
        frame, formula=f"{answer} ~ 1", settings={"design.weights": "w"}
    )
    assert resolve(weighted).survey.answers.kind.name == "yes_no"
    everyone = weighted.with_settings({"design.weights": None})
    assert resolve(everyone).survey.answers.kind.name == "number"


def test_a_number_cannot_be_flipped(pilot):
    with pytest.raises(ng.InputError, match="flips a yes/no answer"):
        of(pilot, contributors__noise="randomised_response")


def test_a_scenario_pickles_with_its_data(pilot, tmp_path):
    pilot.to_csv(tmp_path / "pilot.csv", index=False)
    (tmp_path / "s.toml").write_text('[data]\nfile = "pilot.csv"\nformula = "y ~ x"')
    stored = pickle.dumps(ng.Scenario.load(tmp_path / "s.toml"))
    (tmp_path / "pilot.csv").unlink()
    game = pickle.loads(stored).with_settings({"data.formula": "y ~ 0 + worry"}).game()
    assert_allclose(game.features[:, 0], pilot.worry)


@pytest.mark.parametrize("name", descriptions())
def test_an_example_is_described_and_survives_being_written_out(name, tmp_path):
    assert 20 < len(descriptions()[name]) < 100
    scenario = ng.Scenario.load(name)
    (tmp_path / "copy.toml").write_text(scenario.to_toml(), encoding="utf-8")
    assert ng.Scenario.load(tmp_path / "copy.toml")._resolved.settings.model_dump() == (
        scenario._resolved.settings.model_dump()
    )


@pytest.mark.parametrize(
    ("alter", "settings", "message"),
    [
        (lambda f: f.assign(y=3 * f.x), {}, "perfectly.*inherent_variance"),
        (lambda f: f.assign(y=0.0), {}, "perfectly"),
        (lambda f: f.head(2), {}, "perfectly"),
        (lambda f: f.head(1), {}, "(?i)fewer|coefficients"),
        (lambda f: f.assign(k=2 * f.x), {"data.formula": "y ~ x + k"}, '"x", "k" are collinear'),
        (lambda f: f.assign(x=f.x.mask(f.index == 3, np.inf)), {}, '"x"'),
        (lambda f: f.assign(k=-f.k), {"cost.scale": "k"}, '"k".*cannot be negative'),
        (lambda f: f.assign(k=f.k / 2), {"cost.exponent": "k"}, '"k".*at least 1'),
        (lambda f: f, {"cost.scale": "wory"}, "worry"),
        (lambda f: f, {"data.beta": [1]}, "1 values for 2 coefficients"),
        (lambda f: f, {"data.beta": {"intercept": 1}}, 'mean "Intercept"'),
        (lambda f: f, {"data.people": 1}, "fewer people than the 2"),
        (lambda f: f, {"data.people": 10**12}, "people"),
        (lambda f: f, {"contributors.criterion": [[1.0]]}, "(?i)weight|criterion"),
        (lambda f: f, {"data.example": "anes96"}, "remove data.example"),
        (lambda f: f.to_numpy(), {}, "DataFrame"),
    ],
)
def test_a_bad_survey_is_refused_before_any_solving(pilot, alter, settings, message):
    with pytest.raises(ng.InputError, match=message):
        ng.Scenario.from_frame(alter(pilot), formula="y ~ x", settings=settings)


def test_a_perfect_fit_is_fine_once_the_variance_is_given(pilot):
    assert of(pilot.assign(y=pilot.x), data__inherent_variance=2).game().inherent_variance == 2


def test_a_market_and_a_regression_do_not_pass_for_each_other(anes, tmp_path):
    (tmp_path / "m.toml").write_text("[market]\nvaluations = [1]\nmax_valuation = 1")
    with pytest.raises(ng.InputError, match="is a market"):
        ng.Scenario.load(tmp_path / "m.toml").game()
    with pytest.raises(ng.InputError, match=r"no \[market\]"):
        anes.market()
    with pytest.raises(ng.InputError, match=r"\[cost\] belongs to a regression"):
        ng.Scenario.load(tmp_path / "m.toml", settings={"cost.exponent": 2})
