"""The best minimum precision for a mean, after Chessa, Grossklags and Loiseau."""

from itertools import product

import numpy as np
import pandas as pd
import seaborn as sns

import noisegame as ng
from experiment import Experiment, main

KEPT = 0.25  # with no minimum


def highest_accepted(people: int, exponent: float) -> float:
    return KEPT * (exponent * people / (people - 1)) ** (1 / (exponent + 1))


def play(people: int, exponent: float, minimum: float) -> dict[str, float]:
    settings = {"data.synthetic.size": people, "cost.exponent": exponent, "cost.mean_kept": KEPT}
    settings |= {"policy.refusable_min_kept": minimum}
    model = ng.Scenario.load("minimum_precision", settings=settings).simulation()
    kept = model.run().precisions * model.game.inherent_variance
    return {"leave": np.mean(kept == 0), "variance": KEPT * people / kept.sum()}


def run(experiment: Experiment) -> None:
    sizes = experiment.size([10, 100, 1000], small=[100])
    factors = experiment.size([0.8, 0.9, 0.999, 1.01, 1.1, 1.3, 1.6, 2], small=[0.999, 1.1])
    rows = []
    for people, k, factor in product(sizes, (1.5, 2, 4), factors):
        minimum = factor * highest_accepted(people, k)
        cell = {"people": people, "exponent": k, "factor": factor, "minimum": minimum}
        rows.append(cell | play(people, k, minimum))
    frame = pd.DataFrame(rows)
    experiment.table(frame)

    below, above = frame[frame.factor < 1], frame[frame.factor > 1]
    error = (below.variance * np.maximum(below.minimum / KEPT, 1) - 1).abs().max()
    experiment.claim(
        "Up to λ*·(kn/(n−1))^(1/(k+1)) all accept a minimum η, and the variance falls by η/λ*",
        (below.leave == 0).all() and error < 1e-4,
        f"in {len(below)} games, to {error:.0e}",
    )
    experiment.claim(
        "Above it people leave",
        (above.leave > 0).all(),
        f"{above.leave.min():.1%} to {above.leave.max():.0%} do, in {len(above)} games",
    )

    shown = frame[frame.people == 100].assign(k=lambda part: part.exponent.astype(str))
    labels = {"variance": "variance, over that with no minimum", "leave": "share who leave"}
    for axes, (measure, label) in zip(experiment.panels(2), labels.items(), strict=True):
        sns.lineplot(shown, x="minimum", y=measure, hue="k", style="k", markers=True, ax=axes)
        axes.set(xlabel="minimum share kept", ylabel=label, title="100 people, with exponent k")


if __name__ == "__main__":
    main(run)
