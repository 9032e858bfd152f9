"""Theorems 2 to 4 and the sharper bounds: the price of stability against the number of people."""

from collections.abc import Callable
from itertools import product

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

import noisegame as ng
from _games import DEGREES, NO_CAP, features, identical_people, random_offsets
from experiment import Experiment, main

ROUNDING = 1e-8
Cost = ng.PowerCost | ng.ExponentialCost | ng.CustomCost
EXPONENTS = {"λ": 1, "λ²": 2, "λ⁴": 4}


def steep(scale: np.ndarray | float) -> ng.CustomCost:
    """Return a cost that is not a power, and meets Theorem 4's condition for both criteria."""
    return ng.CustomCost(
        lambda z, c: c * (z**4 + z**6), lambda z, c: c * (4 * z**3 + 6 * z**5), parameters=[scale]
    )


def hinge(scale: np.ndarray | float, free: float) -> ng.CustomCost:
    """Return c·max(0, λ − free), its corner rounded over a ten-thousandth of `free`."""
    width = 1e-4 * free
    return ng.CustomCost(
        lambda z, c: c * width * np.logaddexp(0, (z - free) / width),
        lambda z, c: c * (1 + np.tanh((z - free) / width / 2)) / 2,
        parameters=[scale],
    )


OTHER_COSTS: dict[str, Callable[[np.ndarray], Cost]] = {
    "exp(λ) − 1": ng.ExponentialCost,
    "λ⁴ + λ⁶": steep,
}


def measure(game: ng.Game, **labels: object) -> dict:
    efficiency = game.efficiency()
    bounds = {bound.name: bound.value or np.nan for bound in efficiency.bounds}
    found = {"price": efficiency.price_of_stability, "certified": efficiency.certified}
    return labels | {"people": len(game.features)} | found | bounds


def against_people(experiment: Experiment) -> pd.DataFrame:
    """Return the price of stability of growing random populations, for each cost."""
    rng, rows = experiment.rng, []
    sizes = experiment.size([3, 10, 30, 100, 300, 1000, 3000, 10_000], small=[3, 30, 1000])
    for people, criterion in product(sizes, DEGREES):
        table, scale = features(rng, people, 3), rng.lognormal(0, 0.5, people)
        costs = {name: ng.PowerCost(scale, exponent) for name, exponent in EXPONENTS.items()}
        for name, cost in (costs | {n: make(scale) for n, make in OTHER_COSTS.items()}).items():
            variance = NO_CAP if name in EXPONENTS else 0.05
            game = ng.Game(table, cost=cost, criterion=criterion, inherent_variance=variance)
            rows.append(measure(game, criterion=criterion, cost=name))
    return pd.DataFrame(rows)


def random_game(rng: np.random.Generator) -> ng.Game:
    """Return a game of any kind: with caps and floors that bind, any criterion, any estimator."""
    coefficients = int(rng.integers(1, 5))
    people = coefficients + int(10 ** rng.uniform(0, 2))
    scale = rng.lognormal(rng.uniform(-5, 2), 1, people)
    costs: list[Cost] = [
        ng.PowerCost(scale, rng.choice([1, 1.5, 2, 3, 4])),
        ng.PowerCost(scale, rng.uniform(1, 4) + rng.uniform(0, 3, people)),
        ng.ExponentialCost(scale, rng.uniform(0.2, 3)),
        steep(scale),
    ]
    mixer = rng.standard_normal((coefficients, coefficients + 1))
    criteria = [*DEGREES, "prediction", mixer @ mixer.T]
    game = ng.Game(
        features(rng, people, coefficients),
        cost=costs[rng.integers(len(costs))],
        criterion=criteria[rng.integers(len(criteria))],
        min_kept=rng.choice([0, 0, 0.3]) * rng.random(people),
    )
    estimators = ["gls", "gls", "ols", ng.Estimator.offset(random_offsets(rng, game, 0.3))]
    return game.replace(estimator=estimators[rng.integers(len(estimators))])


def check_bounds(experiment: Experiment, games: pd.DataFrame) -> None:
    experiment.claim(
        "Every solution is certified, and no equilibrium beats the optimum",
        games.certified.all() and games.price.min() >= 1 - ROUNDING,
        f"{games.certified.sum()} of {len(games)} games",
    )
    for name in games.loc[:, "Theorem 2":]:
        shares = (games.price / games[name]).dropna()
        experiment.claim(
            f"{name} holds",
            len(shares) > 0 and shares.max() <= 1 + ROUNDING,
            f"the price reaches at most {shares.max():.4f} of it, in {len(shares)} games",
        )


def check_sharpness(experiment: Experiment, growth: pd.DataFrame) -> None:
    powers = growth[growth.cost.isin(EXPONENTS)]
    n, k, q = powers.people, powers.cost.map(EXPONENTS), powers.criterion.map(DEGREES)
    error = (powers.price / (n ** (q / (k + q)) * (k + q / n) / (k + q)) - 1).abs().max()
    experiment.claim(
        "With one exponent and no cap, the price is n^(q/(k+q))·(k + q/n)/(k + q)",
        error < ROUNDING,
        f"largest relative error {error:.1e}",
    )
    for criterion, linear in powers[k == 1].groupby("criterion"):
        shares = (linear.price / linear["Convex-cost bound"])[linear.people >= 30]
        experiment.claim(
            f"Linear costs approach the convex-cost bound ({criterion})",
            shares.is_monotonic_increasing and shares.iloc[-1] > 0.93,
            f"{shares.iloc[0]:.3f} of it at n = 30, {shares.iloc[-1]:.3f} at n = {n.max():,}",
        )
    # At the corner, λ = 0.1, each of 10 people gains 1/(nλ)² = 1 from more precision.
    efficiency = identical_people(10, hinge(1, 0.1)).efficiency()
    share = efficiency.price_of_stability / efficiency.tightest.value
    experiment.claim(
        "A cost that is free up to the equilibrium, then linear, attains that bound",
        0.999 < share <= 1,
        f"{share:.5f} of it, with the corner slightly rounded",
    )


def draw_growth(axes: Axes, part: pd.DataFrame) -> None:
    palette = dict(zip(part.cost.unique(), sns.color_palette(), strict=False))
    sns.scatterplot(
        part, x="people", y="price", hue="cost", style="cost", palette=palette, s=45, ax=axes
    )
    common = {"x": "people", "legend": False, "errorbar": None, "lw": 1, "ax": axes}
    for name, line in (("Theorem 2", "--"), ("Theorem 4", "-."), ("Convex-cost bound", "-")):
        sns.lineplot(part, y=name, color="black", ls=line, label=name, **common)
    curved = part[part.cost.map(EXPONENTS) > 1]  # at k = 1 these two are the last two above
    for name, line in (("Theorem 3", ":"), ("Power-cost bound", "-")):
        sns.lineplot(curved, y=name, hue="cost", palette=palette, ls=line, **common)
        axes.plot([], [], ls=line, lw=1, color="grey", label=f"{name}, by cost")
    axes.set(xscale="log", yscale="log", ylabel="price of stability")
    axes.set_ylim(0.8, 2 * part["Theorem 4"].max())


def draw(experiment: Experiment, growth: pd.DataFrame, games: pd.DataFrame) -> None:
    *by_criterion, left, right = experiment.panels(4, columns=2)
    for axes, criterion in zip(by_criterion, DEGREES, strict=True):
        draw_growth(axes, growth[growth.criterion == criterion])
        axes.set_title(f"Costs and their bounds: {criterion}")
        entries = axes.get_legend_handles_labels()
        axes.get_legend().remove()
    left.figure.legend(*entries, loc="outside upper center", ncols=5)

    linear = growth[growth.cost == "λ"].melt(
        ["people", "criterion", "price"], ["Convex-cost bound", "Theorem 3"], var_name="bound"
    )
    shares = linear.price / linear.value
    sns.lineplot(linear, x="people", y=shares, hue="bound", style="criterion", ax=left)
    left.axhline(1, color="black", lw=1)
    left.set(xscale="log", ylim=(0, 1.05), ylabel="price of stability / bound")
    left.set_title("Linear costs approach the sharper bound")
    left.legend(ncols=2, loc="lower center", fontsize="small")

    tightest = games.loc[:, "Theorem 2":].min(axis=1)
    sns.scatterplot(x=tightest, y=games.price, s=12, alpha=0.5, linewidth=0, ax=right)
    right.axline((1, 1), slope=1, color="black", lw=1)
    right.set(xlabel="tightest bound that applies", ylabel="price of stability")
    right.set_title(f"{len(games):,} random games: caps, floors, estimators")


def run(experiment: Experiment) -> None:
    growth = against_people(experiment)
    count = experiment.size(1000, small=30)
    games = pd.DataFrame([measure(random_game(experiment.rng)) for _ in range(count)])
    experiment.table(growth)
    experiment.table(games, "random")
    check_bounds(experiment, pd.concat([growth, games], ignore_index=True))
    check_sharpness(experiment, growth)
    draw(experiment, growth, games)


if __name__ == "__main__":
    main(run)
