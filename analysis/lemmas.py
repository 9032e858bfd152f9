"""Lemmas 1 and 4 hold. Lemmas 2, 3 and 5 fail, each in a game that meets its conditions."""

import numpy as np
import pandas as pd
import seaborn as sns

import noisegame as ng
from _games import NO_CAP, power_game, random_offsets
from experiment import Experiment, main

STEP = 1e-4  # of the central differences
CLEAR = 1e-3  # a violation this large is not rounding
# Lemmas 2 and 3 assume Theorem 4's condition, which cubic costs meet under the trace.
ZERO_ROW = ng.Game([[1, 0], [0, 0], [1, 1], [0, 2]], cost=ng.PowerCost(1, 3))
TOO_MUCH = ng.Game([[1, 1], [1, 2], [1, 3]], cost=ng.PowerCost([0.01, 1, 1], 3))
TOO_LITTLE = ng.Game([[1, 2], [1, 3], [1, 5]], cost=ng.PowerCost([0.01, 10, 1000], 3))
CROWDED_OUT = ng.Game([[1], [1]], cost=ng.PowerCost([1, 10], 2))


def meets_theorem_4(game: ng.Game) -> bool:
    bounds = {bound.name: bound.value for bound in game.efficiency().bounds}
    return bounds["Theorem 4"] is not None


def under_offsets(game: ng.Game, offsets: np.ndarray) -> ng.Solution:
    return game.replace(estimator=ng.Estimator.offset(offsets)).equilibrium()


def lemma_1(experiment: Experiment) -> None:
    """∂f/∂λᵢ = −q·xᵢ'V^(q+1)xᵢ."""
    errors = []
    for _ in range(experiment.size(50, small=3)):
        for criterion, q in (("trace", 1), ("frobenius_squared", 2)):
            game = power_game(experiment.rng, 8, 3, 2, criterion=criterion)
            precisions, nudge = experiment.rng.uniform(0.2, 0.8, 8), STEP * np.eye(8)[0]
            above, below = (game.evaluate(precisions + sign * nudge) for sign in (1, -1))
            power = np.linalg.matrix_power(game.evaluate(precisions).covariance, q + 1)
            slope = (above.estimation_cost - below.estimation_cost) / (2 * STEP)
            errors.append(abs(slope / (-q * game.features[0] @ power @ game.features[0]) - 1))
    experiment.claim(
        "Lemma 1 holds", max(errors) < 1e-5, f"{len(errors)} gradients agree to {max(errors):.0e}"
    )


def lemma_2(experiment: Experiment) -> None:
    """Everyone's equilibrium precision is positive."""
    precision = ZERO_ROW.equilibrium().precisions[1]
    experiment.claim(
        "Lemma 2 fails",
        meets_theorem_4(ZERO_ROW) and precision < 1e-9,
        f"a person whose features are all zero chooses precision {precision:g}",
    )


def lemma_3(experiment: Experiment) -> pd.DataFrame:
    """The optimum asks each person for between 1 and √n times their equilibrium precision."""
    games = {"too much": TOO_MUCH, "too little": TOO_LITTLE}
    ratios = {
        n: g.social_optimum().precisions / g.equilibrium().precisions for n, g in games.items()
    }
    most, least = ratios["too much"].max(), ratios["too little"].min()
    experiment.claim(
        "Lemma 3 fails from above",
        meets_theorem_4(TOO_MUCH) and most > np.sqrt(3) + CLEAR,
        f"one person's ratio is {most:.4f}, above √3 = {np.sqrt(3):.4f}",
    )
    experiment.claim(
        "Lemma 3 fails from below",
        meets_theorem_4(TOO_LITTLE) and least < 1 - CLEAR,
        f"one person's ratio is {least:.4f}, below 1",
    )
    frame = pd.DataFrame(ratios).assign(person=["1", "2", "3"])
    return frame.melt("person", var_name="game", value_name="ratio")


def lemma_4(experiment: Experiment) -> None:
    """With nobody at a bound, df/da = ½·Σλᵢ·c''(λᵢ)·dλᵢ/da + a·tr(D'Λ⁻¹D). Here c'' = 2·scale."""
    errors = []
    for _ in range(experiment.size(50, small=3)):
        game = power_game(experiment.rng, 8, 3, 2, inherent_variance=NO_CAP)
        offsets, a = random_offsets(experiment.rng, game, 1), experiment.rng.uniform(0.2, 1)
        below, at, above = (under_offsets(game, (a + step) * offsets) for step in (-STEP, 0, STEP))
        drift = (above.precisions - below.precisions) / (2 * STEP)
        formula = game.cost.scale * at.precisions @ drift + a * np.sum(offsets.T**2 / at.precisions)
        errors.append(
            abs((above.estimation_cost - below.estimation_cost) / (2 * STEP) / formula - 1)
        )
    experiment.claim(
        "Lemma 4 holds where no bound binds",
        max(errors) < 1e-4,
        f"{len(errors)} derivatives agree to {max(errors):.0e}",
    )


def lemma_5(experiment: Experiment) -> pd.DataFrame:
    """Nobody's precision falls along the path from GLS to GLS + D."""
    steps = np.linspace(0, 1, experiment.size(21, small=6))
    path = np.array([under_offsets(CROWDED_OUT, [[0.1 * a], [-0.1 * a]]).precisions for a in steps])
    experiment.claim(
        "Lemma 5 fails",
        path[-1, 0] < path[0, 0] - CLEAR,
        f"under the offset ±0.1, one precision falls from {path[0, 0]:.4f} to {path[-1, 0]:.4f}",
    )
    frame = pd.DataFrame(path - path[0], columns=["cost λ²", "cost 10λ²"]).assign(a=steps)
    return frame.melt("a", var_name="person", value_name="change")


def run(experiment: Experiment) -> None:
    lemma_1(experiment)
    lemma_2(experiment)
    ratios = lemma_3(experiment)
    lemma_4(experiment)
    path = lemma_5(experiment)
    experiment.table(ratios, "3")
    experiment.table(path, "5")

    left, right = experiment.panels(2)
    left.axhspan(1, np.sqrt(3), color="grey", alpha=0.15, lw=0)
    sns.stripplot(ratios, x="game", y="ratio", hue="person", dodge=True, jitter=0, s=8, ax=left)
    left.set(
        xlabel="the game in which the optimum asks one person for",
        ylabel="optimal / equilibrium precision",
    )
    left.set_title("Lemma 3 says that everyone is in the band")
    sns.lineplot(path, x="a", y="change", hue="person", style="person", ax=right)
    right.axhline(0, color="black", lw=1)
    right.set(xlabel="a, in GLS + a·D with D = ±0.1", ylabel="change in equilibrium precision")
    right.set_title("Lemma 5 says that nobody's precision falls")


if __name__ == "__main__":
    main(run)
