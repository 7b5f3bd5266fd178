"""A machine's pictures, as SVG in which the page can find each state and transition."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from copy import deepcopy
from xml.etree.ElementTree import Element, fromstring, tostring

from stepwell.diagrams.drawing.figure import TOP, Arrow, Figure, Line
from stepwell.diagrams.drawing.formats import encode
from stepwell.diagrams.drawing.members import FamilyMember, dotted
from stepwell.diagrams.drawing.palette import DARK, LIGHT, Palette, dark_rules
from stepwell.diagrams.drawing.sketch import pictures, sketch
from stepwell.diagrams.drawing.usage import Usage
from stepwell.runtime.machine import Machine

_MOST_STATES_OPENED = 12  # with more in the family, each child machine has a picture of its own


class Drawings:
    """`figures` has each picture by the key of the state whose inside it shows."""

    def __init__(self, machine: Machine) -> None:
        self._states = FamilyMember.top(machine).states
        figures = pictures(machine)
        if len(figures) == 1 and len(self._states) <= _MOST_STATES_OPENED:
            if len(self._states) > len(machine.chart.states):
                figures = {TOP: sketch(machine, opened=True)}
        else:
            for key, (_, state) in self._states.items():
                if state.invoke and state.parent:
                    figures[key] = sketch(machine, focus=f"/{dotted(key)}")
                elif state.invoke and key == TOP:
                    figures[TOP] = sketch(machine, opened=lambda key: key == TOP)
        self.figures = {key: figures[key] for key in self._states if key in figures}
        for figure in figures.values():
            if figure.parts():
                figure.boxes[TOP].lines[-1] = Line("A click opens a part.", "fact")
            if len(figures) > 1:
                figure.sheets = []  # The page has the params beside every picture.

    def svgs(self, first: str = TOP, usage: Usage | None = None) -> Iterator[tuple[str, str]]:
        """One by one, since each takes Graphviz a while. With `usage` they have its counts."""
        for key in sorted(self.figures, key=lambda key: key != first):
            figure = self.figures[key]
            if usage:
                usage.shade(figure := deepcopy(figure))
                if len(self.figures) > 1:
                    del figure.notes[0]  # its sums would pass for those of the whole machine
            yield key, self._svg(figure)

    def _svg(self, figure: Figure) -> str:
        """In place of its id, a group has the keys of the `states` or `ways` that it stands for."""
        svg = fromstring(encode(figure, "svg"))
        for element in svg.iter():
            element.tag = element.tag.rpartition("}")[2]
        stands_for = dict(self._meanings(figure))
        for group in svg.iter("g"):
            group[:] = [child for child in group if child.tag != "title"]
            svg_id = group.attrib.pop("id", "")
            kind, keys = stands_for.get(re.sub(r"(:lead|:label)$", "", svg_id), ("", []))
            if keys:
                group.set(f"data-{kind}", json.dumps(keys))
            if keys and svg_id.startswith("box:"):
                group.attrib |= {"role": "button", "tabindex": "0"}
                if len(keys) == 1:  # What is drawn once for several is the box of none of them.
                    group.set("data-state", keys[0])
                group.insert(0, title := Element("title"))
                title.text = dotted(svg_id[4:]).replace("#", " ")
        return tostring(svg, encoding="unicode", short_empty_elements=False)

    def _meanings(self, figure: Figure) -> Iterator[tuple[str, tuple[str, list[str]]]]:
        for box in figure.boxes.values():
            keys = [key for key in box.keys if key in self._states and not box.sheet]
            for kind in ("box", "about"):
                yield f"{kind}:{box.key}", ("states", keys)
            for row in box.sheet.rows if box.sheet else ():
                if row.state:
                    yield f"box:{row.state}", ("states", row.states)
        for arrow in figure.arrows:
            if arrow.is_transition:
                yield f"way:{arrow.key}", ("ways", arrow.keys)
        for (tail, head), arrows in figure.bundles().items():
            for slope in {arrow.slope for arrow in arrows}:
                drawn = [arrow for arrow in arrows if arrow.slope == slope]
                svg_id = f"arrow:{tail}:{head}" + f":{slope}" * bool(slope)
                if ways := [key for arrow in drawn if arrow.is_transition for key in arrow.keys]:
                    yield svg_id, ("ways", ways)
                else:
                    yield svg_id, ("hearers", [*self._hearers(drawn[0])])

    def _hearers(self, arrow: Arrow) -> Iterator[str]:
        """The transitions that take the events which one part sends another."""
        if arrow.kind == "message" and arrow.head in self._states:
            member, part = self._states[arrow.head]
            sent = {name for line in arrow.lines for name in line.text.split(", ")}
            for way in member.chart.transitions:
                if part.contains(way.source) and not sent.isdisjoint(way.events):
                    yield member.transition_key(way)


def colours() -> str:
    """As CSS: the pictures' own, for the legend, and what takes the place of each in the dark."""

    def named(palette: Palette) -> str:
        guard, timer, state = palette.guard, palette.timer, palette.state.line
        return f":root{{--guard:{guard};--timer:{timer};--state:{state}}}"

    dark = named(DARK) + dark_rules()
    return f"{named(LIGHT)}@media screen and (prefers-color-scheme: dark) {{{dark}}}\n"
