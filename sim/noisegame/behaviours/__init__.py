"""People who are not perfectly rational. Give one to `Simulation` as its `contributor`."""

from noisegame._simulation import Contributor
from noisegame.behaviours._honest import Honest
from noisegame.behaviours._imitator import Imitator
from noisegame.behaviours._learner import Learner
from noisegame.behaviours._logit import Logit
from noisegame.behaviours._reciprocator import Reciprocator

__all__ = ["Honest", "Imitator", "Learner", "Logit", "Reciprocator"]

# The rest is for noisegame's other packages, and is no part of the public interface.
BEHAVIOURS: dict[str, type[Contributor]] = {
    kind.behaviour: kind for kind in (Contributor, Honest, Logit, Imitator, Reciprocator, Learner)
}


def title_of(name: str) -> str:
    """Return a behaviour's name as a label. A user's own stays as it is."""
    return name.replace("_", " ").capitalize() if name in BEHAVIOURS else name
