"""`run` on a market: its figures, its files and its words."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import market_oracle as oracle
import noisegame as ng
from caveat_codes import caveat, codes
from market_oracle import MECHANISMS, RESTLESS, lecture, pricing
from noisegame._cli import app


def test_the_example_is_the_lectures_market():
    summary, market = ng.run("pricing").summary, lecture()
    assert (summary["people"], summary["best_price"], summary["best_revenue"]) == (4, 2.01, 4.02)
    assert summary["largest_gain"] == pytest.approx(oracle.best_gain(market, [3]))
    assert summary["largest_gain_without_privacy"] == pytest.approx(1.01)
    assert summary["gain_bound"] == pytest.approx(4 * np.tanh(1 / 4))
    assert summary["coalition"]["gain"] == pytest.approx(oracle.best_gain(market, [2, 3]))
    assert summary["audit"]["holds"]
    assert summary["caveats"] == []
    revenues = [2, 4, 3, 4, 4.02, 2.5, 3, 3.5, 4]
    assert len(summary["tradeoff"]) > 5
    for row in summary["tradeoff"]:
        other = lecture(epsilon=row["epsilon"])
        chances = oracle.probabilities(other, other.valuations)
        assert row["expected_revenue"] == pytest.approx(chances @ revenues)
        gains = [oracle.best_gain(other, [buyer]) for buyer in range(4)]
        assert row["largest_gain"] == pytest.approx(max(gains))


def test_the_command_writes_the_files_and_one_seed_gives_one_result(tmp_path):
    def files(name):
        arguments = ["run", "pricing", "--set", "market.behaviour=best_response", "--json"]
        done = CliRunner().invoke(app, [*arguments, "--out", str(tmp_path / name)])
        assert done.exit_code == 0, done.output
        assert json.loads(done.stdout) == json.loads((tmp_path / name / "summary.json").read_text())
        return {path.name: path.read_bytes() for path in (tmp_path / name).glob("[!.]*")}

    first = files("first")
    assert first == files("second")
    assert set(first) == {"summary.json", "report.html", "history.csv", "people.csv", "prices.csv"}
    page = first["report.html"].decode()
    assert "OpenDP" in page
    assert "The audit passes" in page
    people = pd.read_csv(tmp_path / "first" / "people.csv")
    last = pd.read_csv(tmp_path / "first" / "history.csv").iloc[-1]
    assert (people["bought"] == (people["reported"] >= last["price"])).all()
    assert last["revenue"] == pytest.approx(last["price"] * people["bought"].sum())
    assert last["welfare"] == pytest.approx(last["revenue"] + people["utility"].sum())
    assert people["best_gain_without_privacy"].tolist() == pytest.approx([0, 0, 1.01, 1.01])


def test_the_terminal_shows_the_finding_and_the_table(tmp_path):
    printed = CliRunner().invoke(app, ["run", "pricing", "--out", str(tmp_path)]).stdout
    assert "86% of the best revenue" in " ".join(printed.split())
    assert "As ε moves" in printed


def test_the_table_of_prices_is_sorted_and_has_each_price_once():
    table = ng.run(pricing(prices=[4, 0, 1, 4, 0.5])).prices
    weights = np.exp(np.array([0, 2, 4, 4]) / 4)
    assert table["price"].tolist() == [0, 0.5, 1, 4]
    assert table["revenue"].tolist() == [0, 2, 4, 4]
    assert table["probability"].tolist() == pytest.approx(weights / weights.sum())


@pytest.mark.parametrize("mechanism", MECHANISMS)
@pytest.mark.parametrize("behaviour", ["truthful", "best_response", "coalition"])
def test_the_last_round_has_the_revenue_of_its_reports(mechanism, behaviour):
    scenario = pricing(mechanism=mechanism, behaviour=behaviour, prices=[1, 2, 4], max_rounds=3)
    result, market = ng.run(scenario), scenario.market()
    reports = result.people["reported"].to_numpy()

    def revenue(price):
        return price * (reports >= price).sum()

    if mechanism == "continuous":
        expected = oracle.continuous_mean(market, reports, revenue)
    else:
        expected = oracle.probabilities(market, reports) @ list(map(revenue, market.prices))
    assert result.summary["last_round"]["expected_revenue"] == pytest.approx(expected)
    assert result.summary["last_round"]["liars"] == (reports != market.valuations).sum()
    assert ("audit passes" in repr(result)) == (mechanism != "best_price")


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"epsilon": 0}, "no buyer gains by lying"),
        ({"epsilon": 1e9}, "100% of the best revenue"),
        ({"valuations": [0, 0, 0, 0]}, "there is no revenue"),
        (
            {"valuations": [3], "prices": [0, 1], "coalition": None, "behaviour": "best_response"},
            "Nobody lied",
        ),
        ({"mechanism": "best_price"}, "The audit fails for every ε"),
        ({"mechanism": "continuous"}, "draws any price in the range"),
        ({"distribution": "uniform", "buyers": 3000, "prices": 2000}, "3,000 buyers"),
    ],
)
def test_odd_markets_are_described_and_drawn(keys, words):
    result = ng.run(pricing(**keys))
    assert words in result._repr_html_()
    figures = result.figures()
    assert list(figures) == ["prices", "gains", "tradeoff"]
    gains = figures["gains"].axes[0].lines[-1].get_ydata()
    assert max(gains) == result.summary["largest_gain"]


def test_a_cycle_and_unfinished_play_are_caveats():
    cycling = ng.run(pricing(**RESTLESS))
    assert (cycling.summary["outcome"], cycling.summary["cycle_length"]) == ("cycle", 2)
    assert "2 rounds" in caveat(cycling, "cycle")
    assert "play" in cycling.figures()
    stopped = ng.run(pricing(**RESTLESS, max_rounds=1))
    assert stopped.summary["outcome"] == "max_rounds"
    assert "1 round" in caveat(stopped, "not_settled")


def test_what_is_out_of_reach_is_said():
    result = ng.run(pricing(mechanism="noisy_max_laplace", prices=900, valuations=[0.01] * 4))
    assert (result.summary["audit"], result.summary["coalition"]["gain"]) == (None, None)
    assert codes(result) == ["no_audit"]
    assert "too large to solve exactly" in repr(result)


def test_buyers_from_a_table_keep_their_lines_and_dropped_rows_are_counted(tmp_path):
    (tmp_path / "bids.csv").write_text("name,worth\na,1\nb,\nc,1\nd,2.01\ne,4\n")
    result = ng.run(pricing(file=str(tmp_path / "bids.csv"), column="worth", missing="drop"))
    assert result.people["source_row"].tolist() == [2, 4, 5, 6]
    assert (result.summary["rows_dropped"], result.summary["best_revenue"]) == (1, 4.02)
    assert "1 row" in caveat(result, "rows_dropped")


def test_a_price_missed_by_rounding_is_a_caveat_that_is_told_once(tmp_path):
    arguments = ["run", "pricing", "--set", f"market.valuations=[1, 1, {2.01 - 4e-16}, 4]"]
    with warnings.catch_warnings():
        warnings.simplefilter("always", ng.NoisegameWarning)
        done = CliRunner().invoke(app, [*arguments, "--out", str(tmp_path)])
    assert done.stderr.count("Rounding alone") == 1
    assert "does not buy at 2.01" in (tmp_path / "report.html").read_text()
