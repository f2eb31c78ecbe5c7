"""The weightings of words. A score is the sum, over a query's terms, of a query weight times a document weight."""

import math
from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np

from docindex.arrays import Floats, Ints
from docindex.engine.caches import per_commit
from docindex.engine.snapshot import Snapshot
from docindex.errors import InputError
from docindex.search.norms import count_norms, tfidf_norms
from docindex.search.request import check_rank
from docindex.segments.columns import Column
from docindex.segments.weights import log_weights, smooth_idf

NAVIGATION_SHARE = 0.25
"""How much of its weights a table of contents or a book's index keeps."""


class Measure(NamedTuple):
    """Which norms and lengths apply."""

    of_passages: bool = False
    with_stop_words: bool = False
    """Stop words rank only in a query that has nothing else, and then they count in norms and lengths too."""

    def column(self, name: str) -> Column:
        return Column("passage_" * self.of_passages + name + "_with_stop_words" * self.with_stop_words)


class Weighting(ABC):
    """Both weights must be positive, since scoring passes over units whose partial sums are too low."""

    name: ClassVar[str]
    is_cosine: ClassVar[bool] = True
    """Whether the query's weights are divided by their Euclidean length."""
    has_passages: ClassVar[bool] = True
    """Whether a query scores passages. Comparisons of documents never do."""

    @abstractmethod
    def query_weight(self, count: int, frequency: int, documents: int) -> float:
        """For a term written `count` times, that `frequency` of the index's `documents` have."""

    @abstractmethod
    def document_weights(self, snapshot: Snapshot, units: Ints, counts: Ints, measure: Measure) -> Floats:
        """The weights of all of a term's live postings, in passages or documents as `measure` says."""


class Cosine(Weighting):
    """SMART lnc.ltc. With idf on the query's side alone, a document's norm is fixed when it is added."""

    name = "cosine"

    def query_weight(self, count: int, frequency: int, documents: int) -> float:
        idf = math.log((documents + 1) / (frequency + 0.5))
        return idf if count == 1 else (1 + math.log(count)) * idf

    def document_weights(self, snapshot: Snapshot, units: Ints, counts: Ints, measure: Measure) -> Floats:
        weights = log_weights(counts)
        weights /= _divisors(snapshot, measure).take(units)
        return weights


class Counts(Weighting):
    """The cosine of raw counts, as scikit-learn's `CountVectorizer` gives them."""

    name = "counts"
    has_passages = False

    def idf(self, frequencies: Ints | int, documents: int) -> Floats:
        return np.ones_like(frequencies, np.float64)

    def norms(self, snapshot: Snapshot, with_stop_words: bool) -> Floats:
        return count_norms(snapshot, with_stop_words)

    def query_weight(self, count: int, frequency: int, documents: int) -> float:
        return count * float(self.idf(frequency, documents))

    def document_weights(self, snapshot: Snapshot, units: Ints, counts: Ints, measure: Measure) -> Floats:
        norms = self.norms(snapshot, measure.with_stop_words)
        return counts / norms.take(units) * self.idf(len(units), snapshot.layout.count)


class TfIdf(Counts):
    """The cosine of scikit-learn's `TfidfVectorizer`."""

    name = "tfidf"

    def idf(self, frequencies: Ints | int, documents: int) -> Floats:
        return smooth_idf(frequencies, documents)

    def norms(self, snapshot: Snapshot, with_stop_words: bool) -> Floats:
        return tfidf_norms(snapshot, with_stop_words)


class Bm25(Weighting):
    name = "bm25"
    is_cosine = False
    K1, B = 1.2, 0.75

    def query_weight(self, count: int, frequency: int, documents: int) -> float:
        return count * math.log(1 + (documents - frequency + 0.5) / (frequency + 0.5))

    def document_weights(self, snapshot: Snapshot, units: Ints, counts: Ints, measure: Measure) -> Floats:
        lengths, mean = snapshot.column(measure.column("lengths")), _mean_length(snapshot, measure)
        saturation = self.K1 * (1 - self.B + self.B / mean * lengths.take(units))
        weights: Floats = counts * (self.K1 + 1) / (counts + saturation)
        return weights * _shares(snapshot).take(units) if measure.of_passages else weights


_WEIGHTINGS: dict[str, Weighting] = {kind.name: kind() for kind in (Cosine, TfIdf, Counts, Bm25)}


def weighting_of(rank: str) -> Weighting:
    if rank not in _WEIGHTINGS:
        raise InputError(f'This cannot go by "{check_rank(rank)}". Choose from {", ".join(_WEIGHTINGS)}.')
    return _WEIGHTINGS[rank]


@per_commit
def _shares(snapshot: Snapshot) -> Floats:
    """What each passage's weights are multiplied by."""
    return np.array([1, NAVIGATION_SHARE], np.float32).take(snapshot.column(Column.PASSAGE_IS_NAVIGATION))


@per_commit
def _divisors(snapshot: Snapshot, measure: Measure) -> Floats:
    norms: Floats = snapshot.column(measure.column("norms"))
    is_scaled = measure.of_passages and snapshot.column(Column.PASSAGE_IS_NAVIGATION).any()
    return norms / _shares(snapshot) if is_scaled else norms


@per_commit
def _mean_length(snapshot: Snapshot, measure: Measure) -> float:
    live = snapshot.live_passages() if measure.of_passages else snapshot.live()
    return float(snapshot.column(measure.column("lengths")).mean(where=live))
