"""Probabilities, best lies and coalitions, against enumeration and closed forms."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from scipy import stats

import market_oracle as oracle
from market_oracle import GRIDS, MECHANISMS, PRIVATE, PRIVATE_GRIDS, lecture, markets
from noisegame.market import Market

QUICK_ORACLES = ["exponential", "noisy_max_exponential", "best_price"]


@settings(max_examples=60)
@given(markets(GRIDS))
def test_probabilities_match_the_definition(market):
    expected = oracle.probabilities(market, market.valuations)
    assert market.price_probabilities() == pytest.approx(expected, abs=1e-11)
    assert market.expected_revenue() == pytest.approx(expected @ market.revenues(), abs=1e-10)


@pytest.mark.parametrize("lead", [0, 0.3, 5, 70, 600])
def test_two_prices_have_closed_forms_even_in_the_tail(lead):
    expected = {
        "exponential": 1 / (1 + np.exp(lead)),
        "noisy_max_exponential": np.exp(-lead) / 2,
        "noisy_max_laplace": (2 + lead) * np.exp(-lead) / 4,
    }
    for mechanism, chance in expected.items():
        market = Market([1], max_valuation=1, epsilon=lead, prices=[0, 1], mechanism=mechanism)
        assert market.price_probabilities() == pytest.approx([chance, 1 - chance], 1e-12, 0)


@pytest.mark.parametrize("mechanism", PRIVATE)
@pytest.mark.parametrize("prices", [1, 7, 2000])
def test_zero_epsilon_gives_a_uniform_price_and_no_gain(mechanism, prices):
    market = lecture(epsilon=0, prices=prices, mechanism=mechanism)
    assert market.price_probabilities() == pytest.approx(np.full(prices, 1 / prices), rel=1e-11)
    assert not market.gains_from_lying().any()
    assert (market.best_reports() == market.valuations).all()


@settings(max_examples=120)
@given(markets(QUICK_ORACLES))
def test_best_lies_match_enumeration(market):
    gains = [oracle.best_gain(market, [buyer]) for buyer in range(len(market.valuations))]
    assert market.gains_from_lying() == pytest.approx(gains, abs=1e-11)


@pytest.mark.parametrize("epsilon", [0.5, 6, 300])
def test_best_lies_under_laplace_noise_match_enumeration(epsilon):
    market = lecture(epsilon=epsilon, prices=[1, 2.01, 3, 4], mechanism="noisy_max_laplace")
    gains = [oracle.best_gain(market, [buyer]) for buyer in (1, 2, 3)]
    assert market.gains_from_lying()[1:] == pytest.approx(gains, abs=1e-10)


@pytest.mark.parametrize("mechanism", PRIVATE_GRIDS)
@pytest.mark.parametrize("epsilon", [1e-3, 2, 40, 1e3])
def test_best_lies_among_many_close_prices_match_trying_each(mechanism, epsilon):
    valuations = np.minimum(1, 8 / np.arange(1, 81))  # every price earns about the same
    market = Market(valuations, max_valuation=1, epsilon=epsilon, prices=80, mechanism=mechanism)
    for buyer in (0, 15):
        trials = np.tile(valuations, (80, 1))
        trials[:, buyer] = market.prices
        best = max(market.expected_utilities(reports)[buyer] for reports in trials)
        gain = best - market.expected_utilities()[buyer]
        assert market.gains_from_lying()[buyer] == pytest.approx(gain, abs=1e-12)


@settings(max_examples=60)
@given(markets(MECHANISMS))
def test_the_best_report_earns_the_stated_gain(market):
    for buyer, lie in enumerate(market.best_reports()):
        reports = market.valuations.copy()
        reports[buyer] = lie
        gain = market.expected_utilities(reports)[buyer] - market.expected_utilities()[buyer]
        assert gain == pytest.approx(market.gains_from_lying()[buyer], abs=1e-10)


@settings(max_examples=25)
@given(markets(["continuous"], max_epsilon=30))
def test_continuous_mechanism_matches_quadrature(market):
    def mean(function, cuts=()):
        return oracle.continuous_mean(market, market.valuations, function, cuts)

    below = [mean(lambda p, price=price: float(p <= price), [price]) for price in market.prices]
    assert np.cumsum(market.price_probabilities()) == pytest.approx(below, abs=1e-10)
    revenue = mean(lambda p: p * (market.valuations >= p).sum())
    assert market.expected_revenue() == pytest.approx(revenue, abs=1e-10)


@pytest.mark.parametrize("epsilon", [0.01, 1, 20, 1e3])
def test_continuous_mechanism_is_the_limit_of_fine_grids(epsilon):
    market = lecture(epsilon=epsilon, mechanism="continuous")
    fine = lecture(epsilon=epsilon, prices=(np.arange(100_000) + 0.5) / 25_000)
    assert market.gains_from_lying() == pytest.approx(fine.gains_from_lying(), rel=1e-4, abs=1e-8)
    assert market.audit().largest_log_ratio == pytest.approx(epsilon)


@settings(max_examples=25)
@given(markets(["continuous"]))
def test_two_derivations_of_the_continuous_lie_agree(market):
    assert market.coalition([0]).gain == pytest.approx(market.gains_from_lying()[0], abs=1e-10)


@settings(max_examples=60)
@given(markets(QUICK_ORACLES, prices=4))
def test_coalitions_match_enumeration(market):
    members = list(range(len(market.valuations)))[::-1][:3]
    found = market.coalition(members)
    assert found.gain == pytest.approx(oracle.best_gain(market, members), abs=1e-10)
    truthful = oracle.total_utility(market, members, market.valuations[members])
    reached = oracle.total_utility(market, members, found.reports)
    assert reached - truthful == pytest.approx(found.gains.sum(), abs=1e-10)


def test_coalition_under_laplace_noise_matches_enumeration():
    market = lecture(epsilon=3, prices=[1, 2.01, 4], mechanism="noisy_max_laplace")
    assert market.coalition([2, 3]).gain == pytest.approx(oracle.best_gain(market, [2, 3]))


@pytest.mark.parametrize("members", [[0, 1], [3, 0], [2, 3]])
def test_no_pair_of_reports_beats_a_continuous_coalition(members):
    market = lecture(epsilon=6, mechanism="continuous")
    found = market.coalition(members)
    reached = oracle.total_utility(market, members, found.reports)
    truthful = oracle.total_utility(market, members, market.valuations[members])
    assert found.gain == pytest.approx(reached - truthful, abs=1e-10)
    near = (found.reports + np.array(list(product([-1e-3, 1e-3], repeat=2)))).clip(0, 4)
    for lies in [*near, *product(np.linspace(0, 4, 7), repeat=2)]:
        assert oracle.total_utility(market, members, lies) <= reached + 1e-10


def test_a_coalition_too_large_to_enumerate_gets_the_bound_alone():
    market = lecture(prices=400, mechanism="noisy_max_laplace")
    found = market.coalition([0, 1, 2])
    assert (found.gain, found.gains, found.reports) == (None, None, None)
    assert found.bound == pytest.approx(3 * 4 * np.tanh(3 / 2))


def test_the_lectures_top_buyer_gains_by_reporting_one():
    market = lecture(mechanism="best_price")
    assert (market.best_price(), market.best_reports()[3]) == (2.01, 1)
    assert market.expected_utilities([1, 1, 2.01, 2.01])[3] == market.expected_utilities()[3]


@pytest.mark.parametrize("mechanism", PRIVATE)
def test_sampled_prices_fit_the_exact_distribution(mechanism):
    market, size = lecture(epsilon=5, mechanism=mechanism), 200_000
    counts = np.bincount(np.searchsorted(market.prices, market.draw_prices(size, rng=1)))
    assert stats.chisquare(counts, size * market.price_probabilities()).pvalue > 1e-3
    other = market.replace(epsilon=5.5).price_probabilities()
    assert stats.chisquare(counts, size * other).pvalue < 1e-6


@pytest.mark.parametrize("mechanism", MECHANISMS)
@pytest.mark.parametrize("epsilon", [1e-6, 1, 1e3])
def test_many_buyers_overflow_nothing(mechanism, epsilon):
    valuations = np.random.default_rng(0).random(30_000)
    market = Market(valuations, max_valuation=1, epsilon=epsilon, prices=200, mechanism=mechanism)
    assert market.price_probabilities().sum() == pytest.approx(1, abs=1e-11)
    assert (
        market.revenue_bound() - 1e-8 <= market.expected_revenue() <= market.best_revenue() + 1e-8
    )
    assert 0 <= market.gains_from_lying().max() <= market.gain_bound()
