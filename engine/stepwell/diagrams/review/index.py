"""What the page knows of a machine: its states and transitions, and where each is written."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import takewhile
from pathlib import Path
from textwrap import dedent
from typing import Any

from stepwell.diagrams.definitions import behind
from stepwell.diagrams.drawing.captions import code_line, legible, one_line
from stepwell.diagrams.drawing.descriptions import filled
from stepwell.diagrams.drawing.members import FamilyMember, dotted
from stepwell.diagrams.review import sections
from stepwell.diagrams.review.drawings import Drawings
from stepwell.errors import Position
from stepwell.language.chart import State, Transition
from stepwell.language.expressions import Block
from stepwell.runtime.machine import Machine


def index_of(machine: Machine, drawings: Drawings) -> dict[str, Any]:
    """A `place` is a file's number, with a first and a last line. `uses` is among `excerpts`."""
    top = FamilyMember.top(machine)
    index = _Index(top)
    return {
        "name": one_line(machine.name),
        "description": one_line(filled(top.chart.description, top, top.chart.root)),
        "states": {key: index.state(*found) for key, found in top.states.items()},
        "ways": {
            member.transition_key(way): index.way(member, way)
            for member in top.family()
            for way in member.chart.transitions
        },
        "pictures": [*drawings.figures],
        "files": [{"name": legible(p.name), "lines": lines} for p, lines in index.lines.items()],
        "excerpts": [*index.excerpts],
        "findings": sections.findings(machine),
    }


def is_at_rest(state: State) -> bool:
    """Whether it is where its parent starts. Of those that are picked, the first counts as that."""
    parent = state.parent
    if parent is None or parent.kind == "parallel":
        return True
    starts = parent.children[:1] if parent.initial_pick else parent.initial or parent.children[:1]
    return any(map(state.contains, starts))


class _Index:
    def __init__(self, top: FamilyMember) -> None:
        self.lines: dict[Path, list[str]] = {}
        self.excerpts: dict[str, int] = {}
        self._code: dict[State | Transition, list[str]] = defaultdict(list)
        for chart in dict.fromkeys(chart for _, chart in top.chart.family()):
            for path, text in chart.sources.items():
                lines = re.split(r"\r\n?|\n", text)
                self.lines[path] = [legible(line.expandtabs(4)) for line in lines]
            for state, way, code in chart.code():
                texts = [p.text for p in (code.actions if isinstance(code, Block) else (code,))]
                self._code[state] += texts
                if way:
                    self._code[way] += texts
        self._numbers = {path: number for number, path in enumerate(self.lines)}
        self._path = cache(lambda file: Path(file).resolve())

    def state(self, member: FamilyMember, state: State) -> dict[str, Any]:
        at = state.table.at if state.table else state.at
        return {
            "name": one_line(state.name or member.chart.name),
            "path": dotted(member.key(state)) if state.parent else one_line(member.chart.name),
            "parent": member.key(state.parent) if state.parent else member.scope[:-1],
            "description": one_line(filled(state.description, member, state)),
            "place": self._place(at, *(self._block(at) if state.parent else (1, 0))),
            "uses": self._uses(member, state, self._code[state]),
            "leaf": not (state.children or state.invoke),
            "region": state.parent is None or state.parent.kind == "parallel",
            "rests": is_at_rest(state),
        }

    def way(self, member: FamilyMember, way: Transition) -> dict[str, Any]:
        scope, own = dotted(member.scope), str(way).removeprefix("/ ")
        return {
            "path": one_line(f"{scope}: {own}" if scope else own),
            "description": one_line(filled(way.description, member, way.source)),
            "place": self._place(way.at, way.at.line, self._last_line(way.at)),
            "uses": self._uses(member, way.source, self._code[way]),
            "state": member.key(way.source),
            "moves": bool(way.targets or way.pick),
            "actions": "; ".join(code_line(action.text) for action in way.actions.actions),
        }

    def _place(self, at: Position, first: int, last: int) -> tuple[int, int, int]:
        return self._numbers[self._path(at.file)], first, last

    def _uses(self, member: FamilyMember, state: State, code: Iterable[str]) -> int:
        """The definitions that this code uses, however indirectly."""
        used = behind(" ".join(code), state, member.chart)
        texts = (self._excerpt(at) if at else legible(f"{name}: {body}") for name, body, at in used)
        return self.excerpts.setdefault("\n".join(dict.fromkeys(texts)), len(self.excerpts))

    def _excerpt(self, at: Position) -> str:
        first, last = self._block(at)
        return dedent("\n".join(self.lines[self._path(at.file)][first - 1 : last]))

    def _last_line(self, at: Position) -> int:
        """Of the key or the item of a list that begins here."""
        first, *below = self.lines[self._path(at.file)][at.line - 1 :]
        return at.line + len([*takewhile(lambda line: _indent(line) > _indent(first), below)])

    def _block(self, at: Position) -> tuple[int, int]:
        """The line of a key, with the comments above it and what is indented below it."""
        lines = self.lines[self._path(at.file)]
        depth = _indent(lines[at.line - 1])

        def belongs(line: str) -> bool:
            continues = _indent(line) == depth and line.lstrip().startswith(("- ", "}", "]"))
            return _indent(line) > depth or continues or line.lstrip()[:1] in ("", "#")

        def introduces(line: str) -> bool:
            return line.lstrip().startswith("#") and _indent(line) <= depth

        above = list(takewhile(introduces, reversed(lines[: at.line - 1])))
        below = list(takewhile(belongs, lines[at.line :]))
        while below and (not below[-1].strip() or introduces(below[-1])):
            below.pop()
        return at.line - len(above), at.line + len(below)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))
