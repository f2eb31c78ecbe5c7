"""Locks that stand in for SQLite's own when the program drops those by accident.

SQLite takes POSIX locks, and a process loses all of those on a file when it closes any descriptor of it, as
`shutil.copy` does. Other programs would then delete the log, or write beside a transaction. So each connection also
holds open-file-description locks, which belong to its own descriptors. The bytes that are locked are those of
SQLite's own `os_unix.c` and `wal.c`, which no release can change, since all must be able to share a file.
"""

import os
import struct
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import NamedTuple

if sys.platform != "win32":
    import fcntl


class _Range(NamedTuple):
    start: int
    length: int


_EVERYTHING = _Range(0, 0)

# In the index's file:
_IN_USE = _Range(0x4000_0002, 510)
"""Every connection shares this lock. One that can have it to itself deletes the log when it closes."""
_WRITERS_TURN = _Range(0x4000_0200, 1)
"""SQLite does not use this byte. Unlike its write lock, it can be held before a transaction and during a VACUUM."""
_VERSION_OFFSET, _WAL_VERSION = 18, b"\x02"

# In the log's shared memory, the file that ends in -shm:
_HEADER_BYTES = 48
"""They hold a count of commits, and the length and checksum of the log: https://sqlite.org/walformat.html"""
_WRITE_LOCK = _Range(120, 1)
_READ_LOCKS = _Range(123, 2)
"""While the first is held, the log is not folded into the file. While the second is, the log is not started afresh."""
_MEMORY_IN_USE = _Range(128, 1)
"""A connection that finds this lock free empties the shared memory."""


class NoLocks:
    """For a connection that has nothing to lose, and for systems that have no such locks."""

    def keep_log(self, read: Callable[[], object]) -> None:
        """If the file has a log, keep it and its shared memory until `close`. `read` makes SQLite open both."""

    def keep_snapshot(self) -> None:
        """Keep every page that an open snapshot may read, until `end_transaction`."""

    def take_turn(self, wait: bool) -> bool:
        """Keep docindex's other writers out until `end_transaction`. Returns False if one of them has its turn."""
        return True

    def keep_write_lock(self) -> None:
        """Keep other programs' writers out too. SQLite must have its write lock."""

    def end_transaction(self) -> None: ...

    def log_header(self) -> bytes | None:
        """The header of the log's shared memory, if that is kept. Every commit changes it before it returns."""
        return None

    def close(self, close_connection: Callable[[], None]) -> None:
        close_connection()


class FileLocks(NoLocks):
    """The locks of one connection."""

    def __init__(self, path: str) -> None:
        self._path, self._process = path, os.getpid()
        self._file = _descriptors.borrow(path, os.O_RDWR)
        self._memory: int | None = None
        self._until_end: list[tuple[int, _Range]] = []
        """The locks that last for one transaction."""
        self._keep_file()

    def keep_log(self, read: Callable[[], object]) -> None:
        if self._memory is None and self._keep_file():
            read()  # SQLite must find the lock free after a crash, since the shared memory is stale then.
            self._memory = _descriptors.borrow(f"{self._path}-shm", os.O_RDONLY)
            _lock(self._memory, fcntl.F_OFD_SETLKW, fcntl.F_RDLCK, _MEMORY_IN_USE)

    def keep_snapshot(self) -> None:
        if self._memory is not None:
            self._hold(self._memory, fcntl.F_OFD_SETLKW, fcntl.F_RDLCK, _READ_LOCKS)

    def take_turn(self, wait: bool) -> bool:
        with suppress(BlockingIOError):
            self._hold(self._file, fcntl.F_OFD_SETLKW if wait else fcntl.F_OFD_SETLK, fcntl.F_WRLCK, _WRITERS_TURN)
            return True
        return False

    def keep_write_lock(self) -> None:
        if self._memory is not None:
            # A shared lock keeps writers out just as well, and SQLite's must become one before ours can join it.
            _lock(self._memory, fcntl.F_SETLKW, fcntl.F_RDLCK, _WRITE_LOCK)
            self._hold(self._memory, fcntl.F_OFD_SETLKW, fcntl.F_RDLCK, _WRITE_LOCK)

    def end_transaction(self) -> None:
        while self._until_end:
            descriptor, where = self._until_end.pop()
            _lock(descriptor, fcntl.F_OFD_SETLK, fcntl.F_UNLCK, where)

    def log_header(self) -> bytes | None:
        return None if self._memory is None else os.pread(self._memory, _HEADER_BYTES, 0)

    def close(self, close_connection: Callable[[], None]) -> None:
        """The locks go first, so that the last connection can fold the log into the file and delete it."""
        own = [each for each in (self._file, self._memory) if each is not None and self._process == os.getpid()]
        for descriptor in own:
            _lock(descriptor, fcntl.F_OFD_SETLK, fcntl.F_UNLCK, _EVERYTHING)
        close_connection()
        _descriptors.give_back(own)

    def _keep_file(self) -> bool:
        """Returns whether the file is in WAL mode. In any other, this lock would keep every writer out."""
        if has_log := os.pread(self._file, 1, _VERSION_OFFSET) == _WAL_VERSION:
            _lock(self._file, fcntl.F_OFD_SETLKW, fcntl.F_RDLCK, _IN_USE)
        return has_log

    def _hold(self, descriptor: int, command: int, kind: int, where: _Range) -> None:
        self._until_end.append((descriptor, where))  # First, so that Ctrl-C cannot leave a lock that is not listed.
        _lock(descriptor, command, kind, where)


def locks_for(path: str) -> NoLocks:
    return FileLocks(path) if _has_locks() else NoLocks()


@cache
def _has_locks() -> bool:
    """Windows has no need of these locks, and some kernels and builds of Python lack them."""
    if sys.platform == "win32" or not hasattr(fcntl, "F_OFD_SETLK"):
        return False
    with suppress(OSError), open(__file__, "rb") as any_file:
        _is_locked(any_file.fileno())
        return True
    return False


class _Descriptors:
    """Closing one would drop the POSIX locks of other connections in this process, so it waits until there are none."""

    def __init__(self) -> None:
        self._turn = threading.RLock()  # The garbage collector may close a connection at any moment.
        self._lent: dict[int, tuple[int, int]] = {}
        self._idle: dict[int, tuple[int, int]] = {}
        """Each descriptor with its file's device and inode."""

    def borrow(self, path: str, flags: int) -> int:
        with self._turn:
            wanted = _identity(os.stat(path))
            for descriptor, file in self._idle.copy().items():
                if file == wanted and self._idle.pop(descriptor, None) is not None:
                    break
            else:
                descriptor = os.open(path, flags)
            self._lent[descriptor] = _identity(os.fstat(descriptor))
            return descriptor

    def give_back(self, descriptors: list[int]) -> None:
        with self._turn:
            self._idle.update({descriptor: self._lent.pop(descriptor) for descriptor in descriptors})
            for descriptor, file in self._idle.copy().items():
                if file in self._lent.values() or not self._idle.pop(descriptor, None):
                    continue
                if _is_locked(descriptor):
                    self._idle[descriptor] = file
                else:
                    os.close(descriptor)

    def leave_to_parent(self) -> None:
        """A forked child shares its parent's locks through these, and would keep them if the parent were killed."""
        for descriptor in [*self._lent, *self._idle]:
            os.close(descriptor)
        self._turn, self._lent, self._idle = threading.RLock(), {}, {}


def _identity(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino


def _lock(descriptor: int, command: int, kind: int, where: _Range) -> int:
    """Call `fcntl` with a `struct flock`, and return the kind of lock that it answers with."""
    if sys.platform == "darwin":
        answer = fcntl.fcntl(descriptor, command, struct.pack("qqihh", *where, 0, kind, os.SEEK_SET))
        return int(struct.unpack("qqihh", answer)[3])
    answer = fcntl.fcntl(descriptor, command, struct.pack("hhqqi0q", kind, os.SEEK_SET, *where, 0))
    return int(struct.unpack("hhqqi0q", answer)[0])


def _is_locked(descriptor: int) -> bool:
    """Whether anyone else, in this process or another, has a lock on any part of the file."""
    return _lock(descriptor, fcntl.F_OFD_GETLK, fcntl.F_WRLCK, _EVERYTHING) != fcntl.F_UNLCK


_descriptors = _Descriptors()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_descriptors.leave_to_parent)
