"""A fit's summary in a user's words, for the terminal, the notebook and the report alike."""

import math
from collections.abc import Collection
from typing import Any

import pandas as pd

from noisegame._common import NOT_AVAILABLE, counted, number, percent, printable
from noisegame._fit.record import FitSummary, fires, unit_of
from noisegame._report import epsilon_card, one_report_paragraph, withheld_note

_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def coefficient_frame(summary: FitSummary) -> pd.DataFrame:
    """Return the summary's coefficients and then any contrast, a row each."""
    rows = summary["coefficients"] | summary["contrasts"]
    frame = pd.DataFrame.from_dict(rows, orient="index", dtype=float)
    return frame.rename_axis("coefficient")


def describe(summary: FitSummary, withheld: Collection[str] = ()) -> dict[str, Any]:
    """Return the finding, its table without the `withheld` figures, and what explains them."""
    frame = coefficient_frame(summary)
    frame.loc[list(withheld)] = math.nan
    table = _table(frame, summary)
    return {
        "finding": _finding(summary, frame),
        "headlines": _headlines(summary),
        "withheld": withheld_note(withheld),
        "two_fits": len(fits_of(summary)) > 1,
        "coefficients": table,
        "latex": _latex(table),
        "explanations": {
            "selection": _selection(summary),
            "declared": _declared(summary),
            "worth": _worth(summary),
            "privacy": _privacy(summary),
            "method": _method(summary),
        },
    }


def fits_of(summary: FitSummary) -> dict[str, str]:
    """Return the label of each fit that is worth showing, and the prefix of its columns."""
    if summary["reason"] == "same":
        return {"Estimate": ""}
    order = ("gls", "ols") if summary["recommended"] == "gls" else ("ols", "gls")
    return {name.upper(): f"{name}_" for name in order}


def level_of(summary: FitSummary) -> str:
    return percent(1 - summary["alpha"], 6)


def _finding(summary: FitSummary, frame: pd.DataFrame) -> str:
    focus, answer, level = summary["focus"], summary["answer"], level_of(summary)
    if summary["failed_design"]:
        return (
            f'The design failed: no prevalence of "{answer}" could give these reports. It was not '
            "followed, or is misdescribed."
        )
    by_gls = " This is the GLS fit, as asked." if summary["reason"] == "stated" else ""
    if focus is None or math.isnan(frame.loc[focus, "estimate"]):
        worth = f"are worth {number(_effective_people(summary), 3)} honest answers"
        reports = f'The {_reports(summary)} of "{answer}"'
        return f"{reports} {worth if _noisy(summary) else 'hold no noise'}.{by_gls}"
    row, is_share = frame.loc[focus], focus in summary["prevalences"]
    text = row.clip(0, 1).map("{:.1%}".format) if is_share else _rounded(row)
    subject = f'The {"contrast" if summary["contrasts"] else "coefficient of"} "{focus}"'
    if list(frame.index) == ["Intercept"]:
        subject = f'The {"prevalence" if is_share else "mean"} of "{answer}"'
    interval = f"{level} interval {text['low']} to {text['high']}"
    if math.isnan(row["se"]):
        interval = f"no interval: it rests on one {unit_of(summary)}"
    return f"{subject} is {text['estimate']} ({interval}).{by_gls}"


def _effective_people(summary: FitSummary) -> float:
    return summary[
        "effective_people" if summary["recommended"] == "gls" else "ols_effective_people"
    ]


def _headlines(summary: FitSummary) -> list[tuple[str, str]]:
    return [
        *epsilon_card(summary["privacy"]),
        (number(summary["people"] - summary["refused"]), "reports"),
        (number(summary["refused"]), "refused"),
        (number(_effective_people(summary), 3), "effective sample size"),
    ]


def _selection(summary: FitSummary) -> str:
    question, p = (
        "Does the noise depend on the answer?",
        summary["checks"]["noise_depends_on_answer"],
    )
    if summary["reason"] == "same":
        answer = "This cannot be tested: with this noise, GLS and OLS are the same estimate."
    elif p is None:
        answer = (
            "This cannot be tested with fewer degrees of freedom than coefficients. OLS is "
            "unbiased either way."
        )
    elif fires(p):
        answer = (
            f"It seems to ({_p(p)}). GLS gives most weight to those who add least noise, and their "
            "answers are unlike the others'. OLS stays unbiased. A regression that is not linear, "
            "or that lacks a feature which goes with the noise, has the same effect."
        )
    else:
        answer = (
            f"There is no sign of it ({_p(p)}): GLS and OLS differ by no more than chance. The "
            "check often misses a bias that spoils GLS's intervals, so it does not vouch for them."
        )
    return f"{question} {answer}"


def _declared(summary: FitSummary) -> str:
    question, p = (
        "Does the declared noise fit the reports?",
        summary["checks"]["declared_noise_fits"],
    )
    if p is None:
        return f"{question} This cannot be tested, as people with like features declare like noise."
    return (
        f"{question} {'No' if fires(p) else 'It seems to'} ({_p(p)}). "
        "For each unit of variance declared, the reports' variance rises by "
        f"{number(summary['noise_slope'], 3)}, where 1 is expected."
    )


def _worth(summary: FitSummary) -> str:
    heard, worth = summary["people"] - summary["refused"], _effective_people(summary)
    variance = f"The answers' own (inherent) variance is {number(summary['inherent_variance'])}."
    if not _noisy(summary):
        return f"{variance} Nobody added noise."
    text = (
        f"{variance} The noise cost {percent(1 - worth / heard)} of the sample: the "
        f"{_reports(summary)} hold as much information as {number(worth, 3)} honest answers."
    )
    if summary["reason"] in ("same", "stated"):
        return text
    under_gls = number(summary["effective_people"], 3)
    return f"{text} GLS makes that {under_gls}, if the noise does not depend on the answer."


def _privacy(summary: FitSummary) -> str:
    if (privacy := summary["privacy"]) is None:
        return (
            "To see the ε that people had, set privacy.answer_range to the questionnaire's scale."
        )
    if summary["epsilon_withheld"]:
        return "No ε is given, since the checks of the noise speak against it."
    return one_report_paragraph(privacy, summary["answer_type"])


def _method(summary: FitSummary) -> str:
    errors = {
        "hc3": "robust (HC3)",
        "design": "design-based (Taylor linearisation)",
        "model": "model-based",
    }[summary["variance"]]
    freedom = summary["degrees_of_freedom"]
    if freedom is None:
        law = "the normal distribution"
    elif summary["variance"] == "design":
        law = "t with Bell and McCaffrey's correction for few clusters"
    else:
        law = f"t with {counted(freedom, 'degree')} of freedom"
    intervals = f"Intervals use {law}."
    if summary["prevalences"]:
        exact = "Korn and Graubard" if summary["variance"] == "design" else "Clopper and Pearson"
        own = f"{exact}'s binomial interval" if summary["binomial"] else f"an interval by {law}"
        others = len(summary["prevalences"]) < len(summary["coefficients"] | summary["contrasts"])
        rest = f" Other intervals use {law}." if others else ""
        intervals = f"A prevalence has {own}, cut to [0, 1].{rest}"
    for key, effect in summary["effects"].items():
        errors += f", with a {key.replace('_', ' ')} of {effect:g}"
    model = (
        "Linear probability model" if summary["answer_type"] == "yes_no" else "Linear regression"
    )
    fits = (
        "The estimates are those of least squares."
        if summary["reason"] == "same"
        else "OLS ignores the declared noise, and GLS weights each report by the inverse of its "
        "declared variance plus the inherent variance (Paule-Mandel estimate)."
    )
    flips = summary["privacy"] and summary["privacy"]["noise"] == "randomised_response"
    corrected = ", corrected for randomised response" if flips and _noisy(summary) else ""
    return (
        f'{model} of "{summary["answer"]}", from {_reports(summary)} ({summary["refused"]:,} '
        f"refused){corrected}. {fits} Standard errors (SE) are {errors}. {intervals}"
    )


def _table(frame: pd.DataFrame, summary: FitSummary) -> pd.DataFrame:
    """Return the table as text. If the two fits are the same, it gives one, with its p-values."""
    text, level = frame.apply(_rounded, axis="columns"), level_of(summary)
    columns = {}
    for label, prefix in fits_of(summary).items():
        estimate, se, low, high = (text[prefix + key] for key in ("estimate", "se", "low", "high"))
        columns[f"{label} (SE)"] = estimate + " (" + se + ")"
        interval = ("[" + low + ", " + high + "]").mask(low == NOT_AVAILABLE, NOT_AVAILABLE)
        columns[f"{label} {level} interval".removeprefix("Estimate ")] = interval
    if summary["reason"] == "same":
        columns["p"] = frame["p_value"].map(lambda p: _p(p).removeprefix("p ").removeprefix("= "))
    table = pd.DataFrame(columns).reset_index(names="Coefficient")
    table.attrs["figures"] = range(1, table.shape[1])
    return table


def _rounded(row: pd.Series) -> pd.Series:
    """Return a coefficient's figures as text, to three digits of its standard error."""
    sizes = (row["se"], (row["high"] - row["low"]) / 4, abs(row["estimate"]))
    size = next((each for each in sizes if each > 1e-9 * row[["estimate", "high"]].abs().max()), 1)
    places = max(0, 2 - math.floor(math.log10(size)))
    return row.map(f"{{:z,.{places}f}}".format).where(row.notna(), NOT_AVAILABLE)


def _latex(table: pd.DataFrame) -> str:
    # The braces stop LaTeX from reading a name that starts with [ as an option of the line before.
    head, *body = (
        "{"
        + printable(name).translate(_LATEX)
        + "} & "
        + " & ".join(cell.translate(_LATEX).replace("-", "$-$") for cell in cells)
        + r" \\"
        for name, *cells in [table.columns, *table.to_numpy()]
    )
    return "\n".join(
        [
            r"\begin{tabular}{l" + "r" * (table.shape[1] - 1) + "}",
            r"\hline",
            head,
            r"\hline",
            *body,
            r"\hline",
            r"\end{tabular}",
        ]
    )


def _noisy(summary: FitSummary) -> bool:
    return not math.isclose(summary["ols_effective_people"], summary["people"] - summary["refused"])


def _reports(summary: FitSummary) -> str:
    return counted(summary["people"] - summary["refused"], "report")


def _p(value: float) -> str:
    if math.isnan(value):
        return NOT_AVAILABLE
    return "p < 0.001" if value < 0.001 else f"p = {number(value, 2)}"
