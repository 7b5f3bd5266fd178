"""Numbers that can be read as seconds, but may be a date, a time of day or a count of steps."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import pairwise
from shlex import quote
from statistics import median
from typing import NamedTuple

from stepwell.inputs.rows.times import UNIX_FROM

# Today in days, as spreadsheets and modified Julian dates, MATLAB, and Julian dates count them.
_SERIAL_DATES = ((30_000, 70_000), (725_000, 755_000), (2_445_000, 2_475_000))
_YEAR = 366
_ROUNDED = re.compile(r"[1-9]([.,]\d{1,5})?E\+(09|1\d)")
_DATE = re.compile(r"(19[7-9]|20\d)\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])")
_CLOCK = re.compile(r"([01]?\d|2[0-3])([0-5]\d){1,2}(\.0)?")


class Doubt(NamedTuple):
    """One that `is_strong` refuses the input. Otherwise its times are read as seconds."""

    text: str
    is_strong: bool = True


def lookalike(texts: list[str]) -> Doubt | None:
    """`texts` are an input's first distinct times, followed by its latest."""
    if all(map(_ROUNDED.fullmatch, texts)):
        return Doubt(
            f"'t' is {texts[0]}, a Unix time that a spreadsheet has cut to a few digits; save it "
            "again with that column formatted as a number, or give its unit with --time-format"
        )
    try:
        numbers = sorted({float(text.replace(",", ".")) for text in texts})
    except ValueError:
        return None
    if len(numbers) < 2:
        return None
    if (is_strong := _as_serial(numbers)) is not None:
        kind, form = "a spreadsheet's serial date", "serial"
    elif all(map(_DATE.fullmatch, texts)):
        kind, form, is_strong = "a date", "%Y%m%d", True
    elif all(map(_CLOCK.fullmatch, texts)) and (is_strong := _as_clock(numbers)) is not None:
        kind, form = "a time of day", "%H%M%S" if numbers[-1] > 2359 else "%H%M"
    else:
        return None
    advice = f"say which, with --time-format s or --time-format {form}"
    return Doubt(f"'t' is {texts[0]}, which could be seconds or {kind}; {advice}", is_strong)


def outpaced(times: list[str], column: str, clock: list[float]) -> Doubt | None:
    """Whether another column's clock runs at under half or over twice the pace of `t`.

    A game's own seconds may do so, but they seldom go up by one at each row, as steps do.
    """
    with suppress(ValueError):
        gaps = zip(_gaps(clock), _gaps(map(float, times)), strict=True)
        # A run may start anew, and the longest gap may be a pause or a new day.
        pairs = sorted(pair for pair in gaps if pair[1] >= 0)[:-1]
        other, own = sum(gap for gap, _ in pairs), sum(gap for _, gap in pairs)
        goes_on = sum(gap < 0 for gap, _ in pairs) <= len(pairs) / 10  # unlike a row's duration
        if goes_on and float(times[0]) < UNIX_FROM and 0 < min(own, other) < abs(own - other) > 10:
            return Doubt(
                f"'t' goes up by 1 for each {other / own:.3g} s of '{column}', so it may count "
                f"steps; say which is meant, with --map {quote(f't={column}')} or --time-format s",
                other > own and {gap for _, gap in pairs} <= {0, 1},
            )
    return None


def _gaps(numbers: Iterable[float]) -> list[float]:
    return [b - a for a, b in pairwise(numbers)]


def _as_serial(numbers: list[float]) -> bool | None:
    """Whether they are dates in days: True if surely, False if perhaps, and None if not.

    It is sure if seconds would mean hundreds of rows a second, or if days fall on round minutes.
    """
    first, span, gap = numbers[0], numbers[-1] - numbers[0], median(_gaps(numbers))
    if numbers[-1] < 1:  # Times of day, without a date.
        return (len(numbers) >= 10 and gap < 0.001 and span < first) or None
    if not any(low <= first <= high for low, high in _SERIAL_DATES):
        return None
    are_round = all(abs(n * 144 - round(n * 144)) < 0.001 for n in numbers)  # to 10 minutes
    has_many_digits = any(abs(n - round(n, 3)) > 1e-6 for n in numbers)
    if (gap < 0.005 and span < _YEAR) or span < 0.5 or (are_round and has_many_digits):
        return True
    return False if span < _YEAR * (10 if gap == 1 else 1) else None


def _as_clock(numbers: list[float]) -> bool | None:
    """Likewise for times of day. It is sure if 1059 is seen to be followed by 1100, not 1060."""
    gaps, has_seconds = _gaps(numbers), numbers[-1] > 2359
    on_clock = _gaps(n % 100 + n // 100 % 100 * 60 + n // 10_000 * 3600 for n in numbers)
    is_steadier = len(gaps) >= 5 and max(on_clock) <= 2 * min(on_clock) < max(gaps)
    is_varied = len({n // 100 for n in numbers}) >= 3 and len({n % 100 for n in numbers}) >= 6
    if is_steadier or (is_varied and (numbers[0] >= 10_000 or len(numbers) >= 30)):
        return True
    return False if has_seconds or min(gaps) < 50 else None
