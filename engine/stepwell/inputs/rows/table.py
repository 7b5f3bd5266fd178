"""CSV as spreadsheets save it: any usual separator, and perhaps a title above the header."""

from __future__ import annotations

import csv
import re
import unicodedata
from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

from stepwell.inputs.rows.cells import EITHER_WAY
from stepwell.inputs.rows.names import Names
from stepwell.inputs.rows.source import (
    MAX_ROW,
    OVERLONG,
    TOO_LONG,
    BadRow,
    Numbered,
    Row,
    Source,
    is_remark,
    is_undecoded,
    lines,
    undecoded_cause,
)

# Semicolon first: it wins a tie, so a table of one column may have decimal commas.
_SEPARATORS = ";,\t|"
_QUOTING = 'a quote never closes, or text follows a closing quote; write one inside a cell as ""'
_SEPARATOR_LINE = re.compile(r'"?sep=([^"\w])', re.IGNORECASE)
_WITH_POINT = re.compile(r"[-+]?[\d,]*\.\d+ ?%?")
_WITH_COMMA = re.compile(r"[-+]?[\d.\s]*,(\d{1,2}|\d{4,}) ?%?|[-+]?0,\d+ ?%?")


class Header(NamedTuple):
    line: int
    separator: str
    columns: list[str]
    marks: dict[str, str]
    """Each column's decimal mark in its first cells; "?" for a point that may group thousands."""

    def comma_columns(self, numeric: Collection[str]) -> set[str]:
        """The columns with decimal commas. One that shows no mark follows the `numeric` ones.

        So a position such as `3,7` says nothing of other columns, nor does any cell between commas.
        """
        shown = {self.marks.get(column, "") for column in numeric}
        marks = {",", "", "?"} if "," in shown and self.separator != "," else {","}
        if self.separator == ";" and shown <= {""}:
            marks.add("")
        return {column for column, mark in self.marks.items() if mark in marks}


def find_header(head: list[str], searched: int, expected: Names) -> Header | None:
    """Of the first `searched` lines, the one that has the most expected names."""
    declared = _SEPARATOR_LINE.match(head[0])
    candidates = (
        Header(number, separator, _split(line.removeprefix("#"), separator), {})
        for number, line in enumerate(head[:searched], 1)
        for separator in (declared[1] if declared else _SEPARATORS)
    )

    def merit(header: Header) -> tuple[int, ...]:
        is_plain = not is_remark(head[header.line - 1])  # NumPy's header is a comment.
        return expected.count(header.columns), is_plain, len(header.columns)

    best = max(candidates, key=merit, default=None)
    if best is None or not expected.count(best.columns):
        return None
    sample = [_split(line, best.separator) for line in head[best.line : best.line + 200]]
    for n, column in enumerate(best.columns):
        best.marks[column] = _mark([cells[n] for cells in sample if n < len(cells)])
    return best


def read_table(
    source: Source, header: Header, expected: Names, only_expected: bool
) -> Iterator[Numbered]:
    columns = header.columns
    unused = {n for n, column in enumerate(columns) if only_expected and not expected.find(column)}
    for column in columns:
        if expected.find(column) and columns.count(column) > 1:
            raise source.refuse(header.line, f"two columns are named '{column}'; rename one")
    number = length = 0

    def text() -> Iterator[str]:
        nonlocal length
        for line in islice(lines(source.read()), header.line, None):
            length += len(line) + 1
            if length > MAX_ROW + 1:
                raise source.refuse(number, f"{TOO_LONG}, or a quote in it never closes")
            yield line + "\n"

    # The module's own limit is for the whole process, and too low for a cell of tool output.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW))
    records = csv.reader(text(), delimiter=header.separator, skipinitialspace=True, strict=True)
    while True:
        number, length = header.line + records.line_num + 1, 0
        try:
            row = _row(next(records), header, unused)
        except StopIteration:
            return
        except csv.Error:
            row = BadRow(_QUOTING)
        if row:
            yield number, row


def _row(cells: list[str], header: Header, unused: set[int]) -> Row | BadRow | None:
    columns, text = header.columns, header.separator.join(cells)
    if not text.isascii():
        used = "".join(cell for n, cell in enumerate(cells) if n not in unused)
        if OVERLONG in text or is_undecoded(used):
            return undecoded_cause(text)
        cells = [unicodedata.normalize("NFC", cell.lstrip("\ufeff")) for cell in cells]
    cells = [cell.strip() for cell in cells]
    if cells == columns:  # Files that were joined repeat their header.
        return None
    if len(cells) == 1 and is_remark(text) and (len(columns) > 1 or text.startswith("```")):
        return None
    if len(cells) > len(columns) and any(cells[len(columns) :]):
        return BadRow(
            f"this row has {len(cells)} cells, but the header names {len(columns)}; "
            f"put quotes around a cell that holds {header.separator!r}",
            text,
        )
    return {column: cell for column, cell in zip(columns, cells, strict=False) if cell}


def _split(line: str, separator: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except (csv.Error, ValueError):
        return []
    return [cell.strip() for cell in cells]


def _mark(cells: list[str]) -> str:
    if any(map(_WITH_COMMA.fullmatch, cells)):
        return ","
    points = list(filter(_WITH_POINT.fullmatch, cells))
    return "" if not points else "?" if all(map(EITHER_WAY.fullmatch, points)) else "."
