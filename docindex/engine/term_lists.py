"""Terms' posting lists, from the cache where it has them. After a commit, only the segments that changed are read."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

import numpy as np

from docindex.arrays import NO_INTS, Ints, from_gaps, starts_of
from docindex.engine.caches import per_commit
from docindex.engine.snapshot import Snapshot
from docindex.segments.blocks import find
from docindex.segments.layout import Layout
from docindex.segments.packing import unpack
from docindex.store import segments

_TERMS_AT_ONCE = 1_000
_NO_FREQUENCIES = np.empty(0, np.uint8)


@dataclass(slots=True)
class TermList:
    """One term's live postings in all segments."""

    layout: Layout
    slots: Ints
    """Ascending."""
    frequencies: Ints
    positions: Ints | None
    """For each occurrence, `slot << 32 | position`, ascending. None if positions were not read."""
    weighted: dict[str, Any] = field(default_factory=dict)
    """The weights that each ranking has made of the list, which are cached with it."""

    @property
    def occurrences(self) -> Ints:
        """The positions of a list that was asked for with them."""
        assert self.positions is not None
        return self.positions


def term_lists(snapshot: Snapshot, terms: Iterable[str], positions: bool = False) -> dict[str, TermList]:
    """The list of each term, which is empty if no document has the term."""
    cache, layout = snapshot.caches.lasting, snapshot.layout
    lists: dict[str, TermList] = {}
    by_segments_held: dict[int, dict[str, TermList | None]] = {}
    for term in terms:
        held = cache.get(term)
        if held is None or (positions and held.positions is None):
            by_segments_held.setdefault(0, {})[term] = None
        elif held.layout is not layout:
            shared = _segments_shared(snapshot, held.layout)
            by_segments_held.setdefault(shared, {})[term] = held
        else:
            lists[term] = held
    for shared, wanted in by_segments_held.items():
        names = list(wanted)
        for first in range(0, len(names), _TERMS_AT_ONCE):
            for term, new in _read(snapshot, names[first : first + _TERMS_AT_ONCE], shared, positions).items():
                lists[term] = _without_dead(snapshot, _joined(wanted[term], layout.starts[shared], new))
                keep(snapshot, term, lists[term])
    return lists


def keep(snapshot: Snapshot, term: str, postings: TermList) -> None:
    """Put the list in the cache, or tell the cache that it has grown."""
    size = len(term) + postings.slots.nbytes + postings.frequencies.nbytes
    size += 0 if postings.positions is None else postings.positions.nbytes
    for weighted in list(postings.weighted.values()):
        size += weighted.nbytes
    snapshot.caches.lasting.put(term, postings, size)


@per_commit
def _segments_shared(snapshot: Snapshot, earlier: Layout) -> int:
    return snapshot.layout.shared_with(earlier)


def _read(snapshot: Snapshot, terms: list[str], first_segment: int, with_positions: bool) -> dict[str, TermList]:
    """The terms' postings from this segment on, dead ones too."""
    layout = snapshot.layout
    ids = layout.ids[first_segment:]
    pieces: dict[str, list[tuple[int, Ints, Ints, Ints]]] = {term: [] for term in terms}
    blocks = segments.blocks_for_terms(snapshot.session, ids, terms, with_positions) if ids else ()
    for term, segment, names, ends, gaps, frequencies, *positions in blocks:
        if own := find(term, names, ends):
            counts, position_gaps = unpack(frequencies, *own), NO_INTS
            if with_positions:
                first = int(unpack(frequencies, 0, own[0]).sum()) if own[0] else 0
                position_gaps = unpack(positions[0], first, first + int(counts.sum()))
            pieces[term].append((layout.start_of[segment], unpack(gaps, *own), counts, position_gaps))
    return {term: TermList(layout, *_decode(sorted(found), with_positions)) for term, found in pieces.items()}


def _decode(pieces: list[tuple[int, Ints, Ints, Ints]], with_positions: bool) -> tuple[Ints, Ints, Ints | None]:
    """A term's slots, frequencies and positions, given its first slot and three packed arrays in each segment."""
    if not pieces:
        return NO_INTS, _NO_FREQUENCIES, NO_INTS
    first_slots, gaps, counts, position_gaps = zip(*pieces, strict=True)
    slots = from_gaps(np.concatenate(gaps), np.array([0, *accumulate(map(len, gaps))]), np.array(first_slots))
    frequencies = np.concatenate(counts)
    if not with_positions:
        return slots, frequencies, None
    return slots, frequencies, from_gaps(np.concatenate(position_gaps), starts_of(frequencies), slots << 32)


def _joined(held: TermList | None, boundary: int, new: TermList) -> TermList:
    """The cached postings of the slots before the boundary, then the newly read ones of the slots from it on."""
    if held is None or not boundary:
        return new
    end = held.slots.searchsorted(boundary)
    positions = None
    if held.positions is not None and new.positions is not None:
        positions = np.concatenate([held.positions[: held.positions.searchsorted(boundary << 32)], new.positions])
    slots = np.concatenate([held.slots[:end], new.slots])
    return TermList(new.layout, slots, np.concatenate([held.frequencies[:end], new.frequencies]), positions)


def _without_dead(snapshot: Snapshot, postings: TermList) -> TermList:
    layout = snapshot.layout
    if layout.count == layout.slots or (alive := snapshot.live().take(postings.slots)).all():
        return postings
    positions = None if postings.positions is None else postings.positions[np.repeat(alive, postings.frequencies)]
    return TermList(layout, postings.slots[alive], postings.frequencies[alive], positions)
