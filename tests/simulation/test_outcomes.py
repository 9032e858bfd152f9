"""The five ways in which play ends."""

import numpy as np
import pytest

import noisegame as ng
from played_games import identical_people, line

both_engines = pytest.mark.parametrize("engine", ["agents", "arrays"])


@both_engines
def test_simultaneous_moves_cycle_and_damping_cures_it(engine):
    options = {"order": "simultaneous", "engine": engine, "rng": 0}
    cycling = ng.Simulation(identical_people(), **options).run(max_rounds=100)
    assert cycling.outcome == "cycle"
    assert sorted(cycling.history["mean_kept"][-2:]) == pytest.approx([0.085, 0.584], abs=1e-3)
    cured = ng.Simulation(identical_people(), damping=1 / 5, **options).run()
    assert cured.outcome == "converged"
    assert cured.precisions == pytest.approx(np.full(5, 50 ** (-1 / 3)), rel=1e-4)
    assert (np.diff(cured.history["potential"]) <= 0).all()


def test_an_oscillation_that_dies_away_slowly_is_not_a_cycle():
    # Each round multiplies the error by 1 − damping·15/7, which is −0.993 here.
    model = ng.Simulation(identical_people(), order="simultaneous", damping=0.93, start=0.27)
    assert model.run(max_rounds=100).outcome == "max_rounds"
    assert model.run(max_rounds=2000).outcome == "converged"


def test_a_near_tie_with_tiny_regret_is_neither_converged_nor_settled():
    game = identical_people(2, scale=[1, 1.01], exponent=1)
    run = ng.Simulation(game, start=[0, 0.995], order="fixed").run(max_rounds=20)
    last = run.history.iloc[-1]
    assert (run.outcome, run.rounds) == ("max_rounds", 20)
    assert last["max_regret"] < 1e-4 < 5e-3 < last["potential_gap"]


@pytest.mark.parametrize("people", [5, 2000])
def test_a_vast_cost_that_nobody_can_change_does_not_end_play_early(people):
    # The first person is honest whatever it costs. The others solve 2cλ = 1/(1 + mλ)².
    others = people - 1
    fixed = np.arange(people) == 0
    scale = np.where(fixed, 1e15, 1 / (2 * 0.25 * (1 + others * 0.25) ** 2))
    game = identical_people(people, scale, min_kept=fixed)
    run = ng.Simulation(game, rng=0, engine="arrays").run()
    assert run.outcome == "converged"
    assert run.precisions[1:] == pytest.approx(0.25, rel=1e-2)
    assert run.precisions[1:].mean() == pytest.approx(0.25, rel=1e-4)


def test_one_dominant_variance_does_not_end_play_early():
    # The first person alone informs a coefficient of variance 1e12. The rest estimate a mean.
    X = np.array([[1e-6, 0], *[[0, 1]] * 5])
    run = ng.Simulation(ng.Game(X, cost=ng.PowerCost(1, 2)), rng=0).run()
    assert run.outcome == "converged"
    assert run.precisions[1:] == pytest.approx(50 ** (-1 / 3), rel=1e-2)


def test_an_estimate_lost_to_rounding_is_not_called_trivial_in_silence():
    game = line(inherent_variance=1e-40)
    with pytest.warns(ng.NoisegameWarning, match="orders of magnitude"):
        ng.Simulation(game, rng=0).run()
    assert ng.Simulation(game, rng=0, start=1).run().outcome == "converged"


def test_tiny_damped_steps_are_not_taken_for_standing_still():
    assert ng.Simulation(line(), damping=1e-12).run(max_rounds=10).outcome == "max_rounds"


@both_engines
@pytest.mark.parametrize("order", ["shuffled", "simultaneous"])
@pytest.mark.parametrize(("estimator", "present"), [("gls", 0), ("ols", 28)])
def test_play_is_trivial_when_nobody_can_restore_an_estimate(engine, order, estimator, present):
    start = np.arange(30) < present
    run = ng.Simulation(line(estimator=estimator), start=start, engine=engine, order=order).run()
    last = run.history.iloc[-1]
    assert (run.outcome, run.estimate, run.rounds) == ("trivial", None, 1)
    assert (run.precisions == start).all()
    assert last["estimation_cost"] == last["potential_gap"] == np.inf
    assert last["max_regret"] == 0
    assert np.isnan(last["squared_error"])


@both_engines
@pytest.mark.parametrize("criterion", ["trace", "frobenius_squared"])
@pytest.mark.parametrize(("estimator", "present"), [("gls", 1), ("ols", 29)])
def test_one_person_restores_an_estimate_when_they_can(engine, criterion, estimator, present):
    game = line(estimator=estimator, criterion=criterion)
    run = ng.Simulation(game, start=np.arange(30) < present, engine=engine, rng=0).run()
    assert run.outcome == "converged"
    assert run.precisions == pytest.approx(game.equilibrium().precisions, abs=1e-3)


@both_engines
def test_everyone_leaving_at_once_is_a_cycle_for_a_mean_and_trivial_for_a_line(engine):
    options = {"order": "simultaneous", "engine": engine}
    mean = ng.Simulation(identical_people(scale=4, exponent=1), **options).run()
    assert mean.outcome == "cycle"
    assert list(mean.history["mean_kept"][:3]) == pytest.approx([0, 0.5, 0])
    assert mean.history["max_regret"][0] == np.inf
    dear = line().replace(cost=ng.PowerCost(100, 1))
    assert ng.Simulation(dear, **options).run().outcome == "trivial"


def test_a_floor_removes_the_trivial_equilibrium():
    dear = line(min_kept=0.01).replace(cost=ng.PowerCost(100, 1))
    assert ng.Simulation(dear, order="simultaneous").run().estimate is not None


def test_people_who_stop_away_from_equilibrium_have_settled():
    class Generous(ng.Contributor):
        def choose(self):
            return min(1.5 * self.best_response(), 1)

    run = ng.Simulation(line(), contributor=Generous, rng=0).run()
    assert run.outcome == "settled"
    assert run.history["max_regret"].iloc[-1] > 1e-4


def test_a_behaviour_can_cycle_over_many_rounds():
    class Rotating(ng.Contributor):
        def choose(self):
            return (1 + self.model.round % 7) / 7

    assert ng.Simulation(line(), contributor=Rotating, rng=0).run().outcome == "cycle"


@pytest.mark.parametrize("generator", ["rng", "random"])
def test_a_round_in_which_nobody_happened_to_move_is_not_settled(generator):
    class Sleepy(ng.Contributor):
        def choose(self):
            awake = getattr(self.model, generator).random() < 0.1
            return self.best_response() if awake else self.precision

    run = ng.Simulation(identical_people(3), contributor=Sleepy, rng=0).run(max_rounds=2000)
    assert (run.history["potential"].diff() == 0).any()
    assert run.outcome == "converged"


def test_play_goes_on_after_an_outcome_only_when_asked_to_step():
    model = ng.Simulation(line(), rng=0)
    assert model.outcome is None
    rounds = model.run().rounds
    assert not model.running
    assert model.run().rounds == rounds
    model.step()
    assert (model.round, model.outcome) == (rounds + 1, "converged")
