"""The logit and disobedience, against statsmodels, closed forms and a likelihood written here."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.optimize import minimize, root
from scipy.special import expit

import noisegame as ng
from caveat_codes import caveat, codes
from noisegame._inference import LINKS
from noisegame._scenario.keys.noise import ReportKeys
from respondents import CHANCES, respond

pytestmark = pytest.mark.filterwarnings("ignore::noisegame.NoisegameWarning")
DESIGN = {"weights": "w", "strata": "stratum", "clusters": "village"}


def survey(design="forced", chances=None, kind=None, share=0.0, people=3000, seed=0):
    """Return a fielded survey, and its keywords. A pair of chances makes two arms."""
    rng, village = np.random.default_rng(seed), np.arange(people) // 25
    table = pd.DataFrame({"x": rng.normal(size=people), "d": rng.integers(2, size=people)})
    table = table.assign(g=rng.choice([*"abc"], people), w=rng.uniform(1, 4, people))
    table = table.assign(village=village, stratum=village % 4, arm=rng.integers(2, size=people))
    chances = chances or CHANCES[design]
    columns = {k: np.resize(v, 2)[table.arm] for k, v in chances.items()}
    trait = rng.random(people) < expit(-0.6 + 0.8 * table.x + 0.5 * table.d).to_numpy()
    table = table.assign(z=respond(rng, trait, design, columns, kind, share), **columns)
    return table, {"design": design, **{key: key for key in chances}}


def chance_of_one(table, design, kind, trait, share):
    """Follow each way in which a 1 comes about."""
    p, p_yes, p_no = (table.get(key) for key in ("p", "p_yes", "p_no"))
    if_yes, if_no = {
        "warner": lambda: (p, 1 - p),
        "crosswise": lambda: (p, 1 - p),
        "triangular": lambda: (1 + 0 * p, p),
        "unrelated": lambda: (p + (1 - p) * p_yes, (1 - p) * p_yes),
        "forced": lambda: (1 - p_no, p_yes),
    }[design]()
    ones, others = trait * if_yes.to_numpy(), (1 - trait) * if_no.to_numpy()
    if kind == "deny":
        return (1 - share) * ones + others
    return (1 - share) * (ones + others) + share * (kind == "random") / 2


def jacobian(function, at):
    """By the complex step, which loses no digits."""
    return np.transpose([function(at + 1e-30j * e).imag * 1e30 for e in np.eye(len(at))])


def independent(table, design, kind=None, share=0.0, weighted=False, plain=False):
    """Return the estimates, their sandwich and model errors, and the log-likelihood."""
    features, z = np.column_stack([np.ones(len(table)), table.x, table.d]), table.z.to_numpy()
    w = table.w.to_numpy() if weighted else np.ones(len(table))

    def terms(theta):
        trait = theta[0] if plain else 1 / (1 + np.exp(-features @ theta[:3]))
        one = chance_of_one(table, design, kind, trait, theta[-1] if share is None else share)
        return w * np.log(z * one + (1 - z) * (1 - one))

    def gradient(theta):
        return jacobian(terms, theta).sum(axis=0)

    bounds = ([(0.01, 0.99)] if plain else [(-5, 5)] * 3) + [(0.0, 0.9)] * (share is None)
    rough = minimize(lambda t: -terms(t).mean(), [0.2] * len(bounds), bounds=bounds).x
    theta = root(gradient, rough, tol=1e-13).x
    steps = 1e-5 * np.eye(len(theta))
    bread = np.linalg.inv([(gradient(theta - h) - gradient(theta + h)) / 2e-5 for h in steps])
    scores, meat = pd.DataFrame(jacobian(terms, theta)), 0
    for _, stratum in scores.groupby(table.stratum * weighted):
        totals = stratum.groupby(table.village).sum() if weighted else stratum
        meat += len(totals) * totals.cov().to_numpy()
    errors = (np.sqrt(np.diag(each)) for each in (bread @ meat @ bread, bread))
    return theta, *errors, terms(theta).sum()


def figures(result):
    found = result.summary["disobedience"]
    more = [[found["share"], found["se"]]] if found and found["estimated"] else []
    return np.vstack([np.column_stack([result.params, result.bse]), *more]).T


def test_each_link_is_a_key_and_has_its_own_derivatives():
    assert set(ReportKeys.model_fields["link"].annotation.__args__) == set(LINKS)
    index = np.linspace(-3, 2, 11)
    for link in (link for link in LINKS.values() if link.curve):
        at, above, below = (link.curve(index + h) for h in (0, 1e-5, -1e-5))
        np.testing.assert_allclose(at.yes + at.no, 1)
        np.testing.assert_allclose(link.index(at.yes), index, atol=1e-9)
        np.testing.assert_allclose((above.yes - below.yes) / 2e-5, at.slope, rtol=1e-6)
        np.testing.assert_allclose(
            (above.slope - below.slope) / 2e-5, at.slope * at.bend, atol=1e-8
        )


@pytest.mark.parametrize("kind", [None, "deny", "say_no", "random"])
@pytest.mark.parametrize("design", ["warner", "crosswise", "triangular", "unrelated", "forced"])
def test_an_assumed_share_meets_an_independent_likelihood(design, kind):
    share = 0.1 if kind else 0.0
    table, keys = survey(design, kind=kind, share=share, people=1000)
    keys |= {"disobedience": kind, "disobeying_share": "10%"} if kind else {}
    theta, robust, _, height = independent(table, design, kind, share, weighted=True)
    result = ng.fit("z ~ x + d", table, link="logit", **keys, **DESIGN)
    np.testing.assert_allclose(figures(result), [theta, robust], rtol=1e-6)
    assert result.summary["log_likelihood"] == pytest.approx(height, rel=1e-10)
    prevalence = independent(table, design, kind, share, plain=True)[0][0]
    assert ng.fit("z ~ 1", table, **keys).params.item() == pytest.approx(prevalence, rel=1e-6)


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize(
    ("design", "chances", "kind"),
    [
        ("triangular", {"p": (0.2, 0.7)}, "deny"),  # the stochastic lie detector
        ("crosswise", {"p": (0.2, 0.8)}, "say_no"),  # the extended crosswise design
        ("forced", {"p_yes": (0.0, 0.6), "p_no": 0.0}, "say_no"),  # one arm asks directly
        ("forced", {"p_yes": (0.6, 0.05), "p_no": (0.05, 0.6)}, "random"),
    ],
)
def test_an_estimated_share_meets_an_independent_likelihood(design, chances, kind, plain):
    table, keys = survey(design, chances, kind, 0.25)
    formula = "z ~ 1" if plain else "z ~ x + d"
    keys |= {"disobedience": kind, "link": "linear" if plain else "logit"}
    theta, robust, model, height = independent(table, design, kind, None, plain=plain)
    result = ng.fit(formula, table, **keys)
    np.testing.assert_allclose(figures(result), [theta, robust], rtol=1e-6)
    assert result.summary["log_likelihood"] == pytest.approx(height, rel=1e-10)
    by_model = ng.fit(formula, table, variance="model", **keys)
    np.testing.assert_allclose(figures(by_model), [theta, model], rtol=1e-6)
    expected = independent(table, design, kind, None, weighted=True, plain=plain)[:2]
    np.testing.assert_allclose(figures(ng.fit(formula, table, **keys, **DESIGN)), expected, 1e-6)


def test_with_nothing_flipped_it_is_statsmodels_logit():
    table, _ = survey(chances={"p_yes": 0, "p_no": 0})
    theirs = smf.logit("z ~ x + d", table).fit(disp=0, tol=1e-12)
    ours = ng.fit("z ~ x + d", data=table, noise_sd=0, link="logit", variance="model")
    for name in ("params", "bse", "pvalues", "nobs"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), rtol=1e-7)
    pd.testing.assert_frame_equal(ours.conf_int(0.1), theirs.conf_int(0.1), rtol=1e-7)
    pd.testing.assert_frame_equal(ours.cov_params(), theirs.cov_params(), rtol=1e-7)
    np.testing.assert_allclose(ours.coefficients["odds_ratio"], np.exp(theirs.params), rtol=1e-7)
    assert ours.summary["log_likelihood"] == pytest.approx(theirs.llf, rel=1e-12)
    effects = theirs.get_margeff(dummy=True)
    found = ours.marginal_effects.loc[["x", "d"], ["estimate", "se"]].T
    np.testing.assert_allclose(found, [effects.margeff, effects.margeff_se], rtol=1e-6)
    predicted = theirs.get_prediction(table.head()).summary_frame()
    np.testing.assert_allclose(ours.predict(table.head(), interval=True), predicted, rtol=1e-6)
    robust = ng.fit("z ~ x + d", data=table, flip_chance=0, link="logit", clusters="village")
    groups = {"groups": table.village, "use_correction": False}
    clustered = smf.logit("z ~ x + d", table).fit(disp=0, cov_type="cluster", cov_kwds=groups)
    np.testing.assert_allclose(robust.bse, clustered.bse * np.sqrt(120 / 119), rtol=1e-6)
    everyone, mean = robust.predicted_chances.loc["Everyone"], table.groupby("village").z.mean()
    assert [everyone.estimate, everyone.se] == pytest.approx([mean.mean(), mean.sem()])


@pytest.mark.parametrize("rare", [0, 6])
def test_a_large_fit_that_starts_from_a_sample_is_statsmodels_too(rare):
    table, _ = survey(chances={"p_yes": 0, "p_no": 0}, people=100_000)
    table.loc[: rare - 1, "z"] = np.arange(rare) % 2
    table, formula = table.assign(r=1 * (table.index < rare)), "z ~ x + r" if rare else "z ~ x + d"
    ours = ng.fit(formula, table, noise_sd=0, link="logit")
    np.testing.assert_allclose(ours.params, smf.logit(formula, table).fit(disp=0).params, 1e-7)


def test_a_marginal_effect_follows_its_variable_through_every_term():
    table, keys = survey()
    result = ng.fit("z ~ scale(x) * g + I(x**2) + log(w) + C(arm)", table, link="logit", **keys)

    def mean(**changed):
        return result.predict(table.assign(**changed)).mean()

    expected = {
        "g[T.b]": mean(g="b") - mean(g="a"),
        "g[T.c]": mean(g="c") - mean(g="a"),
        "C(arm)[T.1]": mean(arm=1) - mean(arm=0),
        **{v: (mean(**{v: table[v] + 1e-4}) - mean(**{v: table[v] - 1e-4})) / 2e-4 for v in "xw"},
    }
    assert dict(result.marginal_effects["estimate"]) == pytest.approx(expected, rel=1e-6)
    assert result.predicted_chances.loc["g = c", "estimate"] == pytest.approx(mean(g="c"))


def test_chosen_chances_solve_the_equations_in_the_unbiased_reports():
    table, _ = survey(chances={"p_yes": 0, "p_no": 0}, people=20_000)
    rng = np.random.default_rng(1)
    q = np.where(rng.random(len(table)) < 0.2 + 0.6 * table.z, 0.35, 0.05)  # yeses hide more
    table = table.assign(q=q, z=table.z ^ (rng.random(len(table)) < q))
    result = ng.fit("z ~ x + d", table, flip_chance="q", link="logit", weights="w")
    features = np.column_stack([np.ones(len(table)), table.x, table.d])
    chances = expit(features @ result.params)
    scores = features * (table.w * ((table.z - q) / (1 - 2 * q) - chances)).to_numpy()[:, None]
    np.testing.assert_allclose(scores.sum(axis=0), 0, atol=1e-7)
    bread = np.linalg.inv(features.T * (table.w.to_numpy() * chances * (1 - chances)) @ features)
    np.testing.assert_allclose(result.cov_params(), bread @ np.cov(scores.T) @ bread * len(table))
    assert (abs(result.params - [-0.6, 0.8, 0.5]) < 3 * result.bse).all()
    assert result.summary["log_likelihood"] is None
    assert result.summary["epsilon_withheld"]
    trusting = ng.fit("z ~ x + d", table, flip_chance="q", link="logit", assigned=True)
    assert trusting.params["Intercept"] < -0.6 - 5 * trusting.bse["Intercept"]


@pytest.mark.parametrize(
    "keys", [{}, {"variance": "model"}, {"strata": "d"}, {"cluster_effect": 2}]
)
def test_totals_equal_their_people_one_by_one(keys):
    table, own = survey("triangular", {"p": (0.2, 0.7)}, "deny", 0.3)
    table.loc[:30, "z"] = np.nan
    totals = table.groupby(["z", "p", "d"], dropna=False).size().reset_index(name="n")
    keys = keys | own | {"link": "logit", "disobedience": "deny"}
    each, together = ng.fit("z ~ d", table, **keys), ng.fit("z ~ d", totals, counts="n", **keys)
    for name in ("coefficients", "marginal_effects", "predicted_chances"):
        pd.testing.assert_frame_equal(getattr(each, name), getattr(together, name), rtol=1e-6)


def test_stated_effects_multiply_all_of_the_variance_or_the_answers_part():
    table = pd.DataFrame({"z": [1, 0], "n": [400, 600]})
    keys = {"flip_chance": 0.25, "link": "logit", "counts": "n"}
    plain, whole, own = (
        ng.fit("z ~ 1", table, **keys, **more).bse.item() ** 2
        for more in ({}, {"design_effect": 2}, {"cluster_effect": 2})
    )
    assert [whole / plain, own / plain] == pytest.approx([2, 1 + 0.21 / 0.96])


def totals(**ones):
    rows = [(g, z, n if z else 200 - n) for g, n in ones.items() for z in (0, 1)]
    return pd.DataFrame(rows, columns=["g", "z", "n"])


@pytest.mark.parametrize("ones", [0, 30, 50, 150, 180])
def test_a_group_at_a_boundary_has_no_figure_and_the_others_keep_theirs(ones, tmp_path):
    keys = {"flip_chance": 0.25, "link": "logit", "counts": "n", "variance": "model"}
    result = ng.fit("z ~ g", totals(a=80, b=100, c=ones), **keys)
    assert result.summary["at_boundary"] == ["g[T.c]"]
    assert result.coefficients.loc["g[T.c]"].isna().all()
    assert "no maximum" in caveat(result, "at_boundary")
    others = ng.fit("z ~ g", totals(a=80, b=100), **keys)
    np.testing.assert_allclose(figures(result)[:, :2], figures(others), rtol=1e-6)
    assert result.predict({"g": ["a", "c"]}).tolist() == pytest.approx([0.3, np.nan], nan_ok=True)
    if ones == 30:
        json.loads((result.save(tmp_path) / "summary.json").read_text(), parse_constant=pytest.fail)


@pytest.mark.parametrize("keys", [{"flip_chance": 0}, {"flip_chance": 0.1}, {"flip_chance": "q"}])
@pytest.mark.parametrize("formula", ["z ~ x", "I(0 * z) ~ 1"])
def test_a_maximum_at_infinity_prints_no_number(formula, keys, tmp_path):
    table = pd.DataFrame({"x": np.linspace(-1, 1, 60), "q": [0.1, 0.2] * 30, "v": range(60)})
    table["z"] = (table.x > 0.3) * ("x" in formula)
    result = ng.fit(formula.replace("I(0 * z)", "z"), table, link="logit", clusters="v", **keys)
    assert result.coefficients[["estimate", "se", "odds_ratio"]].isna().all(axis=None)
    assert "boundary" in repr(result)
    assert "at_boundary" in codes(result)
    result.save(tmp_path)


def test_a_higher_maximum_at_infinity_is_found_beyond_a_local_one():
    x = np.array([-9, -8, 8, 9, *np.linspace(-1, 1, 20)])
    table = pd.DataFrame({"x": x, "z": (x > 0) ^ (abs(x) == 9)})
    result = ng.fit("z ~ x", table, flip_chance=0.1, link="logit")
    assert result.summary["log_likelihood"] == pytest.approx(22 * np.log(0.9) + 2 * np.log(0.1))
    assert result.params.isna().all()


def test_a_coefficient_that_rests_on_one_cluster_has_no_error():
    table, keys = survey(people=1000)
    table = table.assign(village=table.index // 100, d=1 * (table.index < 100))
    result = ng.fit("z ~ d + x", table, link="logit", clusters="village", **keys)
    assert result.bse.isna().tolist() == [False, True, False]
    assert "no_robust_error" in codes(result)


def lie_detector(prevalence, share, people=100_000):
    """Return the expected totals of two triangular arms."""
    ones = {
        p: round(people * (prevalence * (1 - share) + (1 - prevalence) * p)) for p in (0.2, 0.8)
    }
    rows = [(p, z, n if z else people - n) for p, n in ones.items() for z in (0, 1)]
    return pd.DataFrame(rows, columns=["p", "z", "n"]), {"design": "triangular", "p": "p"}


def test_arms_that_disagree_name_disobedience_and_the_share_mends_them():
    table, keys = lie_detector(0.87, 1 / 3, 1000)
    naive = ng.fit("z ~ 1", table, counts="n", **keys)
    assert naive.params.item() < 0
    assert repr(naive).startswith("The arms disagree")
    assert "disobedience" in caveat(naive, "arms_disagree")
    assert not {"noise_depends_on_answer", "declared_noise_misfits"} & {*codes(naive)}
    mended = ng.fit("z ~ 1", table, counts="n", disobedience="deny", **keys)
    assert figures(mended)[0] == pytest.approx([0.87, 1 / 3])
    assert "87.0%" in repr(mended)
    assumed = ng.fit(
        "z ~ 1", table, counts="n", disobedience="deny", disobeying_share="1/3", **keys
    )
    assert assumed.params.item() == pytest.approx(0.87)
    assert assumed.summary["arms_agree"] == pytest.approx(1)


def test_the_extended_crosswise_design_is_checked_though_its_arms_are_equally_noisy():
    for share, link in [(0, "linear"), (0.2, "linear"), (0, "logit"), (0.2, "logit")]:
        table, keys = survey("crosswise", {"p": (0.2, 0.8)}, "say_no", share)
        assert ("arms_disagree" in codes(ng.fit("z ~ x", table, link=link, **keys))) == (share > 0)


def test_a_share_stays_in_its_range_and_says_so():
    table, keys = lie_detector(0.3, -0.1, 1000)
    result = ng.fit("z ~ 1", table, counts="n", disobedience="deny", **keys)
    found = result.summary["disobedience"]
    assert (found["share"], found["low"]) == (0, 0)
    assert found["high"] > 0
    assert "share_at_boundary" in codes(result)
    obeying = ng.fit("z ~ 1", table, counts="n", link="logit", **keys)
    assert result.params.item() == pytest.approx(expit(obeying.params.item()))


@pytest.mark.parametrize(
    ("kind", "share"), [("say_no", pytest.approx(0.1, abs=0.02)), ("deny", None)]
)
def test_a_prevalence_at_zero_has_no_error_and_nobody_to_deny_it(kind, share):
    table = pd.DataFrame({"p": [0.2, 0.2, 0.8, 0.8], "z": [1, 0] * 2, "n": [160, 840, 740, 260]})
    if kind == "deny":
        table["n"] = [180, 820, 820, 180]
    result = ng.fit("z ~ 1", table, design="triangular", p="p", counts="n", disobedience=kind)
    assert result.params.item() == 0
    assert result.summary["disobedience"]["share"] == share
    assert "at_boundary" in codes(result)
    assert "0.0%" in repr(result)


def test_one_arm_shows_what_each_kind_would_do(tmp_path):
    result = ng.fit("z ~ 1", totals(a=130), design="crosswise", p="25%", counts="n")
    assert result.params.item() == pytest.approx(0.2)
    found = result.summary["sensitivity"]
    table = pd.DataFrame({"p": [0.25]})
    for kind, estimates in found["estimates"].items():
        for share, estimate in zip(found["shares"], estimates, strict=True):
            assert chance_of_one(table, "crosswise", kind, estimate, share) == pytest.approx(0.65)
    assert "answer at random" in (result.save(tmp_path) / "report.html").read_text()


@pytest.mark.parametrize("link", ["linear", "logit"])
def test_the_sensitivity_of_a_coefficient_is_its_fit_at_that_share(link):
    table, keys = survey(people=500)
    found = ng.fit("z ~ x", table, link=link, **keys).summary["sensitivity"]
    for kind, estimates in found["estimates"].items():
        refit = ng.fit("z ~ x", table, link=link, disobedience=kind, disobeying_share=0.1, **keys)
        assert estimates[found["shares"].index(0.1)] == pytest.approx(refit.params["x"])


@pytest.mark.parametrize(
    ("formula", "chances", "keys", "cause"),
    [
        ("z ~ x", 0.2, {"link": "logit"}, "everyone had the same chances"),
        ("z ~ x", (0.2, 0.8), {"link": "logit", "disobedience": "random"}, "cannot identify"),
        ("z ~ 1", (0.2, 0.2001), {}, "cannot identify"),
        ("z ~ x + arm", (0.2, 0.8), {"link": "logit"}, "each arm have its own prevalence"),
        ("z ~ x", (0.2, 0.8), {}, 'Set reports.link = "logit"'),
        ("z ~ 1", (0.2, 0.8), {"assigned": False}, "chose their own"),
        ("z ~ 1", (0.2, 0.5), {}, 'column "p".*says nothing of the answer'),
        ("z ~ 1", 0.8, {"disobeying_share": 0.75}, "says nothing of the answer"),
        ("z ~ 1", 0.8, {"disobeying_share": 0.1, "disobedience": None}, "needs disobedience"),
    ],
)
def test_what_the_reports_cannot_tell_is_refused(formula, chances, keys, cause):
    table, own = survey("crosswise", {"p": chances})
    with pytest.raises(ng.InputError, match=cause):
        ng.fit(formula, table, **own | {"disobedience": "deny"} | keys)


@pytest.mark.parametrize(("formula", "sd"), [("x ~ d", 0), ("x ~ d", 1), ("z ~ d", 0.5)])
def test_a_logit_on_a_number_is_refused(formula, sd):
    with pytest.raises(ng.InputError, match="is a number"):
        ng.fit(formula, survey(people=100)[0], noise_sd=sd, link="logit")
