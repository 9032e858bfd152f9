"""The people of each behaviour, and the colour that they have in every chart."""

from dataclasses import dataclass
from itertools import cycle

from numpy.typing import NDArray

from noisegame._figures import PALETTE, STRATEGIC
from noisegame._simulation import Simulation
from noisegame.behaviours import BEHAVIOURS, title_of

# None is the blue of true answers, or the green of the optimum.
_COLOURS = dict(
    zip(BEHAVIOURS, cycle([STRATEGIC, "#4d4d4d", PALETTE[1], "#9b4f96", "#e36fb4", "#7a5230"]))
)


@dataclass(frozen=True, eq=False)
class Group:
    name: str
    members: NDArray  # whether each person is one

    @property
    def title(self) -> str:
        return title_of(self.name)

    @property
    def colour(self) -> str:
        return _COLOURS[self.name]


def groups_of(model: Simulation) -> list[Group]:
    """Return the behaviours that somebody has, in the order of their table."""
    names = model.people["behaviour"].to_numpy()
    return [Group(name, members) for name in BEHAVIOURS if (members := names == name).any()]
