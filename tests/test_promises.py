"""Everything public is listed in promises.txt. A line there may be added, but never taken away."""

import inspect
import json
import re
from pathlib import Path

import mesa
import pandas as pd
import pytest
from typer.main import get_command

import noisegame as ng
import noisegame.behaviours
import noisegame.market
from noisegame._cli import app
from noisegame._scenario.validation import SECTIONS

PROMISED = (Path(__file__).parent / "promises.txt").read_text(encoding="utf-8").splitlines()
MESAS_OWN = {*dir(mesa.Model(rng=0)), *dir(mesa.Agent(mesa.Model(rng=0)))} - {"step"}
PILOT = {"data.formula": "selfLR ~ income", "sweep": None, "study.replicates": 20}


def parameters(name, function):
    listed = inspect.signature(function).parameters.values()
    listed = [each for each in listed if each.name != "self" and not each.name.startswith("_")]
    for place, parameter in enumerate(listed):
        where = place if parameter.kind is parameter.POSITIONAL_OR_KEYWORD else "keyword"
        default = getattr(parameter.default, "__name__", repr(parameter.default))
        value = "" if parameter.default is parameter.empty else f"={default}"
        yield f"{name}({where}: {parameter.name}{value})"


def members(name, instance):
    for member in dir(instance):
        if not member.startswith("_") and member not in MESAS_OWN:
            yield f"{name}.{member}"
            method = getattr(type(instance), member, None)
            if inspect.isroutine(method) and callable(method) and member != "step":
                yield from parameters(f"{name}.{member}", method)


def python():
    for module in (ng, ng.behaviours, ng.market):
        for name in module.__all__:
            yield f"{module.__name__}.{name}"
            if name not in ("InputError", "NoisegameWarning", "Estimator", "Scenario", "Solution"):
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
        "Game.efficiency()": game.efficiency(),
        "Game.efficiency().tightest": game.efficiency().tightest,
        "Game.best_estimator()": game.best_estimator(),
        "Simulation": simulation,
        "Simulation.run()": simulation.run(),
        "Simulation.analyst": simulation.analyst,
        "Contributor": simulation.agents_by_type[ng.Contributor][0],
        "ScenarioModel": ng.ScenarioModel("cycle"),
        **{
            name: ng.Simulation(game, contributor=getattr(ng.behaviours, name)).contributors[0]
            for name in ng.behaviours.__all__
        },
        "Report": ng.Report(0.0, 1.0),
        "monte_carlo()": ng.monte_carlo(game, replicates=10),
        "Scenario": ng.Scenario.load("cycle"),
        "Market": market,
        "Market.audit()": market.audit(),
        "Market.coalition()": market.coalition([0, 1]),
        "MarketSimulation": selling,
        "MarketSimulation.run()": selling.run(),
        "Buyer": selling.agents_by_type[ng.market.Buyer][0],
    }
    for name, instance in instances.items():
        yield from members(name, instance)


def flags():
    group = get_command(app)
    for name, command in {"noisegame": group, **group.commands}.items():
        for parameter in command.params:
            spellings = parameter.opts + parameter.secondary_opts
            yield from (f"{name} {flag}" for flag in spellings if flag.startswith("-"))
    for path in Path(ng.__file__).parent.glob("_scenario/examples/*.toml"):
        yield f"examples {path.stem}"


def keys():
    for section, model in SECTIONS.items():
        for key, field in model.model_fields.items():
            if (dotted := f"{section}.{key}".lstrip(".")) not in SECTIONS:
                plain = field.default_factory is None and not field.is_required()
                yield f"{dotted} = {json.dumps(field.default, default=str)}" if plain else dotted
                if f"key | {dotted}" in PROMISED:  # a required key may gain a default
                    yield dotted
                for choices in re.findall(r"Literal\[(.*?)\]", str(field.annotation)):
                    yield from (f"{dotted} may be {choice}" for choice in choices.split(", "))


def summary_keys(value, prefix):
    if isinstance(value, dict):
        for key, inner in value.items():
            if not prefix.endswith("conditions."):  # those are sentences
                yield f"{prefix}{key}"
                yield from summary_keys(inner, f"{prefix}{key}.")
    elif isinstance(value, list) and not prefix.endswith("results."):  # those are the CSV's rows
        for inner in value:
            yield from summary_keys(inner, prefix)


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
    }
    for name, result in results.items():
        yield from members(name, result)
        yield from summary_keys(result.summary, f"{name} summary: ")
        yield from (f"{name} figure: {figure}" for figure in result.figures())
        result.save(folder / name)
        for path in (folder / name).glob("[!.]*"):
            yield f"{name} {path.name}"
            if path.suffix == ".csv":
                yield from (f"{name} {path.name}: {column}" for column in pd.read_csv(path))


@pytest.mark.filterwarnings("ignore::noisegame.NoisegameWarning")
def test_the_public_interface_is_the_promised_one(tmp_path):
    kinds = {"python": python(), "command": flags(), "key": keys(), "result": stored(tmp_path)}
    public = {f"{kind} | {line}" for kind, lines in kinds.items() for line in lines}
    broken, new = sorted(set(PROMISED) - public), sorted(public - set(PROMISED))
    assert not broken, "Users rely on these:\n" + "\n".join(broken)
    (tmp_path / "new.txt").write_text("".join(f"{line}\n" for line in new), encoding="utf-8")
    assert not new, f"Make these private, or add them to promises.txt: see {tmp_path / 'new.txt'}"
