"""A document's origin as people are shown it."""

import ntpath
import posixpath
from collections import defaultdict
from collections.abc import Collection

from docindex.documents import QUERY, Origin
from docindex.engine.snapshot import Snapshot
from docindex.store.database import Session
from docindex.store.documents import DocumentRow, in_sources
from docindex.store.origins import BUILT_IN, read_origins
from docindex.store.sources import read_sources


def shown_origins(session: Session, rows: list[DocumentRow]) -> list[str | None]:
    """For each row, its file within the source with `#` and its record; or "pipe", "query" or "program"; or None."""
    names = defaultdict[int, set[str]](set)
    for row in rows:
        if row.origin not in (None, *BUILT_IN) and (row.origin != row.id or "#" in row.id):
            names[row.source_id].add(str(row.origin))
    found = {source: read_origins(session, source, own) for source, own in names.items()}
    places = {source.id: source.place or {} for source in read_sources(session).values()} if found else {}
    paths = {
        (source, name): _within(places[source], origin.path)
        for source, own in found.items()
        for name, origin in own.items()
        if origin.path and origin.kind != "file"
    }
    return [_shown(row, found.get(row.source_id, {}), paths.get((row.source_id, row.origin or ""))) for row in rows]


def files_among(snapshot: Snapshot, keys: Collection[tuple[str, str]]) -> set[tuple[str, str]]:
    """Those of these sources and ids that stand for a whole file, whose path is the id."""
    sources, ids = {source for source, _ in keys}, list({id_ for _, id_ in keys})
    source_ids = [id_ for id_, name in snapshot.source_names().items() if name in sources]
    rows = in_sources(snapshot.session, source_ids, ids) if keys else []
    return {(row.source, row.id) for row in rows if row.origin == row.id}.intersection(keys)


def _shown(row: DocumentRow, origins: dict[str, Origin], record_file: str | None) -> str | None:
    if record_file:
        return f"{record_file}#{row.id}"
    if row.origin == QUERY.name:
        return QUERY.kind
    if row.origin in BUILT_IN:
        return BUILT_IN[row.origin].kind
    if (own := origins.get(row.id)) and row.origin == row.id and not own.is_member:
        return own.file  # A Maildir's message has an id that outlasts its file's names.
    is_unknown = row.origin is None or (row.origin in origins and origins[row.origin].kind == "unknown")
    return None if is_unknown else row.id


def _within(place: dict[str, str], path: str) -> str:
    """The path from the source's folder, or from the folder of its record file. It stays absolute if there is none."""
    if not place:
        return path
    paths = posixpath if path.startswith("/") else ntpath  # A teammate on another system may have added it.
    try:
        folder = place["path"] if "paths" in place else paths.dirname(place["path"])
        return str(paths.relpath(path, folder)).replace(paths.sep, "/")
    except ValueError:  # Windows has no path from one drive to another.
        return path
