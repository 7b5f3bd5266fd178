"""Waits for a pipe's next row, but no longer than until there is something else to do."""

from __future__ import annotations

from collections.abc import Iterator
from queue import Empty, Queue
from threading import Event, Thread
from time import monotonic

from stepwell.inputs.rows import Rows
from stepwell.inputs.rows.source import Numbered
from stepwell.replay.wall_clock import WallClock

IDLE = (0, None)

_READ_AHEAD = 256
_MOMENT = 0.005
_LONGEST_WAIT = 60.0
# Only the first row shows whether wall time applies, so timers wait this long for it.
_FIRST_WAIT = 0.2

_Queue = Queue[tuple[float, Numbered] | Exception | None]


def arrivals(rows: Rows, wall: WallClock) -> Iterator[Numbered | tuple[int, None]]:
    """The rows as they come, and IDLE when an alarm or heartbeat is due. Keeps `wall.now`."""
    queue: _Queue = Queue(_READ_AHEAD)
    abandoned = Event()
    Thread(target=_read, args=(rows, queue, abandoned), name="stepwell-input", daemon=True).start()
    shortest = _FIRST_WAIT
    try:
        while True:
            try:
                item = queue.get(timeout=min(max(wall.seconds_to_wait(), shortest), _LONGEST_WAIT))
            except Empty:
                if rows.source.is_idle and queue.empty():
                    shortest = 0.0
                    wall.move_to(monotonic())
                    yield IDLE
                else:  # A row has come and is being read, and may be older than the alarm.
                    shortest = _MOMENT
                continue
            shortest = 0.0
            if item is None:
                return
            if isinstance(item, Exception):
                raise item
            arrived, row = item
            wall.move_to(arrived)
            if wall.is_due():  # What was due before the row came goes before it.
                yield IDLE
            yield row
    finally:
        abandoned.set()
        while not queue.empty():
            queue.get()


def _read(rows: Rows, queue: _Queue, abandoned: Event) -> None:
    try:
        for row in rows:
            queue.put((rows.source.arrived, row))
            if abandoned.is_set():
                return
    except Exception as error:
        queue.put(error)
    else:
        queue.put(None)
