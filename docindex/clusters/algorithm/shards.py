"""Postings, which come term by term, regrouped into shards: runs of documents that each fit in memory."""

import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import cached_property, partial
from itertools import compress, pairwise
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from docindex.arrays import NO_INTS, Ints, parts_of, ranges, starts_of
from docindex.errors import StorageError
from docindex.segments.postings import Postings
from docindex.segments.weights import log_weights
from docindex.similarity.sparse import scramble

MEMORY = 128 << 20
"""The bytes of postings and weights that stay in memory. The rest are streamed from a temporary file."""
SHARD_WORDS = 1 << 20
_SHARD_DOCUMENTS = 1 << 15  # With room to spare, a document's ordinal in its shard fits 16 bits.


class Spool(ExitStack):
    """Arrays that wait in memory while there is room, and then in a file with no name. For one thread."""

    def __init__(self) -> None:
        super().__init__()
        self._room = MEMORY

    def put(self, *arrays: NDArray[Any]) -> Callable[[], tuple[NDArray[Any], ...]]:
        """Returns a function that gives the arrays back."""
        self._room -= sum(array.nbytes for array in arrays)
        if self._room >= 0:
            return lambda: arrays
        try:
            offset = self._file.seek(0, 2)
            pickle.dump(arrays, self._file, protocol=5)
            self._file.flush()
        except OSError as error:
            where = f"{tempfile.gettempdir()}: {error.strerror}"
            raise StorageError(f"Cannot keep working data in {where}. Make room there, or set TMPDIR.") from error
        return partial(self._read, offset)

    @cached_property
    def _file(self) -> IO[bytes]:
        return self.enter_context(tempfile.TemporaryFile())

    def _read(self, offset: int) -> Any:
        self._file.seek(offset)
        return pickle.load(self._file)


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
        self.fingerprints = np.zeros(len(lengths), np.uint64)
        """Equal for documents that have the same words, and 0 for those that have none."""
        self._spool, self._words_seen = spool, 0
        self._loaders: list[list[Callable[[], Any]]] = [[] for _ in self.starts[1:]]
        self._shard_of = np.repeat(_narrow(np.arange(len(self._loaders))), np.diff(self.starts))
        self.document_frequencies = np.concatenate([NO_INTS, *(self._add(postings, min_df) for postings in scan)])

    def __iter__(self) -> Iterator[Shard]:
        for loaders in self._loaders:
            parts = [load() for load in loaders] or [[NO_INTS] * len(Shard._fields)]
            yield Shard(*map(np.concatenate, zip(*parts, strict=True)))

    def _add(self, postings: Postings, min_df: int) -> Ints:
        """Returns the document frequencies of the words that it kept."""
        np.add.at(self.squares, postings.documents, log_weights(postings.frequencies) ** 2)
        counts = postings.document_frequencies
        hashes = scramble(np.arange(1, len(counts) + 1, dtype=np.uint64) + np.uint64(self._words_seen))
        np.add.at(self.fingerprints, postings.documents, hashes.repeat(counts))
        self._words_seen += len(counts)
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
