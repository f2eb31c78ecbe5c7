"""What a front end needs beside the hits: which fields there are, counts without a query, and matches in a text."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise, starmap
from typing import Unpack

import numpy as np

from docindex.api.base import Area, FilterOptions
from docindex.engine.field_use import FieldUse, field_use
from docindex.engine.names import Name, find_document
from docindex.errors import InputError
from docindex.results import ValueCount
from docindex.search import filters as filtering
from docindex.search.filters import DEFAULT_CLUSTERING, Filters, Names
from docindex.search.matches import Match, Matcher
from docindex.search.rankings import ranking_named
from docindex.search.searcher import Search
from docindex.search.syntax import parse, wanted_phrases

MAX_COUNTED_VALUES = 2_000

Parts = list[tuple[str, bool]]
"""A text in pieces, each with whether it is a match."""


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    values: int | None
    """How many distinct values it has. None if it has, or lately had, more than `MAX_COUNTED_VALUES`."""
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

            def measure(name: str, use: FieldUse) -> Field:
                is_few = use.variety <= MAX_COUNTED_VALUES
                return Field(name, len(filtering.field_values(snapshot, name).values) if is_few else None, use.uses)

            return list(snapshot.remember(Field, lambda: list(starmap(measure, field_use(snapshot).items()))))

    def count(self, *, facets: Names = None, **filters: Unpack[FilterOptions]) -> Counts:
        """How many documents pass the filters, in all and by their value of each field in `facets`."""
        chosen, names = Filters.of(**filters), filtering.as_tuple(facets)
        with self._access.reading() as snapshot:
            passing = filtering.eligible(snapshot, chosen)
            counts = {name: filtering.count_values(snapshot, name, passing, chosen.clustering) for name in names}
            return Counts(int(np.count_nonzero(passing)), counts)

    def highlight(self, query: str, texts: Iterable[str]) -> list[Parts]:
        """Each text in pieces, with whether the query matches the piece."""
        with self._access.reading() as snapshot:
            analyzer = snapshot.view.analysis.analyzer
            search = Search(snapshot, parse(query, analyzer, False), ranking_named("cosine"), None)
        weights = {term: weight for term, weight, _ in search.lists}
        matcher = Matcher(analyzer, weights, wanted_phrases(search.query.condition))
        return [_in_parts(text, matcher.find(text) if weights else []) for text in texts]

    def cluster_of(self, ids: Iterable[Name], clustering: str = DEFAULT_CLUSTERING) -> list[int | None]:
        """The cluster of each named document, or None if it is in none."""
        if isinstance(ids, str | int):
            raise InputError("cluster_of takes a list of ids. Put one in a list of its own.")
        with self._access.reading() as snapshot:
            by_slot = filtering.clusters_by_slot(snapshot, clustering)
            slots, _ = snapshot.slots_of(np.array([find_document(snapshot, name).number for name in ids], np.int64))
            return [cluster if cluster >= 0 else None for cluster in by_slot[slots].tolist()]


def _in_parts(text: str, matches: list[Match]) -> Parts:
    """Matches that overlap, or have only a space between them, become one."""
    cuts = [0]
    for start, end, _ in matches:
        if len(cuts) > 1 and text[cuts[-1] : start] in ("", " "):
            cuts[-1] = max(cuts[-1], end)
        else:
            cuts += start, end
    pieces = (text[start:end] for start, end in pairwise([*cuts, len(text)]))
    return [(piece, place % 2 == 1) for place, piece in enumerate(pieces) if piece]
