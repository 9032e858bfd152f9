"""What `noisegame run --json` prints. It holds no time or path, and None for what is not finite."""

from dataclasses import asdict
from typing import Any, Literal, TypedDict

import numpy as np
import pandas as pd

from noisegame._common import jsonable
from noisegame._game import BestEstimator, Game, Solution, people_of
from noisegame._report import FORMAT
from noisegame._run import caveats, prior, privacy
from noisegame._run.accuracy import accuracy
from noisegame._run.played import SolvedRun


class ProfileFigures(TypedDict):
    mean_kept: float  # None if nobody is left
    opted_out: float
    estimation_cost: float | None
    privacy_cost: float
    payments: float
    potential: float | None
    social_cost: float | None
    relative_gap: float | None


class EstimatorFigures(TypedDict):
    estimation_cost: float
    gls_estimation_cost: float
    relative_gap: float | None
    certified: bool


class OptimalPay(TypedDict):
    payments: float
    total: float | None
    median: float | None


class BehaviourFigures(TypedDict):
    people: int
    mean_kept: float
    equilibrium_kept: float | None
    privacy_cost: float
    paid: float
    cost: float | None


class RunSummary(ProfileFigures):
    format: int
    scenario: str
    seed: int
    answer: str
    answer_type: Literal["number", "yes_no"]
    people: float
    rows_dropped: int
    inherent_variance: float
    cost_scale: float | None
    estimator: str
    variance: Literal["model", "robust"]
    figures_from: Literal["solver", "last_round", "questionnaire"]
    certified: bool
    price_of_stability: float | None
    tightest_bound: str | None
    bounds: list[dict[str, Any]]  # the fields of each `Bound`
    social_optimum: ProfileFigures | None
    total_paid: float | None
    optimal_pay: OptimalPay | None
    best_estimator: EstimatorFigures | None
    share_leaving: float | None
    prior: prior.PriorFigures | None
    outcome: str
    rounds: int
    best_responses: bool
    last_round: ProfileFigures | None
    behaviours: dict[str, BehaviourFigures]
    questionnaire: dict[str, Any] | None  # the design that was fielded, if nobody played
    privacy: privacy.PrivacySummary | None
    coefficients: dict[str, dict[str, float | None]]
    caveats: list[str]


def summarize(played: SolvedRun, people: pd.DataFrame) -> RunSummary:
    """Return the summary of a run, given its table of people."""
    survey, game, efficiency, rounds = played.survey, played.game, played.efficiency, played.rounds
    players = survey.players
    last = rounds and {
        key: rounds.run.history[key].iloc[-1] for key in ProfileFigures.__annotations__
    }
    headline = _figures(game, efficiency.equilibrium) if efficiency else last or {}
    estimator, best = game.estimator if isinstance(game.estimator, str) else "fixed", None
    if isinstance(game.estimator, BestEstimator):
        best = {key: getattr(game.estimator, key) for key in EstimatorFigures.__annotations__}
    summary: RunSummary = jsonable(
        {
            "format": FORMAT,
            "scenario": survey.name,
            "seed": survey.seed,
            "answer": players.answer_name,
            "answer_type": survey.answers.kind.name,
            "people": whole_if_it_is(people_of(game).headcount),
            "rows_dropped": players.rows_dropped,
            "inherent_variance": players.inherent_variance,
            "cost_scale": players.cost_scale,
            "estimator": "best" if best else estimator,
            "variance": survey.sampling.variance,
            "figures_from": "solver" if efficiency else "last_round",
            "certified": efficiency is not None and efficiency.certified,
            **headline,
            "price_of_stability": efficiency and efficiency.price_of_stability,
            "tightest_bound": efficiency and efficiency.tightest.value and efficiency.tightest.name,
            "bounds": [asdict(bound) for bound in efficiency.bounds] if efficiency else [],
            "social_optimum": efficiency and _figures(game, efficiency.optimum),
            "total_paid": players.money_value and headline["payments"] / players.money_value,
            "optimal_pay": _optimal_pay(played),
            "best_estimator": best,
            "share_leaving": played.share_leaving,
            "prior": prior.summary(played),
            "outcome": rounds.run.outcome if rounds else "not_played",
            "rounds": rounds.run.rounds if rounds else 0,
            "best_responses": rounds is None or rounds.best_responses,
            "last_round": last,
            "behaviours": _behaviours(people) if rounds else {},
            "questionnaire": None,
            "privacy": privacy.summary(played, people),
            "coefficients": _coefficients(played).to_dict("index"),
        }
    )
    summary["caveats"] = [
        *caveats.of_the_solution(survey, game, efficiency),
        *caveats.of_the_play(played),
        *privacy.caveats(summary["privacy"]),
        *caveats.of_the_errors(survey),
    ]
    return summary


def _figures(game: Game, profile: Solution) -> dict[str, float]:
    people = people_of(game)
    counted = {
        "mean_kept": people.mean(profile.kept),
        "opted_out": whole_if_it_is(people.total(profile.precisions == 0)),
    }
    return {
        key: counted[key] if key in counted else getattr(profile, key)
        for key in ProfileFigures.__annotations__
    }


def whole_if_it_is(people: float) -> float:
    return round(people) if np.isclose(people, round(people), 1e-12, 0) else people


def _optimal_pay(played: SolvedRun) -> OptimalPay | None:
    if (pay := played.optimal_pay) is None or played.efficiency is None:
        return None
    people, money = people_of(played.game), played.survey.players.money_value
    payments = people.total(pay * played.efficiency.optimum.kept)
    return {
        "payments": payments,
        "total": money and payments / money,
        "median": money and people.median(pay) / money,
    }


def _behaviours(people: pd.DataFrame) -> dict[str, Any]:
    means = list(BehaviourFigures.__annotations__)[1:]
    frame = people.rename(columns={"kept": "mean_kept"}).reindex(columns=means)
    kinds = frame.groupby(people["behaviour"])
    return kinds.size().to_frame("people").join(kinds.mean()).to_dict("index")


def _coefficients(played: SolvedRun) -> pd.DataFrame:
    players, efficiency, rounds = played.survey.players, played.efficiency, played.rounds
    sample, last = played.sample, played.last_round_errors()
    columns = {
        "truth": rounds.model.beta if rounds else players.beta,
        "estimate": rounds and rounds.run.estimate,
        "honest_se": sample.honest_errors(),
        "strategic_se": played.errors(efficiency.equilibrium.precisions) if efficiency else last,
        "optimum_se": efficiency and played.errors(efficiency.optimum.precisions),
        "last_round_se": last,
    }
    if played.survey.play.violations.misreports:
        solved = efficiency if not rounds or rounds.best_responses else None
        precisions = solved.equilibrium.precisions if solved else played.precisions
        if len(precisions) == len(sample.rows):  # unless too few are left for a game
            found = accuracy(played.survey, sample, precisions)
            columns |= {name: values for name, values in found.items() if name != "se"}
    return pd.DataFrame(columns, index=list(players.coefficient_names))
