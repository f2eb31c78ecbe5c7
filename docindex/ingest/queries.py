"""A query as an input of records, and which of an index's queries `sync` runs again."""

import pickle
import socket
from collections import Counter
from collections.abc import Iterator, Mapping
from tempfile import SpooledTemporaryFile
from typing import IO

import xxhash

from docindex.documents import QUERY, Batch, Origin, Report
from docindex.errors import InputError, NotFoundError
from docindex.formats.limits import BATCH_BYTES
from docindex.formats.options import Options
from docindex.formats.problems import Log
from docindex.formats.records.mapping import to_batches
from docindex.formats.records.sql import query_rows
from docindex.formats.values import clean_text, escape
from docindex.ingest.changes import sorted_json
from docindex.ingest.extraction import EXTRACTOR_VERSION
from docindex.ingest.holdings import Holdings
from docindex.ingest.inputs import Advance, RecordInput
from docindex.ingest.own_queries import own_query
from docindex.ingest.places import OptionValues, Place
from docindex.ingest.planning import Job
from docindex.store.database import Session
from docindex.store.foreign import Fetched, ForeignDatabase, fetch, foreign_database
from docindex.store.origins import read_origins
from docindex.store.sources import StoredSource


class Query:
    """A SELECT, with the database to run it on."""

    def __init__(self, sql: str, database: ForeignDatabase) -> None:
        if not isinstance(sql, str) or not sql.strip() or clean_text(sql) != sql:
            raise InputError('--sql takes the text of one query, such as "SELECT id, title, body FROM tickets".')
        self.sql, self.database = sql.strip(), database

    def job(self, source: str, options: OptionValues) -> Job:
        place = Place(socket.gethostname() if self.database.is_file else "", self.database.name, query=self.sql)
        return Job(source, place, options, f"the query on {self.database.name}", source_was_given=True)

    def is_that_of(self, source: StoredSource | None) -> bool:
        place = source.place or {} if source else {}
        return (place.get("query"), place.get("path")) == (self.sql, escape(self.database.name))


class QueryInput(RecordInput):
    """The rows of a query as they come."""

    def __init__(self, job: Job, query: Query) -> None:
        super().__init__(job, QUERY)
        self.query = query

    def _read(self, options: Options, log: Log, advance: Advance) -> Iterator[Batch]:
        rows = query_rows(self._fetched(advance), json_is_text=self.query.database.is_file)
        return to_batches(rows, self.job.source, options, log)

    def _fetched(self, advance: Advance) -> Iterator[Fetched]:
        return fetch(self.query.database, self.query.sql)


class _UnchangedError(Exception):
    """The query gives just what the last `sync` stored."""


class SourceQuery(QueryInput):
    """A query that feeds a source. Its origin has a hash of its rows as `digest`, and of itself as `options_digest`."""

    def __init__(self, job: Job, query: Query, session: Session, source: StoredSource | None, removes: bool) -> None:
        super().__init__(job, query)
        self._stored = read_origins(session, source.id, [QUERY.name]).get(QUERY.name) if source else None
        self.holdings = {source.name: Holdings.read(session, source.id)} if source and removes else {}
        self._own_digest = xxhash.xxh3_64_hexdigest(sorted_json([query.sql, escape(query.database.name)]))
        # Without a digest of the rows, so that a run which is cut short is repeated.
        self.origin = (self._stored or QUERY._replace(options_digest=self._own_digest))._replace(digest=None)
        self.stands_in_for = "another query" if self.origin.options_digest != self._own_digest else None
        self.unknown_origins, self._removes, self._digest = [None], removes, ""
        self.has_no_rows = False

    def batches(self, report: Report, advance: Advance) -> Iterator[Batch]:
        try:
            yield from super().batches(report, advance)
        except _UnchangedError:
            self.is_whole, self.job.is_named = True, False  # Only a named input removes anything.
            report.unchanged += self.count

    def finish(self) -> Origin | None:
        """The digests are stored only if the source then has no row that the query lacks."""
        finished = QUERY._replace(digest=self._digest, options_digest=self._own_digest)
        return finished if self.is_whole and self.job.is_named and (self._removes or not self._stored) else None

    def _fetched(self, advance: Advance) -> Iterator[Fetched]:
        """All rows go to a temporary file first, so that the database's transaction does not last while indexing."""
        with SpooledTemporaryFile(BATCH_BYTES) as spool:
            sizes, count = self._spool(super()._fetched(advance), spool)
            self.has_no_rows = not count
            if self._stored and self._stored.digest == self._digest and self._holds(count):
                self.count = count
                raise _UnchangedError
            spool.seek(0)
            for size in sizes:
                yield pickle.loads(spool.read(size))
                advance(size)

    def _spool(self, parts: Iterator[Fetched], spool: IO[bytes]) -> tuple[list[int], int]:
        """Returns the size of each part in the file, and the number of rows."""
        sizes, count = [], 0
        digest = xxhash.xxh3_128(sorted_json([EXTRACTOR_VERSION, self._own_digest, self.job.options]))
        for part in parts:
            digest.update(data := pickle.dumps(part, pickle.HIGHEST_PROTOCOL))
            sizes.append(spool.write(data))
            count += len(part.rows)
        self._digest = digest.hexdigest()
        return sizes, count

    def _holds(self, count: int) -> bool:
        """Whether the source still has that many documents from the query, and none that `sync` would ask about."""
        held = Counter(self.holdings[self.job.source].origin_names.values()) if self.holdings else Counter()
        return held[QUERY.name] == count and not held[None]


def query_of_user(session: Session, source: StoredSource | None) -> Query | None:
    """The source's query, if this user added it. What runs is the user's own record of it, never the index's."""
    own = own_query(session.database, source.name) if source and "query" in (source.place or {}) else None
    query = own and Query(own.sql, foreign_database(own.address, session.database))
    return query if query and query.is_that_of(source) else None


def queries_to_sync(
    session: Session, known: Mapping[str, StoredSource], named: str | None, given: OptionValues
) -> tuple[list[SourceQuery], list[str]]:
    """The queries of all sources or of the named one, and a note on each that is not this user's."""
    inputs, notes = [], []
    for name, source in known.items():
        if named not in (None, name) or "query" not in (source.place or {}):
            continue
        if query := query_of_user(session, source):
            job = query.job(name, source.options | given)
            job.place = Place.from_json(source.place or {})
            inputs.append(SourceQuery(job, query, session, source, removes=True))
            continue
        notes.append(
            f'Source "{name}" was left alone, because its query was not added to this index by this user on this '
            f'machine; to run one, give --sql, --from and --source "{name}"'
        )
        if named:
            raise NotFoundError(f"{notes[0]}.")
    return inputs, notes
