"""Rows as CSV in which text stays text."""

import csv
import dataclasses
import io
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import Any

from docindex.cli.terminal import notice
from docindex.phrasing import as_shown, plural
from docindex.results import Passage

Row = Mapping[str, Any]

EXCEL_CELL_LENGTH = 32_767
"""Excel lets the rest of a longer cell spill over the rows below. It counts in UTF-16 units."""

_CHUNK_LENGTH = 1 << 16
_AFTER_FIELDS = {
    "origin": ["document.origin"],
    "passage": [f"passage.{field.name}" for field in dataclasses.fields(Passage)],
}
"""The headings of what follows the fields' columns. They leave plain names, such as `origin`, to the fields."""
_FORMULA_STARTS = ("=", "+", "-", "@")


def as_csv(rows: Sequence[Row], columns: Sequence[str], for_excel: bool) -> Iterator[str]:
    """The CSV in chunks. With many fields it is mostly commas, and far larger than the rows."""
    text, cut_cells = io.StringIO(), 0
    text.write("\ufeff" * for_excel)  # Without a byte-order mark, Excel reads the machine's legacy encoding.
    writer = csv.writer(text, lineterminator="\r\n")
    for width, cells in _lines(rows, columns):
        line = [""] * width
        for column, cell in cells:
            line[column] = _cut_for_excel(cell) if for_excel else cell
            cut_cells += line[column] is not cell
        writer.writerow(line)
        if text.tell() > _CHUNK_LENGTH:
            yield text.getvalue()
            text.truncate(text.seek(0))
    yield text.getvalue()
    if cut_cells:
        way_out = "For whole texts, use --json or --csv >FILE."
        notice(f"Cut {plural(cut_cells, 'cell')} to the length that Excel allows. {way_out}")


def _lines(rows: Sequence[Row], columns: Sequence[str]) -> Iterator[tuple[int, Iterable[tuple[int, str]]]]:
    """The header and each row, as the number of columns and the filled cells with their columns."""
    keys = rows[0] if rows else columns
    own = [key for key in keys if key != "fields" and key not in _AFTER_FIELDS]
    names = dict.fromkeys(name for row in rows for name in row.get("fields") or ())
    column_of = {name: column for column, name in enumerate(names, len(own))}
    last = [heading for key in keys for heading in _AFTER_FIELDS.get(key, ())]
    header = own + [_heading(name, own + last, names) for name in names] + last
    yield len(header), enumerate(map(_cell, header))
    for row in rows:
        fields = [(column_of[name], _cell(value)) for name, value in (row.get("fields") or {}).items()]
        after = enumerate([_cell(_value_under(heading, row)) for heading in last], len(header) - len(last))
        yield len(header), [*enumerate([_cell(row[name]) for name in own]), *fields, *after]


def _value_under(heading: str, row: Row) -> Any:
    owner, _, name = heading.partition(".")
    return row[name] if owner == "document" else getattr(row[owner], name, None)


def _heading(field: str, own: list[str], fields: Container[str]) -> str:
    """A field whose name a column already has is headed `fields.NAME`."""
    heading = field
    while heading in own or (heading != field and heading in fields):
        heading = f"fields.{heading}"
    return heading


def _cell(value: Any) -> str:
    if value is None:
        return ""
    if type(value) is not bool and isinstance(value, int | float):
        return str(value)
    text = as_shown(value)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


def _cut_for_excel(cell: str) -> str:
    if len(cell) > EXCEL_CELL_LENGTH // 2 and len(units := cell.encode("utf-16-le")) > 2 * EXCEL_CELL_LENGTH:
        return units[: 2 * EXCEL_CELL_LENGTH - 2].decode("utf-16-le", "ignore") + "…"
    return cell
