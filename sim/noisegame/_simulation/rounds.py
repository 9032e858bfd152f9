"""The parts of a round: people move and report, the analyst fits, play is judged, others act."""

# ruff: noqa: SLF001 (these are parts of the model's step)

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from noisegame._common import InputError, float_array
from noisegame._privacy import added_variance
from noisegame._simulation.agents import Analyst, Contributor
from noisegame._simulation.base import RoundModel, explained, failure
from noisegame._simulation.crowd import Crowd
from noisegame._simulation.state import Period, PlayState, state_of
from noisegame._simulation.stopping import Status

_PLAIN_REPORT = Contributor.report
Asking = Callable[[NDArray], tuple[NDArray, NDArray]]  # these persons' answers and precisions


class RoundReports(NamedTuple):
    """What is known of a round's reports beside what the state holds, for each row of `period`."""

    period: Period
    stated: NDArray | None  # the precisions that people's own `report` gave, before any violation
    variances: NDArray  # of the noise that was really added
    linear: bool  # each report is the answer plus that noise


def check_one_analyst(model: RoundModel) -> None:
    """Refuse an analyst who would never be asked to fit."""
    kinds = (group for kind, group in model._built_by_type.items() if issubclass(kind, Analyst))
    if others := [each for group in kinds for each in group if each is not model.analyst]:
        raise InputError(
            f"The model has a second analyst, a {type(others[0]).__name__}, and only model.analyst "
            "fits. Assign yours to model.analyst, or remove it. To compare estimators, compute the "
            "other in a model reporter."
        )


def move(model: RoundModel, crowd: Crowd | None) -> bool:
    """Give everyone a turn. Return whether what they did may have been by chance."""
    if crowd is not None:
        return crowd.move()
    state = state_of(model)
    now, activation = state.now, state.activation
    randomness = None if state.best_responses else _randomness(model)
    rows = activation.turns(len(now.persons))
    _activate(model, "step", now, rows)
    if activation.simultaneous or "advance" in state.overridden:
        _activate(model, "advance", now, rows)
    by_chance = randomness is not None and randomness != _randomness(model)
    state.now.play.end_round(by_chance=by_chance)
    return by_chance or state.now is not now


def draw_noise(state: PlayState) -> NDArray:
    """Draw fresh noise for a round, since rescaling an old draw would give the answer away."""
    return state.fieldwork.violations.draw(state.streams.noise, state.noise, len(state.now.persons))


def own_reports(model: RoundModel) -> Asking | None:
    """Return how to ask people, if anyone's `report` is their own. Arrays do the rest."""
    kinds = (kind for kind in model._built_by_type if issubclass(kind, Contributor))
    assigned = "report" in state_of(model).overridden
    own = assigned or any(kind.report is not _PLAIN_REPORT for kind in kinds)
    return partial(_ask, model) if own else None


def gather_reports(state: PlayState, draws: NDArray, ask: Asking | None = None) -> RoundReports:
    """Add the noise to the answers, and note what the analyst is told."""
    now, population, violations = state.now, state.population, state.fieldwork.violations
    places, precisions, variance = now.places, now.play.precisions.copy(), population.variance
    answers, variances = state.answers[places], added_variance(precisions, variance)
    added = violations.added(draws, state.noise, variances, answers)
    state.added[places] = added
    own = ask is not None
    sent, stated = ask(now.persons) if ask else (answers + added, precisions)
    if state.now is not now:  # people came or went meanwhile
        places = now.persons

    exposed = np.full(population.size, np.inf)
    exposed[places] = np.where(stated > 0, variances, np.inf) if own else variances
    state.accountant.add(exposed)
    who = None
    if violations.understating_share:
        who = violations.understaters(population.founders)[population.origins[places]]
    state.declared[places] = violations.declared(stated, variance, who)
    state.reports[places] = np.where(stated > 0, violations.recorded(sent), np.nan)
    linear = not own and violations.clip_reports is None and not violations.misreports
    return RoundReports(now, stated if own else None, variances, linear)


def fit(model: RoundModel, reports: RoundReports) -> None:
    """Have the analyst estimate the coefficients, if there is an analyst and a game."""
    state, analyst, now = state_of(model), model.analyst, reports.period
    state.fit, estimate = None, None
    if now.determined and analyst in model._built:
        with explained(f"{type(analyst).__name__}.fit()", f"in round {model.round + 1}"):
            estimate = analyst.fit(state.reports[now.persons], state.declared[now.persons])
        estimate = analyst.estimate if estimate is None else estimate
    if getattr(analyst.fit, "__func__", None) is not Analyst.fit:
        state.fit = None  # its weights need not be those of the estimate
    if estimate is not None:
        estimate = np.atleast_1d(float_array(estimate, "The analyst's estimate"))
        if estimate.shape != np.shape(model.beta):
            raise InputError(
                f"{type(analyst).__name__}.fit() gave an estimate of shape {estimate.shape}. Give "
                f"a number for each of the {len(model.beta)} coefficients, or None."
            )
    analyst.estimate = estimate


def judge(
    model: RoundModel, reports: RoundReports, *, by_chance: bool
) -> tuple[str | None, Status]:
    """Return the outcome, or None, and the costs of the round, among those who reported in it."""
    now = reports.period
    status = Status(now.play, reports.stated)
    if state_of(model).now is not now:  # people came or went as the reports were gathered
        return None, status
    if not now.determined:
        return "trivial", status
    return now.stopping_rule.judge(status, by_chance=by_chance), status


def let_others_act(model: RoundModel) -> None:
    """Give the analyst, and any agents of a user's own kinds, their turn between rounds."""
    estimate = model.analyst.estimate
    model._step_all_but(Contributor)
    if model.analyst.estimate is not estimate and model.analyst.estimate is not None:
        raise InputError(
            f"{type(model.analyst).__name__}.step() set the estimate after the round was "
            "recorded. Override fit() to estimate in another way."
        )


def _activate(model: RoundModel, method: str, now: Period, rows: NDArray) -> None:
    """Call a method of each contributor in turn, unless they have left meanwhile."""
    agents, play, stepping = state_of(model).agents, now.play, method == "step"
    persons = now.persons[rows].tolist()
    try:
        for person, upcoming in zip(persons, [*rows[1:].tolist(), 0], strict=True):
            play.upcoming = upcoming
            if (agent := agents[person]) is not None:
                agent.step() if stepping else agent.advance()
    except Exception as error:
        raise _failure(model, agent, method, error)  # noqa: B904 (it carries its cause)


def _ask(model: RoundModel, persons: NDArray) -> tuple[NDArray, NDArray]:
    # Kept as plain numbers: holding every Report would set off the garbage collector.
    state, sent, stated = state_of(model), [], []
    for person in persons.tolist():
        answer, precision = math.nan, 0.0
        if (agent := state.agents[person]) is not None:
            if getattr(agent.report, "__func__", None) is _PLAIN_REPORT:
                sent.append(state.answers.item(person) + state.added.item(person))
                stated.append(agent.precision)
                continue
            state.disclosures.note(person)
            try:
                report = agent.report()
            except Exception as error:
                raise _failure(model, agent, "report", error)  # noqa: B904
            try:
                answer, precision = report.answer, report.precision
                usable = precision == 0 or (precision > 0 and math.isfinite(answer + precision))
            except (AttributeError, TypeError, ValueError):
                usable = False
            if not usable:
                raise InputError(
                    f"{type(agent).__name__}.report() returned {report!r} for person {person}. "
                    "Return a Report with a finite answer and a positive precision, or with "
                    "precision 0 to send nothing."
                )
        sent.append(answer if precision else math.nan)
        stated.append(precision)
    return np.fromiter(sent, float), np.fromiter(stated, float)


def _failure(model: RoundModel, agent: Any, method: str, error: Exception) -> InputError:
    when = f"for person {agent.person} in round {model.round + 1}"
    return failure(f"{type(agent).__name__}.{method}()", when, error)


def _randomness(model: RoundModel) -> object:
    """Return the state of the generators that a behaviour draws from."""
    return state_of(model).uniforms.used, model.rng.bit_generator.state, model.random.getstate()
