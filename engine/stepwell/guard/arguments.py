"""A call's arguments as JSON data, with all the text that a rule might look for."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping, Set
from dataclasses import is_dataclass
from enum import Enum
from numbers import Number
from types import ModuleType
from typing import Any

from stepwell import limits
from stepwell.errors import EventError
from stepwell.plugins.digest import plain


def readable(args: object) -> Any:
    """Raises EventError for arguments that nest too deeply for a rule to be sure of them."""
    return plain(_opened(args, 0, set()))


def _opened(value: Any, depth: int, entered: set[int]) -> Any:
    """`entered` has the ids of what holds the value, and of every object that has been read."""
    if isinstance(value, Enum):
        value = value.value
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value).decode(errors="backslashreplace")
    if value is None or isinstance(value, str | Number | type | ModuleType):
        return value
    if id(value) in entered:
        return "..."
    if depth > limits.NESTING // 2:
        raise EventError(f"its arguments are nested more than {depth - 1} levels deep")
    entered.add(id(value))
    contents = _contents(value)
    if isinstance(contents, dict):
        contents = {_key(key): _opened(item, depth + 1, entered) for key, item in contents.items()}
    elif isinstance(contents, list):
        contents = [_opened(item, depth + 1, entered) for item in contents]
    if isinstance(value, Collection) or not isinstance(contents, dict):
        entered.remove(id(value))
    return contents


def _key(key: object) -> object:
    return os.fsdecode(key) if isinstance(key, bytes | os.PathLike) else key


def _contents(value: Any) -> Any:
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return value._asdict()
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):  # arrays and their scalars
        return value.tolist()
    if hasattr(value, "__array__") or hasattr(value, "tobytes"):  # tables and pictures
        return plain(value)
    if isinstance(value, Collection):
        return sorted(value, key=repr) if isinstance(value, Set) else list(value)
    return _attributes(value)


def _attributes(value: Any) -> Any:
    """An object's fields. One that says how to show it, such as a URL or a secret, is that text."""
    state: Any = object.__getstate__(value)
    own, slots = state if isinstance(state, tuple) else (state, {})
    fields = {**(own or {}), **slots}
    if hasattr(value, "model_fields_set"):  # pydantic's
        return dict(value)
    if is_dataclass(value) or not any("__str__" in vars(kind) for kind in type(value).__mro__[:-1]):
        return {name.lstrip("_"): item for name, item in fields.items()} or plain(value)
    public = {name: item for name, item in (own or {}).items() if not name.startswith("_")}
    return public | {"": str(value)} if public else str(value)
