"""One connection, used by one thread for one transaction at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from sqlalchemy import Table

from docindex.errors import DamagedIndexError, DocindexError, StorageError
from docindex.store.statements import Statement

if TYPE_CHECKING:
    from docindex.store.database import Database

Row = tuple[Any, ...]
OnWait = Callable[[str], None]


class ConstraintError(DamagedIndexError):
    """A row would have repeated another's key."""


class Session(ABC):
    """Values pass to and from the driver as they are: JSON columns as text, and lists only to `each` and `listed`."""

    def __init__(self, database: "Database", connection: Any) -> None:
        self.database = database
        self.connection = connection
        self.failed = False
        """After an error the database may have undone part of the transaction, so nothing more may be done in it."""

    def run(self, statement: Statement, **parameters: Any) -> list[Row]:
        """Run the statement, and return its rows if it has any."""
        sql, constants = self.database.compile(statement)
        return self.execute(sql, constants | parameters if constants else parameters)

    def execute(self, sql: str, parameters: dict[str, Any] | Sequence[Any] = ()) -> list[Row]:
        if self.failed:
            raise StorageError(f"An earlier error ended this transaction on {self.database.name}. Run it again.")
        try:
            return self._execute(sql, parameters)
        except self.database.driver_error as error:
            raise self._fail(error) from None

    def insert(self, table: Table, columns: Mapping[str, Sequence[Any]], *, skip_existing: bool = False) -> None:
        """Insert any number of rows, given as a sequence of Python values for each column."""
        # Binding NULLs is slow, and leaving a column out says the same.
        given = {name: values for name, values in columns.items() if not _all_none(values)}
        if given:
            try:
                self._insert(table, given, skip_existing)
            except self.database.driver_error as error:
                raise self._fail(error) from None

    def attempt(self, work: Callable[[], None]) -> bool:
        """Do the work. If it would repeat a key, undo it and return False."""
        self.execute("SAVEPOINT attempt")
        is_done = True
        try:
            work()
        except ConstraintError:
            is_done = self.failed = False
            self.execute("ROLLBACK TO attempt")
        self.execute("RELEASE attempt")
        return is_done

    def commit(self) -> None:
        self.execute("COMMIT")

    def end(self) -> None:
        """Undo whatever was not committed, and give the connection back."""
        reusable = False
        try:
            reusable = not self.failed and self._roll_back()
        except self.database.driver_error:
            pass  # Closing the connection ends its transaction too.
        finally:
            if reusable:
                self.database.idle.append(self)
            else:
                self.connection.close()

    def _fail(self, error: Exception) -> DocindexError:
        self.failed = True
        return self.database.explain(error)

    def is_current(self) -> bool:
        """Whether this idle connection still leads to the database."""
        return True

    @abstractmethod
    def begin_read(self, statement: Statement) -> list[Row]:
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
        """Outside any transaction."""

    @abstractmethod
    def _execute(self, sql: str, parameters: dict[str, Any] | Sequence[Any]) -> list[Row]: ...

    @abstractmethod
    def _insert(self, table: Table, columns: dict[str, Sequence[Any]], skip_existing: bool) -> None: ...

    @abstractmethod
    def _roll_back(self) -> bool:
        """Returns whether the connection can be used again."""


def _all_none(values: Sequence[Any]) -> bool:
    return not values or (values[0] is None and values.count(None) == len(values))
