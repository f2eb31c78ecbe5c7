"""The documents' rows."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import BigInteger, ClauseElement, ColumnElement, Select, Text, bindparam, cast, delete, select

from docindex.documents import Batch
from docindex.outline import encode_outline
from docindex.store import clusters
from docindex.store.database import Session
from docindex.store.paging import pages
from docindex.store.statements import Prepared, listed
from docindex.store.tables import documents, outlines, sources

_column = documents.c
_encode_lines = msgspec.json.Encoder().encode_lines


class DocumentRow(NamedTuple):
    number: int
    source_id: int
    source: str
    id: str
    origin: str | None
    """The name of its origin, or None if that is unknown."""
    title: str | None
    link: str | None
    fields: str
    """As JSON."""
    text: str = ""
    """Empty if it was not read."""
    outline: str | None = None
    """As JSON, if it has one. It is read with the text."""


class IndexedParts(NamedTuple):
    """What a document's postings are made from. An upgrade reads these before it alters the table."""

    number: int
    source_id: int
    id: str
    title: str | None
    fields: str
    text: str
    outline: str | None


def _rows() -> Select[*tuple[Any, ...]]:
    name = select(sources.c.name).where(sources.c.id == _column.source_id).scalar_subquery()
    details = _column.id, _column.origin, _column.title, _column.link, cast(_column.fields, Text)
    return select(_column.number, _column.source_id, name, *details)


def _outline() -> ColumnElement[str]:
    return select(cast(outlines.c.outline, Text)).where(outlines.c.document_number == _column.number).scalar_subquery()


def _has_number() -> ColumnElement[bool]:
    return _column.number.in_(listed("numbers", BigInteger))


def _has_id() -> ColumnElement[bool]:
    return (_column.source_id == bindparam("source")) & _column.id.in_(listed("ids", Text))


_select_by_number = Prepared(lambda: _rows().where(_has_number()))
_select_by_number_with_text = Prepared(lambda: _rows().add_columns(_column.text, _outline()).where(_has_number()))
_select_by_id = Prepared(lambda: _rows().add_columns(_column.text, _outline()).where(_has_id()))
_select_numbers = Prepared(lambda: select(_column.number).where(_has_id()))
_select_numbers_by_id = Prepared(lambda: select(_column.id, _column.number).where(_has_id()))
_select_any = Prepared(lambda: select(select(_column.id).where(_column.source_id == bindparam("source")).exists()))
_select_all_origins = Prepared(
    lambda: select(_column.id, _column.origin).where(_column.source_id == bindparam("source"))
)
_delete = Prepared(lambda: delete(documents).where(_has_number()))
_delete_outlines = Prepared(
    lambda: delete(outlines).where(outlines.c.document_number.in_(listed("numbers", BigInteger)))
)


@Prepared
def _select_in_sources() -> ClauseElement:
    return _rows().where(_column.source_id.in_(listed("sources", BigInteger)), _column.id.in_(listed("ids", Text)))


def by_number(session: Session, numbers: list[int], text: bool = False) -> dict[int, DocumentRow]:
    rows = session.run(_select_by_number_with_text if text else _select_by_number, numbers=numbers)
    return {row[0]: DocumentRow(*row) for row in rows}


def texts_of(session: Session, numbers: list[int]) -> list[tuple[int, str | None, str]]:
    """Each document's number, title and text. An upgrade can read these before it alters the table."""
    rows = session.run(select(_column.number, _column.title, _column.text).where(_has_number()), numbers=numbers)
    return [(number, title, text) for number, title, text in rows]


def by_id(session: Session, source: int, ids: list[str]) -> dict[str, DocumentRow]:
    """The documents of a source that have these ids, with their text."""
    return {row[3]: DocumentRow(*row) for row in session.run(_select_by_id, source=source, ids=ids)}


def in_sources(session: Session, source_ids: list[int], ids: list[str]) -> list[DocumentRow]:
    """The documents that have any of the ids in any of the sources, without their text."""
    return [DocumentRow(*row) for row in session.run(_select_in_sources, sources=source_ids, ids=ids)]


def indexed_parts(session: Session, after: int = 0) -> Iterator[list[IndexedParts]]:
    """Read the documents with a number above `after`, in order, a few megabytes at a time."""
    parts = _column.number, _column.source_id, _column.id, _column.title, cast(_column.fields, Text), _column.text
    for rows in pages(session, select(*parts, _outline()), [_column.number], (after,)):
        yield list(map(IndexedParts._make, rows))


def origin_names(session: Session, source: int, ids: list[str] | None = None) -> dict[str, str | None]:
    """The name of the origin of each of these distinct ids that the source has, or of all its ids."""
    if ids is None:
        return dict(session.run(_select_all_origins, source=source))
    return dict(session.run(select(_column.id, _column.origin).where(_has_id()), source=source, ids=ids))


def has_documents(session: Session, source: int) -> bool:
    return bool(session.run(_select_any, source=source)[0][0])


def numbers_of(session: Session, source: int, ids: list[str] | None = None) -> list[int]:
    """The number of each of these distinct ids that the source has, or of all its documents."""
    if ids is None:
        return [number for (number,) in session.run(select(_column.number).where(_column.source_id == source))]
    return [number for (number,) in session.run(_select_numbers, source=source, ids=ids)]


def numbers_by_id(session: Session, source: int, ids: list[str]) -> dict[str, int]:
    return dict(session.run(_select_numbers_by_id, source=source, ids=ids))


def insert_documents(session: Session, numbers: Sequence[int], source: int, batch: Batch) -> None:
    fields = _encode_lines(batch.fields).decode().split("\n")[:-1]
    names = [origin and origin.name for origin in batch.origins]
    columns: dict[str, Sequence[Any]] = {"number": numbers, "source_id": [source] * len(batch), "id": batch.ids}
    columns |= {"origin": names, "title": batch.titles, "link": batch.links}
    session.insert(documents, columns | {"fields": fields, "text": batch.texts})
    if any(batch.outlines):
        outlined = {number: encode_outline(own) for number, own in zip(numbers, batch.outlines, strict=True) if own}
        session.insert(outlines, {"document_number": list(outlined), "outline": list(outlined.values())})


def delete_documents(session: Session, numbers: list[int]) -> None:
    """Delete the documents' rows, and their assignments to clusters."""
    _delete_rows(session, numbers)
    for clustering in clusters.read_clusterings(session):
        clusters.delete_members(session, clustering.id, numbers)


def delete_replaced(session: Session, successors: dict[int, int]) -> clusters.Placements:
    """Like `delete_documents`, given the new number for each old one. Returns the clusters that they were in."""
    _delete_rows(session, list(successors))
    return clusters.take_placements(session, successors)


def _delete_rows(session: Session, numbers: list[int]) -> None:
    session.run(_delete, numbers=numbers)
    session.run(_delete_outlines, numbers=numbers)
