"""The fields of the planning page: when each is asked, and how what is typed in it is read."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from noisegame._common import InputError, percent, written_number
from noisegame._privacy import DISOBEDIENCE, RESPONSE_DESIGNS, UNNAMED_DESIGNS

Typed = Mapping[str, str]  # by the field's name, which is its scenario key where it has one

PREVALENCE, SD = "data.assumed.prevalence", "data.assumed.sd"
TREATED, EPSILON, QUESTION = (
    "data.assumed.treated_share",
    "privacy.max_epsilon",
    "questionnaire.question",
)
DESIGNS = {design.name: design for design in (UNNAMED_DESIGNS[0], *RESPONSE_DESIGNS.values())}
_LARGEST = 1e15
MOST_TYPED = 2000  # characters in a field
EXAMPLE = {PREVALENCE: "20%", EPSILON: "ln(3)", "goal.margin": "2%"}


def _in_units(text: str) -> float:
    if "%" in text:
        raise InputError(f'takes no % sign, as "{text}" has two readings. Write the number itself')
    return _number(text)


def _number(text: str) -> float:
    try:
        value = written_number(text)
    except InputError as error:
        raise InputError(f"is unclear: {error}") from None
    if value is None:
        raise InputError(
            "must be one number, with no unit and no mark for thousands, such as 0.25, 0,25 or 1/4"
        )
    if value and not 1 / _LARGEST <= abs(value) <= _LARGEST:
        raise InputError(f"is too {'large' if abs(value) > 1 else 'small'} to plan with")
    return value


def _positive(text: str) -> float:
    if (value := _in_units(text)) <= 0:
        raise InputError("must be above 0")
    return value


def _epsilon(text: str) -> float:
    if not (found := re.fullmatch(r"(?i)ln\s*\(?([^()]+)\)?", text)):
        return _positive(text)
    if (odds := _positive(found[1])) <= 1:
        raise InputError("must be above 0, so the number after ln must be above 1")
    return math.log(odds)


def _change(text: str) -> float:
    """Read a part of the whole, with a sign. A bare 1 may be 1% or all, and a bare 2 a slip."""
    value = _number(text)
    if 1 <= abs(value) <= 100 and not re.search("[%/]", text):
        everyone = ", or 100% for all" if value == 1 else ""
        raise InputError(
            f"is unclear without a % sign. Write {value:g}% or {value / 100:g}{everyone}"
        )
    return value


def _share(*, none: bool = False, everyone: bool = False) -> Callable[[str], float]:
    def read(text: str) -> float:
        value = _change(text)
        if not (0 < value < 1 or (none and value == 0) or (everyone and value == 1)):
            least, most = "at least" if none else "above", "at most" if everyone else "below"
            raise InputError(f"must be {least} 0% and {most} 100%")
        return value

    return read


@dataclass(frozen=True)
class Field:
    """A choice if it has `choices`, a number if it has `read`, and otherwise free text."""

    name: str
    label: str
    help: str = ""
    read: Callable[[str], float] | None = None  # its refusal follows the label
    choices: Mapping[str, str] = field(default_factory=dict)
    start: str = ""  # what it holds at first. A choice starts at its first.

    def text_in(self, typed: Typed) -> str:
        text = typed.get(self.name, self.start).strip()
        return text if text in self.choices or not self.choices else next(iter(self.choices))

    def value_of(self, text: str) -> float | str:
        if self.read is None:
            return text
        try:
            return self.read(text.removeprefix("±") if self.name == "goal.margin" else text)
        except InputError as error:
            raise InputError(f"{self.label} {error}.") from None

    def shown(self, value: float) -> str:
        plain = self.read in (_in_units, _positive, _epsilon)
        return f"{value:.6g}" if plain else percent(value, 6)


_ANSWER = Field("answer", "The answer is", choices={"yes_no": "Yes or no", "number": "A number"})
_GROUPS = Field("groups", "Groups", choices={"one": "One", "two": "Control and treated"})
_PRIVACY = Field(
    "noise",
    "The noise follows from",
    choices={"promise": "A promise", "design": "A design", "none": "No noise"},
)
_DESIGN = Field(
    "questionnaire.design",
    "Design",
    choices={
        name: design.label.removeprefix("the ").capitalize() for name, design in DESIGNS.items()
    },
)
_HOW_ASKED = {
    "flip": "The respondent’s device sometimes sends the opposite of their answer.",
    "warner": "A private draw picks the statement or its opposite, and people say if it is true.",
    "crosswise": "People say if both or neither of two statements hold. One is harmless.",
    "triangular": "People say if at least one of two statements holds. One is harmless.",
    "unrelated": "A private draw picks the sensitive question or a harmless one.",
    "forced": "A private draw sometimes sets the answer to yes or to no, whatever the truth.",
}
_GOAL = Field("aim", "The aim is to", choices={"margin": "Estimate", "effect": "Test"})
_SIDES = Field("goal.sides", "Sides", choices={"2": "Two-sided", "1": "One-sided"})
_DISOBEDIENCE = Field(
    "violations.disobedience",
    "Disobedience",
    choices={"": "Everyone follows the instructions"}
    | {name: f"A share {kind.who}" for name, kind in DISOBEDIENCE.items()},
)


def sections(typed: Typed) -> dict[str, list[Field]]:
    """Return the fields that the choices so far call for, under their headings."""
    yes_no, two = _ANSWER.text_in(typed) == "yes_no", _GROUPS.text_in(typed) == "two"
    noise = _PRIVACY.text_in(typed)
    return {
        "The question": [*_of_the_question(yes_no, two)],
        "Privacy": [_PRIVACY, *_of_the_noise(typed, yes_no, noise)],
        "The goal": [_GOAL, *_of_the_goal(_GOAL.text_in(typed) == "margin", yes_no, two), _SIDES],
        "In the field": [*_of_the_field(typed, yes_no, noise)],
    }


def _of_the_question(yes_no: bool, two: bool) -> Iterator[Field]:
    yield from (_ANSWER, _GROUPS)
    if yes_no:
        who = "the control group" if two else "people"
        help = f"Your best guess of the share of {who} whose true answer is yes."
        yield Field(PREVALENCE, "Prevalence", help, _share())
    else:
        help = f"Your best guess for the true answers{' within a group' if two else ''}."
        yield Field(SD, "Standard deviation", help, _positive)
    if two:
        yield Field(TREATED, "Share treated", "The rest are the control.", _share(), start="50%")
    yield Field(
        QUESTION, "Wording", "As respondents will read it. Only the questionnaire needs it."
    )


def _of_the_noise(typed: Typed, yes_no: bool, noise: str) -> Iterator[Field]:
    if noise == "promise":
        help = (
            "Smaller is more private. At ln(3), about 1.1, no report is over 3 times as likely "
            "for one true answer as for another."
        )
        yield Field(EPSILON, "Promise ε", help, _epsilon)
    elif noise == "design" and yes_no:
        yield replace(_DESIGN, help=_HOW_ASKED.get(_DESIGN.text_in(typed), ""))
        for key, event in DESIGNS[_DESIGN.text_in(typed)].keys.items():
            label = "Chance of flipping" if key == "flip_chance" else f"Chance {key}"
            read = _share(none=True, everyone=True)
            yield Field(f"questionnaire.{key}", label, f"The chance that {event}.", read)
    elif noise == "design":
        help = "The standard deviation of the Laplace noise that is added to each answer."
        yield Field("questionnaire.noise_sd", "Noise", help, _positive)
    if not yes_no and noise != "none":
        help = "The lowest that the question allows, not the lowest that you expect."
        yield Field("lowest", "Lowest answer", help, _in_units)
        yield Field(
            "highest", "Highest answer", "A wider range takes more noise to hide.", _in_units
        )


def _of_the_goal(margin: bool, yes_no: bool, two: bool) -> Iterator[Field]:
    units = "in points, such as 2%" if yes_no else "in the answer’s units"
    if margin:
        alike = ", if both have that prevalence" if yes_no else ""
        help = f"On the groups’ difference{alike}," if two else "Plus or minus,"
        yield Field(
            "goal.margin", "Margin of error", f"{help} {units}.", _share() if yes_no else _positive
        )
        yield Field("confidence", "Confidence", "Of the interval.", _share(), start="95%")
        return
    if yes_no and not two:
        help = "The prevalence that the test should rule out."
        yield Field("null", "Tell it from", help, _share(none=True, everyone=True))
    else:
        help = "Treated less control" if two else "The mean less the value tested"
        yield Field(
            "goal.effect", "Effect to detect", f"{help}, {units}.", _change if yes_no else _in_units
        )
    yield Field("goal.power", "Power", "The chance of detecting it.", _share(), start="80%")
    help = "The chance of a false alarm."
    yield Field("goal.alpha", "Significance level", help, _share(), start="5%")


def _of_the_field(typed: Typed, yes_no: bool, noise: str) -> Iterator[Field]:
    help = "The share of those invited who answer."
    yield Field("design.response_rate", "Response rate", help, _share(everyone=True), start="100%")
    help = "It multiplies the whole variance. A simple random sample has 1."
    yield Field("design.design_effect", "Design effect", help, _positive, start="1")
    if not yes_no:
        return
    any_share = _share(none=True, everyone=True)
    help = "The share of those with the trait who deny it when asked with no noise."
    yield Field("violations.direct_denial", "Denial", help, any_share, start="0%")
    if noise != "none":
        yield _DISOBEDIENCE
        if _DISOBEDIENCE.text_in(typed):
            yield Field(
                "violations.disobeying_share", "Share who disobey", "Your guess.", any_share
            )
