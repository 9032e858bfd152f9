"""Play to the end for the precisions alone, with no answers, reports or history."""

from numpy.typing import NDArray

from noisegame._game.game import Game
from noisegame._simulation.dynamics import Dynamics
from noisegame._simulation.engines import ArrayEngine
from noisegame._simulation.streams import Seed, Streams, seed_from


def settle(
    game: Game,
    *,
    refusable_min_kept: float,
    rng: Seed,
    order: str = "shuffled",
    max_rounds: int = 200,
) -> tuple[NDArray, str]:
    """Return the precisions and outcome that a Simulation with this seed reaches from honesty."""
    dynamics = Dynamics(
        game,
        Streams.of(seed_from(rng)).moves,
        order=order,
        damping=None,
        start="honest",
        refusable_min_kept=refusable_min_kept,
    )
    engine, outcome = ArrayEngine(dynamics.play), None
    for _ in range(max_rounds):
        dynamics.play_round(engine)
        if outcome := dynamics.judge().outcome:
            break
    return dynamics.play.precisions.copy(), outcome or "max_rounds"
