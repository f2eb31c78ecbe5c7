"""Between slots and the names that people know documents by."""

from bisect import bisect_right
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from docindex.arrays import starts_of
from docindex.errors import NotFoundError
from docindex.inversion.columns import Column
from docindex.reading.lookalikes import ending_with, most_alike
from docindex.reading.snapshot import Snapshot
from docindex.sources.limits import MAX_ID_BYTES
from docindex.sources.values import escape
from docindex.store import documents
from docindex.store.documents import DocumentRow

_MAX_LISTED = 5
_MAX_NEAR = 3
_CANDIDATES = 2_000
"""How many ids are compared with a name letter by letter."""

Name = str | tuple[str, str]
"""An id, a path that ends in `source/id`, or a source and an id."""


class _Ids(NamedTuple):
    """Of one segment. Memory views give Python integers several times faster than arrays do."""

    data: bytes
    starts: memoryview
    source_ends: list[int]
    """Where each run of documents from one source ends."""
    sources: list[int]


def keys_of(snapshot: Snapshot, slots: list[int]) -> list[tuple[str, str]]:
    """The source and id of the document in each live slot, without reading its row."""
    if not slots:
        return []
    by_segment, names = snapshot.view.known.get(_Ids) or snapshot.remember(_Ids, lambda: _load(snapshot))
    firsts, keys = snapshot.layout.starts, []
    for slot in slots:
        segment = bisect_right(firsts, slot) - 1
        data, starts, source_ends, sources = by_segment[segment]
        place = slot - firsts[segment]
        source = sources[bisect_right(source_ends, place)]
        keys.append((names[source], data[starts[place] : starts[place + 1]].decode()))
    return keys


def _load(snapshot: Snapshot) -> tuple[list[_Ids], dict[int, str]]:
    known, segments = snapshot.view.by_segment, snapshot.layout.segments
    columns = map(snapshot.segment_columns, (Column.ID_BYTES, Column.ID_LENGTHS, Column.SOURCES))
    for segment, data, lengths, runs in zip(segments, *columns, strict=True):
        if (segment.token, _Ids) not in known:
            starts = starts_of(lengths).astype(np.min_scalar_type(len(data))).data
            known[segment.token, _Ids] = _Ids(data.base, starts, np.cumsum(runs[1::2]).tolist(), runs[::2].tolist())
    return [known[segment.token, _Ids] for segment in segments], defaultdict(str, snapshot.source_names())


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
