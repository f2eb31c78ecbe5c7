"""Records from CSV and TSV, with any of the usual separators, and with quotes that break the rules."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from docindex.errors import InputError
from docindex.formats.limits import BATCH_BYTES, LARGEST_MAX_SIZE, MAX_CELL_LINES, too_large
from docindex.formats.options import Options
from docindex.formats.problems import Log
from docindex.formats.records.columns import could_be_header
from docindex.formats.records.rows import Rows
from docindex.formats.records.tables import SAMPLE_LINES, Line, find_header, non_empty, table_rows
from docindex.formats.values import clean_text

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\ud800"
"""A character that no decoded text has. With it as the separator, a file of one column keeps its commas."""
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*')
_SAMPLE_SIZE = 1 << 16


def csv_rows(chunks: Iterator[bytes], options: Options, log: Log) -> Iterator[Rows]:
    csv.field_size_limit(max(csv.field_size_limit(), LARGEST_MAX_SIZE))  # The module has no limit for one reader.
    lines = _lines(codecs.iterdecode(chunks, "utf-8", "replace"), options.max_size, log)
    sample = list(islice(lines, 4 * SAMPLE_LINES))
    if sample and (hint := _EXCEL_HINT.fullmatch(sample[0])):
        separator, sample[0] = hint[1], "\n"
    else:
        separator = max(_NO_SEPARATOR + _SEPARATORS, key=lambda separator: _separator_score(sample, separator, options))
    parser = _CsvParser(chain(sample, lines), separator, options.max_size, log)
    yield from table_rows(parser, options, log, "line", comma=separator == ";")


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
    lines: list[Line] = list(non_empty((number, [cell.strip() for cell in cells]) for number, cells in rows))
    if not lines:
        return False, False, 0
    at = find_header(lines, options)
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
        number, width, is_tsv = 1, 0, self._separator == "\t"
        while True:
            try:
                for cells in _reader(self._feed(), self._separator, strict=True):
                    if is_tsv and _has_stray_quotes(self._row, cells, width):
                        yield from enumerate(map(self._split, self._row), number)
                    else:
                        width = max(width, len(cells))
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
            return self._split(line)
        if len(self._row) == 1 and line.count('"') % 2 == 0:  # As with a space after the closing quote.
            return list(map(str.strip, next(_reader([line], self._separator))))
        self._log.fail(f"line {number}: a quote is not closed")
        return []

    def _split(self, line: str) -> list[str]:
        return list(map(str.strip, line.split(self._separator)))


def _has_stray_quotes(lines: list[str], cells: list[str], width: int) -> bool:
    """Whether the lines that gave these cells are each a row of TSV of that width, with quotes that pair by chance."""
    if len(lines) == 1:
        return len(cells) < width == lines[0].count("\t") + 1
    if (place := next((place for place, cell in enumerate(cells) if "\t" in cell and "\n" in cell), None)) is None:
        return False
    rows = [line.split("\t") for line in lines if line.strip()]
    if not all(max(place, 1) < len(row) <= width for row in rows):
        return False
    # The lines of a true quoted cell may have tabs too, but do not start with something like the row's id.
    starts = [row[0].strip() for row in rows]
    has_digits = [any(map(str.isdigit, start)) for start in starts]
    return not (place and starts[0]) or (all(starts) and (all(has_digits) or not starts[0].isdigit()))
