"""Fitting real reports: how often the intervals cover, and how often the two checks fire."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.ticker import PercentFormatter
from scipy.special import stdtrit

import noisegame as ng
from _studies import CHANCE
from experiment import Experiment, main
from noisegame._game import DesignMatrix
from noisegame._inference import (
    FittedReports,
    SurveyDesign,
    declared_noise_check,
    fit_reports,
    selection_check,
)
from noisegame._scenario import resolve

PEOPLE, CLUSTERS, STRATA = 2000, 80, 4
BETA = np.array([0.25, 0.1, 0.2])
SETTINGS = list(product(["numbers", "flips"], ["plain", "unequal", "clustered"]))
CHECKS = {"extreme_answers": "noise_depends_on_answer", "understated_noise": "declared_noise_fits"}


def truthful_survey(rng: np.random.Generator, answers: str, setting: str) -> FittedReports:
    """Field a survey in which nothing is wrong.

    With "unequal", one arm's answers vary more and it also adds more noise. "clustered" adds
    weights, strata, and clusters that share an effect and an arm.
    """
    cluster = np.arange(PEOPLE) % CLUSTERS
    unit = cluster if setting == "clustered" else np.arange(PEOPLE)
    arm = (rng.random(PEOPLE) < 0.5)[unit]
    features = np.column_stack([np.ones(PEOPLE), rng.uniform(-1, 1, PEOPLE), arm])
    means, design = features @ BETA, None
    if setting == "clustered":
        means += rng.uniform(-0.15, 0.15, CLUSTERS)[cluster] * (1 if answers == "flips" else 4)
        weights = rng.uniform(1, 3, PEOPLE)
        design = SurveyDesign.of(PEOPLE, weights=weights, strata=cluster % STRATA, clusters=cluster)
    wider = arm & (setting != "plain")
    level = rng.integers(3, size=PEOPLE) + wider
    if answers == "numbers":
        added = np.array([0, 1, 4, 9.0])[level]
        values = rng.normal(means, 1.0 + wider) + rng.normal(0, np.sqrt(added))
    else:
        chance = np.array([0.05, 0.15, 0.25, 0.35])[level]
        sent = (rng.random(PEOPLE) < means) ^ (rng.random(PEOPLE) < chance)
        values = (sent - chance) / (1 - 2 * chance)
        added = chance * (1 - chance) / (1 - 2 * chance) ** 2
    return fit_reports(DesignMatrix.of(features), values, added, design)


def violating_surveys(
    rng: np.random.Generator, name: str, people: int, replicates: int
) -> Iterator[FittedReports]:
    """Field a built-in scenario whose people break an assumption."""
    scenario = resolve(ng.Scenario.load(name, settings={"data.synthetic.size": people}))
    game, violations, survey = (
        scenario.survey.game,
        scenario.survey.play.violations,
        scenario.survey.players,
    )
    variance = game.inherent_variance
    for _ in range(replicates):
        answers = rng.normal(game.features @ survey.beta, np.sqrt(variance))
        precisions = violations.game_given(game, answers).equilibrium().precisions
        reports = rng.normal(answers, np.sqrt((1 / precisions - variance).clip(0)))
        declared = 1 / violations.declared(precisions, variance) - variance
        yield fit_reports(survey.design, reports, declared.clip(0))


def checks_fire(fitted: FittedReports) -> dict[str, bool]:
    return {
        "noise_depends_on_answer": selection_check(fitted) < 0.05,
        "declared_noise_fits": declared_noise_check(fitted).p_value < 0.05,
    }


def intervals_cover(fitted: FittedReports) -> dict[str, bool]:
    covered = {}
    for name, fit in {"gls": fitted.gls, "ols": fitted.ols}.items():
        estimates = fit.estimates(fitted.values)
        reach = stdtrit(fit.degrees_of_freedom, 0.975) * fit.robust_errors(fitted.values, estimates)
        covered |= {f"{name}_{j}": hit for j, hit in enumerate(abs(estimates - BETA) <= reach)}
    return covered


def rates(rng: np.random.Generator, answers: str, setting: str, replicates: int) -> pd.Series:
    """Return how often each interval covers, and each check fires."""
    surveys = (truthful_survey(rng, answers, setting) for _ in range(replicates))
    return pd.DataFrame(intervals_cover(each) | checks_fire(each) for each in surveys).mean()


def run(experiment: Experiment) -> None:
    replicates, rng = experiment.size(10_000, small=100), experiment.rng
    table = pd.DataFrame({", ".join(each): rates(rng, *each, replicates) for each in SETTINGS}).T
    experiment.table(table.reset_index(names="setting"))
    coverage, alarms = table.filter(regex="^[go]ls"), table[list(CHECKS.values())]
    # A small run cannot tell 94% from 95%, so it is allowed its Monte Carlo error.
    slack = max(0.01, CHANCE * np.sqrt(0.05 * 0.95 / replicates))
    experiment.claim(
        "95% intervals cover 94 to 96% of the time",
        ((coverage - 0.95).abs() <= slack).all(axis=None),
        f"{coverage.min(axis=None):.1%} to {coverage.max(axis=None):.1%} in {replicates:,} surveys",
    )
    experiment.claim(
        "Each check fires about 5% of the time when nothing is wrong",
        ((alarms - 0.05).abs() <= 1.5 * slack).all(axis=None),
        f"{alarms.min(axis=None):.1%} to {alarms.max(axis=None):.1%}",
    )
    power = pd.DataFrame(
        {"scenario": name, "people": people, "fires": checks_fire(fitted)[check]}
        for (name, check), people in product(
            CHECKS.items(), experiment.size([500, PEOPLE], small=[PEOPLE])
        )
        for fitted in violating_surveys(rng, name, people, experiment.size(1000, small=20))
    )
    power = power.groupby(["scenario", "people"], as_index=False).mean()
    experiment.table(power, "power")
    experiment.claim(
        "Each check fires over 90% of the time on its built-in violation",
        (power["fires"] > 0.9).all(),
        "; ".join(
            f"{row.fires:.1%} for {row.scenario} with {row.people:,}" for row in power.itertuples()
        ),
    )
    panels = experiment.panels(2)
    titles = ("Coverage of each interval", "False alarms of each check")
    for axes, shares, aim, title in zip(
        panels, (coverage, alarms), (0.95, 0.05), titles, strict=True
    ):
        sns.stripplot(shares.T, orient="h", jitter=False, color="C0", ax=axes)
        axes.axvline(aim, color="grey", linestyle=":")
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.set_title(title)


if __name__ == "__main__":
    main(run)
