"""Scorers: what gives the eligible documents their scores. `WordScorer` sums the weights of a query's terms."""

import math
from collections.abc import Mapping
from typing import Protocol

import numpy as np
from msgspec import Struct

from docindex.analysis.analyzer import STOP_MARK
from docindex.arrays import Ints, Mask, locate
from docindex.engine.snapshot import Snapshot
from docindex.engine.term_lists import keep, term_lists
from docindex.results import Contribution
from docindex.search.accumulate import Impacts, Ranked, WeightedList, best_of, best_of_all
from docindex.search.weighting import Weighting


class Eligible(Struct):
    """The documents that may be hits. With neither attribute, all live ones."""

    mask: Mask | None = None
    candidates: Ints | None = None
    """Ascending slots, if the query requires anything. Then `mask` is None."""


class Scorer(Protocol):
    def best(self, n: int, among: Eligible) -> Ranked:
        """Equal scores go to the lower slot."""

    def explain(self, slots: list[int]) -> list[list[Contribution]]:
        """For each slot, the parts of its score, largest first."""


class WordScorer:
    __slots__ = ("lists", "snapshot", "weighting")

    def __init__(self, snapshot: Snapshot, weighting: Weighting, counts: Mapping[str, int]) -> None:
        """For a query that has each term so many times. Terms that no document has are left out."""
        self.snapshot, self.weighting = snapshot, weighting
        documents, found = snapshot.layout.count, self._impacts(counts)
        weights = [weighting.query_weight(counts[term], frequency, documents) for frequency, term, _ in found]
        length = math.hypot(*weights) if weighting.is_cosine else 1
        self.lists: list[WeightedList] = [
            (term, weight / length, impacts) for weight, (_, term, impacts) in zip(weights, found, strict=True)
        ]

    @property
    def weights(self) -> dict[str, float]:
        """Each term's weight in the query."""
        return {term: weight for term, weight, _ in self.lists}

    def reweigh(self, weights: Mapping[str, float]) -> None:
        """Score by these terms and query weights from now on."""
        self.lists = [(term, weights[term], impacts) for _, term, impacts in self._impacts(weights)]

    def best(self, n: int, among: Eligible) -> Ranked:
        if not (n and self.lists):
            return [], []
        if among.candidates is None:
            return best_of_all(self.lists, self.snapshot.layout.slots, n, among.mask)
        return best_of(self.lists, among.candidates, n)

    def matches(self, among: Eligible) -> Mask:
        """Every eligible slot that has a score."""
        matches = np.zeros(self.snapshot.layout.slots, np.bool_)
        for _, _, impacts in self.lists:
            matches[impacts.slots] = True
        if among.candidates is None:
            return matches if among.mask is None else matches & among.mask
        among_candidates = np.zeros_like(matches)
        among_candidates[among.candidates] = matches[among.candidates]
        return among_candidates

    def explain(self, slots: list[int]) -> list[list[Contribution]]:
        terms, wanted = list(self.weights), np.array(slots, np.intp)
        lists = term_lists(self.snapshot, terms)
        parts: list[list[Contribution]] = [[] for _ in slots]
        for word, (term, query_weight, impacts) in zip(self.snapshot.words(terms), self.lists, strict=True):
            indices, found = locate(impacts.slots, wanted)
            for hit in np.flatnonzero(found).tolist():
                count, weight = lists[term].frequencies.item(indices[hit]), impacts.weights.item(indices[hit])
                parts[hit].append(
                    Contribution(word, count, len(impacts.slots), query_weight, weight, query_weight * weight)
                )
        return [sorted(own, key=lambda part: -part.score) for own in parts]

    def _impacts(self, terms: Mapping[str, object]) -> list[tuple[int, str, Impacts]]:
        """Each term that some document has, with how many do, rarest first.

        Scores are summed in this order, which does not depend on segments, so even their rounding is a fresh index's.
        """
        snapshot, weighting, found = self.snapshot, self.weighting, []
        for term, postings in term_lists(snapshot, terms).items():
            if frequency := len(slots := postings.slots):
                if (impacts := postings.weighted.get(weighting.name)) is None:
                    weights = weighting.document_weights(snapshot, slots, postings.frequencies, term[0] == STOP_MARK)
                    impacts = postings.weighted[weighting.name] = Impacts(slots, weights.astype(np.float32))
                    keep(snapshot, term, postings)
                found.append((frequency, term, impacts))
        found.sort()
        return found
