"""A connection to Postgres. No state outlives a transaction, so it works through PgBouncer in transaction mode."""

from collections.abc import Sequence
from typing import Any

import psycopg
from psycopg.pq import TransactionStatus
from psycopg.sql import quote
from sqlalchemy import ClauseElement, Table, select

from docindex.store import tables
from docindex.store.session import OnWait, Row, Session
from docindex.store.statements import Statement

_QUIET_SECONDS = 1
_NO_TIMEOUT = "SET LOCAL lock_timeout TO DEFAULT"

# Every statement has an index to go by. But statistics never know the newest source, segment or clustering, so a plan
# made for the parameters' values takes it for one row, and loops over all of it. Nor is a lookup ever worth compiling.
_PLAIN_PLANS = "SET LOCAL plan_cache_mode = force_generic_plan; SET LOCAL enable_seqscan = off; SET LOCAL jit = off"
_BEGIN_READ = f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {_PLAIN_PLANS}"

# By default it takes either end two hours to notice that the other has vanished, as a laptop does, lock and all.
KEEPALIVES = {"keepalives_idle": 30, "keepalives_interval": 10}
_WATCH_CLIENT = "; ".join(f"SET LOCAL tcp_{name} = {seconds}" for name, seconds in KEEPALIVES.items())
_BEGIN_WRITE = f"BEGIN ISOLATION LEVEL READ COMMITTED; {_PLAIN_PLANS}; {_WATCH_CLIENT}"

# JSON's binary form is its text, and the driver would encode it a second time.
_COPY_TYPES = {"JSON": "text", "BIGINT": "int8", "INTEGER": "int4", "DOUBLE PRECISION": "float8", "BYTEA": "bytea"}


def _lock() -> ClauseElement:
    """The write lock is that of the one row in `state`. Unlike an advisory lock, a read-only role cannot take it."""
    return select(tables.state.c.commit_token).with_for_update()


class PostgresSession(Session):
    def begin_read(self, statement: Statement) -> list[Row]:
        return self.execute(f"{_BEGIN_READ}; {self.database.compile(statement)[0]}")

    def begin_write(self, on_wait: OnWait | None) -> None:
        # Under READ COMMITTED, the statements after the lock see what the writer before us committed.
        begin, lock = _BEGIN_WRITE, self.database.compile(_lock)[0]
        if on_wait:
            try:
                self._execute(f"{begin}; SET LOCAL lock_timeout = '{_QUIET_SECONDS}s'; {lock}; {_NO_TIMEOUT}", ())
                return
            except psycopg.errors.LockNotAvailable:
                self.execute("ROLLBACK")
                on_wait(f"Waiting for another writer to finish with {self.database.name}")
            except psycopg.Error as error:
                raise self._fail(error) from None
        self.execute(f"{begin}; {lock}")

    def begin_migration(self, on_wait: OnWait | None) -> None:
        schema = self.database.schema
        key = f"hashtext('docindex'), hashtext({quote(schema) if schema else 'current_schema()'})"
        self.execute(f"{_BEGIN_WRITE}; SELECT pg_advisory_xact_lock({key})")
        if schema:
            # CREATE SCHEMA IF NOT EXISTS needs a right on the database even where the schema does exist.
            if not self.execute("SELECT 1 FROM pg_namespace WHERE nspname = %s", [schema]):
                self.execute(f'CREATE SCHEMA "{schema}"')
            self.execute(f'SET LOCAL search_path = "{schema}"')
        if {tables.state.name, tables.postings.name} <= self.table_names():
            self.run(_lock)

    def table_names(self) -> set[str]:
        schemas = f"ARRAY[{quote(self.database.schema)}]" if self.database.schema else "current_schemas(false)"
        inside = f"SELECT oid FROM pg_namespace WHERE nspname = ANY({schemas})"
        return {name for (name,) in self.execute(f"SELECT relname FROM pg_class WHERE relnamespace IN ({inside})")}

    def bytes_used(self) -> int:
        sql = "SELECT sum(pg_total_relation_size(name::regclass)) FROM unnest(%s::text[]) AS name"
        return int(self.execute(sql, [list(map(self._name_of, tables.metadata.sorted_tables))])[0][0])

    def problems(self) -> list[str]:
        return []  # Postgres raises an error on reading a damaged page, and `check` reads them all.

    def reclaim_space(self, on_wait: OnWait | None) -> None:
        self.execute(f"VACUUM (ANALYZE) {', '.join(map(self._name_of, tables.metadata.sorted_tables))}")

    def _name_of(self, table: Table) -> str:
        return f'"{self.database.schema}".{table.name}' if self.database.schema else table.name

    def _execute(self, sql: str, parameters: dict[str, Any] | Sequence[Any]) -> list[Row]:
        # Only without parameters, and with results as text, may there be several statements. The last one answers.
        cursor = self.connection.execute(sql, parameters or None, binary=bool(parameters))
        while cursor.nextset():
            pass
        return cursor.fetchall() if cursor.pgresult.nfields else []

    def _insert(self, table: Table, columns: dict[str, Sequence[Any]], skip_existing: bool) -> None:
        into = f"{self._name_of(table)} ({', '.join(columns)})"
        declared = [table.c[name].type.compile(self.database.dialect).partition(" COLLATE")[0] for name in columns]
        types = [_COPY_TYPES.get(name, name.lower()) for name in declared]
        if skip_existing:
            arrays = ", ".join(f"%b::{name}[]" for name in types)
            # Writers hold the lock, so nothing can race with this test, which costs less than ON CONFLICT.
            same = " AND ".join(f"old.{key.name} = new.{key.name}" for key in table.primary_key)
            rows = f"SELECT * FROM unnest({arrays}) AS new({', '.join(columns)})"
            sql = (
                f"INSERT INTO {into} {rows} WHERE (SELECT true FROM {self._name_of(table)} AS old WHERE {same}) IS NULL"
            )
            self.connection.execute(sql, list(map(list, columns.values())))
            return
        with self.connection.cursor().copy(f"COPY {into} FROM STDIN (FORMAT BINARY)") as copy:
            copy.set_types(types)
            for row in zip(*columns.values(), strict=True):
                copy.write_row(row)

    def _roll_back(self) -> bool:
        if self.connection.pgconn.transaction_status != TransactionStatus.IDLE:
            self.connection.rollback()
        return not self.database.closed
