"""The sources, with where each is read from and how."""

from typing import Any, NamedTuple

from sqlalchemy import ClauseElement, bindparam, delete, func, insert, select, update

from docindex.store.database import Session
from docindex.store.statements import Prepared
from docindex.store.tables import sources


class StoredSource(NamedTuple):
    id: int
    name: str
    place: dict[str, Any] | None
    options: dict[str, Any]


@Prepared
def _select_names() -> ClauseElement:
    return select(sources.c.id, sources.c.name)


@Prepared
def _select_id() -> ClauseElement:
    return select(sources.c.id).where(sources.c.name == bindparam("name"))


def read_sources(session: Session) -> dict[str, StoredSource]:
    """By name, in order."""
    return {row[1]: StoredSource._make(row) for row in session.run(select(sources).order_by(sources.c.name))}


def source_names(session: Session) -> dict[int, str]:
    return dict(session.run(_select_names))


def find_source(session: Session, name: str) -> int | None:
    rows = session.run(_select_id, name=name)
    return rows[0][0] if rows else None


def ensure_source(session: Session, name: str) -> int:
    """The source's id. A new one has no place and no options."""
    id_ = find_source(session, name)
    if id_ is None:
        id_ = (session.run(select(func.max(sources.c.id)))[0][0] or 0) + 1
        session.run(insert(sources).values(id=id_, name=name, options={}))
    return id_


def save_source(session: Session, name: str, place: dict[str, Any] | None, options: dict[str, Any]) -> None:
    id_ = ensure_source(session, name)
    session.run(update(sources).where(sources.c.id == id_).values(place=place, options=options))


def delete_source(session: Session, id_: int) -> None:
    session.run(delete(sources).where(sources.c.id == id_))
