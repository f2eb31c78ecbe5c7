"""An array that commits extend in place."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from docindex.engine.joined import Joined
from docindex.segments.layout import Layout
from docindex.segments.segment import Segment

PARTS = [[1, 2], [3], [1, 2, 3], [3, 300], [], list(range(2_000))]


def joined_for(joined, tokens):
    blank = Segment(*[0] * len(Segment._fields))
    parts = [np.array(PARTS[token], np.min_scalar_type(max(PARTS[token], default=0))) for token in tokens]
    return joined.of(Layout(tuple(blank._replace(token=token) for token in tokens)), lambda first: parts[first:])


@given(st.lists(st.lists(st.integers(0, len(PARTS) - 1), max_size=4), max_size=8))
def test_every_commit_keeps_its_own_values_whatever_comes_later(commits):
    joined = Joined()
    arrays = [joined_for(joined, tokens) for tokens in commits]
    assert [array.tolist() for array in arrays] == [[n for token in own for n in PARTS[token]] for own in commits]


def test_neither_a_new_segment_nor_a_merge_that_keeps_all_copies_the_array():
    joined = Joined()
    first, *later = (joined_for(joined, tokens) for tokens in ([5, 0], [5, 0, 1], [5, 2], [5, 2, 3]))
    assert all(np.shares_memory(first, array) for array in later)
