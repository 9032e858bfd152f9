"""Whole `plan` commands that could be slow, each against an ordinary one."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import timing
from commands import IMPORTS, waited
from timing import Row, duration

SCENARIO = """
data = {{ file = "{file}", formula = "{formula}" }}
goal = {{ coefficient = "x0", effect = 0.05 }}
"""


def planned(*arguments: str) -> tuple[float, float]:
    """Return the seconds until the answer shows, and until the report is written."""
    return waited("-m", "noisegame", "plan", *arguments)


def of_a_pilot(rows: int, coefficients: int, *keys: str, guess: bool = True) -> tuple[float, float]:
    """Time a plan from a table of this shape, with these keys set and a guess at chosen noise."""
    features, _ = timing.population(rows, coefficients)
    table = pd.DataFrame(features[:, 1:]).add_prefix("x")
    formula = "y ~ " + " + ".join(table)
    table["y"] = np.random.default_rng(1).normal(features.sum(axis=1))
    with TemporaryDirectory() as folder:
        table.round(6).to_csv(Path(folder, "pilot.csv"), index=False)
        scenario = Path(folder, "pilot.toml")
        scenario.write_text(SCENARIO.format(file="pilot.csv", formula=formula))
        keys += (f"cost.at_people={rows}",) if guess else ()
        return planned(str(scenario), *(part for key in keys for part in ("--set", key)))


def shortest(turns: int, *pilot: int | str, guess: bool = True) -> tuple[float, float]:
    return min((of_a_pilot(*pilot, guess=guess) for _ in range(turns)), key=max)


def row(work: str, times: tuple[float, float], against: str, usual: float, target: float) -> Row:
    note = f"the answer after {duration(times[0])}"
    return Row(work, f"{against}, {duration(usual)}", times[1] / usual, at_most=target, note=note)


def measure(small: bool) -> Iterator[Row]:
    rows, few = (100, 2) if small else (2000, 10)
    _, usual = shortest(1 if small else 3, rows, few)  # the first may fill the compiler's cache
    against = f"{rows:,} rows with {few}"
    for shape, target in ({(100, 3): 8} if small else {(2000, 100): 8, (200_000, 10): 5}).items():
        work = f"`plan` on {shape[0]:,} rows with {shape[1]} coefficients"
        yield row(work, shortest(1 if small else 2, *shape), against, usual, target)
    if small:
        return
    imports = min(waited(*IMPORTS)[1] for _ in range(3))
    plain = shortest(3, rows, few, guess=False)
    yield row("`plan` from a pilot, with no guess", plain, "imports", imports, 1.3)
    refusable = "policy.refusable_min_kept=0.4"
    yield row("A refusable minimum", shortest(3, rows, few, refusable), against, usual, 2)
    linear = of_a_pilot(100_000, few, "cost.exponent=1")
    yield row("Exponent 1 on 100,000 rows", linear, against, usual, 10)


if __name__ == "__main__":
    timing.main(measure)
