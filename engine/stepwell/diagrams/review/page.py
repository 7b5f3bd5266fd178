"""One HTML file that shows a machine to a reviewer, and needs nothing else.

Whatever a machine file or a trace says gets into the page in one of three ways: as the text of an
element tree, as JSON that the script sets as text, or as a label that Graphviz has escaped.
"""

from __future__ import annotations

import json
from base64 import b64encode
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from hashlib import sha256
from importlib.resources import files
from string import Template
from typing import TYPE_CHECKING, Any
from xml.etree.ElementTree import Element, fromstring, tostring

from stepwell.diagrams.drawing.captions import code_line, one_line
from stepwell.diagrams.drawing.descriptions import filled
from stepwell.diagrams.drawing.figure import TOP, Figure
from stepwell.diagrams.drawing.formats import encode
from stepwell.diagrams.drawing.members import FamilyMember, dotted
from stepwell.diagrams.drawing.palette import DARK, LIGHT, Palette
from stepwell.diagrams.drawing.sketch import pictures, sketch
from stepwell.diagrams.drawing.usage import is_stand_in
from stepwell.diagrams.review import sections
from stepwell.diagrams.review.excerpts import Excerpts
from stepwell.diagrams.review.recording import PlayedTrace
from stepwell.diagrams.review.sections import place, tag

if TYPE_CHECKING:
    from stepwell import Machine
    from stepwell.checks.lint import Finding
    from stepwell.checks.proofs import PromiseVerdict
    from stepwell.language.chart import Transition

_MOST_STATES_OPENED = 30  # with more in the family, each child machine has a picture of its own


def page(
    machine: Machine,
    findings: Sequence[Finding],
    verdicts: Sequence[PromiseVerdict] | None,
    recording: PlayedTrace | None,
) -> str:
    """`verdicts` is None if the promises were not tried."""
    top = FamilyMember.top(machine)
    script, style = _asset("page.js"), _asset("page.css") + _colours()
    excerpts: dict[str, int] = {}  # the rows of a table share theirs
    data = {
        "states": _states(top, excerpts),
        "excerpts": list(excerpts),
        "transitions": {
            member.transition_key(transition): _transition(member, transition)
            for member in top.family()
            for transition in member.chart.transitions
        },
        "trace": recording and recording.as_data(),
    }
    return Template(_asset("page.html")).substitute(
        script=script,
        script_hash=_hash(script),
        style=style,
        style_hash=_hash(style),
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        title=_html(tag("title", f"{one_line(machine.name)}: design review")),
        name=_html(tag("h1", one_line(machine.name))),
        description=_html(tag("p", one_line(filled(top.chart.description, top, top.chart.root)))),
        views="\n".join(_views(machine, top, recording)),
        caveats=_html(sections.caveats(recording)) if recording else "",
        proofs=_html(sections.proofs(top, verdicts)),
        findings=_html(sections.findings(top, findings)),
        params=_html(sections.params(top)),
    )


# The pictures


def _views(machine: Machine, top: FamilyMember, recording: PlayedTrace | None) -> Iterator[str]:
    """Each picture, and with a trace the same with its counts. The first one shows."""
    states = top.states()
    figures = _figures(machine, top, recording)
    for key, figure in figures.items():
        svg = _svg(figure, states)
        svg.attrib |= {"data-picture": key} | ({} if key == TOP else {"hidden": ""})
        yield _html(svg)
        if recording:
            recording.usage.shade(figure)
            if len(figures) > 1:
                del figure.notes[0]  # its sums would pass for those of the whole machine
            svg = _svg(figure, states)
            svg.attrib |= {"data-picture": key, "data-counted": "", "hidden": ""}
            yield _html(svg)


def _figures(
    machine: Machine, top: FamilyMember, recording: PlayedTrace | None
) -> dict[str, Figure]:
    """By the key of the state whose inside each shows."""
    figures, states = pictures(machine, "code"), top.states()
    if len(figures) == 1 and len(states) <= _MOST_STATES_OPENED:
        return {TOP: sketch(machine, detail="code", opened=True)}
    drawn = {key for figure in figures.values() for key in figure.boxes}
    entries = recording.usage.entries if recording else Counter()
    for key, (member, state) in states.items():
        # Rows that are alike are drawn once, but a replay has to be followed into its own.
        inside = [member.key(child) for child in state.children]
        is_visited_row = state.table and sum(entries[each] for each in inside) > entries[key]
        if (state.invoke and state.parent) or (is_visited_row and inside[0] not in drawn):
            figures[key] = sketch(machine, detail="code", focus=f"/{dotted(key)}")
            drawn.update(figures[key].boxes)
    if machine.chart.root.invoke:
        figures[TOP] = sketch(machine, detail="code", opened=lambda key: key == TOP)
    return {key: figures[key] for key in states if key in figures}


def _svg(figure: Figure, states: Container[str]) -> Element:
    """Graphviz's SVG, with the keys of states and transitions in place of its ids."""
    svg = fromstring(encode(figure, "svg"))
    for element in svg.iter():
        element.tag = element.tag.rpartition("}")[2]
    bundles = figure.bundles()
    for group in svg.iter("g"):
        group[:] = [child for child in group if child.tag != "title"]
        match group.attrib.pop("id", "").split(":"):
            case ["box" | "about" as part, key] if key in states:
                group.set("data-state", key)
                if part == "box":
                    group.attrib |= {"role": "button", "tabindex": "0"}
                    group.insert(0, tag("title", dotted(key) or figure.boxes[key].title))
            case ["arrow", tail, head, *_] if not is_stand_in(tail):
                group.set("data-arrows", " ".join(arrow.key for arrow in bundles[tail, head]))
    return svg


def _colours() -> str:
    """The pictures' own, for the legend; and what takes the place of each in a dark theme."""

    def named(palette: Palette) -> str:
        return (
            f":root{{--guard:{palette.guard};--timer:{palette.timer};--state:{palette.state.line}}}"
        )

    rules = "".join(
        f'[fill="{light}"]{{fill:{dark}}}[stroke="{light}"]{{stroke:{dark}}}'
        for light, dark in zip(LIGHT.colours(), DARK.colours(), strict=True)
    )
    return (
        f"{named(LIGHT)}@media screen and (prefers-color-scheme: dark) {{{named(DARK)}{rules}}}\n"
    )


# What the script knows of the machine


def _states(top: FamilyMember, texts: dict[str, int]) -> dict[str, dict[str, Any]]:
    excerpts = {chart: Excerpts(chart) for _, chart in top.chart.family()}
    return {
        key: {
            "path": dotted(key) if state.parent else one_line(member.chart.name),
            "parent": member.key(state.parent) if state.parent else member.scope[:-1],
            "description": one_line(filled(state.description, member, state)),
            "at": place(state.table.at if state.table else state.at),
            "yaml": texts.setdefault(excerpts[member.chart].state(state), len(texts)),
            "definitions": texts.setdefault(excerpts[member.chart].definitions(state), len(texts)),
            "leaf": not (state.children or state.invoke),
        }
        for key, (member, state) in top.states().items()
    }


def _transition(member: FamilyMember, transition: Transition) -> dict[str, Any]:
    source, scope = transition.source, dotted(member.scope)
    own = str(transition).removeprefix("/ ")
    return {
        "title": one_line(f"{scope}: {own}" if scope else own),
        "description": one_line(filled(transition.description, member, source)),
        "state": member.key(source),
        "moves": bool(transition.targets or transition.pick),
        "actions": "; ".join(code_line(action.text) for action in transition.actions.actions),
    }


# HTML


def _html(element: Element) -> str:
    return tostring(element, encoding="unicode", short_empty_elements=False)


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return f"sha256-{b64encode(sha256(text.encode()).digest()).decode()}"
