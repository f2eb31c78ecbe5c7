"""A database, and the connections to it that are not in use."""

import os
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any, ClassVar, TypeVar

from sqlalchemy import Dialect

from docindex.errors import DocindexError, IncompatibleIndexError, InputError, UnavailableError
from docindex.store.session import Session
from docindex.store.statements import Statement

T = TypeVar("T")


class MissingTableError(IncompatibleIndexError):
    """A statement named a table or column that the database does not have."""


class Database(ABC):
    """Shared by threads. SQLAlchemy's pool is not used: a checkout from it takes a third of a warm query's time."""

    driver_error: ClassVar[type[Exception]]
    engine_url: ClassVar[str]
    shares_tables: ClassVar[bool]
    """Whether other programs' tables may be expected beside the index."""

    def __init__(self, name: str, dialect: Dialect, schema: str | None = None) -> None:
        self.name = name
        """Fit to print: it has no password."""
        self.dialect = dialect
        self.schema = schema
        self.path: str | None = None
        """The file that holds the index, if one does."""
        self.is_temporary = False
        self.idle: list[Session] = []
        self.closed = False
        self._compiled: dict[Statement, tuple[str, dict[str, Any]]] = {}
        _open_databases.add(self)

    def compile(self, statement: Statement) -> tuple[str, dict[str, Any]]:
        """The SQL, and the constants in it as parameters."""
        if statement not in self._compiled:
            in_schema: dict[str, Any] = {"schema_translate_map": {None: self.schema}, "render_schema_translate": True}
            compiled = statement().compile(dialect=self.dialect, **(in_schema if self.schema else {}))
            constants = {name: value for name, value in (compiled.params or {}).items() if value is not None}
            self._compiled[statement] = str(compiled), constants
        return self._compiled[statement]

    def start(self, begin: Callable[[Session], T]) -> tuple[Session, T]:
        """A session on which `begin` has run. The caller must `end` it."""
        if self.closed:
            raise InputError(f"The index {self.name} has been closed.")
        while True:
            try:
                session, was_idle = self.idle.pop(), True
            except IndexError:
                session, was_idle = self.connect(), False
            if was_idle and not session.is_current():
                session.connection.close()
                continue
            try:
                return session, begin(session)
            except BaseException as error:
                session.connection.close()
                # A server that restarted has dropped its connections, and nothing was done on this one yet.
                if not (was_idle and isinstance(error, UnavailableError)):
                    raise

    def close(self) -> None:
        self.closed = True
        self.disconnect()

    def disconnect(self) -> None:
        """Close the connections that are not in use."""
        with suppress(IndexError):  # Another thread may take the last one.
            while True:
                self.idle.pop().connection.close()

    def being_filled(self, source: "Database") -> AbstractContextManager["Database"]:
        """Where to write a copy of the source in one transaction, so that a failure leaves nothing here."""
        return nullcontext(self)

    @abstractmethod
    def connect(self, create: bool = False) -> Session: ...

    @abstractmethod
    def explain(self, error: Exception) -> DocindexError:
        """The driver's error as ours."""


_open_databases: weakref.WeakSet[Database] = weakref.WeakSet()


def files_in_use() -> set[str]:
    """Those of the indexes that this process has open, which nothing else in it may open.

    Closing any descriptor of a file drops all of a process's POSIX locks on it. The next program to close the index
    would then take itself for the last, and delete the log that later commits go to.
    """
    paths = [database.path for database in list(_open_databases) if database.path and not database.closed]
    return {f"{path}{ending}" for path in paths for ending in ("", "-wal", "-shm", "-journal")}


def _disconnect_all() -> None:
    """A forked child must inherit no connection. SQLite would believe that it holds its parent's file locks."""
    for database in list(_open_databases):
        database.disconnect()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_disconnect_all)
