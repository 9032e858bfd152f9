"""A Monte Carlo study of every cell in a scenario's sweep."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import dataclass, replace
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
)
from noisegame._report import FORMAT, Brief, Result
from noisegame._scenario import ResolvedScenario
from noisegame._sweep.cell import Cell
from noisegame._sweep.continuation import Continuation, begun, continued
from noisegame._sweep.experiment import DETAILS
from noisegame._sweep.folder import ANOTHER_FOLDER, JOB, RESULT_FILES, StudyFolder, claimed_folder
from noisegame._sweep.format_1 import check_old_tallies
from noisegame._sweep.grid import Experiments, Grid
from noisegame._sweep.kind import Drawing, StudyKind
from noisegame._sweep.results import gathered, headline
from noisegame._sweep.running import check_workers, run_cells
from noisegame._sweep.store import Checkpoint, Store, open_store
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
    _study: Continuation
    _found: list[Caveat]  # of the data and the games, which a folder keeps
    _checkpoints: list[Checkpoint]
    caveats: list[Caveat]
    _job = JOB

    @property
    def _grid(self) -> Grid:
        return self._study.grid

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
            "scenario": self._grid.scenario.name,
            "seed": self._grid.scenario.settings.seed,
            "swept": list(self._grid.sweep),
            "cells": len(self._study.cells),
            "results": jsonable(self.results.to_dict("records")),
            "caveats": sentences(self.caveats),
        }

    def figures(self) -> dict[str, Figure]:
        """Return the report's figures by name."""
        return {name: drawing.figure for name, drawing in self._drawings().items()}

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write the results, the report and what a later study needs to extend this one."""
        with claimed_folder(user_path(folder), self._inputs()) as claimed:
            study = self._study
            if claimed.stored not in (None, study.manifest):
                study = self._joining(claimed)
            claimed.record(study.manifest.with_caveats(study.identities, self._found))
            with claimed.open_store() as store:
                pairs = zip(self._checkpoints, study.identities, strict=True)
                store.keep(replace(point, cell=identity) for point, identity in pairs)
            return super().save(folder)

    def _joining(self, folder: StudyFolder) -> Continuation:
        """Return these cells as another folder knows them, if they were made as its own were."""
        assert folder.stored is not None
        study = continued(self._grid, folder.stored, folder.path)
        if reasons := [*study.former_defaults, *study.obstacles, *self._study.obstacles]:
            raise InputError(
                f"These results cannot join the study in {folder.path}. {reasons[0]} Save them in "
                "another folder."
            )
        return study

    def _files(self) -> dict[str, Content | None]:
        from noisegame._sweep.report import study_page

        parquet, csv, report = RESULT_FILES
        results, details, kind = self.results, self._details, self._grid.kind
        shown, notes = self._shareable
        caveats = [*self.caveats, *notes]
        drawings = self._drawings().values()
        return {
            parquet: lambda path: results.to_parquet(path, index=False),
            csv: results,
            report: study_page(shown, details, self._grid.scenario, kind, caveats, drawings),
            **{f"{name}.csv": details.get(name) for name in DETAILS},
        }

    @cached_property
    def _shareable(self) -> tuple[pd.DataFrame, list[Caveat]]:
        return self._grid.kind.shareable(self.results, self._grid.scenario)

    def _inputs(self) -> tuple[Path, ...]:
        return self._grid.scenario.inputs

    def _brief(self) -> Brief:
        kind = self._grid.kind
        table = headline(self.results, kind.headline_columns, list(self._grid.sweep))
        found = kind.finding(self.results, self._grid.scenario.settings)
        return Brief(found, [table], digits=3)

    def _drawings(self) -> dict[str, Drawing]:
        from noisegame._sweep import figures  # workers, and callers who draw nothing, are spared it

        kind, settings = self._grid.kind, self._grid.scenario.settings
        measures = figures.study_figures(self._shareable[0], settings, kind)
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
    check_workers(workers, scheduler)
    report("Checking the sweep", 0, None)
    grid = Grid(scenario, kind)
    with ExitStack() as stack:
        claimed = None
        if folder is not None:
            claimed = stack.enter_context(claimed_folder(user_path(folder), scenario.inputs))
        if claimed is None or claimed.stored is None:
            study, store = begun(grid), None
        else:
            study = continued(grid, claimed.stored, claimed.path)
            store = stack.enter_context(claimed.open_store())
        checkpoints, of_progress = store and _finished(study.cells, store), []
        if checkpoints:
            found = study.manifest.caveats_of(study.identities)
        else:
            study, found = _checked(study, claimed if store else None)
        study = replace(study, manifest=study.manifest.with_caveats(study.identities, found))
        if claimed is not None:
            claimed.record(study.manifest)
        if not checkpoints:
            store = store or stack.enter_context(
                claimed.open_store() if claimed else open_store(None)
            )
            worker = Worker(Experiments(study.grid.base, kind), kind.code)
            of_progress = list(check_old_tallies(store, study.cells, worker))
            checkpoints = run_cells(study.cells, store, worker, workers, scheduler, report)
    report("Gathering the results", 0, None)
    results, details = gathered(study.cells, checkpoints)
    of_results = kind.caveats(results, study.grid.scenario.settings)
    caveats = [*study.obstacles, *study.former_defaults, *of_results, *found, *of_progress]
    return StudyResult(
        results=results,
        _details=details,
        _study=study,
        _found=found,
        _checkpoints=checkpoints,
        caveats=list(dict.fromkeys(caveats)),
    )


def _finished(cells: list[Cell], store: Store) -> list[Checkpoint] | None:
    """Return every cell's checkpoint, if the store has all their rows."""
    checkpoints = []
    for cell in cells:
        checkpoints.append(store.checkpoint(cell.identity, cell.replicates))
        if checkpoints[-1].rows is None:
            return None
    return checkpoints


def _checked(study: Continuation, resumed: StudyFolder | None) -> tuple[Continuation, list[Caveat]]:
    """Refuse a study that cannot be worked on. Return it with its costs, and its caveats."""
    try:
        if study.obstacles:
            raise InputError(f"{' '.join(study.obstacles)} To start again, {ANOTHER_FOLDER}.")
        costs, caveats = study.grid.check()
    except InputError as error:
        if resumed is None:
            raise
        raise InputError(
            f"The study in {resumed.path} cannot be extended. {error}\nWhat it has finished still "
            "opens, with the replicates and the sweep that it had."
        ) from None
    cells = [replace(cell, cost=cost) for cell, cost in zip(study.cells, costs, strict=True)]
    return replace(study, cells=cells), caveats
