"""Take boxes out of a figure: what a part holds, and regions that look like another."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace

from stepwell.diagrams.drawing import sheets
from stepwell.diagrams.drawing.captions import Detail, clipped, one_line
from stepwell.diagrams.drawing.figure import Arrow, Box, Column, Figure, Line, Sheet
from stepwell.diagrams.drawing.members import FamilyMember
from stepwell.language.chart import State

OWN_WORDS = Column("")  # for what only some of the rows' boxes would say
_ROOM = 60


def close(figure: Figure, keys: Collection[str]) -> None:
    """Remove what these boxes hold. An arrow that crosses a border then ends there."""
    home = _homes(figure, keys)
    figure.boxes = {key: box for key, box in figure.boxes.items() if home[key] == key}
    hidden: dict[str, list[str]] = {key: [] for key in keys}
    arrows = []
    for arrow in figure.arrows:
        tail, head = home[arrow.tail], home[arrow.head or arrow.tail]
        if tail != head or tail not in keys:
            rank = arrow.rank if tail == arrow.tail else None  # its rivals are out of sight
            arrows.append(replace(arrow, tail=tail, head=arrow.head and head, rank=rank))
        elif arrow.is_transition:
            hidden[tail] += arrow.keys
    figure.arrows = arrows
    for key in keys:
        figure.boxes[key] = replace(figure.boxes[key], kind="state", hidden=hidden[key])


def fold(figure: Figure, member: FamilyMember, frame: State, detail: Detail) -> None:
    """Regions that look alike inside become the rows of a table, beside one frame for them all."""
    regions = {member.key(region): region for region in frame.children}
    homes = _homes(figure, regions)
    entered = {homes[a.head] for a in figure.arrows if a.head and homes[a.head] != homes[a.tail]}
    regions = {key: each for key, each in regions.items() if key not in {*entered, *figure.parts()}}
    groups = defaultdict(list)
    for key, inside in _insides(figure, regions, "").items():
        if regions[key].table or inside.boxes:
            groups[regions[key].table, _look(inside)].append(regions[key])
    for number, ((table, _), alike) in enumerate(groups.items()):
        each = f"{member.key(frame)}#each{number or ''}"
        if table and len(alike) == len(table.states) > 1:
            sheet, title = sheets.of_states(member, table, detail), f"inside each {table.name}"
        elif not table and len(alike) > 1:
            given = {region.name: region.part.takes if region.part else {} for region in alike}
            sheet = sheets.of_names(each, "alike inside", given, detail)
            title = f"inside each of {', '.join(given)}"
            for row, region in zip(sheet.rows, alike, strict=True):
                row.state = member.key(region)
        else:
            continue
        box = Box(each, "state", member.key(frame), clipped(one_line(title), _ROOM))
        _replace(figure, [member.key(region) for region in alike], sheet, box)


def tabulated(sheet: Sheet, rows: Sequence[Box]) -> list[Line]:
    """Put into each row what only its box says. Gives what they all say."""
    texts = {row.key: [line.text for line in row.lines] for row in rows}
    shared = set(texts[rows[0].key]).intersection(*texts.values())
    own = {key: [text for text in said if text not in shared] for key, said in texts.items()}
    for row in sheet.rows:
        name, *rest = row.cells.items()
        words = [text for text in own.get(row.state or "", []) if text not in row.cells.values()]
        row.cells = dict([name, (OWN_WORDS, " ".join(words)), *rest])
    return [line for line in rows[0].lines if line.text in shared]


def _replace(figure: Figure, keys: list[str], sheet: Sheet, each: Box) -> None:
    insides = [*_insides(figure, keys, each.key).values()]
    each.lines, each.alike = tabulated(sheet, [figure.boxes[key] for key in keys]), keys
    table = Box(f"{each.key}#table", "table", each.parent, sheet=sheet)
    gone = {key for key, home in _homes(figure, keys).items() if home in keys}
    figure.boxes = {key: box for key, box in figure.boxes.items() if key not in gone}
    figure.arrows = [arrow for arrow in figure.arrows if arrow.tail not in gone]
    figure.boxes[table.key] = table
    if each.lines or insides[0].boxes or insides[0].arrows:
        figure.boxes[each.key] = each
    for boxes in zip(*(inside.boxes.values() for inside in insides), strict=True):
        figure.boxes[boxes[0].key] = replace(boxes[0], alike=[k for b in boxes for k in b.keys])
        for rows in zip(*(box.sheet.rows for box in boxes if box.sheet), strict=True):
            rows[0].alike = [*dict.fromkeys(key for row in rows for key in row.states)]
    for arrows in zip(*(inside.arrows for inside in insides), strict=True):
        figure.arrows.append(replace(arrows[0], alike=[k for a in arrows for k in a.keys]))


def _homes(figure: Figure, frames: Collection[str]) -> dict[str, str]:
    """For each box, the one of these frames that holds it, or else itself."""
    return {
        key: next((frame for frame in figure.lineage(key) if frame in frames), key)
        for key in figure.boxes
    }


def _insides(figure: Figure, rows: Collection[str], frame: str) -> dict[str, Figure]:
    """What each row holds, as it would be in one other frame."""
    homes = _homes(figure, rows)
    insides = {key: Figure() for key in rows}

    def moved(key: str) -> str:  # a fork's key joins those of its targets
        return re.sub(rf"(^|\+){re.escape(homes[key])}", lambda found: found[1] + frame, key)

    for key, box in figure.boxes.items():
        if box.parent and homes[key] != key:
            box = replace(box, key=moved(key), parent=moved(box.parent), alike=box.keys)
            insides[homes[key]].boxes[box.key] = box
    for arrow in figure.arrows:
        if (row := homes[arrow.tail]) in rows:
            head = moved(arrow.head) if arrow.head and homes[arrow.head] == row else arrow.head
            insides[row].arrows.append(replace(arrow, tail=moved(arrow.tail), head=head))
    return insides


def _look(figure: Figure) -> Hashable:
    def said(item: Box | Arrow) -> Hashable:
        return item.kind, *(line.text for line in item.lines)

    boxes = [
        (key, box.title, said(box), box.sheet and str([row.cells for row in box.sheet.rows]))
        for key, box in figure.boxes.items()
    ]
    return *boxes, *((arrow.tail, arrow.head, said(arrow)) for arrow in figure.arrows)
