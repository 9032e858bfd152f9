"""What each behaviour, and each share of it, does to the estimate's error.

People start at random, and those who do not have the behaviour best-respond. The error is the
estimation cost over the second half of play, as a multiple of that at the equilibrium.
"""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.ticker import PercentFormatter

import noisegame as ng
from experiment import Experiment, main
from noisegame.behaviours import Honest, Imitator, Learner, Logit, Reciprocator

KINDS = {
    "Honest": Honest,
    "Logit": Logit,
    "Imitator": Imitator,
    "Reciprocator, 0.9": partial(Reciprocator, ratio=0.9),
    "Learner": Learner,
}
FLOOR = 0.01  # so that an estimate exists even where everyone gives the least they can


def play(game: ng.Game, kind: object, share: float, rounds: int, seed: int) -> dict[str, float]:
    model = ng.Simulation(
        game, contributor={kind: share}, start="random", engine="arrays", rng=seed
    )
    run, nash = model.run(rounds), game.equilibrium()
    late = run.history.tail(rounds // 2 if run.outcome == "max_rounds" else 1)
    rest = run.people["behaviour"] == "best_response"
    return {
        "error": late["estimation_cost"].mean() / nash.estimation_cost,
        "kept": late["mean_kept"].mean(),
        "kept_by_the_rest": (run.people["kept"] / nash.kept)[rest].mean(),
    }


def measure(experiment: Experiment, game: ng.Game) -> pd.DataFrame:
    shares = experiment.size([0, 0.1, 0.25, 0.5, 0.75, 0.9, 1], small=[0, 0.5, 1])
    seeds = experiment.rng.integers(2**32, size=experiment.size(10, small=2)).tolist()
    rounds = experiment.size(200, small=60)
    return pd.DataFrame(
        {"behaviour": name, "share": share, "seed": seed}
        | play(game, KINDS[name], share, rounds, seed)
        for name, share, seed in product(KINDS, shares, seeds)
    )


def check(experiment: Experiment, runs: pd.DataFrame, game: ng.Game) -> None:
    means = runs.groupby(["behaviour", "share"]).mean()
    error = means["error"].unstack("behaviour")

    def span(name: str) -> str:
        return f"{error[name][0.5]:.3g} times with half, and {error[name][1]:.3g} with everyone"

    experiment.claim(
        "Every further honest person lowers the error",
        error["Honest"].is_monotonic_decreasing,
        span("Honest"),
    )
    rest = means["kept_by_the_rest"]["Honest"][0.5]
    experiment.claim(
        "Honest people let the rest give less",
        rest < 0.5,
        f"beside half who are honest, {rest:.0%} of what they give at the equilibrium",
    )
    for name, statement in (
        ("Imitator", "Imitation spreads free-riding"),
        ("Reciprocator, 0.9", "Giving a little less than others do raises the error"),
    ):
        experiment.claim(statement, 1 < error[name][0.5] < error[name][1], span(name))
    for name, most in (("Logit", 0.1), ("Learner", 0.03)):
        experiment.claim(
            f"{name} play leaves the error within {most:.0%} of the equilibrium's",
            (error[name] - 1).abs().max() < most,
            span(name),
        )
    kept = ng.Simulation(game, contributor=Learner, rng=experiment.seed).run(500).people["kept"]
    ratio = kept.mean() / game.equilibrium().kept.mean()
    experiment.claim(
        "After 500 rounds, learners' mean share is within 10% of the equilibrium's",
        abs(ratio - 1) < 0.1,
        f"{ratio:.4f} times it",
    )


def draw(experiment: Experiment, runs: pd.DataFrame) -> None:
    left, right = experiment.panels(2)
    lines = {"x": "share", "hue": "behaviour", "style": "behaviour", "markers": True}
    sns.lineplot(runs, y="error", errorbar=("se", 1.96), ax=left, **lines)
    sns.lineplot(runs, y="kept", errorbar=("se", 1.96), legend=False, ax=right, **lines)
    left.set(yscale="log", ylabel="multiple of the equilibrium's", title="The estimate's error")
    left.yaxis.set_major_formatter("{x:g}")
    right.set(yscale="log", ylabel="mean share of precision kept", title="What people give")
    right.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    for axes in (left, right):
        axes.set(xlabel="share of people who have the behaviour", xticks=np.linspace(0, 1, 5))
        axes.xaxis.set_major_formatter(PercentFormatter(1))


def run(experiment: Experiment) -> None:
    settings = {"seed": experiment.seed, "data.synthetic.size": experiment.size(100, small=30)}
    game = ng.Scenario.load("free_riding", settings=settings).game().replace(min_kept=FLOOR)
    runs = measure(experiment, game)
    check(experiment, runs, game)
    experiment.table(runs)
    draw(experiment, runs)


if __name__ == "__main__":
    main(run)
