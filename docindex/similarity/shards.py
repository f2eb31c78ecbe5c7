"""Postings, which come term by term, regrouped into shards: runs of documents that each fit in memory."""

from collections.abc import Callable, Iterable, Iterator
from itertools import compress, pairwise
from typing import Any, NamedTuple

import numpy as np

from docindex.arrays import NO_INTS, Ints, parts_of, ranges, starts_of
from docindex.segments.postings import Postings
from docindex.similarity.spool import Spool

SHARD_WORDS = 1 << 20
_SHARD_DOCUMENTS = 1 << 15  # With room to spare, a document's ordinal in its shard fits 16 bits.


class Shard(NamedTuple):
    """The postings of a run of documents, by word. Documents count from the start of the run."""

    words: Ints
    documents: Ints
    frequencies: Ints
    position_gaps: Ints


class Shards:
    """The postings of the words that are in `min_df` documents or more. The cuts depend on the documents alone."""

    def __init__(self, scan: Iterable[Postings], lengths: Ints, min_df: int, spool: Spool) -> None:
        costs = np.maximum(lengths, SHARD_WORDS // _SHARD_DOCUMENTS)
        self.starts = np.array([0, *(end for _, end in parts_of(costs, SHARD_WORDS))])
        self.words: list[str] = []
        self._spool = spool
        self._loaders: list[list[Callable[[], Any]]] = [[] for _ in self.starts[1:]]
        self._shard_of = np.repeat(_narrow(np.arange(len(self._loaders))), np.diff(self.starts))
        self.document_frequencies = np.concatenate([NO_INTS, *(self._add(postings, min_df) for postings in scan)])

    def __iter__(self) -> Iterator[Shard]:
        for loaders in self._loaders:
            parts = [load() for load in loaders] or [[NO_INTS] * len(Shard._fields)]
            yield Shard(*map(np.concatenate, zip(*parts, strict=True)))

    def _add(self, postings: Postings, min_df: int) -> Ints:
        """Returns the document frequencies of the words that it kept."""
        counts = postings.document_frequencies
        kept = counts >= min_df
        words = np.repeat(np.cumsum(kept, dtype=np.int32) + np.int32(len(self.words) - 1), counts)
        self.words += compress(postings.terms, kept.tolist())
        self._distribute(postings, words, np.flatnonzero(np.repeat(kept, counts)))
        return counts[kept]

    def _distribute(self, postings: Postings, words: Ints, wanted: Ints) -> None:
        """Append each wanted posting to the shard of its document."""
        shards = self._shard_of.take(postings.documents.take(wanted))
        wanted = wanted.take(np.argsort(shards, kind="stable"))
        gaps = postings.position_gaps
        gap_starts = NO_INTS if gaps is None else starts_of(postings.frequencies)
        for shard, (start, end) in enumerate(pairwise(starts_of(np.bincount(shards)).tolist())):
            own = wanted[start:end]
            documents = (postings.documents.take(own) - self.starts[shard]).astype(np.uint16)
            frequencies = _narrow(postings.frequencies.take(own))
            own_gaps = NO_INTS if gaps is None else _narrow(gaps[ranges(gap_starts[own], frequencies)])
            self._loaders[shard].append(self._spool.put(words.take(own), documents, frequencies, own_gaps))


def _narrow(values: Ints) -> Ints:
    return values.astype(np.min_scalar_type(values.max(initial=0)), copy=False)
