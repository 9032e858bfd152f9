"""Messages are written for a scenario file. The page says them with its own labels and units."""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from noisegame._common import printable
from noisegame._scenario import SECTIONS

_QUOTED = r'"(?:\\.|[^"\\])*"'  # a user's own text, which is left alone
_SENTENCE = re.compile(rf"(?:{_QUOTED}|.)+?(?:\.\s+(?=[A-Z`])|$)")
_OPENING = re.compile(r"(?:^|(?<=\. ))(?:the scenario’s|in (?=“))")
_SECTION = "|".join(re.escape(name) for name in sorted(SECTIONS, key=len, reverse=True) if name)
_KEY = re.compile(
    rf"{_QUOTED}|(?P<command>`?noisegame [a-z]+`?)|\[(?P<section>{_SECTION})\]"
    rf"|(?<![\w.])(?P<key>(?:{_SECTION})\.\w+)"
    rf"(?: = (?P<value>{_QUOTED}|\[[^]]*\]|-?\d+(?:\.\d+)?(?:e[-+]?\d+)?))?"
    r"|\b[a-z]+_[a-z]+\b"
)


class Term(NamedTuple):
    """What the page calls a key, and each of its values."""

    label: str
    text: Callable[[str], str] = str


FIT_TERM = {"noisegame fit": Term("Fit report")}


def in_page_words(message: str, terms: Mapping[str, Term], origin: str = "") -> str:
    """Reword a message from the scenario named `origin`.

    Each line gives a cause and then its cures. A cure that the page has no control for is left out.
    `terms` go by dotted key, or else by the very words of a command, a [section] or a bare key.
    """

    def lacks_control(found: re.Match[str]) -> bool:
        name = found["key"] or found[0]
        return bool(found["command"] or _is_key(found["key"])) and name not in terms

    def reworded(found: re.Match[str]) -> str:
        key, value = found["key"], found["value"]
        if found[0] in terms:
            return terms[found[0]].label
        if found["section"]:
            return f"the scenario’s {_spaced(found['section'])}"
        if not _is_key(key):
            return found[0]
        term = terms.get(key) or Term(f"the scenario’s {_spaced(key)}")
        return term.label if value is None else f"{term.label} ({term.text(value.strip(chr(34)))})"

    lines = []
    for line in filter(None, message.splitlines()):
        cause, *cures = _SENTENCE.findall(line.removeprefix(f"{origin}: "))
        cures = [cure for cure in cures if not any(map(lacks_control, _KEY.finditer(cure)))]
        text = _KEY.sub(reworded, "".join([cause, *cures]).strip())
        lines.append(printable(_OPENING.sub(lambda found: found[0].capitalize(), text)))
    return "\n".join(lines)


def _is_key(dotted: str | None) -> bool:
    """Tell a key from a file's name, such as data.csv."""
    section, _, name = (dotted or "").rpartition(".")
    return bool(section) and name in SECTIONS[section].model_fields


def _spaced(key: str) -> str:
    return re.sub("[._]", " ", key)
