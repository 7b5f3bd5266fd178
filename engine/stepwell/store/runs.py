"""Runs kept by id, each committed before its step is handed back."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Any, Self

from filelock import FileLock, Timeout
from pydantic import BaseModel, ConfigDict, ValidationError

from stepwell.clock import Clock
from stepwell.errors import SnapshotError, StepError, suggest
from stepwell.store.database import Database, StoreError
from stepwell.values import copy_value

if TYPE_CHECKING:
    from stepwell import Machine, Run, Step


class Record(BaseModel):
    """What is stored of a run: its snapshot, and where its input stood (see `Track`)."""

    model_config = ConfigDict(allow_inf_nan=False)

    snapshot: Any
    now: float
    saved_at: float
    rows: int
    origin: float | None = None
    last: float | None = None


class Store:
    """A SQLite file of runs. It has one writer at a time, and threads may share that one."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self._mutex = RLock()
        self._open: set[str] = set()
        if self.path.is_dir() or not self.path.parent.is_dir():
            raise StoreError(self.path, "name a file in a folder that exists")
        self._writer = FileLock(f"{self.path.resolve()}.lock", timeout=0, thread_local=False)
        try:
            self._writer.acquire()
        except Timeout:
            cause = "another writer has it open; stop that one, or use another file"
            raise StoreError(self.path, cause) from None
        except OSError as error:
            raise StoreError(self.path, (error.strerror or str(error)).lower()) from None
        try:
            self._database = Database(self.path, create=True)
        except BaseException:
            self._writer.release()
            raise

    def open(
        self,
        run_id: str,
        machine: Machine,
        *,
        clock: Clock = time.monotonic,
        plugins: Any = (),
        count_downtime: bool = False,
    ) -> DurableRun:
        """Go on with the run of this id, or start it.

        Timers resume with the time that they had left, unless `count_downtime` takes off the wall
        time since the last commit.
        """
        with self._mutex:
            if run_id in self._open:
                raise StoreError(self.path, f"the run '{run_id}' is already open; share that one")
            record = self.load(run_id)
            if record is None:
                run = machine.start(clock=clock, plugins=plugins)
                self.save(run_id, run, rows=0)
            else:
                away = max(0.0, time.time() - record.saved_at) if count_downtime else 0.0
                run = self.restore(record, machine, clock=clock, plugins=plugins, downtime=away)
            self._open.add(run_id)
            return DurableRun(self, run_id, run, record.rows if record else 0)

    def ids(self) -> list[str]:
        """The stored runs, oldest first."""
        with self._mutex:
            return self._database.ids()

    def close(self) -> None:
        with self._mutex:
            self._database.close()
            self._writer.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # The rest serves DurableRun and Replay.

    def load(self, run_id: str) -> Record | None:
        with self._mutex:
            stored = self._database.record(run_id)
        try:
            return None if stored is None else Record.model_validate(stored)
        except ValidationError:
            raise StoreError(self.path, f"the run '{run_id}' in it is damaged") from None

    def restore(self, record: Record, machine: Machine, **options: Any) -> Run:
        try:
            return machine.restore(record.snapshot, **options)
        except SnapshotError as error:
            raise SnapshotError(f"cannot go on from the store {self.path}: {error}") from None

    def save(
        self,
        run_id: str,
        run: Run,
        sent: tuple[str | None, dict[str, Any]] | None = None,
        **place: float | None,
    ) -> None:
        """Commit a run as it stands, and journal the event and data that brought it there."""
        record = {"snapshot": run.snapshot(), "now": run.now, "saved_at": time.time(), **place}
        row = sent and {"t": run.now, **({"event": sent[0], **sent[1]} if sent[0] else {})}
        with self._mutex:
            self._database.commit(run_id, record, row)


class DurableRun:
    """A run whose `send` and `poll` return only once the step is in the store.

    Read everything else from `run`. `rows` counts the events that it has taken in all its lives.
    """

    def __init__(self, store: Store, run_id: str, run: Run, rows: int) -> None:
        self.id = run_id
        self.run = run
        self.rows = rows
        self._store = store
        self._mutex = RLock()
        self._is_ahead = False

    def send(self, event: str, /, **data: Any) -> Step:
        return self._durably(lambda: self.run.send(event, **data), event, data)

    def poll(self) -> Step:
        return self._durably(self.run.poll, None, {})

    def _durably(self, act: Callable[[], Step], event: str | None, data: dict[str, Any]) -> Step:
        with self._mutex:
            if self._is_ahead:
                cause = "a commit failed, so this run is ahead of it; close it and open it again"
                raise StoreError(self._store.path, cause)
            due = self.run.next_due
            try:
                step = act()
            except StepError:
                if due != self.run.next_due:  # The timers before the failed step stand.
                    self._commit(None, {})
                raise
            if event is not None or due != self.run.next_due:
                self._commit(event, data)
            return step

    def _commit(self, event: str | None, data: dict[str, Any]) -> None:
        self._is_ahead = True
        rows = self.rows + (event is not None)
        self._store.save(self.id, self.run, (event, copy_value(data)), rows=rows)
        self.rows, self._is_ahead = rows, False


def read_journal(
    path: str | os.PathLike[str], run_id: str | None = None
) -> Iterator[dict[str, Any]]:
    """A store's events as input rows: one run's, or all with their `run`. A writer may be busy."""
    with closing(Database(Path(path), create=False)) as database:
        ids = database.ids()
        if run_id is not None and run_id not in ids:
            raise StoreError(database.path, f"it has no run '{run_id}'{suggest(run_id, ids)}")
        for owner, row in database.entries():
            if run_id is None:
                yield {"run": owner, **row} if owner else row
            elif owner == run_id:
                yield row
