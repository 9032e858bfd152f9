"""One page of one visitor: a scenario, the controls moved since, and the model that they give."""

from typing import NamedTuple

from noisegame._app import controls, downloads, presets
from noisegame._app.chart import Props
from noisegame._app.control import OWN, Changes, Control
from noisegame._app.market import MarketView
from noisegame._app.people_picture import Axes
from noisegame._app.regression import RegressionView
from noisegame._app.view import View
from noisegame._app.wording import FIT_TERM, in_page_words
from noisegame._common import InputError, printable
from noisegame._scenario import ResolvedScenario

_OPENED, UPLOADED = "(opened)", "(uploaded)"  # no built-in scenario is named like these


class _Game(NamedTuple):
    moved: dict[str, Changes]
    view: View


class PageState:
    """A change takes effect only once its model is built, so a refused one loses nothing."""

    def __init__(self, scenario: ResolvedScenario) -> None:
        self.page = presets.page_of(scenario)
        listed = controls.MARKET if self.page == "market" else controls.REGRESSION
        self._controls = {control.key: control for control in listed}
        self._terms = {control.key: control.term for control in listed} | FIT_TERM
        self._own: dict[str, ResolvedScenario] = {}
        self.open(scenario.name if presets.is_preset(scenario) else _OPENED, scenario)

    def open(self, choice: str, scenario: ResolvedScenario) -> None:
        """Start a scenario afresh. One that is not built in joins the menu."""
        axes: Axes = {}
        self.view = self._view_of(scenario, axes)
        self.scenario, self._axes = scenario, axes
        self._starts = {key: c.value_in(scenario) for key, c in self._controls.items()}
        self._choice, self._base = choice, scenario
        self._moved: dict[str, Changes] = {}  # what each control has written
        # A change is compared with the game played last, or until then with the scenario's own.
        self._before = self._played = _Game({}, self.view)
        self.feature: str | None = None
        self.goal: Props = {}  # of a plan, as the visitor left it
        if not presets.is_preset(scenario):
            self._own[choice] = scenario

    def set(self, key: str, value: object) -> None:
        """Move a control, and start again from the first round."""
        if key == "scenario":
            choice = self._menu().accept(value, self._choice)
            self.open(choice, self._own.get(choice) or presets.load_preset(choice))
        elif key in self._controls:
            control = self._controls[key]
            try:
                self._move(control, value)
            except InputError as error:
                stays = control.shown(control.value_in(self.scenario))
                raise InputError(
                    f"{self.worded(str(error))} {control.label} is still {stays}."
                ) from None
        else:
            raise InputError("The page has no such control.")

    def reset(self) -> None:
        self._show(self.scenario, self._moved)

    def download(
        self, kind: str, goal: Props | None = None, *, local: bool = True
    ) -> downloads.Download:
        self.goal = goal or self.goal
        try:
            return downloads.file(kind, self.scenario, self.view, goal, local=local)
        except InputError as error:
            raise InputError(self.worded(str(error))) from None

    def worded(self, message: str) -> str:
        return in_page_words(message, self._terms, self.scenario.name)

    def view_props(self) -> Props:
        """Return what changes from round to round."""
        before, props = self._before, self.view.props(self.feature)
        effect = self.view.effect(before.view, self.feature) if self._moved != before.moved else ""
        caveats = [each | {"text": self.worded(each["text"])} for each in props["caveats"]]
        return props | {"page": self.page, "effect": effect, "caveats": caveats}

    def props(self) -> Props:
        """Return the lessons, and the controls by group. A lesson's own are never folded away."""
        scenario, lesson = self.scenario, presets.lesson(self._base)
        groups = {"": [self._menu().props(self._choice, self._choice)]}
        for key, control in self._controls.items():
            if control.applies(self._base):
                advised = key in lesson.controls
                value = control.value_in(scenario)
                props = control.props(value, self._starts[key], control.idle(scenario))
                group = groups.setdefault("" if advised else control.group, [])
                group.append(props | {"advised": advised})
        return {
            "page": self.page,
            "scenario": self._choice,
            "lessons": presets.lesson_titles(self.page),
            # A lesson's words hold only while no other control has moved.
            "advice": printable(lesson.advice) if self._moved.keys() <= {*lesson.controls} else "",
            "groups": list(groups.items()),
            "source": downloads.source_of(scenario),
            "goal": None if self.page == "market" else downloads.goal_props(scenario) | self.goal,
        }

    def _menu(self) -> Control:
        own = {choice: f"{printable(s.name)} {choice}" for choice, s in self._own.items()}
        choices = own | {name: name for name in presets.preset_names(self.page)}
        help = "The people, and where the controls start."
        return Control("scenario", "Scenario", help, "menu", choices)

    def _move(self, control: Control, sent: object) -> None:
        start = self._starts[control.key]
        value = control.accept(sent, start)
        if obstacle := control.idle(self.scenario) or (value and control.lacks(self.scenario)):
            raise InputError(obstacle)
        written = {} if value == OWN else control.changes(value, self._base)
        # A control whose key is written gives way, as a floor does to a refusable minimum.
        moved = {k: each for k, each in self._moved.items() if k not in {control.key, *written}}
        if value != start:
            moved[control.key] = written
        changes = {k: v for key in self._controls for k, v in moved.get(key, {}).items()}
        self._show(self._base.with_settings(changes).check(), moved)
        if not self.view.comparable_with(self._played.view):
            self._played = _Game(moved, self.view)
        self._before = self._played

    def _show(self, scenario: ResolvedScenario, moved: dict[str, Changes]) -> None:
        view = self._view_of(scenario, self._axes)
        if self.view.played:
            self._played = _Game(self._moved, self.view)
        self.view, self.scenario, self._moved = view, scenario, moved

    def _view_of(self, scenario: ResolvedScenario, axes: Axes) -> View:
        if self.page == "market":
            return MarketView(scenario.market, scenario.caveats)
        return RegressionView(scenario.survey, scenario.caveats_for("run"), axes)
