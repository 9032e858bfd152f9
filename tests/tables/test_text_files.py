"""CSV and TSV files as people and programs save them."""

import csv
import io
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from caveat_codes import warns
from noisegame import InputError

CLEAN = "y,x,région\n1.5,20,Côte\n2.25,30,Sud\n2,45,Côte\n4.5,50,Sud\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
FORMULA = "y ~ x + région"

ORDINARY = {
    "clean": CLEAN,
    "semicolons and decimal commas": EUROPEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": EUROPEAN.replace(";", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "CRCRLF": CLEAN.replace("\n", "\r\r\n"),
    "no last newline": CLEAN.rstrip(),
    "Ctrl-Z": CLEAN + "\x1a",
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n") + ",,\n  \n",
    "title": "Pilot\n" + CLEAN,
    "title with a comma": "Pilot, wave 1\nExported,2024\n" + CLEAN,
    "title as wide as the table": "Pilot, wave 1, final\n\n" + CLEAN,
    "title with more commas than the table": "# Pilot, wave 1, final, checked\n" + CLEAN,
    "title as wide, with no gap": "Pilot, wave 1, final\n" + CLEAN,
    "title with a date": "Pilot, 2024\nExported 3 May, 2024, by hand\n\n" + CLEAN,
    "spaces in the header alone": CLEAN.replace("y,x,", "y, x, "),
    "a name on two lines": '"Note, if\nany",' + CLEAN.replace("\n", "\nz,").removesuffix("z,"),
    "title with a quote": 'The 5" ruler study\n' + CLEAN,
    "Excel's sep line": "sep=;\n" + EUROPEAN,
    "spaces": CLEAN.replace(",", " , ").replace("\n", "\u00a0\n"),
    "upper-case header": CLEAN.replace("y,x,région", "Y,X,RÉGION"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "quoted": '"' + CLEAN.replace(",", '","').replace("\n", '"\n"')[:-1],
    "space before a quote": CLEAN.replace(",Sud", ', "Sud"'),
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "trailing delimiter in the rows": CLEAN.replace("\n", ",\n").replace("n,\n", "n\n"),
    "trailing delimiter in the header": CLEAN.replace("n\n", "n,\n"),
    "unnamed index": "".join(f"{i or ''},{row}\n" for i, row in enumerate(CLEAN.split())),
}


@pytest.mark.parametrize("text", ORDINARY.values(), ids=ORDINARY)
def test_an_ordinary_file_reads_as_the_clean_one(load, text):
    data = load(text, FORMULA)
    assert data.coefficient_names == ("Intercept", "x", "région[T.Sud]")
    assert data.answers.tolist() == [1.5, 2.25, 2, 4.5]
    assert data.features.tolist() == [[1, 20, 0], [1, 30, 1], [1, 45, 0], [1, 50, 1]]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_other_encodings_need_the_key(load, refusal, encoding):
    content = CLEAN.encode(encoding)
    assert "encoding" in refusal(content, FORMULA)
    assert load(content, FORMULA, encoding=encoding).answers.tolist() == [1.5, 2.25, 2, 4.5]


@pytest.mark.parametrize("encoding", ["klingon", "rot13", "hex", "\0"])
def test_an_unknown_encoding_is_refused(refusal, encoding):
    assert "is unknown" in refusal(CLEAN, encoding=encoding)


def test_source_rows_count_the_lines_inside_quotes(load):
    data = load('Title\n\ny,x,note\n1,2,"two\nlines"\n\n3,4,\n5,7,"a, b"\n')
    assert data.source_rows.tolist() == [4, 7, 8]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "is empty"),
        ("y,x\n", "no rows of data"),
        ("y x\n1 2\n3 4\n", "spaces do not separate"),
        ("y,x,a; b\n1,2,c;d\n3,4,e;f\n", "set delimiter"),
        ("Pay survey\ny\n1\n2\n", "If the header is line 2"),
        ("1,2\n3,4\n", "Add a header row"),
        ("y,x,x\n1,2,3\n", 'duplicate name, "x", in columns 2 and 3'),
        ("y,x\n1,2\n3,4\n5,1,234\n6,7\n", "line 4: the row has 3 cells"),
        ('y,x,note\n1,2,"open\n3,4,b\n5,6,c\n', "line 2: a quote"),
        ('y,x,note\n1,2,"open\n3,4,b\n5,6,"c"\n7,8,d\n', "line 2: a quote"),
        ("who,y,x\na,1,2\nb,3,4\nTotal,4,6\n", 'line 4: "Total" looks like a summary'),
        ("who,y,x\na,1,2\nb,3,4\nMean,2,3\nSD,1.4,1.4\n", "skip_rows = [4, 5]"),
        ("who,y,x\na,1,2\nb,3,4\nTotal,4,6\nSource: pilot,,\n", "skip_rows = [4, 5]"),
        ("y\tx\n1\t1.200\n2\t700\n", '"1.200" can be read in two ways'),
        ("y,x\n1,2\n3,4\ny,x\n5,6\n", "skip_rows = [4]"),
        ("y,x\n1,2\n3,4\nSource: pilot,\n", "skip_rows = [4]"),
    ],
)
def test_a_broken_file_is_refused_with_its_line(refusal, text, expected):
    assert expected in refusal(text, missing="drop")


def test_extra_header_rows_are_refused_with_their_cure(load, refusal):
    text = (
        'y,x\nHow happy?,How old?\n"{""ImportId"":""Q1""}","{""ImportId"":""Q2""}"\n1,2\n3,5\n4,6\n'
    )
    message = refusal(text, missing="drop")
    assert 'pilot.csv, column "y", line 2' in message
    assert "skip_rows = [2, 3]" in message
    assert load(text, skip_rows=[2, 3]).source_rows.tolist() == [4, 5, 6]


def test_short_rows_are_read_with_a_warning(load):
    with warns("short_rows", "line 3:"):
        assert load("y,x,note\n1,2,a\n3,4\n5,7,b\n").answers.tolist() == [1, 3, 5]


def test_prose_on_several_lines_is_one_cell(load):
    assert load('y,x,note\n1,2,"well, yes\nand, no"\n3,4,"2\n3"\n').caveats == ()


def test_one_column_may_have_decimal_commas(load):
    assert load("y\n1,5\n4\n7,25\n", "y ~ 1").answers.tolist() == [1.5, 4, 7.25]


def test_a_rating_called_average_is_no_summary(load):
    assert len(load("rating,y,x\nGood,1,2\nAverage,3,4\nPoor,5,7\n").answers) == 3


def test_unused_columns_do_no_harm(load):
    assert load("y,x,a,a,\n1,2,?,,\n3,4,5,,z\n").answers.tolist() == [1, 3]


def test_exact_case_tells_two_columns_apart(load):
    assert load("y,x,X\n1,2,3\n4,5,6\n", "y ~ X").features[:, 1].tolist() == [3, 6]


@pytest.mark.filterwarnings("ignore:.*(lies apart|the sum or the mean)")
@given(
    rows=st.lists(
        st.tuples(
            st.floats(-1e9, 1e9), st.integers(1000, 9000), st.text('ab ,;"\n\t|', max_size=6)
        ),
        min_size=1,
        max_size=6,
    ),
    delimiter=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
@settings(max_examples=60)
def test_whatever_a_csv_writer_writes_reads_back(load, rows, delimiter, quoting):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter, quoting=quoting).writerows([("y", "x", "note"), *rows])
    data = load(file.getvalue(), "I(y + 0) ~ x", decimal=".")
    assert data.answers.tolist() == [row[0] for row in rows]
    assert data.features[:, 1].tolist() == [row[1] for row in rows]


@pytest.mark.filterwarnings("ignore::noisegame.NoisegameWarning")
@given(
    st.text('yx12.,;"\n\r\t -$eNA\ufeff\u00a0\u200b', max_size=40), st.sampled_from(["", "y,x\n"])
)
@settings(max_examples=150)
def test_any_text_gives_a_model_or_a_clear_error(load, text, header):
    try:
        data = load(header + text, missing="drop")
    except InputError as error:
        assert "pilot.csv" in str(error)
    else:
        assert len(data.answers) == len(data.features) == len(data.source_rows) > 0
