"""Answers, reports, the analyst, what is recorded, and living with Mesa."""

import copy
import gc
import weakref

import mesa
import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

import noisegame as ng
from noisegame._simulation import Fieldwork, NumberAnswer, Violations, accountant_of
from played_games import identical_people, line

both_engines = pytest.mark.parametrize("engine", ["agents", "arrays"])


@pytest.mark.parametrize(
    ("noise", "unit"),
    [
        ("gaussian", stats.norm()),
        ("laplace", stats.laplace(0, 0.5**0.5)),
        ("uniform", stats.uniform(-(3**0.5), 2 * 3**0.5)),
    ],
)
def test_answers_follow_the_model_and_noise_is_fresh_with_the_declared_variance(noise, unit):
    game = line(4000, inherent_variance=2)
    model = ng.Simulation(game, beta=[1, 2], rng=0, noise=noise, engine="arrays")
    first, second = model.run(1).people, model.run(1).people
    assert first["answer"].equals(second["answer"])
    assert stats.kstest((first["answer"] - game.features @ [1, 2]) / 2**0.5, "norm").pvalue > 0.01
    blurred = (first["kept"] < 0.99) & (second["kept"] < 0.99)
    draws = [
        ((each["reported"] - each["answer"]) / np.sqrt(1 / each["precision"] - 2))[blurred]
        for each in (first, second)
    ]
    assert stats.kstest(draws[1], unit.cdf).pvalue > 0.01
    assert abs(np.corrcoef(*draws)[0, 1]) < 0.06


def test_honest_people_report_their_answer_and_absent_people_nothing():
    game = identical_people(3, scale=[1e-6, 100, 100], exponent=1, inherent_variance=0.3)
    run = ng.Simulation(game, answers=[4, 5, 9], order="fixed").run()
    assert list(run.people["kept"]) == [1, 0, 0]
    assert list(run.people["noise_sd"]) == [0, np.inf, np.inf]
    assert run.people["reported"][0] == 4
    assert run.people["reported"][1:].isna().all()
    last = run.history.iloc[-1]  # the truth is the answers' mean, 6
    assert last["squared_error"] == last["expected_squared_error"] == pytest.approx(4)


@pytest.mark.parametrize("estimator", ["gls", "ols"])
def test_the_analyst_fits_the_announced_estimator(estimator):
    game = line(estimator=estimator)
    run = ng.Simulation(game, beta=[1, 2], rng=0).run()
    weights = run.precisions if estimator == "gls" else 1
    expected = sm.WLS(run.people["reported"].to_numpy(), game.features, weights).fit().params
    assert run.estimate == pytest.approx(expected)
    assert list(run.history.iloc[-1][["estimate_0", "estimate_1"]]) == list(run.estimate)
    assert run.history["squared_error"].iloc[-1] == pytest.approx(np.sum((expected - [1, 2]) ** 2))


@pytest.mark.parametrize("understating_share", [0, 0.5])
def test_the_expected_error_is_the_mean_of_the_errors(understating_share):
    violations = Violations(understating_share=understating_share)
    model = ng.Simulation(
        line(), beta=[1, 2], rng=0, engine="arrays", fieldwork=Fieldwork(violations=violations)
    )
    for _ in range(600):
        model.step()
    history = model.history
    surprises = history["squared_error"] - history["expected_squared_error"]
    assert abs(surprises.mean()) < 3 * surprises.sem()
    assert surprises.sem() < 0.06 * history["expected_squared_error"].mean()


def test_a_row_of_the_history_by_hand():
    # Costs 4λ²: the best reply to 1/4 solves 8z(z + 1/4)² = 1; the equilibrium is 32^(−1/3).
    game = identical_people(2, scale=4, inherent_variance=2)

    class Quarter(ng.Contributor):
        def choose(self):
            return 0.25

    row = ng.Simulation(game, contributor=Quarter, answers=[1, 3]).run(1).history.iloc[0]
    best, nash = max(np.roots([8, 4, 0.5, -1]).real), 32 ** (-1 / 3)
    expected = {
        "round": 1,
        "potential": 2.5,
        "potential_gap": 2.5 - 1 / (2 * nash) - 8 * nash**2,
        "distance": 2 * (nash - 0.25),
        "max_regret": 2.25 - 4 * best**2 - 1 / (best + 0.25),
        "estimation_cost": 2,
        "privacy_cost": 0.5,
        "social_cost": 4.5,
        "mean_kept": 0.5,
        "opted_out": 0,
        "expected_squared_error": 1,
    }
    assert row[list(expected)].to_dict() == pytest.approx(expected)


@both_engines
def test_each_round_keeps_its_own_record_of_people_and_their_exposure(engine):
    model = ng.Simulation(line(), rng=0, engine=engine, record_people=True)
    seen = []
    run = model.run(3, on_round=lambda model: seen.append(model.precisions))
    recorded = run.people_history.pivot(index="round", columns="person", values="precision")
    assert list(recorded.index) == list(run.history["round"]) == [1, 2, 3]
    assert (recorded.to_numpy() == seen).all()
    with np.errstate(divide="ignore"):
        inverse_variances = 1 / (1 / np.array(seen) - 1)
    assert accountant_of(model).spent == pytest.approx(inverse_variances.sum(axis=0))
    assert (accountant_of(model).reports == 3).all()
    assert ng.Simulation(line(), engine=engine).run(1).people_history is None


@both_engines
def test_violations_reach_the_analyst(engine):
    violations = Violations(understating_share=1, clip_reports=(-1, 1), extreme_sensitivity=1)
    model = ng.Simulation(line(), rng=0, engine=engine, fieldwork=Fieldwork(violations=violations))
    run = model.run()
    reported = run.people["reported"].to_numpy()
    assert (reported.min(), reported.max()) == (-1, 1)
    assert run.estimate == pytest.approx(np.linalg.lstsq(line().features, reported)[0])
    assert run.history["expected_squared_error"].isna().all()
    assert run.precisions == pytest.approx(model.game.equilibrium().precisions, abs=1e-3)
    assert run.precisions != pytest.approx(line().equilibrium().precisions, abs=1e-2)


def test_drawn_answers_can_be_held_to_a_range():
    model = ng.Simulation(line(), beta=[0, 3], rng=0, fieldwork=Fieldwork(NumberAnswer((-1, 2))))
    assert (model.answers.min(), model.answers.max(), list(model.beta)) == (-1, 2, [0, 3])


def test_agents_hold_their_own_row_and_cost_even_with_as_many_features_as_people():
    X = np.array([[1.0, 2], [3, 5]])
    model = ng.Simulation(ng.Game(X, cost=ng.PowerCost([2, 3], 2)), answers=[7, 8])
    second = list(model.agents_by_type[ng.Contributor])[1]
    assert (list(second.features), second.answer, second.privacy_cost(0.5)) == ([3, 5], 8, 0.75)
    assert len(model.agents) == 3
    assert model.analyst in model.agents


def test_each_agents_report_is_what_the_analyst_received():
    model = ng.Simulation(line(), rng=0)
    people = model.run(2).people
    sent = map(ng.Report, people["reported"], people["declared_precision"])
    assert model.contributors.map("report") == list(sent)


def test_mesa_can_drive_it():
    model = ng.Simulation(line(), rng=0)
    assert isinstance(model, mesa.Model)
    model.run_model()
    assert model.outcome == "converged"
    assert model.steps == model.round == len(model.datacollector.get_model_vars_dataframe())


def test_a_copied_state_of_play_goes_on_like_the_original():
    play = ng.Simulation(line())._state.now.play
    twin = copy.deepcopy(play)
    for each in (play, twin):
        each.play_in_turn(np.arange(30))
    assert (twin.precisions == play.precisions).all()
    assert twin.precisions.mean() < 0.5


def test_a_finished_model_is_freed():
    model = ng.Simulation(line(), rng=0)
    model.step()
    reference = weakref.ref(model)
    del model
    gc.collect()
    assert reference() is None


@pytest.mark.parametrize("seed", [np.int64, np.random.default_rng, np.random.SeedSequence])
def test_any_numpy_seed_repeats(seed):
    first, again = (ng.Simulation(line(), rng=seed(3)).run(1).people for _ in range(2))
    assert first.equals(again)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"order": "shufled"}, 'Did you mean "shuffled"'),
        ({"engine": "array"}, 'Did you mean "arrays"'),
        ({"noise": "normal"}, "gaussian"),
        ({"start": "zero"}, "honest"),
        ({"start": [0.5, 0.5]}, "30 people"),
        ({"start": 1.5}, r"start\[0\] is 1.5.* from 0 to 1"),
        ({"start": -1}, r"start\[0\] is -1"),
        ({"start": np.nan}, "finite"),
        ({"start": 0.1, "refusable_min_kept": 0.5}, "from 0.5 to 1.*or 0 to opt out"),
        ({"damping": 0}, "above 0"),
        ({"damping": 1.5}, "at most 1"),
        ({"refusable_min_kept": 2}, "at most 1"),
        ({"beta": [1, 2, 3]}, "per coefficient: 2"),
        ({"answers": [1, 2]}, "per person: 30"),
        ({"answers": np.full(30, np.inf)}, "finite"),
        ({"rng": -1}, "whole number"),
        ({"rng": 0.5}, "whole number"),
        ({"contributor": int}, "subclass of Contributor"),
    ],
)
def test_bad_options_are_refused_with_the_cause(options, message):
    with pytest.raises(ng.InputError, match=message):
        ng.Simulation(line(), **options)


@pytest.mark.parametrize("max_rounds", [0, -1, 2.5])
def test_a_bad_number_of_rounds_is_refused(max_rounds):
    with pytest.raises(ng.InputError, match="max_rounds"):
        ng.Simulation(line()).run(max_rounds)
