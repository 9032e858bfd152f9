"""One cell of an experiment: build a model from each seed, play it, and measure its history."""

from __future__ import annotations

import inspect
import random
import threading
import warnings
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, ClassVar
from weakref import WeakSet

import numpy as np
import pandas as pd

from noisegame._common import Array, Caveat, InputError, NoisegameWarning, stream
from noisegame._experiment.design import DesignPoints
from noisegame._simulation import Simulation
from noisegame._sweep import Block, Draws, Experiment, Moments

Build = Callable[..., Simulation]
Record = dict[str, Any]  # of one replicate: see `CellExperiment._replicate`

_SEEDS = 2**32  # Every library takes a seed below this, and a float holds it exactly.
_LONGEST_ERROR = 300
_PLAYED: WeakSet[Simulation] = WeakSet()
_UNREPEATABLE = Caveat(
    "unrepeatable",
    "Play does not follow from the seed alone, so it cannot be replayed, and another run or other "
    "workers give other results. Pass rng on to the Simulation, and draw only from it or from "
    "the model's rng and random.",
)
_STOPPED = Caveat(
    "stopped_early",
    "A model set running to False before its rounds were over. Its last round stands for the rest.",
)


@dataclass(frozen=True)
class Procedure:
    """All that decides a replicate. It is sent to the workers, and gives each cell's experiment."""

    build: Build
    design: DesignPoints
    seed: int
    rounds: int
    burn_in: int | None

    def __call__(self, values: Mapping[str, Any]) -> Experiment:
        return CellExperiment(self, values["cell"])

    def check(self) -> None:
        """Refuse a `build` that cannot take these parameters."""
        if not callable(self.build):
            raise InputError(
                "build must be a function of (rng, **parameters) that returns a new Simulation, "
                f"not {type(self.build).__name__}."
            )
        positional, named = self._arguments(0, 0)
        try:
            inspect.signature(self.build).bind(*positional, **named)
        except TypeError as error:
            call = ", ".join(["rng", *(f"{name}=…" for name in self.design.names)])
            raise InputError(
                f"build cannot be called as build({call}): {error}. It takes a seed, and then "
                "each parameter by its name."
            ) from None

    def seed_of(self, replicate: int) -> int:
        """Return a replicate's seed in every cell. With an odd stride, no two are the same."""
        first, stride = self._progression
        return (first + (stride | 1) * replicate) % _SEEDS

    def model(self, cell: int, replicate: int) -> Simulation:
        positional, named = self._arguments(cell, self.seed_of(replicate))
        model = self.build(*positional, **named)
        if not isinstance(model, Simulation):
            raise InputError(
                f"build returned {type(model).__name__}. Return a Simulation, and do not run it."
            )
        return model

    @cached_property
    def _progression(self) -> list[int]:
        return list(stream(self.seed, "experiment").integers(_SEEDS, size=2).tolist())

    @cached_property
    def _seed_keyword(self) -> str | None:
        taken = inspect.signature(self.build).parameters
        named = (name for name in ("rng", "seed") if name in taken)
        return next((n for n in named if taken[n].kind != taken[n].POSITIONAL_ONLY), None)

    def _arguments(self, cell: int, seed: int) -> tuple[list[int], dict[str, Any]]:
        named = self.design.arguments(cell)
        return ([], named | {self._seed_keyword: seed}) if self._seed_keyword else ([seed], named)


@dataclass
class CellExperiment(Experiment):
    procedure: Procedure
    cell: int
    divisible: ClassVar[bool] = True

    def draw(self, block: Block) -> Draws:
        # With this one, a block in which all replicates fail still has a quantity.
        paths = {"round": np.zeros((block.replicates, 1))}
        records = []
        for place, replicate in enumerate(block.numbers):
            record, history = self._replicate(replicate)
            records.append(record)
            for name, path in history.items():
                if name not in paths:
                    paths[name] = np.full((block.replicates, self.procedure.rounds), np.nan)
                paths[name][place] = path
        failures = Counter(record["error"] for record in records if "error" in record)
        return Draws(paths, failures, records)

    def summarize(self, moments: Mapping[str, Moments]) -> dict[str, Any]:
        return {}  # The results are made from the records.

    def details(self, moments: Mapping[str, Moments]) -> dict[str, dict[str, list[Any]]]:
        """Return each column's count, mean and standard deviation, round by round."""
        paths = {name: each for name, each in moments.items() if name != "round"}
        return {
            figure: {name: getattr(each, figure).tolist() for name, each in paths.items()}
            for figure in ("count", "mean", "sd")
        }

    def _replicate(self, replicate: int) -> tuple[Record, dict[str, Array]]:
        """Return what is kept of a replicate, and each numeric column's path."""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", NoisegameWarning)
            try:
                record, paths = self._played(replicate)
            except MemoryError:  # the machine's fault, and so not a result to store
                raise
            except Exception as error:
                return {"error": error_text(error)}, {}
        said = [_as_caveat(each.message) for each in caught if each.category is NoisegameWarning]
        if said:
            record["caveats"] = [[c.code, str(c), c.routine] for c in dict.fromkeys(said)]
        return record, paths

    def _played(self, replicate: int) -> tuple[Record, dict[str, Array]]:
        procedure = self.procedure
        shared = _shared_generators() if replicate == 0 else None
        model = procedure.model(self.cell, replicate)
        if model in _PLAYED:
            raise InputError("build returned a model that was played before. Build a new one.")
        _PLAYED.add(model)
        repeats = replicate > 0 or self._follows_from_its_seed(model)
        before = model.round
        run = model.run(rounds=procedure.rounds)
        if replicate == 0 and not (repeats and shared == _shared_generators()):
            warnings.warn(_UNREPEATABLE, NoisegameWarning, stacklevel=1)
        if model.round < before + procedure.rounds:
            warnings.warn(_STOPPED, NoisegameWarning, stacklevel=1)
        # A model may have played in `build`, or have collected twice in a round: the last counts.
        wanted = before + np.arange(1, procedure.rounds + 1)
        rows = np.searchsorted(run.history["round"], wanted, side="right") - 1
        record: Record = {"outcome": run.outcome, "numbers": {}, "others": {}}
        paths = {}
        for name, column in run.history.items():
            if name == "round":
                continue
            if (numbers := _numbers(column)) is None:
                last = column.iloc[-1]
                record["others"][str(name)] = last if isinstance(last, str) else None
                continue
            paths[str(name)] = path = numbers[rows]
            record["numbers"][str(name)] = _measure(path, procedure.burn_in)
        return record, paths

    def _follows_from_its_seed(self, model: Simulation) -> bool:
        """A model that has some other seed may still have drawn it from the one given."""
        if (seed := _seed(model)) == self.procedure.seed_of(0):
            return True
        return seed == _seed(self.procedure.model(self.cell, 0))


def error_text(error: BaseException) -> str:
    text = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    return text[:_LONGEST_ERROR]


def _numbers(column: pd.Series) -> Array | None:
    """Return a column of numbers or flags as floats, with NaN for None."""
    if column.dtype.kind in "biuf":
        return column.to_numpy(dtype=float)
    if all(each is None or isinstance(each, Real | np.bool_) for each in column):
        return np.array(column.tolist(), dtype=float)
    return None


@np.errstate(all="ignore")
def _measure(path: Array, burn_in: int | None) -> float:
    """Return the last round's value, or the mean of the rounds after the burn-in that have one."""
    late = path[-1 if burn_in is None else burn_in :]
    late = late[~np.isnan(late)]
    return float(late.sum() / np.float64(len(late)))


def _seed(model: Simulation) -> object:
    return model.rng.bit_generator.seed_seq.entropy


def _shared_generators() -> object:
    """Return the state of the generators behind `random.random` and `numpy.random.rand`."""
    if threading.current_thread() is not threading.main_thread():
        return None  # A Dask worker's own threads draw from them too.
    return random.getstate(), repr(np.random.get_state(legacy=False))  # noqa: NPY002


def _as_caveat(warning: Warning | str) -> Caveat:
    text = warning.args[0] if isinstance(warning, Warning) and warning.args else warning
    return text if isinstance(text, Caveat) else Caveat("warning", str(text))
