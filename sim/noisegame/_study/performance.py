"""The performance measures of an estimator, as simulated and as known exactly."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from noisegame._inference import Fit, FitVariance, Inference, critical_value
from noisegame._privacy import Flips
from noisegame._sweep import Draws, Moments, mean_columns, root_mcse

# Arrays here are (replicates, estimators, coefficients), or the same without the first axis.


@dataclass(frozen=True, kw_only=True, eq=False)
class Targets:
    """What the analyst estimates, and how the intervals and tests are made."""

    names: Sequence[str | int]  # the coefficients', then those of any contrasts
    beta: NDArray
    contrasts: NDArray | None = None  # a row each
    one_sided: str | None = None  # whose test looks only in the direction of the truth
    effect: float | None = None  # by how much the truth exceeds the tested value, if that is not 0
    alpha: float = 0.05
    yes_no: bool = False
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

    @cached_property
    def tested(self) -> NDArray:
        """The value that each test tries to reject."""
        return self.extended(0 * self.beta if self.effect is None else self.beta - self.effect)

    @cached_property
    def test_tails(self) -> NDArray:
        return np.array([self.alpha / (1 if name == self.one_sided else 2) for name in self.names])

    def inferences(self, fit: Fit, flips: Flips | None) -> dict[str, Inference]:
        """Return how each kind of interval is made. The analyst's own is the one `fit` gives."""
        return {
            name: Inference(fit, variance, self.alpha, self.yes_no and name == "declared", flips)
            for name, variance in self.intervals.items()
        }

    def extended(self, coefficients: NDArray) -> NDArray:
        """Return the coefficients, and then their contrasts."""
        if self.contrasts is None:
            return coefficients
        return np.append(coefficients, self.contrasts @ coefficients)

    def accepted(self, low: NDArray, high: NDArray) -> tuple[NDArray, NDArray]:
        """Return the ends between which a test accepts: a one-sided test has only one."""
        one_sided = np.array([name == self.one_sided for name in self.names])
        above = self.truth >= self.tested
        return np.where(one_sided & ~above, -np.inf, low), np.where(one_sided & above, np.inf, high)

    def exact_measures(self, bias: NDArray, sd: NDArray, errors: NDArray) -> dict[str, NDArray]:
        """Return the closed forms. The reported `errors` are NaN unless they are fixed, and the
        estimate is exactly normal."""

        def between(low: NDArray, high: NDArray, centre: NDArray) -> NDArray:
            with np.errstate(divide="ignore"):  # honest people repeat a table's answers exactly
                return ndtr((high - centre) / sd) - ndtr((low - centre) / sd)

        mean_squares, reach = bias**2 + sd**2, errors * critical_value(self.alpha / 2)
        tested_reach = errors * critical_value(self.test_tails)
        low, high = self.accepted(-tested_reach, tested_reach)
        return {
            "bias": bias,
            "se": sd,
            "rmse": np.sqrt(mean_squares),
            "coverage": between(-reach, reach, bias),
            "power": 1 - between(-high, -low, self.truth + bias - self.tested),
            "total_squared_error": self.total(mean_squares),
        }

    def total(self, values: NDArray) -> NDArray:
        """Add up over the coefficients, without the contrasts."""
        return values[..., : len(self.beta)].sum(axis=-1, keepdims=True)


class ReplicateLog:
    """A block's replicates as they come in. Whatever fails stays NaN."""

    def __init__(
        self,
        replicates: int,
        estimators: int,
        targets: Targets,
        of_play: Sequence[str],
        prior_means: NDArray | None = None,
    ) -> None:
        shape = (replicates, estimators, len(targets.names))
        self._targets = targets
        self.prior_means = prior_means  # a row for each replicate, if the game has a prior
        self.estimates = np.full(shape, np.nan)
        self._errors = {name: np.full(shape, np.nan) for name in targets.intervals}
        # The ends of the interval and of the test's, less the estimate, which a user's may replace.
        self._ends = {name: np.full((4, *shape), np.nan) for name in targets.intervals}
        self.play = {name: np.full(replicates, np.nan) for name in of_play}
        self.failures: Counter[str] = Counter()

    def add_play(self, rows: slice, measures: Mapping[str, float]) -> None:
        for name in self.play.keys() & measures.keys():
            self.play[name][rows] = measures[name]

    def add_fit(
        self, rows: slice, index: int, inferences: Mapping[str, Inference], reports: NDArray
    ) -> None:
        targets = self._targets
        known = None if self.prior_means is None else self.prior_means[rows]
        for name, inference in inferences.items():
            found = inference.of(reports, known)
            ends = found.interval()
            of_test = found.interval(targets.test_tails) if targets.one_sided else ends
            self.estimates[rows, index] = found.values
            self._errors[name][rows, index] = found.errors
            self._ends[name][:, rows, index] = np.array([*ends, *of_test]) - found.values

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
        targets, (low, high, *of_test) = self._targets, self._ends[kind]
        truth, tested = targets.truth - self.estimates, targets.tested - self.estimates
        least, most = targets.accepted(*of_test)
        scores = {
            "se": self._errors[kind],
            "covers": (low <= truth) & (truth <= high),
            "rejects": (tested < least) | (tested > most),
        }
        missing = np.isnan(low + truth)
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
