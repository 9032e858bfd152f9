"""Files as R, Stata, SPSS, SAS and Excel's users leave them."""

import datetime
import re
import tracemalloc
import zipfile
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pyreadstat
import pytest

from caveat_codes import warns
from noisegame._scenario.starter import starter_scenario

Y, X = [4, 2, 7, 5, 9, 3], [31, 25, 58, 44, 67, 38]


@pytest.mark.parametrize("delimiter", ",\t;")
def test_ticked_boxes_are_refused_though_no_other_number_has_a_mark(load, refusal, delimiter):
    cells = ["1", '"1,3"', "2", "3", '"2,3"', "1", "2", "3", "1", '"1,3"']
    text = f"y{delimiter}x\n" + "".join(f"{i}{delimiter}{cell}\n" for i, cell in enumerate(cells))
    assert 'line 3: "1,3" is a number or a list' in refusal(text)
    assert len(load(text, "y ~ C(x)").coefficient_names) == 5


def test_halves_with_a_decimal_comma_are_no_ticked_boxes(load):
    assert load('y,x\n1,"1,5"\n2,5\n4,1\n').features[:, 1].tolist() == [1.5, 5, 1]


@pytest.mark.parametrize("names", [range(1, 7), [2, 3, 7, 8, 11, 12], "abcdef"])
def test_the_row_names_that_r_writes_are_passed_over(load, names):
    rows = (f'"{name}"\t{y}\t{x}\n' for name, y, x in zip(names, Y, X, strict=True))
    data = load('"y"\t"x"\n' + "".join(rows))
    assert (data.answers.tolist(), data.features[:, 1].tolist()) == (Y, X)


@pytest.mark.parametrize(
    ("header", "doubt"), [("y\tx\tnote", "row names"), ("n,y,x", '"n"'), ("id\ty\tx", None)]
)
def test_row_names_before_an_empty_column_look_like_a_last_delimiter(load, header, doubt):
    mark = "," if "," in header else "\t"
    rows = (f"{i + 1}{mark}{Y[i]}{mark}{X[i]}{mark}" for i in range(6))
    text = "\n".join([header, *rows])
    if doubt:
        with warns("short_header", f"as {doubt}"):
            assert load(text).answers.tolist() == Y
    else:
        assert load(text).answers.tolist() == Y


@pytest.mark.parametrize("suffix", ["dta", "parquet"])
def test_single_precision_reads_as_it_prints(load, tmp_path, suffix):
    frame, path = pd.DataFrame({"y": Y, "x": np.float32([0.1, 0.2, 0.3] * 2)}), tmp_path / "a"
    path = path.with_suffix(f".{suffix}")
    frame.to_stata(path) if suffix == "dta" else frame.to_parquet(path)
    for source in (path, frame):
        assert load(source, "y ~ I(x > 0.2)").features[:, 1].tolist() == [0, 0, 1] * 2


def test_a_databases_decimals_read_as_they_print(load):
    frame = pd.DataFrame({"y": [Decimal(cents) / 100 for cents in range(200)]})
    assert load(frame, "y ~ 1").answers.tolist() == [cents / 100 for cents in range(200)]


def test_integer_categories_in_parquet_are_categories(load, tmp_path):
    frame = pd.DataFrame({"y": Y, "x": pd.Categorical([5, 2, 9] * 2)})
    frame.to_parquet(tmp_path / "a.parquet")
    assert load(tmp_path / "a.parquet").coefficient_names == ("Intercept", "x[T.5]", "x[T.9]")


def test_statas_years_are_numbers_and_a_bad_date_does_no_harm(load, refusal, tmp_path):
    years = [2001, 2004, 2002, 2009, 2003, 2007]
    frame = pd.DataFrame({"y": Y, "x": years, "seen": [21000, 9e7, np.nan, 21003, 21004, 21000]})
    formats = {"x": "%ty", "seen": "%td"}
    pyreadstat.write_dta(frame, tmp_path / "a.dta", variable_format=formats)
    assert load(tmp_path / "a.dta").features[:, 1].tolist() == years
    assert '"2017-06-30" is a date' in refusal(tmp_path / "a.dta", "y ~ seen")


@pytest.mark.parametrize("write", ["sav", "xport"])
def test_spss_and_sas_dates_are_dates(load, refusal, tmp_path, write):
    path = tmp_path / ("a.sav" if write == "sav" else "A.XPT")
    days = [datetime.date(2024, 1, day) for day in Y]
    getattr(pyreadstat, f"write_{write}")(pd.DataFrame({"y": Y, "x": X, "day": days}), path)
    assert load(path).features[:, 1].tolist() == X
    assert '"2024-01-04" is a date' in refusal(path, "y ~ day")


def test_undecodable_text_stops_only_the_column_that_holds_it(load, refusal):
    content = "y,x,town\n1,2,Bâle\n3,5,Bern\n4,6,Bâle\n".encode("cp1252")
    assert load(content).answers.tolist() == [1, 3, 4]
    message = refusal(content, "y ~ town")
    assert 'column "town", line 2: this is not UTF-8' in message
    assert "encoding" in message


def test_bad_text_or_a_bad_date_in_parquet_stops_only_its_column(load, refusal, tmp_path):
    town, seen = (
        pa.array([b"B\xe2le"] * 6).view(pa.string()),
        pa.array([2**60] * 6, "timestamp[ms]"),
    )
    path, seen = tmp_path / "a.parquet", seen.cast(pa.timestamp("ms", "No/Such_Zone"))
    pyarrow.parquet.write_table(pa.table({"y": Y, "town": town, "seen": seen, "x": X}), path)
    assert load(path).features[:, 1].tolist() == X
    assert '"town": not UTF-8 text' in starter_scenario(path, "y").text
    assert 'column "town": this is not UTF-8' in refusal(path, "y ~ town", missing="drop")


def test_spss_text_in_another_encoding_than_it_declares(load, refusal, tmp_path):
    path = tmp_path / "a.sav"
    frame = pd.DataFrame({"y": Y, "x": ["sí", "no"] * 3, "town": ["BXle", "Bern"] * 3})
    pyreadstat.write_sav(frame, path)
    path.write_bytes(path.read_bytes().replace(b"BXle", b"B\xe2le"))
    with warns("unused_bad_text"):
        assert load(path).coefficient_names[1] == "x[T.sí]"
    assert "encoding" in refusal(path, "y ~ town")
    assert load(path, "y ~ town", encoding="cp1252").coefficient_names[1] == "town[T.Bâle]"


@pytest.mark.parametrize("ending", ["\n", ",\n"])
def test_unused_columns_take_little_memory(load, ending):
    header = ",".join(["y", "x", *(f"c{i}" for i in range(5000))]) + "\n"
    text = header + "".join(f"{i % 7},{i}{',1' * 5000}{ending}" for i in range(30))
    load("y,x\n1,2\n")  # imports
    tracemalloc.start()
    try:
        assert len(load(text).answers) == 30
        assert tracemalloc.get_traced_memory()[1] < 50 * len(text)
    finally:
        tracemalloc.stop()


@pytest.fixture
def sheet():
    sheet = openpyxl.Workbook().active
    for row in [("y", "x", "town"), *zip(Y, X, ["Hill", None, None, "Vale", None, None])]:  # noqa: B905
        sheet.append(row)
    return sheet


def saved(sheet, folder, change=lambda xml: xml):
    sheet.parent.save(folder / "plain.xlsx")
    with (
        zipfile.ZipFile(folder / "plain.xlsx") as old,
        zipfile.ZipFile(folder / "a.xlsx", "w") as new,
    ):
        for part in old.namelist():
            new.writestr(part, change(old.read(part)))
    return folder / "a.xlsx"


def test_a_merged_cell_belongs_to_each_of_its_rows(load, sheet, tmp_path):
    sheet.merge_cells("C2:C4")
    sheet.merge_cells("C5:C7")
    assert load(saved(sheet, tmp_path), "y ~ town").features[:, 1].tolist() == [0, 0, 0, 1, 1, 1]


def test_a_cell_merged_across_columns_is_named(load, refusal, sheet, tmp_path):
    sheet.merge_cells("A3:B3")
    path = saved(sheet, tmp_path)
    assert 'column "x", row 3: the cell is merged' in refusal(path, missing="drop")
    assert load(path, skip_rows=[3]).answers.tolist() == [4, 7, 5, 9, 3]


@pytest.mark.parametrize("cached", [b"<v/>", b"<v>0</v>"])
def test_a_formula_that_was_never_calculated_is_named(load, refusal, sheet, tmp_path, cached):
    sheet["B4"] = "=A4*2"
    path = saved(sheet, tmp_path, lambda xml: re.sub(rb"<v ?/>|<v></v>", cached, xml))
    assert 'column "x", row 4: the cell holds a formula' in refusal(path, missing="drop")
    assert load(path, "y ~ 1").answers.tolist() == Y


def test_a_calculated_formula_gives_its_value(load, sheet, tmp_path):
    sheet["B4"] = "=A4*2"
    path = saved(sheet, tmp_path, lambda xml: re.sub(rb"<v ?/>|<v></v>", b"<v>14</v>", xml))
    assert load(path).features[2, 1] == 14


def test_a_format_far_to_the_right_adds_no_columns(sheet, tmp_path):
    from noisegame._tables import TableKeys, read_table

    sheet["XFD1"].number_format = "0.00"
    assert len(read_table(saved(sheet, tmp_path), TableKeys(), name="a").columns) == 3


def test_a_strict_workbook_is_told_how_to_be_saved(refusal, sheet, tmp_path):
    usual = b"schemas.openxmlformats.org/officeDocument/2006/relationships"
    strict = b"purl.oclc.org/ooxml/officeDocument/relationships"
    path = saved(sheet, tmp_path, lambda xml: xml.replace(usual, strict))
    assert '"Excel Workbook (.xlsx)"' in refusal(path)
