"""The `t` column: seconds, a duration, a timestamp or a Unix time."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime

from stepwell.inputs.rows.cells import read_duration
from stepwell.inputs.rows.source import BadRow
from stepwell.language.values import show

UNIX_FROM = 1e9
"""A first `t` from here up (September 2001) is a Unix time."""
UNITS = {"s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60, "h": 3600, "serial": 86400}
"""The seconds in each unit that a number may be in. A spreadsheet's serial date counts days."""

_EPOCH = datetime(1970, 1, 1)
_SERIAL_1970 = 25569
_NUMBERS = (float, int)
_SECONDS = re.compile(r"[0-9]{1,11}(?:\.[0-9]+)?")  # too short for a date and a time
_COMPACT = re.compile(r"((?:19[7-9]|20\d)\d{5})(\d{4})(?:(\d\d)(?:\.?((?<=\.)\d+|\d{3}))?)?")
_DATE = re.compile(r"([0-9]{1,4})([-/.])([0-9]{1,2})\2([0-9]{1,4})(?:(?:T|,? +)(.+))?", re.I)
_CLOCK = re.compile(r"[0-9]{1,2}:[0-9:.,]+ *([AP]\.?M\.?)? *(?:UTC|GMT)?([-+Z][0-9:]*)?", re.I)
_WORDY_DATE = re.compile(  # a month's name, and a year
    r"(?i)(?=.*\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)).*(\b\d{4}\b|[a-z]-\d\d\b)"
)


class Stamp(float):
    """Seconds that count from a moment of their own, and not from the start of the run."""

    __slots__ = ()


class Times:
    """Reads one input's times. It learns from `17/12/2025` how to read `01/02/2026`.

    `form` is one of UNITS, or a pattern for `strptime`. If a date leaves the order of day and month
    open, `ask_order` is asked once whether the day is first.
    """

    def __init__(self, form: str | None = None) -> None:
        self.form = form
        self.ask_order: Callable[[re.Match[str]], bool | None] | None = None
        self._day_first: bool | None = None
        self._times_of_day: bool | None = None

    def read(self, value: object, decimal_comma: bool = False) -> float:
        if type(value) is str and not (decimal_comma or self.form) and _SECONDS.fullmatch(value):
            return float(value)  # as most cells are
        if isinstance(value, _NUMBERS) and -1e300 < value < 1e300 and type(value) is not bool:
            if value < 1e11 and not self.form:
                return float(value)
            value, decimal_comma = str(value), False
        try:
            if not isinstance(value, str):
                raise _unreadable(value)
            moment = self._moment(value.strip())
            if moment is None:
                return self._seconds(value.strip(), decimal_comma)
            return Stamp((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp())
        except (ValueError, OverflowError, re.error) as error:  # a pattern may repeat a field
            raise error if isinstance(error, BadRow) else _unreadable(value, self.form) from None

    def _moment(self, text: str) -> datetime | None:
        if self.form and self.form not in UNITS:
            if (number := text.removesuffix(".0")).isdecimal():  # As a number, 0130 is 130.
                text = number.zfill(len(_EPOCH.strftime(self.form)))
            moment = datetime.strptime(text, self.form)
            return moment.replace(year=_EPOCH.year) if moment.year == 1900 else moment
        if text.replace(".", "", 1).isdecimal():
            if self.form or not (digits := _COMPACT.fullmatch(text.removesuffix(".0"))):
                return None
            return datetime.fromisoformat("{}T{}{}.{}".format(*digits.groups("00")))
        with suppress(ValueError):
            return datetime.fromisoformat(text)
        if (date := _DATE.fullmatch(text)) and _CLOCK.fullmatch(clock := date[5] or "0:00"):
            return _parsed(clock, datetime(*self._date(date)))
        time = _CLOCK.fullmatch(text)
        return _parsed(text) if (time and any(time.groups())) or _WORDY_DATE.match(text) else None

    def _seconds(self, text: str, decimal_comma: bool) -> float:
        try:
            seconds = float(read_duration(text, decimal_comma))
        except ValueError as error:
            is_ambiguous = str(error).startswith("is ")
            raise BadRow(f"'t' {error}") if is_ambiguous else _unreadable(text) from None
        if self.form and ":" not in text and not text[-1].isalpha():
            days = _SERIAL_1970 if self.form == "serial" and seconds >= _SERIAL_1970 else 0
            seconds = round((seconds - days) * UNITS[self.form], 3 if self.form == "serial" else 9)
            return Stamp(seconds) if self.form == "serial" or seconds >= UNIX_FROM else seconds
        if self._times_of_day is None:  # A stopwatch starts within its first hour.
            self._times_of_day = text.count(":") == 2 and " " not in text and seconds >= 3600
        return Stamp(seconds) if self._times_of_day and ":" in text else seconds

    def _date(self, match: re.Match[str]) -> tuple[int, int, int]:
        first, second, last = int(match[1]), int(match[3]), int(match[4])
        if len(match[1]) == 4:
            return first, second, last
        if self._day_first is None:
            self._day_first = _is_day_first(match)
        if self._day_first is None and first != second and self.ask_order:
            self._day_first, self.ask_order = self.ask_order(match), None
        if self._day_first is None and first != second:
            raise BadRow(
                f"'t' is {show(match[0])}, which could have the day or the month first; write "
                "dates as YYYY-MM-DD, or give a --time-format such as '%d/%m/%Y %H:%M'"
            )
        year = last if len(match[4]) == 4 else 2000 + last
        return (year, second, first) if self._day_first else (year, first, second)


def unix_seconds(time: float) -> float:
    """The size of a Unix time tells seconds, milli-, micro- and nanoseconds apart."""
    return time / next((unit for unit in (1.0, 1e3, 1e6) if time < 1e11 * unit), 1e9)


def date_order(
    date: re.Match[str], times: Iterable[str], on_guess: Callable[[str], object] | None
) -> bool | None:
    """Whether the day is first in a date, going by all the input's times.

    If they are all of that one day, the order changes no interval: given `on_guess`, the month is
    taken to be first, and `on_guess` is told.
    """
    is_one_day = True
    for other in map(_DATE.fullmatch, filter(None, times)):
        if other and len(other[1]) < 4 and (day_first := _is_day_first(other)) is not None:
            return day_first
        is_one_day &= other is not None and other.group(1, 3, 4) == date.group(1, 3, 4)
    if not (is_one_day and on_guess):
        return None
    on_guess(f"reading {date[0][: date.end(4)]} with the month first; no interval depends on that")
    return False


def _is_day_first(date: re.Match[str]) -> bool | None:
    first, second = int(date[1]), int(date[3])
    return second <= 12 if date[2] == "." or max(first, second) > 12 else None


def _parsed(text: str, day: datetime = _EPOCH) -> datetime:
    from dateutil.parser import parse

    def offset(zone: str | None, seconds: int | None) -> int:
        if zone and seconds is None:  # CST is three different zones.
            raise ValueError(zone)
        return seconds or 0

    # dateutil reads UTC+2 as POSIX does: two hours behind.
    text = re.sub(r"(?:UTC|GMT)(?=[-+])", "", text.upper())
    moment: datetime = parse(text, default=day, tzinfos=offset)
    return moment


def _unreadable(value: object, form: str | None = None) -> BadRow:
    usual = "be seconds, a duration such as 1min30s or a timestamp such as 2025-12-17T06:32:34Z"
    return BadRow(f"'t' must {f'fit --time-format {form}' if form else usual}, not {show(value)}")
