"""Which part of a sweep its figures show: one key across, one by colour, and the rest held."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from noisegame._figures import plain
from noisegame._scenario import Settings
from noisegame._sweep.labels import cell_in_words, key_title, value_label

_MOST_PANELS = 6
_MOST_SERIES = 6
_MOST_NUMBERS, _MOST_CATEGORIES = 16, 8  # along the axis


@dataclass(frozen=True)
class Layout:
    rows: pd.DataFrame  # those shown, with the columns "x" and "series" added
    across: str
    categories: list[str] | None  # the labels at x = 0, 1, …, unless x is the value itself
    legend_title: str
    _cells_left_out: list[str]
    _coefficients_left_out: list[str]

    @classmethod
    def of(cls, results: pd.DataFrame, settings: Settings, has_estimators: bool) -> Layout:
        def suits_the_axis(key: str) -> tuple[bool, bool, int]:
            count = results[key].nunique()
            return count > 1, _is_numeric(results[key]), count

        keys = sorted(settings.sweep, key=suits_the_axis, reverse=True)
        rows, left_out, fewer_panels = results, [], []
        if len(keys) > 2:
            held = results.iloc[0][keys[2:]].to_dict()
            rows = rows[(rows[keys[2:]] == pd.Series(held)).all(axis=1)]
            left_out.append(f"Here {cell_in_words(held)}.")
        fitted = ["estimator"] if has_estimators else []
        if "analyst.estimator" in keys and (rows["analyst.estimator"] == rows["estimator"]).all():
            fitted = []  # each cell fits what it announces
        across, *by_colour = [*keys[:2], *fitted] or ["replicates"]
        numeric = bool(keys) and _is_numeric(rows[across])
        room = {across: _MOST_NUMBERS if numeric else _MOST_CATEGORIES}
        if len(keys) > 1:
            room[keys[1]] = _MOST_SERIES // (rows["estimator"].nunique() if fitted else 1)
        for key, most in room.items():
            if len(values := rows[key].unique()) > most:
                rows = rows[
                    rows[key].isin(values[np.linspace(0, len(values) - 1, most, dtype=int)])
                ]
                left_out.append(f"{key_title(key)}: {most} of {len(values):,} values are shown.")
        if has_estimators and len(names := list(rows["coefficient"].unique())) > _MOST_PANELS:
            rows = rows[rows["coefficient"].isin(_of_most_interest(names, settings))]
            fewer_panels.append(
                f"Only {_MOST_PANELS} of the {len(names):,} coefficients are shown."
            )
        places, categories = rows[across].factorize()
        labels = [
            ", fitting ".join(map(_label, by_colour, row))
            for row in rows[by_colour].to_numpy(dtype=object)
        ]
        return cls(
            rows.assign(x=rows[across] if numeric else places, series=labels),
            key_title(across) if keys else "",
            None
            if numeric
            else [_label(across, value) if keys or fitted else "" for value in categories],
            "".join(
                "Fitted" if key == "estimator" else plain(key_title(key)) for key in by_colour[:1]
            ),
            left_out,
            fewer_panels,
        )

    def left_out(self, by_coefficient: bool) -> list[str]:
        """Return sentences for a caption."""
        return self._cells_left_out + (self._coefficients_left_out if by_coefficient else [])

    @property
    def slanted(self) -> bool:
        return sum(map(len, self.categories or ())) > 22

    @property
    def logarithmic(self) -> bool:
        """Whether the values span a factor of ten, and crowd at the low end."""
        x = self.rows["x"].drop_duplicates()
        crowded = x.median() < 0.3 * x.max()
        return self.categories is None and x.min() > 0 and x.max() >= 10 * x.min() and crowded


def _is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def _label(key: str, value: object) -> str:
    return plain(value_label(key, value), 22)


def _of_most_interest(names: list[str], settings: Settings) -> list[str]:
    """The goal's coefficient, then plain features, and last a category's levels."""
    goal = settings.goal and settings.goal.coefficient
    return sorted(names, key=lambda name: (name != goal, "[" in name))[:_MOST_PANELS]
