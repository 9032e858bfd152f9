"""Excel, Parquet, Stata, SPSS and DataFrames give what the same CSV file gives."""

import pickle

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

from noisegame._tables.keys import TableKeys
from noisegame._tables.reader import read_table
from noisegame._tables.table import Table

FRAME = pd.DataFrame(
    {
        "y": [1.234, 2.0, np.nan, 4.5, 3.0],
        "x": [20, 30, 40, 50, 65],
        "group": ["None", "é", "None", "é", "None"],
        "day": pd.to_datetime(["2024-01-05", "2024-01-06"] * 2 + ["2024-01-05"]),
    }
)
WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "parquet": pd.DataFrame.to_parquet,
    "dta": lambda frame, path: frame.to_stata(path, write_index=False, version=118),
    "sav": pyreadstat.write_sav,
}
LABELLED = {"dta": pyreadstat.write_dta, "sav": pyreadstat.write_sav}


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path / "pilot.xlsx")
    return path / "pilot.xlsx"


@pytest.mark.parametrize("suffix", WRITERS)
def test_every_format_gives_the_same_model(load, refusal, tmp_path, suffix):
    path = tmp_path / f"pilot.{suffix}"
    WRITERS[suffix](FRAME, path)
    data = load(path, "y ~ x + group", missing="drop")
    assert data.coefficient_names == ("Intercept", "x", "group[T.é]")
    assert data.answers.tolist() == [1.234, 2, 4.5, 3]
    assert data.features[:, 1:].tolist() == [[20, 0], [30, 1], [50, 1], [65, 0]]
    assert "is a date" in refusal(path, "x ~ day")
    upload = read_table(path.read_bytes(), TableKeys(), name=path.name.upper())
    assert upload.columns == ("y", "x", "group", "day")
    assert pickle.loads(pickle.dumps(upload)).cells == upload.cells


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "dta", "sav"])
def test_a_damaged_file_is_refused(refusal, tmp_path, suffix):
    path = tmp_path / f"pilot.{suffix}"
    WRITERS[suffix](FRAME, path)
    path.write_bytes(path.read_bytes()[:300])
    assert f"pilot.{suffix} cannot be read as" in refusal(path)


def test_files_that_cannot_be_read_say_why(refusal, tmp_path):
    workbook(tmp_path, data=[["y", "x"], [1, 2]])
    assert 'Did you mean "pilot.xlsx"' in refusal(tmp_path / "pilots.xlsx")
    assert "not a file" in refusal(tmp_path)
    (tmp_path / "old.xls").write_bytes(b"\xd0\xcf\x11\xe0\0\0")
    assert "Save the table as CSV" in refusal(tmp_path / "old.xls")
    assert "sheet does not apply" in refusal("y,x\n1,2\n", sheet=1)


def test_choosing_a_sheet(load, refusal, tmp_path):
    first, second = [["y", "x"], [5, 2], [6, 4]], [["y", "x"], [1, 2], [3, 4]]
    path = workbook(tmp_path, Pilot=first, Wave=second)
    assert 'several sheets: "Pilot" and "Wave"' in refusal(path)
    assert 'Did you mean "Wave"' in refusal(path, sheet="Waves")
    for sheet in ("wave", 3):  # after the empty first sheet
        assert load(path, sheet=sheet).answers.tolist() == [1, 3]


def test_a_sheet_of_notes_is_passed_over(load, tmp_path):
    path = workbook(tmp_path, Notes=[["About"], ["Year", 2024]], Wave=[["y", "x"], [1, 2], [3, 4]])
    assert load(path).answers.tolist() == [1, 3]


def test_a_sheet_with_a_title_a_margin_and_numbers_as_text(load, tmp_path):
    rows = [["Pilot"], [], [None, "y", "x"], [None, 1.125, " 2 "], [], [None, "3", 4]]
    data = load(workbook(tmp_path, data=rows))
    assert (data.answers.tolist(), data.source_rows.tolist()) == ([1.125, 3], [4, 6])


def test_the_decimal_key_never_changes_a_cell_that_is_a_number(load, tmp_path):
    rows = [["y", "x"], [1.125, "1,250"], [2.5, 3]]
    data = load(workbook(tmp_path, data=rows), decimal=",")
    assert (data.answers.tolist(), data.features[:, 1].tolist()) == ([1.125, 2.5], [1.25, 3])


@pytest.fixture(params=LABELLED)
def labelled(request, tmp_path):
    path = tmp_path / f"pilot.{request.param}"
    frame = pd.DataFrame(
        {"y": [1.0, 2, 3, 5, 4], "educ": [3, 1, 2, 9, 1], "age": [30, 41, 99, 52, 28]}
    )
    labels = {
        "educ": {1: "low", 2: "middle", 3: "high", 4: "unused", 9: "Refused"},
        "age": {99: "Refused"},
    }
    LABELLED[request.param](frame, path, variable_value_labels=labels)
    return path


@pytest.mark.parametrize("codes", [[9], ["refused"]])
def test_value_labels_become_categories_in_the_order_of_their_codes(load, labelled, codes):
    data = load(labelled, "y ~ educ", missing="drop", missing_codes=codes)
    assert data.coefficient_names == ("Intercept", "educ[T.middle]", "educ[T.high]")
    assert data.features[:, 1:].tolist() == [[0, 1], [0, 0], [1, 0], [0, 0]]


def test_the_codes_behind_labels_are_used_only_knowingly(load, refusal, labelled):
    confirmed = load(labelled, "y ~ I(educ)", recode={"educ": {"refused": 9}})
    assert confirmed.features[:, 1].tolist() == [3, 1, 2, 9, 1]
    for formula in ("y ~ I(educ)", "educ ~ y"):
        assert 'row 4: 9 = "Refused" lies apart' in refusal(labelled, formula)
    assert 'row 3: 99 has the label "Refused"' in refusal(labelled, "y ~ age")
    ages = load(labelled, "y ~ age", missing="drop", missing_codes=[99]).features[:, 1]
    assert ages.tolist() == [30, 41, 52, 28]


def test_labelled_integers_with_a_gap_in_stata(load, tmp_path):
    frame = pd.DataFrame(
        {"y": [1, 2, 3, 4], "x": pd.Categorical(["z", None, "a", "z"], ["z", "a"])}
    )
    frame.to_stata(tmp_path / "pilot.dta", write_index=False)
    data = load(tmp_path / "pilot.dta", missing="drop")
    assert (data.coefficient_names[1], data.features[:, 1].tolist()) == ("x[T.a]", [0, 1, 0])


def test_stata_matches_labels_with_their_columns(load, tmp_path):
    frame = pd.DataFrame({"y": [1.0, 2, 3, 4], "x": [1, 2, 2, 1]})
    # This writer gives a set of labels another name than its column's.
    pyreadstat.write_dta(frame, tmp_path / "a.dta", variable_value_labels={"x": {1: "a", 2: "é"}})
    assert load(tmp_path / "a.dta").coefficient_names == ("Intercept", "x[T.é]")


@pytest.mark.parametrize("kind", [list, pd.Categorical])
def test_an_old_stata_file_takes_an_encoding(load, tmp_path, kind):
    words = [word.encode("cp1251").decode("latin-1") for word in ("да", "нет")]
    pd.DataFrame({"y": [1, 2, 3, 4], "x": kind(words * 2)}).to_stata(tmp_path / "a.dta")
    assert load(tmp_path / "a.dta", encoding="cp1251").coefficient_names[1] == "x[T.нет]"


def test_the_row_numbers_that_pandas_saves_are_no_feature(load, tmp_path):
    FRAME.loc[[4, 0, 1], ["y", "x"]].to_parquet(tmp_path / "pilot.parquet")
    assert load(tmp_path / "pilot.parquet", "y ~ .").coefficient_names == ("Intercept", "x")


def test_values_that_spss_declares_missing_are_missing(load, tmp_path):
    frame = pd.DataFrame({"y": [1.0, 2, 3], "x": [4.0, 98, 6]})
    pyreadstat.write_sav(frame, tmp_path / "pilot.sav", missing_ranges={"x": [98]})
    assert load(tmp_path / "pilot.sav", missing="drop").answers.tolist() == [1, 3]


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pd.array([1, None, 0, 1], "Int64"), {"x": [1, 0, 1]}),
        (pd.array([True, None, False, True], "boolean"), {"x": [1, 0, 1]}),
        ([1.125, None, "2", 3], {"x": [1.125, 2, 3]}),
        ([2**70, None, 2, 3], {"x": [2.0**70, 2, 3]}),
        (pd.Categorical(["z", None, "a", "z"], ["z", "q", "a"]), {"x[T.a]": [0, 1, 0]}),
        (pd.Categorical([5, None, 2, 5]), {"x[T.5]": [1, 0, 1]}),
        (pd.cut([1, np.nan, 15, 2], [0, 10, 20]), {"x[T.(10, 20]]": [0, 1, 0]}),
        (["__a", None, "__b", "__a"], {"x[T.__b]": [0, 1, 0]}),
    ],
)
def test_the_types_of_a_data_frame(load, column, expected):
    frame = pd.DataFrame({"y": [1, 2, 3, 4], "x": column, "unused": [{}, [1], 2j, object()]})
    data = load(frame.set_index(pd.Index([7, 7, 2, 0])), missing="drop")
    columns = dict(zip(data.coefficient_names, data.features.T.tolist(), strict=True))
    assert columns == {"Intercept": [1, 1, 1], **expected}
    assert data.source_rows.tolist() == [1, 3, 4]


def test_a_duration_is_not_read_in_hidden_units(refusal):
    frame = pd.DataFrame({"y": [1, 2, 3], "x": pd.to_timedelta([1, 2, 1], "D")})
    assert "is a date or a time" in refusal(frame)


def test_a_table_is_a_copy_with_a_digest_of_its_contents():
    frame = FRAME.copy()
    table = Table.from_frame(frame)
    assert Table.from_frame(FRAME).digest == table.digest
    frame.loc[0, "x"] = 21
    assert table.cells[1][0].as_py() == 20
    assert Table.from_frame(frame).digest != table.digest


def test_the_digest_depends_on_which_rows_are_read():
    content = b"y,x\n1,2\n3,4\n"
    digests = {read_table(content, TableKeys(skip_rows=s), name="a").digest for s in ([], [2], [3])}
    assert len(digests) == 3
