"""A figure as the bytes of a file."""

from __future__ import annotations

import re
from pathlib import Path

import graphviz

from stepwell import limits
from stepwell.diagrams.drawing.dot import to_dot
from stepwell.diagrams.drawing.figure import Figure
from stepwell.diagrams.drawing.layout import Direction, Layout
from stepwell.diagrams.drawing.mermaid import to_mermaid
from stepwell.diagrams.drawing.palette import DARK, LIGHT
from stepwell.errors import StepwellError, printable

_FORMATS = {f".{form}": form for form in ("svg", "png", "pdf", "dot", "mermaid")}
_FORMATS |= {".gv": "dot", ".mmd": "mermaid"}
_PNG_DPI = 144
_CELL = re.compile(rb'<g id="a_([^"]*)"><a [^>]*>(.*?)</a>', re.DOTALL)  # a link only for its id


def format_of(path: Path) -> str:
    try:
        return _FORMATS[path.suffix.lower()]
    except KeyError:
        raise StepwellError(
            f"cannot tell a format from the name '{printable(str(path))}'; "
            "end it with .svg, .png, .pdf, .dot or .mmd (Mermaid)"
        ) from None


def encode(
    figure: Figure, form: str, *, dark: bool = False, direction: Direction | None = None
) -> bytes:
    is_text = form in ("dot", "mermaid")
    if not is_text and Layout(figure).load() > limits.PICTURE_LOAD:
        states = sum(not box.is_sign for box in figure.boxes.values()) - 1
        raise StepwellError(
            f"{states:,} states and {len(figure.bundles()):,} arrows would take Graphviz too long "
            "to lay out. Draw one state and its neighbours with --focus STATE, "
            "or write a .dot or .mmd file, which needs no layout"
        )
    write = to_mermaid if form == "mermaid" else to_dot
    source = write(figure, DARK if dark else LIGHT, direction)
    if is_text:
        return source.encode()
    picture = render(source, form)
    return _CELL.sub(rb'<g id="\1">\2', picture) if form == "svg" else picture


def render(dot: str, form: str) -> bytes:
    """With the system's Graphviz, or else with the one that the `render` extra bundles."""
    if form == "png":
        dot = dot.replace("{", f"{{ dpi={_PNG_DPI}", 1)
    try:
        return bytes(graphviz.pipe("dot", form, dot.encode(), quiet=True))
    except graphviz.ExecutableNotFound:
        return _render_bundled(dot, form)
    except graphviz.CalledProcessError as error:
        raise _failure(error.stderr.decode(errors="replace") or str(error)) from None


def _render_bundled(dot: str, form: str) -> bytes:
    try:
        import pygraphviz
    except ImportError:
        raise StepwellError(
            f"{form.upper()} needs Graphviz. Install it (pip install pygraphviz) or "
            "the program dot (apt install graphviz, brew install graphviz). "
            "A .dot or .mmd file needs neither."
        ) from None
    try:
        return bytes(pygraphviz.AGraph(string=dot).draw(format=form, prog="dot"))
    except (OSError, ValueError) as error:
        raise _failure(str(error)) from None


def _failure(cause: str) -> StepwellError:
    return StepwellError(
        f"Graphviz could not draw this: {printable(' '.join(cause.split())[:300])}. "
        "Try --focus STATE, another --direction, or Mermaid"
    )
