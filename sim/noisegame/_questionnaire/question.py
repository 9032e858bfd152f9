"""One question and its noise, from which both forms and the fit's scenario are written."""

import math
from dataclasses import dataclass

import numpy as np

from noisegame._survey import FixedNoise

_STEPS_IN_A_DEVIATION = 10  # at least, so that rounding adds under 0.1% to the noise's variance


@dataclass(frozen=True)
class Question:
    """What is asked, under which name, and with what noise."""

    name: str
    levels: tuple[FixedNoise, ...]  # one, or a choice from the least noise to the most
    answer_range: tuple[float, float]

    @property
    def yes_no(self) -> bool:
        return self.levels[0].design is not None

    @property
    def chosen(self) -> bool:
        return len(self.levels) > 1

    @property
    def private_name(self) -> str:
        return f"{self.name}_private"

    @property
    def level_name(self) -> str:
        return f"{self.name}_level"

    @property
    def setting_name(self) -> str:
        """The key of [reports] that a level is a value of."""
        return self.levels[0].noise.setting_name

    @property
    def settings(self) -> list[float]:
        """Each level's flip chance or standard deviation, which is what a form stores for it."""
        return [level.stated[self.setting_name] for level in self.levels]

    @property
    def decimals(self) -> int:
        """The places to which a noisy number is rounded. Tens are −1.

        It is the sum that is rounded, so that its last digits owe nothing to the answer's.
        """
        return -math.floor(math.log10(min(filter(None, self.settings)) / _STEPS_IN_A_DEVIATION))

    def epsilon(self, level: FixedNoise) -> float:
        return level.epsilon(self.answer_range[1] - self.answer_range[0])


def plain(value: float, digits: int | None = None) -> str:
    """Return a number with no exponent, which neither XPath nor a respondent can read."""
    return np.format_float_positional(float(value), digits, fractional=False, trim="-")
