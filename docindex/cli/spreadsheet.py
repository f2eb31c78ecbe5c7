"""Rows as CSV in which text stays text."""

import csv
import io
from collections.abc import Mapping, Sequence
from typing import Any

from docindex.cli.terminal import notice
from docindex.phrasing import as_shown, plural

EXCEL_CELL_LENGTH = 32_767
"""Excel lets the rest of a longer cell spill over the rows below. It counts in UTF-16 units."""

_FORMULA_STARTS = ("=", "+", "-", "@")


def as_csv(rows: Sequence[Mapping[str, Any]], columns: Sequence[str], for_excel: bool) -> str:
    """A field whose name a column already has is headed `fields.NAME`."""
    own = [name for name in (rows[0] if rows else columns) if name != "fields"]
    fields = list(dict.fromkeys(name for row in rows for name in row.get("fields") or ()))
    lines = [[_cell(name) for name in own + [f"fields.{name}" if name in own else name for name in fields]]]
    for row in rows:
        values = row.get("fields") or {}
        lines.append([_cell(row[name]) for name in own] + [_cell(values.get(name)) for name in fields])
    if for_excel:
        _cut_long_cells(lines)
    # Without a byte-order mark, Excel reads the file in the machine's legacy encoding.
    text = io.StringIO()
    csv.writer(text, lineterminator="\r\n").writerows(lines)
    return "\ufeff" + text.getvalue() if for_excel else text.getvalue()


def _cell(value: Any) -> str:
    if value is None:
        return ""
    if type(value) is not bool and isinstance(value, int | float):
        return str(value)
    text = as_shown(value)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


def _cut_long_cells(lines: list[list[str]]) -> None:
    count = 0
    for line in lines:
        for column, cell in enumerate(line):
            if len(cell) > EXCEL_CELL_LENGTH // 2 and len(units := cell.encode("utf-16-le")) > 2 * EXCEL_CELL_LENGTH:
                line[column] = units[: 2 * EXCEL_CELL_LENGTH - 2].decode("utf-16-le", "ignore") + "…"
                count += 1
    if count:
        notice(
            f"Cut {plural(count, 'cell')} to the length that Excel allows. For whole texts, use --json or --csv >FILE."
        )
