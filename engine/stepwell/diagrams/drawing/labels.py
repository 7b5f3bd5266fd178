"""Text as Graphviz's HTML-like labels, in which whatever a file says stays text."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple
from unicodedata import bidirectional

from rich.cells import cell_len

from stepwell.diagrams.drawing.wrapping import GLUE, wrapped

TEXT_SIZE, SMALL_SIZE = 11, 9
_LEADING = '<font point-size="3"> </font><br/>'  # or a title's descenders touch the next line
_LETTER_WIDTH = 0.56  # of the font's size, on average
_RIGHT_TO_LEFT = "\N{RIGHT-TO-LEFT EMBEDDING}{}\N{POP DIRECTIONAL FORMATTING}"


class Text(NamedTuple):
    """A paragraph. Each line is one span, so a viewer's narrower font leaves no holes in it."""

    text: str
    colour: str
    style: str = ""  # a tag: b or i
    size: int = TEXT_SIZE
    is_prose: bool = False

    def lines(self, columns: int) -> list[str]:
        return wrapped(
            self.text, columns * TEXT_SIZE // min(self.size, TEXT_SIZE), is_prose=self.is_prose
        )

    @property
    def runs_leftward(self) -> bool:
        """Prose takes its direction from its first letter."""
        kinds = (kind for kind in map(bidirectional, self.text) if kind in ("L", "R", "AL"))
        return self.is_prose and next(kinds, "L") != "L"


def width_of(texts: Iterable[Text], columns: int) -> int:
    """Roughly, in points."""
    widths = (cell_len(line) * text.size for text in texts for line in text.lines(columns))
    return round(max(widths, default=0) * _LETTER_WIDTH)


class Cell(NamedTuple):
    texts: Sequence[Text]
    svg_id: str = ""
    is_ruled: bool = True  # whether a line may stand above it


def table(
    cells: Sequence[Cell],
    columns: int,
    padding: int,
    rule: str = "",
    *,
    ground: str = "",
    width: int = 0,
) -> str:
    """One cell below another, with lines between them if `rule` gives a colour."""
    size = {"cellpadding": padding} | ({"width": width} if width else {})
    body = "".join(
        "\n<hr/>" * bool(rule and place and cell.is_ruled)
        + f"\n<tr>{td(cell.texts, columns, cell.svg_id, **size)}</tr>"
        for place, cell in enumerate(cell for cell in cells if cell.texts)
    )
    look = f' color="{rule}"' * bool(rule) + f' bgcolor="{ground}"' * bool(ground)
    return body and f'<<table border="0" cellspacing="0"{look}>{body}\n</table>>'


def td(texts: Sequence[Text], columns: int, svg_id: str = "", **attributes: object) -> str:
    if svg_id:  # Graphviz writes a cell's id only for a link; `formats` takes that out again.
        attributes |= {"id": escape(svg_id).replace("\\", "\\\\"), "target": "_self", "title": " "}
    spans = ""
    for text in texts:
        end = '<br align="right"/>' if text.runs_leftward else "<br/>"
        spans += "".join(_span(text, line) + end for line in text.lines(columns))
        if text.size > TEXT_SIZE and len(texts) > 1:
            spans += _LEADING
    look = "".join(f' {name}="{value}"' for name, value in attributes.items())
    return f'<td align="left" balign="left"{look}>{spans}</td>'


def _span(text: Text, line: str) -> str:
    # Graphviz expands \N and its kin even here, and older versions choke on a lone bracket.
    words = line.lstrip(GLUE)
    safe = line.removesuffix(words) + escape(words.replace(GLUE, " "), quote=False)
    safe = safe.replace("\\", "\\\\")
    if not safe.strip("]"):
        safe = safe.replace("]", "&#93;")
    if text.runs_leftward:
        safe = _RIGHT_TO_LEFT.format(safe)
    if text.style:
        safe = f"<{text.style}>{safe}</{text.style}>"
    size = f' point-size="{text.size}"' * (text.size != TEXT_SIZE)
    return f'<font color="{text.colour}"{size}>{safe}</font>'
