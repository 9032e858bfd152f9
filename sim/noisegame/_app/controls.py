"""The controls of each page. Those of a table's entries are made from the table."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from noisegame import behaviours, market
from noisegame._app.chart import as_number, as_share
from noisegame._app.control import Changes, Control, setting, slider
from noisegame._common import InputError
from noisegame._game import COST_FAMILIES, CRITERIA, CostFamily
from noisegame._scenario import MixtureKeys, ResolvedScenario
from noisegame._simulation import NETWORKS
from noisegame._survey import POLICIES, Policy

_BEHAVIOURS, _COSTS, _RULES = "Behaviours and network", "Costs", "Privacy and public data"
_ON_TOP = ("cost.exponent", "policy.min_kept", "policy.pay")
_HONEST_PRICE = 20  # for pay in a scenario that names no money

_NUMBER = r"(-?\d[\d.,]{0,24}?(?:e[-+]?\d\d?)?)"
_RANGE = re.compile(rf"\[?{_NUMBER}(?: *(?:to|[-–;]|\.\.|, ) *| +){_NUMBER}\]?")


def _seed(text: str) -> int:
    if not text.isdecimal() or len(text) > 18:
        raise InputError("Seed must be a whole number of up to 18 digits.")
    return int(text)


_SEED = Control("seed", "Seed", "One seed gives the same people and noise.", "text", parse=_seed)


def _shape(family: type[CostFamily]) -> Control:
    """Moving a family's slider puts that family in force."""
    key, least = f"cost.{family.shape_key}", family.shape_bounds.get("at_least", 0)
    no_shape = dict.fromkeys(f"cost.{each.shape_key}" for each in COST_FAMILIES.values())
    return slider(
        key,
        f"Cost {family.shape_key}",
        "How fast the cost of precision rises.",
        [stop for stop in (0.25, 0.5, 1, 1.1, 1.25, 1.5, 1.75, 2, 2.5, 3, 4, 5) if stop >= least],
        group="" if key in _ON_TOP else _COSTS,
        own_text="not set here",
        read=lambda s: s.settings.cost.shape if s.settings.cost.family == family.name else None,
        write=lambda shape, _: no_shape | {"cost.family": family.name, key: shape},
    )


def _policy(policy: Policy) -> Control:
    def write(value: float, base: ResolvedScenario) -> Changes:
        price = (
            {}
            if base.settings.cost.honest_price or not policy.needs_price
            else {"cost.honest_price": _HONEST_PRICE}
        )
        return price | dict.fromkeys(policy.excludes if value else ()) | {policy.key: value}

    group = "" if policy.key in _ON_TOP else _RULES if policy.adoptable else _BEHAVIOURS
    return slider(
        policy.key,
        policy.title,
        policy.help,
        policy.stops,
        group=group,
        text=policy.text,
        write=write,
    )


def _behaviour(name: str) -> Iterator[Control]:
    yield slider(
        f"behaviours.{name}.share",
        behaviours.title_of(name),
        behaviours.BEHAVIOURS[name].description,
        np.linspace(0, 1, 11).round(1).tolist(),
        group=_BEHAVIOURS,
        text=as_share,
        unset=0,
    )


def _ends(text: str) -> list[float]:
    """Read "1 to 7" or "1-7". A comma marks thousands where it can, and otherwise decimals."""
    found = _RANGE.fullmatch(text.lower().replace("−", "-"))
    try:
        low, high = (
            float(end.replace(",", "" if re.match(r"-?[1-9]\d{0,2}(,\d{3})+\b", end) else "."))
            for end in (found.groups() if found else ())
        )
    except ValueError:
        low = high = 0
    if low >= high:
        raise InputError("Give the lowest possible answer and then the highest, as in 1 to 7.")
    return [low, high]


def _range_text(ends: Sequence[float] | None) -> str:
    return " to ".join(map(as_number, ends or ()))


def _range(text: str, base: ResolvedScenario) -> Changes:
    """With the range goes the promise that rests on it."""
    if text:
        return {"privacy.answer_range": _ends(text)}
    return {"privacy.answer_range": None, "privacy.max_epsilon": None}


def _range_lacking(scenario: ResolvedScenario) -> str:
    """The data's extremes would give answers away, and understate the noise that is needed."""
    if scenario.typed_settings.answer_range:
        return ""
    return "A promise covers every answer that the question allows, so type the Answer range first."


def _yes_no(answer_type: str, base: ResolvedScenario) -> Changes:
    """Coefficients and a promise that were meant for numbers make no sense for a chance."""
    stale = ("data.inherent_variance", "contributors.noise")
    slopes = len(base.survey.players.coefficient_names) - 1
    chances = (
        {"data.beta": [0.5, *[0.1 / max(slopes, 1)] * slopes]} if answer_type == "yes_no" else {}
    )
    return dict.fromkeys(stale) | _range("", base) | {"data.answer_type": answer_type} | chances


def _buyers(scenario: ResolvedScenario) -> object:
    uniform = setting(scenario, "market.distribution") == "uniform"
    return setting(scenario, "market.buyers") if uniform else None


def _drawn_buyers(buyers: int, base: ResolvedScenario) -> Changes:
    """A coalition of the former buyers makes no sense among new ones: take the first two."""
    return {"market.distribution": "uniform", "market.buyers": buyers, "market.coalition": [0, 1]}


def _market_behaviour(behaviour: str, base: ResolvedScenario) -> Changes:
    if behaviour != "coalition" or setting(base, "market.coalition"):
        return {"market.behaviour": behaviour}
    highest = np.argsort(base.market.market.valuations, kind="stable")[-2:]
    return {"market.behaviour": behaviour, "market.coalition": sorted(highest.tolist())}


# Where two controls write one key, the later in the list decides.
REGRESSION = (
    slider(
        "data.people",
        "People",
        "The more there are, the less each one gives.",
        [2, 3, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 20_000, 50_000, 100_000],
        read=lambda scenario: round(scenario.survey.players.headcount),
    ),
    *map(_shape, COST_FAMILIES.values()),
    *(control for name in MixtureKeys.model_fields for control in _behaviour(name)),
    *map(_policy, POLICIES.values()),
    Control(
        "network.kind",
        "Network",
        "Whom imitators and reciprocators watch.",
        "menu",
        {name: name.replace("_", " ").capitalize() for name in NETWORKS},
        group=_BEHAVIOURS,
        unset="complete",
    ),
    slider(
        "cost.mean_kept",
        "How much people keep",
        "Sets the costs, before other controls move.",
        [0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9],
        group=_COSTS,
        text=as_share,
        own_text="costs given",
        read=lambda scenario: scenario.settings.mean_kept,
    ),
    slider(
        "cost.spread",
        "Spread of costs",
        "At 0, all mind alike. Higher, some mind more.",
        [0, 0.25, 0.5, 0.75, 1, 1.5, 2, 2.5, 3],
        group=_COSTS,
    ),
    Control(
        "contributors.criterion",
        "Criterion",
        "People mind a weighted sum of variances.",
        "menu",
        {name: criterion.title for name, criterion in CRITERIA.items()},
        group=_COSTS,
        meanings={name: f"People mind {criterion.words}." for name, criterion in CRITERIA.items()},
        own_text="Own weights",
        read=lambda scenario: scenario.settings.criterion,
    ),
    Control(
        "data.answer_type",
        "Answers",
        "People blur a yes or no by flipping it at random.",
        "buttons",
        {"number": "Number", "yes_no": "Yes/no"},
        group=_RULES,
        unset="number",
        write=_yes_no,
        applies=lambda scenario: scenario.settings.data.synthetic,
    ),
    Control(
        "privacy.answer_range",
        "Answer range",
        "The ends of the question’s own scale, as in 1 to 7.",
        "text",
        group=_RULES,
        parse=lambda text: text and _range_text(_ends(text)),
        read=lambda scenario: _range_text(scenario.typed_settings.answer_range),
        write=_range,
        idle=lambda s: "A yes or no counts as 1 or 0." if s.typed_settings.yes_no else "",
    ),
    slider(
        "privacy.max_epsilon",
        "Privacy promise ε",
        "All add the noise that this ε needs. Lower is more private.",
        [0, 0.25, 0.5, 1, 2, 3, 5, 10, 20, 50, 100],
        group=_RULES,
        text=lambda epsilon: as_number(round(epsilon, 3)) if epsilon else "none",
        unset=0,
        write=lambda epsilon, _: {"privacy.max_epsilon": epsilon or None},
        lacks=_range_lacking,
    ),
    slider(
        "prior.honest_people",
        "Public data",
        "What is known already, in honest answers.",
        [0, 5, 10, 15, 20, 30, 40, 50, 60, 80, 120, 200, 500, 1000, 10_000],
        group=_RULES,
        unset=0,
    ),
    Control(
        "analyst.estimator",
        "Estimator",
        "How the analyst weights the reports.",
        "buttons",
        {"gls": "GLS", "ols": "OLS", "best": "Best"},
        meanings={
            "gls": "Generalised least squares: a more precise report counts for more.",
            "ols": "Ordinary least squares: all reports count alike, however noisy.",
            "best": "The fixed weights that give the least error once people respond.",
        },
    ),
    Control(
        "dynamics.order",
        "Order",
        "People move in turn, or all at once.",
        "buttons",
        {"shuffled": "Shuffled", "fixed": "Fixed", "simultaneous": "At once"},
    ),
    replace(_SEED, group=_RULES),
)

MARKET = (
    slider(
        "market.epsilon",
        "Privacy ε",
        "Low hides the buyers; high follows them.",
        [0, 0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 0.7, 1, 1.5, 2, 3, 5, 7, 10, 15, 20, 30, 50, 100],
        idle=lambda s: "No privacy has no ε." if s.market.market.mechanism == "best_price" else "",
        live=True,
    ),
    Control(
        "market.behaviour",
        "Behaviour",
        "Buyers tell the truth, or the lie that pays best, alone or together.",
        "menu",
        market.BEHAVIOURS,
        write=_market_behaviour,
    ),
    slider(
        "market.buyers",
        "Buyers",
        "Draw this many, with uniform valuations.",
        [2, 5, 10, 20, 50, 100, 200, 500, 1000],
        read=_buyers,
        write=_drawn_buyers,
    ),
    slider(
        "market.prices",
        "Candidate prices",
        "How many prices the seller chooses among.",
        [2, 4, 8, 10, 20, 40, 100, 200],
    ),
    Control(
        "market.mechanism",
        "Mechanism",
        "How the seller turns reports into a price.",
        "menu",
        {name: mechanism.title for name, mechanism in market.MECHANISMS.items()},
    ),
    _SEED,
)
