"""The equilibrium's error against the number of people: n^(−q(k−1)/(k+q)), in place of n^−q."""

from itertools import product

import numpy as np
import pandas as pd
import seaborn as sns

import noisegame as ng
from _games import DEGREES, NO_CAP, identical_people, power_game
from experiment import Experiment, main

EXPONENTS = (1, 1.5, 2, 4)
FIRST_PEOPLE = 10


def growing(experiment: Experiment) -> pd.DataFrame:
    """Return the error of populations that grow by copying, and by drawing fresh people."""
    rng, rows = experiment.rng, []
    copies = experiment.size([1, 3, 10, 30, 100, 300, 1000, 3000], small=[1, 10, 100, 1000])
    for criterion, k in product(DEGREES, EXPONENTS):
        options = {"criterion": criterion, "inherent_variance": NO_CAP}
        first = power_game(rng, FIRST_PEOPLE, 3, k, **options)
        for count in copies:
            people = count * FIRST_PEOPLE
            games = {"copies": first.replace(counts=count)}
            if people >= 100:  # bounded features: else ever rarer extremes keep helping
                table = np.column_stack([np.ones(people), rng.uniform(-1, 1, people)])
                games["fresh"] = ng.Game(table, cost=ng.PowerCost(1, k), **options)
            rows += [
                {"criterion": criterion, "exponent": k, "growth": growth, "people": people}
                | {"error": game.equilibrium().estimation_cost}
                for growth, game in games.items()
            ]
    return pd.DataFrame(rows)


def slopes_of(errors: pd.DataFrame) -> pd.DataFrame:
    groups = errors.groupby(["criterion", "exponent", "growth"], sort=False)[["people", "error"]]
    fits = groups.apply(lambda part: np.polyfit(np.log(part.people), np.log(part.error), 1)[0])
    slopes = fits.rename("fitted").reset_index()
    q, k = slopes.criterion.map(DEGREES), slopes.exponent
    return slopes.assign(predicted=-q * (k - 1) / (k + q))


def linear_plateau(experiment: Experiment) -> pd.DataFrame:
    """Identical people with cost λ/2500 all sit at the cap until there are 50 of them."""
    sizes = experiment.size([2, 5, 10, 20, 30, 49, 51, 100, 300, 1000], small=[2, 49, 51, 1000])
    solutions = [identical_people(n, ng.PowerCost(1 / 2500, 1)).equilibrium() for n in sizes]
    frame = pd.DataFrame(
        {
            "people": sizes,
            "error": [solution.estimation_cost for solution in solutions],
            "mean_kept": [solution.kept.mean() for solution in solutions],
        }
    )
    honest = frame.mean_kept > 1 - 1e-8
    error = np.abs(frame.error * np.minimum(frame.people, 50) - 1).max()
    experiment.claim(
        "With linear costs, more people stop helping once they leave the cap",
        error < 1e-8 and (honest == (frame.people < 50)).all(),
        f"the error is 1/min(n, 50) to {error:.0e}",
    )
    return frame


def check_the_scenario(experiment: Experiment) -> None:
    """The built-in `slower_rate` shows the same slopes, for a mean."""
    settings = {
        "study.replicates": 2,
        "sweep": {"data.people": [100, 10_000], "cost.exponent": [1, 2, 4]},
    }
    results = ng.study(ng.Scenario.load("slower_rate", settings=settings)).results
    variance = results.pivot(index="cost.exponent", columns="data.people", values="exact_se") ** 2
    k = variance.index.to_numpy()
    worst = np.abs(np.log(variance[10_000] / variance[100]) / np.log(100) + (k - 1) / (k + 1)).max()
    experiment.claim(
        "The slower_rate scenario has the slope −(k−1)/(k+1)", worst < 1e-6, f"to {worst:.0e}"
    )


def run(experiment: Experiment) -> None:
    check_the_scenario(experiment)
    errors = growing(experiment)
    slopes = slopes_of(errors)
    experiment.table(errors)
    experiment.table(slopes, "slopes")
    for growth, people, tolerance in (("copies", "copied", 1e-8), ("fresh", "fresh random", 0.1)):
        part = slopes[slopes.growth == growth]
        worst = (part.fitted - part.predicted).abs().max()
        experiment.claim(
            f"With {people} people, the slope is −q(k−1)/(k+q) to {tolerance:g}",
            worst < tolerance,
            f"{len(part)} fitted slopes differ from it by at most {worst:.1e}",
        )
    plateau = linear_plateau(experiment)
    experiment.table(plateau, "plateau")

    *by_criterion, right = experiment.panels(3)
    shown = errors.merge(slopes).query("growth == 'fresh'")
    shown["line"] = [
        f"k = {row.exponent:g}: {row.fitted:+.3f} ({row.predicted + 0:+.3f})"
        for row in shown.itertuples()
    ]
    for axes, criterion in zip(by_criterion, DEGREES, strict=True):
        part = shown[shown.criterion == criterion]
        sns.lineplot(part, x="people", y="error", hue="line", style="line", markers=True, ax=axes)
        axes.set(xscale="log", yscale="log", ylabel="estimation cost")
        axes.set_title(f"{criterion}, fresh random people")
        axes.legend(title="fitted slope (predicted)", fontsize="small", loc="lower left")
    sns.lineplot(plateau, x="people", y="error", marker="o", label="strategic", ax=right)
    right.plot(plateau.people, 1 / plateau.people, color="grey", ls="--", label="honest")
    right.set(xscale="log", yscale="log", ylabel="estimation cost")
    right.set_title("Linear costs: people leave the cap at n = 50")
    right.legend()


if __name__ == "__main__":
    main(run)
