"""How fast best responses converge, by order and exponent; the simultaneous cycle and its cure."""

from itertools import product

import numpy as np
import pandas as pd
import seaborn as sns

import noisegame as ng
from _games import NO_CAP, identical_people, power_game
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


def stability(experiment: Experiment) -> pd.DataFrame:
    """Return whether a nudged equilibrium of many people recovers, for each damping."""
    rng, rows = experiment.rng, []
    for k in experiment.size([1.25, 1.5, 1.75, 2, 2.25, 2.5, 2.75], small=[1.5, 2]):
        game = power_game(rng, 500, COEFFICIENTS, k, inherent_variance=NO_CAP)
        start, limit = 1.01 * game.equilibrium().precisions, 2 * (k - 1) / (k + 1)
        for damping in (
            np.array(experiment.size([0.3, 0.6, 0.9, 1.15, 1.5], small=[0.9, 1.15])) * limit
        ):
            if damping <= 1:
                options = {"order": "simultaneous", "damping": damping, "engine": "arrays"}
                outcome = ng.Simulation(game, start=start, rng=rng, **options).run(100).outcome
                rows.append(
                    {"exponent": k, "damping": damping, "limit": limit}
                    | {"converged": outcome == "converged"}
                )
    frame = pd.DataFrame(rows)
    agrees = frame.converged == (frame.damping < frame.limit)
    experiment.claim(
        "Among 500 people, damping is stable below 2(k−1)/(k+1) and unstable well above it",
        agrees.all(),
        f"{agrees.sum()} of {len(agrees)} runs",
    )
    return frame


def run(experiment: Experiment) -> None:
    runs = rounds_to_converge(experiment)
    check_rounds(experiment, runs)
    paths, stable = cycle_and_cure(experiment), stability(experiment)
    experiment.table(runs)
    experiment.table(paths, "cycle")
    experiment.table(stable, "damping")

    left, middle, right = experiment.panels(3)
    named = runs.replace({"order": {"simultaneous": "simultaneous, damped"}})
    sns.stripplot(named, x="exponent", y="rounds", hue="order", dodge=True, jitter=0, ax=left)
    left.set(yscale="log", title=f"Rounds to converge (stopped at {runs.rounds.max()})")
    early = paths[paths["round"] <= 16]
    sns.lineplot(early, x="round", y="mean_kept", hue="damping", marker="o", ax=middle)
    middle.axhline(50 ** (-1 / 3), color="black", lw=1)
    middle.set(ylabel="everyone's precision", title="Five identical people move at once")
    sns.scatterplot(stable, x="exponent", y="damping", hue="converged", style="converged", ax=right)
    sns.lineplot(stable, x="exponent", y="limit", color="black", lw=1, errorbar=None, ax=right)
    right.set_title("Simultaneous moves, with the line 2(k−1)/(k+1)")


if __name__ == "__main__":
    main(run)
