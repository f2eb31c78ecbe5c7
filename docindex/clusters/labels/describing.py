"""The top terms of any groups of documents, from a sample of each: for corrected clusters, and for Other."""

from collections.abc import Sequence

import numpy as np

from docindex.arrays import Ints
from docindex.clusters.labels.sample import Sample, choose_sample
from docindex.clusters.labels.terms import describe
from docindex.engine.membership import OTHER, OUTSIDE
from docindex.engine.snapshot import Snapshot
from docindex.results import WeightedTerm
from docindex.segments.columns import Column
from docindex.similarity.limits import FrequencyLimits
from docindex.similarity.sparse import scramble
from docindex.store.clusters import ClusteringRow

_WORDS = 250_000
_WORDS_FOR_OTHER = 40_000
"""Other is described whenever it is listed, so its sample is small."""
_CHARACTERS_A_WORD = 20


def top_terms(
    snapshot: Snapshot, row: ClusteringRow, groups: Ints, words: int = _WORDS
) -> dict[int, list[WeightedTerm]]:
    """The terms that set each group apart, given each slot's group. A group without words is left out."""
    lengths = snapshot.column(Column.LENGTHS).astype(np.int64)
    slots = np.flatnonzero((groups >= 0) & (lengths > 0))
    if not len(slots):
        return {}
    numbers, labels, sizes = np.unique(groups[slots], return_inverse=True, return_counts=True)
    shuffled = np.argsort(scramble(snapshot.numbers()[slots].astype(np.uint64)))
    shown = choose_sample(shuffled, labels, lengths[slots], words)
    ignore: Sequence[str] = row.options.get("ignore", ())
    sample = Sample.read(snapshot, slots[shown], words * _CHARACTERS_A_WORD, ignore)
    limits = FrequencyLimits.of(row.options["min_df"], row.options["max_df"])
    descriptions = describe(sample, labels[shown], sizes, limits, snapshot.analyzer)
    return {number: one.terms for number, one in zip(numbers.tolist(), descriptions, strict=True)}


def terms_of_other(snapshot: Snapshot, row: ClusteringRow, clusters: Ints) -> list[WeightedTerm]:
    """The terms that set the documents in no cluster apart from those in one, given each slot's cluster."""
    if not snapshot.column(Column.LENGTHS)[clusters == OTHER].any():
        return []
    groups = np.where(clusters == OUTSIDE, OUTSIDE, clusters == OTHER)
    return top_terms(snapshot, row, groups, _WORDS_FOR_OTHER)[1]
