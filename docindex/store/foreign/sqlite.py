"""A query on a SQLite file."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from docindex.errors import InputError
from docindex.store.sqlite_files import uri_of

_BUSY_SECONDS = 10
_STEPS_BETWEEN_SIGNALS = 100_000


class ForeignSqlite:
    is_file, needs_password = True, False

    def __init__(self, path: str) -> None:
        self.name = self.address = os.path.abspath(os.path.expanduser(path))

    @contextmanager
    def cursor(self, sql: str) -> Iterator[sqlite3.Cursor]:
        if not os.path.isfile(self.address):
            raise InputError("there is no such file")
        try:
            uri = uri_of(Path(self.address), "mode=ro")
            with closing(sqlite3.connect(uri, _BUSY_SECONDS, isolation_level=None, uri=True)) as connection:
                _begin(connection)
                with closing(connection.execute(sql)) as cursor:
                    yield cursor
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_INTERRUPT:
                raise KeyboardInterrupt from None
            raise InputError(str(error).rstrip(".")) from None


def _begin(connection: sqlite3.Connection) -> None:
    connection.text_factory = lambda text: text.decode(errors="replace")
    connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)  # ATTACH and VACUUM INTO would create files.
    # Python notices Ctrl-C only while it runs. In this handler, that makes SQLite stop the query.
    connection.set_progress_handler(lambda: 0, _STEPS_BETWEEN_SIGNALS)
    connection.execute("PRAGMA query_only = ON")
    connection.execute("BEGIN")
