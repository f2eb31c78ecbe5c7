"""A database and the sessions on it. `sqlite` and `postgres` fill in what differs between the two."""

import os
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

from sqlalchemy import Connection, Executable, QueuePool, Table, create_engine
from sqlalchemy.exc import DBAPIError

from docindex.errors import (
    DamagedIndexError,
    DocindexError,
    IncompatibleIndexError,
    InputError,
    StorageError,
    UnavailableError,
)
from docindex.store.statements import Prepared

T = TypeVar("T")

Row = tuple[Any, ...]
Parameters = dict[str, Any] | Sequence[Any]
OnWait = Callable[[str], None]
"""Is given a message when a change has to wait for another writer."""


class MissingTableError(IncompatibleIndexError):
    """A statement named a table or column that the database does not have."""


class ConstraintError(DamagedIndexError):
    """A row would have repeated another's key."""


class Compiled(NamedTuple):
    sql: str
    constants: dict[str, Any]
    """The values that stand in the statement itself, as parameters."""
    is_write: bool


class Database(ABC):
    """An engine with its pool of connections. Threads share it."""

    driver_error: ClassVar[type[Exception]]
    shares_tables: ClassVar[bool]
    """Whether other programs' tables may be expected beside the index."""

    def __init__(self, name: str, driver_url: str, schema: str | None = None, **engine_options: Any) -> None:
        self.name = name
        """Fit to print: it has no password."""
        self.schema = schema
        self.path: str | None = None
        """The file that holds the index, if one does."""
        self.is_temporary = self.was_written = self.closed = False
        # Initialising the dialect takes as many round trips as a whole query, and only migrations need it.
        pooling: dict[str, Any] = {"poolclass": QueuePool, "pool_size": 0, "pool_use_lifo": True, "_initialize": False}
        # SQLAlchemy keeps a pool alive while a connection is checked out, so the pool must not keep this object alive.
        owner = weakref.proxy(self)
        self.engine = create_engine(driver_url, creator=lambda: owner._connect(), **pooling, **engine_options)
        if schema:
            self.engine.update_execution_options(schema_translate_map={None: schema})
        self._spare: list[Session] = []
        """One session stays checked out between calls, since a checkout takes half of a warm query's time."""
        self._compiled: dict[Prepared, Compiled] = {}
        _open_databases.add(self)

    def session(self) -> "Session":
        """A session outside any transaction. The caller must end it."""
        return self.start(lambda session: None)[0]

    def start(self, begin: Callable[["Session"], T]) -> tuple["Session", T]:
        """A session on which `begin` has run, and its result. The caller must end the session."""
        if self.closed:
            raise InputError(f"The index {self.name} has been closed.")
        while True:
            session, was_idle = self._check_out()
            if was_idle and not session.is_current():
                session.discard()
                continue
            try:
                return session, begin(session)
            except BaseException as error:
                session.discard()
                # A server that restarted has dropped its connections, and nothing was done on this one yet.
                if not (was_idle and isinstance(error, UnavailableError)):
                    raise

    def commit_mark(self) -> object:
        """A value that stays equal only while nothing is committed, or None if only a transaction could tell."""
        try:
            session = self._spare.pop()
        except IndexError:
            return None
        try:
            return session.commit_mark()
        finally:
            self.check_in(session)

    def check_in(self, session: "Session") -> None:
        if self._spare:
            session.connection.close()
        else:
            self._spare.append(session)
        if self.closed:  # Looked at last, since another thread may be closing the database just now.
            self.disconnect()

    def compile(self, statement: Prepared) -> Compiled:
        if statement not in self._compiled:
            in_schema: dict[str, Any] = {"schema_translate_map": {None: self.schema}, "render_schema_translate": True}
            built = statement.build()
            compiled = built.compile(self.engine, **(in_schema if self.schema else {}))
            constants = {name: value for name, value in (compiled.params or {}).items() if value is not None}
            self._compiled[statement] = Compiled(str(compiled), constants, built.is_dml)
        return self._compiled[statement]

    def close(self) -> None:
        self.closed = True
        self.disconnect()

    def disconnect(self) -> None:
        """Close the connections that are not in use."""
        with suppress(IndexError):  # Another thread may take the last one.
            while True:
                self._spare.pop().connection.close()
        self.engine.pool.dispose()

    def forget_connections(self) -> None:
        """Start with an empty pool, without closing anything."""
        self._spare.clear()
        self.engine.dispose(close=False)

    def create(self) -> None:  # noqa: B027
        """Make whatever must exist before anyone can connect."""

    def destination_for(self, source: "Database") -> AbstractContextManager["Database"]:
        """Where to write a copy of `source` in one transaction, so that a failure leaves nothing here."""
        return nullcontext(self)

    @abstractmethod
    def explain(self, error: BaseException) -> DocindexError:
        """The driver's error as one of ours."""

    @abstractmethod
    def _connect(self) -> Any:
        """A new connection of the driver, which begins no transaction by itself."""

    @abstractmethod
    def _new_session(self, connection: Connection) -> "Session": ...

    def _check_out(self) -> tuple["Session", bool]:
        """A session, and whether its connection has been used before."""
        try:
            return self._spare.pop(), True
        except IndexError:
            pass
        connection = self.engine.connect()
        was_idle, connection.info["was_used"] = "was_used" in connection.info, True
        return self._new_session(connection), was_idle


class Session(ABC):
    """One connection, used by one thread for one transaction at a time. As a context manager, it ends afterwards."""

    def __init__(self, database: Database, connection: Connection) -> None:
        self.database = database
        self.connection = connection
        self.driver: Any = connection.connection.driver_connection
        self.writes = 0
        """How many statements that change rows have been started."""
        self._failed = False
        """After an error the database may have undone part of the transaction, so nothing more may be done in it."""
        self._is_inherited = False
        _sessions.add(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.end()

    def run(self, statement: Executable | Prepared, **parameters: Any) -> list[Row]:
        """Run the statement, and return its rows if it has any. Lists are for `each` and `listed`."""
        if parameters:
            self._encode_lists(parameters)
        if isinstance(statement, Prepared):
            sql, constants, is_write = self.database.compile(statement)
            self.writes += is_write
            return self._guarded(self._on_cursor, sql, constants | parameters if constants else parameters)
        self.writes += statement.is_dml
        return self._guarded(self._on_connection, statement, parameters)

    def execute(self, sql: str, parameters: Parameters = ()) -> list[Row]:
        """Run SQL in this database's own dialect."""
        return self._guarded(self._on_cursor, sql, parameters)

    def insert(self, table: Table, columns: Mapping[str, Sequence[Any]], *, skip_existing: bool = False) -> None:
        """Insert any number of rows the database's quickest way, given each column's values. JSON is given as text."""
        # Binding NULLs is slow, and leaving a column out says the same.
        if given := {name: values for name, values in columns.items() if not _all_none(values)}:
            self.writes += 1
            self._guarded(self._insert, table, given, skip_existing)

    def attempt(self, work: Callable[[], None]) -> bool:
        """Do the work. If it would repeat a key, undo it and return False."""
        savepoint = self._guarded(self.connection.begin_nested)
        try:
            work()
        except ConstraintError:
            self._failed = False
            self._guarded(savepoint.rollback)
            return False
        self._guarded(savepoint.commit)
        return True

    def commit(self) -> None:
        self._guarded(self.connection.commit)

    def end(self) -> None:
        """Undo whatever was not committed, and give the connection back."""
        is_reusable = False
        try:
            is_reusable = not self._failed and self._roll_back()
        except (self.database.driver_error, DBAPIError, DocindexError):
            pass  # Closing the connection ends its transaction too.
        finally:
            self.database.check_in(self) if is_reusable else self.discard()

    def discard(self) -> None:
        if not self._is_inherited:
            self.connection.invalidate()
            self.connection.close()

    def leave_to_parent(self) -> None:
        """In a forked child, never use or close this connection, which would end the parent's transaction."""
        import ctypes

        self._failed = self._is_inherited = True
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self))  # Or else Python closes it on the way out.

    def keep_snapshot(self) -> None:  # noqa: B027
        """Guard the open snapshot against whatever the program does with the index's files while it lasts."""

    def commit_mark(self) -> object:
        """See `Database.commit_mark`."""
        return None

    def is_current(self) -> bool:
        """Whether this idle connection still leads to the database."""
        return True

    def lock_out_readers(self, on_wait: OnWait | None) -> None:  # noqa: B027
        """Wait until the index's tables can be altered, if readers stand in the way of that."""

    def copy_rights(self, table_names: set[str]) -> None:  # noqa: B027
        """Give these tables the owner and the grants of `documents`, if the database has such things."""

    def allow_replication(self, table: Table) -> None:  # noqa: B027
        """Let the rows of a table that has no key be changed, even if the database publishes its changes."""

    def _guarded(self, work: Callable[..., T], *arguments: Any) -> T:
        """Do something on the connection, with the driver's errors as ours."""
        if self._failed:
            if self._is_inherited:
                raise InputError("A forked process cannot use a snapshot or transaction that its parent began.")
            raise StorageError(f"An earlier error ended this transaction on {self.database.name}. Run it again.")
        while True:
            try:
                return work(*arguments)
            except (self.database.driver_error, DBAPIError) as error:
                if not self._wait_out(_of_driver(error)):
                    self._failed = True
                    raise self.database.explain(_of_driver(error)) from None
            except BaseException as error:
                # After Ctrl-C, the driver or SQLAlchemy may be in the middle of anything.
                self._failed |= not isinstance(error, Exception)
                raise

    def _on_connection(self, statement: Executable, parameters: dict[str, Any]) -> list[Row]:
        result = self.connection.execute(statement, parameters)
        return list(map(tuple, result.all())) if result.returns_rows else []

    def _roll_back(self) -> bool:
        """Returns whether the connection can be used again."""
        self.connection.rollback()
        self.driver.rollback()  # A snapshot begins on the driver's cursor, so SQLAlchemy may not know of it.
        return True

    def _wait_out(self, error: BaseException) -> bool:
        """If the error only means "not now", wait a little and return True."""
        return False

    def _encode_lists(self, parameters: dict[str, Any]) -> None:  # noqa: B027
        """Put each list in the form that this database's `Each` reads."""

    @abstractmethod
    def begin_read(self, statement: Prepared) -> list[Row]:
        """Start a snapshot with a statement that has no parameters."""

    @abstractmethod
    def begin_write(self, on_wait: OnWait | None) -> None:
        """Start a transaction that holds the index's write lock, waiting for it as long as it takes."""

    @abstractmethod
    def begin_migration(self, on_wait: OnWait | None) -> None:
        """Start a transaction in which tables may be created, and which no other writer runs beside."""

    @abstractmethod
    def table_names(self) -> set[str]: ...

    @abstractmethod
    def bytes_used(self) -> int: ...

    @abstractmethod
    def problems(self) -> list[str]:
        """The damage that the database finds in its own structures."""

    @abstractmethod
    def reclaim_space(self, on_wait: OnWait | None) -> None:
        """Give the room of deleted rows back. Not within a transaction."""

    @abstractmethod
    def _on_cursor(self, sql: str, parameters: Parameters) -> list[Row]: ...

    @abstractmethod
    def _insert(self, table: Table, columns: dict[str, Sequence[Any]], skip_existing: bool) -> None: ...


def _of_driver(error: BaseException) -> BaseException:
    """Kept in a variable, the error would make a cycle with its traceback, and so keep all the callers' data alive."""
    return getattr(error, "orig", error)


def _all_none(values: Sequence[Any]) -> bool:
    return not values or (values[0] is None and values.count(None) == len(values))


_open_databases: weakref.WeakSet[Database] = weakref.WeakSet()
_sessions: weakref.WeakSet[Session] = weakref.WeakSet()
inherited_files: set[str | None] = set()
"""The files on which a session was under way when this process was forked."""


def files_in_use() -> set[str]:
    """The files of the indexes that this process has open, with their logs, which are no one's documents."""
    paths = [database.path for database in list(_open_databases) if database.path and not database.closed]
    return {f"{path}{ending}" for path in paths for ending in ("", "-wal", "-shm", "-journal")}


def _disconnect_all() -> None:
    """A forked child must inherit no connection. SQLite would believe that it holds its parent's file locks."""
    for database in list(_open_databases):
        database.disconnect()


def _leave_to_parent() -> None:
    """The sessions that were under way at a fork could not be disconnected."""
    for session in list(_sessions):
        if not session.connection.closed:
            session.leave_to_parent()
            session.database.forget_connections()
            inherited_files.add(session.database.path)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_disconnect_all, after_in_child=_leave_to_parent)
