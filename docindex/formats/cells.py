"""Numbers, truth values and ISO dates in cells that hold only text, as CSV's do."""

import math
import re
import unicodedata
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from docindex.formats.rows import Log, Record, Rows
from docindex.formats.values import iso_format

_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d.*")
_TRUTH = {"true": True, "false": False}
_MISSING = frozenset(["n/a", "na", "nan", "null", "none", "-", "#n/a", "#div/0!", "#value!", "#ref!", "inf", "-inf"])
_CURRENCY = re.compile(r" ?([$€£¥₩₹]) ?")
_ACCOUNTING_MINUS = re.compile(r"\((.*)\)|(.*)-|−(.*)")
_MOST_DIGITS = 18
"""A longer run of digits is a code, like one that starts with 0 or +."""


class _Notation(NamedTuple):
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
            if column.odd_one_out:
                self._note(name, column.odd_one_out, "it is not like the others there")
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
    def __init__(self, name: str, records: list[Record]) -> None:
        values = {record.get(name) for record in records} - {None}
        cells = {value for value in values if type(value) is str}
        self.name, self.odd_one_out = name, ""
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
            self.odd_one_out = min((cell for cell in text if not cell.isdigit()), default="")
        return typed | dict.fromkeys(self._missing) if count and not text else typed


def _as_numbers(cells: set[str]) -> tuple[dict[str, str], list[_Notation]]:
    """If all are numbers, in one currency at most: their bare forms, and the notations that fit them all."""
    numbers, notations = {}, [_POINT, _COMMA]
    currencies: set[str] = set()
    for cell in cells:
        if not (cell.isascii() and cell.isdigit()):
            numbers[cell] = bare = cell if _PLAIN.pattern.fullmatch(cell) else _bare(cell, currencies)
            notations = [notation for notation in notations if notation.pattern.fullmatch(bare)]
            if not notations or len(currencies) > 1:
                return {}, []
    return numbers, notations


def _bare(cell: str, currencies: set[str]) -> str:
    """An amount with a plain minus, and without its currency, which joins `currencies`."""
    bare = unicodedata.normalize("NFKC", cell)
    currencies.update(_CURRENCY.findall(bare))
    bare = _CURRENCY.sub("", bare, count=1)
    negative = _ACCOUNTING_MINUS.fullmatch(bare)
    return f"-{negative[negative.lastindex or 0]}" if negative else bare


def typed(text: str) -> Any:
    """The text as a cell of its own would be read."""
    return text if (value := _value(text, _PLAIN)) is None else value


def _value(cell: str, notation: _Notation) -> Any:
    if _MOMENT.fullmatch(cell):
        with suppress(ValueError):
            return iso_format(datetime.fromisoformat(cell))
    return _TRUTH.get(cell.lower()) if cell[:1] in "tTfF" else notation.read(cell)
