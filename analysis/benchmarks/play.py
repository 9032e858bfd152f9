"""Built-in behaviours on the array engine: a round, a study, and a million people.

A study's limit is a plain numba loop that makes the same kinds of move and nothing else.
"""

# ruff: noqa: NPY002 (these functions are numba's own, and its fastest)

import math
import subprocess
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import networkx as nx
import numba
import numpy as np
from numpy.typing import NDArray

import noisegame as ng
from commands import IMPORTS, waited
from noisegame.behaviours import Imitator, Learner, Logit, Reciprocator
from rounds import game_of
from timing import Row, best_times, duration, main

MIXED = ng.Scenario.load("mixed").with_settings({"sweep": None})
CROWD = """
import resource, noisegame as ng
keys = {{"sweep": None, "data.synthetic.size": {people}, "dynamics.engine": "arrays"}}
ng.Scenario.load("mixed").with_settings(keys).simulation().run(rounds=10)
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""
STUDY = """
import gc, resource, warnings, noisegame as ng
warnings.simplefilter("ignore")  # two rounds do not converge
gc.set_threshold(1_000_000)  # as the command does
keys = {{"sweep": None, "data.synthetic.size": {people}, "dynamics.max_rounds": 2}}
ng.study(ng.Scenario.load("mixed", settings=keys | {{"study.replicates": {replicates}}}), workers=1)
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""
_MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


def peak_of(code: str) -> float:
    """Return a script's peak memory in GB. It is never less than this process has taken so far."""
    return int(subprocess.check_output([sys.executable, "-c", code])) * _MAXRSS_BYTES / 1e9


def memory_row(people: int) -> Row:
    few, many = (peak_of(STUDY.format(people=people, replicates=count)) for count in (6, 60))
    work = f"Memory of 60 replicates of `mixed`, {people:,} people"
    return Row(work, "6 replicates", many / few, at_most=1.2, note=f"{many:.2g} GB")


def round_rows(people: int) -> Iterator[Row]:
    game, network = game_of(people), nx.watts_strogatz_graph(people, 6, 0.1, seed=0)
    targets = {Imitator: 2, Reciprocator: 2, Learner: 2, Logit: 10}
    options = {"network": network, "start": "random", "engine": "arrays", "rng": 0}
    models = [
        ng.Simulation(game, contributor=kind, **options) for kind in (ng.Contributor, *targets)
    ]
    plain, *times = best_times(*(model.step for model in models), repeats=5)
    for (kind, target), time in zip(targets.items(), times, strict=True):
        work = f"A whole round of {people:,} on arrays, small world: `{kind.__name__}`"
        yield Row(work, f"best responders, {duration(plain)}", time / plain, at_most=target)


def command_rows(replicates: int, people: int, turns: int) -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        path = Path(folder, "mixed.toml")
        path.write_text(MIXED.with_settings({"study.replicates": replicates}).to_toml())
        study = "-m", "noisegame", "study", str(path), "--workers", "1"
        crowd = "-c", CROWD.format(people=people)
        peak = peak_of(crowd[1])  # This also fills the compiler's cache.
        times = [[waited(*call)[1] for call in (IMPORTS, study, crowd)] for _ in range(turns)]
    imports, of_study, of_crowd = np.min(times, axis=0)
    against, work = f"imports, {duration(imports)}", f"{people:,} of `mixed`: set-up and ten rounds"
    yield Row(f"study mixed, {replicates:,} replicates", against, of_study / imports, at_most=4)
    yield Row(work, against, of_crowd / imports, at_most=8)
    yield Row(work, "1 GB of memory", peak, at_most=1.5)


@numba.njit
def plain_play(x: NDArray, scale: float, links: NDArray, unit: float, rounds: int) -> float:
    """Play `mixed` from honesty, and return the mean share kept. The criterion is the trace."""
    people, size = x.shape
    kept, kinds = np.ones(people), np.random.permutation(people) % 5
    inverse, u = np.linalg.inv(x.T @ x), np.empty(size)
    levels = np.append(0.25 * np.sinh(np.arange(0, math.asinh(4), 1 / 24)), 1.0)
    odds = np.empty(len(levels))
    for _ in range(rounds):
        for i in np.random.permutation(people):
            h = a = 0.0
            for j in range(size):
                u[j] = 0.0
                for k in range(size):
                    u[j] += inverse[j, k] * x[i, k]
                h, a = h + u[j] * x[i, j], a + u[j] * u[j]
            z = now = kept[i]
            if kinds[i] == 0:  # the best response
                step = 1.0
                while abs(step) > 1e-7 * z:
                    ratio = 1 + (z - now) * h
                    step = (z * ratio * ratio - a / (2 * scale)) / (ratio * (ratio + 2 * z * h))
                    z -= step
            elif kinds[i] == 1:  # logit
                total = 0.0
                for level in range(len(levels)):
                    total += math.exp(-2 * extra_cost(levels[level], now, scale, a, h) / unit)
                    odds[level] = total
                z = levels[np.searchsorted(odds, np.random.random() * total)]
            elif kinds[i] == 2:  # imitation
                other = kept[links[i, np.random.randint(links.shape[1])]]
                if np.random.random() * (1 + math.exp(scale * (other**2 - now**2) / unit)) < 1:
                    z = other
            elif kinds[i] == 3:  # reciprocity
                z = 0.0
                for link in links[i]:
                    z += kept[link] / links.shape[1]
            else:  # learning
                trial = min(now * math.exp(0.3 * np.random.standard_normal()), 1.0)
                z = trial if extra_cost(trial, now, scale, a, h) < 0 else now
            kept[i] = z = min(z, 1.0)
            factor = (z - now) / (1 + (z - now) * h)
            for j in range(size):
                for k in range(size):
                    inverse[j, k] -= factor * u[j] * u[k]
    return kept.mean()


@numba.njit
def extra_cost(z: float, now: float, scale: float, a: float, h: float) -> float:
    return scale * (z * z - now * now) - a * (z - now) / (1 + (z - now) * h)


def limit_row(replicates: int) -> Row:
    game, scenario = MIXED.game(), MIXED.with_settings({"study.replicates": replicates})
    people, nash = len(game.features), game.equilibrium()
    # In these coordinates the prediction error is the trace, and σ² is 1.
    x = np.ascontiguousarray(np.linalg.qr(game.features).Q * math.sqrt(people))
    scale = nash.privacy_cost / np.sum(nash.kept**2) / game.inherent_variance
    unit = nash.privacy_cost / people / game.inherent_variance
    ring = (np.arange(people)[:, None] + [-3, -2, -1, 1, 2, 3]) % people
    ours, theirs = [], []

    def study() -> None:
        with warnings.catch_warnings(action="ignore", category=ng.NoisegameWarning):
            ours.append(ng.study(scenario, workers=1).results["mean_kept"].iloc[0])

    def loop() -> None:
        theirs.append(np.mean([plain_play(x, scale, ring, unit, 40) for _ in range(replicates)]))

    our_time, limit = best_times(study, loop, repeats=2)
    np.testing.assert_allclose(ours[-1], theirs[-1], rtol=0.1)
    against = f"a numba loop of the moves alone, {duration(limit / replicates)} a replicate"
    return Row(f"`ng.study` of `mixed`, {replicates:,} replicates", against, our_time / limit)


def measure(small: bool) -> Iterator[Row]:
    yield from command_rows(*((10, 1_000, 1) if small else (1_000, 1_000_000, 2)))
    yield memory_row(200 if small else 100_000)
    yield from round_rows(200 if small else 100_000)
    yield limit_row(20 if small else 1_000)


if __name__ == "__main__":
    main(measure)
