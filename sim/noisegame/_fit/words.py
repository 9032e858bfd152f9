"""A fit's summary in a user's words, for the terminal, the notebook and the report alike."""

import math
from typing import Any

import pandas as pd

from noisegame._common import NOT_AVAILABLE, counted, number, percent, printable
from noisegame._fit.summary import FitSummary, fires
from noisegame._report import epsilon_card, one_report_paragraph

_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)
_ADVICE = {
    "same": "",
    "checked": "Use GLS.",
    "unchecked": "Use OLS: GLS cannot be checked here.",
    "selection": "Use OLS, not GLS: the noise seems to depend on the answer.",
    "declared_noise": "Use OLS: the declared noise does not fit, and OLS is the more precise.",
    "no_variance": "Use OLS: GLS needs the inherent variance, which these reports do not show.",
}


def coefficient_frame(summary: FitSummary) -> pd.DataFrame:
    """Return the summary's coefficients and then any contrast, a row each."""
    rows = summary["coefficients"] | summary["contrasts"]
    frame = pd.DataFrame.from_dict(rows, orient="index", dtype=float)
    return frame.rename_axis("coefficient")


def describe(summary: FitSummary) -> dict[str, Any]:
    """Return the finding, its table, and paragraphs that explain it."""
    frame = coefficient_frame(summary)
    table = _table(frame, summary)
    return {
        "finding": _finding(summary, frame),
        "headlines": _headlines(summary),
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
    return {"Estimate": ""} if summary["reason"] == "same" else {"GLS": "", "OLS": "ols_"}


def level_of(summary: FitSummary) -> str:
    return percent(1 - summary["alpha"], 6)


def _finding(summary: FitSummary, frame: pd.DataFrame) -> str:
    advice, focus = _ADVICE[summary["reason"]], summary["focus"]
    if focus is None and summary["recommended"] == "ols":
        return f'{advice} This is a regression of "{summary["answer"]}", from {_reports(summary)}.'
    if focus is None:
        worth = f"are worth {number(summary['effective_people'], 3)} honest answers"
        reports = f'The {_reports(summary)} of "{summary["answer"]}"'
        return f"{advice} {reports} {worth if _noisy(summary) else 'hold no noise'}.".strip()
    prefix = "ols_" if summary["recommended"] == "ols" else ""
    is_mean = list(frame.index) == ["Intercept"]
    is_prevalence = is_mean and summary["answer_type"] == "yes_no"
    text = frame.loc[focus].map("{:z.1%}".format) if is_prevalence else _rounded(frame.loc[focus])
    estimate, low, high = (text[prefix + key] for key in ("estimate", "low", "high"))
    subject = f'The {"contrast" if summary["contrasts"] else "coefficient of"} "{focus}"'
    if is_mean:
        subject = f'The {"prevalence" if is_prevalence else "mean"} of "{summary["answer"]}"'
    return (
        f"{subject} is {estimate} ({level_of(summary)} interval {low} to {high}). {advice}".strip()
    )


def _headlines(summary: FitSummary) -> list[tuple[str, str]]:
    return [
        *epsilon_card(summary["privacy"]),
        (number(summary["people"] - summary["refused"]), "reports"),
        (number(summary["refused"]), "refused"),
        (number(summary["effective_people"], 3), "effective sample size"),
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
            "unbiased either way, so it is the safe choice."
        )
    elif fires(p):
        answer = (
            f"It seems to ({_p(p)}). GLS gives most weight to those who add least noise, and their "
            "answers are unlike the others'. OLS stays unbiased. A regression that is not linear, "
            "or that lacks a feature which goes with the noise, has the same effect."
        )
    else:
        answer = (
            f"There is no sign of it ({_p(p)}): GLS and OLS differ by no more than chance. A small "
            "survey can miss it, so if you have reason to expect it, use OLS."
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
    heard, worth = summary["people"] - summary["refused"], summary["effective_people"]
    variance = f"The answers' own (inherent) variance is {number(summary['inherent_variance'])}."
    if not _noisy(summary):
        return f"{variance} Nobody added noise."
    return (
        f"{variance} The noise cost {percent(1 - worth / heard)} of the sample: under GLS the "
        f"{_reports(summary)} hold as much information as {number(worth, 3)} honest answers."
    )


def _privacy(summary: FitSummary) -> str:
    if (privacy := summary["privacy"]) is None:
        return (
            "To see the ε that people had, set privacy.answer_range to the questionnaire's scale."
        )
    return one_report_paragraph(privacy, summary["answer_type"])


def _method(summary: FitSummary) -> str:
    errors = {
        "hc3": "robust (HC3)",
        "design": "design-based (Taylor linearisation)",
        "model": "model-based",
    }[summary["variance"]]
    freedom = summary["degrees_of_freedom"]
    law = (
        "the normal distribution"
        if freedom is None
        else f"t with {counted(freedom, 'degree')} of freedom"
    )
    model = (
        "Linear probability model" if summary["answer_type"] == "yes_no" else "Linear regression"
    )
    fits = (
        "The estimates are those of least squares."
        if summary["reason"] == "same"
        else "GLS weights each report by the inverse of its declared variance plus the inherent "
        "variance (Paule-Mandel estimate), and OLS ignores the declared noise."
    )
    flips = summary["privacy"] and summary["privacy"]["noise"] == "randomised_response"
    corrected = ", corrected for randomised response" if flips and _noisy(summary) else ""
    return (
        f'{model} of "{summary["answer"]}", from {_reports(summary)} ({summary["refused"]:,} '
        f"refused){corrected}. {fits} Standard errors (SE) are {errors}, and intervals use {law}."
    )


def _table(frame: pd.DataFrame, summary: FitSummary) -> pd.DataFrame:
    """Return the table as text. If the two fits are the same, it gives one, with its p-values."""
    text, level = frame.apply(_rounded, axis="columns"), level_of(summary)
    columns = {}
    for label, prefix in fits_of(summary).items():
        estimate, se, low, high = (text[prefix + key] for key in ("estimate", "se", "low", "high"))
        columns[f"{label} (SE)"] = estimate + " (" + se + ")"
        columns[f"{label} {level} interval".removeprefix("Estimate ")] = (
            "[" + low + ", " + high + "]"
        )
    if summary["reason"] == "same":
        columns["p"] = frame["p_value"].map(lambda p: _p(p).removeprefix("p ").removeprefix("= "))
    table = pd.DataFrame(columns).reset_index(names="Coefficient")
    table.attrs["figures"] = range(1, table.shape[1])
    return table


def _rounded(row: pd.Series) -> pd.Series:
    """Return a coefficient's figures as text, to three digits of its standard error."""
    size = row["se"] if row["se"] > 1e-9 * abs(row["estimate"]) else abs(row["estimate"]) or 1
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
    return not math.isclose(summary["effective_people"], summary["people"] - summary["refused"])


def _reports(summary: FitSummary) -> str:
    return counted(summary["people"] - summary["refused"], "report")


def _p(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {number(value, 2)}"
