"""The precisions that the rules allow: from the floor or the refusable minimum up, and maybe 0."""

import numpy as np
from numpy.typing import NDArray

# A precision this near a bound, as a share of it, has only been rounded past it.
_ROUNDING = 1e-12


def nearest_actions(
    precisions: NDArray | float, floor: NDArray | float, minimum: float, cap: float
) -> tuple[NDArray, NDArray]:
    """Return the precisions put within their bounds, and whether each was allowed as it stood."""
    opts_out = (precisions == 0) & (floor == 0)
    nearest = np.where(opts_out, 0.0, np.clip(precisions, np.maximum(floor, minimum), cap))
    return nearest, np.abs(nearest - precisions) <= _ROUNDING * nearest


def describe_actions(floor: float, minimum: float, cap: float) -> str:
    """Return one person's choices in words."""
    text = f"a precision from {max(floor, minimum):.6g} to {cap:.6g}, which is 1/inherent_variance"
    return f"{text}, or 0 to opt out" if minimum and not floor else text
