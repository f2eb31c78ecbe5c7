"""Records from the sheets of a workbook, with a merged cell's value wherever a reader takes it to apply."""

import io
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import IO, Any, NamedTuple

from docindex.errors import InputError
from docindex.formats.containers import expanded_size
from docindex.formats.isolation import isolated
from docindex.formats.limits import too_large, too_large_expanded
from docindex.formats.options import Options
from docindex.formats.problems import Log
from docindex.formats.records.columns import choose_columns, could_be_header, listed
from docindex.formats.records.rows import Rows, name_columns
from docindex.formats.records.tables import SAMPLE_LINES, Line, find_header, non_empty, table_rows
from docindex.formats.values import json_value

Grid = list[list[Any]]

_MOST_HEADER_ROWS = 3


class _Merge(NamedTuple):
    """Merged cells, by their places in the grid. The value is in the top left one."""

    rows: range
    columns: range


def sheet_rows(stream: IO[bytes], options: Options, log: Log) -> Iterator[Rows]:
    """The first sheet that has a text column, and every other with the same header."""
    data = stream.read(options.max_size + 1)
    if len(data) > options.max_size:
        raise InputError(f"it is {too_large(options.max_size)}")
    sheets, hidden = isolated(_read_workbook, data, options, size=expanded_size(data, options.max_size))
    if hidden:
        log.note(f"hidden sheets were left out: {listed(hidden)}")
    headers = {name: lines[find_header(lines[:SAMPLE_LINES], options)][1] for name, lines in sheets.items()}
    chosen = max(headers.values(), key=lambda header: could_be_header(header, options), default=None)
    if others := [name for name, header in headers.items() if header != chosen]:
        log.note(f"sheets with other columns were left out: {listed(others)}")
    for name in [name for name in sheets if name not in others]:
        yield from table_rows(sheets.pop(name), options, log, f'sheet "{name}" row' if len(headers) > 1 else "row")


def _read_workbook(data: bytes, options: Options) -> tuple[dict[str, list[Line]], list[str]]:
    """The rows of each visible sheet that has any, and the names of the hidden sheets."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    workbook, sheets = CalamineWorkbook.from_filelike(io.BytesIO(data)), {}
    for sheet in workbook.sheets_metadata:
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible:
            sheets[sheet.name] = _lines(workbook.get_sheet_by_name(sheet.name), options)
    hidden = [sheet.name for sheet in workbook.sheets_metadata if sheet.visible != SheetVisibleEnum.Visible]
    return {name: lines for name, lines in sheets.items() if lines}, hidden


def _lines(sheet: Any, options: Options) -> list[Line]:
    grid = [list(map(_cell, cells)) for cells in sheet.to_python()]
    top, left = sheet.start or (0, 0)
    merges = [
        _Merge(range(len(grid))[row - top : last_row - top + 1], range(len(grid[0]))[column - left : last - left + 1])
        for (row, column), (last_row, last) in sheet.merged_cell_ranges or ()
        if grid and row >= top and column >= left
    ]
    merges = [merge for merge in merges if merge.rows and merge.columns]
    if merges and (sample := list(islice(non_empty(enumerate(grid)), SAMPLE_LINES))):
        _unmerge(grid, merges, sample[find_header(sample, options)][0], options)
    return list(non_empty(enumerate(grid, top + 1)))


def _unmerge(grid: Grid, merges: list[_Merge], header: int, options: Options) -> None:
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
        columns = choose_columns(names := name_columns(" ".join(str(cell).split()) for cell in header)[0], options)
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
