"""The JSON API. Keys are those of the command line's `--json`, and docstrings here become the OpenAPI description."""

from dataclasses import replace
from typing import Annotated, TypeVar

from pydantic import Field

from docindex.clusters.results import Cluster, Clustering, NearestCluster
from docindex.errors import InputError
from docindex.index import Index
from docindex.results import DocumentPart, Hit, Source, Stats, Term
from docindex.search.request import DEFAULT_CLUSTERING, QueryRank, SearchRequest, SimilarRank
from docindex.web.answers import UNASKED, Answer, Entry, Excerpt, Health, Match, PartExcerpt, Synonyms, Theme
from docindex.web.parameters import MAX_DEPTH, Anything, Count, Filtered, InClustering, Narrowed, Natural, Parameters

T = TypeVar("T")

MAX_CHARACTERS = 1_000_000
MAX_FACET_VALUES = 1_000
MAX_TEXTS = 100


class _Words(Parameters):
    q: str = ""
    """What to look for. "a phrase", +word, -word, AND, OR, NOT, parentheses, prefix* and title:word work."""


class _Some(Parameters):
    n: Count = 10
    """How many documents."""
    full: bool = False
    """Add the whole text of each. Then `n` may be 100 at most."""

    @property
    def with_text(self) -> bool:
        if self.full and self.n > MAX_TEXTS:
            raise InputError(f"With full, n may be {MAX_TEXTS} at most. Ask for less at a time.")
        return self.full


class _Query(Filtered, _Some, _Words):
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


class _Compared(Parameters):
    id: str | None = None
    """The document: its id, or source/id."""
    text: str | None = None
    """In place of `id`, a text that need not be in the index."""


class _Similar(Filtered, _Some, _Compared):
    rank: SimilarRank = "tfidf"
    """How to score."""


class _Listing(Filtered, _Some):
    n: Count = 100
    """How many documents."""
    offset: Natural = 0
    """How many to skip."""
    sort: str | None = None
    """Order by this field, or by field:desc."""


class _Show(Parameters):
    id: str
    """The document: its id, or source/id."""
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


class _Terms(Parameters):
    prefix: str = ""
    """Only words that start so."""
    n: Count = 100
    """How many words."""


class _InNamed(InClustering):
    name: str | None = None
    """The clustering to read. Either of `name` and `clustering` stands for both if it is given alone."""

    def model_post_init(self, context: object) -> None:
        if self.name and self.clustering == DEFAULT_CLUSTERING:
            self.clustering = self.name

    @property
    def chosen(self) -> str:
        return self.name or self.clustering


class _Assigned(_InNamed):
    text: str
    """Any text."""


class _Clusters(_InNamed):
    terms: Count = 10
    """How many terms for each cluster."""


class _Breakdown(Filtered, _Clusters):
    by: str | None = None
    """Count each cluster by this field's values, or by a date field with :week or :month."""
    mean: str | None = None
    """Add each cluster's mean of this field of numbers."""


class _Cluster(Narrowed, _Some, _Clusters):
    cluster: str
    """The cluster's number, its lasting key, or other."""
    n: Count = 5
    """How many typical documents."""


def query(index: Index, asked: _Query) -> list[Match] | Answer:
    """The best matches, with snippets. An array of hits; with `facet`, `count` or `suggest`, an object."""
    request = SearchRequest(
        n=asked.n,
        offset=asked.offset,
        rank=asked.rank,
        match_all=asked.all,
        fuzzy=asked.fuzzy,
        passages=asked.passages,
        details=True,
        full=asked.with_text,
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
    """The documents nearest to one, itself left out, or to a text."""
    hits = index.similar(
        asked.id, asked.n, text=asked.text, rank=asked.rank, details=True, full=asked.with_text, **asked.filters
    )
    return list(map(_as_match, hits))


def documents(index: Index, asked: _Listing) -> list[Entry]:
    """The documents that pass the filters, in the order they were added or of `sort`."""
    found = index.list(asked.n, offset=asked.offset, sort=asked.sort, full=asked.with_text, **asked.filters)
    return [Entry(one.id, one.source, one.title, one.link, one.fields, one.origin, _given(one.text)) for one in found]


def document(index: Index, asked: _Show) -> Excerpt | PartExcerpt:
    """One document, or a passage or page of it. A long text is read in parts, with `start`."""
    name = asked.id if asked.source is None else (asked.source, asked.id)
    found = index.show(name, passage=asked.passage, around=asked.around, page=asked.page)
    text = found.text or ""
    part = text[asked.start : asked.start + asked.characters]
    excerpt = found.id, found.source, found.title, found.link, found.fields, part, len(text)
    if isinstance(found, DocumentPart):
        place = found.start, found.end, found.passages, found.passage_count, found.page_count
        return PartExcerpt(*excerpt, *place, origin=found.origin)
    return Excerpt(*excerpt, origin=found.origin)


def clusters(index: Index, asked: _Breakdown) -> list[Cluster]:
    """Each cluster's size, label and top terms, among the documents that pass the filters. Other comes last."""
    found = index.cluster_list(name=asked.chosen, terms=asked.terms, by=asked.by, mean=asked.mean, **asked.filters)
    return found.with_other() if asked.mean else list(map(_without_mean, found.with_other()))


def cluster(index: Index, asked: _Cluster) -> Theme:
    """One cluster, with its most typical documents. /api/documents lists all its members."""
    found = index.cluster_show(
        asked.cluster, n=asked.n, name=asked.chosen, terms=asked.terms, full=asked.with_text, **asked.narrowing
    )
    return Theme(found.cluster, found.size, found.label, found.terms, list(map(_as_match, found.documents)), found.key)


def assign(index: Index, asked: _Assigned) -> NearestCluster:
    """The cluster that a text would join. Nothing is stored."""
    return index.cluster_assign(asked.text, name=asked.chosen)


def clusterings(index: Index, asked: Parameters) -> list[Clustering]:
    """The stored clusterings."""
    return index.cluster_runs()


def sources(index: Index, asked: Filtered) -> list[Source]:
    """Each source, with how many of its documents pass the filters, and where its originals are."""
    return index.sources(**asked.filters)


def terms(index: Index, asked: _Terms) -> list[Term]:
    """The words that most documents have."""
    return index.terms(asked.n, prefix=asked.prefix)


def synonyms(index: Index, asked: Parameters) -> Synonyms:
    """The synonyms that queries use."""
    return Synonyms(index.synonyms())


def stats(index: Index, asked: Parameters) -> Stats:
    """What the index holds."""
    return index.stats()


def health(index: Index, asked: Anything) -> Health:
    """200 if the index can be read now, else 503. It needs no token."""
    len(index)
    return Health(ok=True)


def _as_match(hit: Hit) -> Match:
    shown = hit.id, hit.source, hit.score, hit.title, hit.snippet, hit.link, hit.fields, hit.passage
    return Match(*shown, _given(hit.explanation), _given(hit.text))


def _given(value: T | None) -> T:
    return UNASKED if value is None else value


def _without_mean(cluster: Cluster) -> Cluster:
    return replace(cluster, mean=UNASKED, by=cluster.by and [replace(share, mean=UNASKED) for share in cluster.by])


ENDPOINTS = (
    query,
    similar,
    documents,
    document,
    clusters,
    cluster,
    assign,
    clusterings,
    sources,
    terms,
    synonyms,
    stats,
    health,
)
"""Each is served at /api/NAME, and takes the index and its query model."""
