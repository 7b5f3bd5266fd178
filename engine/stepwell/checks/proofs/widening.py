"""Makes an endless exploration end, by covering more states than a run can reach.

A number that keeps taking new values is replaced by a range, and the range is stretched to the
nearest numbers that the machine compares it with. There are only so many such ranges. Text and
tables that keep changing shape are no longer followed at all.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from functools import cache
from itertools import combinations
from math import gcd, lcm
from typing import Any

from stepwell.checks.proofs import linear
from stepwell.checks.proofs.linear import Range, Rational, Sum, System
from stepwell.checks.proofs.relevance import CLOCK, Name, Relevance
from stepwell.checks.proofs.symbols import Free, Number, key_of, rational
from stepwell.language.expressions.terms import Kind

Place = tuple[Any, ...]  # a `Name`, and then whatever tells one number under it from the others

_LONGEST_STRIDE = 64
_SHAPES_PER_VALUE = 6  # tables and text get this much more patience than numbers


class Widener:
    """With no patience it changes nothing."""

    def __init__(self, relevance: Relevance, patience: int | None) -> None:
        self._patience = patience
        self._seen: dict[Place, set[Any]] = defaultdict(set)
        self._shapes: dict[Name, set[Hashable]] = defaultdict(set)
        self._kinds: dict[Place, Kind] = {}
        self._alike: Counter[Hashable] = Counter()
        self._thresholds = cache(relevance.thresholds)
        self._are_compared = cache(relevance.are_compared)
        self._moduli = cache(relevance.moduli)

    def note(self, leaves: dict[Place, Any], system: System, key: Hashable) -> None:
        """Count a set of states that has turned out to be new."""
        if self._patience is not None:
            self._alike[key] += 1
            for place, leaf in leaves.items():
                if not isinstance(leaf, Free) and not self._is_restless(place):
                    is_symbol = isinstance(leaf, Number)
                    self._seen[place].add(linear.bounds(system, leaf.sum) if is_symbol else leaf)

    def note_shape(self, name: Name, value: Any) -> None:
        if self._patience is not None and isinstance(value, str | list | dict):
            self._shapes[name].add(key_of(_shape(value)))

    def is_shapeless(self, name: Name) -> bool:
        patience = self._patience
        return patience is not None and len(self._shapes[name]) > _SHAPES_PER_VALUE * patience

    def lasting_kind(self, place: Place, kind: Kind) -> Kind:
        """A value that has been of two kinds is from then on of none in particular."""
        if self._kinds.setdefault(place, kind) != kind:
            self._kinds[place] = None
        return self._kinds[place]

    def restless(self) -> list[Name]:
        """Those that took too many values or shapes to be followed one by one."""
        numbers = [place[0] for place in list(self._seen) if self._is_restless(place)]
        return [*numbers, *filter(self.is_shapeless, list(self._shapes))]

    def _is_restless(self, place: Place) -> bool:
        return self._patience is not None and len(self._seen[place]) > self._patience

    def stride(self, place: Place, value: float) -> int | None:
        """If this plain number is to become a range: the distance between its members."""
        if not self._is_restless(place) or value in self._thresholds(place[0]):
            return None
        if not isinstance(value, int):
            return 1
        seen = [number for number in self._seen[place] if isinstance(number, int)]
        stride = gcd(*(number - seen[0] for number in seen)) or 1
        with_moduli = lcm(stride, *self._moduli(place[0]))
        return with_moduli if with_moduli <= _LONGEST_STRIDE else stride

    def widened(self, system: System, leaves: dict[Place, Any], key: Hashable) -> System:
        numbers = {place: leaf for place, leaf in leaves.items() if isinstance(leaf, Number)}
        is_crowded = self._patience is not None and self._alike[key] > 4 * self._patience
        restless = [place for place in numbers if is_crowded or self._is_restless(place)]
        if not restless:
            return linear.minimal(system)
        calm = frozenset(leaf.sum.terms[0][0] for p, leaf in numbers.items() if p not in restless)
        kept = list(linear.project(system, calm)[0])
        for place in restless:
            limits = [
                leaf
                for other, leaf in leaves.items()
                if isinstance(leaf, int | float)
                and not self._is_restless(other)
                and self._are_compared(place[0], other[0])
            ]
            kept += self._hull(system, numbers[place].sum, [place], numbers, limits)
        for one, other in combinations(numbers, 2):
            if one not in restless and other not in restless:
                continue
            are_times = numbers[one].sort == numbers[other].sort == "time"
            if are_times or self._are_compared(one[0], other[0]):
                for sign in [-1] if are_times else [-1, 1]:
                    total = numbers[one].sum.plus(numbers[other].sum, sign)
                    kept += self._hull(system, total, [one, other], numbers, [])
        return linear.minimal(linear.tidy(kept))

    def _hull(
        self,
        system: System,
        total: Sum,
        places: list[Place],
        numbers: dict[Place, Number],
        limits: Iterable[float],
    ) -> list[linear.Inequality]:
        is_time = any(numbers[place].sort == "time" for place in places)
        known = {*limits, *(t for place in places for t in self._thresholds(place[0]))}
        marks = {rational(mark, is_time) for mark in known}
        if len(places) > 1 or places[0][0] in CLOCK:
            marks |= {-mark for mark in marks}
        return _stretched(linear.bounds(system, total), marks).around(total)


def _stretched(exact: Range, marks: set[Rational]) -> Range:
    low = max((m for m in marks if exact.low is not None and m <= exact.low), default=None)
    high = min((m for m in marks if exact.high is not None and m >= exact.high), default=None)
    return Range(
        low, high, exact.low_open or low != exact.low, exact.high_open or high != exact.high
    )


def _shape(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_shape, value))
    if isinstance(value, dict):
        return {key: _shape(item) for key, item in value.items()}
    return 0 if type(value) in (int, float, Number) else value
