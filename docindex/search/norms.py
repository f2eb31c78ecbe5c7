"""Documents' norms under `tfidf` and `counts`, carried from commit to commit.

A term's idf is a - l, where a = 1 + ln(documents + 1) and l = ln(df + 1). So a squared norm is A·a² - 2B·a + C, where
A, B and C are the document's sums of tf², tf²·l and tf²·l². A commit changes those sums only through the terms of the
documents that it adds or removes. A removed document's terms can no longer be read, so the postings are kept in memory.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from docindex.analysis.analyzer import STOP_MARK
from docindex.arrays import Floats, Ints, Mask, locate
from docindex.engine.caches import per_commit
from docindex.engine.snapshot import Snapshot
from docindex.fields import FIRST_WORD_TERM, LAST_TERM
from docindex.segments.layout import Layout
from docindex.segments.postings import Postings

_MOST_CHANGED = 0.02
_FEW_SLOTS = 1_000
"""If more than that share of the slots and this many have changed, reading the whole index is quicker."""
_COMMON = 500
_TERM_BYTES = 70
_CACHE_SHARE = 0.75
"""The postings are kept only if they take less than this share of the cache."""


class _Part(NamedTuple):
    """Postings by slot, as they were read. Those of the slots from `first` up to `end` still hold, dead or alive."""

    postings: Postings
    first: int
    end: int
    low_bytes: Ints
    """Of each posting's slot. They are a quarter as much to look through for the postings of a slot."""

    @property
    def nbytes(self) -> int:
        postings = self.postings
        arrays = postings.documents, postings.frequencies, self.low_bytes
        return sum(array.nbytes for array in arrays) + _TERM_BYTES * len(postings.terms)

    def document_frequencies(self) -> dict[str, int]:
        return dict(zip(self.postings.terms, self.postings.document_frequencies.tolist(), strict=True))

    def terms_in(self, slots: Ints) -> list[str]:
        """The term of each posting of these ascending slots."""
        slots, postings = slots[(self.first <= slots) & (slots < self.end)], self.postings
        if not len(slots):
            return []
        low_bytes = np.unique(slots.astype(np.uint8))
        hopeful = np.flatnonzero(reduce(np.logical_or, (self.low_bytes == one for one in low_bytes)))
        terms = postings.starts.searchsorted(hopeful[locate(slots, postings.documents[hopeful])[1]], "right") - 1
        return [postings.terms[term] for term in terms.tolist()]

    def list_of(self, term: str) -> tuple[Ints, Ints] | None:
        """The slots and frequencies of a term that is within the part's range."""
        postings = self.postings
        at = bisect_left(postings.terms, term)
        if postings.terms[at] != term:
            return None
        start, end = postings.starts[at : at + 2].tolist()
        slots = postings.documents[start:end]
        count = len(slots) if slots.item(-1) < self.end else slots.searchsorted(np.int32(self.end))
        return slots[:count], postings.frequencies[start : start + count]


@dataclass(frozen=True, slots=True)
class _Sums:
    """A, B and C as of one commit, and what it takes to bring them up to another."""

    layout: Layout
    live: Mask
    squares: Floats
    """A, for each slot."""
    moments: Floats
    """B and C, side by side for each slot. Those of dead slots mean nothing."""
    parts: list[_Part]
    common: dict[str, int]
    """The df of the terms with long lists that commits have touched, which saves counting their live postings."""

    @property
    def nbytes(self) -> int:
        return self.squares.nbytes + self.moments.nbytes + sum(part.nbytes for part in self.parts)


@per_commit
def count_norms(snapshot: Snapshot, with_stop_words: bool) -> Floats:
    """Each slot's norm without idf."""
    return np.sqrt(_sums(snapshot, with_stop_words).squares)


@per_commit
def tfidf_norms(snapshot: Snapshot, with_stop_words: bool) -> Floats:
    sums, a = _sums(snapshot, with_stop_words), 1 + np.log(snapshot.layout.count + 1)
    norms: Floats = sums.moments @ np.array([-2 * a, 1])
    norms += sums.squares * a**2
    return np.sqrt(np.abs(norms, out=norms), out=norms)  # Only a dead slot's square can be negative.


@per_commit
def _sums(snapshot: Snapshot, with_stop_words: bool) -> _Sums:
    cache, key = snapshot.caches.lasting, (_sums, with_stop_words)
    room, earlier = _CACHE_SHARE * cache.limit, cache.get(key)
    sums = (earlier and _updated(snapshot, earlier, with_stop_words)) or _read_all(snapshot, with_stop_words, room)
    if sums.parts and sums.nbytes < room:
        cache.put(key, sums, sums.nbytes)
    return sums


def _read_all(snapshot: Snapshot, with_stop_words: bool, room: float) -> _Sums:
    """One pass over the index. The result has no parts if they would not fit in the room."""
    slots = snapshot.layout.slots
    sums = _Sums(snapshot.layout, snapshot.live(), np.zeros(slots), np.zeros((slots, 2)), [], {})
    for part in _read(snapshot, 0, with_stop_words):
        _add_documents(sums, part.postings, part.postings.document_frequencies)
        sums.parts.append(part)
        if (room := room - part.nbytes) < 0:
            sums.parts.clear()
    return sums


def _updated(snapshot: Snapshot, earlier: _Sums, with_stop_words: bool) -> _Sums | None:
    """The sums of this snapshot from those of another commit, or None if the two differ too much.

    The documents of the segments that both share stay. All later ones count as removed, and then as added.
    """
    layout, live = snapshot.layout, snapshot.live()
    shared = layout.shared_with(earlier.layout)
    boundary = layout.starts[shared]
    stays = np.append(live[:boundary], np.zeros(earlier.layout.slots - boundary, np.bool_))
    gone = np.flatnonzero(earlier.live & ~stays)
    if not shared or max(len(gone), layout.slots - boundary) > max(_FEW_SLOTS, _MOST_CHANGED * layout.slots):
        return None
    added = list(_read(snapshot, shared, with_stop_words))
    kept = [part._replace(end=min(part.end, boundary)) for part in earlier.parts if part.first < boundary]
    squares, moments = (_resized(array, boundary, layout.slots) for array in (earlier.squares, earlier.moments))
    sums = _Sums(layout, live, squares, moments, kept + added, earlier.common.copy())
    lost = Counter(term for part in earlier.parts for term in part.terms_in(gone))
    gained = {term: count for part in added for term, count in part.document_frequencies().items()}
    frequencies = {
        term: _reweigh(sums, kept, term, lost[term], gained.get(term, 0)) for term in sorted({*lost, *gained})
    }
    for part in added:
        _add_documents(sums, part.postings, np.array([frequencies[term] for term in part.postings.terms]))
    return sums


def _reweigh(sums: _Sums, kept: list[_Part], term: str, lost: int, gained: int) -> int:
    """Weigh a term anew in the documents that stay, given how many have gone and come with it. Returns its new df."""
    in_range = [part for part in kept if part.postings.terms[0] <= term <= part.postings.terms[-1]]
    lists = [found for part in in_range if (found := part.list_of(term))]
    if term in sums.common:
        staying = sums.common[term] - lost
    else:
        staying = sum(int(np.count_nonzero(sums.live.take(slots))) for slots, _ in lists)
    if staying >= _COMMON or term in sums.common:
        sums.common[term] = staying + gained
    if lost != gained:
        change = _logs(staying + gained) - _logs(staying + lost)
        for slots, counts in lists:
            _add_moments(sums, slots, np.square(counts, dtype=np.float64) * change)
    return staying + gained


def _add_documents(sums: _Sums, postings: Postings, document_frequencies: Ints) -> None:
    squares = np.square(postings.frequencies, dtype=np.float64)
    np.add.at(sums.squares, postings.documents, squares)
    moments = np.repeat(_logs(document_frequencies), postings.document_frequencies)
    moments *= squares
    _add_moments(sums, postings.documents, moments)


def _logs(document_frequencies: Ints | int) -> Floats:
    """l and l² as the parts of a complex number, which lets one scattered addition serve both B and C."""
    logs = np.log1p(document_frequencies)
    return np.asarray(logs + 1j * logs**2)


def _add_moments(sums: _Sums, slots: Ints, moments: Floats) -> None:
    np.add.at(sums.moments.view(np.complex128).reshape(-1), slots, moments)


def _resized(array: Floats, kept: int, length: int) -> Floats:
    """The first `kept` rows, and then zeros."""
    return np.concatenate([array[:kept], np.zeros((length - kept, *array.shape[1:]))])


def _read(snapshot: Snapshot, first_segment: int, with_stop_words: bool) -> Iterator[_Part]:
    """The live postings from this segment on. No term is in two of the parts."""
    layout, stop_words = snapshot.layout, (STOP_MARK, STOP_MARK + LAST_TERM)
    bounds = [FIRST_WORD_TERM, *(() if with_stop_words else stop_words), LAST_TERM]
    for after, through in zip(bounds[::2], bounds[1::2], strict=True) if first_segment < len(layout.segments) else ():
        for postings in snapshot.scan(after, through, first_segment=first_segment):
            if postings.terms:
                yield _Part(
                    _narrowed(postings), layout.starts[first_segment], layout.slots, postings.documents.astype(np.uint8)
                )


def _narrowed(postings: Postings) -> Postings:
    counts = postings.frequencies.astype(np.min_scalar_type(postings.frequencies.max()))
    return Postings(postings.terms, postings.starts, postings.documents.astype(np.int32), counts, None)
