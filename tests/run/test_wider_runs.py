"""`ng.run` with behaviours, counts, pay, yes/no answers, designs and real reports."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import noisegame as ng
from caveat_codes import caveat, codes
from noisegame._scenario import example_paths
from noisegame.behaviours import Honest

REFERENCE = Path(__file__).parents[1] / "reference"
DESIGN = {"design__weights": "weight", "design__strata": "stratum", "design__clusters": "village"}


def dotted(settings):
    return {key.replace("__", "."): value for key, value in settings.items()}


def load(name, **settings):
    return ng.Scenario.load(name, settings=dotted(settings))


def identical(people, **settings):
    """People with x = 1, σ² = 1 and the cost λ², who move in turn."""
    return load("cycle", data__synthetic__size=people, dynamics__order="shuffled", **settings)


def counted(counts, **settings):
    """The same people, in two rows."""
    keys = {"data__counts": "m", "data__inherent_variance": 1.0, "cost__scale": 1.0} | settings
    table = pd.DataFrame({"y": [0.0, 3.0], "m": counts})
    return ng.Scenario.from_frame(table, formula="y ~ 1", settings=dotted(keys))


def test_play_leads_when_people_do_not_best_respond(tmp_path):
    result = ng.run(identical(10), contributor={Honest: 0.2})
    # The other eight keep z, where 2z = 1/(2 + 8z)².
    kept = max(np.roots([128, 64, 8, -1]).real)
    kinds = result.summary["behaviours"]
    assert [kinds[name]["people"] for name in ("honest", "best_response")] == [2, 8]
    assert kinds["best_response"]["mean_kept"] == pytest.approx(kept, rel=1e-4)
    assert kinds["honest"]["cost"] == pytest.approx(1 + 1 / (2 + 8 * kept), rel=1e-4)
    assert result.coefficients["last_round_se"].item() == pytest.approx(
        (2 + 8 * kept) ** -0.5, 1e-4
    )
    assert result.summary["mean_kept"] == pytest.approx(200 ** (-1 / 3))
    assert f"people keep {0.2 + 0.8 * kept:.0%}" in repr(result)
    assert "At the equilibrium they would keep 17%" in repr(result)
    assert "keeps and bears" in (result.save(tmp_path) / "report.html").read_text("utf-8")


class Dismissing(ng.Analyst):
    staying = 4

    def step(self):
        for agent in list(self.model.contributors)[self.staying :]:
            agent.remove()


def test_the_solver_follows_a_game_that_changes():
    result = ng.run(identical(10), analyst=Dismissing)
    assert result.summary["people"] == len(result.people) == 4
    assert_allclose(result.people[["kept", "equilibrium_kept"]], 32 ** (-1 / 3), rtol=1e-4)
    assert result.coefficients["honest_se"].item() == pytest.approx(0.5)
    assert "game_changed" in codes(result)


def test_play_that_leaves_nobody_is_still_saved(tmp_path):
    result = ng.run(identical(5), analyst=type("Everyone", (Dismissing,), {"staying": 0}))
    result.save(tmp_path)
    assert result.summary["outcome"] == "trivial"
    assert result.summary["coefficients"]["Intercept"]["last_round_se"] is None
    assert "too few are left" in caveat(result, "game_changed")


def test_a_market_takes_no_classes():
    with pytest.raises(ng.InputError, match="no contributors"):
        ng.run("pricing", contributor=Honest)


@pytest.mark.parametrize(("counts", "played"), [([3, 7], 1), ([2.5, 8], 0), ([4e8, 6e8], 0)])
def test_counts_are_people(counts, played, tmp_path):
    result, people = ng.run(counted(counts)), sum(counts)
    kept = (2 * people**2) ** (-1 / 3)
    assert result.summary["people"] == people
    assert result.summary["mean_kept"] == pytest.approx(kept)
    assert_allclose(
        result.coefficients[["honest_se", "strategic_se"]].iloc[0] ** -2, [people, people * kept]
    )
    assert result.summary["outcome"] == ("converged" if played else "not_played")
    assert ("not_played" in codes(result)) != played
    assert len(result.people) == (people if played else 2)
    assert ("How play went" in (result.save(tmp_path) / "report.html").read_text("utf-8")) == played


def test_what_needs_play_is_refused_with_fractional_counts():
    with pytest.raises(ng.InputError, match="contributor needs people who each act alone"):
        ng.run(counted([2.5, 8]), contributor=Honest)


def test_pay_is_given_in_money_and_no_bound_applies():
    result = ng.run(identical(10, cost__honest_price=20, policy__pay=10))
    # A pay of 10 is half of an honest answer's cost, so 2z = 1/2 + 1/(10z)².
    kept, best = max(np.roots([200, -50, 0, -1]).real), 20 ** (-1 / 3)
    summary, pay = result.summary, 20 * 9 / (10 * best) ** 2
    assert summary["total_paid"] == pytest.approx(10 * 10 * kept)
    assert summary["optimal_pay"] == pytest.approx(
        {"payments": pay * best / 2, "total": 10 * pay * best, "median": pay}
    )
    assert_allclose(
        result.people[["money_paid", "optimal_pay"]].mean(), [10 * kept, pay], rtol=1e-4
    )
    assert summary["tightest_bound"] is None
    assert "only where nobody is paid" in repr(result)
    assert repr(result).count("questionnaire adds the noise") == 1
    assert "questionnaire adds the noise" in repr(ng.run(identical(10, cost__honest_price=20)))


def test_ols_comes_with_the_share_who_would_rather_leave():
    # Leaving saves λ² = 200^(−2/3) = 0.029, and costs 1/(9λ) − 1/(10λ) = 0.065.
    assert ng.run(identical(10, analyst__estimator="ols")).summary["share_leaving"] == 0
    result = ng.run(load("gls_loses", analyst__estimator="ols"))
    # The dearer one saves 1/2, and takes the variance from 3/4 to 1.
    assert result.summary["share_leaving"] == 0.5
    assert "50%" in caveat(result, "needs_commitment")


def test_nobody_opts_out_at_an_exponent_just_above_one():
    result = ng.run(load("anes96", cost__exponent=1.002, dynamics__max_rounds=3))
    assert result.summary["opted_out"] == 0
    assert "vanishing_precision" in codes(result)


def test_yes_no_answers_are_flipped_and_the_report_leads_with_one_reports_epsilon(tmp_path):
    result = ng.run("yes_no")
    people, chance = result.people, result.people["flip_chance"]
    assert (
        set(people["answer"])
        == set((people["reported"] * (1 - 2 * chance) + chance).round(9))
        == {0, 1}
    )
    assert_allclose(people["epsilon"], np.log((1 - chance) / chance))
    assert people["epsilon"].max() <= 2 + 1e-9
    page = (result.save(tmp_path) / "report.html").read_text("utf-8")
    assert (
        page.index("one report")
        < page.index("<h2>")
        < page.index("How play went")
        < page.index("asks once")
    )
    assert "asks once" not in repr(result)


def test_two_arms_have_their_own_variances():
    settings = {"data__assumed": {"prevalence": 0.1, "treated_share": 0.5}, "goal__effect": 0.3}
    errors = ng.run(load("two_arms", **settings, dynamics__max_rounds=1)).coefficients["honest_se"]
    assert_allclose(errors**2, np.array([0.09, 0.09 + 0.24]) / 500)


def test_a_design_gives_the_errors_of_rs_survey_package():
    table, keys = pd.read_csv(REFERENCE / "fielded.csv"), {"contributors__criterion": "prediction"}
    settings = dotted(DESIGN | keys | {"data__answers": "table", "policy__min_kept": 1.0})
    result = ng.run(
        ng.Scenario.from_frame(table, formula="drinks ~ age + night", settings=settings)
    )
    from_r = pd.read_json(REFERENCE / "fielded.json", typ="series")["drinks"]["design"]
    for column, key in {"estimate": "estimate", "honest_se": "se", "strategic_se": "se"}.items():
        assert_allclose(result.coefficients[column], from_r[key], rtol=1e-7)


def test_real_reports_are_never_noised_again():
    result, table = ng.run("fielded"), pd.read_csv(REFERENCE / "fielded.csv")
    assert_allclose(result.coefficients["truth"], ng.fit("fielded").coefficients["estimate"])
    assert abs(np.corrcoef(result.people["answer"], table["drinks_reported"])[0, 1]) < 0.3
    assert {"table_of_reports", "errors_from_reports"} <= {*codes(result)}


def test_copies_of_a_clustered_table_have_more_clusters():
    once = ng.run(load("fielded", dynamics__max_rounds=1)).coefficients["honest_se"]
    twice = ng.run(load("fielded", data__people=960, dynamics__max_rounds=1)).coefficients
    assert_allclose(twice["honest_se"], once / np.sqrt(2))


@pytest.mark.parametrize("name", example_paths())
@pytest.mark.filterwarnings("ignore::noisegame.NoisegameWarning")
def test_every_example_runs(name):
    has_no_rounds = name in ("pricing", "disobedience")
    result = ng.run(load(name, **{} if has_no_rounds else {"dynamics__max_rounds": 2}))
    assert result.summary["scenario"] == name
    assert None not in codes(result)
    assert not re.search(r"\bnan\b", repr(result))


def test_two_people_are_no_sign_of_a_yes_no_answer():
    assert "two_values" not in codes(ng.run("gls_loses"))
    assert "two_values" in codes(ng.run(counted([3, 7])))
