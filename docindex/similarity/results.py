"""What comparisons are answered with: plain values that go straight into `pandas.DataFrame`."""

from dataclasses import dataclass

from docindex.results import Hit


@dataclass(frozen=True, slots=True)
class Neighbours:
    id: str
    source: str
    hits: list[Hit]
    """The nearest documents, best first."""


@dataclass(frozen=True, slots=True)
class Duplicate:
    id: str
    source: str


@dataclass(frozen=True, slots=True)
class DuplicateGroup:
    size: int
    documents: list[Duplicate]
    """In the order in which they were added."""
