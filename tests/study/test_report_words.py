"""A study's report says what was simulated, and leads with what its sweep shows."""

import html
import re

import pytest

import noisegame as ng

pytestmark = pytest.mark.filterwarnings("ignore::noisegame.NoisegameWarning")


def studied(name, folder, **settings):
    keys = {key.replace("__", "."): value for key, value in settings.items()}
    scenario = ng.Scenario.load(name, settings={"sweep": None, "study.replicates": 20})
    result = ng.study(scenario.with_settings(keys), folder=folder)
    page = (folder / "report.html").read_text("utf-8").partition("<body>")[2]
    return result, " ".join(html.unescape(re.sub("<[^>]*>", " ", page)).split())


def test_the_finding_leads_with_the_key_that_matters_and_the_setting_follows(tmp_path):
    sweep = {"seed": [1, 2], "data.people": [100, 400]}
    _, text = studied("disobedience", tmp_path, violations=None, sweep=sweep)
    # Reports of yes have the chance 0.3, so the error is 1.5·√(0.21/n).
    assert "people goes from 100 to 400, the standard error falls from 0.0687 to 0.0344" in text
    order = ["As the number", "What was simulated", "The prevalence is 0.2", "forced response"]
    places = [text.index(words) for words in [*order, "exp(ε)", "replicates in all"]]
    assert places == sorted(places)
    assert "2,000 people" not in text  # the scenario's own size, which no cell has


def test_behaviours_the_two_shares_kept_and_delta_are_explained(tmp_path):
    keys = {"privacy__answer_range": [-30, 30], "dynamics__max_rounds": 2, "data__people": 30}
    _, text = studied("synthetic", tmp_path, behaviours__imitator__share=0.5, **keys)
    assert "imitators tend to copy a neighbour who is better off (50%)" in text
    assert "The tables give what they do keep" in text
    assert "for one report, at δ = 1e-06" in text


def test_bias_has_no_log_axis(tmp_path):
    keys = {"violations__disobedience": "random", "data__people": 100_000}
    sweep = {"violations.disobeying_share": [0.01, 0.1, 1]}
    result, _ = studied("disobedience", tmp_path, sweep=sweep, **keys)
    bias = result.results["bias"]
    assert 0 < 50 * bias.min() < bias.max()
    assert result.figures()["bias"].axes[0].get_yscale() == "linear"


def test_public_data_does_not_read_like_honest_people(tmp_path):
    result, _ = studied("crowding_out", tmp_path, sweep={"prior.honest_people": [0, 10]})
    assert "Public data" in result.figures()["bias"].axes[-1].get_xlabel()


def test_a_run_gives_delta_its_sources_and_both_shares_kept(tmp_path):
    keys = {"privacy.answer_range": [1, 7], "data.people": 2000}
    run = ng.run(ng.Scenario.load("anes96", settings=keys))
    text = html.unescape((run.save(tmp_path) / "report.html").read_text("utf-8"))
    assert "one report, at δ = 1e-06" in text
    assert "944 people would keep 25% under GLS" in text
    assert "theorems are those of Ioannidis and Loiseau" in text
