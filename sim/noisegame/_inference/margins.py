"""Chances averaged over the people in a fit, and how they move with a feature."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from noisegame._common import Array
from noisegame._inference.curve_fit import CurveFit
from noisegame._inference.links import LinkCurve


class Margin(NamedTuple):
    """A function of a fit's parameters."""

    value: float
    gradient: Array

    def less(self, other: "Margin") -> "Margin":
        return Margin(self.value - other.value, self.gradient - other.gradient)


def mean_chance(fit: CurveFit, places: Sequence[int] = (), values: Array | None = None) -> Margin:
    """Return the mean chance of a yes, if everyone had these values of the features at `places`."""
    features, curve, places = fit.features.features, fit.point.curve, list(places)
    if values is not None:
        moves = np.dot(values - features.take(places, axis=1), fit.parameters[places])
        curve = _curve(fit, fit.point.eta + moves)
    weights = _shares(fit)
    gradient = _padded(fit, (weights * curve.slope) @ features)
    if values is not None:
        gradient[places] = (weights * curve.slope) @ values
    return Margin(float(weights @ curve.yes), gradient)


def mean_slope(fit: CurveFit, places: Sequence[int], slopes: Array) -> Margin:
    """Return the mean derivative of the chance, given those of the features at `places`."""
    curve, places = fit.point.curve, list(places)
    weights, moves = _shares(fit) * curve.slope, np.dot(slopes, fit.parameters[places])
    gradient = _padded(fit, (weights * curve.bend * moves) @ fit.features.features)
    gradient[places] += weights @ slopes
    return Margin(float(weights @ moves), gradient)


def _curve(fit: CurveFit, index: Array) -> LinkCurve:
    assert fit.objective.link.curve is not None
    return fit.objective.link.curve(index)


def _shares(fit: CurveFit) -> Array:
    return fit.objective.weights / fit.objective.weights.sum()


def _padded(fit: CurveFit, gradient: Array) -> Array:
    return np.pad(gradient, (0, len(fit.parameters) - len(gradient)))
