"""Groups of near-identical documents, exactly, without comparing all pairs.

Order each unit row's terms from the rarest, and call the length of what lies from a term onward its tail. If that
term is the first that two rows share, their cosine is at most the product of their tails. So a pair is compared
only if it shares a term at which that product reaches the threshold. Those are rare terms, which few pairs share.
A very long document shares some with nearly every other, so a short sketch of it is compared with theirs instead.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from docindex.arrays import NO_INTS, Ints, Mask, parts_of, ranges, run_starts
from docindex.engine.names import keys_of
from docindex.engine.snapshot import Snapshot
from docindex.errors import InputError
from docindex.search.weighting import weighting_of
from docindex.similarity.bounds import ROUNDING, Signatures, sketched_pairs
from docindex.similarity.matrix import TermCounts, has_only_stop_words
from docindex.similarity.results import Duplicate, DuplicateGroup
from docindex.similarity.sparse import Matrix, fingerprints, row_numbers, row_sums

_LONG = 100
_LISTING_COST = 16
"""About how many pairs of sketches are multiplied in the time that one pair takes to list."""
_BATCH = 1 << 20
"""How many pairs are listed, or weights compared, at once."""


class _Prefixes(NamedTuple):
    """The postings whose tail reaches the threshold, by term and then from the longest tail."""

    rows: Ints
    partners: Ints
    """How many of the postings after this one it could be a duplicate of."""


def duplicates_among(snapshot: Snapshot, chosen: Mask, threshold: float) -> list[DuplicateGroup]:
    if not (isinstance(threshold, int | float) and 0 < threshold <= 1):
        raise InputError(
            f"The threshold is {threshold!r}. It is a cosine: choose one above 0 and up to 1, such as 0.9."
        )
    tfidf, rows, slots = weighting_of("tfidf"), np.flatnonzero(chosen[snapshot.live()]), np.flatnonzero(chosen)
    matrix = TermCounts.of_content(snapshot).as_queries(tfidf)[rows]
    groups = [slots[group] for group in _duplicate_rows(matrix, threshold)]
    if (bare := has_only_stop_words(snapshot, matrix, slots)).sum() > 1:
        matrix = TermCounts.of_stop_words(snapshot).as_queries(tfidf)[rows[bare]]
        groups += [slots[bare][group] for group in _duplicate_rows(matrix, threshold)]
    groups.sort(key=lambda group: (-len(group), group[0]))
    keys = (Duplicate(id_, source) for source, id_ in keys_of(snapshot, np.concatenate([NO_INTS, *groups]).tolist()))
    return [DuplicateGroup(len(group), list(islice(keys, len(group)))) for group in groups]


def _duplicate_rows(matrix: Matrix, threshold: float) -> list[Ints]:
    """Rows of unit length that are linked by cosines of `threshold` or more. Each group is ascending."""
    filled = np.flatnonzero(np.diff(matrix.indptr))
    _, firsts, copy_of = np.unique(fingerprints(matrix)[filled], return_index=True, return_inverse=True)
    if not len(firsts):
        return []
    groups = _link(_rarest_first(matrix[filled[firsts]]), threshold - ROUNDING)[copy_of]
    shared = np.flatnonzero(np.bincount(groups)[groups] > 1)
    shared = shared[np.argsort(groups[shared], kind="stable")]
    return [*np.split(filled[shared], np.flatnonzero(run_starts(groups[shared])))[1:]]


def _rarest_first(matrix: Matrix) -> Matrix:
    ranks = np.empty(matrix.shape[1], matrix.indices.dtype)
    ranks[np.argsort(np.bincount(matrix.indices, minlength=len(ranks)), kind="stable")] = np.arange(len(ranks))
    ordered = sparse.csr_array((matrix.data, ranks[matrix.indices], matrix.indptr), matrix.shape)
    ordered.sort_indices()
    return ordered


def _link(matrix: Matrix, threshold: float) -> Ints:
    """The group of each row."""
    count, prefixes = matrix.shape[0], _prefixes(matrix, threshold)
    listed = np.bincount(prefixes.rows, prefixes.partners.clip(min=0), count)
    crowded = (np.diff(matrix.indptr) > _LONG) & (listed > count / _LISTING_COST)
    if crowded.any():
        others = np.flatnonzero(~crowded)
        rows, partners = _prefixes(matrix[others], threshold)
        prefixes = _Prefixes(others[rows], partners)
    groups = _link_listed(matrix, prefixes, threshold)
    for left, right in sketched_pairs(matrix, np.flatnonzero(crowded), threshold):
        groups = _join_similar(matrix, groups, left, right, threshold)
    return groups


def _link_listed(matrix: Matrix, prefixes: _Prefixes, threshold: float) -> Ints:
    """The group of each row, from the pairs that share a prefix term. Those closest in its list are tried first."""
    signatures, tried = Signatures(matrix), 0
    groups: Ints = np.arange(matrix.shape[0])
    while len(active := _unsettled(prefixes, groups, tried)):
        counts = (prefixes.partners[active] - tried).clip(max=tried + 1)
        for batch in _batches(counts):
            left = np.repeat(prefixes.rows[active[batch]], counts[batch])
            right = prefixes.rows[ranges(active[batch] + tried + 1, counts[batch])]
            apart = groups[left] != groups[right]
            left, right = _distinct(*signatures.may_reach(left[apart], right[apart], threshold))
            groups = _join_similar(matrix, groups, left, right, threshold)
        tried += tried + 1
    return groups


def _prefixes(matrix: Matrix, threshold: float) -> _Prefixes:
    rows, squares = row_numbers(matrix), matrix.data.astype(np.float64) ** 2
    before = np.cumsum(squares) - squares
    tails = np.sqrt((1 - (before - before[matrix.indptr[rows]])).clip(0, 1))
    kept = np.flatnonzero(tails >= threshold)
    keys = matrix.indices[kept] * 2.0 - tails[kept]
    order = np.argsort(keys, kind="stable")
    kept = kept[order]
    ends = keys[order].searchsorted(matrix.indices[kept] * 2.0 - threshold / tails[kept], side="right")
    return _Prefixes(rows[kept], ends - np.arange(1, len(kept) + 1))


def _unsettled(prefixes: _Prefixes, groups: Ints, tried: int) -> Ints:
    """The postings with untried partners, not all of which are in their group. A large group thus costs little."""
    active = np.flatnonzero(prefixes.partners > tried)
    changes = np.cumsum(run_starts(groups[prefixes.rows]))
    unsettled: Ints = active[changes[active] != changes[active + prefixes.partners[active]]]
    return unsettled


def _distinct(left: Ints, right: Ints) -> tuple[Ints, Ints]:
    """Each pair once, since a pair is listed under every rare term that it shares."""
    pairs = np.sort(np.minimum(left, right) << 32 | np.maximum(left, right))
    pairs = pairs[run_starts(pairs)]
    return pairs >> 32, pairs & 0xFFFFFFFF


def _join_similar(matrix: Matrix, groups: Ints, left: Ints, right: Ints, threshold: float) -> Ints:
    """Join the groups of the pairs that reach the threshold. A pair that is in one group already is not compared."""
    sizes = np.diff(matrix.indptr)
    for batch in _batches(sizes[left] + sizes[right]):
        if (apart := groups[left[batch]] != groups[right[batch]]).any():
            ones, others = left[batch][apart], right[batch][apart]
            products = matrix[ones] * matrix[others]
            similar = row_sums(products, products.data) >= threshold
            groups = _join(groups, ones[similar], others[similar])
    return groups


def _join(groups: Ints, left: Ints, right: Ints) -> Ints:
    if not len(left):
        return groups
    links = sparse.coo_array((np.ones(len(left), np.bool_), (groups[left], groups[right])), (len(groups),) * 2)
    joined: Ints = connected_components(links, directed=False)[1][groups]
    return joined


def _batches(costs: Ints) -> Iterator[slice]:
    return (slice(start, end) for start, end in parts_of(costs, _BATCH))
