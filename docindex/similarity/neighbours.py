"""The exact nearest neighbours of many documents at once.

A sparse product costs the square of each term's frequency, so the few commonest terms are nearly all of its work.
Those are multiplied as dense matrices, which is many times faster for each product, and only the rest as sparse ones.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from os import cpu_count
from typing import NamedTuple

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from docindex.arrays import Floats, Ints, Mask, locate, starts_of
from docindex.engine.names import ids_and_sources
from docindex.engine.snapshot import Snapshot
from docindex.results import Hit
from docindex.search.search import like_document
from docindex.search.weighting import Weighting, weighting_of
from docindex.similarity.matrix import TermCounts, has_only_stop_words
from docindex.similarity.results import Neighbours
from docindex.similarity.sparse import Matrix

NO_NEIGHBOUR = -1

_FEW = 100
"""Searching for so many documents one by one takes less time than making the matrix."""
_DENSE_SHARE = 1 / 150
"""A term is dense if it adds to more than this share of all scores."""
_DENSE_CELLS = 1 << 26
_BLOCK_CELLS = 1 << 19
_GROUP = 32


class Nearest(NamedTuple):
    """A row for each query, best first. Equal scores go to the earlier document."""

    documents: Ints
    """NO_NEIGHBOUR where fewer than n documents score above 0."""
    scores: Floats

    @classmethod
    def of_none(cls, queries: int, n: int) -> "Nearest":
        return cls(np.full((queries, n), NO_NEIGHBOUR, np.int32), np.zeros((queries, n), np.float32))


class _Split(NamedTuple):
    """The dense and the sparse factors of a product. Columns of zeros pad the documents to a multiple of `_GROUP`."""

    dense_queries: Floats
    dense_documents: Floats
    queries: Matrix
    documents: Matrix
    """By term, without the dense ones."""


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
    """The neighbours by a matrix product, and which asked slots it misses because they have only stop words."""
    counts, live, candidates = TermCounts.of_content(snapshot), snapshot.live(), np.flatnonzero(chosen)
    queries = counts.as_queries(ranking)[(live.cumsum() - 1)[asked]]
    indices, is_candidate = locate(candidates, asked)
    own = np.where(is_candidate, indices, NO_NEIGHBOUR)
    rows, scores = _best_products(queries, counts.as_documents(ranking)[chosen[live]], n, own)
    return Nearest(np.append(candidates, NO_NEIGHBOUR)[rows], scores), has_only_stop_words(snapshot, queries, asked)


def neighbours_of(snapshot: Snapshot, asked: Ints, chosen: Mask, n: int, rank: str) -> list[Neighbours]:
    slots, scores = nearest_slots(snapshot, asked, chosen, n, rank)
    is_hit = slots != NO_NEIGHBOUR
    named, indices = np.unique(np.append(slots[is_hit], asked), return_inverse=True)
    ids, sources = (np.array(names, object)[indices].tolist() for names in ids_and_sources(snapshot, named.tolist()))
    hits, askers = map(Hit, ids, sources, scores[is_hit].tolist()), slice(len(indices) - len(asked), None)
    lists = [list(islice(hits, count)) for count in is_hit.sum(axis=1).tolist()]
    return list(map(Neighbours, ids[askers], sources[askers], lists))


def _best_products(queries: Matrix, documents: Matrix, n: int, own: Ints) -> Nearest:
    """The n highest products of each query with the documents, but for the document that is `own` to it, if any."""
    found = Nearest.of_none(len(own), n)
    if not found.documents.size:
        return found
    split = _split(queries, documents)
    step = max(8, _BLOCK_CELLS // split.documents.shape[1])
    blocks = [slice(start, min(start + step, len(own))) for start in range(0, len(own), step)]
    with threadpool_limits(1), ThreadPoolExecutor(cpu_count()) as pool:  # Neither product holds the interpreter lock.
        list(pool.map(partial(_search, split, own, found), blocks))
    return found


def _split(queries: Matrix, documents: Matrix) -> _Split:
    count, terms = documents.shape
    by_term = documents.T.tocsr()
    by_term.resize(terms, (count // _GROUP + 1) * _GROUP)
    products = np.bincount(queries.indices, minlength=terms) * np.diff(by_term.indptr)
    costly = np.flatnonzero(products > _DENSE_SHARE * queries.shape[0] * count)
    dense_terms = costly[np.argsort(-products[costly])[: _DENSE_CELLS // max(by_term.shape[1], queries.shape[0])]]
    dense = by_term[dense_terms].toarray()
    by_term.data[np.repeat(np.isin(np.arange(terms), dense_terms), np.diff(by_term.indptr))] = 0
    by_term.eliminate_zeros()
    return _Split(queries[:, dense_terms].toarray(), dense, queries, by_term)


def _search(split: _Split, own: Ints, found: Nearest, rows: slice) -> None:
    scores, own = split.dense_queries[rows] @ split.dense_documents, own[rows]
    scores += _sparse_scores(split.queries, rows, split.documents)
    scores[np.flatnonzero(own >= 0), own[own >= 0]] = 0
    _keep_best(scores, found.documents[rows], found.scores[rows])


def _sparse_scores(queries: Matrix, rows: slice, by_term: Matrix) -> Floats:
    """Each query's weighted postings, laid end to end, are a row with repeated columns, which `toarray` adds up.

    That is three times as fast as a sparse product, which first works out where its result is not 0.
    """
    starts = queries.indptr[rows.start : rows.stop + 1]
    terms = slice(starts[0], starts[-1])
    lists = by_term[queries.indices[terms]]
    lists.data *= queries.data[terms].repeat(np.diff(lists.indptr))
    joined = lists.data, lists.indices, lists.indptr[starts - starts[0]]
    scores: Floats = sparse.csr_array(joined, (len(starts) - 1, by_term.shape[1])).toarray()
    return scores


def _keep_best(scores: Floats, best_documents: Ints, best_scores: Floats) -> None:
    n = best_documents.shape[1]
    grouped = scores.reshape(len(scores), _GROUP, -1)
    maxima = grouped.max(axis=1)
    # n groups each have a score at the floor or above it, so nothing below the floor is among the best n.
    floors = np.partition(maxima, -n, axis=1)[:, -n] if n <= maxima.shape[1] else np.zeros(len(scores), np.float32)
    floors = floors.clip(min=np.finfo(np.float32).tiny)
    rows, groups = np.nonzero(maxima >= floors[:, None])
    pairs, members = np.nonzero(grouped[rows, :, groups] >= floors[rows, None])
    rows, documents = rows[pairs], members * maxima.shape[1] + groups[pairs]
    order = np.lexsort((documents, -scores[rows, documents], rows))
    ranks = np.arange(len(rows)) - starts_of(np.bincount(rows))[rows]
    kept = ranks < n
    rows, ranks, documents = rows[kept], ranks[kept], documents[order[kept]]
    best_documents[rows, ranks], best_scores[rows, ranks] = documents, scores[rows, documents]
