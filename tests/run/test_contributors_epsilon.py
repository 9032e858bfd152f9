"""What a [privacy] section adds to `run` and `study`."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import noisegame as ng
from caveat_codes import caveat, codes

TABLE = pd.DataFrame(
    {
        "x": np.tile([-1.0, 0, 1], 4),
        "y": [1, 3, 7, 2, 5, 6, 2, 4, 4, 3, 3, 7],
        "worry": np.linspace(1, 2, 12),
    }
).assign(copy=lambda table: table["y"])


def survey(formula="y ~ x", **settings):
    keys = {
        "data.answers": "table",
        "cost.mean_kept": 0.1,
        "contributors.criterion": "prediction",
        "privacy.answer_range": [1, 7],
        "study.replicates": 100,
    }
    changes = {key.replace("__", "."): value for key, value in settings.items()}
    return ng.Scenario.from_frame(TABLE, formula=formula, settings=keys).with_settings(changes)


def gaussian_delta(mu, epsilon):
    cdf = stats.norm.cdf
    return cdf(mu / 2 - epsilon / mu) - np.exp(epsilon) * cdf(-mu / 2 - epsilon / mu)


def noise_by_round(result):
    history = result.people_history
    added = 1 / history["precision"].to_numpy() - result.summary["inherent_variance"]
    return np.sqrt(added).reshape(result.summary["rounds"], len(TABLE))


@pytest.mark.parametrize("engine", ["agents", "arrays"])
def test_laplace_epsilons_add_up_over_the_rounds(engine):
    result = ng.run(
        survey(contributors__noise="laplace", dynamics__record_people=True, dynamics__engine=engine)
    )
    each = np.sqrt(2) * 6 / noise_by_round(result)
    assert len(each) > 2
    assert result.people["epsilon"].tolist() == pytest.approx(each[-1])
    assert result.people["epsilon_all_rounds"].tolist() == pytest.approx(each.sum(axis=0))
    assert (result.people["delta"] == 0).all()
    assert (result.people["rounds_reported"] == len(each)).all()
    assert result.summary["privacy"]["one_report"] == pytest.approx(
        {"median_epsilon": np.median(each[-1]), "largest_epsilon": max(each[-1]), "unprotected": 0}
    )


def test_gaussian_guarantees_compose_in_squares_and_reach_the_files(tmp_path):
    result = ng.run(survey(privacy__delta=1e-4, dynamics__record_people=True))
    mus = 6 / noise_by_round(result)
    people = pd.read_csv(result.save(tmp_path) / "people.csv")
    for column, mu in [("epsilon", mus[-1]), ("epsilon_all_rounds", np.hypot.reduce(mus))]:
        assert gaussian_delta(mu, people[column].to_numpy()) == pytest.approx(1e-4)
    page = (tmp_path / "report.html").read_text()
    assert all(words in page for words in ("What the noise buys", "δ = 0.0001", "OpenDP"))
    assert "privacy" in result.figures()


def test_without_the_section_there_is_no_epsilon():
    result = ng.run(survey(privacy__answer_range=None))
    assert result.summary["privacy"] is None
    assert "epsilon" not in result.people


def test_people_who_add_no_noise_have_no_guarantee():
    result = ng.run(survey(policy__honest_share=0.25))
    assert (np.isinf(result.people["epsilon"]) == (result.people["kept"] == 1)).all()
    assert result.summary["privacy"]["one_report"]["unprotected"] == 3
    assert "3 people" in caveat(result, "unprotected_people")


def test_people_who_opt_out_spend_nothing():
    people = ng.run(survey(cost__exponent=1, cost__spread=0.5)).people
    assert (people["precision"] == 0).any()
    assert ((people["epsilon"] == 0) == (people["precision"] == 0)).all()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"violations__extreme_sensitivity": 0.5}, "extreme_sensitivity"),
        ({"cost__scale": "y"}, "cost.scale"),
        ({"cost__scale": "copy"}, "cost.scale"),
        ({"cost__scale": "y", "formula": "sqrt(y) ~ x"}, "cost.scale"),
        ({"contributors__noise": "uniform"}, "uniform noise is bounded"),
    ],
)
def test_a_guarantee_that_does_not_hold_is_not_given(settings, cause):
    result = ng.run(survey(**settings))
    assert np.isinf(result.people[["epsilon", "epsilon_all_rounds"]]).all(axis=None)
    assert cause in result.summary["privacy"]["fails_because"]
    assert cause in caveat(result, "no_guarantee")


def test_a_column_of_costs_is_named_as_an_assumption():
    result = ng.run(survey(cost__scale="worry"))
    assert result.summary["privacy"]["assumed_public"] == ["worry"]
    assert '"worry"' in caveat(result, "assumed_public")
    drawn = ng.run(survey(cost__scale="worry", data__answers="model"))
    assert drawn.summary["privacy"]["assumed_public"] == []


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"privacy__answer_range": [1, 6]}, "2 of the answers"),
        ({"privacy__answer_range": [7, 1]}, "lowest first"),
        ({"privacy__answer_range": [0, 1e300], "privacy__max_epsilon": 1}, "larger units"),
        ({"privacy__answer_range": [1, np.inf]}, "answer_range"),
        ({"privacy__answer_range": None, "privacy__delta": 0.01}, "needs answer_range"),
        ({"privacy__delta": 0}, "delta"),
    ],
)
def test_a_bad_section_is_refused(settings, cause):
    with pytest.raises(ng.InputError, match=cause):
        ng.run(survey(**settings))


def test_drawn_answers_are_clipped_and_the_bias_is_measured():
    scenario = survey(
        formula="y ~ 1",
        data__answers="model",
        data__beta=[7.0],
        data__inherent_variance=1.0,
        cost__mean_kept=0.5,
        study__replicates=4000,
    )
    result = ng.run(scenario)
    assert result.people["answer"].max() == 7
    assert result.summary["privacy"]["clipped_share"] == pytest.approx(0.5)
    assert "answers_clipped" in codes(result)
    with pytest.warns(ng.NoisegameWarning, match="biases the estimates"):
        row = ng.study(scenario).results.iloc[0]
    assert row["bias"] == pytest.approx(-stats.norm.pdf(0), abs=4 * row["bias_mcse"])


def test_a_study_gives_the_equilibriums_epsilon_in_each_cell(tmp_path):
    sweep = {"cost.mean_kept": [0.1, 0.5]}
    settings = {"contributors__noise": "laplace", "data__inherent_variance": 1.0, "sweep": sweep}
    results = ng.study(survey("y ~ 1", **settings), folder=tmp_path).results
    # Identical people keep the mean share, so they add the variances 9 and 1.
    assert results["median_epsilon"].tolist() == pytest.approx(np.sqrt(2) * np.array([2, 6]), 1e-4)
    assert "What the noise buys" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"contributors__noise": "uniform"}, "No privacy guarantee holds for up to 12 of a cell"),
        ({"data__answers": "resample"}, "No ε is given"),
    ],
)
def test_a_study_says_when_it_has_no_guarantee(settings, words):
    with pytest.warns(ng.NoisegameWarning, match=words):
        results = ng.study(survey("y ~ 1", **settings)).results
    assert not np.isfinite(results["median_epsilon"]).any()
