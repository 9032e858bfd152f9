"""[questionnaire], and the noise that it gives the survey."""

import math

import pytest

import noisegame as ng
from noisegame._scenario import resolve

NUMBER = {"data.assumed.sd": 2, "privacy.answer_range": [0, 10]}


def asked(others=None, **keys):
    settings = {"privacy.max_epsilon": None} | (others or {}) | {"questionnaire": keys}
    return resolve(ng.Scenario.load("prevalence", settings=settings)).survey.questionnaire


def test_a_design_has_its_variance_and_epsilon():
    fixed = asked(design="forced", p_yes="20%", p_no=0.05).fixed
    assert fixed.epsilon(1) == pytest.approx(math.log(0.8 / 0.05))
    assert fixed.variance(0.2) == pytest.approx((0.2 * 0.05 * 0.95 + 0.8 * 0.16) / 0.75**2)


def test_the_noisiest_level_is_planned_for():
    assert asked(levels=["1/4", 0.4, 0]).fixed.stated == {"flip_chance": 0.4}
    assert asked(NUMBER, levels=[5, 2]).fixed.epsilon(10) == pytest.approx(2 * math.sqrt(2))
    assert asked(question="Did you?").fixed is None


def test_one_way_to_ask_replaces_another():
    scenario = ng.Scenario.load("prevalence", settings={"questionnaire.flip_chance": 0.4})
    scenario = scenario.with_settings({"questionnaire.levels": [0.3, 0.45]})
    scenario = scenario.with_settings({"questionnaire.flip_chance": 0.35})
    assert resolve(scenario).survey.questionnaire.fixed.stated == {"flip_chance": 0.35}


@pytest.mark.parametrize(
    ("others", "keys", "cause"),
    [
        ({"privacy.max_epsilon": 1}, {"levels": [0.4, 0.25]}, "its level flip_chance = 0.25"),
        ({"privacy.max_epsilon": 9}, {"design": "triangular", "p": 0.3}, "breaks the promise"),
        (NUMBER | {"privacy.max_epsilon": 1}, {"noise_sd": 14}, "noise_sd above 14.1421"),
        ({}, {"levels": [0.1, 0.5]}, "below 0.5"),
        ({}, {"levels": [0.1, 0.1]}, "different levels"),
        ({}, {"levels": [0.1, "1/0"]}, "divides by 0"),
        ({}, {"levels": [0.1, 0.2], "flip_chance": 0.1}, "Remove one"),
        ({}, {"flip_chance": "q"}, "no table"),
        ({}, {"noise_sd": 1}, "this answer is yes/no"),
        (NUMBER, {"flip_chance": 0.1}, "this answer is a number"),
        ({}, {"name": "2 b"}, "named by a letter"),
        ({}, {"name": "a_private"}, "that ending"),
    ],
)
def test_what_cannot_be_asked_is_refused(others, keys, cause):
    with pytest.raises(ng.InputError, match=cause):
        asked(others, **keys)
