"""From queries and a request to hits. Start here: each step is a call into another module of this package."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from docindex.arrays import NO_INTS, Ints, Mask
from docindex.documents import full_text
from docindex.engine.names import Name, find_slots
from docindex.engine.snapshot import Snapshot
from docindex.engine.term_lists import query_marks, term_lists
from docindex.errors import InputError
from docindex.results import Hits, Parts
from docindex.search import feedback
from docindex.search.accumulate import Ranked
from docindex.search.bundles import terms_of
from docindex.search.conditions import Conditions
from docindex.search.filters import bounds_of, count_facets, eligible, eligible_passages
from docindex.search.highlighting import MAX_NEEDLES, Matcher
from docindex.search.hits import bare_hits, best_passages, detailed_hits
from docindex.search.query import Query
from docindex.search.request import Filters, SearchRequest
from docindex.search.scoring import NO_BUNDLES, Eligible, Scorer, WordScorer
from docindex.search.snippets import Snippets
from docindex.search.suggestions import suggest, with_corrections
from docindex.search.syntax import parse, wanted_phrases, without_exclusions
from docindex.search.vocabulary import synonyms_of
from docindex.search.weighting import Weighting, weighting_of

if TYPE_CHECKING:
    from docindex.embeddings.embedders import Embedder
    from docindex.search.meaning import MeaningScorer

_QUERIES_AT_ONCE = 500


class Search:
    """One query against one snapshot: which units may be hits, and what scores them."""

    __slots__ = ("among", "conditions", "query", "scorer", "snapshot", "words")

    def __init__(
        self, snapshot: Snapshot, query: Query, weighting: Weighting, of_passages: bool, passing: Mask | None
    ) -> None:
        """`passing` marks the units that pass the filters, or is None if all live ones do."""
        self.snapshot, self.query = snapshot, query
        self.conditions = Conditions(snapshot, query, weighting, of_passages) if query.condition else None
        self.among = (
            Eligible(passing) if self.conditions is None else self._meeting(self.conditions, of_passages, passing)
        )
        is_hopeless = self.among.candidates is not None and not len(self.among.candidates)
        terms, bundles = [] if is_hopeless else query.terms, NO_BUNDLES
        if query.prefixes and not is_hopeless:
            terms, bundles = terms_of(snapshot, query, weighting, of_passages)
        self.words = WordScorer(snapshot, weighting, _counted(terms), of_passages, bundles)
        """Counts, facets and snippets go by the words, whatever the scorer."""
        if query.names or query.runs:
            self.words.prefer_wholes(query)
        self.scorer: Scorer = self.words

    def best(self, n: int) -> Ranked:
        return self.scorer.best(n, self.among)

    def keep_phrase_passages(self) -> None:
        """Of each document that has a wanted phrase in its text, let only the passages with one be hits."""
        candidates, passages = self.among.candidates, self.snapshot.passages()
        if candidates is not None and self.words.of_passages and len(having := self._phrase_passages()):
            in_others = ~np.isin(passages.documents_of(candidates), passages.documents_of(having))
            self.among = Eligible(None, candidates[in_others | np.isin(candidates, having)])

    def _phrase_passages(self) -> Ints:
        """The passages in which a wanted phrase of several words starts."""
        several = [phrase for phrase in wanted_phrases(self.query.condition) if len(phrase.terms) > 1]
        return np.concatenate([NO_INTS, *(self.conditions.passages_with(one) for one in several if self.conditions)])

    def hits(self, request: SearchRequest) -> Hits:
        expansion = feedback.expand(self.words, self.among) if request.expand else ()
        if request.sort is None:
            units, scores = self.scorer.best(request.offset + request.n, self.among, not request.passages)
        else:
            units, scores = self._sorted(request.sort, request)
        if request.offset:
            units, scores = units[request.offset :], scores[request.offset :]
        if request.details or request.full or request.passages:
            hits = self._detailed(units, scores, request)
        else:
            hits = bare_hits(self.snapshot, self._slots(units), scores)
        if request.explain:
            for hit, explanation in zip(hits, self.scorer.explain(units, self.among), strict=True):
                hit.explanation = explanation
        if expansion:
            hits.expansion = expansion
        if request.count or request.facets:
            matches = self.words.matches(self.among)
            hits.total = int(np.count_nonzero(matches))
            hits.facets = count_facets(
                self.snapshot, request.facets, matches, request.filters or Filters(clustering=request.clustering)
            )
        return hits

    def _sorted(self, sort: str, request: SearchRequest) -> Ranked:
        from docindex.search.sorting import first_hits, places_by

        places = places_by(self.snapshot, sort, request.filters or Filters())
        return first_hits(self.words, self.among, places, request.offset + request.n, not request.passages)

    def _meeting(self, conditions: Conditions, of_passages: bool, passing: Mask | None) -> Eligible:
        """The units that pass the filters, of the documents that meet the query's condition."""
        assert self.query.condition
        snapshot, meeting = self.snapshot, conditions.select(self.query.condition)
        units = snapshot.passages().of(meeting.slots) if of_passages else meeting.slots
        if not meeting.is_complement:
            return Eligible(None, units if passing is None else units[passing.take(units)])
        live = snapshot.live_passages() if of_passages else snapshot.live()
        mask = (live if passing is None else passing).copy()
        mask[units] = False
        return Eligible(mask)

    def _slots(self, units: list[int]) -> list[int]:
        passages = self.snapshot.passages()
        if not (self.scorer.of_passages and passages.any_cut):
            return units
        return list(map(passages.owners.data.__getitem__, units))

    def _detailed(self, units: list[int], scores: list[float], request: SearchRequest) -> Hits:
        """A document is shown by its best passage; but by the best of those that have a wanted phrase, if any do."""
        weights, phrases = self.words.weights, list(wanted_phrases(self.query.condition))
        if (
            len(weights) > MAX_NEEDLES and not self.query.prefixes
        ):  # The query is a whole document: mark its best words.
            weights = dict(sorted(weights.items(), key=lambda pair: -pair[1])[:MAX_NEEDLES])
        has_phrase = not request.passages and any(len(phrase.terms) > 1 for phrase in phrases)
        if has_phrase or not self.scorer.of_passages:
            words = self.words if self.words.of_passages else None
            units = best_passages(
                self.snapshot, np.array(self._slots(units), np.intp), words or weights, self._phrase_passages()
            )
        return detailed_hits(
            self.snapshot,
            units,
            scores,
            Snippets(
                Matcher(self.snapshot.analyzer, weights, phrases, self.words.aliased, self.words.bundles.values())
            ),
            request.full,
        )


def search(snapshot: Snapshot, text: str, request: SearchRequest, embedder: Embedder | None = None) -> Hits:
    return _answer(snapshot, text, _parse(snapshot, text, request), request, embedder)


def search_many(
    snapshot: Snapshot, texts: Iterable[str], request: SearchRequest, embedder: Embedder | None = None
) -> Iterator[Hits]:
    """Like `search` for each, but the postings of many queries are read in one round trip."""
    remaining = iter(texts)
    while some := list(islice(remaining, _QUERIES_AT_ONCE)):
        queries = [_parse(snapshot, text, request) for text in some]
        term_lists(snapshot, [term for query in queries for term in query.terms], along=query_marks(snapshot))
        yield from (
            _answer(snapshot, text, query, request, embedder) for text, query in zip(some, queries, strict=True)
        )


def like_text(
    snapshot: Snapshot, text: str, rank: str, passing: Mask | None, embedder: Embedder | None = None
) -> Search:
    """The search for the documents that are nearest to a text, among the passing slots."""
    query = Query(snapshot.analyzer.weighted_terms(_check_text(text)))
    if rank != "meaning":
        return Search(snapshot, query, weighting_of(rank), False, passing)
    from docindex.search import meaning

    return _like(query, meaning.like_text(snapshot, text, embedder), passing)


def like_document(snapshot: Snapshot, slot: int, rank: str, passing: Mask | None) -> Search:
    """The search for the documents that are nearest to the one in this slot, itself left out."""
    [row], others = snapshot.rows([slot], text=True), (snapshot.live() if passing is None else passing).copy()
    others[slot] = False
    if rank != "meaning":
        return like_text(snapshot, full_text(row.title, row.text), rank, others)
    from docindex.search import meaning

    query = Query(snapshot.analyzer.weighted_terms(full_text(row.title, row.text)))
    return _like(query, meaning.like_document(snapshot, slot), others)


def _like(query: Query, scorer: MeaningScorer, passing: Mask | None) -> Search:
    """The search by meaning among the passing slots, in which the query's words serve only the snippets."""
    passages = None if passing is None else scorer.snapshot.passages().spread(passing)
    found = Search(scorer.snapshot, query, weighting_of("cosine"), True, passages)
    found.scorer = scorer
    return found


def highlight(snapshot: Snapshot, text: str, texts: Iterable[str]) -> list[Parts]:
    query = _parse(snapshot, text, SearchRequest())
    words = Search(snapshot, query, weighting_of("cosine"), True, None).words
    phrases = wanted_phrases(query.condition) if words.lists else ()
    matcher = Matcher(snapshot.analyzer, words.weights, phrases, words.aliased, words.bundles.values())
    return list(map(matcher.parts, texts))


def matching_passages(snapshot: Snapshot, text: str, passages: Ints) -> list[int]:
    """Those of the ascending passages that have a word which the query asks for."""
    words = Search(snapshot, _parse(snapshot, text, SearchRequest()), weighting_of("cosine"), True, None).words
    return words.best(len(passages), Eligible(None, passages), one_each=False)[0]


def passing_slots(snapshot: Snapshot, request: SearchRequest) -> Mask | None:
    return None if (filters := request.filters) is None else eligible(snapshot, filters)


def _parse(snapshot: Snapshot, text: str, request: SearchRequest) -> Query:
    return parse(_check_text(text), snapshot.analyzer, request.match_all, request.plain, synonyms_of(snapshot) or None)


def _answer(snapshot: Snapshot, text: str, query: Query, request: SearchRequest, embedder: Embedder | None) -> Hits:
    meaning, note = None, None
    if request.rank in ("meaning", "hybrid") or (request.rank is None and snapshot.models()):
        from docindex.search.meaning import meaning_for

        meaning, note = meaning_for(snapshot, request, embedder)
    weighting, filters = weighting_of("bm25" if meaning else request.rank or "cosine"), request.filters
    if request.passages and not weighting.has_passages:
        raise InputError(f"{request.rank} scores whole documents. For passages, rank by cosine or bm25.")
    passing = filters and (eligible_passages if weighting.has_passages else eligible)(snapshot, filters)
    if request.document is not None:
        passing = _units_of_document(snapshot, request.document, filters, weighting.has_passages)
    is_right = meaning.known_words() if meaning and request.fuzzy else None
    corrected = request.fuzzy and with_corrections(
        snapshot, text, query, request.plain, passing_slots(snapshot, request), is_right
    )
    found = Search(snapshot, corrected.query if corrected else query, weighting, weighting.has_passages, passing)
    if corrected:
        corrected.favour_exact(found.words)
    if request.only_phrases:
        found.keep_phrase_passages()
    if meaning and request.sort is None:
        only_filters = None if query.condition or request.document is not None else filters or Filters()
        found.scorer = meaning.scorer(text, found.words, only_filters)
    hits = found.hits(request)
    if note:
        hits.note = note
    if corrected:
        hits.corrections = corrected.words
    if request.suggest:
        hits.suggestion = suggest(snapshot, text, passing_slots(snapshot, request))
        hits.excluded = _count_excluded(found, passing)
    return hits


def _units_of_document(snapshot: Snapshot, name: Name, filters: Filters | None, of_passages: bool) -> Mask:
    """The named document's slot or passages, if it passes the filters."""
    passing, only = eligible(snapshot, filters := filters or Filters()), np.zeros(snapshot.layout.slots, np.bool_)
    slots = find_slots(snapshot, [name], passing, bounds_of(snapshot, filters.within))
    only[slots] = passing[slots]
    return snapshot.passages().spread(only) if of_passages else only


def _count_excluded(found: Search, passing: Mask | None) -> int:
    query, words = found.query, found.words
    if query.condition is None or (wider := without_exclusions(query.condition)) == query.condition:
        return 0
    other = Search(found.snapshot, replace(query, condition=wider), words.weighting, words.of_passages, passing)
    return int(np.count_nonzero(other.words.matches(other.among) & ~words.matches(found.among)))


def _counted(terms: list[str]) -> dict[str, int]:
    counts = dict.fromkeys(terms, 1)
    return counts if len(counts) == len(terms) else Counter(terms)  # Which is slow, and seldom needed.


def _check_text(text: object) -> str:
    if not isinstance(text, str):
        raise InputError(f"A query is a str, not {type(text).__name__}.")
    return text
