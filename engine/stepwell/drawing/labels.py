"""Text as Graphviz's HTML-like labels, in which whatever a file says stays text."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape
from textwrap import TextWrapper
from typing import NamedTuple

from stepwell.drawing.captions import GLUE

TEXT_SIZE = 11
_LETTER_WIDTH = 0.56  # of the font's size, on average


class Text(NamedTuple):
    """A paragraph. Each line is one span, so a viewer's narrower font leaves no holes in it."""

    text: str
    colour: str
    style: str = ""  # a tag: b, i or s
    size: int = TEXT_SIZE

    def lines(self, columns: int) -> list[str]:
        indent = "" if self.style == "i" else GLUE * 2
        # A name is broken only if it is far too long, and then it still fits a page.
        longest = max(map(len, self.text.split(" ")))
        width = max(columns, min(longest + len(indent), 2 * columns))
        return TextWrapper(width, subsequent_indent=indent, break_on_hyphens=False).wrap(self.text)


def width_of(texts: Iterable[Text], columns: int) -> int:
    """Roughly, in points."""
    widths = (len(line) * text.size for text in texts for line in text.lines(columns))
    return round(max(widths, default=0) * _LETTER_WIDTH)


def table(cells: Sequence[Sequence[Text]], columns: int, padding: int, rule: str = "") -> str:
    """One cell below another, with lines between them if `rule` gives a colour."""
    rows = [_row(cell, columns) for cell in cells if cell]
    if not rows:
        return ""
    colour = f' color="{rule}"' if rule else ""
    between = "\n<hr/>\n" if rule else "\n"
    head = f'<table border="0" cellspacing="0" cellpadding="{padding}"{colour}>'
    return f"<{head}\n{between.join(rows)}\n</table>>"


def _row(texts: Sequence[Text], columns: int) -> str:
    spans = "".join(f"{_span(text, line)}<br/>" for text in texts for line in text.lines(columns))
    return f'<tr><td align="left" balign="left">{spans}</td></tr>'


def _span(text: Text, line: str) -> str:
    # Graphviz expands \N and its kin even here, and older versions choke on a lone bracket.
    safe = escape(line, quote=False).replace("\\", "\\\\").replace(GLUE, " ")
    if not safe.strip("]"):
        safe = safe.replace("]", "&#93;")
    if text.style:
        safe = f"<{text.style}>{safe}</{text.style}>"
    size = f' point-size="{text.size}"' * (text.size != TEXT_SIZE)
    return f'<font color="{text.colour}"{size}>{safe}</font>'
