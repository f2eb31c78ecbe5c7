"""The kernels of a search: loops over ascending units, and the heap that keeps the best of them.

The heap is a pair of arrays that start as zeros, with the worst entry first. Units are offered in ascending order, so a
document's passages come one after another, and equal scores go to the lower unit. Machine code checks no index, so
every loop stays within its arrays even if a damaged list does not ascend.
"""

from docindex.segments.kernels import Bytes, Float32Rows, Float64s, Int32s, Int64Rows, Int64s, kernel

WINDOW = 4_096
"""So many units are summed at a time, in an array that stays in the processor's nearest cache."""

GROUP = 64
"""A window is searched for high sums only in those groups of so many units that have had one."""

_NO_UNIT = 1 << 62


@kernel
def accumulate(
    steps: int,
    terms: int,
    units: Int64Rows,
    weights: Float32Rows,
    factors: Float64s,
    bounds: Int64s,
    sums: Float64s,
    is_filtered: int,
    eligible: Bytes,
    by_owner: int,
    owners: Int64s,
    n: int,
    best_units: Int64s,
    best_scores: Float64s,
) -> int:
    """Sum each term's weights times its factor, and leave the n best units in order. Returns how many there are.

    `bounds` has each list's length, and then two zeros for each. `sums` has a zero for each unit and group of a window.
    """
    place, first = 0, 0
    while first < _NO_UNIT:
        end, following, least, is_promising = first + WINDOW, _NO_UNIT, best_scores[0], False
        for term in range(terms):
            own, own_weights, factor = units[term], weights[term], factors[term]
            at, length = bounds[terms + term], bounds[term]
            while at < length and first <= own[at] < end:
                offset = own[at] - first
                total = sums[offset] = sums[offset] + own_weights[at] * factor
                if total > least and (not is_filtered or eligible[own[at]]):
                    sums[WINDOW + offset // GROUP], is_promising = 1, True
                at += 1
            bounds[2 * terms + term] = at
            if at < length:
                following = min(following, own[at])
        for group in range(WINDOW // GROUP if is_promising else 0):
            if sums[WINDOW + group]:
                sums[WINDOW + group] = 0
                for offset in range(group * GROUP, (group + 1) * GROUP):
                    if sums[offset] > best_scores[0] and (not is_filtered or eligible[first + offset]):
                        place = _offer(
                            first + offset, sums[offset], place, by_owner, owners, n, best_units, best_scores
                        )
        for term in range(terms):
            own = units[term]
            for at in range(bounds[terms + term], bounds[2 * terms + term]):
                sums[own[at] - first] = 0
            bounds[terms + term] = bounds[2 * terms + term]
        first = following
    return _put_in_order(n, best_units, best_scores)


@kernel
def look_up(
    steps: int,
    terms: int,
    units: Int64Rows,
    weights: Float32Rows,
    factors: Float64s,
    lengths: Int64s,
    count: int,
    candidates: Int64s,
    scores: Float64s,
) -> int:
    """Add each term's weights times its factor to the scores of the candidates."""
    for term in range(terms):
        own, length, at, candidate = units[term], lengths[term], 0, 0
        while at < length and candidate < count:
            if own[at] < candidates[candidate]:
                at = _seek(own, at, length, candidates[candidate])
            elif own[at] > candidates[candidate]:
                candidate = _seek(candidates, candidate, count, own[at])
            else:
                scores[candidate] += weights[term][at] * factors[term]
                at, candidate = at + 1, candidate + 1
    return 0


@kernel
def choose(
    steps: int,
    count: int,
    units: Int64s,
    scores: Float64s,
    by_owner: int,
    owners: Int64s,
    n: int,
    best_units: Int64s,
    best_scores: Float64s,
) -> int:
    """Leave the n best of the units that score above 0 in order. Returns how many there are."""
    place = 0
    for at in range(count):
        if scores[at] > best_scores[0]:
            place = _offer(units[at], scores[at], place, by_owner, owners, n, best_units, best_scores)
    return _put_in_order(n, best_units, best_scores)


@kernel
def intersect(steps: int, count: int, few: Int64s, shift: int, length: int, many: Int64s, both: Int64s) -> int:
    """Write those of `many` that are one of `few` plus the shift. Returns how many there are."""
    found, at = 0, 0
    for value in range(count):
        wanted = few[value] + shift
        if many[at] < wanted:
            at = _seek(many, at, length, wanted)
            if at == length:
                break
        both[found] = wanted
        found += many[at] == wanted
    return found


@kernel
def add_counts(
    steps: int,
    length: int,
    keys: Int64s,
    counts: Int32s,
    more: int,
    more_keys: Int64s,
    more_counts: Int32s,
    places: Int64s,
) -> int:
    """Merge more keys and their counts into the first `length`, which have room after them. Returns how many are new.

    `places` is left with where the new keys are.
    """
    new, at = 0, 0
    for other in range(more):
        if at < length and keys[at] < more_keys[other]:
            at = _seek(keys, at, length, more_keys[other])
        new += at == length or keys[at] != more_keys[other]
    at, shift = length - 1, new
    for other in range(more - 1, -1, -1):
        while at >= 0 and keys[at] > more_keys[other]:
            keys[at + shift], counts[at + shift] = keys[at], counts[at]
            at -= 1
        if at >= 0 and keys[at] == more_keys[other]:
            counts[at] += more_counts[other]
        elif shift:
            keys[at + shift], counts[at + shift], places[shift - 1] = more_keys[other], more_counts[other], at + shift
            shift -= 1
    return new


def _seek(values: Int64s, low: int, length: int, wanted: int) -> int:
    """The first place whose value reaches the wanted one, given a place whose value does not: a galloping search."""
    step = 1
    while low + step < length and values[low + step] < wanted:
        low, step = low + step, 2 * step
    while step > 1:
        step >>= 1
        low += step * (values[min(low + step, length - 1)] < wanted)
    return min(low + 1, length)


def _offer(
    unit: int, score: float, place: int, by_owner: int, owners: Int64s, n: int, units: Int64s, scores: Float64s
) -> int:
    """The unit takes the place of its document's last entry if that is at `place`, or else of the worst.

    Returns where its document's entry is now.
    """
    if not (by_owner and scores[place] > 0 and owners[units[place]] == owners[unit]):
        place = 0
    return _sift(unit, score, place, n, units, scores) if score > scores[place] else place


def _sift(unit: int, score: float, place: int, n: int, units: Int64s, scores: Float64s) -> int:
    """Put the entry at this place of the heap, or below all that are worse. Returns where."""
    child = 2 * place + 1
    while child < n:
        if child + 1 < n and _is_worse(units[child + 1], scores[child + 1], units[child], scores[child]):
            child += 1
        if not _is_worse(units[child], scores[child], unit, score):
            break
        units[place], scores[place], place, child = units[child], scores[child], child, 2 * child + 1
    units[place], scores[place] = unit, score
    return place


def _is_worse(unit: int, score: float, other_unit: int, other_score: float) -> bool:
    return score < other_score or (score == other_score and unit > other_unit)


def _put_in_order(n: int, units: Int64s, scores: Float64s) -> int:
    """Turn the heap into a list with the best first, and return how many entries score above 0."""
    count = 0
    for last in range(n - 1, -1, -1):
        worst_unit, worst_score = units[0], scores[0]
        _sift(units[last], scores[last], 0, last, units, scores)
        units[last], scores[last] = worst_unit, worst_score
        count += worst_score > 0
    return count
