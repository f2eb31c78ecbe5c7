"""The sources, with where each is read from and how."""

from typing import Any, NamedTuple

import msgspec
from sqlalchemy import ClauseElement, bindparam, delete, func, select, update

from docindex.store.session import Session
from docindex.store.tables import sources


class StoredSource(NamedTuple):
    id: int
    name: str
    place: dict[str, Any] | None
    options: dict[str, Any]


def _select_all() -> ClauseElement:
    return select(sources).order_by(sources.c.name)


def _select_names() -> ClauseElement:
    return select(sources.c.id, sources.c.name)


def _select_id() -> ClauseElement:
    return select(sources.c.id).where(sources.c.name == bindparam("name"))


def _select_last_id() -> ClauseElement:
    return select(func.max(sources.c.id))


def _update() -> ClauseElement:
    source = update(sources).where(sources.c.id == bindparam("source"))
    return source.values(place=bindparam("new_place"), options=bindparam("new_options"))


def _delete() -> ClauseElement:
    return delete(sources).where(sources.c.id == bindparam("source"))


def read_sources(session: Session) -> dict[str, StoredSource]:
    """By name, in order."""
    return {
        name: StoredSource(id_, name, place and msgspec.json.decode(place), msgspec.json.decode(options))
        for id_, name, place, options in session.run(_select_all)
    }


def source_names(session: Session) -> dict[int, str]:
    return dict(session.run(_select_names))


def find_source(session: Session, name: str) -> int | None:
    rows = session.run(_select_id, name=name)
    return rows[0][0] if rows else None


def ensure_source(session: Session, name: str) -> int:
    """The source's id. A new one has no place and no options."""
    id_ = find_source(session, name)
    if id_ is None:
        id_ = (session.run(_select_last_id)[0][0] or 0) + 1
        session.insert(sources, {"id": [id_], "name": [name], "options": ["{}"]})
    return id_


def save_source(session: Session, name: str, place: dict[str, Any] | None, options: dict[str, Any]) -> None:
    new_place = None if place is None else msgspec.json.encode(place).decode()
    new_options = msgspec.json.encode(options).decode()
    session.run(_update, source=ensure_source(session, name), new_place=new_place, new_options=new_options)


def delete_source(session: Session, id_: int) -> None:
    session.run(_delete, source=id_)
