"""Records from the sheets of a workbook, with a merged cell's value wherever a reader takes it to apply."""

import io
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import IO, Any

from docindex.errors import InputError
from docindex.formats.containers import ZIP, expanded_size
from docindex.formats.files.package import Package
from docindex.formats.files.sheets import Grid, Layouts, Merge, Sheet
from docindex.formats.isolation import isolated
from docindex.formats.limits import too_large, too_large_expanded
from docindex.formats.options import Options
from docindex.formats.problems import Log
from docindex.formats.records.columns import choose_columns, could_be_header, find_column, listed
from docindex.formats.records.links import PLACEHOLDER
from docindex.formats.records.rows import Rows, name_columns
from docindex.formats.records.tables import SAMPLE_LINES, Line, find_header, non_empty, table_rows
from docindex.formats.values import json_value

_MOST_HEADER_ROWS = 3


def sheet_rows(stream: IO[bytes], options: Options, log: Log) -> Iterator[Rows]:
    """The first sheet that has a text column, and every other with the same header."""
    data = stream.read(options.max_size + 1)
    if len(data) > options.max_size:
        raise InputError(f"it is {too_large(options.max_size)}")
    sheets, notes = isolated(_read_workbook, data, options, size=expanded_size(data, options.max_size))
    for note in notes:
        log.note(note)
    headers = {name: lines[find_header(lines[:SAMPLE_LINES], options)][1] for name, lines in sheets.items()}
    chosen = max(headers.values(), key=lambda header: could_be_header(header, options), default=None)
    if others := [name for name, header in headers.items() if header != chosen]:
        log.note(f"sheets with other columns were left out: {listed(others)}")
    for name in [name for name in sheets if name not in others]:
        yield from table_rows(sheets.pop(name), options, log, f'sheet "{name}" row' if len(headers) > 1 else "row")


def _read_workbook(data: bytes, options: Options) -> tuple[dict[str, list[Line]], list[str]]:
    """The rows of each visible sheet that has any, and notes on what is hidden."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    workbook, sheets = CalamineWorkbook.from_filelike(io.BytesIO(data)), {}
    hidden = [entry.name for entry in workbook.sheets_metadata if entry.visible != SheetVisibleEnum.Visible]
    notes = [f"hidden sheets were left out: {listed(hidden)}"] if hidden else []
    layouts = Layouts(Package(data) if data.startswith(ZIP) else None)
    for entry in workbook.sheets_metadata:
        if entry.typ == SheetTypeEnum.WorkSheet and entry.visible == SheetVisibleEnum.Visible:
            sheet = Sheet(workbook, entry.name, layouts)
            sheet.apply_formats(only_codes=True)  # Amounts stay numbers, to be compared.
            notes += _clear_hidden(sheet, options) + sheet.about_formulas()
            sheets[entry.name] = _lines(sheet, options)
    return {name: lines for name, lines in sheets.items() if lines}, notes


def _clear_hidden(sheet: Sheet, options: Options) -> list[str]:
    """A hidden column keeps its name, so that the sheet still has the same header as others."""
    if not sheet.hidden_columns or (header := _header(sheet.grid, options)) is None or header in sheet.hidden_rows:
        return sheet.clear_hidden()
    names = sheet.grid[header].copy()
    sheet.hidden_columns -= _needed_columns(names, options)
    notes = sheet.clear_hidden()
    for column in sheet.hidden_columns:
        sheet.grid[header][column] = names[column]
    return notes


def _lines(sheet: Sheet, options: Options) -> list[Line]:
    grid = [list(map(_cell, cells)) for cells in sheet.grid]
    if sheet.merges and (header := _header(grid, options)) is not None:
        _unmerge(grid, sheet.merges, header, options)
    return list(non_empty(enumerate(grid, sheet.top + 1)))


def _header(grid: Grid, options: Options) -> int | None:
    sample = list(islice(non_empty(enumerate(grid)), SAMPLE_LINES))
    return sample[find_header(sample, options)][0] if sample else None


def _needed_columns(header: list[Any], options: Options) -> set[int]:
    """Those that are read even if they are hidden: the id's, and any that an option names."""
    names, needed = _names(header), {_id_column(header, options)}
    for name in *options.text, options.id, options.title, *options.dates, *PLACEHOLDER.findall(options.link or ""):
        with suppress(InputError):
            needed.add(names.index(find_column(name or "", names, "")))
    return {column for column in needed if column is not None}


def _names(header: list[Any]) -> list[str]:
    return name_columns(" ".join(str(cell).split()) for cell in header)[0]


def _unmerge(grid: Grid, merges: list[Merge], header: int, options: Options) -> None:
    """Gives the grid one row for its header and one for each record. Rows that are joined to another become empty."""
    in_header = [merge for merge in merges if header in merge.rows and len(merge.rows) <= _MOST_HEADER_ROWS]
    start = max([header + 1, *(merge.rows.stop for merge in in_header)])
    for merge in in_header:
        for column in merge.columns:
            if column == merge.columns[0] or any(cells[column] != "" for cells in islice(grid, header + 1, None)):
                grid[header][column] = grid[merge.rows[0]][merge.columns[0]]
    _join(grid, range(header, start), " ")
    down = [merge for merge in merges if merge.rows[0] >= start and len(merge.rows) > 1]
    if sum(len(str(grid[one.rows[0]][one.columns[0]])) * len(one.rows) for one in down) > options.max_size:
        raise InputError(too_large_expanded(options.max_size))
    has_own_cells = [cells.count("") < len(cells) for cells in grid]
    for rows, columns in down:
        for row in filter(has_own_cells.__getitem__, rows):
            grid[row][columns[0]] = grid[rows[0]][columns[0]]
    id_column = _id_column(grid[header], options)
    for rows, columns in down:
        if columns[0] == id_column:
            _join(grid, rows, "\n")


def _id_column(header: list[Any], options: Options) -> int | None:
    """None for a column such as `Product ID`, whose merged cell may span the records of several reviews."""
    with suppress(InputError):
        columns = choose_columns(names := _names(header), options)
        return names.index(columns.id) if columns.id and not columns.id_is_guess else None
    return None


def _join(grid: Grid, rows: range, separator: str) -> None:
    """Move the distinct values of each column in these rows to the first of them."""
    for column in range(len(grid[0])):
        values = list(dict.fromkeys(grid[row][column] for row in rows if grid[row][column] != ""))
        for row in rows:
            grid[row][column] = ""
        grid[rows[0]][column] = values[0] if len(values) == 1 else separator.join(map(str, values))


def _cell(value: Any) -> Any:
    if isinstance(value, float) and value.is_integer() and abs(value) <= 2**53:
        return int(value)
    plain = json_value(value)
    return plain.replace("\r\n", "\n").strip() if isinstance(plain, str) else "" if plain is None else plain
