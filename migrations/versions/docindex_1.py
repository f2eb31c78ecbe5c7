"""Create the tables of format 1."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "docindex_1"
down_revision = None

KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
NUMBER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def key(name: str, kind: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=True, autoincrement=False)


def required(name: str, kind: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False)


def upgrade() -> None:
    create_documents()
    create_postings()
    create_clusters()
    if op.get_context().dialect.name == "postgresql":
        keep_arrays_uncompressed()
        expect_large_groups()


def create_documents() -> None:
    op.create_table(
        "settings",
        required("analyzer", sa.Text),
        required("language", sa.Text),
        required("stop_words", sa.Text),
        required("fingerprint", sa.Text),
    )
    op.create_table(
        "state",
        required("commit_token", sa.BigInteger),
        required("settings_token", sa.BigInteger),
        required("next_number", sa.BigInteger),
    )
    op.execute("INSERT INTO state VALUES (0, 0, 1)")
    op.create_table(
        "sources",
        key("id", sa.Integer),
        required("name", KEY),
        sa.Column("place", sa.JSON),
        required("options", sa.JSON),
        sa.UniqueConstraint("name", name="sources_by_name"),
    )
    op.create_table(
        "documents",
        key("number", NUMBER),
        required("source_id", sa.Integer),
        required("id", KEY),
        sa.Column("digest", sa.Text),
        sa.Column("title", sa.Text),
        sa.Column("link", sa.Text),
        required("fields", sa.JSON),
        required("text", sa.Text),
        sa.UniqueConstraint("source_id", "id", name="documents_by_id"),
    )


def create_postings() -> None:
    op.create_table("terms", key("term", KEY), required("word", KEY), sqlite_with_rowid=False)
    op.create_table(
        "segments",
        key("id", NUMBER),
        required("token", sa.BigInteger),
        required("first_number", sa.BigInteger),
        required("last_number", sa.BigInteger),
        required("documents", sa.Integer),
        required("size", sa.BigInteger),
        required("dead_count", sa.Integer),
        required("dead", sa.LargeBinary),
    )
    op.create_table(
        "segment_columns", key("segment_id", sa.BigInteger), key("name", KEY), required("data", sa.LargeBinary)
    )
    op.create_table(
        "postings",
        key("segment_id", sa.BigInteger),
        key("last_term", KEY),
        required("size", sa.BigInteger),
        required("terms", sa.Text),
        required("ends", sa.LargeBinary),
        required("document_gaps", sa.LargeBinary),
        required("frequencies", sa.LargeBinary),
        required("position_gaps", sa.LargeBinary),
    )


def create_clusters() -> None:
    op.create_table(
        "clusterings",
        key("id", sa.Integer),
        required("token", sa.BigInteger),
        required("name", KEY),
        required("fitted_at", sa.Text),
        required("clusters", sa.Integer),
        required("fitted_documents", sa.BigInteger),
        required("last_number", sa.BigInteger),
        required("poor_score", sa.Double),
        sa.Column("parent_id", sa.Integer),
        required("options", sa.JSON),
        sa.UniqueConstraint("name", name="clusterings_by_name"),
    )
    op.create_table(
        "clusters",
        key("clustering_id", sa.Integer),
        key("cluster", sa.Integer),
        required("label", sa.Text),
        required("renamed", sa.Integer),
    )
    op.create_table(
        "cluster_centroids",
        key("clustering_id", sa.Integer),
        key("term", KEY),
        required("idf", sa.Double),
        required("weights", sa.JSON),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "cluster_terms",
        key("clustering_id", sa.Integer),
        key("cluster", sa.Integer),
        key("rank", sa.Integer),
        required("term", sa.Text),
        required("weight", sa.Double),
    )
    op.create_table(
        "cluster_assignments",
        key("clustering_id", sa.Integer),
        key("document_number", sa.BigInteger),
        sa.Column("cluster", sa.Integer),
        required("score", sa.Double),
        sqlite_with_rowid=False,
    )


def keep_arrays_uncompressed() -> None:
    """Packed arrays gain little from compression, and are read several times faster without it."""
    arrays = {
        "segments": ["dead"],
        "segment_columns": ["data"],
        "postings": ["terms", "ends", "document_gaps", "frequencies", "position_gaps"],
    }
    for table, columns in arrays.items():
        changes = [f"ALTER {column} SET STORAGE EXTERNAL" for column in columns]
        op.execute(f"ALTER TABLE {table} {', '.join(changes)}, SET (toast_tuple_target = 8160)")


def expect_large_groups() -> None:
    """Any one value of these may fill its table, whatever ANALYZE last saw. The planner must use the whole key."""
    leading = {
        "documents": "source_id",
        "cluster_assignments": "clustering_id",
        "cluster_centroids": "clustering_id",
    }
    for table, column in leading.items():
        op.execute(f"ALTER TABLE {table} ALTER {column} SET (n_distinct = 1)")
