"""`run`: solve a scenario's game, play it, and keep the results."""

from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from noisegame._common import Progress, as_progress, json_text, write_files
from noisegame._report import Brief, Result
from noisegame._run import words as run_words
from noisegame._run.chart_data import convergence_path, honest_fit, named_history
from noisegame._run.played import Played
from noisegame._run.summary import RunSummary
from noisegame._scenario import ResolvedScenario, ScenarioLike, resolve

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from noisegame._pricing import MarketResult

_PEOPLE_HISTORY, _PRICES = "people_history.csv", "prices.csv"


@dataclass(frozen=True, eq=False, repr=False)
class RunResult(Result):
    """What `run` found. In a notebook it shows as the finding and a table."""

    summary: RunSummary
    """What `noisegame run --json` prints."""
    history: pd.DataFrame
    """A row for each round."""
    people: pd.DataFrame
    """A row for each person, as they stood in the last round."""
    people_history: pd.DataFrame | None
    """A row for each person and round, if the scenario sets dynamics.record_people."""
    _played: Played = field(kw_only=True)

    @property
    def coefficients(self) -> pd.DataFrame:
        """A row for each coefficient: the truth, the estimate and the standard errors."""
        return run_words.coefficient_frame(self.summary)

    def figures(self) -> dict[str, "Figure"]:
        """Return the report's figures by name: convergence, error, people, intervals, privacy."""
        from noisegame._run import figures as run_figures  # matplotlib is slow to import

        played, honest = self._played, honest_fit(self._played.scenario, self._played.model)
        path = convergence_path(self.history, played.start, played.headline)
        coefficients = self.coefficients.assign(
            honest_estimate=honest.estimate, last_round_se=played.standard_errors(played.last_round)
        )
        figures = {
            "convergence": run_figures.convergence(path, self.summary),
            "error": run_figures.error_by_round(self.history, honest.squared_error),
            "people": run_figures.who_adds_noise(played.traits(), self.summary["seed"]),
            "intervals": run_figures.intervals(coefficients),
        }
        if (privacy := self.summary["privacy"]) and not privacy["fails_because"]:
            figures["privacy"] = run_figures.epsilons(self.people)
        return figures

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write summary.json, report.html, history.csv and people.csv, and return the folder."""
        from noisegame._report import render_page

        scenario = self._played.scenario
        report = render_page(
            "_run/run.html", scenario=scenario, figures=self.figures(), **self._words()
        )
        files = {
            "summary.json": json_text(self.summary),
            "report.html": report,
            "history.csv": self.history,
            "people.csv": self.people,
        }
        if self.people_history is not None:
            files[_PEOPLE_HISTORY] = self.people_history
        obsolete = [_PEOPLE_HISTORY, _PRICES]
        return write_files(folder, files, job="run", inputs=scenario.inputs, obsolete=obsolete)

    def _brief(self) -> Brief:
        words = self._words()
        passages = [words["coefficients"], *words["explanations"].values()]
        return Brief(words["finding"], passages, words["caveats"])

    def _words(self) -> dict[str, Any]:
        return run_words.describe(self.summary, self._played.scenario.settings.data)


def run(scenario: ScenarioLike, *, progress: Progress | None = None) -> "RunResult | MarketResult":
    """Find a scenario's equilibrium, and play the game round by round.

    The game is that of Ioannidis and Loiseau, "Linear Regression as a Non-Cooperative Game"
    (2013). A scenario with a [market] section runs the seller's market instead.

    Args:
        scenario: a `Scenario`, a scenario file's path, or a built-in name.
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
        from noisegame._pricing import run_market

        return run_market(resolved, progress=progress)
    played = _play(resolved, progress)
    return RunResult(
        summary=played.summary(),
        history=named_history(played.play.history, resolved.survey.coefficient_names),
        people=played.people(),
        people_history=played.play.people_history,
        _played=played,
    )


def file_names(scenario: ResolvedScenario) -> list[str]:
    """Return the files that saving this scenario's run will write."""
    settings = scenario.settings
    further = {_PEOPLE_HISTORY: settings.dynamics.record_people, _PRICES: settings.market}
    written = [name for name, cause in further.items() if cause]
    return ["summary.json", "report.html", "history.csv", "people.csv", *written]


def _play(scenario: ResolvedScenario, progress: Progress) -> Played:
    settings = scenario.settings
    progress("Setting up the game", 0, None)
    scenario.game()
    progress("Solving the game", 0, None)
    model = scenario.simulation()
    # With a minimum that people may refuse, the solver's game is not the one being played.
    efficiency = None if settings.policy.refusable_min_kept else model.game.efficiency()
    start, most = model.game.evaluate(model.precisions), settings.dynamics.max_rounds
    progress("Playing rounds", 0, most)
    play = model.run(
        max_rounds=most, on_round=lambda model: progress("Playing rounds", model.round, most)
    )
    return Played(scenario, model, start, play, efficiency)
