import numpy as np
import pytest
import statsmodels.api as sm

import noisegame as ng
from noisegame._inference.linear_fit import Fit


def game_of(features):
    return ng.Game(features, cost=ng.PowerCost(scale=1, exponent=2))


def test_declared_variances_are_known_weights():
    fit = Fit.of(game_of(np.ones((2, 1))), "gls", 1 / np.array([1 + 0, 1 + 3]))
    assert fit.estimates(np.array([[0.0, 10.0]])).item() == pytest.approx(2.0)
    assert fit.declared_errors**2 == pytest.approx([0.8])


@pytest.mark.parametrize("estimator", ["gls", "ols"])
def test_statsmodels_agrees_on_the_people_who_report(estimator):
    rng = np.random.default_rng(0)
    features, reports = sm.add_constant(rng.normal(size=(40, 3))), rng.normal(size=(3, 40))
    declared = rng.uniform(0.05, 1, 40) * (np.arange(40) % 4 > 0)
    stay = declared > 0
    fit = Fit.of(game_of(features), estimator, declared)
    estimates = fit.estimates(reports)
    errors = fit.hc3_errors(reports, estimates)
    weights = declared[stay] if estimator == "gls" else 1.0
    for row, estimate, hc3 in zip(reports, estimates, errors, strict=True):
        oracle = sm.WLS(row[stay], features[stay], weights=weights).fit()
        assert estimate == pytest.approx(oracle.params, rel=1e-10)
        assert hc3 == pytest.approx(oracle.HC3_se, rel=1e-10)
    assert fit.degrees_of_freedom == oracle.df_resid == 26
    if estimator == "gls":
        known = oracle.normalized_cov_params
    else:
        known = (oracle.model.pinv_wexog / declared[stay]) @ oracle.model.pinv_wexog.T
    assert fit.declared_errors == pytest.approx(np.sqrt(np.diag(known)), rel=1e-10)


def test_hc3_is_undefined_only_for_the_coefficient_that_rests_on_one_person():
    rng = np.random.default_rng(1)
    features = np.column_stack([np.ones(12), rng.normal(size=12), np.arange(12) == 0])
    reports = rng.normal(size=(1, 12))
    fit = Fit.of(game_of(features), "gls", np.ones(12))
    (errors,) = fit.hc3_errors(reports, fit.estimates(reports))
    assert np.isnan(errors[2])
    assert errors[:2] == pytest.approx(sm.OLS(reports[0, 1:], features[1:, :2]).fit().HC3_se)
