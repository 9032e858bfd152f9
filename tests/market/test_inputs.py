"""Ties, repeated prices, seeds and bad input."""

import numpy as np
import pytest

from caveat_codes import warns
from market_oracle import GRIDS, MECHANISMS, PRIVATE_GRIDS, lecture
from noisegame import InputError
from noisegame import market as pricing
from noisegame.market import Market


@pytest.mark.parametrize("valuations", [[0.1, 0.1, 0.3], [0.7, 0.7, 2.1]])
def test_revenues_equal_but_for_rounding_tie(valuations):
    low, _, high = valuations
    assert 3 * low != high
    market = Market(valuations, max_valuation=3, epsilon=1e9, prices=[low, high])
    for mechanism in PRIVATE_GRIDS:
        first, second = market.replace(mechanism=mechanism).price_probabilities()
        assert first == second
    assert market.replace(mechanism="best_price").price_probabilities().tolist() == [1, 0]


def test_a_tie_after_a_lie_goes_to_the_lower_price():
    valuations = [0.7, 2.1, 2.1]
    market = Market(
        valuations, max_valuation=3, epsilon=1, prices=[0.7, 2.1], mechanism="best_price"
    )
    assert market.gains_from_lying() == pytest.approx([0, 1.4, 1.4])


@pytest.mark.parametrize(("top", "count"), [(1, 10), (0.7, 7), (2.3, 23), (19.99, 1999)])
def test_even_prices_are_the_decimals_that_people_write(top, count):
    prices = Market([0], max_valuation=top, epsilon=1, prices=count).prices
    assert prices.tolist() == [round(top * j / count, 2) for j in range(1, count + 1)]


def test_a_grid_that_loses_buyers_by_rounding_is_pointed_out():
    with warns("rounded_price", "0.3 ", "0.30000000000000004"):
        Market([0.3], max_valuation=1, epsilon=1, prices=np.linspace(0, 1, 11))


@pytest.mark.parametrize("mechanism", MECHANISMS)
def test_prices_keep_their_order_and_repeats_count_once(mechanism):
    plain = lecture(prices=[1, 2, 4], mechanism=mechanism)
    mixed = lecture(prices=[4, 1, 2, 1], mechanism=mechanism)
    one, two, four = plain.price_probabilities()
    assert mixed.price_probabilities().tolist() == [four, one / 2, two, one / 2]
    assert mixed.revenues().tolist() == [4, 4, 4, 4]
    assert mixed.expected_revenue() == plain.expected_revenue()


@pytest.mark.parametrize("mechanism", GRIDS)
def test_one_seed_gives_one_draw(mechanism):
    market = lecture(mechanism=mechanism)
    assert (market.draw_prices(50, rng=3) == market.draw_prices(50, rng=3)).all()


def test_a_market_does_not_share_its_arrays():
    valuations = np.array([1.0, 4.0])
    market = Market(valuations, max_valuation=4, epsilon=1)
    valuations[:] = 0
    market.gains_from_lying()[:] = -1
    assert market.valuations.tolist() == [1, 4]
    assert market.gains_from_lying().min() >= 0


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"valuations": []}, "no buyers"),
        ({"valuations": [1, 4.5]}, r"valuations\[1\] is 4.5.*raise max_valuation"),
        ({"valuations": [-1]}, "outside the range"),
        ({"valuations": [1, np.nan]}, r"valuations\[1\] is nan"),
        ({"valuations": [[1, 2]]}, "flat list"),
        ({"valuations": ["a"]}, "numbers only"),
        ({"prices": []}, "no prices"),
        ({"prices": 0}, "at least 1"),
        ({"prices": 2.5}, "whole number"),
        ({"prices": [1, 5]}, r"prices\[1\] is 5.0"),
        ({"prices": [-1]}, "outside the range"),
        ({"prices": [np.nan]}, "nan"),
        ({"prices": 10**12}, "too many"),
        ({"prices": [1, 2], "mechanism": "continuous"}, "highest must be max_valuation"),
        ({"epsilon": -0.1}, "epsilon is -0.1"),
        ({"epsilon": np.nan}, "epsilon is nan"),
        ({"epsilon": np.inf}, "epsilon is inf"),
        ({"max_valuation": 0}, "max_valuation is 0"),
        ({"mechanism": "exponental"}, 'Did you mean "exponential"'),
    ],
)
def test_bad_input_is_refused_with_the_cause(change, cause):
    with pytest.raises(InputError, match=cause):
        Market(**{"valuations": [1, 4], "max_valuation": 4, "epsilon": 1, **change})


@pytest.mark.parametrize("members", [[], [4], [-1], [1, 1], [0.5], 2])
def test_a_bad_coalition_is_refused(members):
    with pytest.raises(InputError, match="coalition"):
        lecture().coalition(members)


def test_an_audit_out_of_reach_is_refused_at_once():
    with pytest.raises(InputError, match="audit would take too long"):
        lecture(prices=2000, mechanism="noisy_max_laplace").audit()


@pytest.mark.parametrize("mechanism", pricing.MECHANISMS.values())
def test_each_mechanism_has_its_own_title_and_words(mechanism):
    assert vars(mechanism)["title"]
    assert "{" not in vars(mechanism)["words"].format(prices="9 prices")
