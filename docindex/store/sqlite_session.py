"""A connection to a SQLite file: its locks, its write-ahead log, and bulk inserts."""

import os
import sqlite3
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import msgspec
from sqlalchemy import Connection, Table

from docindex.errors import ConflictError, StorageError
from docindex.store.database import Database, OnWait, Parameters, Row, Session
from docindex.store.sqlite_files import changed_at, identity_of, refuse_network_file_system, size_of
from docindex.store.sqlite_locks import NoLocks
from docindex.store.statements import Prepared

T = TypeVar("T")

_PAGE_BYTES = 16_384
_CACHE_KIB = 64 << 10  # Ids come in any order, so a bulk insert slows down once their index does not fit.
_LOG_BYTES = 4 << 20
"""A longer write-ahead log is folded into the file."""

BUSY_SECONDS = 0.05  # Ctrl-C is not noticed while SQLite waits, so it waits briefly and is asked again.
_QUIET_SECONDS = 1
_POLL_SECONDS = 0.005
_ROWS_PER_INSERT = 2048, 256, 16, 1  # Few sizes, so that each statement is prepared once.
_encode = msgspec.json.Encoder().encode


class FileConnection(sqlite3.Connection):
    """Knows how its file was opened, and what else must outlast a session."""

    path: str
    file: int | None
    """The `identity_of` the file that was opened."""
    is_read_only = False
    is_unlocked = False
    """Whether the file is read as if it could not change."""
    changed_at: int | None = None
    """When the file had last been written, as of just before it was opened."""
    locks = NoLocks()
    is_ready_to_write = False
    long_logs = 0
    """How many writes in a row have found the log too long."""

    def close(self) -> None:
        """SQLite puts closing off while any cursor is unfinished, and would keep the write lock until then."""
        with suppress(sqlite3.Error):
            self.rollback()
        locks, self.locks = self.locks, NoLocks()
        locks.close(super().close)

    def __del__(self) -> None:
        self.close()


class SqliteSession(Session):
    driver: FileConnection

    def __init__(self, database: Database, connection: Connection) -> None:
        super().__init__(database, connection)
        self._cursor = self.driver.cursor()
        self._path = self.driver.path
        self._on_wait: OnWait | None = None
        self._quiet_until = 0.0

    def is_current(self) -> bool:
        return identity_of(self._path) == self.driver.file

    def commit_mark(self) -> object:
        """The log's header starts afresh once all connections have closed, so it counts only for this one."""
        header = self.driver.locks.log_header()
        return (self.driver, header) if header and self.is_current() else None

    def begin_read(self, statement: Prepared) -> list[Row]:
        self._cursor.execute("BEGIN")
        return self.run(statement)

    def begin_write(self, on_wait: OnWait | None) -> None:
        self._prepare_to_write(on_wait)
        self._take_turn()
        self.connection.begin()
        self.execute("BEGIN IMMEDIATE")
        self.driver.long_logs = self.driver.long_logs + 1 if size_of(f"{self._path}-wal") > _LOG_BYTES else 0
        if self.driver.long_logs:
            self._checkpoint()
            self.execute("BEGIN IMMEDIATE")
        self.driver.locks.keep_write_lock()

    def keep_snapshot(self) -> None:
        self._keep_log()
        self.driver.locks.keep_snapshot()

    def begin_migration(self, on_wait: OnWait | None) -> None:
        self.execute(f"PRAGMA page_size = {_PAGE_BYTES}")
        self.begin_write(on_wait)

    def table_names(self) -> set[str]:
        return {name for (name,) in self.execute("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')")}

    def bytes_used(self) -> int:
        return int(self.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")[0][0])

    def problems(self) -> list[str]:
        return [
            f"SQLite reports: {problem}" for (problem,) in self.execute("PRAGMA integrity_check") if problem != "ok"
        ]

    def reclaim_space(self, on_wait: OnWait | None) -> None:
        self._prepare_to_write(on_wait)
        self._take_turn()
        self.execute("VACUUM")
        self.execute("BEGIN IMMEDIATE")
        self._checkpoint()
        self.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # The log still holds the old pages, with all that was removed.

    def leave_file_whole(self) -> None:
        """Fold the log into the file, which SQLite leaves to the last program to close it, maybe weeks later.

        This does not wait for the lock: the writer that has it will do the same.
        """
        if self.driver.locks.take_turn(wait=False):
            self._cursor.execute("BEGIN IMMEDIATE")
            self._checkpoint()

    def _take_turn(self) -> None:
        # The kernel's wait has no timeout, so it begins only once there is no one left to tell of it.
        while not self.driver.locks.take_turn(wait=self._on_wait is None):
            self._pause(_POLL_SECONDS)

    def _keep_log(self) -> None:
        self.driver.locks.keep_log(self._read_header)

    def _read_header(self) -> None:
        self.execute("PRAGMA schema_version")

    def _prepare_to_write(self, on_wait: OnWait | None) -> None:
        self._on_wait, self._quiet_until = on_wait, time.monotonic() + _QUIET_SECONDS
        if not self.driver.is_ready_to_write:
            refuse_network_file_system(self._path)
            self.execute("PRAGMA journal_mode = WAL")
            self._keep_log()
            self.execute(f"PRAGMA synchronous = {'OFF' if self.database.is_temporary else 'FULL'}")
            self.execute("PRAGMA wal_autocheckpoint = 0")
            self.execute(f"PRAGMA journal_size_limit = {_LOG_BYTES}")
            self.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
            self._drop_statistics()
            self.driver.is_ready_to_write = self.database.was_written = True

    def _drop_statistics(self) -> None:
        """Statistics left by someone's ANALYZE are never renewed, so a grown table would be scanned as if small."""
        if "sqlite_stat1" in self.table_names():
            self.execute("DROP TABLE IF EXISTS sqlite_stat1")
            self.execute("PRAGMA writable_schema = RESET")  # This connection forgets them too.

    def _checkpoint(self) -> None:
        """Fold the log into the file, then give up the write lock, so that the next write can start the log afresh.

        Before SQLite 3.51.3 a checkpoint that races a write can corrupt the file. So this connection holds the write
        lock while another one does the checkpoint.
        """
        # Readers that always overlap keep the log growing. Pausing for them, ever more rarely, breaks their chain.
        pause = BUSY_SECONDS if self.driver.long_logs >= 8 and self.driver.long_logs.bit_count() == 1 else 0
        with self.database.session() as other:
            time.sleep(pause)
            other.execute("PRAGMA wal_checkpoint(PASSIVE)")
        time.sleep(pause)
        self.execute("ROLLBACK")

    def _encode_lists(self, parameters: dict[str, Any]) -> None:
        for name, value in parameters.items():
            if type(value) is list:
                parameters[name] = _encode(value).decode()

    def _on_cursor(self, sql: str, parameters: Parameters) -> list[Row]:
        return self._cursor.execute(sql, parameters).fetchall()

    def _wait_out(self, error: BaseException) -> bool:
        """Every write begins with the lock, so a busy statement has done nothing, and can be tried again."""
        if getattr(error, "sqlite_errorcode", 0) & 0xFF != sqlite3.SQLITE_BUSY:
            return False
        self._pause(0.001)
        return True

    def _pause(self, seconds: float) -> None:
        if self._on_wait and time.monotonic() > self._quiet_until:
            self._on_wait(f"Waiting for another writer to finish with {self.database.name}")
            self._on_wait = None
        time.sleep(seconds)

    def _insert(self, table: Table, columns: dict[str, Sequence[Any]], skip_existing: bool) -> None:
        width, count = len(columns), len(next(iter(columns.values())))
        # OR FAIL spares SQLite a journal for each statement. After an error the whole transaction is undone anyway.
        start = f"INSERT OR {'IGNORE' if skip_existing else 'FAIL'} INTO {table.name} ({', '.join(columns)}) VALUES "
        row, done = f"({','.join('?' * width)})", 0
        for size in _ROWS_PER_INSERT:
            if count - done >= size:
                firsts = range(done, count - size + 1, size)
                chunks = (_row_by_row(columns.values(), first, size) for first in firsts)
                self._cursor.executemany(start + ",".join([row] * size), chunks)
                done += len(firsts) * size

    def _roll_back(self) -> bool:
        self._on_wait = None
        super()._roll_back()
        self.driver.locks.end_transaction()
        self._keep_log()
        return True


def _row_by_row(columns: Collection[Sequence[Any]], first: int, count: int) -> list[Any]:
    """The values of some rows. They are still in the processor's cache when they are bound."""
    values: list[Any] = [None] * (len(columns) * count)
    for at, column in enumerate(columns):
        values[at :: len(columns)] = column[first : first + count]
    return values


class DraftSession(SqliteSession):
    """For a file that no one else knows of, and that is deleted if anything fails.

    It needs no log, so it is written only once, and may be on a network file system, as backups often are.
    """

    def commit(self) -> None:
        super().commit()
        self.execute("PRAGMA journal_mode = WAL")

    def _prepare_to_write(self, on_wait: OnWait | None) -> None:
        self.execute("PRAGMA journal_mode = OFF")
        self.execute("PRAGMA synchronous = FULL")
        self.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")


class ReadOnlySession(SqliteSession):
    """For a user who may not write the file or its folder.

    Opening a closed index in the usual way would fail, or would leave files beside it that lock its owner out. So it is
    read without locks, and a read during which the owner changed it is refused.
    """

    def is_current(self) -> bool:
        return super().is_current() and not (self._has_changed() or os.path.exists(f"{self._path}-wal"))

    def _has_changed(self) -> bool:
        return changed_at(self._path) != self.driver.changed_at

    def _prepare_to_write(self, on_wait: OnWait | None) -> None:
        raise StorageError(f"Cannot change {self.database.name}: you may not write to the file or to its folder.")

    def _guarded(self, work: Callable[..., T], *arguments: Any) -> T:
        try:
            return super()._guarded(work, *arguments)
        finally:
            if self.driver.is_unlocked and self._has_changed():
                raise ConflictError(f"{self.database.name} was changed while it was being read. Run it again.")

    def _roll_back(self) -> bool:
        return self.driver.is_unlocked and super()._roll_back()
