"""The figures of a plan, as `noisegame plan --json` prints them."""

import math
from collections.abc import Callable
from dataclasses import asdict
from functools import cached_property, partial
from typing import Any, TypedDict

import numpy as np
import pandas as pd

from noisegame._common import Progress
from noisegame._plan import search
from noisegame._plan.analysis import Analysis
from noisegame._plan.bias import wins_from
from noisegame._plan.bootstrap import Bootstrap
from noisegame._plan.curve import MOST_PEOPLE, Fixed, Strategic
from noisegame._plan.designs import CHOSEN_PAID, DesignRow
from noisegame._plan.money import OTHER_PRICES, Cheapest, PayRates, people_at_most
from noisegame._plan.policies import Keys, PolicyRow, ranked_policies
from noisegame._plan.recruits import Recruits
from noisegame._plan.refusable import strategic_curve
from noisegame._plan.sensitivity import (
    UNDEFINED,
    GuessRow,
    Range,
    other_guesses,
    range_of,
)
from noisegame._plan.ways import Asked, designs_of
from noisegame._report import FORMAT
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
    power_steady_from: int | None
    randomising_wins_from: int | None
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
    policy: str | None


class PlanSummary(Answer):
    """docs/planning.md gives each field's meaning."""

    guess_range: Range | None
    pilot_range: Range | None
    cheapest: Cheapest | None
    policies: list[PolicyRow]
    policies_left_out: dict[str, str]
    sensitivity: list[GuessRow]
    paragraphs: dict[str, str]
    caveats: list[str]


class Planner:
    """Gives the `answer` soon, and the slower comparisons in `summary`."""

    def __init__(
        self,
        recruits: Recruits,
        analysis: Analysis,
        asked: Asked,
        check_keys: Callable[[Keys], object],
    ) -> None:
        """`check_keys` refuses a policy's keys if `run` and `study` would."""
        self.survey, self.analysis, self.goal = recruits.survey, analysis, analysis.goal
        self.recruits, self._check_keys = recruits, check_keys
        self._to_play = asked.to_play
        recruits.check_pilot()
        self.chosen = strategic_curve(recruits) if asked.chosen_noise else None
        self.designs = list(designs_of(recruits, analysis, asked, self.chosen))
        self.headline = [each for each in self.designs if isinstance(each.curve, Fixed)][:2][-1]
        self.own = self.designs[-1] if self.chosen else self.headline  # of `people_needed`

    def summary(self, progress: Progress) -> PlanSummary:
        """Return the summary, but for its paragraphs and caveats."""
        rows = [row.copy() for row in self.answer["designs"]]
        if self.survey.people.from_table:
            bootstrap = Bootstrap(self.recruits)
            for design, row in zip(self.designs, rows, strict=True):
                row["pilot_range"] = design.pilot_range(bootstrap)
        summary: PlanSummary = {
            **self.answer,
            "designs": rows,
            "guess_range": None,
            "pilot_range": rows[self.designs.index(self.own)]["pilot_range"],
            "cheapest": None,
            "policies": [],
            "policies_left_out": {},
            "sensitivity": [],
            "paragraphs": {},
            "caveats": [],
        }
        if self.chosen:
            self._compare_guesses(self.chosen, summary, progress)
        return summary

    def _compare_guesses(self, chosen: Strategic, summary: PlanSummary, progress: Progress) -> None:
        """Fill in what the plan would be under other policies, guesses and rates of pay."""
        survey, goal, wanted = self.survey, self.goal, self.goal.standard_error
        on_policy = partial(progress, "Trying policies")
        on_guess = partial(progress, "Trying other guesses")
        summary["policies"], summary["policies_left_out"] = ranked_policies(
            chosen, self.own.need, goal, summary["compared"]["people"], self._check_keys, on_policy
        )
        for policy in summary["policies"]:
            policy["settings"] |= self._to_play
        rates = PayRates(self.recruits, wanted) if survey.people.costs.honest_price else None
        for design, row in zip(self.designs, summary["designs"], strict=True):
            if row["guessed"]:  # as the last is, which is the survey's own
                guesses = other_guesses(design.curve.recruits, design.need, wanted, on_guess)
                needs = [cell["people_needed"] for cell in guesses if cell["basis"] != UNDEFINED]
                if design.name == CHOSEN_PAID and rates:
                    needs += [rates.people_at(survey.play.pay, other) for other in OTHER_PRICES]
                row["guess_range"] = range_of([*needs, design.need.people])
                summary["guess_range"], summary["sensitivity"] = row["guess_range"], guesses
        if rates and goal.per_person is not None and survey.play.estimator != "best":
            progress("Comparing rates of pay", 0, None)
            summary["cheapest"] = rates.cheapest(goal.per_person)

    def curve_frame(self) -> pd.DataFrame:
        """Return the three standard errors, over a range that holds every size in the summary."""
        curve, answer, honest = self.own.curve, self.answer, self.designs[0]
        sizes = answer["people_needed"], answer["people_needed_by_usual_rule"], honest.need.people
        shown = self.chosen or self.survey.people.from_table or not any(sizes)
        marked = [size for size in (curve.pilot if shown else None, *sizes) if size]
        most = 3 * max(marked)
        if answer["people_needed"] is None:  # far enough to see why
            best = answer["best_reachable"]
            most = 10 * max(*marked, best["people"]) if best else 1000 * max(marked)
        fewest = max(min(marked) // 2, curve.recruits.coefficients)
        spaced = np.geomspace(fewest, min(most, MOST_PEOPLE), _DRAWN_SIZES).round()
        pilot_error = answer["pilot"]["standard_error"]
        points = {size: curve.at(size) for size in sorted({*marked, *map(int, spaced)})}
        finished = (size for size in (curve.pilot, *sizes[:2]) if size and size in points)
        points |= {size: curve.finished_at(size) for size in finished}
        return pd.DataFrame(
            {
                "people": point.people,
                "honest_se": honest.curve.at(point.people).standard_error,
                "usual_rule_se": pilot_error * math.sqrt(curve.pilot / point.people),
                "strategic_se": point.standard_error if self.chosen else math.nan,
                "mean_kept": point.mean_kept,
                "opted_out_share": point.opted_out_share,
                "basis": point.basis,
            }
            for point in points.values()
        )

    @cached_property
    def answer(self) -> Answer:
        survey, curve, goal, chosen = self.survey, self.own.curve, self.goal, self.chosen
        baseline, wanted, need = survey.baseline, goal.standard_error, self.own.need
        usual = search.people_by_usual_rule(curve, wanted) if chosen else need.people
        rows = [design.row() for design in self.designs]
        return {
            "format": FORMAT,
            "scenario": survey.name,
            "seed": survey.seed,
            "answer": baseline.answer_name,
            "goal": goal.stated | {"label": goal.label, "standard_error": wanted},
            "headline": self.headline.name,
            "designs": rows,
            "people_needed": need.people,
            "invitations_needed": rows[self.designs.index(self.own)]["invitations_needed"],
            "people_needed_at_most": people_at_most(self.recruits, wanted) if chosen else None,
            "people_needed_if_honest": rows[0]["people_needed"],
            "people_needed_by_usual_rule": usual,
            "power_steady_from": self.headline.steady_from,
            "randomising_wins_from": self._randomising_wins_from(),
            "basis": need.basis,
            "planned": self._survey_of(need.people) if need.people else None,
            "usual_rule": self._survey_of(usual) if usual else None,
            "pilot": self._survey_of(curve.pilot),
            "compared": self._survey_of(survey.size or need.people or usual or curve.pilot),
            "best_reachable": self._best_reachable(),
            "rows_dropped": baseline.rows_dropped,
            "inherent_variance": baseline.inherent_variance,
            "cost_scale": baseline.cost_scale if chosen else None,
            "at_people": survey.people.at_people,
            "variance": survey.sampling.variance,
            "policy": policy_label(survey.play.rules) if chosen else None,
        }

    def _randomising_wins_from(self) -> int | None:
        direct, people = self.designs[0], self.recruits.size
        return wins_from(self.headline.accuracy(people), direct.accuracy(people))

    def _survey_of(self, people: int) -> Figures:
        point = self.own.curve.finished_at(people)
        figures, (power, margin) = asdict(point), self.own.outcome(point)
        del figures["most_rounds"]
        paid = self.survey.play.pay * point.mean_kept * people
        return figures | {"power": power, "margin": margin, "total_paid": paid}

    def _best_reachable(self) -> Figures | None:
        """Return the limit of what more people can do, if there is one."""
        if self.chosen is None or self.chosen.vanishes:
            return None
        least, goal = search.least_error(self.chosen), self.goal
        error = least.standard_error
        nearly = search.people_needed_roughly(self.chosen, _NEARLY_LEAST * error)
        return {
            "standard_error": error,
            "effect": goal.reach(error) if goal.effect else None,
            "power": goal.power(error),
            "margin": goal.margin(error),
            "people": nearly.people or least.people,
            "basis": least.basis,
        }
