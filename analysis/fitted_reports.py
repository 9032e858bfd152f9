"""Fitting real reports: how often the intervals cover, and how often the two checks fire."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.ticker import PercentFormatter

import noisegame as ng
from _studies import CHANCE
from experiment import Experiment, main
from noisegame._game import DesignMatrix
from noisegame._inference import (
    FittedReports,
    Inference,
    SurveyDesign,
    declared_noise_check,
    fit_reports,
    selection_check,
)
from noisegame._privacy import Flips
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
        low, high = Inference(fit, "design").of(fitted.values).interval()
        covered |= {f"{name}_{j}": hit for j, hit in enumerate((low <= BETA) & (high >= BETA))}
    return covered


def rates(rng: np.random.Generator, answers: str, setting: str, replicates: int) -> pd.Series:
    """Return how often each interval covers, and each check fires."""
    surveys = (truthful_survey(rng, answers, setting) for _ in range(replicates))
    return pd.DataFrame(intervals_cover(each) | checks_fire(each) for each in surveys).mean()


def covers(
    truth: float,
    features: np.ndarray,
    values: np.ndarray,
    design: SurveyDesign | None = None,
    flips: Flips | None = None,
) -> bool:
    """Whether the headline's interval for the last coefficient holds the truth."""
    added = np.zeros(len(values)) if flips is None else flips.variance(truth)
    fit = fit_reports(DesignMatrix.of(features), values, added, design).headline
    low, high = Inference(fit, "design", yes_no=bool(flips), flips=flips).of(values).interval()
    return low[-1] <= truth <= high[-1]


def prevalence_covered(
    rng: np.random.Generator,
    truth: float,
    answers: np.ndarray,
    chances: np.ndarray | float,
    design: SurveyDesign | None = None,
) -> bool:
    flips, people = Flips(chances, chances), len(answers)
    values = flips.unbiased(answers ^ (rng.random(people) < chances))
    return covers(truth, np.ones((people, 1)), values, design, flips)


def chosen_noise(rng: np.random.Generator) -> bool:
    """70% of those who would say yes, and half of the rest, pick the higher flip chance."""
    answers = rng.random(500) < 0.2
    chances = np.where(rng.random(500) < np.where(answers, 0.7, 0.5), 0.35, 0.1)
    return prevalence_covered(rng, 0.2, answers, chances)


def noise_by_stratum(rng: np.random.Generator) -> bool:
    stratum = np.arange(600) % 2
    design = SurveyDesign.of(600, weights=1.0 + stratum, strata=stratum)
    answers = rng.random(600) < 0.1 + 0.3 * stratum
    return prevalence_covered(rng, 0.3, answers, 0.1 + 0.25 * stratum, design)


def rare_answer(rng: np.random.Generator) -> bool:
    return prevalence_covered(rng, 0.02, rng.random(96) < 0.02, 0.0)


def rare_answer_in_clusters(rng: np.random.Generator) -> bool:
    cluster = np.arange(300) % 15
    design = SurveyDesign.of(300, weights=rng.uniform(1, 3, 300), clusters=cluster)
    answers = rng.random(300) < rng.beta(0.95, 18.05, 15)[cluster]
    return prevalence_covered(rng, 0.05, answers, 0.0, design)


def three_treated_clusters(rng: np.random.Generator, sizes: tuple[int, int] = (20, 20)) -> bool:
    cluster = np.repeat(np.arange(40), np.repeat(sizes, [3, 37]))
    values = rng.normal(0, 1, 40)[cluster] + rng.normal(0, 3, len(cluster))
    features = np.column_stack([np.ones(len(cluster)), cluster < 3])
    return covers(0, features, values, SurveyDesign.of(len(cluster), clusters=cluster))


def three_large_treated_clusters(rng: np.random.Generator) -> bool:
    return three_treated_clusters(rng, (100, 10))


def subpopulation(rng: np.random.Generator) -> bool:
    """It is found in 6 of the 16 clusters."""
    cluster, others = np.arange(90) % 6, np.arange(6, 16)
    outside = {"counts": np.ones(10), "strata": others % 4, "clusters": others}
    design = SurveyDesign.of(90, strata=cluster % 4, clusters=cluster, others=outside)
    return covers(0, np.ones((90, 1)), rng.normal(rng.normal(0, 1, 6)[cluster], 3), design)


HARD_SURVEYS = [
    chosen_noise,
    noise_by_stratum,
    rare_answer,
    rare_answer_in_clusters,
    three_treated_clusters,
    three_large_treated_clusters,
    subpopulation,
]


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
    hard = pd.Series(
        {
            each.__name__: np.mean([each(rng) for _ in range(min(replicates, 2000))])
            for each in HARD_SURVEYS
        }
    )
    experiment.table(hard.rename_axis("survey").reset_index(name="coverage"), "hard_surveys")
    experiment.claim(
        "The headline's interval covers at least 93% of the time in each hard survey",
        (hard >= 0.94 - slack).all(),
        f"{hard.min():.1%} to {hard.max():.1%}",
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
