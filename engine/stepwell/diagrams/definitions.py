"""What the names in a text stand for: definitions, what a part takes, and the cells of a row."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from stepwell.errors import Position
from stepwell.language.chart import Chart, State
from stepwell.language.expressions.compiler import as_text
from stepwell.language.expressions.parse import STRING

_WORD = re.compile(
    rf"(?P<f>\bf)?(?:{STRING})"
    r"""|(?<![\w.])(?:rows\(["'](?P<table>[^"']*)["']\)|(?P<name>[^\W\d][\w.]*))"""
)


class Shorthand(NamedTuple):
    """`at` is None for what has no entry of its own under `define`."""

    name: str
    body: str
    at: Position | None = None


class _Scope(NamedTuple):
    prefix: str  # of the part whose names these are
    state: State  # which tells the rows


def behind(text: str, state: State, chart: Chart) -> list[Shorthand]:
    """All that one of a state's texts uses, however indirectly."""
    prefixes = [f"{state.path}."] * bool(state.part) + [state.prefix]
    pending = [(text, _Scope(prefix, state)) for prefix in prefixes]
    found: dict[str, Shorthand] = {}
    for words, scope in pending:
        for word in _WORD.finditer(words):
            if word["f"]:
                pending += [(field, scope) for field in re.findall(r"\{([^{}]*)", word[0])]
            for table in (each for each in chart.tables if each.name == word["table"]):
                rows = Shorthand(word[0], ", ".join(row.name for row in table.states))
                found.setdefault(rows.name, rows)
            for definition, home in _look_up(word["name"] or "", scope, chart):
                if definition.name not in found:
                    found[definition.name] = definition
                    pending.append((definition.body, home))
    return list(found.values())


def _look_up(name: str, scope: _Scope, chart: Chart) -> Iterator[tuple[Shorthand, _Scope]]:
    """What a name with dots stands for, with the scope in which that is read in turn."""
    first, _, rest = name.partition(".")
    second = rest.partition(".")[0]
    if define := chart.defines.get(scope.prefix + first):
        signature = define.name + f"({', '.join(define.arguments)})" * bool(define.arguments)
        yield Shorthand(signature, "; ".join(map(as_text, define.body)), define.at), scope
        return
    for row in (scope.state, *scope.state.ancestors()):
        if row.table and (row.table.name, row.prefix) == (first, scope.prefix):
            own = {"name": f'"{row.name}"', "place": str(row.table.states.index(row))}
            if body := (own | row.table.cells.get(row.name, {})).get(second):
                yield Shorthand(f"{first}.{second}", body), scope
            return
    for user in chart.states:
        if user.part and f"{user.path}." == scope.prefix and first in user.part.takes:
            given, outer = user.part.takes[first], _Scope(user.prefix, user)
            yield Shorthand(scope.prefix + first, given), outer
            if rest:  # it may have been given a row, or another part
                yield from _look_up(f"{given}.{rest}", outer, chart)
        elif user.part and rest and (user.name, user.prefix) == (first, scope.prefix):
            yield from _look_up(rest, _Scope(f"{user.path}.", user), chart)
