"""JSON Lines: an object on each line."""

from __future__ import annotations

import json
from collections.abc import Iterator
from itertools import islice

from pydantic_core import from_json

from stepwell.inputs.rows.source import (
    BadRow,
    Numbered,
    Row,
    Source,
    is_remark,
    is_undecoded,
    lines,
    undecoded_cause,
)

TOO_BIG = "this row is nested too deeply, or has a number with too many digits"


def read_json_lines(source: Source, first: int) -> Iterator[Numbered]:
    for number, line in enumerate(islice(lines(source.read()), first - 1, None), first):
        try:
            row = from_json(line)
        except (ValueError, TypeError):
            row = None
        if type(row) is dict:
            yield number, row
        elif not is_remark(line):
            yield number, _second_look(line)


def as_row(value: object) -> Row | BadRow:
    if isinstance(value, dict):
        return value
    return BadRow('a row must be a JSON object, such as {"event": "start"}')


def syntax_cause(error: json.JSONDecodeError) -> str:
    if not error.doc[error.pos :].strip():
        return "broken JSON: it ends too soon"
    if error.msg == "Extra data":
        return "broken JSON: more follows the row; put each row on a line of its own"
    cause = error.msg.removesuffix(" at").removesuffix(" starting")
    return f"broken JSON: {cause[0].lower()}{cause[1:]}"


def _second_look(line: str) -> Row | BadRow:
    """Forgive what joining files or cutting up a list leaves behind, or say what is wrong."""
    if is_undecoded(line):
        return undecoded_cause(line)
    try:
        return as_row(json.loads(line.lstrip("\ufeff").rstrip().removesuffix(",")))
    except json.JSONDecodeError as error:
        return BadRow(syntax_cause(error), line, error.colno)
    except (RecursionError, ValueError):
        return BadRow(TOO_BIG)
