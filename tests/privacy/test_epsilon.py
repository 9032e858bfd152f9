"""ε from noise, against the definition of differential privacy."""

import mpmath
import numpy as np
import pytest
from scipy import stats
from scipy.integrate import quad

from noisegame._privacy.epsilon import gaussian_epsilon, laplace_epsilon
from noisegame._privacy.noise import unit_noise


@pytest.mark.parametrize("mu", [0.2, 1, 4])
def test_gaussian_delta_is_the_mass_beyond_the_ratio(mu):
    (epsilon,) = gaussian_epsilon(np.array([mu], dtype=float), 1e-3)

    def beyond(x):
        return max(stats.norm.pdf(x, mu) - np.exp(epsilon) * stats.norm.pdf(x), 0)

    mass = quad(beyond, -20, 20, points=np.arange(-19, 20), limit=200, epsabs=1e-11)[0]
    assert mass == pytest.approx(1e-3, rel=1e-6)


@pytest.mark.parametrize("delta", [1e-15, 1e-6, 1e-4])
def test_gaussian_epsilon_is_exact_from_much_noise_to_almost_none(delta):
    mus = np.geomspace(1e-3, 1e6, 10)
    with mpmath.workdps(50):
        for mu, epsilon in zip(map(mpmath.mpf, mus), gaussian_epsilon(mus, delta), strict=True):
            tails = [mpmath.ncdf(side * mu / 2 - float(epsilon) / mu) for side in (1, -1)]
            found = tails[0] - mpmath.exp(epsilon) * tails[1]
            assert float(found / delta) == pytest.approx(1, rel=1e-8)


def test_no_report_costs_nothing_and_no_noise_protects_nothing():
    assert gaussian_epsilon(np.array([0, 1e-9, np.inf]), 1e-6).tolist() == [0, 0, np.inf]
    assert laplace_epsilon(np.array([0, np.inf])).tolist() == [0, np.inf]


def test_laplace_epsilon_is_the_log_ratio_of_the_noise_that_is_drawn():
    reports = 2 * unit_noise(np.random.default_rng(0), "laplace", 1_000_000)
    ratio = np.mean(reports + 1.5 > 2) / np.mean(reports > 2)
    assert laplace_epsilon(np.array([1.5 / 2])) == pytest.approx(np.log(ratio), abs=0.01)
