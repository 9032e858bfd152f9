import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import noisegame as ng
from noisegame._game.costs.calibration import scale_for_mean_kept

X = np.array([[1.0, 0], [1, 1], [1, 2], [1, 4]])
COST = ng.PowerCost(1, 2)


@pytest.mark.parametrize(
    ("features", "options", "cause"),
    [
        (pd.DataFrame({"a": X[:, 1], "b": 1.0, "c": 2 * X[:, 1]}), {}, '"a", "c" are collinear'),
        (X[:1], {}, "fewer people"),
        (X[:, 1], {}, "reshape"),
        (np.where(X == 2, np.nan, X), {}, r"features\[2, 1\] is nan"),
        (np.where(X == 2, np.inf, X), {}, r"features\[2, 1\] is inf"),
        (np.ma.masked_equal(X, 2), {}, r"features\[2, 1\] is nan"),
        (X, {"min_kept": np.ma.masked_equal([0, 1, 0, 0], 1)}, r"min_kept\[1\] is nan"),
        (X * [1, 0], {}, "zero for everyone"),
        ([["a", "b"]], {}, "numbers only"),
        (X, {"cost": 2}, "Give a PowerCost"),
        (X, {"cost": ng.PowerCost([1, 2])}, "one per person"),
        (X, {"cost": ng.ExponentialCost(1, 1e4)}, "too extreme"),
        (X, {"inherent_variance": 0}, "above 0"),
        (X, {"min_kept": 1.5}, "at most 1"),
        (X, {"criterion": "trce"}, 'Did you mean "trace"'),
        (X, {"criterion": np.eye(3)}, "2 × 2"),
        (X, {"criterion": [[1, 2], [2, 1]]}, "positive semidefinite"),
        (X, {"estimator": "wls"}, "Choose from"),
        (X, {"estimator": ng.Estimator.offset(X)}, "biased"),
        (X, {"estimator": ng.Estimator.fixed(X.T)}, "biased"),
        (X, {"estimator": ng.Estimator.fixed(X)}, "must have shape"),
    ],
)
def test_a_bad_game_is_refused_with_the_cause(features, options, cause):
    with pytest.raises(ng.InputError, match=cause):
        ng.Game(features, **{"cost": COST} | options)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [((-1, 2), "scale is -1"), ((1, 0.5), "at least 1"), (([1, np.nan], 2), r"scale\[1\] is nan")],
)
def test_a_bad_cost_is_refused_with_the_cause(arguments, cause):
    with pytest.raises(ng.InputError, match=cause):
        ng.PowerCost(*arguments)


def test_one_array_is_not_taken_for_a_list_of_parameters():
    with pytest.raises(ng.InputError, match=r"parameters=\[scales\]"):
        ng.CustomCost(lambda p, c: c * p, lambda p, c: c, parameters=np.ones(4))


@pytest.mark.parametrize("precisions", [2, 0.05, -1, [1, 1, 1, 0]])
def test_precisions_outside_the_rules_are_not_evaluated(precisions):
    with pytest.raises(ng.InputError, match=r"precisions\[\d\] is .* from 0.1 to 1"):
        ng.Game(X, cost=COST, min_kept=0.1).evaluate(precisions)


def test_a_weight_matrix_that_ignores_a_coefficient_may_need_a_floor():
    game = ng.Game(np.eye(2), cost=ng.PowerCost(4, 2), criterion=np.diag([1.0, 0]))
    with pytest.raises(ng.InputError, match="Set a floor"):
        game.equilibrium()
    assert_allclose(game.replace(min_kept=0.1).equilibrium().precisions, [0.5, 0.1], rtol=1e-8)


def test_people_with_no_cost_or_no_choice_stay_honest():
    game = ng.Game(np.ones((3, 1)), cost=ng.PowerCost([0, 9, 9], 1), min_kept=[0, 1, 0])
    assert_allclose(game.equilibrium().kept, [1, 1, 0])


def test_a_game_is_safe_from_later_edits_and_survives_pickling():
    features, scales = np.ones((1, 1)), np.array([4.0])
    game = ng.Game(features, cost=ng.PowerCost(scales, 2))
    features[:], scales[:] = 7, 7
    assert pickle.loads(pickle.dumps(game)).equilibrium().precisions == pytest.approx([0.5])


@pytest.mark.parametrize("exponent", [1, 1.5, 2])
def test_the_scale_for_a_mean_share_meets_the_closed_form(exponent):
    game = ng.Game(np.ones((10, 1)), cost=ng.PowerCost(1, exponent))
    expected = 1 / (exponent * 10**2 * 0.25 ** (exponent + 1))
    assert scale_for_mean_kept(game, 0.25) == pytest.approx(expected, rel=1e-8)


def test_a_mean_share_out_of_reach_is_refused():
    game = ng.Game(np.ones((4, 1)), cost=ng.PowerCost([0, 0, 1, 1], 2))
    with pytest.raises(ng.InputError, match=r"nearest is 0\.5"):
        scale_for_mean_kept(game, 0.25)
