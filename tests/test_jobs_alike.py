"""What `run`, `study` and `plan` promise alike."""

import json

import pytest
from markupsafe import escape

import noisegame as ng
from caveat_codes import caveat
from study_scenarios import pilot_frame

SCENARIO = """
[data]
file = "pilot.csv"
formula = "y ~ x"
missing = "drop"
[study]
replicates = 10
[goal]
coefficient = "x"
effect = 1
"""

pytestmark = pytest.mark.parametrize("job", [ng.run, ng.study, ng.plan])


@pytest.mark.filterwarnings("ignore:Missing values left")
def test_a_path_gives_a_result_that_shows_its_caveats_and_saves_itself(job, tmp_path):
    frame, path, stages = pilot_frame(30), tmp_path / "pilot.toml", []
    frame.loc[3, "x"] = None
    frame.to_csv(tmp_path / "pilot.csv", index=False)
    path.write_text(SCENARIO)
    result = job(path, progress=lambda stage, done, total: stages.append(stage))
    assert stages
    summary = json.loads(json.dumps(result.summary, allow_nan=False))
    assert (summary["format"], summary["scenario"], summary["seed"]) == (1, "pilot", 0)
    dropped = caveat(result, "rows_dropped")
    assert result.summary["caveats"] == list(result.caveats)
    assert {type(sentence) for sentence in result.summary["caveats"]} == {str}
    assert result.save(tmp_path / "out") == tmp_path / "out"
    report = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    for sentence in (repr(result).partition("\n")[0], dropped):
        assert sentence in repr(result)
        assert escape(sentence) in result._repr_html_()
        assert escape(sentence) in report
    used = frame["x"].dropna()
    assert f"numbers from {used.min():.10g} to {used.max():.10g}; 1 gap" in report


def test_bad_arguments_are_refused_with_the_cure(job):
    with pytest.raises(ng.InputError, match="anes96"):
        job("anes69")
    with pytest.raises(ng.InputError, match="from_frame"):
        job(pilot_frame())
    with pytest.raises(ng.InputError, match="progress must be a function"):
        job("anes96", progress=True)
