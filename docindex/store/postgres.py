"""Postgres: its connections, errors and locks. No state outlives a transaction, so PgBouncer can pool them."""

import os
import time
from collections.abc import Sequence
from itertools import chain, repeat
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
_SWITCH_SECONDS = 0.1, 0.2, 0.4, 0.8, 1.6
"""How long each try of an upgrade waits for readers. Autovacuum gives way only to one that has waited for a second."""

# Every statement has an index to go by. But statistics never know the newest source, segment or clustering, so a plan
# made for the parameters' values takes it for one row, and loops over all of it. Nor is a lookup ever worth compiling.
_PLAIN_PLANS = "SET LOCAL plan_cache_mode = force_generic_plan; SET LOCAL enable_seqscan = off; SET LOCAL jit = off"
_BEGIN_READ = f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {_PLAIN_PLANS}"

# By default it takes either end two hours to notice that the other has vanished, as a laptop does, lock and all.
_KEEPALIVES = {"keepalives_idle": 30, "keepalives_interval": 10}
_WATCH_CLIENT = "; ".join(f"SET LOCAL tcp_{name} = {seconds}" for name, seconds in _KEEPALIVES.items())
_BEGIN_WRITE = f"BEGIN ISOLATION LEVEL READ COMMITTED; {_PLAIN_PLANS}; {_WATCH_CLIENT}"

# New tables belong beside the index, even if another schema comes first in this role's search path.
_ENTER_SCHEMA_OF = """
    SELECT set_config('search_path', relnamespace::regnamespace::text, true) FROM pg_class WHERE oid = %s::regclass"""
_GRANTS_ON = """
    SELECT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, privilege_type, is_grantable
    FROM pg_class, aclexplode(coalesce(relacl, acldefault('r', relowner))) WHERE oid = %s::regclass"""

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
        self.parameters: dict[str, Any] = defaults | given | {"client_encoding": "utf8"}

    def connect(self) -> psycopg.Connection[Any]:
        """A connection outside the pool, which begins no transaction by itself."""
        try:
            return psycopg.connect(**self.parameters, autocommit=True, prepare_threshold=None)
        except psycopg.ProgrammingError as error:
            raise InputError(f"Cannot use the URL {self.name}: {first_line(error)}.") from None
        except psycopg.Error as error:
            cause = first_line(error).rpartition("failed: ")[2].removeprefix("FATAL: ").strip()
            raise UnavailableError(f"Cannot connect to {self.name}: {cause}. Check the URL and the server.") from None

    def _connect(self) -> psycopg.Connection[Any]:
        connection = self.connect()
        if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
            connection.close()
            raise IncompatibleIndexError(f"{self.name} stores text as {encoding}. Use a database with encoding UTF8.")
        return connection

    def _new_session(self, connection: Connection) -> Session:
        return PostgresSession(self, connection)

    def explain(self, error: BaseException) -> DocindexError:
        code, cause = getattr(error, "sqlstate", None) or "", first_line(error)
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
        schema, had_index = self.database.schema, self._has_index()
        key = f"hashtext('docindex'), hashtext({quote(schema) if schema else 'current_schema()'})"
        lock = f"SELECT pg_advisory_xact_lock({key})"
        if had_index:
            # This lock admits readers. Writers wait for it holding nothing, so altering the table cannot deadlock.
            lock += f"; LOCK TABLE {self._name_of(tables.state)} IN EXCLUSIVE MODE"
        self._begin_with_lock(_BEGIN_WRITE, lock, on_wait)
        if had_index:
            self.execute(_ENTER_SCHEMA_OF, [self._name_of(tables.state)])
        elif self._has_index():  # Another process has just created it, so there is a table to lock after all.
            self._guarded(self.connection.rollback)
            self.begin_migration(on_wait)
        elif schema:
            # CREATE SCHEMA IF NOT EXISTS needs a right on the database even where the schema does exist.
            if not self.execute("SELECT 1 FROM pg_namespace WHERE nspname = %s", [schema]):
                self.execute(f'CREATE SCHEMA "{schema}"')
            self.execute(f'SET LOCAL search_path = "{schema}"')

    def lock_out_readers(self, on_wait: OnWait | None) -> None:
        """New readers queue behind a request for this lock, so it is withdrawn soon, and made again after a pause."""
        # Every reader starts at `state`, so locking that first lets those that are under way finish.
        names = ", ".join([tables.state.name, *sorted(self.table_names() & tables.metadata.tables.keys())])
        self.execute("SAVEPOINT switch")
        for seconds in chain(_SWITCH_SECONDS, repeat(_SWITCH_SECONDS[-1])):
            if self._guarded(self._lock_within, seconds, f"LOCK TABLE {names}"):
                return
            self.execute("ROLLBACK TO switch")
            if on_wait:
                on_wait(f"Waiting for readers to finish with {self.database.name}")
                on_wait = None
            time.sleep(2 * seconds)

    def copy_rights(self, table_names: set[str]) -> None:
        owner, grants = self._rights_on(tables.documents.name)
        for name in table_names:
            if self._rights_on(name)[0] != owner:
                self.execute(f"ALTER TABLE {name} OWNER TO {owner}")
            for role in {role for role, _, _ in self._rights_on(name)[1]}:
                self.execute(f"REVOKE ALL ON {name} FROM {role}")
            for role, right, may_pass_on in grants:
                self.execute(f"GRANT {right} ON {name} TO {role}{' WITH GRANT OPTION' * may_pass_on}")

    def allow_replication(self, table: Table) -> None:
        self.execute(f"ALTER TABLE {table.name} REPLICA IDENTITY FULL")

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
        self.connection.begin()
        if not self._guarded(self._lock_within, _QUIET_SECONDS, lock, begin):
            self._guarded(self.driver.rollback)
            if on_wait:
                on_wait(f"Waiting for another writer to finish with {self.database.name}")
            self.execute(f"{begin}; {_with_timeout(0, lock)}")

    def _lock_within(self, seconds: float, lock: str, begin: str = "") -> bool:
        """Returns whether the lock was taken. If it was not, the caller must roll back."""
        try:
            self._on_cursor(f"{begin}; {_with_timeout(seconds, lock)}", ())
        except (psycopg.errors.LockNotAvailable, psycopg.errors.DeadlockDetected):
            return False
        return True

    def _has_index(self) -> bool:
        return {tables.state.name, tables.postings.name} <= self.table_names()

    def _rights_on(self, table_name: str) -> tuple[str, list[Row]]:
        """The table's owner, and each grant's role, right and whether it may be passed on. Roles come quoted."""
        [(owner,)] = self.execute("SELECT relowner::regrole::text FROM pg_class WHERE oid = %s::regclass", [table_name])
        return owner, self.execute(_GRANTS_ON, [table_name])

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


def _with_timeout(seconds: float, lock: str) -> str:
    """The statement that takes a lock, with this timeout in place of the role's own. Zero means none."""
    patient = f"SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = '{seconds}s'"
    return f"{patient}; {lock}; SET LOCAL statement_timeout TO DEFAULT; SET LOCAL lock_timeout TO DEFAULT"


def _is_plain_name(name: str) -> bool:
    return len(name.encode(errors="replace")) <= _MAX_NAME_BYTES and name.replace("_", "x").replace("-", "x").isalnum()


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".")
