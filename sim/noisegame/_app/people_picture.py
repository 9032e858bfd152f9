"""The main picture: the people along one feature, their reports, and the analyst's line."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from noisegame._app.chart import Axis, Chart, Props, as_number, as_share
from noisegame._app.groups import Group
from noisegame._app.view import MOST_DRAWN
from noisegame._common import printable
from noisegame._figures import GREY, HONEST, OPTIMUM, STRATEGIC, TRUTH
from noisegame._game import Efficiency
from noisegame._inference import normal_quantile
from noisegame._privacy import added_variance
from noisegame._run import drawn_people
from noisegame._simulation import Simulation, reports_of
from noisegame._survey import Survey

_MOST_LINKED = 300  # beyond this many people, lines from answers to reports hide the points
_FIT = "#8f3a00"  # the reports' colour, darkened to stand out from a crowd of them
_FEW_VALUES = 30  # a feature with no more values than this is spread sideways
_LINEAR_KEPT = Axis(0, 1.06, "Kept", steps=3, text=as_share)

Axes = dict[tuple[int, bool], Axis]  # of the answers, by feature and by whether they are flipped


class PeoplePicture:
    """Other features are held at their means, and their true effect is taken out of each point."""

    def __init__(
        self,
        survey: Survey,
        model: Simulation,
        efficiency: Efficiency,
        groups: list[Group],
        axes: Axes,
    ) -> None:
        self._model, self._people, self._groups = model, survey.players, groups
        self._flipped = survey.questionnaire.noise.yes_no_only
        self._axes = axes
        features = model.game.features
        self._means = features.mean(axis=0)
        self.columns: list[int] = np.flatnonzero(np.ptp(features, axis=0) > 0).tolist()
        seed, settled = survey.seed, efficiency.equilibrium
        self._shown = shown = drawn_people(settled.kept, seed, MOST_DRAWN)
        self._features = features[shown]
        self._kept_axis = _LINEAR_KEPT if survey.play.behaviours else _kept_axis(settled.kept)
        self._most_kept = float(settled.kept.max()) or 1.0
        self._sideways = np.random.default_rng(seed).uniform(-0.25, 0.25, len(shown))
        self._optimum = efficiency.optimum.kept[shown]
        heard = settled.kept > 1e-4 * self._most_kept
        noise = added_variance(settled.precisions[heard], model.game.inherent_variance)
        self._typical_noise = float(np.sqrt(np.median(noise))) if len(noise) else 0.0
        self._radius = float(np.clip(1.5 * len(shown) ** -0.3, 0.2, 0.7))

    def column_of(self, feature: str | None) -> int:
        """Return a feature's column. The default is the number that moves the answer most."""
        names, features = self._people.coefficient_names, self._features
        named = [j for j in self.columns if names[j] == feature]
        numeric = [j for j in self.columns if len(np.unique(features[:, j])) > 2]
        effects = np.abs(self._model.beta) * features.std(axis=0)
        return max(named or numeric or self.columns or [0], key=lambda j: effects[j])

    def answers(
        self, column: int, kept: NDArray, covariance: NDArray, honest_estimate: NDArray
    ) -> Props:
        model, shown, played = self._model, self._shown, bool(self._model.round)
        x, axis = self._across(column)
        effects = (self._features - self._means) * model.beta
        others = effects.sum(axis=1) - effects[:, column]
        answers, reports = model.answers[shown] - others, reports_of(model)[shown] - others
        sent = (kept[shown] > 0) & played
        reports = np.where(sent, reports, answers)  # a report grows out of its answer
        grid = np.linspace(axis.low, axis.high, 41)
        rows = np.tile(self._means, (len(grid), 1))
        if self.columns:
            rows[:, column] = grid

        chart = Chart(
            "people",
            "Answers, reports and the analyst’s fit",
            Axis(axis.low, axis.high, whole=axis.whole, steps=axis.steps, text=lambda _: ""),
            self._upright(column, answers, rows @ model.beta),
            note=self._note(),
        )
        estimate = model.analyst.estimate if played else honest_estimate
        fit, half = np.full((2, len(grid)), np.nan)
        if estimate is not None and np.isfinite(covariance).all():
            fit = rows @ estimate
            half = normal_quantile(0.05) * np.sqrt(((rows @ covariance) * rows).sum(axis=1).clip(0))
        colour = STRATEGIC if played else HONEST
        linked = slice(None if len(shown) <= _MOST_LINKED else 0)
        chart.stems(x[linked], answers[linked], reports[linked], GREY, width=0.06, opacity=0.45)
        chart.band(grid, fit - half, fit + half, colour, opacity=0.22)
        silent, small = kept[shown] == 0, 0.6 * self._radius
        if silent.any():
            style = {"hollow": True, "width": 0.07, "label": "Gives nothing"}
            chart.dots(x[silent], answers[silent], GREY, small, **style)
        size = 1.3 * self._radius * np.sqrt((kept[shown] / self._most_kept).clip(0.1, 2))
        report = (
            "Report, corrected for flips" if self._flipped else "Report (larger is more precise)"
        )
        for own, colour, title in self._by_group():
            label = f"Report: {title.lower()}" if title else report
            chart.dots(x[own], reports[own], colour, (size * sent)[own], opacity=0.62, label=label)
        chart.dots(x, answers, HONEST, small * ~silent, opacity=0.85, label="True answer")
        label = "Fit, 95% band" if played else "Honest fit, 95% band"
        chart.line(grid, fit, _FIT if played else HONEST, width=0.22, label=label)
        chart.line(grid, rows @ model.beta, TRUTH, dashed=True, width=0.14, label="Truth")
        return chart.props()

    def precisions(self, column: int, kept: NDArray) -> Props:
        x, axis = self._across(column)
        now = kept[self._shown]
        opacity, width = 0.8 if self._model.round else 0.4, np.clip(3 * len(x) ** -0.6, 0.08, 1.4)
        chart = Chart("precisions", "The precision that each person keeps", axis, self._kept_axis)
        for own, colour, title in self._by_group():
            label = title or "Now"
            if self._kept_axis.log:
                chart.dots(x[own], now[own], colour, 0.6 * self._radius, label=label)
            else:
                chart.stems(x[own], 0, now[own], colour, width=width, opacity=opacity, label=label)
        rings = {"hollow": self._kept_axis.log, "width": 0.08}  # to differ by more than colour
        chart.dots(x, self._optimum, OPTIMUM, 0.6 * self._radius, label="Social optimum", **rings)
        return chart.props()

    def _by_group(self) -> Iterator[tuple[NDArray, str, str]]:
        """Yield whom to draw in which colour, with a title if behaviours need telling apart."""
        plain = [group.name for group in self._groups] == ["best_response"]
        for group in self._groups:
            yield group.members[self._shown], group.colour, "" if plain else group.title

    def _across(self, column: int) -> tuple[NDArray, Axis]:
        if not self.columns:
            people = self._shown + 1.0
            axis = Axis.around(people - 0.4, people + 0.4, label="Person", whole=True, steps=8)
            return people, axis
        x, label = self._features[:, column], f"Feature: {self._name(column)}"
        values = np.unique(x)
        if few := 1 < len(values) <= min(_FEW_VALUES, len(x) / 3):
            x, label = x + np.diff(values).min() * self._sideways, f"{label} (spread sideways)"
        whole = few and bool((values == values.round()).all())
        text = "{:.9g}".format if values[0] >= 1000 and values[-1] < 3000 else as_number  # years
        return x, Axis.around(x, margin=0.03, label=label, whole=whole, steps=9, text=text)

    def _upright(self, column: int, answers: NDArray, truth: NDArray) -> Axis:
        """Leave room for most of the noise. An earlier axis stays while it holds the answers."""
        inherent = np.sqrt(self._people.inherent_variance)
        room = min(1.5 * self._typical_noise, np.ptp(answers) + 3 * inherent)
        name = printable(self._people.answer_name)
        label = "Answer" if name.lower() == "answer" else f"Answer: {name}"
        spans = (answers - room, answers + room, truth - 3 * inherent, truth + 3 * inherent)
        own = Axis.around(*spans, label=label, steps=7)
        first = self._axes.setdefault((column, self._flipped), own)
        return first if first.low <= answers.min() and answers.max() <= first.high else own

    def _note(self) -> str:
        people = len(self._model.answers)
        notes = [f"{len(self._shown):,} of {people:,} drawn"] if len(self._shown) < people else []
        if len(self.columns) > 1:
            notes.append("other features held fixed")
        return "; ".join(notes)

    def _name(self, column: int) -> str:
        return printable(self._people.coefficient_names[column])


def _kept_axis(kept: NDArray) -> Axis:
    """Return a log scale if everyone keeps so little that bars would not show."""
    if kept.mean() >= 0.02 or kept.min() < 1e-8:
        return _LINEAR_KEPT
    low = 10 ** np.floor(np.log10(kept.min()))
    return Axis(low, 1.5, "Kept, log", log=True, steps=3, text=as_share)
