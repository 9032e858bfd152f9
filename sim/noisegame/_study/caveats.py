"""What a reader must know before trusting a study's results."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from noisegame._common import dropped_rows, percent
from noisegame._sweep import failure_caveats, per_cell, where


def caveats(results: pd.DataFrame, swept: Sequence[str], *, resampled: bool) -> Iterator[str]:
    """Yield the caveats as sentences, the gravest first."""
    cure = " A resample that misses a rare category is singular: more people help."
    yield from failure_caveats(results, swept, cure if resampled else "")
    yield from _of_the_play(results, swept)
    yield from _of_what_is_left_out(results)
    yield from _of_privacy(results)


def _of_the_play(results: pd.DataFrame, swept: Sequence[str]) -> Iterator[str]:
    uncertified = results[~results["certified"] & (results["failed"] < results["replicates"])]
    if len(uncertified):
        cells = len(per_cell(uncertified, swept, "failed"))
        first = where(uncertified.iloc[0], swept)
        place = f" in {cells:,} cells, the first{first}" if cells > 1 else first
        yield (
            f"People's play is not a certified equilibrium{place}: see the column "
            '"certified". Either the solver fell short, which features on like scales may '
            "cure, or people may refuse a minimum: that is played from the honest start until "
            "nobody moves, and other equilibria may exist."
        )


def _of_what_is_left_out(results: pd.DataFrame) -> Iterator[str]:
    if "hc3_undefined" in results and results["hc3_undefined"].any():
        yield (
            f"HC3 gave no interval in up to {results['hc3_undefined'].max():,.0f} replicates of a "
            "cell, because a coefficient rested on one person, who leaves no residual. Its "
            'figures leave them out: see the column "hc3_undefined".'
        )
    yield from dropped_rows(np.max(results.get("rows_dropped", 0)))


def _of_privacy(results: pd.DataFrame) -> Iterator[str]:
    if "clipped_share" not in results:
        return
    if (share := results["clipped_share"].max()) > 1e-9:
        yield (
            f"Drawn answers are clipped to privacy.answer_range before the noise is added, up to "
            f"{percent(share, 2)} of them. That biases the estimates, and leaves no exact values."
        )
    if (people := results["unprotected"].max()) > 0:
        yield (
            f"No privacy guarantee holds for up to {people:,.0f} of a cell's people: they add no "
            "noise, or uniform noise, or their precision depends on their answer. See the column "
            '"unprotected".'
        )
    if (results["unprotected"].isna() & results["clipped_share"].notna()).any():
        yield (
            "No ε is given where the people are resampled, or their play does not settle. "
            "`noisegame run` gives it for the table's own people."
        )
