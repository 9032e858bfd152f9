"""A scenario from the arguments of `fit`, as a statistician would give them."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from noisegame._common import InputError
from noisegame._scenario import SECTIONS, Scenario, ScenarioLike, resolve

_KEYWORDS = {
    **{
        key: f"{name}.{key}"
        for name in ("design", "reports")
        for key in SECTIONS[name].model_fields
    },
    **{
        key: f"data.{key}"
        for key in ("missing", "counts", "answer_type", "missing_codes", "recode", "as_read")
    },
}


def scenario_of(first: ScenarioLike, data: Any, keywords: Mapping[str, Any]) -> ScenarioLike:
    """Return the scenario of a formula and its table, or another, with the keywords' keys set."""
    for unknown in (key for key in keywords if key not in _KEYWORDS):
        near = get_close_matches(unknown, _KEYWORDS, 1, 0.75)
        hint = f'Did you mean "{near[0]}"?' if near else f"Choose from: {', '.join(_KEYWORDS)}."
        raise InputError(f'fit takes no "{unknown}". {hint}')
    settings = {_KEYWORDS[key]: value for key, value in keywords.items()}
    if data is None:
        if isinstance(first, str) and " ~ " in first and not first.endswith(".toml"):
            raise InputError("A formula needs its table, as in fit(formula, data=frame, ...).")
        return Scenario(resolve(first).with_settings(settings)) if settings else first
    if not isinstance(first, str) or not isinstance(data, pd.DataFrame):
        raise InputError(
            'fit takes a formula and a pandas DataFrame, as in fit("y ~ x", data=frame).'
        )
    for key, value in keywords.items():
        if isinstance(value, pd.Series | np.ndarray) and np.ndim(
            value
        ):  # in place of a column's name
            if np.shape(value) != (len(data),):
                raise InputError(f"{key} has {len(value):,} values, and data {len(data):,} rows.")
            settings[_KEYWORDS[key]] = name = f"({key})"
            data = data.assign(**{name: value})
    return Scenario.from_frame(data, formula=first, settings=settings)
