"""The page's controls. Each changes one scenario key, to one of a fixed list of values."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, Literal

from noisegame._app.chart import Props, as_number, as_share
from noisegame._common import InputError
from noisegame._game import COST_FAMILIES, CRITERIA, CostFamily
from noisegame._scenario import POLICIES, Policy, ResolvedScenario
from noisegame.market import BEHAVIOURS, MECHANISMS

OWN = "own"  # the value of a control whose key the scenario sets in some other way


@dataclass(frozen=True)
class Control:
    key: str
    label: str
    help: str
    kind: Literal["slider", "buttons", "menu", "whole"]
    choices: Mapping[Any, str] = field(default_factory=dict)
    text: Callable[[float], str] = as_number
    own_text: str = "as given"
    read: Callable[[ResolvedScenario], object] | None = None
    write: Callable[[Any], dict[str, object]] | None = None
    live: bool = False  # acts while it is dragged
    folded: bool = False

    def value_in(self, scenario: ResolvedScenario) -> Any:
        """Return the value that a scenario has for this control."""
        if self.read is None:
            value: object = reduce(getattr, self.key.split("."), scenario.settings)
        else:
            value = self.read(scenario)
        offered = isinstance(value, str) and value in self.choices
        return value if offered or isinstance(value, int | float) else OWN

    def accept(self, value: object, start: Any) -> Any:
        """Return a value that the browser sent, if it is one that this control offers."""
        if self.kind == "whole":
            if not (text := str(value).strip()).isdecimal() or len(text) > 18:
                raise InputError(f"{self.label} must be a whole number of up to 18 digits.")
            return int(text)
        for offered in self._offered(start):
            if offered == value:
                return offered
        raise InputError(f"{self.label} has no such choice. Pick one of those shown.")

    def changes(self, value: Any) -> dict[str, object]:
        return {self.key: value} if self.write is None else self.write(value)

    def props(self, value: Any, start: Any) -> Props:
        whole = self.kind == "whole"
        offered = {} if whole else self._offered(OWN if value == OWN else start)
        return {
            "key": self.key,
            "label": self.label,
            "help": self.help,
            "kind": "menu" if self.kind == "buttons" and start == OWN else self.kind,
            "live": self.live,
            "folded": self.folded,
            "value": str(value) if whole else value,  # JavaScript would round a long seed
            "choices": list(offered.items()),
        }

    def _offered(self, start: Any) -> dict[Any, str]:
        if start == OWN:
            return {OWN: self.own_text, **self.choices}
        if start in self.choices:
            return dict(self.choices)
        return dict(sorted({**self.choices, start: self.text(start)}.items()))


def _slider(key: str, label: str, help: str, stops: Sequence[float], **options: Any) -> Control:
    text = options.get("text", as_number)
    return Control(key, label, help, "slider", {stop: text(stop) for stop in stops}, **options)


def _shape(family: type[CostFamily]) -> Control:
    """Moving a family's slider puts that family in force."""
    key, least = f"cost.{family.shape_key}", family.shape_bounds.get("at_least", 0)
    return _slider(
        key,
        f"Cost {family.shape_key}",
        "How fast the cost of being precise rises.",
        [stop for stop in (0.25, 0.5, 1, 1.1, 1.25, 1.5, 1.75, 2, 2.5, 3, 4, 5) if stop >= least],
        own_text="not in use",
        read=lambda s: s.settings.cost.shape if s.settings.cost.family == family.name else None,
        write=lambda shape: {"cost.family": family.name, key: shape},
        folded=family.name != "power",
    )


def _policy(policy: Policy) -> Control:
    return _slider(
        policy.key,
        policy.title,
        policy.help,
        policy.stops,
        text=policy.text,
        write=lambda value: dict.fromkeys(policy.excludes if value else ()) | {policy.key: value},
        folded=policy.key != "policy.min_kept",
    )


def _buyers(scenario: ResolvedScenario) -> object:
    market = scenario.settings.market
    return (market and market.distribution == "uniform" and market.buyers) or None


def _drawn_buyers(buyers: int) -> dict[str, object]:
    """A coalition of the former buyers makes no sense among new ones: take the first two."""
    return {"market.distribution": "uniform", "market.buyers": buyers, "market.coalition": [0, 1]}


_SEED = Control("seed", "Seed", "One seed gives the same people and noise.", "whole")

REGRESSION = (
    _slider(
        "data.people",
        "People",
        "The more there are, the less each one gives.",
        [2, 3, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 20_000, 50_000, 100_000],
        read=lambda scenario: scenario.settings.data.people or scenario.baseline.people,
    ),
    *map(_shape, COST_FAMILIES.values()),
    _slider(
        "cost.mean_kept",
        "How much people keep",
        "Sets the costs, before People or Floor move.",
        [0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9],
        text=as_share,
        own_text="costs given",
        read=lambda scenario: scenario.settings.cost.target,
    ),
    _slider(
        "cost.spread",
        "Spread of costs",
        "At 0, all mind alike. Higher, some mind more.",
        [0, 0.25, 0.5, 0.75, 1, 1.5, 2, 2.5, 3],
        folded=True,
    ),
    *map(_policy, POLICIES.values()),
    Control(
        "contributors.criterion",
        "Criterion",
        "How people judge the estimate’s error.",
        "menu",
        {name: criterion.title for name, criterion in CRITERIA.items()},
        own_text="Own weights",
    ),
    Control(
        "analyst.estimator",
        "Estimator",
        "GLS favours precise reports; OLS does not.",
        "buttons",
        {"gls": "GLS", "ols": "OLS", "best": "Best"},
    ),
    Control(
        "dynamics.order",
        "Order",
        "People move in turn, or all at once.",
        "buttons",
        {"shuffled": "Shuffled", "fixed": "Fixed", "simultaneous": "At once"},
    ),
    _SEED,
)

MARKET = (
    _slider(
        "market.epsilon",
        "Privacy ε",
        "Low hides the buyers; high follows them.",
        [0, 0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 0.7, 1, 1.5, 2, 3, 5, 7, 10, 15, 20, 30, 50, 100],
        live=True,
    ),
    _slider(
        "market.buyers",
        "Buyers",
        "Draw this many, with uniform valuations.",
        [2, 5, 10, 20, 50, 100, 200, 500, 1000],
        read=_buyers,
        write=_drawn_buyers,
    ),
    _slider(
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
        {name: mechanism.title for name, mechanism in MECHANISMS.items()},
    ),
    Control(
        "market.behaviour",
        "Behaviour",
        "Buyers tell the truth, or the lie that pays best.",
        "menu",
        BEHAVIOURS,
    ),
    _SEED,
)
