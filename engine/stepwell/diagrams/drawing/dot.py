"""Write a figure in Graphviz's DOT language."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from graphviz import Digraph

from stepwell.diagrams.drawing.figure import TOP, Arrow, Box, Figure, Line, Mark, Sheet, Slope
from stepwell.diagrams.drawing.grids import Grid, stacked
from stepwell.diagrams.drawing.labels import SMALL_SIZE, TEXT_SIZE, Cell, Text, table, width_of
from stepwell.diagrams.drawing.layout import LONGEST_FLOW, Direction, Layout
from stepwell.diagrams.drawing.palette import LIGHT, Heat, Paint, Palette
from stepwell.diagrams.drawing.routes import Attributes, Routes, beside, caption_of
from stepwell.diagrams.drawing.wrapping import INDENT

_FONT = {"fontname": "Helvetica", "fontsize": str(TEXT_SIZE)}
# The characters in a line of each kind of label.
_STATE, _FRAME, _PART, _PAGE, _ARROW = 36, 54, 72, 120, 24
_SHEET, _LADDER = 132, 92  # and in a row of a table, in all
_COLUMN = 470  # points
_SIGNS = {
    "start": {"shape": "circle", "width": "0.16", "height": "0.16"},
    "choice": {"shape": "diamond", "width": "0.34", "height": "0.34"},
    "fork": {"shape": "box", "width": "0.22", "height": "0.22"},
}
_POST = {"label": "", "shape": "box", "width": "0.25", "style": "invis"}


def to_dot(figure: Figure, palette: Palette = LIGHT, direction: Direction | None = None) -> str:
    return _Writer(figure, palette, direction).write()


def _way_id(arrow: Arrow) -> str:
    """The id in SVG of a transition's own words, in its label or in its state."""
    return f"way:{arrow.key}" if arrow.is_transition else ""


def _shortcuts(load: int) -> Attributes:
    """dot's time grows far faster than a chart, so it is told to take less care of a large one."""
    if load > 2000:
        return {"nslimit": "0.2", "mclimit": "0.05", "splines": "line"}
    return {"nslimit": "1", "mclimit": "0.1"} if load > 800 else {}


def _add_level(graph: Digraph, nodes: list[str], **attributes: str) -> None:
    with graph.subgraph() as level:
        level.attr(rank="same")
        for name in nodes:
            level.node(name, **attributes)


class _Writer:
    def __init__(self, figure: Figure, palette: Palette, direction: Direction | None) -> None:
        self.figure = figure
        self.palette = palette
        self.reactions = figure.reactions()
        self.frames = {box.parent for box in figure.boxes.values()}
        self.box_heat, self.arrow_heat = Heat(figure.boxes.values()), Heat(figure.arrows)
        self.slopes: dict[str, dict[Slope, list[Arrow]]] = defaultdict(dict)
        for arrow in figure.arrows:
            if arrow.slope:
                self.slopes[arrow.tail].setdefault(arrow.slope, []).append(arrow)
        self.roomy = {key for key in figure.flows() if len(figure.children()[key]) <= LONGEST_FLOW}
        self.layout = Layout(figure, self.box_width, self.label_width)
        self.direction = direction or self.layout.direction()
        frames = (box for box in figure.boxes.values() if box.key in self.frames)
        self.captioned = dict.fromkeys(box.key for box in frames if self.has_caption(box))
        # Across the page, dot puts at the bottom whatever it is given first.
        self.order = -1 if self.direction == "right" else 1
        self.bundles = dict([*figure.bundles().items()][:: self.order])
        self.routes = Routes(figure, self.layout, self.bundles, self.captioned)
        self.labels: dict[tuple[str, str], str] = {}  # the names of their nodes
        self.labelled: dict[str | None, list[tuple[str, str]]] = defaultdict(list)  # by frame
        for (tail, head), arrows in self.bundles.items():
            if tail != head and any(arrow.label for arrow in arrows):
                self.labels[tail, head] = f"{tail}>{head}#label"
                frame = figure.boxes[figure.siblings(tail, head)[0]].parent
                self.labelled[frame].append((tail, head))

    def write(self) -> str:
        palette = self.palette
        graph = Digraph(
            "machine",
            graph_attr={
                **_FONT,
                "rankdir": "TB" if self.direction == "down" else "LR",
                "bgcolor": palette.paper,
                "compound": "true",
                "newrank": "true",
                "nodesep": "0.22",
                "ranksep": "0.28",
                "pad": "0.1",
                "labeljust": "l",
                "labelloc": "t" if self.figure.is_diff else "b",
                "label": self.footer(),
                **_shortcuts(self.layout.load()),
            },
            node_attr={**_FONT, "shape": "box", "margin": "0.05,0.02", "width": "0", "height": "0"},
            edge_attr={**_FONT, "arrowsize": "0.75"},
        )
        add_top = self.add_contents if TOP in self.captioned else self.add_box
        add_top(graph, self.figure.boxes[TOP])
        unseen = list(self.routes.moorings())
        for (tail, head), arrows in self.bundles.items():
            self.add_bundle(graph, tail, head, arrows)
            if not arrows[0].slope:
                unseen += self.routes.clearances(tail, head, self.labels.get((tail, head)))
        if self.direction == "down":
            unseen += self.routes.stacks()
        for upper, lower, attributes, _ in unseen:
            graph.edge(upper, lower, style="invis", **attributes)
        return str(graph.source)

    def footer(self) -> str:
        """A diff's is above the picture."""
        notes = [
            Text(text, self.ink(mark, self.palette.faint), size=SMALL_SIZE if small else TEXT_SIZE)
            for text, mark, small in self.figure.notes
        ]
        grids = [self.grid(sheet, _SHEET) for sheet in self.figure.sheets]
        return stacked(grids, table([Cell(notes)], _PAGE, 8))

    def grid(self, sheet: Sheet, room: int, below: Sequence[Cell] = ()) -> Grid:
        legend = Cell([Text(text, self.palette.faint, size=SMALL_SIZE) for text in sheet.legend])
        return Grid(sheet, self.palette, room, [*below, legend])

    def grid_of(self, box: Box) -> Grid:
        assert box.sheet is not None
        room = _LADDER if box.key in self.slopes else _SHEET
        return self.grid(box.sheet, room, self.cells(box))

    # Boxes

    def has_caption(self, frame: Box) -> bool:
        """Whether its text is a node. Arrows go round that, but through a cluster's label."""
        if self.direction == "right":
            return False
        if frame.key == TOP:  # a cluster keeps shelves of frames in line
            shelved = {box.key for shelf in self.layout.shelves.get(TOP, ()) for box in shelf}
            return not self.frames & shelved
        return frame.key in self.layout.pierced and sum(len(c.texts) for c in self.cells(frame)) > 1

    def add_contents(self, graph: Digraph, frame: Box) -> None:
        if frame.key in self.captioned:
            text = table(self.cells(frame), self.columns(frame), 3)
            svg_id = f"box:{TOP}" if frame.key == TOP else f"about:{frame.key}"
            graph.node(caption_of(frame.key), text, id=svg_id, shape="plain")
        for child in self.layout.children[frame.key][:: self.order]:
            self.add_box(graph, child)
        for tail, head in self.labelled[frame.key]:
            text = self.label(self.bundles[tail, head])
            graph.node(
                self.labels[tail, head], text, id=f"arrow:{tail}:{head}:label", shape="plain"
            )
        for posts in self.routes.posts(frame.key):
            _add_level(graph, posts, **_POST)
        for shelf in self.layout.shelves[frame.key] if frame.key in self.layout.winding else ():
            _add_level(graph, [box.key for box in shelf])

    def add_box(self, graph: Digraph, box: Box) -> None:
        paint = self.paint(box)
        look = {"id": f"box:{box.key}", "color": paint.line, "fillcolor": paint.fill}
        if box.kind in _SIGNS:
            fill = paint.fill if box.kind == "choice" else paint.line
            look |= {**_SIGNS[box.kind], "style": "filled", "fillcolor": fill}
            graph.node(box.key, "", **look)
            return
        if box.sheet:
            self.add_table(graph, box)
            return
        look["style"] = "rounded,filled" + ",dashed" * self.is_dashed(box)
        look["penwidth"] = "2" if box.mark in ("added", "removed", "changed") else "1.2"
        if box.key in self.frames:
            self.add_frame(graph, box, look)
            return
        if box.kind == "final":
            look["peripheries"] = "2"
        is_in_line = box.parent in self.roomy and bool(box.lines)  # then one width makes a column
        text = table(self.cells(box), self.columns(box), 4, paint.line, width=_COLUMN * is_in_line)
        graph.node(box.key, text, **look)

    def add_table(self, graph: Digraph, box: Box) -> None:
        """With the arrows that go up on its left, and those that go down on its right."""
        graph.node(box.key, self.grid_of(box).write(), id=f"box:{box.key}", shape="plain")
        level = [box.key]
        for slope, arrows in self.slopes.get(box.key, {}).items():
            top, label, bottom = beside(box.key, slope)
            name, is_up = f"arrow:{box.key}:{box.key}:{slope}", slope == "up"
            graph.node(label, self.label(arrows, _ARROW), id=f"{name}:label", shape="plain")
            for end in (top, bottom):
                graph.node(end, "", shape="point", style="invis")
            look = {"weight": "9", "arrowsize": "1.1", **self.stroke(arrows)}
            ends = (name, f"{name}:lead") if is_up else (f"{name}:lead", name)
            graph.edge(top, label, id=ends[0], dir="back" if is_up else "none", **look)
            graph.edge(label, bottom, id=ends[1], dir="none" if is_up else "forward", **look)
            level.insert(0 if is_up else len(level), label)
        if len(level) > 1:
            _add_level(graph, level)
            for left, right in pairwise(level):
                graph.edge(left, right, style="invis")

    def add_frame(self, graph: Digraph, frame: Box, look: Attributes) -> None:
        cells = [] if frame.key in self.captioned else self.cells(frame)
        if frame.key == TOP:
            look["color"] = self.palette.paper
        cluster = Digraph(f"cluster_{frame.key}")
        cluster.attr(**look, label=table(cells, self.columns(frame), 4), labelloc="t", margin="16")
        self.add_contents(cluster, frame)
        if frame.key in self.layout.crossed:  # an invisible frame keeps arrows off its border
            unseen = {"label": "", "margin": "9", "style": "invis", "id": f"verge:{frame.key}"}
            cluster, inner = Digraph(f"cluster#{frame.key}", graph_attr=unseen), cluster
            cluster.subgraph(inner)
        graph.subgraph(cluster)

    def is_dashed(self, box: Box) -> bool:
        in_parallel = box.parent is not None and self.figure.boxes[box.parent].kind == "parallel"
        is_region = in_parallel and box.kind != "history"
        return is_region or box.is_worded or box.mark in ("unused", "removed", "outside")

    def paint(self, box: Box) -> Paint:
        palette = self.palette
        if box.key in self.frames:
            # A frame's fill is the background of its children's arrows, so it stays quiet.
            depth = len(list(self.figure.lineage(box.key)))
            line = self.paint_of_use(box, self.box_heat) or palette.frame
            return Paint(line.line, palette.paper if depth % 2 else palette.frame.fill)
        if paint := self.paint_of_use(box, self.box_heat):
            return paint
        if box.is_sign or box.kind == "history":
            return Paint(palette.arrow, palette.paper)
        return palette.final if box.kind == "final" else palette.state

    def paint_of_use(self, item: Box | Arrow, heat: Heat) -> Paint | None:
        if item.mark:
            return self.palette.marked(item.mark)
        return self.palette.heat[heat.level(item.count)] if item.count else None

    def cells(self, box: Box) -> list[Cell]:
        """The name with the description, the actions, the child machine, and the reactions."""
        if box.is_worded:
            return [Cell([Text(box.title, self.palette.faint, "i")])]
        heading = box.heading + "  ∥ parallel" * (box.kind == "parallel")
        size = 17 if box.key == TOP else 13
        title = Text(heading, self.ink(box.mark, self.palette.ink), "b", size)
        groups = [[title] * bool(heading)]
        for before, line in pairwise([Line("", "description"), *box.lines]):
            if line.role == "event" or (before.role == "action") != (line.role == "action"):
                groups.append([])
            groups[-1] += self.texts([line])
        return [Cell(texts) for texts in groups] + [
            Cell(self.reaction(arrow, self.columns(box)), _way_id(arrow), is_ruled=not place)
            for place, arrow in enumerate(self.reactions.get(box.key, ()))
        ]

    def reaction(self, arrow: Arrow, columns: int) -> list[Text]:
        """Code, and all that has a frame's width, is set in running text to take less room."""
        if not any(line.role in ("guard", "action") for line in arrow.lines):
            texts = self.texts(arrow.label, arrow.mark)
            roles = [line.role for line in arrow.label[:2]]
            if columns > _STATE and roles == ["event", "description"] and not arrow.mark:
                texts[:2] = [texts[1]._replace(text=f"{texts[0].text}: {texts[1].text}")]
            return texts
        lines, ink = arrow.label, self.ink(arrow.mark, self.palette.ink)
        said = " ".join(line.text for line in lines if line.role in ("event", "guard"))
        rest = [line for line in lines if line.role not in ("event", "guard")]
        if rest and rest[0].role == "action" and len(said) + len(rest[0].text) < columns:
            said = f"{said} {rest.pop(0).text}".lstrip()
        below = [line._replace(text=INDENT + line.text) for line in rest]
        return [Text(said, ink), *self.texts(below, arrow.mark)]

    def columns(self, box: Box) -> int:
        if box.key == TOP:
            return _PAGE
        if box.parent in self.roomy or box.sheet:
            return _PART
        is_busy = len(self.reactions.get(box.key, ())) > 3
        return _FRAME + 12 * is_busy if box.key in self.frames or is_busy else _STATE

    def box_width(self, box: Box) -> int:
        if box.sheet:
            sides = self.slopes.get(box.key, {}).values()
            return self.grid_of(box).width() + sum(max(map(self.label_width, s)) for s in sides)
        texts = (text for cell in self.cells(box) for text in cell.texts)
        return 16 + width_of(texts, self.columns(box))

    # Arrows

    def add_bundle(self, graph: Digraph, tail: str, head: str, arrows: list[Arrow]) -> None:
        name, look = f"arrow:{tail}:{head}", self.stroke(arrows)
        if tail == head:
            if not arrows[0].slope:
                graph.edge(tail, head, self.label(arrows) or None, id=name, **look)
            return
        point = "vee" if arrows[0].kind == "message" else "normal"
        origin = "dot" if tail in self.frames else "none"
        legs = self.routes.legs(tail, head, self.labels.get((tail, head)))
        for leg in legs:
            ends = origin if leg is legs[0] else "none", point if leg is legs[-1] else "none"
            above, below = reversed(ends) if leg.is_reversed else ends
            look |= {"id": name if leg is legs[-1] else f"{name}:lead", "dir": "both"}
            graph.edge(*leg[:2], arrowtail=above, arrowhead=below, **look, **leg.attributes)

    def label(self, arrows: list[Arrow], columns: int = 0) -> str:
        labels = {arrow: self.texts(arrow.label, arrow.mark) for arrow in arrows}
        if not (columns or any(labels.values())):
            return ""
        always = [Text("always", self.palette.ink, "b")]
        cells = [Cell(label or always, _way_id(arrow)) for arrow, label in labels.items()]
        rule, ground = self.palette.label
        return table(cells, columns or self.label_columns(arrows), 3, rule, ground=ground)

    def label_columns(self, arrows: list[Arrow]) -> int:
        """A long label is set wider, so that it grows both ways."""
        length = sum(len(line.text) for arrow in arrows for line in arrow.lines)
        return min(max(_ARROW, round(2.5 * length**0.5)), _FRAME)

    def stroke(self, arrows: list[Arrow]) -> Attributes:
        palette = self.palette
        marks = {arrow.mark for arrow in arrows}
        if count := sum(arrow.count or 0 for arrow in arrows):
            level = self.arrow_heat.level(count)
            return {"color": palette.heat[level].line, "penwidth": f"{1.2 + 0.8 * level:g}"}
        if mark := next(iter(marks)) if len(marks) == 1 else "changed":
            style = "dashed" if mark in ("unused", "removed") else "solid"
            width = "1" if mark == "unused" else "2"
            return {"color": palette.marked(mark).line, "style": style, "penwidth": width}
        if arrows[0].kind == "message":
            return {"color": palette.guard}
        is_timed = all(arrow.kind == "timer" for arrow in arrows)
        return {"color": palette.timer if is_timed else palette.arrow}

    def label_width(self, arrow: Arrow) -> int:
        return width_of(self.texts(arrow.label), self.label_columns([arrow]))

    # Text

    def texts(self, lines: Sequence[Line], mark: Mark | None = None) -> list[Text]:
        palette = self.palette
        looks = {
            "event": (self.ink(mark, palette.ink), "b"),
            "guard": (self.ink(mark, palette.guard), ""),
            "action": (self.ink(mark, palette.faint), ""),
            "description": (palette.ink, ""),
            "fact": (palette.faint, ""),
            "code": (self.ink(mark, palette.guard), ""),
            "was": (palette.removed.line, ""),
        }
        sizes = {"code": SMALL_SIZE}
        return [
            Text(text, *looks[role], sizes.get(role, TEXT_SIZE), role == "description")
            for text, role, _ in lines
        ]

    def ink(self, mark: Mark | None, plain: str) -> str:
        return self.palette.marked(mark).line if mark and mark != "outside" else plain
