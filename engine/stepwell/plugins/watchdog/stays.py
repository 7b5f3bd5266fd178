"""The `stays` plugin: which modes the agent has been in, when, and for how long in all.

A *stay* is an unbroken stretch in one mode and sub-mode. Totals include the running stay.
"""

from __future__ import annotations

from itertools import pairwise
from math import log, sqrt
from typing import Any, NamedTuple

from stepwell.plugins.watchdog.ledger import WINDOWS, Ledger, StayTally
from stepwell.plugins.watchdog.state import check_version, newest, rounded, stamped

_NO_TALLIES = {title: StayTally(length, {}) for title, length in WINDOWS.items()}


class Stay(NamedTuple):
    name: str
    mode: str
    start: float
    reason: str = ""  # why it ended; it ended when the next one started


class _Record(NamedTuple):
    """The plugin's whole state. It is replaced and never changed, so it is its own savepoint."""

    stays: tuple[Stay, ...] = ()
    spent: Ledger = Ledger()
    lost: Ledger = Ledger()
    losing_since: float | None = None
    history: int = 100  # stays that are kept
    exits: dict[str, int] = {}  # noqa: RUF012 (never changed in place)
    tallies: dict[str, StayTally] = _NO_TALLIES


class Stays:
    """Tracks stays, in bounded memory. Times are seconds on any one clock."""

    def __init__(self) -> None:
        self._record = _Record()

    def enter(self, name: str, now: float, mode: str = "", reason: str = "natural") -> None:
        """Begin a stay, in a mode that several names may share. The running one ends."""
        earlier = self._finish(now, reason)[1 - self._record.history :]
        self._record = self._record._replace(stays=(*earlier, Stay(name, mode or name, now)))

    def leave(self, now: float, reason: str = "manual") -> None:
        """End the running stay, and drop the sequence that led to it. The totals stand."""
        self._finish(now, reason)
        self._record = self._record._replace(stays=())

    def lose(self, losing: bool, now: float) -> None:
        """Say whether the time from now on is lost."""
        lost, since = self._record.lost, self._record.losing_since
        if since is not None:
            lost = lost.plus("", since, now)
        self._record = self._record._replace(lost=lost, losing_since=now if losing else None)

    def length(self, now: float) -> float:
        """Seconds in the running stay."""
        stays = self._record.stays
        return rounded(now - stays[-1].start) if stays else 0.0

    def total(self, window: str, now: float) -> float:
        """Seconds under the running stay's name, in a named window or the `session`."""
        stays, spent = self._record[:2]
        if not stays:
            return 0.0
        return round(spent.total(stays[-1].name, window, now, stays[-1].start), 6)

    def lost(self, window: str, now: float) -> float:
        """Seconds that were lost, under any name, in a named window or the `session`."""
        return round(self._record.lost.total("", window, now, self._record.losing_since), 6)

    def exits(self) -> dict[str, int]:
        """How many stays have ended for each reason."""
        return dict(self._record.exits)

    def earlier(self, count: int) -> list[float]:
        """The lengths of the latest finished stays that had the running stay's name."""
        stays = self._record.stays
        lengths = [b.start - a.start for a, b in pairwise(stays) if a.name == stays[-1].name]
        return lengths[-count:] if count > 0 else []

    def totals(self, now: float) -> dict[str, dict[str, float]]:
        """For each name, its seconds in each window."""
        stays, spent = self._record[:2]
        if stays:
            spent = spent.plus(stays[-1].name, stays[-1].start, now)
        windows = [*spent.windows, "session"]
        return {name: {w: spent.total(name, w, now) for w in windows} for name in spent.session}

    def finished(self, now: float) -> dict[str, dict[str, dict[str, float]]]:
        """For each window and name: the `count`, `mean` and `longest` of the stays that ended."""
        return {title: tally.figures(now) for title, tally in self._record.tallies.items()}

    def sequence(self, count: int) -> list[str]:
        """The names of the latest stays, the running one last."""
        return [stay.name for stay in self._record.stays[-count:]] if count > 0 else []

    def modes(self, count: int) -> list[str]:
        """The modes of the same stays."""
        return [stay.mode for stay in self._record.stays[-count:]] if count > 0 else []

    def history(self) -> list[dict[str, Any]]:
        """The finished stays that are kept: `name`, `start`, `seconds` and `reason`."""
        return [
            {"name": a.name, "start": a.start, "seconds": b.start - a.start, "reason": a.reason}
            for a, b in pairwise(self._record.stays)
        ]

    def follow(self, starts: list[str], laps: int) -> bool:
        """Whether the latest stays have gone so often round names that start with these."""
        names, round_ = self.sequence(laps * len(starts)), [each.upper() for each in starts]
        return len(names) == laps * len(starts) and any(
            all(map(str.startswith, names, (round_[first:] + round_[:first]) * laps))
            for first in range(len(starts))
        )

    def switch_rate(self, window: float, now: float, since: float | None = None) -> float:
        """Changes of stay a minute, over the window or as much of it as the history covers.

        Those up to `since` are left out.
        """
        stays, switches, edge = self._record.stays, 0, rounded(now - window)
        edge = edge if since is None else max(edge, since)
        for stay in reversed(stays):
            if stay.start <= edge or stay is stays[0]:
                break
            switches += 1
        if switches == self._record.history - 1:
            window = now - stays[0].start
        return 60 * switches / max(window, 1e-9)

    def share(self, window: float, now: float) -> float:
        """The share of the window that was spent in the running stay's mode, in any sub-mode."""
        stays, end, seconds, edge = self._record.stays, now, 0.0, now - window
        running = stays[-1].mode if stays else ""
        for _, mode, start, _ in reversed(stays):
            if mode == running:
                seconds += end - (start if start > edge else edge)
            if start <= edge:
                break
            end = start
        return seconds / max(window, 1e-9)

    def period(self, longest: int) -> int:
        """The length of the cycle, from 2 stays up, that has come round the most times."""
        return max(range(2, max(longest, 2) + 1), key=self.laps)

    def laps(self, period: int) -> float:
        """How many times running the latest `period` stays have come round."""
        stays = self._record.stays
        first = len(stays) - period
        while first > 0 and stays[first - 1].name == stays[first - 1 + period].name:
            first -= 1
        return (len(stays) - max(first, 0)) / period

    def lap_time(self, period: int) -> float:
        """Seconds that the latest `period` finished stays took."""
        stays = self._record.stays[-1 - period :]
        return stays[-1].start - stays[0].start if stays else 0.0

    def neglected(self, count: int) -> int:
        """How many of the session's names are not among the latest `count` stays."""
        return len(self._record.spent.session.keys() - self.sequence(count))

    def wobble(self, period: int, laps: int) -> float:
        """How much each stay's length varied over the latest laps: a deviation of logarithms."""
        stays = self._record.stays[-1 - period * laps :]
        logs = [log(b.start - a.start + 1e-3) for a, b in pairwise(stays)]
        places = [logs[place::period] for place in range(min(period, len(logs)))]
        squares = sum([sum([x * x for x in xs]) - sum(xs) ** 2 / len(xs) for xs in places])
        return sqrt(max(0.0, squares) / max(1, len(logs) - period))

    def savepoint(self) -> _Record:
        return self._record

    def rollback(self, token: _Record) -> None:
        self._record = token

    def snapshot(self) -> dict[str, Any]:
        stays, spent, lost, losing_since, history, exits, tallies = self._record
        return stamped(
            stays=[list(stay) for stay in stays],
            spent=spent.as_data(),
            lost=lost.as_data(),
            losing_since=losing_since,
            history=history,
            exits=dict(exits),
            tallies={title: [a, [*map(list, b.items())]] for title, (a, b) in tallies.items()},
        )

    def restore(self, data: dict[str, Any]) -> None:
        check_version(data, "stays")
        tallies = {name: StayTally(a, dict(b)) for name, (a, b) in data.get("tallies", {}).items()}
        self._record = _Record(
            tuple(Stay(*stay) for stay in data["stays"]),
            Ledger.from_data(data["spent"]),
            Ledger.from_data(data["lost"]),
            data["losing_since"],
            data["history"],
            dict(data["exits"]),
            tallies or _NO_TALLIES,
        )

    def _finish(self, now: float, reason: str) -> tuple[Stay, ...]:
        """Enter the running stay in the totals, and give the stays with it ended."""
        record = self._record
        if not record.stays:
            return ()
        last = record.stays[-1]
        self._record = record._replace(
            spent=record.spent.plus(last.name, last.start, now),
            exits=newest(record.exits, reason, record.exits.get(reason, 0) + 1),
            tallies={
                title: tally.plus(last.name, rounded(now - last.start), now)
                for title, tally in record.tallies.items()
            },
        )
        return (*record.stays[:-1], last._replace(reason=reason))
