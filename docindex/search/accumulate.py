"""Scoring by accumulation over postings, and choosing the best.

Lists come shortest first and are always summed in that order, so a score does not depend on what was passed over.
"""

from functools import cached_property

import numpy as np

from docindex.arrays import Floats, Ints, Mask, locate

_LEADERS = 128
_SAMPLE = 512
_HIGH_SHARE = 1 / 24


class Impacts:
    """A term's weight in each document that has it, and the bounds that let a search pass over most of them."""

    def __init__(self, slots: Ints, weights: Floats) -> None:
        self.slots = slots
        """Ascending."""
        self.weights = weights
        """Positive, in single precision."""

    @property
    def nbytes(self) -> int:
        """The memory of the weights and their leaders. The slots belong to the term's list, and are counted there."""
        return self.weights.nbytes + 12 * min(len(self.slots), _LEADERS)

    def where(self, keep: Mask) -> "Impacts":
        indices = keep.nonzero()[0]
        return Impacts(self.slots[indices], self.weights[indices])

    def nth_best(self, n: int, eligible: Mask | None) -> float:
        """A weight that `n` eligible documents reach. It is 0 if there are not so many among the highest weights."""
        slots, weights = self._leaders
        if eligible is not None:
            weights = weights[eligible[slots]]
        return weights.item(n - 1) if n <= len(weights) else 0

    @cached_property
    def high_weight(self) -> float:
        """A weight that few of the documents are above."""
        sample = np.sort(self.weights[:: len(self.weights) // _SAMPLE + 1])
        return sample.item(int(len(sample) * (1 - _HIGH_SHARE)))

    @cached_property
    def _leaders(self) -> tuple[Ints, Floats]:
        """The highest weights in descending order, and their slots."""
        weights = self.weights
        if len(weights) > _LEADERS:
            indices = weights.argpartition(-_LEADERS)[-_LEADERS:]
            indices = indices[weights[indices].argsort()[::-1]]
        else:
            indices = weights.argsort()[::-1]
        return self.slots[indices], weights[indices]


WeightedList = tuple[str, float, Impacts]
"""A term, its weight in the query, and its weights in documents."""

Ranked = tuple[list[int], list[float]]
"""Slots and their scores, best first."""

_MANY_TERMS = 32
"""More terms than this touch much of the index, and their sums need double precision."""

_FLOOR_TERMS = 3
_ROUNDING = 1 - 1e-5
_LONG_LIST = 8_000
_LOOKUP_COST = 50
"""Finding a document in a long list by bisection takes about as long as reading this many of its postings."""

_idle_accumulators: list[Floats] = []
"""Arrays of zeros. A search returns one only once it is clean again, so an interrupted search spoils no other."""


def best_of_all(lists: list[WeightedList], slot_count: int, n: int, eligible: Mask | None) -> Ranked:
    """The n best of the eligible documents that have any of the terms."""
    floor = _floor(lists, n, eligible)
    if eligible is not None and not floor:  # Few are eligible, so leaving out the others first saves most of the work.
        lists = [(term, weight, impacts.where(eligible[impacts.slots])) for term, weight, impacts in lists]
        eligible = None
    repeats = 1
    if len(lists) == 1:
        slots, scores = _score_one_list(lists[0], floor)
    elif len(lists) > _MANY_TERMS:
        slots, scores = _score_every_slot(lists, slot_count, floor)
    else:
        (slots, scores), repeats = _accumulate(lists, slot_count, floor), len(lists)
    if eligible is not None:
        passing = eligible[slots]
        slots, scores = slots[passing], scores[passing]
    return _best(slots, scores, n, repeats)


def best_of(lists: list[WeightedList], candidates: Ints, n: int) -> Ranked:
    """The n best of these ascending slots."""
    scores: Floats = np.zeros(len(candidates), np.float64 if len(lists) > _MANY_TERMS else np.float32)
    for _, weight, impacts in lists:
        if impacts.slots is candidates:
            scores += impacts.weights * weight
        elif len(impacts.slots) < len(candidates):
            indices, found = locate(candidates, impacts.slots)
            scores[indices[found]] += impacts.weights[found] * weight
        else:
            indices, found = locate(impacts.slots, candidates)
            scores += impacts.weights[indices] * weight * found
    scored = scores.nonzero()[0]
    return _best(candidates[scored], scores[scored], n)


def _floor(lists: list[WeightedList], n: int, eligible: Mask | None) -> float:
    """A score that n eligible documents are sure to reach, since one of the weightiest terms alone gives it to them."""
    return _ROUNDING * max([weight * impacts.nth_best(n, eligible) for _, weight, impacts in lists[:_FLOOR_TERMS]])


def _accumulate(lists: list[WeightedList], slot_count: int, floor: float) -> tuple[Ints, Floats]:
    """The slots that reach the floor, each with its score, and perhaps again, once for each term, with a part of it.

    The longest list, which has most of the postings, only reads the accumulator, and so leaves nothing to clean.
    """
    *shorter, (_, weight, longest) = lists
    accumulator = _clean_accumulator(slot_count)
    if len(shorter) == 1:
        slots, scores = shorter[0][2].slots, shorter[0][2].weights * shorter[0][1]
        accumulator[slots] = scores
    else:
        slots = np.concatenate([impacts.slots for _, _, impacts in shorter])
        np.add.at(accumulator, slots, np.concatenate([impacts.weights * weight for _, weight, impacts in shorter]))
        scores = accumulator.take(slots, mode="wrap")  # No slot is out of range, and this mode checks that fastest.
    if len(longest.slots) > _LONG_LIST and (needed := floor - weight * longest.high_weight) > 0:
        longest = _worth_reading(longest, slots, (scores >= needed).nonzero()[0])
    totals = longest.weights * weight
    totals += accumulator.take(longest.slots, mode="wrap")
    accumulator[slots] = 0
    _idle_accumulators.append(accumulator)
    high, others = (totals >= floor).nonzero()[0], (scores >= floor).nonzero()[0]
    return np.concatenate([longest.slots[high], slots[others]]), np.concatenate([totals[high], scores[others]])


def _worth_reading(longest: Impacts, slots: Ints, hopeful: Ints) -> Impacts:
    """MaxScore: a posting whose weight is not high matters only to a document that the other terms make hopeful."""
    if len(hopeful) * _LOOKUP_COST > len(longest.slots):
        return longest
    keep = longest.weights > longest.high_weight
    keep[longest.slots[:-1].searchsorted(slots[hopeful])] = True
    return longest.where(keep)


def _score_one_list(only: WeightedList, floor: float) -> tuple[Ints, Floats]:
    _, weight, impacts = only
    high = (impacts.weights >= floor / weight).nonzero()[0]
    return impacts.slots[high], impacts.weights[high] * weight


def _score_every_slot(lists: list[WeightedList], slot_count: int, floor: float) -> tuple[Ints, Floats]:
    scores = np.zeros(slot_count)
    for _, weight, impacts in lists:
        np.add.at(scores, impacts.slots, impacts.weights * np.float64(weight))
    slots = np.flatnonzero(scores > floor)
    return slots, scores[slots]


def _clean_accumulator(slot_count: int) -> Floats:
    try:
        if len(accumulator := _idle_accumulators.pop()) >= slot_count:
            return accumulator
    except IndexError:
        pass
    return np.zeros(slot_count + slot_count // 8, np.float32)  # With room for the index to grow.


def _best(slots: Ints, scores: Floats, n: int, repeats: int = 1) -> Ranked:
    """Equal scores go to the lower slot. A slot may come up to `repeats` times, and its highest score counts."""
    enough = n * repeats
    if len(scores) > enough + 64:
        high = (scores >= np.partition(scores, -enough)[-enough]).nonzero()[0]
        slots, scores = slots[high], scores[high]
    order = np.lexsort((slots, -scores))[:enough]
    if repeats == 1:
        return slots[order].tolist(), scores[order].tolist()
    best: dict[int, float] = {}
    for slot, score in zip(slots[order].tolist(), scores[order].tolist(), strict=True):
        if slot not in best:
            best[slot] = score
            if len(best) == n:
                break
    return list(best), list(best.values())
