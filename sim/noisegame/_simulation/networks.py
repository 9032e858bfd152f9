"""Who sees whom: the kinds of network that a scenario can name, and the check of a user's own."""

from __future__ import annotations

from collections.abc import Callable
from itertools import chain
from numbers import Integral
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from noisegame._common import InputError, choice, stream, whole_number

if TYPE_CHECKING:
    import networkx as nx

MAX_LINKS = 5_000_000


class Links(NamedTuple):
    """A network as arrays. Person i's neighbours are `linked[starts[i]:starts[i + 1]]`."""

    starts: NDArray
    linked: NDArray

    @classmethod
    def between(cls, people: int, left: NDArray, right: NDArray) -> Links:
        """Return the network with these links, each of which goes both ways."""
        pairs = np.sort(np.concatenate([left * people + right, right * people + left]))
        return cls(pairs.searchsorted(np.arange(people + 1) * people), pairs % people)


class Connections:
    """A model's network. It becomes a networkx graph only if it came as one, or one is wanted."""

    def __init__(self, network: object, persons: NDArray) -> None:
        self._links = network if isinstance(network, Links) else None
        self._graph = None if self._links else _numbered(network, persons.tolist())
        self._people = len(persons)
        self._lent = False  # whether someone has the graph, and so may edit it at any time

    def graph(self) -> nx.Graph:
        if self._graph is None:
            import networkx as nx  # slow to import

            starts, linked = self.links()
            owners = np.repeat(np.arange(self._people), np.diff(starts))
            once = owners < linked
            self._graph = nx.empty_graph(self._people)
            self._graph.add_edges_from(np.column_stack([owners[once], linked[once]]).tolist())
        self._lent = True
        return self._graph

    def neighbours(self, person: int) -> list[int]:
        if self._graph is not None:
            return [other for other in self._graph.adj.get(person, ()) if other != person]
        starts, linked = self.links()
        return linked[starts.item(person) : starts.item(person + 1)].tolist()

    def links(self) -> Links:
        """Return the network as it stands, among people who have neither come nor gone."""
        if self._links is None or self._lent:
            circles = [self.neighbours(person) for person in range(self._people)]
            if strangers := set(chain(*circles)).difference(range(self._people)):
                raise InputError(
                    f"model.network has a link to {strangers.pop()!r}, who is not a person in "
                    "the model. Remove that node."
                )
            starts = np.cumsum([0, *map(len, circles)], dtype=np.int64)
            self._links = Links(starts, np.fromiter(chain(*circles), np.int64))
        return self._links


def _small_world(people: int, degree: int, rewiring: float, rng: np.random.Generator) -> Links:
    """Watts and Strogatz's ring, in which a share of the links, in turn, get a new far end."""
    if degree % 2:
        raise InputError(
            f"network.degree is {degree}, but a small world has as many neighbours on each side. "
            'Give an even number, or kind = "random".'
        )
    reach = degree // 2
    distances, left = np.divmod(np.arange(reach * people), people)
    right = (left + distances + 1) % people
    moved = np.flatnonzero(rng.random(len(left)) < rewiring)
    degrees, ends = [degree] * people, right[moved].tolist()
    changed: dict[int, bool] = {}  # whether a pair is linked, where that is not as in the ring

    def pair(one: int, other: int) -> int:
        return one * people + other if one < other else other * people + one

    def is_taken(one: int, other: int) -> bool:
        return changed.get(pair(one, other), not reach < abs(one - other) < people - reach)

    tries = rng.integers(people, size=len(moved)).tolist()
    for place, (person, new) in enumerate(zip(left[moved].tolist(), tries, strict=True)):
        if degrees[person] < people - 1:
            while is_taken(person, new):
                new = int(rng.integers(people))
            old, ends[place] = ends[place], new
            changed[pair(person, old)], changed[pair(person, new)] = False, True
            degrees[old] -= 1
            degrees[new] += 1
    right[moved] = ends
    return Links.between(people, left, right)


def _random(people: int, degree: int, rewiring: float, rng: np.random.Generator) -> Links:
    """Erdős and Rényi's graph, with `degree` as the mean number of neighbours."""
    # Each pair has one number: a person, and how far round a ring of everyone the other is.
    pairs = rng.choice(people * (people - 1) // 2, round(people * degree / 2), replace=False)
    distances, left = np.divmod(pairs, people)
    return Links.between(people, left, (left + distances + 1) % people)


# With everyone as a neighbour there is nothing to store.
NETWORKS: dict[str, Callable[[int, int, float, np.random.Generator], Links] | None] = {
    "small_world": _small_world,
    "random": _random,
    "complete": None,
}


def build_network(
    kind: str, people: int, degree: int, seed: int, rewiring: float = 0.1
) -> Links | None:
    """Return the network that a seed gives, or None if everyone sees everyone."""
    if (build := NETWORKS[choice(kind, NETWORKS, "network.kind")]) is None:
        return None
    if whole_number(degree, "network.degree") >= people:
        raise InputError(
            f"Each of {people:,} people cannot have {degree:,} neighbours. Lower network.degree. "
            'With so few people, network.kind = "complete" also serves.'
        )
    if people * degree > 2 * MAX_LINKS:
        raise InputError(
            f"The network would have {people * degree // 2:,} links, and the limit is "
            f'{MAX_LINKS:,}. Lower network.degree, or use kind = "complete".'
        )
    return build(people, degree, rewiring, stream(seed, "network"))


def _numbered(network: object, persons: list[int]) -> nx.Graph:
    """Return a copy whose nodes are these people. Numbers go by size, and names as they come."""
    import networkx as nx

    if not isinstance(network, nx.Graph):
        raise InputError(f"network must be a networkx graph, not {type(network).__name__}.")
    if len(network) != len(persons):
        raise InputError(
            f"The network has {len(network):,} nodes, but there are {len(persons):,} people. "
            "Give it a node for each person."
        )
    nodes = sorted(network) if all(isinstance(node, Integral) for node in network) else network
    return nx.relabel_nodes(network, dict(zip(nodes, persons, strict=True)))
