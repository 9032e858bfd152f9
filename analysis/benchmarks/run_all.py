"""Run every benchmark in this folder, and exit with status 1 if any misses its target."""

from importlib import import_module
from pathlib import Path

from timing import main

if __name__ == "__main__":
    names = sorted(path.stem for path in Path(__file__).parent.glob("[!_]*.py"))
    main(*(import_module(name).measure for name in names if name not in ("timing", "run_all")))
