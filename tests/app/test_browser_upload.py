"""A visitor's own table, from the dialog to the reports and to `run`."""

import re

import numpy as np
import pandas as pd
import psutil
import pytest

MARKUP = "<img src=x onerror=alert(1)>{{ 6 * 7 }}"
ANSWER = "The sensitive answer"


def survey():
    rng = np.random.default_rng(0)
    age, odd = rng.uniform(20, 70, 60).round(1), rng.normal(size=60).round(2)
    income = (30 + 0.5 * age + rng.normal(0, 4, 60)).round(2)
    table = pd.DataFrame({"age": age, MARKUP: odd, "height": odd**2, "income": income})
    table.loc[3, "age"] = np.nan
    return table.assign(region=rng.integers(1, 4, 60))


def write_survey(path):
    survey().to_csv(path, index=False, sep=";", decimal=",", encoding="utf-8-sig")
    return path


def open_table(visitor, path):
    visitor.button("Upload a table").click()
    visitor.upload(path)


def tick(visitor, name):
    visitor.does(visitor.page.get_by_role("checkbox", name=name).click)


def pick(visitor, label, value):
    visitor.does(lambda: visitor.page.get_by_label(label).select_option(value))


def form(visitor):
    labels = (ANSWER, "Formula", "Reading keys")
    return [visitor.page.get_by_label(label).first.input_value() for label in labels]


def words(path):
    return re.sub(r"<[^>]*>", " ", path.read_text(encoding="utf-8"))


def test_bad_tables_are_explained_and_a_good_one_is_rerun(visit, server, rerun, tmp_path):
    visitor, other = visit(server), visit(server)
    other.press("The cycle")
    other.button("Play").click()
    page, alert = visitor.page, visitor.page.locator("dialog").get_by_role("alert")
    visitor.button("Upload a table").click()
    assert "up to 20 MB" in visitor.text("dialog")
    for name, content, cause in [
        ("words.csv", b"name,town\nAda,Bath\nBo,York\nCy,Hull\n", "no column of numbers"),
        ("empty.csv", b"", "empty"),
        ("broken.xlsx", b"no workbook", "broken.xlsx"),
    ]:
        (tmp_path / name).write_bytes(content)
        visitor.upload(tmp_path / name)
        visitor.press("Use this table")
        assert cause in alert.inner_text()
    (tmp_path / "huge.csv").write_bytes(b"1\n" * 10_000_001)
    page.locator("input[type=file]").set_input_files(tmp_path / "huge.csv")
    visitor.expect(alert).to_contain_text("up to 20 MB")

    visitor.upload(write_survey(tmp_path / "pay.csv"))
    pick(visitor, ANSWER, "income")
    tick(visitor, "age")
    tick(visitor, MARKUP)
    assert page.get_by_role("checkbox", name=MARKUP).is_checked()
    visitor.press("Use this table")
    visitor.expect(page.locator("dialog")).to_have_count(0)
    assert "1 row" in visitor.text(".caveats")
    visitor.slide("cost.mean_kept", 0.4)
    visitor.type_seed("9007199254740993")  # JavaScript has no such number
    visitor.does(lambda: page.get_by_label("Look along").select_option(index=1))
    assert MARKUP in visitor.note("error")
    assert page.locator(".ng img").count() == 0
    visitor.play_to("Converged")
    assert visitor.figure("kept").inner_text() == "40%"

    history = pd.read_csv(visitor.download("History", tmp_path))
    summary, again = rerun(visitor.download("Scenario", tmp_path))
    pd.testing.assert_frame_equal(history, again)
    assert (summary["people"], summary["seed"]) == (59, 9007199254740993)
    table = survey().dropna()
    fit = np.linalg.lstsq(np.c_[np.ones(59), table["age"], table[MARKUP]], table["income"])[0]
    assert [row["truth"] for row in summary["coefficients"].values()] == pytest.approx(fit)

    # The other visitor has played on with their own model, and sees nothing of the table.
    other.expect(other.figure("kept")).to_have_text(re.compile(r"^(8\.5|58)%$"))
    other.key("r")
    assert other.note("round") == "5 people"
    assert "pay (uploaded)" in visitor.control("scenario").inner_text()
    assert "(uploaded)" not in other.control("scenario").inner_text()


def test_choices_stay_with_their_file_and_cures_are_buttons(visitor, rerun, tmp_path):
    page, alert = visitor.page, visitor.page.locator("dialog").get_by_role("alert")
    table = survey().drop(columns=MARKUP).rename(columns={"height": "größe"})
    table.loc[5, "income"] = -99
    table.to_csv(tmp_path / "old.csv", index=False, encoding="cp1252")
    open_table(visitor, tmp_path / "old.csv")
    tick(visitor, "gr\ufffd\ufffde")  # text that cannot be read does no harm until it is used
    assert "encoding" in alert.inner_text()
    visitor.does(page.get_by_role("button", name="cp1252").click)
    pick(visitor, ANSWER, "income")
    tick(visitor, "region")
    pick(visitor, "Use region", "C")
    chosen = ["income", "income ~ größe + C(region)"]
    assert form(visitor) == [*chosen, 'encoding = "cp1252"']

    assert "-99 lies apart" in alert.inner_text()
    visitor.does(page.get_by_role("button", name="right as read").click)
    visitor.expect(alert).to_have_count(0)

    worded = 'Set encoding = "cp1252", missing_codes = [-99] and skip_rows = [2].'
    visitor.type_in("Reading keys", worded)
    visitor.press("Use this table")
    assert visitor.note("round") == "58 people"
    visitor.button("Upload a table").click()
    keys = 'missing_codes = [-99], encoding = "cp1252", skip_rows = [2]'
    assert form(visitor) == [*chosen, keys]
    assert page.locator("input:checked").count() == 2

    table.to_csv(tmp_path / "next.csv", index=False)
    visitor.upload(tmp_path / "next.csv")
    assert (form(visitor)[2], visitor.text("dialog h3")) == ("", "next.csv: 60 rows")
    assert page.get_by_role("checkbox", name="größe").count() == 1

    with pd.ExcelWriter(tmp_path / "study.xlsx") as book:
        table.head(20).to_excel(book, sheet_name="Pilot", index=False)
        survey().to_excel(book, sheet_name="Main", index=False)
    visitor.upload(tmp_path / "study.xlsx")
    visitor.does(page.get_by_role("button", name="Main").click)
    visitor.type_in("Formula", "income ~ age + I(agee**2)")
    assert 'Did you mean "age"' in alert.inner_text()
    visitor.type_in("Formula", "income ~ age + I(age**2)")
    visitor.press("Use this table")
    summary, _ = rerun(visitor.download("Scenario", tmp_path))
    assert (summary["people"], len(summary["coefficients"])) == (59, 3)


def test_a_table_gets_the_reports_of_run_plan_and_fit(visitor, tmp_path):
    page = visitor.page
    open_table(visitor, write_survey(tmp_path / "pay.csv"))
    visitor.type_in("Formula", "income ~ 1")
    visitor.press("Use this table")
    variance = survey()["income"].var()
    assert f"{(variance / 60) ** 0.5:.3g}" in words(visitor.download("Run report", tmp_path))

    visitor.button("Download").click()
    visitor.press("Plan report")
    assert "goal as a number" in page.get_by_role("alert").inner_text()
    page.get_by_label("Size of the goal").fill("0.5")
    honest = int(np.ceil(1.959964**2 * variance / 0.5**2))
    assert f"{honest:,}" in words(visitor.download("Plan report", tmp_path))
    visitor.press("Fit report")
    assert "already blurred" in page.get_by_role("alert").inner_text()
    visitor.button("Close").click()

    visitor.button("Upload a table").click()
    page.get_by_text("The answers were already blurred").click()
    visitor.type_in("Noise added", "2")
    report = visitor.download("Fit report", tmp_path)
    assert report.name == "pay-fit.html"
    mean = survey()["income"].mean()  # equal noise gives equal weights
    assert f"is {mean:.2f} (95% interval" in words(report)


def test_the_form_follows_the_server_and_its_buttons_stay_put(visitor, tmp_path):
    page = visitor.page
    open_table(visitor, write_survey(tmp_path / "pay.csv"))
    page.get_by_label("Reading keys").press_sequentially("x")
    page.keyboard.press("Backspace")  # after which the field never says that it has changed
    pick(visitor, ANSWER, "income")
    tick(visitor, "age")
    assert form(visitor)[:2] == ["income", "income ~ age"]

    visitor.button("Close").click()
    visitor.button("Download").click()
    assert re.search("free_riding.*press Use this table", visitor.text("[data-source]"))
    visitor.button("Close").click()
    visitor.button("Upload a table").click()

    # Pressing the button sends the formula, and the form has shrunk before it is let go.
    visitor.type_in("Formula", "income ~ age + height + region + none")
    page.get_by_label("Formula").fill("income ~ 1")
    visitor.button("Use this table").hover()
    visitor.does(page.mouse.down)
    visitor.does(page.mouse.up)
    visitor.expect(page.locator("dialog")).to_have_count(0)

    visitor.button("Download").click()
    assert "pay.csv (60 rows), with income ~ 1" in visitor.text("[data-source]")
    assert "Use this table" not in visitor.text("[data-source]")
    page.get_by_label("Size of the goal").fill("0.5")
    visitor.press("Close")
    visitor.button("Download").click()
    assert page.get_by_label("Size of the goal").input_value() == "0.5"
    page.get_by_label("Size of the goal").fill("0.25")
    assert "margin = 0.25" in visitor.download("Scenario", tmp_path).read_text()


def test_serve_opens_a_file_and_ctrl_c_leaves_nothing(visit, start_server, rerun, tmp_path):
    write_survey(tmp_path / "pay.csv")
    scenario = '[data]\nfile = "pay.csv"\nformula = "income ~ age"\nmissing = "drop"\n'
    (tmp_path / "pilot.toml").write_text(f'{scenario}[contributors]\ncriterion = "prediction"\n')
    server = start_server("pilot.toml", "--set", "dynamics.order=simultaneous")
    process = psutil.Process(server.process.pid)
    listening = {c.laddr.ip for c in process.net_connections() if c.status == "LISTEN"}
    assert listening == {"127.0.0.1"}

    visitor = visit(server)
    assert visitor.note("round") == "59 people"
    assert visitor.button("At once").get_attribute("aria-pressed") == "true"
    (tmp_path / "elsewhere").mkdir()
    assert rerun(visitor.download("Scenario", tmp_path / "elsewhere"))[0]["people"] == 59

    visitor.button("Play").click()
    visitor.expect(visitor.figure("round")).not_to_have_text("0")
    visitor.button("Upload a table").click()
    family = [process, *process.children(recursive=True)]
    assert visitor.errors == []
    assert server.stop() == 0
    assert not any(member.is_running() for member in family)
    visitor.expect(visitor.page.locator("dialog")).to_contain_text("cannot be reached")
    assert visitor.page.get_by_text("Working…").count() == 0
    visitor.page.close()
    visitor.errors.clear()  # the page has tried to reconnect
