"""The store's tables, and its transactions.

A run's snapshot is replaced in the transaction that adds its event to the journal. So the two
never disagree, and recovery reads a snapshot and replays nothing: no plugin acts twice.

Format 1 had no checksums. It is read as it is, and converted by the first write.
"""

from __future__ import annotations

import json
import logging
import os
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from stepwell.errors import StepwellError, printable
from stepwell.store import journal
from stepwell.store.seals import once_began, sealed, stored, unsealed

VERSION = 2
OWNER_ONLY = 0o600

_APPLICATION = int.from_bytes(b"Stpw")
_SCHEMA = f"""
    BEGIN;
    CREATE TABLE runs (id TEXT PRIMARY KEY, record TEXT NOT NULL, saved_at REAL);
    CREATE INDEX runs_by_age ON runs (saved_at);
    CREATE TABLE journal (number INTEGER PRIMARY KEY, entry TEXT NOT NULL);
    CREATE TABLE segments (number INTEGER PRIMARY KEY, entries BLOB NOT NULL);
    PRAGMA application_id = {_APPLICATION};
    PRAGMA user_version = {VERSION};
    COMMIT;
"""
_FROM_FORMAT_1 = (
    "ALTER TABLE runs ADD COLUMN saved_at REAL",
    "UPDATE runs SET id = sealed(id), record = sealed(record), saved_at = saved_at(record)",
    "CREATE INDEX runs_by_age ON runs (saved_at)",
    "UPDATE journal SET entry = sealed(entry)",
    "PRAGMA user_version = 2",
)
_DAMAGED = "it is damaged; restore it from a copy, or start a new store"
_ADVICE = {
    "SQLITE_FULL": "the disk is full; free some space and start again",
    "SQLITE_IOERR": "the disk is full or failing; check it and start again",
    "SQLITE_BUSY": "another program is writing to it",
    "SQLITE_NOTADB": "it is not a Stepwell store",
    "SQLITE_CORRUPT": _DAMAGED,
    "SQLITE_ERROR": _DAMAGED,  # in its schema, since the statements never change
    "SQLITE_CANTOPEN": "it cannot be opened; check the path and its permissions",
}

_log = logging.getLogger("stepwell")


class StoreError(StepwellError):
    """A store cannot be read or written. What it has acknowledged is still in it."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(path, cause)
        self.path = path
        self.cause = cause

    def __str__(self) -> str:
        return printable(f"cannot use the store {self.path}: {self.cause}")


class Database:
    """One that is not opened to `write` shows the store as of one moment, and needs no lock."""

    def __init__(self, path: Path, *, write: bool) -> None:
        self.path, self._real = path, path.resolve()  # the working folder may change
        self.was_empty = self._must_empty_log = False
        self._process = os.getpid()
        self._unfindable: list[bytes] | None = None
        existed, wal = path.exists(), Path(f"{self._real}-wal")
        if not (write or existed):
            raise StoreError(path, "there is no such file")
        if existed and not path.stat().st_size and wal.exists() and wal.stat().st_size:
            raise StoreError(path, f"it has been emptied; restore it, or delete it and {wal}")
        with self._explained():
            if not existed:  # SQLite gives the files that it adds this one's mode.
                self._real.touch(OWNER_ONLY)
            # With `rw` a reader would fold in a writer's log, and with `ro` leave its own behind.
            self._sql = self._connect("ro" if not write and wal.exists() else "rw")
            try:
                self._version = self._prepare(write, existed)
            except BaseException:
                self._sql.close()
                raise

    @property
    def is_inherited(self) -> bool:
        """SQLite forbids any use of a connection across a fork, even closing it."""
        return os.getpid() != self._process

    def require_own(self) -> None:
        if self.is_inherited:
            raise StoreError(self.path, "it was opened before a fork; open it in this process")

    def ids(self, saved_before: float | None = None) -> list[str]:
        """The oldest first. One that is damaged is left out."""
        if saved_before is None:
            return self._ids("ORDER BY rowid")
        return self._ids("WHERE {saved_at} <= ? ORDER BY +rowid", saved_before)

    def latest(self, most: int) -> list[str]:
        """The ids of the runs that were saved last, the latest first."""
        return self._ids("ORDER BY {saved_at} DESC LIMIT ?", most)

    def _ids(self, clause: str, *values: float) -> list[str]:
        clause = clause.format(saved_at="saved_at" if self._version > 1 else "saved_at(record)")
        with self._explained():
            rows = self._sql.execute(f"SELECT CAST(id AS BLOB) FROM runs {clause}", values)
            ids = [self._value(raw) for (raw,) in rows]
        if None in ids:
            _log.warning("the id of a run in the store %s is damaged", self.path)
        return [run_id for run_id in ids if run_id is not None]

    def record(self, run_id: str) -> Any:
        """None if there is no such run. One whose id is damaged must not pass for a new one."""
        with self._explained():
            key = stored(run_id) if self._version > 1 else json.dumps(run_id)
            query = "SELECT CAST(record AS BLOB) FROM runs WHERE id = ?"
            found = self._sql.execute(query, [key]).fetchone()
            if found is None and not self._lost_keys([run_id]):
                return None
            if found is None or (record := self._value(found[0])) is None:
                raise self.damaged(run_id)
            return record

    def commit(self, records: Mapping[str, Mapping[str, Any]], rows: Iterable[object]) -> None:
        """Replace runs' records and add rows to the journal: all of that, or none."""
        with self._transaction():
            self._sql.executemany(
                "INSERT INTO runs VALUES (?, ?, ?) ON CONFLICT (id) "
                "DO UPDATE SET record = excluded.record, saved_at = excluded.saved_at",
                [(stored(run_id), stored(it), it["saved_at"]) for run_id, it in records.items()],
            )
            journal.add(self._sql, rows)
        if self._must_empty_log:
            self._empty_log()

    def remove(self, ids: Collection[str]) -> None:
        """Delete runs and their journal rows, and leave no trace of them in the files."""
        with self._transaction():
            lost = self._lost_keys(ids)
            if self._unfindable:
                self._sql.execute("REINDEX runs")
            keys = [*lost, *map(stored, ids)]
            self._sql.executemany("DELETE FROM runs WHERE id = CAST(? AS TEXT)", zip(keys))
            journal.remove(self._sql, ids, self.ids())
            self._unfindable = None
        self._wipe()

    @property
    def has_journal(self) -> bool:
        """False once `drop_journal` has been through, unless another writer has added rows."""
        query = """SELECT EXISTS (SELECT * FROM journal) OR EXISTS (SELECT * FROM segments)
            OR NOT EXISTS (SELECT * FROM sqlite_master WHERE name = 'no_journal')"""
        with self._explained():
            return bool(self._first(query))

    def drop_journal(self) -> None:
        with self._transaction():
            self._sql.execute("DELETE FROM journal")
            self._sql.execute("DELETE FROM segments")
        self.keep_private()
        self._wipe()
        with self._transaction():  # Last, so that a crash before this has it all done again.
            self._sql.execute("CREATE TABLE IF NOT EXISTS no_journal (unused)")

    def rows(self, run_id: str | None) -> Iterator[list[Any]]:
        """The journal of one run or of all. Damage is raised after all that can be read."""
        with self._explained():
            is_sound = self._first("PRAGMA quick_check") == "ok"
            wanted, others = ([], []) if run_id is None else ([run_id], self.ids())
            is_sound &= run_id is not None or not self._unfindable_keys()
            for text in journal.texts(self._sql, wanted, others, self._version > 1):
                row = text and json.loads(text)
                is_sound &= bool(row)
                if row and run_id in (None, row[0]):
                    yield row
        if not is_sound:
            raise StoreError(self.path, "its journal is damaged, so some rows may be missing")

    def keep_private(self) -> None:
        for suffix in ("", "-wal", "-shm", "-lock"):
            with suppress(FileNotFoundError, PermissionError):  # FAT has no modes.
                Path(f"{self._real}{suffix}").chmod(OWNER_ONLY)

    def damaged(self, run_id: str) -> StoreError:
        run = f"the run '{run_id}'" if run_id else "the run"
        return StoreError(self.path, f"{run} in {_DAMAGED}")

    def close(self) -> None:
        with closing(self._sql), suppress(sqlite3.Error, StoreError):
            if self._must_empty_log or self._has_held_up_a_wipe():
                self._empty_log()
        if self._must_empty_log:
            _log.warning("a reader keeps removed runs in %s-wal until it has ended", self.path)

    def _connect(self, mode: str, patience: float = 5) -> sqlite3.Connection:
        address = f"{self._real.as_uri()}?mode={mode}"
        return sqlite3.connect(address, timeout=patience, uri=True, check_same_thread=False)

    def _first(self, query: str) -> Any:
        return self._sql.execute(query).fetchone()[0]

    def _prepare(self, write: bool, existed: bool) -> int:
        self._sql.create_function("sealed", 1, sealed)
        self._sql.create_function("saved_at", 1, _saved_at)
        self._sql.execute("PRAGMA synchronous = NORMAL" if write else "BEGIN")
        self._sql.execute("PRAGMA secure_delete = ON")  # Only some builds have it by default.
        application = self._first("PRAGMA application_id")
        version: int = self._first("PRAGMA user_version")
        tables = self._first("SELECT count(*) FROM sqlite_master")
        if not (application or tables):
            if not write:
                raise StoreError(self.path, "it is empty")
            self.was_empty = existed
            self.keep_private()
            self._sql.execute("PRAGMA journal_mode = WAL")
            self._sql.executescript(_SCHEMA)
            return VERSION
        if application != _APPLICATION:
            raise StoreError(self.path, _ADVICE["SQLITE_NOTADB"])
        if version > VERSION:
            raise StoreError(self.path, f"it has format {version}; upgrade Stepwell to read it")
        return version

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        version = self._version
        try:
            with self._explained(), self._sql:
                self._sql.execute("BEGIN IMMEDIATE")
                for statement in _FROM_FORMAT_1 if version == 1 else ():
                    self._sql.execute(statement)
                self._version = VERSION
                yield
        except BaseException:
            self._version = version
            raise

    def _wipe(self) -> None:
        """Deleted text lingers where pages were split or freed, and in the write-ahead log."""
        with self._explained():
            self._sql.execute("VACUUM")
        self._empty_log()

    def _empty_log(self) -> None:
        """A reader may still need the log. It is not waited for, but does this as it ends."""
        with self._explained(), closing(self._connect("rw", patience=0)) as sql:
            is_busy, *_ = sql.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        self._must_empty_log = bool(is_busy)

    def _has_held_up_a_wipe(self) -> bool:
        """It ends a reader's moment. Each VACUUM gives the schema a new version."""
        if not self._sql.in_transaction:
            return False
        seen = self._first("PRAGMA schema_version")
        self._sql.rollback()
        return bool(self._first("PRAGMA schema_version") != seen)

    def _lost_keys(self, ids: Collection[str]) -> list[bytes]:
        keys = self._unfindable_keys()
        return [raw for raw in keys if any(once_began(raw, json.dumps(it)) for it in ids)]

    def _unfindable_keys(self) -> list[bytes]:
        """The stored ids that are damaged, in the table or in its index."""
        if self._unfindable is None:
            rows = self._sql.execute(
                "SELECT CAST(id AS BLOB), EXISTS (SELECT 1 FROM runs WHERE id = outside.id) "
                "FROM runs AS outside NOT INDEXED"
            )
            self._unfindable = [raw for raw, found in rows if not found or self._value(raw) is None]
        return self._unfindable

    def _value(self, raw: bytes | None) -> Any:
        """None if it is damaged."""
        with suppress(ValueError):
            return json.loads((unsealed(raw) if self._version > 1 else raw) or "")
        return None

    @contextmanager
    def _explained(self) -> Iterator[None]:
        self.require_own()
        try:
            yield
        except sqlite3.ProgrammingError as error:
            raise StoreError(self.path, "it has been closed") from error
        except sqlite3.Error as error:
            # With no code, it is Python's complaint of text that is not UTF-8.
            code = getattr(error, "sqlite_errorname", "SQLITE_CORRUPT")
            cause = _ADVICE.get("_".join(code.split("_")[:2]), str(error))
            raise StoreError(self.path, cause) from error
        except ValueError as error:
            raise StoreError(self.path, _DAMAGED) from error
        except OSError as error:
            raise StoreError(self.path, _ADVICE["SQLITE_CANTOPEN"]) from error


def _saved_at(record: str) -> float | None:
    """Of a record of format 1. One that is damaged is reported when its run is opened."""
    try:
        return float(json.loads(record)["saved_at"])
    except (ValueError, LookupError, TypeError):
        return None
