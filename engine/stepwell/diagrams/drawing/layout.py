"""The decisions that dot cannot make well by itself.

dot lays nodes out in ranks, and knows frames only as boxes round nodes. So it must be told which
node stands for a frame at an arrow's end, and that regions may go below one another. Sizes here are
rough and depend on no font, so the same figure gives the same DOT everywhere.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Literal

from stepwell.diagrams.drawing.figure import TOP, Arrow, Box, Figure

Direction = Literal["down", "right"]

PAGE_WIDTH = 1000  # points; at a README's 850 pixels the smallest text stays legible
_MARGIN = 26
_GAP = 18
LONGEST_FLOW = 10  # parts with events between them, in one column
_STEP, _LETTER = 100, 0.4  # what a part with its arrow, and each of its letters, adds to a column


class Layout:
    def __init__(
        self,
        figure: Figure,
        box_width: Callable[[Box], int] = lambda _: 0,
        label_width: Callable[[Arrow], int] = lambda _: 0,
    ) -> None:
        self._figure = figure
        self._box_width = box_width
        self.children = figure.children()
        self._onward: dict[str, dict[str, int]] = defaultdict(dict)  # to siblings: label widths
        for (tail, head), arrows in figure.bundles().items():
            one, other = figure.siblings(tail, head)
            width = max(map(label_width, arrows)) + _GAP
            width //= 1 + (other in self._onward[one])  # dot staggers labels between two frames
            self._onward[one][other] = self._onward[one].get(other, 0) + width
        self.flows = figure.flows()
        self.winding = {key for key, boxes in self.children.items() if key and self._is_long(boxes)}
        self._rank: dict[str, int] = {}
        self._width: dict[str, int] = {}
        self._length: dict[str, int] = {}  # its width when arrows go to the right
        self.shelves: dict[str, list[list[Box]]] = {}
        for box in reversed(list(self._walk(TOP))):
            self._measure(box)
        self.pierced: set[str] = set()  # frames with an arrow between their inside and above
        self.crossed: set[str] = set()  # between their inside and anywhere outside
        for tail, head in figure.bundles():
            upper, lower = self.downward(tail, head)
            above, below = set(figure.lineage(upper)), set(figure.lineage(lower))
            self.pierced |= below - above - {lower}
            self.crossed |= (above ^ below) - {upper, lower}

    def direction(self) -> Direction:
        """Down, unless the machine is too broad for the page, and short enough to lie across."""
        down, right = self._width[TOP], self._length[TOP]
        if self.flows or self.winding or any(box.sheet for box in self._figure.boxes.values()):
            return "down"
        return "right" if down > PAGE_WIDTH and right < min(down, PAGE_WIDTH * 1.2) else "down"

    def downward(self, tail: str, head: str) -> tuple[str, str]:
        """An arrow's ends, the upper one first."""
        return (head, tail) if self._drop(tail, head) < 0 else (tail, head)

    def is_level(self, tail: str, head: str) -> bool:
        return self._drop(tail, head) == 0

    def is_next(self, tail: str, head: str) -> bool:
        return abs(self._drop(tail, head)) == 1

    def load(self) -> int:
        """Roughly, the nodes that dot must place: it adds one wherever an arrow passes a rank."""
        drops = (abs(self._drop(*ends)) for ends in self._figure.bundles())
        return len(self._figure.boxes) + 2 * sum(drops)

    def has_room_beside(self, start: Box, head: str) -> bool:
        """Above its state, a start dot would be in the way of arrows that come from outside."""
        has_loop = head in self._onward[head]  # whose label takes that place
        if start.parent not in self.pierced or head in self.children or has_loop:
            return False
        uppermost = {box.key for box in self.children[start.parent] if self._rank[box.key] < 2}
        return uppermost == {start.key, head}

    def first_rank(self, frame: str) -> list[Box]:
        rank = min(self._rank[box.key] for box in self.children[frame])
        return [box for box in self.children[frame] if self._rank[box.key] == rank]

    def uppermost(self, frame: str) -> list[Box]:
        """States come first: an arrow aimed at a fork or a history would seem to end there."""
        states = [box for box in self.children[frame] if box.kind not in ("fork", "history")]
        rank = min((self._rank[box.key] for box in states), default=0)
        first = [box for box in states if self._rank[box.key] == rank]
        return list(dict.fromkeys([*first, *self.first_rank(frame)]))

    def lowest(self, frame: str) -> list[Box]:
        """The children from which no arrow leads further down, whichever way it points."""
        if frame in self.shelves:
            return self.shelves[frame][-1]
        rank, children = self._rank, self.children[frame]
        pairs = [(box.key, other) for box in children for other in self._onward[box.key]]
        uppers = {min(pair, key=rank.__getitem__) for pair in pairs if pair[0] != pair[1]}
        return [box for box in children if box.key not in uppers]

    def _drop(self, tail: str, head: str) -> int:
        one, other = self._figure.siblings(tail, head)
        return self._rank[other] - self._rank[one]

    def _walk(self, key: str) -> Iterator[Box]:
        yield self._figure.boxes[key]
        for child in self.children.get(key, ()):
            yield from self._walk(child.key)

    def _measure(self, box: Box) -> None:
        key, own = box.key, self._box_width(box)
        children = self.children.get(key, [])
        if not children:
            self._width[key] = self._length[key] = own
            return
        if key in self.winding:
            self._put_on(box, self._wound(children))
        elif key in self.flows:
            self._put_on(box, [[part] for part in sorted(children, key=lambda b: not b.is_sign)])
        elif any(self._onward[child.key] for child in children):
            self._rank_by_arrows(children)
        else:
            self._shelve(box, children)
        across: dict[float, int] = defaultdict(int)
        along: dict[float, int] = defaultdict(int)
        for child in children:
            rank = self._rank[child.key]
            across[rank] += self._width[child.key] + _GAP
            along[rank] = max(along[rank], self._length[child.key] + _GAP)
            for other, width in self._onward[child.key].items():
                middle = (rank + self._rank[other]) / 2
                across[middle] += width
                along[middle] = max(along[middle], width)
        self._width[key] = max(own, *across.values()) + _MARGIN
        self._length[key] = max(own, sum(along.values())) + _MARGIN

    def _is_long(self, boxes: list[Box]) -> bool:
        """Whether they are parts that follow one another, and too many for one column."""
        if any(box.key in self.children or box.kind == "choice" for box in boxes):
            return False
        if boxes[0].parent in self.flows:
            return len(boxes) > LONGEST_FLOW
        parts = [box for box in boxes if box.hidden is not None and self._onward[box.key]]
        height = sum(_STEP + sum(len(line.text) for line in box.lines) * _LETTER for box in parts)
        return height > PAGE_WIDTH

    def _wound(self, boxes: list[Box]) -> list[list[Box]]:
        """In rows that run to the right and to the left in turn. Signs stand before the first."""
        states = [box for box in boxes if not box.is_sign]
        if boxes[0].parent not in self.flows:
            self._rank_by_arrows(boxes)
            states.sort(key=lambda box: self._rank[box.key])
        across = 3 if len(states) <= 15 else 4
        rows = [states[start : start + across] for start in range(0, len(states), across)]
        rows[1::2] = [row[::-1] for row in rows[1::2]]
        rows[0][:0] = [box for box in boxes if box.is_sign]
        return rows

    def _rank_by_arrows(self, boxes: list[Box]) -> None:
        """As dot does: the longest path, without the arrows that close a cycle."""
        finished: list[str] = []
        seen: set[str] = set()
        stack = [("", iter([box.key for box in boxes]))]
        while stack:
            key, onward = stack[-1]
            if (following := next((k for k in onward if k not in seen), None)) is None:
                finished.append(key)
                stack.pop()
            else:
                seen.add(following)
                stack.append((following, iter(self._onward[following])))
        order = {key: place for place, key in enumerate(reversed(finished[:-1]))}
        self._rank |= dict.fromkeys(order, 0)
        for key, place in order.items():
            for other in self._onward[key]:
                if order[other] > place:
                    self._rank[other] = max(self._rank[other], self._rank[key] + 1)

    def _shelve(self, frame: Box, boxes: list[Box]) -> None:
        """Boxes that no arrow joins go in as few rows as the page allows, evenly filled."""
        room = PAGE_WIDTH - _MARGIN * len(list(self._figure.lineage(frame.key)))
        shelves = self._filled(boxes, room)
        while room > 0 and len(evener := self._filled(boxes, room := room - 50)) == len(shelves):
            shelves = evener
        self._put_on(frame, shelves)

    def _put_on(self, frame: Box, shelves: list[list[Box]]) -> None:
        self.shelves[frame.key] = shelves
        self._rank |= {box.key: rank for rank, shelf in enumerate(shelves) for box in shelf}

    def _filled(self, boxes: list[Box], room: int) -> list[list[Box]]:
        shelves: list[list[Box]] = [[]]
        for box in boxes:
            if shelves[-1] and sum(self._width[b.key] + _GAP for b in (*shelves[-1], box)) > room:
                shelves.append([])
            shelves[-1].append(box)
        return shelves
