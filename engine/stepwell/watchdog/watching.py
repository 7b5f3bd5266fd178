"""A trace under the watchdog: rows in, and the lines of `watch --json` out."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any

from stepwell.errors import StepwellError
from stepwell.files import stamps_of
from stepwell.inputs.columns.dialect import Dialect
from stepwell.plugins.watchdog.constants import Constants
from stepwell.replay import Replay, Track, Update
from stepwell.watchdog.needs import fit, warn_of_idle_settings
from stepwell.watchdog.profile_saver import LOCK_WAIT, ProfileSaver
from stepwell.watchdog.session import Session
from stepwell.watchdog.traces import Sorter, trace_dialect

if TYPE_CHECKING:
    from stepwell import Emit, Machine, Step
    from stepwell.inputs.rows import Row
    from stepwell.store import Store

Line = dict[str, Any]  # as `watch --json` prints it

_HEARTBEAT = 0.25
_UNPRINTED = ("stay", "notice")
_SHIPPED = "stepwell.plugins."


class Watching:
    """With `reload`, which lists the tuning files, edits apply as they are saved."""

    def __init__(
        self,
        machine: Machine,
        notice: Callable[[str], object],
        *,
        by: str | None = None,
        dialect: Dialect | None = None,
        keep_going: bool = False,
        store: Store | None = None,
        reload: Sequence[Path] | None = None,
        every_row: bool = False,
    ) -> None:
        params = fit(machine).params
        # A trace cannot show that anybody acted on the advice, so only the user can say so.
        if "carried_out" in machine.params and "carried_out" not in machine.tuning.settings:
            machine = machine.retuned({"carried_out": False})
        warn_of_idle_settings(machine)
        self._notice = notice
        self._sort = Sorter(machine)
        self._stamps = {} if reload is None else stamps_of([*_files_of(machine), *reload])
        self._next_look = 0.0
        self._saver = ProfileSaver(params, LOCK_WAIT) if params["persistence"] else None
        self._sessions: dict[Track, Session] = {}
        self._standing: dict[Track, set[str]] = {}
        self._store_name = store and store.path.resolve()  # A copy of the store is another run.
        self._first_news: dict[Track, Sequence[Emit]] = {}
        self._told: set[str] = set()
        self._held: list[Line] = []
        self._latest: Track | None = None
        self.replay = Replay(
            machine,
            by=by,
            keep_going=keep_going,
            event="observe",
            dialect=trace_dialect(dialect or Dialect(), machine),
            adapt=self._reload_and_sort if self._stamps else self._sort,
            on_start=self._start,
            on_notice=notice,
            store=store,
            may_wait=None if every_row else self._may_wait,
            heartbeat=_HEARTBEAT,
            only_news=not every_row,
        )

    def lines(self, update: Update) -> list[Line]:
        """On a pipe or with a store, the last line for each row is its answer, of kind `status`.

        Lines are held back until their rows are in the store.
        """
        if update.kind == "idle":
            self._reload_if_edited()
        if self._saver:
            self._saver.save_if_due()
        self._held += self._lines(update)
        if self._is_unstored:
            return []
        lines, self._held = self._held, []
        return lines

    def _lines(self, update: Update) -> list[Line]:
        replay, track = self.replay, update.track
        if update.problem:
            details = {"error": update.problem.message, "line": update.line or None}
            return [self._line(track, "error", details)]
        if track is None:
            return []
        self._latest = track
        emitted, lines = update.emitted, []
        if update.kind == "start":  # Only a row can say what time it is.
            self._first_news[track], emitted = emitted, []
        elif update.kind == "row" and track in self._first_news:
            first = self._first_news.pop(track)
            emitted = [*(emit._replace(t=track.run.now) for emit in first), *emitted]
        if emitted:
            lines = self._news(track, emitted)
        if update.kind == "row" and (replay.live or replay.store):
            lines.append(self._line(track, "status", self._sessions[track].brief()))
        elif update.kind == "start" and replay.store:
            resumed = {"rows": track.rows, "last_emitted": track.last_emitted}
            lines.append(self._line(track, "start", self._sessions[track].brief() | resumed))
        return lines

    def status(self) -> dict[str, Any]:
        """`Watchdog.status` for the run that had the latest row."""
        track = self._latest
        if track is None:  # With --by, no run begins before its first row.
            return Session(self.replay.machine.start()).status(0.0)
        status = self._sessions[track].status(track.input_time(track.run.now))
        return self._line(track, "status", status)

    def summaries(self) -> list[Line]:
        if self._is_unstored:
            self._notice("stopped between two commits; the rows that got no line are not stored")
            return []
        self._tell_if_too_short()
        return [*map(self._summary, self.replay.tracks.values())]

    def _tell_if_too_short(self) -> None:
        """Each run of `--by` is an episode that the machine never sees the end of."""
        sessions = self._sessions.values()
        if self.replay.store or len(sessions) < Constants().short_episodes:
            return
        if not all(session.is_too_short() for session in sessions):
            return
        self._notice(
            "every run ended before a stall could show; "
            "if time is counted in steps, use --params steps, or else lower stall_after"
        )

    def close(self) -> None:
        if self._saver:
            self._saver.save()

    @property
    def _is_unstored(self) -> bool:
        return self.replay.commits is not None and self.replay.commits.is_pending

    def _may_wait(self, update: Update) -> bool:
        """A crash undoes a whole commit, or keeps all its lines from being printed.

        So only a commit's last row may have news, which `last_emitted` makes up for, and no row
        may wait if a plugin could have acted in it.
        """
        if update.track is None or update.kind != "row":
            return False
        run = update.track.run
        return (
            all(emit.name in _UNPRINTED for emit in update.emitted)
            and all(type(it).__module__.startswith(_SHIPPED) for it in run.plugins.values())
            and not fit(run.machine).params["hands_on"]
        )

    def _start(self, track: Track) -> None:
        run = track.run
        standing = self._standing[track] = set(run.values["standing"])
        # A run that was stored without counts has had at least the anomalies that still stand.
        first = {"anomalies": dict.fromkeys(sorted(standing), 1), "highest": [0, ""]}
        track.counting("watch", first | {"id": os.urandom(8).hex(), "lessons": 0})
        for emit in run.start_step.emitted:
            self._count(track, emit)
        run.on_emit(partial(self._count, track))
        self._sessions[track] = Session(run, self._saver)
        if self._saver:
            run.on_step(partial(self._keep_lessons, self._saver, track))

    def _count(self, track: Track, emit: Emit) -> None:
        counts, standing, (name, data, _) = track.counts["watch"], self._standing[track], emit
        if name == "anomaly" and data["type"] not in standing:
            counts["anomalies"][data["type"]] = counts["anomalies"].get(data["type"], 0) + 1
            standing.add(data["type"])
        elif name == "cleared":
            standing.discard(data["type"])
        elif name == "tier":
            counts["highest"] = max(counts["highest"], [data["level"], data["name"]])

    def _keep_lessons(self, saver: ProfileSaver, track: Track, _: Step) -> None:
        """Lessons are logged before their rows are committed, so a stored run numbers them."""
        counts = track.counts["watch"]
        name = f"{self._store_name} {counts['id']}" if self._store_name else ""
        counts["lessons"] += saver.collect(self._sessions[track].learned, name, counts["lessons"])

    def _news(self, track: Track, emitted: Sequence[Emit]) -> list[Line]:
        for message in self._sessions[track].hear(emitted):
            if message not in self._told:
                self._told.add(message)
                self._notice(message)
        return [
            self._line(track, name, {"tier": data["name"], **data} if name == "tier" else data, t)
            for name, data, t in emitted
            if name not in _UNPRINTED
        ]

    def _summary(self, track: Track) -> Line:
        counts, session = track.counts["watch"], self._sessions[track]
        now = session.advice()
        summary = {
            "rows": track.rows,
            **session.totals(),
            "anomalies": dict(Counter(counts["anomalies"]).most_common()),
            "standing": [anomaly.type for anomaly in now.anomalies],
            "tier": now.tier,
            "highest_tier": counts["highest"][1] if counts["highest"][0] else now.tier,
            "confidence": now.confidence,
        }
        if counts["uncounted"]:
            summary["uncounted_rows"] = counts["uncounted"]
        if doubt := self.replay.doubt(track):
            summary["doubt"] = doubt
        return self._line(track, "summary", summary)

    def _line(self, track: Track | None, kind: str, data: Line, t: float | None = None) -> Line:
        if track is None:  # A bad row that names no run.
            latest = self._latest
            return {"t": latest.input_time(latest.run.now) if latest else 0.0, "kind": kind, **data}
        line = {"t": track.input_time(track.run.now if t is None else t), "kind": kind, **data}
        return line if track.key is None else {"run": track.label, **line}

    def _reload_and_sort(self, row: Row) -> Row:
        """On a pipe, a row that is sent after an edit was saved is judged by that edit."""
        if self.replay.live or monotonic() >= self._next_look:
            self._reload_if_edited()
        return self._sort(row)

    def _reload_if_edited(self) -> None:
        self._next_look = monotonic() + _HEARTBEAT
        before, self._stamps = self._stamps, stamps_of(self._stamps)
        if before == self._stamps:
            return
        names = ", ".join(path.name for path in before if before[path] != self._stamps[path])
        try:
            machine = self.replay.machine.reloaded()
            fit(machine)
            self.replay.reload(machine)
        except StepwellError as error:
            self._notice(f"{names} is not applied, and the machine carries on as it was:")
            for line in str(error).splitlines():
                self._notice(line)
        else:
            self._stamps = stamps_of(_files_of(machine)) | self._stamps  # It may have new files.
            for session in self._sessions.values():
                session.review_soon()
            self._notice(f"reloaded {names}")


def _files_of(machine: Machine) -> list[Path]:
    """Its own, and those that it includes and invokes."""
    return [path for _, chart in machine.chart.family() for path in chart.sources]
