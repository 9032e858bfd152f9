"""How many people picked each level of noise, when a questionnaire offered a few."""

import numpy as np
import pandas as pd

from noisegame._common import percent
from noisegame._fit.record import FitSummary
from noisegame._survey import Population

_MOST_LEVELS = 10  # more are no menu, but each person's own figure


def picked_levels(population: Population, noise: dict[str, float | str]) -> list[dict[str, float]]:
    """Return each level with its people, and those of them who then left the report blank."""
    reports, ((key, column), *others) = population.reports, noise.items()
    assert reports is not None
    if reports.assigned or others or not isinstance(column, str):
        return []
    levels, counts = population.columns[column], population.row_counts
    if np.count_nonzero(~np.isnan(np.unique(levels))) > _MOST_LEVELS:
        return []
    rows = pd.DataFrame({"people": counts, "refused": counts * reports.refused})
    found = rows.groupby(levels).sum()
    return [{key: level, **row} for level, row in found.astype(np.int64).to_dict("index").items()]


def levels_sentence(summary: FitSummary) -> str:
    """Say how many picked each level, if any did."""
    total, parts = sum(level["people"] for level in summary["levels"]), []
    for level in summary["levels"]:
        (key, value), people, refused = next(iter(level.items())), level["people"], level["refused"]
        blank = f", of whom {refused:,} then gave no report" if refused else ""
        parts.append(f"{people:,} ({percent(people / total)}) picked {key} = {value:g}{blank}")
    return f"People chose their noise: {'; '.join(parts)}." if parts else ""
