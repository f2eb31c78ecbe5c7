"""The documents' rows."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import BigInteger, ClauseElement, Select, Text, bindparam, delete, select, update

from docindex.documents import Batch
from docindex.store.paging import pages
from docindex.store.session import Session
from docindex.store.statements import listed
from docindex.store.tables import cluster_assignments, clusterings, documents, sources


class DocumentRow(NamedTuple):
    number: int
    source_id: int
    source: str
    id: str
    digest: str | None
    title: str | None
    link: str | None
    fields: str
    """As JSON."""
    text: str = ""
    """Empty if it was not read."""


def _select() -> Select[*tuple[Any, ...]]:
    number, source_id, *others, _ = documents.c
    name = select(sources.c.name).where(sources.c.id == source_id).scalar_subquery()
    return select(number, source_id, name, *others)


def _select_numbers() -> Select[*tuple[Any, ...]]:
    return _select().where(documents.c.number.in_(listed("numbers", BigInteger)))


def _select_numbers_with_text() -> ClauseElement:
    return _select_numbers().add_columns(documents.c.text)


def _select_ids_with_text() -> ClauseElement:
    wanted = documents.c.source_id == bindparam("source"), documents.c.id.in_(listed("ids", Text))
    return _select().add_columns(documents.c.text).where(*wanted)


def _select_named() -> ClauseElement:
    wanted = documents.c.source_id.in_(listed("sources", BigInteger)), documents.c.id.in_(listed("ids", Text))
    return _select().where(*wanted)


def _select_after() -> ClauseElement:
    later = documents.c.number > bindparam("after")
    return _select().add_columns(documents.c.text).where(later).order_by(documents.c.number).limit(bindparam("limit"))


def _select_digests() -> Select[*tuple[Any, ...]]:
    return select(documents.c.id, documents.c.digest).where(documents.c.source_id == bindparam("source"))


def _select_digests_of_ids() -> ClauseElement:
    return _select_digests().where(documents.c.id.in_(listed("ids", Text)))


def _select_any() -> ClauseElement:
    return select(select(documents.c.id).where(documents.c.source_id == bindparam("source")).exists())


def _select_numbers_of_ids() -> ClauseElement:
    wanted = documents.c.source_id == bindparam("source"), documents.c.id.in_(listed("ids", Text))
    return select(documents.c.number).where(*wanted)


def _select_numbers_of_source() -> ClauseElement:
    return select(documents.c.number).where(documents.c.source_id == bindparam("source"))


def _select_clusterings() -> ClauseElement:
    return select(clusterings.c.id)


def _update_digest() -> ClauseElement:
    return update(documents).values(digest=bindparam("new_digest")).where(documents.c.number == bindparam("document"))


def _delete() -> ClauseElement:
    return delete(documents).where(documents.c.number.in_(listed("numbers", BigInteger)))


def _delete_assignments() -> ClauseElement:
    return delete(cluster_assignments).where(
        cluster_assignments.c.clustering_id == bindparam("clustering"),
        cluster_assignments.c.document_number.in_(listed("numbers", BigInteger)),
    )


def by_number(session: Session, numbers: list[int], text: bool = False) -> dict[int, DocumentRow]:
    rows = session.run(_select_numbers_with_text if text else _select_numbers, numbers=numbers)
    return {row[0]: DocumentRow(*row) for row in rows}


def by_id(session: Session, source: int, ids: list[str]) -> dict[str, DocumentRow]:
    """With their text."""
    return {row[3]: DocumentRow(*row) for row in session.run(_select_ids_with_text, source=source, ids=ids)}


def in_sources(session: Session, source_ids: list[int], ids: list[str]) -> list[DocumentRow]:
    return [DocumentRow(*row) for row in session.run(_select_named, sources=source_ids, ids=ids)]


def all_rows(session: Session) -> Iterator[list[DocumentRow]]:
    """Every document with its text, in order, a few megabytes at a time."""
    for rows in pages(lambda last, limit: session.run(_select_after, after=last[0] if last else 0, limit=limit)):
        yield list(map(DocumentRow._make, rows))


def digests_of(session: Session, source: int, ids: list[str] | None = None) -> dict[str, str | None]:
    """Those of these distinct ids that the source has, or all its ids, each with its digest."""
    if ids is None:
        return dict(session.run(_select_digests, source=source))
    return dict(session.run(_select_digests_of_ids, source=source, ids=ids))


def has_documents(session: Session, source: int) -> bool:
    return bool(session.run(_select_any, source=source)[0][0])


def numbers_of(session: Session, source: int, ids: list[str] | None = None) -> list[int]:
    """Of those of these distinct ids that the source has, or of all its documents."""
    if ids is None:
        return [number for (number,) in session.run(_select_numbers_of_source, source=source)]
    return [number for (number,) in session.run(_select_numbers_of_ids, source=source, ids=ids)]


def set_digest(session: Session, number: int, digest: str | None) -> None:
    session.run(_update_digest, document=number, new_digest=digest)


def insert_documents(session: Session, numbers: Sequence[int], source: int, batch: Batch, fields: list[str]) -> None:
    columns: dict[str, Sequence[Any]] = {"number": numbers, "source_id": [source] * len(batch), "id": batch.ids}
    columns |= {"digest": batch.digests, "title": batch.titles, "link": batch.links}
    session.insert(documents, columns | {"fields": fields, "text": batch.texts})


def delete_documents(session: Session, numbers: list[int]) -> None:
    """They leave their clusters too."""
    session.run(_delete, numbers=numbers)
    for (clustering,) in session.run(_select_clusterings):
        session.run(_delete_assignments, clustering=clustering, numbers=numbers)
