"""One picture of two versions: the new machine, with what was removed put back in."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator, Mapping
from dataclasses import replace
from functools import partial
from os.path import commonprefix

from stepwell.diagrams.diff.cells import mark_rows
from stepwell.diagrams.diff.changes import OLD_WORDS, Diff, Edit
from stepwell.diagrams.diff.values import NONE, Difference, EntryDifference
from stepwell.diagrams.drawing.captions import ROOM_IN_FULL, Detail, clipped
from stepwell.diagrams.drawing.figure import Arrow, Box, Figure, Line, Note, Sheet
from stepwell.diagrams.drawing.members import FamilyMember
from stepwell.diagrams.drawing.sheets import is_table, of_param
from stepwell.diagrams.drawing.sketch import sketch
from stepwell.diagrams.drawing.wrapping import INDENT
from stepwell.runtime.machine import Machine

_ROOM = 160
_MOST_NOTES = 40
_MOST_ROWS = 12
_DRAWN = ("if", "for", "trigger")  # a label has these, if they are short
_SHORT = 50
_LEAD = 24  # the characters that stay before a change in a long text


def overlay(old: Machine, new: Machine, diff: Diff, detail: Detail) -> Figure:
    """A part or a child machine is opened if something in it has changed."""
    partners = diff.partners
    old_frames = _frames(old, {edit.old_key for edit in diff.found})
    frames = {_as_now(key, partners) for key in old_frames}
    sheets = _edited_tables(old, new, diff, detail)
    retuned = [key for key, told in diff.retuned.items() if any(p not in sheets for p, _ in told)]
    frames.update(_frames(new, {*(edit.new_key for edit in diff.found), *retuned}))
    draw = partial(sketch, detail=detail, outline=True, collapsed=True, footer=False)
    before = draw(old, opened=lambda key: _as_now(key, partners) in frames)
    figure = draw(new, opened=frames.__contains__)
    for key in figure.parts():
        figure.boxes[key].lines = []
    figure.is_diff = True
    marker = _Marker(figure, diff, detail)
    marker.merge_boxes(before)
    drawn = {sheet.key for sheet in figure.all_sheets()}
    figure.sheets = [sheet for key, sheet in sheets.items() if key not in drawn]
    marker.merge_arrows(before)
    figure.notes = marker.notes()
    return figure


def _edited_tables(old: Machine, new: Machine, diff: Diff, detail: Detail) -> dict[str, Sheet]:
    params, sheets = [FamilyMember.top(machine).family_params for machine in (old, new)], {}
    for name in (edit.name for edit in diff.edits if edit.kind == "param"):
        sides = [each[name] for each in params if name in each]
        values = [member.values[own] for member, own in sides]
        if len(sides) == 2 and all(is_table(value) or value in (None, [], {}) for value in values):
            was, sheet = (of_param(*side, detail) for side in sides)
            mark_rows(sheet, was)
            if any(row.mark for row in sheet.rows):
                sheets[name] = sheet if detail == "full" else sheet.shortened(_MOST_ROWS)
    return sheets


def _frames(machine: Machine, changed: Container[str | None]) -> Iterator[str]:
    """The keys of the states that have to be open for these states and transitions to show."""
    for key, (member, state) in FamilyMember.top(machine).states.items():
        has_changed_way = any(member.transition_key(way) in changed for way in state.transitions)
        if has_changed_way and state.parent and (state.part or state.parent.kind == "parallel"):
            yield key
        if has_changed_way or key in changed:
            yield from (key[: end.start()] for end in re.finditer("[./]", key))


def _as_now(key: str, partners: Mapping[str, str]) -> str:
    """A key of the old figure, with the new keys of the states that it is made of."""

    def state(match: re.Match[str]) -> str:
        scope, slash, path = match[0].rpartition("/")  # a removed one follows its machine
        return partners.get(match[0]) or partners.get(scope + slash, scope + slash) + path

    return partners.get(key) or re.sub("[^#+>]+", state, key)


def _untold(change: Edit, tabled: Container[str]) -> list[str]:
    if change.kind != "param" or change.name not in tabled:
        return change.lines()
    rest = [each for each in change.differences if not isinstance(each, EntryDifference)]
    return replace(change, differences=rest).lines() if rest else []


class _Marker:
    def __init__(self, figure: Figure, diff: Diff, detail: Detail) -> None:
        self.figure, self.diff, self.detail = figure, diff, detail
        self.edits = {edit.new_key: edit for edit in diff.edits}
        self.room = ROOM_IN_FULL if detail == "full" else _ROOM
        self.said: set[Difference] = set()  # of definitions, each of which is spelt out once

    def as_now(self, key: str | None) -> str | None:
        return key and _as_now(key, self.diff.partners)

    def merge_boxes(self, before: Figure) -> None:
        boxes, partners = self.figure.boxes, self.diff.partners
        old = {_as_now(key, partners): box for key, box in before.boxes.items()}
        for key, box in boxes.items():
            if key not in old:
                box.mark = "added"
                continue
            self.mark(box, self.differences(box))
            if box.sheet and (was := old[key].sheet):
                mark_rows(box.sheet, was)
        for key, box in old.items():
            if key not in boxes:
                boxes[key] = replace(box, key=key, parent=self.as_now(box.parent), mark="removed")

    def merge_arrows(self, before: Figure) -> None:
        partners, left_over = self.diff.partners, {}
        drawn_as = {key: arrow.key for arrow in self.figure.arrows for key in arrow.keys}
        for arrow in before.arrows:
            key = _as_now(arrow.key, partners)
            if arrow.is_transition:
                kept = (drawn_as.get(partners.get(each, "")) for each in arrow.keys)
                key = next(filter(None, kept), f"{arrow.key}#gone")
            elif arrow.alike:  # it was drawn for the first row, which may have gone
                key = next((a.key for a in self.figure.arrows if a.tail == arrow.tail), key)
            ends = _as_now(arrow.tail, partners), self.as_now(arrow.head)
            left_over[key] = replace(arrow, key=key, tail=ends[0], head=ends[1], rank=None)
        for arrow in self.figure.arrows:
            was, told = left_over.get(arrow.key), self.differences(arrow)
            if was and (was.tail, was.head) == (arrow.tail, arrow.head):
                del left_over[arrow.key]
                self.mark(arrow, told)
                self.mark_retuned(arrow)
            else:  # an arrow that leads elsewhere is a new one to the eye
                self.mark(arrow, [d for d in told if d.what.startswith(("order", "define"))])
                arrow.mark = "added"
        for key, arrow in left_over.items():
            self.figure.arrows.append(replace(arrow, key=f"{key}#was", mark="removed"))

    def differences(self, item: Box | Arrow) -> list[Difference]:
        edits = {e.cause: e for key in item.keys if (e := self.edits.get(key))}.values()
        told = (d for edit in edits if edit.verb == "changed" for d in edit.differences)
        return list(dict.fromkeys(told))

    def mark_retuned(self, arrow: Arrow) -> None:
        """A table's own rows tell of its values."""
        tables = {sheet.key for sheet in self.figure.all_sheets()}
        found = (each for key in arrow.keys for each in self.diff.retuned.get(key, ()))
        for param, (what, old, new) in dict.fromkeys(found):
            if param not in tables:
                arrow.mark = "changed"
                arrow.lines.append(Line(clipped(f"{what} was {old}, now {new}", self.room), "was"))

    def mark(self, item: Box | Arrow, told: list[Difference]) -> None:
        if told:
            item.mark, drawn = "changed", " ".join(line.text for line in item.lines)
            fresh = [each for each in told if each not in self.said]
            item.lines = item.lines + [line for each in fresh for line in self.lines(each, drawn)]
            self.said.update(each for each in told if each.what.startswith("define "))

    def lines(self, difference: Difference, drawn: str) -> Iterator[Line]:
        what, old, new = difference
        if what == OLD_WORDS:
            yield Line("The words above have not changed.", "was")
        elif old is None or new is None:
            yield Line(clipped(str(difference), self.room), "description")
        elif what in ("renamed", "moved"):
            yield Line(clipped(f"{what} from {old}", self.room), "was")
        else:
            is_drawn = (
                (what in _DRAWN or new in drawn) and len(new) <= _SHORT and self.detail != "brief"
            )
            old, new = self.narrowed(old, new)
            yield Line(f"had no {what}" if old == NONE else f"was {what}: {old}", "was")
            if not is_drawn:
                yield Line(f"now {what}: {new}", "description")

    def narrowed(self, old: str, new: str) -> tuple[str, str]:
        """Long texts begin just before they differ, so that the cut never hides the change."""
        if max(len(old), len(new)) > self.room:
            shared = len(commonprefix([old, new]))  # noqa: RUF071 (they are no paths)
            start = old.rfind(" ", 0, max(shared - _LEAD, 0))
            old, new = (f"…{text[start:]}" if start > 0 else text for text in (old, new))
        return clipped(old, self.room), clipped(new, self.room)

    def notes(self) -> list[Note]:
        """The changes that have no place in the picture."""
        if not self.diff.changes:
            return [Note("No change in meaning.")]
        tabled = {s.key for s in self.figure.all_sheets() if any(row.mark for row in s.rows)}
        notes = [
            Note(clipped(line.replace("    ", INDENT, 1), self.room), change.verb)
            for change in self.diff.changes
            if not (change.old_key or change.new_key)
            for line in _untold(change, tabled)
        ]
        if len(notes) > _MOST_NOTES:
            notes[_MOST_NOTES:] = [Note(f"… and {len(notes) - _MOST_NOTES} more lines")]
        return notes
