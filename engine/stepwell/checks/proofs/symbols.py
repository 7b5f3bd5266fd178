"""Values that stand for many. They can be anywhere that a run holds a JSON value."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal, NamedTuple

from stepwell.checks.proofs.linear import Range, Rational, Sum
from stepwell.language.expressions.terms import KINDS, Kind

# A time is a whole number of microseconds, which a run holds as the nearest float.
Sort = Literal["int", "float", "time"]
Call = tuple[str, str | None]  # a plugin, and its method

TICK = Fraction(1, 1_000_000)
MISSING = "missing"  # a kind: where events are not declared, any field may be left out
ANY = frozenset({"null", "number", "str", "list", "map"})  # true and false count as numbers
FALSY: tuple[Any, ...] = (False, None, 0, "", [], {})


class Symbol:
    __slots__ = ()


@dataclass(frozen=True, slots=True)
class Unknown(Symbol):
    """A value that is not followed. Nothing is ever learnt about it, so it costs nothing."""

    kind: Kind = None


@dataclass(frozen=True, slots=True)
class Number(Symbol):
    """A sum of variables, which a path's inequalities constrain."""

    sum: Sum
    sort: Sort


@dataclass(frozen=True, slots=True)
class Free(Symbol):
    """A value that is still open. A path has its facts, and narrows them as guards ask."""

    id: int


class Facts(NamedTuple):
    kinds: frozenset[str] = ANY
    choices: tuple[Any, ...] | None = None  # if given, these are all that it can be
    excluded: tuple[Any, ...] = ()
    apart: frozenset[Free] = frozenset()  # those that it differs from
    sort: Sort = "float"  # with `within`, for when it turns out to be a number
    within: Range = Range()
    is_input: bool = False  # the outside world chooses it in this very step
    plugin: Call | None = None  # the call that gave it


class FailureError(Exception):
    """An operation failed, as it would in a run."""


def rational(number: float, decimal: bool = False) -> Rational:
    """A float's exact value, or with `decimal` that of the digits that it is written with."""
    if number == int(number):
        return int(number)
    return Fraction(repr(float(number))) if decimal else Fraction(number)


def plain_kind(value: Any) -> Kind:
    return KINDS[type(value).__name__]


def family_of(kind: str | None) -> str | None:
    return "number" if kind == "bool" else kind


def has_unknown(value: Any) -> bool:
    if isinstance(value, list | dict):
        return any(map(has_unknown, value.values() if isinstance(value, dict) else value))
    return isinstance(value, Unknown)


def is_plain(value: Any) -> bool:
    if isinstance(value, (list, dict)):
        return all(map(is_plain, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, Symbol)


def key_of(value: Any) -> Hashable:
    """Equal only for values that no expression can tell apart, as it can 1 from 1.0 and true."""
    key: Hashable = value
    if not isinstance(value, (list, tuple, dict, bool, float)):
        return key
    if isinstance(value, dict):
        return dict, *map(key_of, value), *map(key_of, value.values())
    return tuple(map(key_of, value)) if isinstance(value, (list, tuple)) else (float, repr(value))
