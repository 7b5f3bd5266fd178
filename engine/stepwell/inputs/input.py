"""One input's rows as a machine is to get them: renamed, and surveyed.

A file is surveyed before its first row is played, and a pipe as its rows come.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from os import PathLike
from typing import TYPE_CHECKING

from stepwell.errors import FileError
from stepwell.inputs.columns.dialect import Dialect, Renamer
from stepwell.inputs.columns.ignored import IgnoredColumns
from stepwell.inputs.columns.lookalikes import Doubt
from stepwell.inputs.columns.survey import SAMPLE, Survey, time_of
from stepwell.inputs.logs import open_log
from stepwell.inputs.rows import BadRow, Row, Rows
from stepwell.inputs.rows.events import expected_columns
from stepwell.inputs.rows.names import Names
from stepwell.inputs.rows.source import Source
from stepwell.inputs.rows.times import Times, date_order

if TYPE_CHECKING:
    from stepwell.inputs.rows.table import Header
    from stepwell.language.chart import Chart

Arrival = tuple[int, Row | BadRow | None]
"""A row with its line, or None while a pipe is idle."""


class Input:
    """An input that `is_stored` is one of several, so little can be told from it alone.

    `doubt` says why its times may not be seconds, though they are read as that.
    """

    def __init__(
        self,
        path: str | PathLike[str],
        chart: Chart,
        by: str | None,
        dialect: Dialect,
        notice: Callable[[str], object],
        is_stored: bool,
    ) -> None:
        source, expected = Source(path), expected_columns(chart.events, by)
        takes_logs = "call" in (chart.events or ()) and "tool" in expected
        may_be_log = takes_logs and not dialect.maps("tool")
        log = open_log(source, expected, by, notice) if may_be_log else None
        if log:
            by, dialect = log.by, Dialect()
            expected = expected_columns(chart.events, by)
        self.by, self.times, self.doubt, self._notice = by, Times(dialect.time_format), "", notice
        self.renamer = Renamer(dialect, chart, expected, self.times)
        known = Names([*expected, *self.renamer.sources()])
        self.rows = log or Rows(source, known, only_expected=chart.events is not None)
        self._knows_times = False
        self._ignored = IgnoredColumns(expected, self.renamer.columns)
        least_times = 0 if source.live or not dialect.needs_time else 1 if is_stored else 2
        self._survey = Survey(self.renamer, dialect.needs_time, least_times)
        if not source.live:
            # A store would keep a guessed date, and count the next input's from it.
            on_guess, times = None if is_stored else notice, (time_of(r) for *_, r in self._ahead())
            self.times.ask_order = lambda date: date_order(date, times, on_guess)

    def header(self) -> Header | None:
        return self.rows.header and self.renamer.header(self.rows.header)

    def renamed(self, arrivals: Iterable[Arrival], knows_times: bool) -> Iterable[Arrival]:
        """`knows_times` says that earlier inputs have shown what the numbers in `t` are."""
        self._knows_times = knows_times
        if self.rows.source.live:
            return self._as_they_come(arrivals)
        for line, row, renamed in self._ahead():
            if self._see(line, row, renamed) % SAMPLE == 0 and not self._doubt():
                break
        self._judge()
        return self._as_they_come(arrivals) if self.renamer.may_rename else arrivals

    def _as_they_come(self, arrivals: Iterable[Arrival]) -> Iterator[Arrival]:
        live = self.rows.source.live
        for line, row in arrivals:
            if type(row) is not dict:
                yield line, row
                continue
            renamed = self.renamer.rename(row, self.rows.header is not None)
            if live and self._see(line, row, renamed) in (SAMPLE // 10, SAMPLE):
                self._tell(self._doubt())  # The pipe may never end.
            yield line, renamed
        if live:
            self._judge()

    def _ahead(self) -> Iterator[tuple[int, Row, Row]]:
        with suppress(FileError):  # Playing will meet the same fault, after the rows before it.
            for line, row in self.rows:
                if isinstance(row, dict):
                    yield line, row, self.renamer.rename(row, self.rows.header is not None)

    def _see(self, line: int, raw: Row, renamed: Row) -> int:
        self._survey.see(line, raw, renamed)
        self._ignored.see(renamed)
        return self._survey.rows

    def _doubt(self) -> Doubt | None:
        self.header()  # A column may be there, and empty.
        knows_times = self._knows_times or bool(self.times.form)
        doubts = [*self._survey.doubts(knows_times), self._ignored.doubt()]
        return max(filter(None, doubts), key=lambda doubt: doubt.is_strong, default=None)

    def _judge(self) -> None:
        doubt = self._doubt() if self._survey.rows else None
        if doubt and doubt.is_strong:
            raise self.rows.source.refuse(self._survey.line, doubt.text)
        self._tell(doubt)

    def _tell(self, doubt: Doubt | None) -> None:
        if doubt and not self.doubt:
            self._notice(doubt.text)
        self.doubt = doubt.text if doubt else ""
