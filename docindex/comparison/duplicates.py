"""Groups of near-identical documents, exactly, without comparing all pairs.

Order each unit vector's terms from the rarest, and call the length of what lies from a term onward its tail. If that
term is the first that two vectors share, their cosine is at most the product of their tails. So a pair is compared
only if it shares a term at which that product reaches the threshold. Those are rare terms, which few pairs share.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from docindex.arrays import Ints, ranges, run_starts, starts_of
from docindex.clustering.rows import Matrix, fingerprints, row_numbers, row_sums, scramble

_ROUNDING = 1e-6
_HEAVY_TERMS = 12
_BATCH = 1 << 20
"""How many pairs are listed, or weights compared, at once."""


class _Prefixes(NamedTuple):
    """The postings whose tail reaches the threshold, by term and then from the longest tail."""

    rows: Ints
    partners: Ints
    """How many of the postings after this one it could be a duplicate of."""


def duplicate_groups(vectors: Matrix, threshold: float) -> list[Ints]:
    """Rows of unit length that are linked by cosines of `threshold` or more. The largest group comes first."""
    filled = np.flatnonzero(np.diff(vectors.indptr))
    _, firsts, copy_of = np.unique(fingerprints(vectors)[filled], return_index=True, return_inverse=True)
    if not len(firsts):
        return []
    groups = _link(_rarest_first(vectors[filled[firsts]]), threshold - _ROUNDING)[copy_of]
    shared = np.flatnonzero(np.bincount(groups)[groups] > 1)
    shared = shared[np.argsort(groups[shared], kind="stable")]
    members = np.split(filled[shared], np.flatnonzero(run_starts(groups[shared])))[1:]
    return sorted(members, key=lambda rows: (-len(rows), rows[0]))


def _rarest_first(vectors: Matrix) -> Matrix:
    ranks = np.empty(vectors.shape[1], vectors.indices.dtype)
    ranks[np.argsort(np.bincount(vectors.indices, minlength=len(ranks)), kind="stable")] = np.arange(len(ranks))
    ordered = sparse.csr_array((vectors.data, ranks[vectors.indices], vectors.indptr), vectors.shape)
    ordered.sort_indices()
    return ordered


def _link(vectors: Matrix, threshold: float) -> Ints:
    """The group of each row. Neighbours in a list are tried first, then those ever further apart."""
    prefixes, signatures = _prefixes(vectors, threshold), _Signatures(vectors)
    groups: Ints = np.arange(vectors.shape[0])
    tried = 0
    while len(active := _unsettled(prefixes, groups, tried)):
        counts = (prefixes.partners[active] - tried).clip(max=tried + 1)
        for batch in _batches(counts):
            left = np.repeat(prefixes.rows[active[batch]], counts[batch])
            right = prefixes.rows[ranges(active[batch] + tried + 1, counts[batch])]
            apart = groups[left] != groups[right]
            left, right = signatures.may_reach(left[apart], right[apart], threshold)
            groups = _join(groups, *_similar(vectors, left, right, threshold))
        tried += tried + 1
    return groups


def _prefixes(vectors: Matrix, threshold: float) -> _Prefixes:
    rows, squares = row_numbers(vectors), vectors.data.astype(np.float64) ** 2
    before = np.cumsum(squares) - squares
    tails = np.sqrt((1 - (before - before[vectors.indptr[rows]])).clip(0, 1))
    kept = np.flatnonzero(tails >= threshold)
    keys = vectors.indices[kept] * 2.0 - tails[kept]
    order = np.argsort(keys, kind="stable")
    kept = kept[order]
    ends = keys[order].searchsorted(vectors.indices[kept] * 2.0 - threshold / tails[kept], side="right")
    return _Prefixes(rows[kept], ends - np.arange(1, len(kept) + 1))


def _unsettled(prefixes: _Prefixes, groups: Ints, tried: int) -> Ints:
    """The postings with untried partners, not all of which are in their group. A large group thus costs little."""
    active = np.flatnonzero(prefixes.partners > tried)
    changes = np.cumsum(run_starts(groups[prefixes.rows]))
    unsettled: Ints = active[changes[active] != changes[active + prefixes.partners[active]]]
    return unsettled


class _Signatures:
    """A quick bound on cosines: a vector's heaviest terms add nothing if the other certainly lacks them."""

    def __init__(self, vectors: Matrix) -> None:
        rows, count = row_numbers(vectors), vectors.shape[0]
        buckets = (scramble(vectors.indices.astype(np.uint64)) >> np.uint64(56)).astype(np.uint8)
        self._has = np.zeros((count, 256), np.bool_)
        self._has[rows, buckets] = True
        order = np.argsort(rows * 2.0 - vectors.data)
        ranks = np.arange(len(rows)) - vectors.indptr[rows]
        heavy = np.flatnonzero(ranks < _HEAVY_TERMS)
        self._buckets = np.zeros((count, _HEAVY_TERMS), np.uint8)
        self._squares = np.zeros((count, _HEAVY_TERMS), np.float32)
        self._buckets[rows[heavy], ranks[heavy]] = buckets[order[heavy]]
        self._squares[rows[heavy], ranks[heavy]] = vectors.data[order[heavy]] ** 2

    def may_reach(self, left: Ints, right: Ints, threshold: float) -> tuple[Ints, Ints]:
        for _ in range(2):
            lacking = ~self._has.take(right[:, None] * 256 + self._buckets.take(left, axis=0))
            lost = np.einsum("pt,pt->p", self._squares.take(left, axis=0), lacking)
            kept = lost <= 1 - threshold**2 + _ROUNDING
            left, right = right[kept], left[kept]
        return left, right


def _similar(vectors: Matrix, left: Ints, right: Ints, threshold: float) -> tuple[Ints, Ints]:
    sizes, cosines = np.diff(vectors.indptr), np.zeros(len(left))
    for batch in _batches(sizes[left] + sizes[right]):
        products = vectors[left[batch]] * vectors[right[batch]]
        cosines[batch] = row_sums(products, products.data)
    return left[cosines >= threshold], right[cosines >= threshold]


def _join(groups: Ints, left: Ints, right: Ints) -> Ints:
    if not len(left):
        return groups
    links = sparse.coo_array((np.ones(len(left), np.bool_), (groups[left], groups[right])), (len(groups),) * 2)
    joined: Ints = connected_components(links, directed=False)[1][groups]
    return joined


def _batches(costs: Ints) -> Iterator[slice]:
    firsts = np.flatnonzero(run_starts(starts_of(costs)[:-1] // _BATCH)).tolist()
    return (slice(start, end) for start, end in pairwise([*firsts, len(costs)]))
