"""Rows as an Excel workbook, in which numbers and dates have their types and text is never a formula."""

import io
import math
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from xlsxwriter import Workbook

from docindex.cli.spreadsheet import Row, as_table, cut_for_excel, looks_like_formula, report_cut
from docindex.errors import InputError
from docindex.phrasing import as_shown
from docindex.search.where import moment_of

MAX_ROWS, MAX_COLUMNS = 1_048_576, 16_384

_EXACT = 10**15
"""Excel keeps 15 digits of a number."""
_FIRST_DAY = datetime(1900, 3, 1)
"""Excel has no dates before 1900, and takes that year for a leap year."""
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.]{0,13}(?:Z|[+-]\d\d:?\d\d)?)?", re.ASCII)
_NEVER_DATES = {"id", "source", "title", "text", "label", "snippet", "query", "term", "terms", "name", "passage.text"}
_NARROWEST, _WIDEST = 10, 60


def as_workbook(rows: Sequence[Row], columns: Sequence[str]) -> bytes:
    header, lines = as_table(rows, columns)
    _check_size(len(rows) + 1, len(header))
    with Workbook(file := io.BytesIO(), {"constant_memory": True, "use_zip64": True}) as book:
        sheet = _Sheet(book, header)
        for row, cells in enumerate(lines, 1):
            for column, value in cells:
                sheet.write(row, column, value)
        sheet.finish(len(rows))
    report_cut(sheet.cut_cells)
    return file.getvalue()


class _Sheet:
    """The one worksheet, with a header that stays in view. Rows must be written in order."""

    def __init__(self, book: Workbook, header: list[str]) -> None:
        self._sheet, self._header, self.cut_cells = book.add_worksheet(), header, 0
        self._widths = [max(_NARROWEST, len(heading) + 4) for heading in header]
        self._day = book.add_format({"num_format": "yyyy-mm-dd"})
        self._moment = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        self._quoted = book.add_format({"quote_prefix": True})  # The cell stays text even when someone edits it.
        bold = book.add_format({"bold": True, "quote_prefix": True})
        for column, heading in enumerate(header):
            self._sheet.write_string(0, column, cut_for_excel(_encodable(heading)), bold)

    def write(self, row: int, column: int, value: Any) -> None:
        if isinstance(value, bool):
            self._sheet.write_boolean(row, column, value)
        elif _is_number(value):
            self._sheet.write_number(row, column, value)
        elif self._header[column] not in _NEVER_DATES and (moment := _as_moment(value)):
            self._sheet.write_datetime(row, column, moment, self._moment if ":" in value else self._day)
            self._widen(column, value)
        elif value is not None and value != "":
            self._write_text(row, column, as_shown(value))

    def finish(self, rows: int) -> None:
        for column, width in enumerate(self._widths):
            self._sheet.set_column(column, column, min(width, _WIDEST))
        self._sheet.freeze_panes(1, 0)
        self._sheet.autofilter(0, 0, rows, len(self._header) - 1)

    def _write_text(self, row: int, column: int, text: str) -> None:
        cell = cut_for_excel(whole := _encodable(text))
        self._sheet.write_string(row, column, cell, self._quoted if looks_like_formula(cell) else None)
        self.cut_cells += cell is not whole
        self._widen(column, cell)

    def _widen(self, column: int, text: str) -> None:
        self._widths[column] = max(self._widths[column], len(text) + 3)


def _check_size(rows: int, columns: int) -> None:
    for count, limit, what in (rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, "columns"):
        if count > limit:
            raise InputError(f"That is {count:,} {what}, and Excel holds {limit:,}. Filter the list, or write a .csv.")


def _is_number(value: object) -> bool:
    """Whether it is a number that Excel would keep as it is."""
    return abs(value) < _EXACT if isinstance(value, int) else isinstance(value, float) and math.isfinite(value)


def _as_moment(value: object) -> datetime | None:
    """An ISO date or time in UTC, without its zone, since Excel has none."""
    moment = moment_of(value) if isinstance(value, str) and _ISO_DATE.fullmatch(value) else None
    if moment is None or not _FIRST_DAY.year <= moment.year < datetime.max.year:
        return None
    moment = moment.astimezone(UTC).replace(tzinfo=None)
    return moment if moment >= _FIRST_DAY else None


def _encodable(text: str) -> str:
    """The library escapes control characters as Excel does, but cannot store a lone surrogate."""
    return text if text.isascii() else text.encode(errors="replace").decode()
