"""The algebra of a formula's terms: `a*b`, `a/b`, `(a + b)**2` and `- 1`, as patsy defines it."""

import re
from collections import deque
from collections.abc import Iterable
from itertools import chain

from noisegame._common import MAX_COEFFICIENTS, InputError

Term = tuple[str, ...]  # a product of factors; the intercept has none

_BY_PRECEDENCE = (("*", "/"), (":",))
_TOO_MANY = (
    f"its interactions make more than the limit of {MAX_COEFFICIENTS} coefficients. Name only "
    "those that you need, as in a + b + c + a:b."
)


def expand(tokens: Iterable[str]) -> list[Term]:
    """The terms of one side of a formula. A token that mentions a column is a factor."""
    rest = deque([*tokens, "end"])
    terms = _sum(rest)
    if len(rest) > 1:
        raise SyntaxError
    return terms


def _sum(rest: deque[str]) -> list[Term]:
    terms: dict[frozenset[str], Term] = {}
    while True:
        remove = False
        while rest[0] in ("+", "-"):
            remove ^= rest.popleft() == "-"
        if rest[0] == "0" and rest[1] in ("+", "-", ")", "end"):  # + 0 means - 1
            rest[0], remove = "1", not remove
        for term in _product(rest):
            terms.setdefault(frozenset(term), term)
            if remove:
                del terms[frozenset(term)]
        if rest[0] not in ("+", "-"):
            return list(terms.values())


def _product(rest: deque[str], level: int = 0) -> list[Term]:
    if level == len(_BY_PRECEDENCE):
        return _power(rest)
    left = _product(rest, level + 1)
    while rest[0] in _BY_PRECEDENCE[level]:
        operator, right = rest.popleft(), _product(rest, level + 1)
        crossed = _crossed([tuple(chain(*left))] if operator == "/" else left, right)
        left = _distinct({":": [], "/": left, "*": left + right}[operator] + crossed)
    return left


def _power(rest: deque[str]) -> list[Term]:
    result = terms = _operand(rest)
    if rest[0] == "**":
        rest.popleft()
        order = rest.popleft()
        if len(terms) == 1 or not re.fullmatch("[1-9][0-9]{0,5}", order) or rest[0] == "**":
            raise InputError(
                "** outside I() means interactions, as in (a + b + c)**2. For a power, write "
                "I(x**2)."
            )
        for _ in range(min(int(order), len(terms)) - 1):
            result = _distinct(result + _crossed(result, terms))
    return result


def _operand(rest: deque[str]) -> list[Term]:
    token = rest.popleft()
    if token == "(":
        terms = _sum(rest)
        if rest.popleft() != ")":
            raise SyntaxError
        return terms
    if "column_" in token or token == "1":
        return [() if token == "1" else (token,)]
    if re.match(r"[0-9.]|string_", token):
        raise InputError("every term needs a column. For arithmetic, write I(2 * x).")
    raise SyntaxError


def _crossed(left: list[Term], right: list[Term]) -> list[Term]:
    if len(left) * len(right) > 40 * MAX_COEFFICIENTS:
        raise InputError(_TOO_MANY)
    crossed = _distinct(tuple(dict.fromkeys(a + b)) for a in left for b in right)
    if len(crossed) > 2 * MAX_COEFFICIENTS:  # leaving room for terms that are then removed
        raise InputError(_TOO_MANY)
    return crossed


def _distinct(terms: Iterable[Term]) -> list[Term]:
    first: dict[frozenset[str], Term] = {}
    for term in terms:
        first.setdefault(frozenset(term), term)
    return list(first.values())
