"""Where documents came from, and what an origin last gave for a document that another has taken over."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, get_args

from sqlalchemy import BigInteger, ColumnElement, Select, Table, Text, bindparam, delete, select, update

from docindex.documents import PIPE, PROGRAM, Origin, OriginKind
from docindex.store.database import Session
from docindex.store.sources import find_source
from docindex.store.statements import Prepared, listed
from docindex.store.tables import documents, origins, superseded

BUILT_IN = {origin.name: origin for origin in (PIPE, PROGRAM)}
"""The origins that every source has, and that need no row."""


class Version(NamedTuple):
    """Hashes of a document as an origin gave it."""

    text_digest: int
    """Of its title and text."""
    fields_digest: int


@dataclass
class OriginChanges:
    """Changes that touch no posting, gathered without the write lock to go into the next commit."""

    origins: dict[str, dict[str, Origin]] = field(default_factory=dict)
    """By source and name."""
    versions: dict[tuple[str, str], dict[str, Version]] = field(default_factory=dict)
    """By source and origin, and then by id."""
    claims: dict[int, str] = field(default_factory=dict)
    """The new origin of each document that is otherwise unchanged, by number."""

    def __bool__(self) -> bool:
        return bool(self.origins or self.versions or self.claims)

    def save(self, source: str, origin: Origin | None) -> None:
        if origin and origin.name not in BUILT_IN:
            self.origins.setdefault(source, {})[origin.name] = origin

    def remember(self, source: str, origin: str, id_: str, version: Version) -> None:
        self.versions.setdefault((source, origin), {})[id_] = version

    def write(self, session: Session) -> None:
        """Store and clear the changes. Those to a source that does not exist yet wait for a later call."""
        for source in list(self.origins):
            if (source_id := find_source(session, source)) is not None:
                _save_origins(session, source_id, self.origins.pop(source).values())
        for source, origin in list(self.versions):
            if (source_id := find_source(session, source)) is not None:
                _save_versions(session, source_id, origin, self.versions.pop((source, origin)))
        numbers: dict[str, list[int]] = {}
        for number, origin in self.claims.items():
            numbers.setdefault(origin, []).append(number)
        for origin, own in numbers.items():
            claim = update(documents).values(origin=origin)
            session.run(claim.where(documents.c.number.in_(listed("numbers", BigInteger))), numbers=own)
        self.claims.clear()


def _select_origins() -> Select[*tuple[Any, ...]]:
    return select(*(origins.c[name] for name in Origin._fields)).where(origins.c.source_id == bindparam("source"))


_select_by_name = Prepared(lambda: _select_origins().where(_is_named()))
_select_by_kind = Prepared(lambda: _select_origins().where(origins.c.kind.in_(listed("kinds", Text))))


def read_origins(
    session: Session, source: int, names: Collection[str] | None = None, kinds: Collection[OriginKind] = ()
) -> dict[str, Origin]:
    """A source's origins by name: all, or those with these names or of these kinds."""
    if names is not None:
        found = session.run(_select_by_name, source=source, names=list(names))
    else:
        found = session.run(_select_by_kind, source=source, kinds=list(kinds or get_args(OriginKind)))
    return {row[0]: Origin._make(row) for row in found}


def delete_origins(session: Session, source: int, names: Sequence[str]) -> None:
    session.run(delete(origins).where(origins.c.source_id == source, _is_named()), names=list(names))


def update_files(session: Session, source: str, kept: Collection[Origin], forgotten: Sequence[str]) -> None:
    """Store and delete origins of containers and skipped files. One that has gained text meanwhile is not deleted."""
    if (source_id := find_source(session, source)) is None:
        return
    if forgotten:
        has_no_text = (origins.c.kind == "container") | origins.c.reason.is_not(None)
        session.run(delete(origins).where(_of(origins, source_id), _is_named(), has_no_text), names=list(forgotten))
    if kept:
        _save_origins(session, source_id, {origin.name: origin for origin in kept}.values())


def origins_in_use(session: Session, source: int) -> set[str | None]:
    """The names of the origins that the source's documents belong to."""
    return {name for (name,) in session.run(select(documents.c.origin).where(_of(documents, source)).distinct())}


def read_versions(session: Session, source: int, ids: list[str]) -> dict[tuple[str, str], Version]:
    """What origins last gave for these ids before another took them over, by origin and id."""
    columns = superseded.c.origin, superseded.c.id, superseded.c.text_digest, superseded.c.fields_digest
    rows = session.run(select(*columns).where(_has_id(source)), ids=ids)
    return {(origin, id_): Version(text, fields) for origin, id_, text, fields in rows}


def forget_documents(session: Session, source: int, ids: list[str]) -> None:
    """Delete what is remembered of removed documents: their versions, and the origins of those that were files."""
    session.run(delete(superseded).where(_has_id(source)), ids=ids)
    session.run(delete(origins).where(_of(origins, source), _is_named(), origins.c.kind == "file"), names=ids)


def forget_source(session: Session, source: int) -> None:
    for table in origins, superseded:
        session.run(delete(table).where(_of(table, source)))


def _save_origins(session: Session, source: int, given: Collection[Origin]) -> None:
    delete_origins(session, source, [origin.name for origin in given])
    columns = dict(zip(Origin._fields, zip(*given, strict=True), strict=True))
    session.insert(origins, {"source_id": [source] * len(given), **columns})


def _save_versions(session: Session, source: int, origin: str, versions: dict[str, Version]) -> None:
    ids = list(versions)
    session.run(delete(superseded).where(_has_id(source), superseded.c.origin == origin), ids=ids)
    digests = dict(zip(Version._fields, zip(*versions.values(), strict=True), strict=True))
    session.insert(superseded, {"source_id": [source] * len(ids), "id": ids, "origin": [origin] * len(ids), **digests})


def _of(table: Table, source: int) -> ColumnElement[bool]:
    return table.c.source_id == source


def _is_named() -> ColumnElement[bool]:
    return origins.c.name.in_(listed("names", Text))


def _has_id(source: int) -> ColumnElement[bool]:
    return _of(superseded, source) & superseded.c.id.in_(listed("ids", Text))
