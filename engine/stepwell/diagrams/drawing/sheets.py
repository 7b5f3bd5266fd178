"""Tables of values, set out in rows and columns. A table inside a row gives that several lines."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from stepwell.diagrams.drawing.captions import ROOM_IN_FULL, Detail, clipped, one_line
from stepwell.diagrams.drawing.descriptions import filled, in_words, row_of
from stepwell.diagrams.drawing.figure import Column, Sheet, SheetRow
from stepwell.diagrams.drawing.members import FamilyMember
from stepwell.language.chart.model import StateTable
from stepwell.language.fields import Field, Keys

_ROOM = 160  # columns of text in a cell
UNTYPED = Field("")
_NAME, _VALUE, _MEANING = Column("", is_key=True), Column("value"), Column("meaning")

Cells = dict[Column, str]


def is_table(value: Any) -> bool:
    """Otherwise it fits into one cell."""
    return bool(value) and (isinstance(value, dict) or _has_rows(value))


def of_param(member: FamilyMember, name: str, detail: Detail) -> Sheet:
    param, key = member.chart.params[name], member.prefix + name
    about = one_line(filled(param.description, member, member.chart.root))
    sheet = _Tabulator(detail).sheet(key, member.values.get(name) or {}, param)
    if name in member.tuned.get(member.prefix, ()):
        usual = _Tabulator(detail).sheet(key, param.default or {}, param).rows
        cells = {row.keys: row.cells for row in usual}
        for row in sheet.rows:
            row.is_retuned = cells.get(row.keys) != row.cells
    sheet.about = clipped(about, ROOM_IN_FULL)
    return sheet


def of_states(member: FamilyMember, table: StateTable, detail: Detail) -> Sheet:
    """With the rows in the order of their states, each of which its first line stands for."""
    first, value = table.states[0], table.source and member.settled(table.source)
    params = [name for name in table.params() if member.values.get(name) == value]
    if params and is_table(value):
        sheet = of_param(member, params[0], detail)
    else:
        rows = {s.name: table.cells.get(s.name, {}) | row_of(s, member) for s in table.states}
        key = f"{member.key(first.parent or first)}#{table.name}"
        sheet = of_names(key, f"each {table.name}", rows, detail)
    places = {state.name: (place, state) for place, state in enumerate(table.states)}
    sheet.rows.sort(key=lambda row: places[str(row.keys[0])][0])
    for name, row in {row.keys[0]: row for row in reversed(sheet.rows)}.items():
        row.state = member.key(places[str(name)][1])
    if detail == "brief":
        sheet.rows = [
            SheetRow(r.keys, {_NAME: r.cells[_NAME]}, r.state) for r in sheet.rows if r.state
        ]
        sheet.about, sheet.legend = "", []
    return sheet


def of_names(key: str, title: str, rows: Mapping[str, Any], detail: Detail) -> Sheet:
    return replace(_Tabulator(detail).sheet(key, rows, UNTYPED), title=one_line(title))


def of_params(params: Iterable[tuple[FamilyMember, str]], detail: Detail) -> list[Sheet]:
    """A sheet for each table, after one for all the single values."""
    singles, sheets, cell = Sheet("#params", "params"), [], _Tabulator(detail).cell
    for member, name in params:
        if is_table(value := member.values[name]):
            sheets.append(of_param(member, name, detail))
            continue
        about = filled(member.chart.params[name].description, member, member.chart.root)
        texts = member.prefix + name, in_words(value), about
        cells = dict(zip((_NAME, _VALUE, _MEANING), map(cell, texts), strict=True))
        singles.rows.append(SheetRow(texts[:1], cells))
    return [singles] * bool(singles.rows) + sheets


class _Tabulator:
    def __init__(self, detail: Detail) -> None:
        self.room = ROOM_IN_FULL if detail == "full" else _ROOM
        self.meanings: dict[Column, str] = {}

    def sheet(self, key: str, table: Any, field: Field) -> Sheet:
        sheet = Sheet(key, one_line(key), [*self.rows(table, field, (), {}, "")])
        told = (column for column in sheet.columns() if self.meanings.get(column))
        sheet.legend = [self.cell(f"{c.title}: {self.meanings[c]}") for c in told]
        return sheet

    def rows(
        self, table: Any, field: Field, keys: Keys, cells: Cells, title: str
    ) -> Iterator[SheetRow]:
        """`keys` and `cells` are those of the rows that hold this table."""
        depth = len(keys)
        for key in range(len(table)) if isinstance(table, list) else table:
            label: str | int = key if isinstance(table, list) else str(key)
            text = self.cell(label or '""') if isinstance(label, str) else f"{label + 1}."
            row, own = table[key], field.entry(key) or UNTYPED
            line = cells | {Column(title, depth, is_key=True): text}
            if _is_record(row, own):
                yield from self.record(row, own, (*keys, label), line)
            elif _has_rows(row):
                yield from self.rows(row, own, (*keys, label), line, "")
            else:
                if own.description and field.fields:
                    line = line | {_VALUE: "", _MEANING: self.cell(own.description)}
                yield SheetRow((*keys, label), line | {Column("value", depth): self.cell(row)})

    def record(
        self, row: dict[Any, Any], field: Field, keys: Keys, cells: Cells
    ) -> Iterator[SheetRow]:
        inner = next((name for name, value in row.items() if _has_rows(value)), None)
        for name, value in row.items():
            if name != inner:
                cells |= self.cells(str(name), value, field.entry(name) or UNTYPED, len(keys) - 1)
        if inner is None:
            yield SheetRow(keys, cells)
        else:
            own = field.entry(inner) or UNTYPED
            yield from self.rows(row[inner], own, keys, cells, self.cell(str(inner)))

    def cells(self, name: str, value: Any, field: Field, depth: int) -> Cells:
        """A value with fields of its own gets a column for each."""
        if value and field.fields:
            return {Column(self.cell(f"{name} {k}"), depth): self.cell(v) for k, v in value.items()}
        column = Column(self.cell(name), depth)
        self.meanings[column] = field.description
        return {column: self.cell(value)}

    def cell(self, value: Any) -> str:
        return "" if value in (None, [], {}) else clipped(one_line(in_words(value)), self.room)


def _is_record(row: Any, field: Field) -> bool:
    """Whether its keys head columns. Otherwise it is a value, or a table in its turn."""
    if not isinstance(row, dict) or field.each:
        return False
    return bool(field.fields) or not all(isinstance(v, dict) or _has_rows(v) for v in row.values())


def _has_rows(value: Any) -> bool:
    """Whether some of its entries are mappings, or lists of them."""
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return any((item and isinstance(item, dict)) or _has_rows(item) for item in items)
