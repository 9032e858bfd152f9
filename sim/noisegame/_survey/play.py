"""What people do: under which rules, and whether it reaches the equilibrium."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

from noisegame._common import Array, InputError, percent
from noisegame._game import Game
from noisegame._simulation import Violations
from noisegame._survey.policies import (
    POLICIES,
    Floor,
    HonestShare,
    Pay,
    RefusableMinimum,
    split_by_honesty,
)
from noisegame._survey.respondents import Respondents

ESTIMATOR = "analyst.estimator"


class Dynamics(NamedTuple):
    order: str
    damping: float | None
    start: str
    engine: str
    max_rounds: int
    rounds: int | None  # exactly so many, in place of `max_rounds`
    record_people: bool

    @property
    def last_round(self) -> int:
        return self.rounds or self.max_rounds


class BehaviourShare(NamedTuple):
    share: float
    arguments: Mapping[str, Any]  # of the behaviour's class


class Network(NamedTuple):
    kind: str
    degree: int


@dataclass(frozen=True, kw_only=True)
class Play:
    """The rules that are announced, and how people behave under them."""

    seed: int
    dynamics: Dynamics
    violations: Violations
    policies: Mapping[str, float] = field(default_factory=dict)  # those in force, by their keys
    estimator: str = "gls"
    behaviours: Mapping[str, BehaviourShare] = field(default_factory=dict)  # that somebody has
    network: Network | None = None

    @property
    def floor(self) -> float:
        return self.policies.get(Floor.key, 0.0)

    @property
    def refusable_minimum(self) -> float:
        return self.policies.get(RefusableMinimum.key, 0.0)

    @property
    def honest_share(self) -> float:
        return self.policies.get(HonestShare.key, 0.0)

    @property
    def pay(self) -> float:
        return self.policies.get(Pay.key, 0.0)

    @property
    def solvable(self) -> bool:
        """Whether the game that people play is the solver's, and so can have a certificate."""
        return all(POLICIES[key].solvable for key in self.policies)

    @property
    def reaches_equilibrium(self) -> bool:
        """Whether rounds are sure to converge to the equilibrium that the solver finds at once."""
        in_turn = self.dynamics.order != "simultaneous"
        as_stated = not self.violations.extreme_sensitivity
        return self.solvable and in_turn and as_stated and not self.behaviours

    @property
    def by_chance(self) -> bool:
        """Whether the same people may play otherwise under another seed."""
        dynamics = self.dynamics
        return dynamics.order == "shuffled" or dynamics.start == "random" or bool(self.behaviours)

    @property
    def rules(self) -> dict[str, Any]:
        """The keys by which it differs from GLS with no policy."""
        return {**self.policies} | ({} if self.estimator == "gls" else {ESTIMATOR: self.estimator})

    def under(self, rules: Mapping[str, Any]) -> "Play":
        """Return the play with these `rules` in place of its own."""
        policies = {key: rules[key] for key in POLICIES if rules.get(key)}
        return replace(self, policies=policies, estimator=rules.get(ESTIMATOR, "gls"))

    def check(self, max_kept: float, max_epsilon: float | None) -> None:
        """Refuse a policy that asks for more than the promise allows."""
        for key, value in self.policies.items():
            if POLICIES[key].is_minimum and value > max_kept:
                raise InputError(
                    f"{key} = {value:g} is above the ceiling: privacy.max_epsilon = "
                    f"{max_epsilon:g} lets nobody keep more than {percent(max_kept, 4)}. Lower "
                    "the minimum, or raise privacy.max_epsilon."
                )

    def ruling(self, people: Respondents, max_kept: float, *, in_proportion: bool) -> Respondents:
        """Return the people under the ceiling and every policy. Rows with counts may be split."""
        assert not people.ruled, "they are under the rules already"
        if in_proportion and self.honest_share:
            people = split_by_honesty(people, self.honest_share)
        if max_kept < 1:
            people = people.changed(max_kept=max_kept)
        for key, value in self.policies.items():
            people = POLICIES[key].apply(value, people, self.seed)
        return replace(people, ruled=True)

    def announced(self, game: Game) -> Game:
        """Return a game that is under GLS as it is under the analyst's estimator."""
        if self.estimator == "gls":
            return game
        best = self.estimator == "best"
        return game.replace(estimator=game.best_estimator() if best else self.estimator)

    def settle(self, game: Game, max_rounds: int) -> tuple[Array, str]:
        """Return the precisions and outcome of best responses in turn, from the honest start."""
        from noisegame._simulation import settle  # numba is slow to import

        order = "fixed" if self.dynamics.order == "fixed" else "shuffled"
        minimum = self.refusable_minimum
        return settle(
            game, refusable_min_kept=minimum, rng=self.seed, order=order, max_rounds=max_rounds
        )

    def mixture(self) -> dict[Any, float]:
        """Return the behaviours as `Simulation` takes them."""
        from noisegame.behaviours import BEHAVIOURS  # Mesa is slow to import

        return {
            partial(BEHAVIOURS[name], **arguments): share
            for name, (share, arguments) in self.behaviours.items()
        }
