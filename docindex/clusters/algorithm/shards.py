"""Postings, which come term by term, regrouped into shards: runs of documents that each fit in memory."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from itertools import compress, pairwise
from typing import Any, NamedTuple

import numpy as np

from docindex.arrays import NO_INTS, Ints, parts_of, ranges, starts_of
from docindex.errors import StorageError
from docindex.segments.columns import log_weights
from docindex.segments.postings import Postings

MEMORY = 32 << 20
"""A fit with more bytes of postings and weights than this streams them from a temporary file."""
SHARD_WORDS = 1 << 20
_SHARD_DOCUMENTS = 1 << 15  # With room to spare, a document's ordinal in its shard fits 16 bits.


class Spool(tempfile.SpooledTemporaryFile[bytes]):
    """Values that wait in memory while they are few, and otherwise in a file with no name. For one thread."""

    def __init__(self) -> None:
        super().__init__(MEMORY)

    def put(self, value: object) -> int:
        """Returns the offset to `get` the value from."""
        try:
            offset = self.seek(0, 2)
            pickle.dump(value, self, protocol=5)
            self.flush()
        except OSError as error:
            where = f"{tempfile.gettempdir()}: {error.strerror}"
            raise StorageError(f"Cannot keep working data in {where}. Make room there, or set TMPDIR.") from error
        return offset

    def get(self, offset: int) -> Any:
        self.seek(offset)
        return pickle.load(self)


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
        self.squares = np.zeros(len(lengths))
        """Each document's sum of (1 + ln tf)², over the words that were left out too."""
        self._spool = spool
        self._offsets: list[list[int]] = [[] for _ in self.starts[1:]]
        self._shard_of = np.repeat(_narrow(np.arange(len(self._offsets))), np.diff(self.starts))
        self.document_frequencies = np.concatenate([NO_INTS, *(self._add(postings, min_df) for postings in scan)])

    def __iter__(self) -> Iterator[Shard]:
        for offsets in self._offsets:
            parts = list(map(self._spool.get, offsets)) or [[NO_INTS] * len(Shard._fields)]
            yield Shard(*map(np.concatenate, zip(*parts, strict=True)))

    def _add(self, postings: Postings, min_df: int) -> Ints:
        """Returns the document frequencies of the words that it kept."""
        np.add.at(self.squares, postings.documents, log_weights(postings.frequencies) ** 2)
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
            self._offsets[shard].append(self._spool.put((words.take(own), documents, frequencies, own_gaps)))


def _narrow(values: Ints) -> Ints:
    return values.astype(np.min_scalar_type(values.max(initial=0)), copy=False)
