"""`export`: stored documents as the lines that `add` restores."""

import gzip
import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import IO

import msgspec
import numpy as np

from docindex.arrays import Mask
from docindex.documents import Document
from docindex.engine.snapshot import Snapshot
from docindex.errors import InputError
from docindex.formats.exports import export_line
from docindex.ingest.output import FileName, OutputFile
from docindex.outline import decode_outline


def export(snapshot: Snapshot, chosen: Mask, file: FileName | IO[bytes]) -> int:
    """Write the documents in the chosen slots, and return their number."""
    slots, decode = np.flatnonzero(chosen), msgspec.json.decode
    with _stream_for(snapshot, file, len(slots)) as stream:
        for rows in snapshot.row_batches(slots, text=True):
            documents = (
                Document(
                    row.id, row.text, row.title, decode(row.fields), row.source, row.link, decode_outline(row.outline)
                )
                for row in rows
            )
            stream.write(b"".join(map(export_line, documents)))
    return len(slots)


@contextmanager
def _stream_for(snapshot: Snapshot, file: FileName | IO[bytes], count: int) -> Iterator[IO[bytes] | gzip.GzipFile]:
    if not isinstance(file, str | os.PathLike):
        yield file
        return
    path = os.path.realpath(file)
    suffix = os.path.splitext(path)[1].lower()
    if suffix in (".csv", ".tsv", ".xlsx", ".parquet"):
        raise InputError(f"An export is JSONL, so end {file} in .jsonl. For a table: docindex list --full -o FILE.csv")
    if suffix in (".db", ".sqlite", ".sqlite3") and path != snapshot.session.database.path:
        raise InputError(f"An export is JSONL, so end {file} in .jsonl. For a database: docindex copy {file}")
    output = OutputFile(snapshot, file)
    if not count and output.has_content():
        raise InputError(f"There is no document to export, so {file} is kept. Check the filters and the index.")
    with output.writing() as raw, gzip.GzipFile(file, "wb", 4, raw) if suffix == ".gz" else nullcontext(raw) as stream:
        yield stream
