"""Who is asked in each replicate: the same people, or a resample of rows or of clusters."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from noisegame._common import Array, Indices, InputError
from noisegame._game import Game, one_row_each, people_of
from noisegame._inference import SurveyDesign
from noisegame._study.answers import AnswerLaw

_MOST_REPEATED = 100_000  # With more people, a row's mean is drawn in place of theirs.


class ReplicateFailed(Exception):
    """A replicate gives no reports to fit. The message is the reason that results show."""


@dataclass(frozen=True, eq=False)
class Surveyed:
    game: Game
    rows: Indices  # each person's row among the people from whom they come
    design: SurveyDesign | None = None
    shifts: Array | None = None  # added to the reports, to make them stand for other answers


@dataclass(frozen=True, eq=False)
class Resample:
    """Each replicate draws so many people with replacement, or clusters for about so many."""

    people: int
    game_of: Callable[[Indices], Game]  # of one person a row; raises InputError if there is none
    correlation: float = 0.0  # within a cluster, of answers that are drawn

    def draw(
        self,
        rng: np.random.Generator,
        table: Surveyed,
        answers: AnswerLaw,
        names: Sequence[str | int],
    ) -> tuple[Surveyed, Array]:
        rows, design = self._rows(rng, table)
        given = answers.take(rows).draw_once(
            rng, design.clusters if design else None, self.correlation
        )
        try:
            game = self.game_of(rows)
        except InputError:
            missed = ", ".join(map(str, compress(names, _undetermined(table.game.features, rows))))
            raise ReplicateFailed(
                f"singular resample: the people drawn do not determine the coefficients {missed}"
            ) from None
        shifts = None if table.shifts is None else table.shifts[rows]
        return Surveyed(game, rows, design, shifts), given

    def _rows(
        self, rng: np.random.Generator, table: Surveyed
    ) -> tuple[Indices, SurveyDesign | None]:
        if table.design is not None:
            return table.design.resample(rng, self.people / len(table.rows))
        people = people_of(table.game)
        if np.ndim(people.counts):
            return rng.choice(len(people), self.people, p=people.counts / people.headcount), None
        return rng.integers(len(people), size=self.people), None


def everyone(game: Game, *, means_suffice: bool) -> Surveyed:
    """Return a row for each person, unless they are too many or not whole and rows' means do."""
    people = people_of(game)
    if means_suffice and (people.headcount > _MOST_REPEATED or np.any(people.counts % 1)):
        return Surveyed(game, np.arange(len(people)))
    return Surveyed(*one_row_each(game))


def within_cluster_correlation(
    residuals: Array, precisions: Array, design: SurveyDesign, variance: float
) -> float:
    """Estimate it from products of two people's residuals, which their noise does not bias.

    What people share with their stratum's other clusters is taken out.
    """

    def pairs(groups: Indices | None) -> Array:
        """Add up the weighted products over all pairs in a group, and their weights."""
        assert groups is not None
        return np.array([np.sum(np.bincount(groups, each) ** 2) - each @ each for each in weighted])

    weighted = precisions * residuals, precisions
    if design.clusters is None or np.bincount(design.clusters, precisions > 0).max() < 2:
        return 0.0
    near = pairs(design.clusters)
    far = (0, 1) if design.strata is None else pairs(design.strata) - near
    return float(np.clip((near[0] / near[1] - far[0] / (far[1] or 1)) / variance, 0, 1))


def _undetermined(features: Array, rows: Indices) -> list[bool]:
    """Return which coefficients enter the combinations that these rows tell least about."""
    drawn = features[rows] / np.abs(features).max(axis=0)
    values, directions = np.linalg.eigh(drawn.T @ drawn)
    blind = directions[:, values <= max(1e-13 * values[-1], values[0])]
    return (np.abs(blind).max(axis=1) > 1e-6).tolist()
