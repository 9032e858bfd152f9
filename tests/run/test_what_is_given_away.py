"""What a table's own choices give away is not claimed to be private, nor shown."""

import numpy as np
import pandas as pd
import pytest

import noisegame as ng
from caveat_codes import caveat

pytestmark = pytest.mark.filterwarnings("ignore::noisegame.NoisegameWarning")


def pilot(*, telling):
    rng = np.random.default_rng(1)
    answers = rng.uniform(0, 10, 400)
    sd = np.where((answers if telling else rng.permutation(answers)) > 5, 4.0, 1.0)
    frame = pd.DataFrame({"y": answers + sd * rng.normal(size=400), "sd": sd})
    keys = {"reports.noise_sd": "sd", "privacy.answer_range": [0, 10], "study.replicates": 5}
    return ng.Scenario.from_frame(frame, formula="y ~ 1", settings=keys)


@pytest.mark.parametrize("telling", [True, False])
def test_no_job_gives_an_epsilon_to_noise_that_goes_with_the_answer(telling):
    scenario = pilot(telling=telling)
    assert ng.fit(scenario).summary["epsilon_withheld"] == telling
    assert np.isinf(ng.run(scenario).people["epsilon"]).all() == telling
    assert np.isinf(ng.study(scenario).results["median_epsilon"].item()) == telling


def test_a_questionnaire_keeps_its_epsilon_whatever_the_pilot_chose():
    run = ng.run(pilot(telling=True).with_settings({"questionnaire.noise_sd": 5}))
    assert run.summary["privacy"]["one_report"]["median_epsilon"] == pytest.approx(2 * np.sqrt(2))


def test_a_real_coalitions_reports_stay_out_of_the_report(tmp_path):
    (tmp_path / "buyers.csv").write_text("v\n0.37\n0.91\n0.93\n0.95\n")
    keys = 'file = "buyers.csv"\ncolumn = "v"\ncoalition = [1, 2]\nepsilon = 5\nmax_valuation = 1'
    (tmp_path / "shop.toml").write_text(f"[market]\n{keys}")
    run = ng.run(tmp_path / "shop.toml")
    assert run.summary["coalition"]["gain"] > 0
    page = (run.save(tmp_path / "out") / "report.html").read_text("utf-8")
    assert "The coalition of 2 buyers can gain" in page
    assert "in total by reporting" not in page


def test_errors_from_few_clusters_say_how_rough_they_are():
    frame = pd.DataFrame({"y": np.random.default_rng(0).normal(size=50), "g": np.arange(50) % 5})
    run = ng.run(ng.Scenario.from_frame(frame, formula="y ~ 1", settings={"design.clusters": "g"}))
    # The 2.5% and 97.5% points of χ² with 4 degrees of freedom are 0.484 and 11.14.
    assert "from 0.6 to 2.9 times" in caveat(run, "errors_from_few_clusters")
