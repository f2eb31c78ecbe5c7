"""Between Arrow, numpy and lists, by buffer, since `pyarrow.array` and `to_numpy` import pandas if they can."""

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
    """Strings without line feeds."""
    data = "\n".join(lines).encode()
    whole = pa.Array.from_buffers(
        pa.large_string(), 1, [None, pa.py_buffer(starts_of([len(data)])), pa.py_buffer(data)]
    )
    return pc.split_pattern(whole, "\n").values[: len(lines)]


def codes_of(values: pa.ChunkedArray) -> tuple[Ints, pa.Array]:
    """The distinct values in order of appearance, and for each value its place among them."""
    chunks = values.dictionary_encode().chunks
    if not chunks:
        return np.empty(0, np.int32), values.chunk(0)
    return np.concatenate([to_numpy(chunk.indices) for chunk in chunks]), chunks[-1].dictionary
