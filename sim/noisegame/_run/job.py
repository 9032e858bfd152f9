"""`run`: solve a scenario's game, play it, and keep the results."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pandas as pd

from noisegame._common import InputError, Progress, as_progress
from noisegame._game import people_of, solve_equilibrium
from noisegame._report import Brief, ScenarioResult
from noisegame._run import fielded, fielded_words, privacy
from noisegame._run import words as run_words
from noisegame._run.chart_data import ChartData, named_history
from noisegame._run.played import SolvedRun
from noisegame._run.summary import RunSummary, summarize
from noisegame._scenario import ResolvedScenario, ScenarioLike, resolve

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from noisegame._pricing import MarketResult
    from noisegame._simulation import Analyst, Mixture, Simulation

_PEOPLE_HISTORY, _PRICES = "people_history.csv", "prices.csv"


@dataclass(frozen=True, eq=False, repr=False)
class RunResult(ScenarioResult):
    """What `run` found. In a notebook it shows as the finding and a table."""

    summary: RunSummary
    """What `noisegame run --json` prints."""
    history: pd.DataFrame
    """A row for each round. It is empty if the scenario's counts cannot be played."""
    people: pd.DataFrame
    """A row for each person, as they stood in the last round."""
    people_history: pd.DataFrame | None
    """A row for each person and round, if the scenario sets dynamics.record_people."""
    _charts: ChartData | None = field(kw_only=True)  # None if a questionnaire was fielded
    _job, _template = "run", "_run/run.html"

    @property
    def coefficients(self) -> pd.DataFrame:
        """A row for each coefficient: the truth, the estimate and the standard errors."""
        return run_words.coefficient_frame(self.summary)

    def figures(self) -> dict[str, Figure]:
        """Return the report's figures by name.

        They are intervals, people, convergence and error, and where they apply privacy and
        behaviours. The run of a questionnaire has only intervals.
        """
        from noisegame._run import figures  # matplotlib is slow to import

        if self._charts is None:
            withheld = self._scenario.survey.withheld_truths
            return {"intervals": figures.spread_of_estimates(self.coefficients, withheld)}
        return figures.of_a_run(
            self._charts, self.summary, self.coefficients, self.history, self.people
        )

    def _tables(self) -> dict[str, pd.DataFrame | None]:
        return {
            "history.csv": self.history,
            "people.csv": self.people,
            _PEOPLE_HISTORY: self.people_history,
            _PRICES: None,
        }

    def _brief(self) -> Brief:
        words = self._words()
        tables = [words[name] for name in ("coefficients", "accuracy", "behaviours")]
        passages = [
            *(table for table in tables if not table.empty),
            *words["explanations"].values(),
        ]
        return Brief(words["finding"], passages)

    def _words(self) -> dict[str, Any]:
        return run_words.describe(self.summary, self._scenario.survey)


@dataclass(frozen=True, eq=False, repr=False)
class _FieldedResult(RunResult):
    _template = "_run/fielded.html"

    def _words(self) -> dict[str, Any]:
        return fielded_words.describe(self.summary, self._scenario.survey.unplayed)


def run(
    scenario: ScenarioLike,
    *,
    contributor: Mixture | None = None,
    analyst: Callable[[Simulation], Analyst] | None = None,
    progress: Progress | None = None,
) -> RunResult | MarketResult:
    """Find a scenario's equilibrium, and play the game round by round.

    The game is that of Ioannidis and Loiseau, "Linear Regression as a Non-Cooperative Game"
    (2013). A scenario with a [market] section runs the seller's market instead. One whose
    [questionnaire] sets the noise is fielded once, and nobody plays.

    Args:
        scenario: a `Scenario`, a scenario file's path, or a built-in name.
        contributor: your own subclass of `Contributor`, a dict of such classes and their shares,
            or a list with one for each person, as for `Simulation`.
        analyst: your own subclass of `Analyst`.
        progress: called with the stage in words, the steps done and the steps in all (or None).

    Returns:
        A result with `summary`, `coefficients`, `history`, `people`, `figures()` and `save()`.

    Example:
        >>> import noisegame as ng
        >>> round(ng.run("anes96").summary["mean_kept"], 2)
        0.25
    """
    resolved, progress = resolve(scenario), as_progress(progress)
    if resolved.settings.market is not None:
        if contributor is not None or analyst is not None:
            raise InputError(
                f"{resolved.name} is a market, which has no contributors and no analyst. Leave "
                "them out, or choose a regression scenario."
            )
        from noisegame._pricing import run_market

        return run_market(resolved, progress=progress)
    survey = resolved.survey_for("run")
    if survey.questionnaire.fixed is not None and contributor is None and analyst is None:
        summary, people = fielded.field(survey)
        summary["caveats"] += resolved.caveats_for("run")
        no_rounds = pd.DataFrame(columns=["round"])
        return _FieldedResult(summary, no_rounds, people, None, _scenario=resolved, _charts=None)
    survey.check_playable()
    played = SolvedRun.of(survey, progress, contributor=contributor, analyst=analyst)
    people = played.people().assign(**privacy.columns(played))
    play, names = played.rounds and played.rounds.run, resolved.survey.players.coefficient_names
    summary = summarize(played, people)
    summary["caveats"] += resolved.caveats_for("run")
    return RunResult(
        summary=summary,
        history=named_history(play.history, names) if play else pd.DataFrame(columns=["round"]),
        people=people,
        people_history=play.people_history if play else None,
        _scenario=resolved,
        _charts=ChartData.of(played),
    )


def opening(scenario: ScenarioLike, progress: Progress) -> str:
    """Return the finding if the solver alone gives it, which is before Mesa is even imported.

    Best responses in turn converge to the equilibrium. For other play, return nothing.
    """
    resolved = resolve(scenario)
    if resolved.settings.market is not None or not resolved.survey.play.reaches_equilibrium:
        return ""
    if resolved.survey.questionnaire.fixed or resolved.survey.play.violations.misreports:
        return ""
    progress("Solving the game", 0, None)
    game = resolved.survey.game
    people, equilibrium = people_of(game), solve_equilibrium(game)
    if not equilibrium.certified:
        return ""
    sample = resolved.survey.as_played(game)
    ratios = pd.Series(sample.errors(equilibrium.precisions) / sample.honest_errors())
    return run_words.opening(people.headcount, people.mean(equilibrium.kept), ratios)


def file_names(scenario: ResolvedScenario) -> list[str]:
    """Return the files that saving this scenario's run will write."""
    settings = scenario.settings
    further = {_PEOPLE_HISTORY: settings.dynamics.record_people, _PRICES: settings.market}
    written = [name for name, cause in further.items() if cause]
    return ["summary.json", "report.html", "history.csv", "people.csv", *written]
