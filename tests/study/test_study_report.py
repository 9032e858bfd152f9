import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import noisegame as ng
from caveat_codes import caveat
from noisegame._cli import app
from study_scenarios import pilot, pilot_frame, write_pilot


def test_the_command_writes_its_files_and_prints_json_alone(tmp_path):
    arguments = ["study", str(write_pilot(tmp_path)), "--out", str(tmp_path / "out")]
    done = CliRunner().invoke(app, [*arguments, "--json"])
    assert done.exit_code == 0
    printed = pd.DataFrame(json.loads(done.stdout)["results"])
    pd.testing.assert_frame_equal(printed, pd.read_parquet(tmp_path / "out/results.parquet"))
    page = (tmp_path / "out/report.html").read_text()
    assert page.count("<img") == 5
    assert not re.search(r'(src|href)="(?!data:)', page)
    refused = CliRunner().invoke(app, [*arguments, "--set", "seed=4"])
    assert refused.exit_code == 2
    assert "seed was 3" in refused.stderr


def test_figures_draw_the_simulated_values_with_error_bars_and_the_exact_ones():
    study = ng.study(pilot({"study.replicates": 100, "sweep.cost.exponent": [3, 1.5, 2]}))
    rows = study.results.query("coefficient == 'x'").sort_values("cost.exponent")
    panel = study.figures()["empirical_se"].axes[1]
    assert panel.get_title("left") == "x"
    assert np.array_equal(panel.lines[0].get_ydata(), rows["exact_se"])
    bars = np.array(panel.containers[0].lines[2][0].get_segments())[:, :, 1]
    assert bars.mean(axis=1) == pytest.approx(rows["empirical_se"].to_numpy())
    assert np.ptp(bars, axis=1) == pytest.approx(2 * 1.96 * rows["empirical_se_mcse"].to_numpy())


def test_the_finding_tells_a_shortfall_from_monte_carlo_error():
    sound = pilot({"sweep.violations.understating_share": [0]})
    broken = sound.with_settings({"sweep.violations.understating_share": [0, 0.4]})
    assert "None falls short" in repr(ng.study(sound))
    assert "the understating share is 0.4" in repr(ng.study(broken))


def test_a_bias_is_named_whether_or_not_the_intervals_fall_short(tmp_path):
    # Symmetric clipping of normal reports shrinks a slope by the share left unclipped.
    keys = {"data.beta": [0, 0.5], "data.inherent_variance": 1, "cost.mean_kept": 0.1}
    assert "bias " not in repr(ng.study(pilot(keys))).partition("\n")[0]
    clipped = keys | {"violations.clip_reports": [-2, 2]}
    few, many = ng.study(pilot(clipped)), ng.study(pilot(clipped, 2000))
    assert re.search(r"None falls short.* But the bias is -0\.2\d for x under GLS", repr(few))
    assert re.search(r"as seldom as .* The bias there is -0\.2\d", repr(many))
    assert "noisy answers are clipped" in (few.save(tmp_path) / "report.html").read_text()


def test_a_study_says_how_people_at_a_bound_were_given_their_costs():
    frame = pilot_frame().assign(noise=np.resize([0, 1, 2], 60))
    settings = {"cost.chosen_noise_sd": "noise", "data.inherent_variance": 1}
    with pytest.warns(ng.NoisegameWarning) as warned:
        study = ng.study(ng.Scenario.from_frame(frame, formula="y ~ x", settings=settings))
    assert study.summary["caveats"] == [str(each.message) for each in warned]
    assert "20 of 60" in caveat(study, "honest_in_pilot")


def test_the_manual_lists_every_column():
    manual = (Path(__file__).parents[2] / "docs/studies.md").read_text()
    listed = re.findall(r"`(\w+)`", " ".join(re.findall(r"^\| (.*?) \|", manual, re.MULTILINE)))
    columns = ng.study(pilot({"study.replicates": 2, "study.hc3": True})).results.columns
    assert {name.removesuffix("_mcse") for name in columns} <= set(listed)


def test_labels_stay_text(tmp_path):
    frame = pilot_frame().rename(columns={"x": r"=<b>$\x$"})
    settings = {"study.replicates": 5, "contributors.criterion": "prediction"}
    scenario = ng.Scenario.from_frame(frame, formula=r"y ~ `=<b>$\x$`", settings=settings)
    ng.study(scenario).save(tmp_path)
    assert "<b>" not in (tmp_path / "report.html").read_text()
    assert not pd.read_csv(tmp_path / "results.csv")["coefficient"].str.startswith("=").any()


def test_a_market_is_swept_like_a_regression(tmp_path):
    settings = {"sweep": None, "study.replicates": 500}
    scenario = ng.Scenario.load("pricing", settings=settings)
    study = ng.study(scenario.with_settings({"sweep.market.epsilon": [0.5, 4]}), folder=tmp_path)
    for epsilon, row in zip((0.5, 4), study.results.itertuples(), strict=True):
        exact = scenario.with_settings({"market.epsilon": epsilon}).market().expected_revenue()
        assert abs(row.revenue - exact) < 4 * row.revenue_mcse
    assert "revenue" in study.figures()
