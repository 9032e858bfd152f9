"""Reports that people really blurred, as [reports] describes them."""

from dataclasses import dataclass

import numpy as np

from noisegame._common import Array, Flags, Indices, InputError
from noisegame._privacy import NOISES, Flips, Noise
from noisegame._scenario.keys.settings import Settings
from noisegame._tables import ModelData, Table


@dataclass(frozen=True, eq=False)
class Reports:
    """Each person's report, made unbiased for their answer, and the noise that it holds."""

    values: Array  # NaN for a refusal
    added_variances: Array  # 0 for a refusal
    epsilons: Array | None  # None if the answers' range is unknown
    noise: Noise

    @classmethod
    def of(cls, table: Table, data: ModelData, settings: Settings) -> "Reports":
        assert settings.reports is not None
        sent, refused = data.answers, np.isnan(data.answers)
        if refused.all():
            raise InputError(f'Every answer in "{data.answer_name}" is blank, so nobody reported.')
        levels = [
            np.where(refused, 0.0, data.extra[value] if isinstance(value, str) else value)
            for value in settings.reports.noise.values()
        ]
        if settings.reports.noise_sd is None:
            flips = Flips(levels[0], levels[-1])
            _require_information(flips, table, data, settings)
            values = flips.unbiased(sent)
            prevalence = float(np.nanmean(values).clip(0, 1))
            noise, added, epsilons = (
                NOISES["randomised_response"],
                flips.variance(prevalence),
                flips.epsilon,
            )
        else:
            values, added, epsilons = sent, levels[0] ** 2, None
            noise = settings.noise if settings.noise.additive else NOISES["gaussian"]
            if (span := settings.answer_range) is not None:
                epsilons = noise.epsilon(added, span[1] - span[0], settings.privacy.delta)
        return cls(
            values, added, None if epsilons is None else np.where(refused, 0, epsilons), noise
        )

    @property
    def refused(self) -> Flags:
        return np.isnan(self.values)

    def take(self, rows: Indices) -> "Reports":
        epsilons = None if self.epsilons is None else self.epsilons[rows]
        return Reports(self.values[rows], self.added_variances[rows], epsilons, self.noise)


def _require_information(flips: Flips, table: Table, data: ModelData, settings: Settings) -> None:
    """Refuse chances at which a yes is sent no more often for a yes than for a no."""
    assert settings.reports is not None
    totals, stated = np.asarray(flips.false_yes + flips.false_no), settings.reports.noise
    if not (faulty := totals >= 1).any():
        return
    columns = [value for value in stated.values() if isinstance(value, str)]
    place = f"{table.place(columns[0], data.source_rows[faulty])}: " if columns else ""
    found = totals[faulty][0]
    fault = (
        f"reports.flip_chance is {found / 2:g}, but must be below ½"
        if len(stated) == 1
        else f"reports.false_yes and reports.false_no add up to {found:g}, but must stay below 1"
    )
    raise InputError(
        f"{place}{fault}: there a report says nothing of the answer. Give the chance of sending "
        "the wrong answer, with 25% as 0.25. Leave the report blank for someone who told nothing."
    )
