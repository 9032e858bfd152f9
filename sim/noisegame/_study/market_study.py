"""What the report of a market's study shows, and in which words."""

import pandas as pd

from noisegame._common import counted, number, percent
from noisegame._study.values import describe_cell

# column -> title, caption
MEASURES = {
    "revenue": ("Revenue", "The price times the number of buyers whose report reaches it."),
    "exact_largest_gain": (
        "The most that a lie gains",
        "The largest expected gain of one buyer while the others are truthful. It does not "
        "depend on market.behaviour.",
    ),
    "welfare": ("Welfare", "What the good is worth, in total, to those who buy it."),
    "price": ("Price", "The mean of the prices drawn."),
}
TABLES = {
    "The sale": (
        "revenue", "exact_revenue", "best_revenue", "welfare", "exact_welfare", "price",
        "exact_price",
    ),
    "The lies": ("exact_largest_gain", "gain_bound", "liars", "gain_from_lying", "outcome"),
}  # fmt: skip


def finding(results: pd.DataFrame, swept: list[str]) -> str:
    """Return the range of the exact revenue: in near ties, sampling could name the wrong cell."""
    revenue = results["exact_revenue"]
    low, high = results.loc[revenue.idxmin()], results.loc[revenue.idxmax()]
    if number(low["exact_revenue"]) == number(high["exact_revenue"]):
        everywhere = f" in all {counted(len(results), 'cell')}" if len(results) > 1 else ""
        share = ""
        if results["best_revenue"].nunique() == 1 and low["best_revenue"] > 0:
            share = f", {percent(low['exact_revenue'] / low['best_revenue'])} of the best"
        return f"The seller can expect a revenue of {number(revenue.min())}{everywhere}{share}."
    least, most = (
        f"{number(row['exact_revenue'])} ({describe_cell(row[swept].to_dict())})"
        for row in (low, high)
    )
    return f"The expected revenue runs from {least} to {most}."
