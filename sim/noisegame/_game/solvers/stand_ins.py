"""Information that nobody chooses, as rows that cannot move and cost nothing."""

from dataclasses import replace

import numpy as np

from noisegame._game.costs.curves import take
from noisegame._game.problem import Problem


def with_prior_as_rows(problem: Problem) -> Problem:
    """Return the same problem with further rows in place of its prior, so no method knows of it."""
    design = problem.design
    if design.prior_rows is None:
        return problem
    # They borrow one person's curve, times 0, at a precision where it is known to be finite.
    lender = int(problem.ceiling.argmax())
    fixed = np.full(len(design.prior_rows), problem.ceiling[lender])
    taken = np.append(np.arange(problem.people), np.full(len(fixed), lender))
    real = np.arange(len(taken)) < problem.people
    rows = np.vstack([design.rows, design.prior_rows * np.sqrt(problem.cap / fixed[0])])
    return replace(
        problem,
        design=replace(design, rows=rows, prior_rows=None),
        costs=problem.costs.take(taken).times(real.astype(float)),
        subsidy=take(problem.subsidy, taken) * real if problem.paid else problem.subsidy,
        floor=np.append(problem.floor, fixed),
        ceiling=np.append(problem.ceiling, fixed),
    )
