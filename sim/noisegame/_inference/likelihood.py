"""The likelihood of yes/no reports, and Newton's method for its maximum.

The unknowns are the coefficients on the whitened features and then, if it is estimated, the share
who disobey times √rows, which puts it on their scale.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from noisegame._common import Array, Flags
from noisegame._game import gram
from noisegame._inference.links import Link, LinkCurve
from noisegame._privacy import Disobedience, Flips

_MOST_STEPS, _MOST_HALVINGS = 200, 40
_SETTLED = 1e-7  # a step in x'β this small leaves about its square
_FLATTEST = 1e-13  # of the largest curvature: below it there is only rounding
_ROUNDING = 1e-13  # of the objective
_FIRST_SHARE = 0.1
_STEEPER = (3, 10, 30)
_SAMPLE = 25_000  # rows
_UNSEEN = 1e-10  # of a whitened direction, in the rows whose chances are inside (0, 1)
_RIVAL = 10.0  # a steeper curve this near in log-likelihood may lie below a higher maximum


class Evaluation(NamedTuple):
    """The objective at some unknowns, and what its derivatives are made of."""

    unknowns: Array
    eta: Array  # x'β
    curve: LinkCurve
    value: float
    chance: Array | None  # of each row's report


class Derivatives(NamedTuple):
    """For one person of each row: the score, and minus the second derivatives."""

    score: Array  # in x'β
    curvature: Array
    of_share: tuple[Array, Array, Array] | None = None  # its score, cross term and curvature


@dataclass(frozen=True, eq=False)
class Objective:
    """The weighted log-likelihood of the reports.

    With no `flips` it is Σw·(ỹ·ln π + (1 − ỹ)·ln(1 − π)) of unbiased reports ỹ. For a logit its
    maximum solves Σw·x(ỹ − π) = 0, which holds however people chose their noise.
    """

    rows: Array  # whitened
    weights: Array  # of each row's people together; 0 for a refusal
    link: Link
    reports: Array  # unbiased under `flips`
    people: float
    flips: Flips | None = None
    disobedience: Disobedience | None = None  # whose share is to be estimated

    @cached_property
    def share_unit(self) -> float:
        return len(self.rows) ** -0.5

    def share(self, unknowns: Array) -> float:
        return float(unknowns[-1] * self.share_unit) if self.disobedience else 0.0

    def flips_at(self, share: float) -> Flips:
        assert self.flips is not None
        return self.disobedience.flips(self.flips, share) if self.disobedience else self.flips

    @cached_property
    def sent(self) -> Flags:
        return np.asarray(self.flips_at(0).chance_of_one(self.reports)) > 0.5

    @cached_property
    def _obeying(self) -> Array:
        return self._given_answer(self.flips_at(0))

    @cached_property
    def _for_each_share(self) -> Array:
        return self._given_answer(self.flips_at(1)) - self._obeying

    def _given_answer(self, flips: Flips) -> Array:
        """Return the chance of each row's report after a yes, and after a no."""
        a, b = flips.false_yes, flips.false_no
        return np.array([np.where(self.sent, 1 - b, b), np.where(self.sent, a, 1 - a)])

    def _chances(self, unknowns: Array) -> Array:
        if self.disobedience is None:
            return self._obeying
        return self._obeying + self.share(unknowns) * self._for_each_share

    def at(self, unknowns: Array) -> Evaluation:
        assert self.link.curve is not None
        index = self.rows @ unknowns[: self.rows.shape[1]]
        curve = self.link.curve(index)
        if self.flips is None:
            terms = self.reports * np.log(curve.yes) + (1 - self.reports) * np.log(curve.no)
            return Evaluation(unknowns, index, curve, float(self.weights @ terms), None)
        if_yes, if_no = self._chances(unknowns)
        chance = (if_yes * curve.yes + if_no * curve.no).clip(1e-150)
        return Evaluation(unknowns, index, curve, float(self.weights @ np.log(chance)), chance)

    def derivatives(self, point: Evaluation) -> Derivatives:
        yes, no, slope, bend = point.curve
        if point.chance is None:
            up, down = slope / yes, slope / no
            score = self.reports * up - (1 - self.reports) * down
            squares = self.reports * up**2 + (1 - self.reports) * down**2
            return Derivatives(score, squares - score * bend)
        if_yes, if_no = self._chances(point.unknowns)
        score = (if_yes - if_no) * slope / point.chance
        if self.disobedience is None:
            return Derivatives(score, score * (score - bend))
        if_yes, if_no = self._for_each_share * (self.share_unit / point.chance)
        own = if_yes * yes + if_no * no
        of_share = own, score * own - (if_yes - if_no) * slope, own**2
        return Derivatives(score, score * (score - bend), of_share)

    def gradient(self, found: Derivatives) -> Array:
        own = (self.weights * found.score) @ self.rows
        return np.append(own, self.weights @ found.of_share[0]) if found.of_share else own

    def information(self, found: Derivatives, weights: Array) -> Array:
        """Return the observed information, with each row's under these weights."""
        own = gram(self.rows, weights * found.curvature)
        if found.of_share is None:
            return own
        cross = (weights * found.of_share[1]) @ self.rows
        return np.block([[own, cross[:, None]], [cross, weights @ found.of_share[2]]])

    def inside(self, point: Evaluation) -> Flags:
        """Return the rows that were heard and whose chance has not run off to 0 or 1."""
        edge = min(1e-6, 1e-3 / self.people)
        return (np.minimum(point.curve.yes, point.curve.no) > edge) & (self.weights > 0)

    def unseen(self, point: Evaluation) -> Array:
        """Return a basis of the coefficients' directions that move no row which is `inside`."""
        products = gram(self.rows, np.asarray(self.inside(point), dtype=np.float64))
        values, vectors = np.linalg.eigh(products)
        return vectors[:, values <= _UNSEEN]


def maximise(objective: Objective) -> tuple[Evaluation, bool]:
    """Return the highest point found, and whether the rows that are `inside` settled there."""
    size = objective.rows.shape[1]
    share = [_FIRST_SHARE / objective.share_unit] if objective.disobedience else []
    best, settled = _from_a_sample(objective) or _climb(
        objective, objective.at(np.append(np.zeros(size), share))
    )
    flips = objective.flips
    if flips is None or not (share or np.any(flips.false_yes) or np.any(flips.false_no)):
        return best, settled  # it is concave
    first, one_report = best, objective.weights.sum() / objective.people
    for factor in _STEEPER:
        start = objective.at(np.append(factor * first.unknowns[:size], first.unknowns[size:]))
        if start.value < best.value - _RIVAL * one_report:
            break
        rival, rival_settled = _climb(objective, start)
        if rival.value > best.value + 1e-6 * one_report:
            best, settled = rival, rival_settled
    return best, settled


def _from_a_sample(objective: Objective) -> tuple[Evaluation, bool] | None:
    """Start a large fit at a sample's maximum. Return None if that may have led it astray."""
    rows, flips = objective.rows, objective.flips
    if len(rows) < 4 * _SAMPLE or objective.disobedience:
        return None
    some = np.random.default_rng(0).integers(len(rows), size=_SAMPLE)  # it moves only the start
    if flips is not None:
        both = flips.false_yes, flips.false_no
        flips = Flips(*(np.broadcast_to(each, len(rows))[some] for each in both))
    taken = {name: getattr(objective, name)[some] for name in ("rows", "weights", "reports")}
    sample = replace(objective, flips=flips, **taken)
    start, settled = _climb(sample, sample.at(np.zeros(rows.shape[1])))
    if not settled or sample.unseen(start).size:
        return None
    best, settled = _climb(objective, objective.at(start.unknowns))
    return (best, settled) if settled else None


def _climb(objective: Objective, point: Evaluation) -> tuple[Evaluation, bool]:
    size, most = objective.rows.shape[1], 1 / objective.share_unit
    for _ in range(_MOST_STEPS):
        found = objective.derivatives(point)
        gradient = objective.gradient(found)
        information = objective.information(found, objective.weights)
        step = _newton_step(information, gradient)
        if objective.disobedience and point.unknowns[-1] == (most if step[-1] > 0 else 0):
            step = np.append(_newton_step(information[:-1, :-1], gradient[:-1]), 0)
        moves = np.abs(objective.rows @ step[:size])
        left = moves.max(where=objective.inside(point), initial=abs(objective.share(step)))
        # Far from the maximum, a whole step could leap on to the flat beyond it.
        length = 1 / max(1, (moves / (4 + np.abs(point.eta) / 2)).max())
        if objective.disobedience and step[-1]:
            length = min(length, ((most if step[-1] > 0 else 0) - point.unknowns[-1]) / step[-1])
        for _ in range(_MOST_HALVINGS):
            unknowns = point.unknowns + length * step
            shares = unknowns[size:]
            shares[shares < 1e-12 * most], shares[shares > (1 - 1e-12) * most] = 0, most
            trial = objective.at(unknowns)
            if trial.value >= point.value - _ROUNDING * abs(point.value):
                break
            length /= 2
        else:
            return point, bool(left < _SETTLED)
        point = trial
        if left < _SETTLED:
            return point, True
    return point, False


def _newton_step(information: Array, gradient: Array) -> Array:
    """Return Newton's step, turned uphill along any direction in which the objective is convex."""
    values, vectors = np.linalg.eigh(information)
    sizes = np.abs(values)
    return vectors @ (gradient @ vectors / sizes.clip(_FLATTEST * sizes.max() + 1e-200))
