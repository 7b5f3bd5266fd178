"""JSON that is not a row to a line: a list of rows, alone or under a key, or indented rows.

Only one row is in memory at a time. An object may hold several lists, so it is walked twice:
once to find the list whose items have the most expected names, and once to read that list.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from json_stream import load_many
from json_stream.base import StreamingJSONList, StreamingJSONObject
from json_stream.tokenizer import TokenType

from stepwell.errors import FileError
from stepwell.inputs.rows.jsonlines import TOO_BIG, as_row, syntax_cause
from stepwell.inputs.rows.names import Names
from stepwell.inputs.rows.source import CHUNK, MAX_ROW, TOO_LONG, Numbered, Source

Keys = tuple[str, ...]

_MAX_DEPTH = 9
_MAX_LISTS = 1000
_ITEMS_SURVEYED = 100
_BLANK = re.compile(r"(?:[ \t\n,\ufeff]+|(?://|#|```)[^\n]*\n)*+")
_NUMBER_TO_THE_END = re.compile(r"[-+.\deE]+\Z")
_DECODER = json.JSONDecoder()


def read_document(source: Source, first: int, keys: Keys | None) -> Iterator[Numbered]:
    """The rows under `keys` of each object; with None, each object is itself a row."""
    with _Document(source, source.read(), first, 0 if keys is None else _MAX_DEPTH) as document:
        for found, value in document.members():
            is_list = isinstance(value, StreamingJSONList)
            if not found or (is_list and found == keys):
                for item in value if is_list else [value]:
                    yield document.line, as_row(item, document.latest)


def find_rows(source: Source, first: int, expected: Names) -> Keys | None:
    """The keys under which the first object holds its rows, or None if it is itself a row."""
    scores: dict[Keys, float] = {}
    own: set[str | None] = set()
    # Reading will meet the same fault, after the rows before it.
    with suppress(FileError), _Document(source, source.preview(), first, _MAX_DEPTH) as document:
        for keys, value in document.members(most=1):
            if name := expected.find(keys[0]):
                own.add(name)
            elif isinstance(value, StreamingJSONList) and len(scores) < _MAX_LISTS:
                # An empty list scores 0, objects more, and expected names in them most.
                scores[keys] = 0
                for index, item in enumerate(islice(value, _ITEMS_SURVEYED)):
                    if isinstance(item, dict):
                        scores[keys] = max(scores[keys], expected.count(item) or 0.5)
                    elif index == 0:
                        scores[keys] = -1
    best = max(scores.values(), default=-1)
    if best < 0 or "event" in own or (own and len(own) >= best):
        return None
    winners = [keys for keys, score in scores.items() if score == best]
    if len(winners) > 1 and best > 0:
        names = [".".join(keys) for keys in winners[:6]]
        cause = f"cannot tell which list has the rows: {', '.join(names)}"
        raise source.refuse(first, f"{cause}; pass one alone, as `jq .{names[0]}` prints it")
    return winners[0]


def _members(value: Any, keys: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    if isinstance(value, StreamingJSONObject):
        for key, item in value.items():
            yield from _members(item, (*keys, key))
    else:
        yield keys, value


class _Document:
    """Has `json_stream` walk the objects down to `depth`, and their lists.

    Its own tokenizers know no lines or comments, and refuse some strings that `json` reads. So it
    gets its tokens from here, and a whole row is one of them.
    """

    def __init__(self, source: Source, pieces: Iterator[str], first: int, depth: int) -> None:
        self.line, self.latest = 1, ""  # where the latest token starts, and its text
        self._source, self._pieces, self._first, self._depth = source, pieces, first, depth
        self._text, self._at, self._column = "", 0, 1

    def members(self, most: int | None = None) -> Iterator[tuple[Keys, Any]]:
        """Each list or other value that is no object to walk, with the keys that lead to it."""
        for value in islice(load_many((), tokenizer=lambda _: self._tokens()), most):
            yield from _members(value)

    def __enter__(self) -> _Document:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if isinstance(error, ValueError):
            raise self._refuse(f"broken JSON: {str(error).lower()}") from None

    def _tokens(self) -> Iterator[tuple[int, Any]]:
        while self.line < self._first and (self._at < len(self._text) or self._fill()):
            self._move(self._text.find("\n", self._at) + 1 or len(self._text))
        opened: list[str] = []
        while char := self._peek():
            is_walked = "[" not in opened and (char == "[" or len(opened) < self._depth)
            if char in "]}:" or (char in "[{" and is_walked):
                opened = opened[:-1] if char in "]}" else opened + [char] * (char != ":")
                self.latest = char
                yield TokenType.OPERATOR, char
            else:
                yield TokenType.STRING if char == '"' else TokenType.NUMBER, self._value()
            self._move(self._at + len(self.latest))
        if opened:
            raise self._refuse("broken JSON: it ends too soon")

    def _peek(self) -> str:
        """The next character that means something, or "" at the end."""
        while True:
            if blank := _BLANK.match(self._text, self._at):
                self._move(blank.end())
            char = self._text[self._at : self._at + 1]
            if char not in "/#`" or self._text.find("\n", self._at) >= 0:
                return char
            if not self._fill():
                return ""

    def _value(self) -> Any:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                if self._text.find("\n", error.pos) < 0 and self._fill():
                    continue
                self._move(error.pos)
                raise self._refuse(syntax_cause(error)) from None
            except (RecursionError, ValueError):
                raise self._refuse(TOO_BIG) from None
            if not (_NUMBER_TO_THE_END.match(self._text, self._at) and self._fill()):
                self.latest = self._text[self._at : end]
                return value

    def _move(self, to: int) -> None:
        start = self._text.rfind("\n", self._at, to)
        self._column = self._column + to - self._at if start < 0 else to - start
        self.line += self._text.count("\n", self._at, to)
        self._at = to

    def _fill(self) -> bool:
        """Read on, dropping what has been scanned. False at the end of the input."""
        waiting = len(self._text) - self._at
        if waiting > MAX_ROW:
            raise self._refuse(TOO_LONG)
        # A long value is parsed again after each fill; doubling keeps that linear.
        wanted, more = waiting if waiting > CHUNK else 1, ""
        while len(more) < wanted and (piece := next(self._pieces, None)) is not None:
            more += piece
            if self._source.live and piece.endswith("\n"):  # The sender may be awaiting an answer.
                break
        if more:
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)

    def _refuse(self, cause: str) -> FileError:
        return self._source.refuse(self.line, cause, self._column)
