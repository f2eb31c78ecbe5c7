"""The exact nearest neighbours of many documents at once.

A sparse product costs the square of each term's frequency, so the few commonest terms are nearly all of its work.
Those are multiplied as dense matrices, which is many times faster for each product, and only the rest as sparse ones.
Both sides are cut into tiles of rows, and one tile of each is worked on at a time.
"""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice, pairwise
from os import cpu_count
from typing import NamedTuple

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from docindex.arrays import NO_INTS, Floats, Ints, Mask, locate, ranges
from docindex.engine.names import ids_and_sources
from docindex.engine.snapshot import Snapshot
from docindex.results import Hit
from docindex.search.search import like_document
from docindex.search.weighting import Counts, Weighting, weighting_of
from docindex.similarity.counts import TermCounts, Weights, has_only_stop_words
from docindex.similarity.results import Neighbours
from docindex.similarity.sparse import Matrix
from docindex.similarity.spool import Blocks, Spool

NO_NEIGHBOUR = -1

_FEW = 100
"""Searching for so many documents one by one takes less time than making the matrix."""
_DENSE_SHARE = 1 / 150
"""A term is dense if it adds to more than this share of all scores."""
_DENSE_CELLS = 1 << 24
_TILE_ROWS, _TILE_WEIGHTS = 40_000, 3_000_000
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


class _Side:
    """The queries or the documents of a product, as tiles of rows."""

    def __init__(self, blocks: Iterable[Matrix], terms: int, spool: Spool) -> None:
        self.tiles = Blocks(spool)
        self.document_frequencies = np.zeros(terms, np.int64)
        lengths = []
        for tile in _tiles(blocks):
            self.tiles.append(tile)
            self.document_frequencies += np.bincount(tile.indices, minlength=terms)
            lengths.append(np.diff(tile.indptr))
        self.lengths = np.concatenate([NO_INTS, *lengths])
        """How many terms each row has."""


class _Split(NamedTuple):
    """A tile's dense terms, and the rest. Queries have a row each, and documents a column."""

    dense: Floats
    rest: Matrix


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
    distinct, rows = np.unique(asked, return_inverse=True)
    candidates, is_asked = np.flatnonzero(chosen), np.zeros_like(chosen)
    is_asked[distinct] = True
    indices, is_candidate = locate(candidates, distinct)
    with Spool() as spool:
        queries, documents = _sides(snapshot, is_asked, chosen, ranking, spool)
        found = _best_products(queries, documents, n, np.where(is_candidate, indices, NO_NEIGHBOUR))
    nearest = Nearest(np.append(candidates, NO_NEIGHBOUR)[found.documents[rows]], found.scores[rows])
    return nearest, has_only_stop_words(snapshot, asked, queries.lengths[rows])


def _sides(snapshot: Snapshot, asked: Mask, chosen: Mask, ranking: Weighting, spool: Spool) -> tuple[_Side, _Side]:
    with Spool() as passing:
        counts = TermCounts.of_content(snapshot, passing)
        weights, terms = Weights(snapshot, ranking, counts.document_frequencies), len(counts.document_frequencies)
        queries = _Side((weights.as_queries(rows) for _, rows in counts.blocks(asked)), terms, spool)
        if isinstance(ranking, Counts) and np.array_equal(asked, chosen):
            return queries, queries
        return queries, _Side(
            (weights.as_documents(rows, slots) for slots, rows in counts.blocks(chosen)), terms, spool
        )


def neighbours_of(snapshot: Snapshot, asked: Ints, chosen: Mask, n: int, rank: str) -> list[Neighbours]:
    slots, scores = nearest_slots(snapshot, asked, chosen, n, rank)
    is_hit = slots != NO_NEIGHBOUR
    named, indices = np.unique(np.append(slots[is_hit], asked), return_inverse=True)
    ids, sources = (np.array(names, object)[indices].tolist() for names in ids_and_sources(snapshot, named.tolist()))
    hits, askers = map(Hit, ids, sources, scores[is_hit].tolist()), slice(len(indices) - len(asked), None)
    lists = [list(islice(hits, count)) for count in is_hit.sum(axis=1).tolist()]
    return list(map(Neighbours, ids[askers], sources[askers], lists))


def _tiles(blocks: Iterable[Matrix]) -> Iterator[Matrix]:
    """Successive blocks, joined until they have enough rows or weights."""
    held: list[Matrix] = []
    for block in blocks:
        held.append(block)
        if sum(one.shape[0] for one in held) >= _TILE_ROWS or sum(one.nnz for one in held) >= _TILE_WEIGHTS:
            yield sparse.vstack(held, format="csr")
            held = []
    if held:
        yield sparse.vstack(held, format="csr")


def _best_products(queries: _Side, documents: _Side, n: int, own: Ints) -> Nearest:
    """The n highest products of each query with the documents, but for the document that is `own` to it, if any."""
    found = Nearest.of_none(len(own), n)
    if not found.documents.size:
        return found
    dense_terms = _dense_terms(queries, documents)
    with threadpool_limits(1), ThreadPoolExecutor(cpu_count()) as pool:  # Neither product holds the interpreter lock.
        for tile, first in zip(documents.tiles, documents.tiles.starts, strict=False):
            by_term = _split_documents(tile, dense_terms)
            step = max(8, _BLOCK_CELLS // by_term.rest.shape[1])
            for asked, (start, end) in zip(queries.tiles, pairwise(queries.tiles.starts), strict=True):
                best = Nearest(found.documents[start:end], found.scores[start:end])
                search = partial(_search, _split_queries(asked, dense_terms), by_term, first, own[start:end], best)
                list(
                    pool.map(search, [slice(row, min(row + step, end - start)) for row in range(0, end - start, step)])
                )
    return found


def _dense_terms(queries: _Side, documents: _Side) -> Ints:
    """They are the same in every tile, so that equal documents get equal scores."""
    products = queries.document_frequencies * documents.document_frequencies
    costly = np.flatnonzero(products > _DENSE_SHARE * len(queries.lengths) * len(documents.lengths))
    rows = max(np.diff(side.tiles.starts).max() for side in (queries, documents))
    return costly[np.argsort(-products[costly])[: _DENSE_CELLS // rows]]


def _split_documents(tile: Matrix, dense_terms: Ints) -> _Split:
    """Columns of zeros pad the documents to a multiple of `_GROUP`. The rest's dense terms are never asked for."""
    by_term = tile.T.tocsr()
    by_term.resize(tile.shape[1], (tile.shape[0] // _GROUP + 1) * _GROUP)
    return _Split(by_term[dense_terms].toarray(), by_term)


def _split_queries(tile: Matrix, dense_terms: Ints) -> _Split:
    is_sparse = np.ones(tile.shape[1], np.bool_)
    is_sparse[dense_terms] = False
    rest = tile.copy()
    rest.data *= is_sparse.take(rest.indices)
    rest.eliminate_zeros()
    return _Split(tile[:, dense_terms].toarray(), rest)


def _search(queries: _Split, documents: _Split, first: int, own: Ints, found: Nearest, rows: slice) -> None:
    """Add to what these rows have found, from the tile of documents that starts at `first`."""
    scores, own = queries.dense[rows] @ documents.dense, own[rows] - first
    scores += _sparse_scores(queries.rest, rows, documents.rest)
    is_here = (own >= 0) & (own < scores.shape[1])
    scores[np.flatnonzero(is_here), own[is_here]] = 0
    _keep_best(scores, first, found.documents[rows], found.scores[rows])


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


def _keep_best(scores: Floats, first: int, best_documents: Ints, best_scores: Floats) -> None:
    """Merge the scores of the documents from `first` on into the best of the earlier ones, in place."""
    n = best_documents.shape[1]
    grouped = scores.reshape(len(scores), _GROUP, -1)
    maxima = grouped.max(axis=1)
    # n groups each have a score at the floor or above it, so nothing below the floor is among the best n.
    floors = np.partition(maxima, -n, axis=1)[:, -n] if n <= maxima.shape[1] else np.zeros(len(scores), np.float32)
    floors = np.maximum(floors, best_scores[:, -1]).clip(min=np.finfo(np.float32).tiny)
    rows, groups = np.nonzero(maxima >= floors[:, None])
    pairs, members = np.nonzero(grouped[rows, :, groups] >= floors[rows, None])
    rows, columns = rows[pairs], members * maxima.shape[1] + groups[pairs]
    earlier = best_scores.nonzero()
    documents = np.append(best_documents[earlier], first + columns)
    rows, values = np.append(earlier[0], rows), np.append(best_scores[earlier], scores[rows, columns])
    order = np.lexsort((documents, -values, rows))
    ranks = ranges(np.zeros(len(scores), np.intp), np.bincount(rows, minlength=len(scores)))
    order, ranks = order[ranks < n], ranks[ranks < n]
    best_documents[rows[order], ranks], best_scores[rows[order], ranks] = documents[order], values[order]
