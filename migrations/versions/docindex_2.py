"""Format 2, second half: the changes to existing tables. Postgres's readers wait for these, so none touches rows."""

from alembic import op

revision = "docindex_2"
down_revision = "docindex_2_expand"


def upgrade() -> None:
    if op.get_context().dialect.name == "postgresql":
        # A table with no key needs a replica identity, or a publication of all tables forbids changing its rows.
        for table in "state", "settings":
            op.execute(f"ALTER TABLE {table} REPLICA IDENTITY FULL")
    op.execute("ALTER TABLE documents RENAME COLUMN digest TO origin")
