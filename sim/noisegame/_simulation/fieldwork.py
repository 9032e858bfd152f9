"""What a scenario's survey adds to a bare game."""

import warnings
from dataclasses import dataclass, field

import numpy as np

from noisegame._common import Array, NoisegameWarning
from noisegame._inference import SurveyDesign
from noisegame._simulation.answers import AnswerKind, NumberAnswer
from noisegame._simulation.violations import Violations


@dataclass(frozen=True, eq=False)
class Fieldwork:
    """The kind of answer, how people were sampled, and where the model's assumptions fail."""

    answer_kind: AnswerKind = field(default_factory=NumberAnswer)
    design: SurveyDesign | None = None
    violations: Violations = field(default_factory=Violations)


def check_chances(kind: AnswerKind, means: Array) -> None:
    """Warn if answers cannot be drawn with these means."""
    if outside := np.count_nonzero(kind.impossible(means)):
        warnings.warn(
            f"beta gives {outside:,} people a chance of yes outside 0 to 1. They are drawn at the "
            "nearer end, so the estimate is biased for beta. Give smaller coefficients.",
            NoisegameWarning,
            stacklevel=3,
        )
