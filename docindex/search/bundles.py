"""The many stems of a prefix such as `s*` as one list, which scores as they would together."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, compress

import numpy as np

from docindex.analysis.identifiers import is_name
from docindex.arrays import NO_INTS, Ints
from docindex.engine.caches import per_commit_bounded
from docindex.engine.snapshot import Snapshot
from docindex.engine.term_lists import query_marks
from docindex.fields import ALIAS_MARK, CONTEXT_MARK
from docindex.search.query import Prefix, Query
from docindex.search.vocabulary import expand_prefix
from docindex.search.weighted import NOTHING, Counted, Merged, Weighted, merged
from docindex.search.weighting import Measure, Weighting

MOST_APART = 32
"""A prefix with more stems than this is bundled."""

_STEMS_AT_ONCE = 5_000
_PASSAGE = 0xFFFFFFFF
_STEM_BYTES = 150


class Bundle(Weighted):
    """In a scorer it stands for a term of its `name`."""

    __slots__ = ("letters", "name", "others", "shares")

    name: str
    letters: str
    """What all its stems start with."""
    shares: dict[str, float]
    """Each stem's weight in a query in which the bundle weighs 1."""
    others: list[str]
    """The prefix's stems that were left out, and have to be scored apart."""

    @property
    def nbytes(self) -> int:
        return super().nbytes + self.units.nbytes + _STEM_BYTES * len(self.shares)

    def stems_in(self, snapshot: Snapshot, passages: list[int]) -> list[str]:
        found: list[str] = []
        for some, postings in _read(snapshot, self.letters, list(self.shares)):
            numbers = postings.keys[np.isin(postings.keys & _PASSAGE, passages)] >> 32
            found += map(some.__getitem__, np.unique(numbers).tolist())
        return found


Bundles = Mapping[str, Bundle]
"""By name."""


def terms_of(snapshot: Snapshot, query: Query, weighting: Weighting, of_passages: bool) -> tuple[list[str], Bundles]:
    """The query's ranking terms with those that its prefixes stand for, and the bundles that some of them name."""
    stems = {prefix: expand_prefix(snapshot, prefix, of_passages) for prefix in query.prefixes}
    terms, bundles = query.terms.copy(), {}
    for prefix, own in stems.items():
        if of_passages and len(own) > MOST_APART:
            elsewhere = chain(query.terms, *(others for other, others in stems.items() if other is not prefix))
            bundle = bundle_of(snapshot, prefix, weighting, frozenset(_starting(prefix.letters, elsewhere)))
            bundles[bundle.name], own = bundle, [bundle.name, *bundle.others]
        terms += own
    return terms, bundles


def _starting(letters: str, terms: Iterable[str]) -> Iterator[str]:
    return (term for term in terms if term.startswith(letters))


@per_commit_bounded(size_of=lambda bundle: bundle.nbytes)
def bundle_of(snapshot: Snapshot, prefix: Prefix, weighting: Weighting, left_out: frozenset[str]) -> Bundle:
    """Of the stems that go on from the prefix's letters. A stem that the query has twice must be `left_out`."""
    stems, letters = expand_prefix(snapshot, prefix, True), prefix.letters
    is_in = [stem.startswith(letters) and not (stem == letters or stem in left_out or is_name(stem)) for stem in stems]
    total, sums = int(np.count_nonzero(snapshot.live_passages())), np.zeros(snapshot.passages().total)
    query_weights: dict[str, float] = {}
    for some, postings in _read(snapshot, letters, list(compress(stems, is_in))):
        numbers, passages = postings.keys >> 32, postings.keys & _PASSAGE
        frequencies = np.bincount(postings.in_text >> 32, minlength=len(some)).tolist()
        by_frequency = {frequency: weighting.query_weight(1, frequency, total) for frequency in set(frequencies)}
        own = list(map(by_frequency.__getitem__, frequencies))
        weights = postings.weights(snapshot, weighting, passages, Measure(of_passages=True), is_name=False)
        np.add.at(sums, passages, weights * np.take(own, numbers))
        query_weights.update(compress(zip(some, own, strict=True), np.bincount(numbers).tolist()))
    length, passages = math.hypot(*query_weights.values()), np.flatnonzero(sums)
    bundle = Bundle(passages, sums.take(passages) / (length or 1))
    bundle.name, bundle.letters, bundle.single_weight = f"{letters}*", letters, length
    bundle.frequency, bundle.counts, bundle.has_aliases = len(passages), NO_INTS, snapshot.analyzer.has_aliases
    bundle.shares = {stem: weight / length for stem, weight in query_weights.items()}
    bundle.others = [stem for stem, kept in zip(stems, is_in, strict=True) if not kept]
    return bundle


def _read(snapshot: Snapshot, after: str, stems: Sequence[str]) -> Iterator[tuple[Sequence[str], Merged]]:
    """Some of the sorted stems at a time, and their live postings with the keys `stem's number << 32 | passage`."""
    for first in range(0, len(stems), _STEMS_AT_ONCE):
        some = stems[first : first + _STEMS_AT_ONCE]
        lists = {mark: _counted(snapshot, mark, after, some) for mark in ("", *query_marks(snapshot))}
        yield some, merged(lists[""], lists.get(ALIAS_MARK, NOTHING), lists.get(CONTEXT_MARK, NOTHING))
        after = some[-1]


def _counted(snapshot: Snapshot, mark: str, after: str, stems: Sequence[str]) -> Counted:
    number_of = {mark + stem: number for number, stem in enumerate(stems)}
    keys: list[Ints] = [NO_INTS]
    counts: list[Ints] = [np.empty(0, np.uint8)]
    for postings in snapshot.scan_passages(mark + after, mark + stems[-1]):
        numbers = np.array([number_of.get(term, -1) for term in postings.terms]).repeat(postings.document_frequencies)
        kept = np.flatnonzero((numbers >= 0) & snapshot.live_passages().take(postings.documents))
        keys.append(numbers.take(kept) << 32 | postings.documents.take(kept))
        counts.append(postings.frequencies.take(kept))
    return np.concatenate(keys), np.concatenate(counts)
