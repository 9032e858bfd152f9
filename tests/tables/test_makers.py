"""Each format as its makers define it."""

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

FRAME = pd.DataFrame({"y": np.arange(40) % 7 + 0.1, "x": np.arange(40.0) % 9 * 60, "z": 1.0})


def workbook(folder, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(folder / "a.xlsx")
    return folder / "a.xlsx"


@pytest.mark.parametrize("note", ['"a, NA, b"', '"a,NA,\nNA\nb"'])
@pytest.mark.parametrize("mark", ",;\t")
def test_rs_bare_na_is_missing_and_namibia_is_not(load, note, mark):
    regions = ["NA", '"north"', '"NA"', '"north"', "NA"]
    rows = [['"y"', '"note"', '"x"'], *([str(i), note, x] for i, x in enumerate(regions))]
    data = load("\n".join(map(mark.join, rows)), missing="drop")
    assert (data.answers.tolist(), data.features[:, 1].tolist()) == ([1, 2, 3], [1, 0, 1])
    assert data.caveats == ()


def test_a_bare_na_still_obeys_what_is_declared(load):
    text = '"y","x","z"\n1,NA,"a"\n2,3,"b"\n4,1,"a"\n'
    assert load(text, recode={"x": {"NA": 0}}).features[:, 1].tolist() == [0, 3, 1]


def test_na_is_a_word_where_only_the_header_is_quoted(load):
    assert len(load('"y","x"\n1,NA\n2,DE\n4,NA\n3,DE\n').answers) == 4


@pytest.mark.parametrize("version", [5, 8])
def test_a_transport_file_holds_one_whole_dataset(load, refusal, tmp_path, version):
    pyreadstat.write_xport(FRAME, path := tmp_path / "a.xpt", file_format_version=version)
    whole = path.read_bytes()
    assert len(load(path).answers) == 40
    path.write_bytes(whole + whole[240:])
    assert "2 datasets" in refusal(path)
    for lost in (1, 24, 80, 160, 333):
        path.write_bytes(whole[:-lost])
        assert "cut short" in refusal(path)


@pytest.mark.parametrize(
    ("suffix", "form", "is_date"),
    [
        *(("xpt", form, False) for form in ("TIMESF", "DATEGRP", "TODAYF", "TIME8.", "MMSS5.")),
        *(("xpt", form, True) for form in ("DATE9.", "MMDDYY10.", "DATETIME20.", "E8601DA10.")),
        *(("sav", form, False) for form in ("TIME8", "DTIME11")),
        *(("sav", form, True) for form in ("ADATE10", "DATETIME20")),
    ],
)
def test_a_duration_or_a_users_format_is_no_date(load, refusal, tmp_path, suffix, form, is_date):
    write = pyreadstat.write_sav if suffix == "sav" else pyreadstat.write_xport
    write(FRAME, path := tmp_path / f"a.{suffix}", variable_format={"x": form})
    if is_date:
        assert "a date" in refusal(path)
    else:
        assert load(path).features[:, 1].tolist() == FRAME["x"].tolist()


@pytest.mark.parametrize("encoding", ["latin-1", "mac_roman", "cp1252"])
@pytest.mark.parametrize("suffix", ["sav", "dta", "xpt"])
def test_pythons_names_for_encodings_serve_every_format(load, refusal, tmp_path, suffix, encoding):
    write = getattr(pyreadstat, f"write_{suffix.replace('xpt', 'xport')}")
    write(FRAME.assign(x=["Aarau", "BQQle"] * 20), path := tmp_path / f"a.{suffix}")
    path.write_bytes(path.read_bytes().replace(b"BQQle", "Bâéle".encode(encoding)))
    assert load(path, encoding=encoding).coefficient_names[1] == "x[T.Bâéle]"
    assert "is unknown" in refusal(path, encoding="klingon")


def test_an_escaped_line_break_makes_no_category(load, tmp_path):
    rows = [["y", "x_x000D_"], [1, "North"], [2, "South_x000D_\n"], [4, "South"], [3, "North"]]
    assert load(workbook(tmp_path, a=rows)).features[:, 1].tolist() == [0, 1, 1, 0]


@pytest.mark.parametrize("error", ["#SPILL!", "#CALC!", "#FIELD!", "#BUSY!", "#GETTING_DATA"])
def test_excels_newer_errors_are_missing(load, tmp_path, error):
    rows = [["y", "x"], [1, "North"], [2, error], [4, "South"], [3, "North"]]
    assert load(workbook(tmp_path, a=rows), missing="drop").answers.tolist() == [1, 4, 3]


def test_responses_in_words_are_not_passed_over_for_their_summary(load, refusal, tmp_path):
    responses = [["y", "x"], *([["yes", "day"], ["no", "night"], ["no", "day"]] * 3)]
    path = workbook(tmp_path, Responses=responses, Summary=[["y", "x"], [1, 3], [0, 6]])
    assert 'several sheets: "Responses" and "Summary"' in refusal(path)
    path = workbook(tmp_path, Notes=[["Pilot"], ["Ask the office"]], Responses=responses)
    assert load(path, yes_no=True).answers.sum() == 3


@pytest.mark.parametrize(
    "text",
    ['y,x\n1,"3,1"\n2,2\n4,"2,4"\n', "y;x\n1;3,1\n2;3\n4;1\n3;1,3\n", "y\tx\n1\t3,1\n2\t2\n"],
)
def test_ticked_boxes_may_come_in_any_order(load, refusal, text):
    assert '"3,1" is a number or a list' in refusal(text)
    assert load(text, decimal=",").features[0, 1] == 3.1
