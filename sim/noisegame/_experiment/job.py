"""`experiment`: Monte Carlo over any function that builds a simulation."""

from __future__ import annotations

from contextlib import ExitStack
from os import PathLike
from typing import NoReturn

from noisegame._common import (
    InputError,
    Progress,
    Seed,
    as_progress,
    check_memory,
    counted,
    seed_from,
    user_path,
    warn,
    whole_number,
)
from noisegame._experiment import words
from noisegame._experiment.design import DesignPoints, Parameters
from noisegame._experiment.folder import Provenance, claimed_folder
from noisegame._experiment.replicates import Build, Procedure
from noisegame._experiment.result import ExperimentResult
from noisegame._experiment.tables import Tables, tables_of
from noisegame._sweep import Cell, CostEstimate, Worker, check_workers, open_store, run_cells

_SECONDS_PER_ROUND = 1e-3  # A first guess. The workers time what they play.
_BYTES_PER_REPLICATE, _BYTES_PER_ROUND = 4000, 6000  # at the peak, with some twenty columns


def experiment(
    build: Build,
    parameters: Parameters = None,
    *,
    replicates: int = 200,
    rounds: int = 100,
    burn_in: int | None = None,
    rng: Seed = 0,
    folder: str | PathLike[str] | None = None,
    workers: int | None = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> ExperimentResult:
    """Play a model of your own many times, in every cell of a design.

    The results are the same for any `workers` or `scheduler`, and after any interruption.

    Args:
        build: A function of an integer seed, `rng`, and the parameters by name, that returns a new
            `Simulation`. A replicate that raises is reported, and the others go on.
        parameters: A grid, such as `{"share": [0.1, 0.5]}`, or a DataFrame with a row for each
            cell. Values may be anything, and a dict in place of a list gives them names.
        replicates: How many times to play each cell. Every cell has the same seeds.
        rounds: Exactly how many rounds each replicate plays.
        burn_in: Average the rounds after this one. By default, take the last round.
        rng: The seed from which the replicates' seeds follow.
        folder: Keep progress here as it is made, and then the results. Calling again resumes the
            experiment, or extends it to more replicates or cells, if `build` has not changed.
        workers: How many local processes work. 1 works in this process, and None chooses.
        scheduler: The address of a Dask scheduler, whose workers then do the work.
        progress: Called with the stage, the steps done, and the steps in all (None if unknown).

    Returns:
        The tables `results`, `replicates` and `trajectories`, which have every numeric column of
        the history, your own reporters included. It also has `summary`, `figures()`, `save()` and
        `replay()`.

    Example:
        >>> import noisegame as ng
        >>> def build(rng, scale):
        ...     game = ng.Game([[1], [1]], cost=ng.PowerCost(scale=scale, exponent=2))
        ...     return ng.Simulation(game, rng=rng)
        >>> result = ng.experiment(build, {"scale": [1, 8]}, replicates=5, rounds=20)
        >>> result.results["mean_kept"].round(3).tolist()
        [0.5, 0.25]
    """
    check_workers(workers, scheduler)
    report = as_progress(progress)
    replicates, rounds = whole_number(replicates, "replicates"), whole_number(rounds, "rounds")
    if burn_in is not None and (burn_in := whole_number(burn_in, "burn_in", at_least=0)) >= rounds:
        raise InputError(
            f"burn_in is {burn_in}, which leaves none of the {rounds} rounds. Lower it."
        )
    procedure = Procedure(build, DesignPoints.of(parameters), seed_from(rng), rounds, burn_in)
    procedure.check()
    cells = _cells(procedure, replicates)
    provenance = Provenance.of(procedure)
    worker = Worker(procedure, (build, procedure.design.objects))
    with ExitStack() as stack:
        claimed = unconfirmed = None
        if folder is not None:
            claimed = stack.enter_context(claimed_folder(user_path(folder), provenance))
        with claimed.open_store() if claimed else open_store(None) as store:
            if claimed and claimed.stored and (unconfirmed := claimed.unconfirmed):
                provenance = claimed.stored
                if any(store.checkpoint(c.identity, replicates).rows is None for c in cells):
                    claimed.refuse_additions()
            checkpoints = run_cells(cells, store, worker, workers, scheduler, report)
        report("Gathering the results", 0, None)
        tables = tables_of(procedure, checkpoints)
        if not tables.measures:
            if claimed:
                claimed.forget_if_new()
            _refuse_failures(procedure, tables)
        result = ExperimentResult(
            _procedure=procedure,
            _tables=tables,
            _provenance=provenance,
            _checkpoints=checkpoints,
            caveats=[*filter(None, [unconfirmed]), *words.caveats(procedure, tables)],
        )
        if folder is not None:
            result.save(folder)
    warn(*result.caveats)
    return result


def _cells(procedure: Procedure, replicates: int) -> list[Cell]:
    identities, rounds = procedure.design.identities, procedure.rounds
    check_memory(
        len(identities) * (replicates * _BYTES_PER_REPLICATE + rounds * _BYTES_PER_ROUND),
        f"Keeping {counted(replicates, 'replicate')} and {counted(rounds, 'round')} of "
        f"{counted(len(identities), 'cell')}",
        "Use fewer",
    )
    cost = CostEstimate(0, rounds * _SECONDS_PER_ROUND, 0, divisible=True)
    return [
        Cell(position, {"cell": position}, identity, procedure.seed, replicates, cost)
        for position, identity in enumerate(identities)
    ]


def _refuse_failures(procedure: Procedure, tables: Tables) -> NoReturn:
    """No replicate gave a result. Play the first again here, so that the error has its cause."""
    first = tables.replicates["error"].iloc[0]
    refusal = InputError(f"Every replicate failed. The first{procedure.design.where(0)}: {first}")
    try:
        procedure.model(0, 0).run(rounds=procedure.rounds)
    except Exception as error:
        raise refusal from error
    raise refusal
