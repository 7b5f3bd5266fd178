"""Pulls a trace through the watchdog on a thread of its own, at the pace that the user sets."""

from __future__ import annotations

from collections import deque
from collections.abc import Generator, Iterator
from threading import Condition, Thread
from time import monotonic
from typing import Any, Self

from stepwell.watchdog.watching import Line, Watching

Status = dict[str, Any]  # as `Watchdog.status` gives it

KEPT_LINES = 1000
_LONGEST_WAIT = 2.0  # a gap in the trace is not sat through
_MOST_LAG = 0.25  # nor is lost time made up in a rush
_STATUS_EVERY = 0.05
_LONGEST_STRIDE = 500
_SPEEDS = (0.001, 1e6)


class Player:
    """It plays inside `with`. Only its thread touches the watchdog; others call `take`."""

    def __init__(self, watched: Watching, feed: Iterator[list[Line]], speed: float | None) -> None:
        self.speed = speed
        self.paused = False
        self.ended = False
        self.failure: BaseException | None = None
        self._watched = watched
        self._feed = feed
        self._status: Status | None = None
        self._lines: deque[Line] = deque(maxlen=KEPT_LINES)
        self._stopped = False
        self._due = 0.0
        self._controls = Condition()
        # A pipe that has not begun cannot be interrupted, and must not keep the process alive.
        self._thread = Thread(target=self.play, name="stepwell dashboard", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._controls:
            self._stopped = True
            self._controls.notify()
        self._thread.join(_LONGEST_WAIT if self.speed is None else None)

    def take(self) -> tuple[Status | None, list[Line]]:
        """The latest status, and the lines that have come since the last call."""
        with self._controls:
            lines = list(self._lines)
            self._lines.clear()
            return self._status, lines

    def toggle_pause(self) -> None:
        with self._controls:
            self.paused = not self.paused
            self._controls.notify()

    def change_speed(self, factor: float) -> None:
        if self.speed is not None:
            self.speed = min(max(self.speed * factor, _SPEEDS[0]), _SPEEDS[1])

    def play(self) -> None:
        try:
            if self.speed is None:
                self._follow()
            else:
                self._replay()
            self._publish(self._watched.status(), [])
            if isinstance(self._feed, Generator):
                self._feed.close()
        except BaseException as error:  # the thread that shows it raises it
            self.failure = error
        self.ended = True

    def _follow(self) -> None:
        """Live rows are never held up, so a status is worked out only as often as can be seen."""
        for lines in self._feed:
            if lines or monotonic() >= self._due:
                self._publish(self._watched.status(), lines)
                self._due = monotonic() + _STATUS_EVERY
            if self._stopped:
                return

    def _replay(self) -> None:
        """A status costs more than a row, so quiet rows go by in runs of about one frame."""
        rows, stride = 0, 1.0
        for lines in self._feed:
            rows += 1
            if rows < stride and not lines:
                continue
            status = self._watched.status()
            if self.speed and self._status and self._status["mode"]:
                seconds = max(status["t"] - self._status["t"], 0.0) / self.speed
                in_a_frame = rows * _STATUS_EVERY / seconds if seconds else _LONGEST_STRIDE
                stride = min(in_a_frame, 2 * rows, _LONGEST_STRIDE)
                self._wait(min(seconds, _LONGEST_WAIT))
            self._publish(status, lines)
            rows = 0
            if self._stopped:
                return

    def _wait(self, seconds: float) -> None:
        self._due = max(self._due, monotonic() - _MOST_LAG) + seconds
        with self._controls:
            self._controls.wait_for(lambda: self._stopped, self._due - monotonic())
            self._controls.wait_for(lambda: self._stopped or not self.paused)

    def _publish(self, status: Status, lines: list[Line]) -> None:
        with self._controls:
            self._status = status
            self._lines += lines
