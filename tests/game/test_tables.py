"""The contracts of the cost families, the criteria and the record of people."""

import dataclasses
import inspect
import pkgutil
from importlib import import_module

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize

import noisegame as ng
from noisegame._game import (
    COST_FAMILIES,
    CRITERIA,
    CostFamily,
    ProfileInPlay,
    costs,
    people_of,
    problem_of,
    take_people,
)
from noisegame._game.criteria import Criterion
from noisegame._game.people import PER_PERSON

X = np.array([[1.0, 0], [1, 1], [1, 2], [1, 4]])
SCALES = np.array([0.5, 1, 2, 4])
each_family = pytest.mark.parametrize("family", COST_FAMILIES.values(), ids=COST_FAMILIES)


def subclasses(base):
    return {each for child in base.__subclasses__() for each in (child, *subclasses(child))}


def derivative(function, at):
    return (function(at + 1e-6) - function(at - 1e-6)) / 2e-6


def test_every_cost_family_and_criterion_is_in_its_table():
    for module in pkgutil.iter_modules(costs.__path__):
        import_module(f"{costs.__name__}.{module.name}")
    assert subclasses(CostFamily) == set(COST_FAMILIES.values())
    assert subclasses(Criterion) == set(CRITERIA.values())


@each_family
def test_a_family_is_exported_from_the_package(family):
    assert getattr(ng, family.public.__name__) is family.public


@each_family
def test_a_family_names_its_shape_in_its_public_form_and_its_words(family):
    assert [each.name for each in dataclasses.fields(family.public)] == ["scale", family.shape_key]
    assert "{shape}" in family.words
    assert family.shape_key in family.formula


@each_family
def test_a_family_refuses_parameters_past_their_bounds(family):
    for side, bound in family.shape_bounds.items():
        with pytest.raises(ng.InputError, match=family.shape_key):
            family.public(1, bound + (1 if side == "at_most" else -1))
    with pytest.raises(ng.InputError, match="scale"):
        family.public(-1)


@each_family
def test_a_familys_curves_and_compiled_forms_agree(family):
    shape, z = getattr(family.public(), family.shape_key) + 0.5, np.array([0.1, 0.3, 0.6, 0.9])
    curves = family.of(family.public(SCALES, shape), 4, cap=1.0)
    slope = derivative(curves.value, z)
    assert_allclose(curves.slope(z), slope, rtol=1e-7)
    assert_allclose(curves.curvature(z), derivative(curves.slope, z), rtol=1e-7)
    assert_allclose(curves.supply(slope, np.zeros(4), np.ones(4)), z, rtol=1e-6)
    assert_allclose(np.vectorize(family.compiled_value)(SCALES, shape, z), curves.value(z))
    assert_allclose(
        np.vectorize(family.compiled_slope)(SCALES, shape, z),
        [curves.slope(z), z * curves.curvature(z) / curves.slope(z)],
    )


@each_family
@pytest.mark.parametrize("criterion", CRITERIA)
def test_the_compiled_best_response_rests_at_the_solvers_equilibrium(family, criterion):
    game = ng.Game(X, cost=family.public(SCALES), criterion=criterion)
    precisions = game.equilibrium().precisions
    assert_allclose(
        ProfileInPlay(problem_of(game), precisions).best_responses(), precisions, atol=1e-7
    )


@pytest.mark.parametrize("name", CRITERIA)
def test_a_criterions_forms_agree(name):
    assert {"name", "title", "words"} <= set(vars(CRITERIA[name]))
    criterion, variances = CRITERIA[name](np.eye(3)), np.array([0.5, 2, 3])
    root, value = np.diag(np.sqrt(variances)), criterion.value(variances)
    slopes = np.array(
        [derivative(lambda t, e=e: criterion.value(variances + t * e), 0) for e in np.eye(3)]
    )
    tangent = criterion.tangent_root(root)
    assert criterion.score(root) == pytest.approx(value)
    assert criterion.value(2 * variances) == pytest.approx(2**criterion.degree * value)
    assert_allclose(criterion.log_slopes(variances), slopes * variances, rtol=1e-7)
    assert_allclose(tangent.T @ tangent, np.diag(slopes), rtol=1e-7, atol=1e-12)


@pytest.mark.parametrize("name", PER_PERSON)
def test_a_field_of_the_people_is_an_argument_and_an_attribute_of_the_game(name):
    values = np.array([0.1, 0.2, 0.3, 0.9])
    game = ng.Game(X, cost=ng.PowerCost(SCALES))
    assert inspect.signature(ng.Game).parameters[name].default == getattr(game, name)
    varied = game.replace(**{name: values}).replace(inherent_variance=1)
    assert_array_equal(getattr(varied, name), values)
    assert_array_equal(getattr(people_of(varied).take([3, 0, 0]), name), [0.9, 0.1, 0.1])
    unchanged = varied.equilibrium().estimation_cost == game.equilibrium().estimation_cost
    assert not unchanged, "give it a meaning, in People.costs or Problem.of"


def game_with(name, cost=None):
    values = [1, 2, 1, 3] if name == "counts" else [0.1, 0.2, 0.3, 0.9]
    return ng.Game(X, cost=cost or ng.PowerCost(SCALES), **{name: values})


@pytest.mark.parametrize(
    ("solve", "objective"), [("equilibrium", "potential"), ("social_optimum", "social_cost")]
)
@pytest.mark.parametrize("name", PER_PERSON)
def test_a_field_means_the_same_to_the_solver_and_in_the_reported_costs(name, solve, objective):
    game = game_with(name)
    low, high = np.broadcast_to(game.min_kept, 4) + 1e-9, np.broadcast_to(game.max_kept, 4)
    least = minimize(
        lambda kept: getattr(game.evaluate(kept), objective),
        (low + high) / 2,
        bounds=np.c_[low, high],
        tol=1e-12,
    )
    cure = "Problem.of, Problem.for_society and solution.describe must agree"
    assert_allclose(getattr(game, solve)().kept, least.x, atol=1e-4, err_msg=cure)


@pytest.mark.parametrize("name", PER_PERSON)
def test_a_field_means_the_same_in_the_costs_of_simulated_people(name):
    game = game_with(name)
    model, solution = ng.Simulation(game, rng=0), game.equilibrium()
    model.run()
    borne = solution.social_cost - solution.payments
    assert model.people["cost"].sum() == pytest.approx(borne, rel=1e-4), "see records.py"


@pytest.mark.parametrize("name", PER_PERSON)
def test_a_field_counts_once_in_people_who_are_taken_with_a_custom_cost(name):
    game = game_with(name, ng.CustomCost(lambda z: z**2, lambda z: 2 * z))
    taken = take_people(game, np.arange(4))
    assert_allclose(taken.equilibrium().kept, game.equilibrium().kept, err_msg="see People.take")
