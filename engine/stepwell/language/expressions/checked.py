"""The operations whose cost a file could inflate, each with its bound.

A step has a budget of work, its `fuel`. Whatever builds or walks a value pays by that value's
weight, and whatever could build too much in one go looks before it leaps.
"""

from __future__ import annotations

import re
from itertools import chain
from typing import Any, Protocol

from stepwell import limits
from stepwell.language.values import SCALARS, copy_value, show

_LONG_FORMAT = re.compile(r"\d{4}")


class Budget(Protocol):
    fuel: int
    plugins: dict[str, Any]


class PluginFailedError(Exception):
    """Carries a plugin's own exception, with a message that names the plugin."""


def spend(budget: Budget, work: int) -> None:
    budget.fuel -= work
    if budget.fuel < 0:
        raise OverflowError("this step does more work than the limit allows; move it to a plugin")


def require_room(weight: float) -> None:
    if weight > limits.VALUE_WEIGHT:
        raise OverflowError(
            f"this builds a value over the limit of {limits.VALUE_WEIGHT:,} characters "
            f"or {limits.VALUE_WEIGHT // limits.ITEM_WEIGHT:,} items"
        )


def _require_bits(bits: float) -> None:
    if bits > limits.INTEGER_BITS:
        raise OverflowError(f"this builds a number over the limit of {limits.INTEGER_BITS} bits")


def _weight(value: Any, so_far: int = 0, depth: int = 0) -> int:
    if depth > limits.NESTING:
        raise OverflowError(f"this builds a value nested past the limit of {limits.NESTING} levels")
    so_far += len(value) * limits.ITEM_WEIGHT
    for item in chain(value, value.values()) if type(value) is dict else value:
        kind = type(item)
        if kind is str:
            so_far += len(item)
        elif kind is int:
            so_far += item.bit_length() >> 6 << 4
        elif kind is list or kind is dict:
            so_far = _weight(item, so_far, depth + 1)
    require_room(so_far)
    return so_far


def weighed(budget: Budget, value: Any) -> Any:
    kind = type(value)
    if kind is str:
        if len(value) > limits.ITEM_WEIGHT:
            require_room(len(value))
            spend(budget, len(value))
    elif kind is int:
        if value.bit_length() > limits.INTEGER_BITS:
            _require_bits(value.bit_length())
    elif kind is list or kind is dict:
        spend(budget, _weight(value))
    return value


def each(budget: Budget, collection: Any, work: int) -> Any:
    """A collection to loop over, paid for in advance."""
    if not isinstance(collection, (list, dict, str)):
        raise TypeError(f"cannot loop over {show(collection)}")
    spend(budget, len(collection) * work)
    return collection


def contains(budget: Budget, item: Any, collection: Any) -> bool:
    if type(collection) is list and type(item) in (list, dict):
        weighed(budget, collection)
    elif type(collection) in (list, str):
        spend(budget, len(collection))
    return item in collection


def multiply(budget: Budget, left: Any, right: Any) -> Any:
    if type(left) is float or type(right) is float:
        return left * right
    for repeated, times in ((left, right), (right, left)):
        if isinstance(repeated, list | str) and isinstance(times, int):
            require_room(len(repeated) * times)
    return weighed(budget, left * right)


def remainder(budget: Budget, left: Any, right: Any) -> Any:
    if isinstance(left, str):
        raise TypeError("% does not format text; use an f-string")
    return left % right


def power(budget: Budget, base: Any, exponent: Any) -> Any:
    if isinstance(base, int) and isinstance(exponent, int) and exponent > 0:
        _require_bits((base.bit_length() - 1) * exponent)
    result = base**exponent
    if isinstance(result, complex):
        raise ValueError(f"{show(base)} ** {show(exponent)} is not a real number")
    return weighed(budget, result)


def formatted(budget: Budget, value: Any, spec: str, conversion: str | None) -> str:
    if spec and _LONG_FORMAT.search(spec):
        raise OverflowError("a format's width and precision are limited to 999")
    weighed(budget, value)
    return format(
        {"r": repr, "s": str, "a": ascii}[conversion](value) if conversion else value, spec
    )


def replaced(collection: Any, keys: list[Any], value: Any) -> Any:
    """A copy of a table in which the entry that the keys lead to is `value`."""
    if not isinstance(collection, list | dict):
        raise TypeError(f"cannot assign to an entry of {show(collection)}")
    key, *deeper = keys
    copy = collection.copy()
    copy[key] = replaced(copy[key], deeper, value) if deeper else value
    return copy


def call(
    budget: Budget,
    name: str,
    method: str | None,
    wanted: bool,
    args: tuple[Any, ...],
    keywords: dict[str, Any] | None,
) -> Any:
    """Call a plugin. It gets copies, and its result, if `wanted`, is copied too."""
    plugin = budget.plugins[name]
    for arg in args:
        if type(arg) not in SCALARS:
            args = tuple([copy_value(weighed(budget, arg)) for arg in args])
            break
    keywords = keywords and copy_value(weighed(budget, keywords))
    try:
        function = getattr(plugin, method) if method else plugin
        result = function(*args, **keywords) if keywords else function(*args)
        return result if not wanted or type(result) in SCALARS else copy_value(result)
    except Exception as error:
        called = f"{name}.{method}" if method else name
        raise PluginFailedError(f"{called}() raised {type(error).__name__}: {error}") from error
