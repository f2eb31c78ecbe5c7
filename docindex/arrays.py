"""Array types, and the few moves on runs of values that numpy has no name for."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]

NO_INTS: Ints = np.empty(0, np.intp)


def starts_of(lengths: Ints | Mask | list[int]) -> Ints:
    """Where each of these runs starts when they are laid end to end, and at last where they end."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def lengths_of(starts: Ints) -> Ints:
    """Undo `starts_of`."""
    return starts[1:] - starts[:-1]


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """The concatenation of `range(start, start + length)` for each pair."""
    ends = np.add.accumulate(lengths, dtype=np.int64)
    indices: Ints = (starts + lengths - ends).repeat(lengths)
    indices += np.arange(len(indices))
    return indices


def run_starts(values: Ints) -> Mask:
    """True where a value differs from the one before it."""
    first = np.empty(len(values), np.bool_)
    first[:1] = True
    np.not_equal(values[1:], values[:-1], first[1:])
    return first


def parts_of(sizes: Ints, part_size: int) -> Iterator[tuple[int, int]]:
    """The start and stop of successive runs of items whose sizes add up to about `part_size`."""
    firsts = run_starts(starts_of(sizes)[:-1] // part_size).nonzero()[0]
    return pairwise([*firsts.tolist(), len(sizes)])


def to_gaps(values: Ints, starts: Ints) -> Ints:
    """Each value less the one before it in its run. No run is empty."""
    gaps = np.empty_like(values)
    np.subtract(values[1:], values[:-1], out=gaps[1:])
    gaps[starts[:-1]] = values[starts[:-1]]
    return gaps


def from_gaps(gaps: Ints, starts: Ints, bases: Ints | None = None) -> Ints:
    """Undo `to_gaps`, and add its base to the values of each run."""
    values = gaps.astype(np.int64)
    if bases is not None:
        values[starts[:-1]] += bases
    if len(starts) > 2:
        # Taking each run's total from the next run's first gap makes one running sum restart at every run.
        values[starts[1:-1]] -= np.add.reduceat(values, starts[:-1])[:-1]
    return np.add.accumulate(values, out=values)


def locate(values: Ints, wanted: Ints) -> tuple[Ints, Mask]:
    """Where each wanted value is among the sorted values, and whether it is there."""
    if not len(values):
        return np.zeros(len(wanted), np.intp), np.zeros(len(wanted), np.bool_)
    indices = values[:-1].searchsorted(wanted)  # Leaving out the last value keeps every index in range.
    return indices, values[indices] == wanted
