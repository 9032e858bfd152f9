"""Set noisegame up in .venv and use it, on Windows, macOS or Linux, with nothing but Python.

    python tasks.py run [SCENARIO]    play a scenario; by default a real survey
    python tasks.py plan anes96       likewise study, questionnaire, fit, init, examples and serve
    python tasks.py test [ARGUMENTS]  the tests; arguments go to pytest
    python tasks.py app [FILE]        a Mesa app; by default scenarios/app.py
    python tasks.py docs              the manual, as an offline site in site/
    python tasks.py lint              ruff, mypy and import-linter
    python tasks.py analysis          the experiments; --small only checks that they run
    python tasks.py bench             the benchmarks; likewise
    python tasks.py constraints       write constraints.txt, the versions that are installed
    python tasks.py wheels            check that other platforms can install without a compiler
    python tasks.py setup [EXTRA]     only install: the package, or it with viz, dask, docs or dev

The environment variable VENV names another place than .venv.
"""

from __future__ import annotations

import hashlib
import os
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / os.environ.get("VENV", ".venv")
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = BIN / ("python.exe" if os.name == "nt" else "python")
UV = (PYTHON, "-m", "uv", "--quiet")
# The newest Python that has wheels for every user's extra, and for "dev". The README states these.
NEWEST_PYTHONS = {
    "x86_64-pc-windows-msvc": ("3.15", "3.14"),
    "x86_64-apple-darwin": ("3.13", "3.13"),  # numba's last wheels for Intel Macs
    "aarch64-apple-darwin": ("3.15", "3.14"),
    "x86_64-manylinux_2_28": ("3.15", "3.14"),
    "aarch64-manylinux_2_28": ("3.15", "3.14"),
}


def call(*command: object, cwd: Path | None = ROOT, **environment: str) -> None:
    """Run a command, and end with its status if it fails."""
    process = subprocess.Popen(list(map(str, command)), cwd=cwd, env=os.environ | environment)
    earlier = signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the command itself
    signal.signal(signal.SIGTERM, lambda *_: process.terminate())
    if status := process.wait():
        sys.exit(status)
    signal.signal(signal.SIGINT, earlier)


def make_environment() -> None:
    if not (ready := VENV / ".has-uv").exists():
        if sys.version_info < (3, 11):  # noqa: UP036 (this file may meet any Python)
            sys.exit("noisegame needs Python 3.11 or later. Run tasks.py with one.")
        call(sys.executable, "-m", "venv", VENV)
        call(PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "uv")
        ready.touch()


def setup(extra: str = "") -> None:
    """Install the package with an extra, unless that was done for today's requirements."""
    make_environment()
    wanted = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    digest, stamp = hashlib.sha256(wanted).hexdigest(), VENV / f".has-{extra or 'base'}"
    if not stamp.exists() or stamp.read_text() != digest:
        print(f"Installing in {VENV}. The first time takes a minute or two.", file=sys.stderr)
        options = ("--compile-bytecode", "--python", PYTHON, "--constraints", "constraints.txt")
        call(*UV, "pip", "install", *options, "--editable", f".[{extra}]" if extra else ".")
        stamp.write_text(digest)


def noisegame(command: str, *arguments: str) -> None:
    setup("viz" if command == "serve" else "")
    if command == "run" and not arguments:
        arguments = ("anes96",)
    call(PYTHON, "-m", "noisegame", command, *arguments, cwd=None)


def test(*arguments: str) -> None:
    setup("dev")
    workers = ("--numprocesses", "auto", "--maxprocesses", "4", "--dist", "loadfile")
    call(PYTHON, "-m", "pytest", *workers, *arguments, OPENBLAS_NUM_THREADS="1")


def app(*arguments: str) -> None:
    setup("viz")
    if not arguments or arguments[0].startswith("-"):
        arguments = (str(ROOT / "scenarios" / "app.py"), *arguments)
    offline = {"SOLARA_TELEMETRY_MIXPANEL_ENABLE": "false", "SOLARA_ASSETS_PROXY": "true"}
    flags = ("--host", "127.0.0.1", "--production", "--no-check-version")
    call(PYTHON, "-m", "solara", "run", *flags, *arguments, cwd=None, **offline)


def docs(*arguments: str) -> None:
    setup("docs")
    call(PYTHON, "-m", "sphinx", "--fail-on-warning", "--quiet", *arguments, "docs", "site")
    print("Open site/index.html in a browser.")


def lint() -> None:
    setup("dev")
    call(PYTHON, "-m", "ruff", "check", ".")
    call(PYTHON, "-m", "ruff", "format", "--check", ".")
    call(PYTHON, "-m", "mypy")
    call(BIN / "lint-imports")


def analysis(*arguments: str) -> None:
    setup()
    call(PYTHON, "analysis/run_all.py", *arguments)


def bench(*arguments: str) -> None:
    setup("dev")
    call(PYTHON, "analysis/benchmarks/run_all.py", *arguments)


def constraints() -> None:
    make_environment()
    options = ("--universal", "--no-header", "--no-annotate", "--python-version", "3.11")
    files = ("pyproject.toml", "--output-file", "constraints.txt")
    call(*UV, "pip", "compile", *options, "--extra", "dev", *files)


def wheels() -> None:
    make_environment()
    # solara-assets is published as source alone, but holds no code to compile.
    options = ("--only-binary", ":all:", "--no-binary", "solara-assets")
    files = ("pyproject.toml", "--constraints", "constraints.txt", "-o", VENV / "wheels.txt")
    for platform, (newest, newest_dev) in NEWEST_PYTHONS.items():
        for version, extras in (("3.11", "dev"), (newest_dev, "dev"), (newest, "viz,dask,docs")):
            target = ("--python-platform", platform, "--python-version", version)
            wanted = (f"--extra={extra}" for extra in extras.split(","))
            call(*UV, "pip", "compile", *options, *wanted, *target, *files)
            print(f"Wheels exist for noisegame[{extras}] with Python {version} on {platform}.")


TASKS = {
    task.__name__: task
    for task in (setup, test, app, docs, lint, analysis, bench, constraints, wheels)
}

if __name__ == "__main__":
    name, *rest = sys.argv[1:] or ["--help"]
    if name in ("-h", "--help"):
        print(__doc__)
    elif name in TASKS:
        TASKS[name](*rest)
    else:
        noisegame(name, *rest)
