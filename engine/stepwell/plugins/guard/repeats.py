"""The evidence of a loop: the same calls with the same outcomes, in quick succession.

It has no idea of failure or of progress. A result's words can excuse a call, and never convict it.
"""

from __future__ import annotations

from typing import NamedTuple

_HABIT = 2  # quick repeats of a call, before which it may only be a second look


class Repeats(NamedTuple):
    """It never changes. Calls, outcomes and turns are digests."""

    outcomes: tuple[str, ...] = ()  # each with its call, the latest first
    hurried: tuple[str, ...] = ()  # the calls since the agent last waited
    # Since anything was new:
    times: dict[str, int] = {}  # noqa: RUF012 - how often each call was repeated quickly
    idle: int = 0  # turns
    quick: int = 0  # those of them that had a quick repeat
    ignored: int = 0  # those that had a call too soon, since the warning or the last wait
    turn: str | None = None
    counted: tuple[str, ...] = ()  # which of those three counts this turn is in
    heard_at: float = 0.0
    ran_at: float = 0.0

    def is_too_soon(self, call: str, at: float, pause: float) -> bool:
        is_habit = self.times.get(call, 0) >= _HABIT and call in self.hurried
        return is_habit and at - self.ran_at < pause

    def refused(self, turn: str | None, at: float) -> Repeats:
        return self._in(turn, at)._count("idle", "quick", "ignored")

    def ran(
        self, call: str, outcome: str, turn: str | None, at: float, *,
        pause: float, is_waiting: bool, keep: int,
    ) -> Repeats:  # fmt: skip
        has_waited = is_waiting or at - self.heard_at >= pause
        now = self._in(turn, at)
        if has_waited:
            now = now._replace(hurried=(), ignored=0)
        if outcome not in now.outcomes:
            now = now._replace(times={}, idle=0, quick=0, ignored=0, counted=_COUNTS)
        elif call in now.hurried:
            # It ran all the same in shadow mode, or for a host that never asks.
            now = now._count("ignored") if now.is_too_soon(call, at, pause) else now
            times = now.times | {call: now.times.get(call, 0) + 1}
            now = now._replace(times=times)._count("idle", "quick")
        else:
            now = now._count("idle")
        return now._replace(
            outcomes=_first(outcome, now.outcomes)[:keep],
            hurried=_first(call, now.hurried)[:keep],
            ran_at=at,
        )

    def _in(self, turn: str | None, at: float) -> Repeats:
        counted = self.counted if turn is not None and turn == self.turn else ()
        return self._replace(turn=turn, counted=counted, heard_at=at)

    def _count(self, *counts: str) -> Repeats:
        more = {name: getattr(self, name) + 1 for name in counts if name not in self.counted}
        return self._replace(counted=(*self.counted, *more), **more)


_COUNTS = ("idle", "quick", "ignored")


def _first(item: str, items: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys((item, *items))) if item in items else (item, *items)
