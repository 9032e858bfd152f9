"""The study of a regression: what its keys ask for, and what a cell costs."""

from collections.abc import Iterable
from itertools import product
from typing import Any

import pandas as pd

from noisegame._common import Caveat, InputError, counted
from noisegame._report import withheld_note
from noisegame._scenario import (
    ResolvedScenario,
    Settings,
    changed,
    headline_estimator,
    play_of,
    questionnaire_of,
    sampling_of,
    validate_section,
)
from noisegame._study import report, words
from noisegame._study.from_survey import experiment_of
from noisegame._study.options import Hypothesis, Outline, OwnCode, StudyOptions
from noisegame._study.setting import Setting, epsilon_in_words
from noisegame._sweep import CostEstimate, Details, Drawing, Experiment, Measure, StudyKind

_OF_THE_FIT = ("data", "design", "reports")
_TELL_THE_TRUTH = ("truth", "power", "exact_power", "hc3_power")  # a power gives truth / SE
_TELL_IT_IF_MISREPORTED = (
    "bias", "exact_bias", "direct_bias", "rmse", "exact_rmse", "coverage", "hc3_coverage",
)  # fmt: skip
_PROMISE = "privacy.max_epsilon"
_ROUNDS_OF_BEST_RESPONSES = 10
_BYTES_PER_FEATURE = 64  # A solve and its fits hold about eight copies of the features.


class RegressionStudy(StudyKind):
    template = "_study/study.html"
    has_estimators = True
    headline_columns = words.HEADLINE

    def __init__(self, code: OwnCode | None = None) -> None:
        self.code = code

    def experiment(self, scenario: ResolvedScenario) -> Experiment:
        if self.code is not None and scenario.settings.study.play == "equilibrium":
            raise InputError(
                'study.play is "equilibrium", but your own contributor or analyst needs simulated '
                "play. Remove that key: the results give the equilibrium's figures too."
            )
        survey = scenario.survey_for("study")
        if self.code is not None:
            survey.check_playable()
        return experiment_of(survey, _options(scenario.typed_settings, self.code))

    def implied(self, settings: Settings) -> dict[str, Any]:
        goal = settings.goal
        one_sided = goal and goal.sides == 1 and f"1, for {goal.label or 'the coefficient'}"
        return {
            "beta": settings.assumed_beta or None,
            "goal.contrast": goal.label if goal and goal.contrast else None,
            "goal.sides": one_sided or None,
            "goal.effect": _tested_effect(settings),
            "truth": "the GLS fit"
            if settings.reports and headline_estimator(settings) == "gls"
            else None,
        }

    def scenario_caveats(self, scenario: ResolvedScenario) -> Iterable[Caveat]:
        return scenario.caveats_for("study", simulated=True if self.code else None)

    def shareable(
        self, results: pd.DataFrame, scenario: ResolvedScenario
    ) -> tuple[pd.DataFrame, list[Caveat]]:
        hidden = results["coefficient"].isin(_withheld(scenario, results["coefficient"]))
        if not hidden.any():
            return results, []
        shown = results.copy()
        shown.loc[hidden, shown.columns.intersection(_TELL_THE_TRUTH)] = float("nan")
        if {"disobeying_share", "direct_denial"} & _outline(scenario.settings, None).violations:
            shown.loc[hidden, shown.columns.intersection(_TELL_IT_IF_MISREPORTED)] = float("nan")
        note = withheld_note(results["coefficient"][hidden].unique().tolist())
        return shown, [Caveat("withheld", note, routine=True)]

    def size(self, scenario: ResolvedScenario) -> tuple[int, int]:
        return scenario.survey.population.features.shape

    def cost(self, settings: Settings, people: int, coefficients: int) -> CostEstimate:
        data, options = settings.data, _options(settings, self.code)
        if data.synthetic is not None:
            people, coefficients = data.synthetic.size, data.synthetic.features + 1
        people = data.people or people
        width = 1 + coefficients / 10
        solve = 5e-3 + 1e-6 * people * width
        if settings.policy.refusable_min_kept or settings.analyst.estimator == "best":
            solve *= 10
        replicate = 4e-6 + people * (2e-8 + 2e-9 * width)
        costs_vary = settings.violations.extreme_sensitivity and data.answers == "model"
        if options.resamples or costs_vary:
            replicate += solve
        if options.simulated:
            rounds, a_turn = settings.dynamics.max_rounds, 1e-5
            if not (self.code or settings.behaviours.stated):
                rounds, a_turn = min(rounds, _ROUNDS_OF_BEST_RESPONSES), 1e-6
            play = (settings.dynamics.rounds or rounds) * (1e-3 + people * a_turn)
            once = options.plays_alike
            solve, replicate = solve + play * once, replicate + 2e-3 + play * (not once)
        memory = _BYTES_PER_FEATURE * people * coefficients
        return CostEstimate(2 * solve, replicate, memory, divisible=options.simulated)

    def finding(self, results: pd.DataFrame, settings: Settings) -> str:
        return words.finding(results, _outline(settings, self.code))

    def caveats(self, results: pd.DataFrame, settings: Settings) -> Iterable[Caveat]:
        outline = _outline(settings, self.code)
        resampled = outline.options.resamples or "resample" in outline.answers
        return words.caveats(results, outline.swept, resampled=resampled, own_code=bool(self.code))

    def context(self, results: pd.DataFrame, settings: Settings) -> dict[str, Any]:
        outline = _outline(settings, self.code)
        paragraphs = _setting(settings).paragraphs()
        if "delta" in results:
            promise = None if _PROMISE in settings.sweep else settings.privacy.max_epsilon
            paragraphs.append(epsilon_in_words(results["delta"].dropna().unique(), promise))
        return {
            "setting": paragraphs,
            "outline": outline,
            "violations": words.violations(outline),
            "further_figures": words.epsilon_figures(results),
        }

    def drawings(self, details: Details, swept: list[str]) -> dict[str, Drawing]:
        from noisegame._study import figures

        drawn = {}
        if "convergence" in details:
            drawn["convergence"] = figures.convergence(details["convergence"], swept)
        if "behaviours" in details and details["behaviours"]["behaviour"].nunique() > 1:
            drawn["behaviours"] = figures.behaviours(details["behaviours"], swept)
        return drawn

    def measures(self, results: pd.DataFrame, settings: Settings) -> list[Measure]:
        return report.measures(results, _outline(settings, self.code))

    def tables(
        self, results: pd.DataFrame, details: Details, swept: list[str]
    ) -> dict[str, pd.DataFrame]:
        return report.tables(results, details, swept)


def _options(settings: Settings, code: OwnCode | None) -> StudyOptions:
    """This reads no table, so that a finished study opens without one being judged."""
    data, sampling, goal = settings.data, sampling_of(settings), settings.goal
    drawn, by_design = data.answers == "model", bool(sampling.columns)
    has_residuals = drawn and not data.without_table and settings.reports is None
    keeps = has_residuals and (by_design or (sampling.robust and sampling.equal_variances))
    resamples = data.answers == "resample" or (drawn and by_design) or keeps
    alike = settings.simulated and not (code or resamples)
    if alike:
        play = play_of(settings)
        alike = not (play.by_chance or play.violations.extreme_sensitivity)
    return StudyOptions(
        fit=settings.study.fit or (),
        hc3=settings.study.hc3,
        alpha=settings.study_alpha,
        goal=None if goal is None else Hypothesis(
            goal.label, goal.vector, bool(goal.contrast), goal.sides == 1,
            goal.effect, goal.power, goal.alpha,
        ),
        code=code,
        simulated=code is not None or settings.simulated,
        plays_alike=alike,
        tested_effect=_tested_effect(settings),
        resamples=resamples,
        keeps_residuals=keeps,
    )  # fmt: skip


def _tested_effect(settings: Settings) -> float | None:
    """Return how far the truth of one group lies from the tested value, unless that value is 0."""
    data, goal = settings.data, settings.goal
    one_group = (
        (data.assumed and not data.assumed.treated_share)
        or (data.synthetic and not data.synthetic.features)
        or (data.formula or "").rpartition("~")[2].strip() == "1"
    )
    if not (one_group and goal and goal.effect):
        return None
    effect = goal.effect / sum(goal.weights.values() or [1])
    return None if data.beta is None and settings.assumed_beta == [effect] else effect


def _withheld(scenario: ResolvedScenario, names: Iterable[str]) -> set[str]:
    """Return the truths that some cell takes from a few real people: all, if that is unknown."""
    settings = scenario.settings
    swept = {key: each for key, each in settings.sweep.items() if key.startswith(_OF_THE_FIT)}
    if settings.data.without_table and not swept.keys() & {"data.file", "data.example"}:
        return set()
    cells = (dict(zip(swept, values, strict=True)) for values in product(*swept.values()))
    try:
        found = {n for cell in cells for n in scenario.with_settings(cell).survey.withheld_truths}
    except InputError:  # A finished study opens even if its table is refused today.
        return set(names)
    goal = settings.goal
    return found | ({goal.label} if goal and found & goal.weights.keys() else set())


def _setting(settings: Settings) -> Setting:
    questionnaire, swept = questionnaire_of(settings), settings.sweep
    kinds = swept.get("violations.disobedience", [settings.violations.disobedience])
    return Setting(
        people=_people(settings),
        swept=list(swept),
        replicates=settings.study.replicates,
        questionnaire=questionnaire,
        play=play_of(settings),
        fixed_noise=bool(questionnaire.levels) or any("questionnaire." in key for key in swept),
        mean_kept=settings.mean_kept,
        at_people=settings.cost.at_people,
        prior_people=settings.prior.honest_people,
        kinds_of_disobedience=[kind for kind in kinds if kind],
    )


def _people(settings: Settings) -> str:
    """Say who is asked what, leaving out whatever the sweep varies."""
    data, swept = settings.data, settings.sweep

    def stated(key: str, value: object, wording: str) -> str:
        return "" if value is None or f"data.{key}" in swept else wording.format(value)

    question = "a yes/no question" if settings.yes_no else "for a number"
    size = stated("people", data.people, "{:,} ")
    if data.assumed is not None:
        groups = "one group" if data.assumed.treated_share is None else "two groups"
        truth = stated("assumed.prevalence", data.assumed.prevalence, " The prevalence is {:g}.")
        truth += stated("assumed.sd", data.assumed.sd, " Its standard deviation is {:g}.")
        return f"A survey asks {size}people in {groups} {question}.{truth}"
    if data.synthetic is not None:
        if data.people is None and "data.people" not in swept:
            size = stated("synthetic.size", data.synthetic.size, "{:,} ")
        features = counted(data.synthetic.features, "feature")
        fitted = stated("synthetic.features", features, ", to fit an intercept and {}")
        return f"A survey asks {size}synthetic people {question}{fitted}."
    table = "" if "data.example" in swept else stated("file", data.file or data.example, ' "{}"')
    like = "people like those" if size or "data.people" in swept else "the people"
    formula = stated("formula", data.formula, ", to fit {}")
    return f"A survey asks {size}{like} of the table{table} {question}{formula}."


def _outline(settings: Settings, code: OwnCode | None) -> Outline:
    def variants(name: str) -> list[Any]:
        """Return a section as each of the sweep's cells has it."""
        swept = {key: each for key, each in settings.sweep.items() if key.split(".")[0] == name}
        stated = settings.model_dump(include={name}, exclude_unset=True, exclude_none=True)
        cells = (dict(zip(swept, values, strict=True)) for values in product(*swept.values()))
        return [validate_section(name, changed(stated, cell), "[sweep]") for cell in cells]

    studies = variants("study")
    return Outline(
        options=_options(settings, code),
        sampling=sampling_of(settings),
        from_reports=settings.reports is not None,
        swept=list(settings.sweep),
        answers={data.answers for data in variants("data")},
        violations={key for each in variants("violations") for key, value in each if value},
        hc3=any(study.hc3 for study in studies),
        simulated=code is not None
        or any(
            settings.model_copy(
                update={"study": study, "behaviours": mix, "dynamics": play}
            ).simulated
            for study, mix, play in product(studies, variants("behaviours"), variants("dynamics"))
        ),
    )
