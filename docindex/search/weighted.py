"""A term's weights in the units that have it: in their text, as an alias, or in their context."""

from typing import NamedTuple

import numpy as np

from docindex.arrays import NO_INTS, Floats, Ints
from docindex.engine.snapshot import Snapshot
from docindex.search import loops
from docindex.search.accumulate import Impacts
from docindex.search.weighting import Measure, Weighting

ALIAS_SHARE = 0.5
"""How much of its weight a word keeps in a passage that has it only as an alias, such as a part of an identifier."""


class Weighted(Impacts):
    __slots__ = ("counts", "frequency", "has_aliases", "single_weight")

    frequency: int
    """How many units have the term in their own text, or as an alias."""
    has_aliases: bool
    single_weight: float
    """Its weight in a query that has it once."""
    counts: Ints
    """The term's count in each unit, with that in its context and its aliases."""

    @property
    def nbytes(self) -> int:
        """With the units and counts, if merging the context has made them arrays of their own."""
        return self.weights.nbytes + (self.units.nbytes + self.counts.nbytes) * (self.counts.itemsize == 4)


Counted = tuple[Ints, Ints]
"""Ascending keys, each of which stands for a term in a unit, and the term's count there."""

NOTHING: Counted = NO_INTS, NO_INTS


class Merged(NamedTuple):
    keys: Ints
    counts: Ints
    in_text: Ints
    """The keys that count toward a term's frequency: all but those that only the context gives."""
    only_aliased: Ints

    def weights(self, snapshot: Snapshot, weighting: Weighting, units: Ints, measure: Measure, is_name: bool) -> Floats:
        """Given each key's unit. A whole name is only ever an alias, and loses nothing by that."""
        weights = weighting.document_weights(snapshot, units, self.counts, measure) if len(units) else np.empty(0)
        if len(self.only_aliased) and not is_name:
            weights[self.keys.searchsorted(self.only_aliased)] *= ALIAS_SHARE
        return weights


def merged(text: Counted, aliases: Counted, context: Counted) -> Merged:
    (keys, counts), only_aliased = text, NO_INTS
    if len(aliases[0]):
        keys, counts, only_aliased = _with(keys, counts, *aliases)
    in_text = keys
    if len(context[0]):
        keys, counts, _ = _with(keys, counts, *context)
    return Merged(keys, counts, in_text, only_aliased)


def _with(keys: Ints, counts: Ints, more: Ints, more_counts: Ints) -> tuple[Ints, Ints, Ints]:
    """The keys of two lists, the sum of their counts for each, and the keys that only the second has."""
    length, more_counts, places = len(keys), more_counts.astype(np.int32), np.empty(len(more), np.int64)
    keys, counts = np.concatenate([keys, more]), np.concatenate([counts, more_counts], dtype=np.int32, casting="unsafe")
    new = loops.add_counts(len(keys) // 8, length, keys, counts, len(more), more, more_counts, places)
    return keys[: length + new], counts[: length + new], keys.take(places[:new])
