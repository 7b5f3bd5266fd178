"""Boil the differences between two machines down to the edits that someone made.

A table's rows become states, and a definition is written out wherever it is used, so one edit can
make dozens of differences.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import replace

from stepwell.diagrams.diff.changes import Diff, Edit, differences_between
from stepwell.diagrams.diff.values import Difference, listed
from stepwell.diagrams.drawing.captions import one_line
from stepwell.diagrams.drawing.members import FamilyMember, dotted
from stepwell.errors import FileError
from stepwell.language.chart.model import State, StateTable
from stepwell.language.params import Member
from stepwell.runtime.machine import Machine

_MOST_NAMED = 4


def compare(old: Machine, new: Machine) -> Diff:
    before, after = FamilyMember.top(old), FamilyMember.top(new)
    diff = differences_between(before, after)
    edits = diff.found
    if between := _with_new_rows(old, after):
        # What differs from that is an edit of the code. The rest follows from the params.
        edits = [edit for edit in edits if edit.kind == "param"] + [*_rows(before, between)]
        edits += [e for e in differences_between(between, after).found if e.kind != "param"]
    diff.edits = edits
    diff.changes = _said_once(edits)
    return diff


def _with_new_rows(old: Machine, after: FamilyMember) -> FamilyMember | None:
    """The old machine with the new one's tables, if those give it other states, and fit it."""
    tuned, is_reshaped = {prefix: dict(values) for prefix, values in old.tuned.items()}, False
    news = {member.prefix: member.place.values for member in after.family()}
    members = list(FamilyMember.top(old).family())
    for member in members:
        values, new = member.place.values, news.get(member.prefix, {})
        for table in member.chart.tables:
            given = {name: new[name] for name in table.params() if name in new}
            if all(name in values for name in table.params()) and not table.fits(values | given):
                tuned.setdefault(member.prefix, {}).update(given)
                is_reshaped = True
    if not is_reshaped:
        return None
    try:
        chart = old.blueprint.chart(
            {m.prefix: m.place.values | tuned.get(m.prefix, {}) for m in members}
        )
        return FamilyMember(Member.top(chart, tuned), tuned, old.tuning)
    except (FileError, ValueError):
        return None


def _rows(before: FamilyMember, after: FamilyMember) -> Iterator[Edit]:
    """The states that other rows give the same code."""
    olds, news = _tables(before), _tables(after)
    for place, (member, table) in news.items():
        if place not in olds or table.source is None:
            continue
        was, now = ({row.name: row for row in t.states} for t in (olds[place][1], table))
        params = table.source.params()
        told = f"made from its row in {listed(member.prefix + p for p in params) or 'its table'}"
        for name, row in now.items():
            if name not in was:
                why = Difference("note", None, told + _neighbours(row, table))
                yield Edit("added", "state", one_line(dotted(member.key(row))), [why])
        for name, row in was.items():
            if name not in now:
                why = Difference("note", told, None)
                yield Edit("removed", "state", one_line(dotted(member.key(row))), [why])
        if [name for name in was if name in now] != [name for name in now if name in was]:
            order = Difference("order", listed(was), listed(now))
            yield Edit("changed", "state", one_line(f"each {table.name}"), [order])


def _tables(top: FamilyMember) -> dict[tuple[str, str], tuple[FamilyMember, StateTable]]:
    return {
        (member.key(table.states[0].parent or member.chart.root), table.name): (member, table)
        for member in top.family()
        for table in member.chart.tables
    }


def _neighbours(row: State, table: StateTable) -> str:
    place = table.states.index(row)
    sides = [f"after {other.name}" for other in table.states[:place][-1:]]
    sides += [f"before {other.name}" for other in table.states[place + 1 :][:1]]
    return one_line(f", {' and '.join(sides)}") * bool(sides)


def _said_once(edits: list[Edit]) -> list[Edit]:
    groups: dict[Hashable, list[Edit]] = defaultdict(list)
    for number, edit in enumerate(edits):
        groups[edit.cause or number].append(edit)
    merged = []
    for first, *others in groups.values():
        names = [other.name for other in others]
        if len(names) > _MOST_NAMED:
            names[_MOST_NAMED - 1 :] = [f"and {len(names) - _MOST_NAMED + 1} more"]
        also = [Difference("likewise", None, "; ".join(names))] * bool(names)
        merged.append(replace(first, differences=first.differences + also))
    return merged
