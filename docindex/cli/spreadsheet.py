"""Rows as the cells of a table, and as CSV in which text stays text."""

import csv
import dataclasses
import io
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from itertools import chain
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
    header, lines = as_table(rows, columns)
    for cells in chain([enumerate(header)], lines):
        line = [""] * len(header)
        for column, value in cells:
            cell = _cell(value)
            line[column] = cut_for_excel(cell) if for_excel else cell
            cut_cells += line[column] is not cell
        writer.writerow(line)
        if text.tell() > _CHUNK_LENGTH:
            yield text.getvalue()
            text.truncate(text.seek(0))
    yield text.getvalue()
    report_cut(cut_cells)


def report_cut(cut_cells: int) -> None:
    if cut_cells:
        way_out = "For whole texts, use --json or --csv >FILE."
        notice(f"Cut {plural(cut_cells, 'cell')} to the length that Excel allows. {way_out}")


def as_table(rows: Sequence[Row], columns: Sequence[str]) -> tuple[list[str], Iterator[Iterable[tuple[int, Any]]]]:
    """The header, and for each row its values with their columns. Fields that a row lacks are not among them."""
    keys = rows[0] if rows else columns
    own = [key for key in keys if key != "fields" and key not in _AFTER_FIELDS]
    names = dict.fromkeys(name for row in rows for name in row.get("fields") or ())
    column_of = {name: column for column, name in enumerate(names, len(own))}
    last = [heading for key in keys for heading in _AFTER_FIELDS.get(key, ())]
    header = own + [_heading(name, own + last, names) for name in names] + last

    def cells(row: Row) -> Iterable[tuple[int, Any]]:
        fields = [(column_of[name], value) for name, value in (row.get("fields") or {}).items()]
        after = enumerate([_value_under(heading, row) for heading in last], len(header) - len(last))
        return [*enumerate([row[name] for name in own]), *fields, *after]

    return header, map(cells, rows)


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
    return f"'{text}" if looks_like_formula(text) else text


def looks_like_formula(text: str) -> bool:
    return text.lstrip().startswith(_FORMULA_STARTS)


def cut_for_excel(cell: str) -> str:
    if len(cell) > EXCEL_CELL_LENGTH // 2 and len(units := cell.encode("utf-16-le")) > 2 * EXCEL_CELL_LENGTH:
        return units[: 2 * EXCEL_CELL_LENGTH - 2].decode("utf-16-le", "ignore") + "…"
    return cell
