"""What a reader must know before trusting a study's results."""

from collections.abc import Iterator, Sequence

import pandas as pd

from noisegame._study.results import per_cell, where


def caveats(results: pd.DataFrame, swept: Sequence[str]) -> list[str]:
    """Return the caveats as sentences, the gravest first."""
    return [
        *_of_the_failures(results, swept),
        *_of_the_play(results, swept),
        *_of_what_is_left_out(results),
        *_of_privacy(results),
        *_of_the_market(results),
    ]


def _of_the_failures(results: pd.DataFrame, swept: Sequence[str]) -> Iterator[str]:
    if not results["failed"].any():
        return
    failed, tried = (per_cell(results, swept, name).sum() for name in ("failed", "replicates"))
    worst = results.loc[(results["failed"] / results["replicates"]).idxmax()]
    reasons = worst["failure_reasons"]
    cure = " A resample that misses a rare category is singular: more people help."
    yield (
        f"{failed:,} of {tried:,} replicates failed. The figures leave them out, and describe "
        f"the surveys that could be fitted. Reasons{where(worst, swept)}: {reasons}."
        + (cure if "singular resample" in reasons else "")
    )


def _of_the_play(results: pd.DataFrame, swept: Sequence[str]) -> Iterator[str]:
    if "certified" not in results:
        return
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
    if "rows_dropped" in results and (dropped := results["rows_dropped"].max()):
        yield f"Rows of the table left out for missing values: {dropped:,}."


def _of_privacy(results: pd.DataFrame) -> Iterator[str]:
    if "clipped_share" not in results:
        return
    if (share := results["clipped_share"].max()) > 1e-9:
        yield (
            f"Drawn answers are clipped to privacy.answer_range before the noise is added, up to "
            f"{100 * share:.2g}% of them. That biases the estimates, and leaves no exact values."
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


def _of_the_market(results: pd.DataFrame) -> Iterator[str]:
    if "liars" in results and (unsettled := (results["outcome"] != "settled").sum()):
        yield (
            f"In {unsettled:,} of {len(results):,} cells the buyers' best responses cycle or did "
            'not settle: see the column "outcome". Their figures describe the last round, which is '
            "no equilibrium."
        )
