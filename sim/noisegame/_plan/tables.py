"""A plan's tables, with every cell as text. A figure that rests on guesses has two digits."""

import json
import shlex
from decimal import ROUND_FLOOR, Context

import pandas as pd

from noisegame._common import NOT_AVAILABLE, counted, number, percent
from noisegame._plan.curve import APPROXIMATE, UNCERTIFIED, UNSETTLED
from noisegame._plan.designs import (
    AS_FIELDED,
    CHOSEN,
    CHOSEN_PAID,
    HONEST,
    QUESTIONNAIRE,
    DesignRow,
)
from noisegame._plan.money import Cheapest
from noisegame._plan.policies import Keys, PolicyRow
from noisegame._plan.sensitivity import UNDEFINED, Range
from noisegame._plan.summary import PlanSummary
from noisegame._privacy import NOISES
from noisegame._survey import ESTIMATOR

OUT_OF_REACH = "out of reach"
_LARGE = ((10**12, "trillion"), (10**9, "billion"), (10**6, "million"))
_TITLES = {
    HONEST: "No noise",
    QUESTIONNAIRE: "The questionnaire",
    AS_FIELDED: "As fielded",
    CHOSEN: "Chosen noise",
    CHOSEN_PAID: "Chosen noise, paid",
}


def headcount(people: int | None) -> str:
    """Return a number of people, in full while its digits could matter."""
    return roughly(people, 3) if people is None or people >= 10**9 else number(people)


def roughly(value: float | None, digits: int = 2) -> str:
    """Return a number of people or a sum of money to a few digits."""
    if value is None:
        return OUT_OF_REACH
    rounded = float(f"{value:.{digits}g}")
    for unit, name in _LARGE:
        if rounded >= unit:
            return f"{rounded / unit:,g} {name}"
    return f"{rounded:,.10g}"


def span(ends: Range | None) -> str:
    if ends is None:
        return ""
    low, high = map(roughly, ends)
    if low == high:  # a narrow range is still a range
        low, high = (roughly(end, 3) for end in ends)
    return low if low == high else f"{low} to {high}"


def at_least(ends: Range | None) -> str:
    if ends is None:
        return ""
    return OUT_OF_REACH if ends[0] is None else f"at least {rounded(ends[0], ROUND_FLOOR)}"


def rounded(limit: float, direction: str) -> str:
    """Return a limit to two digits, rounded so that it still holds."""
    return roughly(float(Context(2, direction).create_decimal(limit)))


def in_people(people: int) -> str:
    return counted(1, "person") if people == 1 else f"{headcount(people)} people"


def in_a_sentence(name: str) -> str:
    return name if name.split()[0].isupper() else name[0].lower() + name[1:]


def times(ratio: float | None) -> str:
    return NOT_AVAILABLE if ratio is None else f"{roughly(ratio)}×"


def title_of(row: DesignRow) -> str:
    return _TITLES.get(row["design"]) or f"Fixed {NOISES[str(row['noise'])].label}"


def size_of(row: DesignRow, people: int | None) -> str:
    return f"about {roughly(people)}" if row["guessed"] and people else headcount(people)


def noise_of(row: DesignRow) -> str:
    """Return what the questionnaire is set to, or what the median person chooses."""
    if chances := chances_of(row):
        return ", ".join(filter(None, [(row["questionnaire"] or {}).get("design"), chances]))
    if row["flip_chance"] is not None:
        return f"flip {percent(row['flip_chance'], _digits(row))}"
    if row["noise_sd"] is not None:
        return f"sd {number(row['noise_sd'], _digits(row))}"
    if row["design"] == HONEST:
        return "none"
    if row["design"] == AS_FIELDED:
        return "the pilot's"
    return "most leave" if row["people_needed"] else NOT_AVAILABLE


def chances_of(row: DesignRow) -> str:
    """Return the keys and values of a design that is more than one flip chance, or else nothing."""
    stated = row["questionnaire"] or {}
    plain = ("design", "flip_chance", "noise_sd")
    return ", ".join(f"{k} = {value:.3g}" for k, value in stated.items() if k not in plain)


def _digits(row: DesignRow, if_known: int = 3) -> int:
    return 2 if row["guessed"] else if_known


def _epsilon_of(row: DesignRow) -> str:
    return "∞" if row["epsilon"] is None else roughly(row["epsilon"], _digits(row, 4))


def designs(summary: PlanSummary) -> pd.DataFrame:
    """Return the designs, leaving out any column that would say nothing."""
    rows = summary["designs"]
    invited = any(row["invitations_needed"] != row["people_needed"] for row in rows)
    private = any(row["epsilon"] is not None for row in rows)
    inexact = any(row["delta"] for row in rows)
    cells = [
        {
            "Design": title_of(row),
            "People": size_of(row, row["people_needed"]),
            "Invitations": size_of(row, row["invitations_needed"]) if invited else "",
            "Cost": roughly(cost, _digits(row)) if (cost := row["total_cost"]) else "",
            "ε": _epsilon_of(row) if private else "",
            "δ": f"{row['delta']:g}" if row["delta"] else "0" if inexact and row["epsilon"] else "",
            "Noise": noise_of(row),
            "True need": at_least(row["pilot_range"]),
            "Other guesses": span(row["guess_range"]),
        }
        for row in rows
    ]
    return _table(cells, words=("Noise",))


def deliveries(summary: PlanSummary, people: int | None) -> pd.DataFrame:
    """Return what each design delivers among so many people, or else at its own size."""
    rows = [
        {
            "Design": title_of(row),
            "People": headcount(people) if people else size_of(row, row["people_needed"]),
            "Bias": number(row["bias"], _digits(row)),
            "True coverage": percent(row["coverage"]),
            "Power": percent(row["power"]) if summary["goal"]["effect"] else "",
            "Margin": ""
            if summary["goal"]["effect"]
            else f"±{number(row['margin'], _digits(row))}",
        }
        for row in summary["designs"]
        if people or row["people_needed"]
    ]
    return _table(rows)


def sizes(summary: PlanSummary) -> pd.DataFrame:
    """Return what people who choose their noise give, at each size that a designer might pick."""
    surveys = {
        "The pilot's size" if summary["pilot_range"] else "The starting size": summary["pilot"],
        "By the usual rule": summary["usual_rule"],
        "As planned": summary["planned"],
    }
    if summary["compared"] not in surveys.values():
        surveys["As in data.people"] = summary["compared"]
    rows = [
        {
            "Survey": name,
            "People": headcount(survey["people"]),
            "Share kept": percent(survey["mean_kept"]),
            "Standard error": number(survey["standard_error"], 3),
            "Margin of error": number(survey["margin"], 3),
            "Power": percent(survey["power"]) if summary["goal"]["effect"] else "",
        }
        for name, survey in surveys.items()
        if survey
    ]
    return _table(rows)


def prices(cheapest: Cheapest) -> pd.DataFrame:
    """Return the cheapest plan at each honest price, and how the planned pay would fare there."""
    pay = roughly(cheapest["pay"], 3)
    rows = [
        {
            "Honest price": f"{row['honest_price']:,g}",
            "Cheapest pay": roughly(row["pay"], 3),
            "People": roughly(row["people_needed"]),
            "At most": roughly(row["people_needed_at_most"]),
            "Total": roughly(row["total"]),
            f"People at a pay of {pay}": roughly(row["people_needed_at_planned_pay"]),
            "At most, then": roughly(row["people_needed_at_most_at_planned_pay"]),
        }
        for row in cheapest["by_honest_price"]
    ]
    return _table(rows)


def policies(summary: PlanSummary) -> pd.DataFrame:
    """Return the policies in their rank, and then the assumptions."""
    rows = [
        {
            "Policy": row["policy"],
            "People": roughly(row["people_needed"]),
            "Privacy cost": times(row["compared_privacy_cost_ratio"]),
            "Note": "; ".join(filter(None, [_leaving(row), _doubt(row["basis"])])),
        }
        for row in summary["policies"]
    ]
    return _table(rows, words=("Note",))


def _leaving(row: PolicyRow) -> str:
    if not row["adoptable"]:
        return "an assumption, which nobody can decree"
    leave = row["voluntary_opted_out_share"]
    if not leave:
        return f"{percent(row['opted_out_share'])} leave" if row["opted_out_share"] else ""
    if row["voluntary_power"] is not None:
        return (
            f"if voluntary, {percent(leave)} leave and power is {percent(row['voluntary_power'])}"
        )
    if row["voluntary_margin"] is not None:
        return f"if voluntary, {percent(leave)} leave: ±{roughly(row['voluntary_margin'])}"
    if row["settings"].get(ESTIMATOR, "gls") == "gls":
        return f"if voluntary, {percent(leave)} leave: no estimate"
    return f"{percent(leave)} would rather leave"


def _doubt(basis: str) -> str:
    return {APPROXIMATE: basis, UNSETTLED: basis, UNCERTIFIED: "unproven"}.get(basis, "")


def options(keys: Keys, people: int | None) -> str:
    """Return the options that make `run` or `study` play a row."""
    keys = keys | ({"data.people": people} if people else {})
    return " ".join(f"--set {shlex.quote(f'{key}={_typed(value)}')}" for key, value in keys.items())


def _typed(value: object) -> str:
    if isinstance(value, dict):
        pairs = (f"{json.dumps(name, ensure_ascii=False)}={each}" for name, each in value.items())
        return f"{{{', '.join(pairs)}}}"
    return "" if value is None else str(value)


def sensitivity(summary: PlanSummary) -> pd.DataFrame:
    """Return the people needed, with a row for each exponent and a column for each share kept."""
    rows: dict[float | None, dict[str, str]] = {}
    for cell in summary["sensitivity"]:
        exponent, basis = cell["exponent"], cell["basis"]
        name = "as in the scenario" if exponent is None else f"{exponent:g}"
        text = NOT_AVAILABLE if basis == UNDEFINED else roughly(cell["people_needed"])
        if basis in (UNCERTIFIED, UNSETTLED):
            text += f" ({_doubt(basis)})"
        row = rows.setdefault(exponent, {"Cost exponent": name})
        row[f"{percent(cell['mean_kept'], 3)} kept"] = f"* {text}" if cell["assumed"] else text
    return _table(list(rows.values()))


def _table(rows: list[dict[str, str]], words: tuple[str, ...] = ()) -> pd.DataFrame:
    frame = pd.DataFrame(rows)
    frame = frame.loc[:, (frame != "").any()]
    figures = [place for place, name in enumerate(frame) if place and name not in words]
    frame.attrs["figures"] = figures  # see `holds_figures`
    return frame
