from itertools import product

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

import noisegame as ng
from noisegame._scenario import resolve
from noisegame._study.kind import RegressionStudy
from noisegame._survey import copied_rows
from noisegame._sweep import schedule
from noisegame._sweep.continuation import begun
from noisegame._sweep.grid import Grid
from study_scenarios import assert_identical, pilot, pilot_frame, write_pilot


def swept(settings=None, **sweep):
    keys = {f"sweep.{key.replace('__', '.')}": values for key, values in sweep.items()}
    return pilot({"study.replicates": 150, **(settings or {})}).with_settings(keys)


def test_a_row_per_cell_estimator_and_coefficient_after_the_swept_keys():
    scenario = swept(
        {"study.fit": ["gls", "ols"]},
        analyst__estimator=["gls", "ols", "best"],
        data__people=[60, 120],
    )
    results = ng.study(scenario).results
    labels = ["analyst.estimator", "data.people", "estimator", "coefficient"]
    assert list(results.columns[:4]) == labels
    assert len(results) == len(results.drop_duplicates(labels)) == 3 * 2 * 2 * 2
    # At one cost scale, doubling the people divides the variance by 2^(1/3) and not by 2.
    errors = results.set_index(labels).sort_index().loc["gls", :, "gls", "x"]["exact_se"]
    assert (errors[60] / errors[120]) ** 2 == pytest.approx(2 ** (1 / 3), rel=1e-6)


def test_a_cell_is_known_by_its_settings_and_not_its_position():
    few = ng.study(swept(cost__exponent=[2, 3])).results
    more = ng.study(swept(seed=[9, 3], cost__exponent=[3, 1.5, 2])).results
    alone = ng.study(swept({"cost.exponent": 3})).results
    for rows in (few, more[more["seed"] == 3]):
        assert_identical(rows.loc[rows["cost.exponent"] == 3, alone.columns], alone)


def test_cells_share_their_random_numbers():
    results = ng.study(swept(cost__mean_kept=[0.3, 0.3001])).results
    first, second = results.query("coefficient == 'x'").itertuples()
    assert 0 < abs(first.bias - second.bias) < first.bias_mcse / 100


def test_how_the_work_is_cut_up_changes_nothing(monkeypatch):
    scenario = swept({"study.replicates": 730, "study.hc3": True}, cost__exponent=[2, 3])
    whole = ng.study(scenario).results
    monkeypatch.setattr(schedule.Schedule, "_length", lambda *_: 200)
    assert_identical(ng.study(scenario).results, whole)


def test_the_caller_s_blas_threads_change_nothing():
    large = {"data.synthetic.size": 12_000, "data.synthetic.features": 10, "study.replicates": 2}
    found = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            scenario = ng.Scenario.load("synthetic", settings=large | {"sweep": None})
            scenario.game()  # so that it has found its cost scale on these threads
            found.append(ng.study(scenario).results)
    assert_identical(*found)


def test_lists_mixtures_and_a_study_s_own_keys_can_be_swept(tmp_path):
    scenario = swept(
        violations__clip_reports=[[-9, 9], [0, 2]],
        study__hc3=[False, True],
        study__replicates=[10, 200],
        contributors__criterion=["prediction", [[1, 0], [0, 2]]],
    )
    results = ng.study(scenario, folder=tmp_path).results
    assert set(results["violations.clip_reports"]) == {"[-9, 9]", "[0, 2]"}
    assert (results["hc3_se"].notna() == results["study.hc3"]).all()
    assert (results["replicates"] == results["study.replicates"]).all()
    assert_identical(pd.read_parquet(tmp_path / "results.parquet"), results)
    assert pd.read_csv(tmp_path / "results.csv")["bias"].to_numpy() == pytest.approx(
        results["bias"].to_numpy(), rel=1e-12
    )


def test_tables_can_be_swept(tmp_path):
    pilot_frame(90).to_csv(tmp_path / "larger.csv", index=False)
    settings = {"sweep": {"data.file": ["pilot.csv", "larger.csv"]}, "cost.exponent": 2}
    results = ng.study(ng.Scenario.load(write_pilot(tmp_path), settings=settings)).results
    assert results["people"].tolist() == [60, 60, 90, 90]


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ({"cost__exponent": [2, 3, 0.5]}, "cost.exponent = 0.5.*at least 1"),
        ({"cost__exponent": [2, 2.0]}, "twice"),
        ({"cost__exponent": []}, "no values"),
        ({"data__formula": ["y ~ x", "y ~ z"]}, "y ~ z"),
        ({"cost__scale": [1, "worry"]}, "worry"),
        ({"data__people": [100, 1, 50]}, "data.people = 1"),
        ({"policy__min_kept": [0, 0.1], "policy__refusable_min_kept": [0, 0.2]}, "compulsory"),
        ({"analyst__estimator": ["gls", "best"], "policy__min_kept": [0, 0.1]}, '"best".*floor'),
        ({"format": [1]}, "no effect"),
        ({"seed": range(1001), "data__people": range(60, 160)}, "limit of 100,000"),
    ],
)
def test_the_whole_grid_is_checked_before_any_work(sweep, message, tmp_path):
    with pytest.raises(ng.InputError, match=message):
        ng.study(swept(**sweep), folder=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_large_grid_is_tried_at_its_corners():
    many = {"seed": range(500), "analyst__estimator": ["gls", "best"], "policy__min_kept": [0, 0.1]}
    with pytest.raises(ng.InputError, match=r'"best".*floor'):
        Grid(resolve(swept(**many)), RegressionStudy()).check()


def test_a_cell_inside_a_small_grid_is_tried_too():
    rare = pilot_frame().assign(x=np.arange(60) == 0)
    settings = {"data.people": 50, "contributors.criterion": "prediction"}
    scenario = ng.Scenario.from_frame(rare, formula="y ~ x", settings=settings)
    missed = [seed for seed in range(40) if 0 not in copied_rows(60, 50, seed)]
    sound = [seed for seed in range(40) if seed not in missed]
    inside = next(seed for seed in missed if seed > sound[0])
    with pytest.raises(ng.InputError, match=f"seed = {inside}:"):
        Grid(
            resolve(scenario.with_settings({"sweep.seed": [sound[0], inside, sound[-1]]})),
            RegressionStudy(),
        ).check()


@pytest.mark.parametrize(
    "sweep",
    [
        {"cost.family": ["power", "exponential"]},
        {"cost.scale": [0.01, 0.1], "cost.spread": [0, 1]},
        {"data.beta.x": [0, 1], "data.inherent_variance": [1, 2]},
        {"data.answers": ["model", "table", "resample"], "policy.honest_share": [0, 0.5]},
        {"study.fit": ["ols", ["gls", "ols"]], "study.alpha": [0.05, 0.2]},
    ],
)
def test_every_cell_is_the_study_of_its_own_scenario(sweep):
    base = swept({"study.replicates": 3, "cost.mean_kept": 0.3})
    together = ng.study(base.with_settings({"sweep": sweep})).results
    cells = [dict(zip(sweep, values, strict=True)) for values in product(*sweep.values())]
    apart = pd.concat(ng.study(base.with_settings(cell)).results for cell in cells)
    assert_identical(together[apart.columns], apart)


def test_a_hundred_thousand_cells_each_have_their_own_identity():
    grid = Grid(
        resolve(swept(seed=range(400), cost__mean_kept=np.linspace(0.1, 0.9, 250))),
        RegressionStudy(),
    )
    assert len({cell.identity for cell in begun(grid).cells}) == 100_000
