"""The lines that `export` writes and `add` restores."""

from collections.abc import Iterator

import msgspec

from docindex.documents import Batch, Document
from docindex.errors import InputError
from docindex.sources.objects import clean_document, gather
from docindex.sources.rows import Log, Record, Rows

MARK, VERSION = "docindex_export", 1

_encode = msgspec.json.Encoder().encode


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


def is_export(rows: Rows) -> bool:
    return MARK in rows.records[0]


def restore(rows: Rows, max_size: int, log: Log) -> Iterator[Batch]:
    documents = []
    for record, number in zip(rows.records, rows.numbers, strict=True):
        try:
            documents.append(clean_document(_document(record), max_size))
        except InputError as error:
            log.fail(f"{rows.unit} {number}: {error}")
    return gather(documents)


def _document(record: Record) -> Document:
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
