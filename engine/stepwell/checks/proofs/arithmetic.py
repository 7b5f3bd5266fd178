"""Arithmetic on sums of variables. Each function gives NotImplemented for what isn't linear.

Integers are exact, and so are times wherever a run rounds to microseconds. A float is not: the
result of an operation is a new variable, of which only what rounding preserves is known. Rounding
never changes the order of two numbers, so that is enough for bounds and thresholds, and no proof
rests on 0.1 + 0.2 being 0.3.
"""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Any

from stepwell.checks.proofs import linear
from stepwell.checks.proofs.linear import Inequality, Range, Rational, Sum
from stepwell.checks.proofs.path import Path
from stepwell.checks.proofs.symbols import TICK, FailureError, Number, Sort, rational

_LARGEST = 2**1000
EXACT = 2**53  # a float holds every integer up to this
_FEW_REMAINDERS = 12
_DRIFT = TICK / 10  # floats misplace a time of under ten years by less than this


class Arithmetic:
    """With `ideal`, floats are taken for real numbers. That finds runs, and proves nothing."""

    def __init__(self, path: Path, ideal: bool) -> None:
        self.path = path
        self.ideal = ideal

    def _operands(self, *values: Any) -> tuple[Sort, list[Sum]]:
        """As Python takes them: all become floats, unless all are integers."""
        if all(sort_of(value) == "int" for value in values):
            return "int", [sum_of(value) for value in values]
        (a, b), after = map(sum_of, values), [sum_of(self.to_float(value)) for value in values]
        if a.terms and b.terms and [a, b] != after and not self.ideal:
            self._keep_sign(a.minus(b), after[0].minus(after[1]))
        return "float", after

    def _keep_sign(self, exact: Sum, rounded: Sum) -> None:
        low, high, _, _ = self.path.bounds(exact)
        known = Range(0 if low is not None and low >= 0 else None)
        known = known._replace(high=0 if high is not None and high <= 0 else None)
        self.path.assume(known.around(rounded))

    def _compared(self, *values: Any) -> list[Sum]:
        """A time is compared with a constant's decimal digits, not with its exact binary value."""
        if "time" not in map(sort_of, values):
            return [sum_of(value) for value in values]
        if any(isinstance(value, Number) and value.sort == "float" for value in values):
            return [sum_of(self.to_float(value)) for value in values]
        return [sum_of(value, decimal=True) for value in values]

    # Conversions

    def pinned(self, value: Any) -> Any:
        """A time that can be only one becomes the float that a run holds."""
        if sort_of(value) == "time":
            low, high, _, _ = self.path.bounds(value.sum)
            return float(low) if low is not None and low == high else value
        return value

    def to_float(self, value: Any) -> Any:
        value = self.pinned(value)
        if not isinstance(value, Number):
            return _to_float(value)
        if value.sort == "float" or (value.sort == "int" and self._is_small(value.sum)):
            return Number(value.sum, "float")
        result = self._rounded(value.sum, "float")
        if value.sort == "time":
            self.path.assume(Range(-_DRIFT, _DRIFT).around(result.sum.minus(value.sum)))
        return result

    def _is_small(self, total: Sum) -> bool:
        low, high, _, _ = self.path.bounds(total)
        return low is not None and high is not None and low >= -EXACT and high <= EXACT

    def to_time(self, total: Sum) -> Number:
        """The nearest whole microsecond. Near the middle of two, a run may get either."""
        path, key, reach = self.path, ("time", total), TICK / 2 + _DRIFT
        if key not in path.memory:
            if Sum(total.terms).times(1 / TICK).is_whole:
                low = math.ceil((total.constant - reach) / TICK)
                high = math.floor((total.constant + reach) / TICK)
                ticks = low + path.choose(1 + high - low, certain=False)
                time = Number(Sum(total.terms).shifted(_simplest(ticks * TICK)), "time")
                if low == high:
                    return time
            else:
                time = path.number("time", Range(), is_input=False)
                path.assume(Range(-reach, reach).around(time.sum.minus(total)))
            path.memory[key] = time
        found: Number = path.memory[key]
        return found

    def timed(self, op: str, left: Any, right: Any) -> Any:
        """An operation whose result is rounded to microseconds."""
        a, b = sum_of(left, decimal=True), sum_of(right, decimal=True)
        if op in ("+", "-"):
            return self.to_time(a.plus(b, 1 if op == "+" else -1))
        if op == "*" and not a.terms:
            a, b = b, a
        if b.terms or not b.constant:
            return NotImplemented
        return self.to_time(a.times(b.constant if op == "*" else 1 / Fraction(b.constant)))

    # Comparisons

    def less(self, left: Any, right: Any, or_equal: bool = False) -> bool:
        if is_infinite(left) or is_infinite(right):
            left, right = (0 if isinstance(side, Number) else side for side in (left, right))
            return bool(left < right)
        a, b = self._compared(left, right)
        return not self.path.branch(self._below(a, b, not or_equal), self._below(b, a, or_equal))

    def equal(self, left: Any, right: Any) -> bool:
        if is_infinite(left) or is_infinite(right):
            return False
        a, b = self._compared(left, right)
        same = self._below(a, b, False) + self._below(b, a, False)
        return not self.path.branch(same, self._below(b, a, True), self._below(a, b, True))

    def _below(self, a: Sum, b: Sum, strict: bool) -> list[Inequality]:
        """The comparison, and what it says of the sums that its floats round."""
        found = [linear.below(a, b, strict)]
        if self.path.roundings:
            while implied := self._before_rounding(found[-1]):
                found.append(implied)
            if strict and _is_single(a) and _is_single(b):
                found.append(linear.negative(self._unrounded(a).minus(self._unrounded(b)), True))
        return found

    def _unrounded(self, single: Sum) -> Sum:
        return self.path.roundings.get(single.terms[0][0], single)

    def _before_rounding(self, known: Inequality) -> Inequality | None:
        """If a rounded result is below some float, so is the sum that it rounds."""
        if len(known.terms) != 1 or _is_huge(known.bound):
            return None
        [(variable, sign)] = known.terms
        if variable not in self.path.roundings:
            return None
        above = float(known.bound)
        if above < known.bound or (above == known.bound and not known.strict):
            above = math.nextafter(above, math.inf)
        exact = self.path.roundings[variable].times(sign)
        return linear.negative(exact.shifted(-rational(above)), True)

    # Operations

    def add(self, left: Any, right: Any, sign: int = 1) -> Any:
        sort, (a, b) = self._operands(left, right)
        if Sum() in (a, b):
            return self._exact(a.plus(b, sign), sort)
        result = self._rounded(a.plus(b, sign), sort)
        if sort == "float" and not self.ideal and isinstance(result, Number):
            for part, added in ((a, b.times(sign)), (b.times(sign), a)):
                self._keep_sign(added, result.sum.minus(part))
        return result

    def negate(self, value: Number) -> Any:
        return self._exact(value.sum.times(-1), value.sort)

    def multiply(self, left: Any, right: Any) -> Any:
        sort, sums = self._operands(left, right)
        factor, total = sorted(sums, key=lambda side: len(side.terms))
        return NotImplemented if factor.terms else self._scaled(total, factor.constant, sort)

    def divide(self, left: Any, right: Any) -> Any:
        sort, (a, b) = self._division(left, right)
        if b.terms:
            return NotImplemented
        if sort == "int" and not self._is_small(a):
            return self._rounded(a.times(1 / Fraction(b.constant)), "float")
        return self._scaled(a, 1 / Fraction(b.constant), "float")

    def divide_whole(self, left: Any, right: Any, remainder: bool) -> Any:
        """Floats do this exactly if they are whole, and so does a time for its quotient."""
        if sort_of(left) == "time" and not remainder and sum_of(right).is_whole:
            left = Number(self._floor(left.sum), "float")
        sort, (a, b) = self._division(left, right)
        is_exact = a.is_whole and b.is_whole
        if b.terms or b.constant < 0 or not (is_exact or self.ideal):
            return NotImplemented
        self.path.is_sampled |= not is_exact
        whole = self._floor(a.times(1 / Fraction(b.constant)))
        rest = a.plus(whole, -b.constant)
        if remainder and is_exact and b.constant <= _FEW_REMAINDERS:
            cases = (linear.zero(rest.shifted(-r)) for r in range(int(b.constant)))
            return self._exact(Sum((), self.path.branch(*cases)), sort)
        return self._exact(rest if remainder else whole, sort)

    def floor(self, value: Number) -> Any:
        return value if value.sort == "int" else self._exact(self._floor(value.sum), "int")

    def ceil(self, value: Number) -> Any:
        return self._exact(self._floor(value.sum.times(-1)).times(-1), "int")

    def _division(self, left: Any, right: Any) -> tuple[Sort, list[Sum]]:
        if self.equal(right, 0):
            raise FailureError("division by zero")
        return self._operands(left, right)

    def _floor(self, total: Sum) -> Sum:
        path, key = self.path, ("floor", total)
        if not total.terms:
            return Sum((), math.floor(total.constant))
        if key not in path.memory:
            is_known = path.estimates.isdisjoint(variable for variable, _ in total.terms)
            path.memory[key] = whole = path.number("int", Range(), is_known).sum
            path.assume(Range(0, 1, high_open=True).around(total.minus(whole)))
        found: Sum = path.memory[key]
        return found

    def _scaled(self, total: Sum, factor: Rational, sort: Sort) -> Any:
        digits = abs(factor.numerator) * factor.denominator
        is_power_of_two = digits.bit_count() <= 1
        return (self._exact if is_power_of_two else self._rounded)(total.times(factor), sort)

    def _exact(self, total: Sum, sort: Sort) -> Any:
        if total.terms or sort == "time":
            return Number(total, sort)
        return int(total.constant) if sort == "int" else _to_float(total.constant)

    def _rounded(self, total: Sum, sort: Sort) -> Any:
        path, key = self.path, ("rounded", total)
        if sort != "float" or not total.terms:
            return self._exact(total, sort)
        if self.ideal:
            path.is_sampled, path.is_certain = True, False
            return Number(total, sort)
        if key not in path.memory:
            low, high = (
                None if bound is None or _is_huge(bound) else rational(float(bound))
                for bound in path.bounds(total)[:2]
            )
            path.memory[key] = result = path.number("float", Range(low, high), is_input=False)
            path.roundings[result.sum.terms[0][0]] = total
        return path.memory[key]


def sort_of(value: Any) -> Sort:
    if isinstance(value, Number):
        return value.sort
    return "int" if isinstance(value, int) else "float"


def sum_of(value: Any, decimal: bool = False) -> Sum:
    return value.sum if isinstance(value, Number) else Sum((), rational(value, decimal))


def _simplest(value: Fraction) -> Rational:
    return value.numerator if value.denominator == 1 else value


def is_infinite(value: Any) -> bool:
    """NaN counts too."""
    return isinstance(value, float) and not math.isfinite(value)


def _is_single(total: Sum) -> bool:
    """Whether it is one float."""
    return bool(total.terms) and total == linear.alone(total.terms[0][0] & ~1)


def _is_huge(value: Rational) -> bool:
    return not -_LARGEST < value < _LARGEST


def _to_float(value: Rational) -> float:
    if _is_huge(value):
        raise FailureError("the result is too large for a number")
    return float(value)
