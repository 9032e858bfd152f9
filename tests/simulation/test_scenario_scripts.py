"""The scripts in scenarios/ run, on public names, and show what they say they show."""

import re
import runpy
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[2] / "scenarios"
SCRIPTS = sorted({*FOLDER.glob("*.py")} - {FOLDER / "app.py"})  # that one needs a browser
EXPECTED = {
    "adaptive_analyst": [r"0\.014 .* 0\.03\d+ .*\n0\.016 .* 0\.02\d+ ", "Outcome: converged"],
    "attrition": [r"second +160 +converged", r"fourth +103 +converged", r"up +200 +converged"],
    "batch_run": [r"\n200 .* 0\.150 "],
    "mixed_population": [r"honest +10 +1\.0000", r"learner +30 ", r"best_response +40 "],
    "convergence": [r"shuffled +converged", r"simultaneous +cycle", r"damped +converged"],
    "custom_behaviour": [r"Cautious +converged", r"Conscientious +settled"],
    "gls_against_ols": [r"linear costs +gls converged .* 1\n", r"ols converged .* 0\.75\n"],
    "real_survey": [r"keep 25%", r"income .* 0\.008411 +0\.01556"],
}


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_script(script, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(script), run_name="__main__")
    printed = capsys.readouterr().out
    for pattern in EXPECTED[script.stem]:
        assert re.search(pattern, printed)
    assert not re.search(r"\._[a-z]", script.read_text(encoding="utf-8"))
