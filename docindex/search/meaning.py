"""Scoring passages by meaning: by their vectors' cosine with the query's, alone or mixed with the words' score."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from docindex.analysis.passages import cut
from docindex.arrays import NO_INTS, Floats, Ints, Mask, locate
from docindex.embeddings import embedders
from docindex.embeddings.embedders import Embedder
from docindex.embeddings.nearest import EXACT_UP_TO, Candidates, candidates_of, cosines_of, nearest, vectors_of
from docindex.engine.caches import per_commit_bounded
from docindex.engine.snapshot import Snapshot
from docindex.engine.vectors import directory_of
from docindex.errors import ModelError, Step
from docindex.results import Contribution
from docindex.search.accumulate import Ranked, best_among, scores_of
from docindex.search.filters import eligible_passages
from docindex.search.request import Filters, SearchRequest
from docindex.search.scoring import Eligible, Scorer, WordScorer
from docindex.search.wording import is_identifiers, is_quotation, without_operators
from docindex.segments.columns import Column
from docindex.segments.vectors import Vectors
from docindex.store.models import Model

WORDS_SHARE = 0.6
QUOTATION_WORDS_SHARE = 0.999
"""Of a hybrid score, how much the words give: usually, and for a query that was copied from one of its best matches."""

DEPTH = 300
"""So many of the nearest passages get a part for meaning in a hybrid score."""

FEEDBACK_HITS = 3
_FEEDBACK_WEIGHT = 0.7
_POOL = 600
"""So many of the nearest passages are scored again after feedback."""

_HEAD = 100
"""So many of the first hits by meaning come from the shortlists, and later ones from all vectors."""

MEANING = "(meaning)"


class MeaningScorer:
    """A passage's score is the cosine of its vector with the query's, if that is at least `least`."""

    of_passages = True

    def __init__(self, snapshot: Snapshot, model: Model, query: Vectors, least: float, filters: Filters | None) -> None:
        """With `filters`, the eligible passages will be just those that pass them, which saves work."""
        self.snapshot, self.query, self.least, self._filters = snapshot, query, least, filters
        self.directory = directory_of(snapshot, model)

    def best(self, n: int, among: Eligible, one_each: bool = True) -> Ranked:
        """The head does not depend on `n`, so that no page repeats or loses a hit that the shortlists missed."""
        if not n:
            return [], []
        owners = self.snapshot.passages().owners if one_each else None
        if self._candidates(among).size <= EXACT_UP_TO:
            return self._reaching(best_among(*self.nearest(among), n, owners))
        units, scores = best_among(*self.nearest(among), min(n, _HEAD), owners)
        if len(units) < n and min(scores, default=0) >= self.least:
            passages, cosines = self.nearest(among, exact=True)
            rest = ~(np.isin(passages, units) if owners is None else np.isin(owners[passages], owners[units]))
            later = best_among(passages[rest], cosines[rest], n - len(units), owners)
            units, scores = units + later[0], scores + later[1]
        return self._reaching((units, scores))

    def explain(self, units: list[int], among: Eligible) -> list[list[Contribution]]:
        return [[Contribution(MEANING, 0, 0, 1, cosine, cosine)] for cosine in self.cosines(units)]

    def nearest(self, among: Eligible, exact: bool = False) -> tuple[Ints, Floats]:
        if not self.query.scales.any():
            return NO_INTS, np.empty(0, np.float32)
        candidates = self._candidates(among)
        return nearest(self.snapshot, self.directory, self.query, candidates, exact or candidates.size <= EXACT_UP_TO)

    def cosines(self, passages: list[int]) -> list[float]:
        return list(cosines_of(self.vectors(np.array(passages, np.intp)), self.query).tolist())

    def vectors(self, passages: Ints) -> Vectors:
        return vectors_of(self.snapshot, self.directory, passages)

    def _reaching(self, ranked: Ranked) -> Ranked:
        count = sum(score >= self.least for score in ranked[1])
        return ranked[0][:count], ranked[1][:count]

    def _candidates(self, among: Eligible) -> Candidates:
        if self._filters is not None:
            return _passing(self.snapshot, self.directory.model, self._filters)
        mask = self.snapshot.live_passages() if among.mask is None else among.mask
        if among.candidates is not None:
            mask = np.zeros_like(mask)
            mask[among.candidates] = True
        return _candidates(self.snapshot, self.directory.model, mask)


class HybridScorer:
    """A passage's score is the sum of a part for its words and a part for its meaning.

    The first is its share of the best score by words. The second runs from 0 at the `DEPTH`th nearest passage to the
    whole at the nearest, after the query's vector has been moved toward those of the first hits. Neither part depends
    on how many hits are asked for, so paging is stable.
    """

    of_passages = True

    def __init__(self, words: WordScorer, meaning: MeaningScorer, text: str) -> None:
        self._words, self._meaning, self._text = words, meaning, text
        self._word_scale = 0.0
        self._meaning_parts: tuple[Ints, Floats] = NO_INTS, np.empty(0)

    def best(self, n: int, among: Eligible, one_each: bool = True) -> Ranked:
        """A passage with no part for meaning is among the best only if it is among the best by words."""
        if not n:
            return [], []
        snapshot = self._words.snapshot
        leaders = self._words.best(FEEDBACK_HITS, among)
        share = QUOTATION_WORDS_SHARE if is_quotation(snapshot, self._text, leaders[0]) else WORDS_SHARE
        self._word_scale = share / max(leaders[1], default=1)
        pool, cosines = _top(*self._meaning.nearest(among), _POOL)
        by_words = scores_of(self._words.lists, pool) * self._word_scale
        may_be_hit = (by_words > 0) | (cosines >= self._meaning.least)

        def mixed(cosines: Floats, others: Ranked, n: int, owners: Ints | None) -> Ranked:
            parts = (1 - share) * self._closeness(cosines) * may_be_hit
            self._meaning_parts = pool, parts
            units, scores = np.array(others[0], np.intp), np.array(others[1], np.float32) * self._word_scale
            outside = ~locate(pool, units)[1]
            return best_among(np.append(pool, units[outside]), np.append(by_words + parts, scores[outside]), n, owners)

        owners = snapshot.passages().owners
        if len(pool) and (first := mixed(cosines, leaders, FEEDBACK_HITS, owners)[0]):
            cosines = cosines_of(self._meaning.vectors(pool), self._moved_toward(first))
        return mixed(cosines, self._words.best(n, among, one_each), n, owners if one_each else None)

    def explain(self, units: list[int], among: Eligible) -> list[list[Contribution]]:
        """Of the hits that `best` last gave. The document's weight for meaning is its cosine with the query."""
        scale, parts = self._word_scale, dict(zip(*(column.tolist() for column in self._meaning_parts), strict=True))
        explained = []
        for unit, words, cosine in zip(
            units, self._words.explain(units, among), self._meaning.cosines(units), strict=True
        ):
            own = [replace(word, query_weight=word.query_weight * scale, score=word.score * scale) for word in words]
            part = parts.get(unit, 0.0)
            own.append(Contribution(MEANING, 0, 0, part / cosine if cosine else 0, cosine, part))
            explained.append(sorted(own, key=lambda one: -one.score))
        return explained

    def _closeness(self, cosines: Floats) -> Floats:
        model = self._meaning.directory.model
        far = np.partition(cosines, -DEPTH - 1)[-DEPTH - 1] if len(cosines) > DEPTH else model.baseline
        closeness: Floats = (cosines - far).clip(0) / max(cosines.max(initial=model.min_similarity) - far, 1e-6)
        return closeness

    def _moved_toward(self, passages: list[int]) -> Vectors:
        """Rocchio's feedback: the query plus some of the mean of the passages, each weighted by one over its rank."""
        weights = 1 / np.arange(1, len(passages) + 1)
        centre = weights @ self._meaning.vectors(np.array(passages)).floats() / weights.sum()
        return Vectors.quantise(self._meaning.query.floats() + _FEEDBACK_WEIGHT * centre)


class Meaning(NamedTuple):
    """The model that a request goes by."""

    request: SearchRequest
    model: Model
    embedder: Embedder

    def scorer(self, text: str, words: WordScorer, filters: Filters | None) -> Scorer:
        """`hybrid` leaves to the words what the model has no sense of: identifiers, and a language that it lacks."""
        model, is_hybrid = self.model, self.request.rank != "meaning"
        wanted = text if self.request.plain else without_operators(text)
        if is_hybrid and (is_identifiers(wanted) or not model.knows_language):
            return words
        query = self.embedder.embed([wanted], model.dimensions, are_queries=True)
        meaning = MeaningScorer(words.snapshot, model, query, model.min_similarity, filters)
        return HybridScorer(words, meaning, wanted) if is_hybrid else meaning

    def known_words(self) -> Callable[[str], bool] | None:
        """Tells the model's own words, which are no slips though no document has them: "oven" is not for "open"."""
        return self.embedder.encoder().has_word if self.model.knows_language and not self.embedder.function else None


def meaning_for(
    snapshot: Snapshot, request: SearchRequest, given: Embedder | None
) -> tuple[Meaning | None, str | None]:
    """None if the request names no ranking and the vectors cannot serve; then also a note if their model is missing."""
    if request.rank is None and not (snapshot.models()[0].is_finished and snapshot.models()[0].knows_language):
        return None, None
    try:
        return Meaning(request, model := _model_of(snapshot), embedders.of_model(model, given)), None
    except ModelError as error:
        if request.rank is not None:
            raise
        return None, f"Searched by words alone. {error}"


def like_document(snapshot: Snapshot, slot: int) -> MeaningScorer:
    """By the mean of the document's vectors, which needs no model."""
    model = _model_of(snapshot)
    own = vectors_of(snapshot, directory_of(snapshot, model), passages := snapshot.passages().of(np.array([slot])))
    if (directory_of(snapshot, model).rows[passages] < 0).all():
        raise ModelError("That document has no vectors yet.", Step.EMBED)
    return _like(snapshot, model, own)


def like_text(snapshot: Snapshot, text: str, given: Embedder | None) -> MeaningScorer:
    model, starts = _model_of(snapshot), cut(text, None)
    texts = [text[start:end].strip() for start, end in zip(starts, [*starts[1:], len(text)], strict=True)]
    return _like(snapshot, model, embedders.of_model(model, given).embed(texts, model.dimensions))


def _like(snapshot: Snapshot, model: Model, own: Vectors) -> MeaningScorer:
    return MeaningScorer(snapshot, model, Vectors.quantise(own.floats().mean(axis=0, keepdims=True)), 0, None)


def _model_of(snapshot: Snapshot) -> Model:
    models = snapshot.models()
    if not (models and models[0].is_finished):
        state = "has not been given all its vectors" if models else "has no vectors"
        raise ModelError(f"The index {state}, so it cannot be searched by meaning.", Step.EMBED)
    return models[0]


def _top(passages: Ints, cosines: Floats, n: int) -> tuple[Ints, Floats]:
    """The n nearest and any that tie with the last, in the order of their passages."""
    kept = np.flatnonzero(cosines >= (np.partition(cosines, -n)[-n] if len(cosines) > n else -np.inf))
    kept = kept[passages[kept].argsort()]
    return passages[kept], cosines[kept]


@per_commit_bounded(size_of=lambda candidates: len(candidates.mask))
def _passing(snapshot: Snapshot, model: Model, filters: Filters) -> Candidates:
    return _candidates(snapshot, model, eligible_passages(snapshot, filters))


def _candidates(snapshot: Snapshot, model: Model, eligible: Mask) -> Candidates:
    """A table of contents is near to every question about its book, and answers none."""
    is_navigation = snapshot.column(Column.PASSAGE_IS_NAVIGATION).astype(np.bool_)
    return candidates_of(directory_of(snapshot, model), eligible & ~is_navigation)
