"""One query against one snapshot: its weights, which documents may match, and the best of them."""

import numpy as np

from docindex.arrays import Ints, Mask
from docindex.engine.snapshot import Snapshot
from docindex.search.accumulate import Ranked, WeightedList, best_of, best_of_all
from docindex.search.conditions import Selection, lists_for, select
from docindex.search.prefixes import expand_prefix
from docindex.search.query import Query
from docindex.search.rankings import Ranking
from docindex.search.weights import weigh


class Search:
    __slots__ = ("candidates", "eligible", "lists", "query", "ranking", "snapshot")

    def __init__(self, snapshot: Snapshot, query: Query, ranking: Ranking, eligible: Mask | None) -> None:
        self.snapshot = snapshot
        self.query = query
        self.ranking = ranking
        self.eligible = eligible
        """Which slots may be hits. None if all may."""
        self.candidates: Ints | None = None
        """The only slots that may be hits, if the query requires anything."""
        if query.condition is not None:
            self._restrict(select(snapshot, query.condition, lists_for(snapshot, query.condition, query.terms)))
        self.lists: list[WeightedList] = []
        if self.candidates is None or len(self.candidates):
            self.lists = weigh(snapshot, ranking, self._term_counts())

    def best(self, n: int) -> Ranked:
        if not (n and self.lists):
            return [], []
        if self.candidates is None:
            return best_of_all(self.lists, self.snapshot.layout.slots, n, self.eligible)
        return best_of(self.lists, self.candidates, n)

    def matches(self) -> Mask:
        """Every slot that is a hit."""
        matches = np.zeros(self.snapshot.layout.slots, np.bool_)
        for _, _, impacts in self.lists:
            matches[impacts.slots] = True
        if self.candidates is None:
            return matches if self.eligible is None else matches & self.eligible
        among_candidates = np.zeros_like(matches)
        among_candidates[self.candidates] = matches[self.candidates]
        return among_candidates

    def _restrict(self, selection: Selection) -> None:
        slots = selection.slots
        if selection.is_complement:
            self.eligible = (self.snapshot.live() if self.eligible is None else self.eligible).copy()
            self.eligible[slots] = False
        else:
            self.candidates = slots if self.eligible is None else slots[self.eligible.take(slots)]

    def _term_counts(self) -> dict[str, int]:
        terms = self.query.terms
        counts = dict.fromkeys(terms, 1)
        if len(counts) < len(terms):
            counts = dict.fromkeys(terms, 0)
            for term in terms:
                counts[term] += 1
        for prefix in dict.fromkeys(self.query.prefixes):
            for term in expand_prefix(self.snapshot, prefix):
                counts[term] = counts.get(term, 0) + 1
        return counts
