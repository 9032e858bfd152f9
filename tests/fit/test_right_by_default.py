"""Tables on which a fit by habit goes wrong, each with the right result."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats

import noisegame as ng
from caveat_codes import caveat, codes

pytestmark = pytest.mark.filterwarnings("ignore::noisegame.NoisegameWarning")

DESIGN = {"design__weights": "w", "design__strata": "stratum", "design__clusters": "psu"}


def scenario(table, formula, **settings):
    dotted = {key.replace("__", "."): value for key, value in settings.items()}
    return ng.Scenario.from_frame(table, formula=formula, settings=dotted)


def fit(table, formula, **settings):
    return ng.fit(scenario(table, formula, **settings))


def totals(yeses, people):
    return pd.DataFrame({"z": [1, 0], "n": [yeses, people - yeses]})


def finding(result):
    return repr(result).partition("\n")[0]


def flipped(rng, answers, chances):
    return pd.DataFrame({"z": 1 * (answers ^ (rng.random(len(answers)) < chances)), "q": chances})


def surveyed(people=96):
    rng, rows = np.random.default_rng(0), np.arange(people)
    table = pd.DataFrame({"stratum": rows % 3, "psu": rows % 12, "w": rng.uniform(1, 3, people)})
    return table.assign(
        x=rng.normal(size=people),
        y=rng.normal(3, 2, people),
        sd=rng.choice([0.5, 1.5], people),
        g=rng.choice(["b", "c"], people),
    )


def test_noise_set_by_stratum_leaves_the_weighted_mean_and_its_epsilon():
    rng, stratum = np.random.default_rng(0), np.arange(4000) % 2
    table = flipped(rng, rng.random(4000) < 0.1 + 0.3 * stratum, 0.1 + 0.25 * stratum)
    table = table.assign(stratum=stratum, w=1.0 + stratum)
    result = fit(
        table, "z ~ 1", reports__flip_chance="q", design__weights="w", design__strata="stratum"
    )
    groups = ((table["z"] - table["q"]) / (1 - 2 * table["q"])).groupby(stratum)
    row, shares = result.coefficients.iloc[0], np.array([1, 2]) / 3
    assert row["estimate"] == row["ols_estimate"] == pytest.approx(shares @ groups.mean())
    assert row["se"] == pytest.approx(np.sqrt(shares**2 @ groups.sem() ** 2))
    assert row["gls_high"] < row["low"]
    assert result.summary["privacy"]["one_report"]["largest_epsilon"] == pytest.approx(np.log(9))


def test_chosen_noise_that_tells_of_the_answer_gets_no_epsilon():
    rng = np.random.default_rng(0)
    answers = rng.random(3000) < 0.32
    chances = np.where(rng.random(3000) < np.where(answers, 0.7, 0.3), 0.3, 0.05)
    result = fit(flipped(rng, answers, chances), "z ~ 1", reports__flip_chance="q")
    row, spread = result.coefficients.iloc[0], result.summary["privacy"]["one_report"]
    assert row["gls_high"] < 0.25 < row["low"] < 0.32 < row["high"]
    assert f"is {row['ols_estimate']:.1%}" in finding(result)
    assert spread["median_epsilon"] is spread["largest_epsilon"] is None
    assert "ε =" not in repr(result)


@pytest.mark.parametrize(("stated", "leads"), [(None, "ols"), ("ols", "ols"), ("gls", "gls")])
def test_the_headline_is_the_truth_of_later_jobs(stated, leads):
    survey = scenario(surveyed(), "y ~ x", reports__noise_sd="sd", design__weights="w")
    survey = survey.with_settings({"analyst.estimator": stated} if stated else {})
    found = ng.fit(survey).coefficients
    for column in ("estimate", "se", "low", "high", "p_value"):
        assert_allclose(found[column], found[f"{leads}_{column}"])
    assert_allclose(ng.run(survey).coefficients["truth"], found[f"{leads}_estimate"])


def test_an_estimator_that_needs_costs_is_refused():
    with pytest.raises(ng.InputError, match='"ols" or "gls"'):
        fit(surveyed(), "y ~ x", reports__noise_sd="sd", analyst__estimator="best")


@pytest.mark.parametrize("loud", [2, 30])
def test_it_says_when_a_few_noisy_reports_make_the_headline_wide(loud):
    noise = np.where(np.arange(300) < 6, loud, 1.0)
    table = pd.DataFrame({"y": np.random.default_rng(0).normal(0, np.hypot(1, noise)), "sd": noise})
    assert ("few_noisy_reports" in codes(fit(table, "y ~ 1", reports__noise_sd="sd"))) == (loud > 2)


def villages(treated):
    village = np.arange(800) % 40
    table = pd.DataFrame({"y": np.random.default_rng(0).normal(size=800), "village": village})
    return table.assign(t=1 * (village < treated))


def test_three_treated_villages_keep_their_error_and_get_a_wider_interval():
    table = villages(3)
    row = fit(table, "y ~ t", reports__noise_sd=0, design__clusters="village").coefficients.loc["t"]
    theirs = sm.OLS.from_formula("y ~ t", table).fit(
        cov_type="cluster", cov_kwds={"groups": table["village"], "use_correction": False}
    )
    assert row["se"] == pytest.approx(theirs.bse["t"] * np.sqrt(40 / 39))
    assert_allclose(row[["variance_found", "degrees_of_freedom"]], [0.707, 2.5], rtol=1e-3)
    scale, law = row["se"] / np.sqrt(0.707), stats.t(2.5)
    assert row["high"] - row["estimate"] == pytest.approx(law.ppf(0.975) * scale, rel=1e-3)
    assert row["p_value"] == pytest.approx(2 * law.sf(abs(row["estimate"]) / scale), rel=1e-3)


def test_one_treated_village_gets_no_error_and_the_reason():
    result = fit(villages(1), "y ~ t", reports__noise_sd=0, design__clusters="village")
    found = result.coefficients[["se", "low", "high", "p_value"]]
    assert found.loc["t"].isna().all()
    assert found.loc["Intercept"].notna().all()
    assert "one cluster" in caveat(result, "no_robust_error")
    assert "no interval" in finding(result)


@pytest.mark.parametrize(
    ("yeses", "people", "chance", "ends"),
    [(1, 96, 0, (0.00026, 0.0567)), (82, 300, 0.25, (0, 0.155)), (218, 300, 0.25, (0.845, 1))],
)
def test_a_prevalence_has_a_binomial_interval(yeses, people, chance, ends):
    result = fit(totals(yeses, people), "z ~ 1", reports__flip_chance=chance, data__counts="n")
    assert_allclose(result.coefficients.iloc[0][["low", "high"]], ends, rtol=0.015)


@pytest.mark.parametrize("formula", ["z ~ 0 + site", "z ~ site"])
def test_a_group_with_no_yes_has_an_interval(formula):
    table = pd.DataFrame({"site": ["farm"] * 15 + ["town"] * 60, "z": [0] * 61 + [1] * 14})
    found = fit(table, formula, reports__false_yes=0, reports__false_no=0.2).coefficients
    assert_allclose(found.iloc[0][["low", "high"]], [0, (1 - 0.025 ** (1 / 15)) / 0.8])


def test_the_finding_states_no_negative_prevalence():
    result = fit(totals(70, 300), "z ~ 1", reports__flip_chance=0.25, data__counts="n")
    assert result.coefficients["estimate"].item() == pytest.approx(2 * 70 / 300 - 0.5)
    assert "is 0.0% (95% interval 0.0% to " in finding(result)


@pytest.mark.parametrize(("yeses", "side"), [(58, "Fewer"), (242, "More")])
def test_reports_that_no_prevalence_gives_are_a_failed_design(yeses, side, tmp_path):
    result = fit(totals(yeses, 300), "z ~ 1", reports__flip_chance=0.25, data__counts="n")
    assert result.coefficients[["low", "high"]].isna().all(axis=None)
    assert caveat(result, "failed_design").startswith(side)
    assert "The design failed" in (result.save(tmp_path) / "report.html").read_text("utf-8")


@pytest.mark.parametrize("keys", [DESIGN, {"design__weights": "w", "design__strata": "stratum"}])
@pytest.mark.parametrize("how", ["dropped", "weight 0", "weight 0 and blank"])
def test_a_subpopulation_keeps_the_whole_design_and_nothing_else(how, keys):
    table = surveyed()
    out = table["psu"].isin([0, 3, 6, 1]) | (table.index % 7 == 0)  # a stratum keeps one cluster
    own, given = table[~out], table.copy()
    given.loc[out, ["x", "y", "g"]] = 90.0, 1e3, "a"
    if how != "dropped":
        given.loc[out, "w"] = 0
    if how != "weight 0":
        given.loc[out, ["x", "sd"] if how == "dropped" else ["x", "y", "sd"]] = np.nan
    missing = "drop" if how == "dropped" else "stop"
    formula = "y ~ g + scale(x)"
    result = fit(given, formula, reports__noise_sd="sd", data__missing=missing, **keys)
    alone = fit(own, formula, reports__noise_sd="sd", design__weights="w")
    theirs = sm.WLS.from_formula("y ~ g + scale(x, ddof=1)", own, weights=own["w"]).fit()
    scores = pd.DataFrame((theirs.model.pinv_wexog * theirs.wresid.to_numpy()).T, own.index)
    units = table["psu"] if keys is DESIGN else table.index
    sums = scores.reindex(table.index, fill_value=0).groupby([table["stratum"], units]).sum()
    variances = sum(len(each) * each.var() for _, each in sums.groupby(level=0))
    assert_allclose(result.coefficients["estimate"], theirs.params)
    assert_allclose(result.coefficients["se"], np.sqrt(variances))
    for key in ("people", "refused", "inherent_variance", "effective_people"):
        assert result.summary[key] == pytest.approx(alone.summary[key])
    assert result.summary["rows_dropped"] == out.sum() * (how == "dropped")


def test_later_jobs_take_a_subpopulation_too():
    table = surveyed()
    table.loc[table["psu"].isin([0, 3, 6]), ["w", "y"]] = 0, 1e3
    survey = scenario(table, "y ~ x", **DESIGN, data__people=200)
    inside = sm.OLS.from_formula("y ~ x", table[table["w"] > 0]).fit()
    assert survey.game().inherent_variance == pytest.approx(inside.scale)
    assert ng.run(survey).coefficients.notna().all(axis=None)
    near, nearer = (
        ng.plan(survey.with_settings({"goal.coefficient": "x", "goal.margin": margin})).summary[
            "people_needed"
        ]
        for margin in (0.02, 0.01)
    )
    assert nearer == pytest.approx(4 * near, rel=0.01)


@pytest.mark.parametrize(
    "answer", ["I(y >= 5)", "exp(y)", "I(y * y)", "I(1 / y)", "I(y / w)", "scale(y)"]
)
def test_a_function_of_a_noisy_report_is_refused_unless_linear(answer):
    with pytest.raises(ng.InputError, match="Only a linear function"):
        fit(surveyed(), f"{answer} ~ x", reports__noise_sd=1)
    assert fit(surveyed(), f"{answer} ~ x", reports__noise_sd=0).summary["people"] == 96


def test_a_linear_function_of_a_report_scales_its_noise():
    table = surveyed().rename(columns={"y": "Drinks"})
    plain, scaled = (
        fit(table, f"{answer} ~ x", reports__noise_sd="sd")
        for answer in ("drinks", "I(2 - 52 * drinks / 4)")
    )
    assert not plain.caveats
    assert scaled.summary["inherent_variance"] == pytest.approx(
        13**2 * plain.summary["inherent_variance"]
    )
    assert_allclose(scaled.coefficients["gls_se"], 13 * plain.coefficients["gls_se"])


def test_flipped_reports_may_be_recoded():
    table = totals(80, 200).assign(z=["agree", "disagree"])
    result = fit(table, 'I(z == "agree") ~ 1', reports__flip_chance=0.25, data__counts="n")
    assert result.coefficients["estimate"].item() == pytest.approx(0.3)


@pytest.mark.parametrize("keys", [{}, DESIGN, {"design__strata": "stratum"}])
@pytest.mark.parametrize("formula", ["z ~ 1", "z ~ x"])
def test_totals_equal_their_people_one_by_one(formula, keys, tmp_path):
    rng, table = np.random.default_rng(1), surveyed()
    table = table.join(flipped(rng, rng.random(96) < 0.4, rng.choice([0.05, 0.1], 96)))
    table = table.assign(n=table.index % 5 % 3, z=table["z"].mask(table.index % 11 == 0))
    keys = keys | {"reports__false_yes": "q", "reports__false_no": 0.05}
    counted = fit(table, formula, data__counts="n", **keys)
    repeated = fit(table.loc[table.index.repeat(table["n"])], formula, **keys)
    assert_allclose(counted.coefficients, repeated.coefficients, rtol=1e-6)
    assert repr(counted) == repr(repeated)
    assert counted.save(tmp_path).exists()


def test_twenty_million_people_in_two_rows_are_not_expanded():
    survey = {"reports__flip_chance": 0.25, "data__counts": "n"}
    fit(totals(8, 20), "z ~ 1", **survey)  # so that imports are not measured
    tracemalloc.start()
    result = fit(totals(8_000_000, 20_000_000), "z ~ 1", **survey)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6
    assert_allclose(result.coefficients.iloc[0][["estimate", "se"]], [0.3, (0.96 / 2e7) ** 0.5])


@pytest.mark.parametrize(("key", "variance"), [("design", 2 * 0.96), ("cluster", 0.96 + 0.21)])
def test_a_stated_effect_widens_the_errors_and_the_interval(key, variance):
    keys = {"reports__flip_chance": 0.25, "data__counts": "n", f"design__{key}_effect": 2}
    row = fit(totals(40_000, 100_000), "z ~ 1", **keys).coefficients.iloc[0]
    assert row["se"] == pytest.approx(np.sqrt(variance / 1e5), rel=1e-4)
    assert row["high"] - row["low"] == pytest.approx(2 * 1.96 * row["se"], rel=0.01)


@pytest.mark.parametrize("formula", ["y ~ 0 + g", "y ~ g"])
@pytest.mark.parametrize(
    "keys", [{}, {"goal__contrast": {"g[a]": 1, "g[b]": 1e-9}, "goal__effect": 1}]
)
def test_the_report_shows_no_coefficient_of_a_few_people(formula, keys, tmp_path):
    table = surveyed()
    table.loc[:1, ["g", "y"]] = "a", 487_250
    result = fit(table, formula, reports__noise_sd="sd", **keys)
    page = (result.save(tmp_path) / "report.html").read_text("utf-8")
    assert "Withheld" in page
    assert "487,2" not in page
    assert result.coefficients["estimate"].iloc[0] == pytest.approx(487_250)
