"""Records from a workbook."""

import io
from collections.abc import Iterator
from typing import IO, Any

from docindex.errors import InputError
from docindex.formats.columns import could_be_header, listed
from docindex.formats.containers import expanded_size
from docindex.formats.isolation import isolated
from docindex.formats.limits import too_large
from docindex.formats.options import Options
from docindex.formats.rows import Log, Rows
from docindex.formats.tables import SAMPLE_LINES, Line, filled, find_header, table_rows
from docindex.formats.values import json_value


def sheet_rows(stream: IO[bytes], options: Options, log: Log) -> Iterator[Rows]:
    """The first sheet that has a text column, and every other with the same header."""
    data = stream.read(options.max_size + 1)
    if len(data) > options.max_size:
        raise InputError(f"it is {too_large(options.max_size)}")
    sheets = isolated(_read_workbook, data, size=expanded_size(data, options.max_size))
    headers = {name: lines[find_header(lines[:SAMPLE_LINES], options)][1] for name, lines in sheets.items()}
    chosen = max(headers.values(), key=lambda header: could_be_header(header, options), default=None)
    if others := [name for name, header in headers.items() if header != chosen]:
        log.note(f"sheets with other columns were left out: {listed(others)}")
    for name in [name for name in sheets if name not in others]:
        for rows in table_rows(sheets.pop(name), f'sheet "{name}" row' if len(headers) > 1 else "row", options, log):
            rows.clean = rows.untyped = True  # Numbers are often stored as text.
            yield rows


def _read_workbook(data: bytes) -> dict[str, list[Line]]:
    """The rows of each visible sheet that has any."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    workbook, sheets = CalamineWorkbook.from_filelike(io.BytesIO(data)), {}
    for sheet in workbook.sheets_metadata:
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible:
            content = workbook.get_sheet_by_name(sheet.name)
            rows = enumerate(content.to_python(), 1 + (content.start or (0, 0))[0])
            sheets[sheet.name] = list(filled((number, list(map(_cell, cells))) for number, cells in rows))
    return {name: lines for name, lines in sheets.items() if lines}


def _cell(value: Any) -> Any:
    if isinstance(value, float) and value.is_integer() and abs(value) <= 2**53:
        return int(value)
    plain = json_value(value)
    return plain.replace("\r\n", "\n").strip() if isinstance(plain, str) else "" if plain is None else plain
