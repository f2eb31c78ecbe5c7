"""Search, similar documents and clusters in an ordinary SQLite or Postgres database."""

from typing import TYPE_CHECKING

from docindex.documents import Document, Problem, Report
from docindex.errors import (
    BoundsError,
    ConfirmationError,
    ConflictError,
    DamagedIndexError,
    DocindexError,
    IncompatibleIndexError,
    InputError,
    ModelError,
    NoIndexError,
    NotFoundError,
    StorageError,
    UnavailableError,
)
from docindex.outline import Heading, Outline
from docindex.results import Hit, Hits

if TYPE_CHECKING:
    from docindex.index import Index, Reader, Writer, copy, upgrade
    from docindex.search.request import SearchRequest

__version__ = "0.1.0"

__all__ = [
    "BoundsError",
    "ConfirmationError",
    "ConflictError",
    "DamagedIndexError",
    "DocindexError",
    "Document",
    "Heading",
    "Hit",
    "Hits",
    "IncompatibleIndexError",
    "Index",
    "InputError",
    "ModelError",
    "NoIndexError",
    "NotFoundError",
    "Outline",
    "Problem",
    "Reader",
    "Report",
    "SearchRequest",
    "StorageError",
    "UnavailableError",
    "Writer",
    "copy",
    "upgrade",
]


def __getattr__(name: str) -> object:
    """Worker processes import this package too, and have no use for SQLAlchemy."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from docindex import index

    return getattr(index, name)
