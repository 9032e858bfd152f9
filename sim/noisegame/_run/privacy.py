"""People's ε: its figures and its words in a run."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from noisegame._common import Array, Caveat, percent
from noisegame._game import people_of
from noisegame._report import (
    EpsilonSpread,
    ReportPrivacy,
    at_delta,
    one_report_paragraph,
    questionnaire_figures,
    spread_in_words,
    unprotected_caveat,
)
from noisegame._run.played import SolvedRun
from noisegame._survey import spread_of


class PrivacySummary(ReportPrivacy):
    fails_because: str | None
    assumed_public: list[str]
    clipped_share: float
    all_rounds: EpsilonSpread | None


def columns(played: SolvedRun) -> dict[str, Array | float]:
    """Return what people.csv gains, which is nothing if the scenario gives no guarantee."""
    if (guarantee := played.survey.guarantee) is None:
        return {}
    one_report = guarantee.for_one_report(played.precisions, played.game.inherent_variance)
    if played.rounds is None:
        return {"epsilon": one_report, "delta": guarantee.questionnaire.delta}
    from noisegame._simulation import accountant_of, disclosed

    accountant = accountant_of(played.rounds.model)
    bare = disclosed(played.rounds.model)
    return {
        "epsilon": np.where(bare, np.inf, one_report),
        "epsilon_all_rounds": np.where(bare, np.inf, guarantee.for_all_reports(accountant)),
        "delta": guarantee.questionnaire.delta,
        "rounds_reported": accountant.reports,
    }


def summary(played: SolvedRun, people: pd.DataFrame) -> dict[str, Any] | None:
    """Return what the summary holds under "privacy"."""
    if (guarantee := played.survey.guarantee) is None or people.empty:
        return None
    counts = 1.0 if played.rounds else people_of(played.game).counts
    every = people.get("epsilon_all_rounds")
    return {
        **questionnaire_figures(guarantee.questionnaire),
        "fails_because": guarantee.fails_because,
        "assumed_public": list(guarantee.assumed_public),
        "clipped_share": guarantee.clipped_share,
        "one_report": spread_of(people["epsilon"].to_numpy(), counts),
        "all_rounds": None if every is None else spread_of(every.to_numpy()),
    }


def explanation(privacy: PrivacySummary | None, answer_type: str) -> str:
    """Return a paragraph on the ε of one report, or nothing for a run without a guarantee."""
    if privacy is None:
        return ""
    if privacy["fails_because"]:
        return "Nobody has a privacy guarantee, so everyone's ε is infinite."
    return one_report_paragraph(privacy, answer_type)


def over_the_rounds(privacy: PrivacySummary | None, rounds: int) -> str:
    """Return a note on the total ε of play, which is no property of the survey."""
    if privacy is None or privacy["fails_because"] or not privacy["all_rounds"] or rounds < 2:
        return ""
    return (
        "The rounds are a way to find the equilibrium, and a survey asks once. If people really "
        f"reported the same answer in all {rounds:,} of them, that would give "
        f"{spread_in_words(privacy['all_rounds'])}{at_delta(privacy['delta'])}."
    )


def caveats(privacy: PrivacySummary | None) -> Iterator[Caveat]:
    """Yield a sentence for each way in which the guarantee is missing, or has a price."""
    if privacy is None:
        return
    if not privacy["fails_because"]:
        yield from unprotected_caveat(privacy)
        for column in privacy["assumed_public"]:
            yield Caveat(
                "assumed_public",
                f'A person\'s declared precision gives away their "{column}". Their ε holds only '
                "if that does not depend on their answer.",
            )
    yield from guarantee_caveats(privacy["fails_because"], privacy["clipped_share"])


def guarantee_caveats(fails_because: str | None, clipped_share: float) -> Iterator[Caveat]:
    """Yield those that are known before anyone plays."""
    if fails_because:
        yield Caveat("no_guarantee", f"The privacy guarantee does not hold: {fails_because}.")
    if clipped_share > 1e-9:
        yield Caveat(
            "answers_clipped",
            f"Drawn answers are clipped to privacy.answer_range before the noise is added, "
            f"{percent(clipped_share)} of them on average. That biases the estimate, "
            "and the standard errors here do not allow for it. "
            "`noisegame study` measures the bias.",
        )
