"""Running a user's query on any SQLite or Postgres database, which is only read."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

from docindex.errors import InputError
from docindex.formats.records.frames import rows_at_once
from docindex.store.database import Database, Row
from docindex.store.location import Location, parse_location

_FIRST_FETCH = 16


class Fetched(NamedTuple):
    """Consecutive rows of a query's result."""

    columns: list[str]
    rows: list[Row]


class ForeignDatabase(Protocol):
    name: str
    """Which database it is, whoever connects. It has no password."""
    address: str
    """The path or URL that connects again, without any password."""
    needs_password: bool
    """Whether connecting by `address` takes a password that only the given URL had."""
    is_file: bool

    def cursor(self, sql: str) -> Any:
        """A context with the driver's cursor on the query's result. The driver's errors become `InputError`."""


def foreign_database(location: Location, index: Database | None = None) -> ForeignDatabase:
    """Nothing is opened yet. The index lends its password if it is on the same database under the same role."""
    from docindex.store.foreign.sqlite import ForeignSqlite

    parsed = parse_location(location, "The database's")
    if isinstance(parsed, str):
        return ForeignSqlite(parsed)
    from docindex.store.foreign.postgres import ForeignPostgres

    return ForeignPostgres(parsed, index)


def fetch(database: ForeignDatabase, sql: str) -> Iterator[Fetched]:
    """The query's rows as of one moment, about a megabyte at a time."""
    with database.cursor(sql) as cursor:
        if not cursor.description:
            raise InputError("it gives no columns; --sql takes one SELECT")
        columns, count = [column[0] for column in cursor.description], _FIRST_FETCH
        while rows := cursor.fetchmany(count):
            yield Fetched(columns, rows)
            sample = rows[:: len(rows) // _FIRST_FETCH + 1]
            count = min(8 * count, rows_at_once(len(sample), len(str(sample))))
