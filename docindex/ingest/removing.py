"""Removing documents by name, by source, or because `sync` found them gone."""

import shlex
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from docindex.documents import Origin, Report
from docindex.engine.access import Access
from docindex.engine.names import Name, documents_named, find_document, find_documents
from docindex.engine.snapshot import Snapshot
from docindex.engine.transaction import Transaction
from docindex.errors import InputError
from docindex.formats.values import escape
from docindex.ingest.guards import Confirm, is_most, loss, require
from docindex.ingest.holdings import Holdings
from docindex.ingest.own_queries import forget_own_query
from docindex.search.filters import source_id
from docindex.store import documents, origins, sources
from docindex.store.documents import DocumentRow

_MOST_EXAMPLES = 5


def remove(
    access: Access,
    ids: Iterable[Name] | Name | None,
    source: str | None,
    dry_run: bool,
    confirm: Confirm,
    missing_ok: bool,
) -> Report:
    """Remove the named documents in one commit, or none if any name is unknown or ambiguous; or a whole source."""
    if ids is None:
        if source is None:
            raise InputError("Name the documents or the source to remove.")
        return _remove_source(access, source, dry_run, confirm, missing_ok)
    rows = defaultdict[str, dict[str, DocumentRow]](dict)
    with access.reading() as snapshot:
        for row in _find(snapshot, ids, source, missing_ok):
            rows[row.source][row.id] = row
        sizes = snapshot.source_sizes() if any(len(own) > 1 for own in rows.values()) else {}
        notes = [note for own in rows.values() for note in _how_they_return(snapshot, list(own.values()))]
    report = Report(removed=sum(map(len, rows.values())), sources=sorted(rows), notes=notes)
    if dry_run or not rows:
        return report
    for name, own in rows.items():
        _guard(confirm, len(own), sizes.get(name, 0), name)
    with access.writing() as transaction:
        found = {sources.find_source(transaction.session, name): list(own) for name, own in rows.items()}
        report.removed = sum(_delete(transaction, id_, own) for id_, own in found.items() if id_ is not None)
    return report


def remove_if_still_held(transaction: Transaction, source: str, ids: Collection[str], before: Holdings) -> int:
    """Remove these documents, but for those that another writer has read from another file since `before`."""
    if (id_ := sources.find_source(transaction.session, source)) is None:
        return 0
    now = Holdings.read(transaction.session, id_, list(ids))
    leaving = [
        one
        for one, name in now.origin_names.items()
        if name == before.origin_names[one] and not _was_read_again(now, before, one)
    ]
    if not leaving:
        return 0
    count = _delete(transaction, id_, leaving)
    left = {now.origin_names[one] for one in leaving}
    if several := [
        name for name, origin in before.origins.items() if name in left and origin.kind in ("parts", "unknown")
    ]:
        in_use = origins.origins_in_use(transaction.session, id_)
        origins.delete_origins(transaction.session, id_, [name for name in several if name not in in_use])
    return count


def _was_read_again(now: Holdings, before: Holdings, id_: str) -> bool:
    file = now.origins.get(id_)
    return file is not None and file.kind == "file" and file != before.origins.get(id_)


def _delete(transaction: Transaction, source: int, ids: list[str]) -> int:
    numbers = documents.numbers_of(transaction.session, source, ids)
    origins.forget_documents(transaction.session, source, ids)
    transaction.remove(numbers)
    return len(numbers)


def _find(snapshot: Snapshot, ids: Iterable[Name] | Name, source: str | None, missing_ok: bool) -> list[DocumentRow]:
    names: list[Name] = [ids] if isinstance(ids, str) else list(ids)
    has_pairs = any(isinstance(name, tuple) for name in names)
    if source is not None:
        if has_pairs:
            raise InputError("Give either pairs of source and id, or ids and a source.")
        names = [(source, str(name)) for name in names]
    elif isinstance(ids, tuple) and len(ids) == 2 and not has_pairs:
        first, second = map(str, ids)
        if not missing_ok or documents_named(snapshot, (first, second)):
            return find_documents(snapshot, (first, second))
        if first in snapshot.source_names().values() or not documents_named(snapshot, first):
            return []  # A pair that is gone. Its id may be that of another source's document, which must stay.
    return [find_document(snapshot, name) for name in names if not missing_ok or documents_named(snapshot, name)]


def _how_they_return(snapshot: Snapshot, rows: list[DocumentRow]) -> Iterator[str]:
    """Notes on the documents of one source that their files will give again."""
    session, source = snapshot.session, rows[0].source
    names = {row.origin for row in rows if row.origin} - origins.BUILT_IN.keys()
    found = origins.read_origins(session, rows[0].source_id, names).values() if names else []
    if files := sorted(_path_of(origin) for origin in found if origin.kind == "file"):
        stored = sources.read_sources(session)[source]
        patterns = [*stored.options.get("exclude", ()), *map(_as_pattern, files[:_MOST_EXAMPLES])]
        options = " ".join(f"--exclude {shlex.quote(pattern)}" for pattern in patterns)
        folder, more = shlex.quote((stored.place or {}).get("path", "FOLDER")), " …" * (len(files) > _MOST_EXAMPLES)
        what = f"{files[0]} will return" if len(files) == 1 else f"{len(files):,} files will return"
        way_out = f"delete the file, or exclude it: docindex sync {folder} --source {shlex.quote(source)} {options}"
        yield escape(f"{what} at the next sync. To keep one out, {way_out}{more}")
    if tables := sorted(origin.path or origin.name for origin in found if origin.kind in ("records", "parts")):
        named = ", ".join(tables[:_MOST_EXAMPLES]) + " …" * (len(tables) > _MOST_EXAMPLES)
        yield f"A record will return when its file is read again. To exclude it, delete it from {named}"
    if any(origin.kind == "query" for origin in found):
        yield "A row will return at the next sync. To keep it out, delete it from its table, or change the query"


def _path_of(origin: Origin) -> str:
    """The path by which a pattern knows a file, or a member."""
    return origin.name.replace("#", "/") if origin.is_member else origin.file


def _as_pattern(path: str) -> str:
    """The .gitignore pattern for this one path."""
    return "/" + "".join(f"\\{character}" if character in "*?[\\ " else character for character in path)


def _remove_source(access: Access, source: str, dry_run: bool, confirm: Confirm, missing_ok: bool) -> Report:
    """Remove its documents, and what is remembered of it."""
    with access.reading() as snapshot:
        if missing_ok and source not in snapshot.source_names().values():
            return Report()
        source_id(snapshot, source)  # Raises if there is no such source.
        report = Report(removed=snapshot.source_sizes()[source], sources=[source])
    if dry_run:
        return report
    _guard(confirm, report.removed, report.removed, source)
    with access.writing() as transaction:
        id_ = source_id(transaction.snapshot(), source)
        numbers = documents.numbers_of(transaction.session, id_)
        if len(numbers) > report.removed:  # What came meanwhile was not in the question.
            _guard(confirm is True, len(numbers), len(numbers), source)
        sources.delete_source(transaction.session, id_)
        origins.forget_source(transaction.session, id_)
        transaction.remove(numbers)
    forget_own_query(access.database, source)
    report.removed = len(numbers)
    return report


def _guard(confirm: Confirm, losing: int, total: int, source: str) -> None:
    if is_most(losing, total):
        require(confirm, loss("remove", losing, total, source))
