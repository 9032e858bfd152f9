"""What a respondent reads. A designer can replace each sentence, by its name."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

from noisegame._common import InputError
from noisegame._questionnaire.question import Question, plain
from noisegame._survey import FixedNoise

SENTENCES = {
    "opening": "The next question is private. This device uses chance to hide your answer.",
    "flipped": (
        "About {flips} times in 100, it swaps your answer before sending it. Yes becomes no, and "
        "no becomes yes."
    ),
    "forced": (
        "About {yeses} times in 100, it sends yes, no matter what you said. About {noes} times in "
        "100, it sends no. The rest of the time, it sends what you said."
    ),
    "added": (
        "It moves your number up or down by a random amount before sending it. Half of the time, "
        "it moves it by more than {change}."
    ),
    "hidden": "We are not told what it did. So we cannot be sure what you said.",
    "not_hidden": "If it sends “{sent}”, we will know that this is what you said.",
    "opening_flipped": (
        "The next question is private. To hide your answer, this device can swap it by chance "
        "before sending it. Yes becomes no, and no becomes yes. We are not told if it did."
    ),
    "opening_added": (
        "The next question is private. To hide your answer, this device can move it up or down by "
        "a random amount before sending it. We are not told by how much."
    ),
    "closing": "We can still learn about the whole group, so please tell the truth.",
    "pick": "How much do you want your answer hidden?",
    "pick_hint": "More hiding is safer for you. Less helps the study more. We will see your pick.",
    "level_none": "Do not hide it. Send my answer as it is.",
    "level_flipped": "Swap it about {flips} times in 100.",
    "level_added": "Move it by more than {change}, half of the time.",
    "ready": "Keep my pick, and show the question.",
    "pick_kept": "You cannot change your pick once you have seen the question.",
    "yes": "Yes",
    "no": "No",
    "range": "Give a number from {low} to {high}.",
    "skip": "You may leave this question blank.",
    "clear": "Clear my answer",
    "confirm": "I am done. Wipe my answer from this form.",
    "confirm_hint": "To change your answer, go back before you tick this.",
    "no_script": "This question needs JavaScript. Without it, no answer is sent.",
    "preview": "Preview. A form would send:",
}
NO_QUESTION = "(Your question goes here.)"
_LONGEST = 2000
_UNWRITABLE = re.compile("[\0-\x08\x0b-\x1f\x7f\ud800-\udfff\ufffe\uffff]")  # in XML


@dataclass(frozen=True)
class Wording:
    """The sentences of one question, with their figures filled in."""

    question: str
    explanation: list[str]
    levels: dict[str, str]  # each label, by the value that is stored
    said: dict[str, str]  # every sentence by name

    @classmethod
    def of(cls, question: Question, asked: str | None, own: Mapping[str, str]) -> "Wording":
        """Put the designer's `own` sentences in place of the built-in ones."""
        for name in sorted(own.keys() - SENTENCES.keys()):
            raise InputError(
                f'questionnaire.words has no sentence "{name}". '
                f"Choose from: {', '.join(SENTENCES)}."
            )
        for key, text in {"question": asked, **{f"words.{k}": v for k, v in own.items()}}.items():
            _check(key, NO_QUESTION if text is None else text)
        sentences, first = {**SENTENCES, **own}, question.levels[0]
        low, high = map(plain, question.answer_range)
        figures = {"low": low, "high": high} | _figures(first)
        if flips := first.flips:
            figures["sent"] = sentences["no" if flips.false_yes else "yes"]
        said = {name: _filled(text, figures) for name, text in sentences.items()}
        kind, levels = "flipped" if question.yes_no else "added", {}
        if question.chosen:
            names = [f"opening_{kind}", "closing"]
            for value, level in zip(question.settings, question.levels, strict=True):
                label = sentences[f"level_{kind}" if value else "level_none"]
                levels[plain(value)] = _filled(label, figures | _figures(level))
        else:
            how = kind if question.setting_name in first.stated else "forced"
            hidden = "hidden" if math.isfinite(question.epsilon(first)) else "not_hidden"
            names = ["opening", how, hidden, "closing"]
        for label in filter(re.compile(r"[\d.,\s]+").fullmatch, levels.values()):
            raise InputError(
                f'A level would read only "{label}", which an export cannot tell from its setting. '
                "Say what it means, in questionnaire.words."
            )
        for choices in ([*levels.values()], [said["yes"], said["no"]]):
            for twice in (label for label in choices if choices.count(label) > 1):
                raise InputError(
                    f'Two choices would both read "{twice}". Give them different words in '
                    "questionnaire.words, keeping a level's {flips} or {change}, or set the levels "
                    "further apart."
                )
        return cls(asked or NO_QUESTION, [said[name] for name in names], levels, said)


def _check(key: str, text: str) -> None:
    if not text.strip() or len(text) > _LONGEST:
        raise InputError(f"questionnaire.{key} must have from 1 to {_LONGEST:,} characters.")
    if found := _UNWRITABLE.search(text):
        raise InputError(
            f"questionnaire.{key} has the control character U+{ord(found[0]):04X}, which a form "
            "cannot hold. Remove it. A backslash between double quotes can make one."
        )


def _figures(level: FixedNoise) -> dict[str, str]:
    if (flips := level.flips) is None:
        median = level.stated["noise_sd"] / math.sqrt(2) * math.log(2)
        return {"change": plain(median, 2)}
    yeses, noes = (plain(100 * float(chance), 2) for chance in (flips.false_yes, flips.false_no))
    return {"flips": yeses, "yeses": yeses, "noes": noes}


def _filled(text: str, figures: Mapping[str, str]) -> str:
    """Fill in the figures. Any other braces are the designer's text."""
    return re.sub(r"\{(\w+)\}", lambda found: figures.get(found[1], found[0]), text)
