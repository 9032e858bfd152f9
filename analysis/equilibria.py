"""Theorems 1 and 5: one non-trivial equilibrium from every start, and the trivial ones."""

import numpy as np
import pandas as pd
import seaborn as sns

import noisegame as ng
from _games import DEGREES, power_game, random_offsets
from experiment import Experiment, main

PEOPLE, COEFFICIENTS = 20, 4
SAME_POINT = 1e-3  # a certified potential still leaves the precisions this loose


def play(game: ng.Game, start: np.ndarray, rng: np.random.Generator) -> ng.Simulation:
    model = ng.Simulation(game, start=start, rng=rng, engine="arrays")
    model.run(max_rounds=500)
    return model


def many_starts(experiment: Experiment) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return where each run of best responses ends, and the paths of the first game's runs."""
    rng, ends, paths = experiment.rng, [], []
    for index in range(experiment.size(10, small=2)):
        exponents, criterion = rng.choice([1.5, 2, 3], PEOPLE), list(DEGREES)[index % 2]
        base = power_game(rng, PEOPLE, COEFFICIENTS, exponents, criterion=criterion)
        offset = ng.Estimator.offset(random_offsets(rng, base, 0.5))
        for name, estimator in {"GLS": "gls", "GLS + D": offset, "OLS": "ols"}.items():
            game = base.replace(estimator=estimator)
            for start in range(experiment.size(12, small=3)):
                model = play(game, 10 ** rng.uniform(-4, 0, PEOPLE), rng)
                labels = {"game": index, "estimator": name, "start": start}
                distance = np.abs(model.precisions - game.equilibrium().precisions).max()
                ends.append(labels | {"outcome": model.outcome, "distance": distance})
                if index == 1:  # under Frobenius, people interact even when weights are fixed
                    paths.append(model.history[["round", "distance"]].assign(**labels))
    return pd.DataFrame(ends), pd.concat(paths)


def from_silence(experiment: Experiment) -> pd.DataFrame:
    """Start everyone as low as they may go, with a floor or with some people always honest."""
    rules = {f"{count} honest": np.arange(PEOPLE) < count for count in range(COEFFICIENTS + 1)}
    rules["floor 0.001"] = np.full(PEOPLE, 0.001)
    rows = []
    for index in range(experiment.size(20, small=2)):
        base = power_game(experiment.rng, PEOPLE, COEFFICIENTS, 2)
        for rule, floor in rules.items():
            least = floor.astype(float)
            model = play(base.replace(min_kept=least), least, experiment.rng)
            rows.append({"game": index, "rule": rule, "outcome": model.outcome})
    return pd.DataFrame(rows)


def linear_twins(experiment: Experiment) -> None:
    game = ng.Game([[1], [1]], cost=ng.PowerCost(4, 1))
    left, right = game.evaluate([0.5, 0]), game.evaluate([0.1, 0.4])
    experiment.claim(
        "Linear costs, which Theorem 1 excludes, can leave many equilibria with one cost",
        left.certified and right.certified and np.isclose(left.potential, right.potential),
        f"twins at (0.5, 0) and (0.1, 0.4) have gaps {left.relative_gap:.0e} and "
        f"{right.relative_gap:.0e}",
    )


def run(experiment: Experiment) -> None:
    ends, paths = many_starts(experiment)
    silence = from_silence(experiment)
    experiment.table(ends)
    experiment.table(silence, "trivial")

    by_theorem = {"1 (GLS)": ends.estimator == "GLS", "5 (GLS + D)": ends.estimator == "GLS + D"}
    for theorem, chosen in (by_theorem | {"5, for OLS too": ends.estimator == "OLS"}).items():
        runs = ends[chosen]
        experiment.claim(
            f"Theorem {theorem}: every start leads to the same equilibrium",
            (runs.outcome == "converged").all() and runs.distance.max() < SAME_POINT,
            f"{len(runs)} runs end within {runs.distance.max():.1e} of the solver's precisions",
        )
    linear_twins(experiment)
    # With d − 1 honest people, one more person's move is enough for an estimate.
    too_few = silence.rule.isin([f"{count} honest" for count in range(COEFFICIENTS - 1)])
    for statement, outcomes, expected in (
        (
            "Silence is an equilibrium below d − 1 honest people",
            silence.outcome[too_few],
            "trivial",
        ),
        ("A floor, or d − 1 honest people, removes it", silence.outcome[~too_few], "converged"),
    ):
        met = outcomes == expected
        experiment.claim(statement, met.all(), f"{met.sum()} of {len(met)} runs are {expected}")

    left, right = experiment.panels(2)
    sns.lineplot(
        paths,
        x="round",
        y="distance",
        hue="estimator",
        units="start",
        estimator=None,
        lw=1,
        ax=left,
    )
    left.set(yscale="log", ylabel="distance from the equilibrium", title="Random starts, one end")
    left.xaxis.get_major_locator().set_params(integer=True)
    right.xaxis.get_major_locator().set_params(integer=True, steps=[1, 2, 5, 10])
    colours = {"trivial": "grey", "converged": "C0", "settled": "C1", "max_rounds": "C3"}
    bars = {"multiple": "stack", "shrink": 0.7, "alpha": 1, "palette": colours}
    sns.histplot(silence, y="rule", hue="outcome", ax=right, **bars)
    right.set(xlabel="games", ylabel="", title=f"From silence, with {COEFFICIENTS} coefficients")
    sns.move_legend(right, "upper left", bbox_to_anchor=(1, 1))


if __name__ == "__main__":
    main(run)
