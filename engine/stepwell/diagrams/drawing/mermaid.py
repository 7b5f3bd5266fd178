"""Write a figure as a Mermaid state diagram."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from stepwell.diagrams.drawing.figure import TOP, Arrow, Box, Figure, Sheet
from stepwell.diagrams.drawing.layout import Direction
from stepwell.diagrams.drawing.palette import DARK, Heat, Paint, Palette
from stepwell.diagrams.drawing.wrapping import GLUE, wrapped

_RESERVED = re.compile(
    r"(?i)(state|statediagram|note|end|as|class|classdef|style|click|href|default|scale|hide|root"
    r"|acctitle|accdescr|constructor|.*direction|.*_(start|end))"
)
# Whatever Mermaid, Markdown or HTML could take for markup. `direction LR` works even in a label.
_MARKUP = re.compile(
    r"""
    (?!(?<=\ )[<>]=?\ )  # but not a comparison
    [^\w\ ,.()\[\]/=+'?!…\u00d7-]
    | (?<![^\W_])_ | _(?![^\W_])  # emphasis
    | (?<=\[)\[ | (?<=\])\(  # [[fork]], and links
    | ^[+-] | (?<=-)- | (?<=\d)[.)](?=\ )  # lists and arrows
    | (?i:(?<=direction)\ )
    """,
    re.VERBOSE,
)
_COLUMNS = 44


def to_mermaid(figure: Figure, palette: Palette, direction: Direction | None) -> str:
    return "".join(f"{line}\n" for line in _Writer(figure, palette).write(direction))


class _Writer:
    def __init__(self, figure: Figure, palette: Palette) -> None:
        self.figure = figure
        self.palette = palette
        self.children = figure.children()
        self.reactions = figure.reactions()
        self.names = _names(figure.boxes.values())
        self.bundles: dict[str | None, list[list[Arrow]]] = defaultdict(list)
        for (tail, head), arrows in figure.bundles().items():
            self.bundles[self.home(tail, head)].append(arrows)

    def write(self, direction: Direction | None) -> Iterator[str]:
        if self.palette is DARK:
            yield '%%{init: {"theme": "dark"}}%%'
        yield "stateDiagram-v2"
        if direction == "right":
            yield "    direction LR"
        yield from _indented(self.box(self.figure.boxes[TOP]))
        yield from _indented(self.arrows(None))
        yield from _indented(self.colours())

    def home(self, tail: str, head: str) -> str | None:
        """The frame to write an arrow in. Mermaid moves a state to the last frame that names it."""
        frame = self.figure.boxes[tail].parent
        is_local = frame is not None and frame == self.figure.boxes[head].parent
        return frame if is_local else None

    def box(self, box: Box) -> Iterator[str]:
        name = self.names[box.key]
        if box.kind in ("choice", "fork"):
            yield f"state {name} <<{box.kind}>>"
        elif box.key in self.children:
            heading = box.heading + " (parallel)" * (box.kind == "parallel")
            yield f'state "{_text([heading])}" as {name} {{'
            yield from _indented(self.inside(box))
            yield "}"
        elif box.kind == "start":
            if not self.is_plain_start(box):
                yield f'state "start" as {name}'
        else:
            yield f'state "{_text([box.sheet.title if box.sheet else box.heading])}" as {name}'
            if body := self.body(box):
                yield f"{name} : {body}"
            if box.kind == "final":
                yield f"{name} --> [*]"

    def inside(self, frame: Box) -> Iterator[str]:
        """Regions are frames of their own: Mermaid's `--` fails on many arrows to and from them."""
        if body := self.body(frame):
            about = f"{self.names[frame.key]}__about"
            yield f'state "about {_text([frame.title])}" as {about}'
            yield f"{about} : {body}"
        for child in self.children[frame.key]:
            yield from self.box(child)
        yield from self.arrows(frame.key)

    def body(self, box: Box) -> str:
        reactions = self.reactions.get(box.key, ())
        lines = [*_rows(box.sheet)] if box.sheet else []
        lines += [line.text for line in box.lines]
        lines += [" ".join(line.text for line in arrow.label) for arrow in reactions]
        if box.key == TOP:
            lines += [note.text for note in self.figure.notes]
            lines += [text for sheet in self.figure.sheets for text in (sheet.title, *_rows(sheet))]
        return _text(lines)

    def is_plain_start(self, box: Box) -> bool:
        """`[*]` serves only where an arrow leaves it for a sibling."""
        return (
            box.kind == "start"
            and any(arrows[0].tail == box.key for arrows in self.bundles[box.parent])
            and not any(arrow.head == box.key for arrow in self.figure.arrows)
        )

    def arrows(self, frame: str | None) -> Iterator[str]:
        for arrows in self.bundles[frame]:
            tail, head = self.figure.boxes[arrows[0].tail], self.names[arrows[0].head or ""]
            name = "[*]" if self.is_plain_start(tail) else self.names[tail.key]
            labels = [
                f"({arrow.slope}) " * bool(arrow.slope)
                + " ".join(line.text for line in arrow.label)
                for arrow in arrows
            ]
            label = _text(text or "always" for text in labels) if any(labels) else ""
            yield f"{name} --> {head}" + f" : {label}" * bool(label)

    def colours(self) -> Iterator[str]:
        heat = Heat(self.figure.boxes.values())
        classes: dict[tuple[str, Paint], list[str]] = defaultdict(list)
        for box in self.figure.boxes.values():
            if box.is_sign or box.key in self.children:
                continue
            if box.mark:
                classes[box.mark, self.palette.marked(box.mark)].append(self.names[box.key])
            elif box.count:
                level = heat.level(box.count)
                classes[f"heat{level}", self.palette.heat[level]].append(self.names[box.key])
        for (name, paint), members in classes.items():
            yield f"classDef {name} fill:{paint.fill},stroke:{paint.line}"
            yield f"class {','.join(members)} {name}"


def _rows(sheet: Sheet) -> Iterator[str]:
    """Mermaid has no tables."""
    for row in sheet.rows:
        cells = (
            f"{column.title} " * (not column.is_key)
            + text
            + f" (was {was or 'none'})" * (was != text)
            for column in sheet.columns()
            for text in [row.cells.get(column, "")]
            if (was := row.was.get(column, text)) or text
        )
        yield f"{', '.join(cell.strip() for cell in cells)} {row.tally}"


def _names(boxes: Iterable[Box]) -> dict[str, str]:
    """Identifiers as near to the paths as Mermaid allows."""
    names: dict[str, str] = {}
    taken = set()
    for box in boxes:
        name = "_".join(re.findall(r"[A-Za-z0-9]+", box.key)) or "machine"
        if name[0].isdigit():
            name = f"s{name}"
        while name in taken or _RESERVED.fullmatch(name):
            name += f"_{len(names)}"
        names[box.key] = name
        taken.add(name)
    return names


def _text(paragraphs: Iterable[str]) -> str:
    lines = (line for text in paragraphs for line in wrapped(text, _COLUMNS))
    plain = (line.replace(GLUE, " ").strip() for line in lines)
    return "<br/>".join(_MARKUP.sub(lambda found: f"#{ord(found[0])};", line) for line in plain)


def _indented(lines: Iterable[str]) -> Iterator[str]:
    return (f"    {line}" for line in lines)
