"""One error class for each remedy. Every message names the cause and, where there is one, the next step."""

from typing import TypeVar

E = TypeVar("E", bound=Exception)


class DocindexError(Exception):
    """The base of every error that docindex raises on purpose."""


class InputError(DocindexError, ValueError):
    """An argument, option or file cannot be used as it is: correct it."""


class NotFoundError(DocindexError, LookupError):
    """No document, source or clustering has that name, or several have: name another."""


class ConfirmationError(DocindexError):
    """The change would remove or overwrite most of a source: confirm it."""


class NoIndexError(DocindexError):
    """There is no index at that place: create one, or look elsewhere."""


class IncompatibleIndexError(DocindexError):
    """The database holds something that this release cannot use as it is: upgrade, reindex or look elsewhere."""


class DamagedIndexError(DocindexError):
    """The stored data is inconsistent: reindex, or restore a copy."""


class StorageError(DocindexError):
    """The database refused the work, for want of space or permission: fix that and run it again."""


class UnavailableError(StorageError):
    """The database server cannot be reached: try again later."""


class ConflictError(DocindexError):
    """Another writer changed what this work was based on: run it again."""


class ModelError(InputError):
    """The model for search by meaning is missing, unfit or not the index's: fetch it, or name another."""


class BoundsError(InputError):
    """The filters in `within` cannot be used. Its cause says why, and may speak of any document."""


def noted(error: E, note: str) -> E:
    """The error with a note, which a traceback shows and `str` does not."""
    error.add_note(note)
    return error


def with_notes(error: Exception) -> str:
    """The message for someone who may see every document within the call's bounds."""
    return " ".join([str(error), *getattr(error, "__notes__", ())])
