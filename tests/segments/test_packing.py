from itertools import chain

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from docindex.arrays import starts_of
from docindex.segments.packing import pack, pack_runs, unpack

EDGES = [254, 255, 256, 0xFF00, 0xFFFE, 0xFFFF, 0x10000, 0xFFFFFFFF]
runs = st.lists(st.integers(0, 3) | st.integers(0, 3) | st.sampled_from(EDGES), max_size=30)


@given(st.lists(runs, min_size=1, max_size=4))
def test_each_run_comes_back_as_it_was(values):
    packed = pack_runs(np.array(list(chain(*values)), np.int64), starts_of(list(map(len, values))))
    assert [unpack(run).tolist() for run in packed] == values


@given(runs, st.data())
def test_a_slice_equals_that_part_of_the_whole(values, data):
    start = data.draw(st.integers(0, len(values)))
    stop = data.draw(st.integers(start, len(values)))
    assert unpack(pack(np.array(values, np.int64)), start, stop).tolist() == values[start:stop]


def test_one_large_value_does_not_widen_the_others():
    assert len(pack(np.array([1] * 1000 + [70_000]))) == 4 + 1001 + 4
