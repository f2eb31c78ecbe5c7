"""From ranked slots to hits that people can read."""

import msgspec

from docindex.engine.names import ids_and_sources
from docindex.engine.snapshot import Snapshot
from docindex.results import Hit, Hits, StoredDocument
from docindex.search.highlighting import MAX_NEEDLES
from docindex.search.query import Query
from docindex.search.snippets import Snippets
from docindex.search.syntax import wanted_phrases
from docindex.store.documents import DocumentRow

_ROWS_AT_ONCE = 50


def bare_hits(snapshot: Snapshot, slots: list[int], scores: list[float]) -> Hits:
    return Hits(map(Hit, *ids_and_sources(snapshot, slots), scores))


def detailed_hits(
    snapshot: Snapshot, query: Query, weights: dict[str, float], slots: list[int], scores: list[float], full: bool
) -> Hits:
    """`weights` are those of the query's terms, which the snippets mark."""
    if not slots:
        return Hits()
    if len(weights) > MAX_NEEDLES and not query.prefixes:  # The query is a whole document: mark its best words.
        weights = dict(sorted(weights.items(), key=lambda pair: -pair[1])[:MAX_NEEDLES])
    snippets = Snippets(snapshot.analyzer, weights, wanted_phrases(query.condition))
    batches = (slots[first : first + _ROWS_AT_ONCE] for first in range(0, len(slots), _ROWS_AT_ONCE))
    rows = (row for batch in batches for row in snapshot.rows(batch, text=True))
    return Hits([detailed_hit(row, score, snippets, full) for row, score in zip(rows, scores, strict=True)])


def detailed_hit(row: DocumentRow, score: float, snippets: Snippets, full: bool) -> Hit:
    snippet, marks = snippets.of(row.text, row.title)
    fields, text = msgspec.json.decode(row.fields), row.text if full else None
    return Hit(row.id, row.source, score, row.title, snippet, row.link, fields, text, marks)


def stored_documents(snapshot: Snapshot, rows: list[DocumentRow], full: bool) -> list[StoredDocument]:
    from docindex.engine.origins import shown_origins  # A query has no use for it.

    decode = msgspec.json.decode
    return [
        StoredDocument(
            row.id, row.source, row.title, row.link, decode(row.fields), row.text if full else None, origin=origin
        )
        for row, origin in zip(rows, shown_origins(snapshot.session, rows), strict=True)
    ]
