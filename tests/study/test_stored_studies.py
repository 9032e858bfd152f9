"""Stored studies against later releases, which these tests play by changing the product."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import noisegame as ng
from caveat_codes import caveat, codes
from noisegame._cli import app
from noisegame._scenario import ResolvedScenario, Settings
from noisegame._scenario.keys.regression import AnalystKeys
from noisegame._study.experiment import RegressionExperiment
from noisegame._study.kind import RegressionStudy
from noisegame._sweep import Draws, continuation, figures, in_force, laws, manifest
from noisegame._sweep.grid import Grid
from noisegame._sweep.user_code import fingerprint
from noisegame._sweep.worker import Worker
from study_scenarios import assert_identical, pilot_frame, write_pilot

pytestmark = pytest.mark.filterwarnings("ignore::noisegame.NoisegameWarning")
# As 110c9fe wrote them under Python 3.11, with no figures in the reports. Never write them again.
FORMAT_2 = Path(__file__).parent / "format_2"
FORMAT_3 = FORMAT_2.with_name("format_3")  # likewise, by version 0.2.0


@pytest.fixture(autouse=True)
def quick_report(monkeypatch):
    monkeypatch.setattr(figures, "study_figures", lambda *_: {})
    monkeypatch.setattr(RegressionStudy, "drawings", lambda *_: {})


@pytest.fixture
def old(tmp_path):
    return shutil.copytree(FORMAT_2, tmp_path / "old")


@pytest.fixture
def no_work(monkeypatch):
    """Once it is called, nothing may check a cell, solve a game or draw a replicate."""

    def forbid():
        for owner, name in [(Grid, "check"), (Worker, "run"), (ng.Game, "equilibrium")]:
            patch.setattr(
                owner, name, lambda *_, name=name, **__: pytest.fail(f"{name} was called")
            )

    with monkeypatch.context() as patch:
        yield forbid


@pytest.fixture
def ols_by_default(monkeypatch):
    """Call it to change the default of a key in the scenario's own model."""

    def rebuild():
        AnalystKeys.model_rebuild(force=True)
        Settings.model_rebuild(force=True)

    def change():
        patch.setattr(AnalystKeys.model_fields["estimator"], "default", "ols")
        AnalystKeys.model_rebuild(force=True)
        patch.setattr(Settings.model_fields["analyst"], "default", AnalystKeys())
        rebuild()
        assert Settings().analyst.estimator == "ols"

    with monkeypatch.context() as patch:
        yield change
    rebuild()


def load(path, **settings):
    return ng.Scenario.load(path, settings={k.replace("__", "."): v for k, v in settings.items()})


def assert_opens_whole(result, folder):
    stored = pd.read_parquet(FORMAT_2 / folder / "results.parquet")
    opened = result.results[stored.columns]
    pd.testing.assert_frame_equal(opened, stored, check_exact=True, check_dtype=False)


def assert_close(left, right):
    """Another machine's BLAS rounds differently from the one that wrote a fixture."""
    pd.testing.assert_frame_equal(
        left, right[left.columns], check_dtype=False, rtol=1e-5, atol=1e-6
    )


def test_a_changed_default_pools_nothing(tmp_path, ols_by_default):
    path, out = write_pilot(tmp_path), tmp_path / "out"
    ng.study(load(path, study__replicates=200), folder=out)
    under_gls = ng.study(load(path, study__replicates=400)).results
    ols_by_default()
    fresh = ng.study(load(path, study__replicates=400))
    assert not np.allclose(fresh.results["exact_se"], under_gls["exact_se"])
    for _ in range(2):  # extended, and then opened
        extended = ng.study(load(path, study__replicates=400), folder=out)
        assert_identical(extended.results, under_gls)
        assert 'analyst.estimator has changed from "gls" to "ols"' in caveat(
            extended, "former_defaults"
        )
    assert "estimator = &#34;gls&#34;" in (out / "report.html").read_text()
    with pytest.raises(ng.InputError, match=r"cannot join.*analyst\.estimator"):
        fresh.save(out)
    stated = ng.study(load(path, study__replicates=400, analyst__estimator="gls"), folder=out)
    assert "former_defaults" not in codes(stated)
    with pytest.raises(ng.InputError, match='was "gls" and is now "ols"'):
        ng.study(load(path, analyst__estimator="ols"), folder=out)


def test_a_changed_default_that_is_now_swept_is_a_cell_of_its_own(tmp_path, ols_by_default):
    path = write_pilot(tmp_path)
    ng.study(path, folder=tmp_path / "out")
    ols_by_default()
    both = load(path, sweep__analyst__estimator=["ols", "gls"], study__replicates=300)
    assert_identical(ng.study(both, folder=tmp_path / "out").results, ng.study(both).results)


def test_a_changed_computed_default_pools_nothing(tmp_path, monkeypatch):
    path, out = write_pilot(tmp_path), tmp_path / "out"
    ng.study(load(path, cost__mean_kept=None), folder=out)
    expected = ng.study(load(path, cost__mean_kept=0.25, study__replicates=400)).results
    monkeypatch.setattr("noisegame._scenario.keys.settings.DEFAULT_MEAN_KEPT", 0.5)
    extended = ng.study(load(path, cost__mean_kept=None, study__replicates=400), folder=out)
    assert_identical(extended.results, expected)
    assert "from 0.25 to 0.5" in caveat(extended, "former_defaults")


def test_a_default_that_decides_others_is_the_only_one_restored(tmp_path, monkeypatch):
    def scenario(replicates):
        frame = pilot_frame().assign(y=[0, 1, 1] * 20, site="a")
        return of_frame(frame, "y ~ 1", **{"study.replicates": replicates})

    with monkeypatch.context() as earlier:
        earlier.setattr(Settings, "table_decides_type", False)
        ng.study(scenario(200), folder=tmp_path)
        expected = ng.study(scenario(300)).results
    extended = ng.study(scenario(300), folder=tmp_path)
    assert_identical(extended.results, expected)
    assert caveat(extended, "former_defaults").count("the default of") == 1


def test_a_default_that_cannot_be_restored_stops_only_extending(tmp_path, monkeypatch):
    path, out = write_pilot(tmp_path), tmp_path / "out"
    stored = ng.study(path, folder=out).results
    monkeypatch.setitem(in_force.COMPUTED, "dynamics.damping", lambda _: 0.5)
    opened = ng.study(path, folder=out)
    assert_identical(opened.results, stored)
    assert "lost_defaults" in codes(opened)
    with pytest.raises(ng.InputError, match=r"cannot be extended.*dynamics\.damping"):
        ng.study(load(path, study__replicates=400), folder=out)


def test_a_key_that_is_new_since_changes_no_cell(tmp_path, monkeypatch, no_work):
    path, out = write_pilot(tmp_path), tmp_path / "out"
    with monkeypatch.context() as earlier:
        earlier.setattr(in_force, "_NOT_OF_A_CELL", (*in_force._NOT_OF_A_CELL, "study.hc3"))
        ng.study(path, folder=out)
    assert "study.hc3" not in json.loads((out / "study.json").read_text())["values"]
    with pytest.raises(ng.InputError, match=r"study\.hc3 was false and is now true"):
        ng.study(load(path, study__hc3=True), folder=out)
    no_work()
    ng.study(path, folder=out)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"cost.scale": 0.01}, {"sweep.cost.scale": [0.1, 0.01]}),
        ({}, {"sweep.behaviours.logit.share": [0.5]}),
        ({"sweep.data.beta.x": [0, 1]}, {"sweep.data.beta.x": [2, 1]}),
    ],
)
def test_another_sweep_is_not_taken_for_another_default(tmp_path, before, after):
    base = load(write_pilot(tmp_path, 8), cost__mean_kept=None, study__replicates=2, sweep=None)
    base = base.with_settings({"dynamics.max_rounds": 3})
    ng.study(base.with_settings(before), folder=tmp_path / "out")
    extended = ng.study(base.with_settings(after), folder=tmp_path / "out")
    fresh = ng.study(base.with_settings(after))
    assert_identical(extended.results, fresh.results)
    assert extended.caveats == fresh.caveats


def test_a_finished_study_opens_with_its_caveats_and_no_work(tmp_path, no_work):
    lopsided = load(
        write_pilot(tmp_path), data__formula="y ~ I(x + 100)", contributors__criterion="trace"
    )
    first = ng.study(lopsided, folder=tmp_path / "out")
    no_work()
    again = ng.study(lopsided, folder=tmp_path / "out")
    assert any("of the trace" in each for each in again.caveats)
    assert [(c, c.code, c.routine) for c in again.caveats] == [
        (c, c.code, c.routine) for c in first.caveats
    ]


@pytest.mark.parametrize("name", ["table", "zeros_and_ones", "behaviours", "prevalence", "market"])
def test_a_folder_of_format_2_opens_whole_with_no_work(old, name, no_work):
    details = {p.stem: pd.read_csv(p) for p in (old / name).glob("*.csv") if p.stem != "results"}
    had = (old / name / "report.html").read_text().count('<p class="caveat">')
    no_work()
    for _ in range(2):  # before it is migrated, and after
        result = ng.study(old / f"{name}.toml", folder=old / name)
        assert_opens_whole(result, name)
        assert len(result.caveats) >= had
        for title, table in details.items():
            assert_close(table, getattr(result, title))
    assert json.loads((old / name / "study.json").read_text())["format"] == 3


@pytest.mark.parametrize(
    ("name", "as_released"),
    [("table", {"contributors.criterion": "trace"}), ("market", {})],
)
def test_a_folder_of_format_2_extends_under_its_defaults(old, name, as_released, ols_by_default):
    larger = {"study.replicates": 300}
    path = old / f"{name}.toml"
    expected = ng.study(ng.Scenario.load(path, settings=larger | as_released)).results
    ols_by_default()
    calls = []
    extended = ng.study(
        ng.Scenario.load(path, settings=larger),
        folder=old / name,
        progress=lambda stage, *_: calls.append(stage),
    )
    assert "Resuming" in calls
    assert_close(extended.results, expected)
    assert ("former_defaults" in codes(extended)) == (name != "market")


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("table", {"seed": 4}, "seed was 3"),
        ("table", {"contributors.criterion": "prediction"}, 'criterion was "trace"'),
        ("table", {"data.missing_codes.x": [-9]}, "missing_codes was"),
        ("behaviours", {"network": None}, r"\[network\] was removed"),
        ("prevalence", {"goal.effect": 0.2}, "beta was"),
        ("market", {"market.prices": 7}, "prices was 100"),
    ],
)
def test_a_folder_of_format_2_refuses_another_scenario(old, name, change, message):
    with pytest.raises(ng.InputError, match=message):
        ng.study(ng.Scenario.load(old / f"{name}.toml", settings=change), folder=old / name)
    assert (old / name / "study.json").read_bytes() == (FORMAT_2 / name / "study.json").read_bytes()


def test_replicates_with_the_former_intervals_are_not_pooled_with_todays(old):
    larger = ng.Scenario.load(old / "prevalence.toml", settings={"study.replicates": 300})
    with pytest.raises(ng.InputError, match=r"cannot be extended.*intervals"):
        ng.study(larger, folder=old / "prevalence")


@pytest.mark.parametrize("name", ["table", "behaviours", "prevalence", "market"])
def test_a_folder_of_format_3_opens_whole_with_no_work(tmp_path, name, no_work):
    copy = shutil.copytree(FORMAT_3, tmp_path / "copy")
    stored = pd.read_parquet(FORMAT_3 / name / "results.parquet")
    no_work()
    opened = ng.study(copy / f"{name}.toml", folder=copy / name).results[stored.columns]
    pd.testing.assert_frame_equal(opened, stored, check_exact=True, check_dtype=False)


@pytest.mark.parametrize("name", ["table", "behaviours", "prevalence", "market"])
def test_a_folder_of_format_3_extends(tmp_path, name):
    copy, calls = shutil.copytree(FORMAT_3, tmp_path / "copy"), []
    larger = load(copy / f"{name}.toml", study__replicates=300)
    extended = ng.study(larger, folder=copy / name, progress=lambda stage, *_: calls.append(stage))
    assert "Resuming" in calls
    assert_close(extended.results, ng.study(larger).results)


def test_a_folder_of_format_2_refuses_other_data(old):
    with (old / "pilot.csv").open("a") as table:
        table.write("1,1,1,north,a\n")
    with pytest.raises(ng.InputError, match=r"the data in pilot\.csv changed"):
        ng.study(old / "table.toml", folder=old / "table")


def test_a_changed_law_stops_only_extending_the_cells_that_it_affects(old, monkeypatch):
    change = laws.LawChange("logit players became calmer", lambda v: v["behaviours.logit.share"])
    for module in (manifest, continuation):
        monkeypatch.setattr(module, "LAW_CHANGES", [*laws.LAW_CHANGES, change])
    path, more = old / "behaviours.toml", {"study.replicates": 101}
    opened = ng.study(path, folder=old / "behaviours")
    assert_opens_whole(opened, "behaviours")
    assert "former_law" in codes(opened)
    for folder in (old / "behaviours", opened.save(old / "copy")):
        with pytest.raises(ng.InputError, match=r"cannot be extended.*became calmer"):
            ng.study(ng.Scenario.load(path, settings=more), folder=folder)
    ng.study(load(old / "table.toml", study__replicates=201), folder=old / "table")
    for replicates in (2, 3):  # a new folder is under the new law
        assert "former_law" not in codes(
            ng.study(load(path, study__replicates=replicates), folder=old / "new")
        )


LOGIT, DECAY = {"behaviours.logit.share": 0.5}, {"behaviours.reciprocator.share": 0.5}
PAY = {"policy.pay": 0.1, "cost.honest_price": 1}


@pytest.mark.parametrize(
    ("settings", "own_class", "because"),
    [
        ({}, True, "all their rounds"),
        (LOGIT | PAY, False, "temperature"),
        (LOGIT | {"analyst.estimator": "ols"}, False, "temperature"),
        ({"behaviours.imitator.share": 0.5, "policy.min_kept": 0.2}, False, "temperature"),
        (LOGIT, False, None),
        (PAY, False, None),
        (DECAY | {"behaviours.reciprocator.ratio": 1e-40}, False, "decay"),
        (DECAY | {"behaviours.reciprocator.ratio": 0.5}, False, None),
        ({"design.variance": "robust"}, False, "few people"),
        ({"cost.exponent": 1, "study.fit": ["gls", "ols"]}, False, "give alike"),
        ({"cost.exponent": 1}, False, None),
    ],
)
def test_each_law_stops_extending_just_what_it_changed(tmp_path, settings, own_class, because):
    def study(replicates):
        keys = {"study.replicates": replicates, "dynamics.max_rounds": 3, "sweep": None} | settings
        classes = {"contributor": stubborn()} if own_class else {}
        return ng.study(ng.Scenario.load(path, settings=keys), folder=out, **classes)

    path, out = write_pilot(tmp_path, 8), tmp_path / "out"
    with pytest.MonkeyPatch.context() as earlier:
        for module in (manifest, continuation):
            earlier.setattr(module, "LAW_CHANGES", [])
        study(2)
    if because is None:
        assert "former_law" not in codes(study(3))
    else:
        assert because in caveat(study(2), "former_law")
        with pytest.raises(ng.InputError, match=f"cannot be extended.*{because}"):
            study(3)


def test_replicates_that_record_other_quantities_are_not_pooled(tmp_path, monkeypatch):
    path, draw = write_pilot(tmp_path), RegressionExperiment.draw
    ng.study(path, folder=tmp_path / "out")

    def reordered(self, block):
        return Draws(dict(reversed(draw(self, block).values.items())))

    monkeypatch.setattr(RegressionExperiment, "draw", reordered)
    with pytest.raises(ng.InputError, match="other quantities"):
        ng.study(load(path, study__replicates=400), folder=tmp_path / "out")


def test_a_table_that_is_refused_today_stops_only_extending(old, monkeypatch):
    def refuse(*_, **__):
        raise ng.InputError("pilot.csv is no good.")

    monkeypatch.setattr("noisegame._scenario.cache.read_table", refuse)
    monkeypatch.setitem(in_force.COMPUTED, "data.answer_type", lambda scenario: scenario.table)
    path = old / "table.toml"
    with pytest.raises(ng.InputError, match="no good"):
        ResolvedScenario.load(path)
    assert_opens_whole(ng.study(path, folder=old / "table"), "table")
    command = ["study", str(path), "--out", str(old / "table")]
    assert CliRunner().invoke(app, command).exit_code == 0
    path.write_text(path.read_text().replace("200", "300"))
    with pytest.raises(ng.InputError, match=r"cannot be extended.*no good"):
        ng.study(path, folder=old / "table")


def of_frame(frame, formula="y ~ x + C(site)", **settings):
    settings = {"seed": 3, "study.replicates": 200} | settings
    return ng.Scenario.from_frame(frame, formula=formula, settings=settings)


@pytest.mark.parametrize("text", [object, "string[pyarrow]"])
@pytest.mark.parametrize("name", ["frame_pandas_2", "frame_pandas_3"])
def test_a_frame_of_format_2_opens_under_either_pandas(old, name, text, no_work):
    frame = pd.read_csv(old / "pilot.csv").astype({"site": text, "note": text})
    no_work()
    with pytest.raises(ng.InputError, match="the data in the table changed"):
        ng.study(of_frame(frame.assign(x=-frame["x"])), folder=old / name)
    assert_opens_whole(ng.study(of_frame(frame), folder=old / name), name)
    assert_opens_whole(ng.study(of_frame(frame.drop(columns="note")), folder=old / name), name)


def test_a_frame_is_known_by_the_values_of_the_columns_in_use(tmp_path, no_work):
    frame = pilot_frame().assign(site=["a", "b"] * 30, worry=[1, 2, 3] * 20, note="")
    keys = {"cost.scale": "worry"}
    ng.study(of_frame(frame.astype({"site": object}), **keys), folder=tmp_path)
    no_work()
    alike = frame.astype({"site": "string[pyarrow]", "worry": float}).assign(note=1, more=2)
    ng.study(of_frame(alike.iloc[:, ::-1], **keys), folder=tmp_path)
    backwards = pd.Categorical(frame["site"], ["b", "a"])  # another reference level
    for change in (
        {"worry": 1},
        {"site": ["b", "a"] * 30},
        {"site": backwards},
        {"y": frame["y"] + 1e-9},
    ):
        with pytest.raises(ng.InputError, match="the data in the table changed"):
            ng.study(of_frame(frame.assign(**change), **keys), folder=tmp_path)


def stubborn(source=None, **names):
    names["__name__"] = "__main__"
    exec(source or (FORMAT_2 / "stubborn.txt").read_text(), names)
    return {names["Stubborn"]: 0.25}


def test_a_class_is_known_by_the_globals_that_it_loads():
    assert fingerprint(stubborn(model=1, game=2)) == fingerprint(stubborn())
    reading = (FORMAT_2 / "stubborn.txt").read_text().replace("0.5", "min(floor for _ in 'a')")
    assert fingerprint(stubborn(reading, floor=1)) != fingerprint(stubborn(reading, floor=2))


def test_a_class_of_format_2_opens_and_extends_if_it_is_confirmed(old):
    path, out = old / "own_class.toml", old / "own_class"
    edited = stubborn((FORMAT_2 / "stubborn.txt").read_text().replace("0.5", "0.6"))
    assert "unconfirmed_classes" in codes(ng.study(path, folder=out, contributor=edited))
    with pytest.raises(ng.InputError, match=r"cannot be extended.*cannot be confirmed"):
        ng.study(load(path, study__replicates=101), folder=out, contributor=edited)
    opened = ng.study(path, folder=out, contributor=stubborn(model=1, game=2))
    assert_opens_whole(opened, "own_class")
    assert ("unconfirmed_classes" in codes(opened)) == (sys.version_info[:2] != (3, 11))
