"""`init` writes a scenario that runs as it stands, and guesses nothing that changes a result."""

import shlex
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import noisegame
from noisegame import InputError, Scenario
from noisegame._cli import app
from noisegame._scenario.starter import starter_scenario
from noisegame._tables.keys import TableKeys
from noisegame._tables.selection import answer_columns, take_features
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


def test_the_other_columns_are_listed_and_none_is_used(tmp_path):
    survey().to_csv(tmp_path / "pilot.csv", index=False)
    starter = starter_scenario(tmp_path / "pilot.csv", "score (0-10)")
    assert tomllib.loads(starter.text)["data"]["formula"] == "`Score (0-10)` ~ 1"
    usable, unusable = starter.text.split("cannot use")
    assert all(f"#   {name}: " in usable for name in ('`Age "now"`', "male", "income"))
    for reason in [
        *('"ResponseId": an identifier', '"StartDate": dates', '"consent": constant'),
        *('"comment": free text', '"lots" on line 2', '"blank": empty', "are one category"),
    ]:
        assert reason in unusable
    assert scenario_of(starter, tmp_path).game().features.shape == (80, 1)


@pytest.mark.parametrize("path", sorted((Path(__file__).parent / "awkward").glob("*.csv")), ids=str)
def test_the_awkward_tables_run_as_they_stand(tmp_path, path):
    starter = starter_scenario(path, "score" if "export" in path.name else "y")
    assert scenario_of(starter, tmp_path).game().equilibrium().certified


def test_the_keys_that_were_needed_are_written_down(tmp_path):
    text = "y;é\nHow happy?;How old?\n1;2\n3;-1\n4;6\n2;7\n5;3\n"
    (tmp_path / "pilot.csv").write_bytes(text.encode("cp1252"))
    keys = {"encoding": "cp1252", "data.missing_codes": {"é": [-1]}}
    starter = starter_scenario(tmp_path / "pilot.csv", "y", features=["é"], settings=keys)
    data = tomllib.loads(starter.text)["data"]
    assert (data["skip_rows"], data["missing_codes"]) == ([2], {"é": [-1]})
    assert scenario_of(starter, tmp_path).game().features[:, 1].tolist() == [2, 6, 7, 3]


def test_whole_questions_may_be_the_names(tmp_path):
    names = [f"{'How much do you agree? ' * 30}[{i}]" for i in range(40)]
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(90, 41)), columns=["y", *names])
    frame.to_csv(tmp_path / "pilot.csv", index=False)
    starter = starter_scenario(tmp_path / "pilot.csv", "y", features=names)
    assert scenario_of(starter, tmp_path).game().features.shape == (90, 41)


def test_which_columns_can_be_the_answer():
    table = Table.from_frame(survey())
    numeric = ["Score (0-10)", 'Age "now"', "male", "female", "western", "income", "doubled"]
    assert answer_columns(table, TableKeys()) == numeric
    for answer, cause in [("region", "not a number"), ("blank", "not vary"), ("mael", '"male"')]:
        with pytest.raises(InputError, match=cause):
            take_features(table, answer, [], TableKeys())


def started(folder, frame, answer, **options):
    frame.to_csv(folder / "pilot.csv", index=False)
    starter = starter_scenario(folder / "pilot.csv", answer, no_design=True, **options)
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
    assert "\n# at_people = 119 " in starter.text
    assert not {"cost", "analyst", "design"} & document.keys()
    assert 'Read "sd": numbers from 1 to 2' in starter.remarks
    assert '#   "sd": numbers from 1 to 2' in starter.text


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
    assert "cost" not in document
    assert "missing" not in document["data"]
    assert noisegame.fit(scenario_of(starter, tmp_path)).summary["refused"] == 1


def test_a_control_character_in_a_name_leaves_the_scenario_readable(tmp_path):
    frame = fielded().assign(**{"zip\x1b": np.arange(120) % 50})
    assert "zip\\x1b" in started(tmp_path, frame, "y")[0].text


def test_a_dot_passes_over_the_noise_and_the_design():
    design = {"weights": "weight", "strata": "stratum", "clusters": "village"}
    settings = {"reports.noise_sd": "sd", "design": design}
    result = noisegame.fit(Scenario.from_frame(fielded(), formula="y ~ .", settings=settings))
    assert len(result.coefficients) == 3  # the intercept, age and used


def init(command):
    done = CliRunner().invoke(app, shlex.split(command)[1:])
    Path("s.toml").write_text(done.stdout, encoding="utf-8")
    offers = [line for line in done.stderr.splitlines() if line.startswith("  noisegame init")]
    return done.exit_code, offers


def test_a_design_stops_init_which_shows_both_commands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(2)
    weight, psu = np.repeat([1.0, 4.0], 200), np.arange(400) // 10
    used = (rng.random(400) < 0.6 / weight).astype(int)
    pd.DataFrame({"used": used, "weight": weight, "psu": psu}).to_csv("my a.csv", index=False)
    status, offers = init("noisegame init 'my a.csv' --answer used --set reports.flip_chance=0.1")
    assert (status, Path("s.toml").read_text()) == (2, "")
    assert "--set design.weights=weight --set design.clusters=psu" in offers[0]
    for offer, weights in zip(offers, [weight, None], strict=True):
        assert init(offer) == (0, [])
        share = (np.average(used, weights=weights) - 0.1) / 0.8
        assert noisegame.fit("s.toml").coefficients["estimate"].item() == pytest.approx(share)
    assert "design.clusters=psu" in init(f"{offers[0].partition(' --set design.c')[0]}")[1][0]


def test_a_later_question_is_no_feature(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(4)
    treated = np.arange(200) % 2
    drinks = 0.5 * treated + rng.normal(size=200)
    frame = pd.DataFrame({"drinks": drinks, "treated": treated, "hangovers": drinks.round()})
    frame.to_csv("a.csv", index=False)
    command = "noisegame init a.csv --answer drinks --set reports.noise_sd=1"
    effect = drinks[1::2].mean() - drinks[::2].mean()
    for option, last in [("", drinks.mean()), (" --features treated", effect)]:
        init(command + option)
        assert noisegame.fit("s.toml").coefficients["estimate"].iloc[-1] == pytest.approx(last)


def test_each_cure_is_a_command_that_keeps_the_earlier_ones(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = fielded()[["y", "age"]].fillna(-99)
    frame.loc[3, "age"] = 999
    frame.to_csv("a.csv", index=False)
    command = "noisegame init a.csv --answer y --features age"
    for offers in (4, 2, 0):
        status, found = init(command)
        assert (len(found), bool(status)) == (offers, bool(offers))
        command = next(iter(found), "")
    assert Scenario.load("s.toml").game().features.shape == (118, 2)
