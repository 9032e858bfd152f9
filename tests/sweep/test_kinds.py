"""What the sweep's machinery asks of every kind of study."""

import pickle

import pytest

import noisegame as ng
from noisegame._pricing import MarketStudy
from noisegame._scenario import resolve
from noisegame._study.kind import RegressionStudy
from noisegame._sweep import StudyKind

EXAMPLES = {RegressionStudy: "synthetic", MarketStudy: "pricing"}


@pytest.mark.parametrize("kind", StudyKind.__subclasses__())
def test_a_kind_names_only_columns_that_its_experiment_gives(kind):
    scenario = ng.Scenario.load(EXAMPLES[kind], settings={"sweep": None, "study.replicates": 20})
    results, settings = ng.study(scenario).results, resolve(scenario).settings
    sent = pickle.loads(pickle.dumps(kind()))
    for measure in sent.measures(results, settings):
        assert results[[measure.column, measure.exact]].notna().all(axis=None)
        assert (f"{measure.column}_mcse" in results) == measure.simulated
    assert sent.has_estimators == ("estimator" in results)
    assert all(len(table) for table in sent.tables(results, {}, []).values())
