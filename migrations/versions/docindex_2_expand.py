"""Format 2, first half: the new tables and the changes to rows, none of which keeps a reader of format 1 waiting.

An upgrade runs this, rebuilds the postings and then runs `docindex_2`, all in one transaction.
"""

import sqlalchemy as sa
from alembic import op

revision = "docindex_2_expand"
down_revision = "docindex_1"


_Key = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")

# Format 1 spelt a document's origin in its `digest`:
#   a hash             a folder's file, whose path is the document's id
#   "#" and a number   a record in a folder's file, whose path is that many characters of the id
#   "@" and a hash     a record from any file with a name of that hash
#   NULL               anything else
# A closing "!" marked a document from another copy of the folder.
_ORIGIN = """CASE substr(digest, 1, 1)
    WHEN '#' THEN substr(id, 1, CAST(rtrim(substr(digest, 2), '!') AS integer))
    WHEN '@' THEN '/' || substr(digest, 2)
    ELSE id
END"""

# Files get no digest, so the next `sync` reads them again.
_FILL_ORIGINS = f"""
INSERT INTO origins (source_id, name, kind, digest, from_elsewhere)
SELECT source_id, {_ORIGIN},
    max(CASE substr(digest, 1, 1) WHEN '#' THEN 'parts' WHEN '@' THEN 'unknown' ELSE 'file' END),
    max(CASE substr(digest, 1, 1) WHEN '@' THEN substr(digest, 2) END),
    min(CASE rtrim(digest, '!') WHEN digest THEN 0 ELSE 1 END)
FROM documents WHERE digest IS NOT NULL
GROUP BY 1, 2
"""


def upgrade() -> None:
    op.create_table(
        "synonyms",
        sa.Column("line", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("rule", sa.Text, nullable=False),
    )
    _record_origins()
    _record_file_names()
    _make_room_for_vectors()
    _make_room_for_corrections()


def _make_room_for_corrections() -> None:
    """The rebuild that follows gives each stored clustering its keys and its calibration."""
    op.create_table(
        "cluster_calibrations",
        sa.Column("clustering_id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("least_resemblance", sa.Double, nullable=False),
        sa.Column("altered", sa.Integer, nullable=False),
    )
    op.create_table(
        "cluster_keys",
        sa.Column("clustering_id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("key", _Key, primary_key=True),
        sa.Column("cluster", sa.Integer, nullable=False),
        sa.Column("given_by", sa.Text, nullable=False),
        sa.Column("sample", sa.JSON, nullable=False),
    )
    op.create_table(
        "cluster_moves",
        sa.Column("clustering_id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("document_number", sa.BigInteger, primary_key=True, autoincrement=False),
        sqlite_with_rowid=False,
    )


def _make_room_for_vectors() -> None:
    op.create_table(
        "models",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True, autoincrement=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("revision", sa.Text),
        sa.Column("digest", sa.Text),
        sa.Column("dimensions", sa.Integer, nullable=False),
        sa.Column("probe", sa.LargeBinary, nullable=False),
        sa.Column("baseline", sa.Double, nullable=False),
        sa.Column("knows_language", sa.Integer, nullable=False),
        sa.Column("is_finished", sa.Integer, nullable=False),
    )
    arrays = "passages", "codes", "scales"
    op.create_table(
        "vectors",
        sa.Column("model_id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("checksum", sa.BigInteger, nullable=False),
        sa.Column("size", sa.Integer, nullable=False),
        *(sa.Column(name, sa.LargeBinary, nullable=False) for name in arrays),
    )
    if op.get_context().dialect.name == "postgresql":  # Vectors do not compress, and trying takes time.
        op.execute("ALTER TABLE vectors " + ", ".join(f"ALTER {name} SET STORAGE EXTERNAL" for name in arrays))


def _record_file_names() -> None:
    """A file's pages and headings come with the next `sync`, but its name is the end of its id."""
    number = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.create_table(
        "outlines",
        sa.Column("document_number", number, primary_key=True, autoincrement=False),
        sa.Column("outline", sa.JSON, nullable=False),
    )
    as_json = "json_build_object" if op.get_context().dialect.name == "postgresql" else "json_object"
    name = "substr(id, length(rtrim(id, replace(id, '/', ''))) + 1)"
    op.execute(
        f"INSERT INTO outlines SELECT number, {as_json}('file_name', {name}) FROM documents JOIN origins"
        " ON origins.source_id = documents.source_id AND origins.name = documents.id AND origins.kind = 'file'"
    )


def _record_origins() -> None:
    """`digest` comes to hold the name of the document's origin. The second half renames the column."""
    op.create_table(
        "origins",
        sa.Column("source_id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("name", _Key, primary_key=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("digest", sa.Text),
        sa.Column("options_digest", sa.Text),
        sa.Column("path", sa.Text),
        sa.Column("machine", sa.Text),
        sa.Column("from_elsewhere", sa.Integer, nullable=False),
        sa.Column("reason", sa.Text),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "superseded",
        sa.Column("source_id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("id", _Key, primary_key=True),
        sa.Column("origin", _Key, primary_key=True),
        sa.Column("text_digest", sa.BigInteger, nullable=False),
        sa.Column("fields_digest", sa.BigInteger, nullable=False),
        sqlite_with_rowid=False,
    )
    op.execute(_FILL_ORIGINS)
    op.execute(f"UPDATE documents SET digest = {_ORIGIN} WHERE digest IS NOT NULL")
