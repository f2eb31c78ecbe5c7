"""Numbers, truth values and ISO dates in cells that hold only text, as CSV's do."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from docindex.sources.rows import Log, Rows
from docindex.sources.values import iso_format

_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d.*")
_TRUTH = {"true": True, "false": False}
_MISSING = frozenset(["n/a", "na", "nan", "null", "none", "-", "#n/a", "#div/0!", "#value!", "#ref!", "inf", "-inf"])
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
    pattern = rf"[-−]?(?:{whole})(?:[{point}][0-9]+(?:[eE][-+]?[0-9]+)?|[eE][-+][0-9]+)?"
    return _Notation(re.compile(pattern), str.maketrans(f"{point}−", ".-", groups))


_SPACES = " \u00a0\u202f'’"
_PLAIN, _POINT, _COMMA = _notation(".", ""), _notation(".", f",{_SPACES}"), _notation(",", f".{_SPACES}")


class CellTypes:
    """Types the cells of one file. A column keeps the notation for numbers that it is first seen to have."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._notations: dict[str, _Notation] = {}
        self._unclear: set[str] = set()

    def apply(self, rows: Rows, names: Iterable[str]) -> None:
        for name in names:
            cells = {cell for record in rows.records if type(cell := record.get(name)) is str}
            typed = self._read(name, cells, rows.decimal_comma)
            for record in rows.records if typed else ():
                if (cell := record.get(name)) in typed:
                    record[name] = typed[cell]
                    if typed[cell] is None:
                        del record[name]

    def _read(self, name: str, cells: set[str], decimal_comma: bool) -> dict[str, Any]:
        """The value of each cell that is not text. In a column of numbers, `n/a` and its like are None."""
        missing = {cell for cell in cells if len(cell) < 8 and cell.lower() in _MISSING}
        notation = self._notations.get(name) or self._choose(name, cells - missing, decimal_comma)
        typed = {cell: value for cell in cells if (value := _value(cell, notation)) is not None}
        all_typed = typed and len(typed) + len(missing) == len(cells)
        return typed | dict.fromkeys(missing) if all_typed else typed

    def _choose(self, name: str, cells: set[str], decimal_comma: bool) -> _Notation | None:
        """None if the cells are numbers in two notations that disagree."""
        marked = [cell for cell in cells if not cell.lstrip("-−").isdigit()]
        point, comma = (all(notation.pattern.fullmatch(cell) for cell in marked) for notation in (_POINT, _COMMA))
        if not marked or not (point or comma):
            return _PLAIN
        differing = [cell for cell in marked if _POINT.read(cell) != _COMMA.read(cell)]
        if point and comma and not differing:
            return _POINT
        if point and comma and decimal_comma:
            if name not in self._unclear:
                self._unclear.add(name)
                self._log.note(
                    f'"{min(differing)}" in column "{name}" was kept as text, because its mark may be for decimals '
                    "or for thousands. Save the file with commas between its columns, or as XLSX"
                )
            return None
        return self._notations.setdefault(name, _POINT if point else _COMMA)


def _value(cell: str, notation: _Notation | None) -> Any:
    if _MOMENT.fullmatch(cell):
        with suppress(ValueError):
            return iso_format(datetime.fromisoformat(cell))
    if cell[:1] in "tTfF":
        return _TRUTH.get(cell.lower())
    if notation is None:
        return _PLAIN.read(cell) if cell.lstrip("-−").isdigit() else None
    return notation.read(cell)
