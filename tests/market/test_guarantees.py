"""The audit, and the bounds on gains and on lost revenue."""

import numpy as np
import pytest
from hypothesis import given, settings

from market_oracle import GRIDS, PRIVATE, PRIVATE_GRIDS, lecture, markets
from noisegame.market import Market
from noisegame.market._exponential import Exponential
from noisegame.market._market import MECHANISMS


def log_ratios(market, buyer, report):
    reports = market.valuations.copy()
    reports[buyer] = report
    before = market.price_probabilities()
    after = market.replace(valuations=reports).price_probabilities()
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(before == after, 0, np.abs(np.log(after / before)))


@settings(max_examples=100)
@given(markets(PRIVATE))
def test_audit_revenue_and_gains_are_within_their_bounds(market):
    audit = market.audit()
    assert audit.holds
    assert audit.largest_log_ratio <= market.epsilon + 1e-10
    sway = 2 if market.mechanism in ("noisy_max_exponential", "noisy_max_laplace") else 4
    assert market.gain_bound() == pytest.approx(
        market.max_valuation * np.tanh(market.epsilon / sway)
    )
    assert market.gains_from_lying().max() <= market.gain_bound() + 1e-12
    assert market.expected_revenue() >= market.revenue_bound() - 1e-12


@settings(max_examples=40)
@given(markets(PRIVATE_GRIDS, prices=4))
def test_colluders_gain_at_least_a_lone_liar_and_within_the_bound(market):
    members = range(min(3, len(market.valuations)))
    found = market.coalition(members)
    assert found.gains.max() <= found.bound / len(members) + 1e-12
    assert found.gain >= market.gains_from_lying()[members].max() - 1e-12


@settings(max_examples=80)
@given(markets(GRIDS, prices=7, max_epsilon=30))
def test_audit_finds_the_largest_ratio_of_all_changes(market):
    changes = [(b, r) for b in range(len(market.valuations)) for r in [0, *market.prices]]
    largest = max(log_ratios(market, *change).max() for change in changes)
    audit = market.audit()
    assert audit.largest_log_ratio == pytest.approx(largest, abs=1e-10)
    witness = log_ratios(market, audit.buyer, audit.report)[market.prices == audit.price]
    assert witness == pytest.approx(largest, abs=1e-10)


@pytest.mark.parametrize("valuations", [[0.1, 0.5], [0.9], [0.2, 0.2, 0.2, 0.3]])
@pytest.mark.parametrize("epsilon", [0.1, 4, 30])
def test_continuous_audit_is_the_limit_of_fine_grids(valuations, epsilon):
    fine = Market(valuations, max_valuation=1, epsilon=epsilon, prices=600)
    found = fine.replace(mechanism="continuous").audit().largest_log_ratio
    assert found == pytest.approx(fine.audit().largest_log_ratio, rel=0.01)


class TooEager(Exponential):
    """Weighs revenue a tenth more than ε allows."""

    def scores(self, counts):
        return 1.1 * super().scores(counts)


class ScoresSales(Exponential):
    """Scores the number of sales, but divides by V as if it were the revenue."""

    def scores(self, counts):
        return self.terms.rate * counts


class PricesFromBids(Exponential):
    """Never picks a price that nobody accepts."""

    def scores(self, counts):
        return np.where((counts > 0) | (self.prices == self.prices[0]), 0.0, -np.inf)


@pytest.mark.parametrize("broken", [TooEager, ScoresSales, PricesFromBids])
def test_audit_fails_a_broken_mechanism(broken, monkeypatch):
    def audit():
        return Market([0.1, 0.1, 0.2, 0.4], max_valuation=0.4, epsilon=1, prices=40).audit()

    assert audit().holds
    monkeypatch.setitem(MECHANISMS, "exponential", broken)
    assert not audit().holds


def test_audit_fails_the_price_without_privacy():
    audit = lecture(mechanism="best_price").audit()
    assert (audit.holds, audit.largest_log_ratio) == (False, np.inf)


def test_revenue_bound_is_the_stated_formula():
    assert lecture(epsilon=10).revenue_bound() == pytest.approx(4.02 - 4 * np.log(9) / 10)
    assert lecture(epsilon=0).revenue_bound() == 0


def test_tradeoff_has_a_row_for_each_epsilon():
    table = lecture().tradeoff([0, 1])
    assert table["expected_revenue"].tolist() == pytest.approx([30.02 / 9, 3.45435034323641])
    assert table["largest_gain"].tolist() == pytest.approx([0, 0.236376715548637])
