"""A plan's tables, with every cell as text."""

import pandas as pd

from noisegame._common import NOT_AVAILABLE, counted, number, percent
from noisegame._plan.summary import Summary

OUT_OF_REACH = "out of reach"
_LARGE = ((10**12, "trillion"), (10**9, "billion"))


def headcount(people: int | None) -> str:
    """Return a number of people, in full while its digits could matter."""
    if people is None:
        return OUT_OF_REACH
    for unit, name in _LARGE:
        if people >= unit:
            return f"{number(people / unit, 3)} {name}"
    return number(people)


def in_people(people: int) -> str:
    return counted(1, "person") if people == 1 else f"{headcount(people)} people"


def in_a_sentence(name: str) -> str:
    return name if name.isupper() else name[0].lower() + name[1:]


def sizes(summary: Summary) -> pd.DataFrame:
    """Return what strategic people give, at each size that a designer might choose."""
    surveys = {
        "The pilot": summary["pilot"],
        "The usual rule": summary["usual_rule"],
        "This plan": summary["planned"],
    }
    if summary["compared"] not in surveys.values():
        surveys["As in data.people"] = summary["compared"]
    rows = [
        {
            "Survey": name,
            "People": headcount(survey["people"]),
            "Share kept": percent(survey["mean_kept"]),
            "Standard error": number(survey["standard_error"]),
            "Margin of error": number(survey["margin"], 3),
        }
        | ({"Power": percent(survey["power"])} if summary["goal"]["effect"] else {})
        for name, survey in surveys.items()
        if survey
    ]
    return _table(rows)


def policies(summary: Summary) -> pd.DataFrame:
    """Return the policies in their rank."""
    compared = headcount(summary["compared"]["people"])
    return _table(
        [
            {
                "Policy": row["policy"],
                "People needed": headcount(row["people_needed"]),
                "Privacy cost": times(row["privacy_cost_ratio"]),
                "Leave": percent(row["opted_out_share"]),
                f"Error with {compared}": number(row["standard_error"]),
                "Basis": row["basis"],
            }
            for row in summary["policies"]
        ]
    )


def times(ratio: float | None) -> str:
    return NOT_AVAILABLE if ratio is None else f"{number(ratio, 3)}×"


def policy_keys(summary: Summary) -> list[tuple[str, str]]:
    """Return each policy's name, and the options that make `run` or `study` play it."""
    own = next(row["settings"] for row in summary["policies"] if row["policy"] == summary["policy"])
    options = {
        row["policy"]: " ".join(
            f"--set {key}={value}"
            for key, value in (dict.fromkeys(own, "") | row["settings"]).items()
        )
        for row in summary["policies"]
    }
    return [(name, text) for name, text in options.items() if name != summary["policy"]]


def sensitivity(summary: Summary) -> pd.DataFrame:
    """Return the people needed, with a row for each exponent and a column for each share kept."""
    rows: dict[float | None, dict[str, str]] = {}
    for cell in summary["sensitivity"]:
        exponent, basis = cell["exponent"], cell["basis"]
        name = "as in the scenario" if exponent is None else f"{exponent:g}"
        text = NOT_AVAILABLE if basis == "undefined" else headcount(cell["people_needed"])
        if basis in ("uncertified", "unsettled"):
            text += f" ({basis})"
        row = rows.setdefault(exponent, {"Cost exponent": name})
        row[f"{percent(cell['mean_kept'], 3)} kept"] = f"* {text}" if cell["assumed"] else text
    return _table(list(rows.values()))


def _table(rows: list[dict[str, str]]) -> pd.DataFrame:
    frame = pd.DataFrame(rows)
    frame.attrs["figures"] = list(range(1, frame.shape[1]))  # see `holds_figures`
    return frame
