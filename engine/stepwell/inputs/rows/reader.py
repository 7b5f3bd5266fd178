"""Tells an input's format from its first lines, and hands it to that format's reader."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Self

from stepwell.errors import Position, Problem
from stepwell.inputs.rows.jsonlines import read_json_lines
from stepwell.inputs.rows.names import Names
from stepwell.inputs.rows.source import (
    CHUNK,
    NOT_TEXT,
    BadRow,
    Numbered,
    Source,
    is_remark,
    is_undecoded,
)
from stepwell.inputs.rows.table import Header, find_header, read_table

_TITLE_LINES = 50
_LIST_FIRST = re.compile(r'\{\s*"[^"]*"\s*:\s*\[\s*\{')
_JSON_START = re.compile(r"\s*(?:\{|\[\s*(?:[{\]]|$))")


class Rows:
    """An input's rows, each with its line. A broken row comes as a `BadRow`.

    The `expected` column names tell a header from a title, and the list of rows from other lists.
    `only_expected` says that no other column will be used, so a table's may be in any encoding.
    """

    def __init__(self, source: Source, expected: Names, only_expected: bool) -> None:
        self.source = source
        self.header: Header | None = None
        self._keys: tuple[str, ...] | None = ()  # that lead to the rows, once they are found
        self._expected = expected
        self._only_expected = only_expected

    def problem(self, line: int, cause: str | Exception) -> Problem:
        column, text = (cause.column, cause.text) if isinstance(cause, BadRow) else (1, "")
        return Problem(str(cause), Position(self.source.name, line, column, text))

    def __iter__(self) -> Iterator[Numbered]:
        return chain.from_iterable(self._readers())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.source.close()

    def _readers(self) -> Iterator[Iterable[Numbered]]:
        """Bad rows for what comes before the format shows, and then the format's reader."""
        passed = 0
        for head in self._heads():
            start = next((n for n, line in enumerate(head) if _JSON_START.match(line)), None)
            strays = [
                (number, line)
                for number, line in enumerate(head[:start], passed + 1)
                if not is_remark(line)
            ]
            searched = min(len(head[:start]), _TITLE_LINES)
            if strays and (header := find_header(head, searched, self._expected)):
                self.header = header._replace(line=passed + header.line)
                yield read_table(self.source, self.header, self._expected, self._only_expected)
                return
            if strays and start is None and not self.source.live:
                stray = self._stray(strays[0][1])
                raise self.source.refuse(strays[0][0], str(stray), text=stray.text)
            yield ((number, self._stray(line)) for number, line in strays)
            if start is not None:
                yield self._json_reader(passed + start + 1, head[start:])
                return
            passed += len(head)

    def _heads(self) -> Iterator[list[str]]:
        """The lines that have arrived. Of a very long one, its start is enough to judge by."""
        unfinished = ""
        for piece in self.source.preview():
            if not self.source.live and len(unfinished) + len(piece) < CHUNK:
                unfinished += piece  # A short file is judged as a whole.
                continue
            *head, unfinished = (unfinished + piece).split("\n")
            if head == ["{"] and self.source.live:  # The next line tells if it is indented JSON.
                unfinished = "{\n" + unfinished
            elif len(unfinished) > CHUNK:
                yield [*head, unfinished]
                raise self.source.refuse(1, "this is neither JSON nor CSV: its lines are too long")
            elif head:
                yield head
        if unfinished:
            yield unfinished.split("\n")

    def _json_reader(self, first: int, head: list[str]) -> Iterator[Numbered]:
        line = head[0].strip()
        another_follows = len(head) > 1 and head[1].startswith("{") and not line.endswith("[")
        is_awaited = self.source.live and len(head) == 1 and line[-1] == "," and "[" not in line
        is_long = len(head[0]) > CHUNK
        if line[0] == "{" and (another_follows or is_awaited or not (is_long or _is_sound(line))):
            return read_json_lines(self.source, first)
        from stepwell.inputs.rows.document import find_rows, read_document

        if line.startswith("["):
            return read_document(self.source, first, None)
        if self._keys == ():
            self._keys = find_rows(self.source, first, self._expected)
        if self._keys is None and (is_long or line.endswith("}")):
            return read_json_lines(self.source, first)
        return read_document(self.source, first, self._keys)

    def _stray(self, line: str) -> BadRow:
        if is_undecoded(line):
            return BadRow(NOT_TEXT)
        names = ", ".join(list(self._expected.known)[:12])
        wanted = f"a JSON object, or a CSV header with columns among: {names}"
        return BadRow(f"expected {wanted}; --map FIELD=COLUMN reaches other names", line)


def open_rows(path: str | os.PathLike[str], expected: Iterable[str] = ("t", "event")) -> Rows:
    """Open a file, or standard input for "-"."""
    return Rows(Source(path), Names(expected), only_expected=False)


def _is_sound(line: str) -> bool:
    """Whether a line is whole JSON, or breaks off where indented JSON does."""
    try:
        json.loads(line)
    except json.JSONDecodeError as error:
        breaks_off = line.endswith(("{", "[", ",")) and error.pos >= len(line) - 1
        return (breaks_off and error.msg != "Extra data") or bool(_LIST_FIRST.match(line))
    except (RecursionError, ValueError):
        return False
    return True
