"""The figures of a plan, as `noisegame plan --json` prints them."""

import math
from dataclasses import asdict
from functools import partial
from typing import Any, TypedDict

import numpy as np
import pandas as pd

from noisegame._common import InputError, Progress
from noisegame._plan import search
from noisegame._plan.bootstrap import Bootstrap
from noisegame._plan.curve import Strategic
from noisegame._plan.designs import CHOSEN_PAID, DesignRow, designs_of
from noisegame._plan.goal import Goal
from noisegame._plan.money import OTHER_PRICES, Cheapest, PayRates, people_at_most
from noisegame._plan.policies import PolicyRow, policy_keys, ranked_policies
from noisegame._plan.recruits import Recruits
from noisegame._plan.refusable import strategic_curve
from noisegame._plan.sensitivity import (
    UNDEFINED,
    GuessRow,
    Range,
    VarianceRow,
    other_guesses,
    other_variances,
    range_of,
)
from noisegame._report import FORMAT
from noisegame._scenario import ResolvedScenario
from noisegame._survey import policy_label

_NEARLY_LEAST = 1.01
_DRAWN_SIZES = 33

Figures = dict[str, Any]


class Answer(TypedDict):
    """The part of a summary that is known at once."""

    format: int
    scenario: str
    seed: int
    answer: str
    goal: Figures
    headline: str
    designs: list[DesignRow]
    people_needed: int | None
    invitations_needed: int | None
    people_needed_at_most: int | None
    people_needed_if_honest: int | None
    people_needed_by_usual_rule: int | None
    basis: str
    planned: Figures | None
    usual_rule: Figures | None
    pilot: Figures
    compared: Figures
    best_reachable: Figures | None
    rows_dropped: int
    inherent_variance: float
    cost_scale: float | None
    at_people: float | None
    variance: str
    policy: str


class Summary(Answer):
    """docs/planning.md gives each field's meaning."""

    guess_range: Range | None
    pilot_range: Range | None
    cheapest: Cheapest | None
    policies: list[PolicyRow]
    policies_left_out: dict[str, str]
    sensitivity: list[GuessRow]
    variance_sensitivity: list[VarianceRow]
    paragraphs: dict[str, str]
    caveats: list[str]


class Planner:
    """Finds the answer when it is made, and the slower comparisons in `summary`."""

    def __init__(self, scenario: ResolvedScenario) -> None:
        settings = scenario.settings
        if settings.market is not None:
            raise InputError(f"{scenario.name} is a market, and a plan is for a survey. Use `run`.")
        self.scenario = scenario
        self.goal = Goal.of(settings.goal, scenario.survey.population.coefficient_names)
        self.curve = strategic_curve(Recruits(scenario, self.goal.contrast))
        self.designs = list(designs_of(self.curve, self.goal.standard_error))
        self.answer = self._answer()

    def summary(self, progress: Progress) -> Summary:
        """Return the summary, but for its paragraphs and caveats."""
        curve, wanted = self.curve, self.goal.standard_error
        policies, left_out = ranked_policies(
            curve,
            self.goal,
            self.answer["compared"]["people"],
            partial(progress, "Trying policies"),
        )
        on_guess = partial(progress, "Trying other guesses")
        guesses = other_guesses(curve, wanted, on_guess)
        bootstrap = Bootstrap(curve.recruits) if curve.recruits.from_table else None
        settings, rows = self.scenario.settings, self.answer["designs"]
        rates = PayRates(curve.recruits, wanted) if settings.cost.honest_price else None
        for design, row in zip(self.designs, rows, strict=True):
            row["pilot_range"] = design.pilot_range(bootstrap) if bootstrap else None
            if isinstance(design.curve, Strategic):
                cells = (
                    guesses
                    if design.curve is curve
                    else other_guesses(design.curve, wanted, on_guess)
                )
                needs = [cell["people_needed"] for cell in cells if cell["basis"] != UNDEFINED]
                if design.name == CHOSEN_PAID and rates:
                    needs += [rates.people_at(settings.policy.pay, other) for other in OTHER_PRICES]
                row["guess_range"] = range_of([*needs, design.need.people])
        cheapest = None
        if rates and settings.budget and settings.analyst.estimator != "best":
            progress("Comparing rates of pay", 0, None)
            cheapest = rates.cheapest(settings.budget.per_person)
        return {
            **self.answer,
            "guess_range": rows[-1]["guess_range"],
            "pilot_range": rows[-1]["pilot_range"],
            "cheapest": cheapest,
            "policies": policies,
            "policies_left_out": left_out,
            "sensitivity": guesses,
            "variance_sensitivity": other_variances(curve, wanted),
            "paragraphs": {},
            "caveats": [],
        }

    def curve_frame(self) -> pd.DataFrame:
        """Return the three standard errors, over a range that holds every size in the summary."""
        curve, answer, honest = self.curve, self.answer, self.designs[0]
        sizes = answer["people_needed"], answer["people_needed_by_usual_rule"], honest.need.people
        marked = [size for size in (curve.pilot, *sizes) if size]
        most = 3 * max(marked)
        if answer["people_needed"] is None:  # far enough to see why
            best = answer["best_reachable"]
            most = 10 * max(*marked, best["people"]) if best else 1000 * max(marked)
        fewest = max(min(marked) // 2, curve.recruits.coefficients)
        spaced = np.geomspace(fewest, min(most, search.MOST_PEOPLE), _DRAWN_SIZES).round()
        pilot_error = curve.at(curve.pilot).standard_error
        return pd.DataFrame(
            {
                "people": point.people,
                "honest_se": honest.curve.at(point.people).standard_error,
                "usual_rule_se": pilot_error * math.sqrt(curve.pilot / point.people),
                "strategic_se": point.standard_error,
                "mean_kept": point.mean_kept,
                "opted_out_share": point.opted_out_share,
                "basis": point.basis,
            }
            for point in map(curve.at, sorted({*marked, *map(int, spaced)}))
        )

    def _answer(self) -> Answer:
        scenario, curve, goal = self.scenario, self.curve, self.goal
        settings, survey, wanted = scenario.settings, scenario.survey.baseline, goal.standard_error
        pilot = curve.finished_at(curve.pilot)
        usual = search.people_by_square_root(
            pilot.standard_error, pilot.people, wanted, len(survey.beta)
        )
        # Finishing a point can move it, so these come first, and every later search agrees.
        for people in filter(None, (usual, settings.data.people)):
            curve.finished_at(people)
        rows = [design.row() for design in self.designs]
        need, solid = self.designs[-1].need, [row for row in rows if not row["guessed"]]
        unused = {"effect", "power"} if goal.keys.margin else set()
        named = {} if goal.keys.contrast else {"coefficient": goal.label}
        found = {"label": goal.label, "standard_error": wanted}
        return {
            "format": FORMAT,
            "scenario": scenario.name,
            "seed": settings.seed,
            "answer": survey.answer_name,
            "goal": goal.keys.model_dump() | dict.fromkeys(unused) | named | found,
            "headline": solid[:2][-1]["design"],  # the best that keeps the promise, if one is made
            "designs": rows,
            "people_needed": need.people,
            "invitations_needed": rows[-1]["invitations_needed"],
            "people_needed_at_most": people_at_most(curve.recruits, wanted),
            "people_needed_if_honest": rows[0]["people_needed"],
            "people_needed_by_usual_rule": usual,
            "basis": need.basis,
            "planned": self._survey_of(need.people) if need.people else None,
            "usual_rule": self._survey_of(usual) if usual else None,
            "pilot": self._survey_of(pilot.people),
            "compared": self._survey_of(
                settings.data.people or need.people or usual or pilot.people
            ),
            "best_reachable": self._best_reachable(),
            "rows_dropped": survey.rows_dropped,
            "inherent_variance": survey.inherent_variance,
            "cost_scale": survey.cost_scale,
            "at_people": scenario.survey.people.at_people,
            "variance": scenario.survey.sampling.variance,
            "policy": policy_label(policy_keys(settings)),
        }

    def _survey_of(self, people: int) -> Figures:
        point = self.curve.finished_at(people)
        error = point.standard_error
        return asdict(point) | {
            "power": self.goal.power(error),
            "margin": self.goal.margin(error),
            "total_paid": self.scenario.settings.policy.pay * point.mean_kept * people,
        }

    def _best_reachable(self) -> Figures | None:
        """Return the limit of what more people can do, if there is one."""
        if self.curve.vanishes:
            return None
        least, goal = search.least_error(self.curve), self.goal
        error = least.standard_error
        nearly = search.people_needed_roughly(self.curve, _NEARLY_LEAST * error)
        return {
            "standard_error": error,
            "effect": goal.reach(error) if goal.keys.effect else None,
            "power": goal.power(error),
            "margin": goal.margin(error),
            "people": nearly.people or least.people,
            "basis": least.basis,
        }
