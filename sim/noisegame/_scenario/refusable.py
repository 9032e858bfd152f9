"""Play a minimum that people may refuse, the same way in a study and in a plan."""

from numpy.typing import NDArray

from noisegame._game import Game
from noisegame._scenario.keys.settings import Settings


def play_refusable(game: Game, settings: Settings, max_rounds: int) -> tuple[NDArray, str]:
    """Return the precisions and the outcome of play in turn, from the honest start."""
    from noisegame._simulation import settle  # numba is slow to import

    return settle(
        game,
        refusable_min_kept=settings.policy.refusable_min_kept,
        rng=settings.seed,
        order="fixed" if settings.dynamics.order == "fixed" else "shuffled",
        max_rounds=max_rounds,
    )
