"""A mapping under a memory limit."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, TypeVar

T = TypeVar("T")

_OVERHEAD = 1_000
"""About what the Python objects of an entry take."""


class Cache(Generic[T]):
    """Forgets the oldest entries first. Reading takes no lock and keeps no record, so it costs one dict lookup."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._values: dict[Hashable, T] = {}
        self._sizes: OrderedDict[Hashable, int] = OrderedDict()
        self._used = 0
        self._lock = threading.Lock()
        self.get = self._values.get

    def put(self, key: Hashable, value: T, size: int) -> T:
        with self._lock:
            self._used += size + _OVERHEAD - self._sizes.pop(key, 0)
            self._values[key], self._sizes[key] = value, size + _OVERHEAD
            while self._used > self.limit:
                oldest, freed = self._sizes.popitem(last=False)
                del self._values[oldest]
                self._used -= freed
        return value
