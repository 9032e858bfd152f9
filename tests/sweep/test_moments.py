import numpy as np
import pytest
from scipy import stats

from noisegame._sweep.moments import Moments


def test_pooled_moments_are_those_of_the_whole_sample():
    rng = np.random.default_rng(0)
    values = 1e6 + rng.exponential(size=(500, 3))
    values[rng.random(values.shape) < 0.2] = np.nan
    values[:40, 1] = np.nan
    parts = [Moments.of(part) for part in np.split(values, [7, 40, 300])]
    pooled = sum(parts[1:], parts[0])
    for column, sums in zip(values.T, pooled.sums.T, strict=True):
        defined = column[~np.isnan(column)]
        central = [len(defined) * stats.moment(defined, order) for order in (2, 3, 4)]
        assert sums == pytest.approx([len(defined), defined.mean(), *central], rel=1e-8)


def test_a_constant_has_no_error_and_too_few_values_have_no_figure():
    values = np.array([[0.1, 5.0, np.nan], [0.1, np.nan, np.nan], [0.1, np.nan, np.nan]])
    moments = Moments.of(values) + Moments.of(values[1:])
    np.testing.assert_array_equal(moments.mean, [0.1, 5, np.nan])
    np.testing.assert_array_equal(moments.mean_mcse, [0, np.nan, np.nan])
    np.testing.assert_array_equal(moments.sd_mcse, [0, np.nan, np.nan])


@pytest.mark.parametrize("kind", ["normal", "laplace", "uniform"])
def test_the_error_of_a_standard_deviation_matches_its_spread_over_samples(kind):
    moments = Moments.of(getattr(np.random.default_rng(1), kind)(size=(500, 2000)))
    assert moments.sd_mcse.mean() == pytest.approx(moments.sd.std(), rel=0.06)
