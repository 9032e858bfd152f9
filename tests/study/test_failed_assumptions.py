import numpy as np
import pytest
from scipy import stats

import noisegame as ng
from caveat_codes import warns
from noisegame._simulation.violations import Violations
from study_scenarios import pilot


def identical_people(settings):
    base = {"sweep": None, "violations": None, "data.synthetic.features": 0, "data.beta": [0.0]}
    return ng.Scenario.load("understated_noise").with_settings(base).with_settings(settings)


def test_understaters_declare_a_fraction_of_their_added_variance():
    precisions = np.array([0.2] * 99 + [0.0])
    few, all_ = (
        Violations(understating_share=share, declared_fraction=0.25).declared(precisions, 1.0)
        for share in (0.3, 1)
    )
    assert all_ == pytest.approx([1 / (1 + 4 / 4)] * 99 + [0])
    assert np.isclose(few, 0.5).sum() in (29, 30)


def test_understated_noise_meets_its_closed_form_and_hc3_repairs_it():
    scenario = identical_people({"violations.understating_share": 0.2})
    (row,) = ng.study(scenario).results.itertuples()
    # 100 people declare precision 1 and 400 declare 1/4. Every report has variance 4.
    reported, true = 200**-0.5, np.sqrt(4 * (100 + 400 / 16)) / 200
    coverage = 2 * stats.norm.cdf(stats.norm.ppf(0.975) * reported / true) - 1
    assert (row.reported_se, row.exact_se, row.exact_coverage) == pytest.approx(
        (reported, true, coverage), rel=1e-5
    )
    assert abs(row.coverage - coverage) < 4 * row.coverage_mcse
    assert abs(row.hc3_coverage - 0.95) < 4 * row.hc3_coverage_mcse


@pytest.mark.filterwarnings("ignore:Drawn answers are clipped")
@pytest.mark.parametrize(
    ("key", "sd"), [("violations.clip_reports", 2.0), ("privacy.answer_range", 1.0)]
)
def test_clipping_after_or_before_the_noise_biases_a_mean_as_for_a_censored_normal(key, sd):
    (row,) = ng.study(identical_people({key: [-1, 100]})).results.itertuples()
    expected = sd * stats.norm.pdf(1 / sd) - stats.norm.sf(1 / sd)
    assert abs(row.bias - expected) < 4 * row.bias_mcse < expected / 5
    assert np.isnan(row.exact_se)


def test_care_for_extreme_answers_biases_gls_and_not_ols():
    settings = {"sweep": None, "study.replicates": 60, "violations.extreme_sensitivity": 1.5}
    results = ng.study(ng.Scenario.load("extreme_answers", settings=settings)).results
    gls, ols = results.query("coefficient == 'x1'").itertuples()
    assert gls.bias < -10 * gls.bias_mcse
    assert gls.coverage < 0.2
    assert abs(ols.bias) < 4 * ols.bias_mcse
    assert ols.coverage > 0.85


def test_singular_resamples_are_counted_with_their_reason():
    settings = {"sweep": None, "data.answers": "resample", "data.people": 100}
    scenario = ng.Scenario.load("anes96", settings=settings | {"study.replicates": 200})
    with warns("replicates_failed", "of 200", "C(educ)"):
        study = ng.study(scenario)
    # 13 of the 944 have the lowest education, and a resample needs one of them.
    chance = (1 - 13 / 944) ** 100
    assert stats.binomtest(study.results["failed"].iloc[0], 200, chance).pvalue > 0.001
    assert study.results["failure_reasons"].str.startswith("singular resample").all()
    assert study.results["bias"].notna().all()


def test_a_refusable_minimum_is_played_as_a_run_plays_it_and_is_marked():
    scenario = pilot({"policy.refusable_min_kept": 0.6, "study.replicates": 10})
    with warns("uncertified"):
        study = ng.study(scenario)
    kept = scenario.simulation().run().people["kept"]
    assert (kept == 0).any()
    assert study.results["opted_out"].iloc[0] == (kept == 0).sum()
    assert study.results["mean_kept"].iloc[0] == pytest.approx(kept.mean())
    assert not any(row["certified"] for row in study.summary["results"])


def test_play_that_does_not_settle_is_a_failure(tmp_path):
    scenario = pilot({"policy.refusable_min_kept": 0.6, "dynamics.max_rounds": 1})
    with warns("replicates_failed", "1,000 of 1,000", "did not settle"):
        ng.study(scenario, folder=tmp_path)
    assert "Every replicate failed" in (tmp_path / "report.html").read_text()


def test_floors_and_honest_people_are_played():
    sweep = {"sweep.policy.min_kept": [0, 1], "sweep.policy.honest_share": [0, 1]}
    results = ng.study(pilot({"study.replicates": 2, **sweep})).results
    assert results["mean_kept"][::2].tolist() == pytest.approx([0.25, 1, 1, 1], rel=1e-6)
    assert results["certified"].all()
