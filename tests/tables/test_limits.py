"""What is too large is refused before it is allocated."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from noisegame import InputError
from noisegame._common import limits


def test_the_limits_are_above_what_users_bring(monkeypatch):
    monkeypatch.setattr(limits, "free_memory", lambda: 10**15)
    limits.check_size(10_000_000, 200)
    assert limits.MAX_CELLS >= 100_000
    with pytest.raises(InputError, match="20,000,001 people"):
        limits.check_size(limits.MAX_PEOPLE + 1, 2)
    with pytest.raises(InputError, match="501 coefficients"):
        limits.check_size(1000, limits.MAX_COEFFICIENTS + 1)


@pytest.fixture(scope="module")
def wide():
    rng = np.random.default_rng(0)
    columns = {f"x{i}": rng.normal(size=4000) for i in range(40)}
    columns |= {f"b{i}": rng.choice(["p", "q"], 4000) for i in range(12)}
    return pd.DataFrame(
        {"y": 1.0, "town": np.arange(4000) % 1500, "k": np.arange(4000) % 90, **columns}
    )


@pytest.mark.parametrize(
    "features",
    [
        "*".join(f"x{i}" for i in range(40)),
        "(. - town)**30",
        "(.)*(.)*(.)*(.)",
        "C(town)",
        "C(k):C(k + 1):C(k + 2)",
        "C(k)*(x0 + x1 + x2 + x3 + x4 + x5)",
        ":".join(f"b{i}" for i in range(12)),
    ],
)
def test_an_exploding_formula_is_refused_without_building_it(refusal, wide, features):
    tracemalloc.start()
    try:
        message = refusal(wide, f"y ~ {features}")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert "500" in message
    assert peak < 4000 * 500 * 8


def test_a_formula_at_the_limit_is_built(load, wide):
    assert load(
        wide, "y ~ C(k)*(x0 + x1 + x2 + x3) + poly(x4, 10) + x5:(x6 + x7)"
    ).features.shape == (
        4000,
        90 * 5 + 10 + 2,
    )


def test_too_many_rows_are_refused(refusal, monkeypatch):
    monkeypatch.setattr(limits, "MAX_PEOPLE", 2)
    assert "3 people, and the limit is 2" in refusal("y,x\n1,2\n3,4\n5,6\n")


@pytest.mark.parametrize(
    ("line", "folder", "files"),
    [
        ("0::/jobs/7", "jobs", ("memory.max", "memory.current", "inactive_file")),
        (
            "4:memory:/jobs/7",
            "memory",
            ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
        ),
    ],
)
def test_a_containers_cap_counts(tmp_path, monkeypatch, line, folder, files):
    (tmp_path / "own").write_text(f"2:cpu:/\n{line}\n")
    (tmp_path / folder).mkdir()
    (tmp_path / folder / files[0]).write_text("9000\n")
    (tmp_path / folder / files[1]).write_text("5000\n")
    (tmp_path / folder / "memory.stat").write_text(f"anon 4000\n{files[2]} 1000\n")
    monkeypatch.setattr(limits, "_OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(limits, "_CGROUP_ROOT", tmp_path)
    assert limits.free_memory() == 5000


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_a_cap_on_the_address_space_counts():
    script = (
        "import resource; from noisegame._common.limits import check_size;"
        "resource.setrlimit(resource.RLIMIT_AS, (2**28, 2**28));"
        "check_size(1000, 10); print('small fits'); check_size(1_000_000, 10)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "small fits" in done.stdout
    assert "InputError: A model of 1,000,000 people and 10 coefficients needs" in done.stderr
