"""The `odds` plugin: how often each break-out has worked in each mode, and so which to try.

Doing nothing is one of the options. "wait after 8s" is the choice to leave a stall of that length
alone, and it has worked if the stall then ended by itself.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import lru_cache
from math import ceil
from typing import Any, NamedTuple

from stepwell.errors import SnapshotError
from stepwell.language.durations import format_duration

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
    good_wait: float = 0.6  # the least share of stalls that end by themselves, to wait on
    headway: float = 0.25  # what a nudge that brings only headway is worth, where there are rewards

    @classmethod
    def changed(cls, changes: Mapping[str, Any] | None) -> Rates:
        """Counts are rounded up."""
        usable: dict[str, Any] = {
            name: ceil(value) if type(cls._field_defaults[name]) is int else value
            for name, value in (changes or {}).items()
        }
        return cls(**usable)


def with_outcome(outcomes: Outcomes, name: str, success: bool, window: int) -> Outcomes:
    """A copy with this outcome added. If that is full, the name longest unused is dropped."""
    copy = outcomes.copy()
    copy[name] = (*copy.pop(name, ()), success)[-window:]
    return dict([*copy.items()][-MOST_NAMES:]) if len(copy) > MOST_NAMES else copy


def _doublings(length: float, longest: float) -> Iterator[float]:
    while length <= longest:
        yield length
        length *= 2


@lru_cache(maxsize=256)
def _waiting(seconds: float) -> str:
    return f"wait after {format_duration(seconds)}"


class Odds:
    """Its tables are replaced, and never changed in place."""

    def __init__(self) -> None:
        self.outcomes: Outcomes = {}
        self.unsaved: tuple[Result, ...] | None = None  # collected only for a profile file
        self._successes: dict[str, int] = {}  # by mode, in this run

    def record(
        self, option: str, mode: str, success: bool, rates: Mapping[str, Any] | None = None
    ) -> None:
        """Note whether a try of this option freed the agent."""
        result = f"{option}/{mode}", bool(success), Rates.changed(rates).window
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
        limits = Rates.changed(rates)
        if (self._successes.get(mode, 0) + 1) % limits.retry_every == 0:
            return options[0]
        start = options.index(asked) if asked in options else 0
        for place, option in enumerate(options):
            record = self.outcomes.get(f"{option}/{mode}", ())
            is_known = len(record) >= limits.after
            if sum(record) >= limits.good * len(record) if is_known else place >= start:
                return option
        return options[0]

    def first_from(self, asked: str, order: list[str], left: list[str]) -> str:
        """The first of those left that is no gentler than `asked`, or else the very first."""
        gentler = order[: order.index(asked)] if asked in order else []
        return next((option for option in left if option not in gentler), left[0])

    def record_nudges(self, outcomes: list[list[Any]], rates: Mapping[str, Any]) -> None:
        """Each has a name, a mode, whether it freed, and whether a reward came, if any can."""
        for option, mode, freed, rewarded in outcomes:
            self.record(option, mode, freed or bool(rewarded), rates)
            if rewarded is not None:
                self.record(f"{option} for reward", mode, rewarded, rates)

    def best(
        self, options: list[dict[str, Any]], mode: str, rates: Mapping[str, Any]
    ) -> list[dict[str, Any]]:
        """Those that have paid best in this mode. Each has a `name`, and a `hope` worth one try."""
        share = Rates.changed(rates).headway

        def worth(option: dict[str, Any]) -> float:
            freed = self.outcomes.get(f"{option['name']}/{mode}", ())
            rewarded = self.outcomes.get(f"{option['name']} for reward/{mode}", freed)
            paid = share * sum(freed) + (1 - share) * sum(rewarded)
            return float(paid + option["hope"]) / (len(freed) + 1)

        most = max(map(worth, options))
        return [option for option in options if worth(option) == most]

    def wait(self, mode: str, first: float, patience: float, rates: Mapping[str, Any]) -> float:
        """The length of stall that is not worth waiting out: `first`, or a doubling of that.

        A wait is worth another try if it is within `patience`, has always worked, or follows one
        that has ever worked. So there is no longest wait.
        """
        good, length, has_worked = Rates.changed(rates).good_wait, first, False
        while True:
            record = self.outcomes.get(f"{_waiting(length)}/{mode}", ())
            hope = length < patience or has_worked or set(record) == {True}
            if sum(record) + hope < good * (len(record) + 1):
                return patience if patience < length < 2 * patience and not has_worked else length
            length, has_worked = 2 * length, any(record)

    def stall_ended(
        self, mode: str, first: float, seconds: float, rates: Mapping[str, Any]
    ) -> None:
        """A stall ended by itself, so every wait that it was given has worked."""
        for length in _doublings(first, seconds):
            self.record(_waiting(length), mode, True, rates)

    def stall_lasted(
        self, mode: str, first: float, seconds: float, rates: Mapping[str, Any]
    ) -> None:
        """A stall did not end. Only its last full wait has failed, so waits shrink by halves."""
        for length in [*_doublings(first, seconds * 0.75)][-1:]:
            self.record(_waiting(length), mode, False, rates)

    def summary(self) -> dict[str, dict[str, float]]:
        """The tries and the success rate of each "OPTION/MODE"."""
        return {
            name: {"tries": len(record), "success_rate": sum(record) / (len(record) or 1)}
            for name, record in sorted(self.outcomes.items())
        }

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
