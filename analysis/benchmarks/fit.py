"""`fit` on a million reports with 10 features, once they are read: its time, and its memory."""

import tracemalloc
from collections.abc import Iterator

import numpy as np
import pandas as pd

import noisegame as ng
import timing
from timing import Row, best_times, duration

FEATURES, TURNS = 10, 3


def fielded(people: int) -> pd.DataFrame:
    """Return numbers and dummies, reports with each person's own noise, and a design."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.lognormal(size=(people, FEATURES))).add_prefix("x")
    table.iloc[:, ::2] = (table.iloc[:, ::2] > 1).astype(float)
    noise_sd, village = rng.lognormal(size=people), rng.integers(people // 50, size=people)
    return table.assign(
        report=rng.normal(table.sum(axis=1), np.hypot(1, noise_sd)),
        noise_sd=noise_sd,
        weight=rng.uniform(1, 3, people),
        village=village,
        region=village % 20,
    )


def measure(small: bool) -> Iterator[Row]:
    from statsmodels.api import WLS, add_constant

    table = fielded(5000 if small else 1_000_000)
    names = list(table.columns[:FEATURES])
    features = add_constant(table[names].to_numpy())
    plain = {"reports.noise_sd": "noise_sd", "privacy.answer_range": [0, 50]}
    design = {"design.weights": "weight", "design.strata": "region", "design.clusters": "village"}

    def read(settings: dict[str, object]) -> ng.Scenario:
        return ng.Scenario.from_frame(
            table, formula="report ~ " + " + ".join(names), settings=settings
        )

    def statsmodels() -> np.ndarray:
        return WLS(table["report"].to_numpy(), features, precisions).fit(cov_type="HC3").bse

    result = ng.fit(read(plain))
    precisions = 1 / (result.summary["inherent_variance"] + table["noise_sd"].to_numpy() ** 2)
    np.testing.assert_allclose(result.coefficients["gls_se"], statsmodels(), rtol=1e-8)
    weighted = plain | {"design.weights": "weight"}
    cases = {"HC3": plain, "weights": weighted, "weights, strata and clusters": plain | design}
    for name, settings in cases.items():
        # Each fit gets a scenario of its own, so that none finds anything remembered.
        scenarios = [read(settings) for _ in range(TURNS + 2)]
        ours, theirs = best_times(
            lambda left=scenarios: ng.fit(left.pop()), statsmodels, repeats=TURNS
        )
        tracemalloc.start()
        ng.fit(scenarios.pop())
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        work = f"`fit` on {len(table):,} reports, with {name}"
        yield Row(work, "statsmodels' WLS with HC3", ours / theirs, at_most=3, note=duration(ours))
        yield Row(
            "Its peak memory", "X", peak / features.nbytes, at_most=6, note=f"{peak / 1e6:.0f} MB"
        )
    yield from logit(table, names)


def logit(table: pd.DataFrame, names: list[str]) -> Iterator[Row]:
    from statsmodels.api import Logit, add_constant

    rng, features = np.random.default_rng(1), add_constant(table[names].to_numpy())
    trait = rng.logistic(size=len(table)) < features @ np.linspace(-0.4, 0.3, FEATURES + 1)
    table = table.assign(z=1 * (trait ^ (rng.random(len(table)) < 1 / 6)))
    keys = {"reports": {"design": "forced", "p_yes": 1 / 6, "p_no": 1 / 6, "link": "logit"}}
    formula = "z ~ " + " + ".join(names)
    scenarios = [
        ng.Scenario.from_frame(table, formula=formula, settings=keys) for _ in range(TURNS + 1)
    ]
    ours, theirs = best_times(
        lambda: ng.fit(scenarios.pop()),
        lambda: Logit(1.0 * trait, features).fit(disp=False).bse,
        repeats=TURNS,
    )
    work = f"A logit on {len(table):,} forced responses, with its marginal effects"
    yield Row(work, "statsmodels' plain logit", ours / theirs, at_most=2, note=duration(ours))


if __name__ == "__main__":
    timing.main(measure)
