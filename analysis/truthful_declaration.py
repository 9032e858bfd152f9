"""Whether people declare their noise truly: unpaid, paid for what they declare, and scored."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import seaborn as sns
from numpy.typing import NDArray
from scipy.optimize import minimize

import noisegame as ng
from _games import power_game
from experiment import Experiment, main

PEOPLE, PAY = 12, 0.2  # σ² is 1, so a precision is also the share kept
RULES: dict[str, Callable[[NDArray, NDArray], NDArray]] = {  # the mean pay, by given and declared
    "unpaid": lambda given, declared: 0 * declared,
    "paid as declared": lambda given, declared: PAY * declared,
    "scored": lambda given, declared: PAY * (2 * declared - declared**2 / given),
}
LEVELS = np.geomspace(1e-3, 1, 60)


def own_cost(game: ng.Game, profile: NDArray, person: int, rule: str) -> Callable[..., NDArray]:
    """Return a person's cost by what they give and declare, from the sandwich covariance."""
    own = np.outer(game.features[person], game.features[person])
    others = game.features.T * profile @ game.features - profile[person] * own

    def cost(given: NDArray, declared: NDArray) -> NDArray:
        bread = np.linalg.inv(others + np.multiply.outer(declared, own))
        meat = others + np.multiply.outer(declared**2 / given, own)
        error = np.trace(bread @ meat @ bread, axis1=-2, axis2=-1)
        return game.cost.scale[person] * given**2 + error - RULES[rule](given, declared)

    return cost


def best_move(cost: Callable[..., NDArray]) -> NDArray:
    """Return the best pair of precisions on a grid, refined by Nelder and Mead's method."""
    grid = np.stack(np.meshgrid(LEVELS, LEVELS)).reshape(2, -1)
    start = 0.95 * grid[:, cost(*grid).argmin()]
    options = {"xatol": 1e-9, "fatol": 1e-14}
    bounds = [(LEVELS[0], 1)] * 2
    return minimize(
        lambda z: cost(*z), start, method="Nelder-Mead", bounds=bounds, options=options
    ).x


def moves(experiment: Experiment) -> pd.DataFrame:
    rows = []
    for index in range(experiment.size(20, small=1)):
        unpaid = power_game(experiment.rng, PEOPLE, 3, 2)
        for rule in RULES:
            game = unpaid.replace(pay=0 if rule == "unpaid" else PAY)
            profile = game.equilibrium().precisions
            for person, truthful in enumerate(profile):
                cost = own_cost(game, profile, person, rule)
                given, declared = best_move(cost)
                gain = cost(truthful, truthful) - cost(given, declared)
                rows.append((index, rule, truthful, given, declared, gain))
    return pd.DataFrame(rows, columns=["game", "rule", "equilibrium", "given", "declared", "gain"])


def check_the_score(experiment: Experiment) -> None:
    """Draw real reports, and pay the first person by the scored rule."""
    game = power_game(experiment.rng, PEOPLE, 3, 2, pay=PAY)
    profile, own, others = game.equilibrium().precisions, game.features[0], game.features[1:]
    draws = experiment.size(1_000_000, small=50_000)
    errors = experiment.rng.standard_normal((draws, PEOPLE)) / np.sqrt(profile)
    covariance = np.linalg.inv(others.T * profile[1:] @ others)
    predicted = errors[:, 1:] * profile[1:] @ others @ covariance @ own
    score = (errors[:, 0] - predicted) ** 2 - own @ covariance @ own
    pay = PAY * (2 * profile[0] - profile[0] ** 2 * score)
    distance = abs(pay.mean() - PAY * profile[0]) / pay.std() * np.sqrt(draws)
    experiment.claim(
        "The scored rule pays a truthful person pro rata on average",
        distance < 4.5,
        f"within {distance:.1f} Monte Carlo errors; the pay is negative {np.mean(pay < 0):.0%} "
        "of the time",
    )


def run(experiment: Experiment) -> None:
    found = moves(experiment)
    experiment.table(found)
    for rule in ("unpaid", "scored"):
        part = found[found.rule == rule]
        away = part[["given", "declared"]].div(part.equilibrium, axis=0).sub(1).abs().max(axis=None)
        experiment.claim(
            f"When {rule}, the best move is to keep to the equilibrium and declare it",
            part.gain.max() < 1e-9 and away < 1e-3,
            f"{len(part)} people gain at most {part.gain.max():.0e}, and move by {away:.0e}",
        )
    free = found[(found.rule == "paid as declared") & (found.equilibrium < 0.999)]
    experiment.claim(
        "When paid as declared, everyone below the cap gains by declaring more than they give",
        len(free) > 0 and (free.gain > 0).all() and (free.declared > free.given).all(),
        f"{len(free)} people declare a median {(free.declared / free.given).median():.1f} times it",
    )
    check_the_score(experiment)

    for axes, rule in zip(experiment.panels(3), RULES, strict=True):
        axes.axline((0, 0), slope=1, color="grey", ls="--", label="the truth")
        sns.scatterplot(
            found[found.rule == rule], x="given", y="declared", ax=axes, label="best move"
        )
        axes.set(title=rule.capitalize(), xlim=(0, 1.03), ylim=(0, 1.03))
        axes.set(xlabel="precision given", ylabel="precision declared")


if __name__ == "__main__":
    main(run)
