"""What a front end needs beside the hits: which fields there are, counts without a query, and matches in a text."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Unpack

import numpy as np

from docindex.api.base import Area, FilterOptions
from docindex.reading.names import Name, find_document
from docindex.results import ValueCount
from docindex.search import filters as filtering
from docindex.search.filters import DEFAULT_CLUSTERING, Filters, Names
from docindex.search.matches import Matcher
from docindex.search.rankings import ranking_named
from docindex.search.searcher import Search
from docindex.search.syntax import parse, wanted_phrases


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    values: int
    """How many distinct values it has."""
    uses: int
    """How often documents have one of them."""


@dataclass(frozen=True, slots=True)
class Counts:
    total: int
    facets: dict[str, list[ValueCount]]


class Exploring(Area):
    def fields(self) -> list[Field]:
        """The fields that some document has, named in lower case."""
        with self._access.reading() as snapshot:

            def measure(name: str) -> Field:
                values, postings = filtering.field_values(snapshot, name)
                return Field(name, len(values), len(postings.documents))

            return list(snapshot.remember(Field, lambda: list(map(measure, filtering.field_names(snapshot)))))

    def count(self, *, facets: Names = None, **filters: Unpack[FilterOptions]) -> Counts:
        """How many documents pass the filters, in all and by their value of each field in `facets`."""
        chosen, names = Filters.of(**filters), filtering.as_tuple(facets)
        with self._access.reading() as snapshot:
            passing = filtering.eligible(snapshot, chosen)
            counts = {name: filtering.count_values(snapshot, name, passing, chosen.clustering) for name in names}
            return Counts(int(np.count_nonzero(passing)), counts)

    def highlight(self, query: str, text: str) -> list[tuple[str, bool]]:
        """The text in pieces, each with whether the query matches it."""
        with self._access.reading() as snapshot:
            analyzer = snapshot.view.analysis.analyzer
            search = Search(snapshot, parse(query, analyzer, False), ranking_named("cosine"), None)
        weights = {term: weight for term, weight, _ in search.lists}
        parts: list[tuple[str, bool]] = []
        done = 0
        for start, end, _ in Matcher(analyzer, weights, wanted_phrases(search.query.condition)).find(text):
            if end > done:
                if parts and start <= done:
                    parts[-1] = parts[-1][0] + text[done:end], True
                else:
                    parts += [(text[done:start], False), (text[start:end], True)]
                done = end
        return [part for part in [*parts, (text[done:], False)] if part[0]]

    def cluster_of(self, ids: Iterable[Name], clustering: str = DEFAULT_CLUSTERING) -> list[int | None]:
        """The cluster of each named document, or None if it is in none."""
        with self._access.reading() as snapshot:
            by_slot = filtering.clusters_by_slot(snapshot, clustering)
            slots, _ = snapshot.slots_of(np.array([find_document(snapshot, name).number for name in ids], np.int64))
            return [cluster if cluster >= 0 else None for cluster in by_slot[slots].tolist()]
