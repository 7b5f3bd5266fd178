"""The arguments that a tool will really get: validated, and with its defaults.

A rule must see those. Otherwise a model gets past it by leaving an argument out, or by writing
true as "yes".
"""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from pydantic import Secret, SecretStr


def validated(args: object, *schemas: Any) -> object:
    """By the first schema that takes them, which is a pydantic model or a JSON Schema.

    If none does, the framework will turn the call down, and they are left as they are.
    """
    if isinstance(args, Mapping):
        for schema in schemas:
            if isinstance(schema, Mapping):
                return _with_defaults(args, schema)
            with suppress(Exception):  # A user's validator may raise anything.
                return merged(args, dict(schema(**args)))
    return args


def merged(written: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """What the tool is `given`. A rule may also name an alias that was `written`."""
    return {**written, **{name: _spelt(value) for name, value in given.items()}}


def _spelt(value: object) -> object:
    """These would otherwise not be spelt as the model wrote them, and so as a rule expects."""
    if isinstance(value, Secret | SecretStr):
        return value.get_secret_value()
    return value.isoformat() if isinstance(value, datetime) else value


def _with_defaults(value: object, schema: object) -> object:
    if not (isinstance(value, Mapping) and isinstance(schema, Mapping)):
        return value
    filled = dict(value)
    for name, each in schema.get("properties", {}).items():
        if name in filled:
            filled[name] = _with_defaults(filled[name], each)
        elif isinstance(each, Mapping) and "default" in each:
            filled[name] = each["default"]
    return filled
