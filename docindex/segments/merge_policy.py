"""Choosing what to merge. Only neighbours merge, which keeps documents in the order they were added."""

from collections.abc import Sequence
from math import inf

from docindex.segments.segment import Segment

FAN_IN = 8
"""How many segments of a size it takes to merge them. A posting is rewritten about log8(documents) times."""

MAX_DEAD_SHARE = 0.25

SMALL = 2_000
"""Segments under this size all count as equal, since rewriting one costs no more than its bookkeeping."""

LARGE = 2_000_000
LARGE_FAN_IN = 64
"""Large segments, such as those of a bulk load, merge more rarely: one more costs little beside its postings."""


def choose_merge(segments: Sequence[Segment]) -> slice | None:
    """The next run of segments to rewrite as one, if any is due."""
    sizes = [max(SMALL, each.size * (1 - each.dead_count / each.documents)) for each in segments]
    for fan_in, largest in (FAN_IN, LARGE), (LARGE_FAN_IN, inf):
        for end in range(len(segments), fan_in - 1, -1):
            run = sizes[end - fan_in : end]
            # No segment may make up over three shares of the result, so every rewrite moves a posting well up in size.
            if (top := max(run)) <= largest and fan_in * top <= 3 * sum(run):
                return slice(end - fan_in, end)
    for at, segment in enumerate(segments):
        if segment.dead_count > MAX_DEAD_SHARE * segment.documents:
            return slice(at, at + 1)
    return _stranded(sizes)


def _stranded(sizes: list[float]) -> slice | None:
    """Small segments that lie before a much larger one can never be joined by their equals, so they join it."""
    for end in range(len(sizes) - 1, 0, -1):
        start = end
        while start and sizes[start - 1] * FAN_IN < sizes[end]:
            start -= 1
        if end - start > 1:
            return slice(start, end)
        if start < end and sizes[end] <= LARGE and len(sizes) > 2 * FAN_IN:
            return slice(start, end + 1)
    return None
