"""Between slots and the names that people know documents by."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from docindex.arrays import Ints
from docindex.engine.lookalikes import ending_with, most_alike
from docindex.engine.snapshot import Snapshot
from docindex.errors import NotFoundError
from docindex.formats.limits import MAX_ID_BYTES
from docindex.formats.values import escape
from docindex.segments.columns import Column
from docindex.store import documents
from docindex.store.documents import DocumentRow

_MAX_LISTED = 5
_MAX_NEAR = 3
_CANDIDATES = 2_000
"""How many ids are compared with a name letter by letter."""

Name = str | tuple[str, str]
"""An id, a path that ends in `source/id`, or a source and an id."""


class _Keys(NamedTuple):
    id_bytes: bytes
    id_starts: Ints
    id_ends: Ints
    source_ids: Ints
    source_names: dict[int, str]


def ids_and_sources(snapshot: Snapshot, slots: list[int]) -> tuple[list[str], list[str]]:
    """Of the documents in these live slots, without reading their rows."""
    if not slots:
        return [], []
    data, starts, ends, sources, names = snapshot.view.known.get(_Keys) or snapshot.remember(
        _Keys, lambda: _load(snapshot)
    )
    wanted = np.array(slots)
    ids = [data[start:end].decode() for start, end in zip(starts[wanted].tolist(), ends[wanted].tolist(), strict=True)]
    return ids, [names[source] for source in sources[wanted].tolist()]


def keys_of(snapshot: Snapshot, slots: list[int]) -> list[tuple[str, str]]:
    """The same as pairs of a source and an id."""
    ids, sources = ids_and_sources(snapshot, slots)
    return list(zip(sources, ids, strict=True))


def _load(snapshot: Snapshot) -> _Keys:
    data = b"".join([part.data for part in snapshot.segment_columns(Column.ID_BYTES)])
    bounds = np.zeros(snapshot.layout.slots + 1, np.min_scalar_type(len(data)))
    np.cumsum(snapshot.column(Column.ID_LENGTHS), dtype=bounds.dtype, out=bounds[1:])
    return _Keys(data, bounds[:-1], bounds[1:], snapshot.source_ids(), defaultdict(str, snapshot.source_names()))


def find_document(snapshot: Snapshot, given: Name) -> DocumentRow:
    """The one document with that name."""
    source, name = given if isinstance(given, tuple) else (None, given)
    name = escape(str(name))[: 4 * MAX_ID_BYTES]
    path = name.replace("\\", "/")
    tails = [path[place + 1 :] for place, character in enumerate(path) if character == "/"]
    rows = documents.in_sources(snapshot.session, list(snapshot.source_names()), list({name, path, *tails}))
    if source is not None:
        found = [row for row in rows if (row.source, row.id) == (source, name)]
    else:
        # The full name comes first, so that every document has a name which no other answers to.
        found = (
            [row for row in rows if f"{row.source}/{row.id}" == name]
            or [row for row in rows if row.id == name]
            or [row for row in rows if row.id == path or f"/{path}".endswith(f"/{row.source}/{row.id}")]
        )
    if len(found) > 1:
        listed = ", ".join(sorted(f"{row.source}/{row.id}" for row in found)[: 4 * _MAX_LISTED])
        raise NotFoundError(f'{len(found)} documents are named "{name}". Choose one: {listed}.')
    if not found:
        raise NotFoundError(f'There is no document "{name}".{_nearest(snapshot, name)}')
    return found[0]


def _nearest(snapshot: Snapshot, name: str) -> str:
    from rapidfuzz import fuzz, process

    if (source := name.rstrip("/")) in snapshot.source_names().values():
        return f' It is a source: give --source "{source}".'
    if not (keys := keys_of(snapshot, ending_with(snapshot, f"/{name}")[:_MAX_LISTED].tolist())):
        alike = keys_of(snapshot, most_alike(snapshot, name, _CANDIDATES).tolist())
        near = process.extract(name, [id_ for _, id_ in alike], scorer=fuzz.ratio, limit=_MAX_NEAR, score_cutoff=40)
        keys = [alike[place] for _, _, place in near]
    listed = ", ".join(map("/".join, keys))
    return f" Nearest: {listed}." if listed else " `docindex list` shows them."
