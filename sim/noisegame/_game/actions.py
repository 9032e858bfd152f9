"""The precisions that the rules allow: from the floor or the refusable minimum up, and maybe 0."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from noisegame._common import InputError, per_person
from noisegame._game.problem import Problem
from noisegame._game.tolerances import ROUNDING


def checked_actions(
    values: ArrayLike, name: str, problem: Problem, minimum: float = 0.0
) -> NDArray:
    """Return a precision for each person, from one number or one each, refusing any not allowed."""
    given = np.broadcast_to(per_person(values, problem.people, name), problem.people)
    ceiling = np.broadcast_to(problem.population.max_kept * problem.cap, problem.people)
    precisions, allowed = nearest_actions(given, problem.floor, minimum, ceiling)
    if not allowed.all():
        person = int(allowed.argmin())
        raise InputError(
            f"{name}[{person}] is {given[person]:g}. "
            f"Give {describe_actions(problem.floor[person], minimum, ceiling[person])}."
        )
    return precisions


def nearest_actions(
    precisions: NDArray | float, floor: NDArray | float, minimum: float, ceiling: NDArray | float
) -> tuple[NDArray, NDArray]:
    """Return the precisions put within their bounds, and whether each was allowed as it stood."""
    opts_out = (precisions == 0) & (floor == 0)
    nearest = np.where(opts_out, 0.0, np.clip(precisions, np.maximum(floor, minimum), ceiling))
    return nearest, np.abs(nearest - precisions) <= ROUNDING * nearest


def describe_actions(floor: float, minimum: float, ceiling: float) -> str:
    """Return one person's choices in words."""
    text = f"a precision from {max(floor, minimum):.6g} to {ceiling:.6g}, which is the most allowed"
    return f"{text}, or 0 to opt out" if minimum and not floor else text
