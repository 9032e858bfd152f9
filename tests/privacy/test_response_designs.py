"""Each design and kind of disobedience, against people who go through its steps."""

import math
from typing import get_args

import numpy as np
import pytest

import noisegame as ng
from noisegame._privacy import DISOBEDIENCE, RESPONSE_DESIGNS, Flips
from noisegame._scenario.keys.noise import DisobedienceName, NoiseKeys, ReportKeys
from noisegame._scenario.validation import validate, with_changes
from respondents import CHANCES, DISOBEYING, STEPS, respond


def test_the_tables_are_those_of_the_keys_and_of_these_tests():
    named = get_args(get_args(NoiseKeys.model_fields["design"].annotation)[0])
    assert set(named) == set(RESPONSE_DESIGNS) == set(STEPS)
    assert set(get_args(DisobedienceName)) == set(DISOBEDIENCE) == set(DISOBEYING)
    assert all(d.keys.keys() <= NoiseKeys.model_fields.keys() for d in RESPONSE_DESIGNS.values())


@pytest.mark.parametrize("kind", [None, *DISOBEDIENCE])
@pytest.mark.parametrize("name", RESPONSE_DESIGNS)
def test_the_two_chances_are_those_of_people_who_take_the_steps(name, kind):
    rng, flips = np.random.default_rng(0), RESPONSE_DESIGNS[name].flips(CHANCES[name])
    if kind:
        flips = DISOBEDIENCE[kind].flips(flips, 0.3)
    for answer in (False, True):
        sent = respond(rng, np.full(100_000, answer), name, CHANCES[name], kind, 0.3)
        assert sent.mean() == pytest.approx(flips.chance_of_one(answer), abs=0.006)


@pytest.mark.parametrize(
    ("a", "b", "ratio"), [(0.75, 0.75, 3), (0.2, 0.05, 16), (0.8, 0.95, 16), (0.25, 0, math.inf)]
)
def test_epsilon_is_the_larger_log_ratio(a, b, ratio):
    assert Flips(a, b).epsilon == pytest.approx(math.log(ratio))


@pytest.mark.parametrize(
    ("text", "value"),
    [("1/6", 1 / 6), (" 1 / 6", 1 / 6), ("25%", 0.25), ("2.5 %", 0.025), (".2", 0.2), ("q", "q")],
)
def test_a_chance_as_people_write_it(text, value):
    assert ReportKeys(flip_chance=text).flip_chance == value


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"design": "warner", "p": "1/2"}, "says nothing of the answer"),
        ({"design": "forced", "p_yes": "1/3", "p_no": "2/3"}, "says nothing of the answer"),
        ({"design": "triangular", "p": 1}, "says nothing of the answer"),
        ({"design": "unrelated", "p": 0, "p_yes": 0.3}, "says nothing of the answer"),
        ({"design": "forced", "p_yes": 0.7, "p_no": 0.6}, "less often for a yes"),
        ({"design": "forced", "p": 0.7}, "takes p_yes, the chance that a yes is forced"),
        ({"design": "warner", "p": 25}, "at most 1"),
        ({"design": "warner", "p": "1/0"}, "divides by 0"),
        ({"design": "warner", "p": "-5%"}, "at least 0"),
        ({"p": 0.2}, "with a design"),
    ],
)
def test_chances_that_cannot_be_meant(keys, cause):
    with pytest.raises(ng.InputError, match=cause):
        validate({"reports": keys}, "test")


def test_a_way_to_blur_replaces_the_last():
    settings = validate({"reports": {"design": "unrelated", "p": 0.7, "p_yes": 0.5}}, "test")
    for change, noise in [
        ({"reports.p": 0.8}, {"p": 0.8, "p_yes": 0.5}),
        ({"reports.design": "warner"}, {"p": 0.7}),
        ({"reports.flip_chance": 0.1}, {"flip_chance": 0.1}),
    ]:
        assert with_changes(settings, change, origin="test").reports.noise == noise
