"""`questionnaire`: write the forms that add the noise, and the scenario that fits their export."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import ROUND_CEILING, Context
from pathlib import Path
from typing import Any

import pandas as pd
import tomli_w

from noisegame._common import Caveat, InputError, Progress, as_progress, jsonable, sentences
from noisegame._questionnaire.question import Question, plain
from noisegame._questionnaire.web import web_page
from noisegame._questionnaire.wording import Wording
from noisegame._questionnaire.xlsform import as_label, xlsform
from noisegame._report import FORMAT, Brief, Result
from noisegame._scenario import QuestionnaireKeys, ResolvedScenario, ScenarioLike, resolve
from noisegame._survey import FixedNoise, Questionnaire
from noisegame._tables import quote

FILE_NAMES = ("form.xlsx", "question.html", "fit.toml")
_SAME_VARIANCE = 1e-5  # a share too small to move a plan's size
_HOW_TO_FIT = """\
# Save the platform's export beside this file as responses.csv, and run: noisegame fit fit.toml
# To compare groups, put their columns in place of the formula's 1.
"""


@dataclass(frozen=True, eq=False, repr=False)
class QuestionnaireResult(Result):
    """What `questionnaire` wrote. In a notebook it shows as what a respondent will read."""

    summary: Mapping[str, Any]
    """What `noisegame questionnaire --json` prints."""
    files: Mapping[str, bytes]
    """form.xlsx, question.html and fit.toml, by name."""
    caveats: Sequence[Caveat]
    _sources: Sequence[Path] = field(kw_only=True)
    _job = "questionnaire"

    def _files(self) -> Mapping[str, bytes]:
        return self.files

    def _inputs(self) -> Sequence[Path]:
        return self._sources

    def _brief(self) -> Brief:
        summary = self.summary
        levels = pd.DataFrame(summary["levels"]).rename(columns={"epsilon": "ε", "label": "Reads"})
        how = ", at the level that they pick" if len(levels) > 1 else ""
        return Brief(
            f"The questionnaire adds the noise on each respondent's device{how}. It stores the "
            f'report as "{summary["name"]}".',
            [
                levels.fillna({"ε": "none"}),
                f"Respondents read: {summary['explanation']}",
                f"They are asked: {summary['question']}",
                "Open question.html to try it, and paste it into a web form. Or upload form.xlsx "
                "to ODK or KoboToolbox. fit.toml analyses the export.",
            ],
        )


def questionnaire(
    scenario: ScenarioLike, *, progress: Progress | None = None
) -> QuestionnaireResult:
    """Write a question that adds its noise on the respondent's device, and sends only the report.

    The noise is that of [questionnaire], or else that of the design with which `plan` leads.

    Args:
        scenario: a `Scenario`, a file's path or a built-in name.
        progress: called with the stage in words, the steps done and the steps in all (or None).

    Returns:
        A result with `summary`, `files` and `save()`. The files are an XLSForm, a web page, and the
        scenario with which `fit` reads their export.

    Example:
        >>> import noisegame as ng
        >>> asked = ng.questionnaire("prevalence")
        >>> list(asked.files), asked.summary["levels"][0]["flip_chance"]
        (['form.xlsx', 'question.html', 'fit.toml'], 0.25)
    """
    resolved = resolve(scenario)
    as_progress(progress)("Writing the forms", 0, None)
    if resolved.settings.market is not None:
        raise InputError(f"{resolved.name} is a market, and a questionnaire is for a survey.")
    keys = resolved.settings.questionnaire or QuestionnaireKeys()
    question = _question(resolved, keys.name)
    wording = Wording.of(question, keys.question, keys.words or {})
    caveats = tuple(_caveats(resolved, question, keys))
    labels = [{"label": label} for label in wording.levels.values()] or [{}]
    summary = {
        "format": FORMAT,
        "scenario": resolved.name,
        "name": question.name,
        "question": wording.question,
        "explanation": " ".join(wording.explanation),
        "answer_type": resolved.survey.answers.kind.name,
        "noise": question.levels[0].noise.name,
        "decimals": None if question.yes_no else question.decimals,
        "levels": [
            {**level.stated, "epsilon": question.epsilon(level), **label}
            for level, label in zip(question.levels, labels, strict=True)
        ],
        "caveats": sentences(caveats),
    }
    contents = xlsform(question, wording), web_page(question, wording)
    files = dict(zip(FILE_NAMES, (*contents, _fit(resolved, question, wording)), strict=True))
    return QuestionnaireResult(jsonable(summary), files, caveats, _sources=resolved.inputs)


def _question(scenario: ResolvedScenario, name: str) -> Question:
    asked = scenario.survey.questionnaire
    levels = asked.levels or (_leading(scenario),)
    if (design := levels[0].design) and design.by_wording:
        raise InputError(
            f"{design.label[0].upper()}{design.label[1:]} is a matter of wording: the respondent "
            "does the blurring, so it needs no software. Ask it as an ordinary question, and fit "
            f'it with design = "{design.name}" under [reports]. To have the device add the noise, '
            'give questionnaire.flip_chance, or design = "forced".'
        )
    if not levels[-1].variance(0.5):
        raise InputError(
            f"{scenario.name} adds no noise, so an ordinary question will do. To add some, promise "
            "privacy.max_epsilon, or give flip_chance, noise_sd or levels under [questionnaire]."
        )
    if asked.answer_range is None:
        raise InputError(
            "The form must know which numbers to accept, since noise hides only those within a "
            "range. Set privacy.answer_range, as in [0, 40]."
        )
    return Question(name, levels, asked.answer_range)


def _leading(scenario: ResolvedScenario) -> FixedNoise:
    """Return the noise of the design that leads a plan, whatever its goal."""
    asked, fielded = scenario.survey.questionnaire, scenario.settings.reports
    if asked.max_epsilon is not None:
        return _keeping_the_promise(asked, asked.max_epsilon)
    if fielded is None or not scenario.noise_was_assigned:
        return FixedNoise.at(0.0, yes_no=asked.answer_kind.yes_no)
    if fielded.response_design and fielded.response_design.by_wording:
        return FixedNoise({}, fielded.response_design)  # to be refused, whatever its chances
    stated = {}
    for key, value in fielded.noise.items():
        if isinstance(value, str):
            raise InputError(
                f'reports.{key} is the column "{value}", and a form has one setting. Give '
                f"questionnaire.{key} as a number, and write a form for each arm."
            )
        stated[key] = value
    return FixedNoise(stated, fielded.response_design)


def _keeping_the_promise(asked: Questionnaire, epsilon: float) -> FixedNoise:
    """Return the least noise that does, rounded up to the fewest digits that cost nothing."""
    assert asked.answer_range is not None
    yes_no, (low, high) = asked.answer_kind.yes_no, asked.answer_range
    noise = FixedNoise.at(0.0, yes_no=yes_no).noise
    least = noise.least_variance(epsilon, high - low, 0.0)
    exact = float(noise.setting(least))
    for digits in range(1, 17):
        setting = float(Context(digits, ROUND_CEILING).create_decimal(repr(exact)))
        level = FixedNoise.at(setting, yes_no=yes_no)
        if not (yes_no and setting >= 0.5) and level.variance(0) <= least * (1 + _SAME_VARIANCE):
            return level
    return FixedNoise.at(exact, yes_no=yes_no)


def _caveats(
    scenario: ResolvedScenario, question: Question, keys: QuestionnaireKeys
) -> Iterator[Caveat]:
    asked, weakest = scenario.survey.questionnaire, question.levels[0]
    if keys.question is None:
        yield Caveat(
            "no_question", "The forms have no question yet. Give it as questionnaire.question."
        )
    if math.isinf(question.epsilon(weakest)):
        found = " and ".join(f"{key} = {value:g}" for key, value in weakest.stated.items())
        yield Caveat(
            "report_can_tell",
            f"With {found}, a report can give the answer away, so no ε holds. The form says so.",
        )
    if not (asked.levels or question.yes_no):
        yield Caveat(
            "laplace_noise",
            "The forms add Laplace noise, whatever other kinds a plan lists. To plan for just this "
            f"form, set questionnaire.noise_sd = {plain(question.settings[0])}.",
            routine=True,
        )
    if scenario.survey.population.coefficient_names != ("Intercept",):
        yield Caveat(
            "fits_the_mean",
            "The forms ask this one question, so fit.toml estimates only its mean. To fit the "
            "scenario's regression, collect its features too, and put them in that file's formula.",
        )
    if question.chosen:
        yield Caveat(
            "level_is_public",
            "The level that a person picks is stored as it is, and may itself hint at the answer.",
            routine=True,
        )
    yield Caveat(
        "before_fielding",
        "Switch off whatever records answers as they are typed: ODK's audit with track-changes, or "
        "a web page's session replay. An interviewer who holds the device sees the answer. Send a "
        f'few trial forms, and check that "{question.private_name}" is blank or absent.',
        routine=True,
    )


def _fit(scenario: ResolvedScenario, question: Question, wording: Wording) -> bytes:
    """Return the scenario that fits the export, with the plan's promise and sampling design."""
    settings, level = scenario.settings, question.levels[0]
    headers = {question.private_name: as_label(wording.question)}
    data: dict[str, Any] = {
        "file": "responses.csv",
        "formula": f"{quote(question.name)} ~ 1",
        "answer_type": scenario.survey.answers.kind.name,
        "as_read": [question.name],  # noise can make any number, 99 too
        "group_prefixes": True,
        "headers": headers,
    }
    reports: dict[str, Any] = dict(level.stated)
    if level.design and level.design.name == "forced":
        reports = {"design": level.design.name} | reports
    if question.chosen:
        reports = {question.setting_name: question.level_name}
        headers[question.level_name] = as_label(wording.said["pick"])
        labels = {as_label(label): float(value) for value, label in wording.levels.items()}
        data["recode"] = {question.level_name: labels}
        data["as_read"].append(question.level_name)  # an export of codes has none of the labels
    reports["assigned"] = not question.chosen
    if settings.reports and settings.reports.given("link"):
        reports["link"] = settings.reports.link
    if settings.goal and settings.goal.given("alpha"):
        reports["alpha"] = settings.goal.alpha
    sections = {
        "data": data,
        "reports": reports,
        "contributors": {} if question.yes_no else {"noise": level.noise.name},
        "privacy": settings.privacy.model_dump(exclude_defaults=True, exclude={"delta"}),
        "design": settings.design.model_dump(
            exclude_defaults=True, exclude={"response_rate", "variance"}
        ),
    }
    document = {"format": settings.format} | {k: v for k, v in sections.items() if v}
    return (_HOW_TO_FIT + tomli_w.dumps(document)).encode()
