"""What stands under a picture: its main tables, and what the names in its guards stand for."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from stepwell.diagrams.drawing import sheets
from stepwell.diagrams.drawing.captions import Captions, Decider, Detail
from stepwell.diagrams.drawing.figure import TOP, Arrow, Box, Figure, Note, Sheet
from stepwell.diagrams.drawing.members import FamilyMember

_ABOUT_NUMBERS = (
    "Numbered transitions for one event are tried in turn. The first that fits is taken."
)

Deciders = Mapping[str, tuple["FamilyMember", list[Decider]]]  # by the arrow's key


def add_sheets(figure: Figure, top: FamilyMember, centre: str, detail: Detail) -> None:
    """The main and the retuned params, and the tables of states that aren't drawn as one."""
    member, state = top.states[centre]
    tables = [
        (member, t) for t in member.chart.tables if state.contains(t.states[0].parent or state)
    ]
    tables += [
        (child, table)
        for child in top.family()
        for table in child.chart.tables
        if child.scope != member.scope and child.key(table.states[0]) in figure.boxes
    ]
    read = {
        member.prefix + term.value
        for owner, _, code in member.chart.code()
        for term in code.terms
        if term.op == "param" and state.contains(owner)
    }
    params = {
        full: (owner, name)
        for full, (owner, name) in _notable_params(top)
        if centre == TOP or (full in read and not _is_usual_table(owner, name))
    }
    of_states = [sheets.of_states(owner, table, detail) for owner, table in tables]
    of_states = [sheet for sheet in of_states if len(sheet.columns()) > 1]
    drawn = {box.sheet.key for box in figure.boxes.values() if box.sheet}
    found: dict[str, Sheet] = {}
    for sheet in (*sheets.of_params(params.values(), detail), *of_states):
        if sheet.key not in drawn:
            found[sheet.key] = sheet
            for row in sheet.rows:
                row.state = None  # its own box stands for it
    figure.sheets = [*found.values()]


def add_notes(figure: Figure, deciders: Deciders, detail: Detail) -> None:
    drawn: dict[FamilyMember, list[Decider]] = {}
    for member, found in (deciders[arrow.key] for arrow in figure.arrows if arrow.key in deciders):
        drawn.setdefault(member, []).extend(found)
    if any(arrow.rank is not None for arrow in figure.arrows):
        figure.notes.append(Note(_ABOUT_NUMBERS, is_small=True))
    items: list[Box | Arrow] = [*figure.boxes.values(), *figure.arrows]
    shown = {name for item in items for line in item.lines for name in line.shows}
    for sheet in figure.all_sheets():
        shown |= {sheet.key, *(str(row.keys[0]) for row in sheet.rows if sheet.key == "#params")}
    notes = (Captions.of(member, detail).notes(found, shown) for member, found in drawn.items())
    figure.notes += dict.fromkeys(note for each in notes for note in each)


def _is_usual_table(member: FamilyMember, name: str) -> bool:
    """It would bury one part's picture, and the machine's has it."""
    return sheets.is_table(member.values[name]) and name not in member.tuned.get(member.prefix, ())


def _notable_params(top: FamilyMember) -> Iterator[tuple[str, tuple[FamilyMember, str]]]:
    """Each by its full name, with its machine and its name there."""
    params = top.family_params
    yield from ((name, params[name]) for name in top.chart.main_params if name in params)
    for full, (member, name) in params.items():
        if name in member.tuned.get(member.prefix, ()):
            yield full, (member, name)
