"""What the keys and the file declare is obeyed, and what lies apart is pointed out."""

import unicodedata
import warnings

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from caveat_codes import codes as caveat_codes
from caveat_codes import warns
from noisegame._tables.outliers import far_values

AGES = [24.0, 61, 37, 45, 52, 19, 68, 33, 41, 57, 29, 73]
WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "parquet": pd.DataFrame.to_parquet,
    "dta": pyreadstat.write_dta,
    "sav": pyreadstat.write_sav,
    "xpt": pyreadstat.write_xport,
}


def saved(folder, suffix, columns, **options):
    WRITERS[suffix](pd.DataFrame(columns), folder / f"pilot.{suffix}", **options)
    return folder / f"pilot.{suffix}"


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_code_matches_whatever_its_spacing_accents_or_type(load, tmp_path, suffix):
    columns = {
        "y": [1.0, 2, 3, 5, -9, 6, 8],
        "x": ["a", ".r:  Refusé", "b", unicodedata.normalize("NFD", ".R: refusé"), "a", "b", "a"],
        "z": ["4", "3", "2", "1", "7", "99.0", "5"],
    }
    codes = [".r:Refuse", "-9", 99]
    data = load(saved(tmp_path, suffix, columns), "y ~ x + z", missing="drop", missing_codes=codes)
    assert data.answers.tolist() == [1, 3, 8]


def test_a_code_with_two_spaces_matches_among_numbers(load):
    text = "y,x\n1,12\n2,.n:  No answer\n4,9\n"
    assert load(text, missing="drop", missing_codes=[".n:  No answer"]).rows_dropped == 1


@pytest.mark.parametrize("code", ["X", "no reply"])
def test_a_labelled_word_matches_by_its_code_or_its_label(load, tmp_path, code):
    labels = {"x": {"X": "No reply", "N": "North", "S": "South"}}
    columns = {"y": [1.0, 2, 4, 7], "x": list("NXSN")}
    path = saved(tmp_path, "sav", columns, variable_value_labels=labels)
    assert load(path, missing="drop", missing_codes=[code]).answers.tolist() == [1, 4, 7]


@pytest.mark.parametrize("recode", [{"Often": 5, "never": 0}, {"1": 5, "2": 0}])
def test_recode_applies_to_labels_and_to_numbers(load, tmp_path, recode):
    labels = {"x": {1: "Often", 2: "Never"}}
    path = saved(tmp_path, "dta", {"y": [1, 2, 4], "x": [1, 2, 1]}, variable_value_labels=labels)
    assert load(path, recode={"x": recode}).features[:, 1].tolist() == [5, 0, 5]


def test_words_that_differ_only_in_an_accent_keep_their_own_numbers(load):
    data = load("y,x\n1,ma\n2,má\n", recode={"x": {"ma": 1, "má": 2}})
    assert data.features[:, 1].tolist() == [1, 2]


@pytest.mark.parametrize(
    "keys",
    [{"missing_codes": [-98]}, {"missing_codes": {"x": [-98]}}, {"recode": {"x": {"-98": 0}}}],
)
def test_a_declared_code_that_matches_nothing_is_pointed_out(load, keys):
    with warns("unmatched_code", '"-98"'):
        load("y,x\n1,2\n3,5\n", **keys)


def rating(folder, values, labels, **options):
    columns = {"y": np.array(values, float), "age": AGES[: len(values)]}
    return saved(folder, "sav", columns, variable_value_labels={"y": labels}, **options)


def test_a_label_is_not_judged_by_its_words(load, tmp_path):
    path = rating(tmp_path, [0, 1, 2, 3, 4, 5], {0: "Skipped none", 5: "Refused five or more"})
    assert load(path, "I(y) ~ age").answers.tolist() == [0, 1, 2, 3, 4, 5]


def test_what_the_file_declares_missing_does_not_spoil_a_scale(load, tmp_path):
    labels = {1: "Low", 5: "High", 98: "?"}
    path = rating(tmp_path, [1, 2, 3, 4, 5, 98], labels, missing_ranges={"y": [98]})
    assert load(path, "I(y) ~ age", missing_codes=[98], missing="drop").rows_dropped == 1


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (AGES * 3, [412]),
        ([2020 - age for age in AGES], [0]),
    ],
)
def test_a_value_far_from_the_rest_is_pointed_out(load, values, codes):
    frame = pd.DataFrame({"y": [*codes, *values]})
    with warns("outlying_value", f'{{ "y" = {sorted(set(codes))} }}'):
        load(frame, "y ~ 1")


@pytest.mark.parametrize("people", [40, 400, 4000])
def test_skewed_incomes_counts_and_doses_are_not_flagged(people):
    rng = np.random.default_rng(people)
    samples = [
        sample
        for _ in range(50)
        for sample in (
            rng.lognormal(10, 1, people).round(-3),
            20_000 * (1 + rng.pareto(1.5, people)),
            rng.lognormal(5, 1.5, people) * (rng.random(people) < 0.3),
            rng.poisson(0.7, people).astype(float),
        )
    ]
    assert sum(bool(far_values(sample, 0.7)) for sample in samples) <= 1
    assert not far_values(np.resize([0.0, 1, 2, 8], people), 0.7)


@pytest.mark.parametrize(
    ("cells", "doubted"),
    [
        (["f", "m", "n/a"], True),
        (['"Europe"', '"Asia"', '"NA"'], False),
        (["DE", "FR", "NA"], False),
    ],
)
def test_na_among_words_may_be_a_gap_or_namibia(load, cells, doubted):
    header = '"y","x"' if cells[0][0] == '"' else "y,x"
    text = "\n".join([header, *(f"{i},{cell}" for i, cell in enumerate(cells * 2)), ""])
    with warnings.catch_warnings(action="ignore"):
        data = load(text)
    assert len(data.coefficient_names) == 3
    assert ("gap_as_category" in caveat_codes(data)) == doubted
    assert load(text, missing="drop", missing_codes=[cells[2].strip('"')]).rows_dropped == 2


@pytest.mark.parametrize("row", ["Yhteensä,42,539", "合計,42,", "Moyenne,3.5,44.92"])
def test_a_summary_is_known_by_its_arithmetic_in_any_language(refusal, row):
    rows = [f"p{i},{i % 6 + 1},{age:g}" for i, age in enumerate(AGES)]
    assert "skip_rows = [14]" in refusal("\n".join(["who,y,x", *rows, row]), missing="drop")
