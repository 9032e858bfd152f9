"""`init` writes a scenario that runs as it stands, and says what it left out."""

import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import noisegame
from noisegame import InputError, Scenario
from noisegame._game.design import DesignMatrix
from noisegame._scenario.starter import starter_scenario
from noisegame._tables.keys import TableKeys
from noisegame._tables.regression_data import model_data
from noisegame._tables.selection import answer_columns, choose_features
from noisegame._tables.table import Table


def survey(people=80):
    rng = np.random.default_rng(3)
    score, male = rng.normal(size=people), rng.integers(0, 2, people)
    region = rng.choice(["north", "South", "south", "west"], people)
    return pd.DataFrame(
        {
            "n": np.arange(1, people + 1),
            "ResponseId": [f"R_{i:x}q" for i in range(people)],
            "StartDate": pd.date_range("2024-03-01", periods=people, freq="7h"),
            "Score (0-10)": score,
            'Age "now"': np.where(np.arange(people) == 5, np.nan, rng.integers(18, 80, people)),
            "male": male,
            "female": 1 - male,
            "region": region,
            "western": region == "west",
            "consent": "yes",
            "comment": [f"well I think {i}" for i in range(people)],
            "income": np.where(np.arange(people) % 2, rng.normal(size=people), np.nan),
            "height": ["lots", *rng.integers(50, 90, people - 1)],
            "blank": None,
            "doubled": 2 * score + male,
        }
    )


def scenario_of(starter, folder):
    (folder / "scenario.toml").write_text(starter.text, encoding="utf-8")
    return Scenario.load(folder / "scenario.toml")


def test_each_column_left_out_has_its_reason(tmp_path):
    survey().to_csv(tmp_path / "pilot.csv", index=False)
    starter = starter_scenario(tmp_path / "pilot.csv", "score (0-10)")
    assert starter.formula == '`Score (0-10)` ~ `Age "now"` + male + lower(region)'
    expected = {
        "n": "identifier",
        "ResponseId": "identifier",
        "StartDate": "dates",
        "female": 'collinear with the intercept and "male"',
        "western": 'collinear with "region"',
        "consent": "constant",
        "comment": "free text",
        "income": "missing in 40 of 80 rows",
        "height": '"lots" on line 2',
        "blank": "empty",
        "doubled": "fitted exactly",
    }
    assert list(starter.left_out) == list(expected)
    for name, reason in expected.items():
        assert reason in starter.left_out[name]
        assert f'"{name}": {starter.left_out[name]}' in starter.text
    assert starter.rows_dropped == 1
    assert scenario_of(starter, tmp_path).game().features.shape == (79, 5)


@pytest.mark.parametrize("path", sorted((Path(__file__).parent / "awkward").glob("*.csv")), ids=str)
def test_the_awkward_tables_run_as_they_stand(tmp_path, path):
    starter = starter_scenario(path, "score" if "export" in path.name else "y")
    assert starter.features
    assert scenario_of(starter, tmp_path).game().equilibrium().certified


def test_the_keys_that_were_needed_are_written_down(tmp_path):
    text = "y;é\nHow happy?;How old?\n1;2\n3;-1\n4;6\n2;7\n5;3\n"
    (tmp_path / "pilot.csv").write_bytes(text.encode("cp1252"))
    keys = {"encoding": "cp1252", "data.missing_codes": {"é": [-1]}}
    starter = starter_scenario(tmp_path / "pilot.csv", "y", settings=keys)
    data = tomllib.loads(starter.text)["data"]
    assert (data["skip_rows"], data["missing_codes"]) == ([2], {"é": [-1]})
    assert scenario_of(starter, tmp_path).game().features[:, 1].tolist() == [2, 6, 7, 3]


def test_whole_questions_may_be_the_names(tmp_path):
    names = [f"{'How much do you agree? ' * 30}[{i}]" for i in range(40)]
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(90, 41)), columns=["y", *names])
    frame.to_csv(tmp_path / "pilot.csv", index=False)
    starter = starter_scenario(tmp_path / "pilot.csv", "y")
    assert scenario_of(starter, tmp_path).game().features.shape == (90, 41)


def test_whole_numbers_are_used_for_what_they_are():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "year": np.arange(1900, 2000),
            "y": rng.normal(size=100),
            "party_id": rng.integers(1, 8, 100),
            "case": rng.integers(0, 2, 100),
            "household_id": np.arange(100) // 2,
            "zip": rng.integers(10_000, 99_999, 100),
        }
    )
    table = Table.from_frame(frame)
    assert choose_features(table, "y", TableKeys()).formula == "y ~ year + C(party_id) + case"
    assert answer_columns(table, TableKeys()) == ["year", "y", "party_id", "case"]


def test_which_columns_can_be_the_answer():
    table = Table.from_frame(survey())
    numeric = ["Score (0-10)", 'Age "now"', "male", "female", "western", "income", "doubled"]
    assert answer_columns(table, TableKeys()) == numeric
    for answer, cause in [("region", "not a number"), ("blank", "not vary"), ("mael", '"male"')]:
        with pytest.raises(InputError, match=cause):
            choose_features(table, answer, TableKeys())


@given(
    st.lists(
        st.sampled_from([[0, 1], [0, 1, 2.5, None], ["a", "b", "B", None], ["u", "v", "w"], [7]]),
        max_size=8,
    ),
    st.integers(2, 25),
    st.integers(0, 1000),
)
def test_any_choice_has_full_rank_and_leaves_variance(pools, people, seed):
    rng = np.random.default_rng(seed)
    columns = {
        f"c{i}": [pool[j] for j in rng.integers(len(pool), size=people)]
        for i, pool in enumerate(pools)
    }
    table = Table.from_frame(pd.DataFrame({"y": np.arange(people) % 3, **columns}))
    chosen = choose_features(table, "y", TableKeys())
    data = model_data(table, chosen.formula, chosen.keys)
    beta = DesignMatrix.of(data.features).least_squares(data.answers)
    assert np.abs(data.answers - data.features @ beta).max() > 1e-6
    assert sorted([*chosen.features, *chosen.left_out]) == sorted(columns)
    assert data.rows_dropped == chosen.rows_dropped


def started(folder, frame, answer, **options):
    frame.to_csv(folder / "pilot.csv", index=False)
    starter = starter_scenario(folder / "pilot.csv", answer, **options)
    return starter, tomllib.loads(starter.text)


def fielded(people=120):
    rng = np.random.default_rng(5)
    return pd.DataFrame(
        {
            "stratum": np.arange(people) // 40,
            "village": np.arange(people) // 10 % 4,
            "weight": rng.uniform(1, 3, people).round(2),
            "age": rng.integers(18, 80, people),
            "sd": rng.choice([1.0, 2.0], people),
            "used": rng.choice(["Yes", "No"], people),
            "y": np.where(np.arange(people) == 7, np.nan, rng.normal(size=people)),
        }
    )


def test_features_can_be_chosen_and_each_is_shown_as_read(tmp_path):
    starter, document = started(tmp_path, fielded(), "y", features=["sd, used", "age"])
    assert document["data"]["formula"] == "y ~ sd + used + age"
    assert document["cost"]["at_people"] == 119
    assert 'Read "sd": numbers from 1 to 2' in starter.remarks
    assert '#   "sd": numbers from 1 to 2' in starter.text


def test_a_design_is_pointed_out_and_makes_no_features(tmp_path):
    starter, document = started(tmp_path, fielded(), "y")
    assert starter.design == {"weights": "weight", "strata": "stratum", "clusters": "village"}
    assert starter.features == ("age", "sd", "used")
    assert "design" not in document
    assert '# clusters = "village"' in starter.text


def test_a_yes_no_answer_in_words_is_recognised(tmp_path):
    frame = fielded().drop(columns="y")
    starter, document = started(tmp_path, frame, "used")
    assert document["data"]["answer_type"] == "yes_no"
    assert scenario_of(starter, tmp_path).game().equilibrium().certified
    frame.loc[3, "used"] = "Maybe"
    with pytest.raises(InputError, match='line 5: "Maybe" is neither yes nor no'):
        started(tmp_path, frame, "used")


def test_reports_make_a_scenario_for_fit_that_keeps_refusals(tmp_path):
    settings = {"reports.noise_sd": "sd", "design.weights": "weight"}
    starter, document = started(tmp_path, fielded(), "y", settings=settings)
    assert starter.features == ("age", "used")
    assert "cost" not in document
    assert "missing" not in document["data"]
    assert noisegame.fit(scenario_of(starter, tmp_path)).summary["refused"] == 1


def test_identifiers_are_known_by_their_values():
    rng = np.random.default_rng(1)
    columns = {
        "y": rng.normal(size=30),
        "rising": 5000 + rng.integers(1, 9, 30).cumsum(),
        "shuffled": rng.permutation(30) + 100,
        "random": rng.integers(0, 2**31, 30),
        "income": rng.lognormal(10, 1, 30).round(),
    }
    chosen = choose_features(Table.from_frame(pd.DataFrame(columns)), "y", TableKeys())
    assert chosen.features == ("income",)
    assert all("identifier" in reason for reason in chosen.left_out.values())


def test_a_control_character_in_a_name_leaves_the_scenario_readable(tmp_path):
    frame = fielded().assign(**{"zip\x1b": np.arange(120) % 50})
    assert "zip\x1b" in started(tmp_path, frame, "y")[0].left_out


def test_a_dot_passes_over_the_noise_and_the_design():
    design = {"weights": "weight", "strata": "stratum", "clusters": "village"}
    settings = {"reports.noise_sd": "sd", "design": design}
    result = noisegame.fit(Scenario.from_frame(fielded(), formula="y ~ .", settings=settings))
    assert len(result.coefficients) == 3  # the intercept, age and used
