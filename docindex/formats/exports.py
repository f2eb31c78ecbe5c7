"""The lines that `export` writes and `add` restores."""

import gzip
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import reduce
from operator import and_
from pathlib import Path
from typing import IO, Any, cast

import msgspec

from docindex.documents import Batch, Document
from docindex.errors import InputError

MARK, VERSION = "docindex_export", 1

_START = re.compile(rb'[\s\x80-\xff]*\{\s*"%b"' % MARK.encode())
_encode = msgspec.json.Encoder().encode


class Restored(Batch):
    """Documents from an export, which keep the source they had."""


def export_line(document: Document) -> bytes:
    record = {
        MARK: VERSION,
        "source": document.source,
        "id": document.id,
        "title": document.title,
        "text": document.text,
        "link": document.link,
        "fields": document.fields,
    }
    return _encode(record) + b"\n"


def is_export_file(path: str) -> bool:
    """Whether the file starts as an export does, also when PowerShell has saved it as UTF-16."""
    with suppress(OSError, EOFError, zlib.error), (gzip.open if path.endswith(".gz") else open)(path, "rb") as file:
        return bool(_START.match(file.read(100).replace(b"\0", b"")))
    return False


@contextmanager
def replacing(file: str | os.PathLike[str] | IO[bytes], index_path: str | None) -> Iterator[IO[bytes]]:
    """A stream to write to. A file that exists is replaced only once all is written."""
    if not isinstance(file, str | os.PathLike):
        yield file
        return
    path = Path(file).resolve()
    if str(path) == index_path:
        raise InputError(f"{file} is the index itself. Export to another file.")
    if path.suffix.lower() in (".csv", ".tsv", ".xlsx", ".parquet"):
        raise InputError(f"An export is JSONL, so end {file} in .jsonl. For a table: docindex list --full -o FILE.csv")
    if path.suffix.lower() in (".db", ".sqlite", ".sqlite3"):
        raise InputError(f"An export is JSONL, so end {file} in .jsonl. For a database: docindex copy {file}")
    partial = path if path.exists() and not path.is_file() else path.with_name(f".{path.name}.{os.getpid()}")
    try:
        if partial != path:
            partial.touch(_most_private_mode(path, index_path))
        with gzip.open(partial, "wb", 4) if path.suffix == ".gz" else open(partial, "wb") as stream:
            yield cast(IO[bytes], stream)
        partial.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {file}: {error.strerror}.") from None
    finally:
        if partial != path:
            partial.unlink(missing_ok=True)


def _most_private_mode(*paths: Path | str | None) -> int:
    """An export is no more open to others than its index, or than the file that it replaces."""
    return reduce(and_, [os.stat(path).st_mode for path in paths if path and os.path.exists(path)], 0o666) | 0o600


def exported_document(record: dict[str, Any]) -> Document:
    """The document that `export_line` wrote."""
    if record.get(MARK) != VERSION:
        raise InputError("it was exported by a newer docindex" if MARK in record else "it is not an exported document")
    if missing := [name for name in ("source", "id", "text") if name not in record]:
        raise InputError(f"it has no {missing[0]}")
    return Document(
        record["id"],
        record["text"],
        record.get("title"),
        record.get("fields", {}),
        record["source"],
        record.get("link"),
    )
