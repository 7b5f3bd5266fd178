"""The plugin `calls`: how a tool call compares with the rules, and with the calls before it.

Only digests and checksums are kept, never text.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from stepwell import SnapshotError
from stepwell.plugins.digest import digest, hashed
from stepwell.plugins.guard import rules, wording
from stepwell.plugins.guard.earlier import recognised, upgraded
from stepwell.plugins.guard.news import DIGEST_BYTES, NewsConstants, Reading, RecentCalls
from stepwell.plugins.guard.phrases import Checksums
from stepwell.plugins.guard.repeats import Repeats
from stepwell.plugins.guard.results import heeded, read_result
from stepwell.plugins.guard.texts import parsed

_VERSION = 2


class _Latest(NamedTuple):
    """What only the step that reads a call needs, so it is not saved."""

    call: str
    outcome: str
    signs: dict[str, bool]
    is_new: bool
    gap: float
    constants: NewsConstants
    is_waiting: bool = False


class _Counts(NamedTuple):
    """Of fruitless turns in a row."""

    identical: int = 0
    stale: int = 0  # that brought only what was seen before
    failures: int = 0


class _Memory(NamedTuple):
    """It never changes, so that a savepoint costs nothing."""

    history: RecentCalls = RecentCalls()
    repeats: Repeats = Repeats()
    counts: _Counts = _Counts()
    called_at: float = 0.0
    headway_at: float = 0.0
    ignored: tuple[str, ...] = ()  # the names of arguments, as `read` was last given them
    fruitless: tuple[str, ...] = ()  # what was asked
    is_from_0_1: bool = False


class Calls:
    """An agent's latest tool calls."""

    why = staticmethod(rules.why)
    summary = staticmethod(rules.summary)
    fitting = staticmethod(rules.fitting)
    listed_as = staticmethod(rules.listed_as)
    ways_on = staticmethod(wording.ways_on)

    def __init__(self) -> None:
        self._memory = _Memory()
        self._latest = _Latest("", "", {}, False, 0.0, NewsConstants())
        self._is_counted = True

    def read(
        self, tool: str, args: Any, result: Any, error: Any, turn: Any, at: float, *,
        ignored: list[str], masks: dict[str, str], noise: dict[str, list[str]],
        signs: dict[str, list[str]], news: dict[str, Any],
    ) -> None:  # fmt: skip
        """Take in a call that ended at time `at`."""
        old, whole = self._memory, parsed(args)
        constants = NewsConstants(**{name: it for name, it in news.items() if it is not None})
        about = heeded(whole, ignored)
        read = read_result(
            about, result, error, masks=masks, noise=noise, signs=signs, length=constants.characters
        )
        history = old.history
        if old.is_from_0_1:
            history = recognised(history, (tool, args, result, error), about, read)
        history, is_new = history.plus(tool, about, read, _turn(turn), constants)
        has_moved = is_new or not (read.signs["failure"] or history.same_ago())
        self._memory = old._replace(
            history=history,
            called_at=at,
            headway_at=at if has_moved or not old.history.readings else old.headway_at,
            ignored=tuple(ignored),
        )
        call = _call(tool, whole)
        outcome = hashed(f"{call} {bool(error)} {read.outcome}", DIGEST_BYTES)
        self._latest = _Latest(call, outcome, read.signs, is_new, at - old.called_at, constants)
        self._is_counted = False

    def forget(self) -> None:
        self._memory = _Memory()

    # Guesses about the call that has just been read

    def shows(self, sign: str) -> bool:
        """Whether its result has that sign. An error shows "failure"."""
        return self._latest.signs[sign]

    def is_new(self) -> bool:
        return self._latest.is_new

    def is_new_turn(self) -> bool:
        return self._memory.history.readings[0].new_turn

    def in_a_row(self, count: str) -> int:
        """How many fruitless turns in a row were `identical`, `stale` or `failures`."""
        return int(getattr(self._memory.counts, count))

    def lap(self) -> int:
        """The turns since a call that was the same, or that failed alike. 0 if there is none."""
        history = self._memory.history
        return history.turns(history.like_ago())

    def setbacks(self, apart: int) -> int:
        """In how many turns its failure has come, at most `apart` calls from the next."""
        return len({self._memory.history.turns(ago - 1) for ago in self._setbacks(apart)})

    def evidence(self, count: str, tool: str, apart: int) -> str:
        turns = self.setbacks(apart) if count == "setbacks" else self.in_a_row(count)
        return wording.evidence(count, turns, tool)

    def reach(self, count: str, apart: int) -> int:
        """How many calls back that evidence reaches."""
        if count == "setbacks":
            return max(self._setbacks(apart), default=0)
        return self.in_turns(self.in_a_row(count))

    def in_turns(self, turns: int) -> int:
        """How many calls were made in this many of the latest turns."""
        return self._memory.history.in_turns(turns)

    def _setbacks(self, apart: int) -> list[int]:
        return [*self._memory.history.setbacks(apart, self._latest.constants.reworded)]

    def gap(self) -> float:
        """Seconds between the last two calls."""
        return self._latest.gap

    def stalled_for(self) -> float:
        """Seconds from the last changed result that was no failure to the latest call."""
        return self._memory.called_at - self._memory.headway_at

    def note_fruitless(self) -> None:
        history, old = self._memory.history, self._memory.counts
        latest = history.readings[0]
        counts = _Counts(
            identical=old.identical + 1 if history.same_ago() == 1 else 1,
            stale=0 if latest.failed and not history.like_ago() else old.stale + 1,
            failures=old.failures + 1 if latest.failed else 0,
        )
        fruitless = tuple(dict.fromkeys([latest.asked, *self._memory.fruitless]))
        self._memory = self._memory._replace(
            counts=counts, fruitless=fruitless[: len(history.readings)]
        )

    def start_counting(self) -> None:
        """Forget which calls were fruitless, since things have changed."""
        self._memory = self._memory._replace(counts=_Counts(identical=1), fruitless=())

    def was_fruitless(self, tool: str, args: Any) -> bool:
        return _call(tool, heeded(parsed(args), self._memory.ignored)) in self._memory.fruitless

    # Evidence

    def note_wait(self) -> None:
        """The call that has just been read was a way of waiting."""
        self._latest = self._latest._replace(is_waiting=True)

    def count_repeat(self, pause: float) -> None:
        """Count the call that has just been read, if one has. A gap of `pause` is a wait."""
        if not self._is_counted:
            memory, latest, self._is_counted = self._memory, self._latest, True
            self._keep(
                memory.repeats.ran(
                    latest.call, latest.outcome, memory.history.turn, memory.called_at,
                    pause=pause, is_waiting=latest.is_waiting, keep=latest.constants.calls,
                )
            )  # fmt: skip

    def is_too_soon(self, tool: str, args: Any, at: float, pause: float) -> bool:
        """Whether this call has been repeated quickly, and the agent has not waited since."""
        return self._memory.repeats.is_too_soon(_call(tool, parsed(args)), at, pause)

    def note_warning(self) -> None:
        self._keep(self._memory.repeats._replace(ignored=0))

    def note_refusal(self, turn: Any, at: float) -> None:
        self._keep(self._memory.repeats.refused(_turn(turn), at))

    def idle_turns(self) -> int:
        """How many turns there have been since an outcome was new."""
        return self._memory.repeats.idle

    def repeated_turns(self) -> int:
        """How many of those repeated a call without waiting."""
        return self._memory.repeats.quick

    def ignored_turns(self) -> int:
        """How many of those had a call too soon, since the warning or the last wait."""
        return self._memory.repeats.ignored

    def _keep(self, repeats: Repeats) -> None:
        self._memory = self._memory._replace(repeats=repeats)

    # For the engine

    def savepoint(self) -> _Memory:
        return self._memory

    def rollback(self, token: _Memory) -> None:
        self._memory, self._is_counted = token, True

    def snapshot(self) -> dict[str, Any]:
        memory = self._memory
        history = memory.history._asdict() | {"seen": memory.history.seen.packed()}
        parts = {
            "history": history,
            "repeats": memory.repeats._asdict(),
            "counts": memory.counts._asdict(),
        }
        return memory._asdict() | parts | {"version": _VERSION}

    def restore(self, data: dict[str, Any]) -> None:
        fields = dict(data)
        if (version := fields.pop("version", None)) not in (1, _VERSION):
            raise SnapshotError("the memory of tool calls was saved by another version of Stepwell")
        fields = upgraded(fields) if version == 1 else fields
        saved = fields["history"]
        readings = tuple(Reading(*each) for each in saved["readings"])
        fields["history"] = RecentCalls(readings, Checksums.unpacked(saved["seen"]), saved["turn"])
        fields["repeats"] = Repeats(**_with_tuples(fields["repeats"]))
        fields["counts"] = _Counts(**fields["counts"])
        self._memory = _Memory(**_with_tuples(fields))


def _with_tuples(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(it) if isinstance(it, list) else it for name, it in fields.items()}


def _call(tool: str, args: Any) -> str:
    return digest((tool, args), DIGEST_BYTES)


def _turn(turn: Any) -> str | None:
    return None if turn is None else digest(turn, DIGEST_BYTES)
