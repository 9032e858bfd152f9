"""The question as one HTML file, to try at once or to paste into a web form."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from noisegame._questionnaire.question import Question, plain
from noisegame._questionnaire.wording import Wording

# Survey platforms fill in braces, and a host page may be in any encoding.
_BRACES = str.maketrans({mark: f"&#{ord(mark)};" for mark in "{}"})


def web_page(question: Question, wording: Wording) -> bytes:
    """Return the page."""
    templates = Environment(
        loader=PackageLoader("noisegame._questionnaire", ""),
        autoescape=True,
        finalize=lambda text: Markup(str(escape(text)).translate(_BRACES)),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    if flips := question.levels[0].flips:
        law = {"false-yes": float(flips.false_yes), "false-no": float(flips.false_no)}
    else:
        law = {"sd": question.settings[0], "decimals": question.decimals}
    low, high = map(plain, question.answer_range)
    page = templates.get_template("question.html").render(
        question=question, wording=wording, said=wording.said, law=law, low=low, high=high
    )
    return page.encode("ascii", "xmlcharrefreplace")
