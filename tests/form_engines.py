"""Real engines that fill in the questionnaire's forms."""

import io
import os
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import stats

import noisegame as ng

NUMBER = {"data.assumed.sd": 2, "privacy.answer_range": [-5, 10]}


def asked(others=None, **keys):
    """Return the questionnaire of a scenario with no promise."""
    keys = {"name": "used", "question": "Did you?"} | keys
    settings = {"privacy.max_epsilon": None} | (others or {}) | {"questionnaire": keys}
    return ng.questionnaire(ng.Scenario.load("prevalence", settings=settings))


def require(present, reason):
    if not present:
        (pytest.fail if os.environ.get("NOISEGAME_REQUIRE_JAVA") == "1" else pytest.skip)(reason)


def xform(workbook):
    """Convert an XLSForm as ODK Central and KoboToolbox do."""
    require(find_spec("pyxform"), "pyxform is not installed. It is in the dev extra.")
    from pyxform.xls2xform import convert

    converted = convert(io.BytesIO(workbook))
    assert [line for line in converted.warnings if "instance_name" not in line] == []
    return converted.xform


class Filled(NamedTuple):
    refused: list[str]
    valid: bool
    draft: dict[str, str]
    sent: dict[str, str]


def java(*arguments, **options):
    require(shutil.which("javac"), "No Java kit. On Debian: apt-get install default-jdk-headless")
    (jar,) = Path(find_spec("pyxform").origin).parent.rglob("ODK_Validate.jar")
    command = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", jar, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stderr[-3000:]


def fill_in(workbook, respondents, folder):
    """Have JavaRosa take each respondent's steps, and return what became of each form."""
    form, out = folder / "form.xml", folder / "filled.tsv"
    form.write_text(xform(workbook), encoding="utf-8")
    driver = Path(__file__).parent / "questionnaire" / "FillForms.java"
    java(driver, form, out, input="".join(f"{steps}\n" for steps in respondents))
    records = (line.split("\t") for line in out.read_text(encoding="utf-8").splitlines())
    return [Filled(r.split(), valid == "true", *map(fields, both)) for r, valid, *both in records]


def fields(xml):
    """Return the fields that hold a value, by their paths as ODK Central exports them."""

    def leaves(node, prefix):
        for child in node:
            name = prefix + child.tag.rpartition("}")[2]
            yield from leaves(child, f"{name}-") if len(child) else [(name, child.text)]

    found = leaves(ElementTree.fromstring(xml), "")
    return {name: text for name, text in found if text and not name.startswith("meta-")}


def has_chance(reports, chance):
    """Say whether 0s and 1s could have this chance of a 1. Chance fails it once in a million."""
    assert set(reports) <= {"0", "1"}
    return stats.binomtest(list(reports).count("1"), len(reports), chance).pvalue > 1e-6


def is_laplace(reports, answer, sd, step):
    """Say whether reports are the answer with Laplace noise, the sum rounded to the step."""
    values = np.array(reports, dtype=float)
    assert np.allclose(values / step, np.round(values / step), rtol=0, atol=1e-9)
    assert max(len(report.partition(".")[2]) for report in reports) <= max(1, -np.log10(step))
    spread = values + np.random.default_rng(0).uniform(-step / 2, step / 2, len(values))
    return stats.kstest(spread, stats.laplace(answer, sd / np.sqrt(2)).cdf).pvalue > 1e-6
