"""How often `fit`'s intervals cover, for each design, link and kind of disobedience."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.ticker import PercentFormatter
from scipy.special import ndtr, stdtrit

from _studies import CHANCE
from experiment import Experiment, main
from noisegame._game import DesignMatrix
from noisegame._inference import LINKS, Inference, SurveyDesign, arms_check, fit_curve, fit_reports
from noisegame._privacy import DISOBEDIENCE, RESPONSE_DESIGNS

PEOPLE, CLUSTERS, CORRELATION = 2000, 80, 0.1
ASSUMED_SHARE, ESTIMATED_SHARE = 0.1, 0.25
BETAS = {"linear": [0.35, 0.15], "logit": [-0.4, 1.0], "prevalence": [0.6]}
ONE_ARM = {
    "warner": {"p": 0.8},
    "crosswise": {"p": 0.2},
    "triangular": {"p": 0.25},
    "unrelated": {"p": 0.7, "p_yes": 0.5},
    "forced": {"p_yes": 1 / 6, "p_no": 1 / 6},
}
TWO_ARMS = [
    ("triangular", "deny", {"p": (0.1, 0.7)}),
    ("crosswise", "say_no", {"p": (0.1, 0.9)}),
    ("forced", "random", {"p_yes": (0.6, 0.0), "p_no": (0.0, 0.6)}),
]


class Setting(NamedTuple):
    design: str
    kind: str | None
    chances: dict  # a pair makes two arms, from which the share is estimated
    model: str
    clustered: bool

    @property
    def estimated(self) -> bool:
        return any(map(np.ndim, self.chances.values()))


def settings() -> Iterator[Setting]:
    for design, kind, *rest in product(ONE_ARM, [None, *DISOBEDIENCE], LINKS, (False, True)):
        yield Setting(design, kind, ONE_ARM[design], *rest)
    for arms, *rest in product(TWO_ARMS, ("prevalence", "logit"), (False, True)):
        yield Setting(*arms, *rest)


def coverage(rng: np.random.Generator, setting: Setting, replicates: int) -> pd.Series:
    """Field a setting again and again. With clusters, people in one tend to share the trait."""
    beta, cluster = np.array(BETAS[setting.model]), np.arange(PEOPLE) * CLUSTERS // PEOPLE
    x = DesignMatrix.of(np.vander(rng.uniform(-1.5, 1.5, PEOPLE), len(beta), increasing=True))
    link = LINKS.get(setting.model, LINKS["linear"])
    chances = {key: np.resize(value, PEOPLE) for key, value in setting.chances.items()}
    designed = true = RESPONSE_DESIGNS[setting.design].flips(chances)
    share, kind = (ESTIMATED_SHARE if setting.estimated else ASSUMED_SHARE), None
    if setting.kind:
        kind = DISOBEDIENCE[setting.kind]
        true = kind.flips(designed, share)
    rho, design = CORRELATION * setting.clustered, None
    if setting.clustered:
        design = SurveyDesign.of(PEOPLE, clusters=cluster)
    latent = rng.normal(0, np.sqrt(rho), (replicates, CLUSTERS))[:, cluster]
    traits = ndtr(rng.normal(latent, np.sqrt(1 - rho))) < link.mean(x.features @ beta)
    flips = designed if setting.estimated else true
    reports = flips.unbiased(1.0 * (rng.random(traits.shape) < true.chance_of_one(traits)))
    variance, names = ("design" if design else "hc3"), ["intercept", "slope"][: len(beta)]
    if setting.model == "linear":
        fit = fit_reports(x, reports[0], flips.variance(beta[0]), design).ols
        low, high = Inference(fit, variance, 0.05, True, flips).of(reports).interval()
        return pd.Series(np.mean((low < beta) & (beta < high), axis=0), names)
    truth, hits = np.append(beta, [share] * setting.estimated), []
    for values in reports:
        estimated = kind if setting.estimated else None
        fit = fit_curve(x, values, LINKS["logit"], flips, disobedience=estimated, design=design)
        found, gradients = fit.parameters.copy(), np.eye(len(truth))
        if setting.model == "prevalence":
            found[0], gradients[0, 0] = fit.point.curve.yes[0], fit.point.curve.slope[0]
        mu, nu = fit.correction(gradients, variance)
        reach = np.sqrt(fit.variances(gradients, variance) / mu) * stdtrit(nu, 0.975)
        hits.append(np.abs(found - truth) < reach)  # no interval counts as a miss
    return pd.Series(np.mean(hits, axis=0), [*names, "share"][: len(truth)])


def false_alarms(rng: np.random.Generator, replicates: int) -> float:
    """Return how often two crosswise arms are said to disagree, when everyone obeys."""
    x = DesignMatrix.of(np.vander(rng.uniform(-1.5, 1.5, PEOPLE), 2, increasing=True))
    flips, fired = RESPONSE_DESIGNS["crosswise"].flips({"p": np.resize([0.2, 0.8], PEOPLE)}), 0
    ones = flips.chance_of_one(LINKS["logit"].mean(x.features @ BETAS["logit"]))
    for _ in range(replicates):
        fit = fit_curve(x, flips.unbiased(1.0 * (rng.random(PEOPLE) < ones)), LINKS["logit"], flips)
        fired += arms_check(flips, *fit.tangents(), fit.heard, fit.design) < 0.05
    return fired / replicates


def run(experiment: Experiment) -> None:
    replicates, rng = experiment.size(2000, small=20), experiment.rng
    table = pd.DataFrame(
        each._asdict()
        | {"share": "estimated" if each.estimated else "known", "of": of, "covers": v}
        for each in settings()
        for of, v in coverage(rng, each, replicates).items()
    )
    experiment.table(table)
    # A small run cannot tell 93% from 95%, so it is allowed its Monte Carlo error.
    slack = max(0.02, (CHANCE + 2 * experiment.small) * np.sqrt(0.05 * 0.95 / replicates))
    for share, rows in table.groupby("share")["covers"]:
        experiment.claim(
            f"With the share {share}, 95% intervals cover 93 to 97% of the time",
            ((rows - 0.95).abs() <= slack).all(),
            f"{rows.min():.1%} to {rows.max():.1%} in {replicates:,} surveys",
        )
    alarms = false_alarms(rng, replicates)
    experiment.claim(
        "Arms that obey are said to disagree about 5% of the time",
        abs(alarms - 0.05) <= slack,
        f"{alarms:.1%}",
    )
    (axes,) = experiment.panels(1)
    sns.stripplot(table, x="covers", y="model", hue="share", dodge=True, ax=axes)
    axes.axvline(0.95, color="grey", linestyle=":")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set_title("Coverage of each interval")


if __name__ == "__main__":
    main(run)
