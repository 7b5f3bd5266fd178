"""Wall time for the runs on a pipe, and when each must be woken for a timer."""

from __future__ import annotations

from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import count
from math import inf
from time import monotonic

from stepwell.replay.track import Track


class Wall:
    """An alarm may be early, as a timer may have been cancelled since, but is never late."""

    def __init__(self, heartbeat: float | None) -> None:
        self._heartbeat = heartbeat or inf
        self._next_beat = monotonic() + self._heartbeat
        self._began: dict[Track, float] = {}
        self._earliest: dict[Track, float] = {}
        self._alarms: list[tuple[float, int, Track]] = []
        self._order = count()

    def time_of(self, track: Track) -> float:
        return round(monotonic() - self._began[track], 6)

    def watch(self, track: Track) -> None:
        """See to it that the run is woken for its next timer, unless its rows bring the time."""
        began = self._began.setdefault(track, monotonic() - track.run.now)
        due = track.run.next_due
        if due is not None and track.last is None and began + due < self._earliest.get(track, inf):
            self._earliest[track] = began + due
            heappush(self._alarms, (began + due, next(self._order), track))

    def patience(self) -> float:
        """The seconds until the next alarm or heartbeat."""
        return min(self._alarms[0][0] if self._alarms else inf, self._next_beat) - monotonic()

    def woken(self) -> Iterator[Track]:
        now = monotonic()
        while self._alarms and self._alarms[0][0] < now:
            at, _, track = heappop(self._alarms)
            if self._earliest.get(track) == at:
                del self._earliest[track]
                if track.last is None:
                    yield track

    def beat(self) -> bool:
        """Whether a heartbeat is due. If so, the next one counts from now."""
        if monotonic() < self._next_beat:
            return False
        self._next_beat = monotonic() + self._heartbeat
        return True
