"""Waits for a pipe's next row, but no longer than until there is something else to do."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from queue import Empty, Queue
from threading import Event, Thread

from stepwell.rows.source import Numbered

IDLE = (0, None)

_READ_AHEAD = 256
_LONGEST_WAIT = 60.0
# Whether time is the wall's shows with the first row, so no timer fires before it had a chance.
_FIRST_WAIT = 0.2


def arrivals(
    rows: Iterable[Numbered], patience: Callable[[], float]
) -> Iterator[Numbered | tuple[int, None]]:
    """The rows as they come, and IDLE whenever none has come for `patience()` seconds."""
    queue: Queue[Numbered | Exception | None] = Queue(_READ_AHEAD)
    abandoned = Event()

    def read() -> None:
        try:
            for row in rows:
                queue.put(row)
                if abandoned.is_set():
                    return
        except Exception as error:
            queue.put(error)
        else:
            queue.put(None)

    Thread(target=read, name="stepwell-input", daemon=True).start()
    shortest = _FIRST_WAIT
    try:
        while True:
            wait = patience()
            if wait <= 0 and not shortest:  # Another run's timer doesn't wait for a busy input.
                yield IDLE
                wait = patience()
            item: Numbered | tuple[int, None] | Exception | None
            try:
                item = queue.get(timeout=min(max(wait, shortest), _LONGEST_WAIT))
            except Empty:
                item = IDLE
            shortest = 0.0
            if item is None:
                return
            if isinstance(item, Exception):
                raise item
            yield item
    finally:
        abandoned.set()
        while not queue.empty():
            queue.get()
