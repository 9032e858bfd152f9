"""The few-cluster correction against dense matrices, and binomial intervals against SciPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from noisegame._game import DesignMatrix
from noisegame._inference import Fit, Inference, SurveyDesign, few_cluster_correction, fit_reports
from noisegame._privacy import Flips


def least_squares(features, counts=None, **columns):
    design = SurveyDesign.of(len(features), counts=counts, **columns)
    counts = 1.0 if counts is None else counts
    root = np.sqrt(design.weighted(np.ones(len(features)) * counts))
    weights = np.linalg.pinv(features * root[:, None]) * root
    return Fit(features, weights, np.ones(len(features)), design, counts)


@pytest.mark.parametrize("clustered", [False, True])
def test_the_correction_meets_dense_matrices_with_counts_too(clustered):
    rng = np.random.default_rng(0)
    cluster, counts = rng.integers(12, size=60), rng.integers(4, size=60)
    features = np.column_stack([np.ones(60), 1e5 + rng.normal(size=60), cluster < 3])
    columns = {"weights": rng.lognormal(size=60), "strata": cluster % 2}
    columns |= {"clusters": cluster} if clustered else {}
    rows = np.repeat(np.arange(60), counts)
    fit = least_squares(features[rows] - [0, 1e5, 0], **{k: v[rows] for k, v in columns.items()})
    unit = cluster[rows] if clustered else np.arange(len(rows))
    inside = 1.0 * (np.unique(unit)[:, None] == unit)
    stratum = inside @ columns["strata"][rows] > 0
    same = stratum[:, None] == stratum
    centre = (np.diag(same.sum(1)) - same) / (same.sum(1) - 1)
    errors = 0.8 * np.eye(len(rows)) + 0.2 * inside.T @ inside
    expected = []
    for z in fit.weights[1:]:
        totals = inside * z @ (np.eye(len(rows)) - fit.features @ fit.weights)
        form = centre @ totals @ errors @ totals.T
        expected += [(form.trace() / (z @ errors @ z), form.trace() ** 2 / (form @ form).trace())]
    # Real reports have their own route, by two matrices for each cluster.
    zeros, whitened = np.zeros(len(rows)), DesignMatrix.of(features[rows])
    real = fit_reports(whitened, rng.normal(size=len(rows)), zeros, fit.design).ols
    twice = few_cluster_correction(real.with_contrasts(2 * np.eye(3)))
    assert_allclose(np.transpose(twice)[4:], expected, rtol=1e-5)
    for each in (fit, real, least_squares(features, 1.0 * counts, **columns)):
        assert_allclose(np.transpose(few_cluster_correction(each))[1:], expected, rtol=1e-5)


@pytest.mark.parametrize("chance", [0, 0.25, 0.75])
def test_a_prevalence_has_clopper_and_pearsons_interval_in_each_replicate(chance):
    counts, flips = np.array([0, 1, 58, 82, 300]), Flips(chance, chance)
    reports = ((np.arange(300) < counts[:, None]) - chance) / (1 - 2 * chance)
    found = Inference(least_squares(np.ones((300, 1))), "hc3", 0.1, True, flips).of(reports)
    exact = np.array([stats.binomtest(k, 300).proportion_ci(0.9) for k in counts])
    exact = np.sort((exact - chance) / (1 - 2 * chance))
    assert_allclose(np.hstack(found.interval()), exact.clip(0, 1), atol=1e-9)
    assert list(found.impossible[:, 0]) == list((exact[:, 1] < 0) | (exact[:, 0] > 1))
    law = stats.binom(300, chance + (1 - 2 * chance) * 0.1)
    tails = np.minimum(law.cdf(counts), law.sf(counts - 1))
    assert_allclose(found.p_values(0.1)[:, 0], (2 * tails).clip(max=1))


def test_a_prevalence_in_clusters_has_korn_and_graubards_interval():
    cluster = np.arange(200) % 10
    reports = 1.0 * (np.random.default_rng(0).random((3, 200)) < cluster / 20)
    fit = least_squares(np.ones((200, 1)), clusters=cluster)
    low, high = Inference(fit, "design", yes_no=True, flips=Flips(0, 0)).of(reports).interval()
    share, variance = reports.mean(1), reports.reshape(3, 20, 10).mean(1).var(1, ddof=1) / 10
    size = share * (1 - share) / variance * (stats.t.ppf(0.975, 199) / stats.t.ppf(0.975, 9)) ** 2
    assert_allclose(low[:, 0], stats.beta.ppf(0.025, size * share, size * (1 - share) + 1))
    assert_allclose(high[:, 0], stats.beta.ppf(0.975, size * share + 1, size * (1 - share)))
