"""Files in the layouts of Qualtrics, SurveyMonkey and Google Forms, and labelled archives."""

import io
import tomllib

import openpyxl
import pandas as pd
import pyreadstat
import pytest

from noisegame import InputError, Scenario
from noisegame._scenario.starter import starter_scenario

QUALTRICS = """\
Progress,ResponseId,Q1,Q2,Q3,Q4
Progress,Response ID,How old are you?,"Do you agree?
Pick one",Where do you live?,Which apply?
"{""ImportId"":""progress""}","{""ImportId"":""id""}","{""ImportId"":""QID1""}",x,y,z
100,R_a,31,Agree,north,"1,3"
80,R_b,45,Disagree,south,2
100,R_c,27,Agree,south,"2,4"
100,R_d,62,None,north,1
90,R_e,38,Disagree,north,2
100,R_f,50,None,south,3
"""
MONKEY = """\
Respondent ID,Income?,Rate these,,,Which do you use?,
,Open-Ended Response,Price,Quality,Speed,TV,Radio
11401,30,1,4,2,TV,Radio
11405,42,2,4,5,,Radio
11409,35,5,1,1,TV,
11417,51,3,2,4,TV,Radio
11420,28,4,5,3,,
11433,60,2,3,3,TV,Radio
11436,33,1,1,4,,Radio
11440,47,5,2,2,TV,
"""
AGREEMENT = {"Q2": {"none": 0, "Disagree": 1, "AGREE": 2.5}}


def started(path, answer, **options):
    text = starter_scenario(path, answer, **options).text
    (path.parent / "s.toml").write_text(text, encoding="utf-8")
    return tomllib.loads(text)["data"], Scenario.load(path.parent / "s.toml")


@pytest.mark.parametrize("formula", ["Q1 ~ Q3", 'I(Q2 == "Agree") ~ Q3', "I(Q1) ~ C(Q3)"])
def test_extra_headers_are_refused_whichever_columns_are_used(load, refusal, formula):
    assert "skip_rows = [2, 4]" in refusal(QUALTRICS, formula, missing="drop")
    assert load(QUALTRICS, formula, skip_rows=[2, 4]).source_rows.tolist() == [5, 6, 7, 8, 9, 10]


def test_a_frame_of_an_export_takes_the_same_cure(load, refusal):
    frame = pd.read_csv(io.StringIO(QUALTRICS))
    assert "skip_rows = [1, 2]" in refusal(frame, "Q1 ~ Q3")
    assert load(frame, "Q1 ~ Q3", skip_rows=[1, 2]).answers.tolist() == [31, 45, 27, 62, 38, 50]


def test_skip_rows_applies_to_parquet(load, refusal, tmp_path):
    path = tmp_path / "pilot.parquet"
    pd.DataFrame({"who": ["a", "b", "Total"], "y": [1, 2, 3], "x": [3, 5, 8]}).to_parquet(path)
    assert "skip_rows = [3]" in refusal(path)
    assert load(path, skip_rows=[3]).answers.tolist() == [1, 2]


def test_the_first_persons_word_is_no_header(load, tmp_path):
    text = "y,age,x\nNA,dunno,a\n2,30,b\n4,41,a\n3,52,b\n7,28,a\n"
    (tmp_path / "pilot.csv").write_text(text)
    assert "skip_rows" not in started(tmp_path / "pilot.csv", "y")[0]
    assert load(text, missing="drop").rows_dropped == 1


def test_a_first_person_who_refuses_every_number_is_no_header(refusal):
    text = "y,age,x\nrefused,skipped,a\n2,30,b\n4,41,a\n3,52,b\n7,28,a\n"
    assert 'line 2: "refused" is not a number' in refusal(text)


def test_init_says_which_rows_it_leaves_out(tmp_path):
    (tmp_path / "pilot.csv").write_text(QUALTRICS + "100,R_g,,Agree,north,1\n")
    first, *_, last = starter_scenario(tmp_path / "pilot.csv", "Q1").remarks
    assert first == "Left out lines 2 and 4: part of the header"
    assert last == "Left out 1 of 7 rows: missing values"


def test_init_skips_a_platforms_extra_headers(tmp_path):
    (tmp_path / "pilot.csv").write_text(QUALTRICS)
    data, scenario = started(tmp_path / "pilot.csv", "Q1")
    assert (data["formula"], data["skip_rows"]) == ("Q1 ~ 1", [2, 4])
    assert len(scenario.game().features) == 6


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("first", [0, 1])
def test_a_question_with_parts_names_each_of_its_columns(load, refusal, tmp_path, suffix, first):
    rows, path = [line.split(",")[first:] for line in MONKEY.splitlines()], tmp_path / f"a.{suffix}"
    if suffix == "csv":
        path.write_text("\n".join(map(",".join, rows)))
    else:
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append([cell or None for cell in row])
        book.save(path)
    assert "skip_rows = [2]" in refusal(path, "`Income?` ~ 1")
    assert "#   `Rate these: Price`: numbers" in starter_scenario(path, "income?").text
    ticks = {"Which do you use?: Radio": {"Radio": 1, "": 0}}
    formula = "`Income?` ~ `Rate these: Quality` + `Which do you use?: Radio`"
    features = load(path, formula, skip_rows=[2], recode=ticks).features
    assert features[:, 1].tolist() == [4, 4, 1, 2, 5, 3, 1, 2]
    assert features[:, 2].tolist() == [1, 1, 0, 1, 0, 1, 1, 0]


def test_a_list_of_ticked_boxes_is_not_taken_for_a_decimal(load, refusal):
    ticks = 'y,x\n1.5,"1,3"\n2,2\n4,"2,4"\n'
    assert 'line 2: "1,3" is a number or a list' in refusal(ticks)
    assert load(ticks, "I(x) ~ 1", decimal=",").answers.tolist() == [1.3, 2, 2.4]
    assert load(ticks.replace("1.5", '"1,5"').replace(",2\n", ',"2,0"\n')).features[0, 1] == 1.3


def test_recode_gives_words_their_numbers(load, refusal):
    assert '"Agree", "Disagree" and "None"' in refusal(QUALTRICS, "Q2 ~ Q1", skip_rows=[2, 4])
    data = load(QUALTRICS, "Q2 ~ Q1", skip_rows=[2, 4], recode=AGREEMENT)
    assert data.answers.tolist() == [2.5, 1, 2.5, 0, 1, 0]
    topped = load("y,x\n1,2\n2,5+\n3,\n", recode={"x": {"5+": 5}}, missing="drop")
    assert (topped.features[:, 1].tolist(), topped.rows_dropped) == ([2, 5], 1)


@pytest.mark.parametrize(
    ("recode", "message"),
    [
        ({"Q2": {"Agree": 1, "None": 0}}, 'line 6: "Disagree" is not a number'),
        ({"Q2": {"Agree": 1, "Disagree": 0}}, 'line 8: "None" is not a number'),
        ({"Q22": {"Agree": 1}}, 'no column "Q22"'),
    ],
)
def test_a_word_that_recode_misses_is_refused(refusal, recode, message):
    keys = {"skip_rows": [2, 4], "recode": recode, "missing": "drop"}
    assert message in refusal(QUALTRICS, "Q1 ~ Q2", **keys)


@pytest.mark.parametrize(
    "change", [{"data.recode": AGREEMENT}, {"data.recode.Q2": AGREEMENT["Q2"]}]
)
def test_recode_is_a_key_like_any_other(change):
    frame = pd.DataFrame({"y": [1, 2, 4], "Q2": pd.Categorical(["Agree", "None", "Disagree"])})
    settings = change | {"contributors.criterion": "prediction"}
    scenario = Scenario.from_frame(frame, formula="y ~ Q2", settings=settings)
    assert scenario.game().features[:, 1].tolist() == [2.5, 0, 1]


def test_a_quiz_score_does_not_become_categories(refusal):
    text = "y,x\n" + "".join(f"{i},{i % 3}.00 / 10\n" for i in range(9))
    assert "a number with a unit" in refusal(text)


def test_a_header_below_a_wide_title_is_pointed_out(load, refusal):
    text = "Pilot,wave one\ny,x\n1,2\n3,5\n"
    assert "If the header is line 2, list the lines above it in skip_rows" in refusal(text)
    assert load(text, skip_rows=[1]).answers.tolist() == [1, 3]


@pytest.mark.parametrize(
    "values", [[-1, 0, 1, 2, 3], [-1, 1, 1, 1, -1], [31, 99, 45, 62], [-9, -3, 4, 2]]
)
def test_ordinary_values_are_not_taken_for_codes(load, values):
    assert (
        load(pd.DataFrame({"y": range(len(values)), "x": values})).features[:, 1].tolist() == values
    )


def test_init_reads_a_rating_whose_ends_have_labels(tmp_path):
    frame = pd.DataFrame({"trust": [1.0, 4, 7, 9, 3, 6, 2], "age": [30.0, 41, 52, 28, -9, 66, 35]})
    labels = {"trust": {1: "None", 7: "Complete", 9: "Don't know"}, "age": {-9: "Refused"}}
    pyreadstat.write_sav(frame, tmp_path / "pilot.sav", variable_value_labels=labels)
    with pytest.raises(InputError, match=r'9 = "Don.t know" lies apart'):
        started(tmp_path / "pilot.sav", "trust")
    codes = {"missing_codes": [9, -9]}
    data, scenario = started(tmp_path / "pilot.sav", "trust", features=["age"], settings=codes)
    assert data["formula"] == "I(trust) ~ age"
    assert scenario.game().features[:, 1].tolist() == [30, 41, 52, 66, 35]


def test_a_scenario_runs_when_saved_beside_a_table_in_another_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    path = (tmp_path / "data" / "pilot.csv").relative_to(tmp_path)
    path.write_text(QUALTRICS)
    assert len(started(path, "Q1")[1].game().features) == 6
