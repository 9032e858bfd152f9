"""`plan`: how many people a goal needs under each design, and which policy helps."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pandas as pd

from noisegame._common import (
    Content,
    NoisegameWarning,
    Progress,
    as_progress,
    jsonable,
    one_thread,
)
from noisegame._plan import words as plan_words
from noisegame._plan.analysis import Analysis
from noisegame._plan.caveats import caveats
from noisegame._plan.checks import checks_of
from noisegame._plan.curve import UNCERTIFIED, UNSETTLED
from noisegame._plan.designs import DesignRow
from noisegame._plan.options import formula_of, planner_of
from noisegame._plan.paragraphs import assumptions, paragraphs
from noisegame._plan.policies import PolicyRow
from noisegame._plan.sensitivity import GuessRow
from noisegame._plan.summary import PlanSummary
from noisegame._report import Brief, ScenarioResult
from noisegame._scenario import ResolvedScenario, ScenarioLike, resolve

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FIRST_STAGE = "Finding the people needed"
FILE_NAMES = (
    *("summary.json", "report.html", "designs.png", "error.png"),
    *("designs.csv", "curve.csv", "policies.csv", "sensitivity.csv"),
)


@dataclass(frozen=True, eq=False, repr=False)
class PlanResult(ScenarioResult):
    """What `plan` found. In a notebook it shows as the finding and its tables."""

    summary: PlanSummary
    """What `noisegame plan --json` prints."""
    curve: pd.DataFrame
    """A row for each number of people, with the three standard errors."""
    _analysis: Analysis = field(kw_only=True)
    _job, _template = "plan", "_plan/plan.html"

    @property
    def designs(self) -> pd.DataFrame:
        """A row for each way to ask the question, those that rest on no guess first."""
        frame = _frame(self.summary["designs"], DesignRow).drop(
            columns=["settings", "questionnaire"]
        )
        for name in ("guess", "pilot"):
            ends = [ends or [None, None] for ends in frame.pop(f"{name}_range")]
            frame[[f"{name}_low", f"{name}_high"]] = pd.DataFrame(ends, dtype="Int64")
        return frame.astype({"invitations_needed": "Int64"})

    @property
    def policies(self) -> pd.DataFrame:
        """A row for each policy: those that one can adopt by rank, and then the assumptions."""
        frame = _frame(self.summary["policies"], PolicyRow)
        return frame.drop(columns="settings").astype({"rank": "Int64"})

    @property
    def sensitivity(self) -> pd.DataFrame:
        """A row for each cost exponent and share kept, with the people needed."""
        return _frame(self.summary["sensitivity"], GuessRow)

    def figures(self) -> dict[str, "Figure"]:
        """Return the plan's figures by name: designs, error, policies."""
        from noisegame._plan import figures

        return self._figures_of_the_report() | {"policies": figures.policies(self.summary)}

    def _tables(self) -> dict[str, pd.DataFrame]:
        return {
            "designs.csv": self.designs,
            "curve.csv": self.curve,
            "policies.csv": self.policies,
            "sensitivity.csv": self.sensitivity,
        }

    def _files(self) -> dict[str, Content | None]:
        from noisegame._figures import image_bytes, laid_out

        figures = self._figures_of_the_report()
        with laid_out(figures["designs"]), laid_out(figures["error"]):  # each is drawn twice
            files = self._files_with(figures)
            return files | {f"{name}.png": image_bytes(figures[name], "png") for name in figures}

    def _figures_of_the_report(self) -> dict[str, "Figure"]:
        from noisegame._plan import figures  # the terminal need not wait for matplotlib

        return {
            "designs": figures.designs(self.summary),
            "error": figures.error_by_people(self.curve, self.summary),
        }

    def _brief(self) -> Brief:
        words = self._words()
        shown = (
            *("designs", "design_notes", "deliveries", "misreports"),
            *("reason", "money", "advice", "policies", "policy_notes"),
        )
        passages = [words[key] for key in shown if len(words.get(key, ""))]
        return Brief(words["finding"], passages)

    def _words(self) -> dict[str, Any]:
        summary, analysis = self.summary, self._analysis
        words = plan_words.describe(summary, analysis)
        return words | {"assumptions": assumptions(summary, analysis, formula_of(self._scenario))}


class Planning:
    """A scenario's plan, whose opening a terminal can show while the rest is worked out."""

    def __init__(self, scenario: ResolvedScenario) -> None:
        self._scenario, self._planner = scenario, planner_of(scenario)

    def opening(self, progress: Progress) -> str:
        """Return the start of the finding."""
        progress(_FIRST_STAGE, 0, None)
        with _quietly():
            answer = jsonable(self._planner.answer)
        return plan_words.opening(answer, self._planner.analysis)

    def result(self, progress: Progress) -> PlanResult:
        """Return the whole plan."""
        planner, scenario = self._planner, self._scenario
        progress(_FIRST_STAGE, 0, None)
        with _quietly():
            summary = jsonable(planner.summary(progress))
            progress("Tracing the curve", 0, None)
            frame, checks = planner.curve_frame(), checks_of(planner)
        own = caveats(summary, checks, planner.analysis)
        summary["caveats"] = list(dict.fromkeys([*own, *scenario.caveats_for("plan")]))
        summary["paragraphs"] = paragraphs(summary, planner.analysis, formula_of(scenario))
        return PlanResult(summary, frame, _scenario=scenario, _analysis=planner.analysis)


def plan(scenario: ScenarioLike, *, progress: Progress | None = None) -> PlanResult:
    """Find how many people meet the scenario's [goal], under each way to ask the question.

    The sizes with no noise and with fixed noise rest on no guess about people's costs. Chosen
    noise does, and is planned only if the scenario speaks of it, as by a key of [cost]: people then
    play the Nash equilibrium of the regression game of Ioannidis and Loiseau (2013), and give less
    as the survey grows. Power is that of the test which `fit` will make.

    Args:
        scenario: A `Scenario`, a file's path or a built-in name.
        progress: Called with the stage in words, the steps done and the steps in all, or None.

    Returns:
        The `summary`, the tables `designs`, `curve`, `policies` and `sensitivity`, `figures()` and
        `save()`.

    Example:
        >>> import noisegame as ng
        >>> ng.plan("prevalence").designs[["design", "people_needed"]].head(2)
                              design  people_needed
        0                     honest           1537
        1  fixed_randomised_response           8740
    """
    result = Planning(resolve(scenario)).result(as_progress(progress))
    if result.summary["basis"] in (UNCERTIFIED, UNSETTLED):  # a script may read only the number
        warnings.warn(result.caveats[0], NoisegameWarning, stacklevel=2)
    return result


@contextmanager
def _quietly() -> Iterator[None]:
    """Hundreds of games are solved. Each figure says what it rests on, in place of warnings."""
    with one_thread(), warnings.catch_warnings():
        warnings.simplefilter("ignore", NoisegameWarning)
        yield


def _frame(rows: list[Any], kind: type) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=[*kind.__annotations__]).astype({"people_needed": "Int64"})
