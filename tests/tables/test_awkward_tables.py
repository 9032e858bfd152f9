"""Six small tables, each standing for a kind of fault in regression tools."""

from pathlib import Path

import numpy as np
import pytest

from noisegame import InputError
from noisegame._game.design import DesignMatrix

AWKWARD = Path(__file__).parent / "awkward"


def fit(data):
    return dict(
        zip(data.coefficient_names, np.linalg.lstsq(data.features, data.answers)[0], strict=True)
    )


def test_complementary_dummies_are_named(load):
    data = load(AWKWARD / "complementary_dummies.csv", "y ~ male + female + age")
    with pytest.raises(InputError, match='"Intercept", "male", "female" are collinear'):
        DesignMatrix.of(data.features, data.coefficient_names)


def test_gaps_stop_the_run_and_name_their_lines(refusal):
    message = refusal(AWKWARD / "gaps_in_different_rows.csv", extra=["worry"])
    assert 'column "x", line 2' in message
    assert 'column "y", line 3' in message
    assert 'missing = "drop"' in message


def test_dropping_keeps_every_column_aligned(load):
    data = load(AWKWARD / "gaps_in_different_rows.csv", extra=["worry"], missing="drop")
    assert data.extra["worry"].tolist() == [3, 4, 5, 6]
    assert data.source_rows.tolist() == [4, 5, 6, 7]
    assert data.rows_dropped == 2
    assert fit(data)["x"] == pytest.approx(1.05)


def test_a_blank_is_no_category(load):
    data = load(AWKWARD / "blank_category.csv", "y ~ region", missing="drop")
    assert data.rows_dropped == 1
    assert fit(data) == pytest.approx({"Intercept": 1.5, "region[T.south]": 1.5})


def test_na_and_none_are_answers_among_words(load):
    data = load(AWKWARD / "answers_spelt_like_gaps.csv", "y ~ country + religion")
    assert len(data.answers) == 6
    assert data.coefficient_names == ("Intercept", "country[T.NA]", "religion[T.None]")


def test_a_european_spreadsheet_export(load):
    data = load(AWKWARD / "spreadsheet_export.csv", "Score ~ `Age (years)` + Région")
    assert data.source_rows.tolist() == [4, 5, 7, 8, 9]
    assert fit(data)["Age (years)"] == pytest.approx(0.07)


def test_labels_keep_their_markup_as_text(load):
    data = load(AWKWARD / "labels_with_markup.csv", "y ~ 0 + group")
    means = {r"group[$\frac{a$]": 3, "group[<b>bold</b>]": 3.5, "group[=1+1]": 2}
    assert fit(data) == pytest.approx(means)
