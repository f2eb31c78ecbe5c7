"""Runs the migrations on the connection that docindex passes in, or, from a checkout, on `DOCINDEX_DB`."""

import os

from alembic import context
from sqlalchemy import Connection


def migrate(connection: Connection) -> None:
    context.configure(connection=connection)
    context.run_migrations()


if passed := context.config.attributes.get("connection"):
    migrate(passed)
else:
    # Only the way to the database is borrowed from the package. The revisions themselves import none of it.
    from docindex.store.schema import connect_for_alembic

    with connect_for_alembic(os.environ.get("DOCINDEX_DB", "docindex.db")) as connection:
        migrate(connection)
