"""Rows in, steps out: a run and a clock for each `by` value, and wall time on a pipe."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import KW_ONLY, dataclass, field
from math import isfinite
from time import monotonic
from typing import TYPE_CHECKING, Any

from stepwell.errors import EventError, FileError, Position, Problem, StepError, closest
from stepwell.inputs.columns.dialect import Dialect
from stepwell.inputs.input import Arrival, Input
from stepwell.inputs.rows import BadRow, Row, Rows
from stepwell.inputs.rows.events import EventReader, RowLayout
from stepwell.inputs.rows.times import Times
from stepwell.language.values import show
from stepwell.replay.pipe import arrivals
from stepwell.replay.standstill import TOO_MANY_UNTIMED, Standstill
from stepwell.replay.track import Track, key_of
from stepwell.replay.updates import Moment, Update
from stepwell.replay.wall_clock import WallClock
from stepwell.runtime.clock import ManualClock
from stepwell.runtime.step import Step

if TYPE_CHECKING:
    from stepwell import Machine
    from stepwell.store import Store

Playable = str | os.PathLike[str] | Iterable[Row]

_ROWS_BETWEEN_UPDATES = 500


@dataclass(eq=False)
class Replay:
    """Plays one input to a machine. docs/input.md has the rules."""

    machine: Machine
    _: KW_ONLY
    by: str | None = None
    keep_going: bool = False
    event: str | None = None  # of the rows that name none
    dialect: Dialect = field(default_factory=Dialect)
    adapt: Callable[[Row], Row] | None = None  # rewrites each row first
    plugins: Callable[[], Any] = tuple  # makes each run's
    on_start: Callable[[Track], object] | None = None  # gets each track before its first row
    on_notice: Callable[[str], object] = lambda _: None
    store: Store | None = None
    may_wait: Callable[[Update], bool] | None = None  # lets rows share a commit; see `Commits`
    heartbeat: float | None = None  # an idle pipe gives an update every so many seconds
    moments: bool = False  # fills `Update.moments`
    explain: bool = False
    only_news: bool = False
    """Most rows that emit nothing give no update, if a file has one run and there is no store."""

    def __post_init__(self) -> None:
        self.tracks: dict[str | None, Track] = {}
        self.rows: Rows | None = None
        self.live = False
        self.commits = None
        self._wall = WallClock(self.heartbeat)
        if self.store:
            from stepwell.replay.commits import Commits

            self.commits = Commits(self.store, self._wall, self.may_wait)
        self._has_named_ignored = False
        self._moments: list[Moment] = []  # since the last update
        self._input: Input | None = None
        self._standstills: dict[Track, Standstill] = defaultdict(Standstill)
        self._times = Times()
        self._reader: EventReader | None = None

    def play(self, source: Playable) -> Iterator[Update]:
        """Play a file, standard input ("-") or rows. Each update comes before the next row."""
        updates = self._updates(source)
        return self.commits.stored(updates) if self.commits else updates

    def _updates(self, source: Playable) -> Iterator[Update]:
        if not isinstance(source, str | os.PathLike):
            yield from self._first_starts()
            yield from self._play(enumerate(source, 1))
            return
        chart, is_stored = self.machine.chart, self.store is not None
        opened = Input(source, chart, self.by, self.dialect, self.on_notice, is_stored)
        with opened.rows as rows:
            self._input, self._times, self.by = opened, opened.times, opened.by
            self.rows, self.live = rows, rows.source.live
            yield from self._first_starts()
            knows_times = any(track.last is not None for track in self.tracks.values())
            arrived = arrivals(rows, self._wall) if self.live else rows
            yield from self._play(opened.renamed(arrived, knows_times))
            for track, standstill in self._standstills.items():
                if (doubt := standstill.doubt(track)) and doubt.is_strong:
                    raise rows.source.refuse(standstill.line, doubt.text)

    def doubt(self, track: Track) -> str:
        """Why a played run may have missed a stall, for a host that `needs_time`."""
        if not track.rows:
            return "there were no rows to judge"
        doubt = self._standstills[track].doubt(track)
        return doubt.text if doubt else self._input.doubt if self._input else ""

    def reload(self, machine: Machine) -> None:
        """Move every run to an edited machine, or, if one cannot be moved, none."""
        moved: list[Track] = []
        try:
            for track in self.tracks.values():
                track.run.reload(machine)
                moved.append(track)
        except Exception:
            for track in moved:
                track.run.reload(self.machine)
            raise
        self.machine, self._reader = machine, None
        for track in moved:
            self._wall.watch(track)

    def _play(self, rows: Iterable[Arrival]) -> Iterator[Update]:
        skips = self.only_news and not (self.live or self.store or self.by)
        for line, row in rows:
            if row is None:
                yield from self._while_idle()
                continue
            track = self.tracks.get(None)
            try:
                row, reader, layout = self._prepare(row)
                if track is None:
                    key, label = self._key(row, layout)
                    if key not in self.tracks:
                        yield self._start(key, label)
                        self._wall.watch(self.tracks[key])
                    track = self.tracks[key]
                event, data = reader.event(row, layout)
                time, place, last = row[layout.t] if layout.t else None, None, track.last
                if time is not None and time != "":
                    place = self._place(track, time, layout.t in reader.comma_columns)
                elif row_time := self.dialect.row_time:
                    place = track.run.now + row_time * bool(track.rows), track.origin
                elif self.live and not track.is_timed:
                    track.last = None  # A run that was stored with a `t` goes over to wall time.
                    yield from self._fire_timers(track)
                step = self._send(track, place, event, data)
                if track.last == last and self.dialect.needs_time:
                    self._stand_still(track, line, place is None)
            except (BadRow, EventError, StepError) as error:
                yield self._failure(track, line, error)
            else:
                # The first row is news, as it sets the clock.
                if not skips or step.emitted or track.rows == 1 or not line % _ROWS_BETWEEN_UPDATES:
                    yield Update("row", track, step, line, self._taken())

    def _stand_still(self, track: Track, line: int, lacks_time: bool) -> None:
        if self.live and not track.is_timed:
            return
        standstill = self._standstills[track]
        standstill.see(track, line, lacks_time)
        is_time_to_warn = self.live and lacks_time and standstill.rows == TOO_MANY_UNTIMED
        if is_time_to_warn and (doubt := standstill.doubt(track)):
            self.on_notice(doubt.text)  # The pipe may never end.

    def _first_starts(self) -> list[Update]:
        """Start the one run, or resume all that are stored. Wall time counts from after that."""
        stored = self.store._keys(by_id=self.by is not None) if self.store else []
        updates = [self._start(None)] if self.by is None else [*map(self._start, stored)]
        self._wall.move_to(monotonic())
        for track in self.tracks.values():
            self._wall.watch(track)
        return updates

    def _start(self, key: str | None, label: object = None) -> Update:
        record = self.store and self.store._load(key or "")
        clock = ManualClock(record.now if record else 0.0)
        options: dict[str, Any] = {"plugins": self.plugins(), "explain": self.explain}
        if self.store and record:
            run = self.store._restore(record, self.machine, clock=clock, **options)
            track, step = Track.resuming(key, run, clock, record), Step(record.now, None, {}, [])
        else:
            run = self.machine.start(clock, **options)
            track, step = Track(key, run, clock, label=label), run.start_step
            self._save(track, step)
        if self.moments:
            self._moments.append(Moment(step, run.states))
            run.on_step(lambda step: self._moments.append(Moment(step, run.states)))
        self.tracks[key] = track
        if self.commits:
            self.commits.follow(track, step)
        if self.on_start:
            self.on_start(track)
        return Update("start", track, step, 0, self._taken())

    def _taken(self) -> list[Moment]:
        moments, self._moments = self._moments, []
        return moments

    def _prepare(self, row: Row | BadRow) -> tuple[Row, EventReader, RowLayout]:
        if isinstance(row, BadRow):
            raise row
        if self.adapt:
            try:
                row = self.adapt(row)
            except ValueError as error:
                raise BadRow(str(error)) from error
        reader = self._reader
        if reader is None:
            events = self.machine.chart.events
            header = self._input.header() if self._input else None
            reader = EventReader(events, default=self.event, by=self.by, header=header)
            self._reader = reader
            if header and not self.adapt:
                self._mention(reader, reader.ignored(header.columns))
        layout = reader.layout(row)
        if layout.ignored:
            self._mention(reader, layout.ignored)
        return row, reader, layout

    def _mention(self, reader: EventReader, ignored: list[str]) -> None:
        if ignored and not self._has_named_ignored:
            self.on_notice(reader.describe_ignored(ignored))
            self._has_named_ignored = True

    def _key(self, row: Row, layout: RowLayout) -> tuple[str, object]:
        value = row[layout.by] if layout.by else None
        if value is None or value == "":
            near = closest(self.by or "", layout.ignored)
            hint = f"; did you mean --by {near}?" if near else ""
            raise BadRow(f"this row has no '{self.by}' to tell its run by{hint}")
        if not (isinstance(value, str | int) or (isinstance(value, float) and isfinite(value))):
            raise BadRow(f"'{self.by}' must be text or a number, not {show(value)}")
        key = key_of(value)
        return key, key if isinstance(value, str) else value

    def _place(self, track: Track, time: object, decimal_comma: bool) -> tuple[float, float | None]:
        try:
            return track.place(self._times.read(time, decimal_comma))
        except BadRow as error:
            if column := self._input and self._input.renamer.columns.get("t"):
                advice = f"'t' is the column '{column}'; --map t=COLUMN picks another"
                raise BadRow(f"{error} ({advice})") from None
            raise

    def _send(
        self, track: Track, place: tuple[float, float | None] | None, event: str | None, data: Row
    ) -> Step:
        run, clock = track.run, track.clock
        before, (last, origin) = clock(), place or (None, None)
        if last is not None:
            clock.set(last)
        elif self.live and not track.is_timed:
            clock.set(self._wall.time_of(track))
        try:
            step = run.poll() if event is None else run.send(event, **data)
        except EventError:
            clock.set(before)
            raise
        except StepError:
            track.reach(last, origin)
            self._save(track, None, (run.now, None, {}))  # The timers before the failed step stand.
            raise
        track.reach(last, origin)
        track.rows += 1
        if self.store:
            self._save(track, step, (step.t, event, data))
        if self.live:
            self._wall.watch(track)
        return step

    def _while_idle(self) -> Iterator[Update]:
        for track in self._wall.woken():
            yield from self._fire_timers(track)
        if self._wall.beat():
            yield Update("idle")

    def _fire_timers(self, track: Track) -> Iterator[Update]:
        run, now = track.run, self._wall.time_of(track)
        while (due := run.next_due) is not None and due <= now:
            track.clock.set(due)
            try:
                step = run.poll()
                update = Update("timer", track, step, 0, self._taken())
            except StepError as error:
                update = self._failure(track, 0, error)
            self._save(track, update.step, (run.now, None, {}))
            yield update
        self._wall.watch(track)

    def _save(
        self, track: Track, step: Step | None, *journal: tuple[float, str | None, Row]
    ) -> None:
        if self.commits:
            self.commits.add(track, step, *journal)

    def _failure(self, track: Track | None, line: int, error: Exception) -> Update:
        cause = error
        if isinstance(error, StepError):
            error = BadRow(f"{error.message} (at {error.at})" if error.at else error.message)
        if self.rows and line:
            problem = self.rows.problem(line, error)
        else:  # Rows from Python, or a timer on an idle pipe.
            problem = Problem(str(error), Position("<rows>", line) if line else None)
        if not self.keep_going:
            raise FileError(problem) from None
        return Update("error", track, None, line, self._taken(), problem, cause)
