"""Yes/no answers, refusals, labels, the summary of what was read, and cures as keys."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from caveat_codes import warns
from noisegame._tables import Cure, TableError, TableKeys

FIELDED = "y,x,sd,village\n1.5,1,2,a\n,2,,b\n2,3,1,a\nNA,4,3,c\n7,6,0,b\n"


def answers(*cells):
    return "y,x\n" + "".join(f"{cell},{i}\n" for i, cell in enumerate(cells))


@pytest.mark.parametrize(
    "words", [(1, 0), ("1.0", "0.0"), ("TRUE", "false"), ("Yes", "no"), ("Y", "N"), ("Sí", "No")]
)
def test_a_yes_no_answer_in_any_spelling(load, words):
    data = load(answers(*words, "NA", words[0]), yes_no=True, missing="drop")
    assert (data.answers.tolist(), data.caveats) == ([1, 0, 1], ())


def test_labels_say_which_code_is_yes(load, tmp_path):
    frame = pd.DataFrame({"y": [1.0, 2, 2], "x": [1.0, 2, 4]})
    labels = {"y": {1: "Yes", 2: "No"}}
    pyreadstat.write_sav(frame, tmp_path / "a.sav", variable_value_labels=labels)
    data = load(tmp_path / "a.sav", yes_no=True)
    assert data.answers.tolist() == [1, 0, 0]
    assert data.columns[0].text == "numbers from 0 to 1: 1 = Yes (1), 0 = No (2)"


@pytest.mark.parametrize("cells", [(0, 1, 9, 1), ("yes", "no", "maybe", "no"), (0, 1, "dk", 1)])
def test_a_third_value_is_refused_with_its_place_and_cure(refusal, cells):
    message = refusal(answers(*cells), yes_no=True)
    assert f'column "y", line 4: "{cells[2]}" is neither yes nor no' in message
    assert "missing_codes" in message


def test_a_computed_answer_must_be_yes_or_no_too(load, refusal):
    assert load(answers(1, 2, 1), "I(y == 1) ~ x", yes_no=True).answers.tolist() == [1, 0, 1]
    assert 'line 4: "2" is neither' in refusal(answers(1, 2, 3), "I(y - 1) ~ x", yes_no=True)


def test_a_blank_answer_is_a_refusal_whose_noise_may_be_blank(load, refusal):
    asked = {"refusals": True, "noise_columns": ["sd"], "label_columns": ["village"]}
    data = load(FIELDED, **asked)
    assert (np.flatnonzero(np.isnan(data.answers)).tolist(), data.rows_dropped) == ([1, 3], 0)
    np.testing.assert_array_equal(data.extra["sd"], [2, np.nan, 1, 3, 0])
    assert pd.factorize(data.labels["village"])[0].tolist() == [0, 1, 0, 2, 1]
    assert 'column "sd", line 7' in refusal(FIELDED + "3,1,,a\n", **asked)
    assert 'column "x", line 7' in refusal(FIELDED + ",,,a\n", **asked)
    assert load(FIELDED + ",,,a\n", missing="drop", **asked).rows_dropped == 1


def test_each_used_column_is_summarised_as_it_is_used(load):
    data = load(FIELDED, "y ~ x + village + C(sd > 0.5)", missing="drop")
    assert [(each.name, each.text) for each in data.columns[:3]] == [
        ("y", "numbers from 1.5 to 7; 2 gaps"),
        ("x", "numbers from 1 to 6"),
        ("village", "2 categories: a (2), b (1)"),
    ]


@pytest.mark.parametrize(
    ("text", "asked", "expected"),
    [
        (answers(1, "", 3), {}, [1, 3]),
        (answers(1, "dunno", 3), {}, [1, 3]),
        (answers(1, '"1,234"', 3), {}, [1, 1234, 3]),
        (answers("used", "never", "never"), {"yes_no": True}, [0, 1, 1]),
        ("y,x\n1 €,2\n".encode("cp1252"), {}, [1]),
        ("who,y,x\na,1,2\nb,3,4\nTotal,4,6\n", {}, [1, 3]),
    ],
)
def test_the_first_cure_mends_the_table(load, text, asked, expected):
    with pytest.raises(TableError) as caught:
        load(text, **asked)
    keys = caught.value.cures[0].applied_to(TableKeys())
    assert load(text, **asked, **keys.model_dump()).answers.tolist() == expected


def test_a_cure_adds_to_what_is_declared():
    cure = Cure.no_answer("x", [9])
    assert cure.applied_to(TableKeys(missing_codes=[-1])).missing_codes == (-1, 9)
    merged = cure.applied_to(TableKeys(missing_codes={"x": [8], "y": [7]}))
    assert merged.missing_codes == {"x": (8, 9), "y": (7,)}


def test_a_cluster_that_is_spelt_in_two_ways_is_pointed_out(load):
    with warns("spelt_twice", '"a"', '"A"'):
        load("y,x,village\n1,2,a\n3,5,A\n4,4,b\n", label_columns=["village"])
