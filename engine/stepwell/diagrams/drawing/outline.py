"""Shorten a figure: parts become boxes with events between them, and alike rows are drawn once."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING

from stepwell.diagrams.drawing.captions import Captions, Detail, clipped, one_line
from stepwell.diagrams.drawing.figure import Arrow, Box, Figure, Line
from stepwell.language.chart import vocabulary
from stepwell.language.chart.model import Chart, State, StateTable, descriptors_of

if TYPE_CHECKING:
    from stepwell.diagrams.drawing.members import FamilyMember

_MOST_TRANSITIONS = 20  # in regions that are drawn side by side
_MOST_MESSAGE_ARROWS = 24  # with more, each box lists its events
_MOST_JOINED_PARTS = 12  # likewise
_ROOM, _LEAST_ROOM, _ROOM_OF_ALL = 88, 36, 4500  # characters

Messages = dict[tuple[State, State], list[str]]  # by sender and hearer


def parts_of(state: State, is_open: Callable[[State], bool] = lambda _: False) -> Iterator[State]:
    """The states below this one that get a picture of their own."""
    is_split = _is_split(state)
    for child in state.children:
        is_part = child.part or (is_split and (child.children or child.transitions))
        if is_part and not is_open(child):
            yield child
        else:
            yield from parts_of(child, is_open)


def shorten(
    figure: Figure,
    member: FamilyMember,
    centre: State,
    is_open: Callable[[str], bool],
    detail: Detail,
) -> list[str]:
    """Shorten what lies below one state. Gives the keys of the parts that are now boxes."""
    parts = list(parts_of(centre, lambda state: is_open(member.key(state))))
    _close(figure, {member.key(part) for part in parts})
    for part in parts:
        about = Captions(member, detail).about(part)
        figure.boxes[member.key(part)].lines = about + _contents(member, part)
    if centre.parent and _is_split(centre.parent):
        lines = figure.boxes[member.key(centre)].lines
        lines += _with_neighbours(centre, _between(member, centre.parent))
        lines += _with_outside(member, centre, _outer_events(member.chart))
    frames = set(figure.children())
    for frame in _within(member, centre):
        if frame.kind == "parallel" and member.key(frame) in figure.boxes and frame not in parts:
            if (table := table_of(frame)) and not is_open(member.key(frame)):
                _fold(figure, member, table, member.key(frame))
            elif _is_split(frame) and frames.isdisjoint(map(member.key, frame.children)):
                _connect(figure, member, frame)
    for part in parts if detail != "full" else ():
        _share_room(figure.boxes[member.key(part)], len(parts))
    return [member.key(part) for part in parts]


def _share_room(box: Box, boxes: int) -> None:
    """The more parts there are, the less each may say. The first line gives way, down to half."""
    room = _ROOM_OF_ALL // boxes
    lines: list[Line] = []
    wanted = sum(max(len(line.text), _LEAST_ROOM) for line in box.lines[1:])
    for line in box.lines:
        if room >= _LEAST_ROOM:
            text = clipped(line.text, room if lines else max(room // 2, room - wanted))
            lines.append(line._replace(text=text))
            room -= max(len(text), _LEAST_ROOM)
    box.lines = lines


def _is_split(state: State) -> bool:
    """Whether its regions are too much for one picture."""
    if state.kind != "parallel" or table_of(state):
        return False
    return any(r.part for r in state.children) or _transitions_in(state) > _MOST_TRANSITIONS


def _transitions_in(state: State) -> int:
    return len(state.transitions) + sum(map(_transitions_in, state.children))


def table_of(state: State) -> StateTable | None:
    """The table of which all its children are rows, if there are several."""
    first, *others = state.children or [state]
    return first.table if others and all(other.table is first.table for other in others) else None


def _within(member: FamilyMember, state: State) -> list[State]:
    return member.chart.states[state.index : state.end]


def _homes(figure: Figure, frames: Collection[str]) -> dict[str, str]:
    """For each box, the one of these frames that holds it, or else itself."""
    return {
        key: next((frame for frame in figure.lineage(key) if frame in frames), key)
        for key in figure.boxes
    }


def _close(figure: Figure, keys: Collection[str]) -> None:
    """Remove what these boxes hold. An arrow that crosses a border then ends there."""
    home = _homes(figure, keys)
    hidden: dict[str, list[str]] = defaultdict(list)
    for key, box in figure.boxes.items():
        hidden[home[key]] += box.hidden or ()
    figure.boxes = {key: box for key, box in figure.boxes.items() if home[key] == key}
    arrows = []
    for arrow in figure.arrows:
        tail, head = home[arrow.tail], home[arrow.head or arrow.tail]
        if tail != head or tail not in keys:
            arrows.append(replace(arrow, tail=tail, head=arrow.head and head))
        elif arrow.is_transition:
            hidden[tail].append(arrow.key)
    figure.arrows = arrows
    for key in keys:
        figure.boxes[key].kind, figure.boxes[key].hidden = "state", hidden[key]


def _contents(member: FamilyMember, part: State) -> list[Line]:
    lines = _listing("states", [child.name for child in part.children])
    for state in _within(member, part):
        if state.invoke:
            lines += _listing("⊞ invokes", [state.invoke.chart.name])
    return lines


def _listing(title: str, names: Collection[str]) -> list[Line]:
    return [Line(clipped(one_line(f"{title}: {', '.join(names)}"), _ROOM), "fact")] * bool(names)


# Events between regions


def _connect(figure: Figure, member: FamilyMember, frame: State) -> None:
    messages, outer = _between(member, frame), _outer_events(member.chart)
    is_crowded = len(messages) > _MOST_MESSAGE_ARROWS or len(frame.children) > _MOST_JOINED_PARTS
    for region in frame.children:
        lines = figure.boxes[member.key(region)].lines
        lines += _with_neighbours(region, messages) if is_crowded else []
        lines += _reads(member, region, frame) + _with_outside(member, region, outer)
    if is_crowded or not messages:
        return
    key = "The parts run side by side. An arrow shows the events that one sends to another."
    figure.boxes[member.key(frame)].lines.append(Line(key, "fact"))
    for (sender, hearer), names in messages.items():
        tail, head = member.key(sender), member.key(hearer)
        if sender is frame:
            tail = figure.add_sign("any", tail, f"{figure.boxes[tail].title} itself")
        lines = [Line(clipped(one_line(", ".join(names)), _ROOM), "event")]
        if (hearer, sender) in messages:
            lines.insert(0, Line(f"to {figure.boxes[head].title}:", "fact"))
        figure.arrows.append(Arrow(f"{tail}>{head}", tail, head, "message", lines))


def _between(member: FamilyMember, frame: State) -> Messages:
    """The events that each region, or the parallel state itself, sends to each other region."""
    sent = {
        region: _messages(member.chart, _within(member, region), "send")
        for region in frame.children
    }
    sent[frame] = _messages(member.chart, [frame], "send")
    keys = {region: _keys_heard(member, region) for region in frame.children}
    return {
        (sender, hearer): heard
        for sender, hearer in product(sent, frame.children)
        if hearer is not sender and (heard := _matching(keys[hearer], sent[sender]))
    }


def _with_neighbours(region: State, messages: Messages) -> list[Line]:
    heard = {name: None for (_, to), names in messages.items() if to is region for name in names}
    sent = {name: None for (by, _), names in messages.items() if by is region for name in names}
    return _listing("from other parts", heard) + _listing("to other parts", sent)


def _reads(member: FamilyMember, region: State, frame: State) -> list[Line]:
    """The parts whose context it reads. No event shows that link."""
    code = (code for state, _, code in member.chart.code() if region.contains(state))
    owners = {t.value.rpartition(".")[0] for each in code for t in each.terms if t.op == "context"}
    others = [other for other in frame.children if other is not region and other.path in owners]
    return _listing("reads", [other.name for other in others])


def _outer_events(chart: Chart) -> Collection[str]:
    named = dict.fromkeys(name for transition in chart.transitions for name in transition.events)
    inner = {"error", *_messages(chart, chart.states, "send")}
    return chart.events or [name for name in named if name not in inner]


def _with_outside(member: FamilyMember, region: State, outer: Collection[str]) -> list[Line]:
    heard = _matching(_keys_heard(member, region), outer)
    told = _messages(member.chart, _within(member, region), "emit")
    return _listing("from outside", heard) + _listing("to outside", told)


def _messages(chart: Chart, states: list[State], verb: str) -> list[str]:
    """The names that these states `send` or `emit`. What a child machine emits is both."""
    part = replace(chart, states=states)
    if verb == "emit":
        return sorted(filter(None, vocabulary.emits(part)))
    from_children = (name for invoke in part.invokes() for name in invoke.chart.emits)
    return sorted(filter(None, {*vocabulary.messages(part, verb), *from_children}))


def _keys_heard(member: FamilyMember, region: State) -> set[str]:
    states = _within(member, region)
    keys = {key for state in states for way in state.transitions for key in way.events}
    for child in (state.invoke.chart for state in states if state.invoke):
        keys.update(child.events or (key for way in child.transitions for key in way.events))
    return keys


def _matching(keys: set[str], names: Collection[str]) -> list[str]:
    return [name for name in names if keys.intersection(descriptors_of(name))]


# Rows


def _fold(figure: Figure, member: FamilyMember, table: StateTable, frame: str) -> None:
    """If the rows' insides look alike, one frame shows that, and each row becomes a box."""
    rows, each = [figure.boxes[member.key(row)] for row in table.states], f"{frame}#each"
    first, *others = _insides(figure, {row.key for row in rows}, each)
    if not first.boxes or any(_look(other) != _look(first) for other in others):
        return
    _close(figure, {row.key for row in rows})
    shared = [line for line in rows[0].lines if all(line in row.lines for row in rows)]
    for row in rows:
        row.lines = [line for line in row.lines if line not in shared]
    figure.boxes[each] = Box(each, "state", frame, one_line(f"inside each {table.name}"), shared)
    figure.boxes |= first.boxes
    figure.arrows += first.arrows


def _insides(figure: Figure, rows: Collection[str], frame: str) -> list[Figure]:
    """What each row holds, as it would be in one other frame."""
    homes = _homes(figure, rows)
    insides = {key: Figure() for key in figure.boxes if key in rows}

    def moved(key: str) -> str:
        return key.replace(homes[key], frame)

    for key, box in figure.boxes.items():
        if box.parent and homes[key] != key:
            box = replace(box, key=moved(key), parent=moved(box.parent))
            insides[homes[key]].boxes[box.key] = box
    for arrow in figure.arrows:
        if (row := homes[arrow.tail]) in rows and homes[arrow.head or row] == row:
            head = arrow.head and moved(arrow.head)
            insides[row].arrows.append(replace(arrow, tail=moved(arrow.tail), head=head))
    return list(insides.values())


def _look(figure: Figure) -> list[tuple[object, ...]]:
    boxes = [(key, box.lines) for key, box in figure.boxes.items()]
    return [*boxes, *((arrow.tail, arrow.head, arrow.lines) for arrow in figure.arrows)]
