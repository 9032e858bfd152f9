"""Every public name explains its arguments, and has an example for pytest to run."""

import inspect
import re

import pytest

import noisegame as ng
import noisegame.behaviours
import noisegame.market

PUBLIC = {
    name: getattr(module, name)
    for module in (ng, ng.behaviours, ng.market)
    for name in module.__all__
}
MADE_FOR_YOU = (ng.InputError, ng.NoisegameWarning, ng.Scenario)  # users never call these


def unexplained(function):
    words = {"self", "kwargs", *re.findall(r"\w+", inspect.getdoc(function) or "")}
    names = inspect.signature(function).parameters
    return [name for name in names if name not in words and not name.startswith("_")]


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_has_a_full_docstring(name):
    public = PUBLIC[name]
    assert ">>> " in public.__doc__
    assert public in MADE_FOR_YOU or not unexplained(public)
    assert inspect.isclass(public) or "Returns:" in public.__doc__


@pytest.mark.parametrize("name", [name for name in PUBLIC if inspect.isclass(PUBLIC[name])])
def test_public_methods_explain_their_arguments(name):
    for member, method in inspect.getmembers(PUBLIC[name], inspect.isroutine):
        if not member.startswith("_") and "noisegame" in getattr(method, "__module__", ""):
            assert inspect.getdoc(method), member
            assert not unexplained(method), member


@pytest.mark.parametrize("name", [name for name in PUBLIC if name.endswith("Cost")])
def test_the_game_lists_every_cost(name):
    assert f"`{name}`" in ng.Game.__doc__
