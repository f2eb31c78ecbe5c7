import math
import random

import pytest

from docindex.segments.merge_policy import FAN_IN, LARGE, LARGE_FAN_IN, SMALL, choose_merge
from docindex.segments.segment import NO_DEAD, Segment


def segment(size, dead_share=0):
    return Segment(0, 0, 0, 0, 100, size, round(100 * dead_share), NO_DEAD)


def simulate(sizes):
    """The most segments that there were after a commit, and how many times the average posting was rewritten."""
    segments, most, rewritten = [], 0, 0
    for size in sizes:
        segments.append(segment(size))
        while due := choose_merge(segments):
            segments[due] = [segment(sum(one.size for one in segments[due]))]
            rewritten += segments[due.start].size
        most = max(most, len(segments))
    return most, rewritten / sum(max(SMALL, size) for size in sizes)


def scattered(count):
    generator = random.Random(0)
    return [int(10 ** generator.uniform(1, 6)) for _ in range(count)]


@pytest.mark.parametrize(
    "sizes",
    [[50] * 5_000, [10_000] * 3_000, [50, 500_000] * 500, scattered(2_000), sorted(scattered(500))],
    ids=["tiny", "equal", "alternating", "scattered", "growing"],
)
def test_segments_stay_few_and_postings_are_rewritten_few_times(sizes):
    most, rewrites = simulate(sizes)
    levels = math.log(sum(sizes) / SMALL, FAN_IN)
    assert most <= FAN_IN * levels + min(LARGE_FAN_IN, sum(sizes) / LARGE)
    assert rewrites <= 2 * levels + 1


def test_a_bulk_load_is_not_rewritten_at_once():
    assert simulate([2 * LARGE] * (LARGE_FAN_IN - 1)) == (LARGE_FAN_IN - 1, 0)


def test_a_segment_with_many_dead_is_rewritten_by_itself():
    assert choose_merge([segment(LARGE), segment(LARGE, 0.2), segment(LARGE, 0.3)]) == slice(2, 3)
