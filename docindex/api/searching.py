"""`query` and `similar`."""

from collections.abc import Iterable
from itertools import islice
from typing import Unpack

import numpy as np

from docindex.api.base import Area, FilterOptions, check_count
from docindex.arrays import Mask
from docindex.engine.names import Name, find_document
from docindex.engine.snapshot import Snapshot
from docindex.engine.term_lists import term_lists
from docindex.errors import InputError
from docindex.results import Hits
from docindex.search import feedback, suggestions
from docindex.search.filters import DEFAULT_CLUSTERING, Filters, Names, as_tuple, count_values, eligible
from docindex.search.hits import bare_hits, detailed_hits, explanations
from docindex.search.query import Query
from docindex.search.rankings import ranking_named
from docindex.search.searcher import Search
from docindex.search.syntax import parse

_QUERIES_AT_ONCE = 500


class Searching(Area):
    def query(
        self,
        text: str,
        n: int = 10,
        *,
        offset: int = 0,
        rank: str = "cosine",
        match_all: bool = False,
        details: bool = False,
        full: bool = False,
        explain: bool = False,
        expand: bool = False,
        facets: Names = None,
        count: bool = False,
        suggest: bool = False,
        **filters: Unpack[FilterOptions],
    ) -> Hits:
        """The `n` best matches after the first `offset`, among the documents that pass the filters.

        `details` adds each hit's title, snippet, link and fields, and `full` its text too. `explain` splits each score
        by word. For `expand`, `facets`, `count` and `suggest`, see `Hits`.
        """
        if type(text) is not str or type(n) is not int or type(offset) is not int or n < 0 or offset < 0:
            text, n, offset = _check_text(text), check_count("n", n), check_count("offset", offset)
        with self._access.reading() as snapshot:
            query = parse(text, snapshot.view.analysis.analyzer, match_all)
            search = Search(snapshot, query, ranking_named(rank), _eligible(snapshot, filters) if filters else None)
            hits = _answer(search, n, offset, details, full, explain, expand)
            if count or facets:
                _count(hits, search, facets, filters)
            if suggest:
                hits.suggestion = suggestions.suggest(snapshot, text)
            return hits

    def query_many(
        self,
        texts: Iterable[str],
        n: int = 10,
        *,
        offset: int = 0,
        rank: str = "cosine",
        match_all: bool = False,
        plain: bool = False,
        details: bool = False,
        full: bool = False,
        explain: bool = False,
        expand: bool = False,
        facets: Names = None,
        count: bool = False,
        **filters: Unpack[FilterOptions],
    ) -> list[Hits]:
        """The hits of each query, all from one snapshot. With `plain`, the texts are words, with no operators."""
        if isinstance(texts, str):
            raise InputError("query_many takes a list of queries. For one, use query.")
        n, offset, ranking = check_count("n", n), check_count("offset", offset), ranking_named(rank)
        answers, remaining = [], map(_check_text, texts)
        with self._access.reading() as snapshot:
            analyzer, mask = snapshot.view.analysis.analyzer, _eligible(snapshot, filters)
            while some := list(islice(remaining, _QUERIES_AT_ONCE)):
                queries = [parse(text, analyzer, match_all, plain) for text in some]
                term_lists(snapshot, [term for query in queries for term in query.terms])  # In one round trip.
                for query in queries:
                    search = Search(snapshot, query, ranking, mask)
                    answers.append(_answer(search, n, offset, details, full, explain, expand))
                    if count or facets:
                        _count(answers[-1], search, facets, filters)
        return answers

    def similar(
        self,
        id: Name | None = None,
        n: int = 10,
        *,
        text: str | None = None,
        rank: str = "tfidf",
        details: bool = False,
        full: bool = False,
        **filters: Unpack[FilterOptions],
    ) -> Hits:
        """The `n` documents nearest to the named one, itself left out, or to a `text` that need not be in the index."""
        if (id is None) == (text is None):
            raise InputError("Give either a document's id or a text.")
        n, ranking = check_count("n", n), ranking_named(rank)
        with self._access.reading() as snapshot:
            mask = _eligible(snapshot, filters)
            if id is not None:
                slots, _ = snapshot.slots_of(np.array([find_document(snapshot, id).number]))
                [row] = snapshot.rows(slots, text=True)
                text = f"{row.title or ''}\n{row.text}"
                mask = (snapshot.live() if mask is None else mask).copy()
                mask[slots] = False
            query = Query(snapshot.view.analysis.analyzer.weighted_terms(_check_text(text)))
            return _answer(Search(snapshot, query, ranking, mask), n, 0, details, full, False, False)


def _answer(search: Search, n: int, offset: int, details: bool, full: bool, explain: bool, expand: bool) -> Hits:
    expansion = feedback.expand(search) if expand else None
    slots, scores = search.best(offset + n)
    if offset:
        slots, scores = slots[offset:], scores[offset:]
    hits = detailed_hits(search, slots, scores, full) if details or full else bare_hits(search.snapshot, slots, scores)
    if explain:
        for hit, explanation in zip(hits, explanations(search, slots), strict=True):
            hit.explanation = explanation
    if expansion:
        hits.expansion = expansion
    return hits


def _count(hits: Hits, search: Search, facets: Names, filters: FilterOptions) -> None:
    matches, clustering = search.matches(), filters.get("clustering", DEFAULT_CLUSTERING)
    hits.total = int(np.count_nonzero(matches))
    hits.facets = {name: count_values(search.snapshot, name, matches, clustering) for name in as_tuple(facets)}


def _eligible(snapshot: Snapshot, options: FilterOptions) -> Mask | None:
    filters = Filters.of(**options)
    return eligible(snapshot, filters) if filters.where or filters.sources or filters.cluster is not None else None


def _check_text(text: object) -> str:
    if not isinstance(text, str):
        raise InputError(f"A query is a str, not {type(text).__name__}.")
    return text
