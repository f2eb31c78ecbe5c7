"""Postgres: its URL, its connections and its errors."""

import os
from functools import cached_property
from typing import Any
from urllib.parse import unquote

import psycopg
from psycopg.types.string import TextBinaryLoader, TextLoader
from sqlalchemy import URL
from sqlalchemy.dialects.postgresql.psycopg import PGDialect_psycopg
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
from docindex.store.database import Database, MissingTableError
from docindex.store.postgres_session import KEEPALIVES, PostgresSession
from docindex.store.session import ConstraintError
from docindex.store.statements import Each

_MAX_NAME_BYTES = 63
_CONNECT_SECONDS = "10"
_SHOWN_OPTIONS = "schema", "service", "host", "port", "dbname", "user"
"""Any other may be a secret, even one whose name is misspelt."""


@compiles(Each, "postgresql")
def _compile_each(element: Each, compiler: SQLCompiler, **options: Any) -> str:
    """The limit cuts nothing off, but has the planner expect one item, and so look each up by its key."""
    items = f"{compiler.process(element.clauses, **options)}::{element.item_type.compile(compiler.dialect)}[]"
    return f"(SELECT unnest({items}) AS value LIMIT cardinality({items}))"


class Postgres(Database):
    driver_error = psycopg.Error
    engine_url = "postgresql+psycopg://"
    shares_tables = True

    def __init__(self, url: URL) -> None:
        schema = url.query.get("schema")
        if schema is not None and not (isinstance(schema, str) and _is_plain_name(schema)):
            raise InputError(f"Give one schema, named in at most {_MAX_NAME_BYTES} bytes of letters, digits, - and _.")
        options = {name: value for name, value in url.query.items() if name in _SHOWN_OPTIONS}
        shown = URL.create("postgresql", url.username, None, url.host, url.port, url.database, options)
        dialect = PGDialect_psycopg(paramstyle="pyformat")  # type: ignore[no-untyped-call]
        super().__init__(shown.render_as_string(), dialect, schema)
        self._url = url.difference_update_query(["schema"]).set(host=url.host and unquote(url.host))

    def connect(self, create: bool = False) -> PostgresSession:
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
        for loader in TextLoader, TextBinaryLoader:
            connection.adapters.register_loader("json", loader)
        return PostgresSession(self, connection)

    def explain(self, error: Exception) -> DocindexError:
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

    @cached_property
    def _parameters(self) -> dict[str, Any]:
        timeout = os.environ.get("PGCONNECT_TIMEOUT", _CONNECT_SECONDS)
        defaults = {"connect_timeout": timeout, "fallback_application_name": "docindex", **KEEPALIVES}
        given = self._url.translate_connect_args(username="user", database="dbname") | dict(self._url.query)
        return defaults | given | {"client_encoding": "utf8"}


def _is_plain_name(name: str) -> bool:
    return len(name.encode(errors="replace")) <= _MAX_NAME_BYTES and name.replace("_", "x").replace("-", "x").isalnum()


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".")
