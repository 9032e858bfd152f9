"""What a study is asked for, beside its survey."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from noisegame._common import Array
from noisegame._survey import Sampling


class OwnCode(NamedTuple):
    """A user's own classes, as `Simulation` takes them."""

    contributor: Any = None
    analyst: Any = None

    @property
    def only_chooses(self) -> bool:
        """Whether the code is known to leave the reports and the fit as they are."""
        from noisegame._simulation import Contributor  # Mesa is slow to import

        given = self.contributor or ()
        kinds = [getattr(each, "func", each) for each in ([given] if callable(given) else given)]
        return self.analyst is None and all(
            getattr(kind, "report", None) is Contributor.report for kind in kinds
        )


class Hypothesis(NamedTuple):
    """A plan's goal, as far as a study checks it."""

    label: str  # empty if the regression has one coefficient, and none is named
    weights: Callable[[Sequence[str]], Array]  # on the coefficients of these names
    is_contrast: bool
    one_sided: bool
    effect: float | None
    power: float
    alpha: float


@dataclass(frozen=True, kw_only=True)
class StudyOptions:
    """How one cell's survey is repeated."""

    fit: tuple[str, ...]  # empty for the announced estimator
    hc3: bool
    alpha: float
    goal: Hypothesis | None
    code: OwnCode | None
    simulated: bool
    plays_alike: bool  # whether simulated play depends on neither the seed nor the answers
    tested_effect: float | None  # in one group, the test is of the truth less this, and not of 0
    resamples: bool  # whether each replicate draws its people from the table
    keeps_residuals: bool  # whether answers are the model's means plus the table's own residuals


@dataclass(frozen=True, kw_only=True)
class Outline:
    """What a report says of a whole sweep, whose cells may differ from their scenario."""

    options: StudyOptions  # the scenario's own
    sampling: Sampling
    from_reports: bool
    swept: list[str]
    # What some cell has:
    answers: set[str]
    violations: set[str]
    hc3: bool
    simulated: bool
