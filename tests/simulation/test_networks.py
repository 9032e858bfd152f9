"""The built-in networks have the laws of networkx's."""

from collections import Counter

import networkx as nx
import numpy as np
import pytest
from scipy import stats

from noisegame._simulation import build_network


def edges_of(links):
    owners = np.repeat(np.arange(len(links.starts) - 1), np.diff(links.starts))
    return list(zip(owners.tolist(), links.linked.tolist(), strict=True))


@pytest.mark.parametrize("kind", ["small_world", "random"])
@pytest.mark.parametrize(("people", "degree"), [(3, 2), (6, 4), (7, 6), (10, 8), (200, 6)])
def test_links_go_both_ways_once_and_never_to_oneself(kind, people, degree):
    for seed in range(10):
        edges = edges_of(build_network(kind, people, degree, seed, rewiring=0.7))
        assert len(set(edges)) == len(edges) == people * degree
        assert set(edges) == {(other, one) for one, other in edges if one != other}


@pytest.mark.parametrize(
    ("kind", "people", "degree", "peer"),
    [
        ("small_world", 4, 2, lambda seed: nx.watts_strogatz_graph(4, 2, 0.4, seed)),
        ("small_world", 6, 4, lambda seed: nx.watts_strogatz_graph(6, 4, 0.4, seed)),
        ("random", 4, 1, lambda seed: nx.gnm_random_graph(4, 2, seed)),
    ],
)
def test_each_small_graph_is_as_likely_as_in_networkx(kind, people, degree, peer):
    seeds = range(3000)
    ours = Counter(frozenset(edges_of(build_network(kind, people, degree, s, 0.4))) for s in seeds)
    theirs = Counter(frozenset((*g, *(e[::-1] for e in g))) for g in (peer(s).edges for s in seeds))
    table = [(ours[graph], theirs[graph]) for graph, count in (ours + theirs).items() if count > 9]
    assert stats.chi2_contingency(table).pvalue > 0.01
