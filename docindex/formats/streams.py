"""Streams of bytes that are read once, from start to end."""

import io
from collections.abc import Callable
from typing import IO, Any


class _Stream(io.RawIOBase):
    def __init__(self, head: bytes, read: Callable[[int], bytes], count: Callable[[int], None] | None) -> None:
        self._head, self._read, self._count = head, read, count

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data, self._head = self._head[: len(buffer)] or self._read(len(buffer)), self._head[len(buffer) :]
        if self._count:
            self._count(len(data))
        buffer[: len(data)] = data
        return len(data)


def rejoined(
    head: bytes, read: Callable[[int], bytes], count: Callable[[int], None] | None = None
) -> io.BufferedReader:
    """A stream of the head and then of what `read` gives. It tells `count` how many bytes pass."""
    return io.BufferedReader(_Stream(head, read, count))


def first_bytes(stream: IO[bytes], size: int) -> IO[bytes]:
    """A stream that ends after so many bytes, though the file may have grown."""

    def read(wanted: int) -> bytes:
        nonlocal size
        size -= len(data := stream.read(min(wanted, size)))
        return data

    return rejoined(b"", read)
