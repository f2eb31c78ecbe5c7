"""Numbers, truth values and dates in cells that hold only text, as CSV's do, and `--date` for any spelling of dates."""

import math
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any, NamedTuple

from docindex.errors import InputError
from docindex.fields import SPELT_DATE
from docindex.formats.problems import Log
from docindex.formats.records.rows import Record, Rows
from docindex.formats.values import iso_format

_ISO_DATETIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d.*")
_TRUTH = {"true": True, "false": False}
_MISSING = frozenset(["n/a", "na", "nan", "null", "none", "-", "#n/a", "#div/0!", "#value!", "#ref!", "inf", "-inf"])
_CURRENCY = re.compile(r" ?([$€£¥₩₹]) ?")
_ACCOUNTING_MINUS = re.compile(r"\((.*)\)|(.*)-|−(.*)")
_MOST_DIGITS = 18
"""A longer run of digits is a code, like one that starts with 0 or +."""

_DAY_AND_MONTH = re.compile(r"(\d{1,2})([/.-])(\d{1,2})\2(?:\d{4}|\d\d)(?!\d)")
_SERIAL = re.compile(r"\d{5}(\.\d+)?")
_EPOCH = re.compile(r"(\d{9,10})(?:\.\d+)?|(\d{12,13})")
_BEFORE_OFFSET = re.compile(r"(?:GMT|UTC)(?=[+-]\d)")
_SERIAL_ZERO = datetime(1899, 12, 30)
_ZONE_HOURS = {"UT": 0, "EST": -5, "EDT": -4, "PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CET": 1, "CEST": 2}


class _Notation(NamedTuple):
    """A way to write numbers, with the translation that takes its marks to Python's."""

    pattern: re.Pattern[str]
    plain: dict[int, Any]

    def read(self, cell: str) -> int | float | None:
        if not self.pattern.fullmatch(cell):
            return None
        plain = cell.translate(self.plain)
        if plain.lstrip("-").isdigit():
            return int(plain) if len(plain) <= _MOST_DIGITS else None
        return number if math.isfinite(number := float(plain)) else None


def _notation(point: str, groups: str) -> _Notation:
    whole = rf"0|[1-9][0-9]*|[1-9][0-9]{{0,2}}(?:[{groups}][0-9]{{3}})+" if groups else "0|[1-9][0-9]*"
    # An exponent needs a point or a sign, or the hash 123e45 would be a number.
    pattern = rf"-?(?:{whole})(?:[{point}][0-9]+(?:[eE][-+]?[0-9]+)?|[eE][-+][0-9]+)?"
    return _Notation(re.compile(pattern), str.maketrans(point, ".", groups))


_PLAIN, _POINT, _COMMA = _notation(".", ""), _notation(".", ", '’"), _notation(",", ". '’")
_WHOLE = _Notation(re.compile("0|-?[1-9][0-9]*"), {})


class CellTypes:
    """Types the cells of one file, which is taken to write all its numbers in one notation."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._notation: _Notation | None = None
        self._noted: set[str] = set()

    def apply(self, rows: Rows, names: list[str]) -> None:
        columns = {name: _Column(name, rows.records) for name in names}
        clear = (column.notations[0] for column in columns.values() if len(column.notations) == 1)
        self._notation = self._notation or next(clear, None)
        for name, column in columns.items():
            typed = column.read(self._choose(column, rows.decimal_comma))
            if column.stray_text:
                self._note(name, column.stray_text, "it is not like the others there")
            for record in rows.records if typed else ():
                if (cell := record.get(name)) in typed:
                    record[name] = typed[cell]
                    if typed[cell] is None:
                        del record[name]

    def _choose(self, column: "_Column", decimal_comma: bool) -> _Notation:
        if len(column.notations) < 2:
            return column.notations[0] if column.notations else _PLAIN
        if self._notation or not decimal_comma:
            return self._notation or _POINT
        if unclear := [cell for cell in column.numbers.values() if _POINT.read(cell) != _COMMA.read(cell)]:
            self._note(column.name, min(unclear), "its mark may be for decimals or for thousands")
        return _WHOLE if unclear else _POINT

    def _note(self, name: str, cell: str, reason: str) -> None:
        if name not in self._noted:
            self._noted.add(name)
            self._log.note(f'"{cell:.60}" in column "{name}" was kept as text, because {reason}')


class _Column:
    """The distinct cells of one column, and the notations in which all of them are numbers."""

    def __init__(self, name: str, records: list[Record]) -> None:
        values = {record.get(name) for record in records} - {None}
        cells = {value for value in values if type(value) is str}
        self.name, self.stray_text = name, ""
        self._typed_already = len(values) - len(cells)
        self._missing = {cell for cell in cells if len(cell) < 8 and cell.lower() in _MISSING}
        self._cells = cells - self._missing
        self.numbers, self.notations = _as_numbers(self._cells)

    def read(self, notation: _Notation) -> dict[str, Any]:
        """The value of each cell that is not text. In a column without text, `n/a` and its like are None."""
        typed = {
            cell: value for cell in self._cells if (value := _value(self.numbers.get(cell, cell), notation)) is not None
        }
        text, count = self._cells - typed.keys(), len(typed) + self._typed_already
        if 0 < 4 * len(text) <= count:
            self.stray_text = min((cell for cell in text if not cell.isdigit()), default="")
        return typed | dict.fromkeys(self._missing) if count and not text else typed


def _as_numbers(cells: set[str]) -> tuple[dict[str, str], list[_Notation]]:
    """Each cell without its currency, and the notations that fit all cells. Nothing if one is not a number."""
    numbers, notations = {}, [_POINT, _COMMA]
    currencies: set[str] = set()
    for cell in cells:
        if not (cell.isascii() and cell.isdigit()):
            numbers[cell] = bare = cell if _PLAIN.pattern.fullmatch(cell) else _plain_amount(cell, currencies)
            notations = [notation for notation in notations if notation.pattern.fullmatch(bare)]
            if not notations or len(currencies) > 1:
                return {}, []
    return numbers, notations


def _plain_amount(cell: str, currencies: set[str]) -> str:
    """The amount with a leading minus and without its currency sign, which is added to `currencies`."""
    bare = unicodedata.normalize("NFKC", cell)
    currencies.update(_CURRENCY.findall(bare))
    bare = _CURRENCY.sub("", bare, count=1)
    negative = _ACCOUNTING_MINUS.fullmatch(bare)
    return f"-{negative[negative.lastindex or 0]}" if negative else bare


def typed(text: str) -> Any:
    """The number, truth value or ISO date that the text spells, or else the text."""
    return text if (value := _value(text, _PLAIN)) is None else value


def _value(cell: str, notation: _Notation) -> Any:
    if _ISO_DATETIME.fullmatch(cell):
        with suppress(ValueError):
            return iso_format(datetime.fromisoformat(cell))
    return _TRUTH.get(cell.lower()) if cell[:1] in "tTfF" else notation.read(cell)


def looks_like_date(column: str, value: object) -> bool:
    """Whether the value seems to be a date in another spelling than ISO 8601."""
    text = str(value)[:40] if isinstance(value, str | int | float) else ""
    is_count = "date" in column.lower() and (_SERIAL.fullmatch(text) or _EPOCH.fullmatch(text))
    return bool(is_count or SPELT_DATE.match(text))


class DateColumn:
    """Turns a `--date` column into ISO 8601, with no guess between day and month."""

    def __init__(self, name: str, pattern: str | None) -> None:
        self.name, self._pattern = name, pattern
        self._day_first: bool | None = None

    def settle_order(self, values: Iterable[object]) -> None:
        """Settle whether day or month comes first, or refuse values that leave it open."""
        if self._pattern or self._day_first is not None:
            return
        dates = [match for value in values if (match := _DAY_AND_MONTH.match(str(value).strip()))]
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

    def read(self, value: object) -> str:
        try:
            return _read_date(str(value).strip(), self._pattern, bool(self._day_first))
        except (ValueError, OverflowError):
            expected = f"a date like {self._pattern}" if self._pattern else "a whole date; give --date a format"
            raise InputError(f'"{value!s:.60}" in column "{self.name}" is not {expected}') from None


@lru_cache(maxsize=10_000)
def _read_date(text: str, pattern: str | None, day_first: bool) -> str:
    if pattern:
        with suppress(ValueError):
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
    text = _BEFORE_OFFSET.sub(" ", text)  # dateutil gives GMT+2 the sign that POSIX does, which is two hours behind.
    # A part that the text lacks is taken from the default, so two defaults show it.
    first, second = (
        parser.parse(text, default=default, dayfirst=day_first and bool(numeric), tzinfos=_zone)
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 2))
    )
    if first != second:
        raise ValueError(text)
    return first


def _zone(name: str | None, seconds: int | None) -> int | None:
    if name and seconds is None:
        if name not in _ZONE_HOURS:
            raise ValueError(name)
        return _ZONE_HOURS[name] * 3600
    return seconds
