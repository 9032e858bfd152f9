"""The games of reference/games.json, built through the public interface."""

import json
from pathlib import Path

import noisegame as ng

RECORDS = json.loads((Path(__file__).parent / "reference/games.json").read_bytes())["games"]
NAMES = [record["name"] for record in RECORDS]


def build(record):
    costs, estimator = record["costs"], record["estimator"]
    family = ng.PowerCost if costs["family"] == "monomial" else ng.ExponentialCost
    return ng.Game(
        record["features"],
        cost=family(costs["coefficient"], costs["exponent"]),
        inherent_variance=record["inherent_variance"],
        criterion=record["criterion"],
        estimator=ng.Estimator.offset(estimator["D"]) if "D" in estimator else estimator["kind"],
        min_kept=record["floor"] * record["inherent_variance"],
    )
