"""Formulas mean what they mean elsewhere, and never run code."""

import builtins

import numpy as np
import pandas as pd
import patsy
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from noisegame import InputError
from noisegame._tables.formula import quote
from noisegame._tables.messages import tidy

_rng = np.random.default_rng(1)
FRAME = pd.DataFrame(
    {
        "y": _rng.normal(size=72),
        "x": _rng.uniform(1, 3, 72),
        "z": _rng.normal(size=72),
        "g": np.tile(["a", "b", "c"], 24).astype(object),
        "h": np.tile(["u", "u", "u", "v", "v", "v"], 12).astype(object),
        "k": np.repeat([10, 2, 3], 24),
    }
)


def columns(data):
    return dict(zip(data.coefficient_names, data.features.T, strict=True))


@pytest.mark.parametrize(
    "features",
    [
        "x + g + C(k)",
        "0 + g + h",
        "g*h*x - 1",
        "g:x",
        "g/x",
        "(x + z + g)**2 - x:z",
        "x + I(x ** 2) + np.log(x) + center(z)",
        "I((x - 2) / z) + np.sqrt(x):g",
        "C(g, Treatment('b')) + C(k, Treatment(reference=3))",
        "1",
    ],
)
def test_patsy_builds_the_same_columns_with_the_same_names(load, features):
    expected = patsy.dmatrix(features, FRAME, return_type="dataframe")
    found = columns(load(FRAME, f"y ~ {features}"))
    assert set(found) == set(expected)
    for name, values in found.items():
        np.testing.assert_allclose(values, expected[name], rtol=1e-14, atol=1e-15)


@given(
    st.lists(
        st.lists(st.sampled_from(["x", "z", "g", "h", "C(k)"]), min_size=1, max_size=3),
        min_size=1,
        max_size=4,
    ),
    st.sampled_from(["0", "1"]),
)
def test_any_interactions_span_what_patsy_spans_with_no_column_to_spare(load, terms, intercept):
    features = " + ".join([intercept, *map(":".join, terms)])
    expected = patsy.dmatrix(features, FRAME)
    found = load(FRAME, f"y ~ {features}").features
    assert found.shape == expected.shape
    assert np.linalg.matrix_rank(np.hstack([found, expected])) == np.linalg.matrix_rank(found)
    assert np.linalg.matrix_rank(found) == np.linalg.matrix_rank(expected)


def test_coefficients_follow_the_formula(load):
    names = load(FRAME, "y ~ z + x:h + h + x + C(k)").coefficient_names
    assert names == ("Intercept", "z", "x:h[T.v]", "h[T.v]", "x", "C(k)[T.3]", "C(k)[T.10]")


@pytest.mark.parametrize(
    ("factor", "expected"),
    [
        ("I(2*x^2 + 1)", 2 * FRAME.x**2 + 1),
        ("{x * z}", FRAME.x * FRAME.z),
        ("I(-x ** -0.5)", -(FRAME.x**-0.5)),
        ("scale(x)", (FRAME.x - FRAME.x.mean()) / FRAME.x.std()),
        ("log10(abs(z))", np.log10(FRAME.z.abs())),
        ("I(x >= 2)", FRAME.x >= 2),
        ("I(g != 'b')", FRAME.g != "b"),
        ('Q("x")', FRAME.x),
        ("C(h, reference='v')", FRAME.h == "u"),
        ("C(z > 0)", FRAME.z > 0),
    ],
)
def test_transforms(load, factor, expected):
    np.testing.assert_allclose(load(FRAME, f"y ~ 0 + 1 + {factor}").features[:, 1], 1.0 * expected)


def test_poly_is_an_orthonormal_basis_of_the_powers(load):
    basis = np.linalg.qr(np.vander(FRAME.x, 4, increasing=True))[0][:, 1:]
    found = load(FRAME, "y ~ poly(x, 3)").features[:, 1:]
    np.testing.assert_allclose(np.abs(found), np.abs(basis), atol=1e-12)


def test_the_answer_may_be_transformed_and_a_dot_is_the_rest(load):
    data = load(FRAME, "log(x) ~ . - g - K")
    assert (data.answer_name, data.coefficient_names) == (
        "log(x)",
        ("Intercept", "y", "z", "h[T.v]"),
    )
    np.testing.assert_array_equal(data.answers, np.log(FRAME.x))


def test_transforms_see_only_the_rows_that_are_kept(load):
    data = load("y,x\n1,1\n,100\n2,3\n", "y ~ center(x)", missing="drop")
    assert data.features[:, 1].tolist() == [-1, 1]


AWKWARD_NAMES = [
    "class",
    "log",
    "C",
    "a.b",
    "2019",
    "1st",
    "column_0",
    "a`b",
    "x~y",
    "µ",
    "आयु",
    "Q",
]


@given(st.sampled_from(AWKWARD_NAMES) | st.text(min_size=1, max_size=8).map(tidy).filter(bool))
@settings(max_examples=40)
def test_any_name_can_be_quoted(load, name):
    frame = pd.DataFrame({"the answer": [1, 2, 4], name: [2.0, 3.5, 5.0]})
    data = load(frame, f"`the answer` ~ {quote(name)} + I({quote(name)} * 2)")
    assert data.coefficient_names[1] == name
    assert data.features[:, 1:].tolist() == [[2, 4], [3.5, 7], [5, 10]]


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("y ~ xx", 'no column "xx". Did you mean "x"?'),
        ("y + x", "needs one ~"),
        ("y + z ~ x", "one answer"),
        ("~ x", "one answer"),
        ("y ~", "nothing after the ~"),
        ("y ~ 0", "no features"),
        ("y ~ x + y", "also a feature"),
        ("y ~ (x + z", "brackets"),
        ("y ~ x z", "brackets"),
        ("y ~ x**2", "write I(x**2)"),
        ("y ~ 2:x", "write I(2 * x)"),
        ("y ~ x + (1|g)", '"|" is not allowed'),
        ("g ~ x", 'row 1: "a" is not a number'),
        ("y ~ log(g)", 'row 1: "a" is not a number'),
        ("y ~ C(g, 'd')", 'no value "d"'),
        ("y ~ poly(k, 3)", "degree"),
        ("y ~ poly(x, 99999999999)", "degree"),
        ("y ~ I(x + 9**9**9)", "infinite"),
        ("y ~ I(x + 1e999)", "infinite"),
        ("y ~ I(x + " + "9" * 400 + ")", "infinite"),
        ("y ~ I(x + 'a' * 9999999999)", "not allowed"),
        ("y ~ (x + z)**9**9**9", "**"),
        ("y ~ I(" + "-" * 5000 + "x)", "nested"),
        ("y ~ " + "log(" * 1000 + "x" + ")" * 1000, "formula"),
        ("y ~ " + "x + " * 9000 + "x", "characters long"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_formula_is_explained(refusal, formula, expected):
    assert expected in refusal(FRAME, formula)


def test_a_name_with_spaces_gets_its_backticks(refusal):
    assert "`Age (years)`" in refusal("y,Age (years)\n1,2\n", "y ~ Age (years)")


@pytest.mark.parametrize("factor", ["log(x)", "I(1/x)", "I(log(x) > 0)", "sqrt(x - 1)", "C(1/x)"])
def test_a_transform_with_no_value_names_the_line_even_when_dropping(refusal, factor):
    message = refusal("y,x\n1,2\n\n2,0\n3,4\n", f"y ~ {factor}", missing="drop")
    assert "pilot.csv, line 4" in message
    assert '"x" is 0' in message


@pytest.mark.parametrize(
    "code",
    [
        "open('{path}', 'w')",
        "I(x + open('{path}', 'w').write('a'))",
        "{{x.to_csv('{path}')}}",
        "np.savetxt('{path}', x)",
        "C(g, open('{path}', 'w'))",
        "I(x + __import__('os').mkdir('{path}'))",
        "I([open('{path}', 'w') for x in x])",
        "log(x, out=open('{path}', 'w'))",
        "`open('{path}', 'w')`",
        "I((lambda: open('{path}', 'w'))() + x)",
    ],
)
def test_code_is_refused_and_not_run(refusal, tmp_path, code):
    refusal(FRAME, "y ~ " + code.format(path=tmp_path / "made"))
    assert not list(tmp_path.iterdir())


PIECES = st.sampled_from(
    [
        *"xzgk.+-*/:^()~,{}`'\" 019",
        *("**", "==", ">", "I(", "C(", "log(", "poly(", "lower(", "scale(", "'a'", "1e308", "in"),
        *("eval(", "reference=", "Treatment(", "np.exp(", "column_0(", "string_1(", "not(", "if("),
    ]
)
GRAMMATICAL = st.recursive(
    st.sampled_from(["x", "z", "g", "k", "0", "1", "2", "'a'", ".", "1e300"]),
    lambda inner: (
        st.builds("{}{}{}".format, inner, st.sampled_from([*"+-*/:^,<", "=="]), inner)
        | st.builds("{}({})".format, st.sampled_from(["", "-", "I", "C", "log", "poly"]), inner)
    ),
    max_leaves=8,
)


@pytest.mark.filterwarnings("ignore:.*lies apart")
@given(
    GRAMMATICAL | st.lists(PIECES, max_size=12).map("".join) | st.text(max_size=12), st.booleans()
)
@settings(max_examples=500)
def test_any_formula_gives_finite_features_or_a_clear_error(load, text, as_answer):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(builtins, "eval", lambda *_: pytest.fail("eval was called"))
        try:
            data = load(FRAME, f"{text} ~ h" if as_answer else f"y ~ {text}")
        except InputError as error:
            assert str(error).isprintable()
            return
    assert data.features.shape == (72, len(set(data.coefficient_names)))
    assert np.isfinite(data.features).all()
    assert np.isfinite(data.answers).all()
