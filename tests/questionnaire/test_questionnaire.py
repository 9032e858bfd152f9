"""Which noise a questionnaire takes, what it says, and what it refuses."""

import re
import tomllib
from pathlib import Path

import pandas as pd
import pytest

import noisegame as ng
from caveat_codes import codes
from form_engines import NUMBER, asked
from noisegame._questionnaire.wording import SENTENCES

FORCED = {"design": "forced", "p_yes": 0.2, "p_no": 0.05}


@pytest.mark.parametrize(
    "scenario",
    [
        lambda: ng.Scenario.load("prevalence", settings={"privacy.max_epsilon": 0.05}),
        lambda: ng.Scenario.load("two_arms", settings=NUMBER | {"privacy.max_epsilon": 2}),
        lambda: ng.Scenario.from_frame(
            pd.DataFrame({"y": [0, 0, 1] * 30}),
            formula="y ~ 1",
            settings={"reports": FORCED, "goal.margin": 0.05},
        ),
    ],
    ids=["yes_no", "number", "as_fielded"],
)
def test_with_no_noise_of_its_own_it_takes_the_plans(scenario):
    plan, (level,) = ng.plan(scenario()).summary, ng.questionnaire(scenario()).summary["levels"]
    (leading,) = (row for row in plan["designs"] if row["design"] == plan["headline"])
    planned = {key: value for key, value in leading["questionnaire"].items() if key != "design"}
    assert level == pytest.approx(planned | {"epsilon": leading["epsilon"]}, rel=1e-4)
    assert level["epsilon"] <= leading["epsilon"] * (1 + 1e-12)


def test_the_fit_keeps_the_noise_the_promise_and_the_sampling_design():
    others = {"privacy.max_epsilon": 3, "design.design_effect": 2, "goal.alpha": 0.1}
    keys = tomllib.loads(asked(others, **FORCED).files["fit.toml"].decode())
    assert keys["reports"] == FORCED | {"assigned": True, "alpha": 0.1}
    assert (keys["privacy"], keys["design"]) == ({"max_epsilon": 3}, {"design_effect": 2})


def test_the_words_give_the_figures_and_promise_no_more_than_is_true():
    said = asked(**FORCED).summary["explanation"]
    assert re.findall(r"About (\d+) times in 100, it sends (\w+)", said) == [
        ("20", "yes"),
        ("5", "no"),
    ]
    assert "more than 4.9" in asked(NUMBER, noise_sd=10).summary["explanation"]  # 10·ln 2/√2
    telling = asked(design="forced", p_yes=0.2, p_no=0)
    assert "If it sends “No”, we will know" in telling.summary["explanation"]
    assert "cannot be sure" not in telling.summary["explanation"]
    assert "report_can_tell" in codes(telling)


@pytest.mark.parametrize("others", [None, NUMBER])
def test_every_sentence_can_be_replaced(others):
    words = {name: f"{number}: {{flips}}{{change}}" for number, name in enumerate(SENTENCES)}
    page = asked(others, levels=[0, 0.2], question="?", words=words).files["question.html"].decode()
    shown = re.sub(r"(?s)<(style|script|title)>.*?</\1>|<.*?>|flips|change", "", page)
    assert not re.search("[a-z]", shown)


def test_the_sentences_are_short_and_in_the_manual():
    manual = (Path(__file__).parents[2] / "docs" / "questionnaire.md").read_text("utf-8")
    for name, text in SENTENCES.items():
        assert f"| `{name}` | {text} |" in manual
        assert max(len(sentence.split()) for sentence in text.split(". ")) <= 20


@pytest.mark.parametrize(
    ("others", "keys", "cause"),
    [
        *(
            ({}, {"design": d, "p": 0.25}, "no software")
            for d in ("warner", "crosswise", "triangular")
        ),
        ({}, {"design": "unrelated", "p": 0.7, "p_yes": 0.5}, "matter of wording"),
        ({}, {}, "adds no noise"),
        ({}, {"flip_chance": 0}, "adds no noise"),
        ({"data.assumed.sd": 1}, {"noise_sd": 1}, "privacy.answer_range"),
        ({}, {"flip_chance": 0.2, "name": "submit"}, "use of their own"),
        ({}, {"flip_chance": 0.2, "words": {"yess": "Ja"}}, 'no sentence "yess"'),
        ({}, {"flip_chance": 0.2, "words": {"yes": "No"}}, "both read"),
        ({}, {"flip_chance": 0.2, "words": {"yes": " "}}, "from 1 to"),
        ({}, {"levels": [0.1, 0.2], "words": {"level_flipped": "{flips}"}}, "read only"),
        ({}, {"flip_chance": 0.2, "question": "a\bc"}, "control character"),
    ],
)
def test_what_cannot_be_built_is_refused(others, keys, cause):
    with pytest.raises(ng.InputError, match=cause):
        asked(others, **keys)
