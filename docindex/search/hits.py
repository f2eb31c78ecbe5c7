"""From ranked slots and passages to hits that people can read."""

from collections.abc import Mapping

import msgspec
import numpy as np

from docindex.arrays import NO_INTS, Ints
from docindex.engine.names import ids_and_sources
from docindex.engine.passages import Located, read_passages
from docindex.engine.snapshot import Snapshot
from docindex.results import Hit, Hits, StoredDocument
from docindex.search.accumulate import scores_of
from docindex.search.scoring import WordScorer
from docindex.search.snippets import Snippets
from docindex.search.weighting import weighting_of
from docindex.store.documents import DocumentRow

_ROWS_AT_ONCE = 50


def bare_hits(snapshot: Snapshot, slots: list[int], scores: list[float]) -> Hits:
    return Hits(map(Hit, *ids_and_sources(snapshot, slots), scores))


def best_passages(
    snapshot: Snapshot, slots: Ints, by: WordScorer | Mapping[str, float], preferred: Ints = NO_INTS
) -> list[int]:
    """For each document, its best passage by a scorer of passages or by terms' weights. Preferred ones come first."""
    passages = snapshot.passages()
    best: list[int] = passages.firsts[slots].tolist()
    if not len(cut := np.flatnonzero(passages.counts[slots] > 1)):
        return best
    if not isinstance(by, WordScorer):
        weights, by = by, WordScorer(snapshot, weighting_of("cosine"), {}, of_passages=True)
        by.reweigh(weights)
    for hit in cut.tolist():
        own = passages.of(slots[hit : hit + 1])
        if (is_preferred := np.isin(own, preferred)).any():
            own = own[is_preferred]
        best[hit] = own.item(scores_of(by.lists, own).argmax())
    return best


def detailed_hits(snapshot: Snapshot, passages: list[int], scores: list[float], snippets: Snippets, full: bool) -> Hits:
    batches = (passages[first : first + _ROWS_AT_ONCE] for first in range(0, len(passages), _ROWS_AT_ONCE))
    located = (one for batch in batches for one in read_passages(snapshot, batch))
    return Hits([_detailed_hit(one, score, snippets, full) for one, score in zip(located, scores, strict=True)])


def stored_documents(snapshot: Snapshot, rows: list[DocumentRow], full: bool) -> list[StoredDocument]:
    from docindex.engine.origins import shown_origins  # A query has no use for it.

    decode = msgspec.json.decode
    return [
        StoredDocument(
            row.id, row.source, row.title, row.link, decode(row.fields), row.text if full else None, origin=origin
        )
        for row, origin in zip(rows, shown_origins(snapshot.session, rows), strict=True)
    ]


def _detailed_hit(located: Located, score: float, snippets: Snippets, full: bool) -> Hit:
    row, passage, link = located
    is_first, is_last = not passage.start, passage.end == len(row.text)
    snippet, marks = snippets.of(passage.text, row.title if is_first else None, not is_first, not is_last)
    fields, text = msgspec.json.decode(row.fields), row.text if full else None
    return Hit(row.id, row.source, score, row.title, snippet, link, fields, text, marks, None, passage)
