"""What every reader of records yields, whatever the format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from docindex.documents import Problem, Report
from docindex.errors import InputError
from docindex.formats.limits import MAX_FAILURES
from docindex.formats.values import escape

Record = dict[str, Any]


@dataclass(slots=True)
class Rows:
    """Consecutive records of one input. The consumer owns them, and may change them."""

    records: list[Record]
    numbers: Sequence[int]
    """Where each record is in the input, counted from 1 in `unit`s."""
    unit: str = "record"
    columns: list[str] = field(default_factory=list)
    """The header, if the format has one. A record lacks the keys of its empty cells."""
    clean: bool = False
    """Whether the values are known to be numbers, truth values and strings that can be stored."""
    untyped: bool = False
    """Whether numbers and dates are written as text, as in CSV."""
    decimal_comma: bool = False
    """Whether the file may come from a place where 1,234 is less than 2."""

    def each(self, change: Callable[[Record], Record], log: "Log") -> None:
        """Replace each record with `change(record)`, leaving out and logging those that it refuses."""
        records, numbers = [], []
        for record, number in zip(self.records, self.numbers, strict=True):
            try:
                records.append(change(record))
                numbers.append(number)
            except InputError as error:
                log.fail(f"{self.unit} {number}: {error}")
        self.records, self.numbers = records, numbers


@dataclass(slots=True)
class Log:
    """Where a reader says what it found in one input."""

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
        """For what may hold of each of a thousand files."""
        ending = escape(f": {text}")
        if not any(note.endswith(ending) for note in self.report.notes):
            self.note(text)
