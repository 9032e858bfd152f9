"""`plan`, from Python and as a command."""

import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import norm
from statsmodels.formula.api import ols
from statsmodels.stats.power import NormalIndPower
from typer.testing import CliRunner

import noisegame as ng
from caveat_codes import caveat, codes, warns
from noisegame._cli import app
from noisegame._plan import Planning
from noisegame._plan.options import goal_of
from noisegame._scenario import resolve
from noisegame._scenario.keys.goal import GoalKeys
from planned_surveys import features_of, guessed, identical_people, pilot_table

ANES = ng.Scenario.load("anes96").with_settings({"sweep": None, "design.variance": "model"})
MANUAL = (Path(__file__).parents[2] / "docs" / "planning.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def anes():
    return ng.plan(ANES)


def plan_of_a_mean(**settings):
    """With 100 people and the scale 0.0032, each keeps (2cn²)^(−1/3) = 1/4."""
    keys = {"cost__scale": 0.0032, "goal__coefficient": "Intercept"} | settings
    return ng.plan(identical_people(100, **keys))


def command(*arguments):
    return CliRunner().invoke(app, ["plan", *arguments], catch_exceptions=False)


def test_anes96_needs_the_people_that_were_worked_out_for_it(anes):
    summary = anes.summary
    assert summary["people_needed_if_honest"] == approx(583, abs=1)
    assert summary["people_needed_by_usual_rule"] == approx(1993, abs=1)
    assert summary["people_needed"] == approx(8886, abs=1)
    assert (summary["basis"], summary["best_reachable"]) == ("certified", None)
    needs = anes.sensitivity.query("mean_kept == 0.25").set_index("exponent").people_needed
    assert list(needs[[3, 2, 1.5, 1]]) == approx([4787, 8886, 24983, 3746], abs=1)


def test_with_linear_costs_a_smaller_effect_is_out_of_reach():
    # A few rounds keep this quick: they matter to the refusable minimum alone.
    keys = {"cost.exponent": 1, "goal.effect": 0.025, "dynamics.max_rounds": 3}
    plan = ng.plan(ANES.with_settings(keys))
    best = plan.summary["best_reachable"]
    assert plan.summary["people_needed"] is None
    assert best["standard_error"] == approx(0.0102093, rel=1e-5)
    assert best["effect"] == approx(0.0102093 * (norm.ppf(0.975) + norm.ppf(0.8)), rel=1e-5)
    assert "copies of these people never reach the goal" in repr(plan)
    assert "the smallest effect in reach is 0.029." in repr(plan)
    assert "never falls below 0.0102." in repr(plan)
    assert "few_rows_carry" in codes(plan)
    assert set(plan.policies.basis[plan.policies.policy.str.contains("Refusable")]) == {"unsettled"}


def test_a_plan_that_rests_on_no_equilibrium_warns_a_script():
    keys = {"policy__refusable_min_kept": 0.3, "dynamics__max_rounds": 1, "goal__margin": 0.3}
    with warns("plan_unsettled"):
        assert plan_of_a_mean(**keys).summary["basis"] == "unsettled"


def test_the_share_kept_is_called_an_assumption_unless_it_was_observed(anes):
    assert "guesses hold (25% of precision kept among 944, cost exponent 2)" in repr(anes)
    keys = {"cost__chosen_noise_sd": "worry", "goal__coefficient": "x", "goal__effect": 1}
    assert "costs as the pilot shows" in repr(ng.plan(guessed(pilot_table(40), **keys)))


def test_a_study_of_the_people_really_copied_has_the_promised_power(anes):
    def studied(people):
        keys = {"data.people": people, "data.beta.income": 0.03, "study.replicates": 3000}
        return ng.study(ANES.with_settings(keys)).results.set_index("coefficient").loc["income"]

    planned, usual = studied(anes.summary["people_needed"]), studied(1993)
    assert planned.people > 8800
    assert planned.power == approx(0.8, abs=3 * math.sqrt(0.8 * 0.2 / 3000))
    assert usual.power == approx(anes.summary["usual_rule"]["power"], abs=3 * usual.power_mcse)


@pytest.mark.filterwarnings("ignore:People's play is not a certified")
def test_every_policy_is_a_set_of_keys_that_reaches_the_goal_in_run_and_in_study():
    scenario = guessed(
        pilot_table(100), goal__coefficient="x", goal__margin=0.3, study__replicates=400
    )
    rows = [row for row in ng.plan(scenario).summary["policies"] if row["people_needed"]]
    kinds = {"policy.min_kept", "policy.refusable_min_kept", "policy.honest_share"}
    assert {key for row in rows for key in row["settings"]} == {*kinds, "analyst.estimator"}
    for row in rows:
        keys = {"data.people": row["people_needed"], "dynamics.engine": "arrays"}
        played = scenario.with_settings(row["settings"] | keys)
        run = ng.run(played).summary
        study = ng.study(played).results.set_index("coefficient").loc["x"]
        error = run["coefficients"]["x"]["strategic_se"]
        # Part of a copy of the table is a random draw, where the plan takes it in proportion.
        leeway = 0.01 if row["basis"] == "settled" else 0.08
        assert error == approx(0.3 / norm.ppf(0.975), rel=leeway), row["policy"]
        assert run["opted_out"] / run["people"] == approx(row["opted_out_share"])
        assert run["privacy_cost"] == approx(row["privacy_cost"], rel=leeway)
        assert study.exact_se == approx(error, rel=1e-6)
        assert study.empirical_se == approx(error, rel=0.15)


def test_policies_are_ranked_and_meet_their_closed_forms():
    plan = plan_of_a_mean(goal__margin=0.1 * norm.ppf(0.975))  # needs information 100
    rows = plan.policies.set_index("policy")
    assert rows.people_needed[rows.adoptable].dropna().is_monotonic_increasing
    assert plan.summary["people_needed"] == rows.people_needed["No policy"] == 6400
    assert plan.summary["people_needed_by_usual_rule"] == 400
    assert plan.summary["people_needed_if_honest"] == 100
    floor = rows.loc["Compulsory floor of 25%"]
    assert floor.people_needed == 400
    assert floor.standard_error == approx((6400 * 0.25) ** -0.5)
    assert floor.privacy_cost_ratio == approx(400 * 0.25**2 / (6400 / 64**2))
    assert rows.basis.drop(rows.filter(like="Refusable", axis=0).index).eq("certified").all()
    # All accept 2.5% up to (c·η³)^(−1/2) = 4,472 people, and 4,000 of them are enough.
    minimum = rows.loc["Refusable minimum of 2.5%"]
    assert (minimum.basis, minimum.opted_out_share) == ("settled", 0)
    assert minimum.people_needed == approx(4000, rel=0.011)
    assert rows.people_needed["Refusable minimum of 6%"] is pd.NA
    assert "backfire" in repr(plan) and "other equilibria may exist" in repr(plan)


def test_a_goal_that_fewer_than_the_pilot_meet_is_answered():
    plan = plan_of_a_mean(goal__margin=0.25 * norm.ppf(0.95), goal__alpha=0.1)
    # n·λ = (n/2c)^(1/3) reaches 16 at n = 26.2.
    assert plan.summary["people_needed"] == 27
    assert plan.summary["people_needed_by_usual_rule"] == 64
    assert "it takes about 27." in repr(plan) and "90% confidence" in repr(plan)


def test_a_category_too_rare_for_so_few_people_is_flagged():
    frame = pilot_table(200).assign(group=["b", "c"] + ["a"] * 198)
    plan = ng.plan(guessed(frame, goal__coefficient="x", goal__effect=2))
    assert plan.summary["people_needed"] < 10
    assert "no estimate" in caveat(plan, "draw_is_worse")


def test_a_goal_beyond_any_population_is_not_called_a_limit_of_the_error():
    assert "more than are alive" in repr(plan_of_a_mean(goal__effect=0.01))
    summary = plan_of_a_mean(goal__effect=1e-6).summary
    assert summary["people_needed"] is summary["best_reachable"] is None


def test_a_category_is_planned_for_and_the_pilots_variance_is_doubted():
    frame = pilot_table(20)
    keys = {"goal__coefficient": "group[T.c]", "goal__effect": -0.5, "policy__min_kept": 1}
    plan = ng.plan(guessed(frame, **keys))
    summary = plan.summary
    features = features_of(frame)
    residual = np.linalg.lstsq(features, frame.y)[1][0]
    per_variance = 20 * np.linalg.inv(features.T @ features)[3, 3] * (2.801582 / 0.5) ** 2
    assert summary["people_needed"] == math.ceil(per_variance * residual / 16)
    assert "16 degrees" in caveat(plan, "small_pilot")


def test_the_scenarios_own_size_and_policy_are_used():
    plan = plan_of_a_mean(goal__effect=0.2, data__people=900, policy__min_kept=0.36)
    assert plan.summary["policy"] == "Compulsory floor of 36%"
    assert plan.summary["people_needed"] == math.ceil((2.801582 / 0.2) ** 2 / 0.36)
    assert plan.summary["compared"]["standard_error"] == approx(1 / 18)
    assert {"No policy", "Compulsory floor of 36%"} <= set(plan.policies.policy)


def test_under_fixed_weights_nobody_can_refuse_a_minimum():
    keys = {"analyst__estimator": "ols", "policy__refusable_min_kept": 0.2}
    summary = plan_of_a_mean(goal__margin=0.1 * norm.ppf(0.975), **keys).summary
    assert (summary["people_needed"], summary["caveats"]) == (500, [])


def test_what_the_plan_leaves_out_is_said():
    frame = pilot_table(40)
    frame.loc[3, "x"] = np.nan
    keys = {"data__missing": "drop", "violations__understating_share": 0.5}
    scenario = guessed(
        frame, goal__coefficient="x", goal__effect=1, cost__family="exponential", **keys
    )
    plan = ng.plan(scenario)
    assert "1 row" in caveat(plan, "rows_dropped")
    assert "violations.understating_share" in caveat(plan, "keys_left_out")
    assert "for power costs only" in plan.summary["policies_left_out"]["Best estimator"]


@pytest.mark.parametrize("power, alpha", [(0.8, 0.05), (0.99, 0.001), (0.06, 0.05)])
def test_a_power_counts_both_tails(power, alpha):
    goal = goal_of(GoalKeys(effect=2, power=power, alpha=alpha), ("x",))
    reached = NormalIndPower().power(2 / goal.standard_error, nobs1=1, alpha=alpha, ratio=0)
    assert reached == approx(power)


@pytest.mark.parametrize(
    "assignment, cause",
    [
        ("goal.coefficient=incom", 'not a coefficient of the formula. Did you mean "income"?'),
        ("goal.coefficient=educ", 'Did you mean "C(educ)[T.2]"?'),
        ("goal.effect=0", "an effect of zero"),
        ("goal.power=0.05", "between alpha (0.05) and 1"),
        ("goal.power=1", "between alpha (0.05) and 1"),
        ("goal.power=80", "Write 80% as 0.8"),
        ("goal.margin=0", "goal.margin must be greater than 0"),
        ("goal.effect=", "nothing to reach"),
        ("goal=", "no goal to plan for"),
    ],
)
def test_a_goal_that_makes_no_sense_is_refused_with_the_cause(assignment, cause, tmp_path):
    done = command("anes96", "--set", assignment, "--out", str(tmp_path / "out"))
    assert done.exit_code == 2
    assert cause in done.stderr
    assert not list(tmp_path.iterdir())


def test_init_writes_a_scenario_that_plans_once_it_has_a_goal(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pilot_table(400)
    frame[["x", "group", "y"]].to_csv("pilot.csv", index=False)
    done = CliRunner().invoke(app, ["init", "pilot.csv", "--answer", "y", "--features", "x"])
    Path("pilot.toml").write_text(done.stdout)
    goal = {"goal.coefficient": "x", "goal.effect": 0.1}
    summary = ng.plan(ng.Scenario.load("pilot.toml", settings=goal)).summary
    variance = ols("y ~ x", frame).fit(cov_type="HC1").bse["x"] ** 2
    assert summary["people_needed_if_honest"] == approx(400 * variance * 28.01582**2, rel=0.01)


def test_a_market_is_refused():
    with pytest.raises(ng.InputError, match="is a market"):
        ng.plan("pricing")


def test_the_command_prints_the_plan_and_saves_the_same_files_each_time(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    goal = [
        "cycle",
        "--set",
        "design.variance=model",
        "--set",
        "goal.coefficient=Intercept",
        "--set",
        "goal.margin=1",
    ]
    in_words, as_json = command(*goal), command(*goal, "--json", "--out", "again")
    needed = json.loads(as_json.stdout)["people_needed"]
    assert needed == math.ceil(2 * norm.ppf(0.975) ** 6)  # n·λ = (n/2)^(1/3)
    assert in_words.stdout.startswith("If nobody adds noise, 4 people are enough")
    assert in_words.stdout.count("it takes about 110.") == 1
    assert "certified" not in in_words.stdout + in_words.stderr
    first, second = (
        {path.name: path.read_bytes() for path in Path(folder).glob("[!.]*")}
        for folder in ("results/cycle/plan", "again")
    )
    assert first == second
    assert first["summary.json"].decode() == as_json.stdout
    assert all(f"`{name}`" in MANUAL for name in first)


def test_the_figure_has_three_curves_and_the_goal_on_log_axes(anes):
    (axes,) = anes.figures()["error"].axes
    assert (axes.get_xscale(), axes.get_yscale()) == ("log", "log")
    lines = {line.get_label().split(":")[0]: line.get_xydata() for line in axes.lines}
    for name, slope in {"Chosen noise": -1 / 6, "Usual rule": -0.5, "No noise": -0.5}.items():
        assert np.polyfit(*np.log(lines[name][-10:].T), 1)[0] == approx(slope)
    assert lines["Goal"][:, 1] == approx(0.03 / 2.801582)


def test_a_users_labels_stay_text_in_the_report(tmp_path):
    frame = pilot_table(40).replace({"group": {"c": "z<script>$^$"}})
    plan = ng.plan(guessed(frame, goal__coefficient="group[T.z<script>$^$]", goal__effect=3))
    report = (plan.save(tmp_path) / "report.html").read_text(encoding="utf-8")
    for page in (report, plan._repr_html_()):
        assert "z&lt;script&gt;$^$" in page and "<script>" not in page


def test_the_manual_names_every_key_and_column(anes):
    summary = anes.summary
    tables = anes.designs, anes.curve, anes.policies, anes.sensitivity
    for name in [*summary, *summary["planned"], *(name for table in tables for name in table)]:
        assert f"`{name}`" in MANUAL


def test_a_plan_is_the_same_whatever_was_asked_of_it_before():
    keys = {"goal__coefficient": "x", "goal__margin": 0.2, "cost__family": "exponential"}
    scenario, quiet = guessed(pilot_table(40), **keys), lambda *_: None
    alone, planning = ng.plan(scenario), Planning(resolve(scenario))
    opening = planning.opening(quiet)
    for _ in range(2):
        again = planning.result(quiet)
        assert again.summary == alone.summary and again.curve.equals(alone.curve)
    assert planning.opening(quiet) == opening


def test_a_plan_takes_declarations_to_be_true():
    keys = {"goal__coefficient": "x", "goal__margin": 0.3, "design__variance": "robust"}
    true, false = (
        ng.plan(guessed(pilot_table(40), violations__understating_share=share, **keys))
        for share in (0, 0.5)
    )
    assert false.policies.equals(true.policies) and false.designs.equals(true.designs)


def test_a_policy_that_a_scenario_would_refuse_is_left_out():
    keys = {"goal__coefficient": "x", "goal__margin": 0.3, "design__weights": "worry"}
    left_out = ng.plan(guessed(pilot_table(40), **keys)).summary["policies_left_out"]
    assert "design.weights" in left_out["Best estimator"]
