"""What is true, and how an answer is drawn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from noisegame._common import Array, InputError
from noisegame._simulation import AnswerKind
from noisegame._survey.population import Population, by_coefficient

# Residuals this small beside the answers are rounding error.
_PERFECT_FIT = 1e-12


@dataclass(frozen=True, kw_only=True)
class Answers:
    """The kind of answer and where it comes from. What is not stated is the table's own."""

    kind: AnswerKind
    kind_stated: bool = False
    origin: Literal["model", "table", "resample"] = "model"
    stated_beta: Sequence[float] | Mapping[str, float] | None = None
    stated_variance: float | None = None
    # With no table to fit:
    assumed_beta: Sequence[float] = ()
    assumed_variance: float = 1.0

    @property
    def drawn(self) -> bool:
        """Whether answers come from the model, and not from the table."""
        return self.origin == "model"

    def beta(self, population: Population) -> Array:
        """Return the true coefficients."""
        names, stated = population.coefficient_names, self.stated_beta
        if isinstance(stated, Sequence):
            if len(stated) != len(names):
                raise InputError(
                    f"data.beta has {len(stated)} values for {len(names)} coefficients. "
                    f"Give one for each of: {', '.join(names)}."
                )
            return np.array(stated)
        if population.reports is not None:
            beta = population.fitted.beta
        elif population.table_answers is not None:
            beta = table_fit(population)
        else:
            beta = np.array(self.assumed_beta) if self.assumed_beta else np.ones(len(names))
        return by_coefficient(stated or {}, names, beta, "data.beta")

    def inherent_variance(self, population: Population, beta: Array) -> float:
        """Return σ²."""
        if self.stated_variance is not None:
            return self.stated_variance
        if population.table_answers is not None:
            return _residual_variance(population)
        if population.reports is not None:
            variance = population.fitted.inherent_variance
            cause = "The declared noise accounts for all the spread of the reports"
        elif self.kind.equal_variances:
            return self.assumed_variance
        else:
            own = self.kind.variances(population.features @ beta, self.assumed_variance)
            variance = float(np.average(own, weights=population.row_counts))
            cause = "Under data.beta nobody's chance of a yes lies between 0 and 1"
        if not variance:
            raise InputError(
                f"{cause}, so no inherent variance is left. Check that, or set "
                "data.inherent_variance."
            )
        return variance


def table_fit(population: Population) -> Array:
    """Return the least-squares fit to the honest answers, under the counts and sampling weights."""
    design, weights = population.survey_design, population.counts
    if design is not None and design.weights is not None:
        weights = weights * design.weights
    return population.design.weighted(weights).least_squares(
        population.table_answers * np.sqrt(weights)
    )


def _residual_variance(population: Population) -> float:
    basis, name = population.design.weighted(population.counts).rows, population.answer_name
    rows, coefficients = basis.shape
    with np.errstate(over="ignore", invalid="ignore"):
        answers = population.table_answers * np.sqrt(population.counts)
        residual = np.linalg.norm(answers - basis @ (basis.T @ answers))
        size = np.linalg.norm(answers)
    if not np.isfinite(size):
        raise InputError(f'The answers in "{name}" are too large. Rescale them.')
    if rows == coefficients or residual <= _PERFECT_FIT * size:
        raise InputError(
            f'The formula fits "{name}" perfectly, so the table shows no inherent variance. Set '
            "data.inherent_variance, or remove the features that give the answer away."
        )
    if (spare := population.headcount - coefficients) <= 0:
        raise InputError(
            f"data.counts adds up to {population.headcount:g} people, too few to show the inherent "
            "variance. Give numbers of people and not shares, or set data.inherent_variance."
        )
    return float(residual**2 / spare)
