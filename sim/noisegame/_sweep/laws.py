"""Changes to what replicates are drawn from, across which they must not be pooled.

A changed default needs no entry here, since a folder records the old value. Nor do other random
numbers from the same distribution. An entry is for a change that no value of a key undoes.
"""

from collections.abc import Callable
from typing import NamedTuple

from noisegame._sweep.cell import Values


class LawChange(NamedTuple):
    because: str  # a clause that follows "Since this study began,"
    affects: Callable[[Values], object]  # of a cell's values in force, and "own_classes"


# A folder's `law` is how many of these it began with, so only ever append.
LAW_CHANGES: list[LawChange] = [
    LawChange("your own classes came to play all their rounds", lambda v: v["own_classes"]),
    LawChange(
        "the truth of a table of reports became its least-squares fit", lambda v: v["reports"]
    ),
    LawChange("rows of weight 0 left the population", lambda v: v["design.weights"]),
    LawChange(
        "the intervals for a yes/no answer or a design became those of fit",
        lambda v: (
            v["data.answer_type"] == "yes_no"
            or any(v[f"design.{key}"] for key in ("weights", "strata", "clusters"))
        ),
    ),
    LawChange(
        "one group came to be tested against the planned value", lambda v: v.get("goal.effect")
    ),
    LawChange(
        "the temperature came to be measured in the game with no policy",
        lambda v: (
            (v["behaviours.logit.share"] or v["behaviours.imitator.share"])
            and (
                any(v[f"policy.{key}"] for key in ("min_kept", "honest_share", "pay"))
                or v["privacy.max_epsilon"]
                or v["analyst.estimator"] != "gls"
            )
        ),
    ),
    LawChange(
        "people who decay to almost nothing came to give nothing",
        lambda v: (
            (ratio := v["behaviours.reciprocator.ratio"])
            and min(ratio, 1) ** v["dynamics.max_rounds"] < 1e-100
        ),
    ),
    LawChange(
        "HC3's intervals came to be corrected where few people inform an estimate",
        lambda v: v["study.hc3"] or v["design.variance"] == "robust",
    ),
    LawChange(  # GLS has one variance however they share
        "identical people with linear costs came to give alike",
        lambda v: v["cost.exponent"] == 1 and "ols" in (v["study.fit"] or ()),
    ),
]
