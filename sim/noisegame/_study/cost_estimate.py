"""A rough guess at what a cell costs, to size tasks and to pace the progress bar."""

from dataclasses import dataclass

from noisegame._scenario import Settings
from noisegame._study.regression import WORTH_COMPILING

_BYTES_PER_FEATURE = 64  # A solve and its fits hold about eight copies of the features.


@dataclass(frozen=True, slots=True)
class CostEstimate:
    setup: float  # seconds
    replicate: float  # seconds
    memory: float  # bytes


def estimate_cost(settings: Settings, people: int, coefficients: int) -> CostEstimate:
    if settings.market is not None:
        return CostEstimate(setup=0.02, replicate=1e-5, memory=0)
    data = settings.data
    if data.synthetic is not None:
        people, coefficients = data.synthetic.size, data.synthetic.features + 1
    people = data.people or people
    width = 1 + coefficients / 10
    solve = 5e-3 + 1e-6 * people * width
    if settings.policy.refusable_min_kept or settings.analyst.estimator == "best":
        solve *= 10
    compiled = people >= WORTH_COMPILING and settings.contributors.noise == "gaussian"
    replicate = 4e-6 + people * ((6e-9 if compiled else 2e-8) + 2e-9 * width)
    costs_vary = settings.violations.extreme_sensitivity and data.answers == "model"
    if data.answers == "resample" or costs_vary:
        replicate += solve
    return CostEstimate(2 * solve, replicate, _BYTES_PER_FEATURE * people * coefficients)
