"""Results as JSON and CSV."""

import csv
import io
import json
import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from noisegame._common.text import printable

_FORMULA_START = re.compile(r"\s*[=+\-@＝＋－＠]")
_SIGNED_NUMBER = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def jsonable(value: Any) -> Any:
    """Return nested values in JSON's types. What is not a finite number becomes None."""
    if isinstance(value, Mapping):
        return {str(key): jsonable(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return jsonable(value.tolist())
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def json_text(summary: object) -> str:
    """Return a summary as strict JSON, as `--json` prints it and summary.json holds it."""
    return json.dumps(jsonable(summary), indent=2, allow_nan=False) + "\n"


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Write a frame without its index, so that a spreadsheet or a terminal shows labels as text."""
    header = io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(_as_text(name) for name in frame.columns)
    columns = [
        pa.array(column, from_pandas=True)
        if pd.api.types.is_numeric_dtype(column)
        else pa.array(column.astype(object).map(_as_text, na_action="ignore"), from_pandas=True)
        for _, column in frame.items()
    ]
    table = pa.table(columns, names=[str(j) for j in range(len(columns))])
    with path.open("wb") as file:
        file.write(header.getvalue().encode())
        pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=False))


def _as_text(label: object) -> str:
    text = "\n".join(map(printable, str(label).split("\n")))  # a quoted cell may hold line breaks
    return f"'{text}" if _FORMULA_START.match(text) and not _SIGNED_NUMBER.fullmatch(text) else text
