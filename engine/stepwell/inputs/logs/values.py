"""A log's JSON values: a line at a time if each is on a line of its own, or else all at once."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from itertools import chain, islice
from math import inf

from stepwell.errors import FileError, Problem
from stepwell.inputs.logs.formats import Placed
from stepwell.inputs.rows.jsonlines import TOO_BIG, syntax_cause
from stepwell.inputs.rows.source import NOT_TEXT, Source, is_remark, is_undecoded, lines

_BLANK = re.compile(r"[\s,\ufeff]*")
_decode = json.JSONDecoder().raw_decode


def values_of(source: Source, on_skip: Callable[[Problem], object]) -> Iterator[Placed]:
    """A broken line is skipped: an agent that is killed, warns or is still writing leaves one."""
    numbered = (each for each in enumerate(_lines(source), 1) if not is_remark(each[1]))
    head = list(islice(numbered, 2))
    if len(head) < 2 or (opens_json(head[0][1]) and not _is_whole(source, head[0][1])):
        text = "\n".join("" if is_remark(line) else line for line in _lines(source))
        yield from _values(source, text, 1)
        return
    for number, line in chain(head, numbered):
        try:
            yield from list(_values(source, line, number))
        except FileError as error:
            if error.problems[0].message == NOT_TEXT:
                raise
            on_skip(error.problems[0])


def opens_json(line: str) -> bool:
    return line.lstrip().startswith(("{", "["))


def _is_whole(source: Source, line: str) -> bool:
    try:
        return bool(list(_values(source, line, 1)))
    except FileError:
        return False


def _lines(source: Source) -> Iterator[str]:
    """Unlike a row, a whole conversation on one line may be of any length."""
    return lines(source.preview(), longest=inf)


def _values(source: Source, text: str, first: int) -> Iterator[Placed]:
    at, line = 0, first
    while (blank := _BLANK.match(text, at)) and blank.end() < len(text):
        line += text.count("\n", at, blank.end())
        try:
            value, at = _decode(text, blank.end())
        except json.JSONDecodeError as error:
            cause = syntax_cause(error)
            raise source.refuse(first + error.lineno - 1, cause, error.colno) from None
        except (RecursionError, ValueError):
            raise source.refuse(line, TOO_BIG) from None
        if is_undecoded(text[blank.end() : at]):
            raise source.refuse(line, NOT_TEXT)
        yield line, value
        line += text.count("\n", blank.end(), at)
