"""People who add noise and claim none: intervals fall short, and HC3 repairs them."""

from _studies import CHANCE, LEVEL, claim_agreement, draw, errors_from, frame_coverage, studied
from experiment import Experiment, main

SHARE = "violations.understating_share"


def run(experiment: Experiment) -> None:
    settings = {
        "study.replicates": experiment.size(20_000, small=2000),
        "study.fit": ["gls", "ols"],
        f"sweep.{SHARE}": experiment.size([0, 0.05, 0.1, 0.2, 0.4, 0.7, 1], small=[0, 0.2]),
    }
    _, results = studied(experiment, settings)
    gls, ols = (results[results.estimator == name] for name in ("gls", "ols"))
    fifth, unweighted = gls[gls[SHARE] == 0.2], ols[ols[SHARE] == 0.2]
    honest = results[results[SHARE] == 0]
    claim_agreement(experiment, "True declarations give 95% coverage", honest, "coverage", LEVEL)
    claim_agreement(experiment, "False declarations bias nothing", results, "bias", 0)
    claim_agreement(
        experiment, "Coverage follows its closed form", results, "coverage", results.exact_coverage
    )
    experiment.claim(
        "When a fifth claim no noise, GLS's intervals fall short",
        (errors_from(fifth, "coverage", LEVEL) < -CHANCE).all(),
        f"they cover {fifth.coverage.min():.1%} to {fifth.coverage.max():.1%}",
    )
    miss = (results.hc3_coverage - LEVEL).abs() - CHANCE * results.hc3_coverage_mcse
    experiment.claim(
        "HC3 restores coverage to within a point, whatever the share",
        (miss < 0.01).all(),
        f"it covers {results.hc3_coverage.min():.1%} to {results.hc3_coverage.max():.1%}",
    )
    ratios = fifth.empirical_se.to_numpy() / unweighted.empirical_se.to_numpy()
    experiment.claim(
        "With a fifth of the weights false, GLS varies more than OLS",
        ratios.mean() > 1,
        f"its standard errors are {ratios.min():.2f} to {ratios.max():.2f} times as large",
    )

    left, right = experiment.panels(2)
    across = "share of people who claim to add no noise"
    gls, ols = (rows[rows.coefficient == "x1"] for rows in (gls, ols))
    left.plot(gls[SHARE], gls.exact_coverage, "k_", markersize=14, label="exact")
    draw(left, gls, SHARE, "coverage", "from declared precisions")
    draw(left, gls, SHARE, "hc3_coverage", "HC3")
    frame_coverage(left, across)
    left.set_title("GLS's intervals")
    draw(right, gls, SHARE, "empirical_se", "GLS")
    draw(right, ols, SHARE, "empirical_se", "OLS")
    draw(right, gls, SHARE, "reported_se", "what GLS reports")
    right.set(xlabel=across, ylabel="standard error of x1", title="The same reports, fitted twice")


if __name__ == "__main__":
    main(run)
