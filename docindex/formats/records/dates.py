"""`--date`: dates in any spelling, as ISO 8601."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from docindex.errors import InputError
from docindex.fields import SPELT_DATE
from docindex.formats.values import iso_format

_DAY_AND_MONTH = re.compile(r"(\d{1,2})([/.-])(\d{1,2})\2(?:\d{4}|\d\d)(?!\d)")
_SERIAL = re.compile(r"\d{5}(\.\d+)?")
_EPOCH = re.compile(r"(\d{9,10})(?:\.\d+)?|(\d{12,13})")
_NAMED_OFFSET = re.compile(
    r"\(?(?<![a-z])(?:GMT|UTC?) ?([+−–-]) ?(\d\d?)(?::?(\d\d))?\)?(?: \([^()]*\))?(?![\d.])", re.I
)
"""Such as `GMT+2`, `(UTC−05:30)`, and JavaScript's `GMT+0200 (Eastern European Standard Time)`."""
_SERIAL_ZERO = datetime(1899, 12, 30)
_ZONE_HOURS = {"UT": 0, "EST": -5, "EDT": -4, "PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CET": 1, "CEST": 2}


def looks_like_date(column: str, value: object) -> bool:
    """Whether the value seems to be a date in another spelling than ISO 8601."""
    text = str(value)[:40] if isinstance(value, str | int | float) else ""
    is_count = "date" in column.lower() and (_SERIAL.fullmatch(text) or _EPOCH.fullmatch(text))
    return bool(is_count or SPELT_DATE.match(text))


class DateColumn:
    """Turns a `--date` column into ISO 8601, with no guess between day and month."""

    def __init__(self, name: str, pattern: str | None) -> None:
        if pattern and not _gives_dates(pattern):
            raise InputError(
                f'the format "{pattern}" lacks the year or the month, or has a part twice; %m is the month'
            )
        self.name, self._pattern = name, pattern
        self._day_first: bool | None = None

    def settle_order(self, values: Iterable[object]) -> None:
        """Settle whether day or month comes first, or refuse values that leave it open."""
        if self._pattern or self._day_first is not None:
            return
        items = (item for value in values for item in (value if isinstance(value, list) else [value]))
        dates = [match for value in items if (match := _DAY_AND_MONTH.match(str(value).strip()))]
        day_first = any(int(date[1]) > 12 or date[2] == "." for date in dates)
        month_first = any(int(date[3]) > 12 for date in dates)
        if day_first != month_first:
            self._day_first = day_first
        elif unclear := [date for date in dates if int(date[1]) != int(date[3])]:
            example = min(unclear, key=lambda date: max(int(date[1]), int(date[3]), 12))
            year = "%Y" if example[0][-4:].isdigit() else "%y"
            day, month = (example[2].join([*order, year]) for order in (("%d", "%m"), ("%m", "%d")))
            raise InputError(
                f'"{example.string}" in column "{self.name}" may have its day or its month first. '
                f'Say which: --date "{self.name}={day}" or --date "{self.name}={month}"'
            )

    def read(self, value: object) -> str | list[object]:
        if isinstance(value, list):
            return [self.read(item) for item in value if item not in (None, "")]
        try:
            return _read_date(str(value).strip(), self._pattern, bool(self._day_first))
        except (ValueError, OverflowError):
            expected = f"a date like {self._pattern}" if self._pattern else "a whole date; give --date a format"
            raise InputError(f'"{value!s:.60}" in column "{self.name}" is not {expected}') from None


def _gives_dates(pattern: str) -> bool:
    """`strptime` would fill in 1900 for a year that the format lacks, and January for a month."""
    probe = datetime(2026, 11, 23, 4, 5, 6, tzinfo=UTC)
    try:
        read = datetime.strptime(probe.strftime(pattern), pattern)
    except (re.error, ValueError) as error:  # A directive that Python lacks is reported with each value it fails on.
        return not isinstance(error, re.error)
    return read.year == probe.year and (read.month == probe.month or read.day != probe.day)


@lru_cache(maxsize=10_000)
def _read_date(text: str, pattern: str | None, day_first: bool) -> str:
    if pattern:
        with suppress(ValueError, re.error):
            return iso_format(datetime.strptime(text, pattern))
        # A spreadsheet's true dates are ISO already, and the time that follows a date needs no format.
        if text[:4].isdigit() or not _DAY_AND_MONTH.match(text) or pattern[:2] not in ("%d", "%m"):
            return iso_format(datetime.fromisoformat(text))
        day_first = pattern.startswith("%d")
    if _SERIAL.fullmatch(text):
        return iso_format(_SERIAL_ZERO + timedelta(seconds=round(float(text) * 86400)))
    if epoch := _EPOCH.fullmatch(text):
        return iso_format(datetime.fromtimestamp(float(text) / (1000 if epoch[2] else 1), UTC))
    with suppress(ValueError):
        return iso_format(datetime.fromisoformat(text))
    return iso_format(_parse_date(text, day_first))


def _parse_date(text: str, day_first: bool) -> datetime:
    from dateutil import parser

    numeric = _DAY_AND_MONTH.match(text)
    if numeric and int(numeric[3 if day_first else 1]) > 12:  # dateutil would quietly swap them.
        raise ValueError(text)
    text = _NAMED_OFFSET.sub(_plain_offset, text)
    # A part that the text lacks is taken from the default, so two defaults show it.
    first, second = (
        parser.parse(text, default=default, dayfirst=day_first and bool(numeric), tzinfos=_zone)
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 2))
    )
    if first != second:
        raise ValueError(text)
    return first


def _plain_offset(named: re.Match[str]) -> str:
    """dateutil would give GMT+2 the sign that POSIX does, which is two hours behind."""
    return f" {'+' if named[1] == '+' else '-'}{named[2]:0>2}:{named[3] or '00'} "


def _zone(name: str | None, seconds: int | None) -> int | None:
    if name and seconds is None:
        if name not in _ZONE_HOURS:
            raise ValueError(name)
        return _ZONE_HOURS[name] * 3600
    return seconds
