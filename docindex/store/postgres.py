"""Postgres: its connections, errors and locks. No state outlives a transaction, so PgBouncer can pool them."""

import os
from collections.abc import Sequence
from typing import Any
from urllib.parse import unquote

import psycopg
from psycopg.sql import quote
from sqlalchemy import URL, ClauseElement, Connection, Table, select
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler

from docindex.errors import (
    DamagedIndexError,
    DocindexError,
    IncompatibleIndexError,
    InputError,
    StorageError,
    UnavailableError,
)
from docindex.store import tables
from docindex.store.database import ConstraintError, Database, MissingTableError, OnWait, Parameters, Row, Session
from docindex.store.statements import Each, Prepared

_MAX_NAME_BYTES = 63
_CONNECT_SECONDS = "10"
_SHOWN_OPTIONS = "schema", "service", "host", "port", "dbname", "user"
"""The URL's parameters that may be printed. Any other may be a secret, even one whose name is misspelt."""

_QUIET_SECONDS = 1

# Every statement has an index to go by. But statistics never know the newest source, segment or clustering, so a plan
# made for the parameters' values takes it for one row, and loops over all of it. Nor is a lookup ever worth compiling.
_PLAIN_PLANS = "SET LOCAL plan_cache_mode = force_generic_plan; SET LOCAL enable_seqscan = off; SET LOCAL jit = off"
_BEGIN_READ = f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {_PLAIN_PLANS}"

# By default it takes either end two hours to notice that the other has vanished, as a laptop does, lock and all.
_KEEPALIVES = {"keepalives_idle": 30, "keepalives_interval": 10}
_WATCH_CLIENT = "; ".join(f"SET LOCAL tcp_{name} = {seconds}" for name, seconds in _KEEPALIVES.items())
_BEGIN_WRITE = f"BEGIN ISOLATION LEVEL READ COMMITTED; {_PLAIN_PLANS}; {_WATCH_CLIENT}"

# JSON's binary form is its text, and the driver would encode it a second time.
_COPY_TYPES = {"JSON": "text", "BIGINT": "int8", "INTEGER": "int4", "DOUBLE PRECISION": "float8", "BYTEA": "bytea"}


@compiles(Each, "postgresql")
def _compile_each(element: Each, compiler: SQLCompiler, **options: Any) -> str:
    """The limit cuts nothing off, but has the planner expect one item, and so look each up by its key."""
    items = f"{compiler.process(element.clauses, **options)}::{element.item_type.compile(compiler.dialect)}[]"
    return f"(SELECT unnest({items}) AS value LIMIT cardinality({items}))"


class Postgres(Database):
    driver_error = psycopg.Error
    shares_tables = True

    def __init__(self, url: URL) -> None:
        schema = url.query.get("schema")
        if schema is not None and not (isinstance(schema, str) and _is_plain_name(schema)):
            raise InputError(f"Give one schema, named in at most {_MAX_NAME_BYTES} bytes of letters, digits, - and _.")
        options = {name: value for name, value in url.query.items() if name in _SHOWN_OPTIONS}
        shown = URL.create("postgresql", url.username, None, url.host, url.port, url.database, options)
        super().__init__(shown.render_as_string(), "postgresql+psycopg://", schema, use_native_hstore=False)
        url = url.difference_update_query(["schema"]).set(host=url.host and unquote(url.host))
        timeout = os.environ.get("PGCONNECT_TIMEOUT", _CONNECT_SECONDS)
        defaults = {"connect_timeout": timeout, "fallback_application_name": "docindex", **_KEEPALIVES}
        given = url.translate_connect_args(username="user", database="dbname") | dict(url.query)
        self._parameters: dict[str, Any] = defaults | given | {"client_encoding": "utf8"}

    def _connect(self) -> psycopg.Connection[Any]:
        try:
            connection = psycopg.connect(**self._parameters, autocommit=True, prepare_threshold=None)
        except psycopg.ProgrammingError as error:
            raise InputError(f"Cannot use the URL {self.name}: {_first_line(error)}.") from None
        except psycopg.Error as error:
            cause = _first_line(error).rpartition("failed: ")[2].removeprefix("FATAL: ").strip()
            raise UnavailableError(f"Cannot connect to {self.name}: {cause}. Check the URL and the server.") from None
        if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
            connection.close()
            raise IncompatibleIndexError(f"{self.name} stores text as {encoding}. Use a database with encoding UTF8.")
        return connection

    def _new_session(self, connection: Connection) -> Session:
        return PostgresSession(self, connection)

    def explain(self, error: BaseException) -> DocindexError:
        code, cause = getattr(error, "sqlstate", None) or "", _first_line(error)
        if code in ("42P01", "42703", "3F000"):
            return MissingTableError(f"{self.name} is not a docindex index of this format: {cause}.")
        if code.startswith(("08", "57P")) or (not code and isinstance(error, psycopg.OperationalError)):
            return UnavailableError(f"Lost the connection to {self.name}: {cause}. Run it again.")
        if code in ("42501", "25006"):
            return StorageError(f"{self.name} refused: {cause}. Connect with a role that may do this.")
        if code == "53100":
            return StorageError(f"The server of {self.name} has a full disk: {cause}. Make room, and run it again.")
        if code.startswith("23"):
            return ConstraintError(f"{self.name} is damaged: {cause}. Run `docindex check`.")
        if code in ("XX001", "XX002"):
            return DamagedIndexError(f"{self.name} is damaged: {cause}. Restore it from a copy.")
        return StorageError(f"{self.name} refused: {cause}.")


@Prepared
def _lock() -> ClauseElement:
    """The write lock is that of the one row in `state`. Unlike an advisory lock, a read-only role cannot take it."""
    return select(tables.state.c.commit_token).with_for_update()


class PostgresSession(Session):
    def begin_read(self, statement: Prepared) -> list[Row]:
        return self.execute(f"{_BEGIN_READ}; {self.database.compile(statement).sql}")

    def begin_write(self, on_wait: OnWait | None) -> None:
        # Under READ COMMITTED, the statements after the lock see what the writer before us committed.
        self._begin_with_lock(_BEGIN_WRITE, self.database.compile(_lock).sql, on_wait)

    def begin_migration(self, on_wait: OnWait | None) -> None:
        schema, state = self.database.schema, self._name_of(tables.state)
        key = f"hashtext('docindex'), hashtext({quote(schema) if schema else 'current_schema()'})"
        lock = f"SELECT pg_advisory_xact_lock({key})"
        if {tables.state.name, tables.postings.name} <= self.table_names():
            # This lock admits readers. Writers wait for it holding nothing, so altering the table cannot deadlock.
            lock += f"; LOCK TABLE {state} IN EXCLUSIVE MODE"
        self._begin_with_lock(_BEGIN_WRITE, lock, on_wait)
        if schema:
            # CREATE SCHEMA IF NOT EXISTS needs a right on the database even where the schema does exist.
            if not self.execute("SELECT 1 FROM pg_namespace WHERE nspname = %s", [schema]):
                self.execute(f'CREATE SCHEMA "{schema}"')
            self.execute(f'SET LOCAL search_path = "{schema}"')

    def table_names(self) -> set[str]:
        schemas = f"ARRAY[{quote(self.database.schema)}]" if self.database.schema else "current_schemas(false)"
        inside = f"SELECT oid FROM pg_namespace WHERE nspname = ANY({schemas})"
        return {name for (name,) in self.execute(f"SELECT relname FROM pg_class WHERE relnamespace IN ({inside})")}

    def bytes_used(self) -> int:
        sql = "SELECT sum(pg_total_relation_size(to_regclass(name))) FROM unnest(%s::text[]) AS name"
        return int(self.execute(sql, [list(map(self._name_of, tables.metadata.sorted_tables))])[0][0])

    def problems(self) -> list[str]:
        return []  # Postgres raises an error on reading a damaged page, and `check` reads them all.

    def reclaim_space(self, on_wait: OnWait | None) -> None:
        self.execute(f"VACUUM (ANALYZE) {', '.join(map(self._name_of, tables.metadata.sorted_tables))}")

    def _begin_with_lock(self, begin: str, lock: str, on_wait: OnWait | None) -> None:
        """Wait for the lock as long as it takes, whatever timeouts the role has. They hold for all later statements."""

        def waiting(seconds: int) -> str:
            patient = f"SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = '{seconds}s'"
            usual = "SET LOCAL statement_timeout TO DEFAULT; SET LOCAL lock_timeout TO DEFAULT"
            return f"{begin}; {patient}; {lock}; {usual}"

        def lock_soon() -> bool:
            try:
                self._on_cursor(waiting(_QUIET_SECONDS), ())
            except psycopg.errors.LockNotAvailable:
                self.driver.rollback()
                return False
            return True

        self.connection.begin()
        if not self._guarded(lock_soon):
            if on_wait:
                on_wait(f"Waiting for another writer to finish with {self.database.name}")
            self.execute(waiting(0))

    def _name_of(self, table: Table) -> str:
        return f'"{self.database.schema}".{table.name}' if self.database.schema else table.name

    def _on_cursor(self, sql: str, parameters: Parameters) -> list[Row]:
        # Only without parameters, and with results as text, may there be several statements. The last one answers.
        cursor = self.driver.execute(sql, parameters or None, binary=bool(parameters))
        while cursor.nextset():
            pass
        return cursor.fetchall() if cursor.pgresult.nfields else []

    def _insert(self, table: Table, columns: dict[str, Sequence[Any]], skip_existing: bool) -> None:
        into = f"{self._name_of(table)} ({', '.join(columns)})"
        declared = [table.c[name].type.compile(self.connection.dialect).partition(" COLLATE")[0] for name in columns]
        types = [_COPY_TYPES.get(name, name.lower()) for name in declared]
        if skip_existing:
            arrays = ", ".join(f"%b::{name}[]" for name in types)
            # Writers hold the lock, so nothing can race with this test, which costs less than ON CONFLICT.
            same = " AND ".join(f"old.{key.name} = new.{key.name}" for key in table.primary_key)
            rows = f"SELECT * FROM unnest({arrays}) AS new({', '.join(columns)})"
            sql = (
                f"INSERT INTO {into} {rows} WHERE (SELECT true FROM {self._name_of(table)} AS old WHERE {same}) IS NULL"
            )
            self.driver.execute(sql, list(map(list, columns.values())))
            return
        with self.driver.cursor().copy(f"COPY {into} FROM STDIN (FORMAT BINARY)") as copy:
            copy.set_types(types)
            for row in zip(*columns.values(), strict=True):
                copy.write_row(row)


def _is_plain_name(name: str) -> bool:
    return len(name.encode(errors="replace")) <= _MAX_NAME_BYTES and name.replace("_", "x").replace("-", "x").isalnum()


def _first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".")
