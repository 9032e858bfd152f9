"""Small scenarios for the tests of studies."""

import numpy as np
import pandas as pd

import noisegame as ng

PILOT = """
seed = 3
[data]
file = "pilot.csv"
formula = "y ~ x"
[cost]
mean_kept = 0.3
[contributors]
criterion = "prediction"
[study]
replicates = 250
[sweep]
"cost.exponent" = [1.5, 2]
"""


def pilot_frame(people=60):
    rng = np.random.default_rng(5)
    x = rng.normal(size=people)
    return pd.DataFrame({"x": x, "y": 1 + 0.5 * x + rng.normal(size=people)})


def write_pilot(folder, people=60):
    pilot_frame(people).to_csv(folder / "pilot.csv", index=False)
    (folder / "pilot.toml").write_text(PILOT)
    return folder / "pilot.toml"


def pilot(settings=None, people=60):
    settings = {"seed": 3, "contributors.criterion": "prediction", **(settings or {})}
    return ng.Scenario.from_frame(pilot_frame(people), formula="y ~ x", settings=settings)


def assert_identical(left, right):
    pd.testing.assert_frame_equal(
        left.reset_index(drop=True), right.reset_index(drop=True), check_exact=True
    )
