"""`run` and `study` field a questionnaire, and play people who disobey it."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import noisegame as ng
from caveat_codes import caveat, codes

pytestmark = pytest.mark.filterwarnings("ignore::noisegame.NoisegameWarning")

PEOPLE, PREVALENCE, SHARE = 500, 0.2, 0.1
# The keys, and the chances of a false yes and a false no.
DESIGNS = [
    ({"design": "warner", "p": 0.7}, 0.3, 0.3),
    ({"design": "crosswise", "p": "25%"}, 0.75, 0.75),
    ({"design": "triangular", "p": 0.25}, 0.25, 0),
    ({"design": "unrelated", "p": 0.7, "p_yes": 0.25}, 0.075, 0.225),
    ({"design": "forced", "p_yes": 0.2, "p_no": 0.05}, 0.2, 0.05),
    ({"false_yes": 0.1, "false_no": 0.3}, 0.1, 0.3),
    ({"levels": [0.3, 0.1]}, 0.3, 0.3),
]
KINDS = [None, "deny", "say_no", "random"]


def chance_of_one(a, b, kind, prevalence=PREVALENCE, s=SHARE):
    obeyed = prevalence * (1 - b) + (1 - prevalence) * a
    return {
        None: obeyed,
        "deny": obeyed - s * prevalence * (1 - b),
        "say_no": (1 - s) * obeyed,
        "random": (1 - s) * obeyed + s / 2,
    }[kind]


def asking(questionnaire=None, kind=None, **settings):
    keys = {"privacy": None, "data.people": PEOPLE, "questionnaire": questionnaire}
    if kind:
        keys["violations"] = {"disobedience": kind, "disobeying_share": SHARE}
    return ng.Scenario.load(
        "prevalence", settings=keys | {k.replace("__", "."): v for k, v in settings.items()}
    )


def near(row, name, expected):
    assert row[name] == pytest.approx(
        expected, abs=4 * row[f"{name}_mcse"] + 1e-3 * (name != "bias")
    )


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("keys", "a", "b"), DESIGNS)
def test_each_design_and_kind_has_its_bias_error_and_coverage(keys, a, b, kind):
    chance, slope = chance_of_one(a, b, kind), 1 - a - b
    bias = (chance - a) / slope - PREVALENCE
    error = np.sqrt(chance * (1 - chance) / PEOPLE) / abs(slope)
    yeses, target = np.arange(PEOPLE + 1), chance_of_one(a, b, None)
    tails = stats.binom.cdf(yeses, PEOPLE, target), stats.binom.sf(yeses - 1, PEOPLE, target)
    coverage = stats.binom.pmf(yeses, PEOPLE, chance)[np.minimum(*tails) >= 0.025].sum()
    epsilon = max(abs(np.log((1 - b) / a)), abs(np.log((1 - a) / b))) if b else np.inf

    scenario = asking(keys, kind)
    run = ng.run(scenario)
    found = run.coefficients.loc["Intercept", ["bias", "strategic_se", "coverage"]]
    assert found.tolist() == pytest.approx([bias, error, coverage], abs=1e-9)
    assert run.people["epsilon"].tolist() == pytest.approx([epsilon] * PEOPLE)
    estimate = (run.people["sent"].mean() - a) / slope
    assert run.coefficients["estimate"].item() == pytest.approx(estimate)

    row = ng.study(scenario).results.iloc[0]
    exact = row[["exact_bias", "exact_se", "median_epsilon"]].tolist()
    assert exact == pytest.approx([bias, error, epsilon], abs=1e-9)
    for name, expected in {"bias": bias, "empirical_se": error, "coverage": coverage}.items():
        near(row, name, expected)


@pytest.mark.parametrize(
    "settings", [{"questionnaire": {"flip_chance": 0}}, {"policy__honest_share": 1}]
)
def test_those_asked_directly_deny_and_have_no_design_to_disobey(settings):
    scenario = asking(kind="random", **settings).with_settings({"violations.direct_denial": 0.3})
    found = ng.run(scenario).coefficients.iloc[0]
    assert found[["bias", "direct_bias"]].tolist() == pytest.approx([-0.06, -0.06])
    assert found["strategic_se"] == pytest.approx(np.sqrt(0.14 * 0.86 / PEOPLE))
    near(ng.study(scenario).results.iloc[0], "bias", -0.06)


@pytest.mark.parametrize("play", ["equilibrium", "simulated"])
@pytest.mark.parametrize("kind", KINDS[1:])
def test_people_who_play_disobey_too(kind, play):
    promised = {"privacy.max_epsilon": np.log(3), "policy.honest_share": 1, "study.play": play}
    scenario = asking(kind=kind).with_settings(promised)
    chance = chance_of_one(0.25, 0.25, kind)
    bias, error = 2 * chance - 0.5 - PREVALENCE, 2 * np.sqrt(chance * (1 - chance) / PEOPLE)
    found = ng.run(scenario).coefficients.iloc[0]
    assert [found["bias"], found["strategic_se"]] == pytest.approx([bias, error])
    row = ng.study(scenario.with_settings({"study.replicates": 200})).results.iloc[0]
    near(row, "bias", bias)


def test_agents_send_what_disobedience_says():
    keys = {"privacy.max_epsilon": np.log(3), "policy.honest_share": 1}
    scenario = asking(kind="say_no").with_settings(keys | {"violations.disobeying_share": 1})
    assert scenario.simulation().run().people["reported"].tolist() == pytest.approx([-0.5] * PEOPLE)


def test_noise_that_is_added_goes_on_top_of_what_is_sent():
    keys = {"privacy.max_epsilon": 2, "policy.honest_share": 1, "contributors.noise": "laplace"}
    row = ng.study(asking(kind="random").with_settings(keys)).results.iloc[0]
    error = np.sqrt((0.23 * 0.77 + 0.5) / PEOPLE)
    assert [row["exact_bias"], row["exact_se"]] == pytest.approx([0.03, error])
    near(row, "bias", 0.03)
    near(row, "empirical_se", error)


def test_a_number_gets_the_noisiest_laplace_noise():
    keys = {"data.assumed.sd": 2, "data.people": 20_000, "privacy.answer_range": [-50, 50]}
    scenario = asking().with_settings(keys | {"questionnaire.levels": [1, 3]})
    run = ng.run(scenario)
    assert run.coefficients["strategic_se"].item() == pytest.approx(np.sqrt(13 / 20_000))
    assert run.summary["privacy"]["delta"] == 0
    assert run.people["epsilon"].iloc[0] == pytest.approx(np.sqrt(2) * 100 / 3)
    noise = run.people["reported"] - run.people["answer"]
    assert stats.kstest(noise, stats.laplace(scale=3 / np.sqrt(2)).cdf).pvalue > 0.001
    row = ng.study(scenario.with_settings({"data.people": 100})).results.iloc[0]
    near(row, "empirical_se", np.sqrt(0.13))
    near(row, "coverage", 0.95)


def test_disobedience_shrinks_every_slope_in_a_clustered_table():
    rng = np.random.default_rng(0)
    village = np.repeat(np.arange(60), 10)
    x = village % 2
    chances = 0.2 + 0.4 * x + rng.uniform(-0.2, 0.2, 60)[village]
    frame = pd.DataFrame({"y": (rng.random(600) < chances) * 1, "x": x, "village": village})
    keys = {"questionnaire": DESIGNS[1][0], "design.clusters": "village", "study.replicates": 400}
    keys["violations"] = {"disobedience": "random", "disobeying_share": 0.25}
    scenario = ng.Scenario.from_frame(frame, formula="y ~ x", settings=keys)
    slope = np.polyfit(x, frame["y"], 1)[0]
    found, row = ng.run(scenario).coefficients.loc["x"], ng.study(scenario).results.iloc[1]
    assert found["bias"] == pytest.approx(-0.25 * slope)
    near(row, "bias", -0.25 * slope)
    near(row, "empirical_se", found["strategic_se"])


@pytest.mark.parametrize("job", [ng.run, ng.study])
@pytest.mark.parametrize(
    ("key", "value", "named"),
    [
        ("contributors.noise", "gaussian", "contributors.noise"),
        ("policy.min_kept", 0.1, "policy"),
        ("dynamics.rounds", 3, "dynamics"),
        ("behaviours.logit.share", 0.5, "behaviours"),
        ("violations.understating_share", 0.5, "violations.understating_share"),
        ("analyst.estimator", "best", "analyst.estimator"),
        ("study.play", "simulated", "study.play"),
    ],
)
def test_keys_of_play_are_refused_beside_a_questionnaire(job, key, value, named):
    scenario = asking(DESIGNS[0][0]).with_settings({key: value})
    with pytest.raises(ng.InputError, match=f"no effect: {named}. Remove"):
        job(scenario)


@pytest.mark.parametrize("job", [ng.run, ng.study])
def test_a_plans_guess_at_costs_may_stand_beside_its_questionnaire(job):
    plain = asking(DESIGNS[0][0])
    guess = {"cost.mean_kept": 0.4, "cost.honest_price": 5, "cost.exponent": 3}
    guessed = job(plain.with_settings(guess))
    table = "coefficients" if job is ng.run else "results"
    pd.testing.assert_frame_equal(getattr(guessed, table), getattr(job(plain), table))
    assert "[cost]" in caveat(guessed, "keys_left_out")


def test_nobody_plays_a_questionnaire():
    scenario = asking(DESIGNS[0][0])
    for play in (
        scenario.game,
        scenario.simulation,
        lambda: ng.ScenarioModel(scenario),
        lambda: ng.run(scenario, contributor=ng.Contributor),
        lambda: ng.study(scenario, analyst=ng.Analyst),
    ):
        with pytest.raises(ng.InputError, match="nobody plays"):
            play()


@pytest.mark.parametrize(
    ("name", "keys", "message"),
    [
        ("synthetic", {"direct_denial": 0.1}, "yes/no"),
        ("prevalence", {"disobeying_share": 0.1}, "needs violations.disobedience"),
        ("prevalence", {"disobedience": "deny"}, "needs violations.disobeying_share"),
        ("prevalence", {"direct_denial": 30}, "at most 1"),
    ],
)
def test_disobedience_that_cannot_be_meant_is_refused(name, keys, message):
    with pytest.raises(ng.InputError, match=message):
        ng.Scenario.load(name, settings={"violations": keys})


def test_too_many_people_to_draw_still_get_their_figures(tmp_path):
    frame = pd.DataFrame({"y": [0, 1], "n": [8e6, 2e6]})
    keys = {"data.counts": "n", "questionnaire": DESIGNS[4][0]}
    run = ng.run(ng.Scenario.from_frame(frame, formula="y ~ 1", settings=keys))
    error = np.sqrt(0.35 * 0.65 / 1e7) / 0.75
    assert run.coefficients["strategic_se"].item() == pytest.approx(error, rel=1e-5)
    assert "not_played" in codes(run)
    assert "forced response" in (run.save(tmp_path) / "report.html").read_text("utf-8")


@pytest.mark.parametrize("groups", [{}, {"data.assumed.treated_share": 0.5}])
def test_a_study_of_each_planned_design_gives_the_plans_figures(groups):
    name = "treated" if groups else "Intercept"
    keys = {"goal": {"coefficient": name, "effect": 0.1}, "cost.mean_kept": 0.25}
    keys |= {"violations.direct_denial": 0.2, "privacy.max_epsilon": 2, "study.replicates": 1000}
    scenario = asking(DESIGNS[1][0], "say_no").with_settings(keys | groups)
    designs = ng.plan(scenario).summary["designs"]
    assert {"questionnaire", "honest", "chosen"} <= {design["design"] for design in designs}
    for design in designs:
        played = scenario.with_settings(design["settings"] | {"data.people": PEOPLE})
        row = ng.study(played).results.set_index("coefficient").loc[name]
        for measure in ("bias", "coverage", "power"):
            near(row, measure, design[measure])
