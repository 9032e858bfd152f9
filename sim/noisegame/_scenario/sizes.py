"""A scenario's people in another number, at the same cost scale."""

import math
from dataclasses import replace

import numpy as np

from noisegame._common import Indices, InputError, stream
from noisegame._inference import SurveyDesign
from noisegame._scenario.keys.settings import Settings
from noisegame._scenario.population import apportioned, assumed_population, synthetic_population
from noisegame._scenario.survey import Survey
from noisegame._scenario.truth import table_fit

MOST_FRESH = 100_000  # a larger synthetic population is these people in proportion


def of_size(baseline: Survey, people: float, settings: Settings) -> Survey:
    """Return so many people, whole or not: a synthetic population's own, or rows with counts."""
    if people == baseline.headcount:
        return baseline
    if (keys := settings.data.synthetic) is not None:
        drawn = min(max(math.ceil(people), len(baseline.beta)), MOST_FRESH)
        baseline = Survey.of(synthetic_population(keys, drawn, settings.seed), settings, baseline)
    return baseline.in_proportion(people)


def players(baseline: Survey, settings: Settings) -> Survey:
    """Return the `data.people` who play. They are whole people, unless the table's are not."""
    data = settings.data
    if data.assumed is not None:
        whole = assumed_population(data.assumed, data.people or baseline.people)
        return Survey.of(whole, settings, baseline)
    if data.people is None or data.people == baseline.headcount:
        return baseline
    if data.synthetic is not None:
        fresh = synthetic_population(data.synthetic, data.people, settings.seed)
        return Survey.of(fresh, settings, baseline)
    try:
        survey = _copied(baseline, data.people, settings.seed)
        # With the table's own answers, the truth is the fit to those that are given.
        return replace(survey, beta=table_fit(survey)) if data.answers == "table" else survey
    except InputError as error:
        raise InputError(
            f"data.people = {data.people} is too few of the table's {baseline.people} rows: "
            f"raise it. Among the rows drawn: {error}"
        ) from None


def copied_rows(available: int, people: int, seed: int) -> Indices:
    """Return `people` rows: whole copies of those available, then a seeded remainder."""
    copies, remainder = divmod(people, available)
    rest = np.sort(stream(seed, "remainder").permutation(available)[:remainder])
    return np.concatenate([np.tile(np.arange(available), copies), rest])


def _copied(baseline: Survey, people: int, seed: int) -> Survey:
    if not baseline.one_each:
        survey = baseline.in_proportion(people)
        whole = np.all(baseline.counts % 1 == 0)
        return survey.changed(counts=apportioned(np.asarray(survey.counts))) if whole else survey
    survey = baseline.take(copied_rows(baseline.people, people, seed))
    if (design := survey.sampling) is None:
        return survey
    clusters = design.clusters
    if clusters is not None:  # a larger survey has more clusters, and not larger ones
        clusters = clusters + np.arange(people) // baseline.people * baseline.people
    design = SurveyDesign.of(
        people, weights=design.weights, strata=design.strata, clusters=clusters
    )
    return replace(survey, sampling=design)
