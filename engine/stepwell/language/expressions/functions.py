"""The built-in functions. All are pure, and all take and give JSON values."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable
from functools import cache
from typing import Any, Literal, NamedTuple

from stepwell import limits
from stepwell.language.durations import format_duration
from stepwell.language.expressions.checked import require_room
from stepwell.language.expressions.terms import Kind
from stepwell.language.values import show


class Builtin(NamedTuple):
    kind: Kind  # of its result
    function: Callable[..., Any]
    # What it pays for by weight: nothing, its arguments, or those and a result that may be larger.
    cost: Literal["none", "arguments", "result"] = "arguments"

    @property
    def signature(self) -> inspect.Signature:
        return _signature(self.function)


_signature = cache(inspect.signature)


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(f"expected text, not {show(value)}")
    return value


def _mapping(value: Any) -> dict[Any, Any]:
    if not isinstance(value, dict):
        raise TypeError(f"expected a mapping, not {show(value)}")
    return value


def _get(collection: Any, key: Any, default: Any = None) -> Any:
    if type(collection) is dict:
        return collection.get(key, default)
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
    "abs": Builtin("number", abs, "none"),
    "all": Builtin("bool", all),
    "any": Builtin("bool", any),
    "bool": Builtin("bool", lambda x: bool(x), "none"),
    "ceil": Builtin("number", math.ceil, "none"),
    "clamp": Builtin(None, lambda x, low, high: max(low, min(x, high))),
    "duration": Builtin("str", lambda seconds: format_duration(seconds), "none"),
    "endswith": Builtin("bool", lambda text, end: _text(text).endswith(end)),
    "enumerate": Builtin(
        "list", lambda items, start=0: _rows(_range(start, start + len(items)), items), "result"
    ),
    "exp": Builtin("number", math.exp, "none"),
    "float": Builtin("number", lambda x: float(x)),
    "floor": Builtin("number", math.floor, "none"),
    "get": Builtin(None, _get, "none"),
    "int": Builtin("number", lambda x: int(x), "result"),
    "isfinite": Builtin("bool", math.isfinite, "none"),
    "isnan": Builtin("bool", math.isnan, "none"),
    "items": Builtin("list", lambda mapping: _rows(_mapping(mapping), mapping.values()), "result"),
    "join": Builtin("str", _join, "result"),
    "keys": Builtin("list", lambda mapping: list(_mapping(mapping))),
    "len": Builtin("number", len, "none"),
    "log": Builtin("number", lambda x, base=math.e: math.log(x, base), "none"),
    "lower": Builtin("str", lambda text: _text(text).lower(), "result"),
    "max": Builtin(None, _extreme(max)),
    "min": Builtin(None, _extreme(min)),
    "range": Builtin("list", _range, "result"),
    "reversed": Builtin("list", lambda items: list(reversed(items)), "result"),
    "round": Builtin("number", _round, "none"),
    "sorted": Builtin(
        "list", lambda items, reverse=False: sorted(items, reverse=reverse), "result"
    ),
    "split": Builtin("list", lambda text, separator=None: _text(text).split(separator), "result"),
    "sqrt": Builtin("number", math.sqrt, "none"),
    "startswith": Builtin("bool", lambda text, start: _text(text).startswith(start)),
    "str": Builtin("str", lambda x: str(x), "result"),
    "strip": Builtin(
        "str", lambda text, chars=None: _text(text).strip(chars and "".join(set(chars)))
    ),
    "sum": Builtin("number", lambda numbers: sum(numbers), "result"),
    "upper": Builtin("str", lambda text: _text(text).upper(), "result"),
    "values": Builtin("list", lambda mapping: list(_mapping(mapping).values())),
    "without": Builtin(None, _without, "result"),
    "zip": Builtin("list", lambda first, *others: _rows(first, *others), "result"),
}
