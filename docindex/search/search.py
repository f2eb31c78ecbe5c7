"""From queries and a request to hits. Start here: each step is a call into another module of this package."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from docindex.arrays import Mask
from docindex.documents import full_text
from docindex.engine.snapshot import Snapshot
from docindex.engine.term_lists import term_lists
from docindex.errors import InputError
from docindex.results import Hits, Parts
from docindex.search import feedback
from docindex.search.accumulate import Ranked
from docindex.search.conditions import lists_for, select
from docindex.search.facets import count_facets
from docindex.search.filters import eligible
from docindex.search.highlighting import Matcher
from docindex.search.hits import bare_hits, detailed_hits
from docindex.search.query import Query
from docindex.search.request import SearchRequest
from docindex.search.scoring import Eligible, Scorer, WordScorer
from docindex.search.suggestions import suggest
from docindex.search.syntax import parse, wanted_phrases
from docindex.search.vocabulary import expand_prefix
from docindex.search.weighting import weighting_of

_QUERIES_AT_ONCE = 500


class Search:
    """One query against one snapshot: which documents may be hits, and what scores them."""

    __slots__ = ("among", "query", "scorer", "snapshot", "words")

    def __init__(self, snapshot: Snapshot, query: Query, rank: str, passing: Mask | None = None) -> None:
        """`passing` marks the slots that pass the filters, or is None if all live ones do."""
        self.snapshot, self.query = snapshot, query
        self.among = _eligible(snapshot, query, passing)
        is_hopeless = self.among.candidates is not None and not len(self.among.candidates)
        self.words = WordScorer(snapshot, weighting_of(rank), {} if is_hopeless else _term_counts(snapshot, query))
        """Counts, facets and snippets go by the words, whatever the scorer."""
        self.scorer: Scorer = self.words

    def best(self, n: int) -> Ranked:
        return self.scorer.best(n, self.among)

    def hits(self, request: SearchRequest) -> Hits:
        expansion = feedback.expand(self.words, self.among) if request.expand else ()
        slots, scores = self.best(request.offset + request.n)
        if request.offset:
            slots, scores = slots[request.offset :], scores[request.offset :]
        if request.details or request.full:
            hits = detailed_hits(self.snapshot, self.query, self.words.weights, slots, scores, request.full)
        else:
            hits = bare_hits(self.snapshot, slots, scores)
        if request.explain:
            for hit, explanation in zip(hits, self.scorer.explain(slots), strict=True):
                hit.explanation = explanation
        if expansion:
            hits.expansion = expansion
        if request.count or request.facets:
            matches = self.words.matches(self.among)
            hits.total = int(np.count_nonzero(matches))
            hits.facets = count_facets(self.snapshot, request.facets, matches, request.clustering)
        return hits


def search(snapshot: Snapshot, text: str, request: SearchRequest) -> Hits:
    return _answer(snapshot, text, _parse(snapshot, text, request), request)


def search_many(snapshot: Snapshot, texts: Iterable[str], request: SearchRequest) -> Iterator[Hits]:
    """Like `search` for each, but the postings of many queries are read in one round trip."""
    remaining = iter(texts)
    while some := list(islice(remaining, _QUERIES_AT_ONCE)):
        queries = [_parse(snapshot, text, request) for text in some]
        term_lists(snapshot, [term for query in queries for term in query.terms])
        yield from (_answer(snapshot, text, query, request) for text, query in zip(some, queries, strict=True))


def like_text(snapshot: Snapshot, text: str, rank: str, passing: Mask | None) -> Search:
    """The search for the documents that are nearest to a text."""
    return Search(snapshot, Query(snapshot.analyzer.weighted_terms(_check_text(text))), rank, passing)


def like_document(snapshot: Snapshot, slot: int, rank: str, passing: Mask | None) -> Search:
    """The search for the documents that are nearest to the one in this slot, itself left out."""
    [row], others = snapshot.rows([slot], text=True), (snapshot.live() if passing is None else passing).copy()
    others[slot] = False
    return like_text(snapshot, full_text(row.title, row.text), rank, others)


def highlight(snapshot: Snapshot, text: str, texts: Iterable[str]) -> list[Parts]:
    query = parse(text, snapshot.analyzer)
    weights = Search(snapshot, query, "cosine").words.weights
    return list(
        map(Matcher(snapshot.analyzer, weights, wanted_phrases(query.condition) if weights else ()).parts, texts)
    )


def passing_slots(snapshot: Snapshot, request: SearchRequest) -> Mask | None:
    return None if (filters := request.filters) is None else eligible(snapshot, filters)


def _parse(snapshot: Snapshot, text: str, request: SearchRequest) -> Query:
    return parse(_check_text(text), snapshot.analyzer, request.match_all, request.plain)


def _answer(snapshot: Snapshot, text: str, query: Query, request: SearchRequest) -> Hits:
    passing = passing_slots(snapshot, request)
    hits = Search(snapshot, query, request.rank, passing).hits(request)
    if request.suggest:
        hits.suggestion = suggest(snapshot, text)
    return hits


def _eligible(snapshot: Snapshot, query: Query, passing: Mask | None) -> Eligible:
    """The documents that pass the filters and meet the query's condition."""
    if query.condition is None:
        return Eligible(passing)
    meeting = select(snapshot, query.condition, lists_for(snapshot, query.condition, query.terms))
    if not meeting.is_complement:
        return Eligible(None, meeting.slots if passing is None else meeting.slots[passing.take(meeting.slots)])
    mask = (snapshot.live() if passing is None else passing).copy()
    mask[meeting.slots] = False
    return Eligible(mask)


def _term_counts(snapshot: Snapshot, query: Query) -> dict[str, int]:
    counts = dict.fromkeys(query.terms, 1)
    if len(counts) == len(query.terms) and not query.prefixes:  # The usual query, for which Counter is slow.
        return counts
    expanded = [term for prefix in dict.fromkeys(query.prefixes) for term in expand_prefix(snapshot, prefix)]
    return Counter(query.terms + expanded)


def _check_text(text: object) -> str:
    if not isinstance(text, str):
        raise InputError(f"A query is a str, not {type(text).__name__}.")
    return text
