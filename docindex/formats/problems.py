"""How a reader tells the user about an input: what failed, what was skipped, and what was assumed."""

from dataclasses import dataclass

from docindex.documents import Problem, Report
from docindex.errors import InputError
from docindex.formats.limits import MAX_FAILURES
from docindex.formats.values import escape

NO_TEXT = "no text"


class NoTextError(InputError):
    """The file is sound, but there is nothing in it to index. It is reported as skipped, not as failed."""


class TooLargeError(NoTextError):
    """The file is past a limit of size. It is skipped too, but what was stored of it stays."""


@dataclass(slots=True)
class Log:
    """Writes to the report, under the path of one input."""

    path: str
    report: Report
    failures: int = 0

    def fail(self, reason: str) -> None:
        self.report.failed.append(Problem(escape(self.path), escape(reason)))
        self.failures += 1
        if self.failures == MAX_FAILURES:
            raise InputError(f"{MAX_FAILURES:,} of its records failed, so the rest was not read")

    def skip(self, reason: str) -> None:
        self.report.skipped.append(Problem(escape(self.path), escape(reason)))

    def guess(self, encoding: str) -> None:
        self.report.guessed_encodings[escape(self.path)] = encoding

    def note(self, text: str) -> None:
        self.report.notes.append(escape(f"{self.path}: {text}"))

    def note_once(self, text: str) -> None:
        """Adds the note unless another file has the same one, so that a thousand like files give one line."""
        ending = escape(f": {text}")
        if not any(note.endswith(ending) for note in self.report.notes):
            self.note(text)
