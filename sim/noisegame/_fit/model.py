"""What every fitted model can say of any combination of its coefficients."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from noisegame._common import Array
from noisegame._game import reciprocal
from noisegame._inference import Correction, Link
from noisegame._privacy import Flips
from noisegame._survey import Reports, Survey


@dataclass(frozen=True, eq=False)
class Model(ABC):
    """`contrasts` have a row of weights on the coefficients for each estimate that is wanted."""

    survey: Survey
    alpha: float
    link: Link

    @property
    def reports(self) -> Reports:
        assert self.survey.population.reports is not None
        return self.survey.population.reports

    @property
    def names(self) -> list[str]:
        return list(self.survey.population.coefficient_names)

    @property
    def heard(self) -> Array:
        """How many people in each row reported."""
        return ~self.reports.refused * self.survey.population.row_counts.astype(float)

    @property
    def passes_over_reports(self) -> bool:
        """Whether each further interval takes a pass over all the reports."""
        return True

    @abstractmethod
    def values(self, contrasts: Array) -> Array: ...

    @abstractmethod
    def table(self, contrasts: Array, alpha: float) -> pd.DataFrame:
        """Return the estimate, se, low, high and p_value of each."""

    @abstractmethod
    def correction(self, contrasts: Array) -> Correction: ...

    @abstractmethod
    def findings(self, rows: list[str], contrasts: Array) -> tuple[pd.DataFrame, dict[str, Any]]:
        """Return the table of the coefficients and these further rows, and the summary's fields."""

    @abstractmethod
    def arms_agree(self) -> float | None:
        """Return the p-value of one prevalence in all of several assigned arms."""

    @abstractmethod
    def value_under(self, contrast: Array, values: Array, flips: Flips) -> float:
        """Return an estimate, if people had answered with these chances and so these `values`."""

    @abstractmethod
    def _covariance(self, contrasts: Array) -> Array:
        """Return it before any stated effect."""

    def covariance(self, contrasts: Array) -> Array:
        """Return the matrix whose diagonal is the squared errors of `table`."""
        plain = self._covariance(contrasts)
        errors = self.table(contrasts, self.alpha)["se"].to_numpy()
        factors = errors * np.sqrt(reciprocal(plain.diagonal()))
        return plain * np.outer(factors, factors)

    def _effect(self, own_shares: Array) -> Array:
        """Return the stated factor on variances, of which these shares are the answers' own."""
        sampling = self.survey.sampling
        return sampling.design_effect * (1 + (sampling.cluster_effect - 1) * own_shares)


def with_correction(frame: pd.DataFrame, correction: Correction) -> pd.DataFrame:
    """Return a table with the μ and ν of a design's intervals."""
    freedom = np.where(frame["se"].isna(), np.nan, correction.freedom)
    return frame.assign(variance_found=correction.found.clip(0), degrees_of_freedom=freedom)
