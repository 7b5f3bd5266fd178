"""How an input names its columns and writes its times, where that is not the usual way."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from stepwell.errors import FileError, Problem, suggest
from stepwell.inputs.rows import Row, cells
from stepwell.inputs.rows.names import Names, fold
from stepwell.inputs.rows.times import UNITS, Times

if TYPE_CHECKING:
    from stepwell.inputs.rows.table import Header
    from stepwell.language.chart import Chart

TIME_NAMES = (
    "t", "timestamp", "@timestamp", "ts", "datetime", "time", "asctime", "unixtime", "epochtime",
    "walltime", "eventtime", "createdat", "elapsed", "elapsedtime", "seconds", "date",
)  # fmt: skip
"""The usual names of a time column, folded. Of several, the first is taken."""

_SUFFIX = re.compile(  # Each group is named for a unit.
    r"(?:[\W_]+|(?<=[a-z])(?=[A-Z][a-z]))(?i:s|secs?|seconds|utc|iso|(?P<h>h|hrs|hours)"
    r"|(?P<min>mins?|minutes)|(?P<ms>ms|msec|milli(?:second)?s)|(?P<us>us|usec|micro(?:second)?s)"
    r"|(?P<ns>ns|nsec|nano(?:second)?s))\W*$"
)
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d")


@dataclass(frozen=True)
class Dialect:
    """`columns` has the pairs of `--map`, and `time_format` is the `form` of `Times`.

    A machine's host may add that a file must have a time, or the `row_time` that a row without one
    counts as; and which fields are `codes`: values that are only ever compared, so that `3,10` in
    one is a position and not 3.1.
    """

    columns: tuple[tuple[str, str], ...] = ()
    time_format: str | None = None
    needs_time: bool = False
    row_time: float | None = None
    codes: tuple[str, ...] = ()

    @classmethod
    def of(cls, maps: Iterable[str] | None, time_format: str | None) -> Dialect:
        """From the text of the options."""
        columns = []
        for text in maps or ():
            field, equals, column = text.partition("=")
            if not (equals and field.strip()):
                raise _refusal(f"--map takes FIELD=COLUMN, such as t=when, not '{text}'")
            columns.append((field.strip(), column.strip()))
        if time_format and time_format not in UNITS and "%" not in time_format:
            wanted = f"{', '.join(UNITS)} or a pattern such as %Y%m%d%H%M%S"
            raise _refusal(f"--time-format takes {wanted}, not '{time_format}'")
        return cls(tuple(columns), time_format)

    def maps(self, name: str) -> bool:
        return any(fold(field) == name for field, _ in self.columns)


class _Plan(NamedTuple):
    """What becomes of the rows that have the same columns."""

    kept: list[str]
    found: list[tuple[str, str, list[str]]]  # a field, its column, and the path below that
    date: str | None  # the column that has the day for times of day


class Renamer:
    """Gives one input's rows the names that a machine expects.

    `unseen` has the fields whose column no row has had yet. If the name of the time's column
    shows a unit, `times` is told.
    """

    def __init__(self, dialect: Dialect, chart: Chart, expected: list[str], times: Times) -> None:
        self._expected, self._times = Names(expected), times
        self._takes_all = chart.events is None
        self.columns: dict[str, str] = {}
        for spelling, column in dialect.columns:
            field = self._expected.find(spelling) or spelling
            if field not in expected and not self._takes_all:
                raise _refusal(f"--map: there is no field '{field}'{suggest(field, expected)}")
            if field in self.columns:
                raise _refusal(f"--map: '{field}' is given twice")
            self.columns[field] = column
        self.unseen = {field for field, column in self.columns.items() if column}
        self._plans = lru_cache(maxsize=256)(self._plan)
        self._time_in = lru_cache(maxsize=256)(self._usual_time)
        self._seeks_time = "t" not in self.columns
        self._chart, self._codes = chart, dialect.codes
        times.form = times.form or time_unit(self.columns.get("t", ""))

    @property
    def may_rename(self) -> bool:
        return self._seeks_time or bool(self.columns)

    def sources(self) -> list[str]:
        """The names that the input may have for the mapped fields."""
        columns = filter(None, self.columns.values())
        return [name for column in columns for name in (column, column.partition(".")[0])]

    def is_spare(self, column: str) -> bool:
        """Whether a column is neither a field nor mapped to one."""
        return not self._expected.find(column) and column not in self.columns.values()

    def header(self, header: Header) -> Header:
        """A table's header, as it is for the renamed rows."""
        kept, found, _ = self._plans(tuple(header.columns))
        self.unseen -= {field for field, _, path in found if not path}
        marks = {column: header.marks[column] for column in kept}
        marks |= {field: "." if path else header.marks[column] for field, column, path in found}
        marks |= {column: "." for column in marks if self._expected.find(column) in self._codes}
        return header._replace(columns=list(marks), marks=marks)

    def rename(self, row: Row, is_table: bool) -> Row:
        if self._seeks_time:
            self._seek_time(row)
        if not self.columns:
            return row
        kept, found, date = self._plans(tuple(row))
        renamed = {column: row[column] for column in kept}
        for field, column, path in found:
            try:
                renamed[field] = _below(row[column], path, is_table) if path else row[column]
                self.unseen.discard(field)
            except (LookupError, TypeError, ValueError):
                continue
        if date and _TIME_OF_DAY.match(str(renamed.get("t"))):
            renamed["t"] = f"{row[date]} {renamed['t']}"
        return renamed

    def _plan(self, columns: tuple[str, ...]) -> _Plan:
        names, found = Names(columns), []
        for field, wanted in self.columns.items():
            steps = wanted.split(".") if wanted else []
            for length in range(len(steps), 0, -1):  # A column's own name may have dots.
                if column := names.find(".".join(steps[:length])):
                    found.append((field, column, steps[length:]))
                    break
        taken = {column for _, column, _ in found}
        date = names.find("date") if self.columns.get("t") and self.is_spare("date") else None
        taken.update([date] if date else [])
        fields = Names(self.columns)

        def stays(column: str) -> bool:
            known = self._expected.find(column)
            if (known or fields.find(column)) in self.columns:
                return False
            return column not in taken or (known != "event" and bool(known or self._takes_all))

        return _Plan(list(filter(stays, columns)), found, date)

    def _seek_time(self, row: Row) -> None:
        column = self._time_in(tuple(row))
        if column == "t":
            self._seeks_time = False
        elif column and re.search(r"\d", str(row[column])):
            self._seeks_time, self.columns["t"] = False, column
            self._plans.cache_clear()
            self._times.form = self._times.form or time_unit(column)

    def _usual_time(self, columns: tuple[str, ...]) -> str | None:
        """A machine that never looks at the time has no use for another name of it."""
        if any(self._expected.find(column) == "t" for column in columns):
            return "t"
        ranked = [(TIME_NAMES.index(name), c) for c in columns if (name := time_name(c))]
        if not (ranked and _minds_time(self._chart)):
            return None
        used = Names([*self._expected.known, *self.sources(), *_fields_read(self._chart)])
        return next((column for _, column in sorted(ranked) if not used.find(column)), None)


def time_name(column: str) -> str | None:
    """Which of the usual names a column has."""
    return name if (name := fold(_SUFFIX.sub("", column))) in TIME_NAMES else None


def time_unit(column: str) -> str | None:
    suffix = _SUFFIX.search(f"_{column}")
    return suffix.lastgroup if suffix else None


def _below(value: Any, path: list[str], as_cell: bool) -> Any:
    value = cells.read_json(value)
    for step in path:
        value = value[int(step) if isinstance(value, list) else step]
    if as_cell and not isinstance(value, str):
        return "" if value is None else json.dumps(value)
    return value


def _minds_time(chart: Chart) -> bool:
    return any(
        any(state.timers for state in member.states)
        or any(transition.hold for transition in member.transitions)
        or any(term.op in ("now", "elapsed") for *_, code in member.code() for term in code.walk())
        for _, member in chart.family()
    )


def _fields_read(chart: Chart) -> list[str]:
    return [term.value for *_, code in chart.code() for term in code.walk() if term.op == "field"]


def _refusal(message: str) -> FileError:
    return FileError(Problem(message))
