"""Scoring by accumulation over postings, and choosing the best.

A unit is what gets a score: a passage, or a whole document. Lists come shortest first and are always summed in
that order, so a score does not depend on what was passed over.
"""

import numpy as np

from docindex.arrays import NO_INTS, Floats, Ints, Mask, locate, run_starts

_FEW_LEADERS, _LEADERS = 14, 128
"""How many of a term's highest weights are kept in order: at first, and once a search has needed more."""

_NO_LEADERS: tuple[Ints, Floats, int] = NO_INTS, np.empty(0), 0
_SAMPLE = 512
_HIGH_SHARE = 1 / 24


class Impacts:
    """A term's weight in each document that has it, and the bounds that let a search pass over most of them."""

    __slots__ = ("_high_weight", "_leaders", "units", "weights")

    def __init__(self, units: Ints, weights: Floats) -> None:
        self.units = units
        """Ascending."""
        self.weights = weights
        """Positive, in single precision."""
        self._leaders, self._high_weight = _NO_LEADERS, 0.0

    @property
    def nbytes(self) -> int:
        """The memory of the weights and their leaders. The units belong to the term's list, and are counted there."""
        return self.weights.nbytes + 12 * min(len(self.units), _LEADERS)

    def where(self, keep: Mask) -> "Impacts":
        indices = keep.nonzero()[0]
        return Impacts(self.units[indices], self.weights[indices])

    def nth_best(self, n: int, eligible: Mask | None, owners: Ints | None) -> float:
        """A weight that `n` eligible documents reach. It is 0 if there are not so many among the highest weights."""
        units, weights, depth = self._leaders
        if eligible is not None:
            weights = weights[eligible[units]]
        if n <= len(weights):
            return weights.item(n - 1)
        if depth == _LEADERS or len(self.units) < n:
            return 0
        self._find_leaders(_LEADERS if depth or eligible is not None or n > _FEW_LEADERS else _FEW_LEADERS, owners)
        return self.nth_best(n, eligible, owners)

    @property
    def high_weight(self) -> float:
        """A weight that few of the documents are above."""
        if not self._high_weight:
            sample = np.sort(self.weights[:: len(self.weights) // _SAMPLE + 1])
            self._high_weight = sample.item(int(len(sample) * (1 - _HIGH_SHARE)))
        return self._high_weight

    def _find_leaders(self, depth: int, owners: Ints | None) -> None:
        """Keep the units with the highest weights, and those in descending order. Each document has at most one."""
        weights = self.weights
        indices = weights.argpartition(-depth)[-depth:] if len(weights) > depth else np.arange(len(weights))
        indices = indices.take(weights.take(indices).argsort()[::-1])
        units = self.units.take(indices)
        if owners is not None and len(set(documents := owners.take(units).tolist())) < len(indices):
            indices = indices.take(sorted(map(documents.index, set(documents))))
            units = self.units.take(indices)
        self._leaders = units, weights.take(indices), depth


WeightedList = tuple[str, float, Impacts]
"""A term, its weight in the query, and its weights in documents."""

Ranked = tuple[list[int], list[float]]
"""Units and their scores, best first."""

_MANY_TERMS = 32
"""More terms than this touch much of the index, and their sums need double precision."""

_FLOOR_TERMS = 3
_ROUNDING = 1 - 1e-5
_LONG_LIST = 8_000
_LOOKUP_COST = 50
"""Finding a document in a long list by bisection takes about as long as reading this many of its postings."""

_idle_accumulators: list[Floats] = []
"""Arrays of zeros. A search returns one only once it is clean again, so an interrupted search spoils no other."""


def best_of_all(
    lists: list[WeightedList],
    unit_count: int,
    n: int,
    eligible: Mask | None,
    owners: Ints | None = None,
    one_each: bool = True,
) -> Ranked:
    """The n best of the eligible units that have any of the terms.

    If units are passages, `owners` gives the document of each, and with `one_each` only a document's best counts.
    """
    floor = _floor(lists, n, eligible, owners)
    if eligible is not None and not floor:  # Few are eligible, so leaving out the others first saves most of the work.
        lists = [(term, weight, impacts.where(eligible[impacts.units])) for term, weight, impacts in lists]
        eligible = None
    if len(lists) == 1:
        units, scores, repeats = *_score_one_list(lists[0], floor), 1
    elif len(lists) > _MANY_TERMS:
        units, scores, repeats = *_score_every_unit(lists, unit_count, floor), 1
    else:
        units, scores, repeats = *_accumulate(lists, unit_count, floor), len(lists)
    if eligible is not None:
        passing = eligible[units]
        units, scores = units[passing], scores[passing]
    return _best(units, scores, n, repeats, owners if one_each else None)


def best_of(lists: list[WeightedList], candidates: Ints, n: int, owners: Ints | None = None) -> Ranked:
    """The n best of these ascending units. With `owners`, only the best of each document counts."""
    return best_among(candidates, scores_of(lists, candidates), n, owners)


def best_among(units: Ints, scores: Floats, n: int, owners: Ints | None) -> Ranked:
    """The n best of these distinct units that have a score above 0."""
    scored = (scores > 0).nonzero()[0]
    return _best(units[scored], scores[scored], n, 1, owners)


def scores_of(lists: list[WeightedList], candidates: Ints) -> Floats:
    """The score of each of these ascending units."""
    scores: Floats = np.zeros(len(candidates), np.float64 if len(lists) > _MANY_TERMS else np.float32)
    for _, weight, impacts in lists:
        if impacts.units is candidates:
            scores += impacts.weights * weight
        elif len(impacts.units) < len(candidates):
            indices, found = locate(candidates, impacts.units)
            scores[indices[found]] += impacts.weights[found] * weight
        else:
            indices, found = locate(impacts.units, candidates)
            scores += impacts.weights[indices] * weight * found
    return scores


def _floor(lists: list[WeightedList], n: int, eligible: Mask | None, owners: Ints | None) -> float:
    """A score that n eligible documents are sure to reach, since one of the weightiest terms alone gives it to them."""
    return _ROUNDING * max(
        [weight * impacts.nth_best(n, eligible, owners) for _, weight, impacts in lists[:_FLOOR_TERMS]]
    )


def _accumulate(lists: list[WeightedList], unit_count: int, floor: float) -> tuple[Ints, Floats]:
    """The units that reach the floor, with their scores. A unit may also recur with lower, partial scores.

    The longest list, which has most of the postings, only reads the accumulator, and so leaves nothing to clean.
    """
    *shorter, (_, weight, longest) = lists
    accumulator = _clean_accumulator(unit_count)
    if len(shorter) == 1:
        units, scores = shorter[0][2].units, shorter[0][2].weights * shorter[0][1]
        accumulator[units] = scores
    else:
        units = np.concatenate([impacts.units for _, _, impacts in shorter])
        np.add.at(accumulator, units, np.concatenate([impacts.weights * weight for _, weight, impacts in shorter]))
        scores = accumulator.take(units, mode="wrap")  # No unit is out of range, and this mode checks that fastest.
    if len(longest.units) > _LONG_LIST and (needed := floor - weight * longest.high_weight) > 0:
        longest = _worth_reading(longest, units, (scores >= needed).nonzero()[0])
    totals = longest.weights * weight
    totals += accumulator.take(longest.units, mode="wrap")
    accumulator[units] = 0
    _idle_accumulators.append(accumulator)
    high, others = (totals >= floor).nonzero()[0], (scores >= floor).nonzero()[0]
    return np.concatenate([longest.units[high], units[others]]), np.concatenate([totals[high], scores[others]])


def _worth_reading(longest: Impacts, units: Ints, hopeful: Ints) -> Impacts:
    """MaxScore: a posting whose weight is not high matters only to a document that the other terms make hopeful."""
    if len(hopeful) * _LOOKUP_COST > len(longest.units):
        return longest
    keep = longest.weights > longest.high_weight
    keep[longest.units[:-1].searchsorted(units[hopeful])] = True
    return longest.where(keep)


def _score_one_list(only: WeightedList, floor: float) -> tuple[Ints, Floats]:
    _, weight, impacts = only
    high = (impacts.weights >= floor / weight).nonzero()[0]
    return impacts.units[high], impacts.weights[high] * weight


def _score_every_unit(lists: list[WeightedList], unit_count: int, floor: float) -> tuple[Ints, Floats]:
    scores = np.zeros(unit_count)
    for _, weight, impacts in lists:
        np.add.at(scores, impacts.units, impacts.weights * np.float64(weight))
    units = np.flatnonzero(scores > floor)
    return units, scores[units]


def _clean_accumulator(unit_count: int) -> Floats:
    try:
        if len(accumulator := _idle_accumulators.pop()) >= unit_count:
            return accumulator
    except IndexError:
        pass
    return np.zeros(unit_count + unit_count // 8, np.float32)  # With room for the index to grow.


def _best(units: Ints, scores: Floats, n: int, repeats: int, owners: Ints | None) -> Ranked:
    """Equal scores go to the lower unit. A unit may come up to `repeats` times, and its highest score counts."""
    enough = n * repeats if owners is None else n * repeats + n // 2
    high_units, high_scores = units, scores
    if len(scores) > enough + 64:
        high = (scores >= np.partition(scores, -enough)[-enough]).nonzero()[0]
        high_units, high_scores = units[high], scores[high]
    order = np.lexsort((high_units, -high_scores))[:enough]
    ranked, ranked_scores = high_units.take(order), high_scores.take(order).tolist()
    best_units, best_scores, seen = [], [], set()
    documents = (ranked if owners is None else owners.take(ranked)).tolist()
    for unit, score, document in zip(ranked.tolist(), ranked_scores, documents, strict=True):
        if document not in seen:
            best_units.append(unit)
            best_scores.append(score)
            if len(best_units) == n:
                return best_units, best_scores
            seen.add(document)
    if len(scores) > enough and owners is not None:  # A few long documents hold all the high scores.
        return _best(*_best_of_each(units, scores, owners), n, 1, None)
    return best_units, best_scores


def _best_of_each(units: Ints, scores: Floats, owners: Ints) -> tuple[Ints, Floats]:
    """Each document's first unit with its highest score, and that score."""
    documents, highest = owners.take(units), np.zeros(owners[-1] + 1, scores.dtype)
    np.maximum.at(highest, documents, scores)
    best = np.sort(units[scores == highest.take(documents)])
    best = best[run_starts(owners.take(best))]
    return best, highest.take(owners.take(best))
