"""A hash table that numbers distinct strings. They stay UTF-8 in arrays, so bulk work makes no object for each."""

import copy
import os
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from docindex.arrays import Ints
from docindex.segments.kernels import Bytes, Int32s, Int64s, kernel

_SEED = int.from_bytes(os.urandom(4))
"""Which strings collide differs in each process. No result depends on that."""


class StringTable:
    """Strings are numbered from 0 in the order in which they first came. Each ends in a zero byte, and has no other."""

    def __init__(self) -> None:
        self._count = 0
        self._data: Bytes = np.empty(0, np.uint8)
        self._starts: Int64s = np.zeros(1, np.int64)
        self._slots: Int32s = np.empty(0, np.int32)
        """A string's number plus one, or 0 if the slot is free."""

    def __len__(self) -> int:
        return self._count

    @property
    def data(self) -> Bytes:
        return self._data[: self._starts[self._count]]

    @property
    def starts(self) -> Int64s:
        """Where each string starts in `data`, and at last where they end."""
        return self._starts[: self._count + 1]

    @property
    def nbytes(self) -> int:
        return self.data.nbytes + self.starts.nbytes + self._slots.nbytes

    def so_far(self) -> Self:
        """The table as it is now, for another thread to read while this one grows."""
        return copy.copy(self)

    def add(self, strings: list[str]) -> Int32s:
        """The number of each string."""
        data = np.frombuffer("\0".join(["", *strings, ""]).encode(), np.uint8)
        return self.add_from(data, (data == 0).nonzero()[0][:-1] + 1)

    def add_from(self, data: Bytes, starts: Int64s) -> Int32s:
        """The number of the string at each start. The strings do not overlap."""
        self._make_room(len(starts), len(data))
        return self._number(data, starts)

    def strings(self, numbers: Ints) -> list[str]:
        return self.joined(numbers).split("\0")[:-1]

    def joined(self, numbers: Ints) -> str:
        """The strings end to end, each followed by NUL."""
        starts = self._starts.take(numbers)
        joined = np.empty((self._starts[1:].take(numbers) - starts).sum(), np.uint8)
        _gather(len(starts), self._data, starts, joined)
        return str(joined.data, "utf-8")

    def in_order(self, numbers: Ints) -> Int64s:
        """The numbers, sorted by their strings."""
        count, halves = len(numbers), np.empty((2, len(numbers)), np.int64)
        halves[0], keys = numbers, np.empty(2 * count, np.int64)
        half = _sort(count * count.bit_length(), count, self._data, self._starts, halves.ravel(), keys)
        return halves[half, :]

    def _number(self, data: Bytes, starts: Int64s) -> Int32s:
        numbers = np.empty(len(starts), np.int32)
        table = self._count, self._data, self._starts, self._slots, len(self._slots) - 1, _SEED
        self._count = _look_up(len(starts), data, starts, numbers, *table)
        return numbers

    def _make_room(self, strings: int, size: int) -> None:
        data, starts = self.data, self.starts
        if len(data) + size > len(self._data):
            self._data = _with_room(data, size)
        if len(starts) + strings > len(self._starts):
            self._starts = _with_room(starts, strings)
        if 3 * (self._count + strings) >= 2 * len(self._slots):
            self._slots = np.zeros(1 << (3 * (self._count + strings) // 2).bit_length(), np.int32)
            if self._count:  # Each string is copied onto itself, so a reader of `so_far` sees no change.
                self._count = 0
                self._number(self._data, starts[:-1])


def _with_room(items: NDArray[Any], more: int) -> NDArray[Any]:
    larger = np.empty(len(items) + len(items) // 4 + more, items.dtype)
    larger[: len(items)] = items
    return larger


@kernel
def _look_up(
    count: int,
    data: Bytes,
    starts: Int64s,
    numbers: Int32s,
    known: int,
    known_data: Bytes,
    known_starts: Int64s,
    slots: Int32s,
    mask: int,
    seed: int,
) -> int:
    """FNV-1a with linear probing. Returns how many strings are known afterwards."""
    for string in range(count):
        start = at = starts[string]
        hashed = seed
        while data[at]:
            hashed = (hashed ^ data[at]) * 16777619 & 0xFFFFFFFF
            at += 1
        slot = (hashed ^ hashed >> 15) & mask
        while slots[slot] and _compare(data, start, known_data, known_starts[slots[slot] - 1]):
            slot = (slot + 1) & mask
        if not slots[slot]:
            known_starts[known + 1] = _copy(data, start, known_data, known_starts[known])
            known += 1
            slots[slot] = known
        numbers[string] = slots[slot] - 1
    return known


@kernel
def _gather(count: int, data: Bytes, starts: Int64s, joined: Bytes) -> int:
    size = 0
    for string in range(count):
        size = _copy(data, starts[string], joined, size)
    return size


@kernel
def _sort(steps: int, count: int, data: Bytes, starts: Int64s, numbers: Int64s, keys: Int64s) -> int:
    """A merge sort from one half of the arrays into the other and back. Returns which half has the result."""
    for at in range(count):
        keys[at] = _sort_key(data, starts[numbers[at]])
    source, target, width = 0, count, 1
    while width < count:
        left = right = middle = end = source
        for at in range(source, source + count):
            if at == end:
                left, middle, right, end = at, at + width, at + width, at + 2 * width
            is_left = right == end or right >= source + count
            if not is_left and left < middle:
                is_left = keys[left] < keys[right]
                if keys[left] == keys[right]:
                    is_left = _compare(data, starts[numbers[left]], data, starts[numbers[right]]) < 0
            taken, to = left if is_left else right, target + at - source
            numbers[to], keys[to] = numbers[taken], keys[taken]
            left, right = left + is_left, right + 1 - is_left
        source, target, width = target, source, 2 * width
    return 1 if source else 0


def _sort_key(data: Bytes, at: int) -> int:
    """A string's first seven bytes, which settle most comparisons. UTF-8 sorts as its characters do."""
    key = 0
    for _ in range(7):
        key = key << 8 | data[at]
        at += data[at] != 0
    return key


def _compare(data: Bytes, at: int, other: Bytes, other_at: int) -> int:
    while data[at] and data[at] == other[other_at]:
        at += 1
        other_at += 1
    return -1 if data[at] < other[other_at] else 1 if data[at] > other[other_at] else 0


def _copy(source: Bytes, at: int, target: Bytes, to: int) -> int:
    """Returns the offset after the copy's zero byte."""
    while source[at]:
        target[to] = source[at]
        at += 1
        to += 1
    target[to] = 0
    return to + 1
