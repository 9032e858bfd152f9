"""The XLSForm, for ODK and KoboToolbox.

No field can be marked "do not store", but one that is not relevant is left out of a submission.
So a trigger on the answer draws the report, and a required confirmation then makes the answer
irrelevant and blanks it. The coin and the noise are never in a field.
"""

import hashlib
import io
import math
import re
from collections.abc import Iterator

from openpyxl import Workbook
from openpyxl.styles import Alignment, Font

from noisegame._questionnaire.question import Question, plain
from noisegame._questionnaire.wording import Wording

Row = dict[str, str]

_COLUMNS = {
    "survey": (
        *("type", "name", "label", "hint", "required", "relevant"),
        *("constraint", "constraint_message", "calculation", "trigger"),
    ),
    "choices": ("list_name", "name", "label"),
    "settings": ("form_title", "form_id", "version"),
}
_SHOWN = ("label", "hint", "constraint_message")
# Where text would become a reference, a lookup, a link, a tag or an entity.
_BEFORE_MARKUP = re.compile(r"\$(?=\{)|instance(?=\s*\()|\](?=\()|[<&](?=[\w/!#])")
_WORD_JOINER = "\u2060"  # which cannot be seen


def xlsform(question: Question, wording: Wording) -> bytes:
    """Return the workbook."""
    sheets = {"survey": [*_survey(question, wording)], "choices": [*_choices(question, wording)]}
    version = hashlib.sha256(repr(sheets).encode()).hexdigest()[:10]
    name = question.name
    sheets["settings"] = [{"form_title": name, "form_id": name, "version": f"v{version}"}]
    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for column, heading in enumerate(_COLUMNS[title], 1):
            top = sheet.cell(1, column, heading)
            top.font = Font(bold=True)
            sheet.column_dimensions[top.column_letter].width = 45 if heading in _SHOWN else 25
            for line, row in enumerate(rows, 2):
                if text := row.get(heading):
                    cell = sheet.cell(line, column, as_label(text) if heading in _SHOWN else text)
                    cell.data_type, cell.quotePrefix = "s", True  # never a formula, even if edited
                    cell.alignment = Alignment(wrap_text=True, vertical="top")
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def as_label(text: str) -> str:
    """Return text that a form shows as it is, though its labels are templates in Markdown."""
    text = re.sub(r"\\(?=[\\*_#])|^#", r"\\\g<0>", text, flags=re.MULTILINE)
    for mark in "*_":
        if text.count(mark) > 1:  # it takes two to emphasise
            text = text.replace(mark, f"\\{mark}")
    return _BEFORE_MARKUP.sub(rf"\g<0>{_WORD_JOINER}", text)


def _survey(question: Question, wording: Wording) -> Iterator[Row]:
    name, said = question.name, wording.said
    answer, confirm = _field(question.private_name), _field(f"{name}_confirm")
    yield {"type": "note", "name": f"{name}_intro", "label": " ".join(wording.explanation)}
    shown, level = [], None
    if question.chosen:
        yield from _pick(question, wording)
        picked = _field(f"{name}_picked")
        shown, level = [f"{picked} != ''"], f"number({picked})"
    asked = {
        "name": question.private_name,
        "label": wording.question,
        "relevant": " and ".join([*shown, f"{confirm} != 'OK'"]),
        "calculation": "''",
        "trigger": confirm,
    }
    if question.yes_no:
        yield asked | {"type": f"select_one {name}_answers", "hint": said["skip"]}
        valid, report = f"{answer} != ''", _flipped(question, answer, level)
    else:
        low, high = map(plain, question.answer_range)
        yield asked | {
            "type": "decimal",
            "hint": f"{said['range']} {said['skip']}",
            "constraint": f". >= {low} and . <= {high}",
            "constraint_message": said["range"],
        }
        # A web form keeps a value that breaks its constraint, and the noise would not hide it.
        valid = f"{answer} != '' and {answer} >= {low} and {answer} <= {high}"
        report = _noisy(question, answer, level)
    yield {
        "type": "calculate",
        "name": name,
        # The confirmation blanks the answer and keeps the report. A respondent blanks both.
        "calculation": f"if({confirm} = 'OK', {_field(name)}, if({valid}, {report}, ''))",
        "trigger": answer,
    }
    yield {
        "type": "acknowledge",
        "name": f"{name}_confirm",
        "label": said["confirm"],
        "hint": said["confirm_hint"],
        "required": "yes",
        "relevant": " and ".join(shown),
    }


def _pick(question: Question, wording: Wording) -> Iterator[Row]:
    """Ask for a level, and hold it from the moment that the question can be seen."""
    name, said = question.name, wording.said
    level, picked = _field(question.level_name), _field(f"{name}_picked")
    yield {
        "type": f"select_one {name}_levels",
        "name": question.level_name,
        "label": said["pick"],
        "hint": said["pick_hint"],
        "required": "yes",
        "constraint": f"{picked} = '' or . = {picked}",
        "constraint_message": said["pick_kept"],
    }
    yield {
        "type": "acknowledge",
        "name": f"{name}_ready",
        "label": said["ready"],
        "hint": said["pick_kept"],
        "required": "yes",
        "relevant": f"{level} != ''",
    }
    yield {
        "type": "calculate",
        "name": f"{name}_picked",
        "calculation": f"if({picked} = '', {level}, {picked})",
        "trigger": _field(f"{name}_ready"),
    }


def _flipped(question: Question, answer: str, level: str | None) -> str:
    flips = question.levels[0].flips
    assert flips is not None
    false_yes, false_no = (level or plain(float(c)) for c in (flips.false_yes, flips.false_no))
    return f"if(random() < if({answer} = '1', 1 - {false_no}, {false_yes}), 1, 0)"


def _noisy(question: Question, answer: str, level: str | None) -> str:
    sd = level or plain(question.settings[0])
    # Laplace noise is the difference of two exponentials.
    total = f"{answer} + {sd} * {math.sqrt(0.5)} * (log(1 - random()) - log(1 - random()))"
    unit = 10 ** abs(question.decimals)
    there, back = ("*", "div") if question.decimals > 0 else ("div", "*")
    rounded = f"round(({total}) {there} {unit}) {back} {unit}"
    return f"if({sd} = 0, {answer}, {rounded})" if 0 in question.settings else rounded


def _choices(question: Question, wording: Wording) -> Iterator[Row]:
    answers = {"1": wording.said["yes"], "0": wording.said["no"]} if question.yes_no else {}
    for kind, labels in {"answers": answers, "levels": wording.levels}.items():
        for value, label in labels.items():
            yield {"list_name": f"{question.name}_{kind}", "name": value, "label": label}


def _field(name: str) -> str:
    return f"${{{name}}}"
