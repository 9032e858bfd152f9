"""The XLSForm, filled in by JavaRosa."""

import io
from xml.etree import ElementTree

import openpyxl
import pandas as pd
import pytest

from form_engines import NUMBER, asked, fill_in, has_chance, is_laplace, java, xform

EACH = 800
DONE = "used_confirm=OK"


def reports_of(forms, others=()):
    """Return the reports, once sure that neither a submission nor its draft holds anything else."""
    for form in forms:
        assert (form.refused, form.valid) == ([], True)
        assert form.sent.keys() == form.draft.keys() == {"used", "used_confirm", *others}
    return [form.sent["used"] for form in forms]


def groups(workbook, ways, folder, each=EACH):
    forms = fill_in(workbook, [way for way in ways for _ in range(each)], folder)
    return [forms[start : start + each] for start in range(0, len(forms), each)]


@pytest.mark.parametrize(
    ("keys", "false_yes", "false_no"),
    [
        ({"flip_chance": 0.25}, 0.25, 0.25),
        ({"design": "forced", "p_yes": "1/3", "p_no": 0.05}, 1 / 3, 0.05),
    ],
)
def test_yes_and_no_have_the_planned_law_and_a_correction_counts(
    keys, false_yes, false_no, tmp_path
):
    ways = {
        f"used_private=1 {DONE}": 1 - false_no,
        f"used_private=0 {DONE}": false_yes,
        f"used_private=1 used_private=0 {DONE}": false_yes,
        f"used_private=0 {DONE} used_confirm~ used_private=1 {DONE}": 1 - false_no,
        f"used_private=1 {DONE} used_confirm~ {DONE}": 1 - false_no,
    }
    filled = groups(asked(**keys).files["form.xlsx"], ways, tmp_path)
    for forms, chance in zip(filled, ways.values(), strict=True):
        assert has_chance(reports_of(forms), chance)
        assert not has_chance(reports_of(forms), chance - 0.15)


@pytest.mark.parametrize(("sd", "step"), [(3, 0.1), (2000, 100)])
def test_a_number_gets_laplace_noise_and_none_of_its_digits_survive(sd, step, tmp_path):
    ways = {f"used_private=3.14159 {DONE}": 3.14159, f"used_private=9 used_private=-5 {DONE}": -5}
    filled = groups(asked(NUMBER, noise_sd=sd).files["form.xlsx"], ways, tmp_path, 2500)
    for forms, answer in zip(filled, ways.values(), strict=True):
        assert is_laplace(reports_of(forms), answer, sd, step)
        assert not is_laplace(reports_of(forms), answer, sd * 1.41, step)


def test_each_level_has_its_own_law(tmp_path):
    kept = ("used_level", "used_ready", "used_picked")
    steps = "used_level={} used_ready=OK used_private=1 " + DONE
    levels = ["0", "0.1", "0.4"]
    workbook = asked(levels=[0, 0.1, 0.4]).files["form.xlsx"]
    for forms, level in zip(
        groups(workbook, map(steps.format, levels), tmp_path), levels, strict=True
    ):
        assert has_chance(reports_of(forms, kept), 1 - float(level))
        assert {form.sent["used_level"] for form in forms} == {level}
    workbook = asked(NUMBER, levels=[0, 0.5, 8]).files["form.xlsx"]
    none, little, much = groups(workbook, map(steps.format, [0, 0.5, 8]), tmp_path)
    assert {float(report) for report in reports_of(none, kept)} == {1}
    assert is_laplace(reports_of(little, kept), 1, 0.5, 0.01)
    assert is_laplace(reports_of(much, kept), 1, 8, 0.01)


def test_a_level_is_picked_before_the_question_and_then_holds(tmp_path):
    seen = "used_level=0.1 used_ready=OK"
    early, unsure, late, around, unchecked = fill_in(
        asked(levels=[0.1, 0.4]).files["form.xlsx"],
        [
            "used_private=1 used_level=0.1 used_private=1",
            f"used_level=0.4 {seen} used_private=1 {DONE}",
            f"{seen} used_level=0.4 used_private=1 {DONE}",
            f"{seen} used_ready~ used_level=0.4 used_ready=OK used_private=1 {DONE}",
            f"{seen} used_ready~ used_level~0.4 used_ready=OK used_private=1 {DONE}",
        ],
        tmp_path,
    )
    assert (early.refused, early.valid) == (["used_private=1"] * 2, False)
    assert not unchecked.valid
    assert (unsure.refused, late.refused, around.refused) == ([], *[["used_level=0.4"]] * 2)
    for form in (unsure, late, around):
        assert (form.valid, form.sent["used_level"], form.sent["used_picked"]) == (
            True,
            "0.1",
            "0.1",
        )


def test_no_way_through_the_form_sends_the_answer_or_a_stale_report(tmp_path):
    unconfirmed, *blank = fill_in(
        asked(NUMBER, noise_sd=3).files["form.xlsx"],
        [
            "used_private=4",
            DONE,
            f"used_private=4 used_private= {DONE}",
            f"used_private=4 used_private~10.5 {DONE}",
            f"{DONE} used_private=4",
        ],
        tmp_path,
    )
    assert not unconfirmed.valid
    assert [(form.valid, form.sent) for form in blank] == [(True, {"used_confirm": "OK"})] * 4


def test_two_questions_can_be_pasted_into_a_group_of_a_larger_form(tmp_path):
    both = asked(flip_chance=0.2), asked(name="stole", levels=[0.1, 0.3])
    first, second = (
        pd.read_excel(io.BytesIO(each.files["form.xlsx"]), None, dtype=str) for each in both
    )
    opening = pd.DataFrame([{"type": "begin_group", "name": "work", "label": "Work"}])
    closing = pd.DataFrame([{"type": "end_group"}])
    with pd.ExcelWriter(larger := io.BytesIO()) as book:
        survey = pd.concat([opening, first["survey"], second["survey"], closing])
        survey.to_excel(book, sheet_name="survey", index=False)
        pd.concat([first["choices"], second["choices"]]).to_excel(
            book, sheet_name="choices", index=False
        )
    steps = f"used_private=1 {DONE} stole_level=0.3 stole_ready=OK stole_private=0 stole_confirm=OK"
    sent = pd.DataFrame(form.sent for form in fill_in(larger.getvalue(), [steps] * 2000, tmp_path))
    assert not any("private" in name for name in sent)
    assert has_chance(sent["work-used"], 0.8)
    assert has_chance(sent["work-stole"][sent["work-used"] == "1"], 0.3)


def test_odk_validate_accepts_it(tmp_path):
    form = tmp_path / "form.xml"
    form.write_text(xform(asked(NUMBER, levels=[0, 2]).files["form.xlsx"]), encoding="utf-8")
    java("org.opendatakit.validate.FormValidator", form)


@pytest.mark.parametrize(
    "text",
    [
        '=HYPERLINK("x")',
        "+1 or -1, @home",
        "Did you pay ${used_private} or ${nothing}?",
        "instance('used_answers')/root/item[name=1]/label",
        "<output value='/data/used_private'/> <b>&amp;</b> ' or 1=1",
        "هل فعلت؟ 😀",
    ],
)
def test_the_designers_text_stays_text(text):
    words = {"yes": text, "confirm": text, "range": text, "opening": text}
    for keys in ({"flip_chance": 0.25}, {"others": NUMBER, "noise_sd": 1}):
        workbook = asked(question=text, words=words, **keys).files["form.xlsx"]
        sheets = openpyxl.load_workbook(io.BytesIO(workbook))
        assert {c.data_type for s in sheets for row in s for c in row if c.value} == {"s"}
        form = ElementTree.fromstring(xform(workbook))
        assert form.findall(".//{*}output") == []
        labels = [label.text or "" for label in form.findall(".//{*}label")]
        assert text in [label.replace("\u2060", "").replace("\\_", "_") for label in labels]


def test_markdown_is_escaped():
    workbook = asked(flip_chance=0.2, question="#1: 2*3*4 [a](b) a_b").files["form.xlsx"]
    assert "\\#1: 2\\*3\\*4 [a]\u2060(b) a_b" in xform(workbook)
