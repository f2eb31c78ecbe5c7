"""The tables as they are today. Migrations create them, and a test keeps the two in agreement.

Tables with a row for each document or term have no foreign keys, which would triple the time that Postgres takes to
fill them. `check` verifies those references.
"""

from typing import Any

from sqlalchemy import JSON, BigInteger, Column, Double, Integer, LargeBinary, MetaData, Table, Text, UniqueConstraint
from sqlalchemy.types import TypeEngine

REVISION = "docindex_2"
"""The migration that these definitions describe, which is the version of the stored format."""

EXPANDED = f"{REVISION}_expand"
"""The migration before it, which adds tables and alters none. An upgrade rebuilds the postings between the two."""

metadata = MetaData()

_Key = Text().with_variant(Text(collation="C"), "postgresql")  # Sorted by code point, as Python sorts.
_Number = BigInteger().with_variant(Integer(), "sqlite")  # Only an INTEGER key is SQLite's row id.


def _key(name: str, kind: TypeEngine[Any] | type[TypeEngine[Any]]) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _required(name: str, kind: TypeEngine[Any] | type[TypeEngine[Any]]) -> Column[Any]:
    return Column(name, kind, nullable=False)


alembic_version = Table("alembic_version", MetaData(), Column("version_num", Text))

settings = Table(
    "settings",
    metadata,
    _required("analyzer", Text),
    _required("language", Text),
    _required("stop_words", Text),
    _required("fingerprint", Text),
)

state = Table(
    "state",
    metadata,
    _required("commit_token", BigInteger),
    _required("settings_token", BigInteger),
    _required("next_number", BigInteger),
)

sources = Table(
    "sources",
    metadata,
    _key("id", Integer),
    _required("name", _Key),
    Column("place", JSON(none_as_null=True)),
    _required("options", JSON),
    UniqueConstraint("name", name="sources_by_name"),
)

documents = Table(
    "documents",
    metadata,
    _key("number", _Number),
    _required("source_id", Integer),
    _required("id", _Key),
    Column("origin", Text),
    Column("title", Text),
    Column("link", Text),
    _required("fields", JSON),
    _required("text", Text),  # Last, so that SQLite reads the other columns without passing through it.
    UniqueConstraint("source_id", "id", name="documents_by_id"),
)

origins = Table(
    "origins",
    metadata,
    _key("source_id", Integer),
    _key("name", _Key),
    _required("kind", Text),
    Column("digest", Text),
    Column("options_digest", Text),
    Column("path", Text),
    Column("machine", Text),
    _required("from_elsewhere", Integer),
    Column("reason", Text),
    sqlite_with_rowid=False,
)

superseded = Table(
    "superseded",
    metadata,
    _key("source_id", Integer),
    _key("id", _Key),
    _key("origin", _Key),
    _required("text_digest", BigInteger),
    _required("fields_digest", BigInteger),
    sqlite_with_rowid=False,
)
outlines = Table("outlines", metadata, _key("document_number", _Number), _required("outline", JSON))

synonyms = Table("synonyms", metadata, _key("line", Integer), _required("rule", Text))

terms = Table("terms", metadata, _key("term", _Key), _required("word", _Key), sqlite_with_rowid=False)

segments = Table(
    "segments",
    metadata,
    _key("id", _Number),
    _required("token", BigInteger),
    _required("first_number", BigInteger),
    _required("last_number", BigInteger),
    _required("documents", Integer),
    _required("size", BigInteger),
    _required("dead_count", Integer),
    _required("dead", LargeBinary),
)

segment_columns = Table(
    "segment_columns", metadata, _key("segment_id", BigInteger), _key("name", _Key), _required("data", LargeBinary)
)

postings = Table(
    "postings",
    metadata,
    _key("segment_id", BigInteger),
    _key("last_term", _Key),
    _required("size", BigInteger),
    _required("terms", Text),
    _required("ends", LargeBinary),
    _required("document_gaps", LargeBinary),
    _required("frequencies", LargeBinary),
    _required("position_gaps", LargeBinary),
)

models = Table(
    "models",
    metadata,
    _key("id", _Number),
    _required("kind", Text),
    _required("name", Text),
    Column("revision", Text),
    Column("digest", Text),
    _required("dimensions", Integer),
    _required("probe", LargeBinary),
    _required("baseline", Double),
    _required("knows_language", Integer),
    _required("is_finished", Integer),
)

vectors = Table(
    "vectors",
    metadata,
    _key("model_id", BigInteger),
    _key("id", BigInteger),
    _required("checksum", BigInteger),
    _required("size", Integer),
    _required("passages", LargeBinary),
    _required("codes", LargeBinary),
    _required("scales", LargeBinary),
)

clusterings = Table(
    "clusterings",
    metadata,
    _key("id", Integer),
    _required("token", BigInteger),
    _required("name", _Key),
    _required("fitted_at", Text),
    _required("clusters", Integer),
    _required("fitted_documents", BigInteger),
    _required("last_number", BigInteger),
    _required("poor_score", Double),
    Column("parent_id", Integer),
    _required("options", JSON),
    UniqueConstraint("name", name="clusterings_by_name"),
)

clusters = Table(
    "clusters",
    metadata,
    _key("clustering_id", Integer),
    _key("cluster", Integer),
    _required("label", Text),
    _required("renamed", Integer),
)

cluster_centroids = Table(
    "cluster_centroids",
    metadata,
    _key("clustering_id", Integer),
    _key("term", _Key),
    _required("idf", Double),
    _required("weights", JSON),
    sqlite_with_rowid=False,
)

cluster_terms = Table(
    "cluster_terms",
    metadata,
    _key("clustering_id", Integer),
    _key("cluster", Integer),
    _key("rank", Integer),
    _required("term", Text),
    _required("weight", Double),
)

cluster_assignments = Table(
    "cluster_assignments",
    metadata,
    _key("clustering_id", Integer),
    _key("document_number", BigInteger),
    Column("cluster", Integer),
    _required("score", Double),
    sqlite_with_rowid=False,
)

cluster_calibrations = Table(
    "cluster_calibrations",
    metadata,
    _key("clustering_id", Integer),
    _required("least_resemblance", Double),
    _required("altered", Integer),
)

cluster_keys = Table(
    "cluster_keys",
    metadata,
    _key("clustering_id", Integer),
    _key("key", _Key),
    _required("cluster", Integer),
    _required("given_by", Text),
    _required("sample", JSON),
)

cluster_moves = Table(
    "cluster_moves",
    metadata,
    _key("clustering_id", Integer),
    _key("document_number", BigInteger),
    sqlite_with_rowid=False,
)
