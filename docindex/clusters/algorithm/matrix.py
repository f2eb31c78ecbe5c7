"""The matrix that is clustered: a unit row of (1 + ln tf) · idf for each document, kept shard by shard."""

from collections.abc import Callable, Iterable, Iterator, Set
from itertools import pairwise

import numpy as np
from scipy import sparse

from docindex.arrays import NO_INTS, Ints, Mask, locate, run_starts
from docindex.clusters.algorithm.centroids import document_norms
from docindex.clusters.algorithm.options import FitOptions
from docindex.segments.postings import Postings
from docindex.segments.weights import log_weights, smooth_idf
from docindex.similarity.phrases import Phrases, find_phrases, phrase_digits, spell
from docindex.similarity.shards import Shard, Shards
from docindex.similarity.sparse import Hashes, Matrix, fingerprints, row_sums, scale_rows, scramble
from docindex.similarity.spool import Blocks, Spool

_MAX_CANDIDATES = 4_000_000
"""Phrases are counted exactly until there are so many. Then the rarest so far are forgotten."""
_SYLLABLE_SHARE = 0.5
"""Korean is indexed by syllables and by their pairs. A syllable says less, and keeps so much of its idf."""

Screen = Callable[[Ints], Set[str]]
"""Gives the terms to ignore. It is given the rows in a random order, so that it can read a sample of them."""


class _Totals:
    """What is summed for each document as the scan passes, over all its words, whether or not they get a column."""

    def __init__(self, documents: int) -> None:
        self.squares = np.zeros(documents)
        """Of (1 + ln tf)."""
        self.fingerprints = np.zeros(documents, np.uint64)
        """Equal for documents that have the same words, and 0 for those that have none."""

    def passing(self, scan: Iterable[Postings]) -> Iterator[Postings]:
        first = 1
        for postings in scan:
            hashes = scramble(np.arange(first, first := first + len(postings.terms), dtype=np.uint64))
            np.add.at(self.fingerprints, postings.documents, hashes.repeat(postings.document_frequencies))
            np.add.at(self.squares, postings.documents, log_weights(postings.frequencies) ** 2)
            yield postings


class DocumentMatrix(Blocks):
    """A row for each document and a column for each term, words first. Iterating gives blocks of rows, in order.

    An ignored word has an empty column and an idf of 0, so that it does not count as unknown in a later document.
    """

    def __init__(
        self, scan: Iterable[Postings], lengths: Ints, options: FitOptions, spool: Spool, screen: Screen | None = None
    ) -> None:
        super().__init__(spool)
        self.count, self._ngrams, totals = len(lengths), options.ngrams, _Totals(len(lengths))
        low, high = options.limits.bounds(self.count)
        shards = Shards(totals.passing(scan), lengths, low, spool)
        self.has_words = bool(totals.squares.any())
        ignored = screen(_shuffled(totals.fingerprints, 0)) if screen and self.has_words else set[str]()
        is_ignored = np.array([word in ignored for word in shards.words], np.bool_)
        self.has_ignored = bool(is_ignored.any())
        self._digits = phrase_digits(shards.words) * ~is_ignored if options.ngrams > 1 else NO_INTS
        self._choose_terms(shards, is_ignored, low, high, options.max_terms)
        self.norms = np.zeros(self.count, np.float32)
        """What each row was divided by."""
        self.fingerprints = np.zeros(self.count, np.uint64)
        """Equal for documents that have the same terms equally often, and 0 for those that have none."""
        for shard, (start, end) in zip(shards, pairwise(shards.starts.tolist()), strict=True):
            weights = self._log_weights(shard, end - start)
            known_squares = row_sums(weights, weights.data**2 * (weights.indices < self._word_count))
            weights.data *= self.idf.take(weights.indices)
            weights.eliminate_zeros()
            self.fingerprints[start:end] = fingerprints(weights)
            unknown_squares = totals.squares[start:end] - known_squares
            self.norms[start:end] = document_norms(row_sums(weights, weights.data**2), unknown_squares, self.count)
            self.append(scale_rows(weights, self.norms[start:end]))

    def shuffled(self, seed: int) -> Ints:
        """The rows that have terms, in a random order that depends on their content and not on their order."""
        return _shuffled(self.fingerprints, seed)

    def _choose_terms(self, shards: Shards, is_ignored: Mask, low: int, high: int, max_terms: int) -> None:
        keys, key_counts = self._count_phrases(shards) if self._ngrams > 1 else (NO_INTS, NO_INTS)
        counts = np.concatenate([shards.document_frequencies, key_counts])
        # A lone letter or digit is mostly an initial or the mark of a list, and says nothing of a subject.
        counts[: len(shards.words)] *= np.array(
            [len(word) > 1 or not word.isascii() for word in shards.words], np.bool_
        )
        is_ignored = np.append(is_ignored, np.zeros(len(keys), np.bool_))
        allowed = np.flatnonzero((low <= counts) & (counts <= high) & ~is_ignored)
        chosen = np.sort(np.append(allowed[_commonest(counts[allowed], max_terms)], np.flatnonzero(is_ignored)))
        words, phrases = np.split(chosen, [chosen.searchsorted(len(shards.words))])
        self._keys = keys[phrases - len(shards.words)]
        self._word_count = len(words)
        self._column_of = np.full(len(shards.words), -1, np.int32)
        self._column_of[words] = np.arange(len(words))
        self.terms = [shards.words[word] for word in words.tolist()] + spell(self._keys, shards.words)
        shares = np.where(is_ignored[chosen], 0, [_SYLLABLE_SHARE if _is_syllable(term) else 1 for term in self.terms])
        self.idf = (smooth_idf(counts[chosen], self.count) * shares).astype(np.float32)

    def _phrases(self, shard: Shard) -> Phrases:
        digits = self._digits.take(shard.words)
        return find_phrases(digits, shard.documents, shard.frequencies, shard.position_gaps, self._ngrams)

    def _count_phrases(self, shards: Shards) -> tuple[Ints, Ints]:
        keys = counts = NO_INTS
        for shard in shards:
            more, starts = self._phrases(shard).distinct()
            keys, counts = np.concatenate([keys, more]), np.concatenate([counts, np.diff(starts)])
            order = np.argsort(keys, kind="stable")
            firsts = np.flatnonzero(run_starts(keys[order]))
            keys, counts = keys[order[firsts]], np.add.reduceat(counts[order], firsts)
            if len(keys) > _MAX_CANDIDATES:
                kept = _commonest(counts, _MAX_CANDIDATES // 2)
                keys, counts = keys[kept], counts[kept]
        return keys, counts

    def _log_weights(self, shard: Shard, count: int) -> Matrix:
        columns, rows, frequencies = self._column_of.take(shard.words), shard.documents, shard.frequencies
        if len(self._keys):
            phrases = self._phrases(shard)
            indices, found = locate(self._keys, phrases.keys)
            columns = np.concatenate([columns, np.where(found, self._word_count + indices, -1)], dtype=np.int32)
            rows = np.concatenate([rows, phrases.documents])
            frequencies = np.concatenate([frequencies, phrases.frequencies])
        known = columns >= 0
        weights = log_weights(frequencies[known]).astype(np.float32)
        cells = rows[known].astype(np.int32), columns[known]
        return sparse.csr_array((weights, cells), shape=(count, len(self.terms)))


def _shuffled(prints: Hashes, seed: int) -> Ints:
    """The rows whose fingerprint is not 0, in an order that depends only on the fingerprints and the seed."""
    rows = np.flatnonzero(prints)
    rows = rows[np.argsort(prints[rows], kind="stable")]
    prints, indices = prints[rows], np.arange(len(rows))
    earlier_copies = indices - np.maximum.accumulate(indices * run_starts(prints))
    return rows[np.argsort(scramble(scramble(prints + np.uint64(seed)) + earlier_copies.astype(np.uint64)))]


def _is_syllable(term: str) -> bool:
    return len(term) == 1 and "가" <= term <= "힣"


def _commonest(document_frequencies: Ints, count: int) -> Ints:
    """The indices of the `count` highest frequencies, ascending. Ties go to the earlier."""
    return np.sort(np.argsort(-document_frequencies, kind="stable")[:count])
