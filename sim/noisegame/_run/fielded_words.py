"""The run of a questionnaire in a user's words."""

from typing import Any

import numpy as np
import pandas as pd

from noisegame._common import number
from noisegame._report import epsilon_card, withheld_note
from noisegame._run import privacy, words
from noisegame._run.bias_words import accuracy_table, bias_finding
from noisegame._run.summary import RunSummary
from noisegame._survey import Survey

_HEADINGS = {
    "truth": "Truth",
    "estimate": "Estimate",
    "low": "Low",
    "high": "High",
    "honest_se": "Honest SE",
    "strategic_se": "SE",
    "ratio": "Ratio",
}


def describe(summary: RunSummary, survey: Survey) -> dict[str, Any]:
    """Return the finding, its tables, and paragraphs that explain it."""
    frame, asked = words.coefficient_frame(summary), survey.questionnaire
    frame["ratio"] = ratios = frame["strategic_se"] / frame["honest_se"]
    frame.loc[list(survey.withheld_truths), frame.columns.intersection(words.TELL_THE_TRUTH)] = (
        np.nan
    )
    assert asked.fixed is not None
    errors = "the standard error is" if len(frame) == 1 else "standard errors are"
    finding = (
        f"With {asked.fixed.label}, {errors} {words.span(ratios)} times what honest answers would "
        f"give. {bias_finding(frame, survey)}"
    )
    headlines = [
        (number(summary["people"]), "people"),
        *epsilon_card(summary["privacy"]),
        (words.span(ratios, "×"), "the honest standard error"),
    ]
    if survey.play.violations.misreports and frame["coverage"].notna().any():
        headlines.append((f"{frame['coverage'].min():.0%}", "of 95% intervals hold the truth"))
    shown = frame.reindex(columns=list(_HEADINGS)).dropna(axis="columns", how="all")
    explanations = {
        "withheld": withheld_note(survey.withheld_truths),
        "design": asked.in_words(),
        "privacy": privacy.explanation(summary["privacy"], summary["answer_type"]),
        "prior": _prior(survey),
        "setting": f"{words.answers_in_words(summary, survey)} {words.errors_in_words(survey)}",
    }
    return {
        "finding": finding.strip(),
        "headlines": headlines,
        "coefficients": shown.rename(columns=_HEADINGS).rename_axis("Coefficient").reset_index(),
        "accuracy": accuracy_table(frame, survey),
        "behaviours": pd.DataFrame(),
        "explanations": {topic: text.strip() for topic, text in explanations.items() if text},
    }


def _prior(survey: Survey) -> str:
    if not (worth := survey.people.prior_people):
        return ""
    return f"The analyst also holds public data worth {worth:,.12g} honest answers."
