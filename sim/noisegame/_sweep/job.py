"""A Monte Carlo study of every cell in a scenario's sweep."""

from __future__ import annotations

from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

import pandas as pd

from noisegame._common import (
    Caveat,
    Content,
    InputError,
    Progress,
    jsonable,
    sentences,
    user_path,
    whole_number,
)
from noisegame._report import FORMAT, Brief, Result
from noisegame._scenario import ResolvedScenario
from noisegame._sweep import executors
from noisegame._sweep.experiment import DETAILS
from noisegame._sweep.folder import JOB, RESULT_FILES, claimed_folder
from noisegame._sweep.format_1 import check_old_tallies
from noisegame._sweep.grid import Grid
from noisegame._sweep.kind import Drawing, StudyKind
from noisegame._sweep.results import gathered, headline
from noisegame._sweep.schedule import Schedule
from noisegame._sweep.store import Checkpoint, open_store
from noisegame._sweep.worker import Worker

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class StudySummary(TypedDict):
    format: int
    scenario: str
    seed: int
    swept: list[str]
    cells: int
    results: list[dict[str, Any]]
    caveats: list[str]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class StudyResult(Result):
    """What `study` found. In a notebook it shows as the finding and a table."""

    results: pd.DataFrame
    """A row for each cell, fitted estimator and coefficient: a column for each swept key, then
    the columns of `monte_carlo`'s summary."""
    _details: dict[str, pd.DataFrame]
    _scenario: ResolvedScenario
    _grid: Grid
    _checkpoints: list[Checkpoint]
    caveats: list[Caveat]
    _job = JOB

    @property
    def behaviours(self) -> pd.DataFrame | None:
        """For simulated play, what people of each behaviour keep and bear in each cell."""
        return self._details.get("behaviours")

    @property
    def convergence(self) -> pd.DataFrame | None:
        """For simulated play, the share kept and the distance from equilibrium, by round."""
        return self._details.get("convergence")

    @cached_property
    def summary(self) -> StudySummary:  # type: ignore[override]
        """What `noisegame study --json` prints."""
        return {
            "format": FORMAT,
            "scenario": self._scenario.name,
            "seed": self._scenario.settings.seed,
            "swept": list(self._grid.sweep),
            "cells": len(self._grid.cells),
            "results": jsonable(self.results.to_dict("records")),
            "caveats": sentences(self.caveats),
        }

    def figures(self) -> dict[str, Figure]:
        """Return the report's figures by name."""
        return {name: drawing.figure for name, drawing in self._drawings().items()}

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write the results, the report and what a later study needs to extend this one."""
        with claimed_folder(user_path(folder), self._grid) as store:
            store.keep(self._checkpoints)
            return super().save(folder)

    def _files(self) -> dict[str, Content | None]:
        from noisegame._sweep.report import study_page

        parquet, csv, report = RESULT_FILES
        results, details, kind = self.results, self._details, self._grid.kind
        drawings = self._drawings().values()
        return {
            parquet: lambda path: results.to_parquet(path, index=False),
            csv: results,
            report: study_page(results, details, self._scenario, kind, self.caveats, drawings),
            **{f"{name}.csv": details.get(name) for name in DETAILS},
        }

    def _inputs(self) -> tuple[Path, ...]:
        return self._scenario.inputs

    def _brief(self) -> Brief:
        kind = self._grid.kind
        table = headline(self.results, kind.headline_columns, list(self._grid.sweep))
        found = kind.finding(self.results, self._scenario.settings)
        return Brief(found, [table], digits=3)

    def _drawings(self) -> dict[str, Drawing]:
        from noisegame._sweep import figures  # workers, and callers who draw nothing, are spared it

        kind, settings = self._grid.kind, self._scenario.settings
        measures = figures.study_figures(self.results, settings, kind)
        return kind.drawings(self._details, list(settings.sweep)) | measures


def run_study(
    scenario: ResolvedScenario,
    kind: StudyKind,
    *,
    folder: str | PathLike[str] | None,
    workers: int | None,
    scheduler: str | None,
    report: Progress,
) -> StudyResult:
    """Do the work that `folder` lacks, and keep it there. The results are left to be saved."""
    _check_workers(workers, scheduler)
    report("Checking the sweep", 0, None)
    grid = Grid(scenario, kind)
    path = None if folder is None else user_path(folder)
    with open_store(None) if path is None else claimed_folder(path, grid) as store:
        worker = Worker(grid.base, kind)
        check_old_tallies(store, grid.cells, worker)
        schedule = Schedule(grid.cells, store)
        if not schedule.finished:
            # Steps are replicates, weighted by their cost so that the time left is right.
            stage = "Resuming" if schedule.share_done else "Simulating"
            steps = sum(cell.replicates for cell in grid.cells)
            with _pool(worker, schedule, workers, scheduler) as pool:
                schedule.run(pool, lambda share: report(stage, round(share * steps), steps))
    report("Gathering the results", 0, None)
    results, details = gathered(grid, schedule.checkpoints)
    return StudyResult(
        results=results,
        _details=details,
        _scenario=scenario,
        _grid=grid,
        _checkpoints=schedule.checkpoints,
        caveats=[*kind.caveats(results, scenario.settings), *grid.caveats],
    )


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
