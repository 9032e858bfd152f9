"""Costs from evidence: the scales at which what people chose in a pilot is the equilibrium.

Between the bounds, scaleᵢ·c′(λᵢ) = gᵢ, where c is the cost at scale 1 and gᵢ = −∂f/∂λᵢ depends
only on the choices. At a bound this is an inequality, and the scale is put at its edge.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from noisegame._common import Array, Flags, InputError
from noisegame._game import Profile, problem_of
from noisegame._survey.costs import Evidence
from noisegame._survey.respondents import Respondents
from noisegame._tables import Table

_ROUNDING = 1e-3  # a table's precisions may pass the cap by this share
_AT_CAP = 1 - 1e-9
_NEXT_TO_NOTHING = 1e-6  # of the mean precision
# At the very edge, a linear cost would leave a person indifferent to all their choices.
_INSIDE_THE_EDGE = 1.001


@dataclass(frozen=True, eq=False)
class Choices:
    """What a pilot's people chose. `people` have unit cost scales."""

    people: Respondents
    evidence: Evidence
    table: Table

    @cached_property
    def kept(self) -> Array:
        """The share that each person kept. Choices that nobody can make are refused."""
        people, variance = self.people, self.people.inherent_variance
        with np.errstate(over="ignore"):
            if (reports := people.reports) is not None:
                kept = ~reports.refused * variance / (variance + reports.added_variances)
            elif self.evidence.of == "precision":
                kept = self._precisions() * variance
            else:
                kept = variance / (variance + people.columns[self._column] ** 2)
        return np.where(kept >= _AT_CAP, 1.0, kept)

    @property
    def opted_out(self) -> int:
        return round(self.people.contributors.total(self.kept == 0))

    @property
    def honest(self) -> int:
        return round(self.people.contributors.total(self.kept == 1))

    @property
    def among_many_equilibria(self) -> bool:
        """Whether more people are indifferent than the information has entries to pin them down."""
        indifferent = self._linear & (self.kept > 0) & (self.kept < 1)
        coefficients = len(self.people.beta)
        return indifferent.sum() > coefficients * (coefficients + 1) / 2

    def with_recovered_costs(self, shape_key: str) -> Respondents:
        """Return the people, each with their own scale."""
        problem, kept = problem_of(self.people.gls_game()), self.kept
        chosen = kept * problem.cap
        if (profile := Profile.of(problem, chosen)) is None:
            raise InputError(
                f"{self.table.place(self._column)}: so many people opted out that no "
                "estimate exists, and then their choices say nothing of their costs. Use fewer "
                "features, or set cost.mean_kept instead."
            )
        with np.errstate(all="ignore"):
            flat_at_zero = problem.costs.slope(np.zeros_like(chosen)) == 0
            judged = np.where((kept == 0) & flat_at_zero, _NEXT_TO_NOTHING * chosen.mean(), chosen)
            scales = profile.gains / problem.costs.slope(judged)
        scales[self._linear & (kept == 0)] *= _INSIDE_THE_EDGE
        scales[self._linear & (kept == 1)] /= _INSIDE_THE_EDGE
        matters = profile.gains > 0  # someone whose features are all zero moves no estimate
        if (faulty := matters & ~((scales > 0) & (scales < np.inf))).any():
            raise InputError(
                f"{self._place(faulty)}: the cost scale that explains this choice "
                f"is too extreme to compute with. Lower cost.{shape_key}."
            )
        scales = np.where(matters, scales, np.median(scales[matters]))
        return replace(self.people, contributors=self.people.contributors.with_costs_times(scales))

    def _precisions(self) -> Array:
        values, cap = self.people.columns[self._column], self.people.contributors.cap
        if (faulty := values > cap * (1 + _ROUNDING)).any():
            raise InputError(
                f"{self._place(faulty)}: the precision {values[faulty][0]:g} is above an honest "
                f"answer's, 1/inherent_variance = {cap:g}. Set data.inherent_variance to the value "
                f"that the pilot used (at most {1 / values.max():.6g}), or give the added noise "
                "with cost.chosen_noise_sd."
            )
        return values

    @cached_property
    def _linear(self) -> Flags:
        people = self.people.contributors
        with np.errstate(all="ignore"):
            return people.costs.curvature(np.full(len(people), people.cap)) == 0

    @property
    def _column(self) -> str:
        return self.evidence.column or self.people.answer_name

    def _place(self, who: Flags) -> str:
        assert self.people.source_rows is not None, "evidence comes from a table"
        return self.table.place(self._column, self.people.source_rows[who])
