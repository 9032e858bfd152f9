"""What a subclass of Contributor may change: everything is honoured or refused, never ignored."""

import inspect
from typing import Any

import mesa
import numpy as np

from noisegame._common import InputError
from noisegame._game import Game
from noisegame._simulation.base import AssignmentError

# What belongs to the game and not to a behaviour, each with the way to change it.
FIXED = {
    "person": "It is their number for good.",
    "features": "Remove them, and call model.add_contributor(features, like=agent).",
    "answer": "Give Simulation(answers=...), or override report() to send another.",
    "precision": "Override choose() to return it, or give Simulation(start=...).",
    "kept": "Override choose() to return a precision, or give Simulation(start=...).",
    "privacy_cost": "Give the Game a CustomCost, or call model.announce(cost=...).",
}
FIXED_IN_MODEL = {
    "game": "Call model.announce() with what changes, as in announce(pay=0.1).",
    "prior_mean": "Give Simulation(prior_mean=...), or call model.new_wave().",
    "beta": "Give Simulation(beta=...), or call model.new_wave(drift=...).",
    "answers": "Give Simulation(answers=...).",
    "precisions": "Give Simulation(start=...), or override Contributor.choose().",
    "contributors": "Call agent.remove() or model.add_contributor().",
    **dict.fromkeys(
        ("order", "damping", "noise", "engine", "refusable_min_kept", "record_people"),
        "It is an argument of Simulation, so build a new one.",
    ),
}
# What `announce` changes. A user's class may have attributes of these names for its own ends.
RULES = frozenset(inspect.signature(Game).parameters) - {"features", "counts"}
_ARGUMENTS = {
    **dict.fromkeys(("rounds", "max_rounds"), "model.run()"),
    **dict.fromkeys(
        ("seed", "start", "contributor", "agent_reporters", "model_reporters"), "Simulation()"
    ),
}
METHODS = ("step", "advance", "choose", "report", "best_response", "cost_at")
_HELPS_TO_CHOOSE = ("best_response", "cost_at", "neighbours")


def is_built_in(kind: type) -> bool:
    return kind.__module__.startswith("noisegame.")


def has_own_code(part: object) -> bool:
    """Say whether a model or an agent is of a user's class, or an agent was assigned a method."""
    assigned = isinstance(part, mesa.Agent) and not vars(part).keys().isdisjoint((*METHODS, "fit"))
    return assigned or not is_built_in(type(part))


def check_rule_assigned(owner: object, name: str) -> None:
    """Refuse a rule of the game as a new attribute, which nothing would read."""
    if name in RULES and not hasattr(owner, name):
        raise AssignmentError(
            f"Setting {type(owner).__name__}.{name} would not change the game. Give "
            f"Game({name}=...), or call model.announce({name}=...). If it is for your own code to "
            f"read, declare it in your class, as `{name} = None`."
        )


def check_model_assigned(model: mesa.Model, name: str, value: Any) -> None:
    """Refuse what a built model would ignore. A subclass may keep a note of what is in force."""
    if name in RULES and (is_built_in(type(model)) or not same(value, getattr(model.game, name))):
        check_rule_assigned(model, name)
    if name in _ARGUMENTS and is_built_in(type(model)):
        raise AssignmentError(f"model.{name} cannot be assigned. Give it to {_ARGUMENTS[name]}.")


def same(new: Any, old: Any) -> bool:
    return new is old or np.array_equal(new, old)


def check_overrides(kind: type, base: type, assigned: str | None = None) -> set[str]:
    """Return what a class has of its own, with an `assigned` method. Refuse what would be idle."""
    names = {*FIXED, *METHODS, *_HELPS_TO_CHOOSE}
    own = {name for name in names if getattr(kind, name) is not getattr(base, name)}
    own |= {assigned} if assigned else set()
    if fixed := sorted(own & set(FIXED)):
        raise InputError(f"{kind.__name__}.{fixed[0]} cannot be overridden. {FIXED[fixed[0]]}")
    if data := [name for name in METHODS if not callable(getattr(kind, name))]:
        raise InputError(
            f"{kind.__name__}.{data[0]} must be a method. Give the attribute another name: a "
            "Learner's step, for one, is step_size."
        )
    if not own and (rules := sorted(name for name in RULES if hasattr(kind, name))):
        raise InputError(
            f"{kind.__name__}.{rules[0]} would never be used. Give Game({rules[0]}=...), or "
            "override choose() and use it there."
        )
    # Only a built-in `choose` says what it uses. A user's own code may call anything.
    chooser = next(vars(each) for each in kind.__mro__ if "choose" in vars(each))
    if "_USES" in chooser and "step" not in own:
        for name in sorted(own & set(_HELPS_TO_CHOOSE) - set(chooser["_USES"])):
            raise InputError(
                f"{kind.__name__}.{name} would never be used. Override choose() as well, and use "
                "it there."
            )
    return own
