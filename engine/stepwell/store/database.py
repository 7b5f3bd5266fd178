"""The store's tables, and its transactions.

A run's snapshot is replaced in the transaction that adds its event to the journal. So the two
never disagree, and recovery reads a snapshot and replays nothing: no plugin acts twice. The
journal is only for export, which is why all but its newest rows can be kept compressed.
"""

from __future__ import annotations

import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from stepwell.errors import StepwellError, printable

VERSION = 1

_APPLICATION = int.from_bytes(b"Stpw")
_ROWS_PER_SEGMENT = 1000
_SCHEMA = f"""
    BEGIN;
    CREATE TABLE runs (id TEXT PRIMARY KEY, record TEXT NOT NULL);
    CREATE TABLE journal (number INTEGER PRIMARY KEY, entry TEXT NOT NULL);
    CREATE TABLE segments (number INTEGER PRIMARY KEY, entries BLOB NOT NULL);
    PRAGMA application_id = {_APPLICATION};
    PRAGMA user_version = {VERSION};
    COMMIT;
"""
_ADVICE = {
    "SQLITE_FULL": "the disk is full; free some space and start again",
    "SQLITE_IOERR": "the disk is full or failing; check it and start again",
    "SQLITE_BUSY": "another program is writing to it",
    "SQLITE_NOTADB": "it is not a Stepwell store",
    "SQLITE_CORRUPT": "it is damaged",
    "SQLITE_CANTOPEN": "it cannot be opened; check the path and its permissions",
}


class StoreError(StepwellError):
    """A store cannot be read or written. What it has acknowledged is still in it."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(path, cause)
        self.path = path
        self.cause = cause

    def __str__(self) -> str:
        return printable(f"cannot use the store {self.path}: {self.cause}")


class Database:
    def __init__(self, path: Path, *, create: bool) -> None:
        self.path = path
        if not (create or path.exists()):
            raise StoreError(path, "there is no such file")
        with self._explained():
            address = f"{path.resolve().as_uri()}?mode={'rwc' if create else 'rw'}"
            self._sql = sqlite3.connect(address, uri=True, check_same_thread=False)
            try:
                self._prepare(create)
            except BaseException:
                self._sql.close()
                raise

    def ids(self) -> list[str]:
        with self._explained():
            rows = self._sql.execute("SELECT id FROM runs ORDER BY rowid")
            return [json.loads(text) for (text,) in rows]

    def record(self, run_id: str) -> Any:
        with self._explained():
            query = "SELECT record FROM runs WHERE id = ?"
            found = self._sql.execute(query, [json.dumps(run_id)]).fetchone()
            return found and json.loads(found[0])

    def commit(self, run_id: str, record: object, rows: Iterable[object]) -> None:
        """Replace a run's record and add rows to the journal: all of that, or none."""
        with self._explained(), self._sql:
            self._sql.execute(
                "INSERT INTO runs VALUES (?, ?) "
                "ON CONFLICT (id) DO UPDATE SET record = excluded.record",
                [json.dumps(run_id), json.dumps(record)],
            )
            for row in rows:
                entry = json.dumps([run_id, row])
                added = self._sql.execute("INSERT INTO journal (entry) VALUES (?)", [entry])
                if (added.lastrowid or 0) >= _ROWS_PER_SEGMENT:
                    self._compact()

    def entries(self) -> Iterator[tuple[str, dict[str, Any]]]:
        """Every journal row with its run's id, as of one moment."""
        with self._explained():
            self._sql.execute("BEGIN")
            for (segment,) in self._sql.execute("SELECT entries FROM segments ORDER BY number"):
                yield from map(json.loads, zlib.decompress(segment).splitlines())
            yield from map(json.loads, self._newest())

    def close(self) -> None:
        self._sql.close()

    def _prepare(self, create: bool) -> None:
        application, version, tables = (
            self._sql.execute(query).fetchone()[0]
            for query in (
                "PRAGMA application_id",
                "PRAGMA user_version",
                "SELECT count(*) FROM sqlite_master",
            )
        )
        if create and not (application or tables):
            self._sql.execute("PRAGMA journal_mode = WAL")
            self._sql.executescript(_SCHEMA)
        elif application != _APPLICATION:
            raise StoreError(self.path, _ADVICE["SQLITE_NOTADB"])
        elif version > VERSION:
            raise StoreError(self.path, f"it has format {version}; upgrade Stepwell to read it")
        self._sql.execute("PRAGMA synchronous = NORMAL")

    def _newest(self) -> list[str]:
        return [text for (text,) in self._sql.execute("SELECT entry FROM journal ORDER BY number")]

    def _compact(self) -> None:
        segment = zlib.compress("\n".join(self._newest()).encode())
        self._sql.execute("INSERT INTO segments (entries) VALUES (?)", [segment])
        self._sql.execute("DELETE FROM journal")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.ProgrammingError as error:
            raise StoreError(self.path, "it has been closed") from error
        except sqlite3.Error as error:
            kind = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
            raise StoreError(self.path, _ADVICE.get(kind, str(error))) from error
        except (ValueError, zlib.error) as error:
            raise StoreError(self.path, _ADVICE["SQLITE_CORRUPT"]) from error
