"""Faults that no one row shows: a column that is never there, and times that are no seconds."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from shlex import quote

from stepwell.errors import closest, suggest
from stepwell.inputs.columns.dialect import TIME_NAMES, Renamer, time_name, time_unit
from stepwell.inputs.columns.lookalikes import Doubt, lookalike, steps
from stepwell.inputs.rows import Row
from stepwell.inputs.rows.names import Names
from stepwell.inputs.rows.times import UNIX_FROM, Stamp, Times, unix_seconds

SAMPLE = 200  # rows

_T = Names(["t"])
_YEAR_2100 = 4_102_444_800


class Survey:
    """With `judges_time` it checks more. `least_times` distinct times are required."""

    def __init__(self, renamer: Renamer, judges_time: bool, least_times: int) -> None:
        self.rows, self.line = 0, 1
        self._renamer, self._judges_time, self._least_times = renamer, judges_time, least_times
        self._columns: dict[str, list[tuple[str, str]]] = {}  # each value with its row's time
        self._times: dict[str, None] = {}
        self._latest = ""

    def see(self, line: int, raw: Row, renamed: Row) -> None:
        if not self.rows:
            self.line = line
        self.rows += 1
        if time := time_of(renamed):
            self._latest = time
            if len(self._times) < SAMPLE:
                self._times[time] = None
        for path, value in islice(_leaves(raw), SAMPLE if self.rows <= SAMPLE else 0):
            self._columns.setdefault(path, []).append((time, value))

    def doubts(self, knows_times: bool) -> Iterator[Doubt | None]:
        """`knows_times` says that an option or an earlier input has shown what `t` counts."""
        for field in sorted(self._renamer.unseen):
            column = self._renamer.columns[field]
            hint = suggest(column, self._columns)
            yield Doubt(f"--map {field}={column}: no row has '{column}'{hint}")
        if self._times and not knows_times:
            yield lookalike([*self._times, self._latest]) if self.rows > 1 else None
            if self._judges_time:
                yield from (self._far_off(), self._rival())
        if len(self._times) < min(self._least_times, self.rows):
            cause = "no row has a time"
            if self._times:
                cause = f"no time passes, as the only time is {self._latest}"
            advice = "add a column 't', or name yours with --map t=COLUMN"
            if best := max(self._clocks(), key=_merit, default=None):
                advice = f"if the time is in '{best[0]}', add --map {quote(f't={best[0]}')}"
            yield Doubt(f"{cause}, so no stall can be seen; {advice}")

    def _far_off(self) -> Doubt | None:
        """The size of a Unix time tells its unit only if the date that comes of it is likely."""
        with suppress(ValueError):
            time = Times().read(first := next(iter(self._times)))
            is_unix = not isinstance(time, Stamp) and time >= UNIX_FROM
            if is_unix and not UNIX_FROM <= unix_seconds(time) < _YEAR_2100:
                return Doubt(
                    f"'t' is {first}, which as a Unix time is not between 2001 and 2100; say "
                    "what it is with --time-format, such as ms, ns or %y%m%d%H%M%S"
                )
        return None

    def _rival(self) -> Doubt | None:
        for path, clock in self._clocks():
            if isinstance(clock[0], Stamp) or time_name(path.rpartition(".")[2]):
                times = [time for time, _ in self._columns[path]]
                if doubt := _outpaced(times, path, [*map(unix_seconds, clock)]):
                    return doubt
        return None

    def _clocks(self) -> Iterator[tuple[str, list[float]]]:
        """The spare columns that can be read as times."""
        for path, cells in self._columns.items():
            times = Times(time_unit(path))
            times.ask_order = lambda _: False
            with suppress(ValueError):
                if self._renamer.is_spare(path):
                    yield path, [times.read(value) for _, value in cells]


def time_of(row: Row) -> str:
    time = row["t"] if "t" in row else next((row[key] for key in row if _T.find(key)), None)
    return "" if time is None else str(time).strip()[:60]


def _outpaced(times: list[str], column: str, clock: list[float]) -> Doubt | None:
    """Whether another column's clock runs at under half or over twice the pace of `t`.

    A game's own seconds may do so, but they seldom go up by one at each row, as steps do.
    """
    with suppress(ValueError):
        gaps = zip(steps(clock), steps(map(float, times)), strict=True)
        # A run may start anew, and the longest gap may be a pause or a new day.
        pairs = sorted(pair for pair in gaps if pair[1] >= 0)[:-1]
        other, own = sum(gap for gap, _ in pairs), sum(gap for _, gap in pairs)
        goes_on = sum(gap < 0 for gap, _ in pairs) <= len(pairs) / 10  # unlike a row's duration
        if goes_on and float(times[0]) < UNIX_FROM and 0 < min(own, other) < abs(own - other) > 10:
            return Doubt(
                f"'t' goes up by 1 for each {other / own:.3g} s of '{column}', so it may count "
                f"steps; say which is meant, with --map {quote(f't={column}')} or --time-format s",
                other > own and {gap for _, gap in pairs} <= {0, 1},
            )
    return None


def _leaves(row: Row, prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in row.items():
        if isinstance(value, dict) and prefix.count(".") < 8:
            yield from _leaves(value, f"{prefix}{key}.")
        if value is not None:
            yield prefix + key, str(value)[:60]


def _merit(clock: tuple[str, list[float]]) -> tuple[bool, bool]:
    """The likeliest column has timestamps, or else a name like a time's."""
    path, (first, *_) = clock
    is_named = closest(path.rpartition(".")[2], TIME_NAMES) is not None
    return isinstance(first, Stamp) or first >= UNIX_FROM, is_named
