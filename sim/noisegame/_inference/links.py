"""How the features set an answer's mean: the link's inverse, with its derivatives."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from noisegame._common import Array


class LinkCurve(NamedTuple):
    """The chance π of a yes at some values η of x'β."""

    yes: Array
    no: Array  # 1 − π, which keeps its digits near π = 1
    slope: Array  # π′
    bend: Array  # π″/π′


@dataclass(frozen=True)
class Link:
    """A link with no curve is fitted by least squares, and any other by its likelihood."""

    name: str
    label: str
    curve: Callable[[Array], LinkCurve] | None = None
    index: Callable[[Array], Array] = np.asarray  # η, from π
    scale: str = ""  # what η is called
    ratio: str | None = None  # what e^β is called, if it means anything

    def mean(self, index: Array) -> Array:
        return index if self.curve is None else self.curve(index).yes


def _logistic(index: Array) -> LinkCurve:
    no = np.exp(-np.clip(index, -300, 300))  # so that no chance is ever 0
    yes = 1 / (1 + no)
    no *= yes
    return LinkCurve(yes, no, yes * no, no - yes)


LINKS = {
    link.name: link
    for link in (
        Link("linear", "Linear regression"),
        Link("logit", "Logistic regression", _logistic, logit, "log-odds", "odds_ratio"),
    )
}
