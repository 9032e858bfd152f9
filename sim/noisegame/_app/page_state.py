"""One page of one visitor: a scenario, the controls moved since, and the model that they give."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from noisegame._app import controls, presets
from noisegame._app.chart import Props
from noisegame._app.market import MarketView
from noisegame._app.regression import RegressionView
from noisegame._app.view import View
from noisegame._common import InputError, printable, write_csv
from noisegame._scenario import ResolvedScenario

_OPENED, UPLOADED = "(opened)", "(uploaded)"  # no built-in scenario is named like these


class PageState:
    """A change takes effect only once its model is built, so a refused one loses nothing."""

    def __init__(self, scenario: ResolvedScenario) -> None:
        self.page = presets.page_of(scenario)
        listed = controls.MARKET if self.page == "market" else controls.REGRESSION
        self._controls = {control.key: control for control in listed}
        self._own: dict[str, ResolvedScenario] = {}
        self.open(scenario.name if presets.is_preset(scenario) else _OPENED, scenario)

    def open(self, choice: str, scenario: ResolvedScenario) -> None:
        """Start a scenario afresh. One that is not built in joins the menu."""
        self.view = self._first = self._build(scenario, {})
        self._starts = {key: c.value_in(scenario) for key, c in self._controls.items()}
        self._choice, self._base = choice, scenario
        self._values: dict[str, Any] = {}
        self.feature: str | None = None
        if not presets.is_preset(scenario):
            self._own[choice] = scenario

    def set(self, key: str, value: object) -> None:
        """Move a control, and start again from the first round."""
        if key == "scenario":
            if value not in [*self._own, *presets.preset_names(self.page)]:
                raise InputError("There is no such scenario. Pick one of those shown.")
            choice = str(value)
            self.open(choice, self._own.get(choice) or presets.load_preset(choice))
        elif key in self._controls:
            control = self._controls[key]
            value = control.accept(value, self._starts[key])
            written = control.changes(value).keys()  # a control that wrote any of these gives way
            kept = {
                k: v for k, v in self._values.items() if written.isdisjoint(self._changes({k: v}))
            }
            values = kept | {key: value}
            self.view = self._build(self._base, self._changes(values))
            self._values = values
        else:
            raise InputError("The page has no such control.")

    def reset(self) -> None:
        self.view = self._build(self._base, self._changes(self._values))

    def scenario_file(self, *, with_path: bool) -> tuple[str, str]:
        """Return a name and a text for `run`. Only visitors on this machine learn its paths."""
        scenario, note = self.view.scenario, ""
        settings = scenario.settings
        section, keys = ("market", settings.market) if settings.market else ("data", settings.data)
        path = scenario.cache.table_path(settings)
        if keys.file is not None and path is not None and with_path:
            scenario = scenario.with_settings({f"{section}.file": path})
        elif keys.file is not None:
            name = Path(keys.file).name
            scenario = scenario.with_settings({f"{section}.file": name})
            note = f"# Keep it in the same folder as {printable(name)}.\n"
        name = f"{self._stem()}.toml"
        return name, f"# Play this again with: noisegame run {name}\n{note}{scenario.to_toml()}"

    def history_file(self) -> tuple[str, str]:
        with TemporaryDirectory() as folder:
            path = Path(folder, "history.csv")
            write_csv(self.view.history(), path)
            return f"{self._stem()}-history.csv", path.read_text(encoding="utf-8")

    def props(self) -> Props:
        """Return the menus and the controls."""
        built_in = presets.preset_names(self.page)
        own = [(choice, f"{printable(s.name)} {choice}") for choice, s in self._own.items()]
        menu = {
            "key": "scenario",
            "label": "Scenario",
            "help": "The people, and where the controls start.",
            "kind": "menu",
            "value": self._choice,
            "choices": [*own, *((name, name) for name in built_in)],
        }
        values = {key: c.value_in(self.view.scenario) for key, c in self._controls.items()}
        rest = [c.props(values[key], self._starts[key]) for key, c in self._controls.items()]
        lessons = [
            (name, presets.LESSONS[name].title) for name in built_in if name in presets.LESSONS
        ]
        return {
            "page": self.page,
            "scenario": self._choice,
            "lessons": lessons,
            "advice": printable(presets.advice(self._base)),
            "effect": self._effect() if values != self._starts else "",
            "controls": [menu, *rest],
        }

    def _effect(self) -> str:
        """Say how the results differ from those before any control was moved."""
        before, after = (view.results(self.feature) for view in (self._first, self.view))
        shifts = [
            f"{name} stays at {new}" if old == new else f"{name} goes from {old} to {new}"
            for (name, old), new in zip(before.items(), after.values(), strict=False)
        ]
        return f"{self.view.premise}, {', and '.join(shifts)}." if shifts else ""

    def _changes(self, values: dict[str, Any]) -> dict[str, object]:
        moved = {key: value for key, value in values.items() if value != self._starts[key]}
        return {k: v for key in moved for k, v in self._controls[key].changes(moved[key]).items()}

    def _build(self, base: ResolvedScenario, changes: dict[str, object]) -> View:
        scenario = base.with_settings(changes)
        return MarketView(scenario) if self.page == "market" else RegressionView(scenario)

    def _stem(self) -> str:
        return re.sub(r"[^\w-]+", "_", self._base.name).strip("_-") or "scenario"
