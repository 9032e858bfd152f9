"""Which results of a market's study fit on a screen, and what a reader must be told."""

from collections.abc import Iterator

import pandas as pd

MARKET_HEADLINE = ("revenue", "exact_revenue", "welfare", "exact_largest_gain", "liars", "outcome")


def market_caveats(results: pd.DataFrame) -> Iterator[str]:
    if "liars" in results and (unsettled := (results["outcome"] != "settled").sum()):
        yield (
            f"In {unsettled:,} of {len(results):,} cells the buyers' best responses cycle or did "
            'not settle: see the column "outcome". Their figures describe the last round, which is '
            "no equilibrium."
        )
