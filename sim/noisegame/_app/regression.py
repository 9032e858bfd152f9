"""The regression game on the page: its model, its sentence and its live figures."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from noisegame._app import regression_charts as charts
from noisegame._app.chart import View
from noisegame._app.people_picture import PeoplePicture
from noisegame._app.stage import Stage, figure, outcome_figure
from noisegame._game.problem import reciprocal
from noisegame._jobs.run_caveats import _of_the_survey
from noisegame._report.text import counted, number, percent, printable
from noisegame._scenario.scenario import Scenario


class RegressionStage(Stage):
    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.model = model = scenario.simulation()
        self._survey = scenario._survey
        self._max_rounds = scenario._settings.dynamics.max_rounds
        self._refusable = bool(scenario._settings.policy.refusable_min_kept)
        self._start = model.game.evaluate(model.precisions)
        self._efficiency = model.game.efficiency()
        self._picture = PeoplePicture(scenario, model, self._efficiency)
        self._caveats = list(self._find_caveats())

    def step(self) -> bool:
        before = self.model.outcome
        self.model.step()
        # A cycle is worth watching, and so is the fresh noise of rounds asked for after the end.
        ended = self.model.outcome not in (None, "cycle", before)
        return not ended and self.model.round % self._max_rounds != 0

    def history(self) -> pd.DataFrame:
        return self.model.history

    def view(self, feature: str | None) -> View:
        model, picture, names = self.model, self._picture, self._survey.coefficient_names
        column = picture.column_of(feature)
        kept = model.precisions * model.game.inherent_variance
        covariance = self._covariance()
        error = self._against_honest(covariance, column)
        history = model.history
        honest_estimate = self._survey.design.least_squares(model.answers)
        return {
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
                picture.answers(column, kept, covariance, honest_estimate),
                picture.precisions(column, kept),
            ],
            "side": [
                charts.gap(history, self._start, self._efficiency.equilibrium)
                if not self._refusable
                else charts.regret(history),
                charts.error(history, float(np.square(honest_estimate - model.beta).sum())),
                charts.comparison(self._efficiency, column, refusable=self._refusable),
            ],
            "caveats": self._caveats,
        }

    def _covariance(self) -> NDArray | None:
        """Return V = LΛ⁻¹L' for the analyst's weights L: true even when people misdeclare."""
        model = self.model
        if not model.round:
            return self._start.covariance
        if (weights := model.analyst._weights) is None:
            return None
        return (weights * reciprocal(model.precisions)) @ weights.T

    def _against_honest(self, covariance: NDArray | None, column: int) -> float:
        if covariance is None:
            return np.inf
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
        openings = {
            None: "Each adds the noise that suits them: people now",
            "converged": "Nobody gains by changing: people",
            "cycle": "Everyone overshoots, again and again: people now",
        }
        return f"{openings.get(model.outcome, 'Nobody moves any more: people')} {result}"

    def _find_caveats(self) -> list[str]:
        found = [*_of_the_survey(self.scenario), *self.scenario._caveats]
        estimator = self.model.game.estimator
        if self._refusable:
            found.insert(0, "With a minimum that people may refuse, play has no certificate.")
        if not self._efficiency.certified:
            found.insert(0, "The equilibrium and the social optimum are not certified.")
        if not getattr(estimator, "certified", True):
            found.insert(0, "The best estimator is not certified: a better one may exist.")
        return [printable(caveat) for caveat in found]


def _times(ratio: float) -> str:
    return f"{number(ratio, 3)}×" if np.isfinite(ratio) else "∞"


def _silent(kept: NDArray) -> str:
    out = np.count_nonzero(kept == 0)
    return f"{out:,} of {len(kept):,} opt out" if out else "100% is an honest answer"
