"""The names that the last release's manual shows, listed in promises.txt, still exist."""

import inspect
import re
from pathlib import Path

import pandas as pd
import pytest
from typer.main import get_command

import noisegame as ng
import noisegame.behaviours
import noisegame.market
from noisegame._cli import app
from noisegame._scenario import descriptions
from noisegame._scenario.validation import SECTIONS

PILOT = {"data.formula": "selfLR ~ income", "sweep": None, "study.replicates": 20}
ASKED = {"questionnaire": {"flip_chance": 0.3, "question": "Have you?"}}


def promised():
    for line in (Path(__file__).parent / "promises.txt").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            owner, names = line.split(": ")
            yield from ((owner, name) for name in names.split())


def parameters(owner, function):
    names = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for place, parameter in enumerate(names):
        yield f"{owner}()", parameter.name
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            yield f"{owner}()", f"{place}={parameter.name}"


def members(owner, instance):
    for member in dir(instance):
        yield owner, member
        method = getattr(type(instance), member, None)
        if inspect.isfunction(method) or inspect.ismethod(method):
            yield from parameters(f"{owner}.{member}", method)


def python():
    for module in (ng, ng.behaviours, ng.market):
        for name in module.__all__:
            yield module.__name__, name
            if name not in ("InputError", "NoisegameWarning"):
                yield from parameters(name, getattr(module, name))
    game = ng.Game([[1], [1]], cost=ng.PowerCost())
    simulation, market = ng.Simulation(game), ng.Scenario.load("pricing").market()
    selling = ng.market.MarketSimulation(market)
    instances = {
        "PowerCost": game.cost,
        "ExponentialCost": ng.ExponentialCost(),
        "CustomCost": ng.CustomCost(abs, abs),
        "Estimator": ng.Estimator.fixed([[0.5, 0.5]]),
        "Game": game,
        "Solution": game.equilibrium(),
        "Game.efficiency() result": game.efficiency(),
        "Game.efficiency() result.tightest": game.efficiency().tightest,
        "Game.best_estimator() result": game.best_estimator(),
        "Simulation": simulation,
        "Simulation.run() result": simulation.run(),
        "Simulation.analyst": simulation.analyst,
        "Contributor": simulation.agents_by_type[ng.Contributor][0],
        "ScenarioModel": ng.ScenarioModel("cycle"),
        **{
            name: ng.Simulation(game, contributor=getattr(ng.behaviours, name)).contributors[0]
            for name in ng.behaviours.__all__
        },
        "Report": ng.Report(0.0, 1.0),
        "monte_carlo() result": ng.monte_carlo(game, replicates=10),
        "Scenario": ng.Scenario.load("cycle"),
        "Market": market,
        "Market.audit() result": market.audit(),
        "Market.coalition() result": market.coalition([0, 1]),
        "MarketSimulation": selling,
        "MarketSimulation.run() result": selling.run(),
        "Buyer": selling.agents_by_type[ng.market.Buyer][0],
    }
    for name, instance in instances.items():
        yield from members(name, instance)


def flags():
    group = get_command(app)
    for name, command in {"noisegame": group, **group.commands}.items():
        for parameter in command.params:
            spellings = parameter.opts + parameter.secondary_opts
            yield from ((f"command {name}", flag) for flag in spellings)
    yield from (("examples", name) for name in descriptions())


def keys():
    for section, model in SECTIONS.items():
        for key, field in model.model_fields.items():
            yield f"[{section}]", key
            for choices in re.findall(r"Literal\[(.*?)\]", str(field.annotation)):
                yield from ((f"[{section}] {key}", c.strip("'")) for c in choices.split(", "))


def summary_keys(owner, value):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield owner, key
            yield from summary_keys(f"{owner}.{key}", inner)
    elif isinstance(value, list):
        for inner in value:
            yield from summary_keys(owner, inner)


def identical(rng, scale):
    return ng.Simulation(ng.Game([[1], [1]], cost=ng.PowerCost(scale)), rng=rng)


def stored(folder):
    survey = ng.Scenario.load("anes96", settings=PILOT)
    extras = {"privacy.answer_range": [1, 7], "dynamics.record_people": True, "study.hc3": True}
    market = ng.Scenario.load("pricing", settings={"study.replicates": 20})
    results = {
        "run": ng.run(survey.with_settings(extras)),
        "study": ng.study(survey.with_settings(extras)),
        "plan": ng.plan(survey),
        "fit": ng.fit("fielded"),
        "market run": ng.run(market),
        "market study": ng.study(market),
        "experiment": ng.experiment(identical, {"scale": [1, 2]}, replicates=2, rounds=2),
        "questionnaire": ng.questionnaire(ng.Scenario.load("prevalence", settings=ASKED)),
    }
    for name, result in results.items():
        yield from members(f"{name} result", result)
        yield from summary_keys(f"{name} summary", result.summary)
        figures = () if name == "questionnaire" else result.figures()
        yield from ((f"{name} figures", figure) for figure in figures)
        for path in result.save(folder / name).iterdir():
            yield f"{name} files", path.name
            if path.suffix == ".csv":
                yield from ((f"{name} {path.name}", column) for column in pd.read_csv(path))


@pytest.mark.filterwarnings("ignore::noisegame.NoisegameWarning")
def test_what_the_manual_showed_is_still_there(tmp_path):
    present = {*python(), *flags(), *keys(), *stored(tmp_path)}
    gone = [f"{owner}: {name}" for owner, name in promised() if (owner, name) not in present]
    assert not gone, (
        "Programs that follow the manual use these. Keep them, or if users gain by the break, give "
        "its upgrade step in CHANGELOG.md and take them out of promises.txt:\n" + "\n".join(gone)
    )
