"""When an agent last made a call like its latest one. Only digests are kept, never their text."""

from __future__ import annotations

import json
from hashlib import blake2b
from typing import Any, NamedTuple

from stepwell import SnapshotError

_VERSION = 1


class _Memory(NamedTuple):
    """Immutable, so that a savepoint costs nothing. The digests are one a call, latest first."""

    outcomes: tuple[str, ...] = ()
    complaints: tuple[str, ...] = ()  # a failure's tool and words; otherwise its outcome again
    called_at: float = 0.0
    gap: float = 0.0
    headway_at: float = 0.0
    request: str = ""  # the latest call's tool and arguments
    source: str = ""  # the request that brought the latest headway
    source_moved: bool = False  # it brought the headway before that one too


class Calls:
    """An agent's latest tool calls.

    Two calls are *the same* when tool, arguments and result are, or when the same tool and
    arguments failed both times: a timestamp in an error does not make it news. Two failures are
    also *alike* when one tool gave the same words, however the arguments were put.
    """

    def __init__(self) -> None:
        self._memory = _Memory()

    def record(self, tool: str, args: Any, result: Any, error: Any, at: float, keep: int) -> None:
        """Take in a call made at time `at`, and forget all but `keep` calls before it."""
        old = self._memory
        request = _digest(tool, args)
        outcome = request if error else _digest(tool, args, result)
        complaint = _digest(tool, result, error, "failed") if error else outcome
        new = old._replace(
            outcomes=(outcome, *old.outcomes[:keep]),
            complaints=(complaint, *old.complaints[:keep]),
            called_at=at,
            gap=at - old.called_at,
            request=request,
        )
        if not error and not _ago(new.outcomes):
            new = new._replace(headway_at=at, source=request, source_moved=request == old.source)
        self._memory = new

    def same_ago(self) -> int:
        """How many calls before the latest the same one was made. 0 if it never was."""
        return _ago(self._memory.outcomes)

    def like_ago(self) -> int:
        """Likewise, for the nearest call that is the same or alike."""
        return min(filter(None, (self.same_ago(), _ago(self._memory.complaints))), default=0)

    def was_moving(self) -> bool:
        """Whether the last two new results both came from the call that was just made."""
        return self._memory.source_moved and self._memory.source == self._memory.request

    def gap(self) -> float:
        """Seconds between the last two calls."""
        return self._memory.gap

    def stalled_for(self) -> float:
        """Seconds from the last new result that was no failure to the latest call."""
        return self._memory.called_at - self._memory.headway_at

    def savepoint(self) -> _Memory:
        return self._memory

    def rollback(self, token: _Memory) -> None:
        self._memory = token

    def snapshot(self) -> dict[str, Any]:
        memory = self._memory
        digests = {"outcomes": list(memory.outcomes), "complaints": list(memory.complaints)}
        return {"version": _VERSION, **memory._asdict(), **digests}

    def restore(self, data: dict[str, Any]) -> None:
        if data.get("version") != _VERSION:
            raise SnapshotError("the memory of tool calls was saved by another version of Stepwell")
        outcomes, complaints, *rest = (data[field] for field in _Memory._fields)
        self._memory = _Memory(tuple(outcomes), tuple(complaints), *rest)


def _ago(digests: tuple[str, ...]) -> int:
    try:
        return digests.index(digests[0], 1)
    except (IndexError, ValueError):
        return 0


def _digest(*parts: Any) -> str:
    # The round trip turns every key into text, without which keys of two types cannot be sorted.
    canonical = json.dumps(json.loads(json.dumps(parts)), sort_keys=True)
    return blake2b(canonical.encode(), digest_size=6).hexdigest()
