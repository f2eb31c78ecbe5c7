"""SQLite: one file in WAL mode, with full durability."""

import os
import shutil
import sqlite3
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, cast

from sqlalchemy import Connection
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler

from docindex.errors import (
    DamagedIndexError,
    DocindexError,
    IncompatibleIndexError,
    InputError,
    NoIndexError,
    StorageError,
)
from docindex.store.database import ConstraintError, Database, MissingTableError, inherited_files
from docindex.store.sqlite_files import (
    changed_at,
    create_like,
    identity_of,
    is_log,
    publish,
    refuse_network_file_system,
    size_of,
    stray_log,
    uri_of,
)
from docindex.store.sqlite_locks import NoLocks, locks_for
from docindex.store.sqlite_session import BUSY_SECONDS, DraftSession, FileConnection, ReadOnlySession, SqliteSession
from docindex.store.statements import Each


@compiles(Each, "sqlite")
def _compile_each(element: Each, compiler: SQLCompiler, **options: Any) -> str:
    return f"json_each({compiler.process(element.clauses, **options)})"


class Sqlite(Database):
    driver_error = sqlite3.Error
    shares_tables = False
    path: str

    def __init__(self, path: str) -> None:
        super().__init__(path, "sqlite://", paramstyle="named")
        # A true in-memory database has one connection, so it could offer neither snapshots nor threads.
        folder = tempfile.mkdtemp(prefix="docindex-") if path == ":memory:" else None
        self._clean_up = weakref.finalize(self, _remove_folder, folder, os.getpid())
        self.is_temporary = folder is not None
        self.path = os.path.realpath(f"{folder}/memory.db" if folder else os.path.expanduser(path))

    def create(self) -> None:
        folder = os.path.dirname(self.path)
        has_log = size_of(f"{self.path}-wal")  # Looked for first, since a new index has its file before its log.
        if not os.path.exists(self.path):
            if not os.path.isdir(folder):
                raise InputError(f"Cannot create {self.name}: there is no folder {folder}.")
            if has_log:
                raise stray_log(self.path)
            refuse_network_file_system(self.path)
            self._open("mode=rwc").close()

    @contextmanager
    def destination_for(self, source: Database) -> Iterator["Sqlite"]:
        """A file beside this one, which takes its name when it is whole."""
        if is_log(self.path):
            raise InputError(f"{self.name} is the name of a database's log, which SQLite deletes. Name another file.")
        if size_of(self.path):
            yield self
            return
        draft = _Draft(f"{self.path}.{os.urandom(4).hex()}.part")
        draft.name = self.name
        try:
            create_like(draft.path, source.path)
        except OSError as error:
            raise InputError(f"Cannot create {self.name}: {error.strerror}.") from None
        try:
            with closing(draft):
                yield draft
            publish(draft.path, self.path)
        finally:
            Path(draft.path).unlink(missing_ok=True)

    def close(self) -> None:
        if self.was_written and not (self.closed or self.is_temporary):
            # Every commit is safe in the log, whether or not this works.
            with suppress(sqlite3.Error, DocindexError):
                self.start(lambda session: cast(SqliteSession, session).leave_file_whole())[0].end()
        super().close()
        self._clean_up()

    def explain(self, error: BaseException) -> DocindexError:
        match getattr(error, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_NOTADB:
                return self._not_a_database()
            case sqlite3.SQLITE_CORRUPT:
                return DamagedIndexError(f"{self.name} is damaged: {error}. Restore it from a copy.")
            case sqlite3.SQLITE_ERROR if str(error).startswith("no such "):
                return MissingTableError(f"{self.name} is not a docindex index of this format: {error}.")
            case sqlite3.SQLITE_CONSTRAINT:
                return ConstraintError(f"{self.name} is damaged: {error}. Run `docindex check`.")
            case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
                return StorageError(
                    f"Cannot use {self.name}: {error}. If the disk is full, make room and run it again."
                )
        return StorageError(f"Cannot use {self.name}: {error}. Check the permissions of the file and its folder.")

    def _connect(self) -> FileConnection:
        if self.path in inherited_files:  # SQLite would believe that it holds the locks that its parent had.
            raise InputError(
                f"This process was forked while {self.name} was being read or changed, so it cannot use that index. "
                'Fork outside any snapshot or transaction, or start processes with "spawn" or "forkserver".'
            )
        if os.path.isdir(self.path):
            raise InputError(f"{self.name} is a folder. Name the index's file, such as docindex.db.")
        if size_of(self.path) == 1:  # SQLite would take it for empty, and write over it.
            raise self._not_a_database()
        if not os.path.exists(self.path):
            way_out = "Create one with `docindex add PATH` (in Python, create=True)."
            raise NoIndexError(f"There is no index at {self.name}. {way_out}")
        if os.access(self.path, os.W_OK) and os.access(os.path.dirname(self.path), os.W_OK):
            connection = self._open("mode=rw")
            connection.locks = self._new_locks()
            return connection
        is_unlocked, last_change = not os.path.exists(f"{self.path}-wal"), changed_at(self.path)
        connection = self._open("mode=ro&immutable=1" if is_unlocked else "mode=ro")
        connection.is_read_only, connection.is_unlocked, connection.changed_at = True, is_unlocked, last_change
        return connection

    def _open(self, options: str) -> FileConnection:
        address = uri_of(Path(self.path), options)
        try:
            connection = FileConnection(
                address, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True
            )
            connection.execute("PRAGMA fullfsync = ON")  # On macOS, a plain fsync leaves the data in the drive's cache.
        except sqlite3.Error as error:
            raise self.explain(error) from None
        connection.path, connection.file = self.path, identity_of(self.path)
        return connection

    def _new_locks(self) -> NoLocks:
        return locks_for(self.path)

    def _new_session(self, connection: Connection) -> SqliteSession:
        is_read_only = cast(FileConnection, connection.connection.driver_connection).is_read_only
        return (ReadOnlySession if is_read_only else SqliteSession)(self, connection)

    def _not_a_database(self) -> DocindexError:
        return IncompatibleIndexError(f"{self.name} is not a docindex index, nor any SQLite database.")


def _remove_folder(folder: str | None, owner: int) -> None:
    if folder and os.getpid() == owner:  # A forked child leaves it to its parent.
        shutil.rmtree(folder, ignore_errors=True)


class _Draft(Sqlite):
    def _new_locks(self) -> NoLocks:
        return NoLocks()

    def _new_session(self, connection: Connection) -> SqliteSession:
        return DraftSession(self, connection)
