"""The exact nearest neighbours of many documents at once.

A sparse product costs the square of each term's frequency, so the few commonest terms are nearly all of its work.
Those are multiplied as dense matrices, which is many times faster for each product, and only the rest as sparse ones.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from os import cpu_count
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from docindex.arrays import Floats, Ints, starts_of
from docindex.clustering.rows import Matrix

NO_NEIGHBOUR = -1

_DENSE_SHARE = 1 / 400
"""A term is dense if it adds to more than this share of all scores."""
_DENSE_CELLS = 1 << 26
_BLOCK_CELLS = 1 << 21
_GROUP = 32


class Nearest(NamedTuple):
    """A row for each query, best first. Equal scores go to the earlier document."""

    documents: Ints
    """NO_NEIGHBOUR where fewer than n documents score above 0."""
    scores: Floats


class _Split(NamedTuple):
    """Documents by term, with a column for each document and a few of zeros to fill the last group."""

    dense_terms: Ints
    dense: Floats
    sparse: Matrix


def nearest(queries: Matrix, documents: Matrix, n: int, own: Ints) -> Nearest:
    """The n highest products of each query with the documents, but for the document that is `own` to it, if any."""
    found = Nearest(np.full((len(own), n), NO_NEIGHBOUR, np.int32), np.zeros((len(own), n), np.float32))
    if not found.documents.size:
        return found
    split = _split(queries, documents)
    step = max(16, _BLOCK_CELLS // split.sparse.shape[1])
    search = partial(_search, queries.astype(np.float32, copy=False), split, own, found)
    with threadpool_limits(1), ThreadPoolExecutor(cpu_count()) as pool:  # Neither product holds the interpreter lock.
        list(pool.map(search, [slice(start, start + step) for start in range(0, len(own), step)]))
    return found


def _split(queries: Matrix, documents: Matrix) -> _Split:
    count, terms = documents.shape
    by_term = documents.T.astype(np.float32).tocsr()
    by_term.resize(terms, (count // _GROUP + 1) * _GROUP)
    products = np.bincount(queries.indices, minlength=terms) * np.diff(by_term.indptr)
    costly = np.flatnonzero(products > _DENSE_SHARE * queries.shape[0] * count)
    dense_terms = costly[np.argsort(-products[costly])[: _DENSE_CELLS // by_term.shape[1]]]
    dense = by_term[dense_terms].toarray()
    by_term.data[np.repeat(np.isin(np.arange(terms), dense_terms), np.diff(by_term.indptr))] = 0
    by_term.eliminate_zeros()
    return _Split(dense_terms, dense, by_term)


def _search(queries: Matrix, split: _Split, own: Ints, found: Nearest, rows: slice) -> None:
    block, own = queries[rows], own[rows]
    scores = block[:, split.dense_terms].toarray() @ split.dense
    scores += (block @ split.sparse).toarray()
    scores[np.flatnonzero(own >= 0), own[own >= 0]] = 0
    _keep_best(scores, found.documents[rows], found.scores[rows])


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
