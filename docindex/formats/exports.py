"""The lines that `export` writes and `add` restores."""

import gzip
import re
import zlib
from contextlib import suppress
from typing import Any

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
    return _encode(record | {"outline": document.outline} if document.outline else record) + b"\n"


def is_export_file(path: str) -> bool:
    """Whether the file starts as an export does, also when PowerShell has saved it as UTF-16."""
    with suppress(OSError, EOFError, zlib.error), (gzip.open if path.endswith(".gz") else open)(path, "rb") as file:
        return bool(_START.match(file.read(100).replace(b"\0", b"")))
    return False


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
        record.get("outline"),
    )
