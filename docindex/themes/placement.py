"""New documents join their nearest cluster in the commit that adds them."""

from collections.abc import Sequence

from docindex.analysis.analyzer import Analyzer
from docindex.documents import Batch
from docindex.inversion.segment import NewSegment
from docindex.store.session import Session


def place_new_documents(
    session: Session, first_number: int, batches: Sequence[Batch], new: NewSegment, analyzer: Analyzer
) -> None:
    """The batches' documents are numbered on from `first_number`, and `new` holds their postings in that order."""
