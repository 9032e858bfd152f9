"""Who sees whom: the kinds of network that a scenario can name, and the check of a user's own."""

from __future__ import annotations

from collections.abc import Callable
from numbers import Integral
from typing import TYPE_CHECKING

from noisegame._common import InputError, choice, stream, whole_number

if TYPE_CHECKING:
    import networkx as nx

MAX_LINKS = 5_000_000


def _small_world(people: int, degree: int, rewiring: float, seed: int) -> nx.Graph:
    """Watts and Strogatz's ring, with a share of its links moved at random."""
    import networkx as nx

    if degree % 2:
        raise InputError(
            f"network.degree is {degree}, but a small world has as many neighbours on each side. "
            'Give an even number, or kind = "random".'
        )
    return nx.watts_strogatz_graph(people, degree, rewiring, seed=seed)


def _random(people: int, degree: int, rewiring: float, seed: int) -> nx.Graph:
    """Erdős and Rényi's graph, with `degree` as the mean number of neighbours."""
    import networkx as nx

    return nx.gnm_random_graph(people, round(people * degree / 2), seed=seed)


# With everyone as a neighbour there is nothing to store.
NETWORKS: dict[str, Callable[[int, int, float, int], nx.Graph] | None] = {
    "small_world": _small_world,
    "random": _random,
    "complete": None,
}


def build_network(
    kind: str, people: int, degree: int, seed: int, rewiring: float = 0.1
) -> nx.Graph | None:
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
    return build(people, degree, rewiring, int(stream(seed, "network").integers(2**63)))


def numbered(network: object, persons: list[int]) -> nx.Graph:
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
