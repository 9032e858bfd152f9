"""How fast best responses converge, by order and exponent; the simultaneous cycle and its cure."""

from itertools import product

import numpy as np
import pandas as pd
import seaborn as sns

import noisegame as ng
from _games import DEGREES, NO_CAP, identical_people, power_game
from experiment import Experiment, main

PEOPLE, COEFFICIENTS, MAX_ROUNDS = 30, 3, 600
IN_TURN = ("fixed", "shuffled")


def safe_damping(k: float) -> float:
    """Return half the limit of local stability under the trace, 2(k−1)/(k+1); for k = 1, 1/n."""
    return max((k - 1) / (k + 1), 1 / PEOPLE)


def rounds_to_converge(experiment: Experiment) -> pd.DataFrame:
    rng, rows = experiment.rng, []
    for index, k in product(range(experiment.size(12, small=2)), (1, 1.2, 1.5, 2, 3)):
        game = power_game(rng, PEOPLE, COEFFICIENTS, k)
        for order in (*IN_TURN, "simultaneous"):
            damping = None if order in IN_TURN else safe_damping(k)
            model = ng.Simulation(game, order=order, damping=damping, rng=rng, engine="arrays")
            run = model.run(experiment.size(MAX_ROUNDS, small=150))
            rows.append(
                {"game": index, "exponent": k, "order": order, "damping": damping}
                | {"rounds": len(run.history), "outcome": run.outcome}
                | {"largest_rise": run.history.potential.pct_change().max()}
            )
    return pd.DataFrame(rows)


def check_rounds(experiment: Experiment, runs: pd.DataFrame) -> None:
    in_turn = runs[runs.order.isin(IN_TURN)]
    timid = runs[runs.damping == 1 / PEOPLE]
    for moves, part in (("Moves in turn", in_turn), ("Simultaneous moves damped by 1/n", timid)):
        rise = part.largest_rise.max()
        experiment.claim(
            f"{moves} never raise the potential",
            rise < 1e-12,
            f"its largest relative change in {len(part)} runs is {rise:+.0e}",
        )
    curved, linear = in_turn[in_turn.exponent >= 1.5], in_turn[in_turn.exponent == 1]
    experiment.claim(
        "In turn, exponents of 1.5 or more converge within 50 rounds",
        (curved.outcome == "converged").all() and curved.rounds.max() <= 50,
        f"{curved.rounds.min()} to {curved.rounds.max()} rounds",
    )
    experiment.claim(
        "Linear costs take longer",
        linear.rounds.median() > curved.rounds.median(),
        f"a median of {linear.rounds.median():g} rounds against {curved.rounds.median():g}, "
        f"with {(linear.outcome != 'converged').sum()} of {len(linear)} runs stopped unfinished",
    )


def cycle_and_cure(experiment: Experiment) -> pd.DataFrame:
    """Return the paths of five identical people with cost λ², moving all at once."""
    game, runs = identical_people(5, ng.PowerCost(1, 2)), {}
    for damping in (1, 0.5, 0.2):
        model = ng.Simulation(game, order="simultaneous", damping=damping, rng=experiment.seed)
        runs[damping] = model.run(MAX_ROUNDS)
    low, high = sorted(runs[1].history.mean_kept.iloc[-2:])
    experiment.claim(
        "Five identical people who move at once cycle",
        runs[1].outcome == "cycle" and high > 2 * low,
        f"between precisions {low:.3f} and {high:.3f}",
    )
    error = max(
        np.abs(runs[damping].precisions / 50 ** (-1 / 3) - 1).max() for damping in (0.5, 0.2)
    )
    experiment.claim(
        "Damping cures the cycle",
        runs[0.5].outcome == runs[0.2].outcome == "converged" and error < 1e-3,
        f"dampings of 0.5 and 0.2 reach 50^(−1/3) to {error:.0e}",
    )
    paths = [run.history.assign(damping=f"{damping:g}") for damping, run in runs.items()]
    return pd.concat(paths)[["damping", "round", "mean_kept"]]


def nudge_shrinks(game: ng.Game, damping: float) -> bool:
    """Return whether simultaneous moves undo a rise of 1% in everyone's equilibrium precision."""
    nash = game.equilibrium().precisions
    options = {"order": "simultaneous", "damping": damping, "engine": "arrays"}
    end = ng.Simulation(game, start=1.01 * nash, rng=0, **options).run(12).precisions
    return np.linalg.norm(end - nash) < 0.01 * np.linalg.norm(nash)


def stability(experiment: Experiment) -> pd.DataFrame:
    """Try each damping on a few unequal people, and on a crowd in which nobody matters much."""
    rng, rows = experiment.rng, []
    exponents = experiment.size(np.arange(1.25, 3.1, 0.25), small=[1.5, 2])
    dampings = experiment.size(np.arange(0.05, 1, 0.1), small=[0.25, 0.45, 0.85])
    crowd = np.column_stack([np.ones(1000), rng.uniform(-1, 1, 1000)])
    for (criterion, q), k in product(DEGREES.items(), exponents):
        options = {"criterion": criterion, "inherent_variance": NO_CAP}
        games = {
            "few": power_game(rng, PEOPLE, COEFFICIENTS, k, **options),
            "crowd": ng.Game(crowd, cost=ng.PowerCost(1, k), **options),
        }
        rows += [
            {"people": people, "criterion": criterion, "exponent": k, "damping": damping}
            | {"limit": 2 * (k - 1) / (k + q), "stable": nudge_shrinks(game, damping)}
            for (people, game), damping in product(games.items(), dampings)
        ]
    return pd.DataFrame(rows)


def check_stability(experiment: Experiment, trials: pd.DataFrame) -> None:
    below = trials.stable[trials.damping < trials.limit]
    experiment.claim(
        "Damping below 2(k−1)/(k+q) is stable near the equilibrium",
        below.all(),
        f"in {below.sum()} of {len(below)} runs",
    )
    above = trials[trials.damping > 1.1 * trials.limit].groupby("people").stable
    stable, runs = above.sum(), above.size()
    experiment.claim(
        "In a crowd, a tenth more than that is unstable",
        stable["crowd"] == 0,
        f"{stable['crowd']} of {runs['crowd']} such runs are stable among 1,000 like people, "
        f"and {stable['few']} of {runs['few']} among {PEOPLE} unequal ones",
    )


def draw(
    experiment: Experiment, runs: pd.DataFrame, paths: pd.DataFrame, trials: pd.DataFrame
) -> None:
    left, middle, right = experiment.panels(3)
    named = runs.replace({"order": {"simultaneous": "simultaneous, damped"}})
    sns.stripplot(named, x="exponent", y="rounds", hue="order", dodge=True, jitter=0, ax=left)
    left.set(yscale="log", title="Rounds to converge")
    left.yaxis.set_major_formatter("{x:g}")
    if len(stopped := runs.rounds[runs.outcome == "max_rounds"]):
        left.axhline(stopped.max(), color="grey", ls=":", label="stopped unfinished")

    early = paths[paths["round"] <= 16]
    sns.lineplot(early, x="round", y="mean_kept", hue="damping", marker="o", ax=middle)
    middle.axhline(50 ** (-1 / 3), color="black", lw=1, label="equilibrium")
    middle.set(ylabel="everyone's precision", title="Five identical people move at once")

    shown = trials.query("people == 'crowd' and criterion == 'trace'")
    verdict = shown.stable.map({True: "stable", False: "unstable"})
    sns.scatterplot(shown, x="exponent", y="damping", hue=verdict, style=verdict, s=50, ax=right)
    k = np.linspace(1, 3, 50)
    right.plot(k, 2 * (k - 1) / (k + 1), color="black", lw=1, label="2(k−1)/(k+1)")
    right.set(xlabel="exponent k", title="A crowd moves at once, under the trace")
    for axes, title, columns in ((left, "order", 2), (middle, "damping", 4), (right, "", 3)):
        axes.legend(title=title, loc="upper center", bbox_to_anchor=(0.5, -0.18), ncols=columns)


def run(experiment: Experiment) -> None:
    runs = rounds_to_converge(experiment)
    check_rounds(experiment, runs)
    paths, trials = cycle_and_cure(experiment), stability(experiment)
    check_stability(experiment, trials)
    experiment.table(runs)
    experiment.table(paths, "cycle")
    experiment.table(trials, "damping")
    draw(experiment, runs, paths, trials)


if __name__ == "__main__":
    main(run)
