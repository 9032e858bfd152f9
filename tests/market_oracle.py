"""Private pricing straight from the definitions, by enumeration and adaptive quadrature."""

from fractions import Fraction
from itertools import pairwise, product

import numpy as np
from hypothesis import strategies as st
from scipy.integrate import quad, quad_vec
from scipy.special import softmax

from noisegame import Scenario
from noisegame.market import Market

PRIVATE_GRIDS = ["exponential", "noisy_max_gumbel", "noisy_max_exponential", "noisy_max_laplace"]
GRIDS = [*PRIVATE_GRIDS, "best_price"]
PRIVATE = [*PRIVATE_GRIDS, "continuous"]
MECHANISMS = [*GRIDS, "continuous"]
# The keys of a market with no pure equilibrium.
RESTLESS = {
    "valuations": [0.9, 0.99, 0.44],
    "max_valuation": 1,
    "epsilon": 2,
    "prices": 10,
    "coalition": None,
    "behaviour": "best_response",
}


def pricing(**keys):
    """Return the built-in scenario, with keys of [market] changed."""
    return Scenario.load("pricing", settings={f"market.{key}": keys[key] for key in keys})


def lecture(**changes):
    settings = {"epsilon": 1.0, "prices": [0.5, 1, 1.5, 2, 2.01, 2.5, 3, 3.5, 4], **changes}
    return Market([1, 1, 2.01, 4], max_valuation=4, **settings)


@st.composite
def markets(draw, mechanisms, *, buyers=6, prices=5, max_epsilon=1e3):
    """Small markets on a lattice, so that ties and valuations equal to prices are common."""
    top = draw(st.sampled_from([1, 7]))
    amounts = st.integers(0, 20).map(lambda step: top * step / 20)
    mechanism = draw(st.sampled_from(mechanisms))
    grid = draw(st.sets(amounts, min_size=1, max_size=prices))
    epsilons = [e for e in (1, 0, 1e-6, 0.1, 0.5, 3, 8, 30, 200, 1e3) if e <= max_epsilon]
    return Market(
        draw(st.lists(amounts, min_size=1, max_size=buyers)),
        max_valuation=top,
        epsilon=draw(st.sampled_from(epsilons)),
        prices=sorted(grid | {top} if mechanism == "continuous" else grid),
        mechanism=mechanism,
    )


def probabilities(market, reports):
    counts = (np.asarray(reports)[:, None] >= market.prices).sum(axis=0)
    if market.mechanism == "best_price":
        earned = [Fraction(str(p)) * int(c) for p, c in zip(market.prices, counts, strict=True)]
        return np.eye(len(counts))[earned.index(max(earned))]
    scores = market.epsilon * market.prices * counts / market.max_valuation
    if market.mechanism == "noisy_max_exponential":
        return _permute_and_flip(np.exp(scores - scores.max()))
    if market.mechanism == "noisy_max_laplace":
        return _laplace_noisy_max(scores)
    return softmax(scores)


def _permute_and_flip(heads):
    """Each price's coin is tossed, and one of those that show heads is picked at random."""
    tosses = np.array(list(product([0, 1], repeat=len(heads))))[1:]
    chances = np.where(tosses, heads, 1 - heads).prod(axis=1)
    return chances @ (tosses / tosses.sum(axis=1, keepdims=True))


def _laplace_noisy_max(scores):
    itself = np.eye(len(scores), dtype=bool)

    def density(z):
        pdf = np.exp(-abs(z - scores)) / 2
        return np.where(itself, pdf, np.where(z < scores, pdf, 1 - pdf)).prod(axis=1)

    ends = scores.max() - 36, scores.max() + 36
    return quad_vec(density, *ends, points=scores, epsabs=1e-12, epsrel=0)[0]


def continuous_mean(market, reports, function, cuts=()):
    """Return the mean of a function of the price, under the continuous mechanism."""
    reports, rate = np.asarray(reports), market.epsilon / market.max_valuation
    best = max(r * (reports >= r).sum() for r in reports)
    pieces = list(pairwise(sorted({0, market.max_valuation, *reports, *cuts})))

    def integral(factor):
        def integrand(p):
            return factor(p) * np.exp(rate * (p * (reports >= p).sum() - best))

        return sum(quad(integrand, low, high, epsabs=1e-13)[0] for low, high in pieces)

    return integral(function) / integral(lambda p: 1.0)


def total_utility(market, members, lies):
    """Return the members' total expected utility when they report `lies`."""
    reports = market.valuations.copy()
    reports[members] = lies

    def surplus(price):
        return sum(market.valuations[i] - price for i in members if reports[i] >= price)

    if market.mechanism == "continuous":
        return continuous_mean(market, reports, surplus)
    return probabilities(market, reports) @ [surplus(price) for price in market.prices]


def best_gain(market, members):
    """Return the members' largest total gain on a grid, overbidding included."""
    choices = product([0, *market.prices], repeat=len(members))
    best = max(total_utility(market, members, lies) for lies in choices)
    return best - total_utility(market, members, market.valuations[members])
