"""The unseen nodes and edges that hold arrows and frames in place.

Every edge is given to dot from the top down, since dot finds no cycle through a frame's border.
A label is a node that its arrow runs through, so it can lie on no other arrow. An arrow at a
frame's border is aimed at a post of its own inside, and cut off at the border.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import pairwise, product
from typing import NamedTuple

from stepwell.diagrams.drawing.figure import TOP, Box, Figure
from stepwell.diagrams.drawing.layout import Layout

Attributes = dict[str, str]


class Leg(NamedTuple):
    upper: str
    lower: str
    attributes: Attributes
    is_reversed: bool = False  # the arrow runs up it


def caption_of(frame: str) -> str:
    return f"{frame}#about"


def beside(table: str, slope: str) -> tuple[str, str, str]:
    """The nodes of an arrow that runs beside a table: its upper end, its label, its lower end."""
    return f"{table}#{slope}#top", f"{table}#{slope}", f"{table}#{slope}#bottom"


class Routes:
    """`captioned` are the frames whose text is a node above all that they hold."""

    def __init__(
        self,
        figure: Figure,
        layout: Layout,
        ends: Collection[tuple[str, str]],
        captioned: Collection[str],
    ) -> None:
        self._figure, self._layout, self._captioned = figure, layout, captioned
        self._joined = [set(pair) for pair in ends]
        self._feet: dict[str, list[str]] = defaultdict(list)  # the posts along a frame's bottom
        self._crowns: dict[str, list[str]] = defaultdict(list)  # and along its top
        for tail, head in ends:
            upper, lower = layout.downward(tail, head)
            if upper in layout.children:
                self._feet[upper].append(f"{tail}>{head}#foot")
            if lower in layout.children:
                self._crowns[lower].append(f"{tail}>{head}#crown")
        self._sides: dict[str, list[tuple[str, str, str]]] = defaultdict(list)
        for table, slope in dict.fromkeys((a.tail, a.slope) for a in figure.arrows if a.slope):
            self._sides[table].append(beside(table, slope))
        # A single arrow can be aimed at whatever is on top, which saves a rank.
        self._crowns = {key: posts for key, posts in self._crowns.items() if len(posts) > 1}

    def posts(self, frame: str) -> list[list[str]]:
        """In rows, each of which is level."""
        rails = [[rail] for rail in self._rails(frame)]
        return [row for row in (self._crowns.get(frame), self._feet.get(frame), *rails) if row]

    def legs(self, tail: str, head: str, label: str | None) -> list[Leg]:
        """The edges that draw an arrow, from its tail to its head."""
        layout = self._layout
        if label and layout.is_level(tail, head):
            return [Leg(tail, label, {}), Leg(head, label, {}, is_reversed=True)]
        upper, lower = layout.downward(tail, head)
        legs = [Leg(*ends, {}, upper != tail) for ends in pairwise(self._stops(tail, head, label))]
        if (start := self._figure.boxes[tail]).kind == "start":
            legs[0].attributes["weight"] = "4"
            if not label and layout.has_room_beside(start, head):
                legs[0].attributes["minlen"] = "0"
        if start.parent in layout.flows and layout.is_next(tail, head):
            for leg in legs:
                leg.attributes["weight"] = "20"  # which keeps the column straight
        if upper in layout.children:
            legs[0].attributes.update(ltail=f"cluster_{upper}", minlen="2")
        if lower in layout.children:
            legs[-1].attributes.update(lhead=f"cluster_{lower}", minlen="2", weight="4")
        return legs if upper == tail else legs[::-1]

    def clearances(self, tail: str, head: str, label: str | None) -> Iterator[Leg]:
        """They keep frames from reaching past an arrow's next stop, which it would go round."""
        upper, lower = self._layout.downward(tail, head)
        stops = self._stops(tail, head, label)
        left, entered = self._figure.siblings(upper, lower)
        tops = self._tops(entered) if label and entered != lower else self._tops(lower)[1:]
        yield from (Leg(stops[-2], top, {"weight": "0", "minlen": "2"}) for top in tops)
        if left in self._layout.children and left != upper:
            yield from (Leg(floor, stops[1], {"weight": "0"}) for floor in self._floor(left))

    def moorings(self) -> Iterator[Leg]:
        """They keep posts and captions above or below all else in their frames."""
        for frame, (foot, *_) in self._feet.items():
            yield from (Leg(node, foot, {}) for node in self._above_feet(frame))
        for frame, (crown, *_) in self._crowns.items():
            yield from (Leg(crown, node, {}) for node in self._below_crowns(frame))
        for frame in self._captioned:
            # The title leaves a rank free, into which a frame's own caption may rise.
            gap = "2" if frame == TOP and len(self._captioned) > 1 else "1"
            for box in self._layout.first_rank(frame):
                for top in self._tops(box.key):
                    yield Leg(caption_of(frame), top, {"weight": "2", "minlen": gap})

    def stacks(self) -> Iterator[Leg]:
        """They keep shelves below each other, and parts that wind in order."""
        for frame, shelves in self._layout.shelves.items():
            for shelf in shelves if frame in self._layout.winding else ():
                yield from (Leg(a.key, b.key, {}) for a, b in pairwise(shelf))
            for rail, shelf in self._rails(frame).items():
                yield from (Leg(rail, self._hook(box.key), {"weight": "4"}) for box in shelf)
            for upper, lower in pairwise(shelves):
                if frame in self._layout.winding:
                    yield Leg(upper[0].key, lower[0].key, {"minlen": "4", "weight": "0"})
                    continue
                if {upper[0].key, lower[0].key} in self._joined:
                    continue  # a second edge would bend that arrow
                weight = "20" if frame in self._layout.flows else "0" if self._rails(frame) else "1"
                floors = [node for box in upper for node in self._floor(box.key)]
                tops = [node for box in lower for node in self._tops(box.key)]
                yield from (Leg(*ends, {"weight": weight}) for ends in product(floors, tops))

    def _rails(self, frame: str) -> dict[str, list[Box]]:
        """Frames that stand side by side hang from one post, so that their tops are level."""
        return {
            f"{frame}#rail{number}": shelf
            for number, shelf in enumerate(self._layout.shelves.get(frame, ()))
            if sum(box.key in self._layout.children for box in shelf) > 1
            and (number or frame not in self._captioned)
        }

    def _hook(self, key: str) -> str:
        """A start dot is left to stay near its state."""
        return min(self._tops(key), key=lambda top: top.endswith("#start"))

    def _stops(self, tail: str, head: str, label: str | None) -> list[str]:
        upper, lower = self._layout.downward(tail, head)
        first = f"{tail}>{head}#foot" if upper in self._feet else upper
        last = f"{tail}>{head}#crown" if lower in self._crowns else self._tops(lower)[0]
        return [first, label, last] if label else [first, last]

    def _floor(self, key: str) -> list[str]:
        """The nodes along the bottom of a box."""
        return self._feet.get(key, [])[:1] or self._above_feet(key)

    def _above_feet(self, key: str) -> list[str]:
        if key not in self._layout.children:
            return [key, *(bottom for *_, bottom in self._sides[key])]
        return [node for box in self._layout.lowest(key) for node in self._floor(box.key)]

    def _tops(self, key: str) -> list[str]:
        return self._crowns.get(key, [])[:1] or self._below_crowns(key)

    def _below_crowns(self, key: str) -> list[str]:
        if key in self._captioned:
            return [caption_of(key)]
        if key not in self._layout.children:
            return [key, *(top for top, *_ in self._sides[key])]
        return [node for box in self._layout.uppermost(key) for node in self._tops(box.key)]
