"""The claims of the lecture on private pricing, checked exactly on random markets.

Steven Wu, "Differential Privacy and Mechanism Design" (Algorithms for Private Data Analysis,
lecture 8). Each measure is a share of its bound, so a claim holds while the share is at most 1.
"""

import numpy as np
import pandas as pd
import seaborn as sns
from numpy.typing import NDArray

from experiment import Experiment, main
from noisegame.market import Market, MarketSimulation

MECHANISMS = ["exponential", "continuous", "noisy_max_exponential", "noisy_max_laplace"]
ROUNDING = 1e-9

# column, the panel's title, the claim
BOUNDS = [
    ("utility_ratio", "Proposition 1.2", "One report changes the mean of a utility by at most e^ε"),
    ("audit", "Privacy", "One report changes a price's probability by at most e^ε"),
    ("price_gain", "Claim 1.4", "A lie gains at most ε, for any utility of the price in [0, 1]"),
    ("sale_gain", "Claim 1.5", "A lie gains at most V·ε when it also decides who buys"),
    ("sharp_gain", "Sharper bound", "A lie gains at most V·tanh(ε/4), or V·tanh(ε/2) by noisy max"),
    ("group_ratio", "Group privacy", "k reports change a price's probability by at most e^(kε)"),
    ("group_utility", "Coalitions", "A joint lie multiplies total utility by at most e^(kε)"),
    ("group_gain", "Sharper, for coalitions", "k colluders each gain at most the bound at kε"),
    ("revenue_loss", "Revenue guarantee", "On a grid, at most V·ln(m)/ε of revenue is lost"),
]


def random_market(rng: np.random.Generator, mechanism: str) -> Market:
    valuations = 10 * rng.beta(*rng.uniform(0.2, 3, 2), size=rng.integers(3, 30))
    return Market(
        valuations.round(rng.integers(0, 3)),
        max_valuation=10,
        epsilon=10 ** rng.uniform(-2, 1.3),
        prices=int(rng.integers(2, 9)),
        mechanism=mechanism,
    )


def chances_after(market: Market, buyers: NDArray | int, reports: NDArray | float) -> NDArray:
    changed = market.valuations.copy()
    changed[buyers] = reports
    return market.replace(valuations=changed).price_probabilities()


def shares_of_bounds(market: Market, rng: np.random.Generator) -> dict[str, float | str]:
    epsilon, top, prices = market.epsilon, market.max_valuation, market.prices
    truthful, lies = market.price_probabilities(), np.append(0, prices)
    extremes = (int(market.valuations.argmin()), int(market.valuations.argmax()))
    lying = np.array([chances_after(market, buyer, lie) for buyer in extremes for lie in lies])
    utilities = rng.exponential(size=(len(prices), 50)) ** 4
    group = rng.choice(len(market.valuations), rng.integers(2, 4), replace=False)
    together = np.array([chances_after(market, group, lie) for lie in (0, top)])
    plot, honest = market.coalition(group), market.expected_utilities()[group].sum()
    assert plot.gain is not None and plot.gains is not None
    gain, loss = market.gains_from_lying().max(), market.best_revenue() - market.expected_revenue()
    on_a_grid = market.mechanism != "continuous"
    return {
        "mechanism": market.mechanism,
        "epsilon": epsilon,
        "utility_ratio": np.abs(np.log(lying @ utilities / (truthful @ utilities))).max() / epsilon,
        "audit": market.audit().largest_log_ratio / epsilon,
        # The best utility for a liar is 1 at the prices that the lie favours, and 0 elsewhere.
        "price_gain": (lying - truthful).clip(min=0).sum(axis=1).max() / epsilon,
        "sale_gain": gain / (top * epsilon),
        "sharp_gain": gain / market.gain_bound(),
        "group_ratio": np.abs(np.log(together / truthful)).max() / (len(group) * epsilon),
        "group_utility": np.log1p(plot.gain / honest) / (len(group) * epsilon) if plot.gain else 0,
        "group_gain": plot.gains.max() / (plot.bound / len(group)),
        "revenue_loss": loss * epsilon / (top * np.log(len(prices))) if on_a_grid else np.nan,
        "revenue_above_bound": market.expected_revenue() - market.revenue_bound(),
    }


def check_bounds(experiment: Experiment) -> None:
    rng, count = experiment.rng, experiment.size(100, small=3)
    markets = [random_market(rng, mechanism) for mechanism in MECHANISMS for _ in range(count)]
    frame = pd.DataFrame([shares_of_bounds(market, rng) for market in markets])
    experiment.table(frame)
    for axes, (column, title, claim) in zip(experiment.panels(len(BOUNDS)), BOUNDS, strict=True):
        roomy = column == "sale_gain"
        sns.scatterplot(frame, x="epsilon", y=column, hue="mechanism", s=16, legend=roomy, ax=axes)
        axes.axhline(1, color="black", linestyle="--")
        axes.set(title=title, xscale="log", xlabel="ε", ylabel="Share of the bound")
        axes.set_ylim(-0.05, max(1, frame[column].max()) + 0.05)
        worst, tried = frame[column].max(), frame[column].count()
        evidence = f"at most {worst:.3f} of the bound in {tried} markets"
        experiment.claim(f"{title}. {claim}", worst <= 1 + ROUNDING, evidence)
    margin = frame.loc[frame["mechanism"] == "continuous", "revenue_above_bound"].min()
    experiment.claim(
        "Revenue guarantee. The continuous mechanism meets its own bound",
        margin >= -ROUNDING,
        f"by at least {margin:.3g} in {count} markets",
    )


def check_examples(experiment: Experiment) -> None:
    private = Market([1, 1, 2.01, 4], max_valuation=4, epsilon=0.1, prices=400)
    exposed = private.replace(mechanism="best_price")

    audit = exposed.audit()
    at_price = exposed.prices == audit.price
    before = exposed.price_probabilities() @ at_price
    after = chances_after(exposed, audit.buyer, audit.report) @ at_price
    experiment.claim(
        "Proposition 1.2, conversely. Without privacy, an indicator utility breaks every ratio",
        not audit.holds and min(before, after) == 0 < max(before, after),
        f"one report moves its mean from {before:g} to {after:g}",
    )

    def top_buyers_gain(market: Market, report: float) -> float:
        return market.expected_utilities([1, 1, 2.01, report])[3] - market.expected_utilities()[3]

    loss, allowed = -top_buyers_gain(private, 0), private.max_valuation * private.epsilon
    experiment.claim(
        "Claim 1.5. Once the report decides who buys, not every lie is nearly as good as the truth",
        loss > allowed,
        f"reporting 0 loses {loss:.3f}, more than V·ε = {allowed:g}",
    )
    experiment.claim(
        "The lecture's best price is 2.01, and 4.02 is its revenue",
        np.allclose([exposed.best_price(), exposed.best_revenue()], [2.01, 4.02]),
        f"{exposed.best_price():g} earns {exposed.best_revenue():g}",
    )
    gains = [top_buyers_gain(exposed, report) for report in (2.01, 1)]
    experiment.claim(
        "The lecture's top buyer gains by reporting 1, and not by reporting 2.01",
        np.allclose(gains, [0, 1.01]),
        f"2.01 gains {gains[0]:g}, and 1 gains {gains[1]:g}",
    )
    coarse = private.replace(prices=[0.5, 1, 1.5, 2, 2.01, 2.5, 3, 3.5, 4])
    played = MarketSimulation(coarse, behaviour="best_response", rng=experiment.seed).run()
    gain, left = coarse.gains_from_lying().max(), played.history["expected_revenue"].iloc[-1]
    experiment.claim(
        "Lies that gain little can cost the seller much",
        played.outcome == "settled" and coarse.expected_revenue() - left > 10 * gain,
        f"at ε = {coarse.epsilon:g} no lone lie gains over {gain:.3f}, but best responses take the "
        f"revenue from {coarse.expected_revenue():.2f} to {left:.2f}",
    )
    restless = Market([0.9, 0.99, 0.44], max_valuation=1, epsilon=2, prices=10)
    run = MarketSimulation(restless, behaviour="best_response", rng=experiment.seed).run()
    experiment.claim(
        "Repeated best responses can cycle",
        run.outcome == "cycle",
        f"valuations 0.9, 0.99 and 0.44 at ε = 2 repeat every {run.cycle_length} rounds",
    )


def run(experiment: Experiment) -> None:
    check_bounds(experiment)
    check_examples(experiment)


if __name__ == "__main__":
    main(run)
