"""Shorten a figure that would not fit a page: parts become boxes, with events between them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from itertools import combinations, product

from stepwell.diagrams.drawing.captions import Captions, Detail, clipped, one_line
from stepwell.diagrams.drawing.figure import Arrow, Box, Figure, Line
from stepwell.diagrams.drawing.folding import close, fold
from stepwell.diagrams.drawing.ladders import table_of
from stepwell.diagrams.drawing.members import FamilyMember
from stepwell.language.chart import vocabulary
from stepwell.language.chart.model import Chart, State, descriptors_of

_MOST_TRANSITIONS = 20  # in regions that are drawn side by side
_MOST_MESSAGE_ARROWS = 6  # with more, only the main line has arrows, and the boxes list the rest
_MOST_JOINED_PARTS = 12  # with more, they list all
_MOST_OPEN_PARTS, _MOST_OPEN_ARROWS = 6, 30
_PAGE, _BOX_OR_ARROW = 8500, 40  # characters that fill a page, and that each shape counts for
_ROOM, _LEAST_ROOM, _ROOM_OF_ALL = 140, 36, 4500  # characters

Messages = dict[tuple[State, State], list[str]]  # by sender and hearer


def shorten(
    figure: Figure,
    top: FamilyMember,
    centre: str,
    is_open: Callable[[str], bool],
    detail: Detail,
    *,
    collapsed: bool,
) -> Figure:
    """Shorten what lies below one state."""
    member, state = top.states[centre]
    parts = [*_parts_of(member, state, is_open)]
    parts = [part for part in parts if member.key(part) in figure.boxes]  # or it is a ladder's row
    keys = [*map(member.key, parts)]
    whole = _folded(figure.copy(), top, centre, detail)
    if parts and (collapsed or not _fits_a_page(whole, centre, keys)):
        arrows = Counter(key for tail, _ in figure.bundles() for key in figure.lineage(tail))
        largest = max(parts, key=lambda part: arrows[member.key(part)])
        for main in [None] if collapsed else [largest, None]:
            _box_in(whole := figure.copy(), member, state, parts, main, detail)
            if _fits_a_page(_folded(whole, top, centre, detail), centre, keys):
                break
    if state.parent and _is_split(member, state.parent):
        lines = _with_neighbours(state, _between(member, state.parent))
        lines += _with_outside(member, state, _outer_events(member.chart))
        whole.boxes[centre].lines += lines
    return whole


def _parts_of(
    member: FamilyMember, state: State, is_open: Callable[[str], bool]
) -> Iterator[State]:
    """The states below this one that can get a picture of their own."""
    is_split = _is_split(member, state)
    for child in state.children:
        is_part = child.part or (is_split and (child.children or child.transitions))
        if is_part and not is_open(member.key(child)):
            yield child
        else:
            yield from _parts_of(member, child, is_open)


def _folded(figure: Figure, top: FamilyMember, centre: str, detail: Detail) -> Figure:
    for key, (member, state) in reversed(top.states.items()):
        is_drawn = state.kind == "parallel" and member.key(state.children[0]) in figure.boxes
        if is_drawn and centre in figure.lineage(key):
            fold(figure, member, state, detail)
    return figure


def _fits_a_page(figure: Figure, centre: str, parts: list[str]) -> bool:
    """Judged by its text, so that the answer depends on no font."""
    inside = {key for key in figure.boxes if centre in figure.lineage(key)}
    items: list[Box | Arrow] = [figure.boxes[key] for key in inside]
    items += [arrow for arrow in figure.arrows if arrow.tail in inside]
    rows = sum(len(sheet.rows) for key in inside if (sheet := figure.boxes[key].sheet))
    texts = sum(len(line.text) for item in items for line in item.lines)
    size = texts + _BOX_OR_ARROW * (len(items) + 2 * rows)
    arrows = sum(tail in inside for tail, _ in figure.bundles())
    are_few = len(inside.intersection(parts)) <= _MOST_OPEN_PARTS and arrows <= _MOST_OPEN_ARROWS
    return are_few and size <= _PAGE


def _box_in(
    figure: Figure,
    member: FamilyMember,
    centre: State,
    parts: list[State],
    main: State | None,
    detail: Detail,
) -> None:
    """The `main` part keeps its top level."""
    inner = [each for each in main.children if each.children] if main else []
    parts = [*inner, *(part for part in parts if part is not main)]
    close(figure, {member.key(part) for part in parts})
    for part in parts:
        about = Captions.of(member, detail).about(part)
        figure.boxes[member.key(part)].lines = about + _contents(member, part)
    frames = set(figure.children())
    for frame in _within(member, centre):
        is_drawn = member.key(frame) in frames and _is_split(member, frame)
        # A region that a diff has opened is shown for its edit, which arrows would bury.
        opened = (each for each in frame.children if member.key(each) in frames)
        if is_drawn and all(each is main for each in opened):
            _connect(figure, member, frame)
    for part in parts if detail != "full" else ():
        _share_room(figure.boxes[member.key(part)], len(parts))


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


def _is_split(member: FamilyMember, state: State) -> bool:
    """Whether its regions are too much for one picture."""
    if state.kind != "parallel" or table_of(state):
        return False
    transitions = sum(len(each.transitions) for each in _within(member, state))
    return any(region.part for region in state.children) or transitions > _MOST_TRANSITIONS


def _within(member: FamilyMember, state: State) -> list[State]:
    return member.chart.states[state.index : state.end]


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
    order = [*_in_order_of_flow(frame, messages, member)]
    drawn = _main_line(messages, [frame, *order]) if len(order) <= _MOST_JOINED_PARTS else {}
    for region in order:
        box = figure.boxes[member.key(region)] = figure.boxes.pop(member.key(region))
        if drawn:
            heard = [
                f"{' and '.join(names)} from {by.name or member.chart.name}"
                for (by, to), names in messages.items()
                if to is region and (by, to) not in drawn
            ]
            box.lines += _listing("also hears", heard)
        else:
            box.lines += _with_neighbours(region, messages)
        box.lines += _reads(member, region, frame) + _with_outside(member, region, outer)
    key = "The parts run side by side. An arrow shows the events that one sends to another."
    figure.boxes[member.key(frame)].lines += [Line(key, "fact")] * bool(drawn)
    for (sender, hearer), names in drawn.items():
        tail, head = member.key(sender), member.key(hearer)
        if sender is frame:
            tail = figure.add_sign("any", tail, f"{figure.boxes[tail].title} itself")
        lines = [Line(clipped(one_line(", ".join(names)), _ROOM), "event")]
        figure.arrows.append(Arrow(f"{tail}>{head}", tail, head, "message", lines))


def _main_line(messages: Messages, order: list[State]) -> Messages:
    """All, if they are few; or else what each part hears from the nearest one before it."""
    if len(messages) <= _MOST_MESSAGE_ARROWS:
        return messages
    nearest = {to: by for by, to in combinations(order, 2) if (by, to) in messages}
    return {(by, to): messages[by, to] for to, by in nearest.items()}


def _in_order_of_flow(frame: State, messages: Messages, member: FamilyMember) -> Iterator[State]:
    """Each after those that send to it. A cycle begins where events come from outside."""
    left, outer = list(frame.children), _outer_events(member.chart)
    from_outside = {r for r in left if _matching(_keys_heard(member, r), outer)}

    def wait(region: State) -> tuple[bool, bool]:
        senders = {sender for sender, hearer in messages if hearer is region and sender in left}
        if senders <= _downstream(region, messages, left):
            is_fed = any(hearer is region and sender not in left for sender, hearer in messages)
            return False, bool(senders) and not (is_fed or region in from_outside)
        return True, True

    while left:
        yield (first := min(left, key=wait))
        left.remove(first)


def _downstream(region: State, messages: Messages, among: Collection[State]) -> set[State]:
    found = [region]
    for sender in found:
        found += {to for by, to in messages if by is sender and to in among and to not in found}
    return set(found)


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
