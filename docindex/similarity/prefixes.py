"""The lists of rows that could be duplicates because they share a rare term. `duplicates.py` explains tails."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from docindex.arrays import Floats, Ints, Mask, parts_of
from docindex.similarity.sparse import Matrix, row_numbers
from docindex.similarity.spool import Blocks, Spool

_PART_POSTINGS = 1_000_000


class Prefixes(NamedTuple):
    """The postings whose tail reaches the threshold, by term and then from the longest tail."""

    rows: Ints
    partners: Ints
    """How many of the postings after this one it could be a duplicate of."""


class PrefixLists:
    """The prefixes of the wanted unit rows, whose columns go from the rarest term. They wait in the spool."""

    def __init__(self, rows: Blocks, wanted: Mask, frequencies: Ints, threshold: float, spool: Spool) -> None:
        self._threshold, self._loaders = threshold, list[Callable[[], Any]]()
        self._sizes = np.zeros(len(frequencies), np.int64)
        for block, first in zip(rows, rows.starts, strict=False):
            owners, tails = row_numbers(block) + first, _tails(block)
            kept = np.flatnonzero((tails >= threshold) & (frequencies.take(block.indices) > 1) & wanted.take(owners))
            self._loaders.append(spool.put(block.indices[kept], owners[kept].astype(np.int32), tails[kept]))
            np.add.at(self._sizes, block.indices[kept], 1)

    def parts(self, without: Mask | None = None) -> Iterator[Prefixes]:
        """The lists of a run of terms at a time, without the marked rows."""
        for first, end in parts_of(self._sizes, _PART_POSTINGS):
            pieces = []
            for terms, rows, tails in (load() for load in self._loaders):
                kept = (first <= terms) & (terms < end) & (True if without is None else ~without.take(rows))
                pieces.append((terms[kept] - first, rows[kept], tails[kept]))
            terms, rows, tails = map(np.concatenate, zip(*pieces, strict=True))
            yield self._listed(terms, rows, tails)

    def _listed(self, terms: Ints, rows: Ints, tails: Floats) -> Prefixes:
        keys = terms * 2.0 - tails
        order = np.argsort(keys)
        ends = keys[order].searchsorted(terms[order] * 2.0 - self._threshold / tails[order], side="right")
        return Prefixes(rows[order].astype(np.int64), ends - np.arange(1, len(order) + 1))


def _tails(block: Matrix) -> Floats:
    squares = block.data.astype(np.float64) ** 2
    before = np.cumsum(squares) - squares
    tails: Floats = np.sqrt((1 - (before - before[block.indptr[row_numbers(block)]])).clip(0, 1))
    return tails
