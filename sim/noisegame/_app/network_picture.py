"""Who watches whom, with each person as large as the precision that they keep."""

from itertools import chain, islice

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from noisegame._app.chart import Axis, Chart, Props
from noisegame._app.groups import Group
from noisegame._figures import GREY
from noisegame._simulation import Simulation

_MOST_NODES, _MOST_LINKS = 200, 1500


class NetworkPicture:
    """Of a large network it draws one neighbourhood, since a random sample would have no links."""

    def __init__(self, model: Simulation, groups: list[Group]) -> None:
        network, self._groups = model.network, groups
        assert network is not None
        hub = max(network, key=network.degree)
        nearest = (node for layer in nx.bfs_layers(network, hub) for node in layer)
        self._shown = sorted(islice(dict.fromkeys(chain(nearest, network)), _MOST_NODES))
        part = network.subgraph(self._shown)
        places = nx.spring_layout(part, pos=nx.circular_layout(self._shown), seed=0)
        self._x, self._y = np.array([places[node] for node in self._shown]).T
        ends = np.array([[places[a], places[b]] for a, b in islice(part.edges(), _MOST_LINKS)])
        self._links = ends.reshape(-1, 2, 2).transpose(1, 2, 0)
        drawn = f"{len(part):,} of {len(network):,} drawn; " if len(part) < len(network) else ""
        self._note = f"{drawn}larger keeps more"

    def props(self, kept: NDArray) -> Props:
        across, up = (Axis.around(values, steps=0) for values in (self._x, self._y))
        chart = Chart("network", "Who watches whom", across, up, self._note)
        starts, ends = self._links
        chart.segments(starts, ends, GREY, width=0.05, opacity=0.7)
        radii = min(2.5 * len(self._shown) ** -0.4, 0.6) * (0.25 + np.sqrt(kept[self._shown]))
        for group in self._groups:
            own = group.members[self._shown]
            chart.dots(self._x[own], self._y[own], group.colour, radii[own], opacity=0.85)
        return chart.props()
