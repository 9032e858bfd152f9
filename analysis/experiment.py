"""What the experiments in this folder share: options, output files and computed verdicts.

An experiment is a script that defines `run(experiment)` and ends with `main(run)`:

    def run(experiment: Experiment) -> None:
        frame = measure(experiment.rng, people=experiment.size(1000, small=20))
        experiment.table(frame)
        sns.lineplot(frame, x="people", y="error", ax=experiment.panels(1)[0])
        experiment.claim("Error falls", frame.error.is_monotonic_decreasing, "over 20 sizes")
"""

import argparse
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

Size = TypeVar("Size")
PANEL_INCHES = (5.4, 4.2)
STYLE = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "figure.constrained_layout.h_pad": 0.1,
    "figure.constrained_layout.w_pad": 0.1,
    "grid.color": "#e6e8eb",
    "legend.edgecolor": "none",
}


class Experiment:
    """One run of a script. Its files are `<out>/<script>[_<part>].csv` and `.png`."""

    def __init__(self, name: str, options: argparse.Namespace) -> None:
        self.name = name
        self.small: bool = options.small
        self.seed: int = options.seed
        self.rng = np.random.default_rng(self.seed)
        self._folder: Path = options.out
        self._figures: dict[str, Figure] = {}
        self._verdicts: list[tuple[str, bool, str]] = []

    def size(self, full: Size, *, small: Size) -> Size:
        """Choose between a full-size setting and the one for `--small`."""
        return small if self.small else full

    def table(self, frame: pd.DataFrame, part: str = "") -> None:
        """Write a table. Name the `part` when a script has several."""
        frame.to_csv(self._path(part, "csv"), index=False)

    def panels(self, count: int, part: str = "", *, columns: int = 3) -> list[Axes]:
        """Return the axes of a new figure, which is written when the script ends."""
        columns = min(columns, count)
        rows = -(-count // columns)
        width, height = PANEL_INCHES
        figure = Figure(figsize=(width * columns, height * rows), layout="constrained")
        self._figures[part] = figure
        return [figure.add_subplot(rows, columns, index + 1) for index in range(count)]

    def claim(self, statement: str, holds: bool | np.bool_, evidence: str) -> None:
        """Record a verdict, with the measured numbers behind it. A false one fails the script."""
        self._verdicts.append((statement, bool(holds), evidence))
        print(f"  {'ok    ' if holds else 'FAILED'}  {statement}: {evidence}", flush=True)

    def finish(self) -> bool:
        """Write the figures and the verdicts. Return whether there were claims and all held."""
        for part, figure in self._figures.items():
            figure.savefig(self._path(part, "png"), dpi=130)
        verdicts = pd.DataFrame(self._verdicts, columns=["claim", "confirmed", "evidence"])
        self.table(verdicts, "verdicts")
        return len(verdicts) > 0 and bool(verdicts["confirmed"].all())

    def _path(self, part: str, suffix: str) -> Path:
        return self._folder / f"{self.name}{'_' if part else ''}{part}.{suffix}"


def option_parser(description: str | None) -> argparse.ArgumentParser:
    """Return the options that every experiment takes."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--small", action="store_true", help="a quick run of the same checks")
    parser.add_argument("--seed", type=int, default=0, help="default: %(default)s")
    parser.add_argument(
        "--out", type=Path, default=Path("results/analysis"), help="default: %(default)s"
    )
    return parser


def conduct(run: Callable[[Experiment], None], options: argparse.Namespace) -> bool:
    """Run one experiment, on one BLAS thread and in the shared style. Return whether it passed."""
    experiment = Experiment(Path(inspect.getfile(run)).stem, options)
    options.out.mkdir(parents=True, exist_ok=True)
    print(f"{experiment.name} (files in {options.out})", flush=True)
    with threadpool_limits(1), rc_context():
        sns.set_theme(style="whitegrid", palette="colorblind", font_scale=0.9, rc=STYLE)
        run(experiment)
        return experiment.finish()


def main(run: Callable[[Experiment], None]) -> None:
    """Run a script from the command line. Exit with status 1 if one of its claims fails."""
    options = option_parser(inspect.getdoc(inspect.getmodule(run))).parse_args()
    sys.exit(0 if conduct(run, options) else 1)
