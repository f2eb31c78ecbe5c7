"""The words and two-word phrases that set each cluster apart."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from docindex.analysis.analyzer import Analyzer
from docindex.analysis.scripts import fold_case
from docindex.arrays import Floats, Ints, Mask, starts_of
from docindex.clusters.labels.sample import Sample
from docindex.clusters.labels.wording import TOP_TERMS, complete, is_fragment, label_of, says_little
from docindex.results import WeightedTerm
from docindex.segments.weights import smooth_idf
from docindex.similarity.limits import FrequencyLimits
from docindex.similarity.sparse import Matrix, row_sums, scale_rows, with_values


class Description(NamedTuple):
    label: str
    terms: list[WeightedTerm]


@dataclass(frozen=True, slots=True)
class _Occurrences:
    """Where each word and phrase stands in a sample's stream, and its term's column. Words have the first columns."""

    positions: Ints
    columns: Ints
    word_columns: int


def describe(
    sample: Sample, clusters: Ints, sizes: Ints, limits: FrequencyLimits, analyzer: Analyzer
) -> list[Description]:
    """A description of each cluster, given the cluster of each sampled text and the clusters' full sizes.

    A term's weight is its mean `tfidf` weight in the cluster less its mean weight in the other documents.
    """
    found = _occurrences(sample, analyzer)
    counts = sample.count(found.positions, found.columns)
    stands_for = (sizes / np.bincount(clusters))[clusters]
    frequencies = with_values(counts, np.ones(counts.nnz)).T @ stands_for
    tfidf = _tfidf(counts, smooth_idf(frequencies, int(sizes.sum())), found.word_columns)
    eligible, totals = _eligible(sample, found, frequencies, limits, int(sizes.sum())), tfidf.T @ stands_for
    speller = _Speller(sample, found, clusters, analyzer)
    descriptions = []
    for cluster, size in enumerate(sizes.tolist()):
        means = tfidf[clusters == cluster].mean(axis=0)
        weights = means - (totals - means * size) / max(1, sizes.sum() - size)
        # A cluster that nothing sets apart is still named, after what it has most of.
        for ranked in (weights * eligible, weights, means):
            if terms := list(islice(speller.best(cluster, ranked), TOP_TERMS)):
                break
        descriptions.append(Description(label_of(cluster, terms), terms))
    return descriptions


def _occurrences(sample: Sample, analyzer: Analyzer) -> _Occurrences:
    stems, base = sample.stems[sample.stream], len(sample.stems)
    apart = np.array([says_little(word) or is_fragment(word, analyzer) for word in sample.words]) | sample.is_stop
    joins = ~apart[sample.stream]
    words = np.flatnonzero(~sample.is_stop[sample.stream])
    phrases = np.flatnonzero(joins[:-1] & joins[1:] & (stems[:-1] != stems[1:]))
    _, columns, counts = np.unique(stems[phrases] * base + stems[phrases + 1], return_inverse=True, return_counts=True)
    repeated = counts[columns] > 1
    columns = base + np.cumsum(counts > 1)[columns[repeated]] - 1
    return _Occurrences(np.concatenate([words, phrases[repeated]]), np.concatenate([stems[words], columns]), base)


def _tfidf(counts: Matrix, idfs: Floats, word_columns: int) -> Matrix:
    """Rows are scaled by the length of their words alone, without phrases, so that a word weighs as in `similar`."""
    weights = counts.data * idfs[counts.indices]
    return scale_rows(
        with_values(counts, weights), np.sqrt(row_sums(counts, weights**2 * (counts.indices < word_columns)))
    )


def _eligible(
    sample: Sample, found: _Occurrences, frequencies: Floats, limits: FrequencyLimits, documents: int
) -> Mask:
    low, high = limits.bounds(documents)
    eligible: Mask = (low <= frequencies.round()) & (frequencies.round() <= high)
    untelling = sample.stems[[says_little(word) for word in sample.words]]
    eligible[untelling[untelling < len(eligible)]] = False
    return eligible


class _Speller:
    """Shows each term the way that a cluster most often writes it."""

    def __init__(self, sample: Sample, found: _Occurrences, clusters: Ints, analyzer: Analyzer) -> None:
        self._sample, self._clusters, self._analyzer, self._word_columns = (
            sample,
            clusters,
            analyzer,
            found.word_columns,
        )
        self._positions = found.positions[np.argsort(found.columns, kind="stable")]
        self._starts = starts_of(np.bincount(found.columns))

    def best(self, cluster: int, weights: Floats) -> Iterator[WeightedTerm]:
        columns = np.flatnonzero(weights > 1e-6)
        text, completed = "", list[str]()
        for column in columns[np.argsort(-weights[columns], kind="stable")].tolist():
            term = self._spell(cluster, column)
            if is_fragment(term, self._analyzer):
                text = text or self._text_of(cluster)
                if any(term in word for word in completed):
                    continue
                completed.append(term := complete(term, text))
            yield WeightedTerm(term, round(float(weights[column]), 6))

    def _spell(self, cluster: int, column: int) -> str:
        sample, positions = self._sample, self._positions[self._starts[column] : self._starts[column + 1]]
        positions = positions[self._clusters[sample.documents[positions]] == cluster][:200]
        runs = sample.stream[positions[:, None] + np.arange(1 + (column >= self._word_columns))]
        ((commonest, _),) = Counter(map(tuple, runs.tolist())).most_common(1)
        return " ".join([sample.words[word].removesuffix("'s") for word in commonest])

    def _text_of(self, cluster: int) -> str:
        return fold_case(" ".join([self._sample.clean_texts[row] for row in np.flatnonzero(self._clusters == cluster)]))
