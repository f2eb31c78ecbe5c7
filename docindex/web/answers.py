"""The objects of the JSON API that are not the Python API's own. Their docstrings become its OpenAPI description."""

from dataclasses import dataclass

from docindex.documents import Fields
from docindex.results import Contribution, Hit, StoredDocument, ValueCount, WeightedTerm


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


@dataclass(slots=True)
class ExplainedMatch(Match):
    """A matching document, with each word's part of its score."""

    explanation: list[Contribution]


@dataclass(slots=True)
class Answer:
    """The hits with what else was asked for."""

    hits: list[Match]
    total: int | None
    facets: dict[str, list[ValueCount]]
    suggestion: str | None


@dataclass(slots=True)
class Entry:
    """A document without its text."""

    id: str
    source: str
    title: str | None
    link: str | None
    fields: Fields


@dataclass(slots=True)
class Excerpt(StoredDocument):
    """A document with its text, or with as much of it as was asked for. `length` is that of the whole text."""

    length: int


@dataclass(slots=True)
class Theme:
    """A cluster with its most typical documents."""

    cluster: int
    size: int
    label: str
    terms: list[WeightedTerm]
    documents: list[Match]


@dataclass(slots=True)
class Health:
    ok: bool


@dataclass(slots=True)
class Refusal:
    error: str


def as_match(hit: Hit) -> Match:
    shown = hit.id, hit.source, hit.score, hit.title, hit.snippet, hit.link, hit.fields
    return Match(*shown) if hit.explanation is None else ExplainedMatch(*shown, hit.explanation)
