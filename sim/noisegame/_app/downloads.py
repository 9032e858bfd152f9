"""The files that a visitor can take away: the scenario, its history, and each job's report."""

import re
import threading
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from noisegame._app.chart import Props
from noisegame._app.control import Changes, setting
from noisegame._app.view import View
from noisegame._common import InputError, counted, printable, write_csv, written_number
from noisegame._fit import fit
from noisegame._plan import plan
from noisegame._report import Result
from noisegame._run import run
from noisegame._scenario import ResolvedScenario, Scenario, changed

_JOBS: dict[str, Callable[[Scenario], Result]] = {"run": run, "plan": plan, "fit": fit}
_DRAWING = threading.Lock()  # Matplotlib's style is shared by all threads


class Download(NamedTuple):
    name: str
    text: str


def file(
    kind: str, scenario: ResolvedScenario, view: View, goal: Props | None, *, local: bool
) -> Download:
    """Return the scenario, the history or a job's report. Only `local` visitors learn paths."""
    if kind == "history":
        with TemporaryDirectory() as folder:
            write_csv(view.history(), path := Path(folder, "history.csv"))
            return Download(f"{_stem(scenario)}-history.csv", path.read_text(encoding="utf-8"))
    if kind == "scenario":
        typed = goal and goal.get("size", "").strip()
        return _scenario_file(_to_plan(scenario, goal) if typed else scenario, local)
    if kind == "fit" and scenario.settings.reports is None:
        raise InputError(
            "These answers are not blurred, so there is nothing to fit. Upload the reports that "
            "came back, and give their noise under “The answers were already blurred”."
        )
    if kind == "plan" and scenario.settings.data.synthetic:
        raise InputError("These people are made up. For your survey’s size, open Plan a survey.")
    if kind != "run" and scenario.settings.prior.honest_people:
        raise InputError(f"A {kind} cannot count public data. Set Public data to 0 first.")
    return report(kind, _to_plan(scenario, goal) if kind == "plan" else scenario)


def report(job: str, scenario: ResolvedScenario) -> Download:
    result = _JOBS[job](Scenario(_without_folder(scenario)))
    with _DRAWING, TemporaryDirectory() as folder:
        text = (result.save(folder) / "report.html").read_text(encoding="utf-8")
    return Download(f"{_stem(scenario)}-{job}.html", text)


def source_of(scenario: ResolvedScenario) -> str:
    """Say whose data a download is about."""
    if (table := scenario.table) is None:
        return printable(f"the scenario {scenario.name}, which has no table")
    model = f", with {formula}" if (formula := scenario.settings.data.formula) else ""
    return printable(f"the table {Path(table.name).name} ({counted(len(table), 'row')}){model}")


def goal_props(scenario: ResolvedScenario) -> Props:
    """Return the form for a plan's goal, filled in from the scenario's own if it has one."""
    goal, names = scenario.settings.goal, scenario.survey.players.coefficient_names
    chosen = (goal and goal.label) or names[:2][-1]
    return {
        "coefficients": [(name, printable(name)) for name in dict.fromkeys([*names, chosen])],
        "coefficient": chosen,
        "made_up": scenario.settings.data.synthetic is not None,
        "kind": "effect" if goal and goal.effect else "margin",
        "size": str(goal.margin or goal.effect or "") if goal else "",
    }


def _to_plan(scenario: ResolvedScenario, goal: Props | None) -> ResolvedScenario:
    """Add what a plan needs. A key that is right is not set again, which would end its sweep."""
    changes = _goal_keys(scenario, **goal) if goal else {}
    if scenario.speaks_of_chosen_noise and (size := scenario.survey.people.at_people):
        # The share kept was set on the page, where it holds among the people who play.
        changes["cost.at_people"] = max(round(size), 1)
    return scenario.with_settings({k: v for k, v in changes.items() if v != setting(scenario, k)})


def _goal_keys(scenario: ResolvedScenario, kind: str, size: str, coefficient: str) -> Changes:
    value, a_share = written_number(size.lstrip("± ")), scenario.survey.answers.kind.yes_no
    if not value or (kind == "margin" and value < 0) or ("%" in size and not a_share):
        raise InputError("Give the goal as a number above 0 in the answer’s units, such as 0.5.")
    keys: Changes = {f"goal.{kind}": value}
    if coefficient in scenario.survey.players.coefficient_names:  # not the scenario's contrast
        keys["goal.coefficient"] = coefficient
    return keys


def _scenario_file(scenario: ResolvedScenario, local: bool) -> Download:
    name, key = f"{_stem(scenario)}.toml", _file_key(scenario)
    notes = [f"# Play this again with: noisegame run {name}\n"]
    if local and key and (path := scenario.cache.table_path(scenario.settings)):
        scenario = scenario.with_settings({key: path})
    elif key and scenario.table is not None:
        notes.append(f"# Keep it in the same folder as {printable(_file_name(scenario))}.\n")
        scenario = _without_folder(scenario)
    return Download(name, "".join([*notes, scenario.to_toml()]))


def _without_folder(scenario: ResolvedScenario) -> ResolvedScenario:
    """Return the scenario with its table named as if it lay beside it."""
    if not (key := _file_key(scenario)) or scenario.table is None:
        return scenario
    document = scenario.settings.model_dump(exclude_unset=True, exclude_none=True)
    settings = changed(document, {key: _file_name(scenario)})
    return ResolvedScenario.from_table(scenario.table, settings, name=scenario.name)


def _file_key(scenario: ResolvedScenario) -> str | None:
    return next((key for key in ("market.file", "data.file") if setting(scenario, key)), None)


def _file_name(scenario: ResolvedScenario) -> str:
    return Path(setting(scenario, str(_file_key(scenario)))).name


def _stem(scenario: ResolvedScenario) -> str:
    return re.sub(r"[^\w-]+", "_", scenario.name).strip("_-") or "scenario"
