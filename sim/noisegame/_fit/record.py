"""What `noisegame fit --json` prints."""

from typing import Literal, TypedDict

from noisegame._inference import FitVariance
from noisegame._report import ReportPrivacy

_CHECK_LEVEL = 0.05


class Checks(TypedDict):
    noise_depends_on_answer: float | None
    declared_noise_fits: float | None


class FitSummary(TypedDict):
    format: int
    scenario: str
    seed: int
    answer: str
    answer_type: Literal["number", "yes_no"]
    people: int
    refused: int
    rows_dropped: int
    inherent_variance: float
    effective_people: float
    ols_effective_people: float
    variance: FitVariance
    clustered: bool
    effects: dict[str, float]
    degrees_of_freedom: int | None
    alpha: float
    coefficients: dict[str, dict[str, float | None]]
    contrasts: dict[str, dict[str, float | None]]
    focus: str | None
    prevalences: list[str]
    binomial: list[str]
    failed_design: list[str]
    withheld: list[str]
    checks: Checks
    noise_slope: float | None
    recommended: Literal["gls", "ols"]
    reason: Literal["same", "default", "selection", "stated"]
    privacy: ReportPrivacy | None
    epsilon_withheld: bool
    caveats: list[str]


def fires(p: float | None) -> bool:
    return p is not None and p < _CHECK_LEVEL


def unit_of(summary: FitSummary) -> str:
    """Return what the errors take to be drawn independently."""
    return "cluster" if summary["clustered"] else "report"
