"""`study`: a Monte Carlo study of every cell in a scenario's sweep."""

from __future__ import annotations

import warnings
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from noisegame._errors import InputError, NoisegameWarning
from noisegame._jobs.output import jsonable, write_files
from noisegame._jobs.progress import Progress, silent
from noisegame._jobs.study_folder import RESULT_FILES, claimed_folder
from noisegame._scenario.paths import user_path
from noisegame._scenario.scenario import Scenario
from noisegame._study import executors
from noisegame._study.grid import Grid
from noisegame._study.manifest import FORMAT
from noisegame._study.monte_carlo import whole_number
from noisegame._study.results import caveats, headline, results_frame
from noisegame._study.schedule import Schedule
from noisegame._study.store import Checkpoint, open_store
from noisegame._study.worker import Worker

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Study:
    """A finished study.

    Attributes:
        results: a row per cell, fitted estimator and coefficient: a column for each swept key,
            then the columns of `monte_carlo`'s summary.
    """

    results: pd.DataFrame
    _scenario: Scenario
    _grid: Grid
    _checkpoints: list[Checkpoint]
    _caveats: list[str]

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What `noisegame study --json` prints."""
        return {
            "format": FORMAT,
            "seed": self._scenario._settings.seed,
            "swept": self._swept,
            "cells": len(self._grid.cells),
            "results": jsonable(self.results.to_dict("records")),
        }

    def figures(self) -> dict[str, Figure]:
        """Return the report's figures by name."""
        from noisegame._report.study_figures import study_figures

        return {name: drawn.figure for name, drawn in study_figures(*self._subject).items()}

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write the results, the report and what a later study needs to extend this one."""
        path = user_path(folder)
        with claimed_folder(path, self._grid) as store:
            store.keep(self._checkpoints)
            return self._write(path)

    def __repr__(self) -> str:
        return repr(self._headline)

    def _repr_html_(self) -> str | None:
        return self._headline._repr_html_()

    @property
    def _swept(self) -> list[str]:
        return list(self._grid.sweep)

    @property
    def _headline(self) -> pd.DataFrame:
        return headline(self.results, self._swept)

    @property
    def _subject(self) -> tuple[pd.DataFrame, Scenario]:
        return self.results, self._scenario

    def _write(self, folder: Path) -> Path:
        from noisegame._report.study_page import study_page

        parquet, csv, report = RESULT_FILES
        files: dict[str, Any] = {
            parquet: lambda path: self.results.to_parquet(path, index=False),
            csv: self.results,
            report: study_page(*self._subject, self._caveats),
        }
        return write_files(folder, files, inputs=self._scenario._inputs)


def study(
    scenario: Scenario,
    *,
    folder: str | PathLike[str] | None = None,
    workers: int | None = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Study:
    """Repeat the scenario's survey in every cell of its sweep.

    The results are the same for any `workers` or `scheduler`.

    Args:
        scenario: A regression or a market, with any [study] and [sweep] keys.
        folder: Keep progress here as it is made, and then the results. Calling again resumes the
            study, or extends it to more replicates or cells.
        workers: How many local processes work. 1 works in this process, and None chooses by the
            study's size and the machine's.
        scheduler: The address of a Dask scheduler, whose workers then do the work.
        progress: Called with the stage, the steps done, and the steps in all (None if unknown).
    """
    _check_arguments(scenario, workers, scheduler)
    report = progress or silent
    report("Checking the sweep", 0, None)
    grid = Grid(scenario)
    path = None if folder is None else user_path(folder)
    with open_store(None) if path is None else claimed_folder(path, grid) as store:
        schedule = Schedule(grid.cells, store)
        if not schedule.finished:
            # Steps are replicates, weighted by their cost so that the time left is right.
            stage = "Resuming" if schedule.share_done else "Simulating"
            steps = sum(cell.replicates for cell in grid.cells)
            with _pool(Worker(grid.base), schedule, workers, scheduler) as pool:
                schedule.run(pool, lambda share: report(stage, round(share * steps), steps))
        report("Gathering the results", 0, None)
        results = results_frame(grid, schedule.checkpoints)
        finished = Study(
            results=results,
            _scenario=scenario,
            _grid=grid,
            _checkpoints=schedule.checkpoints,
            _caveats=[*caveats(results, list(grid.sweep)), *grid.caveats],
        )
        if path is not None:
            finished._write(path)
    for caveat in finished._caveats:
        warnings.warn(caveat, NoisegameWarning, stacklevel=2)
    return finished


def _check_arguments(scenario: object, workers: object, scheduler: object) -> None:
    if not isinstance(scenario, Scenario):
        raise InputError(
            f"study needs a Scenario, not a {type(scenario).__name__}. Make one with "
            "Scenario.load(...), or give a Game to monte_carlo."
        )
    if workers is not None and whole_number(workers, "workers", at_least=1) > 1 and scheduler:
        raise InputError("A scheduler brings its own workers. Give workers or a scheduler.")
    if scheduler is not None and not (isinstance(scheduler, str) and scheduler.strip()):
        raise InputError('The scheduler must be an address, such as "tcp://127.0.0.1:8786".')


def _pool(
    worker: Worker, schedule: Schedule, workers: int | None, scheduler: str | None
) -> AbstractContextManager[executors.Pool]:
    if scheduler is not None:
        return executors.dask_cluster(worker, scheduler)
    if workers is None:
        workers = executors.worthwhile_workers(schedule.seconds_left, schedule.memory_per_worker)
    if (workers := schedule.workers_with_work(workers)) == 1:
        return executors.this_process(worker)
    return executors.local_processes(worker, workers)
