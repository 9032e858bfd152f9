"""A policy, a cost family or a per-person field that is only partly added fails here by name."""

from typing import get_args

import numpy as np
import pytest

import noisegame as ng
from noisegame._game import COST_FAMILIES, CRITERIA, PER_PERSON, family_of
from noisegame._scenario.keys.data import DataKeys
from noisegame._scenario.keys.regression import ContributorKeys, CostKeys, PolicyKeys
from noisegame._survey import POLICIES, Policy, Situation, policy_label

SMALL = {"data.synthetic.size": 20, "sweep": None, "cost.honest_price": 20}
every_policy = pytest.mark.parametrize("policy", POLICIES.values(), ids=POLICIES)


def small(changes):
    return ng.Scenario.load("free_riding", settings=SMALL | changes)


def test_every_key_of_policy_has_its_class_in_the_table():
    assert list(POLICIES) == [f"policy.{name}" for name in PolicyKeys.model_fields]
    assert {kind.key for kind in Policy.__subclasses__()} == set(POLICIES)


@every_policy
def test_a_policy_has_its_words_and_its_stops(policy):
    value = policy.stops[-1]
    small({policy.key: value})  # the key's bounds allow the slider's last stop
    assert policy.stops[0] == 0
    assert policy.title
    assert len(policy.help) <= 55
    assert policy.text(value) in policy_label({policy.key: value})
    assert all(policy.key in POLICIES[other].excludes for other in policy.excludes)


@every_policy
def test_a_policy_changes_how_people_play_at_the_levels_that_a_plan_tries(policy):
    free = small({})
    level = policy.levels(Situation(0.15, 0.15, "gls", SMALL["cost.honest_price"]))[-1]
    played = [s.simulation().run(20) for s in (free, free.with_settings({policy.key: level}))]
    assert not np.allclose(played[0].precisions, played[1].precisions, rtol=0.01)


@pytest.mark.parametrize("name", COST_FAMILIES)
def test_every_cost_family_can_be_named_in_a_scenario(name):
    family = COST_FAMILIES[name]
    assert name in get_args(CostKeys.model_fields["family"].annotation), "add it to cost.family"
    assert family.shape_key in CostKeys.model_fields, "add its shape as a key of [cost]"
    game = small({"cost.family": name}).game()
    assert family_of(game.cost) is family
    assert game.equilibrium().kept.mean() == pytest.approx(0.15)


@pytest.mark.parametrize("name", CRITERIA)
def test_every_criterion_can_be_named_in_a_scenario(name):
    assert small({"contributors.criterion": name}).game().criterion == name


@pytest.mark.parametrize("name", PER_PERSON)
def test_every_per_person_field_has_a_key(name):
    keys = {*ContributorKeys.model_fields, *DataKeys.model_fields, *PolicyKeys.model_fields}
    keys.add("max_kept")  # privacy.max_epsilon sets it
    assert name in keys, "add a key of that name to [contributors]"


@pytest.mark.parametrize("name", sorted({*ContributorKeys.model_fields} - {"criterion", "noise"}))
def test_every_per_person_key_has_a_field(name):
    assert name in PER_PERSON, "add a field of that name to People, or the key is ignored"
    assert getattr(small({f"contributors.{name}": 0.5}).game(), name) == 0.5
