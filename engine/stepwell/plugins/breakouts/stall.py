"""The `stall` plugin: for how long the agent has got nowhere."""

from __future__ import annotations

from typing import Any

MOST_PLACES = 1000  # one that roams further than this is timed by its share of all the time


class Stall:
    """An agent that keeps coming back to one place stalls sooner than one that roams."""

    def __init__(self) -> None:
        self._time_at: dict[str, float] = {}  # replaced, and never changed in place
        self._total = self._seconds = 0.0

    def add(self, place: str, seconds: float, roaming: float) -> None:
        """Take some seconds without headway. The share `roaming` counts wherever they are spent."""
        here = self._time_at.get(place, 0.0) + seconds
        if len(self._time_at) < MOST_PLACES or place in self._time_at:
            self._time_at = self._time_at | {place: here}
        self._total += seconds
        self._seconds = max(self._seconds, here, self._total * roaming)

    def seconds(self) -> float:
        """The time at the place most visited, or the share of all the time if that is more."""
        return round(self._seconds, 6)

    def clear(self) -> None:
        self._time_at, self._total, self._seconds = {}, 0.0, 0.0

    def savepoint(self) -> tuple[Any, ...]:
        return self._time_at, self._total, self._seconds

    def rollback(self, token: tuple[Any, ...]) -> None:
        self._time_at, self._total, self._seconds = token

    def snapshot(self) -> list[Any]:
        return list(self.savepoint())

    def restore(self, data: list[Any]) -> None:
        self.rollback(tuple(data))
