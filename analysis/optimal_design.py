"""With equal linear costs, people share out precision as an optimal design would."""

import numpy as np
import pandas as pd
import seaborn as sns

import noisegame as ng
from _games import NO_CAP, features
from experiment import Experiment, main


def shares_of(table: np.ndarray, exponent: float = 1) -> np.ndarray:
    game = ng.Game(table, cost=ng.PowerCost(1, exponent), inherent_variance=NO_CAP)
    precisions = game.equilibrium().precisions
    return precisions / precisions.sum()


def a_efficiency(table: np.ndarray, shares: np.ndarray) -> float:
    """Return tr(V) / max x'V²x, which by the equivalence theorem is 1 just for the best design."""
    covariance = np.linalg.inv(table.T * shares @ table)
    return np.trace(covariance) / np.sum((table @ covariance) ** 2, axis=1).max()


def check_uncertain_features(experiment: Experiment) -> None:
    """People know only how common each type is. The design does not depend on that."""
    # With a cap, a type can be too rare to give its third even by answering honestly.
    game = ng.Scenario.load("optimal_design").game().replace(inherent_variance=NO_CAP)
    chances = experiment.rng.dirichlet(np.full(5, 5.0), experiment.size(50, small=3))
    worst = 0.0
    for counts in (game.counts, *(game.counts.sum() * chances)):
        totals = counts * game.replace(counts=counts).equilibrium().precisions
        worst = max(worst, np.abs(totals / totals.sum() - np.array([1, 0, 1, 0, 1]) / 3).max())
    experiment.claim(
        "Under the determinant and with no cap, the types at −1, 0, 1 give ⅓ each, however rare",
        worst < 1e-6,
        f"largest difference {worst:.1e}, in {len(chances) + 1} populations",
    )


def run(experiment: Experiment) -> None:
    check_uncertain_features(experiment)
    points = np.linspace(-1, 1, 21)
    quadratic = np.vander(points, 3, increasing=True)
    shares = {f"k = {k:g}": shares_of(quadratic, k) for k in (1, 1.2, 2)}
    known = np.zeros(21)
    known[[0, 10, 20]] = 0.25, 0.5, 0.25
    error = np.abs(shares["k = 1"] - known).max()
    experiment.claim(
        "Quadratic regression on [−1, 1] gets shares ¼, ½, ¼ at −1, 0, 1",
        error < 1e-6,
        f"largest difference {error:.1e}",
    )

    rows = []
    for index in range(experiment.size(100, small=5)):
        table = features(experiment.rng, 100, int(experiment.rng.integers(2, 7)))
        rows += [
            {"game": index, "exponent": k, "efficiency": a_efficiency(table, shares_of(table, k))}
            for k in (1, 1.01, 1.1, 1.5, 2)
        ]
    games = pd.DataFrame(rows)
    linear, curved = games[games.exponent == 1], games[games.exponent == 2]
    experiment.claim(
        "On random features the shares meet the equivalence theorem's test",
        linear.efficiency.min() > 1 - 1e-6,
        f"{len(linear)} designs fall short of 1 by at most {1 - linear.efficiency.min():.1e}",
    )
    experiment.claim(
        "With quadratic costs they do not",
        curved.efficiency.max() < 0.9,
        f"the test gives at most {curved.efficiency.max():.3f}",
    )

    by_point = pd.DataFrame(shares).assign(x=points).melt("x", var_name="cost", value_name="share")
    experiment.table(by_point)
    experiment.table(games, "random")
    left, right = experiment.panels(2)
    sns.lineplot(by_point, x="x", y="share", hue="cost", style="cost", markers=True, ax=left)
    left.scatter([-1, 0, 1], known[known > 0], s=150, fc="none", ec="black", label="A-optimal")
    left.set(ylabel="share of all precision", title="Quadratic regression, with exponent k")
    left.legend()
    sns.boxplot(games, x="exponent", y="efficiency", whis=(0, 100), fill=False, ax=right)
    right.set(ylabel="tr(V) / max x'V²x", title="Random features: 1 is A-optimal")


if __name__ == "__main__":
    main(run)
