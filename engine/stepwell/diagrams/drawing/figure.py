"""What a picture shows, whichever format it is written in."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from stepwell.wording import counted

# "code" is small type: what decides, under the words that tell of it.
Role = Literal["description", "fact", "event", "guard", "action", "code", "was"]
Mark = Literal["added", "removed", "changed", "unused", "outside"]
BoxKind = Literal[
    "state", "parallel", "final", "history", "table", "start", "restart", "choice", "any", "fork"
]
ArrowKind = Literal["event", "timer", "start", "branch", "message"]
Slope = Literal["up", "down"]

TOP = "/"
_SIGNS = ("start", "restart", "choice", "any", "fork")


class Line(NamedTuple):
    """One line of text, without control characters. Writers wrap and escape it."""

    text: str
    role: Role
    shows: tuple[str, ...] = ()  # the params whose values it gives


class Column(NamedTuple):
    title: str
    depth: int = 0  # how many tables lie round the one that it belongs to
    is_key: bool = False


@dataclass(eq=False, kw_only=True)
class Marked:
    """What a diff can mark, and a trace can count."""

    mark: Mark | None = None
    count: int | None = None
    alike: list[str] = field(default_factory=list)  # the keys of all that it is drawn once for

    @property
    def tally(self) -> str:
        """In words, for readers who cannot tell the colours apart."""
        if self.mark and self.mark != "outside":
            return "(never)" if self.mark == "unused" else f"({self.mark})"
        return "" if self.count is None else f"\N{MULTIPLICATION SIGN}{self.count:,}"


@dataclass(eq=False)
class SheetRow(Marked):
    keys: tuple[str | int, ...]  # that lead to it; a number is a place in a list
    cells: dict[Column, str]
    state: str | None = None  # the key of the state that it stands for
    was: dict[Column, str] = field(default_factory=dict)  # the cells that have changed
    is_retuned: bool = False

    @property
    def states(self) -> list[str]:
        return self.alike or ([self.state] if self.state else [])


@dataclass(eq=False)
class Sheet:
    """A table as it is drawn."""

    key: str  # the full name of its param, if it is one
    title: str
    rows: list[SheetRow] = field(default_factory=list)
    about: str = ""
    legend: list[str] = field(default_factory=list)

    def columns(self) -> list[Column]:
        """Those with something in them."""
        filled = {
            c for row in self.rows for c, text in (*row.cells.items(), *row.was.items()) if text
        }
        found = dict.fromkeys(c for row in self.rows for c in (*row.cells, *row.was) if c in filled)
        return sorted(found, key=lambda column: (column.depth, not column.is_key))

    def shortened(self, most: int) -> Sheet:
        """The marked rows stay, and then those of their tables, the retuned ones and the first."""
        tables = {row.keys[:-1] for row in self.rows if row.mark}
        ranked = sorted(
            self.rows,
            key=lambda row: (not row.mark, row.keys[:-1] not in tables, not row.is_retuned),
        )
        kept = {row for place, row in enumerate(ranked) if place < most or row.mark}
        if not (more := len(self.rows) - len(kept)):
            return self
        told = f"… and {counted(more, 'more row')}; --detail full has all."
        rows = [row for row in self.rows if row in kept]
        return replace(self, rows=rows, legend=[told, *self.legend])


@dataclass(eq=False)
class Box(Marked):
    """A state, or a sign such as the dot where a state starts. With children it is a frame."""

    key: str
    kind: BoxKind
    parent: str | None
    title: str = ""
    lines: list[Line] = field(default_factory=list)
    hidden: list[str] | None = None  # of a frame drawn as a box, the keys of its transitions
    sheet: Sheet | None = None  # of a table

    @property
    def keys(self) -> list[str]:
        return self.alike or [self.key]

    @property
    def is_sign(self) -> bool:
        return self.kind in _SIGNS

    @property
    def is_worded(self) -> bool:
        """A sign that is a word rather than a shape."""
        return self.kind in ("any", "restart")

    @property
    def heading(self) -> str:
        return f"{self.title} {self.tally}".strip()


@dataclass(eq=False)
class Arrow(Marked):
    """A transition, a way that an entry goes on, or the events that one part sends another.

    With no head it is listed inside its tail.
    """

    key: str
    tail: str
    head: str | None
    kind: ArrowKind = "event"
    lines: list[Line] = field(default_factory=list)
    rank: int | None = None  # its turn among the guarded transitions for one event
    slope: Slope | None = None  # of one that runs beside the table that is its tail and its head

    @property
    def keys(self) -> list[str]:
        return self.alike or [self.key]

    @property
    def is_transition(self) -> bool:
        return self.kind in ("event", "timer")

    @property
    def label(self) -> list[Line]:
        """The lines, with the rank and the tally on the first."""
        tally = self.tally if self.is_transition else ""
        rank = "" if self.rank is None else f"{self.rank + 1}."
        first, *rest = self.lines or [Line("", "guard")]
        text = " ".join(filter(None, (rank, first.text, tally)))
        return [first._replace(text=text), *rest] if text else rest


class Note(NamedTuple):
    """A line under the picture."""

    text: str
    mark: Mark | None = None
    is_small: bool = False


@dataclass
class Figure:
    """The children of a frame come in the order in which they are drawn."""

    boxes: dict[str, Box] = field(default_factory=dict)
    arrows: list[Arrow] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    sheets: list[Sheet] = field(default_factory=list)  # those under the picture
    is_diff: bool = False  # then its sheets and notes come first

    def copy(self) -> Figure:
        """Its boxes, and their lines, can change without changing this one's."""
        boxes = {key: replace(box, lines=[*box.lines]) for key, box in self.boxes.items()}
        return replace(self, boxes=boxes, arrows=[*self.arrows])

    def parts(self) -> list[str]:
        """The keys of the frames that are drawn as boxes."""
        return [key for key, box in self.boxes.items() if box.hidden is not None]

    def all_sheets(self) -> list[Sheet]:
        return [box.sheet for box in self.boxes.values() if box.sheet] + self.sheets

    def lineage(self, key: str | None) -> Iterator[str]:
        """A box's key, and then those of the frames around it, from the inside out."""
        while key is not None:
            yield key
            key = self.boxes[key].parent

    def children(self) -> dict[str | None, list[Box]]:
        found = defaultdict(list)
        for box in self.boxes.values():
            found[box.parent].append(box)
        return dict(found)

    def reactions(self) -> dict[str, list[Arrow]]:
        """The transitions that lead nowhere, by their state."""
        found = defaultdict(list)
        for arrow in self.arrows:
            if arrow.head is None:
                found[arrow.tail].append(arrow)
        return dict(found)

    def bundles(self) -> dict[tuple[str, str], list[Arrow]]:
        """The other arrows by their ends. Those that share both are drawn as one."""
        found = defaultdict(list)
        for arrow in self.arrows:
            if arrow.head is not None:
                found[arrow.tail, arrow.head].append(arrow)
        return dict(found)

    def flows(self) -> set[str | None]:
        """The frames whose children are parts with events between them, in the order of those."""
        return {self.boxes[arrow.tail].parent for arrow in self.arrows if arrow.kind == "message"}

    def siblings(self, one: str, other: str) -> tuple[str, str]:
        """The two children of one frame that are or hold these boxes."""
        paths = zip(*([*self.lineage(key)][::-1] for key in (one, other)), strict=False)
        return next(((a, b) for a, b in paths if a != b), (one, one))

    def add_sign(self, kind: BoxKind, frame: str, title: str = "") -> str:
        """A frame has at most one sign of each kind, which all its arrows share."""
        key = f"{frame}#{kind}"
        self.boxes.setdefault(key, Box(key, kind, frame, title))
        return key
