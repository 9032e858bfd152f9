"""What a subclass of Contributor may change: everything is honoured or refused, never ignored."""

import mesa

from noisegame._common import InputError

# What belongs to the game and not to a behaviour, each with the way to change it.
FIXED = {
    "person": "It is their number for good.",
    "features": "Remove them, and call model.add_contributor(features, like=agent).",
    "answer": "Give Simulation(answers=...), or override report() to send another.",
    "precision": "Override choose() to return it, or give Simulation(start=...).",
    "kept": "Override choose() to return a precision, or give Simulation(start=...).",
    "privacy_cost": "Give the Game a CustomCost, or call model.announce(cost=...).",
}
METHODS = ("step", "advance", "choose", "report", "best_response", "cost_at")
_HELPS_TO_CHOOSE = ("best_response", "cost_at", "neighbours")


def is_built_in(kind: type) -> bool:
    return kind.__module__.startswith("noisegame.")


def has_own_code(part: object) -> bool:
    """Say whether a model or an agent is of a user's class, or an agent was assigned a method."""
    assigned = isinstance(part, mesa.Agent) and not vars(part).keys().isdisjoint((*METHODS, "fit"))
    return assigned or not is_built_in(type(part))


def check_overrides(kind: type, base: type, assigned: str | None = None) -> set[str]:
    """Return what a class has of its own, with an `assigned` method. Refuse what would be idle."""
    names = {*FIXED, *METHODS, *_HELPS_TO_CHOOSE}
    own = {name for name in names if getattr(kind, name) is not getattr(base, name)}
    own |= {assigned} if assigned else set()
    if fixed := sorted(own & set(FIXED)):
        raise InputError(f"{kind.__name__}.{fixed[0]} cannot be overridden. {FIXED[fixed[0]]}")
    # Only a built-in `choose` says what it uses. A user's own code may call anything.
    chooser = next(vars(each) for each in kind.__mro__ if "choose" in vars(each))
    if "_USES" in chooser and "step" not in own:
        for name in sorted(own & set(_HELPS_TO_CHOOSE) - set(chooser["_USES"])):
            raise InputError(
                f"{kind.__name__}.{name} would never be used. Override choose() as well, and use "
                "it there."
            )
    return own
