"""Terms' posting lists, from the cache where it has them. After a commit, only the segments that changed are read."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from docindex.arrays import NO_INTS, Ints, from_gaps, starts_of
from docindex.engine.caches import per_commit
from docindex.engine.snapshot import Snapshot
from docindex.fields import ALIAS_MARK, CONTEXT_MARK
from docindex.segments.blocks import find
from docindex.segments.columns import Column
from docindex.segments.layout import Layout
from docindex.segments.packing import unpack
from docindex.segments.postings import Postings
from docindex.store import segments

_TERMS_AT_ONCE = 1_000
_NO_FREQUENCIES = np.empty(0, np.uint8)


@dataclass(slots=True)
class TermList:
    """One term's live postings in all segments."""

    layout: Layout
    passages: Ints
    """Ascending."""
    frequencies: Ints
    positions: Ints | None
    """For each occurrence, `passage << 32 | position`, ascending. None if positions were not read.

    A word of the text has its position in the whole document, under the document's first passage.
    """
    derived: dict[Hashable, Any] = field(default_factory=dict)
    """What has been worked out from the list, such as each ranking's weights. It is cached with the list."""

    @property
    def occurrences(self) -> Ints:
        """The positions of a list that was asked for with them."""
        assert self.positions is not None
        return self.positions


def term_lists(
    snapshot: Snapshot, terms: Iterable[str], positions: bool = False, along: str = ""
) -> dict[str, TermList]:
    """The list of each term, which is empty if no document has the term.

    A term that has to be read is also read into the cache after each of the marks `along`, which saves a round trip.
    """
    cache, layout = snapshot.caches.lasting, snapshot.layout
    lists: dict[str, TermList] = {}
    stale = []
    for term in terms:
        held = cache.get(term)
        if held is not None and held.layout is layout and not (positions and held.positions is None):
            lists[term] = held
        else:
            stale.append(term)
    if stale:
        fresh = _refresh(snapshot, stale + [mark + term for mark in along for term in stale], positions)
        lists |= {term: fresh[term] for term in stale}
    return lists


def _refresh(snapshot: Snapshot, terms: list[str], positions: bool) -> dict[str, TermList]:
    """Read what the cache lacks of each term's list, and put the list there."""
    lists: dict[str, TermList] = {}
    by_segments_held: dict[int, dict[str, TermList | None]] = {}
    for term in terms:
        held = snapshot.caches.lasting.get(term)
        if held is None or (positions and held.positions is None):
            by_segments_held.setdefault(0, {})[term] = None
        else:
            by_segments_held.setdefault(_segments_shared(snapshot, held.layout), {})[term] = held
    for shared, wanted in by_segments_held.items():
        names, boundary = list(wanted), snapshot.first_passages()[shared]
        for first in range(0, len(names), _TERMS_AT_ONCE):
            for term, new in _read(snapshot, names[first : first + _TERMS_AT_ONCE], shared, positions).items():
                lists[term] = _without_dead(snapshot, _joined(wanted[term], boundary, new))
                keep(snapshot, term, lists[term])
    return lists


@per_commit
def query_marks(snapshot: Snapshot) -> str:
    """The marks under which `query` finds a term, besides the words of the text."""
    return ALIAS_MARK * snapshot.analyzer.has_aliases + CONTEXT_MARK * snapshot.has_context()


class DocumentList(NamedTuple):
    slots: Ints
    frequencies: Ints

    @property
    def nbytes(self) -> int:
        return self.slots.nbytes + self.frequencies.nbytes


def by_document(snapshot: Snapshot, term: str, postings: TermList) -> DocumentList:
    """A term's list as that of whole documents."""
    found: DocumentList | None = postings.derived.get(DocumentList)
    if found is None:
        starts = np.array([0, len(postings.passages)] if len(postings.passages) else [0])
        whole = snapshot.passages().by_document(Postings([term], starts, postings.passages, postings.frequencies, None))
        found = postings.derived[DocumentList] = DocumentList(whole.documents, whole.frequencies)
        keep(snapshot, term, postings)
    return found


def keep(snapshot: Snapshot, term: str, postings: TermList) -> None:
    """Put the list in the cache, or tell the cache that it has grown."""
    size = len(term) + postings.passages.nbytes + postings.frequencies.nbytes
    size += 0 if postings.positions is None else postings.positions.nbytes
    for derived in list(postings.derived.values()):
        size += derived.nbytes
    snapshot.caches.lasting.put(term, postings, size)


@per_commit
def _segments_shared(snapshot: Snapshot, earlier: Layout) -> int:
    return snapshot.layout.shared_with(earlier)


def _read(snapshot: Snapshot, terms: list[str], first_segment: int, with_positions: bool) -> dict[str, TermList]:
    """The terms' postings from this segment on, dead ones too."""
    ids, first_of = snapshot.layout.ids[first_segment:], _first_passages(snapshot)
    pieces: dict[str, list[tuple[int, Ints, Ints, Ints]]] = {term: [] for term in terms}
    blocks = segments.blocks_for_terms(snapshot.session, ids, terms, with_positions) if ids else ()
    for term, segment, names, ends, gaps, frequencies, *positions in blocks:
        if own := find(term, names, ends):
            counts, position_gaps = unpack(frequencies, *own), NO_INTS
            if with_positions:
                first = int(unpack(frequencies, 0, own[0]).sum()) if own[0] else 0
                position_gaps = unpack(positions[0], first, first + int(counts.sum()))
            pieces[term].append((first_of[segment], unpack(gaps, *own), counts, position_gaps))
    return {term: _decode(snapshot, term, sorted(found), with_positions) for term, found in pieces.items()}


@per_commit
def _first_passages(snapshot: Snapshot) -> dict[int, int]:
    """By segments' ids."""
    return dict(zip(snapshot.layout.ids, snapshot.first_passages(), strict=False))


def _decode(
    snapshot: Snapshot, term: str, pieces: list[tuple[int, Ints, Ints, Ints]], with_positions: bool
) -> TermList:
    """A term's list, given the first passage and three packed arrays of each segment that has the term."""
    if not pieces:
        return TermList(snapshot.layout, NO_INTS, _NO_FREQUENCIES, NO_INTS)
    firsts, gaps, counts, position_gaps = zip(*pieces, strict=True)
    passages = from_gaps(np.concatenate(gaps), np.array([0, *accumulate(map(len, gaps))]), np.array(firsts))
    frequencies, positions = np.concatenate(counts), None
    if with_positions:
        bases = passages << 32 if term[0] == CONTEXT_MARK else position_bases(snapshot).take(passages)
        positions = from_gaps(np.concatenate(position_gaps), starts_of(frequencies), bases)
    return TermList(snapshot.layout, passages, frequencies, positions)


@per_commit
def position_bases(snapshot: Snapshot) -> Ints:
    """Where each passage starts, as `TermList.positions` counts. Ascending."""
    passages = snapshot.passages()
    bases: Ints = passages.firsts.take(passages.owners) << 32 | snapshot.column(Column.PASSAGE_POSITIONS)
    return bases


def _joined(held: TermList | None, boundary: int, new: TermList) -> TermList:
    """The cached postings of the passages before the boundary, then the newly read ones from it on."""
    if held is None or not boundary:
        return new
    end = held.passages.searchsorted(boundary)
    positions = None
    if held.positions is not None and new.positions is not None:
        positions = np.concatenate([held.positions[: held.positions.searchsorted(boundary << 32)], new.positions])
    passages = np.concatenate([held.passages[:end], new.passages])
    return TermList(new.layout, passages, np.concatenate([held.frequencies[:end], new.frequencies]), positions)


def _without_dead(snapshot: Snapshot, postings: TermList) -> TermList:
    layout = snapshot.layout
    if layout.count == layout.slots or (alive := snapshot.live_passages().take(postings.passages)).all():
        return postings
    positions = None if postings.positions is None else postings.positions[np.repeat(alive, postings.frequencies)]
    return TermList(layout, postings.passages[alive], postings.frequencies[alive], positions)
