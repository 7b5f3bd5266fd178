"""Recordings, and the history of what a machine does with one."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from glob import glob
from itertools import islice
from pathlib import Path
from typing import Any, Literal, NamedTuple

from stepwell.errors import FileError, Problem
from stepwell.inputs.columns.dialect import Dialect
from stepwell.inputs.rows import Row
from stepwell.inputs.rows.times import UNIX_FROM, Stamp, unix_seconds
from stepwell.replay import Replay, Totals, Track, Update
from stepwell.runtime.machine import Machine
from stepwell.runtime.step import Emit
from stepwell.tuning.scoring.labels import Fault, faults_of

_RECORDING = re.compile(r".*\.(csv|tsv|json|jsonl|ndjson|traj)(\.gz)?", re.IGNORECASE)
HELD_OUT_EVERY = 3


@dataclass(frozen=True)
class Feed:
    """How rows become events. `adapter` makes a function that rewrites each row of one replay."""

    by: str | None = None
    event: str | None = None
    dialect: Dialect = field(default_factory=Dialect)
    adapter: Callable[[Machine], Callable[[Row], Row]] | None = None

    def replay(self, machine: Machine, **options: Any) -> Replay:
        adapt = self.adapter(machine) if self.adapter else None
        options |= {"by": self.by, "event": self.event, "dialect": self.dialect, "adapt": adapt}
        return Replay(machine, **options)

    def play(self, machine: Machine, path: Path, **options: Any) -> Iterator[Update]:
        return self.replay(machine, **options).play(path)

    def notices(self, machine: Machine, path: Path) -> list[str]:
        """What `run` would say of a recording's first row, such as that a column is ignored."""
        found: list[str] = []
        list(islice(self.play(machine, path, on_notice=found.append), 2))
        return found


@dataclass(frozen=True)
class Recording:
    """`faults` is None without labels. `share` splits the runs of one file for a hold-out."""

    path: Path
    faults: tuple[Fault, ...] | None = None
    share: Literal["all", "most", "rest"] = "all"

    def __str__(self) -> str:
        part = {"all": "", "most": "two runs in three of ", "rest": "every third run of "}
        return f"{part[self.share]}{self.path}"

    def includes(self, number: int) -> bool:
        """Whether the share has this run, counted from 1."""
        return self.share == "all" or (number % HELD_OUT_EVERY == 0) == (self.share == "rest")


def find_recordings(
    names: Iterable[str], by: str | None, time_format: str | None
) -> list[Recording]:
    return [Recording(path, faults_of(path, by, time_format)) for path in find_files(names)]


def find_files(names: Iterable[str], in_folders: str = "[!.]*") -> list[Path]:
    """Files, folders and patterns. Labels that a pattern picks up are no recordings."""
    paths = {path.resolve(): path for name in names for path in _files(name, in_folders)}
    found = [path for path in paths.values() if ".labels." not in path.name]
    if paths and not found:
        raise FileError(Problem("these are labels; name the recordings that lie beside them"))
    return found


def _files(name: str, in_folders: str) -> list[Path]:
    if os.path.isfile(name):  # noqa: PTH113 (unlike Path.is_file, it never raises)
        return [Path(name)]
    if os.path.isdir(name):  # noqa: PTH112
        files = [path for path in Path(name).glob(in_folders) if _RECORDING.fullmatch(path.name)]
        cause = f"the folder '{name}' has no CSV, JSON or JSON Lines file"
    elif name == "-" or os.path.exists(name):  # noqa: PTH110
        files, cause = [], "a recording is read more than once, so it must be a file and no pipe"
    else:  # Windows' shells leave patterns to the program.
        files, cause = list(map(Path, glob(name))), f"there is no recording '{name}'"  # noqa: PTH207
    if not files:
        raise FileError(Problem(cause))
    return sorted(files, key=_in_natural_order)


def _in_natural_order(path: Path) -> tuple[list[str | int], Path]:
    """run2 comes before run10."""
    pieces = re.split(r"([0-9]+)", str(path))
    return [int(piece) if n % 2 else piece for n, piece in enumerate(pieces)], path


class LoggedStep(NamedTuple):
    """A step that changed the states or emitted something. `row` counts from 1; 0 is the start."""

    t: float
    row: int
    line: int
    states: list[str]
    emitted: list[Emit]


@dataclass
class RunHistory:
    """One run. If no time passes in its recording, positions are row numbers and not seconds."""

    key: str | None
    changes: list[LoggedStep] = field(default_factory=list)
    seconds: float = 0.0
    rows: int = 0
    is_timed: bool = False
    faults: list[tuple[float, float]] = field(default_factory=list)
    totals: Totals = field(default_factory=Totals)
    events: set[str | None] = field(default_factory=set)  # that its rows sent

    @property
    def length(self) -> float:
        return self.seconds if self.is_timed else self.rows

    @property
    def time_in(self) -> dict[str, float]:
        spent = self.totals.seconds_in if self.is_timed else self.totals.rows_in
        return {state: spent[state] for state in self.totals.visits}

    def emits(self) -> Iterator[tuple[float, Emit]]:
        for change in self.changes:
            yield from ((e.t if self.is_timed else change.row, e) for e in change.emitted)

    def stays(self) -> Iterator[tuple[str, float, float]]:
        """Each stay in a leaf, with its start and end. A row counts for the state it leads to."""
        since: dict[str, float] = {}
        for change in self.changes:
            now = change.t if self.is_timed else max(change.row - 1, 0)
            for state in [state for state in since if state not in change.states]:
                yield state, since.pop(state), now
            since = {state: since.get(state, now) for state in change.states}
        yield from ((state, start, self.length) for state, start in since.items())


def replay(
    machine: Machine, recording: Recording, feed: Feed, with_states: bool = True
) -> list[RunHistory]:
    """A history for each run. It is faster without states. Raises FileError for a bad row."""
    histories: dict[Track, RunHistory] = {}
    for update in feed.play(machine, recording.path, moments=with_states):
        track = update.track
        if track is None:
            continue
        if update.kind == "start":
            histories[track] = RunHistory(track.key)
        if with_states:
            histories[track].totals.add(update)
            histories[track].events.add(update.step.event if update.step else None)
            changes = histories[track].changes
            for step, states in update.moments:
                if step.emitted or not changes or states != changes[-1].states:
                    changes.append(
                        LoggedStep(step.t, track.rows, update.line, states, step.emitted)
                    )
        elif update.step and update.step.emitted:
            change = LoggedStep(update.step.t, track.rows, update.line, [], update.step.emitted)
            histories[track].changes.append(change)
    is_timed = any(track.run.now for track in histories)
    for track, history in histories.items():
        history.seconds, history.rows, history.is_timed = track.run.now, track.rows, is_timed
    _place_faults(recording, histories)
    return [each for n, each in enumerate(histories.values(), 1) if recording.includes(n)]


def _place_faults(recording: Recording, histories: dict[Track, RunHistory]) -> None:
    tracks = {track.key: track for track in histories}
    for fault in recording.faults or ():
        if fault.run not in tracks:
            raise FileError(Problem(f"{recording.path} has no run '{fault.run}'", fault.at))
        track = tracks[fault.run]
        start, end = (_run_time(time, track.origin) for time in (fault.start, fault.end))
        if start > histories[track].length or end < 0:
            message = f"this fault lies outside {recording.path}; use the clock of its `t`"
            raise FileError(Problem(message, fault.at))
        histories[track].faults.append((start, end))


def _run_time(time: float, origin: float | None) -> float:
    if origin is None or not (isinstance(time, Stamp) or time >= UNIX_FROM):
        return time
    return round((time if isinstance(time, Stamp) else unix_seconds(time)) - origin, 6)
