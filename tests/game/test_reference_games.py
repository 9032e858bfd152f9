import numpy as np
import pytest
from numpy.testing import assert_allclose

from reference_games import NAMES, RECORDS, build


@pytest.mark.parametrize("record", RECORDS, ids=NAMES)
def test_reference_game(record):
    game, expected = build(record), record["expected"]
    nash, optimum = game.equilibrium(), game.social_optimum()
    assert nash.certified
    assert optimum.certified
    for name in ("estimation_cost", "potential", "social_cost"):
        assert getattr(nash, name) == pytest.approx(expected[name], rel=1e-8)
    assert optimum.social_cost == pytest.approx(expected["optimum_social_cost"], rel=1e-8)
    assert game.price_of_stability() == pytest.approx(expected["price_of_stability"], rel=1e-8)
    units = np.outer(nash.standard_errors, nash.standard_errors)
    assert_allclose(nash.covariance / units, expected["covariance"] / units, atol=1e-8)
    for found, name in ((nash, "precisions"), (optimum, "optimum_precisions")):
        if expected[name] is not None:
            # With no absolute tolerance, those who opt out must be at zero exactly.
            assert_allclose(
                found.precisions, expected[name], rtol=1e-7, atol=1e-7 * record["degenerate"]
            )
