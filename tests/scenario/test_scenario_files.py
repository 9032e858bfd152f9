"""Scenario files as people write them, and changes to their keys."""

import contextlib
import tomllib
import warnings

import pytest
import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st

import noisegame as ng
from noisegame._scenario.document import changed, parse_document
from noisegame._scenario.examples import example_path
from noisegame._scenario.validation import KEYS, validate

TEXT = "# Enquête\nseed = 3\n[data.synthetic]\nsize = 12\n[cost]\nexponent = 3\n"


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_any_byte_order_mark_and_line_ending_reads_alike(tmp_path, ending, encoding):
    (tmp_path / "s.toml").write_bytes(TEXT.replace("\n", ending).encode(encoding))
    read = tomllib.loads(ng.Scenario.load(tmp_path / "s.toml").to_toml())
    assert read == {"format": 1} | tomllib.loads(TEXT)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TEXT.encode("cp1252"), "line 1: this is not UTF-8"),
        (TEXT.encode("utf-16"), "Save the scenario with the encoding UTF-8"),
        ("seed\u00a0= 1".encode(), "no-break"),
        (b"[data]\nexample='anes96'\nformula='age~1'\n[cost]\nexponent='2.5'", "without quotes"),
        ("[data]\nexample = “anes96”".encode(), "curly quotes"),
        (rb'file = "C:\Users\me.csv"', "single quotes"),
        (b"[cost]\nexponent = 1,5\n", "exponent = 1,5\n.*a point in decimals"),
        ("seed = 1\n\u00a0\n".encode(), "no-break"),
        (b"[data]\nskip_rows = [1,\nsheet = 2", "close each"),
        (b'[data]\nfile = "data\\export.csv"', "single quotes"),
        (b"[data]\nskip_rows = 2", "must be a list, not 2"),
        (b"[cost]\n[cost]\n", "each key once"),
        (b"seed = " + b"[" * 5000, "not valid TOML"),
        (b"seed = " + b"9" * 5000, "not valid TOML"),
        (b"", "has no people"),
        (b"format = 2\nnovelty = 1", "Upgrade"),
        (b"[costs]\n", 'unknown key "costs". Did you mean "cost"'),
        (b"[cost]\nexponnet = 2", 'Did you mean "cost.exponent"'),
        (b"[cost]\nseed = 2", 'Did you mean "seed"'),
        (b"exponent = 2", 'Did you mean "cost.exponent"'),
        (b"[cost]\nzzz = 2", "Choose from: family, exponent"),
        (b"[sweep]\ncost.exponnet = [2]", r'\[sweep\].*"cost.exponent"'),
        (b"cost = 2", "cost must be a section"),
        (b"[cost]\nexponent = 0.5", "cost.exponent must be at least 1, not 0.5"),
        (b"[cost]\nscale = -1", "cost.scale must be at least 0"),
        (b"[cost]\nscale = nan", "finite"),
        (b"[cost]\nscale = true", "true or false"),
        (b"[cost]\nscale = 1\nmean_kept = 0.2", "Keep one"),
        (b"[cost]\nrate = 1", 'family = "exponential"'),
        (b"[data]\npeople = 2.5", "data.people must be a whole number"),
        (b"[analyst]\nestimator = 'GLS'", 'Did you mean "gls"'),
        (b"[data]\nexample = 'anes'", 'Did you mean "anes96"'),
        (b"[data]\nexample = 'anes96'", "formula is missing"),
        (b"[data]\nfile = 'absent.csv'\nformula = 'y ~ x'", "absent.csv"),
        (b"[data]\nfile = 'a.csv'\nexample = 'anes96'", "Keep one"),
        (b"[data]\nmissing = 'drop'\n[data.synthetic]", "no use for missing"),
        (b"[data]\nanswers = 'table'\n[data.synthetic]", "needs a table"),
        (b"[data.synthetic]\ncorrelation = -0.6", "above -0.5"),
        (b"[data.synthetic]\n[cost]\nscale = 'worry'", "no table"),
        (b"[policy]\nmin_kept = 0.1\nrefusable_min_kept = 0.2", "Keep one"),
    ],
)
def test_a_faulty_file_gets_the_cause_and_the_cure(tmp_path, content, message):
    (tmp_path / "s.toml").write_bytes(content)
    with pytest.raises(ng.InputError, match=message):
        ng.Scenario.load(tmp_path / "s.toml")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("anes69", 'Did you mean "anes96"'),
        ("absent.toml", "cannot be read"),
        ("pilot.csv", "noisegame init pilot.csv"),
        ("x" * 5000, "cannot be read|no built-in"),
        ("a\0b.toml", "is not a path"),
        (3, "path or a built-in name"),
    ],
    ids=range(6),
)
def test_what_is_no_scenario_is_refused(source, message):
    with pytest.raises(ng.InputError, match=message):
        ng.Scenario.load(source)


@pytest.mark.parametrize(
    ("change", "section", "expected"),
    [
        ({"cost.scale": 2}, "cost", {"exponent": 2, "scale": 2}),
        ({"cost": {"scale": 2}}, "cost", {"exponent": 2, "scale": 2}),
        ({"cost.family": "exponential"}, "cost", {"family": "exponential", "mean_kept": 0.25}),
        ({"cost.mean_kept": None}, "cost", {"exponent": 2}),
        ({"data.synthetic.size": 50}, "data", {"synthetic": {"size": 50}}),
        ({"goal.margin": 0.1}, "goal", {"coefficient": "income", "margin": 0.1}),
        ({"cost.exponent": 3}, "sweep", {}),
        ({"cost.family": "exponential"}, "sweep", {}),
        ({"sweep.cost.exponent": (1, 2)}, "sweep", {"cost.exponent": [1, 2]}),
    ],
)
def test_a_changed_key_displaces_those_that_cannot_stand_beside_it(change, section, expected):
    scenario = ng.Scenario.load("anes96", settings={"cost.at_people": None})
    before = scenario.to_toml()
    assert tomllib.loads(scenario.with_settings(change).to_toml())[section] == expected
    assert scenario.to_toml() == before


def test_keys_that_are_changed_together_do_not_displace_each_other():
    with pytest.raises(ng.InputError, match="Keep one"):
        ng.Scenario.load("anes96", settings={"cost.scale": 1, "cost.mean_kept": 0.5})


def test_a_swept_key_may_be_written_without_quotes():
    assert parse_document("[sweep]\ncost.exponent = [1]", "")["sweep"] == {"cost.exponent": [1]}


WORDS = ["gls", "ols", "best", "table", "resample", "exponential", "drop", "age", "simultaneous"]
SCALARS = st.one_of(
    st.sampled_from([0, 1, 2, 30, -1, 0.5, 1e-300, 1e300, 10**18, 10**400, *WORDS]),
    st.floats(),
    st.booleans(),
    st.text(max_size=6),
    st.dates(),
)
VALUES = st.recursive(
    SCALARS,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=4,
)
CHANGES = st.dictionaries(
    st.sampled_from(KEYS) | st.text(max_size=6), VALUES, min_size=1, max_size=2
)


@settings(max_examples=300)
@given(name=st.sampled_from(["cycle", "gls_loses"]), changes=CHANGES)
def test_any_change_gives_a_game_or_a_clear_error(name, changes):
    with contextlib.suppress(ng.InputError), warnings.catch_warnings():
        warnings.simplefilter("ignore", ng.NoisegameWarning)
        scenario = ng.Scenario.load(name, settings=changes)
        assert (
            validate(parse_document(scenario.to_toml(), ""), "").seed
            == scenario._resolved.settings.seed
        )
        assert scenario.game().inherent_variance > 0


@settings(max_examples=300)
@given(place=st.integers(0, 700), length=st.integers(0, 30), inserted=st.text(max_size=5))
def test_any_edit_of_a_file_gives_settings_or_a_clear_error(place, length, inserted):
    text = example_path("anes96").read_text(encoding="utf-8")
    try:
        document = parse_document(text[:place] + inserted + text[place + length :], "s.toml")
        checked = validate(changed(document, {}), "s.toml")
    except ng.InputError as error:
        assert str(error).startswith("s.toml")
    else:
        written = tomli_w.dumps(checked.model_dump(exclude_unset=True))
        assert validate(parse_document(written, ""), "") == checked
