"""The true coefficients and the inherent variance: the scenario's, or else the table's own."""

import numpy as np

from noisegame._common import Array, InputError
from noisegame._scenario.keys.goal import by_coefficient
from noisegame._scenario.keys.settings import Settings
from noisegame._scenario.population import Population

# Residuals this small beside the answers are rounding error.
_PERFECT_FIT = 1e-12


def true_coefficients(population: Population, settings: Settings) -> Array:
    """Return β."""
    names, stated = population.coefficient_names, settings.data.beta
    if isinstance(stated, list):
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
        beta = np.array(settings.assumed_beta) if settings.data.assumed else np.ones(len(names))
    return by_coefficient(stated or {}, names, beta, "data.beta")


def table_fit(population: Population) -> Array:
    """Return the least-squares fit to the honest answers, under the counts and sampling weights."""
    sampling, weights = population.sampling, population.counts
    if sampling is not None and sampling.weights is not None:
        weights = weights * sampling.weights
    return population.design.weighted(weights).least_squares(
        population.table_answers * np.sqrt(weights)
    )


def inherent_variance(population: Population, beta: Array, settings: Settings) -> float:
    """Return σ²."""
    data = settings.data
    if data.inherent_variance is not None:
        return data.inherent_variance
    if population.table_answers is not None:
        return _residual_variance(population)
    if population.reports is not None:
        variance = population.fitted.inherent_variance
        cause = "The declared noise accounts for all the spread of the reports"
    elif settings.yes_no:
        counts = np.broadcast_to(population.counts, population.people)
        variance = float(np.average(bernoulli_variances(population, beta), weights=counts))
        cause = "Under data.beta nobody's chance of a yes lies between 0 and 1"
    else:
        return data.assumed.sd**2 if data.assumed and data.assumed.sd else 1.0
    if not variance:
        raise InputError(
            f"{cause}, so no inherent variance is left. Check that, or set data.inherent_variance."
        )
    return variance


def bernoulli_variances(population: Population, beta: Array) -> Array:
    """Return p(1 − p) for each row's chance p of a yes."""
    chances = (population.features @ beta).clip(0, 1)
    return chances * (1 - chances)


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
