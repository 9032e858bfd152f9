"""`ng.run`: its figures, where they come from, and its files."""

import base64
import json
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from typer.testing import CliRunner

import noisegame as ng
from caveat_codes import codes
from noisegame._cli import app


def run(name, **settings):
    dotted = {key.replace("__", "."): value for key, value in settings.items()}
    return ng.run(ng.Scenario.load(name, settings=dotted))


def identical(people, **settings):
    """People with x = 1, σ² = 1 and the cost λ², who move in turn."""
    return run("cycle", data__synthetic__size=people, dynamics__order="shuffled", **settings)


@pytest.fixture(scope="module")
def anes():
    return ng.run("anes96")


def test_the_real_survey_meets_its_reference_figures(anes):
    summary, income = anes.summary, anes.summary["coefficients"]["income"]
    assert (summary["people"], summary["outcome"], summary["certified"]) == (944, "converged", True)
    assert summary["inherent_variance"] == pytest.approx(2.023879, abs=5e-7)
    assert summary["cost_scale"] == pytest.approx(0.00248422, abs=5e-9)
    assert income["honest_se"] == pytest.approx(0.00841117, abs=5e-9)
    assert income["strategic_se"] == pytest.approx(0.0155600, abs=5e-8)
    names = list(summary["coefficients"])
    assert names[:3] + names[-2:] == ["Intercept", "age", "C(educ)[T.2]", "income", "TVnews"]


def test_the_estimate_is_the_weighted_fit_to_the_saved_reports(anes):
    features, people = ng.Scenario.load("anes96").game().features, anes.people
    root = np.sqrt(people["precision"].to_numpy())
    fit = np.linalg.lstsq(features * root[:, None], people["reported"] * root)[0]
    assert_allclose(anes.coefficients["estimate"], fit, rtol=1e-8)
    assert anes.history["estimate[income]"].iloc[-1] == anes.coefficients["estimate"]["income"]
    assert list(people["source_row"]) == list(range(2, 946))


def test_identical_people_meet_the_closed_forms():
    summary = identical(10).summary
    mean = summary["coefficients"]["Intercept"]
    assert summary["mean_kept"] == pytest.approx(200 ** (-1 / 3))
    assert summary["price_of_stability"] == pytest.approx(10 ** (1 / 3) * 2.1 / 3)
    assert mean["strategic_se"] / mean["optimum_se"] == pytest.approx(10 ** (1 / 6))
    applying = {b["name"]: b["value"] for b in summary["bounds"] if b["value"] is not None}
    assert applying[summary["tightest_bound"]] == min(applying.values())
    assert min(applying.values()) >= summary["price_of_stability"] * (1 - 1e-9)


@pytest.mark.parametrize(("estimator", "cost"), [("gls", 1), ("ols", 0.75), ("best", 0.75)])
def test_gls_loses_with_two_people(estimator, cost):
    result = run("gls_loses", analyst__estimator=estimator)
    assert result.summary["estimation_cost"] == pytest.approx(cost)
    assert ("25% less than the 1.000 of GLS" in repr(result)) == (estimator == "best")


def test_a_cycle_is_told_apart_from_the_solvers_equilibrium():
    result = run("cycle")
    assert (result.summary["outcome"], result.summary["certified"]) == ("cycle", True)
    assert result.summary["mean_kept"] == pytest.approx(50 ** (-1 / 3))
    assert_allclose(sorted(result.history["mean_kept"].tail(2)), [0.085, 0.584], atol=1e-3)
    assert repr(result).startswith("Play cycles, and never settles. At the equilibrium, people")
    assert run("cycle", dynamics__damping=0.5).summary["outcome"] == "converged"


def test_unfinished_play_leaves_the_certified_figures_as_they_are():
    short, long = (run("linear_costs", dynamics__max_rounds=rounds) for rounds in (1, 5))
    assert (short.summary["outcome"], short.summary["figures_from"]) == ("max_rounds", "solver")
    assert short.summary["potential"] == long.summary["potential"]
    assert short.summary["last_round"]["potential"] > long.summary["last_round"]["potential"]
    assert short.people["equilibrium_kept"].mean() == pytest.approx(0.05)
    assert short.summary["opted_out"] > 150
    assert "limit of 1 round " in repr(short)


@pytest.mark.parametrize(
    ("name", "settings", "words"),
    [
        ("anes96", {}, "simulated from the table's least-squares fit"),
        ("anes96", {"data__answers": "table"}, "the table's own"),
        ("gls_loses", {}, "simulated from the coefficients"),
    ],
)
def test_it_says_where_the_answers_come_from(name, settings, words):
    assert words in repr(run(name, dynamics__max_rounds=1, **settings))


def test_the_convergence_figure_begins_at_the_start():
    # Honest, the pair has the potential 1/2 + 1 + 1/4; at the equilibrium, 1 + 1/4.
    kept, gap = run("gls_loses").figures()["convergence"].axes
    assert_allclose(kept.lines[0].get_xydata(), [[0, 1], [1, 0.5]])
    assert gap.lines[0].get_ydata()[0] == pytest.approx(0.5 / 1.75)


def test_a_floor_that_binds_sets_the_error():
    summary = identical(10, policy__min_kept=0.5).summary
    assert summary["coefficients"]["Intercept"]["strategic_se"] == pytest.approx(5**-0.5)


def test_a_refusable_minimum_is_reported_from_play_and_without_a_certificate():
    # Everyone stays while the minimum is at most (n(n − 1))^(−1/3) = 0.223.
    staying, leaving = (identical(10, policy__refusable_min_kept=m) for m in (0.22, 0.5))
    assert staying.summary["estimation_cost"] == pytest.approx(1 / 2.2)
    # One of m people at 0.5 leaves while 0.25 > 2/(m − 1) − 2/m, so three remain.
    assert leaving.summary["opted_out"] == 7
    assert leaving.coefficients["strategic_se"].item() == pytest.approx(1.5**-0.5)
    for result in (staying, leaving):
        summary = result.summary
        assert (summary["outcome"], summary["figures_from"]) == ("settled", "last_round")
        assert not summary["certified"]
        assert summary["price_of_stability"] is summary["relative_gap"] is None
        assert codes(result)[0] == "no_certificate"


def test_play_that_leaves_no_estimate_is_still_saved(tmp_path):
    result = run(
        "free_riding",
        dynamics__order="simultaneous",
        dynamics__max_rounds=1,
        policy__refusable_min_kept=1.0,
    )
    result.save(tmp_path)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["estimation_cost"] is summary["coefficients"]["x1"]["estimate"] is None
    assert repr(result).startswith("No estimate exists")


def test_misdeclared_precisions_give_the_true_error_and_a_caveat():
    result = identical(10, violations__understating_share=0.5)
    precision = 200 ** (-1 / 3)  # five are weighted 1, and five by this
    variance = 5 * (1 + precision**2) / precision / (5 + 5 * precision) ** 2
    assert result.coefficients["strategic_se"].item() == pytest.approx(variance**0.5)
    assert codes(result)[0] == "noise_understated"


@pytest.mark.parametrize(
    ("settings", "code"),
    [
        ({"violations__clip_reports": [0, 2]}, "reports_clipped"),
        ({"violations__extreme_sensitivity": 1.0}, "costs_depend_on_answers"),
        ({"data__answers": "resample"}, "resample_unused"),
    ],
)
def test_what_the_figures_leave_out_is_said(settings, code):
    assert codes(run("gls_loses", **settings))[0] == code


def test_an_uncertified_solution_is_marked(monkeypatch):
    monkeypatch.setattr("noisegame._game.solution.CERTIFIED_GAP", -1.0)
    with pytest.warns(ng.NoisegameWarning, match="not certified"):
        result = identical(3, dynamics__max_rounds=2)
    assert not result.summary["certified"]
    assert "not_certified" in codes(result)
    assert "NOT CERTIFIED" in repr(result)
    assert "NOT CERTIFIED" in result._repr_html_()


@pytest.mark.parametrize("settings", [{}, {"policy__refusable_min_kept": 0.5}])
def test_showing_and_saving_a_run_solve_nothing(settings, monkeypatch, tmp_path):
    result = identical(10, cost__honest_price=20, **settings)
    for method in ("equilibrium", "social_optimum", "efficiency", "optimal_pay"):
        monkeypatch.setattr(ng.Game, method, None)
    assert repr(result).startswith("People keep")
    assert (result.save(tmp_path) / "report.html").read_text("utf-8").count("<img") == 4


def test_progress_counts_the_rounds():
    calls = []
    result = ng.run("cycle", progress=lambda *call: calls.append(call))
    assert calls[-1] == ("Playing rounds", result.summary["rounds"], 200)


def test_the_report_is_offline_and_leads_with_the_finding(anes, tmp_path):
    style = dict(mpl.rcParams)
    page = (anes.save(tmp_path) / "report.html").read_text(encoding="utf-8")
    assert dict(mpl.rcParams) == style
    assert re.search("<h1>People keep 25% of their precision", page)
    assert all(url.startswith("data:") for url in re.findall('(?:src|href)="([^"]*)', page))
    assert page.count("<img") == 4
    for recorded in ("mean_kept = 0.25", "The seed is 1.", f"numpy {np.__version__}"):
        assert recorded in page
    assert json.loads((tmp_path / "summary.json").read_text()) == anes.summary
    pd.testing.assert_frame_equal(
        pd.read_csv(tmp_path / "people.csv"), anes.people, check_dtype=False
    )


def test_labels_stay_text_in_pages_and_figures(tmp_path):
    levels = ["0", "<script>alert(1)</script>", r"$\frac{$", "=1+1", "東京", "\x1b[31m"]
    frame = pd.DataFrame({"g": levels * 3, "y": np.arange(18.0) ** 2})
    result = ng.run(ng.Scenario.from_frame(frame, formula="y ~ 0 + g", name="<b>"))
    page = (result.save(tmp_path) / "report.html").read_text(encoding="utf-8")
    for shown in (page, result._repr_html_()):
        assert "&lt;script&gt;" in shown
        assert not re.search("<script|<b>|\x1b", shown)
    picture = base64.b64decode(re.search('base64,([^"]*)', page)[1])
    drawn = "".join(ElementTree.fromstring(picture).itertext())
    assert all(level in drawn for level in levels[1:-1])


def test_figures_show_a_sample_of_many_people_and_coefficients():
    result = run(
        "synthetic", data__synthetic={"size": 3000, "features": 40}, dynamics__engine="arrays"
    )
    figures = result.figures()
    assert 2000 <= len(figures["people"].axes[0].collections[0].get_offsets()) <= 2100
    assert len(figures["intervals"].axes[0].get_yticks()) == 25
    assert figures["error"]._repr_png_().startswith(b"\x89PNG")


def test_peoples_history_is_written_only_while_it_is_asked_for(tmp_path):
    result = identical(3, dynamics__record_people=True)
    recorded = pd.read_csv(result.save(tmp_path) / "people_history.csv")
    assert_allclose(recorded.groupby("round")["kept"].mean(), result.history["mean_kept"])
    assert list(recorded) == ["round", "person", "precision", "kept", "reported"]
    with pytest.raises(ng.InputError, match="max_rounds"):
        identical(100_000, dynamics__record_people=True, dynamics__max_rounds=10**6)
    identical(3).save(tmp_path)
    assert not (tmp_path / "people_history.csv").exists()


@pytest.mark.parametrize("file", ["summary.json", "history.csv", "people.csv"])
def test_the_manual_lists_what_each_file_holds(anes, file):
    manual = (Path(__file__).parents[2] / "docs" / "run.md").read_text(encoding="utf-8")
    table = manual.split(f"### {file}\n")[1].split("\n#")[0]
    listed = re.findall("`(.*?)`", "".join(re.findall(r"(?m)^\| (`.*?) \|", table)))
    held = getattr(anes, file.partition(".")[0])
    assert set(listed) == {re.sub(r"\[.*", "[NAME]", key) for key in held}


def test_the_command_gives_the_finding_once_and_before_it_imports_mesa(anes, tmp_path):
    program = (
        "import sys; from noisegame._run import opening; "
        "print(opening('anes96', lambda *_: None), {'mesa', 'matplotlib'} & {*sys.modules})"
    )
    finding = repr(anes).partition("\n")[0]
    assert (
        subprocess.check_output([sys.executable, "-c", program], text=True) == f"{finding} set()\n"
    )
    for name, start in {"anes96": finding, "cycle": "Play cycles"}.items():
        said = CliRunner().invoke(app, ["run", name, "--out", str(tmp_path / name)]).stdout
        assert said.startswith(start)
        assert said.count("what honest answers would give") == 1
