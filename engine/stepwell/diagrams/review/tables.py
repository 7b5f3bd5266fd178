"""A value as rows and columns, to be read or edited cell by cell."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from stepwell.diagrams.drawing.captions import legible
from stepwell.diagrams.drawing.sheets import UNTYPED
from stepwell.language.fields import Field, Keys
from stepwell.language.values import show

ITSELF = None  # the column of a row that is one value
_LONGEST_INLINE = 60

Shown = str | tuple[tuple[str, ...], ...]  # a text, or the heads of columns and then the rows


class CellTable(NamedTuple):
    """A table in a table gives each of its rows several keys: `depth` of them, at most."""

    depth: int
    columns: list[Any]
    rows: dict[Keys, dict[Any, Any]]


def table_of(value: Any, field: Field = UNTYPED) -> CellTable | None:
    """None for what fits into one cell. An empty table has the columns that are declared."""
    depth, row = 1, field.each or UNTYPED
    while row.each and row.type == "map":
        depth, row = depth + 1, row.each
    has_rows = isinstance(value, list) and (row.fields or _are_mappings(value))
    if not (has_rows or isinstance(value, dict)):
        return None
    rows = dict(_rows(value, field, ()))
    columns = dict.fromkeys([*(row.fields or ()), *(c for cells in rows.values() for c in cells)])
    return CellTable(max([depth, *map(len, rows)]), [*columns] or [ITSELF], rows)


def shown(value: Any) -> Shown:
    text = show(value, None)
    if len(text) <= _LONGEST_INLINE or not (table := table_of(value)):
        return legible(text)
    heads = ["" if column is ITSELF else str(column) for column in table.columns]
    lines = [[""] * table.depth + heads]
    for keys, row in table.rows.items():
        cells = (show(row[column], None) if column in row else "" for column in table.columns)
        lines.append([*map(str, keys), *[""] * (table.depth - len(keys)), *cells])
    return tuple(tuple(map(legible, line)) for line in lines)


def _rows(table: Any, field: Field, keys: Keys) -> Iterator[tuple[Keys, dict[Any, Any]]]:
    for key, entry in table.items() if isinstance(table, dict) else enumerate(table):
        own, way = field.entry(key) or UNTYPED, (*keys, key)
        if not isinstance(entry, dict):
            yield way, {ITSELF: entry}
        elif not own.fields and (own.each or _are_mappings([*entry.values()])):
            yield from _rows(entry, own, way)
        else:
            yield way, entry


def _are_mappings(items: list[Any]) -> bool:
    return bool(items) and all(isinstance(item, dict) for item in items)
