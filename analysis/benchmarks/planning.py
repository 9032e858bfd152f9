"""Whole `plan` commands that could be slow, each against an ordinary one."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import timing
from commands import waited
from timing import Row, duration

SCENARIO = """
data = {{ file = "{file}", formula = "{formula}" }}
goal = {{ coefficient = "x0", effect = 0.05 }}
cost = {{ at_people = {rows} }}
"""


def planned(*arguments: str) -> tuple[float, float]:
    """Return the seconds until the answer shows, and until the report is written."""
    return waited("-m", "noisegame", "plan", *arguments)


def of_a_pilot(rows: int, coefficients: int) -> tuple[float, float]:
    """Time a plan for chosen noise from a table of this shape."""
    features, _ = timing.population(rows, coefficients)
    table = pd.DataFrame(features[:, 1:]).add_prefix("x")
    formula = "y ~ " + " + ".join(table)
    table["y"] = np.random.default_rng(1).normal(features.sum(axis=1))
    with TemporaryDirectory() as folder:
        table.round(6).to_csv(Path(folder, "pilot.csv"), index=False)
        scenario = Path(folder, "pilot.toml")
        scenario.write_text(SCENARIO.format(file="pilot.csv", formula=formula, rows=rows))
        return planned(str(scenario))


def row(work: str, times: tuple[float, float], against: str, usual: float, target: float) -> Row:
    note = f"the answer after {duration(times[0])}"
    return Row(work, f"{against}, {duration(usual)}", times[1] / usual, at_most=target, note=note)


def measure(small: bool) -> Iterator[Row]:
    if not small:
        planned("anes96", "--set", "cost.exponent=1")  # fills the compiler's cache
        _, usual = planned("anes96")
        for exponent in (1, 1.0001):
            times = planned("anes96", "--set", f"cost.exponent={exponent}")
            yield row(f"`plan anes96` at exponent {exponent}", times, "exponent 2", usual, 2)
    rows, few = (100, 2) if small else (2000, 10)
    _, usual = of_a_pilot(rows, few)
    against = f"{rows:,} rows with {few}"
    for shape, target in ({(100, 3): 8} if small else {(2000, 100): 8, (200_000, 10): 5}).items():
        work = f"`plan` on {shape[0]:,} rows with {shape[1]} coefficients"
        yield row(work, of_a_pilot(*shape), against, usual, target)


if __name__ == "__main__":
    timing.main(measure)
