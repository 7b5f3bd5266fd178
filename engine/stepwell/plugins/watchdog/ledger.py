"""Seconds by name: for the whole session, and over rolling windows in bounded memory."""

from __future__ import annotations

from typing import Any, NamedTuple

from stepwell.errors import suggest
from stepwell.plugins.watchdog.state import newest

WINDOWS = {"hour": 3600, "day": 86400}
SLICES = 60  # a window rolls in this many slices; only the one at its far end is estimated


class Window(NamedTuple):
    length: float
    slices: dict[int, dict[str, float]]

    def plus(self, name: str, start: float, end: float) -> Window:
        width = self.length / SLICES
        last, slices = int(end // width), self.slices.copy()
        for index in range(max(int(start // width), last - SLICES), last + 1):
            seconds = min(end, (index + 1) * width) - max(start, index * width)
            old = slices.get(index, {})
            slices[index] = newest(old, name, old.get(name, 0.0) + seconds)
        while (oldest := next(iter(slices))) < last - SLICES:
            del slices[oldest]
        return Window(self.length, slices)

    def total(self, name: str, now: float) -> float:
        edge, gone = divmod(now - self.length, self.length / SLICES)
        whole = sum([part.get(name, 0.0) for index, part in self.slices.items() if index > edge])
        partial = self.slices.get(int(edge), {}).get(name, 0.0)
        return whole + partial * (1 - gone * SLICES / self.length)


_EMPTY_WINDOWS = {title: Window(length, {}) for title, length in WINDOWS.items()}


class StayTally(NamedTuple):
    """A value: the count, sum and longest of the stays that ended in each slice of a window."""

    length: float
    slices: dict[int, dict[str, list[float]]]

    def plus(self, name: str, seconds: float, end: float) -> StayTally:
        last = int(end * SLICES // self.length)
        slices = {index: part for index, part in self.slices.items() if index > last - SLICES}
        old = slices.get(last, {})
        count, total, longest = old.get(name, (0, 0.0, 0.0))
        slices[last] = newest(old, name, [count + 1, total + seconds, max(longest, seconds)])
        return StayTally(self.length, slices)

    def figures(self, now: float) -> dict[str, dict[str, float]]:
        found: dict[str, list[list[float]]] = {}
        for index, part in self.slices.items():
            if index > now * SLICES // self.length - SLICES:
                for name, entry in part.items():
                    found.setdefault(name, []).append(entry)
        return {
            name: {"count": sum(n), "mean": sum(totals) / sum(n), "longest": max(longest)}
            for name, entries in found.items()
            for n, totals, longest in [zip(*entries, strict=True)]
        }


class Ledger(NamedTuple):
    """A value: adding to it gives a new ledger."""

    session: dict[str, float] = {}  # noqa: RUF012 (never changed in place)
    windows: dict[str, Window] = _EMPTY_WINDOWS

    def plus(self, name: str, start: float, end: float) -> Ledger:
        return Ledger(
            newest(self.session, name, self.session.get(name, 0.0) + end - start),
            {title: window.plus(name, start, end) for title, window in self.windows.items()},
        )

    def total(self, name: str, window: str, now: float, since: float | None = None) -> float:
        """Seconds under the name, with a stretch that has run `since` and is not yet entered."""
        running = 0.0 if since is None else now - since
        if window == "session":
            return self.session.get(name, 0.0) + running
        if window not in self.windows:
            raise ValueError(f"no window '{window}'{suggest(window, [*self.windows, 'session'])}")
        rolling = self.windows[window]
        return min(rolling.total(name, now) + running, rolling.length)

    def as_data(self) -> dict[str, Any]:
        """JSON data. Tables are lists of pairs, because their order matters."""
        windows = {
            title: [length, [[index, _pairs(part)] for index, part in slices.items()]]
            for title, (length, slices) in self.windows.items()
        }
        return {"session": _pairs(self.session), "windows": windows}

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Ledger:
        windows = {
            title: Window(length, {index: dict(part) for index, part in slices})
            for title, (length, slices) in data["windows"].items()
        }
        return cls(dict(data["session"]), windows)


def _pairs(table: dict[str, float]) -> list[list[Any]]:
    return [list(entry) for entry in table.items()]
