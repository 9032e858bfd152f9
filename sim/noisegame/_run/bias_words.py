"""What disobedience and denial do to a run's estimate, in words and as a table."""

import numpy as np
import pandas as pd

from noisegame._common import number
from noisegame._survey import Survey


def bias_finding(frame: pd.DataFrame, survey: Survey) -> str:
    """Say what misreports do to the coefficient that suffers most, beside asking directly."""
    if not survey.play.violations.misreports or "bias" not in frame or frame["bias"].isna().all():
        return ""
    name = frame["coverage"].idxmin()
    row, of = frame.loc[name], f" of {name}" if len(frame) > 1 else ""
    said = f"The estimate{of} has no bias."
    if abs(row["bias"]) > 1e-9 * row["rmse"]:
        said = (
            f"Misreports bias the estimate{of} by {number(row['bias'], 2)}, so its 95% interval "
            f"holds the truth {row['coverage']:.0%} of the time."
        )
    if "direct_rmse" not in row or np.isclose(row["direct_rmse"], row["rmse"], atol=0):
        return said
    verdict = "better" if row["direct_rmse"] < row["rmse"] else "worse"
    return (
        f"{said} Asking directly would do {verdict}: its root mean squared error is "
        f"{number(row['direct_rmse'], 3)}, against {number(row['rmse'], 3)}."
    )


def accuracy_table(frame: pd.DataFrame, survey: Survey) -> pd.DataFrame:
    """Return a row for each coefficient and way of asking, if anyone misreports."""
    if not survey.play.violations.misreports:
        return pd.DataFrame()
    table = pd.DataFrame(
        {
            "Coefficient": name,
            "Asked": way,
            "Bias": row[f"{prefix}bias"],
            "RMSE": row[f"{prefix}rmse"],
            "Coverage": f"{row[f'{prefix}coverage']:.1%}",
        }
        for name, row in frame.iterrows()
        for prefix, way in (("", "as here"), ("direct_", "directly"))
        if pd.notna(row.get(f"{prefix}bias"))
    )
    table.attrs["figures"] = [4]
    return table
