"""The planning page without a browser. Sizes are checked against textbook formulas."""

import io
import json
import math
import re
import tomllib
import zipfile
from itertools import product

import pytest
from scipy.stats import norm
from typer.testing import CliRunner

from noisegame import InputError
from noisegame._app import presets
from noisegame._app.page_state import PageState
from noisegame._app.plan_fields import DESIGNS, EPSILON, PREVALENCE, QUESTION, SD, TREATED
from noisegame._app.plan_state import PlanState
from noisegame._cli import app

Z = norm.ppf(0.975)
MARGIN, EFFECT, DESIGN = "goal.margin", "goal.effect", "questionnaire.design"
YES_NO = {PREVALENCE: "20%", EPSILON: "ln 3", MARGIN: "2%"}
NUMBER = {"answer": "number", SD: "5", EPSILON: "2", "lowest": "0", "highest": "40", MARGIN: "1"}
TWO = YES_NO | {"groups": "two", "aim": "effect", EFFECT: "5%"}
CROSSWISE = YES_NO | {"noise": "design", DESIGN: "crosswise", "questionnaire.p": "1/4"}
CHANCES = {"questionnaire.p_yes": "1/6", "questionnaire.p_no": "1/12"}
FORCED = YES_NO | {"noise": "design", DESIGN: "forced"} | CHANCES
A_KEY = re.compile(r"\b(data|goal|privacy|questionnaire|design|violations|cost)\.\w|\[\w+\]|--set")


def filled(typed):
    state = PlanState()
    state.set("plan", typed)
    return state


def fields(state):
    return {each["name"]: each for _, section in state.props()["sections"] for each in section}


def refusals(state):
    return {name: each["refusal"] for name, each in fields(state).items() if each["refusal"]}


def sizes(state):
    rows = state.props()["result"]["designs"]
    return {row["name"]: int(row["people"].replace(",", "")) for row in rows}


def people_for(variance, margin):
    return math.ceil(Z**2 * variance / margin**2)


def flipped(prevalence, false_yes, false_no):
    slope = 1 - false_yes - false_no
    yes = false_yes + slope * prevalence
    return yes * (1 - yes) / slope**2


def test_nothing_is_planned_until_the_guess_the_promise_and_the_goal_are_typed():
    props = PlanState().props()
    assert (props["result"], props["blank"]) == (None, [PREVALENCE, EPSILON, MARGIN])
    assert filled(NUMBER | {"highest": " "}).props()["blank"] == ["highest"]
    assert filled(YES_NO | {"confidence": ""}).props()["blank"] == ["confidence"]
    with pytest.raises(InputError, match="no plan yet"):
        PlanState().download("scenario")


@pytest.mark.parametrize(
    ("typed", "design", "variance", "margin"),
    [
        (YES_NO, "honest", 0.16, 0.02),
        (YES_NO, "fixed_randomised_response", flipped(0.2, 1 / 4, 1 / 4), 0.02),
        (YES_NO | {"design.design_effect": "1,5"}, "honest", 1.5 * 0.16, 0.02),
        (YES_NO | {"groups": "two", TREATED: "1/4"}, "honest", 0.16 * (4 + 4 / 3), 0.02),
        (CROSSWISE, "questionnaire", flipped(0.2, 3 / 4, 3 / 4), 0.02),
        (FORCED, "questionnaire", flipped(0.2, 1 / 6, 1 / 12), 0.02),
        (NUMBER, "fixed_laplace", 25 + 2 * (40 / 2) ** 2, 1),
        (NUMBER | {"noise": "design", "questionnaire.noise_sd": "12"}, "questionnaire", 169, 1),
    ],
)
def test_sizes_are_the_textbooks(typed, design, variance, margin):
    assert sizes(filled(typed))[design] == people_for(variance, margin)


@pytest.mark.parametrize(
    "typed",
    [
        TWO | {"goal.power": "90%", "goal.sides": "1", "design.response_rate": "60%"},
        YES_NO | {"aim": "effect", "null": "25%", "violations.direct_denial": "30%"},
        NUMBER | {"confidence": "0,9", "lowest": "−10"},
        FORCED | {"violations.disobedience": "random", "violations.disobeying_share": "10%"},
    ],
)
def test_the_command_gives_the_same_sizes_from_the_downloaded_scenario(typed, tmp_path):
    state = filled(typed)
    name, text = state.download("scenario")
    (tmp_path / name).write_text(text, encoding="utf-8")
    command = ["plan", str(tmp_path / name), "--out", str(tmp_path / "out"), "--json"]
    rows = json.loads(CliRunner().invoke(app, command).stdout)["designs"]
    assert sizes(state) == {row["design"]: row["people_needed"] for row in rows}


@pytest.mark.parametrize("text", ["2%", "2 %", "0.02", "0,02", ",02", "1/50", " ±2% ", "2e-2"])
def test_a_share_is_read_however_it_is_written(text):
    state = filled(YES_NO | {MARGIN: text})
    assert tomllib.loads(state.download("scenario")[1])["goal"]["margin"] == 0.02
    assert fields(state)[MARGIN]["reading"] == ("" if text == "2%" else "2%")


@pytest.mark.parametrize(
    ("typed", "name", "text", "cause"),
    [
        (YES_NO, PREVALENCE, "20", "20% or 0.2"),
        (YES_NO, PREVALENCE, "100%", "below 100%"),
        (YES_NO, PREVALENCE, "1/0", "divides by 0"),
        (YES_NO, PREVALENCE, "10-20%", "one number"),
        (YES_NO, MARGIN, "1", "1% or 0.01"),
        (YES_NO, EPSILON, "1,099", "1099 or 1.099"),
        (YES_NO, EPSILON, "ln 1", "above 1"),
        (NUMBER, "highest", "1e300", "too large"),
        (YES_NO, EPSILON, "600", "500"),
        (YES_NO, "confidence", "5%", "write 95%"),
        (YES_NO | {"aim": "effect"}, "null", "0.2", "differ from Prevalence"),
        (TWO, EFFECT, "90%", "110%"),
        (TWO, EFFECT, "0", "cannot be 0"),
        (TWO, "goal.power", "4%", "above Significance level"),
        (NUMBER, SD, "5%", "two readings"),
        (NUMBER, SD, "21", "at most 20"),
        (NUMBER | {"aim": "effect"}, EFFECT, "-41", "at most 40"),
        (NUMBER, "highest", "0", "above Lowest answer"),
        (CROSSWISE, "questionnaire.p", "50%", "blur less"),
        (FORCED, "questionnaire.p_no", "90%", "blur less"),
    ],
)
def test_a_refusal_stands_beside_its_field_in_the_pages_words(typed, name, text, cause):
    state = filled(typed)
    state.set("plan", typed | {name: text})
    ((place, refusal),) = refusals(state).items()
    assert place == name and refusal.startswith(fields(state)[name]["label"])
    assert cause in refusal and not A_KEY.search(refusal)
    assert state.props()["result"] is None


def test_every_set_of_choices_plans_and_speaks_no_keys():
    everything = NUMBER | CROSSWISE | CHANCES | TWO | {MARGIN: "0.05", EFFECT: "0.05", "null": "0"}
    everything |= {"questionnaire.flip_chance": "10%", "questionnaire.noise_sd": "3"}
    names = "answer", "groups", "noise", "aim"
    forms = product(*([value for value, _ in fields(PlanState())[n]["choices"]] for n in names))
    choices = [dict(zip(names, form, strict=True)) for form in forms]
    for chosen in [*choices, *({"answer": "yes_no", DESIGN: name} for name in DESIGNS)]:
        result = filled(everything | chosen).props()["result"]
        assert result["reached"] and not A_KEY.search(str(result)), chosen


def test_an_effective_size_past_the_whole_numbers_of_a_float_does_not_hang():
    typed = CROSSWISE | {"design.design_effect": "1e-15", MARGIN: "1e-9"}
    assert sizes(filled(typed))["honest"] == people_for(1e-15 * 0.16, 1e-9)


def test_a_hidden_field_changes_nothing():
    hidden = {SD: "nonsense", "lowest": "3", EFFECT: "5%", TREATED: "10%", DESIGN: "warner"}
    assert filled(YES_NO | hidden).download("scenario") == filled(YES_NO).download("scenario")


def test_the_questionnaire_needs_its_wording_and_has_the_planned_chances():
    state = filled(FORCED)
    with pytest.raises(InputError, match="Wording"):
        state.download("questionnaire")
    assert list(refusals(state)) == [QUESTION]
    archive = zipfile.ZipFile(
        io.BytesIO(filled(FORCED | {QUESTION: "Doped?"}).download("questionnaire")[1])
    )
    assert {*archive.namelist()} == {"form.xlsx", "question.html", "fit.toml", "README.txt"}
    assert "Doped?" in archive.read("question.html").decode()
    reports = tomllib.loads(archive.read("fit.toml").decode())["reports"]
    assert (reports["p_yes"], reports["p_no"]) == (1 / 6, 1 / 12)
    assert "session replay" in archive.read("README.txt").decode()


@pytest.mark.parametrize(
    ("typed", "why"), [(CROSSWISE, "both or neither"), (YES_NO | {"noise": "none"}, "ordinary")]
)
def test_a_design_that_needs_no_software_says_why(typed, why):
    state = filled(typed | {QUESTION: "Doped?"})
    assert why in state.props()["result"]["no_questionnaire"]
    with pytest.raises(InputError, match=why):
        state.download("questionnaire")


def test_the_game_plans_for_no_made_up_prevalence():
    state = PageState(presets.load_preset("free_riding"))
    state.set("data.answer_type", "yes_no")
    with pytest.raises(InputError, match="Plan a survey"):
        state.download("plan", {"kind": "margin", "size": "0.02", "coefficient": "Intercept"})
