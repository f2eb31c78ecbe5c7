"""Scoring by accumulation over postings, and choosing the best."""

import numpy as np

from docindex.arrays import NO_INTS, Floats, Ints, Mask, locate


class Impacts:
    """One term's weight in each document that has it."""

    __slots__ = ("nbytes", "slots", "weights")

    def __init__(self, slots: Ints, weights: Floats) -> None:
        self.slots = slots
        self.weights = weights
        self.nbytes = weights.nbytes


WeightedList = tuple[str, float, Impacts]
"""A term, its weight in the query, and its weights in documents."""

Ranked = tuple[list[int], list[float]]
"""Slots and their scores, best first."""


def best_of_all(lists: list[WeightedList], slot_count: int, n: int, eligible: Mask | None) -> Ranked:
    """The n best of the eligible documents that have any of the terms."""
    scores = np.zeros(slot_count)
    for _, weight, impacts in lists:
        np.add.at(scores, impacts.slots, impacts.weights * np.float64(weight))
    slots = np.flatnonzero(scores if eligible is None else scores * eligible)
    return _best(slots, scores[slots], n)


def best_of(lists: list[WeightedList], candidates: Ints, n: int) -> Ranked:
    """The n best of these ascending slots."""
    scores = np.zeros(len(candidates))
    for _, weight, impacts in lists:
        places, found = locate(impacts.slots, candidates)
        scores += impacts.weights[places] * found * np.float64(weight)
    scored = np.flatnonzero(scores)
    return _best(candidates[scored], scores[scored], n)


def _best(slots: Ints, scores: Floats, n: int) -> Ranked:
    order = np.argsort(-scores, kind="stable")[:n] if len(slots) else NO_INTS
    return slots[order].tolist(), scores[order].tolist()
