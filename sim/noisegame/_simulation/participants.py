"""Who takes part, and the game among them as people come and go."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from noisegame._common import InputError, check_people
from noisegame._game import Estimator, Game, People, game_of, people_of, rules_of


class Participants:
    """Everyone who has ever taken part. A `person` is a place in this list, and never changes."""

    def __init__(self, game: Game) -> None:
        self._everyone = people_of(game)
        self._rules = rules_of(game)
        self._first_features = game.features
        self._newcomers: list[tuple[NDArray, int]] = []  # their features, and whom they are like
        self._outdated: set[int] = set()  # gone when people were given new values, one each
        self.founders = self.size = len(game.features)
        self.origins = np.arange(self.size)  # the founder whom each person is, or is like
        self.here = np.ones(self.size, bool)
        vars(self)["game"] = game

    @property
    def everyone(self) -> People:
        if self._newcomers:
            old, (features, like) = self._everyone, zip(*self._newcomers, strict=True)
            design = old.design_of(np.vstack([old.design.features, *features]))
            self._everyone = replace(old.take(np.append(np.arange(len(old)), like)), design=design)
            self._newcomers = []
        return self._everyone

    @property
    def variance(self) -> float:
        return self._everyone.inherent_variance

    @cached_property
    def present(self) -> NDArray:
        return np.flatnonzero(self.here)

    @cached_property
    def game(self) -> Game | None:
        """The game among those present, or None if they cannot determine the coefficients."""
        everyone = self.everyone
        try:
            return self._game_of(everyone if self.here.all() else everyone.take(self.present))
        except InputError:
            return None

    def whole_game(self) -> Game:
        """Return the game as if nobody had left."""
        return self._game_of(self.everyone)

    def remove(self, person: int) -> None:
        self._about_to_change()
        self.here[person] = False

    def add(self, features: NDArray, like: int) -> int:
        """Return the number of a new person, who has everything but the features of another."""
        if like in self._outdated:
            raise InputError(
                f"Person {like} left before each person was given new values by announce(). "
                "Make the newcomer like someone who is present."
            )
        check_people(self.size + 1)
        self._about_to_change()
        waiting = like - len(self._everyone)
        self._newcomers.append((features, like if waiting < 0 else self._newcomers[waiting][1]))
        self.origins = np.append(self.origins, self.origins[like])
        self.here = np.append(self.here, True)
        self.size += 1
        return self.size - 1

    def replaced(self, changes: dict[str, Any]) -> Game:
        """Return the game that `announce` would give, or refuse the changes."""
        if "counts" in changes:
            raise InputError(
                "counts cannot be announced, since each person is an agent. Use "
                "add_contributor() and agent.remove()."
            )
        return (self.game or self.whole_game()).replace(**changes)

    def announce(self, changes: dict[str, Any]) -> None:
        """Change some of the game's keywords. Values for each person are for those present."""
        game, people = self.replaced(changes), self.everyone
        self._rules |= {name: getattr(game, name) for name in changes if name in self._rules}
        changed = people_of(game)
        if len(changed) < len(people):
            changed = changed.take(np.maximum(np.cumsum(self.here) - 1, 0))
        own = {name: value for name, value in changed.keywords.items() if name in changes}
        if not all(np.isscalar(own[name]) for name in own.keys() - {"prior_precision"}):
            self._outdated = set(np.flatnonzero(~self.here).tolist())
        self._everyone = replace(people, **own)
        vars(self).pop("game", None)

    def _about_to_change(self) -> None:
        if isinstance(self._rules["estimator"], Estimator):
            raise InputError(
                "The announced Estimator has a weight for each person, so nobody can leave or "
                'join. First call model.announce(estimator="gls"), or "ols".'
            )
        for name in ("game", "present"):
            vars(self).pop(name, None)

    def _game_of(self, people: People) -> Game:
        rules, first = self._rules.copy(), self._first_features
        unchanged = self.size == self.founders and self.here.all()
        if not unchanged and np.array_equal(rules["criterion"], "prediction"):
            # The predictions that matter stay those of the start, whoever comes and goes.
            rules["criterion"] = first.T @ first / len(first)
        return game_of(people, **rules)
