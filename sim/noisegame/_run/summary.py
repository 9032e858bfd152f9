"""What `noisegame run --json` prints. It holds no time or path, and None for what is not finite."""

from typing import Any, Literal, TypedDict


class ProfileFigures(TypedDict):
    mean_kept: float
    opted_out: int
    estimation_cost: float | None
    privacy_cost: float
    potential: float | None
    social_cost: float | None
    relative_gap: float | None


class BestEstimator(TypedDict):
    estimation_cost: float
    gls_estimation_cost: float
    relative_gap: float | None
    certified: bool


class EpsilonSpread(TypedDict):
    median_epsilon: float | None
    largest_epsilon: float | None
    unprotected: int


class PrivacySummary(TypedDict):
    answer_range: list[float]
    noise: str
    delta: float
    fails_because: str | None
    assumed_public: list[str]
    clipped_share: float
    one_report: EpsilonSpread
    all_rounds: EpsilonSpread


class RunSummary(ProfileFigures):
    format: int
    scenario: str
    seed: int
    answer: str
    people: int
    rows_dropped: int
    inherent_variance: float
    cost_scale: float | None
    estimator: str
    figures_from: Literal["solver", "last_round"]
    certified: bool
    price_of_stability: float | None
    tightest_bound: str | None
    bounds: list[dict[str, Any]]  # the fields of each `Bound`
    social_optimum: ProfileFigures | None
    best_estimator: BestEstimator | None
    outcome: str
    rounds: int
    last_round: ProfileFigures
    privacy: PrivacySummary | None
    coefficients: dict[str, dict[str, float | None]]
    caveats: list[str]
