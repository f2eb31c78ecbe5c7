"""Arrays that wait in memory while there is room, and in a temporary file when there is not."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from docindex.errors import StorageError


class _Spilled(NamedTuple):
    offset: int
    length: int
    dtype: np.dtype[Any]


Ticket = list[NDArray[Any] | _Spilled]


class Spool:
    """For one thread. The file has no name, so it cannot outlive the process."""

    def __init__(self, memory: int) -> None:
        self._room = memory
        self._file: IO[bytes] | None = None

    def put(self, *arrays: NDArray[Any]) -> Ticket:
        size = sum(array.nbytes for array in arrays)
        if size > self._room:
            return [self._spill(array) for array in arrays]
        self._room -= size
        return [array.copy() for array in arrays]  # A view would keep all of its base alive.

    def get(self, ticket: Ticket) -> list[NDArray[Any]]:
        return [self._read(item) if isinstance(item, _Spilled) else item for item in ticket]

    def discard(self, ticket: Ticket) -> None:
        self._room += sum(item.nbytes for item in ticket if not isinstance(item, _Spilled))
        ticket.clear()

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _spill(self, array: NDArray[Any]) -> _Spilled:
        with _explaining_failure():
            self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
            offset = self._file.seek(0, 2)
            self._file.write(np.ascontiguousarray(array).data)
            self._file.flush()
        return _Spilled(offset, len(array), array.dtype)

    def _read(self, item: _Spilled) -> NDArray[Any]:
        assert self._file
        self._file.seek(item.offset)
        return np.fromfile(self._file, item.dtype, item.length)


@contextmanager
def _explaining_failure() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(
            f"Cannot keep working data in {tempfile.gettempdir()}: {error.strerror}. Make room there, or set TMPDIR."
        ) from error
