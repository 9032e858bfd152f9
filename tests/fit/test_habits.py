"""What a user of statsmodels would type."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import noisegame as ng

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame({"x": RNG.normal(3, 1, 300), "g": RNG.choice([*"abc"], 300)})
TABLE = TABLE.assign(y=RNG.normal(TABLE.x), w=RNG.uniform(1, 3, 300), v=np.arange(300) % 30)
NEW = pd.DataFrame({"x": [1.0, 7.5], "g": ["c", "c"]}, index=["ann", "bo"])


@pytest.fixture(scope="module")
def fits():
    theirs = smf.ols("y ~ g + x", TABLE).fit(cov_type="HC3", use_t=True)
    return ng.fit("y ~ g + x", data=TABLE, noise_sd=0.5), theirs


def test_a_linear_fit_has_statsmodels_figures(fits):
    ours, theirs = fits
    for name in ("params", "bse", "tvalues", "pvalues", "fittedvalues"):
        pd.testing.assert_series_equal(getattr(ours, name), getattr(theirs, name))
    pd.testing.assert_frame_equal(ours.cov_params(), theirs.cov_params())
    pd.testing.assert_frame_equal(ours.conf_int(alpha=0.01), theirs.conf_int(alpha=0.01))
    pd.testing.assert_series_equal(ours.predict(NEW), theirs.predict(NEW))
    np.testing.assert_allclose(ours.predict(), theirs.predict())
    expected = theirs.get_prediction(NEW).summary_frame().iloc[:, :4]
    np.testing.assert_allclose(ours.predict(NEW, interval=True), expected)
    assert (ours.nobs, ours.df_resid) == (theirs.nobs, theirs.df_resid)


@pytest.mark.parametrize(
    "hypotheses",
    [
        "x = 1",
        "g[T.b] = g[T.c] = 0",
        "(g[T.b] = 2 * g[T.c] - 0.1), (x / 2 = 0.5)",
        ["g[T.b]", "-x + 1"],
        np.eye(4)[1:3],
        ([[0, 0, 0, 1]], [1.1]),
    ],
)
def test_a_wald_test_is_statsmodels(fits, hypotheses):
    ours, theirs = fits[0].wald_test(hypotheses), fits[1].wald_test(hypotheses, scalar=True)
    assert ours.statistic == pytest.approx(theirs.statistic * ours.df_num)
    assert ours.pvalue == pytest.approx(theirs.pvalue, rel=0.01)


@pytest.mark.parametrize("keys", [{"clusters": "v", "weights": "w"}, {"design_effect": 2}])
def test_a_test_of_one_coefficient_is_that_of_its_interval(keys):
    result = ng.fit("y ~ g + x", TABLE, noise_sd=0, **keys)
    assert result.wald_test("g[T.b] = 0").pvalue == pytest.approx(result.pvalues["g[T.b]"])
    np.testing.assert_allclose(np.diag(result.cov_params()), result.bse**2)


@pytest.mark.parametrize(
    "bad",
    ["age = 0", "x * x = 1", "x > 0", "x = 0, x = 1", "", "__import__('os')", [1, 0], "1 = 1"],
)
def test_a_hypothesis_that_cannot_be_tested(fits, bad):
    with pytest.raises(ng.InputError):
        fits[0].wald_test(bad)


@pytest.mark.parametrize(
    "terms",
    [
        "scale(x) * g",
        "poly(x, 3) + C(g, 'b')",
        "center(log(w)) + I(g == 'a'):x",
        "C(v) + lower(g)",
        "1",
    ],
)
def test_new_rows_get_the_features_that_were_fitted(terms):
    result = ng.fit(f"y ~ {terms}", TABLE, noise_sd=0)
    few = TABLE[TABLE.g == "c"].head(2).drop(columns="y")
    np.testing.assert_allclose(result.predict(few), result.predict().iloc[few.index])


def test_predicting_for_gaps_unknown_levels_and_one_person(fits):
    ours, theirs = fits
    assert ours.predict(NEW.assign(x=[np.nan, 1])).isna().tolist() == [True, False]
    assert ours.predict({"x": 1.0, "g": "c"}).item() == pytest.approx(theirs.predict(NEW)["ann"])
    with pytest.raises(ng.InputError, match='Nobody in the fit had "z"'):
        ours.predict(NEW.assign(g="z"))
    with pytest.raises(ng.InputError, match='no column "g"'):
        ours.predict(NEW[["x"]])


def test_weights_may_be_a_column_or_its_values():
    named, given = (ng.fit("y ~ x", TABLE, noise_sd=0, weights=w) for w in ("w", TABLE.w))
    pd.testing.assert_frame_equal(named.coefficients, given.coefficients)


@pytest.mark.parametrize(
    ("arguments", "keys", "cause"),
    [
        (("y ~ x",), {}, "needs its table"),
        (("y ~ x", TABLE), {}, "how its answers were blurred"),
        (("y ~ x", TABLE), {"cluster": "v"}, 'Did you mean "clusters"'),
        (("y ~ x", TABLE), {"noise_sd": np.ones(3)}, "has 3 values"),
    ],
)
def test_a_call_that_cannot_be_meant(arguments, keys, cause):
    with pytest.raises(ng.InputError, match=cause):
        ng.fit(*arguments, **keys)


def test_a_contrast_needs_no_margin():
    settings = {"reports.noise_sd": 0, "goal.contrast": {"g[T.b]": 1, "g[T.c]": -1}}
    result = ng.fit(ng.Scenario.from_frame(TABLE, formula="y ~ g", settings=settings))
    means = TABLE.groupby("g").y.mean()
    assert result.coefficients["estimate"].iloc[-1] == pytest.approx(means["b"] - means["c"])


@pytest.mark.parametrize("index", [TABLE.index, TABLE.index[::-1], [f"p{i}" for i in range(300)]])
def test_predictions_line_up_with_the_rows_that_were_fitted(index):
    table = TABLE.assign(x=TABLE.x.mask(TABLE.v == 3)).set_axis(index)
    ours = ng.fit("y ~ x", table, noise_sd=0, missing="drop")
    pd.testing.assert_series_equal(ours.predict(), smf.ols("y ~ x", table).fit().fittedvalues)


def test_predictions_line_up_with_a_file_as_pandas_reads_it(tmp_path):
    TABLE.assign(x=TABLE.x.mask(TABLE.v == 3)).to_csv(tmp_path / "t.csv", index=False)
    (scenario := tmp_path / "t.toml").write_text(
        '[data]\nfile = "t.csv"\nformula = "y ~ x"\nmissing = "drop"\n[reports]\nnoise_sd = 0'
    )
    theirs = smf.ols("y ~ x", pd.read_csv(tmp_path / "t.csv")).fit()
    pd.testing.assert_series_equal(ng.fit(scenario).predict(), theirs.fittedvalues)


def test_words_are_not_predicted_for_where_numbers_were_fitted(fits):
    with pytest.raises(ng.InputError, match='"high" is not a number'):
        fits[0].predict(NEW.assign(x=["high", "low"]))


ARMS = pd.DataFrame({"y": [1, 0, 1, 0, 0, 1] * 50, "p": [1, 1, 0.01, 0.25, 1 / 6, 0.025] * 50})


@pytest.mark.parametrize(
    "cells",
    [["1", "1", "1%", "25%", "1/6", "2.5%"], ["100 %", " 1/1", "0,01", "1 / 4", "1/6", "2,5%"]],
)
def test_a_column_of_chances_may_be_written_as_a_key_is(cells):
    result = ng.fit("y ~ 1", ARMS.assign(p=cells * 50), design="warner", p="p")
    assert result.params.item() == pytest.approx(((ARMS.y - 1 + ARMS.p) / (2 * ARMS.p - 1)).mean())


def test_a_direct_arm_left_blank_is_offered_a_cure_that_keeps_it():
    blank, keys = ARMS.assign(p=ARMS.p.mask(ARMS.p == 1)), {"design": "warner", "p": "p"}
    with pytest.raises(ng.InputError, match=r'asked directly.*"" = NUMBER'):
        ng.fit("y ~ 1", blank, **keys)
    cured = ng.fit("y ~ 1", blank, recode={"p": {"": 1}}, **keys)
    assert cured.params.item() == pytest.approx(ng.fit("y ~ 1", ARMS, **keys).params.item())


def test_assigned_arms_say_nothing_of_what_people_would_choose():
    settings = {"reports.design": "triangular", "reports.p": "p"}
    arms = ARMS.assign(p=[0.1, 0.2, 0.3] * 100)
    found = ng.run(ng.Scenario.from_frame(arms, formula="y ~ 1", settings=settings))
    assert "costs_from_assigned_noise" in [caveat.code for caveat in found.caveats]
