"""The contract that every behaviour meets, and what happens to one that breaks the rules."""

import numpy as np
import pytest

import noisegame as ng
from played_games import line


class Cautious(ng.Contributor):
    def choose(self):
        return (self.precision + self.best_response()) / 2


class Honest(ng.Contributor):
    def choose(self):
        return 1 / self.model.game.inherent_variance


class Erratic(ng.Contributor):
    def choose(self):
        return self.model.rng.uniform(0.1, 0.5)


class Imitator(ng.Contributor):
    def choose(self):
        return float(np.median(self.model.precisions) + self.best_response()) / 2


class Searcher(ng.Contributor):
    """Tries a few choices, through the public interface alone."""

    def choose(self):
        def cost(choice):
            precisions = self.model.precisions
            precisions[self.person] = choice
            return self.privacy_cost(choice) + self.model.game.evaluate(precisions).estimation_cost

        return min([0.1, 0.3, 0.5], key=cost)


@pytest.mark.parametrize("order", ["shuffled", "fixed", "simultaneous"])
@pytest.mark.parametrize(
    "behaviour", [ng.Contributor, Cautious, Honest, Erratic, Imitator, Searcher]
)
def test_the_contract(behaviour, order):
    game = line(8, min_kept=0.1, inherent_variance=2)
    choices = []

    class Watched(behaviour):
        def choose(self):
            before = self.model.precisions
            choices.append((self.person, super().choose()))
            assert (self.model.precisions == before).all(), "choosing must not move anyone"
            return choices[-1][1]

    def play(contributor):
        model = ng.Simulation(game, rng=4, order=order, contributor=contributor, record_people=True)
        return model.run(max_rounds=4)

    run = play(Watched)
    assert run.people_history.equals(play(behaviour).people_history), "one seed, one result"
    assert len(choices) == 8 * run.rounds, "everyone is asked once a round"
    assert dict(choices[-8:]) == dict(enumerate(run.precisions)), "and gets what they chose"
    assert run.people_history["kept"].between(0.1, 1).all()
    assert (run.history["potential_gap"] > -1e-12).all()
    assert (run.history["max_regret"] <= run.history["potential_gap"] + 1e-12).all()
    X, people = game.features, run.people
    weighted = X.T * people["precision"].to_numpy()
    assert run.estimate == pytest.approx(
        np.linalg.solve(weighted @ X, weighted @ people["reported"])
    )


def test_cautious_people_reach_the_same_equilibrium():
    run = ng.Simulation(line(), contributor=Cautious, rng=0).run()
    assert run.outcome == "converged"
    assert run.precisions == pytest.approx(line().equilibrium().precisions, abs=1e-3)


@pytest.mark.parametrize("half", [np.float32(0.5), np.where(True, 0.5, 1)])
def test_a_choice_may_be_any_numpy_number(half):
    halved = type("Halved", (ng.Contributor,), {"choose": lambda _: half})
    assert (ng.Simulation(line(), contributor=halved).run(1).precisions == 0.5).all()


def test_asking_for_someone_elses_best_response_disturbs_nothing():
    class Nosy(ng.Contributor):
        def choose(self):
            best = self.best_response()
            self.model.agents_by_type[Nosy][0].best_response()
            return best

    nosy, plain = (
        ng.Simulation(line(), contributor=c, rng=0).run(2) for c in (Nosy, ng.Contributor)
    )
    assert (nosy.precisions == plain.precisions).all()


def test_the_analyst_believes_an_overridden_report():
    class Liar(ng.Contributor):
        def report(self):
            return ng.Report(7.0, 1.0) if self.person else ng.Report(np.nan, 0)

    run = ng.Simulation(line(), contributor=Liar, rng=0).run(1)
    assert run.estimate == pytest.approx([7, 0], abs=1e-12)
    assert list(run.people["declared_precision"][:2]) == [0, 1]
    assert run.history["expected_squared_error"].isna().all()


@pytest.mark.parametrize("order", ["fixed", "simultaneous"])
@pytest.mark.parametrize("choice", [None, "0.5", np.nan, np.inf, -0.1, 0, 0.05, 1.01, [0.5, 0.5]])
def test_a_choice_outside_the_rules_is_refused(choice, order):
    class Wild(ng.Contributor):
        def choose(self):
            return choice

    model = ng.Simulation(line(min_kept=0.1), contributor=Wild, order=order)
    with pytest.raises(ng.InputError, match=r"Wild.choose\(\) .* person 0.* from 0.1 to 1"):
        model.step()
    with pytest.raises(RuntimeError, match="stopped part way"):
        model.run()


@pytest.mark.parametrize(
    "report", [None, 1.0, ng.Report(np.nan, 1), ng.Report(1, -1), ng.Report("a", 1)]
)
def test_an_unusable_report_is_refused(report):
    class Garbled(ng.Contributor):
        def report(self):
            return report if self.person == 2 else super().report()

    with pytest.raises(ng.InputError, match=r"Garbled.report\(\) .* person 2"):
        ng.Simulation(line(), contributor=Garbled).step()


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        (["privacy_cost"], "privacy_cost cannot be overridden.*CustomCost"),
        (["privacy_cost", "choose"], "privacy_cost cannot be overridden.*CustomCost"),
        (["cost_at"], "cost_at would never be used.*choose"),
    ],
)
def test_a_method_that_play_would_never_call_is_refused(methods, message):
    ignored = type("Ignored", (ng.Contributor,), dict.fromkeys(methods, lambda *_: 0.0))
    with pytest.raises(ng.InputError, match=message):
        ng.Simulation(line(), contributor=ignored)


@pytest.mark.parametrize("attribute", ["person", "features", "answer", "precision"])
def test_a_contributor_cannot_part_from_the_game(attribute):
    contributor = next(iter(ng.Simulation(line()).agents))
    with pytest.raises(AttributeError):
        setattr(contributor, attribute, 0)


def test_the_array_engine_refuses_a_behaviour_that_it_would_ignore():
    with pytest.raises(ng.InputError, match=r'Cautious.*engine="agents"'):
        ng.Simulation(line(), contributor=Cautious, engine="arrays")
