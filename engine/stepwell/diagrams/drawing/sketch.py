"""Turn a machine into a figure."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from shlex import quote

from stepwell.diagrams.drawing import sheets
from stepwell.diagrams.drawing.captions import Captions, Decider, Detail, clipped, one_line
from stepwell.diagrams.drawing.figure import TOP, Arrow, ArrowKind, Box, BoxKind, Figure, Line
from stepwell.diagrams.drawing.folding import tabulated
from stepwell.diagrams.drawing.footer import add_notes, add_sheets
from stepwell.diagrams.drawing.ladders import Climb, climbs_of, slope_of
from stepwell.diagrams.drawing.members import FamilyMember, dotted
from stepwell.diagrams.drawing.outline import shorten
from stepwell.diagrams.triggers import contenders, decisive
from stepwell.language.chart import Chart, State, Transition
from stepwell.language.shipped import MACHINES
from stepwell.runtime.machine import Machine

_KINDS: dict[str, BoxKind] = {"parallel": "parallel", "final": "final", "history": "history"}
_LONGEST_TITLE = 200
_MOST_ROWS = 48


def sketch(
    machine: Machine,
    *,
    detail: Detail = "normal",
    opened: bool | Callable[[str], bool] = False,
    focus: str | None = None,
    outline: bool = False,
    collapsed: bool = False,
    footer: bool = True,
) -> Figure:
    """`opened` says which child machines and parts to draw in full, by the key of their state.

    An `outline` draws regions that look alike once. Its other parts are boxes, if it is `collapsed`
    or would not fit a page.
    """
    top = FamilyMember.top(machine)
    centre = TOP if focus is None else top.find(focus)
    is_wanted = opened if callable(opened) else lambda _: opened

    def is_open(key: str) -> bool:
        return (centre != TOP and f"{centre}/".startswith(f"{key}/")) or is_wanted(key)

    sketcher = _Sketcher(detail, is_open, centre)
    sketcher.add_state(top, top.chart.root, None)
    figure = sketcher.figure
    if outline:
        figure = shorten(figure, top, centre, is_wanted, detail, collapsed=collapsed)
    if centre != TOP:
        figure = _focused(figure, centre)
    if footer and detail != "brief":
        add_sheets(figure, top, centre, detail)
        add_notes(figure, sketcher.deciders, detail)
    if detail != "full":
        figure.sheets = [sheet.shortened(_MOST_ROWS) for sheet in figure.sheets]
    if footer and (parts := figure.parts()):
        figure.boxes[TOP].lines.append(_focus_hint(top.chart, parts))
    return figure


def pictures(machine: Machine) -> dict[str, Figure]:
    """The outline of a machine and of each part that is a box in another, by the state's key."""
    figures, keys = {}, [TOP]
    for key in keys:
        focus = None if key == TOP else f"/{dotted(key)}"
        figures[key] = sketch(machine, focus=focus, outline=True)
        keys += figures[key].parts()
    return figures


def _focus_hint(chart: Chart, parts: list[str]) -> Line:
    name = chart.path.stem if chart.home.parent == MACHINES else quote(chart.path.name)
    command = f"stepwell diagram {name} --focus {dotted(parts[0])}"
    return Line(one_line(f"Each part has a picture of its own, as in: {command}"), "fact")


class _Sketcher:
    def __init__(self, detail: Detail, is_open: Callable[[str], bool], centre: str) -> None:
        self.centre = centre
        self.detail = detail
        self.is_open = is_open
        self.figure = Figure()
        self.deciders: dict[str, tuple[FamilyMember, list[Decider]]] = {}  # by the arrow's key

    def add_state(self, member: FamilyMember, state: State, frame: str | None) -> None:
        key, lines = member.key(state), Captions.of(member, self.detail).state(state)
        title = clipped(one_line(state.name or member.chart.name), _LONGEST_TITLE)
        kind = _KINDS.get(state.kind, "state")
        if state.kind == "history":
            title = f"{'H*' if state.deep else 'H'} {title}"
        self.figure.boxes[key] = Box(key, kind, frame, title, lines)
        climbs = climbs_of(state, member.chart)
        if climbs is not None and self.centre not in map(member.key, state.children):
            self.add_ladder(member, state, climbs)
        else:
            self.add_contents(member, state)
        if state.invoke:
            self.add_child_machine(member, state)
        for rivals in _rivals(state):
            self.add_transitions(member, rivals)

    def add_contents(self, member: FamilyMember, state: State) -> None:
        key = member.key(state)
        if state.kind == "compound":
            self.add_start(member, state)
        for child in sorted((*state.children, *state.histories), key=lambda child: child.index):
            self.add_state(member, child, key)
        if state.kind == "history" and state.initial:
            self.lead(member, Arrow(f"{key}#default", key, None, "start"), state.initial)

    def add_ladder(self, member: FamilyMember, state: State, climbs: list[Climb]) -> None:
        """One table, which a run climbs from the bottom. What its rows do is told once."""
        rows, key = state.children, f"{member.key(state)}#table"
        assert rows[0].table is not None
        sheet = sheets.of_states(member, rows[0].table, self.detail)
        captions = Captions.of(member, self.detail)
        boxes = [Box(member.key(row), "state", None, lines=captions.state(row)) for row in rows]
        table = Box(key, "table", member.key(state), alike=[box.key for box in boxes], sheet=sheet)
        self.figure.boxes[key], table.lines = table, tabulated(sheet, boxes)
        if any(climb.slope for climb in climbs) or any(map(slope_of, state.transitions)):
            places = {row.name: place for place, row in enumerate(rows)}
            sheet.rows.sort(key=lambda row: -places[str(row.keys[0])])
        if first := _settled_start(member, state):
            table.lines.insert(0, Line(one_line(f"● It starts in {first.name}."), "description"))
        else:
            self.add_start(member, state)
        for ways, slope in climbs:
            rivals = next(each for each in _rivals(ways[0].source) if ways[0] in each)
            captions = Captions.of(member, self.detail, rows[0].table.name)
            arrow = self.arrow(member, ways[0], rivals, captions)
            arrow.tail, arrow.head, arrow.slope = key, slope and key, slope
            if slope and self.detail != "brief":
                arrow.lines.append(Line(f"one row {slope}", "code"))
            arrow.alike = [member.transition_key(way) for way in ways]
            arrow.rank = _rank_among(ways[0], climbs) if self.detail != "brief" else None
            if ways[0].targets and not slope:
                self.lead(member, arrow, ways[0].targets, state)
            else:
                self.figure.arrows.append(arrow)

    def add_start(self, member: FamilyMember, state: State) -> None:
        key = member.key(state)
        arrow = Arrow(f"{key}#initial", self.figure.add_sign("start", key), None, "start")
        if pick := state.initial_pick:
            arrow.lines = Captions.of(member, self.detail).start(state)
            self.deciders[arrow.key] = member, [Decider(pick, state)]
            self.figure.arrows.append(replace(arrow, head=self.choice(member, state)))
        else:
            self.lead(member, arrow, state.initial)

    def add_child_machine(self, member: FamilyMember, state: State) -> None:
        key, child = member.key(state), member.children[state]
        if self.is_open(key):
            self.add_state(child, child.chart.root, key)
            self.figure.boxes[f"{key}/"].title = _invokes(state)
        else:
            self.figure.boxes[key].lines += [
                Line(f"⊞ {_invokes(state)}", "event"),
                *Captions.of(child, self.detail).about(child.chart.root),
                *Captions.of(member, self.detail).given(state, child),
            ]

    def add_transitions(self, member: FamilyMember, rivals: list[Transition]) -> None:
        captions = Captions.of(member, self.detail)
        # An `[else]` tells the order of two by itself, but a description doesn't.
        needing = [t for t in rivals if t.guard or t.hold or not captions.shows_code(t)]
        keys = {transition.key for transition in rivals}
        is_ranked = max(len(needing), len(keys)) > 1 and self.detail != "brief"
        for rank, transition in enumerate(rivals):
            source, arrow = transition.source, self.arrow(member, transition, rivals, captions)
            arrow.rank = rank if is_ranked else None
            if not (transition.targets or transition.pick):
                self.figure.arrows.append(arrow)
                continue
            if transition.pick:
                arrow.head = self.choice(member, source)
                if self.figure.boxes[arrow.head].sheet and (slope := slope_of(transition)):
                    self.figure.arrows.append(replace(arrow, tail=arrow.head, slope=slope))
                    continue
            # Neither format can draw from a frame's border to what lies inside it.
            if self.is_frame(member, source) and all(map(source.contains, transition.targets)):
                arrow.tail = self.figure.add_sign("any", arrow.tail, "any state")
            if transition.pick:
                self.figure.arrows.append(arrow)
            else:
                self.lead(member, arrow, transition.targets, source)

    def arrow(
        self, member: FamilyMember, way: Transition, rivals: list[Transition], captions: Captions
    ) -> Arrow:
        kind: ArrowKind = "timer" if way.trigger == "after" else "event"
        lines = captions.transition(way, [rival for rival in rivals if rival.key == way.key])
        if not (lines or way.targets or way.pick):
            lines = [Line("always", "event")]
        key = member.transition_key(way)
        self.deciders[key] = member, [Decider(each, way.source) for each in decisive(way)]
        return Arrow(key, member.key(way.source), None, kind, lines)

    def is_frame(self, member: FamilyMember, state: State) -> bool:
        return bool(state.children or (state.invoke and self.is_open(member.key(state))))

    def lead(
        self,
        member: FamilyMember,
        arrow: Arrow,
        targets: Sequence[State],
        source: State | None = None,
    ) -> None:
        """Add an arrow to one target, or to a fork that leads to several."""
        heads = [
            self.restart(member, target)
            if source and target.contains(source) and self.is_frame(member, target)
            else member.key(target)
            for target in targets
        ]
        if len(heads) == 1:
            self.figure.arrows.append(replace(arrow, head=heads[0]))
            return
        shared = next(s for s in targets[0].ancestors() if all(map(s.contains, targets)))
        fork = f"{'+'.join(heads)}#fork"
        if fork not in self.figure.boxes:
            self.figure.boxes[fork] = Box(fork, "fork", member.key(shared))
            self.add_branches(fork, heads)
        self.figure.arrows.append(replace(arrow, head=fork))

    def restart(self, member: FamilyMember, frame: State) -> str:
        """Regions and child machines start by themselves, so a dot here would lead nowhere."""
        if frame.kind == "compound":
            return self.figure.add_sign("start", member.key(frame))
        return self.figure.add_sign("restart", member.key(frame), "restart")

    def choice(self, member: FamilyMember, state: State) -> str:
        """All the picks of a state share one diamond, or lead to the table of a ladder."""
        if (table := f"{member.key(state)}#table") in self.figure.boxes:
            return table
        is_new = f"{member.key(state)}#choice" not in self.figure.boxes
        choice = self.figure.add_sign("choice", member.key(state))
        if is_new:
            self.add_branches(choice, [member.key(child) for child in state.children])
        return choice

    def add_branches(self, tail: str, heads: list[str]) -> None:
        self.figure.arrows += [Arrow(f"{tail}>{head}", tail, head, "branch") for head in heads]


def _invokes(state: State) -> str:
    assert state.invoke is not None
    name, alias = state.invoke.chart.name, state.invoke.name
    return clipped(one_line(f"invokes {name}" + f" as {alias}" * (alias != name)), _LONGEST_TITLE)


def _rank_among(way: Transition, climbs: list[Climb]) -> int | None:
    """Its turn among those written for the same event, of which a row at an end lacks some."""
    rivals = [
        ways[0] for ways, _ in climbs if (ways[0].trigger, ways[0].key) == (way.trigger, way.key)
    ]
    return sorted(rivals, key=lambda rival: rival.at).index(way) if len(rivals) > 1 else None


def _settled_start(member: FamilyMember, state: State) -> State | None:
    if state.initial_pick is None:
        return state.initial[0]
    with suppress(ValueError):
        return state.picked(member.settled(state.initial_pick))
    return None


def _rivals(state: State) -> Iterator[list[Transition]]:
    """A state's transitions, in the lists of which the first enabled one wins."""
    left = contenders(state)
    while left:
        rivals, pending = [], {next(iter(left))}
        while pending:
            rivals.append(way := pending.pop())
            pending |= left.pop(way) & left.keys()
        yield sorted(rivals, key=lambda way: way.index)


def _focused(figure: Figure, centre: str) -> Figure:
    """One state and its ways in and out. Their far ends are drawn by name alone."""
    inside = {key for key in figure.boxes if centre in figure.lineage(key)}
    around = set(figure.lineage(centre)) - {centre}
    near = Figure({TOP: Box(TOP, "state", None, figure.boxes[TOP].title)})
    near.boxes |= {key: box for key, box in figure.boxes.items() if key in inside}
    near.boxes[centre] = replace(figure.boxes[centre], parent=TOP, title=dotted(centre))
    for arrow in figure.arrows:
        tail = figure.boxes[arrow.tail]
        source = tail.parent if tail.kind == "any" else tail.key
        if inside & {arrow.tail, arrow.head} or (source in around and arrow.head):
            near.arrows.append(arrow)
    # An arrow from a choice or a fork says nothing without the arrows that lead there.
    joints = {arrow.tail for arrow in near.arrows if arrow.kind == "branch"} - inside
    near.arrows += [a for a in figure.arrows if a.head in joints and a not in near.arrows]
    for key in (end for arrow in near.arrows for end in (arrow.tail, arrow.head)):
        if key is not None and key not in near.boxes:
            near.boxes[key] = _outside_box(figure.boxes[key], around)
    return near


def _outside_box(box: Box, around: set[str]) -> Box:
    frame = dotted(box.parent or "")
    if box.is_worded or (box.kind == "start" and frame):
        return Box(box.key, "any", TOP, (box.title or "start") + f" of {frame}" * bool(frame))
    if box.is_sign:
        return Box(box.key, box.kind, TOP)
    if box.key in around:
        return Box(box.key, "any", TOP, f"any state of {dotted(box.key)}")
    kind: BoxKind = "final" if box.kind == "final" else "state"
    return Box(box.key, kind, TOP, dotted(box.key), mark="outside")
