"""The regression game on the page: its model, its sentence and its live figures."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from noisegame._app import regression_charts as charts
from noisegame._app.chart import Props, as_number
from noisegame._app.groups import groups_of
from noisegame._app.network_picture import NetworkPicture
from noisegame._app.people_picture import Axes, PeoplePicture
from noisegame._app.view import View, figure, outcome_figure, shifts, short, shown_caveats
from noisegame._common import Caveat, counted, number, percent, printable
from noisegame._game import Solution, vanishing
from noisegame._privacy import added_variance
from noisegame._run import (
    convergence_path,
    game_caveats,
    guarantee_caveats,
    honest_fit,
    named_history,
)
from noisegame._simulation import Simulation, rows_of
from noisegame._survey import Survey, simulation_arguments


class RegressionView(View):
    def __init__(self, survey: Survey, caveats: Sequence[Caveat], axes: Axes) -> None:
        """`axes` are shared with the views before and after, so that a control's effect shows."""
        self.model = model = Simulation(**simulation_arguments(survey))
        self._survey, self._people, self._play = survey, survey.players, survey.play
        self._yes_no = survey.answers.kind.yes_no
        self._max_rounds = survey.play.dynamics.last_round
        self._efficiency = efficiency = model.game.efficiency()
        self._sample = sample = survey.as_played(model.game, rows_of(model))
        self._honest, self._honest_fit = sample.honest_covariance(), honest_fit(sample, model)
        solved = efficiency.equilibrium, efficiency.optimum
        self._solved_errors = [sample.errors(profile.precisions) for profile in solved]
        self._groups = groups_of(model)
        self._group_kept: list[list[float]] = []
        self._measure()
        self._picture = PeoplePicture(survey, model, efficiency, self._groups, axes)
        self._network = None if model.network is None else NetworkPicture(model, self._groups)
        caveats = [*game_caveats(survey, model.game, efficiency), *caveats]
        if promised := survey.guarantee:
            caveats = [*guarantee_caveats(promised.fails_because, promised.clipped_share), *caveats]
        self._caveats = shown_caveats(caveats)

    @property
    def played(self) -> int:
        return self.model.round

    def comparable_with(self, other: Self) -> bool:
        """The error of a chance and that of a number have different units."""
        return self._yes_no == other._yes_no

    def step(self) -> bool:
        model, before = self.model, self.model.outcome
        model.step()
        self._measure()
        cycle_begins = model.outcome == "cycle" != before and not self._play.dynamics.rounds
        return not (self._finished or cycle_begins) and model.round % self._max_rounds != 0

    def history(self) -> pd.DataFrame:
        return named_history(self.model.history, self._people.coefficient_names)

    def effect(self, before: Self, feature: str | None) -> str:
        """Compare equilibria where both plays lead to them, and otherwise what was played."""
        if self._reaches_equilibrium and before._reaches_equilibrium:
            moved = shifts(before._at_equilibrium(feature), self._at_equilibrium(feature))
            return f"At equilibrium, {moved}." if moved else "The equilibrium is as it was."
        if not before.played:
            return ""
        error = before._against_honest(before._picture.column_of(feature))
        return (
            f"Before your change, people kept {percent(before._now.kept.mean())} in round "
            f"{before.played:,}, and the error was {_times(error)} the honest one."
        )

    def props(self, feature: str | None) -> Props:
        model, picture, names = self.model, self._picture, self._people.coefficient_names
        column, now, honest = picture.column_of(feature), self._now, self._honest_fit
        error = self._against_honest(column)
        band = self._covariance if model.round else self._honest
        people = counted(len(now.kept), "person", "people")
        figures = [
            figure("round", "Round", f"{model.round:,}", people),
            outcome_figure(model.outcome, model.round, self._max_rounds),
            figure("kept", "Precision kept", percent(now.kept.mean()), self._kept_note(now)),
            figure(
                "error", "Error", _times(error), f"the honest one, on {printable(names[column])}"
            ),
        ]
        if self._play.pay and (money := self._people.money_value):
            price = f"honest price {as_number(self._survey.people.costs.honest_price or 0)}"
            figures.append(figure("paid", "Paid in all", number(now.payments / money, 3), price))
        history, errors = model.history, [errors[column] for errors in self._solved_errors]
        return {
            "round": model.round,
            "finished": self._finished,
            "sentence": self._sentence(now.kept, error),
            "figures": figures,
            "features": [(names[j], printable(names[j])) for j in picture.columns],
            "feature": names[column],
            "main": [
                picture.answers(column, now.kept, band, honest.estimate),
                picture.precisions(column, now.kept),
            ],
            "side": [
                self._progress(history),
                self._network.props(now.kept)
                if self._network
                else charts.error(history, honest.squared_error),
                charts.comparison(self._efficiency, errors, self._equilibrium_note()),
            ],
            "caveats": self._caveats,
        }

    @property
    def _finished(self) -> bool:
        """Whether nothing is left to play. A cycle can be watched again."""
        all_asked_for = self.played >= (self._play.dynamics.rounds or 0)
        return self.model.outcome not in (None, "cycle") and all_asked_for

    @property
    def _reaches_equilibrium(self) -> bool:
        at_once = self._play.dynamics.order == "simultaneous"
        on_course = self.model.outcome == "converged" or not (at_once or self.model.outcome)
        return on_course and self._play.solvable and not self._play.behaviours

    def _at_equilibrium(self, feature: str | None) -> dict[str, str]:
        kept = self._efficiency.equilibrium.kept
        results = {"precision": percent(kept.mean())}
        for group in self._groups:
            if group.name == "best_response":
                results["that of those who choose"] = percent(kept[group.members].mean())
        error = self._solved_errors[0][self._picture.column_of(feature)]
        return results | {"the standard error": short(error)}

    def _equilibrium_note(self) -> str:
        if self._play.refusable_minimum:
            return "Both ignore the refusable minimum."
        stability = f"Price of stability: {short(self._efficiency.price_of_stability)}"
        meaning = "if all best-respond" if self._play.behaviours else "the ratio of these costs"
        return f"{stability}, {meaning}."

    def _progress(self, history: pd.DataFrame) -> Props:
        equilibrium = self._efficiency.equilibrium
        if len(self._groups) > 1 or self._play.behaviours:
            level = (
                equilibrium.kept.mean() if self._play.behaviours and self._play.solvable else None
            )
            return charts.kept_by_group(self._groups, np.array(self._group_kept), level)
        if self._play.refusable_minimum:
            return charts.regret(history)
        return charts.gap(convergence_path(self.model))

    def _measure(self) -> None:
        model, game = self.model, self.model.game
        # Play only approaches the 0 of someone who opts out.
        gone = vanishing(game, model.precisions) & (self._efficiency.equilibrium.kept == 0)
        self._now = now = game.evaluate(np.where(gone, 0, model.precisions))
        self._group_kept.append([now.kept[group.members].mean() for group in self._groups])
        # Before play, honest people stand beside the honest fit, whatever weights will be used.
        honest = not model.round and np.allclose(now.kept, 1)
        self._covariance = self._honest if honest else self._sample.covariance(now.precisions)

    def _against_honest(self, column: int) -> float:
        return float(np.sqrt(self._covariance[column, column] / self._honest[column, column]))

    def _kept_note(self, now: Solution) -> str:
        questionnaire = self._survey.questionnaire
        if out := np.count_nonzero(now.kept == 0):
            return f"{out:,} of {len(now.kept):,} {'gives' if out == 1 else 'give'} nothing"
        if questionnaire.max_epsilon:
            return f"the promise allows {percent(self._survey.max_kept)}"
        if questionnaire.noise.yes_no_only:
            flips = questionnaire.noise.setting(
                added_variance(now.precisions, self._people.inherent_variance)
            )
            return f"{percent(flips.mean())} of answers flip"
        return "100% is honest"

    def _sentence(self, kept: NDArray, error: float) -> str:
        model, noise = self.model, self._survey.questionnaire.noise
        if not model.round:
            blur = "flip their yes or no" if noise.yes_no_only else "blur their answers"
            return (
                f"{counted(len(kept), 'person', 'people')} may {blur} for privacy, yet all want "
                "the analyst’s fit to be right."
            )
        if not np.isfinite(error):
            return "Too few people answer, so the analyst has no estimate at all."
        undecided = f"People still move after {model.round:,} rounds, so there is no outcome: they"
        openings = {
            None: undecided if model.round >= self._max_rounds else "People now",
            "converged": "Nobody gains by changing: people",
            "cycle": "Everyone overshoots, again and again: people now",
        }
        return (
            f"{openings.get(model.outcome, 'Nobody moves any more: people')} keep "
            f"{percent(kept.mean())} of their precision, and the error is {_times(error)} the "
            "honest one."
        )


def _times(ratio: float) -> str:
    return f"{short(ratio)}×" if np.isfinite(ratio) else "∞"
