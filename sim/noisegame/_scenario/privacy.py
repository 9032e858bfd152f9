"""The guarantee that a scenario's [privacy] section asks for, and whether it can be given."""

import math
import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from noisegame._common import InputError
from noisegame._game import People
from noisegame._privacy import Accountant, Noise, added_variance
from noisegame._scenario.keys.settings import Settings
from noisegame._scenario.survey import Survey


@dataclass(frozen=True)
class Guarantee:
    """How to turn people's noise into ε. An infinite ε means that there is no guarantee."""

    answer_range: tuple[float, float]
    kind: Noise
    delta: float  # 0 unless the noise is Gaussian
    max_epsilon: float | None
    fails_because: str | None  # why nobody has a guarantee, whatever noise they add
    clipped_share: float  # of the drawn answers, on average
    assumed_public: tuple[str, ...]  # columns that set precisions, and might tell of the answers

    @classmethod
    def of(cls, survey: Survey, settings: Settings) -> "Guarantee | None":
        """Return None if the answers have no range. Refuse a table whose own answers leave it."""
        if (answer_range := settings.answer_range) is None:
            return None
        noise, drawn = settings.noise, settings.data.answers == "model"
        if not drawn:
            _require_within(answer_range, survey)
        return cls(
            answer_range,
            noise,
            noise.delta(settings.privacy.delta),
            settings.privacy.max_epsilon,
            _why_precisions_tell(survey, settings) or noise.fails_because,
            _share_outside(answer_range, survey) if drawn and not survey.yes_no else 0.0,
            () if drawn else tuple(dict.fromkeys(settings.columns.values())),
        )

    @property
    def noise(self) -> str:
        return self.kind.name

    def for_one_report(self, precisions: NDArray, inherent_variance: float) -> NDArray:
        """Return each person's ε for a single report at these precisions."""
        accountant = Accountant(len(precisions), self.kind)
        accountant.add(added_variance(precisions, inherent_variance))
        return self.for_all_reports(accountant)

    def for_all_reports(self, accountant: Accountant) -> NDArray:
        """Return each person's ε for everything that they have reported."""
        low, high = self.answer_range
        if self.fails_because is not None:
            return np.full(len(accountant.reports), np.inf)
        return accountant.epsilons(high - low, self.delta)


def ceiling_of(settings: Settings, inherent_variance: float) -> float:
    """Return the most that anyone may keep under `privacy.max_epsilon`. Refuse a floor above it."""
    privacy, span = settings.privacy, settings.answer_range
    if privacy.max_epsilon is None or span is None:
        return 1.0
    least = settings.noise.least_variance(privacy.max_epsilon, span[1] - span[0], privacy.delta)
    ceiling = inherent_variance / (inherent_variance + least)
    for key in ("min_kept", "refusable_min_kept"):
        if (floor := getattr(settings.policy, key)) > ceiling:
            raise InputError(
                f"policy.{key} = {floor:g} is above the ceiling: privacy.max_epsilon = "
                f"{privacy.max_epsilon:g} lets nobody keep more than {ceiling:.4g}. Lower the "
                "floor, or raise max_epsilon."
            )
    return ceiling


def spread_of(epsilons: NDArray, people: People | None = None) -> dict[str, float]:
    """Summarise people's ε. The median counts everyone, and the largest is of the finite ones.

    `people` says how many each row stands for, if that is not one.
    """
    counts, finite = 1.0 if people is None else people.counts, np.isfinite(epsilons)
    protected = epsilons[finite & (counts > 0)]
    return {
        "median_epsilon": float(np.median(epsilons)) if people is None else people.median(epsilons),
        "largest_epsilon": float(protected.max()) if len(protected) else math.nan,
        "unprotected": math.ceil(np.sum(counts * ~finite)),
    }


def _why_precisions_tell(survey: Survey, settings: Settings) -> str | None:
    reveals = "so the precision that they declare gives the answer away"
    if settings.violations.extreme_sensitivity:
        return f"people's costs depend on their answers (extreme_sensitivity), {reveals}"
    if settings.data.answers != "model":
        for key, column in settings.columns.items():
            in_the_answer = re.search(rf"(?<!\w){re.escape(column)}(?![\w(])", survey.answer_name)
            answers = np.asarray(survey.table_answers)
            if in_the_answer or np.array_equal(survey.columns[column], answers):
                return f"people's costs depend on their answers ({key}), {reveals}"
    return None


def _require_within(answer_range: tuple[float, float], survey: Survey) -> None:
    answers, (low, high) = np.asarray(survey.table_answers), answer_range
    outside = np.flatnonzero((answers < low) | (answers > high))
    if len(outside):
        rows = survey.source_rows
        place = "" if rows is None else f" on line {rows[outside[0]]}"
        raise InputError(
            f"privacy.answer_range is [{low:g}, {high:g}], but {len(outside):,} of the answers "
            f'"{survey.answer_name}" lie outside it, such as {answers[outside[0]]}{place}. No ε '
            "holds for them. Give the questionnaire's whole range, or correct the table."
        )


def _share_outside(answer_range: tuple[float, float], survey: Survey) -> float:
    means, sd = survey.features @ survey.beta, math.sqrt(survey.inherent_variance)
    low, high = answer_range
    return survey.contributors.mean(ndtr((low - means) / sd) + ndtr((means - high) / sd))
