"""What an index answers with: plain values that outlive it. A list of any of them goes into `pandas.DataFrame`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, Literal

from msgspec import Struct

from docindex.documents import Fields
from docindex.outline import Heading

Progress = Callable[[int, int | None], None]
"""Called now and then with how much is done, and of how much if that is known."""

Parts = list[tuple[str, bool]]
"""A text in pieces, each with whether it is a match."""

FieldKind = Literal["date", "number", "text"]


@dataclass(frozen=True, slots=True)
class Contribution:
    """One word's part of a score, which is the product of its two weights."""

    term: str
    count: int
    document_frequency: int
    query_weight: float
    document_weight: float
    score: float


@dataclass(slots=True)
class Passage:
    """A part of a document. A short document is one passage."""

    number: int
    """From 1."""
    start: int
    end: int
    """Offsets into the document's text, in characters."""
    text: str
    heading: str | None
    """The nearest one above."""
    page: int | None
    """The physical page of a PDF, or the slide, from 1."""


# A Struct is several times faster to make, and no work for the garbage collector. pandas wants a dataclass.
@dataclass(init=False, repr=False, eq=False, match_args=False)
class Hit(Struct):
    """A matching document. What follows the score is None unless `details`, `full` or `explain` asked for it."""

    id: str
    source: str
    score: float
    title: str | None = None
    snippet: str | None = None
    """The words around the best matches, on one line, with each match between `**`."""
    link: str | None = None
    fields: Fields | None = None
    text: str | None = None
    marks: list[tuple[int, int]] | None = None
    """Where the matches are in the snippet, each with its four asterisks, since a text may have some of its own."""
    explanation: list[Contribution] | None = None
    passage: Passage | None = None
    """The one that the snippet comes from."""

    def snippet_parts(self) -> Parts:
        """The snippet without the added asterisks, in pieces, each with whether it is a match."""
        snippet, done, parts = self.snippet or "", 0, []
        for start, end in self.marks or ():
            parts += [(snippet[done:start], False), (snippet[start + 2 : end - 2], True)]
            done = end
        return [part for part in [*parts, (snippet[done:], False)] if part[0]]


@dataclass(frozen=True, slots=True)
class ValueCount:
    value: str | int | float | bool
    count: int


@dataclass(frozen=True, slots=True)
class WeightedTerm:
    term: str
    weight: float


class Hits(list[Hit]):
    """The best hits in order, and what else the query was asked for."""

    total: int | None = None
    """With `count` or `facets`: how many documents match."""
    facets: Mapping[str, list[ValueCount]] = MappingProxyType({})
    """For each field in `facets`, all matches counted by value, commonest first."""
    suggestion: str | None = None
    """With `suggest`: the query with its misspelt words corrected."""
    excluded: int = 0
    """With `suggest`: how many more documents would match without the query's exclusions."""
    corrections: Mapping[str, str] = MappingProxyType({})
    """With `fuzzy`: for each misspelt word, the correction that was searched too."""
    expansion: Sequence[WeightedTerm] = ()
    """With `expand`: the words that were added."""
    note: str | None = None
    """Why the query went by words alone though the index has vectors, and how to get their model."""


@dataclass(slots=True)
class StoredDocument:
    """A document as the index holds it. Lists leave out the text unless `full` asks for it."""

    id: str
    source: str
    title: str | None
    link: str | None
    fields: Fields
    text: str | None
    origin: str | None = field(default=None, compare=False, kw_only=True)
    """The file that gave it, by its path within the source and with `#` and its record; or "pipe" or "program"."""


@dataclass(slots=True, kw_only=True)
class DocumentPart(StoredDocument):
    """A document with only the text from `start` to `end`, which has these passages."""

    start: int
    end: int
    passages: list[Passage]
    passage_count: int
    page_count: int
    """How many the whole document has. Only PDFs and slides have pages."""


@dataclass(frozen=True, slots=True)
class Contents:
    """The offset in a document's text at which each of its passages and pages starts, and its headings."""

    passages: list[int]
    pages: list[int]
    headings: list[Heading]


@dataclass(frozen=True, slots=True)
class Matches:
    """The start and end of each match of a query in a document's text, in order."""

    spans: list[tuple[int, int]]
    is_complete: bool
    """False if the document has too many matching passages for all to be searched."""


@dataclass(frozen=True, slots=True)
class Source:
    name: str
    documents: int
    place: dict[str, Any] | None
    """Where its files are. None for a source that was filled from Python."""
    options: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Term:
    term: str
    """A word as people write it."""
    stem: str
    documents: int


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    values: int | None
    """How many distinct values it has. None if it has more than 2,000."""
    uses: int
    """How often documents have one of them."""
    kind: FieldKind = field(default="text", compare=False, kw_only=True)
    """What most of them are."""


@dataclass(frozen=True, slots=True)
class Counts:
    total: int
    facets: dict[str, list[ValueCount]]


@dataclass(frozen=True, slots=True)
class Stats:
    documents: int
    terms: int
    sources: int
    clusterings: int
    segments: int
    removed: int
    """Removed or replaced documents whose postings await a merge."""
    bytes: int
    analyzer: str
    language: str
    fields: list[str]
    model: str | None = None
    """The one that made the vectors, if there are any."""
    unembedded: int | None = None
    """How many passages have no vector of that model."""


@dataclass(frozen=True, slots=True)
class Embedded:
    """What `embed` did, counted in passages."""

    model: str
    embedded: int
    reused: int
    """Those that took the stored vector of the same text."""
    unembedded: int
    min_similarity: float
    """The cosine that a hit by meaning alone must reach."""


@dataclass(frozen=True, slots=True)
class Checkup:
    ok: bool
    documents: int
    problems: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Copied:
    """The new index that `copy` has made."""

    index: str
    documents: int
    analyzer: str
    language: str
    bytes: int
