"""What the page needs from a game, whichever game it is."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Self

import pandas as pd

from noisegame._app.chart import Axis, Props
from noisegame._common import Caveat, by_rank, number, printable

MOST_DRAWN = 1000  # more people than this are drawn as a sample


class View(ABC):
    """One scenario's Mesa model, and how it looks now."""

    @property
    @abstractmethod
    def played(self) -> int:
        """The number of rounds so far."""

    def comparable_with(self, other: Self) -> bool:
        return True

    @abstractmethod
    def step(self) -> bool:
        """Play a round, and return whether play should go on."""

    @abstractmethod
    def history(self) -> pd.DataFrame:
        """Return the rounds so far, as `run` writes them."""

    @abstractmethod
    def effect(self, before: Self, feature: str | None) -> str:
        """Say how the results differ from those before a change."""

    @abstractmethod
    def props(self, feature: str | None) -> Props:
        """Return the sentence, the figures, the charts and the caveats."""


def short(value: float) -> str:
    return number(value, 3)


def shown_caveats(caveats: Iterable[Caveat]) -> list[Props]:
    """Return the warnings, and after them the routine notes."""
    ranks = zip((False, True), by_rank(caveats), strict=True)
    return [{"text": printable(c), "routine": routine} for routine, rank in ranks for c in rank]


def shifts(before: dict[str, str], after: dict[str, str]) -> str:
    """Say which results have changed. Of several that change alike, the first is named."""
    changed: dict[tuple[str, str], str] = {}
    for name in (name for name in after if before.get(name, after[name]) != after[name]):
        changed.setdefault((before[name], after[name]), name)
    moves = [f"{name} goes from {old} to {new}" for (old, new), name in changed.items()]
    return ", and ".join(filter(None, [", ".join(moves[:-1]), *moves[-1:]]))


def figure(name: str, label: str, value: str, note: str) -> Props:
    return {"name": name, "label": label, "value": value, "note": note}


def outcome_figure(outcome: str | None, played: int, max_rounds: int) -> Props:
    words = {
        "converged": ("Converged", "a certified equilibrium"),
        "settled": ("Settled", "nobody moves"),
        "cycle": ("Cycle", "play repeats itself"),
        "trivial": ("Trivial", "no estimate exists"),
    }
    if outcome is not None:
        return figure("outcome", "Outcome", *words[outcome])
    if played >= max_rounds:
        return figure("outcome", "Outcome", "Undecided", f"no rest in {played:,} rounds")
    waiting = ("Under way", "people still move") if played else ("Ready", "press Play")
    return figure("outcome", "Outcome", *waiting)


def round_axis(played: int) -> Axis:
    """Grow in steps, so that the rounds already drawn mostly stay where they are."""
    last = 10
    while last < played:
        last *= 2
    return Axis(-0.03 * last, 1.03 * last, "Round", whole=True, steps=6)
