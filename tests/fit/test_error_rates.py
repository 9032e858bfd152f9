"""Quick forms of the simulations in analysis/fitted_reports.py."""

import numpy as np
import pytest

from fitted_reports import CHECKS, SETTINGS, checks_fire, rates, violating_surveys


@pytest.mark.parametrize(("answers", "setting"), SETTINGS)
def test_intervals_cover_and_checks_are_quiet_when_nothing_is_wrong(answers, setting):
    measured = rates(np.random.default_rng(0), answers, setting, 200)
    assert measured.filter(regex="^[go]ls").mean() == pytest.approx(0.95, abs=0.03)
    assert measured[list(CHECKS.values())].between(0.01, 0.1).all()


@pytest.mark.parametrize(("name", "check"), CHECKS.items())
def test_each_check_fires_on_its_violation(name, check):
    surveys = violating_surveys(np.random.default_rng(0), name, 2000, 20)
    assert np.mean([checks_fire(fitted)[check] for fitted in surveys]) > 0.9
