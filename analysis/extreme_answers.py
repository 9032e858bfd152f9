"""People with extreme answers add more noise: GLS then shrinks the slopes, and OLS does not."""

import numpy as np

from _studies import CHANCE, LEVEL, claim_agreement, draw, errors_from, frame_coverage, studied
from experiment import Experiment, main

CARE = "violations.extreme_sensitivity"


def run(experiment: Experiment) -> None:
    settings = {
        "study.replicates": experiment.size(1500, small=150),
        "study.hc3": True,
        f"sweep.{CARE}": experiment.size([0, 0.25, 0.5, 1, 1.5, 2], small=[0, 2]),
    }
    _, results = studied(experiment, settings)
    gls, ols = (results[results.estimator == name] for name in ("gls", "ols"))
    slopes = gls[gls.coefficient != "Intercept"]
    worst = slopes[slopes[CARE] == 2]
    indifferent = gls[gls[CARE] == 0]
    claim_agreement(experiment, "If costs ignore answers, GLS is unbiased", indifferent, "bias", 0)
    experiment.claim(
        "GLS shrinks the slopes, the more so the more people care",
        (errors_from(worst, "bias", 0) < -CHANCE).all()
        and all((np.diff(own) < 0).all() for _, own in slopes.groupby("coefficient").bias),
        f"at a sensitivity of 2 they fall by {-(worst.bias / worst.truth).mean():.0%}",
    )
    experiment.claim(
        "Its intervals then miss more often than not, and so do HC3's",
        worst[["coverage", "hc3_coverage"]].max(axis=None) < 0.5,
        f"they cover {worst.coverage.mean():.1%} and {worst.hc3_coverage.mean():.1%}",
    )
    claim_agreement(experiment, "OLS on the same reports stays unbiased", ols, "bias", 0)
    claim_agreement(experiment, "OLS keeps 95% coverage", ols, "coverage", LEVEL)

    left, middle, right = experiment.panels(3)
    across = "how much more people with extreme answers care"
    for name, rows in results[results.coefficient == "x1"].groupby("estimator"):
        for axes, measure in ((left, "bias"), (middle, "coverage"), (right, "rmse")):
            draw(axes, rows, CARE, measure, name.upper())
    draw(middle, slopes[slopes.coefficient == "x1"], CARE, "hc3_coverage", "GLS with HC3")
    frame_coverage(middle, across)
    middle.set_title("Coverage")
    left.set(xlabel=across, ylabel="bias of x1, whose truth is 1", title="Bias")
    right.set(xlabel=across, ylabel="RMSE of x1", title="Error")


if __name__ == "__main__":
    main(run)
