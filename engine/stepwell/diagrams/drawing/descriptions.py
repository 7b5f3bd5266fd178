"""Descriptions, with the current values of the params and rows that they name in braces."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from operator import attrgetter
from typing import Any, NamedTuple

from stepwell.diagrams.drawing.members import FamilyMember
from stepwell.language.chart import State
from stepwell.language.values import show

_PLACEHOLDER = re.compile(r"\{(?P<path>[^\W\d][\w.-]*)(?: or (?P<otherwise>[^{}]+))?\}")
_QUOTED = re.compile(r"""(["'])([^\\]*)\1""")
_NEIGHBOURS = {"previous": -1, "next": 1}


class Found(NamedTuple):
    value: Any
    param: str = ""  # that it is, or is an entry of


def filled(text: str, member: FamilyMember, state: State) -> str:
    """Braces round anything that is unknown stay as they are, since they may be plain text."""

    def value(placeholder: re.Match[str]) -> str:
        found = look_up(placeholder["path"], member, state)
        if found is None:
            return placeholder[0]
        if placeholder["otherwise"] and found.value in (None, "", [], {}):
            return placeholder["otherwise"]
        return in_words(found.value)

    # A row's text may name params in turn.
    return _PLACEHOLDER.sub(lambda outer: _PLACEHOLDER.sub(value, value(outer)), text)


def for_any_row(text: str, row: str) -> str:
    """With words for what each row of a table has its own value of."""

    def words(placeholder: re.Match[str]) -> str:
        name, *keys = placeholder["path"].split(".")
        if name != row:
            return placeholder[0]
        owner = f"the {keys.pop(0)} {row}" if keys and keys[0] in _NEIGHBOURS else f"this {row}"
        return owner if keys in ([], ["name"]) else f"{owner}'s {'.'.join(keys)}"

    return _PLACEHOLDER.sub(words, text)


def look_up(path: str, member: FamilyMember, state: State) -> Found | None:
    """The value of a dotted name, in the rows and parts round a state from the inside out."""
    for frame in (state, *state.ancestors()):
        name, dot, rest = path.partition(".")
        if frame.part and name in frame.part.takes:
            path = frame.part.takes[name] + dot + rest
        elif (frame.part or not frame.parent) and (
            found := _param(f"{frame.path}.{path}".lstrip("."), member.family_values)
        ):
            return found
        name, *keys = path.split(".")
        if frame.table and frame.table.name == name:
            with suppress(LookupError, TypeError):
                return Found(_of_row(frame, keys, member))
    return None


def entry(table: Any, keys: Sequence[str | int]) -> Any:
    for key in keys:
        table = table[key]
    return table


def row_of(state: State, member: FamilyMember) -> dict[str, Any]:
    """The fields of the row that a state was made for, as far as they are known without a run."""
    assert state.table is not None
    if (source := state.table.source) is None:
        return dict(_plain_cells(state, member))
    rows = member.settled(source)
    if not isinstance(rows, dict):
        return {}
    row = rows[state.name if state.name in rows else int(state.name)]
    return row if isinstance(row, dict) else {"value": row}


def in_words(value: Any) -> str:
    """Without the quotes and brackets of code."""
    if value in (None, [], {}):
        return "not set" if value is None else "none"
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_nested(item)}" for key, item in value.items())
    if isinstance(value, list):
        return ", ".join(map(_nested, value))
    return value if isinstance(value, str) else show(value).removesuffix(".0")


def _param(path: str, values: dict[str, Any]) -> Found | None:
    """The names of a part's or a child's params have dots too."""
    name, *keys = path.split(".")
    while keys and name not in values:
        name += f".{keys.pop(0)}"
    if name in values:
        with suppress(LookupError, TypeError):
            return Found(entry(values[name], keys), name)
    return None


def _nested(value: Any) -> str:
    return f"({in_words(value)})" if value and isinstance(value, dict | list) else in_words(value)


def _of_row(state: State, keys: list[str], member: FamilyMember) -> Any:
    assert state.table is not None
    rows = state.table.states
    place = bisect_left(rows, state.index, key=attrgetter("index"))
    if keys and keys[0] in _NEIGHBOURS and keys[0] not in row_of(state, member):
        place += _NEIGHBOURS[keys[0]]
        return _of_row(rows[place], keys[1:], member) if 0 <= place < len(rows) else None
    own = {"name": state.name, "place": place}
    if not (row := row_of(state, member)) and state.table.source and keys and keys[0] not in own:
        return None  # a list of names may stand in for a table that has no rows
    return entry(row | own, keys or ["name"])


def _plain_cells(state: State, member: FamilyMember) -> Iterator[tuple[str, Any]]:
    """Those of a table written in place that are a quoted text, or a param's name."""
    assert state.table is not None
    assert state.parent is not None
    for field, text in state.table.cells.get(state.name, {}).items():
        if (quoted := _QUOTED.fullmatch(text)) and quoted[1] not in quoted[2]:
            yield field, quoted[2]
        elif found := look_up(text, member, state.parent):
            yield field, found.value
