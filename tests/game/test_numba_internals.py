"""The parts of numba that it does not document. If one fails, bound its version in pyproject."""

import numpy as np
import pytest
from numba import njit

from noisegame._game.response import compiling


def test_a_helper_runs_without_reference_counts_and_so_cannot_allocate():
    allocate = compiling.helper(lambda size: np.zeros(size).sum())
    with pytest.raises(Exception, match="NRT"):
        njit(lambda: allocate(3))()


def test_a_bound_kernel_is_called_without_finding_types_again():
    entry = compiling.bound(njit(lambda values, index: values[index]), (np.arange(3.0),), 0)
    assert entry(2) == 2


def test_an_index_past_the_table_gives_no_number():
    chosen = compiling.by_index([lambda a, b, z: a * z, lambda a, b, z: a + b])
    compiled = njit(lambda index: chosen(index, 2.0, 3.0, 5.0))
    np.testing.assert_array_equal([compiled(0.0), compiled(1.0), compiled(2.0)], [10, 5, np.nan])
