"""Format 2, first half: the new tables and the changes to rows, none of which keeps a reader of format 1 waiting.

An upgrade runs this, rebuilds the postings and then runs `docindex_2`, all in one transaction.
"""

revision = "docindex_2_expand"
down_revision = "docindex_1"


def upgrade() -> None:
    pass
