"""Noise added once by a trusted analyst, against noise added by everyone, at the same guarantee.

Locally, each person adds Gaussian noise of standard deviation s. A trusted analyst fits the honest
answers and adds N(0, s²h(X'X)⁻¹), h being the largest leverage. The error is the mean squared
error of the fitted values, so that it does not depend on the features' units.
"""

import numpy as np
import pandas as pd
import seaborn as sns
from numpy.typing import NDArray

import noisegame as ng
from experiment import Experiment, main

WIDTH = 6.0  # of the answers' public range
MU = 1.0  # the guarantee, as WIDTH / s: ε = 4.89 at δ = 1e-6
NOISE_SD = WIDTH / MU
BETA = np.array([0.0, 0.8, -0.5, 0.3])
HALF_SPREAD = 1.4  # of the answers about the line, so that they stay within ±WIDTH / 2
INHERENT_VARIANCE = HALF_SPREAD**2 / 3


def simulated_errors(
    features: NDArray, central_covariance: NDArray, replicates: int, rng: np.random.Generator
) -> dict[str, NDArray]:
    people = len(features)
    weights, gram = np.linalg.pinv(features), features.T @ features / people
    honest, local = np.empty((2, replicates, len(BETA)))
    for replicate in range(replicates):
        answers = features @ BETA + rng.uniform(-HALF_SPREAD, HALF_SPREAD, people)
        honest[replicate] = weights @ answers
        local[replicate] = weights @ (answers + rng.normal(0, NOISE_SD, people))
    central = honest + rng.multivariate_normal(0 * BETA, central_covariance, replicates)
    estimates = {"No privacy": honest, "Local noise": local, "Trusted analyst": central}
    return {name: ((e - BETA) @ gram * (e - BETA)).sum(axis=1) for name, e in estimates.items()}


def compare(people: int, replicates: int, rng: np.random.Generator) -> list[dict[str, object]]:
    features = np.column_stack([np.ones(people), rng.uniform(-1, 1, (people, len(BETA) - 1))])
    inverse_gram = np.linalg.inv(features.T @ features)
    influence = features @ inverse_gram  # how one unit of each answer moves the estimate
    leverage = (influence * features).sum(axis=1).max()
    covariance = NOISE_SD**2 * leverage * inverse_gram
    # A Gaussian mechanism's μ is the largest shift, measured in the noise's own metric.
    shifts = (influence * np.linalg.solve(covariance, influence.T).T).sum(axis=1)

    game = ng.Game(
        features,
        cost=ng.PowerCost(scale=1.0, exponent=2),
        inherent_variance=INHERENT_VARIANCE,
        criterion="prediction",
    )
    honest, local = (
        game.evaluate(np.full(people, 1 / (INHERENT_VARIANCE + added))).estimation_cost
        for added in (0, NOISE_SD**2)
    )
    central = honest + leverage * (local - honest)
    exact = {"No privacy": honest, "Local noise": local, "Trusted analyst": central}
    return [
        {
            "people": people,
            "method": method,
            "error": errors.mean(),
            "error_mcse": errors.std(ddof=1) / np.sqrt(replicates),
            "exact_error": exact[method],
            "exact_added_error": exact[method] - honest,
            "central_mu": WIDTH * np.sqrt(shifts.max()),
        }
        for method, errors in simulated_errors(features, covariance, replicates, rng).items()
    ]


def run(experiment: Experiment) -> None:
    sizes = experiment.size([100, 300, 1000, 3000, 10_000, 30_000, 100_000], small=[100, 3000])
    replicates = experiment.size(1000, small=400)
    frame = pd.DataFrame([row for n in sizes for row in compare(n, replicates, experiment.rng)])
    experiment.table(frame)

    total, added = experiment.panels(2)
    private = frame[frame["method"] != "No privacy"]
    by_method = {"x": "people", "hue": "method", "hue_order": frame["method"].unique()}
    sns.lineplot(frame, y="exact_error", ax=total, **by_method)
    total.errorbar("people", "error", 1.96 * frame["error_mcse"], data=frame, fmt="k.")
    total.get_legend().set_title(None)
    sns.lineplot(private, y="exact_added_error", marker="o", legend=False, ax=added, **by_method)
    for axes, title in [(total, "Error: exact, and simulated"), (added, "What the noise adds")]:
        axes.set(title=title, xscale="log", yscale="log")
        axes.set(xlabel="People", ylabel="Mean squared error of the fit")

    experiment.claim(
        "The trusted analyst gives everyone the guarantee of the local noise",
        np.allclose(frame["central_mu"], MU),
        f"the least protected person has μ = {frame['central_mu'].max():.6f}, against {MU:g}",
    )
    distance = ((frame["error"] - frame["exact_error"]) / frame["error_mcse"]).abs().max()
    experiment.claim(
        "The trusted analyst adds h times the error of local noise",
        distance < 4,
        f"simulated errors are within {distance:.1f} Monte Carlo standard errors of the exact ones",
    )
    for method, power in [("Local noise", -1), ("Trusted analyst", -2)]:
        rows = frame[frame["method"] == method]
        slope = np.polyfit(np.log(rows["people"]), np.log(rows["exact_added_error"]), 1)[0]
        experiment.claim(
            f"{method}: the added error falls as n^{power}",
            abs(slope - power) < 0.15,
            f"the fitted power is {slope:.2f}",
        )


if __name__ == "__main__":
    main(run)
