"""JSON that is not a row to a line: a list of rows, alone or under a key, or indented rows.

Only one row is in memory at a time. An object may hold several lists, so it is walked twice:
once to find the list whose items have the most expected names, and once to read that list.
"""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any, Self

from json_stream import load_many
from json_stream.base import TransientStreamingJSONList as List
from json_stream.base import TransientStreamingJSONObject as Object
from json_stream.select_tokenizer import default_tokenizer
from json_stream.tokenizer import TokenType

from stepwell.errors import FileError
from stepwell.inputs.rows.jsonlines import TOO_BIG, as_row
from stepwell.inputs.rows.names import Names
from stepwell.inputs.rows.source import (
    CHUNK,
    MAX_ROW,
    NOT_TEXT,
    TOO_LONG,
    Numbered,
    Source,
    is_remark,
    is_undecoded,
)

Keys = tuple[str, ...]

_MAX_DEPTH = 9
_MAX_LISTS = 1000
_ITEMS_SURVEYED = 100
# Pairs of tokens, with v for a plain value. Rows may follow each other with nothing between them.
_MISPLACED = {
    **dict.fromkeys(("vv", "v[", "v{", "]v", "}v"), "a comma or a colon is missing"),
    **dict.fromkeys((",,", "[,", "{,", ":,"), "a value is missing before a comma"),
}
_POSITION = re.compile(r" at index \d+$| \(\d\)$")  # the library's own, which names no line


def read_document(source: Source, first: int, keys: Keys | None) -> Iterator[Numbered]:
    """The rows under `keys` of each object; with None, each object is itself a row."""
    lines = chain.from_iterable(_batches(source.read(), first))
    with _Document(source, lines) as document:
        for found, value in document.members(0 if keys is None else _MAX_DEPTH, _checking_commas):
            is_list = isinstance(value, Iterator)
            if not found or (is_list and found == keys):
                for item in value if is_list else [value]:
                    yield document.line, as_row(_plain(item))


def find_rows(source: Source, first: int, expected: Names) -> Keys | None:
    """The keys under which the first object holds its rows, or None if it is itself a row."""
    scores: dict[Keys, float] = {}
    own: set[str | None] = set()
    # Reading will meet any fault, after the rows before it. So this needs no lines and no commas.
    blocks = ("".join(text for _, text in batch) for batch in _batches(source.preview(), first))
    texts = ((first, block.encode(errors="replace").decode()) for block in blocks if block)
    with suppress(FileError), _Document(source, texts) as document:
        for keys, value in document.members(_MAX_DEPTH, _ignoring_commas, most=1):
            if name := expected.find(keys[0]):
                own.add(name)
            elif isinstance(value, Iterator) and len(scores) < _MAX_LISTS:
                # An empty list scores 0, objects more, and expected names in them most.
                scores[keys] = 0
                for index, item in enumerate(islice(value, _ITEMS_SURVEYED)):
                    if type(item) is Object:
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


def _plain(value: Any) -> Any:
    """Unlike `to_standard_types`, it recurses, and so stops at what is too deep to be printed."""
    if type(value) is Object:
        return {key: _plain(item) for key, item in value.items()}
    return list(map(_plain, value)) if type(value) is List else value


class _Document:
    """A file for `json_stream` that gives a text at a time, so `line` is that of the last token."""

    def __init__(self, source: Source, texts: Iterator[tuple[int, str]]) -> None:
        self.line = 1
        self._source, self._texts = source, texts
        self._unread = ""  # of the text in hand
        self._room = MAX_ROW  # what the value in hand may still take
        self._fault: FileError | None = None

    def members(
        self, depth: int, tokens: Any, most: int | None = None
    ) -> Iterator[tuple[Keys, Any]]:
        """What objects hold, down to `depth`, with the keys to it. A list comes as an iterator."""
        for value in islice(load_many(self, tokenizer=tokens), most):
            yield from self._members(value, (), depth)

    def read(self, size: int) -> str:
        text = self._unread
        if size and not text:
            try:
                self.line, text = next(self._texts, (self.line, ""))
                self._room -= len(text)
                if self._room < 0 or is_undecoded(text):
                    raise self._source.refuse(self.line, TOO_LONG if self._room < 0 else NOT_TEXT)
            except FileError as error:  # The tokenizer would turn it into an error of its own.
                self._fault, self._texts, text = error, iter(()), ""
        self._unread = text[size:]
        return text[:size]

    def seekable(self) -> bool:
        return False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if self._fault:
            raise self._fault from None
        if isinstance(error, RecursionError | ValueError):
            raise self._source.refuse(self.line, _cause(error)) from None

    def _members(self, value: Any, keys: Keys, depth: int) -> Iterator[tuple[Keys, Any]]:
        self._room = MAX_ROW
        if type(value) is Object and len(keys) < depth:
            for key, item in value.items():
                yield from self._members(item, (*keys, key), depth)
        elif type(value) is List:
            yield keys, (items := self._items(value))
            deque(items, maxlen=0)
        else:
            yield keys, value

    def _items(self, items: List) -> Iterator[Any]:
        for item in items:
            self._room = MAX_ROW
            yield item


def _batches(pieces: Iterator[str], first: int) -> Iterator[list[tuple[int, str]]]:
    """The lines from `first` on that are no remarks, numbered. A long one comes in parts."""
    number, begun, rest = 1, 0, ""
    for piece in pieces:
        *lines, rest = (rest + piece).split("\n")
        yield [
            (n, f"{line}\n" if n == begun else line.removeprefix("\ufeff") + "\n")
            for n, line in enumerate(lines, number)
            if n == begun or (n >= first and not is_remark(line))
        ]
        number += len(lines)
        if len(rest) > CHUNK:
            yield [(number, rest)]
            begun, rest = number, ""
    if rest and (number == begun or not is_remark(rest)):
        yield [(number, rest)]


def _ignoring_commas(file: Any) -> Iterator[tuple[int, Any]]:
    return filter((TokenType.OPERATOR, ",").__ne__, default_tokenizer(file))


def _checking_commas(file: Any) -> Iterator[tuple[int, Any]]:
    """The parser checks none, and would take `[1 234]` for two numbers. A last one is forgiven."""
    last, operator = "", TokenType.OPERATOR
    for token in default_tokenizer(file):
        this = token[1] if token[0] == operator else "v"
        if last + this in _MISPLACED:
            raise ValueError(_MISPLACED[last + this])
        if (last := this) != ",":
            yield token


def _cause(error: Exception) -> str:
    text = _POSITION.sub("", str(error))
    if isinstance(error, RecursionError) or "integer string conversion" in text:
        return TOO_BIG
    if text.endswith("at end of file"):
        return f"broken JSON: it ends too soon, in an {text.split(' at ')[0].lower()}"
    return f"broken JSON: {text[0].lower()}{text[1:]}".replace("unknown operator", "unexpected")
