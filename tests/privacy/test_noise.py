"""What every kind of noise must do, and its ε against the definition of differential privacy."""

from typing import get_args

import mpmath
import numpy as np
import pytest
from scipy import stats
from scipy.integrate import quad

from noisegame._privacy import NOISES, Accountant, Flips, Noise, flip_chance, suspicion
from noisegame._privacy.gaussian import gaussian_epsilon
from noisegame._scenario.keys.regression import ContributorKeys

every_noise = pytest.mark.parametrize("noise", NOISES.values(), ids=NOISES)


def test_every_kind_of_noise_is_in_the_table_and_is_a_choice_of_the_key():
    assert {kind.name for kind in Noise.__subclasses__()} == set(NOISES)
    assert set(get_args(ContributorKeys.model_fields["noise"].annotation)) == set(NOISES)


@every_noise
@pytest.mark.parametrize("answer", [0.0, 1.0])
def test_a_report_is_unbiased_and_has_the_variance_asked_for(noise, answer):
    draws = noise.draw(np.random.default_rng(0), (200_000, 3))
    added = noise.added(draws, np.array([0.75, 0, np.inf]), np.full(3, answer))
    assert added[:, 0].mean() == pytest.approx(0, abs=0.006)
    assert added[:, 0].var() == pytest.approx(0.75, rel=0.02)
    assert not added[:, 1].any()
    assert np.isnan(added[:, 2]).all()


@every_noise
def test_no_report_costs_nothing_and_no_noise_protects_nothing(noise):
    assert noise.epsilon([np.inf, 0], 1, 1e-6).tolist() == [0, np.inf]


@every_noise
@pytest.mark.parametrize("epsilon", [1e-3, 1, 50, 400])
def test_the_least_variance_has_the_epsilon_or_the_noise_says_why_none_has(noise, epsilon):
    variance = noise.least_variance(epsilon, 1, 1e-6)
    if noise.fails_because:
        assert variance == np.inf
    else:
        assert noise.epsilon(variance, 1, 1e-6) == pytest.approx(epsilon, rel=1e-8)


@every_noise
def test_two_reports_give_away_more_than_one_and_silence_adds_nothing(noise):
    accountant = Accountant(2, noise)
    accountant.add(np.array([2.0, 2.0]))
    accountant.add(np.array([2.0, np.inf]))
    twice, once = accountant.epsilons(1, 1e-6)
    assert once == noise.epsilon(2.0, 1, 1e-6)
    assert noise.fails_because or once < twice <= 2 * once
    assert accountant.reports.tolist() == [2, 1]


@every_noise
def test_a_noise_has_its_words(noise):
    assert noise.name.split("_")[0] in noise.label.lower()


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


def test_delta_alone_covers_overwhelming_noise():
    assert gaussian_epsilon(np.array([1e-9]), 1e-6) == 0


def test_laplace_epsilon_is_the_log_ratio_of_the_noise_that_is_drawn():
    reports = 2 * NOISES["laplace"].draw(np.random.default_rng(0), 1_000_000)
    ratio = np.mean(reports + 1.5 > 2) / np.mean(reports > 2)
    assert NOISES["laplace"].epsilon(4, 1.5, 0) == pytest.approx(np.log(ratio), abs=0.01)


def test_flipping_a_quarter_of_the_time_sends_two_values_with_odds_of_three_to_one():
    flipping = NOISES["randomised_response"]
    draws = (np.arange(1000) + 0.5) / 1000
    reports = 1 + flipping.added(draws, np.array(0.75), np.array(1.0))
    assert reports == pytest.approx([-0.5] * 250 + [1.5] * 750)
    assert flip_chance([0, 0.75, np.inf]) == pytest.approx([0, 0.25, 0.5])
    assert flipping.epsilon(0.75, 1, 0) == pytest.approx(np.log(3))
    assert suspicion(0.2, np.log(3)) == pytest.approx(0.2 * 0.75 / (0.2 * 0.75 + 0.8 * 0.25))


def test_unequal_chances_agree_with_the_table_of_what_is_sent():
    flips, sent = Flips(0.1, 0.3), np.array([[0.9, 0.1], [0.3, 0.7]])  # a row for each answer
    reports = flips.unbiased(np.array([0, 1]))
    assert sent @ reports == pytest.approx([0, 1])
    assert flips.variance(0.2) == pytest.approx([0.8, 0.2] @ (sent @ reports**2 - [0, 1]))
    assert flips.epsilon == pytest.approx(np.abs(np.log(sent[0] / sent[1])).max())
