"""A function of a sweep's cells is called only as often as the sections that it reads vary."""

from itertools import product

import pytest

import noisegame as ng
from noisegame._scenario import resolve
from noisegame._study.kind import RegressionStudy
from noisegame._sweep.grid import Grid

SWEEP = {"seed": [1, 2, 3], "cost.exponent": [1.5, 2], "data.people": [20, 30]}


@pytest.mark.parametrize(
    ("function", "expected", "most_calls"),
    [
        (lambda s: s.study.alpha, lambda *_: 0.05, 1),
        (lambda s: s.cost.exponent, lambda seed, exponent, people: exponent, 2),
        (lambda s: s.seed > 1 and s.data.people, lambda seed, _, people: seed > 1 and people, 5),
        (lambda s: s.model_dump()["data"]["people"], lambda seed, _, people: people, 12),
        (lambda s: s.model_copy().seed, lambda seed, *_: seed, 12),
    ],
)
def test_each_cell_gets_its_own_value(function, expected, most_calls):
    scenario = ng.Scenario.load("synthetic", settings={"sweep": None}).with_settings(
        {"sweep": SWEEP}
    )
    calls = []

    def counted(cell):
        calls.append(1)
        return function(cell.settings)

    found = Grid(resolve(scenario), RegressionStudy()).variants.each(counted)
    assert found == [expected(*cell) for cell in product(*SWEEP.values())]
    assert len(calls) <= most_calls
