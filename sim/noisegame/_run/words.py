"""A run's summary in a user's words, for the terminal, the notebook and the report alike."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from noisegame._common import NOT_AVAILABLE, counted, number, percent
from noisegame._game import BEST_MEANS, PAY_CAVEAT
from noisegame._report import epsilon_card, withheld_note
from noisegame._run import prior, privacy
from noisegame._run.bias_words import accuracy_table, bias_finding
from noisegame._run.summary import EstimatorFigures, ProfileFigures, RunSummary
from noisegame._survey import Survey

_HEADINGS = {
    "truth": "Truth",
    "estimate": "Estimate",
    "honest_se": "Honest SE",
    "strategic_se": "Strategic SE",
    "ratio": "Ratio",
    "optimum_se": "Optimum SE",
    "last_round_se": "Played SE",
}
# An estimate from drawn answers still lies near its truth, and a bias is a multiple of it.
TELL_THE_TRUTH = [
    "truth", "estimate", "low", "high",
    *(f"{way}{name}" for way in ("", "direct_") for name in ("bias", "rmse", "coverage")),
]  # fmt: skip
_PAPER = 'Ioannidis and Loiseau, "Linear Regression as a Non-Cooperative Game" (2013)'
_ESTIMATORS = {
    "gls": "weights each report by its declared precision (GLS)",
    "ols": "weights all reports alike (OLS)",
    **dict.fromkeys(["best", "fixed"], "uses fixed weights"),
}


def coefficient_frame(summary: RunSummary) -> pd.DataFrame:
    """Return the summary's coefficients, a row each."""
    frame = pd.DataFrame.from_dict(summary["coefficients"], orient="index", dtype=float)
    return frame.rename_axis("coefficient")


def describe(summary: RunSummary, survey: Survey) -> dict[str, Any]:
    """Return the finding, its tables, and paragraphs that explain it."""
    frame, last = coefficient_frame(summary), summary["last_round"]
    frame["ratio"] = frame["strategic_se"] / frame["honest_se"]
    frame.loc[list(survey.withheld_truths), frame.columns.intersection(TELL_THE_TRUTH)] = np.nan
    shown = frame[list(_HEADINGS)]
    # People who do not best-respond need not come near the equilibrium, so their play leads.
    if last is None or summary["best_responses"]:
        lead: ProfileFigures = summary
        ratios, shown = frame["ratio"], shown.drop(columns="last_round_se")
        finding = _finding(summary, ratios)
    else:
        lead, ratios = last, frame["last_round_se"] / frame["honest_se"]
        finding, shown = _finding_of_play(summary, last, ratios), shown.drop(columns="ratio")
    shown = shown.dropna(axis="columns", how="all").rename(columns=_HEADINGS)
    explanations = {
        "withheld": withheld_note(survey.withheld_truths),
        "privacy": privacy.explanation(summary["privacy"], summary["answer_type"]),
        "worth": _worth(summary, lead, ratios),
        "costs": _costs(summary, survey),
        "prior": prior.explanation(summary["prior"], summary["mean_kept"]),
        "estimator": _best_estimator(summary["best_estimator"]),
        "efficiency": _efficiency(summary, frame),
        "pay": _pay(summary, survey),
        "source": _source(summary),
        "setting": _setting(summary, survey),
    }
    return {
        "finding": f"{finding} {bias_finding(frame, survey)}".strip(),
        "accuracy": accuracy_table(frame, survey),
        "paper": _PAPER,
        "headlines": _headlines(summary, lead, ratios),
        "coefficients": shown.rename_axis("Coefficient").reset_index(),
        "explanations": {topic: text for topic, text in explanations.items() if text},
        "behaviours": _behaviours(summary),
        "profiles": _profiles(summary),
        "bounds": _bounds(summary),
        "pay_note": _pay_without_money(summary),
        "all_rounds": privacy.over_the_rounds(summary["privacy"], summary["rounds"]),
    }


def _costs(summary: RunSummary, survey: Survey) -> str:
    """Explain why people do not keep the share that the scenario states."""
    stated, size = survey.people.costs.mean_kept, survey.people.at_people
    if stated is None or size is None or percent(stated) == percent(summary["mean_kept"]):
        return ""
    return (
        f"The costs are set so that {_people(size)} would keep {percent(stated)} under GLS, with "
        f"no rule, promise or public data. Here they keep {percent(summary['mean_kept'])}, "
        "since this survey differs from that one."
    )


def _finding(summary: RunSummary, ratios: pd.Series) -> str:
    if summary["estimation_cost"] is None:
        return (
            f"No estimate exists: {number(summary['opted_out'])} of {_people(summary['people'])} "
            "have opted out, and those who are left cannot tell the coefficients apart."
        )
    # The figures must not pass for the end of play when play ended elsewhere.
    where = "At the equilibrium," if summary["figures_from"] == "solver" else "In the last round,"
    upset = {
        "cycle": "Play cycles, and never settles.",
        "trivial": "Play ends with no estimate.",
        "max_rounds": f"Play had not settled after {counted(summary['rounds'], 'round')}.",
    }.get(summary["outcome"])
    finding = _kept_and_errors(summary["people"], summary["mean_kept"], ratios)
    return f"{upset} {where} {finding}" if upset else _capitalised(finding)


def _finding_of_play(summary: RunSummary, last: ProfileFigures, ratios: pd.Series) -> str:
    played = "no estimate exists."
    if last["estimation_cost"] is not None:
        played = _kept_and_errors(summary["people"], last["mean_kept"], ratios)
    finding = f"After {counted(summary['rounds'], 'round')}, {played}"
    if summary["figures_from"] == "solver":
        finding += f" At the equilibrium they would keep {percent(summary['mean_kept'])}."
    return (
        f"Play cycles, and never settles. {finding}" if summary["outcome"] == "cycle" else finding
    )


def opening(people: float, mean_kept: float, ratios: pd.Series) -> str:
    """Return the finding of a run whose play reaches the equilibrium."""
    return _capitalised(_kept_and_errors(people, mean_kept, ratios))


def _capitalised(sentence: str) -> str:
    return sentence[0].upper() + sentence[1:]


def _kept_and_errors(people: float, mean_kept: float | None, ratios: pd.Series) -> str:
    if _is_honest(mean_kept):
        return f"nobody adds noise: with {_people(people)}, every answer is an honest one."
    errors = "the standard error is" if len(ratios) == 1 else "standard errors are"
    return (
        f"people keep {percent(mean_kept)} of their precision on average, so "
        f"{errors} {span(ratios)} times what honest answers would give."
    )


def _is_honest(mean_kept: float | None) -> bool:
    return (mean_kept or 0) > 1 - 1e-9


def _headlines(
    summary: RunSummary, lead: ProfileFigures, ratios: pd.Series
) -> list[tuple[str, str]]:
    people = (number(summary["people"]), "person" if summary["people"] == 1 else "people")
    headlines = [
        *(epsilon_card(summary["privacy"]) or [people]),
        (percent(lead["mean_kept"]), "of their precision kept"),
        (span(ratios, "×"), "the honest standard error"),
    ]
    if summary["total_paid"] and lead is summary:
        headlines.append((number(summary["total_paid"]), "paid in all"))
    elif summary["price_of_stability"] is not None and lead is summary:
        headlines.append((number(summary["price_of_stability"], 3), "price of stability"))
    else:
        headlines.append((number(lead["opted_out"]), "opt out"))
    return headlines


def _worth(summary: RunSummary, lead: ProfileFigures, ratios: pd.Series) -> str:
    if lead["estimation_cost"] is None or _is_honest(lead["mean_kept"]) or not ratios.median() > 0:
        return ""
    known = summary["prior"]["honest_people"] if summary["prior"] else 0
    worth = (summary["people"] + known) / ratios.median() ** 2 - known
    if not lead["mean_kept"] or worth <= 0:
        return ""
    typical = "For the median coefficient, the" if len(ratios) > 1 else "The"
    leavers = f", {number(lead['opted_out'])} of whom send nothing," if lead["opted_out"] else ""
    return (
        f"{typical} reports of {_people(summary['people'])}{leavers} are worth "
        f"{number(worth, 2)} honest answers."
    )


def _behaviours(summary: RunSummary) -> pd.DataFrame:
    if summary["best_responses"] and len(summary["behaviours"]) < 2:
        return pd.DataFrame()
    from noisegame.behaviours import title_of  # imports Mesa, as play has

    frame = pd.DataFrame.from_dict(summary["behaviours"], orient="index").rename(index=title_of)
    table = pd.DataFrame(
        {
            "People": frame["people"],
            "Keep": frame["mean_kept"].map(percent),
            "At equilibrium": frame["equilibrium_kept"].map(percent),
            "Privacy cost": frame["privacy_cost"],
            **({"Paid": frame["paid"]} if frame["paid"].any() else {}),
            "Whole cost": frame["cost"],
        }
    ).reset_index(names="Behaviour")
    table.attrs["figures"] = range(1, table.shape[1])
    return table


def _pay(summary: RunSummary, survey: Survey) -> str:
    optimal, sentences = summary["optimal_pay"], []
    if survey.people.costs.honest_price is None:
        return ""
    if paid := summary["total_paid"]:
        sentences.append(
            f"At a pay of {survey.play.pay:g} for an honest answer, and pro rata for a noisy "
            f"one, the analyst pays {number(paid)} in all at the equilibrium."
        )
    if optimal and optimal["total"]:
        sentences.append(
            f"The pay that ends free-riding would cost at most {number(optimal['total'])} in all. "
            f"It is set for each person, and is {number(optimal['median'], 3)} for the median "
            "one's honest answer. Less will do for those who keep all that they may at the optimum."
        )
    if sentences and not survey.play.pay:  # with pay on offer, the caveats say so already
        sentences.append(PAY_CAVEAT)
    return " ".join(sentences)


def _pay_without_money(summary: RunSummary) -> str:
    optimal = summary["optimal_pay"]
    if (
        not optimal
        or optimal["total"] is not None
        or (summary["price_of_stability"] or 0) < 1 + 1e-9
    ):
        return ""
    return (
        f"The pay that ends free-riding would cost at most {number(optimal['payments'])} in all, "
        "in these units. To see it in money, set cost.honest_price: the sum that the median person "
        f"must be paid to add no noise. {PAY_CAVEAT}"
    )


def _best_estimator(best: EstimatorFigures | None) -> str:
    if best is None:
        return ""
    gain = 1 - best["estimation_cost"] / best["gls_estimation_cost"]
    verdict = f"{percent(gain)} less than" if gain > 1e-6 else "the same as"
    return (
        f"The analyst announces the best estimator ({_certificate(best)}). It "
        f"promises an estimation cost of {number(best['estimation_cost'])}, {verdict} "
        f"the {number(best['gls_estimation_cost'])} of GLS. {BEST_MEANS}"
    )


def _efficiency(summary: RunSummary, frame: pd.DataFrame) -> str:
    if (optimum := summary["social_optimum"]) is None or summary["price_of_stability"] is None:
        return ""
    price = (
        f"The price of stability is {number(summary['price_of_stability'])}: the equilibrium's "
        f"social cost over the least possible. {_tightest_bound(summary)}"
    )
    if summary["price_of_stability"] < 1 + 1e-9:
        return f"{price} Free-riding costs nothing here."
    return (
        f"{price} At the social optimum people would keep "
        f"{percent(optimum['mean_kept'])}; free-riding multiplies standard "
        f"errors by {span(frame['strategic_se'] / frame['optimum_se'])}."
    )


def _tightest_bound(summary: RunSummary) -> str:
    for bound in summary["bounds"]:
        if bound["name"] == summary["tightest_bound"]:
            name = bound["name"]
            source = f" of {_PAPER}" if name.startswith("Theorem") else ""
            return f"The tightest bound that applies is {number(bound['value'])}: {name}{source}."
    unmet = [premise for premise, met in summary["bounds"][0]["conditions"].items() if not met]
    return f"No bound on it applies, as each is proved only where {' and '.join(unmet)}."


def _source(summary: RunSummary) -> str:
    rounds, outcome = counted(summary["rounds"], "round"), summary["outcome"]
    if summary["figures_from"] == "last_round":
        ending = {
            "settled": f"settled after {rounds}: nobody wants to move",
            "trivial": f"ended after {rounds} with no estimate, which nobody can restore alone",
            "cycle": f"was cycling after {rounds}, so this is no equilibrium",
        }.get(outcome, f"had not settled after {rounds}, so this is no equilibrium (max_rounds)")
        return f"All figures come from the last round, with no certificate. Play {ending}."
    solver = (
        "The share kept and the standard errors are those of the solver's equilibrium "
        f"({_certificate(summary)})."
    )
    if (last := summary["last_round"]) is None:
        return solver
    if not summary["best_responses"]:
        return (
            f"Strategic SE is that of the solver's equilibrium ({_certificate(summary)}), at which "
            f"everyone best-responds. Played SE and the estimate are those of round "
            f"{summary['rounds']:,} of one seeded play. `noisegame study` averages over many."
        )
    if outcome == "converged":
        return f"{solver} Play converged to it in {rounds}; the estimate is the last round's."
    ending = {
        "cycle": f"was cycling after {rounds}. Moves in turn, or dynamics.damping, cure that",
        "settled": f"stood still after {rounds}, with no certificate of its own",
        "trivial": f"stopped after {rounds} where no estimate exists. A floor prevents that",
    }.get(outcome, f"stopped at its limit of {rounds} (dynamics.max_rounds)")
    gap = last["relative_gap"]
    return (
        f"{solver} Play did not reach it: it {ending}. The estimate and each person's report come "
        f"from the last round, in which people kept {percent(last['mean_kept'])}"
        + ("." if gap is None else f" (relative gap {gap:.1e}).")
    )


def answers_in_words(summary: RunSummary, survey: Survey) -> str:
    blurred = survey.population.reports is not None
    fit = "the fit to the table's reports" if blurred else "the table's least-squares fit"
    if not survey.answers.drawn:
        answers = "are the table's own, and Truth is their least-squares fit"
    elif survey.people.from_table and survey.answers.stated_beta is None:
        answers = f"are simulated from {fit}, shown as Truth"
    else:
        answers = "are simulated from the coefficients shown as Truth"
    return f'Answers to "{summary["answer"]}" {answers}.'


def _setting(summary: RunSummary, survey: Survey) -> str:
    scale = summary["cost_scale"]
    costs = (
        "each person has their own cost scale"
        if scale is None
        else f"the cost scale is {scale:.6g}"
    )
    return (
        f"{answers_in_words(summary, survey)} The inherent variance is "
        f"{summary['inherent_variance']:.7g}, and {costs}. "
        f"The analyst {_ESTIMATORS[summary['estimator']]}. {errors_in_words(survey)}"
    ).strip()


def errors_in_words(survey: Survey) -> str:
    if columns := survey.sampling.columns:
        return (
            f"The errors are design-based: they allow for the table's {_and(columns)}. This run "
            "does not draw a sample by that design; `noisegame study` does."
        )
    return "The errors allow for answers of unequal variance." if survey.sampling.robust else ""


def _and(words: Iterable[str]) -> str:
    return " and ".join(", ".join(words).rsplit(", ", 1))


def _profiles(summary: RunSummary) -> pd.DataFrame:
    optimum = summary["social_optimum"]
    solved = {"Equilibrium (solver)": summary, "Social optimum": optimum} if optimum else {}
    last = summary["last_round"]
    profiles = solved | ({"Last round played": last} if last else {})
    hidden = ["relative_gap"] if summary["payments"] else ["relative_gap", "payments"]
    keys = [key for key in ProfileFigures.__annotations__ if key not in hidden]
    frame = pd.DataFrame(profiles.values(), index=list(profiles), columns=keys)
    return frame.rename(columns=lambda key: key.replace("_", " ").capitalize()).reset_index(
        names=""
    )


def _bounds(summary: RunSummary) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Bound": bound["name"],
            "Formula": bound["formula"],
            "Value": bound["value"],
            "Conditions not met": "; ".join(c for c, met in bound["conditions"].items() if not met),
        }
        for bound in summary["bounds"]
    )


def _certificate(result: RunSummary | EstimatorFigures) -> str:
    if result["certified"]:
        return "certified"
    gap = result["relative_gap"]
    return "NOT CERTIFIED" + ("" if gap is None else f", relative gap {gap:.1e}")


def _people(people: float) -> str:
    count = round(people) if people == round(people) else people
    return f"{number(count)} {'person' if count == 1 else 'people'}"


def span(ratios: pd.Series, unit: str = "") -> str:
    """Return "1.76 to 1.91", or one number if the ends look alike."""
    if not np.isfinite(ratios).any():
        return NOT_AVAILABLE
    return " to ".join(dict.fromkeys(number(end, 3) for end in (ratios.min(), ratios.max()))) + unit
