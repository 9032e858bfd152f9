"""Which coefficients would give real people's answers away, so that no report shows them."""

from itertools import compress

import numpy as np
from numpy.typing import NDArray

from noisegame._common import Array
from noisegame._game import DesignMatrix, gram, squared_norms
from noisegame._survey.population import Population
from noisegame._survey.sources import copied_rows

FEWEST_SHOWN = 5  # people behind any figure that a report shows
_ROUNDING = 1e-6


def withheld(population: Population, size: int | None = None, seed: int = 0) -> tuple[str, ...]:
    """Return the coefficients to withhold of a fit to a table's answers, or to `size` of them."""
    if population.table_answers is None and population.reports is None:
        return ()
    counts = population.row_counts
    if population.reports is not None:
        counts = counts * ~population.reports.refused
    if size is not None and size < population.headcount:
        rows = len(population)
        taken = np.bincount(copied_rows(rows, size, seed), minlength=rows)
        counts = counts * (taken if population.one_each else size / population.headcount)
    return tuple(compress(population.coefficient_names, _rest_on_few(population.design, counts)))


def _rest_on_few(design: DesignMatrix, counts: Array) -> NDArray[np.bool_]:
    """Return which coefficients move with the answers of a category of too few people.

    That is its own coefficient, and if it is the reference level, all that are measured from it.
    However it is coded, its m people each have a leverage of at least 1/m, and its indicator is a
    combination of the features that is zero for everyone else.
    """
    values, vectors = np.linalg.eigh(design.information(counts))
    known = values > _ROUNDING**2 * values[-1]  # all who could show a coefficient may have refused
    whitening = vectors[:, known] / np.sqrt(values[known])
    few = squared_norms(design.rows, whitening) >= 1 / (FEWEST_SHOWN - 1) - _ROUNDING
    shares, directions = np.linalg.eigh(gram(design.rows[few], counts[few], whitening))
    to_coefficients = design.to_coefficients @ whitening
    moved = np.square(to_coefficients @ directions[:, shares > 1 - _ROUNDING]).sum(axis=1)
    return moved > _ROUNDING**2 * np.square(to_coefficients).sum(axis=1)
