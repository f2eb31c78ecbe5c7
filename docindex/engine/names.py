"""Between slots and the names that people know documents by."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from itertools import compress
from typing import NamedTuple

import numpy as np

from docindex.arrays import Ints, Mask, starts_of
from docindex.engine.caches import per_commit
from docindex.engine.snapshot import Snapshot
from docindex.errors import InputError, NotFoundError, Step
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
    """Views of arrays, which give Python a few items several times faster than numpy does."""

    id_bytes: memoryview
    id_starts: memoryview
    source_ids: memoryview
    source_names: dict[int, str]


def ids_and_sources(snapshot: Snapshot, slots: list[int]) -> tuple[list[str], list[str]]:
    """The ids of the documents in these live slots, and their sources. No row is read."""
    if not slots:
        return [], []
    data, starts, sources, names = _keys(snapshot)
    ids = [data[starts[slot] : starts[slot + 1]].tobytes().decode() for slot in slots]
    return ids, [*names.values()] * len(slots) if len(names) == 1 else [names[sources[slot]] for slot in slots]


def keys_of(snapshot: Snapshot, slots: list[int]) -> list[tuple[str, str]]:
    """The source and id of the document in each of these live slots."""
    ids, sources = ids_and_sources(snapshot, slots)
    return list(zip(sources, ids, strict=True))


@per_commit
def _keys(snapshot: Snapshot) -> _Keys:
    arrays = snapshot.column(Column.ID_BYTES), snapshot.starts(Column.ID_LENGTHS), snapshot.source_ids()
    data, starts, sources = (array.data for array in arrays)
    return _Keys(data, starts, sources, defaultdict(str, snapshot.source_names()))


def find_slots(
    snapshot: Snapshot, names: Iterable[Name], passing: Mask | None = None, bounds: Mask | None = None
) -> Ints:
    """The slot of each named document."""
    numbers = [find_document(snapshot, name, passing, bounds).number for name in names]
    return snapshot.slots_of(np.array(numbers, np.int64))[0]


def find_document(
    snapshot: Snapshot, given: Name, passing: Mask | None = None, bounds: Mask | None = None
) -> DocumentRow:
    """The one document with that name within a call's bounds. An error names only documents that pass its filters."""
    if len(found := documents_named(snapshot, given, bounds)) == 1:
        return found[0]
    name, passing = _split(given)[1], next(mask for mask in (passing, bounds, snapshot.live()) if mask is not None)
    if not found:
        raise _no_document(snapshot, name, passing)
    slots = snapshot.slots_of(np.array([row.number for row in found]))[0]
    listed = ", ".join(sorted(map("/".join, keys_of(snapshot, slots[passing[slots]].tolist())))[: 4 * _MAX_LISTED])
    count = len(found) if passing[slots].all() else "Several"
    raise NotFoundError(f'{count} documents are named "{name}". Choose one: {listed or "give its source too"}.')


def find_documents(snapshot: Snapshot, names: Iterable[Name] | Name) -> list[DocumentRow]:
    """The documents with these names, or the one with this name."""
    if isinstance(names, tuple) and len(names) == 2 and not any(isinstance(name, tuple) for name in names):
        return _find_pair(snapshot, *map(str, names))
    return [find_document(snapshot, name) for name in ([names] if isinstance(names, str | int) else names)]


def documents_named(snapshot: Snapshot, given: Name, bounds: Mask | None = None) -> list[DocumentRow]:
    source, name = _split(given)
    path = name.replace("\\", "/")
    tails = [path[at + 1 :] for at, character in enumerate(path) if character == "/"]
    rows = documents.in_sources(snapshot.session, list(snapshot.source_names()), list({name, path, *tails}))
    if bounds is not None and rows:
        rows = list(compress(rows, bounds[snapshot.slots_of(np.array([row.number for row in rows]))[0]]))
    if source is not None:
        return [row for row in rows if (row.source, row.id) == (source, name)]
    # The full name comes first, so that every document has a name which no other answers to.
    return (
        [row for row in rows if f"{row.source}/{row.id}" == name]
        or [row for row in rows if row.id == name]
        or [row for row in rows if row.id == path or f"/{path}".endswith(f"/{row.source}/{row.id}")]
    )


def _find_pair(snapshot: Snapshot, first: str, second: str) -> list[DocumentRow]:
    """A tuple of two names is a source and an id, as it is for `show`, or else two ids."""
    as_ids = None
    with suppress(NotFoundError):
        as_ids = [find_document(snapshot, first), find_document(snapshot, second)]
    try:
        as_pair = [find_document(snapshot, (first, second))]
    except NotFoundError:
        if first in snapshot.source_names().values() and not as_ids:
            raise
        return as_ids or [find_document(snapshot, first), find_document(snapshot, second)]
    if as_ids:
        pair, two = [(first, second)], [first, second]
        raise InputError(f"{pair[0]!r} names one document, and also two. Give {pair!r} for the one, or {two!r}.")
    return as_pair


def _split(given: Name) -> tuple[str | None, str]:
    source, name = given if isinstance(given, tuple) else (None, given)
    return source, escape(str(name))[: 4 * MAX_ID_BYTES]


def _no_document(snapshot: Snapshot, name: str, passing: Mask) -> NotFoundError:
    from rapidfuzz import fuzz, process

    cause = f'There is no document "{name}".'
    sources = map(snapshot.source_names().get, np.flatnonzero(np.bincount(snapshot.source_ids()[passing])).tolist())
    if (source := name.rstrip("/")) in sources:
        return NotFoundError(cause, Step.FILTER_BY_SOURCE, source)
    if not (keys := keys_of(snapshot, _ending_with(snapshot, f"/{name}", passing)[:_MAX_LISTED].tolist())):
        alike = keys_of(snapshot, _most_alike(snapshot, name, passing, _CANDIDATES).tolist())
        near = process.extract(name, [id_ for _, id_ in alike], scorer=fuzz.ratio, limit=_MAX_NEAR, score_cutoff=40)
        keys = [alike[at] for _, _, at in near]
    listed = ", ".join(map("/".join, keys))
    return NotFoundError(f"{cause} Nearest: {listed}.") if listed else NotFoundError(cause, Step.LIST_DOCUMENTS)


def _ending_with(snapshot: Snapshot, ending: str, passing: Mask) -> Ints:
    """The passing slots whose ids end so."""
    wanted, data = ending.encode(), snapshot.column(Column.ID_BYTES)
    lengths = snapshot.column(Column.ID_LENGTHS)
    slots, ends = np.flatnonzero(passing & (lengths >= len(wanted))), starts_of(lengths)[1:]
    for back, byte in enumerate(reversed(wanted), 1):
        if not len(slots := slots[data[ends[slots] - back] == byte]):
            break
    return slots


def _most_alike(snapshot: Snapshot, name: str, passing: Mask, count: int) -> Ints:
    """The `count` passing slots whose ids share the most pairs of bytes with the name, for their length, ascending."""
    slots = np.flatnonzero(passing)
    if len(slots) <= count:
        return slots
    wanted, lengths = name.encode(), snapshot.column(Column.ID_LENGTHS).astype(np.int32)
    is_wanted = np.zeros(1 << 16, np.uint8)
    is_wanted[_pairs(wanted)[:-1]] = 1
    starts = starts_of(lengths)
    found = is_wanted[_pairs(snapshot.column(Column.ID_BYTES).tobytes())]
    found[starts[1:] - 1] = 0  # That pair reaches into the next id.
    shared = np.minimum(np.add.reduceat(found, starts[:-1], dtype=np.int32), len(wanted))
    shares = (shared / (lengths + len(wanted)))[slots]
    return slots[np.sort(shares.argpartition(-count)[-count:])]


def _pairs(data: bytes) -> Ints:
    """Each byte and the one after it as one number."""
    return np.ndarray(len(data), "<u2", data + b"\0\0", strides=(1,))
