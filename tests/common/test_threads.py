import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import noisegame as ng
from noisegame._common import one_thread


def threads():
    """NumPy's and SciPy's. The solvers that other tests load bring a BLAS with no threads."""
    return {
        pool["num_threads"] for pool in threadpool_info() if "scipy_openblas" in pool["filepath"]
    }


@pytest.fixture(autouse=True)
def two_threads():
    with threadpool_limits(2):
        if threads() != {2}:
            pytest.skip("This BLAS has no threads to limit.")
        yield


def test_the_limit_holds_until_the_last_of_overlapping_callers_leaves():
    first, second = one_thread(), one_thread()
    first.__enter__(), second.__enter__()
    first.__exit__(None, None, None)
    assert threads() == {1}
    second.__exit__(None, None, None)
    assert threads() == {2}


def test_a_game_is_solved_on_one_thread_and_the_callers_threads_come_back():
    seen = set()

    def slope(precisions):
        seen.update(threads())
        return 2 * precisions

    game = ng.Game([[1], [1]], cost=ng.CustomCost(np.square, slope))
    seen.clear()
    assert game.equilibrium().precisions == pytest.approx([0.5, 0.5])
    assert 1 in seen
    assert threads() == {2}
