"""How an answer becomes a report, and at what variance and ε."""

from collections.abc import Mapping
from dataclasses import dataclass

from numpy.typing import ArrayLike, NDArray

from noisegame._common import InputError, percent
from noisegame._privacy import NOISES, UNNAMED_DESIGNS, Accountant, Flips, Noise, ResponseDesign
from noisegame._simulation import AnswerKind

_ROUNDING = 1e-9  # noise that is worked out from the promise keeps it, whatever its last digit


@dataclass(frozen=True)
class FixedNoise:
    """Noise that the questionnaire sets: a design for a yes/no answer, or Laplace's on a number."""

    stated: Mapping[str, float]  # the design's chances, or noise_sd, by the keys of [reports]
    design: ResponseDesign | None = None

    @classmethod
    def at(cls, level: float, *, yes_no: bool) -> "FixedNoise":
        """Return the noise of this flip chance, or of this standard deviation."""
        if yes_no:
            return cls({"flip_chance": level}, UNNAMED_DESIGNS[0])
        return cls({"noise_sd": level})

    @property
    def noise(self) -> Noise:
        return NOISES["randomised_response" if self.design else "laplace"]

    @property
    def flips(self) -> Flips | None:
        return self.design.flips(self.stated) if self.design else None

    @property
    def label(self) -> str:
        """Its name in a sentence, such as "forced response"."""
        if self.design is None:
            return f"Laplace noise of standard deviation {self.stated['noise_sd']:g}"
        return self.design.label if self.variance(0.5) else "a direct question"

    def variance(self, prevalence: float) -> float:
        """Return what an unbiased report adds. Only unequal chances make the prevalence matter."""
        flips = self.flips
        return float(flips.variance(prevalence)) if flips else self.stated["noise_sd"] ** 2

    def epsilon(self, width: float) -> float:
        """Return the ε of one report of an answer whose range is this wide."""
        flips = self.flips
        return float(flips.epsilon if flips else self.noise.epsilon(self.variance(0), width, 0))


@dataclass(frozen=True, kw_only=True)
class Questionnaire:
    """The kind of noise that people add, and any promise about their ε."""

    noise: Noise
    answer_kind: AnswerKind
    allowed_delta: float
    max_epsilon: float | None = None
    levels: tuple[FixedNoise, ...] = ()  # of [questionnaire]: one, or a choice from least to most

    def __post_init__(self) -> None:
        if self.max_epsilon is None or not self.levels:
            return
        weakest = self.levels[0]
        if (epsilon := weakest.epsilon(self._width)) > self.max_epsilon * (1 + _ROUNDING):
            found = " and ".join(f"{key} = {value:g}" for key, value in weakest.stated.items())
            noise = weakest.noise
            least = noise.setting(noise.least_variance(self.max_epsilon, self._width, 0))
            raise InputError(
                f"[questionnaire] breaks the promise: {'its level ' if self.levels[1:] else ''}"
                f"{found} gives ε = {epsilon:.6g}, and privacy.max_epsilon is "
                f"{self.max_epsilon:g}. Add more noise (a {noise.setting_name} above {least:.6g} "
                "keeps it), or promise less."
            )

    @property
    def fixed(self) -> FixedNoise | None:
        """The noise to plan for: the noisiest level, which is enough whatever people pick."""
        return self.levels[-1] if self.levels else None

    @property
    def flips(self) -> Flips | None:
        """The chances of the `fixed` design, if there is one."""
        return self.fixed.flips if self.fixed else None

    @property
    def fixed_epsilon(self) -> float:
        assert self.fixed is not None
        return self.fixed.epsilon(self._width)

    def in_words(self) -> str:
        """Say how the `fixed` noise is added."""
        fixed = self.fixed
        assert fixed is not None
        said = f"The questionnaire sets the noise, and nobody chooses: it uses {fixed.label}."
        if self.levels[1:]:
            said = (
                f"People pick from {len(self.levels)} levels of noise. Here all take the noisiest, "
                f"which is the worst case for the error and the best for ε: {fixed.label}."
            )
        if fixed.design is None or (flips := fixed.flips) is None:
            return said
        yes, no = (percent(float(flips.chance_of_one(answer)), 3) for answer in (1, 0))
        return (
            f'{said} Someone who follows it reports "{fixed.design.one_means}" with a chance of '
            f"{yes} if they have the trait, and of {no} if not."
        )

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
