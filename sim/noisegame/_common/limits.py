"""The stated limits, and the check that work fits in memory before any of it is allocated."""

import sys
from collections.abc import Iterator
from pathlib import Path

import psutil

from noisegame._common.errors import InputError

MAX_PEOPLE = 20_000_000
MAX_COEFFICIENTS = 500
MAX_CELLS = 100_000

# A run's peak, in floats: copies of the design, and vectors with an entry a person.
_DESIGN_COPIES = 5
_VECTORS = 40

_OWN_CGROUPS = Path("/proc/self/cgroup")
_CGROUP_ROOT = Path("/sys/fs/cgroup")


def check_size(people: int, coefficients: int) -> None:
    """Refuse a regression that is past a stated limit, or too large for the free memory."""
    check_people(people)
    if coefficients > MAX_COEFFICIENTS:
        raise InputError(
            f"The model has {coefficients:,} coefficients, and the limit is {MAX_COEFFICIENTS}. "
            "Use fewer features."
        )
    check_memory(
        8 * people * (_DESIGN_COPIES * coefficients + _VECTORS),
        f"A model of {people:,} people and {coefficients:,} coefficients",
        "Use fewer people or features",
    )


def check_people(people: int) -> None:
    """Refuse more people than the stated limit."""
    if people > MAX_PEOPLE:
        raise InputError(
            f"There are {people:,} people, and the limit is {MAX_PEOPLE:,}. Use a sample of them."
        )


def check_memory(needed_bytes: int, what: str, cure: str) -> None:
    """Refuse `what` if it needs more memory than this process can still take."""
    free = free_memory()
    if needed_bytes > free:
        raise InputError(
            f"{what} needs about {needed_bytes / 1e9:,.2f} GB of memory, and {free / 1e9:,.2f} GB "
            f"is free. {cure}, or run it with more memory."
        )


def free_memory() -> int:
    """Bytes left under the tightest of the machine, `ulimit` and the container."""
    return max(0, min(psutil.virtual_memory().available, *_ulimit_room(), *_cgroup_room(), 2**62))


def _ulimit_room() -> Iterator[int]:
    if sys.platform != "linux":  # no other system enforces these caps
        return
    process = psutil.Process()
    used = process.memory_info()
    for kind, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
        cap, _ = process.rlimit(kind)
        if cap != psutil.RLIM_INFINITY:
            yield cap - taken


def _cgroup_room() -> Iterator[int]:
    if not _OWN_CGROUPS.exists():
        return
    for line in _OWN_CGROUPS.read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers:
            root, files = _CGROUP_ROOT, ("memory.max", "memory.current", "inactive_file")
        elif "memory" in controllers.split(","):
            root = _CGROUP_ROOT / "memory"
            files = ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file")
        else:
            continue
        own = Path(path.lstrip("/"))
        for group in (own, *own.parents):  # a cap on any ancestor binds too
            yield from _room_in_group(root / group, *files)


def _room_in_group(folder: Path, cap_file: str, used_file: str, cache_key: str) -> Iterator[int]:
    try:
        cap, used, stat = (
            (folder / name).read_text().split() for name in (cap_file, used_file, "memory.stat")
        )
    except OSError:  # a container sees only some of its groups
        return
    if cap[0] != "max":
        # The kernel gives up idle file cache before it kills anything.
        cache = dict(zip(stat[::2], stat[1::2], strict=True)).get(cache_key, 0)
        yield int(cap[0]) - int(used[0]) + int(cache)
