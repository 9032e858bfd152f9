"""What is measured after each round, the tables that hold it, and what a run returns."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import mesa
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from noisegame._common import InputError
from noisegame._game import ProfileInPlay, people_of
from noisegame._privacy import added_variance
from noisegame._simulation.agents import Contributor
from noisegame._simulation.base import RoundModel
from noisegame._simulation.rounds import RoundReports
from noisegame._simulation.state import Period, PlayState, state_of
from noisegame._simulation.stopping import Status

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MEASURES = (
    "round",
    "potential",
    "potential_gap",
    "relative_gap",
    "distance",
    "max_regret",
    "estimation_cost",
    "privacy_cost",
    "social_cost",
    "mean_kept",
    "opted_out",
    "squared_error",
    "expected_squared_error",
    "people",
    "reports_received",
    "payments",
)
_MEANINGS = {
    "converged": "a certified equilibrium",
    "settled": "nobody moves, but there is no certificate",
    "cycle": "play repeats itself without reaching an equilibrium",
    "trivial": "no estimate exists, and nobody moves",
    "max_rounds": "stopped while play was still going on",
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Run:
    """How play ended.

    Attributes:
        outcome: "converged", "settled", "cycle", "trivial" or "max_rounds".
        rounds: how many were played.
        precisions: everyone's precision in the last round, (n,).
        estimate: the analyst's last estimate, (d,), or None if none exists.
        history: a row for each round.
        people: a row for each person, in the last round.
        people_history: a row for each round and person, or None without `record_people`.
    """

    outcome: str
    rounds: int
    precisions: NDArray
    estimate: NDArray | None
    history: pd.DataFrame
    people: pd.DataFrame
    people_history: pd.DataFrame | None

    def figures(self) -> dict[str, Figure]:
        """Return matplotlib figures by name: play, error, people, and for a mixture behaviours."""
        from noisegame._figures import figures_of_play  # matplotlib is slow to import

        return figures_of_play(self.history, self.people)

    def __repr__(self) -> str:
        last = self.history.iloc[-1]
        return (
            f"Run of {len(self.people):,} people\n"
            f"  outcome          {self.outcome} ({_MEANINGS[self.outcome]})\n"
            f"  rounds           {self.rounds}\n"
            f"  mean kept        {last['mean_kept']:.4g}\n"
            f"  estimation cost  {last['estimation_cost']:.6g}"
        )


def run_of(model: RoundModel) -> Run:
    """Return how play has ended."""
    assert model.outcome is not None
    return Run(
        outcome=model.outcome,
        rounds=model.round,
        precisions=model.precisions,
        estimate=model.analyst.estimate,
        history=model.history,
        people=model.people,
        people_history=model.datacollector.people_history(),
    )


class Collector(mesa.DataCollector):
    """A column for each measure and each estimated coefficient, and then the user's own."""

    def __init__(
        self,
        coefficients: int,
        model_reporters: Mapping[str, Any] | None,
        agent_reporters: Mapping[str, Any] | None,
        *,
        record_people: bool,
    ) -> None:
        own = _reporters(model_reporters, "model_reporters")
        self._estimates = [f"estimate_{index}" for index in range(coefficients)]
        columns = [*_MEASURES, *self._estimates]
        _check_unused(own, columns)
        self._row: dict[str, float] = {}
        super().__init__(
            model_reporters={"round": "round"} | own,
            agent_reporters=_reporters(agent_reporters, "agent_reporters"),
            tables={"people": ["round", "person", "precision", "kept", "reported"]},
        )
        # The measures need no reporters, whose every value Mesa would copy.
        self.model_vars: dict[str, list] = {column: [] for column in (*columns, *own)}
        self._attributes = [
            [each for each in (reporters or {}).values() if isinstance(each, str)]
            for reporters in (model_reporters, agent_reporters)
        ]
        self._record_people = record_people
        self._start: tuple[Period, NDArray] | None = None

    def keep_start(self, now: Period) -> None:
        """Remember where play began, unless it has begun already."""
        self._start = self._start or (now, now.play.precisions.copy())

    def start(self, model: RoundModel) -> dict[str, float]:
        """Return the row that a round 0 would have had."""
        now = state_of(model).now
        now, precisions = self._start or (now, now.play.precisions)
        play = ProfileInPlay(now.play.problem, precisions, minimum=now.play.minimum)
        empty = dict.fromkeys([*_MEASURES, *self._estimates], math.nan)
        return empty | _costs(now, Status(play)) | {"round": 0, "reports_received": 0}

    def collect(self, model: RoundModel) -> None:
        """Add a row for how things stand, or ask the reporters again if this round has its row."""
        if self.model_vars["round"][-1:] != [model.round]:
            return self.record(model, Status(state_of(model).now.play), None)
        former = [(values, values.pop()) for values in self._columns()]
        try:
            return self._ask_reporters(model)
        except BaseException:
            for values, value in former:
                values.append(value)
            raise

    def adopt(self, other: mesa.DataCollector) -> None:
        """Take over a user's reporters and tables. Their collector then shows the same data."""
        if type(other) is not mesa.DataCollector or self._row:
            raise InputError(
                "model.datacollector takes a plain mesa.DataCollector, before anything is "
                f"collected, and adds its reporters to the history. It cannot take {other!r}."
            )
        _check_unused(other.model_reporters, self.model_vars)
        _check_unused(other.tables, self.tables)
        for name, theirs in vars(other).items():
            if isinstance(theirs, dict):
                vars(self)[name].update(theirs)
        other.__dict__ = vars(self)

    def record(self, model: RoundModel, status: Status, reports: RoundReports | None) -> None:
        state = state_of(model)
        now = reports.period if reports else state.now
        persons, expected = now.persons[now.here], math.nan
        if reports and reports.linear and state.fit:
            answers = state.answers[persons]
            expected = state.fit.expected_squared_error(
                answers, model.beta, reports.variances, state.prior_mean.under(now.game, model.beta)
            )
        if (estimate := model.analyst.estimate) is None:
            estimate = np.full(len(self._estimates), np.nan)
        self._row = {
            **_costs(now, status),
            "squared_error": float(np.square(estimate - model.beta).sum()),
            "expected_squared_error": expected,
            "reports_received": int(np.count_nonzero(~np.isnan(state.reports[persons]))),
            **dict(zip(self._estimates, estimate.tolist(), strict=True)),
        }
        self._ask_reporters(model)
        if self._record_people:
            # One row of arrays: Mesa's agent rows would take over five times more memory.
            chosen = status.precisions[now.here]
            row = model.round, persons, chosen, chosen / now.play.problem.cap
            values = (*row, state.reports[persons])
            self.add_table_row("people", dict(zip(self.tables["people"], values, strict=True)))

    def people_history(self) -> pd.DataFrame | None:
        """Return a row for each round and person, if they were recorded."""
        if not self._record_people:
            return None
        table = self.tables["people"].copy()
        rounds = np.repeat(table.pop("round"), [len(each) for each in table["person"]])
        return pd.DataFrame({"round": rounds} | {k: np.concatenate(v) for k, v in table.items()})

    def _ask_reporters(self, model: RoundModel) -> None:
        self._check_attributes(model)
        rows = len(self.model_vars["round"])
        try:
            for column, value in self._row.items():
                self.model_vars[column].append(value)
            super().collect(model)
        except BaseException:  # even Ctrl-C: part of a row would leave the history unreadable
            for values in self._columns():
                del values[rows:]
            raise
        if self.agent_reporters and not hasattr(self, "_collection_steps"):
            # Mesa 3.3's batch_run looks agents up by the place of the model's row, not by the step.
            place = model.steps - self.model_vars["round"][0]
            self._agent_records[place] = self._agent_records.pop(model.steps)

    def _columns(self) -> list[list]:
        # Mesa 3.5 also lists the time of each row.
        return [*self.model_vars.values(), vars(self).get("_collection_steps", [0])]

    def _record_agents(self, model: RoundModel) -> Iterable[tuple]:
        # Mesa would ask the analyst too, who keeps nothing.
        return super()._record_agents(SimpleNamespace(agents=model.contributors))

    def _check_attributes(self, model: RoundModel) -> None:
        """Refuse a misspelt reporter, for which Mesa 3.3 would record None."""
        of_model, of_agents = self._attributes
        for names, owners in ((of_model, [model]), (of_agents, state_of(model).agents)):
            for name in names:
                if any(owners) and not any(hasattr(owner, name) for owner in owners):
                    raise InputError(
                        f'A reporter asks for "{name}", and there is no such attribute. Correct '
                        "it, or give a function."
                    )


def is_built_in_column(name: str) -> bool:
    """Say whether a column of the history is there without any reporter of the user's."""
    return name in _MEASURES or name.removeprefix("estimate_").isdecimal()


def people(state: PlayState) -> pd.DataFrame:
    """Return a row for each person present."""
    persons = pd.Index(state.population.present, name="person")
    return pd.DataFrame(people_columns(state), index=persons)


def people_columns(state: PlayState) -> dict[str, NDArray]:
    """Return the columns of `people`."""
    now = state.now
    own, persons, precisions = people_of(now.game), now.persons, now.play.precisions.copy()
    variances, kept = added_variance(precisions, own.inherent_variance), precisions / own.cap
    privacy, paid, profile = own.costs.value(precisions), own.pay * kept, now.play.profile()
    error = profile.estimation_cost if profile else math.inf
    columns = {
        "precision": precisions,
        "kept": kept,
        "noise_sd": np.sqrt(variances),
        state.noise.setting_name: state.noise.setting(variances),
        "answer": state.answers[persons],
        "reported": state.reports[persons],
        "declared_precision": state.declared[persons],
        "privacy_cost": privacy,
        "paid": paid,
        "cost": privacy - paid + own.accuracy_value * error,
        "behaviour": _behaviours(state),
    }
    return columns if now.determined else {name: each[now.here] for name, each in columns.items()}


def _behaviours(state: PlayState) -> NDArray:
    """Return each row's behaviour. A best responder whom the rules leave no choice is honest."""
    now, plain = state.now, Contributor.behaviour
    names = np.full(len(now.persons), plain, dtype=object)
    if state.agents:
        names[:] = [getattr(state.agents[each], "behaviour", "") for each in now.persons.tolist()]
    elif state.behaviours is not None:
        names[:] = state.behaviours
    names[(now.play.problem.floor >= now.play.problem.ceiling) & (names == plain)] = "honest"
    return names


def _costs(now: Period, status: Status) -> dict[str, float]:
    """Return the measures of what the analyst received, beside the equilibrium."""
    received, best, kept = status.received, now.equilibrium, status.received.kept[now.here]
    # The certificate is for what people choose in the convex game.
    certifiable = status.misdeclared is None and not status.play.minimum
    mean_kept, distance = now.curves(kept)
    return {
        "potential": received.potential,
        "potential_gap": received.potential - best.potential if best else math.nan,
        "relative_gap": received.relative_gap if certifiable else math.nan,
        "distance": distance,
        "max_regret": status.play.max_regret(status.profile) if best else 0.0,
        "estimation_cost": received.estimation_cost,
        "privacy_cost": received.privacy_cost,
        "social_cost": received.social_cost,
        "mean_kept": mean_kept,
        "opted_out": len(kept) - int(np.count_nonzero(kept)),
        "people": len(kept),
        "payments": received.payments,
    }


def _check_unused(names: Iterable[str], used: Iterable[str]) -> None:
    if taken := sorted(set(names) & set(used)):
        raise InputError(
            f'The model records a column "{taken[0]}" already. Give yours another name.'
        )


def _reporters(reporters: object, name: str) -> dict[str, Any]:
    if not isinstance(reporters, Mapping | None):
        raise InputError(f'{name} must be a dict, such as {{"kept": "kept"}}, not {reporters!r}.')
    return dict(reporters or {})
