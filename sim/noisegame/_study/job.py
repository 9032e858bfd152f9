"""`study`: a Monte Carlo study of every cell in a scenario's sweep."""

import warnings
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from noisegame._common import (
    InputError,
    NoisegameWarning,
    Progress,
    as_progress,
    jsonable,
    user_path,
    whole_number,
    write_files,
)
from noisegame._report import FORMAT, Brief, Result
from noisegame._scenario import ResolvedScenario, ScenarioLike, resolve
from noisegame._study import executors
from noisegame._study.caveats import caveats
from noisegame._study.figures import study_figures
from noisegame._study.folder import RESULT_FILES, claimed_folder
from noisegame._study.grid import Grid
from noisegame._study.page import study_page
from noisegame._study.results import headline, results_frame
from noisegame._study.schedule import Schedule
from noisegame._study.store import Checkpoint, open_store
from noisegame._study.words import finding
from noisegame._study.worker import Worker


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class StudyResult(Result):
    """What `study` found. In a notebook it shows as the finding and a table."""

    results: pd.DataFrame
    """A row for each cell, fitted estimator and coefficient: a column for each swept key, then
    the columns of `monte_carlo`'s summary."""
    _scenario: ResolvedScenario
    _grid: Grid
    _checkpoints: list[Checkpoint]
    _caveats: list[str]

    @cached_property
    def summary(self) -> dict[str, Any]:  # type: ignore[override]
        """What `noisegame study --json` prints."""
        return {
            "format": FORMAT,
            "scenario": self._scenario.name,
            "seed": self._scenario.settings.seed,
            "swept": list(self._grid.sweep),
            "cells": len(self._grid.cells),
            "results": jsonable(self.results.to_dict("records")),
            "caveats": self._caveats,
        }

    def figures(self) -> dict[str, Figure]:
        """Return the report's figures by name."""
        drawings = study_figures(self.results, self._scenario)
        return {name: drawing.figure for name, drawing in drawings.items()}

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write the results, the report and what a later study needs to extend this one."""
        path = user_path(folder)
        with claimed_folder(path, self._grid) as store:
            store.keep(self._checkpoints)
            return self._write(path)

    def _brief(self) -> Brief:
        table = headline(self.results, list(self._grid.sweep))
        found = finding(self.results, self._scenario.settings)
        return Brief(found, [table], self._caveats, digits=3)

    def _write(self, folder: Path) -> Path:
        parquet, csv, report = RESULT_FILES
        files: dict[str, Any] = {
            parquet: lambda path: self.results.to_parquet(path, index=False),
            csv: self.results,
            report: study_page(self.results, self._scenario, self._caveats),
        }
        return write_files(folder, files, inputs=self._scenario.inputs)


def study(
    scenario: ScenarioLike,
    *,
    folder: str | PathLike[str] | None = None,
    workers: int | None = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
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
    """
    resolved, report = resolve(scenario), as_progress(progress)
    _check_workers(workers, scheduler)
    report("Checking the sweep", 0, None)
    grid = Grid(resolved)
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
        finished = StudyResult(
            results=results,
            _scenario=resolved,
            _grid=grid,
            _checkpoints=schedule.checkpoints,
            _caveats=[*caveats(results, list(grid.sweep)), *grid.caveats],
        )
        if path is not None:
            finished._write(path)
    for caveat in finished._caveats:
        warnings.warn(caveat, NoisegameWarning, stacklevel=2)
    return finished


def _check_workers(workers: object, scheduler: object) -> None:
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
