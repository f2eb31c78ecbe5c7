"""From ranked slots to hits that people can read."""

import msgspec
import numpy as np

from docindex.arrays import locate
from docindex.engine.names import ids_and_sources
from docindex.engine.snapshot import Snapshot
from docindex.engine.term_lists import term_lists
from docindex.results import Contribution, Hit, Hits
from docindex.search.matches import MAX_NEEDLES
from docindex.search.searcher import Search
from docindex.search.snippets import Snippets
from docindex.search.syntax import wanted_phrases
from docindex.store.documents import DocumentRow

_ROWS_AT_ONCE = 50


def bare_hits(snapshot: Snapshot, slots: list[int], scores: list[float]) -> Hits:
    return Hits(map(Hit, *ids_and_sources(snapshot, slots), scores))


def detailed_hits(search: Search, slots: list[int], scores: list[float], full: bool) -> Hits:
    if not slots:
        return Hits()
    snapshot, query = search.snapshot, search.query
    weights = {term: weight for term, weight, _ in search.lists}
    if len(weights) > MAX_NEEDLES and not query.prefixes:  # The query is a whole document: mark its best words.
        weights = dict(sorted(weights.items(), key=lambda pair: -pair[1])[:MAX_NEEDLES])
    snippets = Snippets(snapshot.view.analysis.analyzer, weights, wanted_phrases(query.condition))
    batches = (slots[first : first + _ROWS_AT_ONCE] for first in range(0, len(slots), _ROWS_AT_ONCE))
    rows = (row for batch in batches for row in snapshot.rows(batch, text=True))
    return Hits([detailed_hit(row, score, snippets, full) for row, score in zip(rows, scores, strict=True)])


def detailed_hit(row: DocumentRow, score: float, snippets: Snippets, full: bool) -> Hit:
    snippet, marks = snippets.of(row.text, row.title)
    fields, text = msgspec.json.decode(row.fields), row.text if full else None
    return Hit(row.id, row.source, score, row.title, snippet, row.link, fields, text, marks)


def explanations(search: Search, slots: list[int]) -> list[list[Contribution]]:
    """For each slot, the parts of its score, largest first."""
    terms, wanted = [term for term, _, _ in search.lists], np.array(slots, np.intp)
    lists = term_lists(search.snapshot, terms)
    parts: list[list[Contribution]] = [[] for _ in slots]
    for word, (term, query_weight, impacts) in zip(search.snapshot.words(terms), search.lists, strict=True):
        places, found = locate(impacts.slots, wanted)
        for hit in np.flatnonzero(found).tolist():
            count, weight = lists[term].frequencies.item(places[hit]), impacts.weights.item(places[hit])
            parts[hit].append(
                Contribution(word, count, len(impacts.slots), query_weight, weight, query_weight * weight)
            )
    return [sorted(own, key=lambda part: -part.score) for own in parts]
