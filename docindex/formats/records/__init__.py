"""A file that holds a document in each record: JSON, CSV, a workbook or Parquet."""

import gzip
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import chain
from typing import IO, cast

from docindex.documents import Batch, Report
from docindex.errors import InputError
from docindex.formats.containers import COMPOUND, GZIP, ZIP, reporting_damage
from docindex.formats.decoding import utf8_chunks
from docindex.formats.files import split_name
from docindex.formats.options import Options
from docindex.formats.problems import Log
from docindex.formats.records.columns import could_be_header
from docindex.formats.records.frames import parquet_rows
from docindex.formats.records.json import json_rows
from docindex.formats.records.mapping import to_batches
from docindex.formats.records.rows import Rows
from docindex.formats.records.tables import csv_rows, sheet_rows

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
        if _start(stream).startswith(GZIP):
            stream = cast(IO[bytes], stack.enter_context(gzip.GzipFile(fileobj=stream)))
        yield from _rows_by_format(stream, options, log, stack)


def _rows_by_format(stream: IO[bytes], options: Options, log: Log, stack: ExitStack) -> Iterator[Rows]:
    start = _start(stream)
    if start == _PARQUET:
        is_random_access = stream.seekable() and not isinstance(stream, gzip.GzipFile)
        return parquet_rows(stream if is_random_access else stack.enter_context(_spool(stream)))
    if start in (ZIP, COMPOUND):
        return sheet_rows(stream, options, log)
    chunks = utf8_chunks(stream, options.encoding, log)
    first = next(chunks, b"")
    suffix = split_name(log.path)[1]
    is_json = "json" in suffix if suffix in RECORD_SUFFIXES else first.lstrip().startswith((b"{", b"["))
    chunks = chain([first], chunks)
    return json_rows(chunks, options, log) if is_json else csv_rows(chunks, options, log)


def _spool(stream: IO[bytes]) -> IO[bytes]:
    """A copy that can be read out of order. Closing it deletes it."""
    copy = tempfile.TemporaryFile()  # noqa: SIM115
    shutil.copyfileobj(stream, copy)
    copy.seek(0)
    return copy


def _start(stream: IO[bytes]) -> bytes:
    return bytes(stream.peek(4)[:4])  # type: ignore[attr-defined]
