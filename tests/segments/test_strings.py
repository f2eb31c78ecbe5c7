import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from docindex.segments.strings import StringTable

strings = st.text("ab\n\x7fé\uffff🚀", max_size=4)


@settings(max_examples=60)
@given(st.lists(st.lists(strings, max_size=40), max_size=5))
def test_a_table_numbers_and_sorts_as_a_dict_does(either_way, lists):
    table, plain, earlier = StringTable(), {}, []
    for some in lists:
        assert table.add(some).tolist() == [plain.setdefault(one, len(plain)) for one in some]
        earlier.append((table.so_far(), list(plain)))
    assert table.strings(table.in_order(np.arange(len(table)))) == sorted(plain)
    for then, held in earlier:
        assert then.strings(np.arange(len(then))) == held
