"""What counts as a progress value, and the short name by which one is remembered."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any

from stepwell.plugins.digest import canonical, hashed, plain, spelt

LONGEST_NAME = 24  # characters; a longer value is named by its digest
_LONGEST_POSE = 32  # an array of no more numbers keeps them, for `same_within`

# How spreadsheets, databases and programming languages write that there is no value.
_MISSING = {
    *("", "-", "na", "n/a", "n.a.", "#n/a", "#na", "#nv", "<na>", "nan", "-nan", "nat"),
    *("null", "(null)", "#null!", "\\n", "none", "nil", "<nil>", "undefined", "missing"),
    *("#value!", "#ref!", "#div/0!", "#name?", "#num!", "#error!"),
}
# A list of those that was written into a cell, such as `(nan, nan)`.
_SPELT_BLANKS = re.compile(r"[(\[]?(?:(?:nan|na|<na>|null|none)(?:[ ,;]+|[)\]]?$))+[)\]]?")


def is_missing(value: Any) -> bool:
    """Whether a JSON value says that there is none: null, NaN, `NA` and the like."""
    if not isinstance(value, str):
        return _is_blank(value)
    return _says_none(value)


@lru_cache(maxsize=16)  # The host and the plugin both ask, and values often repeat.
def _says_none(value: str) -> bool:
    text = value.strip().lower()
    return text in _MISSING or (text[0] in "([n<" and _SPELT_BLANKS.fullmatch(text) is not None)


def _is_blank(value: Any) -> bool:
    """Null, NaN, or a position such as `[null, null]` that holds nothing else."""
    if isinstance(value, list | dict):
        items = value.values() if isinstance(value, dict) else value
        return bool(value) and all(map(_is_blank, items))
    return value is None or value != value


def as_progress(value: object) -> Any:
    """Any value as one that a run can hold, or None if it is missing."""
    if type(value) is str:
        return None if _says_none(value) else value
    held: Any = value if type(value) is float else plain(value)
    if is_missing(held):
        return None
    is_array = isinstance(held, list) and not isinstance(value, list | tuple)
    if is_array and (len(held) > _LONGEST_POSE or any(type(item) is list for item in held)):
        return name_of(canonical(held))  # A run would copy it, only to name it.
    return held


def name_of(value: Any) -> str:
    """The name of a JSON value, as it is spelt."""
    text = value if isinstance(value, str) else spelt(value)
    return text if len(text) <= LONGEST_NAME else hashed(text)
