"""`ng.fit` against R, statsmodels and closed forms, and what it says and saves."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats
from typer.testing import CliRunner

import noisegame as ng
from caveat_codes import caveat, codes
from noisegame._cli import app
from noisegame._fit.words import describe

pytestmark = pytest.mark.filterwarnings("ignore::noisegame.NoisegameWarning")

REFERENCE = Path(__file__).parents[1] / "reference"
TABLE = pd.read_csv(REFERENCE / "fielded.csv")
FROM_R = json.loads((REFERENCE / "fielded.json").read_text())
DESIGN = {"design__weights": "weight", "design__strata": "stratum", "design__clusters": "village"}
NOISE = {
    "drinks": {"reports__noise_sd": 0},
    "used": {"reports__flip_chance": 0},
    "drinks_reported": {"reports__noise_sd": "noise_sd"},
    "used_reported": {"reports__flip_chance": "flip_chance"},
}


def fit(table, formula, **settings):
    dotted = {key.replace("__", "."): value for key, value in settings.items()}
    return ng.fit(ng.Scenario.from_frame(table, formula=formula, settings=dotted))


def fielded(answer="drinks_reported", table=TABLE, **settings):
    return fit(table, f"{answer} ~ age + night", **NOISE[answer], **settings)


def yeses(count, people):
    return pd.DataFrame({"z": (np.arange(people) < count).astype(int)})


@pytest.mark.parametrize(
    ("answer", "case"),
    [(answer, case) for answer in NOISE for case in FROM_R[answer] if case != "inherent_variance"],
)
def test_it_meets_rs_survey_metafor_and_sandwich(answer, case):
    keys = {"design": DESIGN, "hc3": {}, "model": {"design__variance": "model"}}
    result = fielded(answer, **keys[case.rpartition("_")[2]])
    for column, expected in FROM_R[answer][case].items():
        prefix = "ols_" if case.startswith("ols") else "gls_"
        assert_allclose(result.coefficients[prefix + column], expected, rtol=1e-7)
    if variance := FROM_R[answer].get("inherent_variance"):
        assert result.summary["inherent_variance"] == pytest.approx(variance, rel=1e-7)


def test_intervals_use_t_at_the_stated_level():
    law, result = stats.t(len(TABLE) - 3), fielded(reports__alpha=0.1)
    row = result.coefficients.loc["night"]
    assert row["high"] - row["estimate"] == pytest.approx(law.ppf(0.95) * row["se"])
    assert row["ols_p_value"] == pytest.approx(2 * law.sf(row["ols_estimate"] / row["ols_se"]))
    assert "GLS 90% interval" in repr(result)


def test_the_checks_are_the_tests_that_the_manual_states():
    summary = fielded().summary
    features, reports = (
        sm.add_constant(TABLE[["age", "night"]]).to_numpy(),
        TABLE["drinks_reported"],
    )
    added, people = TABLE["noise_sd"].to_numpy() ** 2, len(TABLE)
    precisions = 1 / (summary["inherent_variance"] + added)
    gls, ols = (sm.WLS(reports.to_numpy(), features, each).fit() for each in (precisions, 1.0))
    influences = gls.model.pinv_wexog * gls.wresid - ols.model.pinv_wexog * ols.wresid
    difference, freedom = gls.params - ols.params, people - 1
    wald = difference @ np.linalg.solve(people * np.cov(influences), difference)
    selection = stats.f(3, freedom - 2).sf(wald * (freedom - 2) / (3 * freedom))
    spread = sm.WLS(gls.resid**2, np.column_stack([added, features]), precisions**2).fit()
    error = spread.HC0_se[0] * np.sqrt(people / freedom)
    declared = 2 * stats.t(freedom).sf(abs(spread.params[0] - 1) / error)
    assert list(summary["checks"].values()) == pytest.approx([selection, declared])
    assert summary["noise_slope"] == pytest.approx(spread.params[0])
    assert summary["effective_people"] == pytest.approx(people - precisions @ added)


def test_warners_design_meets_its_closed_form():
    result = fit(yeses(80, 200), "z ~ 1", reports__flip_chance=0.25)
    summary, row = result.summary, result.coefficients.iloc[0]
    assert row["estimate"] == row["ols_estimate"] == pytest.approx((0.4 - 0.25) / 0.5)
    assert row["se"] == pytest.approx(np.sqrt(0.4 * 0.6 * 200) / 199 / 0.5)
    assert summary["privacy"]["one_report"]["median_epsilon"] == pytest.approx(np.log(3))
    assert list(summary["checks"].values()) == [None, None]
    low, high = (2 * end - 0.5 for end in stats.binomtest(80, 200).proportion_ci())
    assert repr(result).startswith(
        f'The prevalence of "z" is 30.0% (95% interval {low:.1%} to {high:.1%})'
    )


def test_a_forced_response_design_meets_its_closed_form():
    summary = fit(
        yeses(90, 300), "z ~ 1", reports__false_yes=1 / 6, reports__false_no=1 / 12
    ).summary
    assert summary["coefficients"]["Intercept"]["estimate"] == pytest.approx((0.3 - 1 / 6) / 0.75)
    assert summary["privacy"]["one_report"]["largest_epsilon"] == pytest.approx(np.log(10))


@pytest.mark.parametrize("keys", [{}, DESIGN])
def test_a_blank_report_is_a_refusal(keys):
    blank = TABLE.index % 7 == 0
    table = TABLE.copy()
    table.loc[blank, ["drinks_reported", "noise_sd"]] = np.nan
    result, without = fielded(table=table, **keys), fielded(table=TABLE[~blank], **keys)
    assert (result.summary["people"], result.summary["refused"]) == (len(TABLE), blank.sum())
    assert_allclose(result.coefficients, without.coefficients, rtol=1e-8)
    assert "refusals" in codes(result)


def test_with_too_few_clusters_gls_cannot_be_checked():
    result = fielded(table=TABLE.assign(site=TABLE.index % 3), design__clusters="site")
    assert result.summary["checks"]["noise_depends_on_answer"] is None


def test_noise_that_the_features_give_away_leaves_nothing_to_check():
    summary = fit(TABLE, "drinks_reported ~ night", reports__noise_sd="night").summary
    assert list(summary["checks"].values()) == [None, None]


def test_the_goals_contrast_leads_and_meets_statsmodels():
    result = fielded("drinks", goal__contrast={"age": 10, "night": -1}, goal__effect=1)
    theirs = sm.OLS.from_formula("drinks ~ age + night", TABLE).fit(cov_type="HC3")
    test = theirs.t_test([0, 10, -1])
    row = result.coefficients.loc["10·age − night"]
    assert_allclose(row[["estimate", "se"]], [test.effect.item(), test.sd.item()])
    assert list(result.summary["coefficients"]) == ["Intercept", "age", "night"]
    assert repr(result).startswith(f'The contrast "10·age − night" is {test.effect.item():.3f}')


def test_a_prevalence_of_exactly_zero_is_one_estimate():
    assert fit(yeses(30, 100), "z ~ 1", reports__flip_chance=0.3).summary["reason"] == "same"


def test_an_interval_of_no_width_gets_a_caveat():
    for count in (0, 1):
        said = codes(fit(3 * yeses(count, 100) + 2, "z ~ 1", reports__noise_sd=0))
        assert ("no_width" in said) == (count == 0)


def test_keys_that_the_fit_leaves_out_are_named():
    result = fielded(goal__coefficient="nigth", goal__effect=1, data__people=900)
    assert '"nigth"' in caveat(result, "unknown_goal")
    assert "data.people" in caveat(result, "keys_left_out")


def test_fairs_survey_of_affairs_is_recovered_from_flips():
    table, rng = sm.datasets.fair.load_pandas().data, np.random.default_rng(1)
    answers, features = table["affairs"] > 0, ["rate_marriage", "religious"]
    chance = rng.choice([0.05, 0.15, 0.3], len(table))
    table = table.assign(z=answers ^ (rng.random(len(table)) < chance), chance=chance)
    result = fit(table, "z ~ " + " + ".join(features), reports__flip_chance="chance")
    honest = sm.OLS(answers * 1.0, sm.add_constant(table[features])).fit().params.to_numpy()
    found = result.coefficients
    assert ((found["low"] < honest) & (honest < found["high"])).all()
    assert (found["gls_se"] < found["se"]).all()


def test_units_change_no_check():
    table = TABLE.assign(age=1e9 + TABLE["age"] * 1e4)
    table[["drinks_reported", "noise_sd"]] *= 1e-9
    assert fielded(table=table).summary["checks"] == pytest.approx(fielded().summary["checks"])


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (
            TABLE.assign(drinks_reported=TABLE["drinks_reported"].mask(TABLE["night"] == 1)),
            '"night"',
        ),
        (TABLE.assign(drinks_reported=TABLE["drinks_reported"].head(3)), "Only 3 people reported"),
    ],
)
def test_refusals_that_leave_no_estimate_are_explained(table, message):
    with pytest.raises(ng.InputError, match=message):
        fielded(table=table)


@pytest.mark.parametrize("name", ["anes96", "pricing"])
def test_a_scenario_without_reports_is_refused(name):
    with pytest.raises(ng.InputError, match=r"Under \[reports\]"):
        ng.fit(name)


def test_the_command_writes_the_summary_the_table_and_the_report(tmp_path):
    done = CliRunner().invoke(app, ["fit", "fielded", "--json", "--out", str(tmp_path)])
    summary = json.loads(done.stdout)
    assert summary == json.loads((tmp_path / "summary.json").read_text())
    table = pd.read_csv(tmp_path / "coefficients.csv", index_col="coefficient")
    assert_allclose(table, pd.DataFrame(summary["coefficients"]).T)
    assert (tmp_path / "report.html").read_text(encoding="utf-8").count("<img") == 2


def test_labels_stay_text_in_the_report_and_in_latex(tmp_path):
    table = pd.DataFrame({"g": ["!", "<script>", r"$\input{x}_50%"] * 5, "y": np.arange(15.0) ** 2})
    page = (fit(table, "y ~ g", reports__noise_sd=1).save(tmp_path) / "report.html").read_text(
        "utf-8"
    )
    assert "<script" not in page
    assert r"\$\textbackslash{}input\{x\}\_50\%" in page


def test_the_table_stands_alone_with_its_outcome_size_design_and_method(tmp_path):
    frame = pd.DataFrame({"y": np.arange(60.0) % 7, "w": np.arange(60) % 3 + 1})
    frame = frame.assign(v=frame.index % 12, s=frame.index % 2)
    result = ng.fit("y ~ 1", frame, noise_sd=1, weights="w", strata="s", clusters="v")
    page = (result.save(tmp_path) / "report.html").read_text("utf-8")
    table, latex = page.split("<table")[1].split("</table>")[0], page.split("<pre>")[1]
    for text in ("regression of", "60 reports in 12 clusters and 2 strata", "sampling weight"):
        assert text in table
        assert text in latex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
@pytest.mark.parametrize("keys", [{"link": "logit", "flip_chance": 0.1}, {"flip_chance": "q"}])
def test_the_latex_compiles_and_fits_a4(keys, tmp_path):
    labels = ["<18", "≥ 65", "é ß α 東京", "[a]*_#", "a_very_long_label" * 4, *map(str, range(20))]
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"g": labels * 80, "z": rng.integers(2, size=2000)})
    result = ng.fit("z ~ C(g)", frame.assign(q=rng.choice([0.1, 0.2], 2000)), **keys)
    body = describe(result.summary)["latex"]
    (tmp_path / "t.tex").write_text(
        f"\\documentclass[a4paper]{{article}}\\begin{{document}}\n{body}\n\\end{{document}}",
        "utf-8",
    )
    command = ["pdflatex", "-interaction=nonstopmode", "t.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    assert done.returncode == 0, done.stdout[-500:]
    assert b"Overfull" not in done.stdout
