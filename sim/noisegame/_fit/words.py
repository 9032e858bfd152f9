"""A fit's summary in a user's words, for the terminal, the notebook and the report alike."""

import math
from collections.abc import Collection, Iterator
from typing import Any

import pandas as pd

from noisegame._common import NOT_AVAILABLE, counted, number, percent
from noisegame._fit.latex import latex_table
from noisegame._fit.levels import levels_sentence
from noisegame._fit.record import EVERYONE, FitSummary, unit_of
from noisegame._inference import LINKS, fires
from noisegame._privacy import DISOBEDIENCE, RESPONSE_DESIGNS
from noisegame._report import epsilon_card, one_report_paragraph, withheld_note

_CURVED = {
    "likelihood": "The estimates maximise the likelihood of the reports.",
    "equations": "The estimates solve equations in the unbiased reports, which hold however people "
    "chose their noise. If it was assigned, set reports.assigned for maximum likelihood.",
}


def coefficient_frame(summary: FitSummary) -> pd.DataFrame:
    """Return the summary's coefficients and then any contrast, a row each."""
    return frame_of(summary["coefficients"] | summary["contrasts"], "coefficient")


def frame_of(rows: dict[str, dict[str, float | None]], name: str | None) -> pd.DataFrame:
    return pd.DataFrame.from_dict(rows, orient="index", dtype=float).rename_axis(name)


def describe(summary: FitSummary, withheld: Collection[str] = ()) -> dict[str, Any]:
    """Return the finding, its table without the `withheld` figures, and what explains them."""
    frame = coefficient_frame(summary)
    frame.loc[list(withheld)] = math.nan
    table = _table(frame, summary)
    checked = summary["arms"] is None
    explanations = {
        "levels": levels_sentence(summary),
        "selection": checked and _selection(summary),
        "declared": checked and _declared(summary),
        "arms": _arms(summary),
        "worth": _worth(summary),
        "privacy": _privacy(summary),
        "method": _method(summary),
    }
    return {
        "finding": _finding(summary, frame),
        "headlines": _headlines(summary),
        "withheld": withheld_note(withheld),
        "two_fits": len(fits_of(summary)) > 1,
        "coefficients": table,
        "latex": latex_table(table, _method(summary)),
        # Each rests on every coefficient, and could give a withheld one away.
        "margins": [] if withheld else list(_margins(summary)),
        "sensitivity": None if withheld else _sensitivity(summary),
        "explanations": explanations,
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
    if fires(summary["arms_agree"]):
        return (
            f"The arms disagree ({_p(summary['arms_agree'] or 0)}), most likely because some "
            f'people disobeyed the design. No estimate of "{summary["answer"]}" can be trusted.'
        )
    text = _estimate(summary, frame)
    if (found := summary["disobedience"]) is None or found["share"] is None:
        return text
    share, who = f"{found['share']:.1%}", DISOBEDIENCE[found["kind"]].who
    if not found["estimated"]:
        return f"{text} That assumes that {percent(found['share'], 6)} {who}."
    interval = "" if found["se"] is None else f" ({found['low']:.1%} to {found['high']:.1%})"
    return f"{text} An estimated {share}{interval} {who}."


def _estimate(summary: FitSummary, frame: pd.DataFrame) -> str:
    focus, answer, level = summary["focus"], summary["answer"], level_of(summary)
    link, everyone = LINKS[summary["link"]], summary["predicted_chances"].get(EVERYONE)
    if link.curve and summary["at_boundary"] and focus in (None, *summary["at_boundary"]):
        return (
            f'The fit of "{answer}" ran to a boundary, where some people\'s chance of a yes is 0 '
            f'or 1. There is no estimate for "{focus or summary["at_boundary"][0]}".'
        )
    if everyone and (focus is None or len(frame) == 1) and everyone["se"] is not None:
        return (
            f'The prevalence of "{answer}" is {everyone["estimate"]:.1%} ({level} interval '
            f"{everyone['low']:.1%} to {everyone['high']:.1%})."
        )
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
    if link.ratio:
        ends = {"estimate": link.ratio, "low": f"{link.ratio}_low", "high": f"{link.ratio}_high"}
        text = pd.Series({key: number(row[column], 3) for key, column in ends.items()})
        subject = f'The {link.ratio.replace("_", " ")} of "{focus}"'
    interval = f"{level} interval {text['low']} to {text['high']}"
    if math.isnan(row["se"]):
        why = "is at a boundary" if summary["at_boundary"] else f"rests on one {unit_of(summary)}"
        interval = f"no interval: it {why}"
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
    if p is None and summary["reason"] == "same":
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


def _arms(summary: FitSummary) -> str | None:
    if (summary["arms"] or 1) == 1:
        return None
    question, p = f"Do the {summary['arms']:,} arms agree?", summary["arms_agree"]
    if p is None:
        used = summary["disobedience"] and summary["disobedience"]["estimated"]
        by = "the share who disobey" if used else "the regression"
        return f"{question} This cannot be tested, as {by} takes up any difference between them."
    if fires(p):
        return f"{question} No ({_p(p)}). People who obeyed would show one prevalence in all."
    return (
        f"{question} They seem to ({_p(p)}). That does not show that everyone obeyed: some "
        "disobedience moves all arms alike."
    )


def _sensitivity(summary: FitSummary) -> tuple[str, pd.DataFrame] | None:
    """Return what is varied, and its estimate under each kind of disobedience and share."""
    if (found := summary["sensitivity"]) is None:
        return None
    table = pd.DataFrame(found["estimates"], [*map(percent, found["shares"])], dtype=float).T
    if found["of"] is None or found["of"] in summary["prevalences"]:
        text = table.map("{:.1%}".format).mask((table < 0) | (table > 1), "impossible")
    else:
        text = table.map(lambda value: number(value, 3))
    text = text.mask(table.isna(), NOT_AVAILABLE).rename(lambda k: f"{DISOBEDIENCE[k].who} ({k})")
    subject = f'The estimate of "{found["of"]}"' if found["of"] else "The plain prevalence"
    return subject, _with_figures(text, "If this share")


def _margins(summary: FitSummary) -> Iterator[pd.DataFrame]:
    for key, first, what in (
        ("marginal_effects", "Variable", "Average marginal effect"),
        ("predicted_chances", "People", "Predicted chance"),
    ):
        if rows := summary[key]:  # type: ignore[literal-required]
            text = frame_of(rows, None).apply(_rounded, axis="columns")
            yield _with_figures(pd.DataFrame(_columns(text, what, "", level_of(summary))), first)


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
    if summary["true_answers_exported"]:
        return "No ε is given, since no noise protects an answer that was stored as it is."
    if (privacy := summary["privacy"]) is None:
        return (
            "To see the ε that people had, set privacy.answer_range to the questionnaire's scale."
        )
    if summary["epsilon_withheld"]:
        return "No ε is given, since the noise that people chose seems to tell of their answers."
    return one_report_paragraph(privacy, summary["answer_type"])


def _method(summary: FitSummary) -> str:
    errors = {
        "hc3": "robust (HC3)",
        "design": "design-based (Taylor linearisation)",
        "model": "model-based",
    }[summary["variance"]]
    if summary["recommended"] in _CURVED and summary["variance"] == "hc3":
        errors = "robust (the sandwich of the scores)"
    freedom = summary["degrees_of_freedom"]
    if freedom is None:
        law = "the normal distribution"
    elif summary["variance"] == "design":
        law = "t with Bell and McCaffrey's correction for few clusters"
    else:
        law = f"t with {counted(freedom, 'degree')} of freedom"
        rows = (summary["coefficients"] | summary["contrasts"]).values()
        if any(row.get("variance_found") for row in rows):
            law += ", or Hansen's correction where few people inform an estimate"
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
    if (link := LINKS[summary["link"]]).curve:
        model = link.label
    elif summary["recommended"] in _CURVED:
        model = "Prevalence"
    fits = _CURVED.get(summary["recommended"]) or (
        "The estimates are those of least squares."
        if summary["reason"] == "same"
        else "OLS ignores the declared noise, and GLS weights each report by the inverse of its "
        "declared variance plus the inherent variance (Paule-Mandel estimate)."
    )
    flips = summary["privacy"] and summary["privacy"]["noise"] == "randomised_response"
    corrected = ", corrected for randomised response" if flips and _noisy(summary) else ""
    if design := RESPONSE_DESIGNS.get(summary["design"] or ""):
        corrected = f', corrected for {design.label}, in which 1 means "{design.one_means}"'
    if summary["weights"]:
        fits += f" Each report is {'also ' if len(fits_of(summary)) > 1 else ''}weighted by its"
        fits += f' sampling weight, "{summary["weights"]}".'
    if found := summary["disobedience"]:
        share = "an estimated share" if found["estimated"] else percent(found["share"] or 0, 6)
        fits += f" It is taken that {share} {DISOBEDIENCE[found['kind']].who}."
    if link.curve:
        fits += f" Coefficients are in {link.scale}."
    if summary["log_likelihood"] is not None:
        fits += f" The log-likelihood is {summary['log_likelihood']:,.2f}."
    units = ((summary["clusters"], "cluster", "clusters"), (summary["strata"], "stratum", "strata"))
    within = " and ".join(counted(count, *words) for count, *words in units if count)
    within = within and f" in {within}"
    return (
        f'{model} of "{summary["answer"]}", from {_reports(summary)}{within} '
        f"({summary['refused']:,} refused){corrected}. {fits} Standard errors (SE) are {errors}. "
        f"{intervals}"
    )


def _table(frame: pd.DataFrame, summary: FitSummary) -> pd.DataFrame:
    """Return the table as text. If the two fits are the same, it gives one, with its p-values."""
    text, level = frame.apply(_rounded, axis="columns"), level_of(summary)
    columns: dict[str, pd.Series] = {}
    for label, prefix in fits_of(summary).items():
        columns |= _columns(text, label, prefix, level)
    if ratio := LINKS[summary["link"]].ratio:
        ratios = frame.map(lambda value: number(value, 3)).mask(frame.isna(), NOT_AVAILABLE)
        columns[ratio.replace("_", " ").capitalize()] = ratios[ratio]
        columns["Its interval"] = _interval(ratios[f"{ratio}_low"], ratios[f"{ratio}_high"])
    if summary["reason"] == "same":
        columns["p"] = frame["p_value"].map(lambda p: _p(p).removeprefix("p ").removeprefix("= "))
    return _with_figures(pd.DataFrame(columns), "Coefficient")


def _columns(text: pd.DataFrame, label: str, prefix: str, level: str) -> dict[str, pd.Series]:
    estimate, se, low, high = (text[prefix + key] for key in ("estimate", "se", "low", "high"))
    whose = f"{label} " if prefix else ""
    return {
        f"{label} (SE)": estimate + " (" + se + ")",
        f"{whose}{level} interval": _interval(low, high),
    }


def _interval(low: pd.Series, high: pd.Series) -> pd.Series:
    return ("[" + low + ", " + high + "]").mask(low == NOT_AVAILABLE, NOT_AVAILABLE)


def _with_figures(text: pd.DataFrame, first: str) -> pd.DataFrame:
    table = text.reset_index(names=first)
    table.attrs["figures"] = range(1, table.shape[1])
    return table


def _rounded(row: pd.Series) -> pd.Series:
    """Return a coefficient's figures as text, to three digits of its standard error."""
    sizes = (row["se"], (row["high"] - row["low"]) / 4, abs(row["estimate"]))
    size = next((each for each in sizes if each > 1e-9 * row[["estimate", "high"]].abs().max()), 1)
    places = max(0, 2 - math.floor(math.log10(size)))
    return row.map(f"{{:z,.{places}f}}".format).where(row.notna(), NOT_AVAILABLE)


def _noisy(summary: FitSummary) -> bool:
    return not math.isclose(summary["ols_effective_people"], summary["people"] - summary["refused"])


def _reports(summary: FitSummary) -> str:
    return counted(summary["people"] - summary["refused"], "report")


def _p(value: float) -> str:
    if math.isnan(value):
        return NOT_AVAILABLE
    return "p < 0.001" if value < 0.001 else f"p = {number(value, 2)}"
