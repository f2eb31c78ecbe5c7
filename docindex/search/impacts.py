"""A term's weight in each document that has it, and the bounds that let a search pass over most of them."""

from functools import cached_property

import numpy as np

from docindex.arrays import Floats, Ints, Mask

_LEADERS = 128
_SAMPLE = 512
_HIGH_SHARE = 1 / 24


class Impacts:
    def __init__(self, slots: Ints, weights: Floats) -> None:
        self.slots = slots
        """Ascending."""
        self.weights = weights
        """Positive, in single precision."""

    @property
    def nbytes(self) -> int:
        """With room for the leaders, and without the slots, which belong to the term's list."""
        return self.weights.nbytes + 12 * min(len(self.slots), _LEADERS)

    def where(self, keep: Mask) -> "Impacts":
        places = keep.nonzero()[0]
        return Impacts(self.slots[places], self.weights[places])

    def nth_best(self, n: int, eligible: Mask | None) -> float:
        """A weight that `n` eligible documents reach. It is 0 if there are not so many among the highest weights."""
        slots, weights = self._leaders
        if eligible is not None:
            weights = weights[eligible[slots]]
        return weights.item(n - 1) if n <= len(weights) else 0

    @cached_property
    def high_weight(self) -> float:
        """One that few of the documents are above."""
        sample = np.sort(self.weights[:: len(self.weights) // _SAMPLE + 1])
        return sample.item(int(len(sample) * (1 - _HIGH_SHARE)))

    @cached_property
    def _leaders(self) -> tuple[Ints, Floats]:
        """The highest weights in descending order, and their slots."""
        weights = self.weights
        if len(weights) > _LEADERS:
            places = weights.argpartition(-_LEADERS)[-_LEADERS:]
            places = places[weights[places].argsort()[::-1]]
        else:
            places = weights.argsort()[::-1]
        return self.slots[places], weights[places]
