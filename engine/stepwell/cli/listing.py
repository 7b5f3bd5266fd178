"""Params as people read them. Every line can be pasted into a tuning file."""

from __future__ import annotations

import re
from collections.abc import Iterator
from os.path import normpath
from pathlib import Path
from typing import Any

from rich.cells import set_cell_size

from stepwell.language.fields import WANTED, Field
from stepwell.language.params import difference
from stepwell.language.values import show
from stepwell.runtime.origins import Param, allowed
from stepwell.tuning.writing import near, spelt
from stepwell.wording import broken_to, counted, padded, width_of

_SCREEN = 22  # lines, which leaves room for the last one and the prompt
_WIDEST_SETTING = 30


def on_a_screen(params: list[Param], width: int) -> list[str]:
    """A line for each param. Tables are written out, the shortest first, while there is room."""
    settings = {param.name: _setting(param) for param in params}
    column = max((n for n in map(width_of, settings.values()) if n <= _WIDEST_SETTING), default=0)

    def noted(setting: str, param: Param) -> str:
        origin = f"From {_origin(param)}. " * (param.source == "tuning")
        note = " ".join(f"{origin}{param.declared.description}".split())
        room = width - max(column, width_of(setting)) - 4
        return f"{padded(setting, column)}  # {_cut(note, max(room, 20))}" if note else setting

    lines = {param.name: [noted(settings[param.name], param)] for param in params}
    tables = {
        param.name: [noted(f"{param.name}:", param), *_rows(_brief(param.value, param.declared))]
        for param in params
        if _is_table(param.value)
    }
    heights = {name: sum(-(-width_of(x) // width) for x in rows) for name, rows in tables.items()}
    room = _SCREEN - len(lines)
    for name in sorted(tables, key=heights.__getitem__):
        if (room := room - heights[name] + 1) >= 0:
            lines[name] = tables[name]
    return [line for each in lines.values() for line in each]


def mentions(param: Param, text: str) -> bool:
    """In its name, its descriptions, its choices, or anywhere in its value."""
    declared = param.declared
    said = [declared.description, _takes(declared) if _has_names(declared) else ""]
    said += _field_notes(declared)
    return any(_has(text, each) for each in (*said, *_leaves(param.name, param.value)))


def _has_names(declared: Field) -> bool:
    return declared.is_typed_table or declared.choices is not None


def _has(text: str, within: str) -> bool:
    """`full reset` finds `full_reset`."""
    wanted, words = (re.sub(r"[\s_-]+", " ", each.casefold()) for each in (text, within))
    return wanted in words


def _leaves(name: str, value: Any) -> Iterator[str]:
    if isinstance(value, dict) and value:
        for key, item in value.items():
            yield from _leaves(f"{name}.{key}", item)
    else:
        yield f"{name}: {value if isinstance(value, str) else spelt(value)}"


def _rows_with(text: str, param: Param) -> dict[Any, Any]:
    """A list is no table here, since a part of one would replace the whole if it were pasted."""
    rows = param.value if isinstance(param.value, dict) else {}
    return {
        key: row
        for key, row in rows.items()
        if any(_has(text, leaf) for leaf in _leaves(f"{param.name}.{key}", row))
    }


def _is_table(value: Any) -> bool:
    has_rows = isinstance(value, list) and any(isinstance(item, dict) for item in value)
    return has_rows or (isinstance(value, dict) and bool(value))


def _setting(param: Param) -> str:
    """A table or a long list is only counted, or cut down to what a tuning changed."""
    value = param.value
    if param.source == "run":
        return f"# {param.name}: worked out in the run"
    if isinstance(value, dict) and param.source == "tuning":
        return f"{param.name}: {spelt(difference(param.declared.default, value))}"
    is_long = isinstance(value, list) and width_of(spelt(value)) > _WIDEST_SETTING
    if _is_table(value) or is_long:
        return f"# {param.name}: {counted(len(value), 'row' if _is_table(value) else 'item')}"
    return f"{param.name}: {spelt(value)}"


def _rows(table: Any) -> list[str]:
    if isinstance(table, list):
        return [f"  - {spelt(row)}" for row in table]
    return [f"  {spelt(key)}: {spelt(row)}" for key, row in table.items()]


def _cut(text: str, width: int) -> str:
    if width_of(text) <= width:
        return text
    return set_cell_size(text, width - 3).rsplit(" ", 1)[0] + "..."


def _origin(param: Param) -> str:
    file, colon, line = param.origin.rpartition(":")
    return f"{near(Path(normpath(file)))}:{line}" if colon else param.origin


def in_full(param: Param, rules: list[str], width: int, text: str = "") -> Iterator[str]:
    """Of a table, only the rows that hold the `text`, if there are any."""
    declared = param.declared
    if param.source == "run":
        yield f"# {param.name}: worked out in the run"
    else:
        rows = _rows_with(text, param) if text and not _has(text, param.name) else {}
        yield from _entries(param.name, _brief(rows or param.value, declared), width)
    origin = _origin(param)
    if param.source == "tuning":
        origin += f" (the default is {show(declared.default, 40)})"
    elif param.given:
        origin = f"`{param.given[0].text}` in its parent, {origin}"
    else:
        origin = f"the default, {origin}"
    notes = [*_field_notes(declared), *(f"Rule: {rule.removesuffix('.')}." for rule in rules)]
    for note in (f"{declared.description} Takes {_takes(declared)}.".strip(), *notes):
        yield from (f"  # {line}" for line in broken_to(note, width - 4))
    yield f"  # From {origin}"


def _takes(declared: Field) -> str:
    if declared.is_typed_table:
        return shape(declared)
    kind = "a duration" if declared.type == "duration" else WANTED.get(declared.type, "anything")
    each = "each " if declared.type in ("list", "map") else ""
    return f"{kind}, {each}{bounds}" if (bounds := allowed(declared)) else kind


def _brief(table: Any, declared: Field, is_row: bool = False) -> Any:
    """Without the cells of its rows that are at their defaults."""
    if not isinstance(table, dict) or not declared.is_typed_table:
        return table
    return {
        key: _brief(item, field, declared.each is not None) if field else item
        for key, item in table.items()
        if not (field := declared.entry(key))
        or not (is_row and declared.fields and not field.required and item == field.default)
    }


def _field_notes(declared: Field) -> Iterator[str]:
    for name, field in (declared.fields or {}).items():
        if field.description:
            yield f"{name}: {field.description}"
        yield from _field_notes(field)
    if declared.each:
        yield from _field_notes(declared.each)


def shape(declared: Field) -> str:
    """Such as `{NAME: {floor: 0 to 100, actions?: [str]}}`. A `?` marks what may be left out."""
    if declared.fields is not None:
        pairs = (f"{n}{'?' * (not f.required)}: {shape(f)}" for n, f in declared.fields.items())
        return f"{{{', '.join(pairs)}}}"
    if not declared.is_typed_table:
        return allowed(declared) or declared.type
    each = shape(declared.each) if declared.each else "any"
    keys = "|".join(map(str, declared.keys or ["NAME"]))
    return f"[{each}]" if declared.type == "list" else f"{{{keys}: {each}}}"


def _entries(name: str, value: Any, width: int, margin: str = "") -> Iterator[str]:
    line = f"{margin}{name}: {spelt(value)}"
    if width_of(line) <= width or not _is_table(value):
        yield line
        return
    yield f"{margin}{name}:"
    if isinstance(value, list):
        yield from (f"{margin}  - {spelt(item)}" for item in value)
        return
    for key, item in value.items():
        yield from _entries(spelt(key), item, width, f"{margin}  ")
