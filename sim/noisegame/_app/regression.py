"""The regression game on the page: its model, its sentence and its live figures."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from noisegame._app import regression_charts as charts
from noisegame._app.chart import Props
from noisegame._app.people_picture import PeoplePicture
from noisegame._app.view import View, figure, outcome_figure
from noisegame._common import counted, number, percent, printable
from noisegame._game import Solution
from noisegame._run import convergence_path, game_caveats, honest_fit, named_history
from noisegame._scenario import ResolvedScenario

_NOTHING = 1e-12  # a smaller share kept is rounding error, and shown as none


class RegressionView(View):
    premise = "At equilibrium"

    def __init__(self, scenario: ResolvedScenario) -> None:
        self.scenario = scenario
        self.model = model = scenario.simulation()
        self._survey = scenario.survey
        self._max_rounds = scenario.settings.dynamics.max_rounds
        self._refusable = bool(scenario.settings.policy.refusable_min_kept)
        self._start = model.game.evaluate(model.precisions)
        self._efficiency = model.game.efficiency()
        self._errors = [
            np.sqrt(np.diag(self._covariance(profile)))
            for profile in (self._efficiency.equilibrium, self._efficiency.optimum)
        ]
        self._picture = PeoplePicture(scenario, model, self._efficiency)
        self._caveats = list(map(printable, game_caveats(scenario, model.game, self._efficiency)))

    def step(self) -> bool:
        before = self.model.outcome
        self.model.step()
        # A cycle is worth watching, and so is the fresh noise of rounds asked for after the end.
        ended = self.model.outcome not in (None, "cycle", before)
        return not ended and self.model.round % self._max_rounds != 0

    def history(self) -> pd.DataFrame:
        return named_history(self.model.history, self._survey.coefficient_names)

    def results(self, feature: str | None) -> dict[str, str]:
        if self._refusable:  # the solver's game is not the one being played
            return {}
        return {
            "precision": percent(self._efficiency.equilibrium.kept.mean()),
            "the standard error": number(self._errors[0][self._picture.column_of(feature)], 3),
        }

    def props(self, feature: str | None) -> Props:
        model, picture, names = self.model, self._picture, self._survey.coefficient_names
        column = picture.column_of(feature)
        now = model.game.evaluate(model.precisions)
        kept = np.where(now.kept < _NOTHING, 0, now.kept)
        covariance = self._covariance(now)
        error = self._against_honest(covariance, column)
        history, honest = model.history, honest_fit(self.scenario, model)
        return {
            "round": model.round,
            "sentence": self._sentence(kept, error),
            "figures": [
                figure(
                    "round", "Round", f"{model.round:,}", counted(len(kept), "person", "people")
                ),
                outcome_figure(model.outcome, model.round, self._max_rounds),
                figure("kept", "Precision kept", percent(kept.mean()), _silent(kept)),
                figure(
                    "error",
                    "Error against honest",
                    _times(error),
                    f"standard error, {printable(names[column])}",
                ),
            ],
            "features": [(names[j], printable(names[j])) for j in picture.columns],
            "feature": names[column],
            "main": [
                picture.answers(column, kept, covariance, honest.estimate),
                picture.precisions(column, kept),
            ],
            "side": [
                charts.gap(convergence_path(self.model))
                if not self._refusable
                else charts.regret(history),
                charts.error(history, honest.squared_error),
                charts.comparison(
                    self._efficiency,
                    [errors[column] for errors in self._errors],
                    refusable=self._refusable,
                ),
            ],
            "caveats": self._caveats,
        }

    def _covariance(self, profile: Solution) -> NDArray:
        return self.scenario.violations.covariance(self.model.game, profile)

    def _against_honest(self, covariance: NDArray, column: int) -> float:
        return float(np.sqrt(covariance[column, column] / self._survey.honest_variances[column]))

    def _sentence(self, kept: NDArray, error: float) -> str:
        model, share = self.model, percent(kept.mean())
        if not model.round:
            return (
                f"{counted(len(kept), 'person', 'people')} may blur their answers to keep them "
                "private, yet all want the analyst’s fit to be right."
            )
        if not np.isfinite(error):
            return "Too few people answer, so the analyst has no estimate at all."
        result = (
            f"keep {share} of their precision, and the error is {_times(error)} the honest one."
        )
        at_once = self.scenario.settings.dynamics.order == "simultaneous"
        openings = {
            None: f"{'All at once, each' if at_once else 'In turn, each'} adds noise: people now",
            "converged": "Nobody gains by changing: people",
            "cycle": "Everyone overshoots, again and again: people now",
        }
        return f"{openings.get(model.outcome, 'Nobody moves any more: people')} {result}"


def _times(ratio: float) -> str:
    return f"{number(ratio, 3)}×" if np.isfinite(ratio) else "∞"


def _silent(kept: NDArray) -> str:
    out = np.count_nonzero(kept == 0)
    return (
        f"{out:,} of {len(kept):,} {'gives' if out == 1 else 'give'} nothing"
        if out
        else "100% is honest"
    )
