"""What is almost surely not data stops the job, its cures work, and ordinary columns pass."""

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

import noisegame as ng
from noisegame._tables import DoubtError, TableError, TableKeys
from noisegame._tables.codes import codes_among

pytestmark = pytest.mark.filterwarnings("ignore::noisegame.NoisegameWarning")
RNG = np.random.default_rng(0)
Y, AGES = RNG.normal(4.5, 2, 400).round(2), RNG.integers(18, 86, 400)
RATINGS, DAYS = RNG.integers(1, 6, 400), RNG.choice([1, 2, 3, 5, 7, 10, 14, 15, 20, 30], 49)


def stopped(load, source, formula, **keys):
    """The error, and what loads the table under each of its cures."""
    with pytest.raises(TableError) as caught:
        load(source, formula, **keys)
    cured = {cure.label: cure.applied_to(TableKeys(**keys)) for cure in caught.value.cures}
    return str(caught.value), lambda label: load(source, formula, **dict(cured[label]))


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (Y, [-99] * 8),
        (Y, [-99]),
        (Y, [99.9] * 3),
        (AGES, [99] * 20),
        (AGES, [999]),
        (AGES, [-1]),
        (AGES, [-9, -8, 998, 999]),
        (AGES[:12] * 1000, [9_999_999]),
        (AGES * 1000 - 18_000, [-1]),
        (DAYS, [88] * 65 + [77] * 4 + [99] * 2),
        (RATINGS, [9]),
        (RATINGS, [7, 9] * 10),
        (RATINGS, [8] * 900),
        (RATINGS, [-1] * 12),
        (RATINGS, [66, 77, 88]),
        (RATINGS - 1, [-9, -8, -7] * 5),
        (RATINGS % 2, [9]),
        ([9, 10, 11, 12, 12, 13, 14, 16, 16, 18], [98, 98]),
        ([12, 16, 9], [-9, -8]),
        ([31, 45, 62], [-99, -98]),
        ([31, 45, 62], [-1]),
        ([31, 45, 62], [999]),
        ([1, 2, 5], [98, 99]),
    ],
)
def test_a_code_stops_the_job_however_many_hold_it(load, values, codes):
    frame = pd.DataFrame({"y": [*codes, *values]})
    with pytest.raises(DoubtError, match=r'column "y", rows? 1\b') as caught:
        load(frame, "y ~ 1")
    no_answer, *_, confirm = (dict(cure.applied_to(TableKeys())) for cure in caught.value.cures)
    assert no_answer["missing_codes"] == {"y": tuple(sorted(set(codes)))}
    assert load(frame, "y ~ 1", **no_answer).answers.tolist() == list(values)
    as_read = load(frame, "y ~ 1", **confirm)
    assert (as_read.answers.tolist(), as_read.caveats) == ([*codes, *values], ())


def test_a_code_in_a_feature_stops_unless_it_is_a_category_or_unused(load):
    frame = pd.DataFrame({"y": Y, "age": np.where(np.arange(400) < 20, 99, AGES)})
    message, cured = stopped(load, frame, "y ~ age", as_read=["y"])
    assert 'as_read = ["y", "age"]' in message
    assert cured('Take "99" as no answer').features[:, 1].tolist() == AGES[20:].tolist()
    _, cured = stopped(load, frame, "y ~ age", missing_codes=[-9])
    assert cured('Take "99" as no answer in every column').rows_dropped == 20
    assert load(frame, "y ~ C(age)").coefficient_names[-1].endswith("99]")
    assert len(load(frame, "y ~ 1").answers) == 400
    with pytest.raises(ng.InputError, match='no column "agee"'):
        load(frame, "y ~ 1", as_read=["agee"])


def test_the_commonest_code_may_mean_none(load, tmp_path):
    frame = pd.DataFrame({"DAYS": np.array([88] * 65 + [77] * 4 + [99] * 2 + [*DAYS], float)})
    pyreadstat.write_xport(frame, path := tmp_path / "a.xpt")
    message, cured = stopped(load, path, "DAYS ~ 1")
    assert "77, 88 and 99" in message
    with pytest.raises(DoubtError, match=": 77 and 99 lie"):
        cured("Take 88 as 0")
    keys = {"recode": {"DAYS": {"88": 0}}, "missing_codes": [77, 99], "missing": "drop"}
    assert load(path, "DAYS ~ 1", **keys).answers.mean() == pytest.approx(DAYS.sum() / 114)


@pytest.mark.parametrize(
    ("labels", "codes"),
    [
        (dict(enumerate("abcde", 1)) | {8: "Don't know"}, [8]),
        ({1: "Gar nicht", 5: "Völlig", 8: "Weiß nicht", 9: "k. A."}, [8, 9]),
        (dict(enumerate("一二三四五", 1)) | {7: "不明", -1: "非該当"}, [-1, 7]),
        ({-9: "ei vastausta", 77: "en osaa sanoa"}, [-9, 77]),
        ({20: "not asked"}, [20]),
    ],
)
def test_a_labelled_code_beyond_a_gap_is_no_rating(load, tmp_path, labels, codes):
    frame = pd.DataFrame({"y": [1.0, 2, 3, 4, 5, 2, 4, *codes]})
    pyreadstat.write_sav(frame, path := tmp_path / "a.sav", variable_value_labels={"y": labels})
    message, _ = stopped(load, path, "I(y) ~ 1")
    assert all(f'{code} = "{labels[code]}"' in message for code in codes)
    cured = load(path, "I(y) ~ 1", missing_codes=codes, missing="drop")
    assert cured.answers.tolist() == [1, 2, 3, 4, 5, 2, 4]


@pytest.mark.parametrize(
    ("values", "labelled"),
    [
        ([0, 2, 3, 4, 5, 6, 7, 10], [0, 10]),
        ([0, 20, 25, 30, 35, 50, 60, 70, 100], [0, 50, 100]),
        ([0, 0, 18, 19, 20, 21, 22], [0]),
        ([*range(18, 86), 90], [90]),
        ([5, 15, 25, 35, 60, 150], [5, 15, 25, 35, 60, 150]),
        ([-3, -1, 0, 1, 3], [-3, 3]),
    ],
)
def test_a_labelled_end_of_a_scale_is_no_code(values, labelled):
    assert codes_among(np.array(values, float), labelled) == []


ORDINARY = {
    "incomes": lambda rng, n: rng.lognormal(10, 1, n).round(),
    "rounded incomes": lambda rng, n: rng.lognormal(10, 1, n).round(-3),
    "one director": lambda rng, n: np.append(rng.normal(40_000, 9000, n).round(), 487_250),
    "wealth": lambda rng, n: (10 * rng.pareto(1.5, n)).round(),
    "spending": lambda rng, n: (rng.lognormal(3, 1.2, n) * (rng.random(n) < 0.2)).round(),
    "rare events": lambda rng, n: rng.poisson(0.2, n),
    "children": lambda rng, n: rng.poisson(1.8, n),
    "visits": lambda rng, n: rng.negative_binomial(0.7, 0.2, n),
    "drinks": lambda rng, n: rng.poisson(4, n) * (rng.random(n) < 0.3),
    "top-coded hours": lambda rng, n: rng.lognormal(3.7, 0.6, n).round().clip(max=99),
    "top-coded counts": lambda rng, n: rng.geometric(0.3, n).clip(max=9),
    "top-coded incomes": lambda rng, n: rng.lognormal(10.8, 0.7, n).round().clip(max=99_999),
    "ages": lambda rng, n: rng.triangular(18, 40, 100, n).round(),
    "marks": lambda rng, n: rng.normal(65, 12, n).round().clip(0, 100),
    "changes": lambda rng, n: rng.normal(0, 4, n).round(),
    "temperatures": lambda rng, n: rng.normal(14, 6, n).round(),
    "profits": lambda rng, n: (rng.lognormal(6, 1, n) - 60).round(),
    "blurred": lambda rng, n: (rng.integers(1, 6, n) + rng.laplace(0, 1, n)).round(1),
    "ratings": lambda rng, n: rng.binomial(8, 0.5, n) + 1,
}


@pytest.mark.parametrize("kind", ORDINARY)
@pytest.mark.parametrize("people", [30, 400, 4000])
def test_an_ordinary_column_is_hardly_ever_stopped(kind, people):
    rng = np.random.default_rng(people)
    columns = (ORDINARY[kind](rng, people).astype(float) for _ in range(100))
    assert sum(bool(codes_among(column, ())) for column in columns) <= 1


@pytest.mark.parametrize(
    "levels",
    [
        *([0, 1, 2, 4, 8], [1, 3, 9], [0, 33, 66, 99], [19, 49, 99], [1.99, 4.99, 9.99], [0, 99]),
        *([-1, 1], [-1, 0, 1, 2, 3], [-2, -1, 1, 2], [-5, 0, 5, 10], [-3, -1, 1, 3, 5], [1, 5, 9]),
        *([0, 50, 51, 52], [0, 1, 2, 3, 100], [1996, 1997, 1999], [11, 22, 33, 44]),
    ],
    ids=str,
)
def test_levels_of_a_dose_a_price_or_a_contrast_are_no_codes(levels):
    assert codes_among(np.resize(np.array(levels, float), 240), ()) == []


@pytest.mark.parametrize("total", [Y.sum().round(2), round(Y.sum()), Y.mean().round(4)])
def test_a_total_without_a_label(load, total):
    message, cured = stopped(load, "y\n" + "\n".join(map(str, [*Y, total])), "y ~ 1")
    assert "skip_rows = [402]" in message
    assert cured("Ignore line 402").answers.tolist() == Y.tolist()
    assert len(cured('"y" is right as read').answers) == 401


@pytest.mark.parametrize("place", [0, 200])
def test_a_total_that_was_sorted_away_from_the_end(load, place):
    values = np.insert(Y, place, Y.sum().round(2))
    _, cured = stopped(load, "y\n" + "\n".join(map(str, values)), "y ~ 1")
    assert cured(f"Ignore line {place + 2}").answers.tolist() == Y.tolist()


def test_a_rare_count_may_be_the_sum_of_the_others(load):
    assert load("y\n" + "\n".join("41111" + "0" * 50), "y ~ 1").answers.sum() == 8


def test_confirming_a_column_hides_no_doubt_that_was_not_shown(load):
    values = [-99, *Y]
    message, _ = stopped(load, pd.DataFrame({"y": [*values, sum(values)]}), "y ~ 1")
    assert all(part in message for part in ("looks like a total", "-99 lies apart"))


def test_none_among_counts(load):
    message, cured = stopped(load, "y\n1\nNone\n3\n2\n", "y ~ 1", missing="drop")
    assert "line 3" in message
    assert cured('Take "None" as 0').answers.tolist() == [1, 0, 3, 2]
    assert cured('Take "None" as no answer').answers.tolist() == [1, 3, 2]
    assert load("y\n1\nNone\n3\n0\n", "y ~ 1", missing="drop").answers.tolist() == [1, 3, 0]


def test_hidden_rows(load, tmp_path):
    book = openpyxl.Workbook()
    for value in ["y", 4, 6, 7, 2, 9]:
        book.active.append([value])
    book.active.row_dimensions[3].hidden = book.active.row_dimensions[5].hidden = True
    book.save(tmp_path / "a.xlsx")
    message, cured = stopped(load, tmp_path / "a.xlsx", "y ~ 1")
    assert "skip_rows = [3, 5]" in message
    assert cured("Ignore rows 3 and 5").answers.tolist() == [4, 7, 9]
    assert cured('"y" is right as read').answers.tolist() == [4, 6, 7, 2, 9]


@pytest.mark.parametrize("values", ["1 0 0 1 1", "yes no no yes yes"])
def test_quotes_that_swallow_rows(load, refusal, values):
    text = "y,note\n" + "".join(map("{},{}\n".format, values.split(), 'a"b"c'))
    assert 'column "note", line 3: quotes join' in refusal(text, "y ~ 1", yes_no=True)
    assert len(load(text, "y ~ 1", yes_no=True, as_read=["note"]).answers) == 3


def test_one_and_two_are_shown_either_way_round(load):
    with pytest.raises(TableError) as caught:
        load("y\n2\n2\n1\n2\n", "y ~ 1", yes_no=True)
    assert all(each in str(caught.value) for each in ('"1" = 1, "2" = 0', '"2" = 1, "1" = 0'))
    cured = [load("y\n2\n2\n1\n2\n", "y ~ 1", yes_no=True, **c.keys) for c in caught.value.cures]
    assert [data.answers.mean() for data in cured] == [0.25, 0.75]


def test_a_row_of_tags(load):
    text = '"sex";"paid";"_index"\n"#sex";"";""\n"F";"1";"1"\n"M";"0";"2"\n"M";"1";"3"\n'
    message, cured = stopped(load, text, "paid ~ sex")
    assert "skip_rows = [2]" in message
    assert cured("Ignore line 2").features[:, 1].tolist() == [0, 1, 1]


@pytest.mark.parametrize("job", [ng.run, ng.plan, ng.study, ng.Scenario.game])
def test_every_job_stops(job):
    frame = pd.DataFrame({"y": [-99, *Y]})
    with pytest.raises(ng.InputError, match="-99 lies apart"):
        job(ng.Scenario.from_frame(frame, formula="y ~ 1", settings={"goal.margin": 0.1}))


@pytest.mark.parametrize("from_file", [True, False])
def test_a_study_from_before_the_stop_opens_and_goes_on_once_confirmed(
    tmp_path, monkeypatch, from_file
):
    frame = pd.DataFrame({"y": [-99, *Y[:30]]})
    frame.to_csv(tmp_path / "a.csv", index=False)
    (tmp_path / "s.toml").write_text('[data]\nfile = "a.csv"\nformula = "y ~ 1"\n')

    def study(replicates, **data):
        settings = {"study.replicates": replicates} | {f"data.{k}": v for k, v in data.items()}
        scenario = (
            ng.Scenario.load(tmp_path / "s.toml", settings=settings)
            if from_file
            else ng.Scenario.from_frame(frame, formula="y ~ 1", settings=settings)
        )
        return ng.study(scenario, folder=tmp_path / "out").results

    with monkeypatch.context() as earlier:
        earlier.setattr("noisegame._tables.doubts.refuse_doubts", lambda *_: None)
        stored = study(100)
    pd.testing.assert_frame_equal(study(100), stored)
    with pytest.raises(ng.InputError, match=r"cannot be extended.*as_read"):
        study(200)
    assert study(200, as_read=["y"])["replicates"].tolist() == [200]


@pytest.mark.parametrize("job", [ng.run, ng.plan, ng.study])
def test_counts_that_add_up_past_a_machines_integers_are_refused(job):
    frame = pd.DataFrame({"y": Y[:30], "n": 9e17})
    settings = {"data.counts": "n", "goal.margin": 0.1}
    with pytest.raises(ng.InputError, match=r'column "n".* adds up to more than'):
        job(ng.Scenario.from_frame(frame, formula="y ~ 1", settings=settings))


def test_a_workbook_and_its_scenario_as_windows_saves_them(tmp_path):
    """With a title, numbers as text, a filter, a sum below, and a byte-order mark."""
    book = openpyxl.Workbook()
    rows = [[f"{y} ", age] for y, age in zip(Y[:40], AGES.tolist(), strict=False)]
    for row in [["Pilot, wave 1"], [], ["Score ", "Age"], *rows, [], [Y[:40].sum()]]:
        book.active.append(row)
    book.active.row_dimensions[4].hidden = True
    book.create_sheet("Sheet2")
    book.save(tmp_path / "Pilot 1.XLSX")

    def fit(line):
        text = "[reports]\nnoise_sd = 1\n[data]\nfile = 'Pilot 1.XLSX'\nformula = 'score ~ 1'\n"
        (tmp_path / "s.toml").write_text(text + line, encoding="utf-8-sig", newline="\r\n")
        return ng.fit(tmp_path / "s.toml").coefficients["estimate"].item()

    with pytest.raises(DoubtError, match=r"row 4: hidden.*row 45: .* a total"):
        fit("")
    assert fit("skip_rows = [4, 45]") == pytest.approx(Y[1:40].mean())
    assert fit("skip_rows = [45]\nas_read = ['score']") == pytest.approx(Y[:40].mean())
    with pytest.raises(ng.InputError, match=r"as_read.* list"):
        fit("as_read = 'score'")
