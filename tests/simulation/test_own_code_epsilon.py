"""No ε is claimed for people whose answer a user's code could have given away."""

import numpy as np
import pytest

import noisegame as ng
from caveat_codes import codes

pytestmark = pytest.mark.filterwarnings("ignore::noisegame.NoisegameWarning")
KEYS = {
    "dynamics": {"order": "fixed", "max_rounds": 3},
    "privacy": {"answer_range": [-20, 20], "max_epsilon": 2},
    "contributors.noise": "laplace",
    "study.replicates": 2,
}


class Raw(ng.Contributor):
    def report(self):
        return ng.Report(self.answer, self.precision)


class Telling(ng.Contributor):
    def choose(self):
        return self.best_response() * (1 if self.answer > 0 else 0.5)


class Remembering(ng.Contributor):
    def __init__(self, model, person):
        super().__init__(model, person)
        self.factor = 1 if self.answer > 0 else 0.5

    def choose(self):
        return self.best_response() * self.factor


class Blind(ng.Contributor):
    def choose(self):
        return self.best_response() / 2


class Prying(ng.Contributor):
    def choose(self):
        return self.best_response() * (1 if self.model.answers.sum() > 0 else 0.5)


@pytest.mark.parametrize(
    ("contributor", "unprotected"),
    [
        (Raw, 5),
        (Telling, 5),
        ({Raw: 0.4}, 2),
        ({Telling: 0.2, Blind: 0.4}, 1),
        ({Remembering: 0.6}, 3),
        ({Prying: 0.2}, 5),
        (Blind, 0),
    ],
)
def test_a_run_and_a_study_count_them_as_unprotected(contributor, unprotected):
    scenario = ng.Scenario.load("cycle", settings=KEYS)
    run = ng.run(scenario, contributor=contributor)
    assert run.summary["privacy"]["one_report"]["unprotected"] == unprotected
    for column in ("epsilon", "epsilon_all_rounds"):
        assert np.isinf(run.people[column]).sum() == unprotected
    assert ("answers_disclosed" in codes(run)) == bool(unprotected)
    row = ng.study(scenario, contributor=contributor, workers=1).results.iloc[0]
    assert row["unprotected"] == unprotected
    assert np.isinf(row["median_epsilon"]) == (unprotected > 2)
