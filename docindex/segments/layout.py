"""Slots: the documents of some segments, dead ones too, counted from 0 in the order they were added."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from docindex.arrays import NO_INTS, Ints, Mask, locate
from docindex.segments.segment import Segment

_SEGMENT_BYTES = 500
"""About what the Python objects of a segment take."""


class Layout:
    def __init__(self, segments: tuple[Segment, ...]) -> None:
        self.segments = segments
        self.ids = [segment.id for segment in segments]
        self.starts = list(accumulate([segment.documents for segment in segments], initial=0))
        """Each segment's first slot, and at last the number of slots."""
        self.start_of = dict(zip(self.ids, self.starts, strict=False))
        self.slots = self.starts[-1]
        self.count = self.slots - sum(segment.dead_count for segment in segments)
        """How many documents are alive."""

    @property
    def nbytes(self) -> int:
        return sum([_SEGMENT_BYTES + len(segment.dead) for segment in self.segments])

    def numbers(self, gaps: Sequence[Ints]) -> Ints:
        """Each slot's document number, from each segment's column of gaps."""
        return np.concatenate([NO_INTS, *(self.numbers_in(at, own) for at, own in enumerate(gaps))])

    def numbers_in(self, at: int, gaps: Ints) -> Ints:
        """The document numbers of the segment at this place, from its column of gaps."""
        numbers: Ints = gaps.cumsum(dtype=np.int64) + self.segments[at].first_number
        return numbers

    def live(self, gaps: Sequence[Ints]) -> Mask:
        """Which slots are alive, from each segment's column of gaps. Those are needed only if any slot is dead."""
        live = np.ones(self.slots, np.bool_)
        for segment, start, own_gaps in zip(self.segments, self.starts, gaps, strict=False):
            if segment.dead_count:
                live[start:][_dead_ordinals(segment, own_gaps)] = False
        return live

    def identity_of(self, slot: int) -> tuple[int, int]:
        """The token of the slot's segment and its ordinal there, which name one version of a document for ever."""
        segment = bisect_right(self.starts, slot) - 1
        return self.segments[segment].token, slot - self.starts[segment]

    def shared_with(self, earlier: "Layout") -> int:
        """How many leading segments are as they were, but for further deaths. Their slots mean the same in both."""
        for at, (old, new) in enumerate(zip(earlier.segments, self.segments, strict=False)):
            if old.token != new.token or not _has_all_dead(new, old):
                return at
        return min(len(earlier.segments), len(self.segments))

    def continuing(self, earlier: "Layout") -> set[int]:
        """The tokens of all segments that are as they were, but for further deaths."""
        old = {segment.token: segment for segment in earlier.segments}
        return {new.token for new in self.segments if new.token in old and _has_all_dead(new, old[new.token])}


def _dead_ordinals(segment: Segment, gaps: Ints) -> Ints:
    """Where the dead are in a segment with this column of gaps."""
    dead = segment.dead_numbers() - segment.first_number
    has_no_holes = segment.last_number - segment.first_number + 1 == segment.documents
    return dead if has_no_holes else np.cumsum(gaps, dtype=np.int64).searchsorted(dead)


def _has_all_dead(new: Segment, old: Segment) -> bool:
    """Whether all that was dead in `old` is dead in `new`. After a restore, or in an older snapshot, it is not."""
    return old.dead == new.dead or bool(locate(new.dead_numbers(), old.dead_numbers())[1].all())
