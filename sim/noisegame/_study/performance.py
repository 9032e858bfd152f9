"""The performance measures of an estimator, as simulated and as known exactly."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from noisegame._inference import Fit, FitVariance, critical_value
from noisegame._sweep import Draws, Moments, mean_columns, root_mcse

# Arrays here are (replicates, estimators, coefficients), or the same without the first axis.


@dataclass(frozen=True, kw_only=True, eq=False)
class Targets:
    """What the analyst estimates, and how the intervals and tests are made."""

    names: Sequence[str | int]  # the coefficients', then those of any contrasts
    beta: NDArray
    contrasts: NDArray | None = None  # a row each
    one_sided: str | None = None  # whose test looks only in the direction of the truth
    alpha: float = 0.05
    robust: bool = False  # whether the analyst's own errors come from the residuals
    hc3: bool = False

    @cached_property
    def truth(self) -> NDArray:
        return self.extended(self.beta)

    @cached_property
    def intervals(self) -> dict[str, FitVariance]:
        """The variance behind each kind of interval, by the name under which it is stored."""
        own: FitVariance = "design" if self.robust else "model"
        return {"declared": own, "hc3": "hc3"} if self.hc3 else {"declared": own}

    def extended(self, coefficients: NDArray) -> NDArray:
        """Return the coefficients, and then their contrasts."""
        if self.contrasts is None:
            return coefficients
        return np.append(coefficients, self.contrasts @ coefficients)

    def rejection_bounds(
        self, errors: NDArray, freedom: NDArray | float = np.inf
    ) -> tuple[NDArray, NDArray]:
        """Return the estimates below and above which the test of zero rejects."""
        one_sided = np.array([name == self.one_sided for name in self.names])
        reach = errors * critical_value(np.where(one_sided, self.alpha, self.alpha / 2), freedom)
        below = np.where(one_sided & (self.truth >= 0), -np.inf, -reach)
        return below, np.where(one_sided & (self.truth < 0), np.inf, reach)

    def exact_measures(self, bias: NDArray, sd: NDArray, errors: NDArray) -> dict[str, NDArray]:
        """Return the closed forms. The reported `errors` are NaN unless they are fixed, and the
        estimate is exactly normal."""

        def between(low: NDArray, high: NDArray, centre: NDArray) -> NDArray:
            with np.errstate(divide="ignore"):  # honest people repeat a table's answers exactly
                return ndtr((high - centre) / sd) - ndtr((low - centre) / sd)

        mean_squares, reach = bias**2 + sd**2, errors * critical_value(self.alpha / 2)
        return {
            "bias": bias,
            "se": sd,
            "rmse": np.sqrt(mean_squares),
            "coverage": between(-reach, reach, bias),
            "power": 1 - between(*self.rejection_bounds(errors), self.truth + bias),
            "total_squared_error": self.total(mean_squares),
        }

    def total(self, values: NDArray) -> NDArray:
        """Add up over the coefficients, without the contrasts."""
        return values[..., : len(self.beta)].sum(axis=-1, keepdims=True)


class ReplicateLog:
    """A block's replicates as they come in. Whatever fails stays NaN."""

    def __init__(
        self, replicates: int, estimators: int, targets: Targets, of_play: Sequence[str]
    ) -> None:
        shape = (replicates, estimators, len(targets.names))
        self._targets = targets
        self.estimates = np.full(shape, np.nan)
        self._errors = {name: np.full(shape, np.nan) for name in targets.intervals}
        self._freedom = {name: np.full((*shape[:2], 1), np.nan) for name in targets.intervals}
        self.play = {name: np.full(replicates, np.nan) for name in of_play}
        self.failures: Counter[str] = Counter()

    def add_play(self, rows: slice, measures: Mapping[str, float]) -> None:
        for name in self.play.keys() & measures.keys():
            self.play[name][rows] = measures[name]

    def add_fit(self, rows: slice, index: int, fit: Fit, reports: NDArray) -> None:
        place = (rows, index)
        self.estimates[place] = estimates = fit.estimates(reports)
        for name, variance in self._targets.intervals.items():
            self._errors[name][place] = fit.errors(variance, reports, estimates)
            self._freedom[name][place] = fit.freedom(variance)

    def draws(self) -> Draws:
        targets = self._targets
        errors = self.estimates - targets.truth
        scores = {
            "error": errors,
            "squared_error": errors**2,
            "total_squared_error": targets.total(errors**2),
        }
        for kind in targets.intervals:
            scores |= self._intervals(kind)
        return Draws(scores | self.play | {"attempted": np.ones(len(errors))}, self.failures)

    def _intervals(self, kind: str) -> dict[str, NDArray]:
        """Score the intervals and the tests. One that does not exist scores NaN."""
        targets, estimates = self._targets, self.estimates
        errors, freedom = self._errors[kind], self._freedom[kind]
        reach = errors * critical_value(targets.alpha / 2, freedom)
        below, above = targets.rejection_bounds(errors, freedom)
        scores = {
            "se": errors,
            "covers": np.abs(estimates - targets.truth) <= reach,
            "rejects": (estimates < below) | (estimates > above),
        }
        missing = np.isnan(reach + estimates)
        return {f"{kind}_{name}": np.where(missing, np.nan, each) for name, each in scores.items()}


def measures(
    moments: Mapping[str, Moments], exact: Mapping[str, NDArray], targets: Targets
) -> dict[str, NDArray]:
    """Return each measure, then its Monte Carlo standard error, then its exact value."""
    errors, squares = moments["error"], moments["squared_error"]
    rmse = np.sqrt(squares.mean)
    columns = {
        **mean_columns("bias", errors),
        "exact_bias": exact["bias"],
        "empirical_se": errors.sd,
        "empirical_se_mcse": errors.sd_mcse,
        "exact_se": exact["se"],
        **mean_columns("reported_se", moments["declared_se"]),
        "rmse": rmse,
        "rmse_mcse": root_mcse(rmse, squares.mean_mcse),
        "exact_rmse": exact["rmse"],
        **_share_columns("coverage", moments["declared_covers"]),
        "exact_coverage": exact["coverage"],
        **_share_columns("power", moments["declared_rejects"]),
        "exact_power": exact["power"],
        **mean_columns("total_squared_error", moments["total_squared_error"]),
        "exact_total_squared_error": exact["total_squared_error"],
    }
    if targets.robust:
        columns["interval_undefined"] = errors.count - moments["declared_se"].count
    if targets.hc3:
        columns |= {
            **mean_columns("hc3_se", moments["hc3_se"]),
            **_share_columns("hc3_coverage", moments["hc3_covers"]),
            **_share_columns("hc3_power", moments["hc3_rejects"]),
            "hc3_undefined": errors.count - moments["hc3_se"].count,
        }
    return columns


def _share_columns(name: str, moments: Moments) -> dict[str, NDArray]:
    share = np.clip(moments.mean, 0, 1)
    return {
        name: share,
        f"{name}_mcse": np.sqrt(share * (1 - share) / np.maximum(moments.count, 1)),
    }
