"""Numbers, truth values and dates in cells that hold only text, as CSV's do."""

import math
import re
import unicodedata
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from docindex.formats.problems import Log
from docindex.formats.records.columns import words_of
from docindex.formats.records.rows import Record, Rows
from docindex.formats.values import iso_format

_ISO_DATETIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d.*")
_TRUTH = {"true": True, "false": False}
_MISSING = frozenset(["n/a", "na", "nan", "null", "none", "-", "#n/a", "#div/0!", "#value!", "#ref!", "inf", "-inf"])
_CURRENCY = re.compile(r" ?([$€£¥₩₹]) ?")
_ACCOUNTING_MINUS = re.compile(r"\((.*)\)|(.*)-|−(.*)")
_MOST_DIGITS = 18
"""A longer run of digits is a code, like one that starts with 0 or +."""

_ENDS_IN_ZERO = re.compile(r"[0-9]+\.[0-9]+0")
_THREE_PARTS = re.compile(r"v?[0-9]+\.[0-9]+\.[0-9]{1,2}(?![0-9])")
_CODE_WORD = re.compile("build|chapter|clause|code|firmware|release|rev|revision|section|sku|ver|version")
_AMOUNT_WORD = re.compile("amount|balance|cost|fee|price|rate|rating|score|total|weight")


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
        self._of_codes: set[str] = set()
        """The columns in which 1.10 is not 1.1."""

    def apply(self, rows: Rows, names: list[str]) -> None:
        columns = {name: _Column(name, rows.records) for name in names}
        clear = (column.notations[0] for column in columns.values() if len(column.notations) == 1)
        self._notation = self._notation or next(clear, None)
        for name, column in columns.items():
            typed = column.read(self._choose(column, rows.decimal_comma))
            self._keep_codes(column, typed)
            if column.stray_text:
                self._note(name, column.stray_text, "it is not like the others there")
            for record in rows.records if typed else ():
                if (cell := record.get(name)) in typed:
                    record[name] = typed[cell]
                    if typed[cell] is None:
                        del record[name]

    def _keep_codes(self, column: "_Column", typed: dict[str, Any]) -> None:
        """Take out of `typed` the cells, such as version 1.10, that would lose their last zero as numbers."""
        if not (at_risk := [cell for cell in filter(_ENDS_IN_ZERO.fullmatch, typed) if type(typed[cell]) is float]):
            return
        if column.name in self._of_codes or _names_codes(column.name) or column.tells_apart(at_risk):
            self._of_codes.add(column.name)
            self._note(column.name, min(at_risk), f"it seems to differ from {typed[min(at_risk)]}")
            for cell in at_risk:
                del typed[cell]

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

    def tells_apart(self, ending_in_zero: list[str]) -> bool:
        """Whether it has 1.1 beside 1.10, or 1.2.3, and is not named as amounts are."""
        has_both = any(str(float(cell)) in self._cells for cell in ending_in_zero)
        has_versions = not self.notations and any(map(_THREE_PARTS.match, self._cells))
        return (has_both or has_versions) and not _has_word(self.name, _AMOUNT_WORD)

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


def _names_codes(name: str) -> bool:
    return _has_word(name, _CODE_WORD) and not _has_word(name, _AMOUNT_WORD)


def _has_word(name: str, words: re.Pattern[str]) -> bool:
    return any(words.fullmatch(word.removesuffix("s")) for word in words_of(name))


def typed(text: str, name: str = "") -> Any:
    """The number, truth value or ISO date that the text spells in a field of this name, or else the text."""
    if _ENDS_IN_ZERO.fullmatch(text) and _names_codes(name):
        return text
    return text if (value := _value(text, _PLAIN)) is None else value


def _value(cell: str, notation: _Notation) -> Any:
    if _ISO_DATETIME.fullmatch(cell):
        with suppress(ValueError):
            return iso_format(datetime.fromisoformat(cell))
    return _TRUTH.get(cell.lower()) if cell[:1] in "tTfF" else notation.read(cell)
