"""Values as people and spreadsheets write them: `70%`, `1,5`, `YES`, `5 min`.

A value that can't be read raises ValueError, with a cause that follows the name of its column.
"""

from __future__ import annotations

import json
import re
import unicodedata
from contextlib import suppress
from math import isfinite
from typing import Any

from stepwell.inputs.rows.names import fold
from stepwell.language.durations import parse_duration
from stepwell.language.values import show

_BOOLEANS = {
    **dict.fromkeys(("true", "t", "yes", "y", "on", "1", "1.0", "wahr", "vrai"), True),
    **dict.fromkeys(("false", "f", "no", "n", "off", "0", "0.0", "falsch", "faux"), False),
}
_MISSING = {"", "na", "n/a", "#n/a", "null", "none"}
_PLAIN = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
EITHER_WAY = re.compile(r"[-+]?[1-9][0-9]{0,2}([.,])[0-9]{3}")
_GROUPED = re.compile(r"([-+]?[1-9][0-9]{0,2}([ ,.'])[0-9]{3}(?:\2[0-9]{3})*)(?!\2)([.,][0-9]+)?")
_LOOKS_NUMERIC = re.compile(r"-?(?:0|[1-9][0-9]*)(?:([.,])[0-9]+)?(?:[eE][-+]?[0-9]{1,2})?(?: ?%)?")
_STOPWATCH = re.compile(
    r"(?:(?:([0-9]{1,6}) days?,? )?([0-9]{1,6}):)?([0-5]?[0-9]):([0-5][0-9](?:[.,][0-9]+)?)"
)
_ISO_DURATION = re.compile(r"P(?:([0-9]+D)|(?=T))(?:T([0-9.,HMS]+[HMS]))?")
_UNIT = re.compile(r"[a-z]+")
_UNITS = {
    spelling: unit
    for unit, spellings in {
        "ms": "msec millisecond milliseconds",
        "s": "sec secs second seconds",
        "min": "m mins minute minutes",
        "h": "hr hrs hour hours",
        "d": "day days",
    }.items()
    for spelling in spellings.split()
}
_MAX_DIGITS = 300


def is_missing(text: str) -> bool:
    """Whether a cell that should hold no text says that it holds nothing."""
    return text.strip().lower() in _MISSING


def read_bool(text: str) -> bool:
    value = _BOOLEANS.get(fold(text))
    if value is None:
        raise ValueError(f"must be true or false (or yes, no, 1, 0), not {show(text)}")
    return value


def read_number(text: str, decimal_comma: bool = False, whole: bool = False) -> int | float:
    """A number. `decimal_comma` and `whole` settle what `1,200` means, where they can."""
    if text.isdecimal() and len(text) < _MAX_DIGITS:
        return int(text)
    digits = text
    if decimal_comma or not _PLAIN.fullmatch(text):
        digits = _plain_digits(text, decimal_comma, whole)
    if len(digits) > _MAX_DIGITS or not isfinite(number := float(digits)):
        raise ValueError(f"must be a smaller number than {show(text)}")
    return int(digits) if digits.lstrip("+-").isdigit() else number


def read_duration(text: str, decimal_comma: bool = False) -> float:
    """Seconds, from a number, a duration or a stopwatch reading."""
    text = text.strip()
    if match := _STOPWATCH.fullmatch(text):
        days, hours, minutes, seconds = match.groups()
        if hours is None and seconds.isdigit():
            raise ValueError(f"is {text}, which could be 0:{text} or {text}:00; write one of those")
        whole_minutes = (int(days or 0) * 24 + int(hours or 0)) * 60 + int(minutes)
        return whole_minutes * 60 + float(seconds.replace(",", "."))
    if not text[-1:].isalpha():
        return read_number(text, decimal_comma)
    spelt = "".join(iso.groups("")) if (iso := _ISO_DURATION.fullmatch(text)) else text
    spelt = _UNIT.sub(lambda unit: _UNITS.get(unit[0], unit[0]), spelt.lower()).replace(" ", "")
    if decimal_comma or not EITHER_WAY.search(spelt):
        spelt = spelt.replace(",", ".")
    duration = parse_duration(spelt)
    if duration is None:
        raise ValueError(f"must be seconds or a duration such as 1min30s, not {show(text)}")
    return float(duration)


def read_json(value: Any) -> Any:
    """What a text spells in JSON. Any other text or value stays as it is."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def guess(text: str, decimal_comma: bool = False) -> object:
    """A cell of no declared type: a number, boolean, list or mapping if it looks like one.

    `007` is text.
    """
    if text.startswith(("[", "{")):
        return read_json(text)
    match = _LOOKS_NUMERIC.fullmatch(text)
    if match and (decimal_comma or match[1] != ",") and len(text) < _MAX_DIGITS // 2:
        return read_number(text, decimal_comma)
    return {"true": True, "false": False}.get(text.lower(), text)


def _plain_digits(text: str, decimal_comma: bool, whole: bool) -> str:
    digits = unicodedata.normalize("NFKC", text).strip().removesuffix("%").rstrip()
    digits = digits.replace("\N{MINUS SIGN}", "-").replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    if match := EITHER_WAY.fullmatch(digits):
        grouped, decimal = digits.replace(match[1], ""), digits.replace(",", ".")
        if (match[1] == ",") == decimal_comma:
            return decimal
        if whole:
            return grouped
        raise ValueError(
            f"is {show(text)}, which could mean {grouped} or {decimal}; write it with no thousands "
            f"separator and with a decimal {'comma' if decimal_comma else 'point'}"
        )
    if match := _GROUPED.fullmatch(digits):
        digits = match[1].replace(match[2], "") + (match[3] or "")
    digits = digits.replace(",", ".")
    if not _PLAIN.fullmatch(digits):
        raise ValueError(f"must be a number, not {show(text)}")
    return digits
