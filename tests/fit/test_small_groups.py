"""Intervals for a coefficient that few people inform."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import noisegame as ng

pytestmark = pytest.mark.filterwarnings("ignore::noisegame.NoisegameWarning")


def table(few, people=400):
    rng = np.random.default_rng(few)
    return pd.DataFrame({"y": rng.normal(size=people), "g": (np.arange(people) < few) * 1})


@pytest.mark.parametrize("few", [2, 3, 5, 12])
def test_a_small_groups_mean_has_its_own_t_interval(few):
    frame = table(few)
    result = ng.fit("y ~ 0 + C(g)", data=frame, noise_sd=0.5)
    own = stats.ttest_1samp(frame["y"][:few], 0).confidence_interval()
    assert result.conf_int().iloc[1].tolist() == pytest.approx(own)
    assert result.coefficients["degrees_of_freedom"].iloc[1] == pytest.approx(few - 1)


def test_totals_are_corrected_as_their_people_are():
    totals = table(3, 60).assign(n=[1, 2, 3] * 20)
    people = totals.loc[totals.index.repeat(totals["n"])]
    counted = ng.fit("y ~ g", data=totals, counts="n", noise_sd=0.5).conf_int()
    pd.testing.assert_frame_equal(counted, ng.fit("y ~ g", data=people, noise_sd=0.5).conf_int())


def test_larger_groups_keep_the_usual_interval():
    usual = smf.ols("y ~ g", table(40)).fit(cov_type="HC3", use_t=True).conf_int()
    assert ng.fit("y ~ g", data=table(40), noise_sd=0.5).conf_int().to_numpy() == pytest.approx(
        usual.to_numpy()
    )
