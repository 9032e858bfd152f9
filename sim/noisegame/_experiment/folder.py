"""An experiment's folder: `experiment.json`, and whether a call continues what it records."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path

from noisegame import __version__
from noisegame._common import (
    Caveat,
    InputError,
    check_folder,
    json_text,
    locked_folder,
    write_files,
)
from noisegame._experiment.replicates import Procedure
from noisegame._sweep import LAW_CHANGES, PYTHON, Store, fingerprint, open_store

FORMAT = 1
JOB = "experiment"
RESULT_FILES = ("results.csv", "replicates.csv", "trajectories.csv", "summary.json", "report.html")
_RECORD, _STORE = "experiment.json", "progress.sqlite"
_CURE = "To start again, choose another folder."


@dataclass(frozen=True)
class Provenance:
    """What a folder's replicates were made by."""

    rng: int
    rounds: int
    burn_in: int | None
    parameters: list[str]
    build: str  # its fingerprint
    objects: dict[str, dict[str, str]]  # the fingerprint of what each label stands for
    # `build` may rely on any default, and fingerprints depend on Python's code and on ours.
    noisegame: str
    law: int
    python: str
    source: str

    @classmethod
    def of(cls, procedure: Procedure) -> Provenance:
        design = procedure.design
        objects = {
            name: {str(label): fingerprint(value) for label, value in values.items()}
            for name, values in design.objects.items()
        }
        return cls(
            procedure.seed, procedure.rounds, procedure.burn_in, sorted(design.names),
            fingerprint(procedure.build), objects, __version__, len(LAW_CHANGES), PYTHON, _source(),
        )  # fmt: skip

    def changes(self, today: Provenance) -> Iterator[str]:
        """Say what is certain to differ."""
        for name in ("rng", "rounds", "burn_in", "parameters"):
            if (before := getattr(self, name)) != (now := getattr(today, name)):
                yield f"{name} was {before} and is now {now}"
        if (self.python, self.source) == (today.python, today.source):
            yield from self._other_fingerprints(today)

    def confirms(self, today: Provenance) -> bool:
        """Say whether today's replicates would be of the same model."""
        same_release = (self.noisegame, self.law) == (today.noisegame, today.law)
        return same_release and not any(self._other_fingerprints(today))

    def _other_fingerprints(self, today: Provenance) -> Iterator[str]:
        if self.build != today.build:
            yield "the code of build changed, or a class or a value that it reads"
        for name, values in today.objects.items():
            for label, now in values.items():
                if self.objects.get(name, {}).get(label, now) != now:
                    yield f"{name} = {label} stands for another value"


@dataclass(frozen=True)
class ExperimentFolder:
    path: Path
    stored: Provenance | None  # as it was found
    today: Provenance

    @property
    def unconfirmed(self) -> Caveat | None:
        """Why no replicates can be added, though finished ones open."""
        if self.stored is None or self.stored.confirms(self.today):
            return None
        return Caveat(
            "unconfirmed_build",
            f"The experiment in {self.path} began under another release of noisegame or Python "
            f"({self.stored.noisegame}, on {self.stored.python}), so build cannot be confirmed as "
            "the same model. Its results are of the model as it was then.",
        )

    def refuse_additions(self) -> None:
        if self.unconfirmed:
            raise InputError(f"{self.unconfirmed} To add to them, use those versions. {_CURE}")

    def open_store(self) -> AbstractContextManager[Store]:
        """Record what the replicates are made by, and then open their store."""
        known = self.stored.objects if self.stored else {}
        objects = {name: known.get(name, {}) | new for name, new in self.today.objects.items()}
        if not self.unconfirmed and (whole := replace(self.today, objects=objects)) != self.stored:
            document = {"format": FORMAT, **asdict(whole)}
            write_files(self.path, {_RECORD: json_text(document)}, job=JOB)
        return open_store(self.path / _STORE)

    def forget_if_new(self) -> None:
        """Leave the folder free for a corrected `build`."""
        if self.stored is None:
            for name in (_STORE, _RECORD):
                (self.path / name).unlink()


@contextmanager
def claimed_folder(path: Path, today: Provenance) -> Iterator[ExperimentFolder]:
    """Lock the folder, and refuse it if it holds another experiment."""
    with locked_folder(path, RESULT_FILES, job=JOB):
        stored = _read(path / _RECORD) if (path / _RECORD).exists() else None
        check_folder(path, [_RECORD if stored else _STORE])
        if stored and (changes := list(stored.changes(today))):
            raise InputError(
                f"{path} holds another experiment: {'; '.join(changes)}. Only the replicates and "
                f"the cells may change. {_CURE}"
            )
        yield ExperimentFolder(path, stored, today)


@cache
def _source() -> str:
    """Return a digest of noisegame's own code, which can change while its version does not."""
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:32]


def _read(path: Path) -> Provenance:
    try:
        document = json.loads(path.read_bytes())
        if (found := document.pop("format")) == FORMAT:
            return Provenance(**document)
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        raise InputError(
            f"{path} is not the record of an experiment, or is damaged. Restore it. {_CURE}"
        ) from None
    raise InputError(
        f"{path.parent} holds an experiment of format {found}, and this version reads format "
        f"{FORMAT}. Upgrade noisegame. {_CURE}"
    )
