"""The Taylor variance, resampling, and the planning formulas that rest on them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import noisegame as ng
from noisegame._game import DesignMatrix
from noisegame._inference import Fit, Pilot, SurveyDesign

TABLE = pd.read_csv(Path(__file__).parents[1] / "reference" / "fielded.csv")
X = np.column_stack([np.ones(len(TABLE)), TABLE["age"], TABLE["night"]])
W, Y = TABLE["weight"].to_numpy(), TABLE["drinks"].to_numpy(float)
DESIGN = SurveyDesign.of(len(X), weights=W, strata=TABLE["stratum"], clusters=TABLE["village"])
PRECISIONS = np.random.default_rng(0).uniform(0.01, 1 / 7, len(X))


def game_of(features=X, **keys):
    return ng.Game(features, cost=ng.PowerCost(), inherent_variance=7.0, **keys)


def taylor_by_groups(influences, strata=TABLE["stratum"], clusters=TABLE["village"]):
    totals = pd.DataFrame(influences).groupby([strata, clusters]).sum()
    return sum(len(each) * each.cov().to_numpy() for _, each in totals.groupby(level=0))


def residuals_of(answers, weights):
    root = np.sqrt(weights)
    return answers - X @ np.linalg.lstsq(X * root[:, None], answers * root)[0]


def test_labels_count_within_their_stratum():
    local = TABLE.groupby("stratum")["village"].rank(method="dense").map("v{:g}".format)
    design = SurveyDesign.of(len(X), strata=TABLE["stratum"], clusters=local)
    influences = X * Y[:, None]
    assert_allclose(design.taylor(influences.T), taylor_by_groups(influences))
    assert design.degrees_of_freedom == TABLE.groupby("stratum")["village"].nunique().sub(1).sum()


def test_counts_equal_repeated_rows():
    counts = np.arange(len(X)) % 3
    rows, strata = np.repeat(np.arange(len(X)), counts), TABLE["stratum"].to_numpy()
    design = SurveyDesign.of(len(X), strata=strata, counts=counts)
    expected = taylor_by_groups(X[rows], strata[rows], np.arange(len(rows)))
    assert_allclose(design.taylor(X.T * counts), expected, atol=1e-9)
    counted = Fit.of(game_of(counts=counts), "gls", PRECISIONS)
    repeated = Fit.of(game_of(X[rows]), "gls", PRECISIONS[rows])
    assert_allclose(counted.covariance(Y), repeated.covariance(Y[rows]))
    estimates = counted.estimates(Y)
    assert_allclose(counted.hc3_errors(Y, estimates), repeated.hc3_errors(Y[rows], estimates))
    assert counted.degrees_of_freedom == repeated.degrees_of_freedom


def test_a_contrast_gets_the_designs_error_in_each_replicate():
    fit = Fit.of(game_of(), "gls", PRECISIONS, DESIGN).with_contrasts(np.array([[0, 10, -1]]))
    reports = np.array([Y, Y[::-1]])
    errors = fit.robust_errors(reports, fit.estimates(reports))
    bread = np.linalg.inv(X.T * W * PRECISIONS @ X) @ [0, 10, -1]
    for report, error in zip(reports, errors[:, -1], strict=True):
        meat = taylor_by_groups(
            X * (W * PRECISIONS * residuals_of(report, W * PRECISIONS))[:, None]
        )
        assert error**2 == pytest.approx(bread @ meat @ bread)


@pytest.mark.parametrize("blurred", [False, True])
def test_a_pilot_meets_the_planning_formula(blurred):
    refused = (np.arange(len(X)) % 9 == 0) & blurred
    noise = np.where(refused, 0, 0.3 * blurred)
    trusted = W * PRECISIONS
    meat = taylor_by_groups(X * (trusted * residuals_of(Y, W * ~refused) * ~refused)[:, None])
    meat += X.T * trusted**2 * (1 / PRECISIONS - 7 - noise + 7 * refused) @ X
    bread = np.linalg.inv(X.T * trusted @ X)
    pilot = Pilot.of(DesignMatrix.of(X), np.where(refused, np.nan, Y), DESIGN, 7.0, noise)
    assert_allclose(pilot.covariance(game_of(counts=2.5), PRECISIONS), bread @ meat @ bread / 2.5)
    twice = np.tile(np.arange(len(X)), 2)
    copies = pilot.covariance(game_of(X[twice]), PRECISIONS[twice], twice)
    assert_allclose(copies, bread @ meat @ bread / 2)


def test_rows_split_by_how_they_play_vary_as_people_who_each_play_one_way():
    rng, ones = np.random.default_rng(2), np.ones((len(X), 1))
    design = SurveyDesign.of(len(X), clusters=TABLE["village"])
    pilot, share, precisions = (
        Pilot.of(DesignMatrix.of(ones), Y, design, 7.0),
        0.25,
        [1 / 7, 1 / 70],
    )
    drawn = [
        pilot.covariance(game_of(ones), np.where(rng.random(len(X)) < share, *precisions)).item()
        for _ in range(200)
    ]
    rows = np.tile(np.arange(len(X)), 2)
    split = game_of(ones[rows], counts=np.repeat([share, 1 - share], len(X)))
    covariance = pilot.covariance(split, np.repeat(precisions, len(X)), rows)
    assert covariance.item() == pytest.approx(np.mean(drawn), rel=0.04)


def test_a_pilot_with_more_noise_than_spread_leaves_only_the_new_noise():
    pilot = Pilot.of(DesignMatrix.of(X), Y, None, 7.0, np.full(len(X), 1e3))
    covariance = pilot.covariance(game_of(), np.full(len(X), 1 / 9))
    assert_allclose(covariance, 2 * np.linalg.inv(X.T @ X), rtol=1e-8)


@pytest.mark.parametrize("multiple", [1, 2])
def test_resampled_clusters_vary_by_the_taylor_variance(multiple):
    rng, clusters = np.random.default_rng(1), np.arange(120) % 12
    design = SurveyDesign.of(120, strata=clusters % 6, clusters=clusters)
    values = rng.normal(size=12)[clusters] + rng.normal(size=120)
    inflated = design.inflated(values)
    draws = [design.resample(rng, multiple) for _ in range(1500)]
    variance = np.var([inflated[rows].sum() for rows, _ in draws])
    assert variance == pytest.approx(multiple * design.taylor([values]).item(), rel=0.1)
    assert draws[0][1].degrees_of_freedom == 12 * multiple - 6


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"weights": np.array([1, -2.0, 1, 1])}, '"c"., line 3: the weight is -2'),
        ({"weights": np.zeros(4)}, "so is every other"),
        ({"strata": ["a", "a", "a", "b"]}, 'line 5: the stratum "b" has only one person'),
        ({"strata": [1, 1, 2, 2], "clusters": [1, 2, 1, 1]}, '"2" has only one cluster.*Merge'),
        ({"clusters": [7, 7, 7, 7]}, "one cluster"),
        ({"clusters": [1, np.nan, 2, 2]}, "line 3 is blank"),
    ],
)
def test_a_design_without_a_variance_is_refused_with_the_place(columns, message):
    with pytest.raises(ng.InputError, match=message):
        SurveyDesign.of(4, **columns, names=dict.fromkeys(columns, "c"), source_rows=range(2, 6))
