"""Arrays of small integers as bytes that numpy reads without copying.

A packed array is a little-endian 32-bit header, `2 * count + (width - 1)`, then the values at a width of one or two
bytes. A value that does not fit stands there as the largest that does, and follows the others in full, as four bytes.
"""

from itertools import pairwise

import numpy as np

from docindex.arrays import Ints, lengths_of

_WIDTHS = np.dtype("<u1"), np.dtype("<u2")
_LIMITS = 0xFF, 0xFFFF
_LIMIT_BYTES = b"\xff", b"\xff\xff"
_FULL = np.dtype("<u4")


def pack(values: Ints) -> bytes:
    return pack_runs(values, np.array([0, len(values)]))[0]


def pack_runs(values: Ints, starts: Ints) -> list[bytes]:
    """Pack each run on its own, at the width that makes it smaller."""
    large = (values >= _LIMITS[0]).nonzero()[0]
    if not len(large):
        data = values.astype(_WIDTHS[0]).tobytes()
        return [_header(end - start, 0) + data[start:end] for start, end in pairwise(starts.tolist())]
    counts = lengths_of(starts)
    is_wide = lengths_of(large.searchsorted(starts)) * _FULL.itemsize > counts
    layouts = [_lay_out(values, starts, 0, large)]
    if is_wide.any():
        layouts.append(_lay_out(values, starts, 1, (values >= _LIMITS[1]).nonzero()[0]))
    return [
        b"".join((_header(count, wide), *layouts[wide][run]))
        for run, (count, wide) in enumerate(zip(counts.tolist(), is_wide.tolist(), strict=True))
    ]


def unpack(data: bytes, start: int = 0, stop: int | None = None) -> Ints:
    """The values, or a slice of them, in an unsigned type that may be too narrow to compute with."""
    header = int.from_bytes(data[:4], "little")
    count, wide = header >> 1, header & 1
    stop = count if stop is None else stop
    first, last, end = 4 + (start << wide), 4 + (stop << wide), 4 + (count << wide)
    if end == len(data) or data.find(_LIMIT_BYTES[wide], first, last) < 0:
        return np.frombuffer(data, _WIDTHS[wide], stop - start, first)
    values = np.frombuffer(data, _WIDTHS[wide], stop, 4)
    [large], patched = (values == _LIMITS[wide]).nonzero(), values.astype(_FULL)
    patched[large] = np.frombuffer(data, _FULL, len(large), end)
    return patched[start:]


def _header(count: int, wide: int) -> bytes:
    return (2 * count + wide).to_bytes(4, "little")


def _lay_out(values: Ints, starts: Ints, wide: int, large: Ints) -> list[tuple[memoryview, memoryview]]:
    """For each run, its values at this width and those that did not fit."""
    narrowed = values.astype(_WIDTHS[wide])
    narrowed[large] = _LIMITS[wide]
    narrow, full = narrowed.data, values[large].astype(_FULL).data
    bounds = zip(pairwise(starts.tolist()), pairwise(large.searchsorted(starts).tolist()), strict=True)
    return [(narrow[start:end], full[first:last]) for (start, end), (first, last) in bounds]
