"""The shortcut for many rows without clusters, against the whole formula."""

import numpy as np

import noisegame._inference.few_clusters as few_clusters
from noisegame._game import DesignMatrix
from noisegame._inference import SurveyDesign, few_cluster_correction, fit_reports


def test_the_correction_of_many_rows_is_the_full_one(monkeypatch):
    rng, rows = np.random.default_rng(0), np.arange(30_000)
    features = DesignMatrix.of(np.column_stack([rows >= 0, rng.normal(size=len(rows)), rows < 4]))
    design = SurveyDesign.of(len(rows), weights=rng.lognormal(size=len(rows)), strata=rows % 5)
    fit = fit_reports(features, rng.normal(size=len(rows)), np.zeros(len(rows)), design).ols
    quick = few_cluster_correction(fit)
    monkeypatch.setattr(few_clusters, "_MANY_ROWS", np.inf)
    full = few_cluster_correction(fit)
    assert quick.found[1] != full.found[1]
    np.testing.assert_allclose(quick.found, full.found, rtol=1e-4)
    np.testing.assert_allclose(quick.freedom, full.freedom, rtol=0.02)
