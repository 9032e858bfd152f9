"""One visitor: their requests are carried out in order, on a thread of their own.

The connection's thread only queues requests and flips Play and Pause, so Pause always answers.
"""

import base64
import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from noisegame._app import presets
from noisegame._app.chart import Props
from noisegame._app.memory import release_memory
from noisegame._app.page_state import UPLOADED, PageState
from noisegame._app.plan_state import PlanState
from noisegame._app.upload import Upload
from noisegame._common import InputError, printable
from noisegame._scenario import ResolvedScenario

# Seconds from round to round. The first few are slow enough to follow by eye.
_SLOW_PACE, _FAST_PACE, _SLOW_ROUNDS = 0.6, 0.25, 12
_LEAST_PAUSE = 0.05  # always left between rounds, for the connection and for other visitors
_MOST_WAITING = 20

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ServerOptions:
    """What every visitor starts from."""

    scenario: ResolvedScenario
    local: bool = True  # whether all visitors are on this machine
    invitations: tuple[str, ...] = ()  # the addresses at which those on others get in


class Session:
    """`show(part, value)` updates a part of the page, and `save(name, content)` sends a file."""

    def __init__(
        self,
        options: ServerOptions,
        page: str,
        show: Callable[[str, Any], None],
        save: Callable[[str, str | bytes], None],
    ) -> None:
        self._options, self._show, self._save = options, show, save
        self._page_states: dict[str, PageState] = {}
        self._plan_state = PlanState()
        self._page = presets.page_of(options.scenario)
        self._upload: Upload | None = None
        self._messages: dict[str, str] = {}
        self._waiting: deque[Props] = deque([{"action": "page", "value": page}])
        self._changed = threading.Condition()
        self._playing = self._closed = False
        self._rounds_in_a_row = 0
        self._latest = 0  # the browser's number for its latest request
        self._next_round = 0.0
        threading.Thread(target=self._work, daemon=True).start()

    def ask(self, request: Props) -> None:
        """Take a request from the browser, without waiting for any computation."""
        with self._changed:
            action = request.get("action")
            if action != "feature":
                self._set_playing(action == "play")
            if action == "set" and self._waiting and self._waiting[-1].get("key") == request["key"]:
                self._waiting.pop()  # a slider has moved on
            self._latest = request.get("number", self._latest)
            if action not in ("play", "pause") and len(self._waiting) < _MOST_WAITING:
                self._waiting.append(request)
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()

    @property
    def _page_state(self) -> PageState:
        return self._state_of(self._page)

    @property
    def _shown(self) -> PageState | PlanState:
        return self._plan_state if self._page == presets.PLAN else self._page_state

    def _state_of(self, page: str) -> PageState:
        if page not in self._page_states:
            scenario = self._options.scenario
            if presets.page_of(scenario) != page:
                scenario = presets.load_preset(presets.FIRST[page])
            self._page_states[page] = PageState(scenario)
        return self._page_states[page]

    def _set_playing(self, playing: bool) -> None:
        with self._changed:
            self._playing, self._rounds_in_a_row = playing, 0
            self._show("playing", playing)

    def _work(self) -> None:
        while not self._closed:
            self._answer_next()
        took_table = self._upload is not None
        # Solara may hold on to the widget, and so to this.
        self._upload, self._page_states = None, {}
        self._waiting.clear()
        if took_table:
            release_memory()

    def _answer_next(self) -> None:
        if (request := self._next()) is None:
            return
        asked = request["action"] != "round"
        if request["action"] in ("step", "reset"):  # which may be what sent a refused seed
            self._messages.pop("play", None)
        elif asked:
            self._messages = {}
        self._attempt(request)
        with self._changed:
            answered, idle = self._latest, not (self._waiting or self._closed)
        if idle and (asked or "play" in self._messages):
            self._show("panel", self._panel() | {"answered": answered})

    def _next(self) -> Props | None:
        with self._changed:
            while not self._closed:
                if self._waiting:
                    return {"action": None} | self._waiting.popleft()
                wait = self._next_round - time.monotonic()
                if self._playing and wait <= 0:
                    return {"action": "round"}
                self._changed.wait(wait if self._playing else None)
            return None

    def _attempt(self, request: Props) -> None:
        """Carry out a request, or say beside its control why that cannot be done."""
        place = str(request.get("key", "play"))
        try:
            self._carry_out(request)
            return
        except InputError as error:
            message = str(error)
        except Exception as error:
            if not self._closed:
                logger.exception("The page could not carry out %r", request["action"])
            message = f"That failed ({type(error).__name__}). The server’s terminal says more."
        self._messages = {place: "\n".join(map(printable, message.splitlines()))}
        if place == "play" and not self._closed:
            self._set_playing(False)

    def _carry_out(self, request: Props) -> None:
        began, action, value = time.monotonic(), request["action"], request.get("value")
        match action:
            case "round" | "step":
                self._rounds_in_a_row += 1
                if not self._page_state.view.step():
                    self._set_playing(False)
            case "reset":
                self._page_state.reset()
            case "set":
                self._shown.set(request["key"], value)
            case "goal":
                self._page_state.goal = dict(request["goal"])
            case "feature":
                self._page_state.feature = str(value)
            case "page" if value in presets.PAGES:
                self._page = str(value)
            case "upload" | "edit" | "use" | "fit":
                self._take_table(request)
            case "download":
                goal, local = request.get("goal"), self._options.local
                self._save(*self._shown.download(str(value), goal, local=local))
        if not self._closed:
            self._show("view", self._shown.view_props())
        pace = _SLOW_PACE if self._rounds_in_a_row < _SLOW_ROUNDS else _FAST_PACE
        self._next_round = max(began + pace, time.monotonic() + _LEAST_PAUSE)

    def _take_table(self, request: Props) -> None:
        if request["action"] == "upload":
            self._upload = None
            self._upload = Upload(str(request["name"]), base64.b64decode(request["content"]))
        elif self._upload is None:
            raise InputError("Choose a table first.")
        elif request["action"] == "edit":
            self._upload.edit(request["field"], request["value"])
        elif request["action"] == "fit":
            self._save(*self._upload.fit_report())
        else:
            self._state_of("regression").open(UPLOADED, self._upload.scenario_to_play())
            self._page, self._upload.in_use = "regression", True

    def _panel(self) -> Props:
        built = self._page == presets.PLAN or self._page in self._page_states
        return (self._shown.props() if built else {}) | {
            "messages": self._messages,
            "upload": self._upload and self._upload.props(),
        }
