"""What `noisegame fit --json` prints."""

from typing import Literal, TypedDict

from noisegame._inference import FitVariance
from noisegame._report import ReportPrivacy

EVERYONE = "Everyone"  # the row of the predicted chances that leaves people as they are


class Checks(TypedDict):
    noise_depends_on_answer: float | None
    declared_noise_fits: float | None


class Disobeyed(TypedDict):
    kind: str
    share: float | None
    estimated: bool
    se: float | None
    low: float | None
    high: float | None


class Sensitivity(TypedDict):
    of: str | None  # a row of the coefficients, or None for the prevalence
    shares: list[float]
    estimates: dict[str, list[float]]  # by kind


class FitSummary(TypedDict):
    format: int
    scenario: str
    seed: int
    answer: str
    answer_type: Literal["number", "yes_no"]
    link: str
    design: str | None
    assigned: bool
    levels: list[dict[str, float]]
    people: int
    refused: int
    rows_dropped: int
    inherent_variance: float
    effective_people: float
    ols_effective_people: float
    variance: FitVariance
    weights: str | None
    strata: int | None
    clusters: int | None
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
    log_likelihood: float | None
    at_boundary: list[str]
    marginal_effects: dict[str, dict[str, float | None]]
    predicted_chances: dict[str, dict[str, float | None]]
    disobedience: Disobeyed | None
    sensitivity: Sensitivity | None
    arms: int | None
    arms_agree: float | None
    checks: Checks
    noise_slope: float | None
    recommended: Literal["gls", "ols", "likelihood", "equations"]
    reason: Literal["same", "default", "selection", "stated"]
    privacy: ReportPrivacy | None
    epsilon_withheld: bool
    true_answers_exported: bool
    caveats: list[str]


def unit_of(summary: FitSummary) -> str:
    """Return what the errors take to be drawn independently."""
    return "cluster" if summary["clusters"] else "report"
