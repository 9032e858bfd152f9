"""A visitor's requests, while a round is slow or fails."""

import base64
import queue
import threading
import weakref

import pytest

from noisegame._app import presets
from noisegame._app.page_state import PageState
from noisegame._app.regression import RegressionView
from noisegame._app.session import ServerOptions, Session

PATIENCE = 120


class Window:
    def __init__(self):
        self.shown, self._changed = {}, queue.Queue()
        others = set(threading.enumerate())
        self.session = Session(
            ServerOptions(presets.load_preset("cycle")), "", self._show, self._show
        )
        (self.thread,) = set(threading.enumerate()) - others
        self.until("panel")

    def _show(self, part, value):
        self.shown[part] = value
        self._changed.put(part)

    def until(self, part):
        while self._changed.get(timeout=PATIENCE) != part:
            pass
        return self.shown[part]


@pytest.fixture
def window():
    opened = Window()
    yield opened
    opened.session.close()
    opened.thread.join(PATIENCE)
    assert not opened.thread.is_alive()


@pytest.fixture
def held_round(monkeypatch):
    """Make rounds wait until the test lets them go."""
    begun, release, step = threading.Event(), threading.Event(), RegressionView.step

    def slow(view):
        begun.set()
        release.wait(PATIENCE)
        return step(view)

    monkeypatch.setattr(RegressionView, "step", slow)
    yield begun, release
    release.set()


def test_pause_answers_in_the_middle_of_a_round(window, held_round):
    begun, release = held_round
    window.session.ask({"action": "play"})
    assert begun.wait(PATIENCE)
    window.session.ask({"action": "pause"})
    assert (window.shown["playing"], window.shown["view"]["round"]) == (False, 0)
    release.set()
    assert window.until("view")["round"] == 1


def test_a_dragged_slider_is_solved_only_where_it_stops(window, held_round, monkeypatch):
    solved = []
    monkeypatch.setattr(PageState, "set", lambda page_state, key, value: solved.append(value))
    begun, release = held_round
    window.session.ask({"action": "step"})
    assert begun.wait(PATIENCE)
    for people in (10, 20, 50):
        window.session.ask({"action": "set", "key": "data.people", "value": people})
    release.set()
    window.until("panel")
    assert solved == [50]


def test_a_failed_round_stops_play_and_the_page_lives_on(window, monkeypatch, caplog):
    with monkeypatch.context() as patch:
        patch.setattr(RegressionView, "step", lambda view: 1 / 0)
        window.session.ask({"action": "play"})
        assert "ZeroDivisionError" in window.until("panel")["messages"]["play"]
    assert window.shown["playing"] is False
    assert "Traceback" in caplog.text
    window.session.ask({"action": "step"})
    assert window.until("panel")["messages"] == {}
    assert window.shown["view"]["round"] == 1


def test_a_new_lesson_stops_play(window):
    window.session.ask({"action": "play"})
    window.until("view")
    window.session.ask({"action": "set", "key": "scenario", "value": "pay"})
    window.until("panel")
    assert (window.shown["playing"], window.shown["view"]["round"]) == (False, 0)


def test_a_table_is_let_go_when_its_visitor_leaves(window):
    content = base64.b64encode(b"y\n1\n2\n4\n")
    for request in ({"action": "upload", "name": "t.csv", "content": content}, {"action": "use"}):
        window.session.ask(request)
        assert window.until("panel")["messages"] == {}
    table = weakref.ref(window.session._upload.scenario().table)
    window.session.close()
    window.thread.join(PATIENCE)
    assert table() is None
