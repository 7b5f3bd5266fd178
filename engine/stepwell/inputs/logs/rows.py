"""Tells a log from a file of rows, and gives its calls, or makes rows of them."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator
from functools import partial

from stepwell.errors import Problem
from stepwell.inputs.logs.formats import calls_in
from stepwell.inputs.logs.pairing import Log, LoggedCall, UnknownFormatError
from stepwell.inputs.logs.spans import calls_in_spans
from stepwell.inputs.logs.values import opens_json, values_of
from stepwell.inputs.rows import Rows
from stepwell.inputs.rows.jsonlines import TOO_BIG
from stepwell.inputs.rows.names import Names
from stepwell.inputs.rows.source import Numbered, Source, is_remark

Notice = Callable[[str], object]

_HEAD = 1 << 20  # characters, in which a log must show itself
_SIGN = re.compile(
    r'(?P<spans>"resourceSpans"\s*:|"context"\s*:\s*\{\s*"trace_id")'
    r'|"role"\s*:\s*"(system|developer|user|assistant)"|"type"\s*:\s*"(\w+_call|user\.message)"'
    r'|"step_id"\s*:|"trajectory"\s*:\s*\['
)
_WHOLE_LINE = re.compile(r'^\{".*\}$', re.MULTILINE)  # as after a warning, or a cut first line
_ROW = re.compile(r'"(tool|event)"\s*:\s*"')


class LogRows(Rows):
    """`by` is the column that names each row's run. A log with several has one, unasked."""

    def __init__(self, source: Source, expected: Collection[str], by: str | None) -> None:
        super().__init__(source, Names(expected), only_expected=True)
        self._columns = expected
        self.by = by

    def __iter__(self) -> Iterator[Numbered]:
        spans: dict[str, tuple[float | None, float]] = {}  # each run's start, and its latest time
        for call in read_calls(self.source, lambda _: None):
            start, latest = spans.get(call.run, (call.began, 0.0))
            row: dict[str, object] = {"event": "call"}
            if start is not None:
                row["t"] = latest = max(latest, round((call.began or start) - start, 6))
            spans[call.run] = start, latest
            for field in ("tool", "args", "result", "error", "turn"):
                if field in self._columns:
                    row[field] = getattr(call, field)
            yield call.line, row | ({self.by: call.run or "main"} if self.by else {})


def open_log(
    source: Source, expected: Collection[str], by: str | None, notice: Notice
) -> LogRows | None:
    """None if this is no agent's log, and then it is left to be read as rows."""
    runs = {call.run for call in read_calls(source, notice)}
    return LogRows(source, expected, by or ("run" if len(runs) > 1 else None)) if runs else None


def read_calls(source: Source, notice: Notice) -> Iterator[LoggedCall]:
    """A log's calls that have results, as they are read. What is no log has none."""
    if not (sign := _sign_of_a_log(source)):
        return
    skipped: dict[Problem, None] = {}
    log, values = Log(), partial(values_of, source, skipped.setdefault)
    call = None
    try:
        for call in calls_in_spans(values, log) if sign["spans"] else calls_in(values(), log):
            yield call
    except RecursionError:
        raise source.refuse(log.line, TOO_BIG) from None
    except UnknownFormatError as error:
        raise source.refuse(log.line, f"this format of log is not known: {error}") from None
    if call is None and (log.has_messages or sign["spans"]):
        raise source.refuse(1, "this log has no tool call with a result, in any known format")
    if call and (first := next(iter(skipped), None)):
        more = f", as are {len(skipped) - 1:,} more" if len(skipped) > 1 else ""
        notice(f"{first.at}: {first.message}; the line is left out{more}")


def _sign_of_a_log(source: Source) -> re.Match[str] | None:
    """It waits for no more of a pipe than what comes first, since a row there needs its answer."""
    head = ""
    for piece in source.preview():
        head += piece
        if len(head) >= _HEAD or (source.live and head.strip()):
            break
    first = next((line for line in head.split("\n") if not is_remark(line)), "")
    sign = _SIGN.search(head) if opens_json(first) or _WHOLE_LINE.search(head) else None
    # A row may have a message among its arguments, or a column named `role`.
    return None if sign is None or _ROW.search(head, 0, head.find("}", sign.end())) else sign
