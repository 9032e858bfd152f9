"""The form about a visitor's table, checked without a browser."""

import io
import json
from pathlib import Path

import pandas as pd
import pytest

import noisegame as ng
from noisegame._app.page_state import PageState
from noisegame._app.upload import MAX_UPLOAD_BYTES, Upload

pytestmark = pytest.mark.filterwarnings("ignore::noisegame.NoisegameWarning")
AWKWARD = sorted(Path(__file__).parents[1].glob("tables/awkward/*.csv"))
CODED = "größe,y\n1,2\n2,-99\n3,5\n5,4\n8,9\n"


def filled(content, **fields):
    upload = Upload("t.csv", content if isinstance(content, bytes) else content.encode())
    for field, value in fields.items():
        upload.edit(field, value)
    return upload


@pytest.mark.parametrize("path", AWKWARD, ids=lambda path: path.stem)
def test_an_awkward_upload_plays_as_its_file_does(path, tmp_path):
    upload = Upload(path.name, path.read_bytes())
    page_state = PageState(upload.scenario())
    while page_state.view.step():
        pass
    json.dumps([upload.props(), page_state.props(), page_state.view.props(None)], allow_nan=False)

    file, text = page_state.download("scenario")
    (tmp_path / file).write_text(text, encoding="utf-8")
    (tmp_path / path.name).write_bytes(path.read_bytes())
    history = pd.read_csv(io.StringIO(page_state.download("history")[1]))
    pd.testing.assert_frame_equal(history, ng.run(tmp_path / file).history, check_dtype=False)


@pytest.mark.parametrize(
    "keys",
    [
        'encoding = "cp1252", missing_codes = [-99]',
        'Set missing_codes = [-99, "so and so"] and missing = "drop"; encoding = "cp1252".',
        "data.encoding=“cp1252”, and set missing_codes = { y = [-99] },",
    ],
)
def test_keys_are_read_as_messages_word_them(keys):
    upload = filled(CODED.encode("cp1252"), keys=keys, answer="y")
    assert upload.scenario().survey.population.table_answers.tolist() == [2, 5, 4, 9]


def test_choices_outlive_a_key_that_respells_the_names():
    upload = filled(CODED.replace("-99", "3"), keys='encoding = "cp1252"', answer="y")
    upload.edit("features", [upload.props()["columns"][0]])
    upload.edit("keys", "not a key")
    upload.edit("keys", "")
    assert upload.scenario().settings.data.formula == "y ~ größe"


@pytest.mark.parametrize(
    ("name", "size", "cause"),
    [("t.csv", MAX_UPLOAD_BYTES + 1, "20 MB"), ("t.png", 1, "not a table")],
)
def test_a_refused_file_names_the_cause(name, size, cause):
    with pytest.raises(ng.InputError, match=cause):
        Upload(name, b"1" * size)


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("keys", "cp1252", "key = value"),
        ("keys", 'file = "other.csv"', "not say how to read"),
        ("formula", "y ~ z", "no column"),
        ("design.weights", "w", "no column"),
        ("reports.flip_chance", "0.1", "yes"),
    ],
)
def test_a_bad_field_names_the_cause_and_leaves_no_scenario(field, value, cause):
    upload = filled(CODED, **{field: value})
    assert cause in upload.props()["problem"]
    with pytest.raises(ng.InputError, match=cause):
        upload.scenario()


@pytest.mark.parametrize(
    ("formula", "yes_no", "read"),
    [("used ~ 1", True, ["used"]), ("age ~ 1", False, ["age"]), ("log(age) ~ 1", False, ["age"])],
)
def test_a_typed_formula_decides_the_answer_and_its_kind(formula, yes_no, read):
    upload = filled("used,age\nyes,20\nno,31\nno,45\nyes,52\nno,38\n", formula=formula)
    assert upload.scenario().typed_settings.yes_no == yes_no
    assert [name for name, _, _ in upload.props()["read"]] == read


def test_a_ticked_feature_that_cannot_serve_is_never_dropped_in_silence():
    rows = "".join(f"{y},{x},{2 * x}\n" for y, x in zip("31415926", range(0, 16, 2), strict=True))
    upload = filled(f"y,x,twice\n{rows}", features=["x", "twice"])
    with pytest.raises(ng.InputError, match=r"twice.*collinear"):
        upload.scenario()
    upload.edit("features", ["twice"])
    assert upload.scenario().survey.game.features.shape == (8, 2)


def press(upload, label):
    upload.edit("cure", upload.props()["cures"].index(label))


def test_a_button_confirms_a_column_and_years_are_written_plainly():
    content = 'y,year,note\n3,1950,"\n1,1960,"\n4,1970,a\n1,1980,b\n5,1990,c\n9,2000,d\n'
    upload = filled(content, features=["year"])
    assert "line 2: quotes join" in upload.props()["problem"]
    press(upload, '"note" is right as read')
    assert upload.props()["keys"] == 'as_read = ["note"]'
    assert '"1970"' in json.dumps(PageState(upload.scenario()).view.props(None)["main"])


@pytest.mark.parametrize(("label", "weights"), [("With this design", "wt"), ("Without it", None)])
def test_the_page_picks_no_feature_and_asks_about_a_design(label, weights):
    upload = filled("y,x,wt\n3,1,2\n1,5,1\n4,2,2\n1,3,1\n5,7,1\n")
    with pytest.raises(ng.InputError, match='"wt" looks like its weights'):
        upload.scenario()
    press(upload, label)
    settings = upload.scenario().settings
    assert (settings.data.formula, settings.design.weights) == ("y ~ 1", weights)


CHEATED = "Cheated,Age,Wt\n" + "".join(
    f"{int(i % 5 == 0)},{20 + i % 7},{1 + i % 2}\n" for i in range(50)
)


def sizes(plan):
    return [design["people_needed"] for design in plan.summary["designs"]]


@pytest.mark.parametrize("formula", ["cheated ~ 1", "CHEATED ~ age", "age ~ cheated"])
def test_a_typed_formula_is_read_as_a_file_s_is_whatever_was_picked(formula):
    fields = {"design.weights": "wt", "formula": formula}
    frame, weighted = pd.read_csv(io.StringIO(CHEATED)), {"design.weights": "Wt"}
    goal = {"goal.margin": 0.02, "goal.coefficient": "Intercept"}
    expected = ng.plan(ng.Scenario.from_frame(frame, formula=formula, settings=weighted | goal))
    forms = []
    for picked in ({}, {"answer": "Age"}, {"answer": "Wt", "features": ["Cheated", "Age"]}):
        upload = filled(CHEATED, **picked, **fields)
        planned = ng.plan(ng.Scenario(upload.scenario().with_settings(goal)))
        assert sizes(planned) == sizes(expected)
        assert upload.scenario().typed_settings.yes_no == (formula[:3] != "age")
        forms.append(upload.props())
    assert forms[0] == forms[1] == forms[2]
    assert forms[0]["answer"] == formula.partition(" ")[0].title()


def test_totals_are_fitted():
    fields = {"data.counts": "People", "reports.flip_chance": "1/4"}
    upload = filled("cheated,people\n1,80\n0,120\n", **fields)
    estimate = ng.fit(ng.Scenario(upload.scenario())).coefficients["estimate"].item()
    assert estimate == pytest.approx((80 / 200 - 0.25) / 0.5)
    assert "30" in upload.fit_report().text
    assert PageState(upload.scenario_to_play()).view_props()["figures"][0]["note"] == "200 people"
    with pytest.raises(ng.InputError, match="up to 1,000,000 people"):
        filled("cheated,people\n1,800000\n0,1200000\n", **fields).scenario_to_play()


def test_the_form_speaks_of_its_own_fields():
    assert "--set" not in json.dumps(filled(CODED.encode("cp1252")).props())
    problem = filled(CHEATED, **{"design.weights": "Wt", "reports.false_yes": "2"}).props()[
        "problem"
    ]
    assert "Chance of a false yes" in problem
    assert "reports." not in problem
    problem = filled("y\n0\n1\n1\n", **{"reports.false_yes": "0.1"}).props()["problem"]
    assert problem.startswith("In “The answers were already blurred”")
    assert "both Chance of a false yes and Chance of a false no" in problem


def test_noise_may_have_a_decimal_comma():
    upload = filled("y\n1\n9\n20\n", **{"reports.noise_sd": "1,5"})
    assert upload.scenario().settings.reports.noise_sd == 1.5


def test_a_range_that_the_table_s_answers_leave_is_refused():
    page_state = PageState(filled("y\n1\n2\n4\n9\n").scenario())
    with pytest.raises(ng.InputError, match=r"lie outside it.*Answer range is still empty"):
        page_state.set("privacy.answer_range", "1 to 7")


def test_the_downloaded_scenario_plans_for_the_page_s_goal(tmp_path):
    table = "y\n" + "1\n2\n4\n" * 10
    page_state = PageState(filled(table).scenario())
    page_state.set("cost.mean_kept", 0.5)
    goal = {"kind": "margin", "size": "±0,2", "coefficient": "Intercept"}
    assert "goal" not in page_state.download("scenario", goal | {"size": " "}).text
    (tmp_path / "t.csv").write_text(table)
    (tmp_path / "t.toml").write_text(page_state.download("scenario", goal).text)
    summary = ng.plan(tmp_path / "t.toml").summary
    assert (summary["goal"]["margin"], summary["at_people"]) == (0.2, 30)
