"""In a notebook, a long job shows a bar, and takes it away when it ends."""

from types import SimpleNamespace

import pytest

import noisegame as ng
from noisegame._common import notebook, progress
from played_games import line


@pytest.fixture
def shown(monkeypatch):
    outputs = []

    def publish(data, *, transient, update):
        outputs.append((data["text/html"], update))

    shell = SimpleNamespace(display_pub=SimpleNamespace(publish=publish))
    monkeypatch.setattr(progress, "notebook_shell", lambda: shell)
    return outputs


def test_a_long_job_has_one_bar_which_is_updated_and_cleared(shown, monkeypatch):
    monkeypatch.setattr(notebook, "_DELAY", 0)
    monkeypatch.setattr(notebook, "_INTERVAL", 0)
    ng.Simulation(line()).run(rounds=2)
    bars = [f'<progress value="{n}" max="2"></progress> Playing rounds {n}/2' for n in (1, 2)]
    assert shown == [(bars[0], False), (bars[1], True), ("", True)]


def test_a_short_job_shows_nothing(shown, monkeypatch):
    monkeypatch.setattr(notebook, "_DELAY", 3600)
    ng.run("cycle")
    assert not shown
