"""Working data in bounded memory: arrays, and a matrix as blocks of rows."""

import pickle
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cached_property, partial
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from docindex.arrays import Ints
from docindex.errors import StorageError
from docindex.similarity.sparse import Matrix

MEMORY = 128 << 20
"""The bytes of postings and weights that stay in memory. The rest are streamed from a temporary file."""


class Spool(ExitStack):
    """Arrays that wait in memory while there is room, and then in a file with no name. For one thread."""

    def __init__(self) -> None:
        super().__init__()
        self._room = MEMORY

    def put(self, *arrays: NDArray[Any]) -> Callable[[], tuple[NDArray[Any], ...]]:
        """Returns a function that gives the arrays back."""
        self._room -= sum(array.nbytes for array in arrays)
        if self._room >= 0:
            return lambda: arrays
        try:
            offset = self._file.seek(0, 2)
            pickle.dump(arrays, self._file, protocol=5)
            self._file.flush()
        except OSError as error:
            where = f"{tempfile.gettempdir()}: {error.strerror}"
            raise StorageError(f"Cannot keep working data in {where}. Make room there, or set TMPDIR.") from error
        return partial(self._read, offset)

    @cached_property
    def _file(self) -> IO[bytes]:
        return self.enter_context(tempfile.TemporaryFile())

    def _read(self, offset: int) -> Any:
        self._file.seek(offset)
        return pickle.load(self._file)


class Blocks:
    """A sparse matrix that waits in a spool. Iterating gives its blocks of rows, in order."""

    def __init__(self, spool: Spool) -> None:
        self.starts = [0]
        """Each block's first row, and at last the number of rows."""
        self._spool, self._columns = spool, 0
        self._loaders: list[Callable[[], Any]] = []

    def append(self, block: Matrix) -> None:
        self.starts.append(self.starts[-1] + block.shape[0])
        self._columns = block.shape[1]
        self._loaders.append(self._spool.put(block.data, block.indices, block.indptr))

    def __iter__(self) -> Iterator[Matrix]:
        return map(self._block, range(len(self._loaders)))

    def take(self, rows: Ints) -> Matrix:
        """These rows, of which there is at least one, in this order. Only the blocks that have any are read."""
        order = np.argsort(rows)
        parts = enumerate(np.split(rows[order], rows[order].searchsorted(self.starts[1:-1])))
        blocks = [self._block(n)[own - self.starts[n]] for n, own in parts if len(own)]
        taken = sparse.vstack(blocks, format="csr")
        return taken if (np.diff(order) > 0).all() else taken[np.argsort(order)]

    def _block(self, number: int) -> Matrix:
        data, indices, starts = self._loaders[number]()
        return sparse.csr_array((data, indices, starts), shape=(len(starts) - 1, self._columns))
