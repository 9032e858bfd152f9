"""Run every experiment in this folder, and exit with status 1 if any claim fails."""

import argparse
import importlib
import subprocess
import sys
import traceback
from pathlib import Path

from experiment import conduct, option_parser

FOLDER = Path(__file__).parent


def scripts() -> list[Path]:
    """Return the experiments. Modules that they share start with an underscore."""
    return [
        path
        for path in sorted(FOLDER.glob("[!_]*.py"))
        if path.stem not in ("experiment", "run_all")
    ]


def passes(script: Path, options: argparse.Namespace) -> bool:
    """Run one script: here when small, as start-up would take most of the time, else apart."""
    if not options.small:
        flags = ["--seed", str(options.seed), "--out", str(options.out)]
        return subprocess.run([sys.executable, script, *flags], check=False).returncode == 0
    try:
        return conduct(importlib.import_module(script.stem).run, options)
    except Exception:  # One broken script must not hide the others' verdicts.
        traceback.print_exc()
        return False


if __name__ == "__main__":
    options = option_parser(__doc__).parse_args()
    failed = [script.name for script in scripts() if not passes(script, options)]
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")
    print(f"All {len(scripts())} experiments confirmed their claims.")
