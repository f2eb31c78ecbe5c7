"""What a process keeps in memory about an index, and for how long each kind of thing holds.

Other modules never touch the stores. They decorate a function of a snapshot with `per_commit`, `per_commit_bounded` or
`per_segment`, and call it. Threads share the results, so nothing may change them.
"""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Set
from functools import wraps
from typing import Any, Generic, Protocol, Self, TypeVar, TypeVarTuple

from numpy.typing import NDArray

from docindex.engine.joined import Joined, Parts
from docindex.segments.layout import Layout
from docindex.segments.segment import Segment

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

_OVERHEAD = 1_000
"""About what the Python objects of an entry take."""


class Cache(Generic[T]):
    """A mapping under a memory limit, which forgets the oldest entries first. Reading is one dict lookup."""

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


class Caches:
    """The caches of one commit."""

    def __init__(self, lasting: Cache[Any]) -> None:
        self.lasting = lasting
        """Shared with earlier and later commits, so whoever reads an entry checks that it still holds."""
        self.of_commit: dict[Hashable, Any] = {}
        self.of_commit_bounded: Cache[Any] = Cache(lasting.limit // 4)
        self.of_segments: dict[tuple[int, Hashable], Any] = {}
        """Each key starts with a segment's token."""
        self._joined: dict[Hashable, Joined] = {}

    def joined(self, name: Hashable, layout: Layout, parts: Parts) -> NDArray[Any]:
        """The segments' parts end to end. Only those of segments that are new since the last call are asked for."""
        return self._joined.setdefault(name, Joined()).of(layout, parts)

    def next(self, continuing: Set[int]) -> Self:
        """The caches of a later commit, in which the segments with these tokens still stand."""
        caches = type(self)(self.lasting)
        caches._joined = self._joined
        caches.of_segments = {key: value for key, value in self.of_segments.copy().items() if key[0] in continuing}
        return caches


class _Snapshot(Protocol):
    caches: Caches
    layout: Layout


S = TypeVar("S", bound=_Snapshot)


def per_commit(function: Callable[[S, *Arguments], T]) -> Callable[[S, *Arguments], T]:
    """Keep each result until the next commit. For functions that can be given only a few different arguments."""

    @wraps(function)
    def cached(snapshot: S, /, *arguments: *Arguments) -> T:
        result: T | None = snapshot.caches.of_commit.get((function, arguments))
        if result is None:
            result = snapshot.caches.of_commit[function, arguments] = function(snapshot, *arguments)
        return result

    return cached


def per_commit_bounded(
    size_of: Callable[[Any], int],
) -> Callable[[Callable[[S, *Arguments], T]], Callable[[S, *Arguments], T]]:
    """The same under a memory limit, for arguments that users choose. `size_of` gives the bytes of a result."""

    def decorate(function: Callable[[S, *Arguments], T]) -> Callable[[S, *Arguments], T]:
        @wraps(function)
        def cached(snapshot: S, /, *arguments: *Arguments) -> T:
            cache = snapshot.caches.of_commit_bounded
            result: T | None = cache.get((function, arguments))
            if result is None:
                result = function(snapshot, *arguments)
                cache.put((function, arguments), result, size_of(result) + len(str(arguments)))
            return result

        return cached

    return decorate


def per_segment(
    version_of: Callable[..., Hashable] = lambda *_: None,
) -> Callable[[Callable[[S, Segment, *Arguments], T]], Callable[[S, Segment, *Arguments], T]]:
    """Keep each result while its segment stands, and while `version_of` the snapshot and arguments stays the same."""

    def decorate(function: Callable[[S, Segment, *Arguments], T]) -> Callable[[S, Segment, *Arguments], T]:
        @wraps(function)
        def cached(snapshot: S, segment: Segment, /, *arguments: *Arguments) -> T:
            known, key = snapshot.caches.of_segments, (segment.token, (function, arguments))
            version = version_of(snapshot, *arguments)
            if key not in known or known[key][0] != version:
                known[key] = version, function(snapshot, segment, *arguments)
            result: T = known[key][1]
            return result

        return cached

    return decorate
