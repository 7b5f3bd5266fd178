"""Systems of linear inequalities, solved by Fourier-Motzkin elimination in exact arithmetic.

A variable is a number, and an odd one stands for an integer. For integers, elimination can keep
points that have no solution. That errs on the safe side for a proof, and `project` says when it
may have happened.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from math import ceil, floor, gcd, lcm
from typing import NamedTuple

Rational = int | Fraction

_MOST_INEQUALITIES = 600
_PROBE = -2  # a variable of no system, which `bounds` sets equal to a sum


class TooHardError(Exception):
    """Something cannot be followed any further. The message says what."""


class Sum(NamedTuple):
    """A constant, plus variables in order, each with its coefficient."""

    terms: tuple[tuple[int, Rational], ...] = ()
    constant: Rational = 0

    def plus(self, other: Sum, factor: Rational = 1) -> Sum:
        if not other.terms:
            return Sum(self.terms, self.constant + factor * other.constant)
        terms = dict(self.terms)
        for variable, coefficient in other.terms:
            terms[variable] = terms.get(variable, 0) + factor * coefficient
        kept = sorted(term for term in terms.items() if term[1])
        return Sum(tuple(kept), self.constant + factor * other.constant)

    def minus(self, other: Sum) -> Sum:
        return self.plus(other, -1)

    def times(self, factor: Rational) -> Sum:
        return Sum().plus(self, factor)

    def shifted(self, amount: Rational) -> Sum:
        return Sum(self.terms, self.constant + amount)

    @property
    def is_whole(self) -> bool:
        return self.constant.denominator == 1 and all(
            variable & 1 and coefficient.denominator == 1 for variable, coefficient in self.terms
        )

    def value(self, point: Mapping[int, Rational]) -> Rational:
        return self.constant + sum(c * point.get(variable, 0) for variable, c in self.terms)


class Inequality(NamedTuple):
    """The terms add up to at most `bound`, or with `strict` to less. Coefficients are coprime."""

    terms: tuple[tuple[int, int], ...]
    bound: Rational
    strict: bool = False

    def negated(self) -> Inequality:
        return _normal([(v, -c) for v, c in self.terms], -self.bound, not self.strict)


class Range(NamedTuple):
    """None stands for no bound."""

    low: Rational | None = None
    high: Rational | None = None
    low_open: bool = False
    high_open: bool = False

    def holds(self, value: Rational) -> bool:
        low, high = self.low, self.high
        above = low is None or value > low or (value == low and not self.low_open)
        return above and (high is None or value < high or (value == high and not self.high_open))

    def around(self, total: Sum) -> list[Inequality]:
        """The inequalities that keep a sum in this range."""
        sides = [(1, self.high, self.high_open), (-1, self.low, self.low_open)]
        return [
            negative(total.shifted(-bound).times(sign), strict)
            for sign, bound, strict in sides
            if bound is not None
        ]


System = frozenset[Inequality]
ANYTHING: System = frozenset()
NOTHING: System = frozenset({Inequality((), -1)})


def alone(variable: int) -> Sum:
    return Sum(((variable, 1),))


@lru_cache(maxsize=20_000)
def negative(total: Sum, strict: bool = False) -> Inequality:
    """`total <= 0`, or with `strict`, `total < 0`."""
    scale = lcm(*(coefficient.denominator for _, coefficient in total.terms))
    return _normal([(v, int(c * scale)) for v, c in total.terms], -total.constant * scale, strict)


@lru_cache(maxsize=20_000)
def below(one: Sum, other: Sum, strict: bool) -> Inequality:
    return negative(one.minus(other), strict)


def zero(total: Sum) -> list[Inequality]:
    return Range(0, 0).around(total)


def _normal(terms: Sequence[tuple[int, int]], bound: Rational, strict: bool) -> Inequality:
    divisor = gcd(*(coefficient for _, coefficient in terms))
    if divisor > 1:
        terms, bound = [(v, c // divisor) for v, c in terms], Fraction(bound, divisor)
    if all(variable & 1 for variable, _ in terms):
        return Inequality(tuple(terms), ceil(bound) - 1 if strict else floor(bound))
    return Inequality(tuple(terms), bound.numerator if bound.denominator == 1 else bound, strict)


def tidy(inequalities: Iterable[Inequality]) -> System:
    """Of inequalities that differ only in their bounds, the tightest."""
    kept: dict[object, Inequality] = {}
    for new in inequalities:
        if not new.terms:
            if new.bound < 0:
                return NOTHING
            continue
        old = kept.get(new.terms)
        if old is None or (new.bound, old.strict) < (old.bound, new.strict):
            kept[new.terms] = new
    return frozenset(kept.values())


def variables(system: Iterable[Inequality]) -> set[int]:
    return {variable for inequality in system for variable, _ in inequality.terms}


def _linked(system: System, seeds: set[int]) -> list[Inequality]:
    """The inequalities that bear on some variables, directly or through others."""
    found, rest = [], list(system)
    while seeds:
        near = [i for i in rest if any(variable in seeds for variable, _ in i.terms)]
        rest = [i for i in rest if i not in near]
        found += near
        seeds = variables(near) - seeds
    return found


def allows(system: System, added: Sequence[Inequality]) -> bool:
    """Whether a system that has a solution still has one with these inequalities."""
    return project(tidy([*_linked(system, variables(added)), *added]), ANYTHING)[0] != NOTHING


@lru_cache(maxsize=20_000)
def split(system: System, cases: tuple[tuple[Inequality, ...], ...]) -> list[tuple[int, System]]:
    """The cases that can hold, each with its index and what the system then becomes."""
    return [(i, tidy([*system, *case])) for i, case in enumerate(cases) if allows(system, case)]


def entails(system: System, inequality: Inequality) -> bool:
    return inequality in system or not allows(system, [inequality.negated()])


def lies_within(inner: System, outer: System) -> bool:
    return all(entails(inner, inequality) for inequality in outer)


@lru_cache(maxsize=20_000)
def project(system: System, keep: frozenset[object]) -> tuple[System, bool]:
    """What the system says of some of its variables, and whether that is sure to be exact."""
    exact = True
    while system != NOTHING and (others := _factors(system, keep)):
        chosen = min(others, key=lambda variable: _hardness(variable, others[variable]))
        system, is_exact = _eliminate(system, chosen)
        exact = exact and is_exact
    return system, exact


def _factors(system: System, left_out: frozenset[object]) -> dict[int, list[int]]:
    found: dict[int, list[int]] = {}
    for inequality in system:
        for variable, coefficient in inequality.terms:
            if variable not in left_out:
                found.setdefault(variable, []).append(coefficient)
    return found


def _hardness(variable: int, factors: list[int]) -> tuple[int, bool, int, int]:
    """Reals go first and integers with large coefficients last, which loses the least."""
    uppers = sum(factor > 0 for factor in factors)
    is_lossy = min(factors) < -1 and max(factors) > 1
    return variable & 1, is_lossy, uppers * (len(factors) - uppers), variable


def _eliminate(system: System, variable: int) -> tuple[System, bool]:
    factors = {i: dict(i.terms).get(variable, 0) for i in system}
    uppers = sorted((i for i in system if factors[i] > 0), key=lambda i: (factors[i], i))
    lowers = [i for i in system if factors[i] < 0]
    pairs = [(upper, lower) for upper in uppers for lower in lowers]
    for upper in uppers:
        mirror = Inequality(tuple((v, -c) for v, c in upper.terms), -upper.bound)
        if not upper.strict and mirror in system:  # an equation, which can be substituted
            pairs = [(u, low) for u, low in pairs if u == upper or low == mirror]
            break
    if len(pairs) > _MOST_INEQUALITIES:
        raise TooHardError("its arithmetic relates too many values")
    combined = []
    exact = True
    for upper, lower in pairs:
        up, down = factors[upper], -factors[lower]
        terms = {v: c * down for v, c in upper.terms}
        for v, c in lower.terms:
            terms[v] = terms.get(v, 0) + c * up
        bound = upper.bound * down + lower.bound * up
        kept = sorted(term for term in terms.items() if term[1])
        combined.append(_normal(kept, bound, upper.strict or lower.strict))
        exact = exact and (not variable & 1 or _is_unit(upper, up) or _is_unit(lower, down))
    return tidy([*(i for i in system if not factors[i]), *combined]), exact


def _is_unit(inequality: Inequality, factor: int) -> bool:
    return factor == 1 and all(variable & 1 for variable, _ in inequality.terms)


def minimal(system: System) -> System:
    """Without the inequalities that follow from the others."""
    if any(len(inequality.terms) > 1 for inequality in system):
        for inequality in sorted(system, key=lambda i: (-len(i.terms), i)):
            if entails(system - {inequality}, inequality):
                system -= {inequality}
    return system


def renamed(system: System, names: Mapping[int, int]) -> System:
    return frozenset(
        i._replace(terms=tuple(sorted((names[v], c) for v, c in i.terms))) for i in system
    )


@lru_cache(maxsize=20_000)
def bounds(system: System, total: Sum) -> Range:
    if not total.terms:
        return Range(total.constant, total.constant)
    probe = _PROBE + total.is_whole
    related = _linked(system, {variable for variable, _ in total.terms})
    found = Range()
    probed = tidy([*related, *zero(total.minus(alone(probe)))])
    for terms, bound, strict in project(probed, frozenset({probe}))[0]:
        if terms and terms[0][1] > 0:
            found = found._replace(high=bound, high_open=strict)
        elif terms:
            found = found._replace(low=-bound, low_open=strict)
    return found


def outside(system: System, regions: Sequence[System]) -> Iterator[System]:
    """The parts of the system that lie in none of the regions."""
    pending = [(system, 0)]
    for _ in range(10_000):
        if not pending:
            return
        part, passed = pending.pop()
        if passed == len(regions):
            yield part
            continue
        if not allows(part, list(regions[passed])):
            pending.append((part, passed + 1))
            continue
        for inequality in sorted(regions[passed]):
            if not entails(part, inequality):
                pending.append((tidy([*part, inequality.negated()]), passed + 1))
                part = tidy([*part, inequality])
    yield system  # too many pieces to tell


def solve(system: System, off_edges: bool, times: set[int]) -> dict[int, Rational] | None:
    """A solution in round numbers, in which the variables of `times` count microseconds.

    `off_edges` keeps clear of bounds, where rounding can tell.
    """
    tries = 300

    def extend(system: System, unset: list[int]) -> dict[int, Rational] | None:
        nonlocal tries
        if not unset:
            return {}
        variable, *rest = unset
        digits = range(-6, 1) if variable in times else range(1 if variable & 1 else 18)
        for value in _round_numbers(bounds(system, alone(variable)), digits, off_edges):
            fixed = zero(alone(variable).shifted(-value))
            if (
                allows(system, fixed)
                and (found := extend(tidy([*system, *fixed]), rest)) is not None
            ):
                return {variable: value, **found}
            if (tries := tries - 1) < 0:
                break
        return None

    return extend(system, sorted(variables(system), key=lambda v: (not v & 1, v)))


def _round_numbers(within: Range, digits: range, off_edges: bool) -> Iterator[Rational]:
    """With ever more digits after the point. A number that can have none is whole."""
    low, high, is_whole = within.low, within.high, digits[-1] == 0
    inner = Range(low, high, True, True) if off_edges and not is_whole else within
    nearest = low if low is not None and low > 0 else high if high is not None and high < 0 else 0
    for scale in (Fraction(10) ** digit for digit in digits):
        steps = (sign * step for step in range(20 if len(digits) == 1 else 3) for sign in (1, -1))
        values = ((round(nearest * scale) + step) / scale for step in dict.fromkeys(steps))
        yield from filter(inner.holds, values)
    if low is not None and high is not None and not is_whole:
        yield Fraction(low + high, 2)
