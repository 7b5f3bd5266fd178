"""Runs kept by id, under one writer."""

from __future__ import annotations

import os
import stat
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Any, Self

from filelock import FileLock, Timeout
from pydantic import ValidationError

from stepwell.errors import SnapshotError, suggest
from stepwell.language.durations import parse_duration
from stepwell.language.values import show
from stepwell.runtime.clock import Clock
from stepwell.store.database import OWNER_ONLY, Database, StoreError
from stepwell.store.durable import DurableRun, ResumedClock
from stepwell.store.records import Entry, Record, as_row, record_of, redacted

if TYPE_CHECKING:
    from stepwell import Machine, Run
    from stepwell.language.binding import Plugins


class Store:
    """A SQLite file of runs. It has one writer at a time, and threads may share that one.

    While another has it open, this waits for its turn, for at most `wait`. `was_empty` says
    that the file was there and held nothing: one from mktemp, or a store that has been wiped.
    """

    def __init__(self, path: str | os.PathLike[str], *, wait: float | str = 10) -> None:
        self.path = Path(path)
        self._mutex = RLock()
        self._open: dict[str, DurableRun] = {}
        self._unkept: Collection[str] | None = None
        self._gathered: tuple[dict[str, dict[str, Any]], list[Entry]] | None = None
        wait = self._seconds("wait", wait)
        if self.path.is_dir() or not self.path.parent.is_dir():
            raise StoreError(self.path, "name a file in a folder that exists")
        try:
            # If its owner has opened a store to others, they need its lock too.
            mode = stat.S_IMODE(self.path.stat().st_mode) if self.path.exists() else 0
            # Not `.lock`: filelock 3 empties the file that it locks, and `uv.lock` is somebody's.
            lock = f"{self.path.resolve()}-lock"
            self._writer = FileLock(lock, mode=mode | OWNER_ONLY, thread_local=False)
            self._writer.acquire(wait, poll_interval=0.01)
        except Timeout:
            cause = f"another writer still has it after {wait:g} s; stop that, or use another file"
            raise StoreError(self.path, cause) from None
        except OSError as error:
            raise StoreError(self.path, (error.strerror or str(error)).lower()) from None
        try:
            self._database = Database(self.path, write=True)
        except BaseException:
            self._writer.release()
            raise
        self.was_empty = self._database.was_empty

    def open(
        self,
        run_id: str,
        machine: Machine,
        *,
        clock: Clock | None = None,
        plugins: Plugins | None = None,
        count_downtime: bool | None = None,
    ) -> DurableRun:
        """Go on with the run of this id, or start it.

        Timers resume with the time that they had left, unless `count_downtime` takes off the wall
        time since the last commit. If that is not given, a `Guard` counts the time.
        """
        resumed = ResumedClock(clock or time.monotonic)
        with self._turn:
            if self._checked(run_id) in self._open:
                raise StoreError(self.path, f"the run '{run_id}' is already open; share that one")
            record = self._load(run_id)
            if record is None:
                run = machine.start(clock=resumed, plugins=plugins)
                self._commit({run_id: record_of(run, run.start_step.emitted, rows=0)}, ())
            else:
                run = self._restore(record, machine, clock=resumed, plugins=plugins)
                if count_downtime is not False:
                    resumed.away = max(0.0, time.time() - record.saved_at)
            self._open[run_id] = DurableRun(self, run_id, run, record, resumed)
            if count_downtime:
                self._open[run_id].count_downtime()
            return self._open[run_id]

    def ids(self, *, idle: float | str | None = None) -> list[str]:
        """The stored runs, oldest first. With `idle`, those without a commit for that long."""
        before = None if idle is None else time.time() - self._seconds("idle", idle)
        with self._turn:
            return self._database.ids(before)

    def remove(self, *ids: str) -> None:
        """Delete these runs and their journals from the file. One that is open is closed."""
        doomed = set(map(self._checked, ids))
        while doomed:
            with self._turn:
                in_use = [self._open[run_id] for run_id in doomed & self._open.keys()]
                if not in_use:
                    self._database.remove(doomed)
                    return
            for run in in_use:  # A run's turn comes before the store's, as in a commit.
                run._close(commit=False)

    def close(self) -> None:
        """Close its runs, and let the next writer in. In a forked child it does nothing."""
        if self._database.is_inherited:
            return
        with ExitStack() as stack:
            stack.callback(self._release)
            for run in list(self._open.values()):
                stack.callback(run.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def _turn(self) -> RLock:
        self._database.require_own()  # first, since the lock may have been held at the fork
        return self._mutex

    def _release(self) -> None:
        with self._mutex:
            self._database.close()
            self._writer.release()

    def _checked(self, run_id: object) -> str:
        if not isinstance(run_id, str):
            raise StoreError(self.path, f"a run's id must be text, not {show(run_id)}")
        return run_id

    def _seconds(self, name: str, duration: float | str) -> float:
        seconds = parse_duration(duration) if isinstance(duration, str) else duration
        if seconds is None or not seconds >= 0:
            raise StoreError(self.path, f"{name} must be 0 or more seconds, not {show(duration)}")
        return seconds

    # For Stepwell's own tools. These may change between releases.

    @property
    def has_journal(self) -> bool:
        with self._turn:
            return self._database.has_journal

    def keep_out(self, fields: Collection[str]) -> None:
        """Keep no journal, nor these fields of any event, and wipe what was kept of them before."""
        with self._turn:
            self._unkept = fields
            if self._database.has_journal:
                for run_id in self.ids():
                    with suppress(StoreError):  # It is reported when that run is opened.
                        self._commit({run_id: self._database.record(run_id)}, ())
                self._database.drop_journal()

    @contextmanager
    def in_one_commit(self) -> Iterator[None]:
        """Store all that the block does to the open runs, or none of it. For one thread alone."""
        gathered = self._gathered = {}, []
        runs = list(self._open.values())
        try:
            yield
            for run in runs:
                run._commit([])  # with its notes
            self._gathered = None
            self._commit(*gathered)
        except BaseException:
            self._gathered = None
            for run in runs:  # They are ahead of the store.
                run._close(commit=False)
            raise

    @contextmanager
    def notes(self, run_id: str) -> Iterator[dict[str, Any]]:
        """To read and change those of a run that is not open, without loading its machine."""
        record = self._load(run_id)
        yield record.notes if record else {}
        if record:
            self._commit({run_id: record.model_dump(exclude_unset=True)}, ())

    def _let_go(self, run_id: str) -> None:
        with self._mutex:
            del self._open[run_id]

    def _keys(self, by_id: bool) -> list[str]:
        """The ids for a replay. One that forgets `--by`, or adds it, must not start afresh."""
        ids = self.ids()
        named = [run_id for run_id in ids if run_id]
        if by_id and ids and not named:
            raise StoreError(self.path, "it was written without --by; leave that out")
        if not by_id and named and "" not in ids:
            cause = f"it keeps runs by id, such as {show(named[0])}; add --by COLUMN"
            raise StoreError(self.path, cause)
        return named

    def _load(self, run_id: str) -> Record | None:
        with self._turn:
            stored = self._database.record(run_id)
        try:
            return None if stored is None else Record.model_validate(stored)
        except ValidationError:
            raise self._database.damaged(run_id) from None

    def _restore(self, record: Record, machine: Machine, **options: Any) -> Run:
        try:
            return machine.restore(record.snapshot, **options)
        except SnapshotError as error:
            raise SnapshotError(f"cannot go on from the store {self.path}: {error}") from None

    def _commit(self, records: Mapping[str, dict[str, Any]], journal: Iterable[Entry]) -> None:
        """Store runs as they stand, with the rows that brought them there."""
        if self._gathered is not None:
            self._gathered[0].update(records)
            self._gathered[1].extend(journal)
            return
        if self._unkept is not None:
            records, journal = {key: redacted(it, self._unkept) for key, it in records.items()}, ()
        with self._turn:
            self._database.commit(records, journal)


def latest_records(path: Path, most: int) -> dict[str, Record]:
    """For tools: the runs that were saved last, but for damaged ones. A writer may be busy."""
    records = {}
    with closing(Database(path, write=False)) as database:
        for run_id in database.latest(most):
            with suppress(StoreError, ValidationError):
                records[run_id] = Record.model_validate(database.record(run_id))
    return records


def read_journal(
    path: str | os.PathLike[str], run_id: str | None = None
) -> Iterator[dict[str, Any]]:
    """A store's events as input rows: one run's, or all with their `run`. A writer may be busy."""
    with closing(Database(Path(path), write=False)) as database:
        if not database.has_journal:
            cause = "it keeps no arguments or results, so it has no journal and can't be replayed"
            raise StoreError(database.path, cause)
        ids = database.ids()
        if run_id is not None and run_id not in ids and database.record(run_id) is None:
            raise StoreError(database.path, f"it has no run '{run_id}'{suggest(run_id, ids)}")
        for entry in database.rows(run_id):
            owner = entry[0]
            try:
                row = as_row(entry)
            except ValueError as error:
                raise StoreError(database.path, str(error)) from None
            if run_id is None and owner:
                if str(row.get("run", owner)) != owner:
                    cause = "its events have a field named 'run'; export one at a time, with --run"
                    raise StoreError(database.path, cause)
                row = {"run": owner, **row}
            yield row
