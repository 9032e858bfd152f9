"""What `experiment` returns."""

from __future__ import annotations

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
    choice,
    counted,
    json_text,
    jsonable,
    number,
    one_thread,
    sentences,
    user_path,
    whole_number,
)
from noisegame._experiment import words
from noisegame._experiment.folder import JOB, RESULT_FILES, Provenance, claimed_folder
from noisegame._experiment.replicates import Procedure
from noisegame._experiment.tables import Tables
from noisegame._report import FORMAT, Brief, Result
from noisegame._simulation import Simulation
from noisegame._sweep import Checkpoint, Drawing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_ROWS = 500
_MEASURES_PER_TABLE = 4


class ExperimentSummary(TypedDict):
    format: int
    build: str
    seed: int
    rounds: int
    burn_in: int | None
    parameters: list[str]
    cells: int
    results: list[dict[str, Any]]
    caveats: list[str]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ExperimentResult(Result):
    """What `experiment` found. In a notebook it shows as the finding and a table."""

    _procedure: Procedure
    _tables: Tables
    _provenance: Provenance
    _checkpoints: list[Checkpoint]
    caveats: list[Caveat]
    _job = JOB

    @property
    def results(self) -> pd.DataFrame:
        """A row for each cell: its parameters, and each measure's mean with its `_mcse`."""
        return self._tables.results

    @property
    def replicates(self) -> pd.DataFrame:
        """A row for each cell and replicate: its `seed`, measures, `outcome` and any `error`."""
        return self._tables.replicates

    @property
    def trajectories(self) -> pd.DataFrame:
        """A row for each cell and round: each measure's mean, `_mcse`, `_sd` and band."""
        return self._tables.trajectories

    @cached_property
    def summary(self) -> ExperimentSummary:  # type: ignore[override]
        """What summary.json holds."""
        procedure = self._procedure
        return {
            "format": FORMAT,
            "build": self._name,
            "seed": procedure.seed,
            "rounds": procedure.rounds,
            "burn_in": procedure.burn_in,
            "parameters": procedure.design.names,
            "cells": len(self.results),
            "results": jsonable(self.results.to_dict("records")),
            "caveats": sentences(self.caveats),
        }

    def replay(self, cell: int, replicate: int) -> Simulation:
        """Build and play one replicate again, and return its model, or raise what it raised.

        Args:
            cell: Its `cell` in the tables.
            replicate: Its `replicate` there.
        """
        if whole_number(cell, "cell", at_least=0) >= len(self.results):
            raise InputError(f"cell is {cell}, but they run from 0 to {len(self.results) - 1}.")
        with one_thread():
            model = self._procedure.model(cell, whole_number(replicate, "replicate", at_least=0))
            model.run(rounds=self._procedure.rounds)
        return model

    def figures(self, *measures: str) -> dict[str, Figure]:
        """Return each measure against the parameters, by its name, and as `NAME_by_round`.

        Args:
            *measures: Columns of `results`. By default, those that the report draws.
        """
        known = list(self._tables.measures.values())
        drawn = self._drawings([choice(name, known, "A measure") for name in measures])
        return {name: drawing.figure for name, drawing in drawn.items()}

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write the tables, the report and what a later experiment needs to extend this one."""
        with claimed_folder(user_path(folder), self._provenance) as claimed:
            claimed.refuse_additions()
            with claimed.open_store() as store:
                store.keep(self._checkpoints)
            return super().save(folder)

    @property
    def _name(self) -> str:
        build = self._procedure.build
        return getattr(getattr(build, "func", build), "__name__", type(build).__name__)

    def _drawings(self, measures: list[str]) -> dict[str, Drawing]:
        from noisegame._experiment.figures import drawings  # matplotlib is slow to import

        shown = measures or words.headline_measures(self._tables)
        return drawings(self._procedure, self._tables, shown)

    def _brief(self) -> Brief:
        procedure, tables = self._procedure, self._tables
        table = words.results_table(
            procedure, tables, words.headline_measures(tables), len(tables.results)
        )
        size = counted(self._checkpoints[0].replicates, "replicate")
        note = f"Means of {size}, with Monte Carlo standard errors in brackets."
        return Brief(words.finding(procedure, tables), [table, note])

    def _files(self) -> dict[str, Content | None]:
        tables = (self.results, self.replicates, self.trajectories)
        return dict(
            zip(RESULT_FILES, (*tables, json_text(self.summary), self._page()), strict=True)
        )

    def _page(self) -> str:
        from noisegame._report import render_report

        procedure, tables, results = self._procedure, self._tables, self.results
        main = words.headline_measures(tables)
        rest = [name for name in tables.measures.values() if name not in main]
        groups = [
            rest[i : i + _MEASURES_PER_TABLE] for i in range(0, len(rest), _MEASURES_PER_TABLE)
        ]
        first, *further = (
            words.results_table(procedure, tables, names, _MOST_ROWS) for names in [main, *groups]
        )
        failing = results[results["failed"] > 0].nlargest(_MOST_ROWS, "failed")
        return render_report(
            "_experiment/experiment.html",
            name=self._name,
            finding=words.finding(procedure, tables),
            caveats=self.caveats,
            key_figures=[
                (number(len(results)), "cell" if len(results) == 1 else "cells"),
                (number(self._checkpoints[0].replicates), "replicates in each"),
                (number(procedure.rounds), "rounds in a replicate"),
                (number(results["failed"].sum()), "replicates failed"),
            ],
            when=words.when(procedure),
            main_table=first,
            further_tables=further,
            outcomes=words.outcomes_table(procedure, tables, _MOST_ROWS),
            failures=failing[[*procedure.design.names, "failed", "failure_reasons"]],
            drawings=list(self._drawings([]).values()),
            cells=len(results),
            rows_shown=_MOST_ROWS,
            made_by=self._provenance,
            replicates=self._checkpoints[0].replicates,
        )
