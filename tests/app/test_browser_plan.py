"""The planning page, as a designer with no terminal uses it."""

import zipfile
from pathlib import Path

LAYOUT_FAULTS = Path(__file__).with_name("layout_faults.js").read_text(encoding="utf-8")


def field(visitor, label):
    return visitor.page.get_by_label(label, exact=True)


def saved(visitor, name, folder):
    with visitor.page.expect_download() as started:
        visitor.press(name)
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def test_a_survey_is_planned_by_keyboard_and_its_files_are_saved(visit, server, tmp_path):
    visitor = visit(server, "/plan")
    keyboard, expect, people = visitor.page.keyboard, visitor.expect, visitor.figure("people")
    expect(people).to_have_text("No plan yet")
    field(visitor, "Prevalence").focus()
    # P, R and S play the game on the other pages.
    keyboard.type("0,2")
    for tabs, text in [(1, "Pills <b>or</b> sprays?"), (2, "ln 3"), (2, "2%")]:
        for _ in range(tabs):
            keyboard.press("Tab")
        keyboard.type(text)
    expect(people).to_have_text("8,740 people")  # 1.96² × (0.16 + 0.75) / 0.02²
    assert "8,740" in saved(visitor, "Plan report", tmp_path).read_text(encoding="utf-8")
    assert "Pills <b>or</b> sprays?" in saved(visitor, "Scenario", tmp_path).read_text()
    assert zipfile.ZipFile(saved(visitor, "Questionnaire", tmp_path)).testzip() is None

    field(visitor, "A promise").focus()
    keyboard.press("ArrowRight")
    field(visitor, "Design").select_option("crosswise")
    field(visitor, "Chance p").fill("1/4")
    expect(visitor.page.locator("[data-finding]")).to_contain_text("crosswise")
    expect(people).to_have_text("8,740 people")
    expect(visitor.button("Questionnaire")).to_be_disabled()
    assert "No software is needed" in visitor.text("[data-questionnaire]")


def test_a_phone_shows_the_size_and_a_refusal_and_loses_nothing(visit, server):
    visitor = visit(server, "/plan")
    page, expect = visitor.page, visitor.expect
    visitor.press("Show an example")
    for size in [(1366, 768), (1024, 768), (320, 640), (390, 844)]:
        visitor.resize(*size)
        assert page.evaluate(LAYOUT_FAULTS, "main, form, .outcome") == [], size
    field(visitor, "Margin of error").fill("2")
    refusal = page.locator('[data-field="goal.margin"] [role="alert"]')
    expect(refusal).to_contain_text("Write 2% or 0.02")
    expect(refusal).to_be_in_viewport(ratio=1)
    expect(page.locator("[data-design]")).to_have_count(0)

    visitor.turn_to("Regression game")
    visitor.turn_to("Plan a survey")
    page.reload()
    expect(field(visitor, "Margin of error")).to_have_value("2")
    field(visitor, "Margin of error").fill("4%")
    expect(page.locator(".glance")).to_contain_text("2,185 people")
    expect(page.locator(".glance")).to_be_in_viewport(ratio=1)
    page.locator(".glance").click()
    expect(page.locator("[data-finding]")).to_be_in_viewport(ratio=1)


def test_the_game_leads_here_for_a_plan_of_made_up_people(visitor):
    visitor.button("Download").click()
    assert not visitor.button("Plan report").count()
    visitor.press("Plan a survey")
    visitor.expect(field(visitor, "Prevalence")).to_have_value("")
    assert visitor.page.url.endswith("/plan")
