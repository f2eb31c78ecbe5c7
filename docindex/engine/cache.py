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
        """The size covers the key too, if that may be long."""
        with self._lock:
            self._values[key] = value
            self._count(key, size)
        return value

    def charge(self, size: int) -> None:
        """Count memory that the present entries share, for as long as any of them may be here."""
        with self._lock:
            self._count(object(), size)

    def _count(self, key: Hashable, size: int) -> None:
        self._used += size + _OVERHEAD - self._sizes.pop(key, 0)
        self._sizes[key] = size + _OVERHEAD
        while self._used > self.limit:
            oldest, freed = self._sizes.popitem(last=False)
            self._values.pop(oldest, None)
            self._used -= freed
