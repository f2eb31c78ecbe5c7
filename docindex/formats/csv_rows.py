"""Records from CSV and TSV, whatever separates their cells."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from docindex.errors import InputError
from docindex.formats.columns import could_be_header
from docindex.formats.limits import BATCH_BYTES, LARGEST_MAX_SIZE, MAX_CELL_LINES, too_large
from docindex.formats.options import Options
from docindex.formats.rows import Log, Rows
from docindex.formats.tables import SAMPLE_LINES, Line, filled, find_header, table_rows
from docindex.formats.values import clean_text

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\ud800"
"""In no decoded text, so a file of one column keeps its commas."""
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*')
_SAMPLE_SIZE = 1 << 16


def csv_rows(chunks: Iterator[bytes], options: Options, log: Log) -> Iterator[Rows]:
    csv.field_size_limit(max(csv.field_size_limit(), LARGEST_MAX_SIZE))  # The module has no limit for one reader.
    lines = _lines(codecs.iterdecode(chunks, "utf-8", "replace"), options.max_size, log)
    sample = list(islice(lines, 4 * SAMPLE_LINES))
    if sample and (hint := _EXCEL_HINT.fullmatch(sample[0])):
        separator, sample[0] = hint[1], "\n"
    else:
        separator = max(_NO_SEPARATOR + _SEPARATORS, key=lambda separator: _fit(sample, separator, options))
    for rows in table_rows(_Parser(chain(sample, lines), separator, options.max_size, log), "line", options, log):
        rows.clean, rows.untyped, rows.decimal_comma = True, True, separator == ";"
        yield rows


def _lines(texts: Iterable[str], max_size: int, log: Log) -> Iterator[str]:
    """Each with its end as a line feed."""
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


def _fit(sample: list[str], separator: str, options: Options) -> tuple[bool, bool, int]:
    """How well the separator explains the lines: it finds the text column, gives even rows, and splits the header."""
    rows = enumerate(_reader((line[:_SAMPLE_SIZE] for line in sample), separator))
    lines: list[Line] = list(filled((number, [cell.strip() for cell in cells]) for number, cells in rows))
    if not lines:
        return False, False, 0
    at = find_header(lines, options)
    header = lines[at][1]
    usual_width = Counter(len(cells) for _, cells in lines[at:]).most_common(1)[0][0]
    is_split = len(header) > 1 or not any(other in header[0] for other in _SEPARATORS)
    return is_split and could_be_header(header, options), is_split and usual_width == len(header), len(header)


def _reader(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


class _Parser:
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
