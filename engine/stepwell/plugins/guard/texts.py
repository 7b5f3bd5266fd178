"""A call's values as text, and what a file's patterns find in it."""

from __future__ import annotations

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from stepwell.language.patterns import compiled
from stepwell.plugins.digest import plain


def parsed(value: Any) -> Any:
    """A JSON object is the same, whether a framework hands it over as data or as text."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        with suppress(ValueError, RecursionError):
            return plain(json.loads(value))
    return value


def text_of(value: Any) -> str:
    """A list's items with spaces between, as on a command line; a mapping's on a line each."""
    if isinstance(value, dict) and value:
        return "\n".join(f"{key}: {text_of(value[key])}" for key in sorted(value, key=str))
    if isinstance(value, list) and value:
        return ("\n" if isinstance(value[0], dict | list) else " ").join(map(text_of, value))
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)


def found(patterns: Iterable[str], text: str) -> bool:
    encoded = text.encode(errors="replace")
    return any(compiled(pattern).search(encoded) for pattern in patterns)


def masked(patterns: Iterable[str], text: str) -> str:
    """The text without what the patterns match. If that is all of it, it stays whole."""
    left = without(patterns, text)
    return left if any(map(str.isalnum, left)) else text


def without(patterns: Iterable[str], text: str) -> str:
    rest = text.encode(errors="replace")
    for pattern in patterns:
        rest = compiled(pattern).sub(b"", rest)
    return rest.decode(errors="replace")
