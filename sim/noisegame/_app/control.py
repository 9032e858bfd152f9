"""A control of the page: it sets one scenario key, to a listed value or to what is typed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, Literal

from noisegame._app.chart import Props, as_number
from noisegame._app.wording import Term
from noisegame._common import InputError
from noisegame._scenario import ResolvedScenario

OWN = "own"  # the value of a control whose key the scenario sets in some other way

Changes = dict[str, object]


@dataclass(frozen=True)
class Control:
    key: str
    label: str
    help: str
    kind: Literal["slider", "buttons", "menu", "text"]
    choices: Mapping[Any, str] = field(default_factory=dict)
    group: str = ""  # the heading under which it is folded away
    meanings: Mapping[Any, str] = field(default_factory=dict)  # of the choices, in place of `help`
    text: Callable[[float], str] = as_number
    own_text: str = "as given"
    unset: object = OWN  # its value where the scenario lacks the key
    read: Callable[[ResolvedScenario], object] | None = None
    write: Callable[[Any, ResolvedScenario], Changes] | None = None
    applies: Callable[[ResolvedScenario], object] = lambda scenario: True
    parse: Callable[[str], object] = str  # what is typed into a "text"
    idle: Callable[[ResolvedScenario], str] = lambda scenario: ""  # why it would have no effect
    lacks: Callable[[ResolvedScenario], str] = lambda scenario: ""  # what must be set before it
    live: bool = False  # acts while it is dragged

    def value_in(self, scenario: ResolvedScenario) -> Any:
        """Return the value that a scenario has for this control."""
        value = setting(scenario, self.key) if self.read is None else self.read(scenario)
        if value is None:
            return self.unset
        offered = isinstance(value, str) and (self.kind == "text" or value in self.choices)
        return value if offered or isinstance(value, int | float) else OWN

    def accept(self, value: object, start: Any) -> Any:
        """Return a value that the browser sent, if it is one that this control offers."""
        if self.kind == "text":
            return self.parse(str(value).strip())
        for offered in self._offered(start):
            if offered == value:
                return offered
        raise InputError(f"{self.label} has no such choice. Pick one of those shown.")

    def changes(self, value: Any, base: ResolvedScenario) -> Changes:
        """Return the keys that give the scenario `base` this value."""
        return {self.key: value} if self.write is None else self.write(value, base)

    @property
    def term(self) -> Term:
        def text(value: str) -> str:
            return (
                self.text(float(value)) if self.kind == "slider" else self.choices.get(value, value)
            )

        return Term(self.label, text)

    def shown(self, value: Any) -> str:
        return (str(value) or "empty") if self.kind == "text" else self._offered(value)[value]

    def props(self, value: Any, start: Any, idle: str = "") -> Props:
        typed = self.kind == "text"
        offered = {} if typed else self._offered(start, value)
        return {
            "key": self.key,
            "label": self.label,
            "help": idle or self.meanings.get(value, self.help),
            "idle": bool(idle),
            "terms": [(self.choices[choice], words) for choice, words in self.meanings.items()],
            "kind": "menu" if self.kind == "buttons" and start == OWN else self.kind,
            "live": self.live,
            "value": str(value) if typed else value,  # JavaScript would round a long seed
            "choices": list(offered.items()),
        }

    def _offered(self, *values: Any) -> dict[Any, str]:
        """Return the choices, with any of these values that is not among them."""
        others = {v: self.text(v) for v in values if v != OWN and v not in self.choices}
        choices = dict(sorted({**self.choices, **others}.items())) if others else self.choices
        return {OWN: self.own_text, **choices} if OWN in values else dict(choices)


def slider(key: str, label: str, help: str, stops: Sequence[float], **options: Any) -> Control:
    text = options.get("text", as_number)
    return Control(key, label, help, "slider", {stop: text(stop) for stop in stops}, **options)


def setting(scenario: ResolvedScenario, key: str) -> Any:
    """Return the value of a dotted key, or None if its section is absent."""
    return reduce(
        lambda part, name: part and getattr(part, name), key.split("."), scenario.settings
    )
