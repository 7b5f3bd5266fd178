"""The journal's tables. It is only for export, so all but its newest rows are kept compressed.

A damaged row is never packed. It stays where an export will report it, until its run is removed.
"""

from __future__ import annotations

import json
import sqlite3
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress

from stepwell.store.seals import once_began, stored, unsealed

_ROWS_PER_SEGMENT = 1000
_first_value = json.JSONDecoder().raw_decode


def add(sql: sqlite3.Connection, rows: Iterable[object]) -> None:
    for row in rows:
        added = sql.execute("INSERT INTO journal (entry) VALUES (?)", [stored(row)])
        if (added.lastrowid or 0) % _ROWS_PER_SEGMENT == 0:
            _put_back(sql, _pack(sql))


def remove(sql: sqlite3.Connection, ids: Collection[str], others: Collection[str]) -> None:
    """Runs share segments, so each is read. What is damaged and may be theirs goes too."""
    damaged = [raw for raw in _pack(sql) if not _has_owner(raw, ids)]
    _put_back(sql, [raw for raw in damaged if _has_owner(raw, others)])
    for (number,) in sql.execute("SELECT number FROM segments").fetchall():
        query = "SELECT CAST(entries AS BLOB) FROM segments WHERE number = ?"
        rows = _unpacked(*sql.execute(query, [number]).fetchone())
        kept = [row for row in rows or () if _owner(row) not in ids]
        if rows is not None and not kept:
            sql.execute("DELETE FROM segments WHERE number = ?", [number])
        elif kept != rows:  # One that can't be read is left empty, to show that rows were lost.
            entries = zlib.compress(b"\n".join(kept)) if kept else b""
            sql.execute("UPDATE segments SET entries = ? WHERE number = ?", [entries, number])


def texts(
    sql: sqlite3.Connection, wanted: Collection[str], others: Collection[str], is_sealed: bool
) -> Iterator[str | bytes | None]:
    """Each row's JSON. None stands for damage, unless that is known to be in one of `others`."""
    for (segment,) in sql.execute("SELECT CAST(entries AS BLOB) FROM segments ORDER BY number"):
        rows = _unpacked(segment)
        yield from [None] if rows is None else rows
    for raw in _newest(sql):
        text = unsealed(raw) if is_sealed else raw
        if text is not None or _has_owner(raw, wanted) or not _has_owner(raw, others):
            yield text


def _newest(sql: sqlite3.Connection) -> list[bytes]:
    rows = sql.execute("SELECT CAST(entry AS BLOB) FROM journal ORDER BY number")
    return [raw or b"" for (raw,) in rows]


def _pack(sql: sqlite3.Connection) -> list[bytes]:
    """Move the newest rows into a segment, and return the damaged ones."""
    rows = [(raw, unsealed(raw)) for raw in _newest(sql)]
    if sound := "\n".join(text for _, text in rows if text is not None):
        sql.execute("INSERT INTO segments (entries) VALUES (?)", [zlib.compress(sound.encode())])
    sql.execute("DELETE FROM journal")
    return [raw for raw, text in rows if text is None]


def _put_back(sql: sqlite3.Connection, rows: list[bytes]) -> None:
    sql.executemany("INSERT INTO journal (entry) VALUES (CAST(? AS TEXT))", zip(rows))


def _unpacked(segment: bytes) -> list[bytes] | None:
    with suppress(zlib.error, TypeError):
        return zlib.decompress(segment).splitlines()
    return None


def _owner(row: bytes) -> object:
    """Format 1 had no checksums, so a row that it left may be anything."""
    with suppress(ValueError):
        return str(_first_value(row.decode(), 1)[0])
    return None


def _has_owner(raw: bytes, ids: Collection[str]) -> bool:
    return any(once_began(raw, f"[{json.dumps(run_id)},") for run_id in ids)
