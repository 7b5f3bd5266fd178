"""One picture of two versions: the new machine, with what was removed put back in."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from stepwell.diagrams.diff.changes import Diff
from stepwell.diagrams.diff.values import NONE, Difference, alike
from stepwell.diagrams.drawing.captions import ROOM_IN_FULL, Detail, clipped
from stepwell.diagrams.drawing.figure import Arrow, Box, Figure, Line, Note
from stepwell.diagrams.drawing.members import FamilyMember
from stepwell.diagrams.drawing.sketch import sketch
from stepwell.diagrams.drawing.wrapping import INDENT

if TYPE_CHECKING:
    from stepwell import Machine

_ROOM = 160
_MOST_NOTES = 40
_DRAWN = ("if", "for", "do", "entry", "exit", "trigger")  # a label has these, if they are short
_SHORT = 50
_LEAD = 24  # the characters that stay before a change in a long text


def overlay(old: Machine, new: Machine, comparison: Diff, detail: Detail) -> Figure:
    """A part or a child machine is opened if something in it has changed."""
    detail = "code" if detail == "normal" else detail
    partners = comparison.partners
    old_frames = _frames(old, {c.old_key for c in comparison.changes})
    frames = {_as_now(key, partners) for key in old_frames}
    frames.update(_frames(new, {*(c.new_key for c in comparison.changes), *comparison.retuned}))
    draw = partial(sketch, detail=detail, outline=True)
    before = draw(old, opened=lambda key: _as_now(key, partners) in frames)
    figure = draw(new, opened=frames.__contains__)
    marker = _Marker(figure, comparison, detail)
    marker.merge_boxes(before)
    marker.merge_arrows(before)
    figure.notes[:0] = marker.notes()
    return figure


def _frames(machine: Machine, changed: Container[str | None]) -> Iterator[str]:
    """The keys of the states that have to be open for these states and transitions to show."""
    for key, (member, state) in FamilyMember.top(machine).states().items():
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


class _Marker:
    def __init__(self, figure: Figure, comparison: Diff, detail: Detail) -> None:
        self.figure, self.comparison, self.detail = figure, comparison, detail
        self.changes = {change.new_key: change for change in comparison.changes}
        self.room = ROOM_IN_FULL if detail == "full" else _ROOM

    def as_now(self, key: str | None) -> str | None:
        return key and _as_now(key, self.comparison.partners)

    def merge_boxes(self, before: Figure) -> None:
        boxes, partners = self.figure.boxes, self.comparison.partners
        old = {_as_now(key, partners): box for key, box in before.boxes.items()}
        for key, box in boxes.items():
            if key not in old:
                box.mark = "added"
            elif key in self.changes:
                self.mark(box, self.changes[key].differences)
        for key, box in old.items():
            if key not in boxes:
                boxes[key] = replace(box, key=key, parent=self.as_now(box.parent), mark="removed")

    def merge_arrows(self, before: Figure) -> None:
        partners = self.comparison.partners
        left_over = {}
        for arrow in before.arrows:
            is_gone = arrow.is_transition and arrow.key not in partners
            key = f"{arrow.key}#gone" if is_gone else _as_now(arrow.key, partners)
            ends = _as_now(arrow.tail, partners), self.as_now(arrow.head)
            left_over[key] = replace(arrow, tail=ends[0], head=ends[1], mark="removed", rank=None)
        for arrow in self.figure.arrows:
            was, change = left_over.get(arrow.key), self.changes.get(arrow.key)
            told = change.differences if change else []
            if was and (was.tail, was.head) == (arrow.tail, arrow.head):
                del left_over[arrow.key]
                self.mark(arrow, told)
                for what, old, new in self.comparison.retuned.get(arrow.key, ()):
                    arrow.mark = "changed"
                    text = clipped(f"{what} was {old}, now {new}", self.room)
                    arrow.lines.append(Line(text, "was"))
            else:  # an arrow that leads elsewhere is a new one to the eye
                self.mark(arrow, [d for d in told if d.what.startswith(("order", "define"))])
                arrow.mark = "added"
        self.figure.arrows += left_over.values()

    def mark(self, item: Box | Arrow, told: list[Difference]) -> None:
        if told:
            item.mark = "changed"
            item.lines += [line for difference in told for line in self.lines(difference)]

    def lines(self, difference: Difference) -> Iterator[Line]:
        what, old, new = difference
        if old is None or new is None:
            yield Line(clipped(str(difference), self.room), "description")
        elif what.startswith("rows("):  # the rows are drawn, with their own marks
            yield Line(f"{what} has changed", "description")
        elif what in ("renamed", "moved"):
            yield Line(clipped(f"{what} from {old}", self.room), "was")
        else:
            is_drawn = what in _DRAWN and len(new) <= _SHORT and self.detail != "brief"
            old, new = self.narrowed(old, new)
            yield Line(f"had no {what}" if old == NONE else f"was {what}: {old}", "was")
            if not is_drawn:
                yield Line(f"now {what}: {new}", "description")

    def narrowed(self, old: str, new: str) -> tuple[str, str]:
        """Long texts begin just before they differ, so that the cut never hides the change."""
        if max(len(old), len(new)) > self.room:
            start = old.rfind(" ", 0, max(alike(old, new) - _LEAD, 0))
            old, new = (f"…{text[start:]}" if start > 0 else text for text in (old, new))
        return clipped(old, self.room), clipped(new, self.room)

    def notes(self) -> list[Note]:
        """The changes that have no place in the picture."""
        if not self.comparison.changes:
            return [Note("No change in meaning.")]
        notes = [
            Note(clipped(line.replace("    ", INDENT, 1), self.room), change.verb)
            for change in self.comparison.changes
            if change.kind not in ("state", "transition")
            for line in change.lines()
        ]
        if len(notes) > _MOST_NOTES:
            notes[_MOST_NOTES:] = [Note(f"… and {len(notes) - _MOST_NOTES} more lines")]
        return notes
