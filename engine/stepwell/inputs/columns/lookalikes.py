"""Numbers that can be read as seconds, but may be a date or a time of day.

The rule: if all the times fit one of `_FORMS`, the user is told. If they also show its sign, which
seconds would show only by a rare chance, the input is refused.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from itertools import pairwise
from statistics import median
from typing import NamedTuple

# Our times in days, as spreadsheets and modified Julian dates, MATLAB, and Julian dates count them.
_DAY_NUMBERS = ((30_000, 70_000), (725_000, 755_000), (2_445_000, 2_475_000))
_YEAR, _HOUR = 366, 0.042  # in days
_CUT_UNIX_TIME = re.compile(r"[1-9]([.,]\d{1,5})?E\+(09|1\d)")
_NUMBER = r"\d*[.,]?\d+([eE][-+]?\d+)?"
_YYYYMMDD = r"(19[7-9]|20\d)\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])"
_HHMM = r"([01]?\d|2[0-3])[0-5]\d"


class Doubt(NamedTuple):
    """One that `is_strong` refuses the input. Otherwise its times are read as seconds."""

    text: str
    is_strong: bool = True


def steps(numbers: Iterable[float]) -> list[float]:
    return [b - a for a, b in pairwise(numbers)]


def _are_day_numbers(times: list[float]) -> bool:
    """They span under a year, or under ten if there is one for each day."""
    years = 10 if median(steps(times)) == 1 else 1
    is_of_our_times = any(low <= times[0] <= high for low, high in _DAY_NUMBERS)
    return is_of_our_times and times[-1] - times[0] < years * _YEAR


def _are_parts_of_a_day(times: list[float]) -> bool:
    return times[-1] < min(1, 2 * times[0]) and median(steps(times)) < 0.001


def _skip_like_a_clock(times: list[float]) -> bool:
    """They pass a hundred without 60 to 99: in five or more even steps, or with ten endings."""
    ticks = steps(t % 100 + t // 100 % 100 * 60 + t // 10_000 * 3600 for t in times)
    are_even = len(ticks) >= 5 and max(ticks) <= 2 * min(ticks) < max(steps(times))
    return ticks != steps(times) and (are_even or len({t % 100 for t in times}) >= 10)


class _Form(NamedTuple):
    """The tests get the distinct times, in order."""

    name: str
    time_format: str
    spelling: str
    fits: Callable[[list[float]], bool] = lambda _: True
    sign: Callable[[list[float]], bool] = lambda _: True


_FORMS = (
    _Form("a date", "%Y%m%d", _YYYYMMDD),
    _Form(
        "a spreadsheet's time of day",
        "serial",
        _NUMBER,
        _are_parts_of_a_day,
        sign=lambda times: len(times) >= 10 or any(round(t, 6) != t for t in times),
    ),
    _Form(
        "a spreadsheet's serial date",
        "serial",
        _NUMBER,
        _are_day_numbers,
        sign=lambda times: min(steps(times)) < _HOUR,
    ),
    _Form(
        "a time of day",
        "%H%M",
        rf"{_HHMM}(\.0)?",
        lambda times: min(steps(times)) < 50 or _skip_like_a_clock(times),  # unlike 100, 200, 300
        sign=_skip_like_a_clock,
    ),
    _Form(
        "a time of day",
        "%H%M%S",
        rf"{_HHMM}([0-5]\d)?(\.0)?",  # as numbers, those before 1:00 have four digits or fewer
        lambda times: times[-1] > 2359,
        sign=_skip_like_a_clock,
    ),
)


def lookalike(texts: list[str]) -> Doubt | None:
    """`texts` are an input's first distinct times, followed by its latest."""
    if all(map(_CUT_UNIX_TIME.fullmatch, texts)):
        return Doubt(
            f"'t' is {texts[0]}, a Unix time that a spreadsheet has cut to a few digits; save it "
            "again with that column formatted as a number, or give its unit with --time-format"
        )
    for form in _FORMS:
        if all(re.fullmatch(form.spelling, text) for text in texts):
            times = sorted({float(text.replace(",", ".")) for text in texts})
            if len(times) > 1 and form.fits(times):
                return Doubt(
                    f"'t' is {texts[0]}, which could be seconds or {form.name}; say which, "
                    f"with --time-format s or --time-format {form.time_format}",
                    form.sign(times),
                )
    return None
