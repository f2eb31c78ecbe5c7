"""One error class for each remedy. Every message names the cause and, where there is one, the next step."""

from collections.abc import Mapping
from enum import Enum
from typing import TypeVar

E = TypeVar("E", bound=Exception)


class Step(Enum):
    """A way out of an error in reading, which each front end words for itself. The value is for the command line."""

    LIST_DOCUMENTS = "`docindex list` shows them."
    LIST_CLUSTERS = "`docindex cluster list` shows them."
    FILTER_BY_SOURCE = 'It is a source: give --source "{0}".'
    USE_FILTER = "To filter by {0}, use --{0}."
    QUOTE_COMPARISON = "In a shell, put it in quotes."
    NAME_DATE_FIELD = "To count by {1}, name a field of dates: --{0} date:{1}"
    ADD_AS_DATES = 'Add the documents again with --date "{0}".'
    FIT = "Make one with `docindex cluster fit`."
    EMBED = "Run `docindex embed`."
    FETCH_MODEL = "Fetch it with `docindex embed`, or set DOCINDEX_MODEL to a folder with a copy."
    COPY_MODEL = "Set DOCINDEX_MODEL to a folder with a copy."
    RESTORE_MODEL = "Restore its files, or replace the vectors: docindex embed --model {0}"
    GIVE_EMBEDDER = "Open the index with that as embedder=, or replace them: docindex embed --model {0}"


class DocindexError(Exception):
    """The base of every error that docindex raises on purpose. As a str, it words its step for the command line."""

    def __init__(self, cause: str = "", step: Step | None = None, *subjects: str) -> None:
        """The subjects fill the step's wording."""
        self.cause, self.step, self.subjects = cause, step, subjects
        super().__init__(self.worded({step: step.value} if step else {}))

    def worded(self, wordings: Mapping[Step, str]) -> str:
        """The message in a front end's own terms. A step that it has no wording for is left out."""
        wording = self.step and wordings.get(self.step)
        return f"{self.cause} {wording.format(*self.subjects)}" if wording else self.cause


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


def with_notes(error: DocindexError, wordings: Mapping[Step, str] | None = None) -> str:
    """The message for someone who may see every document within the call's bounds."""
    return " ".join([str(error) if wordings is None else error.worded(wordings), *getattr(error, "__notes__", ())])
