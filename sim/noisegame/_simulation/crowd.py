"""The array engine: people of built-in behaviours, who take their turns without agents."""

# ruff: noqa: SLF001 (it plays a contributor's part)

from functools import partial

import numpy as np

from noisegame._common import InputError, choice
from noisegame._game import Roles, Rule, turns_of
from noisegame._simulation.agents import NO_MODEL, Contributor
from noisegame._simulation.base import explained
from noisegame._simulation.mixture import Cast, Factory
from noisegame._simulation.networks import Links
from noisegame._simulation.overrides import is_built_in
from noisegame._simulation.state import Period, PlayState

ENGINES = ("agents", "arrays", "auto")
_MOST_DRAWS = 2  # for one choice
_ALL_SEE_ALL = Links(np.empty(0, np.int64), np.empty(0, np.int64))


def on_arrays(engine: str, cast: Cast, agent_reporters: object, *, own_code: bool) -> bool:
    """Say whether a model plays without agents. Its `own_code` may look for them."""
    own = [each for each in map(_class_of, cast.factories) if not _is_compiled(each)]
    if choice(engine, ENGINES, "engine") != "arrays":
        return engine == "auto" and not (own or agent_reporters or own_code)
    if own:
        name = getattr(own[0], "__name__", "a behaviour")
        raise InputError(
            f'The "arrays" engine has no agents, so it cannot play {name}. Use engine="agents".'
        )
    if agent_reporters:
        raise InputError('The "arrays" engine has no agents to report on. Use engine="agents".')
    return True


class Crowd:
    """Plays the behaviours' own `choose`, compiled. Where that is in doubt, it runs as Python.

    Nobody comes or goes without agents, so a person's row is their number.
    """

    def __init__(self, state: PlayState, cast: Cast) -> None:
        self._state, self._kinds = state, cast.kinds
        self._examples = [_example(factory) for factory in cast.factories]
        classes = dict.fromkeys(type(each) for each in self._examples)
        for kind in classes:
            state.note_behaviour(kind, Contributor, potential=kind._HAS_POTENTIAL)
        # Every built-in behaviour has a rule, so that one compiled loop plays any mixture.
        built_in = filter(is_built_in, (Contributor, *Contributor.__subclasses__()))
        self._rules = tuple(Rule(kind.choose, kind._PARAMETER) for kind in built_in)
        self._social = any("neighbours" in kind._USES for kind in classes)
        self._tempered = any(kind._PARAMETER == "temperature" for kind in classes)
        self._roles: tuple[Period, Roles] | None = None
        state.behaviours = np.array([each.behaviour for each in self._examples], object)[cast.kinds]

    def move(self) -> bool:
        """Give everyone a turn. Return whether what they did may have been by chance."""
        state = self._state
        now, activation, uniforms = state.now, state.activation, state.uniforms
        if state.best_responses:
            activation.best_respond(now.play)
            return False
        play, order, used = now.play, activation.turns(len(self._kinds)), uniforms.used
        targets = np.empty(len(order) if activation.simultaneous else 0)
        links = state.network.links() if state.network and self._social else _ALL_SEE_ALL
        unit = state.temperature_scale if self._tempered else 0.0
        loop, crowd = turns_of(self._rules), (*self._roles_in(now), *links)
        rules = targets, activation.damping, now.negligible, unit
        while len(order):
            uniforms.reserve(_MOST_DRAWS * len(order))
            turns, uniforms.taken, in_doubt = play.take_turns(
                loop, uniforms.taken, *crowd, uniforms.ahead, order, *rules
            )
            order = order[turns:]
            if in_doubt and len(order):
                person, order = order.item(0), order[1:]
                self._examples[self._kinds[person]]._as_person(state, person).step()
                if activation.simultaneous:
                    targets[person] = state.chosen.pop(person)
        if activation.simultaneous:
            play.place(slice(None), targets)
        play.end_round(by_chance=uniforms.used > used)
        return uniforms.used > used

    def _roles_in(self, now: Period) -> Roles:
        """The default levels follow the game, so they are found again when it changes."""
        if self._roles is None or self._roles[0] is not now:
            grids = [each._as_person(self._state, 0)._grid() for each in self._examples]
            settings, first = [], 0
            for each, grid in zip(self._examples, grids, strict=True):
                parameter = getattr(each, each._PARAMETER) if each._PARAMETER else 0.0
                rule = self._rules.index(Rule(type(each).choose, each._PARAMETER))
                settings.append((rule, parameter, first, first := first + len(grid)))
            scratch = np.zeros((2, max(map(len, grids))))
            roles = Roles(self._kinds, np.array(settings, float), np.concatenate(grids), scratch)
            self._roles = now, roles
        return self._roles[1]


def _class_of(factory: Factory) -> object:
    return factory.func if isinstance(factory, partial) else factory


def _is_compiled(kind: object) -> bool:
    return isinstance(kind, type) and issubclass(kind, Contributor) and is_built_in(kind)


def _example(factory: Factory) -> Contributor:
    """Return a contributor who is in no model, and only holds the checked parameters."""
    with explained(f"The contributor {factory!r}", "as it was built"):
        return factory(NO_MODEL, 0)
