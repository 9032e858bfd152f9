import importlib
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest

import noisegame as ng
from caveat_codes import warns
from noisegame import behaviours
from study_scenarios import assert_identical

pytestmark = pytest.mark.filterwarnings("ignore:Simulated play did not always converge")


def five(settings=None):
    """Five people estimate a mean with σ² = 1, and each bears the cost λ²."""
    keys = {"dynamics": {"max_rounds": 8}, "study.replicates": 6}
    return ng.Scenario.load("cycle", settings=keys | (settings or {}))


def keeping(share):
    class Steady(ng.Contributor):
        def choose(self):
            return share

    return Steady


def test_a_cycle_is_sampled_evenly_over_its_period():
    keys = {"study.play": "simulated", "study.replicates": 1000}
    study = ng.study(ng.Scenario.load("cycle", settings=keys))
    (row,) = study.results.itertuples()
    assert abs(row.total_squared_error - 1.344) < 3 * row.total_squared_error_mcse
    assert row.estimation_cost == pytest.approx((0.342 + 2.346) / 2, abs=1e-3)
    assert row.equilibrium_total_squared_error == pytest.approx(1 / (5 * (1 / 50) ** (1 / 3)))
    assert (row.converged_share, row.certified) == (0, False)
    assert study.convergence.loc[0, ["round", "mean_kept"]].tolist() == [0, 1]


def test_a_cycle_from_a_random_start_is_played_afresh_and_has_the_same_cost():
    keys = {"study.play": "simulated", "dynamics.start": "random", "study.replicates": 2}
    study = ng.study(ng.Scenario.load("cycle", settings=keys))
    row = study.results.iloc[0]
    for sign in (-1, 1):  # two values are their mean, less and plus its standard error
        cost = row["estimation_cost"] + sign * row["estimation_cost_mcse"]
        assert min(abs(cost - 0.342), abs(cost - 2.346)) < 1e-3
    assert study.convergence["mean_kept_sd"][0] > 0


def test_play_in_turn_converges_in_every_replicate():
    (row,) = ng.study(five({"study.play": "simulated", "dynamics": {}})).results.itertuples()
    assert (row.converged_share, row.certified) == (1, True)
    assert row.distance < 1e-4
    assert row.mean_kept == pytest.approx((1 / 50) ** (1 / 3), rel=1e-4)


def test_a_study_of_the_equilibrium_says_what_it_leaves_out():
    with warns("keys_left_out", "dynamics.order"):
        study = ng.study(ng.Scenario.load("cycle"))
    assert study.behaviours is None
    assert "rounds" not in study.results


def test_play_that_never_settles_is_sampled_over_its_second_half():
    class Rising(ng.Contributor):
        def choose(self):
            return (self.model.round + 1) / 4

    keys = {"dynamics.max_rounds": 4, "study.replicates": 60}
    (row,) = ng.study(five(keys), contributor=Rising).results.itertuples()
    assert row.rounds == 4
    assert abs(row.mean_kept - (0.75 + 1) / 2) < 3 * row.mean_kept_mcse
    assert row.mean_kept_mcse * np.sqrt(60) == pytest.approx(0.125, rel=0.1)


def test_each_behaviour_keeps_and_bears_its_own(tmp_path):
    mixture = {keeping(0.1): 0.6, behaviours.Honest: 0.4}
    study = ng.study(five(), contributor=mixture, folder=tmp_path)
    kinds = study.behaviours.set_index("behaviour")[["people", "kept", "privacy_cost", "cost"]]
    assert kinds.loc["Steady"].tolist() == pytest.approx([3, 0.1, 0.01, 0.01 + 1 / 2.3])
    assert kinds.loc["honest"].tolist() == pytest.approx([2, 1, 1, 1 + 1 / 2.3])
    assert pd.read_csv(tmp_path / "behaviours.csv")["kept"].tolist() == pytest.approx([0.1, 1])
    assert "keeps and bears" in (tmp_path / "report.html").read_text()


def test_the_convergence_figure_has_the_start_and_a_band():
    study = ng.study(five({"behaviours.logit.share": 1}))
    panel, curves = study.figures()["convergence"].axes[0], study.convergence
    assert panel.lines[0].get_xydata()[0].tolist() == [0, 1]
    band = panel.collections[0].get_paths()[0].vertices
    assert band[band[:, 0] == 3, 1].max() == pytest.approx(
        curves["mean_kept"][3] + curves["mean_kept_sd"][3]
    )
    assert curves["mean_kept_sd"][3] > 0


def test_those_who_send_nothing_count_as_opted_out():
    class Silent(keeping(0.5)):
        def report(self):
            return ng.Report(0, 0)

    results = ng.study(five(), contributor={Silent: 0.6, keeping(0.5): 0.4}).results
    assert results.loc[0, ["opted_out", "reported_se"]].tolist() == pytest.approx([3, 1])


def test_an_analyst_s_own_estimate_is_the_one_that_is_judged():
    class Stubborn(ng.Analyst):
        def fit(self, reports, precisions):
            return [4.0]

    with warns("borrowed_errors"):
        study = ng.study(five({"study.fit": ["gls"]}), contributor=keeping(1), analyst=Stubborn)
    results = study.results
    assert results["estimator"].tolist() == ["analyst", "gls"]
    assert results.loc[0, ["bias", "empirical_se"]].tolist() == [3, 0]
    assert results.loc[1, "empirical_se"] > 0


@pytest.mark.parametrize(("staying", "failed"), [(2, 0), (0, 6)])
def test_people_who_are_removed_are_not_fitted(staying, failed, recwarn):
    class Thinning(ng.Analyst):
        def step(self):
            for agent in list(self.model.contributors)[staying:]:
                agent.remove()

    (row,) = ng.study(five(), contributor=keeping(0.5), analyst=Thinning).results.itertuples()
    assert (row.people, row.failed) == (staying, failed)
    assert row.reported_se == pytest.approx(np.nan if failed else 1, nan_ok=True)


def test_resuming_gives_the_same_results_and_refuses_other_code(tmp_path):
    erratic = {partial(behaviours.Logit, temperature=2): 0.4, keeping(0.3): 0.4}
    scenario = five({"dynamics.max_rounds": 1, "study.replicates": 100})
    ng.study(scenario, contributor=erratic).save(tmp_path)
    larger = scenario.with_settings({"study.replicates": 105})
    resumed, fresh = (ng.study(larger, contributor=erratic, folder=f) for f in (tmp_path, None))
    assert_identical(resumed.results, fresh.results)
    assert_identical(resumed.behaviours, fresh.behaviours)
    warmer = {partial(behaviours.Logit, temperature=3): 0.4, keeping(0.3): 0.4}
    keener = {partial(behaviours.Logit, temperature=2): 0.4, keeping(0.31): 0.4}
    for other in (warmer, keener, None):
        with pytest.raises(ng.InputError, match="the code of the contributor"):
            ng.study(larger, contributor=other, folder=tmp_path)


def test_workers_play_a_class_that_they_cannot_import(tmp_path, monkeypatch):
    (tmp_path / "own_behaviour.py").write_text(
        "import noisegame as ng\n"
        "def share(rng):\n    return rng.uniform(0.1, 0.9)\n"
        "class Fickle(ng.Contributor):\n    def choose(self):\n        return share(self.rng)\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    fickle = importlib.import_module("own_behaviour").Fickle
    (tmp_path / "own_behaviour.py").unlink()
    scenario = five({"sweep.seed": [1, 2]})
    serial, spread = (ng.study(scenario, contributor=fickle, workers=n) for n in (1, 2))
    del sys.modules["own_behaviour"]
    assert_identical(serial.results, spread.results)
    assert_identical(serial.convergence, spread.convergence)


def test_a_behaviour_that_raises_is_named():
    class Broken(ng.Contributor):
        def choose(self):
            return 1 / 0

    with pytest.raises(ng.InputError, match=r"Broken.*ZeroDivisionError"):
        ng.study(five(), contributor=Broken)
    with pytest.raises(ng.InputError, match="no contributor or analyst"):
        ng.study("pricing", contributor=Broken)


class Halving(ng.Contributor):
    def choose(self):
        return self.best_response() / 2


class Inflating(ng.Contributor):
    def report(self):
        return ng.Report(super().report().answer + 1, self.precision)


@pytest.mark.parametrize(
    ("contributor", "measure"),
    [
        (Halving, "estimation cost"),
        ({Halving: 0.4, Inflating: 0.4}, "total squared error"),
        (lambda model, person: Inflating(model, person), "total squared error"),
    ],
)
@pytest.mark.filterwarnings("ignore::noisegame.NoisegameWarning")
def test_the_finding_uses_the_estimation_cost_only_if_reports_are_true(contributor, measure):
    settings = {"study.replicates": 3, "dynamics.order": "shuffled"}
    study = ng.study(ng.Scenario.load("cycle", settings=settings), contributor=contributor)
    assert f"In simulated play the {measure} is" in str(study)


def test_a_users_own_class_is_refused_in_a_study_of_the_equilibrium():
    scenario = ng.Scenario.load("cycle", settings={"study.play": "equilibrium"})
    with pytest.raises(ng.InputError, match="needs simulated play"):
        ng.study(scenario, contributor=Halving)


@pytest.mark.filterwarnings("ignore::noisegame.NoisegameWarning")
@pytest.mark.parametrize(
    ("sweep", "simulated"),
    [
        ({"study.play": ["equilibrium", "simulated"]}, True),
        ({"study": [{"replicates": 2}, {"replicates": 2, "play": "simulated"}]}, True),
        ({"behaviours": [{}, {"imitator": {"share": 0.1}}]}, True),
        ({"behaviours": [{}]}, False),
    ],
)
def test_the_finding_is_of_simulated_play_if_any_cell_has_it(sweep, simulated):
    keys = {"sweep": None, "study.replicates": 2, "data.people": 20, "dynamics.max_rounds": 2}
    study = ng.study(ng.Scenario.load("synthetic", settings=keys).with_settings({"sweep": sweep}))
    assert ("rounds" in study.results) == simulated
    assert ("In simulated play" in repr(study)) == simulated


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("mixed", {}),
        (
            "mixed",
            {"dynamics.rounds": 5, "network.kind": "random", "contributors.noise": "laplace"},
        ),
        ("mixed", {"violations.understating_share": 0.3, "violations.extreme_sensitivity": 1}),
        ("mixed", {"policy.refusable_min_kept": 0.3, "prior.honest_people": 10}),
        ("free_riding", {"study.play": "simulated", "dynamics.max_rounds": 40}),
        (
            "cycle",
            {"study.play": "simulated", "dynamics.start": "random", "dynamics.max_rounds": 99},
        ),
    ],
)
@pytest.mark.filterwarnings("ignore::noisegame.NoisegameWarning")
def test_a_study_with_no_mesa_model_gives_what_agents_give(name, keys, monkeypatch):
    keys = {"sweep": None, "study.replicates": 3, "dynamics.max_rounds": 8} | keys
    scenario = ng.Scenario.load(name, settings=keys)
    agents = ng.study(scenario.with_settings({"dynamics.engine": "agents"}), workers=1)
    monkeypatch.delattr(ng.Simulation, "step")
    bare = ng.study(scenario, workers=1)
    for table in ("results", "convergence", "behaviours"):
        pd.testing.assert_frame_equal(
            getattr(bare, table), getattr(agents, table), check_exact=True
        )
