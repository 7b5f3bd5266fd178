"""The `headway` plugin: what a stream of progress values says about getting anywhere.

A progress value is anything that names where the agent is: a position, a hash of the screen, a
tool's result. Only equality matters. A *step* is a change of value, and a value is *fresh* if it
is not among the remembered ones.

Sensors glitch, and junk looks fresh. So an unknown value is held back until it is seen twice
running, or has company: several unknown values on end. One that gets neither is a *stray*.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from contextlib import suppress
from itertools import pairwise
from math import exp
from typing import Any, NamedTuple

from stepwell.plugins.digest import canonical
from stepwell.plugins.watchdog.archive import Archive
from stepwell.plugins.watchdog.droughts import Block, Droughts
from stepwell.plugins.watchdog.pace import Pace, Pacing
from stepwell.plugins.watchdog.progress import is_missing, name_of
from stepwell.plugins.watchdog.state import check_version, rounded, stamped

MOST_FRESH = 32  # how far back `drought` can count


class Sighting(NamedTuple):
    t: float
    value: str
    row: int
    stray: bool


class Headway:
    """Follows progress values, in bounded memory. Times are seconds on any one clock."""

    _log: list[Sighting]  # only ever appended to, so that a savepoint is its length
    _held: tuple[Sighting, ...]  # unknown values that are not yet believed
    _value: str | None
    _blank_at: float | None
    _fresh_at: tuple[float, ...]
    _rows: int
    _fresh_row: int  # the row at which a new value was last believed
    _archive: Archive

    def __init__(self) -> None:
        self.configure(memory=1000, company=3)
        self._droughts = Droughts()
        self._clear()
        self._pace = Pace()
        self._fresh = 0
        self.seen_at = 0.0
        self._has_old_names = False

    def configure(
        self, memory: int, company: int, pace: dict[str, Any] | None = None, archived: int = 0
    ) -> None:
        """Remember `memory` steps or more, and believe `company` unknown values on end.

        `pace` has any of the fields of `Pacing`. So many `archived` values are known if they
        come in the same order again.
        """
        self._memory, self._company, self._archived = int(memory), int(company), int(archived)
        self._pacing = Pacing(**pace or {})

    def see(self, progress: Any, now: float) -> None:
        """Take one observation's progress value. Null, NaN, `NA` and their kin are no value."""
        self.seen_at = now
        if type(progress) is not str or progress not in self._known:  # or else it is its own name
            if is_missing(progress):
                self._blank_at = now if self._blank_at is None else self._blank_at
                return
            progress = name_of(progress) if type(progress) is str else self._name(progress)
        self._rows += 1
        self._blank_at = None
        if self._held or progress != self._value:
            self._sort_out(progress, now)

    def forget(self) -> None:
        """Start afresh, as after a restored checkpoint, when known ground must be walked again."""
        self._clear()
        self._pace = self._pace._replace(excess=0.0)

    def rows(self) -> int:
        """How many observations have had a value."""
        return self._rows

    def silence(self, now: float) -> float:
        """Seconds since the last observation."""
        return rounded(now - self.seen_at)

    def undecided(self) -> bool:
        """Whether the latest value is new, but not yet believed."""
        return bool(self._held)

    def missing(self) -> float:
        """For how many seconds observations have come without a value."""
        return 0.0 if self._blank_at is None else rounded(self.seen_at - self._blank_at)

    def fresh(self) -> int:
        """How many fresh values there have been."""
        return self._fresh

    def is_fresh(self) -> bool:
        """Whether the last observation had a fresh value."""
        return self._blank_at is None and 0 < self._rows == self._fresh_row

    def dry_rows(self) -> int:
        """Observations since the last fresh value, but for those that may yet prove fresh."""
        return self._rows - self._fresh_row - len(self._held)

    def still(self, now: float) -> float:
        """Seconds since the last step."""
        return rounded(now - self._stepped_at) if self._rows else 0.0

    def drought(self, now: float, allowed: int = 0) -> float:
        """For how many seconds there have been no more than `allowed` fresh values."""
        recent = self._fresh_at[-1 - allowed :]
        return rounded(now - recent[0]) if recent else 0.0

    def visits(self, now: float, window: float) -> float:
        """How often, on average, each value reached in the window was stepped on."""
        steps = Counter([s.value for s in self._since(rounded(now - window)) if not s.stray])
        return sum(n * n for n in steps.values()) / (steps.total() or 1)

    def roamed(self, since: float, now: float, window: float) -> bool:
        """Whether a step in the window reached a value that no earlier step `since` had."""
        if not self._log or self._log[0].t > since + 1e-6:
            return False  # It has taken more steps since then than are remembered.
        first = {s.value: s.t for s in reversed(self._since(since - 1e-6)) if not s.stray}
        return len(first) > 1 and rounded(now - max(first.values())) < window

    def stray_share(self, now: float, window: float) -> float:
        """The share of the window's rows that held a stray."""
        strays = sum([s.stray for s in self._since(rounded(now - window))])
        return strays * self.row_gap() / window if strays and window else 0.0

    def row_gap(self) -> float:
        """The typical seconds between two rows, over the latest steps."""
        latest = [*self._log[-1 - int(self._pacing.row_gap_over) :], *self._held]
        if len(latest) == 1 and self._rows > 1:  # No step yet, so the rows since the first tell.
            until = self.seen_at if self._blank_at is None else self._blank_at
            return (until - latest[0].t) / (self._rows - 1)
        marks = latest[:: max(1, len(latest) // 4)]
        gaps = sorted([(b.t - a.t) / (b.row - a.row) for a, b in pairwise(marks)])
        return gaps[(len(gaps) - 1) // 2] if gaps else 0.0

    def time_steps(self, name: str, now: float, counted: bool = True) -> None:
        """Compare the steps since the last call with the usual pace of `name`, and learn it."""
        if not counted:
            self._pace = self._pace._replace(timed_until=now)
        elif len(times := [s.t for s in self._since(self._pace.timed_until) if not s.stray]) > 1:
            self._pace = self._pace.plus(name, times, self._pacing)

    def slowdown(self) -> float:
        """How many times longer than usual recent steps took."""
        return exp(self._pace.excess)

    def enter(self, name: str, now: float) -> None:
        """Count steps and droughts under this name from now on."""
        self.time_steps(name, now, counted=False)
        self._droughts = self._droughts.entering(name, now, self.drought(now))

    def discount(self, now: float, within: float | None = None) -> None:
        """Leave the running drought out, if it ends `within` so many seconds, or else at all."""
        self._droughts = self._droughts.discounting(None if within is None else now + within)

    def take_droughts(self) -> dict[str, Block]:
        """By name, of those that ended since the last call: their seconds, and the longest."""
        ended, self._droughts = self._droughts.ended, self._droughts._replace(ended={})
        return {name: (seconds, round(longest, 6)) for name, (seconds, longest) in ended.items()}

    def savepoint(self) -> tuple[dict[str, Any], int]:
        return vars(self).copy(), len(self._log)

    def rollback(self, token: tuple[dict[str, Any], int]) -> None:
        state, length = token
        vars(self).update(state)
        self._remember(self._log[:length])

    def snapshot(self) -> dict[str, Any]:
        table, excess, timed_until = self._pace
        name, entered_at, passed, ended, until = self._droughts
        return stamped(
            log=[list(s) for s in self._log],
            held=[list(s) for s in self._held],
            value=self._value,
            stepped_at=self._stepped_at,
            blank_at=self._blank_at,
            fresh_at=list(self._fresh_at),
            seen_at=self.seen_at,
            rows=self._rows,
            fresh=self._fresh,
            fresh_row=self._fresh_row,
            pace=[[[name, *usual] for name, usual in table.items()], excess, timed_until],
            settings=[self._memory, self._company, self._pacing._asdict(), self._archived],
            older=self._archive.text,
            has_old_names=self._has_old_names,
            droughts=[name, entered_at, dict(passed), {n: [*b] for n, b in ended.items()}, until],
        )

    def restore(self, data: dict[str, Any]) -> None:
        check_version(data, "headway")
        self._remember([Sighting(*s) for s in data["log"]])
        self._held = tuple(Sighting(*s) for s in data["held"])
        self._value, self._stepped_at = data["value"], data["stepped_at"]
        self._blank_at, self._fresh_at = data["blank_at"], tuple(data["fresh_at"])
        self._rows, self._fresh, self.seen_at = data["rows"], data["fresh"], data["seen_at"]
        table, excess, timed_until = data["pace"]
        self._pace = Pace({name: (a, b) for name, a, b in table}, excess, timed_until)
        self.configure(*data["settings"])
        self._archive = Archive(data.get("older", ""))
        self._droughts = Droughts(*data.get("droughts", ()))
        self._fresh_row = data.get("fresh_row", 0)
        self._has_old_names = data.get("has_old_names", True)

    def _clear(self) -> None:
        self._remember([])
        self._archive = Archive()
        self._droughts = Droughts(*self._droughts[:2], ended=self._droughts.ended)
        self._held = ()
        self._value = None
        self._stepped_at = 0.0
        self._blank_at = None
        self._fresh_at = ()
        self._rows = self._fresh_row = 0

    def _remember(self, sightings: list[Sighting]) -> None:
        self._log = sightings
        self._known = {s.value for s in sightings}

    def _name(self, progress: Any) -> str:
        name = name_of(canonical(progress))
        if self._has_old_names and name not in self._known:
            with suppress(TypeError, ValueError):  # Stepwell 0.1 stored 3.0 as "3.0".
                if (former := name_of(progress)) in self._known:
                    return former
        return name

    def _since(self, t: float) -> list[Sighting]:
        return self._log[bisect_left(self._log, (t,)) :]

    def _sort_out(self, value: str, now: float) -> None:
        held, memory = self._held, self._memory
        if value in self._known or (self._archive.text and self._goes_an_old_way(value)):
            for stray in held:
                self._log.append(stray._replace(stray=True))
                self._known.add(stray.value)
            if value != self._value:
                self._log.append(Sighting(now, value, self._rows, False))
                self._known.add(value)
                self._value, self._stepped_at = value, now
        else:
            repeated = held and held[-1].value == value
            if not repeated:
                held = (*held, Sighting(now, value, self._rows, False))
                if len(held) < self._company and self._log:
                    self._held = held
                    return
            self._believe(held)
        self._held = ()
        if len(self._log) >= 2 * memory:
            older = [s.value for s in self._log[:-memory]]
            self._archive = self._archive.plus(older, self._archived)
            self._remember(self._log[-memory:])

    def _goes_an_old_way(self, value: str) -> bool:
        """Junk may have come between, now or then, though not as much as would be believed."""
        if value not in self._archive:
            return False
        latest = [s.value for s in (self._log[-1], *self._held)]
        return self._archive.came_after(value, latest, self._company)

    def _believe(self, fresh: tuple[Sighting, ...]) -> None:
        self._log += fresh
        self._fresh, self._fresh_row = self._fresh + len(fresh), self._rows
        for t, value, _, _ in fresh:
            self._known.add(value)
            if self._fresh_at and self._droughts.name:
                self._droughts = self._droughts.ending(self._fresh_at[-1], t)
            self._fresh_at = (*self._fresh_at[-MOST_FRESH:], t)
        self._value, self._stepped_at = value, t
