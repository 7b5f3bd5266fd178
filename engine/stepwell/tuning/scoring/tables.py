"""Figures as text, in columns."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from stepwell.errors import printable
from stepwell.language.durations import Duration, format_duration
from stepwell.language.values import show
from stepwell.wording import counted, padded, width_of

HEADINGS = {
    "alarms": "alarms",
    "false_alarms": "false alarms",
    "missed": "missed",
    "delay": "delay",
}


def table(rows: Sequence[Sequence[str]], left: Sequence[int] = (0,)) -> Iterator[str]:
    """The columns in `left` are set flush left, and the others flush right."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(width_of, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        yield "  ".join(
            padded(cell, width, flush_right=column not in left)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()


def cell(value: Any) -> str:
    if value is None:
        return "-"
    if isinstance(value, float) and not isinstance(value, Duration):
        return f"{value:.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:.5g}"
    return value if isinstance(value, str) and value else show(value)


def span(length: float | None, is_timed: bool) -> str:
    """A stretch of a recording: a duration, or a number of rows."""
    if length is None:
        return "-"
    if is_timed:
        return format_duration(round(length, 0 if length >= 60 else 3))
    return counted(length, "row")


def figure(name: str, value: Any, is_timed: bool) -> str:
    return span(value, is_timed) if name.endswith("delay") else cell(value)
