"""Runs the migrations as docindex configures them, or, from a checkout, on the index that `DOCINDEX_DB` names."""

import os
from contextlib import closing
from typing import Any

from alembic import context
from alembic.util import CommandError


def migrate(options: dict[str, Any]) -> None:
    context.configure(**options)
    context.run_migrations()


if passed := context.config.attributes.get("options"):
    migrate(passed)
elif context.is_offline_mode():
    raise CommandError("An upgrade rebuilds the postings in Python, so it cannot be written as SQL.")
else:
    # The revisions themselves import nothing from the package, which will have moved on when they run.
    from docindex.clusters import maintenance
    from docindex.engine.upgrade import upgrading
    from docindex.store.location import database_at

    location = os.environ.get("DOCINDEX_DB", "docindex.db")
    with closing(database_at(location)) as database, upgrading(database, maintenance) as (_, options):
        migrate(options)
