"""What a simulation returns."""

from dataclasses import dataclass

import pandas as pd
from numpy.typing import NDArray

_MEANINGS = {
    "converged": "a certified equilibrium",
    "settled": "nobody moves, but there is no certificate",
    "cycle": "play repeats itself without reaching an equilibrium",
    "trivial": "no estimate exists, and nobody moves",
    "max_rounds": "stopped while play was still going on",
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Run:
    """How play ended.

    Attributes:
        outcome: "converged", "settled", "cycle", "trivial" or "max_rounds".
        rounds: how many were played.
        precisions: everyone's precision in the last round, (n,).
        estimate: the analyst's last estimate, (d,), or None if none exists.
        history: a row for each round.
        people: a row for each person, in the last round.
        people_history: a row for each round and person, or None without `record_people`.
    """

    outcome: str
    rounds: int
    precisions: NDArray
    estimate: NDArray | None
    history: pd.DataFrame
    people: pd.DataFrame
    people_history: pd.DataFrame | None

    def __repr__(self) -> str:
        last = self.history.iloc[-1]
        return (
            f"Run of {len(self.people):,} people\n"
            f"  outcome          {self.outcome} ({_MEANINGS[self.outcome]})\n"
            f"  rounds           {self.rounds}\n"
            f"  mean kept        {last['mean_kept']:.4g}\n"
            f"  estimation cost  {last['estimation_cost']:.6g}"
        )
