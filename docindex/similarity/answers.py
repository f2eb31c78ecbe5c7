"""From a snapshot to the answers of `similar_many`, `duplicates` and `to_matrix`."""

from itertools import islice

import numpy as np
from scipy.sparse import csr_matrix

from docindex.arrays import NO_INTS, Ints, Mask, locate
from docindex.clusters.algorithm.phrases import check_ngrams
from docindex.clusters.algorithm.rows import Matrix, unit_rows
from docindex.clusters.algorithm.vocabulary import Limits
from docindex.engine.names import ids_and_sources, keys_of
from docindex.engine.snapshot import Snapshot
from docindex.errors import InputError
from docindex.results import Hit
from docindex.search.search import like_document
from docindex.search.weighting import Weighting, weighting_of
from docindex.segments.columns import Column
from docindex.similarity.duplicates import duplicate_groups
from docindex.similarity.matrices import TermCounts
from docindex.similarity.neighbours import NO_NEIGHBOUR, Nearest, nearest
from docindex.similarity.results import Duplicate, DuplicateGroup, Neighbours

_FEW = 100
"""Searching for so many documents one by one takes less time than making the matrix."""


def nearest_slots(snapshot: Snapshot, asked: Ints, chosen: Mask, n: int, rank: str) -> Nearest:
    """For each asked slot, what `similar` finds among the chosen ones."""
    n, ranking = min(n, int(chosen.sum())), weighting_of(rank)
    if len(asked) < _FEW:
        found, left = Nearest.of_none(len(asked), n), np.ones(len(asked), np.bool_)
    else:
        found, left = _multiply(snapshot, asked, chosen, n, ranking)
    for row in np.flatnonzero(left).tolist():
        slots, weights = like_document(snapshot, asked.item(row), rank, chosen).best(n)
        found.documents[row, : len(slots)], found.scores[row, : len(slots)] = slots, weights
    return found


def _multiply(snapshot: Snapshot, asked: Ints, chosen: Mask, n: int, ranking: Weighting) -> tuple[Nearest, Mask]:
    """Also says which are left to do: those that are compared by stop words, for which the matrix has no columns."""
    counts, live, candidates = TermCounts.of_content(snapshot), snapshot.live(), np.flatnonzero(chosen)
    queries = counts.as_queries(ranking)[(live.cumsum() - 1)[asked]]
    places, is_candidate = locate(candidates, asked)
    own = np.where(is_candidate, places, NO_NEIGHBOUR)
    rows, scores = nearest(queries, counts.as_documents(ranking)[chosen[live]], n, own)
    return Nearest(np.append(candidates, NO_NEIGHBOUR)[rows], scores), _has_only_stop_words(snapshot, queries, asked)


def neighbours_of(snapshot: Snapshot, asked: Ints, chosen: Mask, n: int, rank: str) -> list[Neighbours]:
    slots, scores = nearest_slots(snapshot, asked, chosen, n, rank)
    is_hit = slots != NO_NEIGHBOUR
    named, places = np.unique(np.append(slots[is_hit], asked), return_inverse=True)
    ids, sources = (np.array(names, object)[places].tolist() for names in ids_and_sources(snapshot, named.tolist()))
    hits, askers = map(Hit, ids, sources, scores[is_hit].tolist()), slice(len(places) - len(asked), None)
    lists = [list(islice(hits, count)) for count in is_hit.sum(axis=1).tolist()]
    return list(map(Neighbours, ids[askers], sources[askers], lists))


def duplicates_among(snapshot: Snapshot, chosen: Mask, threshold: float) -> list[DuplicateGroup]:
    if not (isinstance(threshold, int | float) and 0 < threshold <= 1):
        raise InputError(
            f"The threshold is {threshold!r}. It is a cosine: choose one above 0 and up to 1, such as 0.9."
        )
    tfidf, rows, slots = weighting_of("tfidf"), np.flatnonzero(chosen[snapshot.live()]), np.flatnonzero(chosen)
    vectors = TermCounts.of_content(snapshot).as_queries(tfidf)[rows]
    groups = [slots[group] for group in duplicate_groups(vectors, threshold)]
    if (bare := _has_only_stop_words(snapshot, vectors, slots)).sum() > 1:
        vectors = TermCounts.of_stop_words(snapshot).as_queries(tfidf)[rows[bare]]
        groups += [slots[bare][group] for group in duplicate_groups(vectors, threshold)]
    groups.sort(key=lambda group: (-len(group), group[0]))
    keys = (Duplicate(id_, source) for source, id_ in keys_of(snapshot, np.concatenate([NO_INTS, *groups]).tolist()))
    return [DuplicateGroup(len(group), list(islice(keys, len(group)))) for group in groups]


def matrix_of(
    snapshot: Snapshot, chosen: Mask, rank: str, ngrams: int, min_df: float, max_df: float
) -> tuple[csr_matrix, list[tuple[str, str]], list[str]]:
    ranking = weighting_of(rank)
    low, high = Limits.of(min_df, max_df).checked_bounds(snapshot.layout.count)
    counts = TermCounts.of_content(snapshot, check_ngrams(ngrams))
    counts = counts.with_columns((low <= counts.document_frequencies) & (counts.document_frequencies <= high))
    matrix = counts.matrix if ranking.name == "counts" else counts.as_documents(ranking)
    if ranking.name == "cosine":  # Its stored norms are of single words, whatever their frequency.
        matrix = unit_rows(matrix)
    keys = keys_of(snapshot, np.flatnonzero(chosen).tolist())
    return csr_matrix(matrix[chosen[snapshot.live()]]), keys, counts.words()


def _has_only_stop_words(snapshot: Snapshot, vectors: Matrix, slots: Ints) -> Mask:
    bare: Mask = (np.diff(vectors.indptr) == 0) & (snapshot.column(Column.LENGTHS)[slots] > 0)
    return bare
