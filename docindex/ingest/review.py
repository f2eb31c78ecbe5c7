"""Which of the documents that an origin gives are to be stored.

A document belongs to the origin that last gave it. An origin takes a document from another only when it says something
new about it, so reading an old file again never undoes what a later one changed.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from typing import IO, NamedTuple

import msgspec
import xxhash

from docindex.analysis.analyzer import Analyzer
from docindex.documents import Batch, Document, Fields, HashedBatch, Origin
from docindex.engine.access import Access
from docindex.engine.loads import loads_of
from docindex.formats.objects import append, empty_batch
from docindex.ingest.changes import Change, change_of, sorted_json, stored_rows, stored_version, version_of
from docindex.ingest.guards import Reuse
from docindex.outline import decode_outline, encode_outline
from docindex.store import origins, sources
from docindex.store.database import Session
from docindex.store.documents import DocumentRow
from docindex.store.origins import OriginChanges, Version

_UNCOMMITTED = 0
"""The number of a document that this run has given and may not have stored yet."""


@dataclass(frozen=True)
class History:
    """How an input compares with the last time that it was read."""

    has_same_bytes: bool = False
    has_new_options: bool = False
    """Then a record's fields may differ though the record does not."""
    only_claims: bool = False
    """It was last read before origins were recorded, and is unchanged. It is read to learn which documents it gave."""
    yields_to: Container[str | None] = ()
    """The unknown origins that cannot be this input, and whose documents are taken to be newer than its own."""
    may_be: Container[str | None] = ()
    """The unknown origins that may be this input. An earlier release may have read the same records in another way."""
    overrules: bool = False
    """Whether a person has confirmed that it replaces the documents of those origins."""
    fields: Fields = field(default_factory=dict)
    """Those that `--field` gives to all its documents."""

    def is_old_news(self, given: Version, last: Version, held: DocumentRow) -> bool:
        """Other fields with the same text are news, unless that text would undo a later edit or redaction."""
        if self.has_same_bytes or given == last:
            return True
        is_same_text = given.text_digest == last.text_digest
        return is_same_text and (self.has_new_options or given.text_digest != stored_version(held).text_digest)


class _Given(NamedTuple):
    """One document of a batch, beside the one that has its id."""

    batch: Batch
    row: int
    origin: Origin | None
    old: DocumentRow
    change: Change

    def version(self) -> Version:
        return version_of(self.batch.titles[self.row], self.batch.texts[self.row], self.batch.fields[self.row])


class Review:
    """Compares what a run gives with what is stored, and with what the run's earlier inputs gave. It writes nothing."""

    def __init__(self, access: Access, changes: OriginChanges, spool: IO[bytes], watched: Container[str]) -> None:
        """`spool` is an empty file. `watched` names the sources whose ids are to be kept in `seen`."""
        self._access, self._changes, self._watched = access, changes, watched
        self._earlier = _Earlier(spool)
        self._updated = defaultdict[str, set[str]](set)
        """By source, the ids of the documents that this run replaces."""
        self._taken: dict[tuple[str, str, str], tuple[Version, DocumentRow]] = {}
        """By source, origin and id: what the origin had given before, and the document that it has now taken back."""
        self._history, self._has_successor = History(), False
        """Of the input that is being read."""
        self._unknown: set[str | None] = set()
        self._origins: dict[str, Origin] = {}
        self._versions: dict[tuple[str, str], Version] = {}
        """For the batch under review: its source's unknown origins, its own as stored, and what those last gave."""
        self.seen = defaultdict[str, set[str]](set)
        self.counts = Counter[Change]()
        """Of the documents that were passed on."""
        self.left_out = 0
        self.superseded = Counter[str]()
        """By source, how many documents were left out though they differ, because the stored ones are newer."""
        self.in_doubt = Counter[str]()
        """The same, where the stored ones may instead be an earlier release's reading of the same records."""
        self.reuse = defaultdict[tuple[str, Origin | None], Reuse](Reuse)
        """By source and origin."""

    def news(self, batches: Iterable[Batch], history: History, has_successor: bool = False) -> Iterator[Batch]:
        """One input's batches, with only what is to be stored. A successor is a later input to the same source."""
        self._history, self._has_successor = history, has_successor
        for load, _ in loads_of(batches):
            while load:
                yield from filter(None, self._review(load.pop(0)))

    def _review(self, batch: Batch) -> tuple[Batch, Batch]:
        """The batch's news, and the documents to put back because a repeated id proved not to be news after all."""
        held, analyzer = self._look_up(batch)
        restored, kept = empty_batch(batch.source), []
        reused = defaultdict[Origin | None, list[tuple[int, DocumentRow]]](list)
        for row, (id_, origin) in enumerate(zip(batch.ids, batch.origins, strict=True)):
            if (old := held.get(id_)) is None:
                if not self._history.only_claims:
                    kept.append(row)
                    self.counts[Change.NEW] += 1
                continue
            given = _Given(batch, row, origin, old, change_of(old, batch, row))
            if origin and (self._undoes_repeat(given, origin, restored) or self._is_old_news(given, origin)):
                continue
            is_pending = old.number == _UNCOMMITTED or id_ in self._updated[batch.source]
            if not (origin and (origin.kind == "file" or (is_pending and old.origin == origin.name))):
                reused[origin].append((row, old))
            if self._accept(given, is_pending):
                kept.append(row)
        for origin, pairs in reused.items():
            self.reuse[batch.source, origin].add(analyzer, batch, pairs)
        for row in kept if self._has_successor else ():
            self._earlier.put(_as_row(batch, row))
        return batch if len(kept) == len(batch) else batch.take(kept), restored

    def _look_up(self, batch: Batch) -> tuple[dict[str, DocumentRow], Analyzer]:
        """The documents that have the batch's ids. It also reads what is known of the origins of both."""
        with self._access.reading() as snapshot:
            session, analyzer = snapshot.session, snapshot.analyzer
            source = sources.find_source(session, batch.source) or 0
            self._unknown = {None, *origins.read_origins(session, source, kinds=["unknown"])}
            if isinstance(batch, HashedBatch) and self._history.fields:
                self._separate_hashed_ids(session, batch)
            held = self._held(session, batch.source, batch.ids)
            pairs = zip(batch.ids, batch.origins, strict=True)
            contested = [id_ for id_, one in pairs if one and id_ in held and held[id_].origin != one.name]
            self._versions = origins.read_versions(session, source, contested) if contested else {}
            names = {one.name for one in batch.origins if one}
            self._origins = origins.read_origins(session, source, names) | origins.BUILT_IN
        if batch.source in self._watched:
            self.seen[batch.source].update(batch.ids)
        return held, analyzer

    def _held(self, session: Session, source: str, ids: list[str]) -> dict[str, DocumentRow]:
        """The documents with these ids as they will be once the run's earlier inputs are stored."""
        return stored_rows(session, source, ids) | self._earlier.get(source, ids)

    def _is_old_news(self, given: _Given, origin: Origin) -> bool:
        """Whether the document belongs to another origin, and this one says nothing new about it."""
        old, history = given.old, self._history
        if old.origin == origin.name or (given.change is Change.NONE and old.origin in self._unknown):
            return False
        if history.overrules and old.origin in history.may_be:
            return False
        unwritten = self._changes.versions.get((old.source, origin.name), {})
        last = unwritten.get(old.id) or self._versions.get((origin.name, old.id))
        if not (last or history.only_claims or old.origin in history.yields_to):
            return False
        version = given.version()
        if last and not history.is_old_news(version, last, old):
            self._taken[old.source, origin.name, old.id] = last, old
            return False
        if version != last:
            self._changes.remember(old.source, origin.name, old.id, version)
        self.left_out += 1
        counts = self.in_doubt if old.origin in history.may_be else self.superseded
        counts[old.source] += given.change is not Change.NONE
        return True

    def _undoes_repeat(self, given: _Given, origin: Origin, restored: Batch) -> bool:
        """An input's last record with an id counts. If that is old news, undo what its earlier one has done."""
        if not self._taken or (key := (given.old.source, origin.name, given.old.id)) not in self._taken:
            return False
        last, old = self._taken[key]
        if not self._history.is_old_news(given.version(), last, old):
            return False
        with self._access.reading() as snapshot:
            known = origins.read_origins(snapshot.session, old.source_id, [old.origin or ""]) | origins.BUILT_IN
        fields, outline = msgspec.json.decode(old.fields), decode_outline(old.outline)
        document = Document(old.id, old.text, old.title, fields, link=old.link, outline=outline)
        append(restored, document, known.get(old.origin or ""))
        self._earlier.put(old._replace(number=_UNCOMMITTED))
        return True

    def _accept(self, given: _Given, is_pending: bool) -> bool:
        """Let the document pass to the origin. Returns whether it has to be stored anew."""
        old, origin = given.old, given.origin
        if origin and old.origin and old.origin != origin.name and old.origin not in self._unknown:
            self._changes.remember(old.source, old.origin, old.id, stored_version(old))
        if is_pending or given.change is not Change.NONE:
            self.counts[given.change] += not is_pending
            self._updated[old.source].add(old.id)
            return True
        self.left_out += 1
        if origin and self._origins.get(origin.name) != origin:
            self._changes.save(old.source, origin)
        if origin and old.origin != origin.name:
            self._changes.claims[old.number] = origin.name
            if self._has_successor:
                self._earlier.put(old._replace(origin=origin.name))
        return False

    def _separate_hashed_ids(self, session: Session, batch: Batch) -> None:
        """Equal records with other values of `--field` are other documents, so the later gets an id of its own."""
        history = self._history
        salt, name = sorted_json(history.fields), batch.origins[0] and batch.origins[0].name
        others = [xxhash.xxh3_128_hexdigest(id_.encode() + salt)[:20] for id_ in batch.ids]
        held = self._held(session, batch.source, batch.ids + others)

        def is_another(old: DocumentRow) -> bool:
            fields, may_be_own = msgspec.json.decode(old.fields), old.origin == name or old.origin in self._unknown
            differing = [key for key, value in history.fields.items() if fields.get(key) != value]
            # A field that is new to an origin's own record, or is given anew for the very same file, only relabels it.
            return any(not may_be_own or (key in fields and not history.has_same_bytes) for key in differing)

        for row, (id_, other, link) in enumerate(zip(batch.ids, others, batch.links, strict=True)):
            if other in held or (id_ in held and is_another(held[id_])):
                batch.ids[row], batch.links[row] = other, link and link.replace(id_, other)


class _Earlier:
    """The documents that a run's earlier inputs gave. Only their ids are kept in memory."""

    _decode = msgspec.msgpack.Decoder(DocumentRow).decode

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._size = file, 0
        self._offsets = defaultdict[str, dict[str, int]](dict)

    def put(self, row: DocumentRow) -> None:
        data = msgspec.msgpack.encode(row)
        self._offsets[row.source][row.id] = self._size
        self._size += self._file.write(len(data).to_bytes(4) + data)

    def get(self, source: str, ids: list[str]) -> dict[str, DocumentRow]:
        offsets, rows = self._offsets[source], {}
        for id_ in filter(offsets.__contains__, ids):
            self._file.seek(offsets[id_])
            rows[id_] = self._decode(self._file.read(int.from_bytes(self._file.read(4))))
        self._file.seek(self._size)
        return rows


def _as_row(batch: Batch, row: int) -> DocumentRow:
    id_, text, title, fields, link, origin, outline = [column[row] for column in batch.columns]
    name, as_json = origin and origin.name, msgspec.json.encode(fields).decode()
    return DocumentRow(
        _UNCOMMITTED, 0, batch.source, id_, name, title, link, as_json, text, outline and encode_outline(outline)
    )
