"""Arrays that have a part for each segment, and that a commit extends in place instead of making them anew."""

import threading
from collections.abc import Callable
from itertools import accumulate, takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from docindex.arrays import NO_INTS
from docindex.segments.layout import Layout

Parts = Callable[[int], list[NDArray[Any]]]
"""Gives the part of each segment from the one at this place on. A part depends on no later segment."""

_SPARE_SHARE = 16


class Joined:
    """One buffer for all commits. Each sees a start of it, and what has been written there never changes."""

    def __init__(self) -> None:
        self._buffer: NDArray[Any] = NO_INTS
        self._written = 0
        self._tokens: list[int] = []
        self._starts = [0]
        """Of the parts of the segments with those tokens, and at last their end."""
        self._lock = threading.Lock()

    def of(self, layout: Layout, parts: Parts) -> NDArray[Any]:
        tokens = [segment.token for segment in layout.segments]
        with self._lock:
            shared = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(tokens, self._tokens, strict=False))))
            new, starts = parts(shared), self._starts[: shared + 1]
            if new:
                self._write(starts[-1], new)
            self._tokens, self._starts = tokens, [*starts[:-1], *accumulate(map(len, new), initial=starts[-1])]
            return self._buffer[: self._starts[-1]]

    def _write(self, start: int, parts: list[NDArray[Any]]) -> None:
        """A merge that drops no document gives the values that are there already, and so needs no new buffer."""
        end, every = start + sum(map(len, parts)), [self._buffer[:start], *parts] if start else parts
        dtype = np.result_type(*every)
        if end <= len(self._buffer) and dtype == self._buffer.dtype:
            tail, written = np.concatenate(parts), self._buffer[start : min(end, self._written)]
            if np.array_equal(written, tail[: len(written)]):
                self._buffer[start + len(written) : end] = tail[len(written) :]
                self._written = max(self._written, end)
                return
        buffer = np.empty(end + end // _SPARE_SHARE + 1024, dtype)
        np.concatenate(every, out=buffer[:end])
        self._buffer, self._written, self._tokens = buffer, end, []
