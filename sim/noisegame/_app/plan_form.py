"""From what is typed on the planning page to a scenario's keys, or to each field's refusal."""

from collections.abc import Iterator
from typing import Any

from noisegame._app.chart import Props
from noisegame._app.plan_fields import DESIGNS, PREVALENCE, SD, TREATED, Field, Typed, sections
from noisegame._app.wording import Term, in_page_words
from noisegame._common import InputError, percent, printable
from noisegame._privacy import RESPONSE_DESIGNS, ResponseDesign

NAME = "survey"  # of the scenario, and so of its files
_DIGITS = 12  # so that a difference of two typed numbers has no stray last digit


class PlanForm:
    """Only the fields that are shown are read, so nothing hidden reaches the plan."""

    def __init__(self, typed: Typed) -> None:
        self._typed, self._sections = typed, sections(typed)
        self.fields = {each.name: each for fields in self._sections.values() for each in fields}
        self.values: dict[str, Any] = {}
        self.refusals: dict[str, str] = {}  # by field, or under "" if no field is to blame
        self.blank: list[str] = []
        for name, field in self.fields.items():
            try:
                if text := field.text_in(typed):
                    self.values[name] = field.value_of(text)
                elif field.read:
                    self.blank.append(name)
            except InputError as error:
                self.refusals[name] = printable(error)
        for name, reason in self._conflicts():
            self.refusals[name] = f"{self.fields[name].label} {reason}."

    @property
    def design(self) -> ResponseDesign | None:
        return DESIGNS.get(self.values.get("questionnaire.design", ""))

    def keys(self) -> dict[str, object]:
        """Return the scenario of a form with no blank and no refusal."""
        values = self.values
        keys = {name: value for name, value in values.items() if "." in name}
        keys["goal.coefficient"] = "treated" if TREATED in values else "Intercept"
        keys["goal.sides"] = int(values["goal.sides"])
        if "confidence" in values:
            keys["goal.alpha"] = round(1 - values["confidence"], _DIGITS)
        if "null" in values:
            keys["goal.effect"] = round(values[PREVALENCE] - values["null"], _DIGITS)
        if "lowest" in values:
            keys["privacy.answer_range"] = [values["lowest"], values["highest"]]
        if self.design and self.design.name not in RESPONSE_DESIGNS:
            del keys["questionnaire.design"]
        return keys

    def refuse(self, error: InputError) -> None:
        """Put a scenario's own refusal beside the first field that it names."""
        named = [name for name in self.fields if "." in name and name in str(error)]
        self.refusals[min(named, key=str(error).index, default="")] = self.worded(str(error))

    def worded(self, message: str) -> str:
        terms = {name: Term(field.label) for name, field in self.fields.items()}
        return in_page_words(message, terms, NAME)

    def props(self) -> list[tuple[str, list[Props]]]:
        return [(title, [*map(self._props_of, each)]) for title, each in self._sections.items()]

    def _props_of(self, field: Field) -> Props:
        value = self.values.get(field.name)
        reading = field.shown(value) if isinstance(value, float) else ""
        return {
            "name": field.name,
            "label": field.label,
            "help": field.help,
            "choices": list(field.choices.items()),
            "numeric": field.read is not None,
            "start": field.text_in({}),
            "reading": "" if reading == field.text_in(self._typed) else reading,
            "refusal": self.refusals.get(field.name, ""),
        }

    def _conflicts(self) -> Iterator[tuple[str, str]]:
        """Yield each field that cannot stand beside the others, with what follows its label."""
        values = self.values

        def given(*names: str) -> bool:
            return all(name in values for name in names)

        if given("lowest", "highest"):
            if (width := values["highest"] - values["lowest"]) <= 0:
                yield "highest", "must be above Lowest answer"
            elif values.get(SD, 0) > width / 2:
                yield SD, f"is at most {width / 2:g}, half the way from Lowest to Highest answer"
            elif abs(values.get("goal.effect", 0)) > width:
                yield "goal.effect", f"is at most {width:g}, the way from Lowest to Highest answer"
        if values.get("goal.effect") == 0:
            yield "goal.effect", "cannot be 0. Give the smallest that matters"
        elif given(PREVALENCE, "goal.effect"):
            treated = values[PREVALENCE] + values["goal.effect"]
            if not 0 <= treated <= 1:
                found = f"would give the treated a prevalence of {percent(treated, 6)}"
                yield "goal.effect", f"{found}. Keep that from 0% to 100%"
        if given(PREVALENCE, "null") and values[PREVALENCE] == values["null"]:
            yield "null", "must differ from Prevalence"
        if given("goal.power", "goal.alpha") and values["goal.power"] <= values["goal.alpha"]:
            yield "goal.power", "must be above Significance level"
        if values.get("confidence", 1) <= 0.5:
            yield "confidence", "must be above 50%. For a level of 5%, write 95%"
        if design := self.design:
            names = {key: f"questionnaire.{key}" for key in design.keys}
            if given(*names.values()) and any(
                design.faults({k: values[n] for k, n in names.items()})
            ):
                reason = "leaves a true yes no likelier than a true no to be reported as one"
                yield [*names.values()][-1], f"{reason}. Choose chances that blur less"
