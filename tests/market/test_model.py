"""The Mesa model."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import market_oracle as oracle
from market_oracle import MECHANISMS, lecture
from noisegame import InputError
from noisegame.market import Buyer, Market, MarketSimulation


def test_the_seller_sells_to_all_whose_report_reaches_the_price():
    model = MarketSimulation(lecture(mechanism="best_price"))
    run = model.run()
    assert (run.outcome, len(model.agents)) == ("settled", 5)
    assert run.history.to_dict("records") == [
        {
            "round": 1,
            "price": 2.01,
            "sales": 2,
            "revenue": 4.02,
            "welfare": pytest.approx(6.01),
            "expected_revenue": 4.02,
            "liars": 0,
            "gain_from_lying": 0,
        }
    ]
    assert run.people["bought"].tolist() == [False, False, True, True]
    assert run.people["utility"].tolist() == pytest.approx([0, 0, 0, 1.99])


def test_prices_over_rounds_fit_the_exact_distribution():
    market = lecture(epsilon=5)
    model = MarketSimulation(market, rng=0)
    for _ in range(1500):
        model.step()
    counts = np.bincount(np.searchsorted(market.prices, model.run().history["price"]))
    assert stats.chisquare(counts, 1500 * market.price_probabilities()).pvalue > 1e-3


@pytest.mark.parametrize("mechanism", ["exponential", "noisy_max_exponential", "best_price"])
def test_settled_reports_are_an_equilibrium(mechanism):
    market = lecture(mechanism=mechanism)
    run = MarketSimulation(market, behaviour="best_response", rng=0).run()
    assert run.outcome == "settled"
    assert run.history["liars"].iloc[-1] > 0
    reports = run.people["reported"].to_numpy()
    for buyer, lie in product(range(4), [0, *market.prices]):
        trial = np.where(np.arange(4) == buyer, lie, reports)
        surplus = (market.valuations[buyer] - market.prices) * (market.prices <= lie)
        utility = oracle.probabilities(market, trial) @ surplus
        assert utility <= run.people["expected_utility"][buyer] + 1e-10


def test_a_market_with_no_equilibrium_is_reported_as_a_cycle():
    market = Market([0.9, 0.99, 0.44], max_valuation=1, epsilon=2, prices=10)
    model = MarketSimulation(market, behaviour="best_response")
    run = model.run()
    assert run.outcome == "cycle"
    states = [model.reports]
    for _ in range(run.cycle_length):
        model.step()
        states.append(model.reports)
    assert (states[0] == states[-1]).all()
    assert all((state != states[0]).any() for state in states[1:-1])
    assert MarketSimulation(market, behaviour="best_response").run(1).outcome == "max_rounds"


def test_a_coalition_gains_what_enumeration_gives():
    run = MarketSimulation(lecture(), behaviour="coalition", coalition=[2, 3]).run()
    assert run.history["gain_from_lying"][0] == pytest.approx(oracle.best_gain(lecture(), [2, 3]))


@pytest.mark.parametrize("mechanism", MECHANISMS)
@pytest.mark.parametrize(
    "play", [{}, {"behaviour": "best_response"}, {"behaviour": "coalition", "coalition": [0, 3]}]
)
def test_one_seed_gives_one_result_on_both_engines(mechanism, play):
    agents, arrays = (
        MarketSimulation(lecture(mechanism=mechanism), rng=5, engine=engine, **play).run(3)
        for engine in ("agents", "arrays")
    )
    pd.testing.assert_frame_equal(agents.history, arrays.history, check_exact=True)
    pd.testing.assert_frame_equal(agents.people, arrays.people, check_exact=True)


def test_a_users_own_buyer():
    class Haggler(Buyer):
        def choose(self):
            return self.valuation / 2

    class Boaster(Buyer):
        def choose(self):
            return 5

    run = MarketSimulation(lecture(), buyer=Haggler).run()
    assert (run.outcome, run.people["reported"].tolist()) == ("settled", [0.5, 0.5, 1.005, 2])
    with pytest.raises(InputError, match="report of buyer 0 is 5"):
        MarketSimulation(lecture(), buyer=Boaster).step()
    with pytest.raises(InputError, match="array engine"):
        MarketSimulation(lecture(), buyer=Haggler, engine="arrays")


@pytest.mark.parametrize(
    ("play", "cause"),
    [
        ({"behaviour": "coalition"}, "together"),
        ({"coalition": [1]}, "together"),
        ({"behaviour": "lying"}, "behaviour cannot be"),
        ({"behaviour": "coalition", "coalition": [0, 1, 2, 3]}, "too large to solve"),
    ],
)
def test_play_that_cannot_be_simulated_is_refused(play, cause):
    with pytest.raises(InputError, match=cause):
        MarketSimulation(lecture(prices=400, mechanism="best_price"), **play)


@pytest.mark.parametrize(
    ("mechanism", "most"),
    [("exponential", 100_000), ("continuous", 10_000), ("noisy_max_laplace", 1000)],
)
def test_too_many_best_responses_are_refused_at_once(mechanism, most):
    market = Market(np.ones(most + 1), max_valuation=1, epsilon=1, prices=1000, mechanism=mechanism)
    with pytest.raises(InputError, match=f"limited to {most:,} buyers"):
        MarketSimulation(market, behaviour="best_response")


def test_the_wrong_kind_of_argument_is_refused():
    with pytest.raises(InputError, match="needs a Market, not list"):
        MarketSimulation([1, 2])
    with pytest.raises(InputError, match="subclass of Buyer"):
        MarketSimulation(lecture(), buyer=object)


@pytest.mark.parametrize("behaviour", ["truthful", "best_response"])
def test_buyers_who_are_removed_stop_buying(behaviour):
    model = MarketSimulation(lecture(mechanism="best_price"), behaviour=behaviour)
    model.buyers.select(lambda buyer: buyer.valuation > 2).do("remove")
    run = model.run()
    assert (list(run.people.index), list(model.market.valuations)) == ([0, 1], [1, 1])
    fresh = lecture(mechanism="best_price").replace(valuations=[1, 1])
    assert run.history.equals(MarketSimulation(fresh, behaviour=behaviour).run().history)


def test_a_new_buyer_and_new_terms_change_the_market_from_then_on():
    model = MarketSimulation(lecture(), rng=0)
    model.run()
    next(iter(model.buyers)).remove()
    buyer = model.add_buyer(4)
    model.announce(mechanism="best_price")
    run = model.run()
    assert (buyer.index, buyer.unique_id, list(run.people.index)) == (4, 6, [1, 2, 3, 4])
    assert run.history.iloc[-1][["round", "price", "revenue"]].tolist() == [2, 4, 8]


def test_a_coalition_plots_again_when_a_member_leaves():
    model = MarketSimulation(lecture(), behaviour="coalition", coalition=[0, 2, 3])
    model.run()
    next(iter(model.buyers)).remove()
    gain = oracle.best_gain(lecture().replace(valuations=[1, 2.01, 4]), [1, 2])
    assert model.run().history["gain_from_lying"].iloc[-1] == pytest.approx(gain)


@pytest.mark.parametrize("who", ["buyers", "seller"])
def test_with_no_buyers_or_no_seller_nothing_is_sold(who):
    model = MarketSimulation(lecture())
    model.buyers.do("remove") if who == "buyers" else model.seller.remove()
    run = model.run()
    assert run.outcome == "trivial"
    assert run.history[["sales", "revenue", "expected_revenue"]].eq(0).all(axis=None)


def test_what_the_market_would_ignore_is_refused():
    model = MarketSimulation(lecture())
    idle = type("Idle", (Buyer,), {"best_response": lambda _: 0.0})
    for attempt, cure in [
        (lambda: setattr(model, "market", lecture()), "announce"),
        (lambda: model.buyers.set("valuation", 1), "add_buyer"),
        (lambda: Buyer(model, 0), "add_buyer"),
        (lambda: model.add_buyer(5), "at most 4"),
        (lambda: model.announce(valuations=[1]), "epsilon"),
        (lambda: MarketSimulation(lecture(), buyer=idle), "never be used"),
    ]:
        with pytest.raises(InputError, match=cure):
            attempt()
    assert model.run().history["liars"].tolist() == [0]


def test_a_buyer_who_raises_is_named():
    faulty = type("Faulty", (Buyer,), {"choose": lambda _: 1 / 0})
    with pytest.raises(InputError, match=r"Faulty.* ZeroDivisionError in round 1"):
        MarketSimulation(lecture(), buyer=faulty).run()
