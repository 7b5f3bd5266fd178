"""Time comes from a clock that the host hands in: any function that returns seconds."""

from __future__ import annotations

from collections.abc import Callable
from math import isfinite

from stepwell.durations import parse_duration
from stepwell.errors import StepwellError

Clock = Callable[[], float]


class ManualClock:
    """A clock that moves only when told to, for tests, replays and simulations."""

    __slots__ = ("_now",)

    def __init__(self, start: float = 0.0) -> None:
        self.set(start)

    def __call__(self) -> float:
        return self._now

    def advance(self, duration: float | str) -> None:
        """Move on by a number of seconds, or by a duration such as "5min"."""
        seconds = parse_duration(duration) if isinstance(duration, str) else duration
        if seconds is None or not seconds >= 0:
            raise StepwellError(f"cannot advance by {duration!r}: give seconds, 0 or more")
        # Rounding to nanoseconds keeps ten advances of 0.1 s at exactly 1 s.
        self.set(round(self._now + seconds, 9))

    def set(self, seconds: float) -> None:
        """Jump to a reading. A run stands still while its clock is behind it."""
        if not isfinite(seconds):
            raise StepwellError(f"cannot set a clock to {seconds}: give a finite time")
        self._now = float(seconds)
