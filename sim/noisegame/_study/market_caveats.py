"""What a reader of a market's study must be told."""

from collections.abc import Iterator

import pandas as pd


def market_caveats(results: pd.DataFrame) -> Iterator[str]:
    if "liars" in results and (unsettled := (results["outcome"] != "settled").sum()):
        yield (
            f"In {unsettled:,} of {len(results):,} cells the buyers' best responses cycle or did "
            'not settle: see the column "outcome". Their figures describe the last round, which is '
            "no equilibrium."
        )
