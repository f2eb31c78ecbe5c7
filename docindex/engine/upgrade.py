"""Bringing an older index to the current format, in one transaction under the write lock.

A format's migration comes in two halves. The first only adds, and the postings are rebuilt after it, while readers go
on with the old format. The second alters tables, for which Postgres's readers must wait, and is over in a moment.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from docindex.engine.rebuild import Derived, rebuild
from docindex.engine.settings import Analysis, AnalyzerChoice
from docindex.engine.transaction import Transaction
from docindex.results import Progress
from docindex.store import schema, state
from docindex.store.database import Database, OnWait
from docindex.store.tables import EXPANDED, REVISION

_CACHE_BYTES = 64 << 20


def upgrade(database: Database, derived: Derived, progress: Progress | None, on_wait: OnWait | None) -> str:
    """Says what was done."""
    session, revision = database.start(schema.revision_of)
    session.end()
    if schema.require_known(revision, database.name) == REVISION:
        return f"{database.name} has the current format already."
    with upgrading(database, derived, progress, on_wait) as options:
        schema.migrate(options)
    return f"Upgraded {database.name} to the current format."


@contextmanager
def upgrading(
    database: Database, derived: Derived, progress: Progress | None = None, on_wait: OnWait | None = None
) -> Iterator[dict[str, Any]]:
    """Alembic's options for migrating the database, under which an index that it holds is rebuilt on the way."""
    with schema.migrating(database, on_wait) as session:
        found, settings = state.read_in_any_format(session) if schema.revision_of(session) else (None, None)
        if not (found and settings):
            yield schema.alembic_options(session)
            return
        transaction = Transaction(session, found, Analysis(found.settings_token, settings), _CACHE_BYTES)

        def after_step(revision: str) -> None:
            if revision == EXPANDED:
                rebuild(transaction, AnalyzerChoice().resolve(settings), derived, progress)

        yield schema.alembic_options(session, after_step)
        transaction.write_state()  # Readers that have the index open look at its format when they see a new commit.
