"""Does public data help the analyst, or do people just give less?"""

import numpy as np
import pandas as pd
import seaborn as sns
from scipy.optimize import brentq

import noisegame as ng
from _games import features
from experiment import Experiment, main

PEOPLE, ALONE = 200, 50.0  # with no public data, their reports are worth 50 honest answers
EXPONENTS = (1, 1.2, 2, 4)


def scale_of(k: float) -> float:
    return 1 / (k * (ALONE / PEOPLE) ** (k - 1) * ALONE**2)


def closed_form(k: float, public: float) -> float:
    """Return nλ, where ckλ^(k−1) = 1/(P + nλ)²."""
    if k == 1:
        return max(ALONE - public, 0)
    return brentq(lambda z: (z / ALONE) ** (k - 1) * ((public + z) / ALONE) ** 2 - 1, 0, 2 * ALONE)


def of_a_mean(experiment: Experiment) -> pd.DataFrame:
    rows = []
    for k in EXPONENTS:
        game = ng.Game(np.ones((PEOPLE, 1)), cost=ng.PowerCost(scale_of(k), k))
        for public in np.linspace(0, 100, experiment.size(41, small=6)):
            nash = game.replace(prior_precision=public).equilibrium()
            rows.append((k, public, nash.precisions.sum(), closed_form(k, public)))
    frame = pd.DataFrame(rows, columns=["exponent", "public", "private", "closed_form"])
    frame["total"] = frame.public + frame.private
    error = (frame.private - frame.closed_form).abs().max()
    experiment.claim("A mean meets its closed form", error < 1e-5, f"to within {error:.1e}")
    linear = frame[(frame.exponent == 1) & (frame.public <= ALONE)]
    experiment.claim(
        "With linear costs, public data does not help until people give nothing",
        np.allclose(linear.total, ALONE),
        f"the estimate is worth {linear.total.min():.4f} to {linear.total.max():.4f} answers",
    )
    return frame


def check_regressions(experiment: Experiment) -> None:
    """With one exponent k and no bound binding, the first public data is worth (k−1)/(k+1)."""
    rng, misses, games = experiment.rng, [], experiment.size(100, small=4)
    for _ in range(games):
        X, k = features(rng, 60, int(rng.integers(2, 6))), rng.uniform(1.3, 4)
        game = ng.Game(X, cost=ng.PowerCost(rng.lognormal(4, 1, 60), k), criterion="prediction")
        alone = game.equilibrium()
        nash = game.replace(prior_precision=1e-4 * np.linalg.inv(alone.covariance)).equilibrium()
        helped = (alone.estimation_cost / nash.estimation_cost - 1) / 1e-4
        misses.append(abs(helped - (k - 1) / (k + 1)))
    experiment.claim(
        "In a regression, (k − 1)/(k + 1) of the first public data survives people's response",
        max(misses) < 1e-3,
        f"largest difference {max(misses):.1e}, in {games} games",
    )


def check_coverage(experiment: Experiment) -> None:
    replicates = experiment.size(20_000, small=500)
    X = features(experiment.rng, 40, 4)
    found = []
    for people in (2, 40):
        game = ng.Game(X[:people], cost=ng.PowerCost(0.1, 2), prior_precision=X.T @ X / 4)
        result = ng.monte_carlo(game, beta=[1, 2, 3, 4], replicates=replicates, rng=experiment.rng)
        found += list(result.summary["coverage"])
    experiment.claim(
        "Intervals with a prior cover 95%, also with fewer people than coefficients",
        np.abs(np.array(found) - 0.95).max() < 4 * np.sqrt(0.95 * 0.05 / replicates),
        f"{min(found):.1%} to {max(found):.1%}, in {replicates:,} replicates",
    )


def of_waves(experiment: Experiment) -> pd.DataFrame:
    rows = []
    for k in (1, 2):
        game = ng.Game(np.ones((50, 1)), cost=ng.PowerCost(0.01, k))
        model = ng.Simulation(game, engine="arrays", rng=experiment.rng)
        for wave in range(1, 16):
            rows.append((k, wave, model.run().history["estimation_cost"].iloc[-1]))
            model.new_wave(drift=0.01)
    frame = pd.DataFrame(rows, columns=["exponent", "wave", "variance"])
    linear, curved = (frame.variance[frame.exponent == k].to_numpy() for k in (1, 2))
    steady = brentq(lambda v: 1 / v - 1 / (v + 0.01) - 50 * v**2 / 0.02, 1e-3, 1)
    experiment.claim(
        "Waves lower the variance to its fixed point, and with linear costs not at all",
        abs(curved[-1] / steady - 1) < 1e-3 and np.allclose(linear, 0.1, rtol=1e-3),
        f"{curved[0]:.6f} to {curved[-1]:.6f}, and {linear[0]:.6f} to {linear[-1]:.6f}",
    )
    return frame


def run(experiment: Experiment) -> None:
    mean = of_a_mean(experiment)
    check_regressions(experiment)
    check_coverage(experiment)
    waves = of_waves(experiment)
    experiment.table(mean)
    experiment.table(waves, "waves")

    given, total, later = experiment.panels(3)
    colours = dict(zip(map(str, map(float, EXPONENTS)), sns.color_palette(), strict=False))
    mean, waves = (each.assign(k=each.exponent.astype(float).astype(str)) for each in (mean, waves))
    public = "public data, in honest answers"
    sns.lineplot(mean, x="public", y="private", hue="k", palette=colours, ax=given)
    given.set(xlabel=public, ylabel="reports, in honest answers", title="People give less")
    sns.lineplot(mean, x="public", y="total", hue="k", palette=colours, ax=total)
    total.plot([0, 100], [ALONE, ALONE + 100], "k:", label="no response")
    total.set(xlabel=public, ylabel="estimate, in honest answers", title="So it helps less")
    total.legend(title="k")
    sns.lineplot(waves, x="wave", y="variance", hue="k", palette=colours, marker="o", ax=later)
    later.set(ylim=(0, None), title="Each wave is the next one's prior")


if __name__ == "__main__":
    main(run)
