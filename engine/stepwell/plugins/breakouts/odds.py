"""The `odds` plugin: how often each break-out has worked in each mode, and so which to try."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from stepwell.errors import SnapshotError

VERSION = 1
MOST_NAMES = 2000  # an agent that names each mode anew must not fill the memory

Outcomes = dict[str, tuple[bool, ...]]  # the latest, by "OPTION/MODE"
Result = tuple[str, bool, int]  # the arguments of `with_outcome`


class Rates(NamedTuple):
    """How records are read. A machine may pass a table with any of these."""

    window: int = 20  # outcomes kept for each option and mode
    after: int = 5  # outcomes needed before a rate is believed
    good: float = 0.5  # the least rate of an option that works
    retry_every: int = 5  # one in so many of a mode's break-outs ignores the records


def with_outcome(outcomes: Outcomes, name: str, success: bool, window: int) -> Outcomes:
    """A copy with this outcome added. If that is full, the name longest unused is dropped."""
    copy = outcomes.copy()
    copy[name] = (*copy.pop(name, ()), success)[-window:]
    return dict([*copy.items()][-MOST_NAMES:]) if len(copy) > MOST_NAMES else copy


class Odds:
    """Only `record` changes anything. Its tables are replaced, and never changed in place."""

    def __init__(self) -> None:
        self.outcomes: Outcomes = {}
        self.unsaved: tuple[Result, ...] | None = None  # collected only for a profile file
        self._successes: dict[str, int] = {}  # by mode, in this run

    def record(
        self, option: str, mode: str, success: bool, rates: Mapping[str, Any] | None = None
    ) -> None:
        """Note whether a try of this option freed the agent."""
        result = f"{option}/{mode}", bool(success), Rates(**rates or {}).window
        self.outcomes = with_outcome(self.outcomes, *result)
        if success:
            counts = self._successes | {mode: self._successes.get(mode, 0) + 1}
            self._successes = dict([*counts.items()][-MOST_NAMES:])
        if self.unsaved is not None:
            self.unsaved = (*self.unsaved, result)

    def gentlest(
        self,
        options: list[str],
        mode: str,
        asked: str | None = None,
        rates: Mapping[str, Any] | None = None,
    ) -> str:
        """The first of the options that works in this mode, or else the very first.

        One that is too little tried to tell is taken to work, unless it comes before `asked`.
        Now and then the very first is given whatever its record, so that it can redeem itself.
        """
        limits = Rates(**rates or {})
        if (self._successes.get(mode, 0) + 1) % limits.retry_every == 0:
            return options[0]
        start = options.index(asked) if asked in options else 0
        for place, option in enumerate(options):
            record = self.outcomes.get(f"{option}/{mode}", ())
            is_known = len(record) >= limits.after
            if sum(record) >= limits.good * len(record) if is_known else place >= start:
                return option
        return options[0]

    def summary(self) -> dict[str, dict[str, float]]:
        """The tries and the success rate of each "OPTION/MODE"."""
        return {
            name: {"tries": len(record), "success_rate": sum(record) / (len(record) or 1)}
            for name, record in sorted(self.outcomes.items())
        }

    def note(self, name: str, success: bool, window: int) -> None:
        self.record(*name.rsplit("/", 1), success, {"window": window})  # type: ignore[call-arg, arg-type]

    def tries(self, name: str) -> int:
        return len(self.outcomes.get(name, ()))

    def success_rate(self, name: str) -> float:
        return sum(self.outcomes.get(name, ())) / (self.tries(name) or 1)

    def savepoint(self) -> tuple[Any, ...]:
        return self.outcomes, self.unsaved, self._successes

    def rollback(self, token: tuple[Any, ...]) -> None:
        self.outcomes, self.unsaved, self._successes = token

    def snapshot(self) -> dict[str, Any]:
        outcomes = [[name, *record] for name, record in self.outcomes.items()]
        return {"version": VERSION, "outcomes": outcomes, "successes": dict(self._successes)}

    def restore(self, data: dict[str, Any]) -> None:
        if not isinstance(data, dict) or data.get("version") != VERSION:
            raise SnapshotError("the saved state of 'odds' is damaged, or from a newer Stepwell")
        self.outcomes = {name: tuple(record) for name, *record in data["outcomes"]}
        self._successes = dict(data["successes"])
