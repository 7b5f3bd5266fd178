"""Stores what a replay's rows did, before its host is told that they are stored."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from stepwell.errors import FileError
from stepwell.replay.totals import Totals
from stepwell.replay.updates import Update
from stepwell.store.records import Entry, record_of

if TYPE_CHECKING:
    from stepwell import Step
    from stepwell.replay.track import Track
    from stepwell.replay.wall_clock import WallClock
    from stepwell.store import Store

# The cost of a commit is a snapshot of each run that has changed.
_ROWS_FOR_A_SNAPSHOT = 200
_MOST_ROWS = 5000


class Commits:
    """Each update is committed before it is handed on, unless the host says that it `may_wait`.

    Then the commit waits for the rows that have already arrived, and the host must hold its
    answers back for as long as `is_pending`. An update always follows the commit.
    """

    def __init__(
        self, store: Store, wall: WallClock, may_wait: Callable[[Update], bool] | None
    ) -> None:
        self._store = store
        self._wall = wall
        self._may_wait = may_wait
        self._totals: dict[Track, Totals] = {}
        self._changed: dict[Track, Step | None] = {}
        self._journal: list[Entry] = []

    @property
    def is_pending(self) -> bool:
        return bool(self._changed)

    def follow(self, track: Track, start: Step) -> None:
        """Keep a run's totals with it, whether or not this command prints them."""
        run, totals = track.run, self._totals.setdefault(track, Totals())
        totals.add_step(track, start, run.states)
        run.on_step(lambda step: totals.add_step(track, step, run.states))

    def add(
        self, track: Track, step: Step | None, *journal: tuple[float, str | None, dict[str, Any]]
    ) -> None:
        self._changed[track] = step
        self._journal += [(track.key or "", *entry) for entry in journal]

    def stored(self, updates: Iterator[Update]) -> Iterator[Update]:
        try:
            for update in updates:
                if track := update.track:
                    self._totals[track].add_row(update)
                    if update.kind == "error":
                        self._changed.setdefault(track, None)
                room = min(_ROWS_FOR_A_SNAPSHOT * len(self._changed), _MOST_ROWS)
                if not (len(self._journal) < room and self._may_wait and self._may_wait(update)):
                    self._commit()
                self._wall.beats_when_idle = self.is_pending
                yield update
        except FileError:  # The rows before a bad one stand.
            yield from self._finish()
            raise
        yield from self._finish()

    def _finish(self) -> Iterator[Update]:
        self._commit()
        if self._may_wait:
            yield Update("idle")

    def _commit(self) -> None:
        records = {}
        for track, step in self._changed.items():
            track.counts["totals"] = self._totals[track].as_data(track)
            emitted = step.emitted if step else ()
            records[track.key or ""] = record_of(track.run, emitted, **track.place_in_input())
        if records:
            self._store._commit(records, self._journal)
            self._changed, self._journal = {}, []
