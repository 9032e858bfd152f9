"""A whole round of the simulation, against the loops that one would write without it.

Ours includes the reports, the analyst's fit and the collectors, in shuffled order. The peers only
move, in row order. `minimize_scalar` is timed in two forms: on the cost as the paper states it,
and on the rank-one formula, which is its fastest. Each built-in behaviour is timed against our own
best responders, with everyone as a neighbour and in a small world.
"""

from collections.abc import Callable, Iterator

import mesa
import networkx as nx
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar

import noisegame as ng
from noisegame import behaviours
from timing import Row, best_times, main, population

ROUNDS = 8  # from honesty, about as many rounds as these games take to converge


class RankOneLoop:
    """Best responses in turn under costs cλ², GLS and the trace, with σ² = 1."""

    def __init__(self, features: NDArray, scales: NDArray) -> None:
        self.features, self.scales = features, scales.tolist()
        self.precisions = [1.0] * len(features)
        self.refactor()

    def refactor(self) -> None:
        self.covariance = np.linalg.inv((self.features.T * self.precisions) @ self.features)

    def step(self) -> None:
        for person in range(len(self.features)):
            self.move(person)
        self.refactor()

    def move(self, person: int) -> None:
        # The trace at precision z is a constant − a(z − λ)/(1 + (z − λ)h).
        x, now = self.features[person], self.precisions[person]
        u = self.covariance.dot(x)
        h, a = float(x.dot(u)), float(u.dot(u))
        best = self.minimise(self.scales[person], now, h, a)
        self.covariance -= u[:, None] * (u * ((best - now) / (1 + (best - now) * h)))
        self.precisions[person] = best

    def minimise(self, scale: float, now: float, h: float, a: float) -> float:
        """Solve 2cz(1 + (z − λ)h)² = a by Newton's method, on Python floats."""
        z = now
        while True:
            ratio = 1 + (z - now) * h
            step = (z * ratio * ratio - a / (2 * scale)) / (ratio * (ratio + 2 * z * h))
            z -= step
            if abs(step) < 1e-8 * z:
                return min(z, 1.0)


class ScalarSearch(RankOneLoop):
    """The same moves, each found by SciPy on the rank-one formula: this peer's best form."""

    def minimise(self, scale: float, now: float, h: float, a: float) -> float:
        def cost(z: float) -> float:
            return scale * z * z - a * (z - now) / (1 + (z - now) * h)

        return search(cost)


class DirectSearch(RankOneLoop):
    """The same moves as the paper states them, with an inverse for each precision tried."""

    def refactor(self) -> None:
        self.information = (self.features.T * self.precisions) @ self.features

    def move(self, person: int) -> None:
        own = np.outer(self.features[person], self.features[person])
        others, scale = self.information - self.precisions[person] * own, self.scales[person]
        best = search(lambda z: scale * z * z + np.linalg.inv(others + z * own).trace())
        self.information, self.precisions[person] = others + best * own, best


def search(cost: Callable[[float], float]) -> float:
    return minimize_scalar(cost, bounds=(0, 1), method="bounded", options={"xatol": 1e-6}).x


class Searcher(mesa.Agent):
    def step(self) -> None:
        self.model.search.move(self.unique_id - 1)


class PlainMesa(mesa.Model):
    def __init__(self, search: RankOneLoop) -> None:
        super().__init__(rng=0)
        self.search, self.precisions = search, search.precisions
        Searcher.create_agents(self, len(search.precisions))

    def step(self) -> None:
        self.agents.do("step")
        self.search.refactor()


def play(model: mesa.Model | RankOneLoop) -> None:
    for _ in range(ROUNDS):
        model.step()


def game_of(people: int) -> ng.Game:
    features, scales = population(people)
    scales *= 300 / people**2  # so that people keep about a quarter, and few are at the cap
    return ng.Game(features, cost=ng.PowerCost(scale=scales, exponent=2))


def speed_up(people: int, engine: str, moves: type[RankOneLoop], repeats: int) -> float:
    """Return how many times faster the default, shuffled round is than the peer's."""
    game = game_of(people)
    features, scales = game.features, np.asarray(game.cost.scale)
    ours = [ng.Simulation(game, rng=0, engine=engine) for _ in range(repeats + 1)]
    loops = [moves(features, scales) for _ in ours]
    peers = loops.copy() if moves is RankOneLoop else [PlainMesa(loop) for loop in loops]
    our_time, peer_time = best_times(
        lambda: play(ours.pop()), lambda: play(peers.pop()), repeats=repeats
    )

    play(in_peers_order := ng.Simulation(game, order="fixed", engine=engine))
    np.testing.assert_allclose(in_peers_order.precisions, loops[0].precisions, atol=1e-4)
    return peer_time / our_time


def behaviour_rows(people: int) -> Iterator[Row]:
    game, small_world = game_of(people), nx.watts_strogatz_graph(people, 6, 0.1, seed=0)
    models = {"": ng.Simulation(game, start="random", rng=0)}
    for name in behaviours.__all__:
        options = {"contributor": getattr(behaviours, name), "start": "random", "rng": 0}
        models[f"`{name}`"] = ng.Simulation(game, **options)
        if name in ("Imitator", "Reciprocator"):
            models[f"`{name}`, small world"] = ng.Simulation(game, network=small_world, **options)
    plain, *times = best_times(*(model.step for model in models.values()), repeats=5)
    for name, time in zip([*models][1:], times, strict=True):
        work = f"A whole round of {people:,} agents: {name}"
        yield Row(work, "a round of best responders", time / plain, at_most=10)


def measure(small: bool) -> Iterator[Row]:
    loop, searchers = "a NumPy loop of rank-one moves", "Mesa agents that call `minimize_scalar`"
    for engine, people, moves, against, target, repeats in [
        ("arrays", 100_000, RankOneLoop, loop, 8, 3),
        ("agents", 10_000, RankOneLoop, loop, 1, 3),
        ("agents", 1_000, DirectSearch, f"{searchers} on the paper's cost", 50, 2),
        ("agents", 1_000, ScalarSearch, f"{searchers} on the rank-one formula", 20, 7),
    ]:
        size, repeats = (200, 1) if small else (people, repeats)
        work = f"A whole round, {engine} engine, {size:,} people"
        yield Row(work, against, speed_up(size, engine, moves, repeats), at_least=target)
    yield from behaviour_rows(200 if small else 10_000)


if __name__ == "__main__":
    main(measure)
