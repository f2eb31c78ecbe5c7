"""A query on a Postgres server, through a cursor that the server holds."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from typing import Any

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import Loader
from psycopg.types import TypeInfo
from psycopg.types.string import TextLoader
from sqlalchemy import URL

from docindex.errors import DocindexError, InputError
from docindex.formats.values import iso_format
from docindex.store.database import Database
from docindex.store.postgres import Postgres, first_line

_WHICH_DATABASE = "service", "host", "hostaddr", "port", "dbname"
_LOGIN = *_WHICH_DATABASE, "user"

# A cursor is otherwise planned for its first rows. The driver reads dates and intervals in these styles only.
_SETTINGS = "SET LOCAL cursor_tuple_fraction = 1; SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres"
_ENTER_SCHEMA = "SELECT set_config('search_path', quote_ident(%s) || ',' || current_setting('search_path'), true)"
_ARRAY_TYPES = "SELECT typname, typelem, oid FROM pg_type WHERE oid = ANY(%s::oid[]) AND typcategory = 'A'"

_LOADED_AS_VALUES = "bool", "int2", "int4", "int8", "float4", "float8", "numeric", "json", "jsonb", "bytea", "interval"
"""Any other type, such as a UUID, an address or a range, is read as the text that psql shows."""


class ForeignPostgres:
    is_file = False

    def __init__(self, url: URL, index: Database | None) -> None:
        self._server = Postgres(url)
        own = self._server.parameters
        lent = index.parameters if isinstance(index, Postgres) else {}
        if lent.get("password") and all(own.get(name) == lent.get(name) for name in _LOGIN):
            own.setdefault("password", lent["password"])
        else:
            lent = {}
        # libpq marks its secrets, such as `sslpassword`, as not to be displayed.
        public = {option.keyword.decode() for option in psycopg.pq.Conninfo.get_defaults() if not option.dispchar}
        self.address = _url(url, url.username, public | {"schema"})
        self.name = _url(url, None, {*_WHICH_DATABASE, "schema"})
        self.needs_password = own.get("password") != lent.get("password")

    @contextmanager
    def cursor(self, sql: str) -> Iterator[psycopg.ServerCursor[Any]]:
        try:
            with closing(self._server.connect()) as connection:
                self._begin(connection)
                with connection.cursor("docindex", scrollable=False) as cursor:
                    cursor.execute(sql)  # As a cursor's query, it can only be one SELECT.
                    _load_arrays_of_own_types(cursor)
                    yield cursor
        except psycopg.Error as error:
            raise InputError(first_line(error)) from None
        except DocindexError as error:
            raise InputError(str(error).rstrip(".")) from None

    def _begin(self, connection: psycopg.Connection[Any]) -> None:
        for info in psycopg.postgres.types:
            if info.name not in _LOADED_AS_VALUES:
                connection.adapters.register_loader(info.oid, _LOADERS.get(info.name, TextLoader))
        connection.execute(f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {_SETTINGS}")
        if self._server.schema:
            connection.execute(_ENTER_SCHEMA, [self._server.schema])


class _TimestampLoader(Loader):
    """The driver's own refuses `infinity`, which is taken as missing, and years that Python lacks, which stay text."""

    def load(self, data: Buffer) -> str | None:
        text = str(data, "ascii")
        try:
            return iso_format(datetime.fromisoformat(text))
        except ValueError:
            return None if text.endswith("infinity") else text


class _PaddedLoader(Loader):
    def load(self, data: Buffer) -> str:
        return str(data, "utf-8").rstrip(" ")


_LOADERS: dict[str, type[Loader]] = {
    **dict.fromkeys(["date", "timestamp", "timestamptz"], _TimestampLoader),
    "bpchar": _PaddedLoader,
}


def _load_arrays_of_own_types(cursor: psycopg.ServerCursor[Any]) -> None:
    """The driver would give an array of an enum, say, as one text."""
    unknown = [one.type_code for one in cursor.description or () if not psycopg.postgres.types.get(one.type_code)]
    for name, item_type, array_type in cursor.connection.execute(_ARRAY_TYPES, [unknown]) if unknown else ():
        TypeInfo(name, int(item_type), int(array_type)).register(cursor)


def _url(url: URL, user: str | None, parameters: set[str]) -> str:
    query = {name: value for name, value in url.query.items() if name in parameters}
    return URL.create("postgresql", user, None, url.host, url.port, url.database, query).render_as_string()
