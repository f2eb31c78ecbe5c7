"""A file that holds a document in each record: JSON, CSV, a workbook or Parquet."""

import gzip
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import chain
from typing import IO, cast

from docindex.documents import Batch, Report
from docindex.errors import InputError
from docindex.formats.containers import COMPOUND, GZIP, ZIP, reporting_damage
from docindex.formats.decoding import utf8_chunks
from docindex.formats.files import split_name
from docindex.formats.limits import BATCH_BYTES, expansion_limit, too_large_expanded
from docindex.formats.options import Options
from docindex.formats.problems import Log
from docindex.formats.records.columns import could_be_header
from docindex.formats.records.delimited import csv_rows
from docindex.formats.records.json import json_rows
from docindex.formats.records.mapping import to_batches
from docindex.formats.records.parquet import parquet_rows
from docindex.formats.records.rows import Rows
from docindex.formats.records.workbooks import sheet_rows

ALWAYS_RECORDS = frozenset([".jsonl", ".ndjson", ".parquet"])
"""These give records even inside a folder."""
RECORD_SUFFIXES = ALWAYS_RECORDS | {".json", ".csv", ".tsv", ".tab", ".xlsx", ".xlsm"}

MAYBE_TABLES = (".txt", ".dat", ".xls", ".ods")
"""Spreadsheets save tables under these names too."""

_PARQUET = b"PAR1"


def read_records(stream: IO[bytes], source: str, options: Options, log: Log, within: str = "") -> Iterator[Batch]:
    """The documents of a buffered stream, which need not be seekable. Its content, not its name, tells its format."""
    return to_batches(read_rows(stream, options, log), source, options, log, within)


def has_text_column(path: str, options: Options) -> bool:
    """Whether the file is a table with the column that `--text` names."""
    with suppress(InputError, OSError), open(path, "rb") as stream:
        first = next(read_rows(stream, options, Log(path, Report())), None)
        return bool(first and first.records and could_be_header(first.columns, options))
    return False


def read_rows(stream: IO[bytes], options: Options, log: Log) -> Iterator[Rows]:
    with reporting_damage(), ExitStack() as stack:
        if not stream.seekable() and _start(stream) in (_PARQUET, ZIP, COMPOUND):
            stream = stack.enter_context(_spool(stream, sys.maxsize))
        limit = expansion_limit(_size(stream), options.max_size)
        if _start(stream).startswith(GZIP):
            stream = cast(IO[bytes], stack.enter_context(gzip.GzipFile(fileobj=stream)))
            options = replace(options, max_size=min(options.max_size, limit))
        yield from _rows_by_format(stream, options, limit, log, stack)


def _rows_by_format(stream: IO[bytes], options: Options, limit: int, log: Log, stack: ExitStack) -> Iterator[Rows]:
    """`limit` bounds all of a workbook or Parquet file. Text is read in pieces, so only each record is bounded."""
    start = _start(stream)
    if start == _PARQUET:
        is_gzip = isinstance(stream, gzip.GzipFile)
        return parquet_rows(stack.enter_context(_spool(stream, limit)) if is_gzip else stream, limit)
    if start in (ZIP, COMPOUND):
        return sheet_rows(stream, replace(options, max_size=min(options.max_size, limit)), log)
    chunks = utf8_chunks(stream, options.encoding, log)
    first = next(chunks, b"")
    suffix = split_name(log.path)[1]
    is_json = "json" in suffix if suffix in RECORD_SUFFIXES else first.lstrip().startswith((b"{", b"["))
    chunks = chain([first], chunks)
    return json_rows(chunks, options, log) if is_json else csv_rows(chunks, options, log)


def _spool(stream: IO[bytes], limit: int) -> IO[bytes]:
    """A copy that can be read out of order. Closing it deletes it."""
    copy = tempfile.TemporaryFile()  # noqa: SIM115
    while chunk := stream.read(BATCH_BYTES):
        if copy.tell() + copy.write(chunk) > limit:
            copy.close()
            raise InputError(too_large_expanded(limit))
    copy.seek(0)
    return copy


def _size(stream: IO[bytes]) -> int:
    """The size of a file, or 0 for a pipe."""
    if not stream.seekable():
        return 0
    at, size = stream.tell(), stream.seek(0, os.SEEK_END)
    stream.seek(at)
    return size


def _start(stream: IO[bytes]) -> bytes:
    return bytes(stream.peek(4)[:4])  # type: ignore[attr-defined]
