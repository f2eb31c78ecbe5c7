"""Records from CSV, TSV and workbooks, as people lay them out: a title above the header, empty rows and columns."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import IO, Any

from docindex.errors import InputError
from docindex.formats.containers import expanded_size
from docindex.formats.isolation import isolated
from docindex.formats.limits import BATCH_BYTES, LARGEST_MAX_SIZE, MAX_CELL_LINES, too_large
from docindex.formats.options import Options
from docindex.formats.problems import Log
from docindex.formats.records.columns import could_be_header, listed
from docindex.formats.records.rows import Record, Rows, text_size, to_rows
from docindex.formats.values import clean_text, json_value

Line = tuple[int, Sequence[Any]]
"""A row's number and its cells. Text is stripped, and an empty cell is the empty string."""

_SAMPLE_LINES = 50
_CODE_FENCE = ["```"]
_TOTALS = frozenset(["Total", "TOTAL", "Totals", "Total:", "Grand Total", "Grand total"])

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\ud800"
"""A character that no decoded text has. With it as the separator, a file of one column keeps its commas."""
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*')
_SAMPLE_SIZE = 1 << 16


def _find_header(sample: Sequence[Line], options: Options) -> int:
    """The header's index in the sample: the first wide row that names a text column, or else the first wide row."""
    widths = [sum(cell != "" for cell in cells) for _, cells in sample]
    widest = max(widths)
    wide = [row for row in range(widths.index(widest) + 1) if 2 * widths[row] > widest]
    named = [row for row in wide if could_be_header(sample[row][1], options)]
    return (named or wide)[0]


def _non_empty(lines: Iterable[Line]) -> Iterator[Line]:
    return (line for line in lines if line[1].count("") < len(line[1]) and line[1] != _CODE_FENCE)


def _table_rows(lines: Iterable[Line], options: Options, log: Log, unit: str, comma: bool = False) -> Iterator[Rows]:
    lines = _non_empty(lines)
    if not (sample := list(islice(lines, _SAMPLE_LINES))):
        return
    if at := _find_header(sample, options):
        log.note(f"the header is {unit} {sample[at][0]}; what is above it was left out")
    header, names = sample[at][1], _names(sample[at][1])

    def records() -> Iterator[tuple[int, Record, int]]:
        for number, cells in chain(sample[at + 1 :], lines):
            if any(cells[len(names) :]):
                log.fail(
                    f"{unit} {number}: it has {len(cells)} cells, and the header {len(names)}; is a quote missing?"
                )
            elif _is_total(cells):
                log.note(f"{unit} {number} was left out, as a row of totals")
            elif cells != header:  # Files that were joined end to end repeat the header.
                yield (
                    number,
                    {name: cell for name, cell in zip(names, cells, strict=False) if cell != ""},
                    text_size(cells),
                )

    # A workbook's cells count as untyped too, because numbers are often stored there as text.
    for rows in to_rows(records(), unit=unit, clean=True, untyped=True, decimal_comma=comma):
        used = set(chain.from_iterable(rows.records))
        rows.columns = [name for name, cell in zip(names, header, strict=True) if cell != "" or name in used]
        yield rows


def _is_total(cells: Sequence[Any]) -> bool:
    has_gaps = cells[0] in _TOTALS and "" in cells
    return has_gaps and not any(character.isalpha() for cell in cells[1:] for character in str(cell))


def _names(header: Sequence[Any]) -> list[str]:
    """A distinct name for each column."""
    names: dict[str, None] = {}
    for place, cell in enumerate(header, 1):
        name = " ".join(str(cell).split()) or f"column {place}"
        while name in names:
            name = f"{name} {place}"
        names[name] = None
    return list(names)


def csv_rows(chunks: Iterator[bytes], options: Options, log: Log) -> Iterator[Rows]:
    csv.field_size_limit(max(csv.field_size_limit(), LARGEST_MAX_SIZE))  # The module has no limit for one reader.
    lines = _lines(codecs.iterdecode(chunks, "utf-8", "replace"), options.max_size, log)
    sample = list(islice(lines, 4 * _SAMPLE_LINES))
    if sample and (hint := _EXCEL_HINT.fullmatch(sample[0])):
        separator, sample[0] = hint[1], "\n"
    else:
        separator = max(_NO_SEPARATOR + _SEPARATORS, key=lambda separator: _separator_score(sample, separator, options))
    parser = _CsvParser(chain(sample, lines), separator, options.max_size, log)
    yield from _table_rows(parser, options, log, "line", comma=separator == ";")


def _lines(texts: Iterable[str], max_size: int, log: Log) -> Iterator[str]:
    """The lines of a text that comes in pieces, each ending in a line feed."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    started: list[str] = []
    damaged = False
    for text in texts:
        if "\ufffd" in text and not damaged:
            damaged = True
            log.note("some characters are damaged, and were read as \ufffd")
        *whole, rest = clean_text(newlines.decode(text)).split("\n")
        if whole:
            whole[0], started = "".join([*started, whole[0]]), []
            yield from [line + "\n" for line in whole]
        started.append(rest)
        if sum(map(len, started)) > max(max_size, BATCH_BYTES):
            raise InputError(f"one of its lines is {too_large(max_size)}")
    yield "".join(started)


def _separator_score(sample: list[str], separator: str, options: Options) -> tuple[bool, bool, int]:
    """How well the separator explains the lines: it finds the text column, gives even rows, and splits the header."""
    rows = enumerate(_reader((line[:_SAMPLE_SIZE] for line in sample), separator))
    lines: list[Line] = list(_non_empty((number, [cell.strip() for cell in cells]) for number, cells in rows))
    if not lines:
        return False, False, 0
    at = _find_header(lines, options)
    header = lines[at][1]
    usual_width = Counter(len(cells) for _, cells in lines[at:]).most_common(1)[0][0]
    is_split = len(header) > 1 or not any(other in header[0] for other in _SEPARATORS)
    return is_split and could_be_header(header, options), is_split and usual_width == len(header), len(header)


def _reader(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


class _CsvParser:
    """Rows with their line numbers. A quote that is never closed costs its own line, and not all that follow it."""

    def __init__(self, lines: Iterator[str], separator: str, max_size: int, log: Log) -> None:
        self._lines, self._separator, self._max_size, self._log = lines, separator, max(max_size, BATCH_BYTES), log
        self._again: list[str] = []
        """Lines to read once more, last first."""
        self._row: list[str] = []
        self._size = 0

    def __iter__(self) -> Iterator[Line]:
        number = 1
        while True:
            try:
                for cells in _reader(self._feed(), self._separator, strict=True):
                    yield number, list(map(str.strip, cells))
                    number, self._row, self._size = number + len(self._row), [], 0
                return
            except csv.Error:
                yield number, self._recover(number)
                number, self._row, self._size = number + 1, [], 0

    def _feed(self) -> Iterator[str]:
        while self._size <= self._max_size and len(self._row) < MAX_CELL_LINES:
            if not (line := self._again.pop() if self._again else next(self._lines, "")):
                return
            self._row.append(line)
            self._size += len(line)
            yield line

    def _recover(self, number: int) -> list[str]:
        """The cells of a line whose quotes break the rules."""
        line = self._row[0]
        self._again += reversed(self._row[1:])
        if self._separator in ("\t", _NO_SEPARATOR):  # Most writers of TSV quote nothing, so a quote is text.
            return list(map(str.strip, line.split(self._separator)))
        if len(self._row) == 1 and line.count('"') % 2 == 0:  # As with a space after the closing quote.
            return list(map(str.strip, next(_reader([line], self._separator))))
        self._log.fail(f"line {number}: a quote is not closed")
        return []


def sheet_rows(stream: IO[bytes], options: Options, log: Log) -> Iterator[Rows]:
    """The first sheet that has a text column, and every other with the same header."""
    data = stream.read(options.max_size + 1)
    if len(data) > options.max_size:
        raise InputError(f"it is {too_large(options.max_size)}")
    sheets, hidden = isolated(_read_workbook, data, size=expanded_size(data, options.max_size))
    if hidden:
        log.note(f"hidden sheets were left out: {listed(hidden)}")
    headers = {name: lines[_find_header(lines[:_SAMPLE_LINES], options)][1] for name, lines in sheets.items()}
    chosen = max(headers.values(), key=lambda header: could_be_header(header, options), default=None)
    if others := [name for name, header in headers.items() if header != chosen]:
        log.note(f"sheets with other columns were left out: {listed(others)}")
    for name in [name for name in sheets if name not in others]:
        yield from _table_rows(sheets.pop(name), options, log, f'sheet "{name}" row' if len(headers) > 1 else "row")


def _read_workbook(data: bytes) -> tuple[dict[str, list[Line]], list[str]]:
    """The rows of each visible sheet that has any, and the names of the hidden sheets."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    workbook, sheets = CalamineWorkbook.from_filelike(io.BytesIO(data)), {}
    for sheet in workbook.sheets_metadata:
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible:
            content = workbook.get_sheet_by_name(sheet.name)
            rows = enumerate(content.to_python(), 1 + (content.start or (0, 0))[0])
            sheets[sheet.name] = list(_non_empty((number, list(map(_cell, cells))) for number, cells in rows))
    hidden = [sheet.name for sheet in workbook.sheets_metadata if sheet.visible != SheetVisibleEnum.Visible]
    return {name: lines for name, lines in sheets.items() if lines}, hidden


def _cell(value: Any) -> Any:
    if isinstance(value, float) and value.is_integer() and abs(value) <= 2**53:
        return int(value)
    plain = json_value(value)
    return plain.replace("\r\n", "\n").strip() if isinstance(plain, str) else "" if plain is None else plain
