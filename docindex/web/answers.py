"""What the JSON API answers with, where the library's own values do not serve as they are."""

from dataclasses import dataclass, field
from typing import Any

from msgspec import UNSET

from docindex.documents import Fields
from docindex.results import Contribution, Passage, StoredDocument, ValueCount, WeightedTerm

UNASKED: Any = UNSET
"""A key with this value is left out of the answer."""


def _unasked() -> Any:
    return UNASKED


@dataclass(slots=True)
class Match:
    """A matching document."""

    id: str
    source: str
    score: float
    title: str | None
    snippet: str | None
    link: str | None
    fields: Fields | None
    passage: Passage | None
    explanation: list[Contribution] = field(default_factory=_unasked)
    text: str | None = field(default_factory=_unasked)


@dataclass(slots=True)
class Answer:
    """The hits, with the total, facets, suggestion and corrections that were asked for."""

    hits: list[Match]
    total: int | None
    facets: dict[str, list[ValueCount]]
    suggestion: str | None
    excluded: int
    corrections: dict[str, str]


@dataclass(slots=True)
class Entry:
    """A document in a list."""

    id: str
    source: str
    title: str | None
    link: str | None
    fields: Fields
    origin: str | None
    text: str | None = field(default_factory=_unasked)


@dataclass(slots=True)
class Excerpt(StoredDocument):
    """A document with as much of its text as was asked for. `length` is that of the whole text, passage or page."""

    length: int


@dataclass(slots=True)
class PartExcerpt(Excerpt):
    """The same for a passage or page, which runs from `start` to `end` in the document's text."""

    start: int
    end: int
    passages: list[Passage]
    passage_count: int
    page_count: int


@dataclass(slots=True)
class Theme:
    """A cluster with its most typical documents."""

    cluster: int | None
    size: int
    label: str
    terms: list[WeightedTerm]
    documents: list[Match]
    key: str


@dataclass(slots=True)
class Synonyms:
    """The lines of a file in Solr's format."""

    lines: list[str]


@dataclass(slots=True)
class Health:
    ok: bool


@dataclass(slots=True)
class Refusal:
    error: str
