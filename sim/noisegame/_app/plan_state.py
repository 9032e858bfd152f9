"""The planning page of one visitor: the form, the plan that follows from it, and its files."""

import io
import zipfile
from collections.abc import Iterator
from typing import Any

from noisegame._app import downloads
from noisegame._app.chart import Props
from noisegame._app.plan_fields import EXAMPLE, MOST_TYPED, QUESTION, TREATED
from noisegame._app.plan_form import NAME, PlanForm
from noisegame._app.presets import PLAN
from noisegame._app.view import shown_caveats
from noisegame._common import InputError, as_progress, number, percent
from noisegame._plan import DesignRow, Planning, headcount, noise_of, steadiness, title_of
from noisegame._questionnaire import questionnaire
from noisegame._scenario import ResolvedScenario, Scenario

_ABOUT_THE_FILES = """\
question.html  Open it to try the question, and paste it into a web form.
form.xlsx      Or upload this to ODK or KoboToolbox.
fit.toml       It tells noisegame how to analyse the answers that come back.
"""


class PlanState:
    """The browser keeps what is typed, and sends all of it at each change."""

    def __init__(self) -> None:
        self.set(PLAN, {})

    def set(self, key: str, value: Any) -> None:
        self._scenario: ResolvedScenario | None = None
        self._result: Props | None = None
        self._form = form = PlanForm({k: str(v)[:MOST_TYPED] for k, v in dict(value).items()})
        if form.blank or form.refusals:
            return
        try:
            scenario = ResolvedScenario.from_keys(form.keys(), name=NAME)
            self._scenario, self._result = scenario, self._planned(scenario)
        except InputError as error:
            form.refuse(error)

    def download(
        self, kind: str, goal: Props | None = None, *, local: bool = True
    ) -> tuple[str, str | bytes]:
        if (scenario := self._scenario) is None:
            raise InputError("There is no plan yet. Complete the form first.")
        if kind == "scenario":
            note = f"# Plan this again with: noisegame plan {NAME}.toml\n"
            return f"{NAME}.toml", note + scenario.to_toml()
        if kind == "plan":
            return downloads.report("plan", scenario)
        if reason := self._why_no_questionnaire():
            raise InputError(reason)
        if QUESTION not in self._form.values:
            self._form.refusals[QUESTION] = "The questionnaire needs the question’s Wording."
            raise InputError("Type the question under Wording first.")
        return f"{NAME}-questionnaire.zip", self._questionnaire(scenario)

    def view_props(self) -> Props:
        return {"page": PLAN}

    def props(self) -> Props:
        form = self._form
        return {
            "page": PLAN,
            "sections": form.props(),
            "example": EXAMPLE,
            "most_typed": MOST_TYPED,
            "blank": form.blank,
            "refusal": form.refusals.get("", ""),
            "result": self._result,
        }

    def _planned(self, scenario: ResolvedScenario) -> Props:
        planning, silent = Planning(scenario), as_progress(None)
        finding, result = planning.opening(silent), planning.result(silent)
        summary = result.summary
        rows = summary["designs"]
        most = max(row["people_needed"] or 1 for row in rows)
        caveats, invited = shown_caveats(result.caveats), summary["invitations_needed"]
        return {
            "finding": finding,
            "people": headcount(summary["people_needed"]),
            "invitations": invited and invited != summary["people_needed"] and headcount(invited),
            "reached": summary["people_needed"] is not None,
            "designs": [
                {
                    "name": row["design"],
                    "title": title_of(row),
                    "people": headcount(row["people_needed"]),
                    "length": (row["people_needed"] or 0) / most,
                    "leads": row["design"] == summary["headline"],
                    "details": " · ".join(_details(row)),
                }
                for row in rows
            ],
            "notes": [*filter(None, [*self._assumptions(), steadiness(summary)])],
            "caveats": [each | {"text": self._form.worded(each["text"])} for each in caveats],
            "no_questionnaire": self._why_no_questionnaire(),
        }

    def _assumptions(self) -> Iterator[str]:
        values = self._form.values
        both = ", in both groups together" if TREATED in values else ""
        yield f"Sizes count completed answers{both}."
        effect = values["design.design_effect"]
        sample = (
            "simple random sample" if effect == 1 else f"sample with a design effect of {effect:g}"
        )
        yield f"Those who answer are a {sample}, from a much larger population."
        yield (
            "Everyone answers truly and follows the instructions. Any misreports that you expect "
            "show as a bias, which more people do not shrink."
        )

    def _why_no_questionnaire(self) -> str:
        values, design = self._form.values, self._form.design
        if design and design.by_wording:
            return (
                f"No software is needed for {design.label}: respondents blur their own answers, "
                f"by how the question is worded. Ask it in any form, and record "
                f"“{design.one_means}” as 1."
            )
        chances = [values[f"questionnaire.{key}"] for key in design.keys] if design else [1]
        if values["noise"] == "none" or not any(chances):
            return "No software is needed where no noise is added: an ordinary question will do."
        return ""

    def _questionnaire(self, scenario: ResolvedScenario) -> bytes:
        try:
            written = questionnaire(Scenario(scenario))
        except InputError as error:
            raise InputError(self._form.worded(str(error))) from None
        notes = "\n\n".join([_ABOUT_THE_FILES, *map(self._form.worded, written.caveats)])
        with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
            for name, each in {**written.files, "README.txt": f"{notes}\n".encode()}.items():
                archive.writestr(name, each)
        return content.getvalue()


def _details(row: DesignRow) -> Iterator[str]:
    if row["noise"]:
        yield noise_of(row)
    delta = f", δ = {row['delta']:g}" if row["delta"] else ""
    yield (
        f"ε = {row['epsilon']:.4g}{delta}"
        if row["epsilon"]
        else "a report can give the answer away"
    )
    if row["invitations_needed"] != row["people_needed"]:
        yield f"invite {headcount(row['invitations_needed'])}"
    if row["bias"]:
        bias, coverage = number(row["bias"], 2), percent(row["coverage"])
        yield f"off by {bias}, so its interval holds the truth {coverage} of the time"
