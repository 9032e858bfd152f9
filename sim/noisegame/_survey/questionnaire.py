"""How an answer becomes a report, and at what variance and ε."""

from dataclasses import dataclass

from numpy.typing import ArrayLike, NDArray

from noisegame._privacy import NOISES, Accountant, Noise
from noisegame._simulation import AnswerKind


@dataclass(frozen=True, kw_only=True)
class Questionnaire:
    """The kind of noise that people add, and any promise about their ε."""

    noise: Noise
    answer_kind: AnswerKind
    allowed_delta: float
    max_epsilon: float | None = None

    @property
    def answer_range(self) -> tuple[float, float] | None:
        """Without one, no noise gives an ε."""
        return self.answer_kind.range

    @property
    def delta(self) -> float:
        """The δ at which this noise's ε holds."""
        return self.noise.delta(self.allowed_delta)

    @property
    def least_variance(self) -> float:
        """What everyone must add to keep the promise."""
        if self.max_epsilon is None:
            return 0.0
        return self.noise.least_variance(self.max_epsilon, self._width, self.allowed_delta)

    @property
    def promising_noises(self) -> list[Noise]:
        """The kinds of noise that could keep a promise about this kind of answer."""
        fitting = (n for n in NOISES.values() if self.answer_kind.yes_no or not n.yes_no_only)
        return [noise for noise in fitting if not noise.fails_because]

    def max_kept(self, inherent_variance: float) -> float:
        """Return the most that the promise lets anyone keep."""
        return inherent_variance / (inherent_variance + self.least_variance)

    def epsilons(self, added_variances: ArrayLike) -> NDArray:
        """Return the ε of one report at each of these variances."""
        return self.noise.epsilon(added_variances, self._width, self.allowed_delta)

    def total_epsilons(self, accountant: Accountant) -> NDArray:
        """Return each person's ε for everything that they have reported."""
        return accountant.epsilons(self._width, self.delta)

    @property
    def _width(self) -> float:
        assert self.answer_range is not None, "the keys refuse an ε with no range"
        return self.answer_range[1] - self.answer_range[0]
