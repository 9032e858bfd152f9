"""Noisy answers clipped to the questionnaire's scale: slopes shrink, however many answer."""

import numpy as np
from numpy.typing import NDArray
from scipy.stats import norm

import noisegame as ng
from _studies import CHANCE, claim_agreement, draw, errors_from, frame_coverage, studied
from experiment import Experiment, main

KEPT, PEOPLE = "cost.mean_kept", "data.synthetic.size"
LOWEST, HIGHEST = 1, 7


def exact_bias(game: ng.Game, truth: NDArray) -> NDArray:
    """GLS is linear, so its mean is its fit to the means of the censored normal reports."""
    features, precisions = game.features, game.equilibrium().precisions
    means, sd = features @ truth, precisions**-0.5

    def mean_excess_over(bound: float) -> NDArray:
        z = (means - bound) / sd
        return sd * (z * norm.cdf(z) + norm.pdf(z))

    clipped = LOWEST + mean_excess_over(LOWEST) - mean_excess_over(HIGHEST)
    return np.linalg.lstsq(features / sd[:, None], clipped / sd)[0] - truth


def run(experiment: Experiment) -> None:
    settings = {
        "violations.clip_reports": [LOWEST, HIGHEST],
        "study.replicates": experiment.size(10_000, small=300),
        f"sweep.{KEPT}": experiment.size([0.05, 0.1, 0.25, 0.5, 0.9], small=[0.1, 0.25, 0.9]),
        f"sweep.{PEOPLE}": [500, 5000],
    }
    scenario, results = studied(experiment, settings)
    for (kept, people), rows in results.groupby([KEPT, PEOPLE]):
        game = scenario.with_settings({KEPT: kept, PEOPLE: people}).game()
        results.loc[rows.index, "exact_bias"] = exact_bias(game, rows.truth.to_numpy())
    experiment.table(results)
    claim_agreement(
        experiment, "The bias is that of a censored normal", results, "bias", results.exact_bias
    )
    slope = results[results.coefficient == "x1"]
    slope = slope.assign(lost=-slope.bias / slope.truth)
    few, many = (rows.set_index(KEPT) for _, rows in slope.groupby(PEOPLE))
    experiment.claim(
        "Clipping shrinks the slope, the more so the more noise people add",
        (errors_from(many, "bias", 0) < -CHANCE).all() and many.lost.is_monotonic_decreasing,
        f"it loses {many.lost.min():.1%} to {many.lost.max():.1%}",
    )
    fall = (few.coverage - many.coverage) / np.hypot(few.coverage_mcse, many.coverage_mcse)
    experiment.claim(
        "Ten times the people, keeping a quarter, leave the bias and lose the coverage",
        (many.exact_bias / few.exact_bias)[0.25] > 0.7 and fall[0.25] > CHANCE,
        f"the slope loses {few.lost[0.25]:.1%} and then {many.lost[0.25]:.1%}; coverage falls "
        f"from {few.coverage[0.25]:.1%} to {many.coverage[0.25]:.1%}",
    )

    left, right = experiment.panels(2)
    across = "mean share of precision kept"
    left.plot(slope[KEPT], slope.exact_bias, "k_", markersize=14, label="exact")
    for people, rows in slope.groupby(PEOPLE):
        draw(left, rows, KEPT, "bias", f"{people:,} people")
        draw(right, rows, KEPT, "coverage", f"{people:,} people")
    truth = slope.truth.iloc[0]
    left.set(xlabel=across, ylabel=f"bias of x1, whose truth is {truth:g}", title="Bias")
    frame_coverage(right, across)
    right.set_title("Coverage")


if __name__ == "__main__":
    main(run)
