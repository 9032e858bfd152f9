"""The page, as visitors use it. The `visit` fixture also checks the console and the network."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from typer.testing import CliRunner

from noisegame._app import presets
from noisegame._cli import app

LAYOUT_FAULTS = Path(__file__).with_name("layout_faults.js").read_text(encoding="utf-8")
MARKUP = "<img src=x onerror=alert(1)>{{ 6 * 7 }}"


def rerun(scenario, out):
    result = CliRunner().invoke(app, ["run", str(scenario), "--out", str(out), "--json"])
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout), pd.read_csv(out / "history.csv")


def write_survey(path):
    rng = np.random.default_rng(0)
    age, odd = rng.uniform(20, 70, 60).round(1), rng.normal(size=60).round(2)
    income = (30 + 0.5 * age + rng.normal(0, 4, 60)).round(2)
    table = pd.DataFrame({"age": age, MARKUP: odd, "height": odd**2, "income": income})
    table.loc[3, "age"] = np.nan
    table.to_csv(path, index=False, sep=";", decimal=",", encoding="utf-8-sig")
    return table


def test_load_step_play_and_reset(visitor):
    page, guide = visitor.page, visitor.page.get_by_text("How the game works")
    assert page.title() == "Regression game · noisegame"
    assert visitor.figures() == ["0", "Ready", "100%", "1.00×"]
    assert visitor.dots("people", "True answer").count() == 200
    assert visitor.dots("people", "Report").count() == 0
    assert guide.is_visible()

    visitor.press("Step")
    first_round = visitor.figures()
    assert first_round[:2] == ["1", "Under way"]
    assert visitor.dots("people", "Report").count() == 200
    assert not guide.is_visible()

    visitor.play_to("Converged")
    visitor.expect(visitor.button("Play")).to_be_visible()  # it stops by itself
    assert visitor.figure("kept").inner_text() == "15%"  # the scenario's mean_kept
    assert "people keep 15% of their precision" in page.locator("h1").inner_text()
    assert visitor.dots("error", "Observed").count() == int(visitor.figure("round").inner_text())

    visitor.press("Reset")
    assert visitor.figures() == ["0", "Ready", "100%", "1.00×"]
    visitor.does(lambda: page.keyboard.press("PageDown"))
    assert visitor.figures() == first_round
    visitor.button("How it works").click()
    visitor.expect(guide).to_be_visible()


def test_controls_change_the_game_and_a_bad_one_changes_nothing(visitor):
    # With costs λ and λ/4 the variance is 1 under GLS, 0.75 under OLS and 0.5 if honest.
    visitor.press("GLS loses")
    visitor.play_to("Converged")
    assert visitor.figures()[2:] == ["50%", f"{2**0.5:.2f}×"]
    assert visitor.note("kept") == "1 of 2 gives nothing"
    visitor.press("OLS")
    assert visitor.figure("round").inner_text() == "0"
    assert "from 1.00 to 0.866" in visitor.page.locator("[data-advice]").inner_text()
    visitor.press("Step")
    played = visitor.figures()
    assert played == ["1", "Converged", "75%", f"{1.5**0.5:.2f}×"]

    visitor.type_seed("many")
    assert "whole number" in visitor.control("seed").get_by_role("alert").inner_text()
    assert visitor.figures() == played

    visitor.choose("scenario", "anes96")
    visitor.slide("data.people", 2)
    people = visitor.control("data.people")
    assert "10 coefficients" in people.get_by_role("alert").inner_text()
    assert people.locator("output").inner_text() == "944"
    visitor.slide("policy.min_kept", 1)
    assert visitor.page.get_by_role("alert").count() == 0
    visitor.does(lambda: visitor.page.get_by_label("Look along").select_option("TVnews"))
    visitor.press("Step")
    assert visitor.figures() == ["1", "Converged", "100%", "1.00×"]
    assert "TVnews" in visitor.page.locator('[data-chart="precisions"] .x-label').inner_text()


def test_pause_answers_with_a_hundred_thousand_people(visitor, tmp_path):
    visitor.slide("data.people", 100_000)
    visitor.press("At once")  # which never ends by itself
    assert visitor.note("round") == "100,000 people"
    assert visitor.dots("people", "True answer").count() == 1000
    assert visitor.page.get_by_text("1,000 of 100,000 drawn").is_visible()
    visitor.button("Play").click()
    visitor.expect(visitor.figure("round")).not_to_have_text(re.compile("^[01]$"))
    visitor.button("Pause").click()
    visitor.expect(visitor.button("Play")).to_be_visible()
    visitor.page.wait_for_selector('.ng[data-playing="false"]')  # the server's word for it

    # A download leaves play alone, and waits for any round that had begun.
    paused_at = len(pd.read_csv(visitor.download("Download history", tmp_path)))
    assert int(visitor.figure("round").inner_text()) == paused_at
    visitor.press("Step")
    assert int(visitor.figure("round").inner_text()) == paused_at + 1


def test_two_visitors_have_their_own_models(visit, server, tmp_path):
    first, second = visit(server), visit(server)
    first.press("The cycle")
    first.button("Play").click()
    first.expect(first.figure("round")).not_to_have_text("0")
    assert second.figures() == ["0", "Ready", "100%", "1.00×"]

    write_survey(tmp_path / "mine.csv")
    second.button("Upload a table").click()
    second.upload(tmp_path / "mine.csv")
    second.press("Use this table")
    second.press("Step")
    assert (second.figure("round").inner_text(), second.note("round")) == ("1", "59 people")

    first.expect(first.button("Pause")).to_be_visible()
    first.expect(first.figure("kept")).to_have_text(re.compile(r"^(8\.5|58)%$"))
    assert first.note("round") == "5 people"
    first.does(lambda: first.page.keyboard.press("r"))
    assert "mine" not in first.control("scenario").inner_text()
    assert second.figure("round").inner_text() == "1"


def test_bad_tables_are_explained_and_a_good_one_is_rerun(visitor, tmp_path):
    page, alert = visitor.page, visitor.page.locator("dialog").get_by_role("alert")
    visitor.button("Upload a table").click()
    assert "up to 20 MB" in page.locator("dialog").inner_text()
    for name, content, cause in [
        ("words.csv", b"name,town\nAda,Bath\nBo,York\n", "no column of numbers"),
        ("empty.csv", b"", "empty"),
        ("broken.xlsx", b"no workbook", "broken.xlsx"),
    ]:
        (tmp_path / name).write_bytes(content)
        visitor.upload(tmp_path / name)
        assert cause in alert.inner_text()
        assert visitor.button("Use this table").is_disabled()
    (tmp_path / "huge.csv").write_bytes(b"1\n" * 10_000_001)
    page.locator("input[type=file]").set_input_files(tmp_path / "huge.csv")
    visitor.expect(alert).to_contain_text("up to 20 MB")

    table = write_survey(tmp_path / "pay.csv").dropna()
    visitor.upload(tmp_path / "pay.csv")
    visitor.does(lambda: page.get_by_label("The answer that people blur").select_option("income"))
    page.get_by_role("checkbox", name="height").uncheck()
    assert page.get_by_role("checkbox", name=MARKUP).is_checked()
    visitor.press("Use this table")
    visitor.expect(page.locator("dialog")).to_have_count(0)
    assert "1 row" in page.locator(".caveats").inner_text()
    visitor.slide("cost.mean_kept", 0.4)
    visitor.type_seed("9007199254740993")  # JavaScript has no such number
    visitor.does(lambda: page.get_by_label("Look along").select_option(index=1))
    assert MARKUP in visitor.note("error")
    assert page.locator(".ng img").count() == 0
    visitor.play_to("Converged")
    assert visitor.figure("kept").inner_text() == "40%"

    history = pd.read_csv(visitor.download("Download history", tmp_path))
    summary, again = rerun(visitor.download("Download scenario", tmp_path), tmp_path / "out")
    pd.testing.assert_frame_equal(history, again)
    assert (summary["people"], summary["seed"]) == (59, 9007199254740993)
    assert summary["rounds"] == int(visitor.figure("round").inner_text())
    fit = np.linalg.lstsq(np.c_[np.ones(59), table["age"], table[MARKUP]], table["income"])[0]
    assert [row["truth"] for row in summary["coefficients"].values()] == pytest.approx(fit)


def test_the_market_follows_epsilon_and_is_rerun(visit, server, tmp_path):
    visitor = visit(server, "/market")
    assert visitor.page.title() == "Private pricing · noisegame"
    prices = np.array([0.5, 1, 1.5, 2, 2.01, 2.5, 3, 3.5, 4])
    revenues = prices * (np.array([1, 1, 2.01, 4]) >= prices[:, None]).sum(axis=1)
    for epsilon in (0, 10):
        visitor.slide("market.epsilon", epsilon)
        weights = np.exp(epsilon * revenues / 4)
        expected = np.average(revenues, weights=weights)
        assert visitor.figure("revenue").inner_text() == f"{expected:.2f}"
        heights = 100 - np.array(
            visitor.dots("prices", "Exact").evaluate_all(
                "dots => dots.map(dot => parseFloat(dot.getAttribute('cy')))"
            )
        )
        assert heights / heights.sum() == pytest.approx(weights / weights.sum(), abs=1e-3)
    assert visitor.dots("gains", "With ε = 10").count() == 4
    visitor.press("Step")
    history = pd.read_csv(visitor.download("Download history", tmp_path))
    _, again = rerun(visitor.download("Download scenario", tmp_path), tmp_path / "out")
    pd.testing.assert_frame_equal(history, again)

    visitor.choose("market.mechanism", "best_price")
    assert visitor.figures()[2:] == ["4.02", "1.01"]
    visitor.turn_to("Regression game")
    visitor.expect(visitor.page).to_have_url(f"{server.address}/regression")
    visitor.turn_to("Private pricing")
    assert visitor.figures()[2:] == ["4.02", "1.01"]


def test_every_scenario_fits_the_screen(visitor):
    def check(scene):
        for width, height in [(1920, 1080), (1366, 768)]:
            visitor.page.set_viewport_size({"width": width, "height": height})
            assert visitor.page.evaluate(LAYOUT_FAULTS) == [], (scene, width)

    check("on arrival")
    for name in presets.preset_names("regression")[::-1]:
        visitor.choose("scenario", name)
        visitor.press("Step")
        check(name)
    visitor.turn_to("Private pricing")
    check("market")

    visitor.page.add_style_tag(content=".ng .control label { width: 1em; overflow: hidden }")
    assert visitor.page.evaluate(LAYOUT_FAULTS), "the check must be able to fail"


def test_serve_opens_a_file_and_ctrl_c_leaves_nothing(visit, start_server, tmp_path):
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
    summary, _ = rerun(
        visitor.download("Download scenario", tmp_path / "elsewhere"), tmp_path / "out"
    )
    assert summary["people"] == 59

    visitor.button("Play").click()
    visitor.expect(visitor.figure("round")).not_to_have_text("0")
    family = [process, *process.children(recursive=True)]
    assert visitor.errors == []
    assert server.stop() == 0
    assert not any(member.is_running() for member in family)
    visitor.expect(visitor.page.get_by_text("Server disconnected")).to_be_visible()
    visitor.page.close()
    visitor.errors.clear()  # the page has tried to reconnect
