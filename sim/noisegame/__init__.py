"""Simulate people who add noise to their answers, and what becomes of the regression."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from noisegame._errors import InputError, NoisegameWarning
    from noisegame._game.costs import CustomCost, ExponentialCost, PowerCost
    from noisegame._game.estimators import Estimator
    from noisegame._game.game import Game
    from noisegame._game.solution import Solution
    from noisegame._jobs.plan import plan
    from noisegame._jobs.run import run
    from noisegame._jobs.study import study
    from noisegame._scenario.scenario import Scenario
    from noisegame._simulation.agents import Contributor, Report
    from noisegame._simulation.model import Simulation
    from noisegame._study.monte_carlo import monte_carlo

__version__ = "0.1.0"

__all__ = [
    "Contributor",
    "CustomCost",
    "Estimator",
    "ExponentialCost",
    "Game",
    "InputError",
    "NoisegameWarning",
    "PowerCost",
    "Report",
    "Scenario",
    "Simulation",
    "Solution",
    "monte_carlo",
    "plan",
    "run",
    "study",
]

# Names are imported on first use, so that `noisegame --help` loads neither numba nor Mesa.
_HOMES = {
    "Contributor": "_simulation.agents",
    "CustomCost": "_game.costs",
    "Estimator": "_game.estimators",
    "ExponentialCost": "_game.costs",
    "Game": "_game.game",
    "InputError": "_errors",
    "NoisegameWarning": "_errors",
    "PowerCost": "_game.costs",
    "Report": "_simulation.agents",
    "Scenario": "_scenario.scenario",
    "Simulation": "_simulation.model",
    "Solution": "_game.solution",
    "monte_carlo": "_study.monte_carlo",
    "plan": "_jobs.plan",
    "run": "_jobs.run",
    "study": "_jobs.study",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'noisegame' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"noisegame.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
