"""`run`, `init` and `examples`, as a user calls them."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.main import get_command
from typer.testing import CliRunner

import noisegame as ng
from caveat_codes import caveat, warns
from noisegame._cli import app
from noisegame._cli.options import parse_assignments
from noisegame._cli.terminal import progress_bar

FILES = {"summary.json", "report.html", "history.csv", "people.csv"}


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def call(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def saved(folder):
    return {path.name: path.read_bytes() for path in Path(folder).glob("[!.]*")}


def test_run_prints_the_finding_and_writes_four_files():
    done = call("run", "anes96")
    assert done.exit_code == 0
    assert done.stdout.startswith("People keep 25% of their precision")
    income = next(line for line in done.stdout.splitlines() if line.startswith("income"))
    assert income.split()[3:6] == ["0.008411", "0.01556", "1.850"]
    for shown in ("2.023879", "0.00248422", "price of stability", "tightest bound"):
        assert shown in done.stdout
    assert saved("results/anes96/run").keys() == FILES


def test_json_is_alone_on_standard_output_and_one_seed_gives_the_same_files():
    first, second = (call("run", "gls_loses", "--json", "--out", out) for out in ("a", "b"))
    assert first.stdout == second.stdout == Path("a/summary.json").read_text()
    assert saved("a") == saved("b")
    assert json.loads(first.stdout)["people"] == 2


def test_a_table_goes_through_init_to_a_result():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(
        {
            "id": [f"R_{i}" for i in range(60)],
            "Âge [ans]": rng.integers(18, 80, 60),
            "group": ["[bold]a[/x]", "[red]b", ":smile:\x1b[2J"] * 20,
            "pay": rng.normal(size=60),
        }
    )
    frame.loc[4, "pay"] = np.nan
    frame.to_csv("pilot.csv", index=False, encoding="cp1252")
    assert 'encoding = "cp1252"' in call("init", "pilot.csv", "--answer", "pay").stdout
    options = ["--set", "data.encoding=cp1252", "--features", "Âge [ans],group"]
    started = call("init", "pilot.csv", "--answer", "pay", *options)
    assert '"id": an identifier' in started.stdout
    Path("pilot.toml").write_bytes(started.stdout_bytes)
    done = call("run", "pilot.toml", "--set", "data.formula=pay ~ 0 + group")
    assert done.exit_code == 0
    assert all(label in done.stdout for label in ["[bold]a[/x]", "[red]b", r":smile:\x1b[2J"])
    assert not any("\x1b" in path.read_text("utf-8") for path in Path("results").rglob("*.csv"))
    assert "left 1 row of the table out" in done.stderr
    assert 6 not in pd.read_csv("results/pilot/run/people.csv")["source_row"].to_numpy()
    assert ng.Scenario.load("pilot.toml").game().features.shape == (59, 4)


def test_a_scenario_may_be_named_without_its_suffix():
    for name in ("mine", "anes96"):
        Path(f"{name}.toml").write_text(call("examples", "gls_loses").stdout, encoding="utf-8")
    assert len(ng.Scenario.load("mine").game().features) == 2
    assert len(ng.Scenario.load("anes96").game().features) == 944


def test_a_warning_is_one_line_on_standard_error_and_reaches_the_report():
    arguments = ["--set", "contributors.criterion=trace", "--set", "data.formula=selfLR ~ age"]
    done = call("run", "anes96", "--json", "--out", "out", *arguments)
    assert json.loads(done.stdout)["people"] == 944
    assert done.stderr.count('Warning: "Intercept" makes up') == 1
    assert "of the trace" in Path("out/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "anes69"], "anes96"),
        (["run", "anes96", "--set", "cost.exponent"], "KEY=VALUE"),
        (["run", "anes96", "--set", "cost.exponent=0.5"], "at least 1"),
        (["run", "anes96", "--set", "cost.exponnt=2"], '"cost.exponent"'),
        (["run", "anes96", "--set", "data.formula=selfLR ~ incme"], "income"),
        (["run", "anes96", "--set", "data.formula=selfLR ~ age + I(2*age)"], "collinear"),
        (
            ["run", "cycle", "--set", "analyst.estimator=best", "--set", "policy.min_kept=0.5"],
            "floor",
        ),
        (["examples", "cycel"], '"cycle"'),
        (["init", "absent.csv", "--answer", "y"], "absent.csv"),
        (["init", "absent.csv", "--answer", "y", "--set", "shet=1"], "sheet"),
        (["run", "my survey.csv"], "noisegame init 'my survey.csv' --answer"),
        (["run", "anes96", "--set", r'data.file="data\new.csv"'], "/ in place of"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(arguments, message):
    done = call(*arguments)
    assert (done.exit_code, done.stdout) == (2, "")
    assert message in done.stderr
    assert not list(Path().iterdir())


def test_a_folder_that_cannot_be_written_is_found_before_the_work(monkeypatch):
    monkeypatch.setattr("noisegame._run.run", None)
    Path("people.csv").write_text("mine")
    for out in ("people.csv/results", "."):
        assert call("run", "cycle", "--out", out).exit_code == 2
    assert saved(".") == {"people.csv": b"mine"}


@pytest.mark.parametrize("fault", [OSError(28, "No space"), KeyboardInterrupt(), MemoryError()])
def test_a_failed_run_exits_1_and_leaves_earlier_results_whole(monkeypatch, fault):
    def fail(*_):
        raise fault

    monkeypatch.setattr("noisegame._run.job.RunResult.figures", lambda _: {})
    monkeypatch.setattr("noisegame._report.render_page", lambda *_, **__: "page")
    call("run", "gls_loses", "--out", "out")
    before = saved("out")
    monkeypatch.setattr("noisegame._common.output.write_csv", fail)
    assert call("run", "cycle", "--out", "out").exit_code == 1
    assert saved("out") == before
    assert before.keys() == FILES


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("3", 3),
        ("1e-3", 0.001),
        (".5", 0.5),
        ("true", True),
        ("ols", "ols"),
        ('"3"', "3"),
        ("y ~ I(x == 1)", "y ~ I(x == 1)"),
        ("[1, 2]", [1, 2]),
        ("[gls,ols]", ["gls", "ols"]),
        ("1\nother = 2", "1\nother = 2"),
        ("", None),
    ],
)
def test_set_reads_a_value_as_it_was_meant(text, value):
    assert parse_assignments([f"a.b={text}"]) == {"a.b": value}


def test_the_manual_lists_each_flag_with_its_commands():
    manual = (Path(__file__).parents[2] / "docs" / "commands.md").read_text(encoding="utf-8")
    listed = {
        (command, flag)
        for flags, commands in re.findall(r"^\| (`--.*?) \| (.*?) \|", manual, re.MULTILINE)
        for flag in re.findall(r"--[\w-]+", flags)
        for command in re.findall(r"\w+", commands)
    }
    assert listed == {
        (name, flag)
        for name, command in get_command(app).commands.items()
        for option in command.params
        for flag in (*option.opts, *option.secondary_opts)
        if flag.startswith("--")
    }


def test_a_printed_example_is_a_scenario():
    assert "free_riding" in call("examples").stdout
    Path("mine.toml").write_bytes(call("examples", "anes96").stdout_bytes)
    assert ng.Scenario.load("mine.toml").to_toml() == ng.Scenario.load("anes96").to_toml()


def test_the_progress_bar_shows_on_a_terminal_only(monkeypatch, capsys):
    for terminal in ("1", "0"):
        monkeypatch.setenv("TTY_COMPATIBLE", terminal)
        monkeypatch.setenv("TERM", "xterm")
        with progress_bar() as progress:
            progress("Playing rounds", 3, 200)
        printed = capsys.readouterr()
        assert (printed.out, "3/200" in printed.err) == ("", terminal == "1")


@pytest.mark.parametrize("arguments", [["--help"], ["run", "--help"], ["--version"], ["examples"]])
def test_the_quick_commands_load_nothing_heavy(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "noisegame", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numba", "mesa", "numpy", "pandas", "matplotlib"}
    assert (ng.__version__ in done.stdout) == (arguments == ["--version"])


def test_warnings_come_before_routine_notes_wherever_a_result_shows(tmp_path):
    (tmp_path / "bids.csv").write_text(f"name,worth\na,1\nb,\nc,{2.01 - 4e-16}\nd,4\ne,1\n")
    keys = {"file": str(tmp_path / "bids.csv"), "column": "worth", "missing": "drop"}
    with warns("rounded_price"):
        result = ng.run(ng.Scenario.load("pricing", settings={"market": keys}))
    warning, note = caveat(result, "rounded_price"), caveat(result, "rows_dropped")
    assert repr(result).endswith(f"Warning: {warning}\n\nNote: {note}")
    assert f"<em>Warning: {warning}" in result._repr_html_()
    assert f"<small>Note: {note}" in result._repr_html_()
    changes = [f"--set=market.{key}={value}" for key, value in keys.items()]
    done = CliRunner().invoke(app, ["run", "pricing", *changes, "--out", str(tmp_path / "out")])
    assert f"Warning: {warning}\nNote: {note}\n" in done.stderr
    report = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert report.index(f'"caveat">{warning}') < report.index(f'"note routine">{note}')
