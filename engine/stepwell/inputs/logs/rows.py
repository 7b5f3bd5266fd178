"""Tells a log from a file of rows, and makes rows of it. A log is read whole."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import datetime

from stepwell.inputs.logs.formats import Placed, transcripts
from stepwell.inputs.logs.pairing import Call, Transcript
from stepwell.inputs.rows import Rows
from stepwell.inputs.rows.jsonlines import TOO_BIG, syntax_cause
from stepwell.inputs.rows.names import Names
from stepwell.inputs.rows.source import NOT_TEXT, Numbered, Source, is_undecoded

_HEAD = 1 << 20  # characters, in which a log must show itself
_SIGN = re.compile(
    r'"role"\s*:\s*"(system|developer|user|assistant)"|"type"\s*:\s*"\w+_call"'
    r'|"step_id"\s*:|"trajectory"\s*:\s*\['
)
_ROW = re.compile(r'"(tool|event)"\s*:\s*"')
_BLANK = re.compile(r"[\s,\ufeff]*")


class LogRows(Rows):
    """`by` is the column that names each row's run. A log with several has one, unasked."""

    def __init__(
        self, source: Source, found: list[Transcript], expected: Collection[str], by: str | None
    ) -> None:
        super().__init__(source, Names(expected), only_expected=True)
        self._runs = dict(_runs(found))
        self._columns = expected
        self.by = by or ("run" if len(self._runs) > 1 else None)
        if not self._runs:
            raise source.refuse(1, "this log has no tool call with a result")

    def __iter__(self) -> Iterator[Numbered]:
        for name, calls in self._runs.items():
            times = _seconds(calls)
            for place, call in enumerate(calls):
                row = {"event": "call", **({"t": times[place]} if times else {})}
                for field in ("tool", "args", "result", "error", "turn"):
                    if field in self._columns:
                        row[field] = getattr(call, field)
                yield call.line, row | ({self.by: name or "main"} if self.by else {})


def open_log(source: Source, expected: Collection[str], by: str | None) -> LogRows | None:
    """None if this is no agent's log, and then it is left to be read as rows."""
    if not _seems_a_log(source):
        return None
    try:
        found = list(transcripts(list(_values(source, "".join(source.preview())))))
    except RecursionError:
        raise source.refuse(1, TOO_BIG) from None
    return LogRows(source, found, expected, by) if found else None


def _seems_a_log(source: Source) -> bool:
    """It waits for no more of a pipe than what comes first, since a row there needs its answer."""
    head = ""
    for piece in source.preview():
        head += piece
        if len(head) >= _HEAD or (source.live and head.strip()):
            break
    sign = _SIGN.search(head) if head.lstrip().startswith(("{", "[")) else None
    # A row may have a message among its arguments, or a column named `role`.
    return sign is not None and not _ROW.search(head, 0, head.find("}", sign.end()))


def _values(source: Source, text: str) -> Iterator[Placed]:
    """One JSON document, or several: a message, or a conversation, on each line."""
    decode, at, line = json.JSONDecoder().raw_decode, 0, 1
    while (blank := _BLANK.match(text, at)) and blank.end() < len(text):
        line += text.count("\n", at, blank.end())
        try:
            value, at = decode(text, blank.end())
        except json.JSONDecodeError as error:
            raise source.refuse(error.lineno, syntax_cause(error), error.colno) from None
        except (RecursionError, ValueError):
            raise source.refuse(line, TOO_BIG) from None
        if is_undecoded(text[blank.end() : at]):
            raise source.refuse(line, NOT_TEXT)
        yield line, value
        line += text.count("\n", blank.end(), at)


def _runs(found: list[Transcript]) -> Iterator[tuple[str, list[Call]]]:
    seen: Counter[str] = Counter()
    for transcript in found:
        for number, calls in enumerate(transcript.requests, 1):
            name = f"{transcript.name} request {number}".strip() if number > 1 else transcript.name
            if answered := [call for call in calls if call.is_answered]:
                seen[name] += 1
                yield f"{name} ({seen[name]})" if seen[name] > 1 else name, answered


def _seconds(calls: list[Call]) -> list[float] | None:
    """Since the first call, if every call has a timestamp and they are in order."""
    with suppress(ValueError, TypeError):
        stamps = [datetime.fromisoformat(str(call.time)) for call in calls]
        if stamps == sorted(stamps):
            return [(stamp - stamps[0]).total_seconds() for stamp in stamps]
    return None
