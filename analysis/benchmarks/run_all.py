"""Run every benchmark in this folder, and exit with status 1 if any misses its target.

Each has a process of its own, since a child's peak memory starts from its parent's.
"""

import subprocess
import sys
from pathlib import Path

if __name__ == "__main__":
    scripts = sorted(Path(__file__).parent.glob("*.py"))
    failed = []
    for script in (each for each in scripts if each.stem not in ("timing", "run_all")):
        print(f"\n{script.stem}", flush=True)
        if subprocess.run([sys.executable, script, *sys.argv[1:]], check=False).returncode:
            failed.append(script.stem)
    sys.exit(f"Missed a target, or failed: {', '.join(failed)}" if failed else 0)
