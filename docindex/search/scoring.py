"""Scorers: what gives eligible documents their scores, and chooses the passage that stands for each."""

import math
from collections.abc import Collection, Container, Mapping
from typing import Protocol

import numpy as np
from msgspec import Struct

from docindex.analysis.analyzer import STOP_MARK
from docindex.analysis.identifiers import is_name
from docindex.arrays import Ints, Mask, locate
from docindex.engine.caches import per_commit
from docindex.engine.snapshot import Snapshot
from docindex.engine.term_lists import TermList, by_document, keep, query_marks, term_lists
from docindex.engine.words import words_for
from docindex.fields import ALIAS_MARK, CONTEXT_MARK
from docindex.results import Contribution
from docindex.search.accumulate import Ranked, WeightedList, best_of, best_of_all
from docindex.search.bundles import Bundles
from docindex.search.compounds import at_unit_length, favour_names, implied_terms
from docindex.search.query import Query
from docindex.search.weighted import NOTHING, Counted, Weighted, merged
from docindex.search.weighting import Measure, Weighting
from docindex.segments.kernels import Pinned

NO_BUNDLES: Bundles = {}


class Eligible(Struct):
    """The units that may be hits. With neither attribute, all live ones."""

    mask: Mask | None = None
    candidates: Ints | None = None
    """Ascending units, if the query requires anything. Then `mask` is None."""


class Scorer(Protocol):
    """Its units are passages if `of_passages`, and otherwise the slots of whole documents."""

    of_passages: bool

    def best(self, n: int, among: Eligible, one_each: bool = True) -> Ranked:
        """With `one_each`, only a document's best unit counts. Equal scores go to the lower unit."""

    def explain(self, units: list[int], among: Eligible) -> list[list[Contribution]]:
        """For each unit, the parts of its score, largest first."""


class WordScorer:
    """A unit's score is the sum, over the query's terms, of a query weight times the term's weight in the unit."""

    __slots__ = (
        "_found",
        "_implied",
        "_marks",
        "_owners",
        "_total",
        "bundles",
        "lists",
        "of_passages",
        "snapshot",
        "weighting",
    )

    def __init__(
        self,
        snapshot: Snapshot,
        weighting: Weighting,
        counts: Mapping[str, int],
        of_passages: bool,
        bundles: Bundles = NO_BUNDLES,
    ) -> None:
        """For a query that has each term so many times. Terms that no unit has are left out."""
        self.bundles = bundles
        self.snapshot, self.weighting, self.of_passages = snapshot, weighting, of_passages
        self._total, self._owners, self._marks = _units(snapshot, of_passages)
        self._implied: Container[str] = ()
        """Terms that add to a score, but make no hit."""
        self._found = found = self._weigh(counts)
        weights = []
        for _, term, own in found:
            count = counts[term]
            weights.append(
                own.single_weight if count == 1 else weighting.query_weight(count, own.frequency, self._total)
            )
        length = math.hypot(*weights) if weighting.is_cosine else 1
        self.lists: list[WeightedList] = [(term, weights[at] / length, own) for at, (_, term, own) in enumerate(found)]

    @property
    def weights(self) -> dict[str, float]:
        """Each term's weight in the query."""
        return {term: weight for term, weight, _ in self.lists}

    @property
    def aliased(self) -> set[str]:
        """The terms that some unit has as an alias."""
        return {term for _, term, own in self._found if own.has_aliases}

    def prefer_wholes(self, query: Query) -> None:
        """Let the parts of a name count for little, and a character of a longer word make no hit alone."""
        if query.names:
            weights = favour_names(self.weights, query.terms, query.names, self.snapshot.analyzer)
            self.reweigh(at_unit_length(weights) if self.weighting.is_cosine else weights)
        self._implied = implied_terms(self.weights, query.runs)

    def reweigh(self, weights: Mapping[str, float]) -> None:
        """Score by these terms and query weights from now on."""
        self._found = self._weigh(weights)
        self.lists = [(term, weights[term], impacts) for _, term, impacts in self._found]

    def best(self, n: int, among: Eligible, one_each: bool = True) -> Ranked:
        if not (n and self.lists):
            return [], []
        if self._implied:
            among = self._narrowed(among)
        owners = self._owners if one_each else None
        if among.candidates is None:
            return best_of_all(self.lists, n, among.mask, owners)
        return best_of(self.lists, among.candidates, n, owners)

    def matches(self, among: Eligible) -> Mask:
        """Which slots hold an eligible document that has a score."""
        narrowed = self._narrowed(among)
        units = narrowed.candidates if narrowed.mask is None else np.flatnonzero(narrowed.mask)
        assert units is not None
        documents = np.zeros(self.snapshot.layout.slots, np.bool_)
        documents[units if self._owners is None else self._owners.items.take(units)] = True
        return documents

    def visible(self, among: Eligible) -> Mask | None:
        """The slots whose spellings may be shown, or None if all may."""
        return None if among.mask is None and among.candidates is None else self.matches(among)

    def explain(self, units: list[int], among: Eligible) -> list[list[Contribution]]:
        parts: list[list[Contribution]] = [[] for _ in units]
        weights = self.weights
        for name in self.bundles.keys() & weights.keys():
            bundle, weight = self.bundles[name], weights.pop(name)
            for stem in bundle.stems_in(self.snapshot, units):
                weights[stem] = weights.get(stem, 0) + weight * bundle.shares[stem]
        lists = self._weigh(weights)
        words = words_for(self.snapshot, [term for _, term, _ in lists], self.visible(among))
        for word, (_, term, impacts) in zip(words, lists, strict=True):
            query_weight = weights[term]
            indices, found = locate(impacts.units, np.array(units, np.intp))
            for hit in np.flatnonzero(found).tolist():
                count, weight = impacts.counts.item(indices[hit]), impacts.weights.item(indices[hit])
                parts[hit].append(
                    Contribution(word, count, impacts.frequency, query_weight, weight, query_weight * weight)
                )
        return [sorted(own, key=lambda part: -part.score) for own in parts]

    def _narrowed(self, among: Eligible) -> Eligible:
        """The eligible units that have a term which makes a hit."""
        matches = np.zeros(self._unit_count(), np.bool_)
        for term, _, impacts in self.lists:
            if term not in self._implied:
                matches[impacts.units] = True
        if among.candidates is not None:
            return Eligible(None, among.candidates[matches[among.candidates]])
        return Eligible(matches if among.mask is None else matches & among.mask)

    def _unit_count(self) -> int:
        return self.snapshot.layout.slots if self._owners is None else len(self._owners.items)

    def _weigh(self, terms: Collection[str]) -> list[tuple[int, str, Weighted]]:
        """For each term that some unit has: its list's length, the term and the list, shortest first.

        Scores are summed in this order, which does not depend on segments, so even their rounding is a fresh index's.
        """
        key, unweighted = (self.weighting.name, self.of_passages), {}
        found: list[tuple[int, str, Weighted]] = []
        if self.bundles:
            found += [(len(own.units), name, own) for name, own in self.bundles.items() if name in terms and own.shares]
            terms = [term for term in terms if term not in self.bundles]
        for term, postings in term_lists(self.snapshot, terms, False, self._marks).items():
            if (own := postings.derived.get(key)) is None:
                unweighted[term] = postings
            elif length := len(own.units):
                found.append((length, term, own))
        if unweighted:
            marked = term_lists(self.snapshot, [mark + term for mark in self._marks for term in unweighted])
            for term, postings in unweighted.items():
                own = postings.derived[key] = self._weighted(term, postings, marked)
                keep(self.snapshot, term, postings)
                found += [(len(own.units), term, own)] if len(own.units) else []
        found.sort()
        return found

    def _weighted(self, term: str, postings: TermList, marked: Mapping[str, TermList]) -> Weighted:
        snapshot, measure = self.snapshot, Measure(self.of_passages, term[0] == STOP_MARK)
        text = (postings.passages, postings.frequencies) if self.of_passages else by_document(snapshot, term, postings)
        aliases = _counted(marked.get(ALIAS_MARK + term))
        whole = merged(text, aliases, _counted(marked.get(CONTEXT_MARK + term)))
        weights = whole.weights(snapshot, self.weighting, whole.keys, measure, is_name(term))
        weighted = Weighted(whole.keys, weights)
        weighted.frequency, weighted.counts = len(whole.in_text), whole.counts
        weighted.has_aliases = len(aliases[0]) > 0
        weighted.single_weight = self.weighting.query_weight(1, weighted.frequency, self._total)
        return weighted


def _counted(postings: TermList | None) -> Counted:
    return NOTHING if postings is None else (postings.passages, postings.frequencies)


@per_commit
def _units(snapshot: Snapshot, of_passages: bool) -> tuple[int, Pinned | None, str]:
    """How many units are alive; each one's slot, or None if units are slots; and the marks of terms that count."""
    marks = query_marks(snapshot) if of_passages else ""
    if of_passages and snapshot.passages().any_cut:
        return int(np.count_nonzero(snapshot.live_passages())), Pinned(snapshot.passages().owners), marks
    return snapshot.layout.count, None, marks
