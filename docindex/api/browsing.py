"""Looking inside an index."""

import builtins
from typing import Unpack

import msgspec
import numpy as np

from docindex.api.base import Area, FilterOptions, check_count
from docindex.engine.clusterings import clusterings_of
from docindex.engine.names import Name, find_document
from docindex.results import Source, Stats, StoredDocument, Term
from docindex.search.filters import Filters, eligible, field_names
from docindex.search.vocabulary import count_terms, document_frequencies
from docindex.store import documents, sources
from docindex.store.documents import DocumentRow


class Browsing(Area):
    def __len__(self) -> int:
        with self._access.reading() as snapshot:
            return snapshot.layout.count

    def __bool__(self) -> bool:
        return True

    def show(self, id: Name) -> StoredDocument:
        """The document with that id, that path ending in `source/id`, or that pair of source and id."""
        with self._access.reading() as snapshot:
            number = find_document(snapshot, id).number
            return _stored(documents.by_number(snapshot.session, [number], text=True)[number], full=True)

    def list(
        self, n: int | None = None, *, offset: int = 0, full: bool = False, **filters: Unpack[FilterOptions]
    ) -> builtins.list[StoredDocument]:
        """The documents that pass the filters, in the order they were added. `full` adds their text."""
        with self._access.reading() as snapshot:
            slots = np.flatnonzero(eligible(snapshot, Filters.of(**filters)))[check_count("offset", offset) :]
            slots = slots if n is None else slots[: check_count("n", n)]
            return [_stored(row, full) for rows in snapshot.row_batches(slots, text=full) for row in rows]

    def sources(self) -> builtins.list[Source]:
        """Each source with its number of documents, its place and the options it remembers."""
        with self._access.reading() as snapshot:
            stored = sources.read_sources(snapshot.session).values()
            counts = np.bincount(snapshot.source_ids()[snapshot.live()]).tolist()
            count_of = dict(enumerate(counts))
            return [Source(source.name, count_of.get(source.id, 0), source.place, source.options) for source in stored]

    def terms(self, n: int | None = None, *, prefix: str = "") -> builtins.list[Term]:
        """The terms that documents have, but for stop words, commonest first; or those that `prefix*` stands for."""
        with self._access.reading() as snapshot:
            stems, frequencies = document_frequencies(snapshot, prefix)
            order = np.argsort(-frequencies, kind="stable")[: None if n is None else check_count("n", n)]
            chosen = [stems[place] for place in order.tolist()]
            return [*map(Term, snapshot.words(chosen), chosen, frequencies[order].tolist())]

    def stats(self) -> Stats:
        """What the index holds, how large it is, and its settings."""
        with self._access.reading() as snapshot:
            layout, settings = snapshot.layout, snapshot.view.analysis.settings
            return Stats(
                documents=layout.count,
                terms=snapshot.remember("term count", lambda: count_terms(snapshot)),
                sources=len(snapshot.source_names()),
                clusterings=len(clusterings_of(snapshot)),
                segments=len(layout.segments),
                removed=layout.slots - layout.count,
                bytes=snapshot.session.bytes_used(),
                analyzer=settings.analyzer,
                language=settings.language,
                fields=[*field_names(snapshot)],
            )


def _stored(row: DocumentRow, full: bool) -> StoredDocument:
    fields = msgspec.json.decode(row.fields)
    return StoredDocument(row.id, row.source, row.title, row.link, fields, row.text if full else None)
