"""A report shows no real person's answer."""

import base64
import re

import numpy as np
import pandas as pd
import pytest

import noisegame as ng
from noisegame._scenario import resolve

INCOME = 487_250


def staff(formula="income ~ job", boss="director", bosses=1, **settings):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "income": [*rng.integers(20_000, 70_000, 60), *[INCOME] * bosses],
            "job": ["nurse", "porter"] * 30 + [boss] * bosses,
            "age": rng.integers(20, 60, 60 + bosses),
            "people": [1] * 60 + [5] * bosses,
        }
    )
    return ng.Scenario.from_frame(frame, formula=formula, settings=settings)


def figures_in(folder):
    """Return every number in a report's text and in the labels of its pictures."""
    page = (folder / "report.html").read_text(encoding="utf-8")
    pictures = re.findall(r"base64,([^\"]+)", page)
    labels = [
        re.findall("<!--(.*?)-->|>([^<]+)</text", base64.b64decode(p).decode()) for p in pictures
    ]
    text = re.sub(r"base64,[^\"]+|<code>.*?</code>", "", page) + str(labels)
    found = re.findall(r"\d[\d,]*\.?\d*(?:e[+-]?\d+)?", text)
    return np.array([float(each.replace(",", "")) for each in found])


@pytest.mark.filterwarnings("ignore::noisegame.NoisegameWarning")
@pytest.mark.parametrize("answers", ["model", "table"])
@pytest.mark.parametrize("job", [ng.run, ng.study])
def test_the_one_directors_income_is_not_in_the_report(job, answers, tmp_path):
    job(staff(**{"data.answers": answers, "study.replicates": 20})).save(tmp_path)
    # The other coefficients are some 440,000 below it.
    assert not [each for each in figures_in(tmp_path) if 400_000 < each < 550_000]
    assert "Withheld: Intercept" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.filterwarnings("ignore::noisegame.NoisegameWarning")
@pytest.mark.parametrize(
    ("arguments", "withheld"),
    [
        ({}, ["Intercept", "job[T.nurse]", "job[T.porter]"]),
        ({"boss": "surgeon"}, ["job[T.surgeon]"]),
        ({"boss": "surgeon", "bosses": 4, "formula": "income ~ job + age"}, ["job[T.surgeon]"]),
        ({"formula": "income ~ 0 + job"}, ["job[director]"]),
        ({"bosses": 5}, []),
        ({"data.counts": "people"}, []),
        ({"formula": "income ~ age"}, []),
        ({"data.beta": [1, 2, 3]}, []),
        ({"data.beta": {"Intercept": 1}}, ["job[T.nurse]", "job[T.porter]"]),
    ],
)
def test_what_rests_on_fewer_than_five_is_withheld(arguments, withheld):
    assert list(resolve(staff(**arguments)).survey.withheld_truths) == withheld


def test_a_market_draws_no_real_valuation(tmp_path):
    valuations = np.random.default_rng(0).uniform(1, 9, 23)
    pd.DataFrame({"worth": valuations}).to_csv(tmp_path / "buyers.csv", index=False)
    keys = 'file = "buyers.csv"\ncolumn = "worth"\nmax_valuation = 10'
    (tmp_path / "sale.toml").write_text(f"[market]\n{keys}")
    figures = ng.run(tmp_path / "sale.toml").figures()
    lines = [line for name in ("prices", "gains") for line in figures[name].axes[0].lines]
    drawn = np.concatenate([line.get_xdata() for line in lines])
    assert len(drawn) > 10
    assert not np.isclose(drawn[:, None], valuations).any()
