"""Records from JSON: one on each line, in an array, or one after another."""

import codecs
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import msgspec
import numpy as np

from docindex.errors import InputError
from docindex.formats.limits import BATCH_BYTES, MAX_NESTING, too_large
from docindex.formats.options import Options
from docindex.formats.problems import Log
from docindex.formats.records.columns import could_be_header
from docindex.formats.records.nested import nested_names
from docindex.formats.records.rows import Record, Rows, to_rows

_FLAT, _NESTED = msgspec.json.Decoder(dict[str, str | int | float | bool]), msgspec.json.Decoder(Record)
# Unlike msgspec, this takes what Python and JavaScript write although JSON forbids it: NaN and lone surrogates.
_lenient = json.JSONDecoder(strict=False)
_NOT_LINES = re.compile(rb'\s*(\[\s*[{\]]|\{[ \t]*[\r\n]|\{\s*"[^"]*"\s*:\s*\[[ \t]*[\r\n])')
_BETWEEN = re.compile(r"[\s,]*")
_TOO_DEEP = f"it is nested more than {MAX_NESTING} levels deep"


def json_rows(chunks: Iterator[bytes], options: Options, log: Log) -> Iterator[Rows]:
    """The content tells lines from an array, because people save both as `.json` and as `.jsonl`."""
    first = next(chunks, b"")
    read = _value_rows if _NOT_LINES.match(first) else _line_rows
    for rows in read(chain([first], chunks), options.max_size, log):
        if list(rows.numbers[:2]) == [1] and (inner := _unpacked(rows.records[0], options)):
            yield from to_rows((number, record, 0) for number, record in enumerate(inner, 1))
        else:
            yield rows


def _unpacked(record: Record, options: Options) -> list[Record]:
    """The records inside a file's only object, or none if that object is itself a record."""
    if options.text and "." in options.text[0] and could_be_header(nested_names([record]), options):
        return []
    return _by_column(record) if could_be_header(list(record), options) else _wrapped(record)


def _by_column(record: Record) -> list[Record]:
    """The rows of {"text": {"0": …, "1": …}, …}, as pandas saves a frame by default."""
    labels = next(iter(record.values()))
    is_frame = all(isinstance(column, dict) and column.keys() == labels.keys() for column in record.values())
    if not (is_frame and all(label.isdecimal() for label in labels)):
        return []
    return [{name: column[label] for name, column in record.items()} for label in labels]


def _wrapped(record: Record) -> list[Record]:
    """The records in an API's answer, such as {"count": 2, "results": […]}."""
    lists = [value for value in record.values() if isinstance(value, list) and set(map(type, value)) == {dict}]
    return lists[0] if len(lists) == 1 else []


def _line_rows(chunks: Iterator[bytes], max_size: int, log: Log) -> Iterator[Rows]:
    number = 1
    for lines in _whole_lines(chunks, max_size):
        if lines is None:
            log.fail(f"line {number}: it is {too_large(max_size)}")
            number += 1
            continue
        count = int(np.count_nonzero(np.frombuffer(lines, np.uint8) == ord("\n")))
        yield _all_at_once(lines, range(number, number + count)) or _line_by_line(lines, number, log)
        number += count


def _all_at_once(lines: bytes, numbers: range) -> Rows | None:
    """The lines' records, or None if a line is blank or broken. Those of only strings and numbers are clean."""
    for decoder in _FLAT, _NESTED:
        with suppress(ValueError, RecursionError):
            if len(records := decoder.decode_lines(lines)) == len(numbers):
                has_nul = lines.rfind(b"\\u0000") >= 0  # `rfind` is three times as fast here as `in`.
                return Rows(records, numbers, "line", clean=decoder is _FLAT and not has_nul)
            break
    return None


def _whole_lines(chunks: Iterator[bytes], max_size: int) -> Iterator[bytes | None]:
    """Runs of lines, each ended by a line feed. None stands for a line that was too long to keep."""
    started: list[bytes] = []
    size = 0
    for chunk in chain(chunks, [b"\n"]):
        if b"\n" not in chunk:
            chunk = chunk[:-1].replace(b"\r", b"\n") + chunk[-1:]  # As old Macs end lines.
        first_end, end = chunk.find(b"\n") + 1, chunk.rfind(b"\n") + 1
        if end and size + first_end > max(max_size, BATCH_BYTES):
            yield from (None, chunk[first_end:end])
        elif end:
            yield b"".join([*started, memoryview(chunk)[:end]])
        if end:
            started, size = [], 0
        size += len(chunk) - end
        if size <= max(max_size, BATCH_BYTES):
            started.append(chunk[end:])


def _line_by_line(lines: bytes, first_number: int, log: Log) -> Rows:
    records, numbers = [], []
    for number, line in enumerate(lines.split(b"\n"), first_number):
        try:
            if text := line.decode("utf-8-sig").strip():
                records.append(_record(_lenient.decode(text)))
                numbers.append(number)
        except (ValueError, RecursionError) as error:
            log.fail(f"line {number}: {_explain(error)}")
    return Rows(records, numbers, "line")


def _value_rows(chunks: Iterator[bytes], max_size: int, log: Log) -> Iterator[Rows]:
    def records() -> Iterator[tuple[int, Record, int]]:
        number = 0
        try:
            for number, (value, length) in enumerate(_values(_Window(chunks), max_size), 1):
                if isinstance(value, dict):
                    yield number, value, length
                else:
                    log.fail(f"record {number}: it is not a JSON object")
        except (json.JSONDecodeError, RecursionError, OverflowError) as error:
            log.fail(f"record {number + 1}: {_explain(error)}; the rest of the file was not read")

    return to_rows(records())


class _Window:
    """The part of a text that has been read and not yet parsed."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = codecs.iterdecode(chunks, "utf-8", "replace")
        self.text, self.at = "", 0

    def grow(self) -> bool:
        """Reads on until the window has doubled, so that parsing a long value again and again is linear in all."""
        parts = [self.text[self.at :]]
        for chunk in self._chunks:
            parts.append(chunk)
            if sum(map(len, parts)) > 2 * len(parts[0]):
                break
        self.text, self.at = "".join(parts), 0
        return len(parts) > 1

    def peek(self) -> str:
        """The next character that is neither white space nor a comma."""
        while True:
            self.at = _BETWEEN.match(self.text, self.at).end()  # type: ignore[union-attr]
            if self.at < len(self.text) or not self.grow():
                return self.text[self.at : self.at + 1]


def _values(window: _Window, max_size: int) -> Iterator[tuple[Any, int]]:
    """The values at the top level, or in arrays there, each with its length."""
    in_array = False
    while character := window.peek():
        if character == ("]" if in_array else "["):
            in_array, window.at = not in_array, window.at + 1
            continue
        try:
            value, end = _lenient.raw_decode(window.text, window.at)
        except json.JSONDecodeError:
            if len(window.text) - window.at > max(max_size, BATCH_BYTES):
                raise OverflowError(f"it is not valid JSON, or {too_large(max_size)}") from None
            if not window.grow():
                raise
        else:
            yield value, end - window.at
            window.at = end
    if in_array:
        raise json.JSONDecodeError("The array is not closed", "", 0)


def _record(value: Any) -> Record:
    if not isinstance(value, dict):
        raise InputError("it is not a JSON object")
    return value


def _explain(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"it is not valid JSON ({error.msg.removesuffix(' at').removesuffix(' starting')})"
    if isinstance(error, UnicodeError):
        return "it is not in UTF-8, unlike the lines around it"
    if type(error) is ValueError:
        return "it holds a number of thousands of digits"
    return _TOO_DEEP if isinstance(error, RecursionError) else str(error)
