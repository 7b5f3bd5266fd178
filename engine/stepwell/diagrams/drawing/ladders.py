"""Which states are ladders: the rows of one table, among which a run moves up and down."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from stepwell.diagrams.drawing.figure import Slope
from stepwell.language.chart.model import Chart, State, StateTable, Transition
from stepwell.language.expressions import Term

_SLOPES: dict[int, Slope] = {1: "up", -1: "down"}
_MOST_BOXES = 4  # rows that only follow one another are clearer as boxes, while they are few
_ORDERS = {">": 1, "<": -1}


class Climb(NamedTuple):
    """A transition as it was written, which a table makes once for each row."""

    ways: list[Transition]
    slope: Slope | None  # None if it stays in its row, or leaves the table


def table_of(state: State) -> StateTable | None:
    """The table of which all its children are rows."""
    tables = {child.table for child in state.children}
    return tables.pop() if len(tables) == 1 else None


def climbs_of(state: State, chart: Chart) -> list[Climb] | None:
    """The transitions of a ladder's rows, or None if the state is no ladder."""
    rows = state.children
    if state.kind != "compound" or state.histories or not table_of(state):
        return None
    outer = [way.targets for way in chart.transitions if way.source.parent is not state]
    outer += [other.initial for other in chart.states if other is not state]
    if any(row.children or row.invoke for row in rows) or any(
        target.parent is state for targets in outer for target in targets
    ):
        return None
    written = defaultdict(list)
    for way in (way for row in rows for way in row.transitions):
        written[way.at, way.key].append(way)
    climbs = []
    for ways in written.values():
        if len({way.targets for way in ways}) == 1 and not any(
            map(state.contains, ways[0].targets)
        ):
            climbs.append(Climb(ways, None))
            continue
        moves = {(t.parent, t.index - way.source.index) for way in ways for t in way.targets}
        moves -= {(state, 0)} if len(moves) > 1 else set()  # a row at an end leads to itself
        if moves not in ({(state, 1)}, {(state, -1)}):
            return None
        climbs.append(Climb(ways, _SLOPES[moves.pop()[1]]))
    slopes = {climb.slope for climb in climbs} - {None}
    is_long = len(rows) > _MOST_BOXES or state.initial_pick
    is_picked = any(way.pick for way in state.transitions)
    return climbs if is_picked or len(slopes) > (0 if is_long else 1) else None


def slope_of(way: Transition) -> Slope | None:
    """Which way a `pick` goes, if its guard compares it with a context that has the row's place."""
    if not (way.pick and way.guard):
        return None
    guard, wanted = way.guard.term, way.pick.term.form()
    for test in guard.args if guard.op == "and" else [guard]:
        if test.op in _ORDERS:
            for (one, other), sign in ((test.args, 1), (test.args[::-1], -1)):
                if one.form() == wanted and _is_place(other, way.source):
                    return _SLOPES[sign * _ORDERS[test.op]]
    return None


def _is_place(term: Term, ladder: State) -> bool:
    """It may be looked up by the row's name."""
    by_name = (term.op, term.value) == ("builtin", "get")
    term = term.args[1] if by_name else term
    return term.op == "context" and all(
        any(
            (each.op, each.value) == ("assign", term.value)
            and (each.args[0].op, each.args[0].value) == ("const", row.name if by_name else place)
            for each in row.entry.statements
        )
        for place, row in enumerate(ladder.children)
    )
