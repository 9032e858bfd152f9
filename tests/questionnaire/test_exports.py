"""From the plan, through filled forms and their export, to the fit."""

import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import noisegame as ng
from caveat_codes import codes
from form_engines import NUMBER, asked, fill_in
from noisegame._cli import app

PICK = "How much do you want your answer hidden?"


def fitted(question, export, folder, settings=None, **options):
    pd.DataFrame(export).to_csv(question.save(folder) / "responses.csv", index=False, **options)
    return ng.fit(ng.Scenario.load(folder / "fit.toml", settings=settings))


def test_the_whole_way_gives_an_interval_of_the_planned_width(tmp_path):
    def command(*arguments):
        done = CliRunner().invoke(app, [*map(str, arguments), "--json"])
        assert done.exit_code == 0, done.output
        return json.loads(done.stdout)

    scenario = ["prevalence", "--set", "goal.margin=0.04"]
    people = command("plan", *scenario, "--out", tmp_path / "plan")["people_needed"]
    command("questionnaire", *scenario, "--out", tmp_path)
    steps = [f"report_private={int(i % 5 == 0)} report_confirm=OK" for i in range(people)]
    forms = fill_in((tmp_path / "form.xlsx").read_bytes(), steps, tmp_path)
    export = pd.DataFrame(form.sent for form in forms).assign(report_private=None)
    export.to_csv(tmp_path / "responses.csv", index=False)
    fit = command("fit", tmp_path / "fit.toml", "--out", tmp_path / "fit")
    found = fit["coefficients"]["Intercept"]
    assert found["low"] < 0.2 < found["high"]
    assert (found["high"] - found["low"]) / 2 == pytest.approx(0.04, rel=0.03)
    assert fit["caveats"] == []


@pytest.mark.parametrize(
    ("prefix", "level", "picks", "sep"),
    [
        ("", "used_level", [0.1, 0.4], ","),
        ("work-drugs-", "used_level", [0.1, 0.4], ","),
        ("work/drugs/", "used_level", [0.1, 0.4], ";"),
        ("At work/", PICK, [f"Swap it about {n} times in 100." for n in (10, 40)], ";"),
    ],
    ids=["web", "central", "kobo_values", "kobo_labels"],
)
def test_an_export_is_read_as_it_comes(prefix, level, picks, sep, tmp_path):
    sent = ["1"] * 26 + ["0"] * 74 + ["1"] * 22 + ["0"] * 28 + [""] * 3
    export = {f"{prefix}{level}": np.repeat(picks, [100, 53]), f"{prefix}used": sent}
    export |= {f"{prefix}used_private": "", f"{prefix}unused": 1, "KEY": range(153)}
    fit = fitted(asked(levels=[0.1, 0.4]), export, tmp_path, sep=sep)
    assert fit.params["Intercept"] == pytest.approx(0.2)
    assert not fit.summary["assigned"]
    assert fit.summary["levels"] == [
        {"flip_chance": 0.1, "people": 100, "refused": 0},
        {"flip_chance": 0.4, "people": 53, "refused": 3},
    ]
    assert "100 (65%) picked flip_chance = 0.1" in repr(fit)
    assert "true_answers_exported" not in codes(fit)


def test_a_name_in_two_groups_is_not_guessed(tmp_path):
    with pytest.raises(ng.InputError, match='could be "a-used" and "b-used"'):
        fitted(asked(flip_chance=0.25), {"a-used": [0, 1], "b-used": [1, 0]}, tmp_path)


def test_a_number_is_fitted_with_laplaces_epsilon(tmp_path):
    reports = np.append(np.random.default_rng(0).laplace(3, 10, 500).round(), [99, 99, -99])
    fit = fitted(asked(NUMBER, noise_sd=15), {"g/used": reports}, tmp_path)
    assert fit.params["Intercept"] == pytest.approx(reports.mean())
    assert fit.summary["privacy"]["one_report"]["largest_epsilon"] == pytest.approx(np.sqrt(2))
    assert fit.summary["levels"] == []


@pytest.mark.parametrize("header", ["used_private", "work/used_private", "work/Did you?"])
def test_a_leak_is_said_first_and_is_in_no_file(header, tmp_path):
    rng = np.random.default_rng(0)
    export = {"work/used": rng.laplace(3, 2, 60).round(1), header: ["7.654321"] * 40 + [""] * 20}
    export |= {"age": rng.normal(size=60)}
    fit = fitted(asked(NUMBER, noise_sd=3), export, tmp_path, {"data.formula": "used ~ ."})
    assert list(fit.params.index) == ["Intercept", "age"]
    assert fit.caveats[0].code == "true_answers_exported"
    assert repr(fit).startswith(fit.caveats[0])
    assert "(40 rows)" in fit.caveats[0]
    assert not any(b"654321" in path.read_bytes() for path in fit.save(tmp_path / "fit").iterdir())
    with pytest.raises(ng.InputError, match="never analysed"):
        ng.fit(
            ng.Scenario.load(tmp_path / "fit.toml", settings={"data.formula": "used_private ~ 1"})
        )


def test_a_feature_may_end_in_private():
    table = pd.DataFrame({"used": [0, 1, 1, 0, 0] * 20, "sector_private": [0, 1] * 50})
    fit = ng.fit("used ~ sector_private", data=table, flip_chance=0.1)
    assert "true_answers_exported" not in codes(fit)


@pytest.mark.parametrize(("column", "unsure"), [("used_private", False), ("sector_private", True)])
def test_no_guarantee_is_given_after_a_leak(column, unsure, tmp_path):
    table = pd.DataFrame({"used": [0, 1, 1, 0, 0] * 20, column: [0, 1] * 50})
    assert "ε = 2.2" in ng.fit("used ~ 1", table[["used"]], flip_chance=0.1).save(
        tmp_path / "sound"
    ).joinpath("report.html").read_text("utf-8")
    fit = ng.fit("used ~ 1", table, flip_chance=0.1)
    assert fit.summary["privacy"]["one_report"]["median_epsilon"] is None
    assert ("rename it" in fit.caveats[0]) == unsure
    for text in (repr(fit), (fit.save(tmp_path / "leak") / "report.html").read_text("utf-8")):
        assert "ε = " not in text
    assert "No ε is given" in text


def test_the_fit_keeps_the_link_and_says_that_it_lacks_the_features(tmp_path):
    table = pd.DataFrame({"report": [0, 1, 1, 0, 0] * 20, "night": [0, 1] * 50})
    settings = {"reports.flip_chance": 0.25, "reports.link": "logit"}
    wave = ng.Scenario.from_frame(table, formula="report ~ night", settings=settings)
    assert "fits_the_mean" in codes(question := ng.questionnaire(wave))
    assert "fits_the_mean" not in codes(ng.questionnaire("prevalence"))
    assert fitted(question, table, tmp_path).params.item() == pytest.approx(np.log(0.3 / 0.7))


def test_arms_of_a_design_by_wording_need_no_form():
    table = pd.DataFrame({"y": [0, 1, 1, 0, 0] * 20, "p": [0.25, 1] * 50})
    settings = {"reports.design": "crosswise", "reports.p": "p"}
    with pytest.raises(ng.InputError, match="a matter of wording"):
        ng.questionnaire(ng.Scenario.from_frame(table, formula="y ~ 1", settings=settings))
