"""The table of estimates as LaTeX that needs no package, and fits the width of an A4 article."""

import re
import unicodedata

import pandas as pd

from noisegame._common import printable

_AT_ONCE = 16  # coefficients, which take two lines each, so that a part fits a page
_PIECE = re.compile(
    r".{1,20}$|.{1,19}[ _:,(]|.{1,16}", re.DOTALL
)  # a long name may break after one
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma "
    "sigma tau upsilon phi chi psi omega"
)
_MATHS = {"≥": "geq", "≤": "leq", "≠": "neq", "±": "pm", "×": "times", "·": "cdot", "≈": "approx"}
_MATHS |= {chr(ord("α") + i): name for i, name in enumerate(_GREEK.split()) if name != "o"}
_SPELT = (
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {mark: f"$\\{name}$" for mark, name in _MATHS.items()}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': "''", "−": "$-$"}
    | {"[": "{[}", "*": "{*}"}  # or the line before would take them as its options
)
# LaTeX's default fonts have these, and the letters with these accents.
_KNOWN, _ACCENTED = "ßæÆœŒøØłŁ–—‘’“”…£€°²³½µ", "àáâãäåçèéêëìíîïñòóôõöùúûüýÿćčěğńňőřśşšťůűźżž"


def latex_table(table: pd.DataFrame, note: str) -> str:
    """Return the table with each interval under its estimate, and then the note."""
    under = [name for name in table.columns if name.endswith("interval")]
    above = [name for name in table.columns if name not in under]
    after = dict(zip(table.columns, table.columns[1:], strict=False))
    below = [after.get(name) if after.get(name) in under else None for name in above]

    def lines(row: pd.Series) -> list[str]:
        name = r"\allowbreak{}".join(map(_text, _PIECE.findall(row[above[0]])))
        cells = ([row.get(key, "") for key in keys[1:]] for keys in (above, below))
        first, second = (
            " & ".join(_text(cell.replace("-", "−")) for cell in each) for each in cells
        )
        return [rf"\raggedright {name} & {first} \\", rf" & {second} \\[2pt]"]

    head = lines(pd.Series(table.columns, table.columns))
    parts = [r"\begingroup\footnotesize"]
    for start in range(0, len(table), _AT_ONCE):
        rows = table.iloc[start : start + _AT_ONCE].iterrows()
        parts += [
            r"\par\noindent\begin{tabular}{@{}p{0.3\linewidth}" + "r" * (len(above) - 1) + "@{}}",
            *(r"\hline", *head, r"\hline"),
            *(line for _, row in rows for line in lines(row)),
            *(r"\hline", r"\end{tabular}"),
        ]
    return "\n".join([*parts, rf"\par\smallskip\noindent\sloppy {_text(note)}\par\endgroup"])


def _text(text: str) -> str:
    """Return text that pdfLaTeX can set. A character that it cannot is given by its number."""
    return "".join(
        _SPELT.get(mark, mark)
        if mark.isascii() or mark in _SPELT or mark in _KNOWN + _ACCENTED + _ACCENTED.upper()
        else f"(U+{ord(mark):04X})"
        for mark in unicodedata.normalize("NFC", printable(text))
    )
