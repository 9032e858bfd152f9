"""The performance measures of an estimator, as simulated and as known exactly."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from noisegame._sweep import Moments, mean_columns, root_mcse

# Arrays here are (replicates, estimators, coefficients), or the same without the first axis.


def error_scores(estimates: NDArray, truth: NDArray) -> dict[str, NDArray]:
    errors = estimates - truth
    return {
        "error": errors,
        "squared_error": errors**2,
        "total_squared_error": (errors**2).sum(axis=-1, keepdims=True),
    }


def interval_scores(
    kind: str, estimates: NDArray, truth: NDArray, errors: NDArray, quantiles: NDArray | float
) -> dict[str, NDArray]:
    """Score the intervals estimate ± quantile·error. One that does not exist scores NaN."""
    reach = quantiles * errors
    missing = np.isnan(reach)
    return {
        f"{kind}_se": np.where(missing, np.nan, errors),
        f"{kind}_covers": np.where(missing, np.nan, np.abs(estimates - truth) <= reach),
        f"{kind}_rejects": np.where(missing, np.nan, np.abs(estimates) > reach),
    }


def exact_measures(
    truth: NDArray, bias: NDArray, sd: NDArray, normal_reach: NDArray
) -> dict[str, NDArray]:
    """Return the closed forms. `normal_reach` is an interval's half-width, or NaN unless the
    estimate is exactly normal."""

    def within_reach(centre: NDArray) -> NDArray:
        with np.errstate(divide="ignore"):  # honest people repeat a table's answers exactly
            return ndtr((normal_reach - centre) / sd) - ndtr((-normal_reach - centre) / sd)

    mean_squares = bias**2 + sd**2
    return {
        "bias": bias,
        "se": sd,
        "rmse": np.sqrt(mean_squares),
        "coverage": within_reach(bias),
        "power": 1 - within_reach(truth + bias),
        "total_squared_error": mean_squares.sum(axis=-1, keepdims=True),
    }


def measures(moments: Mapping[str, Moments], exact: Mapping[str, NDArray]) -> dict[str, NDArray]:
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
    if "hc3_se" in moments:
        columns |= {
            **mean_columns("hc3_se", moments["hc3_se"]),
            **_share_columns("hc3_coverage", moments["hc3_covers"]),
            **_share_columns("hc3_power", moments["hc3_rejects"]),
            "hc3_undefined": errors.count - moments["hc3_se"].count,
        }
    return columns


def _share_columns(name: str, moments: Moments) -> dict[str, NDArray]:
    share = np.clip(moments.mean, 0, 1)
    return {name: share, f"{name}_mcse": np.sqrt(share * (1 - share) / moments.count)}
