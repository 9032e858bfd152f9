import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

import noisegame as ng
from caveat_codes import warns
from noisegame._sweep import blocks
from study_scenarios import assert_identical, pilot

RNG = np.random.default_rng(0)
X = sm.add_constant(RNG.normal(size=(30, 2)))
BETA = np.array([1.0, 0.3, -0.5])
ANSWERS = X @ BETA + RNG.normal(size=30)
OLS = np.linalg.pinv(X)
OFFSET = 0.01 * (np.eye(30) - X @ OLS) @ RNG.normal(size=(30, 3))
ESTIMATORS = {
    "gls": "gls",
    "ols": "ols",
    "offset": ng.Estimator.offset(OFFSET),
    "fixed": ng.Estimator.fixed(OLS + OFFSET.T),
}
COST = ng.PowerCost(scale=RNG.lognormal(-1, 1, 30), exponent=2)
GAME = ng.Game(X, cost=COST, inherent_variance=1.5)


def gls_weights(precisions):
    return np.linalg.solve((X.T * precisions) @ X, X.T * precisions)


def within_error(summary, measure, expected):
    return (np.abs(summary[measure] - expected) <= 4 * summary[f"{measure}_mcse"]).all()


@pytest.mark.parametrize("noise", ["gaussian", "laplace", "uniform"])
@pytest.mark.parametrize("name", [*ESTIMATORS, "best"])
def test_empirical_covariances_match_the_exact_ones(name, noise):
    game = GAME.replace(estimator=ESTIMATORS.get(name) or GAME.best_estimator())
    result = ng.monte_carlo(game, beta=BETA, replicates=6000, rng=1, noise=noise)
    (empirical,), (exact,) = result.covariances.values(), result.exact_covariances.values()
    assert exact == pytest.approx(game.equilibrium().covariance, rel=1e-9)
    variances = np.diag(exact)
    assert (
        np.abs(empirical - exact)
        < 4.5 * np.sqrt((np.outer(variances, variances) + exact**2) / 6000)
    ).all()
    summary = result.summary
    assert within_error(summary, "bias", 0)
    assert within_error(summary, "empirical_se", np.sqrt(variances))
    assert within_error(summary, "total_squared_error", variances.sum())
    assert summary["exact_coverage"].isna().all() == (noise != "gaussian")


def test_every_measure_is_that_of_a_loop_over_statsmodels():
    game = GAME.replace(cost=ng.PowerCost(scale=COST.scale / 5, exponent=1))
    precisions = game.equilibrium().precisions
    stay = precisions > 0
    assert 5 < stay.sum() < 25
    sd, fits = np.sqrt(np.maximum(1 / precisions[stay] - 1.5, 0)), []
    for block in blocks(7, 0, 130):
        inherent, noise = (block.rng(s).standard_normal((block.replicates, 30)) for s in (0, 1))
        for reports in (X @ BETA + np.sqrt(1.5) * inherent)[:, stay] + sd * noise[:, stay]:
            model = sm.WLS(reports, X[stay], weights=precisions[stay])
            fits.append(model.fit(cov_type="HC3", use_t=True))
    estimates = np.array([fit.params for fit in fits])
    errors, declared = estimates - BETA, np.sqrt(np.diag(fits[0].normalized_cov_params))
    low, high = np.array([fit.conf_int(0.1) for fit in fits]).transpose(2, 0, 1)
    covered = (np.abs(errors) <= stats.norm.ppf(0.95) * declared).mean(axis=0)
    rmse = np.sqrt((errors**2).mean(axis=0))
    expected = {
        "bias": errors.mean(axis=0),
        "bias_mcse": stats.sem(errors),
        "empirical_se": errors.std(axis=0, ddof=1),
        "reported_se": declared,
        "rmse": rmse,
        "rmse_mcse": stats.sem(errors**2) / (2 * rmse),
        "coverage": covered,
        "coverage_mcse": np.sqrt(covered * (1 - covered) / 130),
        "power": (np.abs(estimates) > stats.norm.ppf(0.95) * declared).mean(axis=0),
        "total_squared_error": (errors**2).sum(axis=1).mean(),
        "hc3_se": np.mean([fit.bse for fit in fits], axis=0),
        "hc3_coverage": ((low <= BETA) & (high >= BETA)).mean(axis=0),
        "hc3_power": np.mean([fit.pvalues < 0.1 for fit in fits], axis=0),
        "opted_out": 30 - stay.sum(),
    }
    result = ng.monte_carlo(game, beta=BETA, replicates=130, rng=7, hc3=True, alpha=0.1)
    for name, values in expected.items():
        assert result.summary[name].to_numpy() == pytest.approx(values, rel=1e-8), name
    assert result.covariances["gls"] == pytest.approx(np.cov(estimates.T), rel=1e-8)


@pytest.mark.parametrize(("noise", "kurtosis"), [("gaussian", 3), ("laplace", 6), ("uniform", 1.8)])
def test_the_error_of_a_standard_error_follows_the_noise_s_kurtosis(noise, kurtosis):
    alone = ng.Game([[1.0]], cost=ng.PowerCost(scale=100, exponent=2))
    result = ng.monte_carlo(alone, answers=[0.0], replicates=20_000, rng=1, noise=noise)
    (row,) = result.summary.itertuples()
    expected = row.exact_se * np.sqrt((kurtosis - 1) / (4 * 20_000))
    assert (row.empirical_se_mcse, row.rmse_mcse) == pytest.approx((expected, expected), rel=0.1)


def test_resampling_honest_people_is_the_bootstrap():
    rows = np.random.default_rng(2).integers(30, size=(20_000, 30))
    fits = (np.linalg.pinv(X[rows]) @ ANSWERS[rows][..., None])[..., 0]
    honest = GAME.replace(min_kept=1)
    summary = ng.monte_carlo(honest, answers=ANSWERS, resample=30, replicates=500, rng=1).summary
    assert within_error(summary, "bias", fits.mean(axis=0) - OLS @ ANSWERS)
    assert within_error(summary, "empirical_se", fits.std(axis=0))


def test_fitting_another_estimator_is_not_announcing_it():
    both = ng.monte_carlo(GAME, beta=BETA, replicates=200, rng=1, fit=["gls", "ols"])
    alone = ng.monte_carlo(GAME, beta=BETA, replicates=200, rng=1)
    announced = ng.monte_carlo(GAME.replace(estimator="ols"), beta=BETA, replicates=200, rng=1)
    assert both.covariances["gls"] == pytest.approx(alone.covariances["gls"], rel=1e-12)
    after_gls_play = (OLS / GAME.equilibrium().precisions) @ OLS.T
    assert both.exact_covariances["ols"] == pytest.approx(after_gls_play)
    assert announced.exact_covariances["ols"] != pytest.approx(after_gls_play, rel=0.01)


def test_with_own_answers_only_the_added_noise_varies():
    summary = ng.monte_carlo(GAME, answers=ANSWERS, replicates=5000, rng=1).summary
    precisions = GAME.equilibrium().precisions
    weights = gls_weights(precisions)
    assert summary["truth"].to_numpy() == pytest.approx(OLS @ ANSWERS)
    assert summary["exact_bias"].to_numpy() == pytest.approx((weights - OLS) @ ANSWERS)
    assert summary["exact_se"].to_numpy() ** 2 == pytest.approx(weights**2 @ (1 / precisions - 1.5))
    for measure in ("bias", "rmse", "power", "total_squared_error"):
        assert within_error(summary, measure, summary[f"exact_{measure}"])
    assert within_error(summary, "empirical_se", summary["exact_se"])


def test_honest_people_repeat_their_own_answers_exactly():
    summary = ng.monte_carlo(GAME.replace(min_kept=1), answers=ANSWERS, replicates=5).summary
    assert summary["rmse"].max() < 1e-14
    assert (summary["exact_se"] == 0).all()
    assert (summary["exact_coverage"] == 1).all()


def test_a_resampled_mean_has_the_variance_of_the_game_at_that_size():
    game = ng.Game(np.ones((30, 1)), cost=ng.PowerCost(scale=1, exponent=2))
    summary = ng.monte_carlo(game, answers=ANSWERS, resample=5, replicates=300, rng=1).summary
    precision = (1 / (2 * 5**2)) ** (1 / 3)
    assert summary["mean_kept"].item() == pytest.approx(precision)
    assert within_error(summary, "empirical_se", np.sqrt((ANSWERS.var() + 1 / precision - 1) / 5))
    assert summary["exact_se"].isna().all()


def test_an_estimator_that_needs_those_who_left_fails_alone():
    game = GAME.replace(cost=ng.PowerCost(scale=COST.scale, exponent=1))
    fit = {"gls": "gls", "mine": ESTIMATORS["fixed"]}
    with warns("replicates_failed", "20 of 20", "mine needs"):
        summary = ng.monte_carlo(game, replicates=20, fit=fit).summary.set_index("estimator")
    assert (summary.loc["mine", "failed"] == 20).all()
    assert summary.loc["mine", "bias"].isna().all()
    assert (summary.loc["gls", "failed"] == 0).all()


def test_astronomical_errors_keep_their_monte_carlo_errors():
    plain, huge = (
        ng.monte_carlo(ng.Game(X * unit, cost=COST, criterion="prediction"), rng=1).summary
        for unit in (1, 1e-50)
    )
    for name in ("empirical_se_mcse", "rmse_mcse"):
        assert huge[name].to_numpy() == pytest.approx(1e50 * plain[name].to_numpy(), rel=1e-6)


def test_one_seed_gives_one_result_and_a_study_agrees():
    scenario = pilot({"study.replicates": 150})
    study = ng.study(scenario).results
    again = [
        ng.monte_carlo(scenario.game(), beta=study["truth"], replicates=150, rng=seed).summary
        for seed in (3, np.int64(3), 4)
    ]
    assert_identical(again[0], again[1])
    assert again[0]["bias"].to_numpy() == pytest.approx(study["bias"].to_numpy(), rel=1e-9)
    assert (again[0]["bias"] != again[2]["bias"]).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"replicates": 1}, "at least 2"),
        ({"replicates": 10.5}, "whole number"),
        ({"beta": [1, 2]}, "one number per coefficient"),
        ({"beta": BETA, "answers": ANSWERS}, "Leave out beta"),
        ({"fit": ["gsl"]}, 'Did you mean "gls"'),
        ({"fit": []}, "at least one"),
        ({"fit": ["gls", "gls"]}, "its own name"),
        ({"fit": ng.Estimator.fixed(2 * OLS)}, "biased"),
        ({"noise": "cauchy"}, "laplace"),
        ({"alpha": 95}, "below 1"),
        ({"rng": -1}, "rng"),
        ({"resample": 10}, "needs answers"),
        ({"resample": 2, "answers": ANSWERS}, "at least 3"),
        ({"resample": 10**10, "answers": ANSWERS}, "limit"),
        ({"resample": 9, "answers": ANSWERS, "fit": ESTIMATORS["fixed"]}, "particular people"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(ng.InputError, match=message):
        ng.monte_carlo(GAME, **options)
