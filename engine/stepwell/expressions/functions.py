"""The built-in functions. All are pure, and all take and give JSON values."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from stepwell import limits
from stepwell.durations import format_duration
from stepwell.expressions.checked import require_room
from stepwell.expressions.terms import Kind
from stepwell.values import show


class Builtin(NamedTuple):
    kind: Kind  # of its result
    function: Callable[..., Any]
    cheap: bool = False  # it costs the same however large its arguments are


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(f"expected text, not {show(value)}")
    return value


def _mapping(value: Any) -> dict[Any, Any]:
    if not isinstance(value, dict):
        raise TypeError(f"expected a mapping, not {show(value)}")
    return value


def _get(collection: Any, key: Any, default: Any = None) -> Any:
    if isinstance(collection, list):
        return collection[key] if -len(collection) <= key < len(collection) else default
    return _mapping(collection).get(key, default)


def _join(parts: Any, separator: str = "") -> str:
    require_room(len(parts) * len(_text(separator)))
    return separator.join(map(str, parts))


def _range(first: int, stop: int | None = None, step: int = 1, /) -> list[int]:
    numbers = range(first) if stop is None else range(first, stop, step)
    require_room(len(numbers[: limits.VALUE_WEIGHT]) * limits.ITEM_WEIGHT)
    require_room(len(numbers) * max(abs(first), abs(stop or 0)).bit_length() // 8)
    return list(numbers)


def _round(x: float, digits: int | None = None) -> float:
    return round(x) if digits is None else round(x, max(-2000, min(digits, 2000)))


def _rows(*columns: Any) -> list[list[Any]]:
    require_room(min(map(len, columns)) * (len(columns) + 1) * limits.ITEM_WEIGHT)
    return [list(row) for row in zip(*columns, strict=False)]


def _extreme(choose: Callable[..., Any]) -> Callable[..., Any]:
    def extreme(first: Any, /, *others: Any, default: Any = ...) -> Any:
        if others:
            return choose(first, *others)
        return choose(first) if default is ... else choose(first, default=default)

    return extreme


def _without(collection: Any, item: Any) -> Any:
    if isinstance(collection, dict):
        return {key: value for key, value in collection.items() if key != item}
    return [other for other in collection if other != item]


BUILTINS: dict[str, Builtin] = {
    "abs": Builtin("number", abs, cheap=True),
    "all": Builtin("bool", all),
    "any": Builtin("bool", any),
    "bool": Builtin("bool", lambda x: bool(x), cheap=True),
    "ceil": Builtin("number", math.ceil, cheap=True),
    "clamp": Builtin(None, lambda x, low, high: max(low, min(x, high))),
    "duration": Builtin("str", lambda seconds: format_duration(seconds), cheap=True),
    "endswith": Builtin("bool", lambda text, end: _text(text).endswith(end)),
    "enumerate": Builtin(
        "list", lambda items, start=0: _rows(_range(start, start + len(items)), items)
    ),
    "exp": Builtin("number", math.exp, cheap=True),
    "float": Builtin("number", lambda x: float(x)),
    "floor": Builtin("number", math.floor, cheap=True),
    "get": Builtin(None, _get, cheap=True),
    "int": Builtin("number", lambda x: int(x)),
    "isfinite": Builtin("bool", math.isfinite, cheap=True),
    "isnan": Builtin("bool", math.isnan, cheap=True),
    "items": Builtin("list", lambda mapping: _rows(_mapping(mapping), mapping.values())),
    "join": Builtin("str", _join),
    "keys": Builtin("list", lambda mapping: list(_mapping(mapping))),
    "len": Builtin("number", len, cheap=True),
    "log": Builtin("number", lambda x, base=math.e: math.log(x, base), cheap=True),
    "lower": Builtin("str", lambda text: _text(text).lower()),
    "max": Builtin(None, _extreme(max)),
    "min": Builtin(None, _extreme(min)),
    "range": Builtin("list", _range),
    "reversed": Builtin("list", lambda items: list(reversed(items))),
    "round": Builtin("number", _round, cheap=True),
    "sorted": Builtin("list", lambda items, reverse=False: sorted(items, reverse=reverse)),
    "split": Builtin("list", lambda text, separator=None: _text(text).split(separator)),
    "sqrt": Builtin("number", math.sqrt, cheap=True),
    "startswith": Builtin("bool", lambda text, start: _text(text).startswith(start)),
    "str": Builtin("str", lambda x: str(x)),
    "strip": Builtin(
        "str", lambda text, chars=None: _text(text).strip(chars and "".join(set(chars)))
    ),
    "sum": Builtin("number", lambda numbers: sum(numbers)),
    "upper": Builtin("str", lambda text: _text(text).upper()),
    "values": Builtin("list", lambda mapping: list(_mapping(mapping).values())),
    "without": Builtin(None, _without),
    "zip": Builtin("list", lambda first, *others: _rows(first, *others)),
}
