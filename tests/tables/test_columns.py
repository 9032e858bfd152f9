"""What the cells of a column mean, and what is too doubtful to guess."""

import pytest

from caveat_codes import caveat, warns
from noisegame import run


def table(*cells, name="x", delimiter=","):
    rows = [f'{i % 7}{delimiter}"{cell}"' for i, cell in enumerate(cells)]
    return "\n".join([f"y{delimiter}{name}", *rows])


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.234", "2.5"], [1.234, 2.5]),
        (["1.234", "2.345"], [1.234, 2.345]),
        (["1,234", "2,5"], [1.234, 2.5]),
        (["0,125", "3"], [0.125, 3]),
        (["1,234", "1,234.5"], [1234, 1234.5]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1.234", "1.234,5"], [1234, 1234.5]),
        (["1 234,5", "12\u202f000"], [1234.5, 12000]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["−1.5", "+2", "1E1", ".5", "5."], [-1.5, 2, 10, 0.5, 5]),
        (["$1,200.50", "-$3", "$ 4"], [1200.5, -3, 4]),
        (["3,5 €", "4 €"], [3.5, 4]),
        (["'007", '=""12""'], [7, 12]),
        (["３．５", "4"], [3.5, 4]),
        (["TRUE", "false", "True"], [1, 0, 1]),
    ],
)
def test_numbers_as_people_write_them(load, cells, expected):
    assert load(table(*cells)).features[:, 1].tolist() == expected


@pytest.mark.parametrize(
    ("text", "decimal", "expected"),
    [
        (table("12", "1,234"), ".", 1234),
        (table("12", "1,234"), ",", 1.234),
        (table("2.5", "1,234"), ".", 1234),
        (table("12", "1.234", delimiter=";"), ",", 1234),
        (table("12", "1.234", delimiter=";"), ".", 1.234),
        ("y;x\n1,5;12\n2;1.234", ",", 1234),
    ],
)
def test_a_number_with_two_readings_needs_the_decimal_key(load, refusal, text, decimal, expected):
    message = refusal(text)
    assert 'pilot.csv, column "x", line 3' in message
    assert f'decimal = "{decimal}" if it is {expected}' in message
    assert load(text, decimal=decimal).features[1, 1] == expected


def test_other_columns_settle_the_decimal_comma(load):
    assert load("y;x\n1,5;12\n2;1,234").features[1, 1] == 1.234


@pytest.mark.parametrize("missing", ["stop", "drop"])
@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([*range(900), "refused"], 'line 902: "refused" is not a number'),
        (["dunno"] * 9 + [1, 2, 3], 'line 2: "dunno" is not a number'),
        ([1, 2, "1O"], 'line 4: "1O" is not a number'),
        (["1.5", "2.5", "3,5"], 'line 4: "3,5" does not fit'),
        (["$1", "€2"], "another currency"),
        (["5%", "7%", "5%"], "a number with a unit"),
        ([f"{60 + i % 11} kg" for i in range(40)], "a number with a unit"),
        (["1 year", *(f"{2 + i % 10} years" for i in range(40))], "a number with a unit"),
        ([1, 2, "3+"], 'recode = { "x" = { "3+" = 3 } }'),
        ([1, "inf", 2], "line 3: the value is infinite"),
        ([1, "1e999", 2], "line 3: the value is infinite"),
        (["a", "b", "North", "a", "north"], 'line 6: "north" differs only in letter case'),
        (["a", "North.", "a", "North"], '"North." differs only in how it is typed'),
        (["a", "Ｎｏ", "a", "No"], "differs only in how it is typed"),
        (["2024-01-05", "2024-01-06"] * 2, "is a date"),
        (["5/1/2024 10:30", "6/1/2024 11:00"] * 2, "is a date"),
        (["5 Jan 2024", "March 3, 2024"] * 2, "is a date"),
        (["2024-01", "2024-02"] * 2, "is a date"),
        (["20-Jan", "Feb-21"] * 2, "is a date"),
        ([20240105, 20240211, 20231230], "looks like a date"),
        ([f"R_{i}" for i in range(5)], "looks like an identifier"),
        ([f"I think that {i % 40}" for i in range(60)], "looks like free text"),
        (["a", "a", "a"], 'everybody has "a"'),
        (["", ""], "has no values"),
    ],
)
def test_a_doubtful_column_is_refused_with_its_place(refusal, cells, expected, missing):
    message = refusal(table(*cells), missing=missing)
    assert message.startswith('pilot.csv, column "x"')
    assert expected in message


@pytest.mark.parametrize("name", ["id", "ResponseId", "respondent_no", "id_person"])
def test_a_numeric_identifier_must_be_confirmed(load, refusal, name):
    text = table(11, 12, 15, name=name)
    assert "identifier" in refusal(text, f"y ~ {name}")
    assert load(text, f"y ~ I({name})").features[:, 1].tolist() == [11, 12, 15]


@pytest.mark.parametrize("name", ["paid", "covid", "x"])
def test_counting_numbers_are_not_identifiers_without_the_name(load, name):
    assert load(table(1, 2, 3, name=name), f"y ~ {name}").features[:, 1].tolist() == [1, 2, 3]


@pytest.mark.parametrize("name", ["year", "income", "earnings_to_date", "YearToDate"])
def test_large_whole_numbers_are_not_dates(load, name):
    values = [45_210, 38_000, 51_999]
    assert load(table(*values, name=name), f"y ~ {name}").features[:, 1].tolist() == values


def test_a_spreadsheets_count_of_days_is_a_date(refusal):
    assert "like a date" in refusal(table(45_210, 45_212, 45_299, name="EndDate"), "y ~ EndDate")


@pytest.mark.parametrize("levels", [["10th", "11th", "9th"], ["10 mg", "20 mg", "50 mg"]])
def test_a_few_grades_or_doses_are_categories(load, levels):
    assert load(table(*levels * 2)).coefficient_names[1:] == tuple(f"x[T.{x}]" for x in levels[1:])


def test_the_cures_for_doubtful_columns_work(load):
    mixed = load(table(1, 2, "3+", 1, "NA"), "y ~ C(x)", missing="drop")
    assert (mixed.coefficient_names[1:], mixed.rows_dropped) == (("C(x)[T.2]", "C(x)[T.3+]"), 1)
    merged = load(table("a", "North", "north", "a"), "y ~ lower(x)")
    assert merged.features[:, 1].tolist() == [0, 1, 1, 0]
    coded = load(table(1, "Refused", 3), missing="drop", missing_codes=["refused"])
    assert coded.features[:, 1].tolist() == [1, 3]
    finite = load(table(1, "inf", 3), missing="drop", missing_codes=["inf"])
    assert finite.features[:, 1].tolist() == [1, 3]


@pytest.mark.parametrize("gap", ["", " ", "NA", "n/a", "NaN", "null", ".", "-", "#N/A"])
def test_the_spellings_of_a_gap_among_numbers(load, refusal, gap):
    text = table(1, gap, 3)
    assert 'column "x", line 3' in refusal(text)
    assert load(text, missing="drop").source_rows.tolist() == [2, 4]


@pytest.mark.parametrize("codes", [[-99], ["-99"], [-99.0], {"X": [-99]}])
@pytest.mark.parametrize("cells", [(1, "-99.0", 3), ("1,5", "-99", 3), ("a", "-99", "b")])
def test_missing_codes(load, refusal, cells, codes):
    assert "line 3" in refusal(table(*cells), missing_codes=codes)
    assert load(table(*cells), missing="drop", missing_codes=codes).rows_dropped == 1


def test_codes_for_one_column_leave_the_others_alone(load, refusal):
    text = "y,x\n9,1\n2,9\n3,4\n"
    assert load(text, missing="drop", missing_codes={"x": [9]}).answers.tolist() == [9, 3]
    assert 'no column "z"' in refusal(text, missing_codes={"z": [9]})


def test_a_doubtful_value_reaches_the_saved_summary(tmp_path):
    (tmp_path / "pilot.csv").write_text(table(*[31, 45, 4120, 62], *range(20, 60, 3)))
    (tmp_path / "s.toml").write_text(f"[data]\nfile = '{tmp_path}/pilot.csv'\nformula = 'y ~ x'")
    with warns("outlying_value"):
        result = run(tmp_path / "s.toml")
    assert caveat(result, "outlying_value").startswith('pilot.csv, column "x", line 4: 4120')


def test_a_yes_or_no_answer_gets_its_whole_cure(refusal):
    assert 'recode = { "x" = { "Yes" = 1, "No" = 0 } }' in refusal(table("Yes", "No"), "x ~ 1")


def test_a_spreadsheets_error_is_no_category(load):
    assert load(table("a", "#N/A", "b", "a"), missing="drop").source_rows.tolist() == [2, 4, 5]


def test_signs_tell_categories_apart(load):
    assert len(load(table("A", "A+", "A-", "A")).coefficient_names) == 3


def test_a_level_goes_with_its_last_row(load):
    data = load("y,x\n,a\n1,b\n2,c\n3,b\n", missing="drop")
    assert data.coefficient_names == ("Intercept", "x[T.c]")


def test_messages_spell_out_control_characters(refusal):
    assert refusal(table(1, 2, "\x1b[2J\u202e")).isprintable()
