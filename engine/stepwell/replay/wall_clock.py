"""Wall time for the runs on a pipe, and when each must be woken for a timer."""

from __future__ import annotations

from heapq import heappop, heappush
from itertools import count
from math import inf
from time import monotonic

from stepwell.replay.track import Track


class WallClock:
    """`now` is when the row in hand arrived, so that a slow step makes no later row late.

    An alarm may be early, as its timer may have been cancelled since, but is never late.
    """

    def __init__(self, heartbeat: float | None) -> None:
        self.now = monotonic()
        self.beats_when_idle = False  # a heartbeat comes as soon as no row is waiting
        self._heartbeat = heartbeat or inf
        self._next_beat = self.now + self._heartbeat
        self._began: dict[Track, float] = {}
        self._earliest: dict[Track, float] = {}
        self._alarms: list[tuple[float, int, Track]] = []
        self._order = count()

    def move_to(self, moment: float) -> None:
        self.now = max(self.now, moment)

    def time_of(self, track: Track) -> float:
        return round(self.now - self._began[track], 6)

    def watch(self, track: Track) -> None:
        """See to it that the run is woken for its next timer, unless its rows bring the time."""
        began = self._began.setdefault(track, self.now - track.clock())
        due = track.run.next_due
        if due is not None and track.last is None and began + due < self._earliest.get(track, inf):
            self._earliest[track] = began + due
            heappush(self._alarms, (began + due, next(self._order), track))

    def seconds_to_wait(self) -> float:
        """Until the next alarm or heartbeat, counted from the present and not from `now`."""
        return 0.0 if self.beats_when_idle else self._next_call() - monotonic()

    def is_due(self) -> bool:
        return self._next_call() < self.now

    def woken(self) -> list[Track]:
        tracks = []
        while self._alarms and self._alarms[0][0] < self.now:
            at, _, track = heappop(self._alarms)
            if self._earliest.get(track) == at:
                del self._earliest[track]
                if track.last is None:
                    tracks.append(track)
        return tracks

    def beat(self) -> bool:
        """Whether a heartbeat is due. If so, the next one counts from now."""
        if self.now < self._next_beat and not self.beats_when_idle:
            return False
        self._next_beat = self.now + self._heartbeat
        return True

    def _next_call(self) -> float:
        return min(self._alarms[0][0] if self._alarms else inf, self._next_beat)
