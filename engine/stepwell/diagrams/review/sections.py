"""What stands beside the diagram: proofs, findings and params."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stepwell.checks.lint import lint
from stepwell.diagrams.diff.values import changed_entries
from stepwell.diagrams.drawing.captions import code_line, legible, one_line
from stepwell.diagrams.drawing.members import FamilyMember
from stepwell.diagrams.drawing.sheets import UNTYPED
from stepwell.diagrams.review.tables import ITSELF, CellTable, table_of
from stepwell.errors import Position
from stepwell.language.chart import State
from stepwell.language.fields import Field
from stepwell.runtime.machine import Machine
from stepwell.runtime.origins import Param, allowed, effective_params
from stepwell.tuning.writing import spelt

if TYPE_CHECKING:
    from stepwell.checks.proofs import PromiseVerdict


def proofs(
    machine: Machine, verdicts: Sequence[PromiseVerdict] | None, lacking: str = "not tried"
) -> list[dict[str, str]]:
    results = {verdict.promise.name: verdict for verdict in verdicts or ()}
    found = []
    for promise in machine.chart.promises:
        verdict = results.get(promise.name)
        goal = promise.state and promise.state.path
        about = promise.expression.text if promise.expression else goal
        found.append(
            {
                "name": legible(promise.name),
                "description": one_line(promise.description),
                "code": code_line(f"{promise.kind}: {about or 'true'}"),
                "result": verdict.result if verdict else lacking,
                "reason": legible(verdict.reason) if verdict else "",
                "rows": "\n".join(map(json.dumps, verdict.trace)) if verdict else "",
            }
        )
    return found


def findings(machine: Machine) -> list[dict[str, str]]:
    states = reversed(FamilyMember.top(machine).states.items())
    keys: dict[State | None, str] = {state: key for key, (_, state) in states}
    found = [("tuning", each.at, each.message, "") for each in machine.warnings]
    found += [(f.code, f.at, f.message, keys.get(f.state, "")) for f in lint(machine)]
    return [
        {"code": code, "at": place(at) if at else "", "message": legible(message), "state": state}
        for code, at, message, state in found
    ]


def params(machine: Machine, before: Machine | None = None) -> list[dict[str, Any]]:
    """The main ones first. A value that differs from that of `before` has what it `was`."""
    main, found = list(machine.chart.main_params), effective_params(machine)
    olds = effective_params(before) if before else {}
    names = [*filter(found.__contains__, main), *(name for name in found if name not in main)]
    return [
        _param(found[name], olds.get(name, found[name]))
        | {"main": name in main or not main or found[name].source == "tuning"}
        for name in names
    ]


def _param(param: Param, old: Param) -> dict[str, Any]:
    declared, lock = param.declared, why_locked(param)
    notes = [lock] if lock and param.source != "tuning" else []
    if param.source == "tuning" and (old is param or old.value != declared.default):
        entries = changed_entries(param.name, declared.default, param.value, lambda _: True)
        for keys, change in entries:
            is_whole = not keys and change.what == param.name
            notes.append(f"The default is {change.old}." if is_whole else str(change))
    told: dict[str, Any] = {"name": param.name, "about": about(declared), "notes": notes}
    told["locked"] = bool(lock)
    if table := table_of(param.value, declared):
        return told | _table(table, table_of(old.value, declared) or table, declared)
    return told | _cell(param.value, old.value) | {"choices": choices(declared)}


def why_locked(param: Param) -> str:
    """A tuning would take the place of all that a parent gives, and not only of one entry."""
    if param.origin == "--set":
        return f"--set gave '{param.name}', which no tuning file can change."
    is_given_table = param.source == "parent" and isinstance(param.value, dict) and param.value
    if param.source == "run" or is_given_table:
        return f"Its parent gives '{param.name}'; change it there."
    return ""


def _table(table: CellTable, old: CellTable, declared: Field) -> dict[str, Any]:
    """A request to edit a row names it by its number, since not every key is JSON."""
    row = declared
    for _ in range(table.depth):
        row = row.each or UNTYPED
    fields = [row if c is ITSELF else row.entry(c) or UNTYPED for c in table.columns]
    columns = [
        {"name": legible("" if c is ITSELF else str(c)), "about": about(f), "choices": choices(f)}
        for c, f in zip(table.columns, fields, strict=True)
    ]
    rows = [
        {
            "keys": [legible(str(key)) for key in keys],
            "cells": [_cell(cells.get(c), old.rows.get(keys, cells).get(c)) for c in table.columns],
            "added": keys not in old.rows,
        }
        for keys, cells in table.rows.items()
    ]
    gone = [legible(" ".join(map(str, keys))) for keys in old.rows if keys not in table.rows]
    shape = {"depth": table.depth, "list": declared.type == "list", "fixed": bool(declared.fields)}
    return shape | {"columns": columns, "rows": rows, "gone": gone}


def _cell(value: Any, old: Any) -> dict[str, Any]:
    return {"text": typed(value)} | ({"was": typed(old) or "none"} if old != value else {})


def typed(value: Any) -> str:
    """As one would type it into a cell."""
    return "" if value is None else legible(spelt(value))


def about(field: Field) -> str:
    bounds = "" if field.choices else allowed(field)
    return one_line(f"{field.description} ({bounds})" if bounds else field.description)


def choices(field: Field) -> list[str]:
    return [*map(typed, field.choices or ([True, False] if field.type == "bool" else []))]


def place(at: Position) -> str:
    """Without the folder: the page travels, and should not tell where it was made."""
    return legible(f"{Path(at.file).name}:{at.line}")
