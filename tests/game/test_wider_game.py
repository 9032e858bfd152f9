"""Counts, values of accuracy, pay, ceilings and the determinant, against independent answers."""

import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import noisegame as ng
from noisegame._game import one_row_each, people_of, take_people

RULES = [
    *(
        (c, e)
        for c in ("trace", "frobenius_squared", "prediction")
        for e in ("gls", "ols", "offset")
    ),
    ("trace", "fixed"),
    ("determinant", "gls"),
]
COSTS = ("linear", "mixed", "exponential", "custom")


def random_game(seed, criterion="trace", estimator="gls", family="mixed", *, whole=False):
    """Return a game with every option, and its privacy costs as cvxpy writes them."""
    rng = np.random.default_rng(seed)
    n, d = 9, int(rng.integers(1, 4))
    X = np.column_stack([np.ones(n), rng.normal(size=(n, d - 1))])
    counts = rng.integers(1, 5, n) if whole else rng.lognormal(0, 0.7, n) + 0.3
    scale, k = rng.lognormal(-2, 1, n), rng.choice([1, 1.5, 2, 3], n)
    cost, curve = {
        "linear": (ng.PowerCost(scale, 1), lambda z: z),
        "mixed": (ng.PowerCost(scale, k), lambda z: cp.hstack([z[i] ** k[i] for i in range(n)])),
        "exponential": (ng.ExponentialCost(scale, k), lambda z: cp.exp(cp.multiply(k, z)) - 1),
        "custom": (
            ng.CustomCost(lambda z: scale * (z + z**3), lambda z: scale * (1 + 3 * z**2)),
            lambda z: z + z**3,
        ),
    }[family]
    noise = rng.normal(size=X.shape) / 20
    offsets = noise - X @ np.linalg.lstsq(X, noise)[0]
    announced = {
        "offset": ng.Estimator.offset(offsets),
        "fixed": ng.Estimator.fixed(np.linalg.pinv(X) + offsets.T),
    }
    game = ng.Game(
        X,
        cost=cost,
        inherent_variance=rng.choice([0.5, 2]),
        criterion=criterion,
        estimator=announced.get(estimator, estimator),
        counts=counts,
        accuracy_value=rng.lognormal(0, 0.5, n),
        pay=scale * rng.uniform(0, 1.3, n) * rng.integers(0, 2, n),
        min_kept=rng.choice([0, 0, 0.1], n),
        max_kept=rng.choice([0.1, 0.6, 1, 1], n),
    )
    return game, lambda z: cp.multiply(scale, curve(z))


def by_cvxpy(game, privacy, kind, *, social=False):
    """Minimise the potential or the social cost, written out from their definitions."""
    X, m, a, variance = game.features, game.counts, game.accuracy_value, game.inherent_variance
    n, d = X.shape
    z = cp.Variable(n)
    prior = game.prior_precision * (1 if np.ndim(game.prior_precision) else np.eye(d))
    information = prior + X.T @ cp.diag(cp.multiply(m, z)) @ X
    rules = [z >= game.min_kept / variance, z <= game.max_kept / variance]
    if game.criterion == "determinant":
        f = cp.exp(-cp.log_det(information) / d)
    else:
        V = 0
        if kind in ("gls", "offset"):
            V = cp.Variable((d, d), symmetric=True)
            rules.append(cp.bmat([[information, np.eye(d)], [np.eye(d), V]]) >> 0)
        if kind != "gls":
            ols = np.linalg.solve((X.T * m) @ X, X.T * m)
            L = ols if kind == "ols" else game.estimator.matrix
            L, noise = L.T if kind == "offset" else L, cp.Variable(n)
            sizes = np.linalg.norm(L, axis=0)  # keeps the variables near 1
            rules.append(noise >= cp.inv_pos(z / sizes))
            V = V + L @ cp.diag(noise / (m * sizes)) @ L.T
        f = {
            "trace": cp.trace(V),
            "prediction": cp.trace((X.T * m) @ X / m.sum() @ V),
            "frobenius_squared": cp.sum_squares(V),
        }[game.criterion]
    earned = cp.multiply(game.pay * variance, z)
    objective = m @ a * f + m @ privacy(z) if social else f + (m / a) @ (privacy(z) - earned)
    problem = cp.Problem(cp.Minimize(objective), rules)
    problem.solve(cp.CLARABEL)
    return problem.solution.opt_val, f.value


@pytest.mark.filterwarnings("ignore::UserWarning:cvxpy")
@pytest.mark.parametrize("seed", range(2 * len(RULES)))
def test_a_game_with_every_option_agrees_with_cvxpy(seed):
    criterion, estimator = RULES[seed // 2]
    game, privacy = random_game(seed, criterion, estimator, COSTS[(seed + seed // 6) % 4])
    nash = game.equilibrium()
    potential, estimation_cost = by_cvxpy(game, privacy, estimator)
    assert nash.potential == pytest.approx(potential, rel=1e-6, abs=1e-6)
    assert nash.estimation_cost == pytest.approx(estimation_cost, rel=2e-3)
    assert nash.payments == pytest.approx(game.counts @ (game.pay * nash.kept))
    least, _ = by_cvxpy(game, privacy, estimator, social=True)
    assert game.social_optimum().social_cost == pytest.approx(least, rel=1e-6)


@pytest.mark.parametrize(("criterion", "estimator"), RULES)
@pytest.mark.parametrize("family", COSTS)
def test_whole_counts_are_repeated_rows_and_optimal_pay_gives_the_optimum(
    criterion, estimator, family
):
    seed = RULES.index((criterion, estimator))
    game, _ = random_game(seed, criterion, estimator, family, whole=True)
    repeated, rows = one_row_each(game)
    assert_array_equal(repeated.features, np.repeat(game.features, game.counts.astype(int), axis=0))
    assert_array_equal(repeated.pay, game.pay[rows])
    paid = game.replace(pay=game.optimal_pay())
    for ours, wanted in [
        (game.equilibrium(), repeated.equilibrium()),
        (paid.equilibrium(), game.social_optimum()),
    ]:
        assert_allclose(
            ours.covariance, wanted.covariance, atol=1e-7 * wanted.covariance.max(), rtol=0
        )
        assert ours.social_cost == pytest.approx(wanted.social_cost, rel=1e-7)


@pytest.mark.parametrize("exponent", [1, 1.001, 1.5, 2])
@pytest.mark.parametrize("counts", [1, 1000])
@pytest.mark.parametrize("seed", range(4))
def test_optimal_pay_is_accurate_in_a_crowd(exponent, counts, seed):
    rng = np.random.default_rng(seed)
    X = np.column_stack([np.ones(600), rng.normal(size=(600, 2))])
    game = ng.Game(X, cost=ng.PowerCost(rng.lognormal(0, 0.5, 600), exponent), counts=counts)
    paid, optimum = game.replace(pay=game.optimal_pay()).equilibrium(), game.social_optimum()
    assert_allclose(paid.standard_errors, optimum.standard_errors, rtol=5e-8)
    assert paid.social_cost == pytest.approx(optimum.social_cost, rel=1e-7)


def test_a_billion_identical_people_meet_the_closed_form():
    n, a, c = 1e9, 3.0, 2.0
    game = ng.Game([[1]], cost=ng.PowerCost(c, 2), counts=n, accuracy_value=a)
    precision = (a / (2 * c * n**2)) ** (1 / 3)
    assert game.equilibrium().precisions == pytest.approx([precision], rel=1e-8, abs=0)
    assert game.price_of_stability() == pytest.approx(n ** (1 / 3) * (2 + 1 / n) / 3)
    assert game.efficiency().tightest.value >= game.price_of_stability()
    assert game.replace(pay=1).equilibrium().kept == pytest.approx([1 / (2 * c)])


def test_the_determinant_gives_the_d_optimal_design():
    x = np.linspace(-1, 1, 21)
    game = ng.Game(np.vander(x, 3), cost=ng.PowerCost(100, 1), criterion="determinant")
    nash = game.equilibrium()
    assert_allclose(nash.precisions / nash.precisions.sum(), np.isin(x, [-1, 0, 1]) / 3, atol=1e-9)
    assert nash.estimation_cost == pytest.approx(np.linalg.det(nash.covariance) ** (1 / 3))


@pytest.mark.parametrize("estimator", ["gls", "ols"])
@pytest.mark.parametrize("exponent", [1, 2])
def test_a_row_with_a_count_of_zero_is_as_good_as_absent(estimator, exponent):
    X, counts = np.vander([0.0, 1, 2, 9], 2), np.array([2, 1, 3, 0])
    options = {"cost": ng.PowerCost(0.3, exponent), "estimator": estimator}
    game, without = (
        ng.Game(X, counts=counts, **options),
        ng.Game(X[:3], counts=counts[:3], **options),
    )
    assert_allclose(game.equilibrium().covariance, without.equilibrium().covariance, rtol=1e-8)
    assert_allclose(game.optimal_pay(), [*without.optimal_pay(), 0], rtol=1e-7)
    assert game.best_estimator().estimation_cost == pytest.approx(
        without.best_estimator().estimation_cost
    )


def test_the_best_estimator_allows_for_counts_values_and_ceilings():
    game = random_game(3, whole=True)[0].replace(pay=0, min_kept=0)
    best = game.best_estimator()
    assert_allclose(best.matrix @ game.features, np.eye(len(best.matrix)), atol=1e-12)
    assert best.estimation_cost < 0.999 * best.gls_estimation_cost
    played = game.replace(estimator=best).equilibrium()
    assert played.estimation_cost == pytest.approx(best.estimation_cost, rel=1e-8)
    repeated = one_row_each(game)[0].best_estimator()
    assert repeated.estimation_cost == pytest.approx(best.estimation_cost, rel=1e-8)


@pytest.mark.parametrize(
    ("options", "premise"),
    [
        ({"pay": 0.1}, "nobody is paid"),
        ({"accuracy_value": [1, 2]}, "everyone values accuracy alike"),
        ({"counts": 0.1}, "the counts add up to at least 1"),
    ],
)
def test_the_bounds_say_where_they_do_not_apply(options, premise):
    efficiency = ng.Game([[1], [1]], cost=ng.PowerCost(), **options).efficiency()
    assert all(b.value is None and b.conditions[premise] is False for b in efficiency.bounds)
    assert "no bound applies" in repr(efficiency)


def test_means_and_medians_count_people():
    counts, values = np.array([3, 0, 1, 2]), np.array([1.0, 2, 5, 9])
    people = people_of(ng.Game(np.ones((4, 1)), cost=ng.PowerCost(), counts=counts))
    assert people.mean(values) == pytest.approx(np.repeat(values, counts).mean())
    assert people.median(values) == np.median(np.repeat(values, counts)) == 3


def test_a_custom_cost_that_holds_its_own_array_can_be_taken_again_and_again():
    scales = np.array([1.0, 2, 3])
    game = ng.Game(np.ones((3, 1)), cost=ng.CustomCost(lambda z: scales * z, lambda z: scales))
    taken = take_people(take_people(game, np.array([2, 2, 0, 1])), np.array([0, 1, 2]))
    assert taken.evaluate([0.1, 0.5, 1]).privacy_cost == pytest.approx(0.3 + 1.5 + 1)


@pytest.mark.parametrize(
    ("options", "action", "cause"),
    [
        ({"counts": [1, -1]}, repr, r"counts\[1\] is -1"),
        ({"counts": 0}, repr, "Every count is 0"),
        ({"pay": -1}, repr, "pay is -1"),
        ({"accuracy_value": 0}, repr, "accuracy_value is 0, but must be above 0"),
        ({"max_kept": 0}, repr, "max_kept is 0"),
        ({"min_kept": [0, 0.5], "max_kept": 0.4}, repr, "0.4 is below the floor .* in row 1"),
        ({"criterion": "determinant", "estimator": "ols"}, repr, "GLS only"),
        ({"counts": [1, 0], "estimator": ng.Estimator.fixed([[0.5, 0.5]])}, repr, "count is 0"),
        ({"max_kept": 0.5}, lambda game: game.evaluate(0.6), "from 0 to 0.5"),
        ({"counts": 0.2}, ng.Game.optimal_pay, "counts of at least 1"),
        ({"counts": 1.5}, one_row_each, "1.5 is not a whole number"),
        ({"counts": 1e9}, one_row_each, "the limit is"),
        ({"pay": 1}, ng.Game.best_estimator, "not paid"),
        ({"criterion": "determinant"}, ng.Game.best_estimator, "Determinant criterion"),
    ],
)
def test_what_cannot_be_honoured_is_refused_with_the_cause(options, action, cause):
    with pytest.raises(ng.InputError, match=cause):
        action(ng.Game([[1], [1]], cost=ng.PowerCost(), **options))


@pytest.mark.parametrize("criterion", ["trace", "frobenius_squared", "prediction", "determinant"])
@pytest.mark.parametrize("family", COSTS)
def test_games_with_a_prior_agree_with_cvxpy(criterion, family):
    seed = len(criterion) + len(family)
    game, privacy = random_game(seed, criterion, "gls", family)
    rng = np.random.default_rng(seed)
    # Odd seeds have more coefficients than people. With three coefficients the prior is singular.
    X = np.hstack([game.features, rng.normal(size=(9, 9 * (seed % 2)))])[:, :11]
    root = rng.normal(size=(X.shape[1] + 3 * (seed % 2) - (X.shape[1] == 3), X.shape[1]))
    game = ng.Game(
        X, criterion=criterion, **people_of(game).keywords | {"prior_precision": root.T @ root}
    )
    nash, best = game.equilibrium(), game.social_optimum()
    assert nash.certified
    assert best.certified
    assert nash.potential == pytest.approx(by_cvxpy(game, privacy, "gls")[0], rel=1e-6, abs=1e-6)
    least, _ = by_cvxpy(game, privacy, "gls", social=True)
    assert best.social_cost == pytest.approx(least, rel=1e-6)
