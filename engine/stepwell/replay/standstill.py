"""Stretches of rows in which no time passes. At the start or end of a run, one can hide a stall."""

from __future__ import annotations

from typing import TYPE_CHECKING

from stepwell.inputs.columns.lookalikes import Doubt

if TYPE_CHECKING:
    from stepwell.replay.track import Track

TOO_MANY_UNTIMED = 10  # rows


class Standstill:
    """Times may be coarse or sparse, so a stretch counts only if it is far longer than others."""

    def __init__(self) -> None:
        self.line = self.rows = 0  # of the latest stretch
        self._longest = self._before_first = 0
        self._at: float | None = None
        self._lacks_time = False

    def see(self, track: Track, line: int, lacks_time: bool) -> None:
        self._catch_up(track)
        self.line, self._lacks_time = self.line if self.rows else line, lacks_time
        self.rows += 1

    def doubt(self, track: Track) -> Doubt | None:
        self._catch_up(track)
        rows = max(self.rows, self._before_first)
        if rows <= 2 * max(1, self._longest):
            return None
        if rows > self.rows:
            fact, lacks_time = f"the first {rows} rows", True
        else:
            fact, lacks_time = f"the {rows} rows from line {self.line} on", self._lacks_time
        fact += " have no time" if lacks_time else " all have the same time"
        text = f"{fact}, so no stall can be seen in them; give each row its time"
        return Doubt(text, lacks_time and rows >= TOO_MANY_UNTIMED)

    def _catch_up(self, track: Track) -> None:
        if track.last != self._at:
            if self._at is not None:
                self._longest = max(self._longest, self.rows)
            elif track.origin is not None:  # Seconds count from 0, but timestamps from the first.
                self._before_first = self.rows
            self._at, self.rows = track.last, 0
