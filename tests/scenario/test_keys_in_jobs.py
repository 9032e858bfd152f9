"""Every key, in every job, changes the figures, is refused, gets a caveat, or is of no concern."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import noisegame as ng
from noisegame._game import PER_PERSON
from noisegame._plan.options import planner_of
from noisegame._scenario import resolve
from noisegame._scenario.validation import KEYS, SECTIONS
from noisegame._tables import TableKeys

pytestmark = pytest.mark.filterwarnings("ignore::noisegame.NoisegameWarning")

TABLE = pd.read_csv(Path(__file__).parents[1] / "reference" / "fielded.csv").iloc[::12]
TABLE = TABLE.assign(n=np.arange(40) % 2 + 1, precision=0.01 / (1 + TABLE.noise_sd))
COMMON = {
    "contributors.criterion": "prediction",
    "dynamics.max_rounds": 3,
    "study.replicates": 3,
    "goal": {"coefficient": "Intercept", "effect": 2},
}
REPORTS = {"data.formula": "drinks_reported ~ night", "reports.noise_sd": "noise_sd"}
SMALL_EFFECT = {"goal.effect": 0.3}
FLIPS = SMALL_EFFECT | {"data.formula": "used_reported ~ night", "reports.noise_sd": None}
UNEQUAL = FLIPS | {"reports.false_yes": 0.02, "reports.false_no": 0.02}
FORCED = FLIPS | {"reports.design": "forced", "reports.p_yes": 0.02, "reports.p_no": 0.02}
DISOBEYED = FORCED | {"reports.disobedience": "deny", "reports.disobeying_share": 0.02}
RANGE = {"privacy.answer_range": [-60, 60]}
PRICE = {"cost.honest_price": 20}
UNDERSTATED = {"violations.understating_share": 0.5}
YES_NO = SMALL_EFFECT | {"data.formula": "used ~ night"}
DISOBEYING = YES_NO | {"violations.disobedience": "say_no", "violations.disobeying_share": 0.3}
SYNTHETIC = {"data.synthetic": {"size": 20, "features": 2}, "goal.effect": 1}
ASSUMED = SMALL_EFFECT | {"data.assumed.sd": 1, "data.people": 20}
MIXED = {
    f"behaviours.{name}.share": 0.2 for name in ("logit", "imitator", "reciprocator", "learner")
}

# For each key: a value, and the other keys that it needs in order to matter.
CHANGES = {
    "seed": (7, {"cost.spread": 1, "cost.mean_kept": 0.25}),
    "data.formula": ("drinks_reported ~ age", {}),
    "data.answer_type": ("number", SMALL_EFFECT | {"data.formula": "used ~ night"}),
    "data.counts": ("n", {}),
    "data.inherent_variance": (3, {}),
    "data.beta": ([1, 2], {}),
    "data.answers": ("table", {}),
    "data.people": (60, {}),
    "data.synthetic.size": (25, SYNTHETIC),
    "data.synthetic.features": (1, SYNTHETIC),
    "data.synthetic.correlation": (0.5, SYNTHETIC | {"goal.coefficient": "x1"}),
    "data.assumed.prevalence": (0.3, ASSUMED),
    "data.assumed.sd": (2, ASSUMED),
    "data.assumed.treated_share": (0.3, ASSUMED),
    "design.weights": ("weight", {"design.variance": "robust"}),
    "design.strata": ("stratum", {"design.weights": "weight"}),
    "design.clusters": ("village", {"design.weights": "weight"}),
    "design.variance": ("robust", {"design.variance": "model"}),
    "design.design_effect": (2, {}),
    "design.cluster_effect": (2, {}),
    "design.response_rate": (0.5, {}),
    "reports.noise_sd": (1, REPORTS),
    "reports.flip_chance": (0.05, FLIPS | {"reports.flip_chance": 0.02}),
    "reports.false_yes": (0.05, UNEQUAL),
    "reports.false_no": (0.05, UNEQUAL),
    "reports.design": ("warner", FLIPS | {"reports.design": "triangular", "reports.p": 0.02}),
    "reports.p": (0.05, FLIPS | {"reports.design": "triangular", "reports.p": 0.02}),
    "reports.p_yes": (0.05, FORCED),
    "reports.p_no": (0.05, FORCED),
    "reports.assigned": (False, FORCED | {"reports.link": "logit"}),
    "reports.link": ("logit", FORCED),
    "reports.disobedience": ("random", DISOBEYED),
    "reports.disobeying_share": (0.05, DISOBEYED),
    "reports.alpha": (0.2, REPORTS),
    "cost.family": ("exponential", {}),
    "cost.exponent": (3, {}),
    "cost.rate": (20, {"cost.family": "exponential"}),
    "cost.scale": (30, {}),
    "cost.mean_kept": (0.5, {}),
    "cost.at_people": (100, {}),
    "cost.honest_price": (40, PRICE | {"policy.pay": 5}),
    "cost.spread": (1, {}),
    "cost.chosen_precision": ("precision", {}),
    "cost.chosen_noise_sd": ("age", {}),
    "contributors.criterion": ("trace", {}),
    "contributors.noise": ("laplace", RANGE | {"privacy.max_epsilon": 50}),
    "contributors.accuracy_value": ("weight", {}),
    "policy.min_kept": (0.5, {}),
    "policy.refusable_min_kept": (0.3, {}),
    "policy.honest_share": (0.5, {}),
    "policy.pay": (5, PRICE),
    "analyst.estimator": ("ols", {"cost.spread": 1, "cost.mean_kept": 0.25}),
    "prior.honest_people": (20, {}),
    "dynamics.order": ("simultaneous", {}),
    "dynamics.damping": (0.2, {}),
    "dynamics.start": ("random", {}),
    "dynamics.max_rounds": (1, {"dynamics.max_rounds": None}),
    "dynamics.rounds": (1, {}),
    "dynamics.record_people": (True, {}),
    **dict.fromkeys(MIXED, (0.5, {})),
    "behaviours.logit.temperature": (5, MIXED),
    "behaviours.logit.levels": ([0.2, 1], MIXED),
    "behaviours.imitator.temperature": (100, MIXED),
    "behaviours.reciprocator.ratio": (0.5, MIXED),
    "behaviours.learner.step": (2, MIXED),
    "network.kind": ("random", MIXED),
    "network.degree": (2, MIXED),
    "violations.understating_share": (0.5, {}),
    "violations.declared_fraction": (0.5, UNDERSTATED),
    "violations.extreme_sensitivity": (1, {}),
    "violations.clip_reports": ([5, 10], {}),
    "violations.disobedience": ("random", DISOBEYING),
    "violations.disobeying_share": (0.9, DISOBEYING),
    "violations.direct_denial": (0.9, YES_NO | {"policy.honest_share": 1}),
    "privacy.answer_range": ([-70, 70], RANGE | {"privacy.max_epsilon": 50}),
    "privacy.delta": (0.01, RANGE | {"privacy.max_epsilon": 50}),
    "privacy.max_epsilon": (1, RANGE),
    "study.replicates": (4, {}),
    "study.fit": (["gls", "ols"], {}),
    "study.hc3": (True, {}),
    "study.alpha": (0.9, {}),
    "study.play": ("simulated", {}),
    "sweep": ({"cost.exponent": [2, 3]}, {}),
    "goal.coefficient": ("night", {}),
    "goal.contrast": ({"Intercept": 1, "night": -1}, {}),
    "goal.effect": (1.5, {}),
    "goal.power": (0.9, {}),
    "goal.margin": (1, {}),
    "goal.alpha": (0.2, {}),
    "goal.sides": (1, {}),
}
# Tested where tables, markets and a plan's money are. Both engines give the same figures.
ELSEWHERE = ("format", "market.", "budget.", "data.file", "data.example", "dynamics.engine")
ELSEWHERE += ("questionnaire.",)  # tests/study/test_designs.py fields each
ELSEWHERE += ("data.group_prefixes", "data.headers")
# Keys that ask another job's question. They could not change this job's answer.
OF_A_PLAN = ("goal.", "design.response_rate")
OF_THE_SIZE = ("goal.coefficient", "goal.effect", "goal.power", "goal.margin", *OF_A_PLAN[1:])
OF_A_STUDY = ("study.", "sweep")
OF_DRAWS = ("data.people", "data.answers", "data.beta")  # a plan finds the size, and draws nothing
OF_MOTIVES = tuple(f"contributors.{name}" for name in ("criterion", *PER_PERSON))
OF_PLAY = ("seed", "cost.", *OF_MOTIVES, "policy.", "analyst.", "dynamics.")
NO_CONCERN = {
    "run": (*OF_A_PLAN, *OF_A_STUDY, "reports.alpha"),
    "study": (*OF_THE_SIZE, "reports.alpha", "dynamics.record_people"),
    "plan": (*OF_A_STUDY, *OF_DRAWS, "reports.alpha", "dynamics.record_people"),
    "fit": (*OF_A_PLAN, *OF_A_STUDY, *OF_PLAY, "behaviours.", "network."),
}
# What a job found, without the settings that its summary repeats.
FIGURES = {
    "run": lambda run: (run.summary["coefficients"], run.people, run.history, run.people_history),
    "study": lambda study: (study.results,),
    "fit": lambda fit: (fit.summary["coefficients"], fit.summary["privacy"]),
}


@cache
def outcome(job, stated):
    """Return a job's figures as text, and its caveats."""
    settings = COMMON | {"fit": REPORTS, "plan": {"cost.at_people": 40}}.get(job, {})
    scenario = ng.Scenario.from_frame(TABLE, formula="drinks ~ night", settings=settings)
    for changes in json.loads(stated):
        if job == "plan" and any(key.startswith("reports.") for key in changes):
            changes["cost.at_people"] = None  # the costs are then recovered
        scenario = scenario.with_settings(changes)
    if job == "plan":  # its comparisons take most of a plan's time
        answer, resolved = planner_of(resolve(scenario)).answer, resolve(scenario)
        return repr([answer["designs"], answer["best_reachable"]]), resolved.caveats_for(job)
    result = getattr(ng, job)(scenario)
    figures = [each.to_csv() if hasattr(each, "to_csv") else each for each in FIGURES[job](result)]
    return repr(figures), result.summary["caveats"]


def test_every_key_is_tried():
    reading = {f"data.{key}" for key in TableKeys.model_fields}
    assert set(CHANGES) == {k for k in KEYS if not k.startswith(ELSEWHERE)} - {*SECTIONS, *reading}


@pytest.mark.parametrize(
    ("job", "key"),
    [(job, key) for job in NO_CONCERN for key in CHANGES if not key.startswith(NO_CONCERN[job])],
)
def test_no_key_is_ignored(job, key):
    value, needs = CHANGES[key]
    if job == "fit" and key == "data.answer_type":  # noisy reports are numbers anyway
        needs = needs | {"reports.noise_sd": 0}
    try:
        figures, caveats = outcome(job, json.dumps([needs, {key: value}]))
    except ng.InputError:
        unsimulated = job == "study" and key in ("design.design_effect", "design.cluster_effect")
        unplanned = job == "plan" and key.startswith("prior.")
        assert job == "fit" or unsimulated or unplanned, "every other job can honour these values"
        return
    names = (key, f"[{key.partition('.')[0]}]")
    if not any(name in caveat and "leaves out" in caveat for name in names for caveat in caveats):
        assert figures != outcome(job, json.dumps([needs]))[0]
