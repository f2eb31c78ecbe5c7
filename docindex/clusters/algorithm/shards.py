"""Postings, which come term by term, regrouped into runs of documents that each fit in memory."""

from collections.abc import Iterable
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from docindex.arrays import NO_INTS, Ints, ranges, run_starts, starts_of
from docindex.clusters.algorithm.spool import Spool, Ticket
from docindex.clusters.algorithm.vocabulary import is_content
from docindex.segments.columns import log_weights
from docindex.segments.postings import Postings

SHARD_WORDS = 1 << 20
_SHARD_DOCUMENTS = 1 << 15  # With room to spare, a document's place in its shard fits 16 bits.


class Shard(NamedTuple):
    """The postings of a run of documents, by word. Documents count from the start of the run."""

    words: Ints
    documents: Ints
    frequencies: Ints
    position_gaps: Ints


class Shards:
    """The postings of the words that are in `low` documents or more. The cuts depend on the documents alone."""

    def __init__(self, scan: Iterable[Postings], lengths: Ints, low: int, spool: Spool) -> None:
        cost = starts_of(np.maximum(lengths, SHARD_WORDS // _SHARD_DOCUMENTS))[:-1]
        self.starts = np.append(np.flatnonzero(run_starts(cost // SHARD_WORDS)), len(lengths))
        self.words: list[str] = []
        self.squares = np.zeros(len(lengths))
        """Each document's sum of (1 + ln tf)², over the words that were left out too."""
        self._spool = spool
        self._tickets: list[list[Ticket]] = [[] for _ in self.starts[1:]]
        self._shard_of = np.repeat(_narrow(np.arange(len(self))), np.diff(self.starts))
        self.document_frequencies = np.concatenate([NO_INTS, *(self._add(postings, low) for postings in scan)])

    def __len__(self) -> int:
        return len(self._tickets)

    def __getitem__(self, shard: int) -> Shard:
        parts = [self._spool.get(ticket) for ticket in self._tickets[shard]] or [[NO_INTS] * len(Shard._fields)]
        return Shard(*map(np.concatenate, zip(*parts, strict=True)))

    def discard(self, shard: int) -> None:
        for ticket in self._tickets[shard]:
            self._spool.discard(ticket)

    def _add(self, postings: Postings, low: int) -> Ints:
        counts, content = postings.document_frequencies, is_content(postings.terms)
        np.add.at(self.squares, postings.documents, log_weights(postings.frequencies) ** 2 * np.repeat(content, counts))
        kept = content & (counts >= low)
        words = np.repeat(np.cumsum(kept, dtype=np.int32) + np.int32(len(self.words) - 1), counts)
        self.words += compress(postings.terms, kept.tolist())
        self._deal(postings, words, np.flatnonzero(np.repeat(kept, counts)))
        return counts[kept]

    def _deal(self, postings: Postings, words: Ints, wanted: Ints) -> None:
        shards = self._shard_of.take(postings.documents.take(wanted))
        wanted = wanted.take(np.argsort(shards, kind="stable"))
        gaps = postings.position_gaps
        gap_starts = NO_INTS if gaps is None else starts_of(postings.frequencies)
        for shard, (start, end) in enumerate(pairwise(starts_of(np.bincount(shards)).tolist())):
            if start < end:
                own = wanted[start:end]
                documents = (postings.documents.take(own) - self.starts[shard]).astype(np.uint16)
                frequencies = _narrow(postings.frequencies.take(own))
                own_gaps = NO_INTS if gaps is None else _narrow(gaps[ranges(gap_starts[own], frequencies)])
                self._tickets[shard].append(self._spool.put(words.take(own), documents, frequencies, own_gaps))


def _narrow(values: Ints) -> Ints:
    return values.astype(np.min_scalar_type(values.max(initial=0)), copy=False)
