"""Whether people who choose their noise get the ε that it seems to buy."""

import math
import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from noisegame._common import InputError, weighted_median
from noisegame._privacy import Accountant, added_variance
from noisegame._survey.play import Play
from noisegame._survey.pool import Pool
from noisegame._survey.questionnaire import Questionnaire
from noisegame._survey.respondents import Respondents
from noisegame._survey.sources import TableSource

_REVEALS = "so the precision that they declare gives the answer away"


@dataclass(frozen=True)
class Guarantee:
    """The ε of people who choose their noise. An infinite one means that there is no guarantee."""

    questionnaire: Questionnaire
    fails_because: str | None  # why nobody has a guarantee, whatever noise they add
    clipped_share: float  # of the drawn answers, on average
    assumed_public: tuple[str, ...]  # columns that set precisions, and might tell of the answers

    @classmethod
    def of(
        cls, questionnaire: Questionnaire, people: Respondents, pool: Pool, play: Play
    ) -> "Guarantee | None":
        """Return None if the answers have no range. Refuse a table whose own answers leave it."""
        if (answer_range := questionnaire.answer_range) is None:
            return None
        fails, clipped, columns = questionnaire.noise.fails_because, 0.0, {}
        if pool.answers.drawn:
            chances = people.answer_kind.chances_clipped(people.means, people.inherent_variance)
            clipped = people.contributors.mean(chances)
        elif isinstance(pool.source, TableSource):
            _require_within(answer_range, people)
            columns = dict(pool.source.per_person_columns)
        causes = ["extreme_sensitivity"] if play.violations.extreme_sensitivity else []
        causes += [key for key, column in columns.items() if _is_the_answer(column, people)]
        if causes:
            fails = f"people's costs depend on their answers ({causes[0]}), {_REVEALS}"
        elif play.honest_share < 1 and pool.population.noise_tells_of_answers:
            fails = f"the noise that people chose in the table goes with their answers, {_REVEALS}"
        return cls(questionnaire, fails, clipped, tuple(dict.fromkeys(columns.values())))

    def for_one_report(self, precisions: NDArray, inherent_variance: float) -> NDArray:
        """Return each person's ε for a single report at these precisions."""
        accountant = Accountant(len(precisions), self.questionnaire.noise)
        accountant.add(added_variance(precisions, inherent_variance))
        return self.for_all_reports(accountant)

    def for_all_reports(self, accountant: Accountant) -> NDArray:
        """Return each person's ε for everything that they have reported."""
        if self.fails_because is not None:
            return np.full(len(accountant.reports), np.inf)
        return self.questionnaire.total_epsilons(accountant)


def spread_of(epsilons: NDArray, counts: NDArray | float = 1.0) -> dict[str, float]:
    """Summarise people's ε. The median counts everyone, and the largest is of the finite ones.

    `counts` says how many people each row stands for.
    """
    finite = np.isfinite(epsilons)
    protected = epsilons[finite & (counts > 0)]
    return {
        "median_epsilon": weighted_median(epsilons, counts),
        "largest_epsilon": float(protected.max()) if len(protected) else math.nan,
        "unprotected": math.ceil(np.sum(counts * ~finite)),
    }


def _is_the_answer(column: str, people: Respondents) -> bool:
    named = re.search(rf"(?<!\w){re.escape(column)}(?![\w(])", people.answer_name)
    return bool(named) or np.array_equal(people.columns[column], np.asarray(people.table_answers))


def _require_within(answer_range: tuple[float, float], people: Respondents) -> None:
    answers, (low, high) = np.asarray(people.table_answers), answer_range
    outside = np.flatnonzero((answers < low) | (answers > high))
    if len(outside):
        rows = people.source_rows
        place = "" if rows is None else f" on line {rows[outside[0]]}"
        raise InputError(
            f"privacy.answer_range is [{low:g}, {high:g}], but {len(outside):,} of the answers "
            f'"{people.answer_name}" lie outside it, such as {answers[outside[0]]}{place}. No ε '
            "holds for them. Give the questionnaire's whole range, or correct the table."
        )
