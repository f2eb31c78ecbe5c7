"""Between Arrow, numpy and lists, by buffer, since `pyarrow.array` and `to_numpy` import pandas if they can."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from docindex.arrays import Ints, starts_of


def from_numpy(values: NDArray[Any]) -> pa.Array:
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(values)])


def to_numpy(values: pa.Array) -> NDArray[Any]:
    return np.from_dlpack(values)


def from_list(lines: list[str]) -> pa.StringArray:
    """The array of these strings, none of which has a line feed."""
    data = "\n".join(lines).encode()
    whole = pa.Array.from_buffers(
        pa.large_string(), 1, [None, pa.py_buffer(starts_of([len(data)])), pa.py_buffer(data)]
    )
    return pc.split_pattern(whole, "\n").values[: len(lines)]


def codes_of(chunks: Sequence[pa.Array]) -> tuple[Ints, pa.Array]:
    """The distinct values in order of appearance, and before them each value's index among them."""
    encoded = pa.chunked_array(chunks).dictionary_encode().chunks
    if not encoded:
        return np.empty(0, np.int32), chunks[0]
    return np.concatenate([to_numpy(chunk.indices) for chunk in encoded]), encoded[-1].dictionary


def sorted_codes(chunks: list[pa.StringArray]) -> tuple[Ints, pa.StringArray]:
    """Like `codes_of`, with the distinct values in ascending order."""
    codes, distinct = codes_of(chunks)
    order = pc.array_sort_indices(distinct)
    ranks = np.empty(len(order), np.int32)
    ranks[to_numpy(order)] = np.arange(len(order))
    return ranks[codes], distinct.take(order)
