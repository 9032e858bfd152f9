"""A run's summary in a user's words, for the terminal, the notebook and the report alike."""

from typing import Any

import pandas as pd

from noisegame._common import NOT_AVAILABLE, counted, number, percent
from noisegame._run import privacy
from noisegame._run.summary import BestEstimator, ProfileFigures, RunSummary
from noisegame._scenario import DataKeys

_HEADINGS = {
    "truth": "Truth",
    "estimate": "Estimate",
    "honest_se": "Honest SE",
    "strategic_se": "Strategic SE",
    "ratio": "Ratio",
    "optimum_se": "Optimum SE",
}
_ESTIMATORS = {
    "gls": "weights each report by its declared precision (GLS)",
    "ols": "weights all reports alike (OLS)",
    "best": "uses fixed weights",
}


def coefficient_frame(summary: RunSummary) -> pd.DataFrame:
    """Return the summary's coefficients, a row each."""
    frame = pd.DataFrame.from_dict(summary["coefficients"], orient="index", dtype=float)
    return frame.rename_axis("coefficient")


def describe(summary: RunSummary, data: DataKeys) -> dict[str, Any]:
    """Return the finding, its tables, and paragraphs that explain it."""
    frame = coefficient_frame(summary)
    frame["ratio"] = frame["strategic_se"] / frame["honest_se"]
    shown = frame[list(_HEADINGS)].dropna(axis="columns", how="all").rename(columns=_HEADINGS)
    explanations = {
        "worth": _worth(summary, frame["ratio"]),
        "estimator": _best_estimator(summary["best_estimator"]),
        "efficiency": _efficiency(summary, frame),
        "privacy": privacy.explanation(summary["privacy"], summary["rounds"]),
        "source": _source(summary),
        "setting": _setting(summary, data),
    }
    return {
        "finding": _finding(summary, frame["ratio"]),
        "headlines": _headlines(summary, frame["ratio"]),
        "coefficients": shown.rename_axis("Coefficient").reset_index(),
        "explanations": {topic: text for topic, text in explanations.items() if text},
        "profiles": _profiles(summary),
        "bounds": _bounds(summary),
        "caveats": summary["caveats"],
    }


def _finding(summary: RunSummary, ratios: pd.Series) -> str:
    if summary["estimation_cost"] is None:
        return (
            f"No estimate exists: {summary['opted_out']:,} of {_people(summary)} have opted out, "
            "and those who are left cannot tell the coefficients apart."
        )
    errors = "the standard error is" if len(ratios) == 1 else "standard errors are"
    finding = (
        f"nobody adds noise: with {_people(summary)}, every answer is an honest one."
        if summary["mean_kept"] > 1 - 1e-9
        else f"people keep {percent(summary['mean_kept'])} of their precision on average, so "
        f"{errors} {_span(ratios)} times what honest answers would give."
    )
    # The figures must not pass for the end of play when play ended elsewhere.
    where = "At the equilibrium," if summary["figures_from"] == "solver" else "In the last round,"
    upset = {
        "cycle": "Play cycles, and never settles.",
        "trivial": "Play ends with no estimate.",
        "max_rounds": f"Play had not settled after {counted(summary['rounds'], 'round')}.",
    }.get(summary["outcome"])
    return f"{upset} {where} {finding}" if upset else finding[0].upper() + finding[1:]


def _headlines(summary: RunSummary, ratios: pd.Series) -> list[tuple[str, str]]:
    headlines = [
        (number(summary["people"]), "person" if summary["people"] == 1 else "people"),
        (percent(summary["mean_kept"]), "of their precision kept"),
        (_span(ratios, "×"), "the honest standard error"),
    ]
    if summary["price_of_stability"] is None:
        headlines.append((number(summary["opted_out"]), "opt out"))
    else:
        headlines.append((number(summary["price_of_stability"], 3), "price of stability"))
    return headlines


def _worth(summary: RunSummary, ratios: pd.Series) -> str:
    if summary["estimation_cost"] is None or summary["mean_kept"] > 1 - 1e-9:
        return ""
    worth = summary["people"] / ratios.median() ** 2
    typical = "For the median coefficient, the" if len(ratios) > 1 else "The"
    leavers = f", {summary['opted_out']:,} of whom send nothing," if summary["opted_out"] else ""
    return (
        f"{typical} reports of {_people(summary)}{leavers} are worth {number(worth, 2)} honest "
        "answers."
    )


def _best_estimator(best: BestEstimator | None) -> str:
    if best is None:
        return ""
    gain = 1 - best["estimation_cost"] / best["gls_estimation_cost"]
    verdict = f"{percent(gain)} less than" if gain > 1e-6 else "the same as"
    return (
        f"The analyst announces the best estimator ({_certificate(best)}). It "
        f"promises an estimation cost of {number(best['estimation_cost'])}, {verdict} "
        f"the {number(best['gls_estimation_cost'])} of GLS."
    )


def _efficiency(summary: RunSummary, frame: pd.DataFrame) -> str:
    if (optimum := summary["social_optimum"]) is None or summary["price_of_stability"] is None:
        return ""
    bound = next(b for b in summary["bounds"] if b["name"] == summary["tightest_bound"])
    price = (
        f"The price of stability is {number(summary['price_of_stability'])}: the equilibrium's "
        "social cost over the least possible. The tightest bound that applies is "
        f"{number(bound['value'])} ({bound['name']})."
    )
    if summary["price_of_stability"] < 1 + 1e-9:
        return f"{price} Free-riding costs nothing here."
    return (
        f"{price} At the social optimum people would keep "
        f"{percent(optimum['mean_kept'])}; free-riding multiplies standard "
        f"errors by {_span(frame['strategic_se'] / frame['optimum_se'])}."
    )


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
    if outcome == "converged":
        return f"{solver} Play converged to it in {rounds}; the estimate is the last round's."
    last = summary["last_round"]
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


def _setting(summary: RunSummary, data: DataKeys) -> str:
    if data.answers != "model":
        answers = "are the table's own, and Truth is their least-squares fit"
    elif data.synthetic is None and data.beta is None:
        answers = "are simulated from the table's least-squares fit, shown as Truth"
    else:
        answers = "are simulated from the coefficients shown as Truth"
    scale = summary["cost_scale"]
    costs = (
        "each person has their own cost scale"
        if scale is None
        else f"the cost scale is {scale:.6g}"
    )
    return (
        f'Answers to "{summary["answer"]}" {answers}. The inherent variance is '
        f"{summary['inherent_variance']:.7g}, and {costs}. "
        f"The analyst {_ESTIMATORS[summary['estimator']]}."
    )


def _profiles(summary: RunSummary) -> pd.DataFrame:
    optimum = summary["social_optimum"]
    solved = {"Equilibrium (solver)": summary, "Social optimum": optimum} if optimum else {}
    profiles = solved | {"Last round played": summary["last_round"]}
    keys = [key for key in ProfileFigures.__annotations__ if key != "relative_gap"]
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


def _certificate(result: RunSummary | BestEstimator) -> str:
    if result["certified"]:
        return "certified"
    gap = result["relative_gap"]
    return "NOT CERTIFIED" + ("" if gap is None else f", relative gap {gap:.1e}")


def _people(summary: RunSummary) -> str:
    return counted(summary["people"], "person", "people")


def _span(ratios: pd.Series, unit: str = "") -> str:
    """Return "1.76 to 1.91", or one number if the ends look alike."""
    if ratios.isna().all():
        return NOT_AVAILABLE
    return " to ".join(dict.fromkeys(number(end, 3) for end in (ratios.min(), ratios.max()))) + unit
