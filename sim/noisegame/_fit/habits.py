"""What a statistician asks of a fitted model, under statsmodels' names."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from noisegame._common import Array, InputError, finite_array, printable
from noisegame._fit.model import Model
from noisegame._inference import joint_p_value
from noisegame._tables import Table

_MOST_WORK = 2e8  # rows to predict, times rows that were fitted
_LONGEST = 20_000  # characters of a hypothesis


@dataclass(frozen=True)
class WaldTest:
    """Wald's statistic for `df_num` restrictions, and its p-value.

    That is from χ² if `df_denom` is infinite. Otherwise it is from F, and corrected as the
    intervals are.
    """

    statistic: float
    pvalue: float
    df_num: int
    df_denom: float


def wald_test(model: Model, hypotheses: Any) -> WaldTest:
    """Test that some sums of coefficients all have their stated values."""
    contrasts, nulls = _restrictions(hypotheses, model.names)
    if np.linalg.matrix_rank(contrasts) < (rank := len(contrasts)):
        raise InputError("One of the hypotheses is empty, or follows from the others. Remove it.")
    gaps, covariance = model.values(contrasts) - nulls, model.covariance(contrasts)
    found, freedom = model.correction(contrasts)
    if not (np.isfinite(covariance).all() and covariance.diagonal().all()):
        raise InputError("A tested coefficient has no standard error. The fit's caveats say why.")
    errors = np.sqrt(covariance.diagonal())
    correlation, gaps = covariance / np.outer(errors, errors), gaps / errors
    if rank > (least := float(freedom.min())) or np.linalg.matrix_rank(correlation) < rank:
        raise InputError(
            f"Too few clusters or reports inform {rank} restrictions at once. Test fewer."
        )
    plain, corrected = (
        float(x @ np.linalg.solve(correlation, x)) for x in (gaps, gaps * np.sqrt(found))
    )
    return WaldTest(plain, joint_p_value(corrected, rank, least), rank, least - rank + 1)


def _restrictions(hypotheses: Any, names: Sequence[str]) -> tuple[Array, Array]:
    """Return R and q of Rβ = q, from text, a list of texts, R, or the pair (R, q)."""
    listed = [hypotheses] if isinstance(hypotheses, str) else hypotheses
    if isinstance(listed, list | tuple) and listed and all(isinstance(x, str) for x in listed):
        rows = _parsed(", ".join(listed), names)
        return finite_array(rows[:, :-1], "The hypotheses"), -rows[:, -1]
    paired = isinstance(listed, tuple) and len(listed) == 2 and np.ndim(listed[0]) > 0
    matrix, nulls = listed if paired else (listed, 0.0)
    matrix = np.atleast_2d(finite_array(matrix, "The hypotheses"))
    nulls = finite_array(nulls, "Their values").ravel()
    if matrix.shape[1:] != (len(names),) or len(nulls) not in (1, len(matrix)):
        raise InputError(
            f"A hypothesis needs a weight for each of the {len(names)} coefficients, and at most "
            f'one value. Or write them as text, as in "{names[-1]} = 0".'
        )
    return matrix, nulls


def _parsed(text: str, names: Sequence[str]) -> Array:
    """Return, for each equation, its weight on each coefficient and then its constant."""
    spelt = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    plain = re.sub(rf"(?<![\w.])(?:{spelt})(?![\w.])", lambda m: f"_{names.index(m[0])}", text)
    units = np.eye(len(names) + 1)
    known = {f"_{place}": unit for place, unit in enumerate(units[:-1])}

    def value(node: ast.expr) -> Array:
        match node:
            case ast.Name(name) if name in known:
                return known[name]
            case ast.Constant(int(constant) | float(constant)):
                return constant * units[-1]
            case ast.UnaryOp(ast.USub(), inner):
                return -value(inner)
            case ast.BinOp(left, operator, right):
                a, b = value(left), value(right)
                if isinstance(operator, ast.Add | ast.Sub):
                    return a + b if isinstance(operator, ast.Add) else a - b
                if isinstance(operator, ast.Mult) and not (a[:-1].any() and b[:-1].any()):
                    return a * b[-1] if a[:-1].any() else b * a[-1]
                if isinstance(operator, ast.Div) and b[-1] and not b[:-1].any():
                    return a / b[-1]
        raise SyntaxError

    def equations(node: ast.expr) -> list[Array]:
        if isinstance(node, ast.Compare) and all(isinstance(op, ast.Eq) for op in node.ops):
            return list(-np.diff([value(side) for side in (node.left, *node.comparators)], axis=0))
        return [value(node)]

    try:
        tree = ast.parse(f"[{re.sub('(?<![<>!=])==?', '==', plain)}]"[:_LONGEST], mode="eval").body
        return np.vstack([row for each in getattr(tree, "elts", ()) for row in equations(each)])
    except (SyntaxError, ValueError, RecursionError, OverflowError):
        raise InputError(
            f'"{printable(text[:200])}" is not a linear hypothesis about the coefficients, such as '
            f'"{names[-1]} = 0" or "a = b, 2 * c = 1". They are: {", ".join(names[:20])}.'
        ) from None


def predictions(model: Model, frame: Any, alpha: float | None) -> pd.DataFrame:
    """Return the mean answer of each row, and with `alpha` its standard error and interval."""
    population = model.survey.population
    assert population.regressors is not None
    features, index = population.features, population.regressors.index
    if frame is not None:
        if isinstance(frame, dict | pd.Series):
            columns = dict(frame)
            frame = pd.DataFrame(columns if any(map(np.ndim, columns.values())) else [columns])
        table = Table.from_frame(frame, name="The frame to predict for")
        features, index = population.regressors.of(table), frame.index
    whole = ~np.isnan(features).any(axis=1)
    found = pd.DataFrame({"estimate": model.values(features[whole])})
    if alpha is not None:
        distinct, places = np.unique(features[whole], axis=0, return_inverse=True)
        if model.passes_over_reports and len(distinct) * len(population) > _MOST_WORK:
            raise InputError(
                f"With this fit, intervals can be had for {int(_MOST_WORK / len(population)):,} "
                f"different rows at a time, and not {len(distinct):,}. Give a few typical people."
            )
        found = model.table(distinct, alpha).iloc[places.ravel()][["estimate", "se", "low", "high"]]
    if curve := model.link.curve:
        slopes = curve(found["estimate"].to_numpy()).slope
        found = found.apply(
            lambda c: c * slopes if c.name == "se" else model.link.mean(c.to_numpy())
        )
    return found.set_axis(np.flatnonzero(whole)).reindex(range(len(index))).set_axis(index)
