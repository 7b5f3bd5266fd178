"""The faults that a recording is known to hold, and how a machine's alarms measure up to them."""

from __future__ import annotations

import json
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from stepwell.errors import FileError, Position, Problem, Problems
from stepwell.inputs.rows import BadRow, Row, open_rows
from stepwell.inputs.rows.names import fold
from stepwell.inputs.rows.table import Header
from stepwell.inputs.rows.times import Times
from stepwell.replay.track import key_of

FIGURES = (
    "faults", "caught", "missed", "false_alarms", "false_alarms_per_hour", "delay", "worst_delay",
)  # fmt: skip


class Fault(NamedTuple):
    """`start` and `end` are on the recording's own clock, or row numbers if it has none."""

    start: float
    end: float
    run: str | None
    at: Position


def faults_of(recording: Path, by: str | None, time_format: str | None) -> tuple[Fault, ...] | None:
    """From the labels beside a recording, or None if there are none."""
    unpacked = Path(recording.name.removesuffix(".gz"))
    names = [
        f"{stem}.labels{suffix}{packing}"
        for stem in (recording.name, unpacked.name, unpacked.stem)
        for suffix in (".json", ".jsonl", ".csv")
        for packing in ("", ".gz")
    ]
    labels = next((path for name in names if (path := recording.parent / name).is_file()), None)
    return tuple(_read_faults(labels, by, Times(time_format))) if labels else None


def _read_faults(path: Path, by: str | None, times: Times) -> list[Fault]:
    """Rows with `start` and `end`, in any format that a recording can have."""
    with suppress(OSError, ValueError, RecursionError):
        if not (content := path.read_bytes()).strip():
            message = "this file is empty; write [] in it if the recording has no faults"
            raise FileError(Problem(message, Position(str(path))))
        document = json.loads(content)
        if isinstance(document, dict) and document.get("faults") == []:
            return []  # with no row in the list, the reader would take the whole object for one
    faults, problems = [], Problems()
    with open_rows(path, ["start", "end", *([by] if by else [])]) as rows:
        for line, row in rows:
            try:
                if isinstance(row, BadRow):
                    raise row
                has_comma = _has_decimal_commas(rows.header)
                start, end = (_time(row, key, times, has_comma) for key in ("start", "end"))
                if end < start:
                    raise BadRow("this fault ends before it starts")
                key = key_of(_cell(row, by)) if by else None
                faults.append(Fault(start, end, key, Position(rows.source.name, line)))
            except BadRow as error:
                problems.found.append(rows.problem(line, error))
    problems.raise_any()
    return faults


def _has_decimal_commas(header: Header | None) -> bool:
    if header is None:
        return False
    times = [column for column in header.columns if fold(column) in ("start", "end")]
    return not header.comma_columns(times).isdisjoint(times)


def _cell(row: Row, column: str) -> Any:
    value = next((value for key, value in row.items() if fold(key) == fold(column)), None)
    if value is None or value == "":
        raise BadRow(f"this fault has no '{column}'")
    return value


def _time(row: Row, column: str, times: Times, decimal_comma: bool) -> float:
    value = _cell(row, column)
    try:
        return times.read(value, decimal_comma)
    except BadRow as error:
        raise BadRow(str(error).replace("'t'", f"'{column}'", 1)) from None


@dataclass
class AlarmTally:
    """Counts that add up over runs. `healthy` is the seconds in which an alarm is false."""

    faults: int = 0
    delays: list[float] = field(default_factory=list)
    false_alarms: int = 0
    healthy: float = 0.0

    def add(self, other: AlarmTally) -> None:
        self.faults += other.faults
        self.delays += other.delays
        self.false_alarms += other.false_alarms
        self.healthy += other.healthy

    def figures(self) -> dict[str, Any]:
        values = (
            self.faults,
            len(self.delays),
            self.faults - len(self.delays),
            self.false_alarms,
            self.false_alarms * 3600 / self.healthy if self.healthy else None,
            median(self.delays) if self.delays else None,
            max(self.delays, default=None),
        )
        return dict(zip(FIGURES, values, strict=True))


def tally(
    alarms: Sequence[float], faults: Sequence[tuple[float, float]], grace: float, seconds: float
) -> AlarmTally:
    """An alarm during a fault catches it. One in the `grace` after it counts for nothing.

    Every other alarm is false, even right after another, or an endless alarm would count as one.
    """
    delays, excused, excused_until = [], 0.0, 0.0
    false, judged = 0, 0  # the alarms before the index `judged` are counted, or excused
    for start, end in sorted(faults):
        first = bisect_left(alarms, start)
        if first < len(alarms) and alarms[first] <= end:
            delays.append(round(alarms[first] - start, 6))
        excused += max(0.0, min(end + grace, seconds) - max(start, excused_until))
        excused_until = max(excused_until, end + grace)
        false += max(0, first - judged)
        judged = max(judged, bisect_right(alarms, end + grace))
    return AlarmTally(len(faults), delays, false + len(alarms) - judged, seconds - excused)
