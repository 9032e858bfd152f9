"""Parse a formula into terms, without running any of it.

`terms.py` expands the operators and `expressions.py` interprets the factors, in which every name
and string is a placeholder: `log(column_3)`.
"""

import ast
import functools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from noisegame._common import MAX_COEFFICIENTS, InputError
from noisegame._tables.messages import shown, tidy
from noisegame._tables.table import Table
from noisegame._tables.terms import Term, expand

MAX_FORMULA_LENGTH = 20_000
MAX_DEPTH = 40

_NUMBER = r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_TOKEN = re.compile(
    rf"""`(?P<quoted>(?:[^`]|``)*)`
    | Q\(\s*(?P<patsy>"[^"]*"|'[^']*')\s*\)
    | (?P<string>"[^"]*"|'[^']*')
    | (?P<number>{_NUMBER})(?![\w.])
    | (?P<call>\w[\w.]*)\s*\(
    | (?P<keyword>[a-z]+)\s*=(?!=)
    | (?P<name>\w[\w.]*)
    | (?P<operator>\*\*|[=!<>]=|[-+*/:^~(){{}},<>.\s])
    | (?P<other>.)""",
    re.VERBOSE | re.DOTALL,
)
_PLACEHOLDER = re.compile(r"\b(?:column|string)_[0-9]+\b")
_EXAMPLE = 'Write it like "score ~ age + C(region) + I(age**2)".'


def quote(column: str) -> str:
    """A column's name as a formula must spell it."""
    return column if re.fullmatch(r"[^\W\d][\w.]*", column) else f"`{column.replace('`', '``')}`"


@dataclass
class Formula:
    """An answer and its terms. A term is a product of factors; the intercept has none."""

    text: str
    answer: str = ""
    terms: list[Term] = field(default_factory=list)
    columns: dict[str, int] = field(default_factory=dict)  # placeholder -> position in the table
    spellings: dict[str, str] = field(default_factory=dict)  # placeholder -> name or string

    @property
    def factors(self) -> list[str]:
        """The distinct factors after the ~."""
        return list(dict.fromkeys(factor for term in self.terms for factor in term))

    def tree(self, factor: str) -> ast.expr:
        """The factor's syntax, to be interpreted."""
        return ast.parse(factor, mode="eval").body

    def columns_in(self, factor: str) -> list[int]:
        """The positions of the columns that a factor reads."""
        return [self.columns[p] for p in _PLACEHOLDER.findall(factor) if p in self.columns]

    def label(self, factor: str) -> str:
        """The factor in the user's words."""
        if factor in self.columns:
            return self.spellings[factor]

        def spelt(match: re.Match[str]) -> str:
            text = self.spellings.get(match[0], match[0])
            return quote(text) if match[0] in self.columns else repr(text)

        return _PLACEHOLDER.sub(spelt, factor)

    def error(self, problem: str) -> InputError:
        """An error that quotes the formula."""
        return InputError(f"formula = {shown(self.text)}: {problem}")


def parse_formula(text: str, table: Table, reserved: Sequence[str] = ()) -> Formula:
    """Find the formula's columns in the table, and expand its operators into terms."""
    formula = Formula(text)
    # A name in backticks counts as one character, as it may be a whole survey question.
    if len(re.sub("`[^`]*`", "x", text)) > MAX_FORMULA_LENGTH:
        raise formula.error(f"it is over {MAX_FORMULA_LENGTH:,} characters long. Shorten it.")
    tokens = list(_tokens(formula, table))
    if tokens.count("~") != 1:
        raise formula.error(f"it needs one ~, between the answer and the features. {_EXAMPLE}")
    left, right = tokens[: tokens.index("~")], tokens[tokens.index("~") + 1 :]
    if not right:
        raise formula.error(f"there is nothing after the ~. {_EXAMPLE}")
    if "." in right:
        taken = [*formula.columns_in(" ".join(left)), *map(table.find, reserved)]
        right = _with_dot_expanded(right, taken, formula, table)
    try:
        answers = expand(_with_calls_joined(left)) if left else []
        terms = expand(["1", "+", *_with_calls_joined(right)])
    except InputError as error:
        raise formula.error(str(error)) from None
    except (SyntaxError, IndexError, ValueError):
        raise formula.error(
            f"it cannot be read. Check its brackets and operators. {_EXAMPLE}"
        ) from None
    except (RecursionError, MemoryError):  # how Python's parser refuses deep nesting
        raise formula.error("it is nested too deeply. Simplify it.") from None
    if len(answers) != 1 or len(answers[0]) != 1:
        raise formula.error("it needs one answer before the ~. For a sum, write I(a + b).")
    if not terms:
        raise formula.error(f"it has no features and no intercept. {_EXAMPLE}")
    formula.answer, formula.terms = answers[0][0], sorted(terms, key=bool)
    if answers[0] in terms:
        raise formula.error("the answer is also a feature. Remove it from after the ~.")
    if len(terms) > MAX_COEFFICIENTS:
        raise formula.error(
            f"it has {len(terms):,} terms, and the limit is {MAX_COEFFICIENTS} coefficients. Use "
            "fewer."
        )
    return formula


def _tokens(formula: Formula, table: Table) -> Iterator[str]:
    matches = list(_TOKEN.finditer(tidy(formula.text)))
    for match in matches:  # before any name is looked up, as the cause is then clearer
        if match["other"]:
            raise formula.error(
                f"{shown(match['other'])} is not allowed here. A formula holds column names, "
                "arithmetic and transforms, never code. Put a name with spaces or signs in "
                "backticks: `Age (years)`."
            )
    find = functools.cache(functools.partial(_find, formula, table))
    strings: dict[str, str] = {}
    for match in matches:
        kind, text = match.lastgroup, match[match.lastgroup or 0]
        if kind == "call" and _PLACEHOLDER.search(text):
            raise formula.error(f"there is no function {shown(text)}.")
        if kind in ("name", "quoted", "patsy"):
            name = text[1:-1] if kind == "patsy" else text.replace("``", "`")
            yield _column_placeholder(formula, find(name), name)
        elif kind == "string":
            placeholder = strings.setdefault(text[1:-1], f"string_{len(strings)}")
            formula.spellings[placeholder] = text[1:-1]
            yield placeholder
        elif kind == "keyword":
            yield f"{text}="
        elif kind == "call":
            yield f"{text}("
        elif text != " ":
            yield "**" if text == "^" else text  # R's users write I(x^2)


def _find(formula: Formula, table: Table, name: str) -> int:
    try:
        return table.find(name)
    except InputError as error:
        for column in table.columns:
            if name in column and column in formula.text and quote(column) not in formula.text:
                raise formula.error(f"put this name in backticks: {quote(column)}.") from None
        raise error


def _column_placeholder(formula: Formula, position: int, spelling: str) -> str:
    placeholder = f"column_{position}"
    formula.columns[placeholder] = position
    formula.spellings.setdefault(placeholder, tidy(spelling))
    return placeholder


def _with_dot_expanded(
    tokens: list[str], taken: list[int], formula: Formula, table: Table
) -> list[str]:
    """A dot stands for every named column that is not taken, as the answer is."""
    if tokens.count(".") * len(table.columns) > 40 * MAX_COEFFICIENTS:
        raise formula.error("the dot stands for too many columns. Name the features.")
    others = [
        _column_placeholder(formula, table.find(name), name)
        for position, name in enumerate(table.columns)
        if name and position not in taken
    ]
    group = f"( {' + '.join(others)} )".split()
    return [part for token in tokens for part in (group if token == "." else [token])]


def _with_calls_joined(tokens: list[str]) -> Iterator[str]:
    """The tokens, with each `f(...)` or `{...}` as one, in a standard spelling."""
    rest = iter(tokens)
    for token in rest:
        if token != "{" and (token == "(" or not token.endswith("(")):
            yield token
            continue
        inside, depth = [token], 1
        while depth:
            inside.append(next(rest, ""))
            if not inside[-1]:
                raise SyntaxError("unclosed bracket")
            depth += inside[-1].endswith(("(", "{")) - (inside[-1] in ")}")
        if token == "{" and inside[-1] == "}":
            inside = inside[1:-1]
        tree = ast.parse(" ".join(inside), mode="eval")
        _check_depth(tree)
        factor = ast.unparse(tree)
        if "column_" not in factor:
            raise InputError(f"{shown(token + '...')} needs a column, named without quotes.")
        yield factor


def _check_depth(node: ast.AST, depth: int = 0) -> None:
    if depth > MAX_DEPTH:
        raise InputError(f"a term has over {MAX_DEPTH} nested operations. Simplify it.")
    for child in ast.iter_child_nodes(node):
        _check_depth(child, depth + 1)
