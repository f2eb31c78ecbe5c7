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
    if schema.require_known(revision, database.name) != REVISION:
        with upgrading(database, derived, progress, on_wait) as (revision, options):
            schema.require_known(revision, database.name)
            schema.migrate(options)
    if revision == REVISION:  # Perhaps by another upgrade, which had the lock first.
        return f"{database.name} has the current format already."
    return f"Upgraded {database.name} to the current format."


@contextmanager
def upgrading(
    database: Database, derived: Derived, progress: Progress | None = None, on_wait: OnWait | None = None
) -> Iterator[tuple[str | None, dict[str, Any]]]:
    """The database's revision, and Alembic's options for migrating it, under which its index is rebuilt on the way."""
    with schema.migrating(database, on_wait) as session:
        revision = schema.revision_of(session)
        found, settings = state.read_in_any_format(session) if revision not in (None, REVISION) else (None, None)
        if not (found and settings):
            yield revision, schema.alembic_options(session)
            return
        transaction = Transaction(session, found, Analysis(found.settings_token, settings), _CACHE_BYTES)

        def after_step(reached: str) -> None:
            if reached == EXPANDED:
                rebuild(transaction, AnalyzerChoice().resolve(settings), derived, progress)
                session.lock_out_readers(on_wait)

        yield revision, schema.alembic_options(session, after_step)
        transaction.write_state()  # Readers that have the index open look at its format when they see a new commit.
