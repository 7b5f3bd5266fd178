"""What an agent's recent tool calls have in common. Only digests are kept, never their text."""

from __future__ import annotations

import json
from hashlib import blake2b
from typing import Any, NamedTuple

from stepwell import SnapshotError

_VERSION = 1


class _Memory(NamedTuple):
    """Immutable, so that a savepoint costs nothing."""

    known: tuple[str, ...] = ()  # the marks of recent calls, oldest first
    rut: tuple[tuple[str, ...], ...] = ()  # each stale call's marks, since the counts restarted
    is_new: bool = True
    failures: int = 0
    called_at: float = 0.0
    gap: float = 0.0
    headway_at: float = 0.0


class Calls:
    """Counts the calls that tell an agent nothing new.

    A call is stale when the same tool and arguments gave the same result before. A failure is
    also stale when that call has failed before, or that tool has failed with those words, so
    neither a timestamp in the error nor a reworded argument makes it news.
    """

    def __init__(self) -> None:
        self._memory = _Memory()

    def record(self, tool: str, args: Any, result: Any, error: bool, at: float, keep: int) -> None:
        """Take in a call made at time `at`, and forget all but the last `keep` marks."""
        old = self._memory
        asked, answered = _digest([tool, args]), _digest([tool, result])
        marks = (asked + answered, f"{asked}!", f"!{answered}") if error else (asked + answered,)
        is_new = not any(mark in old.known for mark in marks)
        self._memory = _Memory(
            known=(*(mark for mark in old.known if mark not in marks), *marks)[-keep:],
            rut=old.rut if is_new else (*old.rut, marks)[-keep:],
            is_new=is_new,
            failures=old.failures + 1 if error else 0,
            called_at=at,
            gap=at - old.called_at,
            headway_at=at if is_new and not error else old.headway_at,
        )

    def restart_counts(self) -> None:
        """Count stale calls from zero again. What has been seen stays known."""
        self._memory = self._memory._replace(rut=())

    def is_new(self) -> bool:
        """Whether the last call told the agent something."""
        return self._memory.is_new

    def stale(self) -> int:
        """How many calls were stale."""
        return len(self._memory.rut)

    def repeats(self) -> int:
        """How many of the stale calls were exactly the last one, with the same result."""
        latest = self._latest()[:1]
        return sum(marks[:1] == latest for marks in self._memory.rut)

    def came_round(self) -> bool:
        """Whether the last call is like an earlier stale one, rather than one look back."""
        latest = set(self._latest())
        return any(not latest.isdisjoint(marks) for marks in self._memory.rut[:-1])

    def failures(self) -> int:
        """How many calls in a row have failed, stale or not."""
        return self._memory.failures

    def gap(self) -> float:
        """Seconds between the last two calls."""
        return self._memory.gap

    def stalled_for(self) -> float:
        """Seconds from the last new result that was no error to the last call."""
        return self._memory.called_at - self._memory.headway_at

    def savepoint(self) -> _Memory:
        return self._memory

    def rollback(self, token: _Memory) -> None:
        self._memory = token

    def snapshot(self) -> dict[str, Any]:
        memory = self._memory
        lists = {"known": list(memory.known), "rut": [list(marks) for marks in memory.rut]}
        return {"version": _VERSION, **memory._asdict(), **lists}

    def restore(self, data: dict[str, Any]) -> None:
        if data.get("version") != _VERSION:
            raise SnapshotError("the memory of tool calls was saved by another version of Stepwell")
        memory = _Memory(*(data[field] for field in _Memory._fields))
        self._memory = memory._replace(known=tuple(memory.known), rut=tuple(map(tuple, memory.rut)))

    def _latest(self) -> tuple[str, ...]:
        memory = self._memory
        return () if memory.is_new or not memory.rut else memory.rut[-1]


def _digest(value: Any) -> str:
    return blake2b(json.dumps(value, sort_keys=True).encode(), digest_size=6).hexdigest()
