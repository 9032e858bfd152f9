"""A fit's summary in a user's words, for the terminal, the notebook and the report alike."""

import math
from typing import Any

import pandas as pd

from noisegame._common import NOT_AVAILABLE, counted, number, percent, printable
from noisegame._fit.summary import FitSummary, fires
from noisegame._run import epsilon_card, one_report_paragraph

_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def coefficient_frame(summary: FitSummary) -> pd.DataFrame:
    """Return the summary's coefficients, a row each."""
    frame = pd.DataFrame.from_dict(summary["coefficients"], orient="index", dtype=float)
    return frame.rename_axis("coefficient")


def describe(summary: FitSummary) -> dict[str, Any]:
    """Return the finding, its table, and paragraphs that explain it."""
    frame = coefficient_frame(summary)
    table = _table(frame, level_of(summary))
    return {
        "finding": _finding(summary, frame),
        "headlines": _headlines(summary),
        "coefficients": table,
        "latex": _latex(table),
        "explanations": {
            "selection": _selection(summary),
            "declared": _declared(summary),
            "worth": _worth(summary),
            "privacy": _privacy(summary),
            "method": _method(summary),
        },
        "caveats": summary["caveats"],
    }


def level_of(summary: FitSummary) -> str:
    return percent(1 - summary["alpha"], 6)


def _finding(summary: FitSummary, frame: pd.DataFrame) -> str:
    selection = summary["checks"]["noise_depends_on_answer"]
    if summary["recommended"] == "gls":
        advice = "GLS and OLS are the same here." if selection is None else "Use GLS."
    elif selection is None:
        advice = "Use OLS: GLS cannot be checked here."
    elif fires(selection):
        advice = "Use OLS, not GLS: the noise seems to depend on the answer."
    else:
        advice = "Use OLS: the declared noise does not fit, and OLS is the more precise."
    if list(frame.index) != ["Intercept"]:
        worth = number(summary["effective_people"], 3)
        return f"{advice} The {_reports(summary)} are worth {worth} honest answers."
    prefix, yes_no = "ols_" * (summary["recommended"] == "ols"), summary["answer_type"] == "yes_no"
    estimate, low, high = (
        f"{value:.1%}" if yes_no else number(value)
        for value in frame.iloc[0][[prefix + key for key in ("estimate", "low", "high")]]
    )
    return (
        f'The {"prevalence" if yes_no else "mean"} of "{summary["answer"]}" is {estimate} '
        f"({level_of(summary)} interval {low} to {high}). {advice}"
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
    if p is None and summary["recommended"] == "gls":
        answer = "This cannot be tested, as the declared noise gives GLS and OLS the same estimate."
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
        f"{question} {'No' if fires(p) else 'There is no sign that it does not'} ({_p(p)}). "
        "For each unit of variance declared, the reports' variance rises by "
        f"{number(summary['noise_slope'], 3)}, where 1 is expected."
    )


def _worth(summary: FitSummary) -> str:
    heard, worth = summary["people"] - summary["refused"], summary["effective_people"]
    variance = f"The answers' own (inherent) variance is {number(summary['inherent_variance'])}."
    if math.isclose(worth, heard):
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
    return one_report_paragraph(privacy, yes_no=summary["answer_type"] == "yes_no")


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
    return (
        f'{model} of "{summary["answer"]}", from {_reports(summary)} '
        f"({summary['refused']:,} refused). GLS weights each report by the inverse of its declared "
        "variance plus the inherent variance (Paule-Mandel estimate), and OLS ignores the declared "
        f"noise. Standard errors (SE) are {errors}, and intervals use {law}."
    )


def _table(frame: pd.DataFrame, level: str) -> pd.DataFrame:
    """Return the table as text, each row rounded to three digits of its standard error."""
    rows = []
    for name, row in frame.iterrows():
        size = row["se"] if row["se"] > 1e-9 * abs(row["estimate"]) else abs(row["estimate"]) or 1
        places = max(0, 2 - math.floor(math.log10(size)))
        text = row.map(f"{{:z,.{places}f}}".format).where(row.notna(), NOT_AVAILABLE)
        cells = {"Coefficient": name}
        for label, prefix in {"GLS": "", "OLS": "ols_"}.items():
            estimate, se, low, high = (
                text[prefix + key] for key in ("estimate", "se", "low", "high")
            )
            cells |= {
                f"{label} (SE)": f"{estimate} ({se})",
                f"{label} {level} interval": f"[{low}, {high}]",
            }
        rows.append(cells)
    table = pd.DataFrame(rows)
    table.attrs["figures"] = range(1, table.shape[1])
    return table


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
        [r"\begin{tabular}{lrrrr}", r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}"]
    )


def _reports(summary: FitSummary) -> str:
    return counted(summary["people"] - summary["refused"], "report")


def _p(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {number(value, 2)}"
