"""Any formula, text or number gives a result or an InputError. FUZZ_CASES sets how many to try."""

import contextlib
import os
import random

import numpy as np
import pandas as pd
import pytest

from noisegame import InputError
from noisegame._tables import TableKeys, model_data, objections, read_table, take_features

CASES = int(os.environ.get("FUZZ_CASES", "150"))
pytestmark = pytest.mark.filterwarnings("ignore::noisegame.NoisegameWarning")

IN_FORMULAS = [
    *"xzgk+-*/:" * 2,
    *".^()~,{}`'\" 0129",
    *("**", "==", "<", "I(", "C(", "log(", "poly(", "lower(", "scale(", "'a'", "1e308", "x)", "g)"),
]
IN_NUMBERS = [*"0123456789" * 2, *".,.,+-−e '$€%３\u00a0\u200b", "000", "inf", "NA", "1e308", "999"]
IN_FILES = [*',;\t|"\n\n\r yx19.', "\ufeff", "\0", "\udce9", "NA", "Total", "yes", "no", '""']
CELLS = ["1", "2", "0", "9", "-9", "3.5", "1,3", "", "a", "b", "yes", "no", "NA", "1e300", "inf"]
KEYS = [
    {},
    {"decimal": ","},
    {"missing_codes": [-9, "a", ""]},
    {"recode": {"x": {"a": 1, "": 0, "2": 7}}},
    {"skip_rows": [2]},
]


def pieces(rng, alphabet, most):
    return "".join(rng.choices(alphabet, k=rng.randint(0, most)))


def check(data):
    assert np.isfinite(data.features).all()
    assert not np.isinf(data.answers).any()
    assert len(data.features) == len(data.answers) == len(data.source_rows) > 0
    assert all(column.text for column in data.columns)


def test_formulas(load):
    rng = random.Random(1)
    frame = pd.DataFrame({"y": range(12), "x": [1.5, 2, 4] * 4, "z": range(-6, 6)})
    frame = frame.assign(g=["a", "b"] * 6, k=[1, 1, 2, 3] * 3)
    for _ in range(CASES):
        with contextlib.suppress(InputError):
            check(load(frame, "y ~ " + pieces(rng, IN_FORMULAS, 9)))


def test_numbers(load):
    rng = random.Random(2)
    for _ in range(CASES):
        cells = [pieces(rng, IN_NUMBERS, 5) for _ in range(rng.choice([1, 2, 3, 12]))]
        mark = rng.choice(",;")
        text = f"y{mark}x\n" + "".join(f'{i}{mark}"{cell}"\n' for i, cell in enumerate(cells))
        with contextlib.suppress(InputError):
            check(load(text, missing="drop", **rng.choice(KEYS)))


def test_delimited_text():
    rng = random.Random(3)
    for _ in range(CASES):
        mark, pools = rng.choice(",;\t"), [rng.sample(CELLS, 3) for _ in range(3)]
        rows = [map(rng.choice, pools) for _ in range(rng.randint(0, 14))]
        text = "\n".join(mark.join(row) for row in [["y", "x", "stratum"], *rows])
        for _ in range(rng.randint(0, 3)):
            at = rng.randint(0, len(text))
            text = text[:at] + pieces(rng, IN_FILES, 3) + text[at + rng.randint(0, 2) :]
        keys = TableKeys(missing="drop", **rng.choice(KEYS))
        asked = {flag: rng.random() < 0.3 for flag in ("yes_no", "refusals")}
        with contextlib.suppress(InputError):
            table = read_table(text.encode(errors="surrogateescape"), keys, name="pilot.csv")
            with contextlib.suppress(InputError):
                check(model_data(table, "y ~ x", keys, label_columns=["stratum"], **asked))
            chosen = take_features(
                table, "y", [n for n, why in objections(table, keys).items() if not why], keys
            )
            check(model_data(table, chosen.formula, keys, yes_no=chosen.yes_no))
