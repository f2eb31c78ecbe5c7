"""The JSON API. Keys are those of the command line's `--json`, and docstrings here become the OpenAPI description."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from docindex.clusters.results import Cluster, Clustering
from docindex.documents import Fields
from docindex.index import Index
from docindex.results import Contribution, DocumentPart, Hit, Passage, Stats, StoredDocument, ValueCount, WeightedTerm
from docindex.search.request import QueryRank, SearchRequest, SimilarRank
from docindex.web.parameters import MAX_DEPTH, Count, Filtered, InClustering, Natural, Parameters

MAX_CHARACTERS = 1_000_000
MAX_FACET_VALUES = 1_000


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


@dataclass(slots=True)
class ExplainedMatch(Match):
    """A matching document, with each word's part of its score."""

    explanation: list[Contribution]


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
    """A document without its text."""

    id: str
    source: str
    title: str | None
    link: str | None
    fields: Fields
    origin: str | None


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


@dataclass(slots=True)
class Theme:
    """A cluster with its most typical documents."""

    cluster: int | None
    size: int
    label: str
    terms: list[WeightedTerm]
    documents: list[Match]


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


class _Words(Parameters):
    q: str = ""
    """What to look for. "a phrase", +word, -word, AND, OR, NOT, parentheses, prefix* and title:word work."""


class _Query(Filtered, _Words):
    n: Count = 10
    """How many hits."""
    offset: Annotated[int, Field(ge=0, le=MAX_DEPTH)] = 0
    """How many to skip."""
    rank: QueryRank | None = None
    """How to score. By default hybrid if the index has vectors and the server has their model, else cosine."""
    all: bool = False
    """Require every word."""
    sort: str | None = None
    """Order by this field, or by field:desc, and only then by score."""
    fuzzy: bool = False
    """Also search the corrections of misspelt words."""
    passages: bool = False
    """Give passages as hits, so that a document may come more than once."""
    explain: bool = False
    """Split each score by word."""
    expand: bool = False
    """Add words from the best hits, and ask again."""
    facet: list[str] = Field(default_factory=list)
    """Count all matches by this field's values, by date:month and the like, or by source or cluster. Repeats."""
    count: bool = False
    """Count all matches."""
    suggest: bool = False
    """Offer a better spelling, and count the matches that exclusions removed."""


class _Named(Parameters):
    id: str
    """The document: its id, or source/id."""


class _Similar(Filtered, _Named):
    n: Count = 10
    """How many hits."""
    rank: SimilarRank = "tfidf"
    """How to score."""


class _Listing(Filtered):
    n: Count = 100
    """How many documents."""
    offset: Natural = 0
    """How many to skip."""
    sort: str | None = None
    """Order by this field, or by field:desc."""


class _Show(_Named):
    source: str | None = None
    """The document's source, if `id` is to be taken as an id alone."""
    passage: Natural | None = None
    """Only this passage, counted from 1."""
    around: Count = 0
    """With `passage`, also so many before and after it."""
    page: Natural | None = None
    """Only this page or slide, counted from 1."""
    start: Natural = 0
    """The first character of the text to return."""
    characters: Annotated[int, Field(ge=0, le=MAX_CHARACTERS)] = MAX_CHARACTERS
    """How many characters to return at most."""


class _Clusters(InClustering):
    terms: Count = 10
    """How many terms for each cluster."""


class _Breakdown(_Clusters):
    by: str | None = None
    """Count each cluster by this field's values, or by a date field with :week or :month."""


class _Cluster(_Clusters):
    cluster: Natural
    """The cluster's number."""
    n: Count = 5
    """How many typical documents."""


def query(index: Index, asked: _Query) -> list[Match] | list[ExplainedMatch] | Answer:
    """The best matches, with snippets. An array of hits; with `facet`, `count` or `suggest`, an object."""
    request = SearchRequest(
        n=asked.n,
        offset=asked.offset,
        rank=asked.rank,
        match_all=asked.all,
        fuzzy=asked.fuzzy,
        passages=asked.passages,
        details=True,
        explain=asked.explain,
        expand=asked.expand,
        facets=asked.facet,
        count=asked.count,
        sort=asked.sort,
        suggest=asked.suggest,
        **asked.filters,
    )
    hits = index.search(asked.q, request)
    if not (asked.facet or asked.count or asked.suggest):
        return list(map(_as_match, hits))
    facets = {name: counts[:MAX_FACET_VALUES] for name, counts in hits.facets.items()}
    return Answer(
        list(map(_as_match, hits)), hits.total, facets, hits.suggestion, hits.excluded, dict(hits.corrections)
    )


def similar(index: Index, asked: _Similar) -> list[Match]:
    """The documents nearest to one, itself left out."""
    return list(map(_as_match, index.similar(asked.id, asked.n, rank=asked.rank, details=True, **asked.filters)))


def documents(index: Index, asked: _Listing) -> list[Entry]:
    """The documents that pass the filters, in the order they were added or of `sort`."""
    found = index.list(asked.n, offset=asked.offset, sort=asked.sort, **asked.filters)
    return [Entry(each.id, each.source, each.title, each.link, each.fields, each.origin) for each in found]


def document(index: Index, asked: _Show) -> Excerpt | PartExcerpt:
    """One document, or a passage or page of it. A long text is read in parts, with `start`."""
    name = asked.id if asked.source is None else (asked.source, asked.id)
    found = index.show(name, passage=asked.passage, around=asked.around, page=asked.page)
    text = found.text or ""
    part = text[asked.start : asked.start + asked.characters]
    excerpt = found.id, found.source, found.title, found.link, found.fields, part, len(text)
    if isinstance(found, DocumentPart):
        return PartExcerpt(*excerpt, found.start, found.end, found.passages, origin=found.origin)
    return Excerpt(*excerpt, origin=found.origin)


def clusters(index: Index, asked: _Breakdown) -> list[Cluster]:
    """Each cluster's size, label and top terms."""
    return list(index.cluster_list(name=asked.clustering, terms=asked.terms, by=asked.by))


def cluster(index: Index, asked: _Cluster) -> Theme:
    """One cluster, with its most typical documents. /api/documents lists all its members."""
    found = index.cluster_show(asked.cluster, n=asked.n, name=asked.clustering, terms=asked.terms)
    return Theme(found.cluster, found.size, found.label, found.terms, list(map(_as_match, found.documents)))


def clusterings(index: Index, asked: Parameters) -> list[Clustering]:
    """The stored clusterings."""
    return index.cluster_runs()


def synonyms(index: Index, asked: Parameters) -> Synonyms:
    """The synonyms that queries use."""
    return Synonyms(index.synonyms())


def stats(index: Index, asked: Parameters) -> Stats:
    """What the index holds."""
    return index.stats()


def health(index: Index, asked: Parameters) -> Health:
    """200 if the index can be read now, else 503. It needs no token."""
    len(index)
    return Health(ok=True)


def _as_match(hit: Hit) -> Match:
    shown = hit.id, hit.source, hit.score, hit.title, hit.snippet, hit.link, hit.fields, hit.passage
    return Match(*shown) if hit.explanation is None else ExplainedMatch(*shown, hit.explanation)


ENDPOINTS = query, similar, documents, document, clusters, cluster, clusterings, synonyms, stats, health
"""Each is served at /api/NAME, and takes the index and its query model."""
