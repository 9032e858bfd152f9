"""`study`: a Monte Carlo study of a scenario, of whichever kind it is."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from os import PathLike
from typing import TYPE_CHECKING

from noisegame._common import InputError, Progress, as_progress, warn
from noisegame._scenario import ScenarioLike, resolve
from noisegame._study.kind import RegressionStudy
from noisegame._study.options import OwnCode
from noisegame._sweep import StudyKind, StudyResult, run_study

if TYPE_CHECKING:
    from noisegame._simulation import Analyst, Mixture, Simulation


def study(
    scenario: ScenarioLike,
    *,
    folder: str | PathLike[str] | None = None,
    workers: int | None = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
    contributor: Mixture | None = None,
    analyst: Callable[[Simulation], Analyst] | None = None,
) -> StudyResult:
    """Repeat the scenario's survey in every cell of its sweep.

    The results are the same for any `workers` or `scheduler`.

    Args:
        scenario: A Scenario, a file or a built-in name: a regression or a market.
        folder: Keep progress here as it is made, and then the results. Calling again resumes the
            study, or extends it to more replicates or cells.
        workers: How many local processes work. 1 works in this process, and None chooses by the
            study's size and the machine's.
        scheduler: The address of a Dask scheduler, whose workers then do the work.
        progress: Called with the stage, the steps done, and the steps in all (None if unknown).
        contributor: Your own behaviour, as `Simulation` takes it: a class, or shares of classes.
        analyst: Your own subclass of `Analyst`. With either, each replicate simulates play, and a
            folder is resumed only with the same code.

    Returns:
        The `results` as a table, with their `summary`, `figures()` and `save()`. The measures and
        their Monte Carlo standard errors are those of Morris, White and Crowther (2019), "Using
        simulation studies to evaluate statistical methods".

    Example:
        >>> import noisegame as ng
        >>> settings = {"sweep": {"data.people": [50, 200]}, "study.replicates": 100}
        >>> results = ng.study(ng.Scenario.load("synthetic", settings=settings)).results
        >>> results["people"].unique().tolist()
        [50, 200]
    """
    if isinstance(contributor, Iterator):  # every replicate reads it again
        contributor = list(contributor)
    code = None if contributor is None and analyst is None else OwnCode(contributor, analyst)
    result = unsaved_study(scenario, folder, workers, scheduler, as_progress(progress), code)
    if folder is not None:
        result.save(folder)
    warn(*result.caveats)
    return result


def unsaved_study(
    scenario: ScenarioLike,
    folder: str | PathLike[str] | None,
    workers: int | None,
    scheduler: str | None,
    progress: Progress,
    code: OwnCode | None = None,
) -> StudyResult:
    resolved = resolve(scenario, check=False)  # that is done only if there is work to do
    kind: StudyKind = RegressionStudy(code)
    if resolved.settings.market is not None:
        if code:
            raise InputError("A market has buyers and a seller, and no contributor or analyst.")
        from noisegame._pricing import MarketStudy  # Mesa is slow to import

        kind = MarketStudy()
    return run_study(
        resolved, kind, folder=folder, workers=workers, scheduler=scheduler, report=progress
    )
