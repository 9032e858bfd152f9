"""Theorem 6, that GLS is best at equilibrium: where it holds, and how often and badly it fails."""

import numpy as np
import pandas as pd
import seaborn as sns

import noisegame as ng
from _games import NO_CAP, equilibrium_cost, power_game, random_offsets
from experiment import Experiment, main

ROUNDING = 1e-7
PEOPLE, COEFFICIENTS = 20, 3
PAIR = ng.Game([[1], [1]], cost=ng.PowerCost([1, 0.25], 1))
# Each kind of game: the exponents that people draw from, and whether the cap binds.
KINDS = {
    "linear, no cap": ([1], False),
    "quadratic, no cap": ([2], False),
    "mixed, no cap": ([1, 1.5, 2, 4], False),
    "linear, cap": ([1], True),
    "quadratic, cap": ([2], True),
    "mixed, cap": ([1, 1.5, 2, 4], True),
}


def path_from_gls(experiment: Experiment) -> pd.DataFrame:
    """Return the equilibrium's cost under GLS + a·D, over that under GLS, for a from 0 to 1."""
    offsets = np.array([[0.3], [-0.3]])
    games = {
        "λ and λ/4, cap binds": PAIR,
        "λ and λ/4, no cap": PAIR.replace(inherent_variance=NO_CAP),
        "λ² and λ²/4, no cap": PAIR.replace(
            cost=ng.PowerCost([1, 0.25], 2), inherent_variance=NO_CAP
        ),
    }
    rows = [
        {"game": name, "a": a, "cost": equilibrium_cost(game, ng.Estimator.offset(a * offsets))}
        for name, game in games.items()
        for a in np.linspace(0, 1, experiment.size(41, small=11))
    ]
    frame = pd.DataFrame(rows)
    return frame.assign(over_gls=frame.cost / frame.groupby("game").cost.transform("first"))


def contest(rng: np.random.Generator, kind: str) -> dict:
    """Return GLS's equilibrium cost over each rival's, in one random game of this kind."""
    choices, capped = KINDS[kind]
    exponents = rng.choice(choices, PEOPLE)
    game = power_game(rng, PEOPLE, COEFFICIENTS, exponents, inherent_variance=NO_CAP)
    if capped:  # below what the keenest would give, by a factor of 2 to 10
        keenest = game.equilibrium().precisions.max()
        game = game.replace(inherent_variance=rng.uniform(2, 10) / keenest)
    nash, best = game.equilibrium(), game.best_estimator()
    offset = ng.Estimator.offset(random_offsets(rng, game, 0.1))
    rivals = {"GLS + D": offset, "OLS": "ols", "best": best}
    ratios = {name: nash.estimation_cost / equilibrium_cost(game, e) for name, e in rivals.items()}
    least, most = exponents.min(), exponents.max()
    return {
        "kind": kind,
        "cap_binds": nash.kept.max() > 1 - ROUNDING,
        "limit": (1 + least) / least * (1 if capped else most / (1 + most)),
        "promised": nash.estimation_cost / best.estimation_cost,
        "certified": best.certified,
        **ratios,
    }


def check_pair(experiment: Experiment, path: pd.DataFrame) -> None:
    rivals = ["gls", ng.Estimator.offset([[0.15], [-0.15]]), "ols", PAIR.best_estimator()]
    costs = [equilibrium_cost(PAIR, estimator) for estimator in rivals]
    experiment.claim(
        "Theorem 6 fails for two people with costs λ and λ/4",
        np.allclose(costs, [1, 0.9125, 0.75, 0.75], rtol=ROUNDING),
        "GLS {:.4f}, offset ±0.15 {:.4f}, OLS {:.4f}, best {:.4f}".format(*costs),
    )
    uncapped = path[path.game.str.endswith("no cap")]
    rises = uncapped.groupby("game").over_gls.diff().min()
    experiment.claim(
        "Without the cap, their error rises all along the path from GLS",
        rises > 0,
        f"the smallest rise in a step is {rises:.1e}",
    )


def check_contests(experiment: Experiment, games: pd.DataFrame) -> None:
    strongest = games[["GLS + D", "OLS", "best"]].max(axis=1)
    experiment.claim(
        "The cap binds under GLS in just the games where it is meant to",
        (games.cap_binds == games.kind.str.endswith(", cap")).all(),
        f"in {games.cap_binds.sum()} of {len(games)}",
    )
    for kind, part in games.groupby("kind", sort=False):
        losses, gains = strongest[part.index] > 1 + ROUNDING, 1 - 1 / part.best
        choices, capped = KINDS[kind]
        if capped or len(choices) > 1:
            experiment.claim(
                f"GLS can be beaten ({kind})",
                losses.any(),
                f"in {losses.sum()} of {len(part)} games; the best estimator saves a median of "
                f"{gains.median():.1%} and up to {gains.max():.1%}; OLS wins "
                f"{(part.OLS > 1 + ROUNDING).sum()}, a random offset "
                f"{(part['GLS + D'] > 1 + ROUNDING).sum()}",
            )
        else:
            experiment.claim(
                f"GLS is best ({kind})",
                not losses.any(),
                f"beaten in {losses.sum()} of {len(part)}",
            )
    share = (strongest / games.limit)[games.limit > 1 + ROUNDING].max()
    experiment.claim(
        "GLS never loses by more than the proved limit", share <= 1, f"at most {share:.3f} of it"
    )
    broken = (games.best / games.promised - 1).abs().max()
    experiment.claim(
        "The best estimator is certified, keeps its promise, and loses to no rival",
        games.certified.all()
        and broken < ROUNDING
        and (games.best >= np.maximum(strongest, 1) - ROUNDING).all(),
        f"played and promised costs differ by at most {broken:.1e}",
    )


def run(experiment: Experiment) -> None:
    path, count = path_from_gls(experiment), experiment.size(100, small=8)
    games = pd.DataFrame([contest(experiment.rng, kind) for kind in KINDS for _ in range(count)])
    experiment.table(games)
    experiment.table(path, "path")
    check_pair(experiment, path)
    check_contests(experiment, games)

    left, right = experiment.panels(2)
    sns.lineplot(path, x="a", y="over_gls", hue="game", style="game", ax=left)
    left.axhline(1, color="black", lw=1)
    left.set(xlabel="a, in GLS + a·D with D = ±0.3", ylabel="equilibrium error / GLS's")
    left.set_title("Two people: leaving GLS can lower the error")
    losses = (games.best > 1 + ROUNDING).groupby(games.kind).transform("sum")
    labels = games.kind + "\nGLS loses " + losses.astype(str)
    sns.boxplot(x=100 * (1 - 1 / games.best), y=labels, whis=(0, 100), fill=False, ax=right)
    right.set(xlabel="error saved by the best estimator (%)", ylabel="")
    right.set_title(f"{count} games of each kind, {PEOPLE} people")


if __name__ == "__main__":
    main(run)
