"""Keys, cells and columns in a reader's words."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from noisegame._common import joined

# Any other key is named by its parts after the section: "the temperature", "the logit share".
_KEYS = {
    "analyst.estimator": "the announced estimator",
    "cost.exponent": "the cost's exponent",
    "cost.family": "the family of costs",
    "cost.mean_kept": "the share kept that sets the costs",
    "cost.rate": "the cost's rate",
    "cost.scale": "the cost's scale",
    "cost.spread": "the spread of costs",
    "data.answers": "the source of answers",
    "data.people": "the number of people",
    "data.synthetic.features": "the number of features",
    "dynamics.max_rounds": "the limit on rounds",
    "dynamics.order": "the order of moves",
    "market.behaviour": "the buyers' behaviour",
    "market.buyers": "the number of buyers",
    "market.epsilon": "ε",
    "network.degree": "the number of neighbours",
    "network.kind": "the network",
    "policy.honest_share": "the share who answer honestly",
    "policy.min_kept": "the compulsory floor",
    "policy.refusable_min_kept": "the refusable minimum",
    "prior.honest_people": "the public data's worth in answers",
    "privacy.delta": "δ",
    "privacy.max_epsilon": "the promised ε",
    "questionnaire.noise_sd": "the noise's standard deviation",
    "questionnaire.p": "the design's chance p",
    "questionnaire.p_no": "the design's chance of a no",
    "questionnaire.p_yes": "the design's chance of a yes",
    "violations.clip_reports": "the questionnaire's scale",
    "violations.disobedience": "the kind of disobedience",
}
_CAPITALS = ("se", "rmse", "hc3", "gls", "ols")
_NAMING_COLUMNS = ("data", "design", "reports")  # sections whose texts are the user's own


def key_title(key: str) -> str:
    """Return a heading for a key, such as "Number of people"."""
    words = key_words(key).removeprefix("the ")
    return words[0].upper() + words[1:] if words[0].isascii() else words


def value_label(key: str, value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "on" if value else "off"
    if isinstance(value, int | float | np.number):
        return f"{value:,.10g}" if key != "seed" else str(value)
    ours = str(value).isidentifier() and key.partition(".")[0] not in _NAMING_COLUMNS
    return _spelt_out(value) if ours else str(value)


def cell_in_words(values: Mapping[str, Any]) -> str:
    """Return a clause such as "ε is 2 and the number of buyers is 50"."""
    return joined([f"{key_words(key)} is {value_label(key, v)}" for key, v in values.items()])


def cell_label(values: Mapping[str, Any]) -> str:
    """Return a legend's entry, such as "Logit share: 0.5"."""
    return ", ".join(f"{key_title(key)}: {value_label(key, v)}" for key, v in values.items())


def column_title(column: str) -> str:
    words = _spelt_out(column)
    return words[0].upper() + words[1:]


def key_words(key: str) -> str:
    return _KEYS.get(key) or "the " + _spelt_out("_".join(key.split(".")[1:] or [key]))


def _spelt_out(name: str) -> str:
    return " ".join(word.upper() if word in _CAPITALS else word for word in name.split("_"))
