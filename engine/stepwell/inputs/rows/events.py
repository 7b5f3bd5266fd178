"""Turns rows into events, by what a machine declares.

This is the lenient half: it finds each field's column and converts what is spelt another way.
Whether the result is acceptable is for `run.send` to say, so nothing is checked twice.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from math import isfinite
from typing import Any

from stepwell.errors import closest, suggest
from stepwell.inputs.rows import cells
from stepwell.inputs.rows.names import Names, fold
from stepwell.inputs.rows.source import BadRow, Row
from stepwell.inputs.rows.table import Header
from stepwell.language.chart.addresses import split_address
from stepwell.language.chart.model import ADDRESSED
from stepwell.language.fields import EventType, Field
from stepwell.language.values import show

_MISSING = object()
_MAX_LAYOUTS = 1000
_NUMERIC = ("int", "float", "duration")
# The columns of fields that have the name of a row's time or event, as a journal writes them.
_ASIDE = {"t": "event.t", "event": "event.event"}
_SYNONYMS = {
    **dict.fromkeys(("time", "timestamp", "seconds"), "t"),
    **dict.fromkeys(("type", "name", "kind", "action", "trigger", "eventtype"), "event"),
}
# The types that need no converting. A float is looked at, because it may be NaN.
_EXACT: dict[str, set[type]] = {
    "str": {str},
    "bool": {bool},
    "list": {list},
    "map": {dict},
    "any": {str, int, list, dict},
}


@dataclass(slots=True)
class RowLayout:
    """What each column means, worked out once for all the rows that have these columns."""

    t: str | None
    event: str | None
    by: str | None
    ignored: list[str]
    only_time: bool
    cells: dict[str, list[_Column]] = field(default_factory=dict)


class EventReader:
    """Reads the rows of one input. `events` is None for a machine that accepts anything."""

    def __init__(
        self,
        events: Mapping[str, EventType] | None,
        *,
        default: str | None = None,
        by: str | None = None,
        header: Header | None = None,
    ) -> None:
        fields = [spec for event in (events or {}).values() for spec in event.fields.values()]
        numeric = Names(["t", *(n for f in fields if f.type in _NUMERIC for n in _spellings(f))])
        self.comma_columns: set[str] = set()
        if header:
            self.comma_columns = header.comma_columns([*filter(numeric.find, header.columns)])
        self._events = events
        self._event_names = Names(events or ())
        self._default = next(iter(events)) if events and len(events) == 1 else default
        self._by = by
        self._columns = Names(expected_columns(events, by))
        self._is_table = header is not None
        self._layouts = lru_cache(_MAX_LAYOUTS)(self._lay_out)
        self._harmless: set[str] = set()
        self._has_seen_events = False
        if header and self._columns.count(header.columns) > 1 + (by is not None):
            self._harmless.update(header.columns)

    def layout(self, row: Row) -> RowLayout:
        return self._layouts(tuple(row))

    def event(self, row: Row, layout: RowLayout) -> tuple[str | None, Row]:
        """The row's event and data; no event if the row only lets time pass. Raises BadRow."""
        name = row[layout.event] if layout.event else None
        if name is None or name == "":
            if layout.only_time:
                return None, {}
            name = self._default
        plan = layout.cells.get(name) if type(name) is str else None
        if plan is None:
            return self._new_event(name, row, layout)
        data = {}
        for column in plan:
            value = row[column.name]
            if type(value) in column.exact or (value := column.convert(value)) is not _MISSING:
                data[column.field.name] = value
        if plan and not data and layout.t and not row.get(layout.event or "event"):
            return None, data  # Every field was null.
        return name, data

    def ignored(self, columns: Iterable[str]) -> list[str]:
        if self._events is None:
            return []
        return [column for column in columns if column and not self._columns.find(column)]

    def describe_ignored(self, columns: list[str]) -> str:
        def described(column: str) -> str:
            meant = self._meant(column)
            return f"'{column[:60]}'" + (f" (did you mean '{meant}'?)" if meant else "")

        listed = ", ".join(map(described, columns[:10])) + ", ..." * (len(columns) > 10)
        return f"ignoring columns that the machine doesn't use: {listed}"

    def _lay_out(self, columns: tuple[str, ...]) -> RowLayout:
        t, event = self._column(columns, "t"), self._column(columns, "event")
        by = self._column(columns, self._by) if self._by else None
        ignored = self.ignored(columns)
        others = set(columns) - {t, event, by}
        if event:  # Then it is null, if the row is to have no event.
            only_time = self._events is None or others.issubset(ignored)
        elif others:
            only_time = not self._needs_nothing() and all(
                column in ignored and self._is_harmless(column) for column in others
            )
        else:
            only_time = True
        if event or others.difference(ignored):
            self._harmless.update(ignored[: max(0, _MAX_LAYOUTS - len(self._harmless))])
            self._has_seen_events = True
        return RowLayout(t, event, by, ignored, only_time and t is not None)

    def _is_harmless(self, ignored: str) -> bool:
        """`{"t": 5, "note": "x"}` has only a time, but `{"t": 5, "evnt": "go"}` is a mistake.

        Where rows need not name their event, any column may be a misnamed field, until a row has
        shown that the input knows the right names.
        """
        may_be_field = self._default is not None and not self._has_seen_events
        return ignored in self._harmless or (
            not may_be_field and self._meant(ignored) in (None, "t")
        )

    def _meant(self, ignored: str) -> str | None:
        return _SYNONYMS.get(fold(ignored)) or closest(ignored, self._columns.known)

    def _needs_nothing(self) -> bool:
        """Whether the default event is complete without any field."""
        declared = (self._events or {}).get(self._default or "")
        return declared is not None and not any(f.required for f in declared.fields.values())

    def _column(self, columns: Iterable[str], *names: str) -> str | None:
        for name in names:
            if name in columns:
                return name
            found = [c for c in columns if c not in self._columns.known and fold(c) == fold(name)]
            if len(found) > 1:
                raise BadRow(f"both '{found[0]}' and '{found[1]}' could be '{name}'; rename one")
            if found:
                return found[0]
        return None

    def _new_event(self, name: object, row: Row, layout: RowLayout) -> tuple[str | None, Row]:
        """An event that is new to this layout, is spelt another way, or is not declared."""
        if name is None:
            choices = suggest("", self._events or ())
            raise BadRow(f"this row needs an 'event', or a 't' and nothing else{choices}")
        if type(name) is int:
            name = str(name)
        if not isinstance(name, str):
            raise BadRow(f"'event' must be a name, not {show(name)}")
        if self._events is None:
            return name, self._undeclared(row, layout)
        known = self._event_names.find(name)
        bare, address = split_address(name)
        if known is None and address and layout.event:
            event, data = self.event({**row, layout.event: bare}, layout)
            return f"{event}{ADDRESSED}{address}", data
        if known is None:
            raise BadRow(f"unknown event {show(name)}{suggest(name, self._events)}")
        if known not in layout.cells:
            layout.cells[known] = [
                _Column(column, spec, known, self._is_table, column in self.comma_columns)
                for spec in self._events[known].fields.values()
                if (column := self._column(row, *_spellings(spec))) is not None
            ]
        if known != name and layout.event:
            row = {**row, layout.event: known}
        return self.event(row, layout)

    def _undeclared(self, row: Row, layout: RowLayout) -> Row:
        data = {key: value for key, value in row.items() if key not in (layout.t, layout.event, "")}
        for column in data if self._is_table else ():
            try:
                data[column] = cells.guess(data[column], column in self.comma_columns)
            except ValueError as error:
                raise BadRow(f"'{column}' {error}") from None
        for name, aside in _ASIDE.items():
            if aside in data:
                data[name] = data.pop(aside)
        return data


class _Column:
    """Brings a value to a field's type if it can be read as one, and otherwise leaves it be."""

    def __init__(self, name: str, spec: Field, event: str, is_table: bool, commas: bool) -> None:
        self.name, self.field = name, spec
        self._event, self._is_table, self._decimal_comma = event, is_table, commas
        self.exact = set() if spec.values else _EXACT.get(spec.type, {int})
        if spec.choices is not None or (is_table and spec.type == "any"):
            self.exact = self.exact - {str}
        self._meanings = {c: c for c in spec.choices or () if isinstance(c, str)} | {**spec.values}
        self._spellings = Names(self._meanings)

    def convert(self, value: Any) -> Any:
        spec = self.field
        if self._meanings and (spelling := self._spelling(value)) is not None:
            return self._meanings[spelling]
        try:
            # The engine would refuse it too, but doesn't know the spellings that files may use.
            if spec.values and spec.choices and spec.type == "str" and value is not None:
                raise ValueError(f"must be one of {', '.join(self._meanings)}, not {show(value)}")
            return self._from_text(value) if type(value) is str else self._from_json(value)
        except ValueError as error:
            raise BadRow(f"field '{spec.name}' of '{self._event}' {error}") from None

    def _from_json(self, value: Any) -> Any:
        spec = self.field
        if type(value) is float and not isfinite(value) and spec.type != "any":
            raise ValueError(f"must be a finite number, not {show(value)}")
        if value is None:
            return None if spec.type == "any" and spec.required else _MISSING
        return bool(value) if spec.type == "bool" and value in (0, 1) else value

    def _spelling(self, value: Any) -> str | None:
        if type(value) is not str:
            return self._spellings.find(_as_typed(value)) if self.field.values else None
        found = self._spellings.find(value)
        if found is None and self.field.values:
            with suppress(ValueError):  # `+1` and `1.0` are `1`.
                return self._spellings.find(_as_typed(cells.read_number(value)))
        return found

    def _from_text(self, text: str) -> Any:
        kind = self.field.type
        if kind == "str":
            return text
        if kind == "any":
            return cells.guess(text, self._decimal_comma) if self._is_table else text
        if cells.is_missing(text):
            return _MISSING
        if kind == "bool":
            return cells.read_bool(text)
        if kind == "duration":
            return cells.read_duration(text, self._decimal_comma)
        if kind in ("int", "float"):
            number = cells.read_number(text, self._decimal_comma, whole=kind == "int")
            is_fraction = kind == "float" and self.field.max == 1 and text.endswith("%")
            return number / 100 if is_fraction else number
        return cells.read_json(text)


def expected_columns(events: Mapping[str, EventType] | None, by: str | None) -> list[str]:
    fields = [spec for event in (events or {}).values() for spec in event.fields.values()]
    names = [name for spec in fields for name in _spellings(spec)]
    return list(dict.fromkeys(["t", "event", *names, *([by] if by else [])]))


def _spellings(spec: Field) -> tuple[str, ...]:
    aside = [_ASIDE[spec.name]] if spec.name in _ASIDE else []
    return (*aside, spec.name, *spec.aliases)


def _as_typed(value: Any) -> str:
    if type(value) is int or (type(value) is float and value.is_integer()):
        return str(int(value))
    return show(value)
