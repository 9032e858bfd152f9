"""Quick forms of the simulations in analysis/fitted_reports.py and fitted_designs.py."""

import importlib
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture
def experiment(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "analysis")
    return importlib.import_module("fitted_reports")


@pytest.mark.parametrize("answers", ["numbers", "flips"])
@pytest.mark.parametrize("setting", ["unequal", "clustered"])
def test_intervals_cover_and_checks_are_quiet_when_nothing_is_wrong(experiment, answers, setting):
    measured = experiment.rates(np.random.default_rng(0), answers, setting, 200)
    assert measured.filter(regex="^[go]ls").mean() == pytest.approx(0.95, abs=0.03)
    assert measured[list(experiment.CHECKS.values())].between(0.01, 0.1).all()


@pytest.mark.parametrize("name", ["extreme_answers", "understated_noise"])
def test_each_check_fires_on_its_violation(experiment, name):
    surveys = experiment.violating_surveys(np.random.default_rng(0), name, 2000, 20)
    assert (
        np.mean([experiment.checks_fire(each)[experiment.CHECKS[name]] for each in surveys]) > 0.9
    )


@pytest.mark.parametrize(
    "name",
    [
        "chosen_noise",
        "noise_by_stratum",
        "rare_answer",
        "rare_answer_in_clusters",
        "three_treated_clusters",
        "three_large_treated_clusters",
        "subpopulation",
    ],
)
def test_the_headline_covers_in_hard_surveys(experiment, name):
    rng, survey = np.random.default_rng(0), getattr(experiment, name)
    assert np.mean([survey(rng) for _ in range(600)]) >= 0.93


def test_intervals_cover_for_each_design_link_and_kind(experiment):
    designs, rng = importlib.import_module("fitted_designs"), np.random.default_rng(0)
    found = {}
    for each in designs.settings():
        covers = designs.coverage(rng, each, 12).mean()
        for group in (each.design, each.kind, each.model, each.clustered, (each.estimated,)):
            found.setdefault(group, []).append(covers)
    assert {group: np.mean(each) for group, each in found.items()} == dict.fromkeys(
        found, pytest.approx(0.95, abs=0.04)
    )
    assert 0.01 <= designs.false_alarms(rng, 200) <= 0.1
