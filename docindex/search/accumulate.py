"""Scoring by accumulation over postings, and choosing the best.

A unit is what gets a score: a passage, or a whole document. Lists are summed in the order given, in double precision,
so a score does not depend on which of these functions worked it out.
"""

from array import array
from collections.abc import Callable
from typing import Any

import numpy as np

from docindex.arrays import NO_INTS, Floats, Ints, Mask
from docindex.search import loops
from docindex.segments.kernels import Pinned

_POSTINGS_A_STEP, _STEPS_A_HIT = 4, 8
"""What the work of an uncompiled search comes to, in the steps of other kernels."""

_idle_sums: list[Pinned] = []
"""Arrays of zeros. A search returns one only once it has finished, so an interrupted search spoils no other."""

_NO_FLAGS, _NO_OWNERS = Pinned(np.empty(0, np.uint8)), Pinned(NO_INTS)


class Impacts:
    """A term's weight in each unit that has it."""

    __slots__ = ("pinned_units", "pinned_weights", "units", "weights")

    def __init__(self, units: Ints, weights: Floats) -> None:
        self.units = np.ascontiguousarray(units, np.int64)
        """Ascending."""
        self.weights = weights.astype(np.float32, copy=False)
        """Positive."""
        self.pinned_units, self.pinned_weights = Pinned(self.units), Pinned(self.weights)


WeightedList = tuple[str, float, Impacts]
"""A term, its weight in the query, and its weights in documents."""

Owners = Ints | Pinned
"""The document of each unit."""

Ranked = tuple[list[int], list[float]]
"""Units and their scores, best first. Equal scores go to the lower unit."""


def best_of_all(lists: list[WeightedList], n: int, eligible: Mask | None, owners: Owners | None = None) -> Ranked:
    """The n best of the eligible units that have any of the terms.

    If `owners` gives the document of each unit, only a document's best unit counts.
    """
    units, weights, factors, bounds = _columns(lists)
    postings = sum(bounds)
    bounds.frombytes(bytes(16 * len(lists)))
    filtering = (False, _NO_FLAGS) if eligible is None else (True, eligible.view(np.uint8))
    sums = _clean_sums()
    ranked = _ranked(
        loops.accumulate, (len(lists), units, weights, factors, bounds, sums, *filtering), postings, n, owners
    )
    _idle_sums.append(sums)
    return ranked


def best_of(lists: list[WeightedList], candidates: Ints, n: int, owners: Owners | None = None) -> Ranked:
    """The n best of these ascending units. With `owners`, only the best of each document counts."""
    return _best_ascending(candidates, scores_of(lists, candidates), n, owners)


def best_among(units: Ints, scores: Floats, n: int, owners: Owners | None) -> Ranked:
    """The n best of these distinct units that have a score above 0."""
    order = units.argsort(kind="stable")
    return _best_ascending(units.take(order), scores.take(order).astype(np.float64), n, owners)


def scores_of(lists: list[WeightedList], candidates: Ints) -> Floats:
    """The score of each of these ascending units."""
    scores, count = np.zeros(len(candidates)), len(candidates)
    units, weights, factors, lengths = _columns(lists)
    steps = sum([min(length, count) for length in lengths])
    loops.look_up(steps, len(lists), units, weights, factors, lengths, count, _whole(candidates), scores)
    return scores


def intersection(few: Ints, many: Ints, shift: int = 0) -> Ints:
    """Those of `many` that are one of `few` plus the shift. Both ascend."""
    if not (len(few) and len(many)):
        return NO_INTS
    both = np.empty(len(few), np.int64)
    return both[: loops.intersect(len(few), len(few), _whole(few), shift, len(many), _whole(many), both)]


def _clean_sums() -> Pinned:
    try:
        return _idle_sums.pop()
    except IndexError:
        return Pinned(np.zeros(loops.WINDOW + loops.WINDOW // loops.GROUP))


def _columns(lists: list[WeightedList]) -> tuple[list[Pinned], list[Pinned], Any, Any]:
    units, weights, factors, lengths = [], [], array("d"), array("q")
    for _, factor, impacts in lists:
        units.append(impacts.pinned_units)
        weights.append(impacts.pinned_weights)
        factors.append(factor)
        lengths.append(len(impacts.units))
    return units, weights, factors, lengths


def _best_ascending(units: Ints, scores: Floats, n: int, owners: Owners | None) -> Ranked:
    return _ranked(loops.choose, (len(units), _whole(units), scores), len(units), n, owners)


def _ranked(
    loop: Callable[..., int], arguments: tuple[object, ...], postings: int, n: int, owners: Owners | None
) -> Ranked:
    if not (n := min(n, postings)):
        return [], []
    units, scores = array("q", zeros := bytes(8 * n)), array("d", zeros)
    steps = postings // _POSTINGS_A_STEP + n * _STEPS_A_HIT
    count = loop(steps, *arguments, owners is not None, _NO_OWNERS if owners is None else owners, n, units, scores)
    del units[count:], scores[count:]
    return units.tolist(), scores.tolist()


def _whole(values: Ints) -> Ints:
    return np.ascontiguousarray(values, np.int64)
