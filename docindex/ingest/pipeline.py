"""Adding a stream of batches: while one load is committed, the next is inverted."""

import os
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field

from docindex.analysis.analyzer import Analyzer
from docindex.clusters.placement import place_new_documents
from docindex.documents import Batch, Report
from docindex.engine.access import Access
from docindex.engine.loads import Load, as_one, by_source, loads_of, without
from docindex.engine.transaction import Transaction
from docindex.ingest.comparing import Change, compare
from docindex.segments.invert import invert
from docindex.segments.segment import NewSegment
from docindex.store import documents, sources
from docindex.store.database import Session


@dataclass
class Pipeline:
    """Each load is one commit. Documents that are stored already are left as they are, so a rerun finishes the job."""

    access: Access
    report: Report = field(default_factory=Report)
    """Counts what has been committed so far."""
    executor: Executor | None = None
    """Where to invert. By default in one thread: a second would mostly wait for the interpreter's lock."""
    jobs: int | None = None
    """How many loads `executor` may invert at once."""
    before_commit: Callable[[Transaction, Load], None] | None = None
    _pending: deque[tuple[Load, "Future[NewSegment]"]] = field(default_factory=deque)
    _was_empty: dict[str, bool] = field(default_factory=dict)

    def add(self, batches: Iterable[Batch]) -> Report:
        with self.access.reading() as snapshot:
            analyzer = snapshot.analyzer
        jobs = self.jobs or os.cpu_count() or 1
        with ExitStack() as cleanup:
            cleanup.callback(self._cancel)
            executor = self.executor
            for whole_load, is_last in loads_of(batches):
                if not (load := self._changed(whole_load)):
                    continue
                if executor is None and is_last:
                    self._commit(load, invert(as_one(load), analyzer), analyzer)
                    continue
                if executor is None:
                    executor, jobs = ThreadPoolExecutor(1), 1
                    cleanup.callback(executor.shutdown, wait=False)
                self._pending.append((load, executor.submit(invert, as_one(load), analyzer)))
                # One commit at most, since workers would be left idle during a second.
                if len(self._pending) > jobs or self._pending[0][1].done():
                    self._commit_oldest(analyzer)
            while self._pending:
                self._commit_oldest(analyzer)
        return self.report

    def _commit_oldest(self, analyzer: Analyzer) -> None:
        load, inverting = self._pending.popleft()
        self._commit(load, inverting.result(), analyzer)

    def _commit(self, load: Load, new: NewSegment, analyzer: Analyzer) -> None:
        with self.access.writing() as transaction:
            if self.before_commit:
                self.before_commit(transaction, load)
            expect_new = not self.report.updated and all(self._was_empty[batch.source] for batch in load)
            added, replaced = transaction.add(load, new, analyzer, expect_new)
            place_new_documents(transaction.session, added)
        self.report.updated += replaced
        self.report.added += sum(map(len, load)) - replaced

    def _changed(self, load: Load) -> Load:
        """Without the documents that are stored as they are, which need at most their new digest."""
        unchanged: set[int] = set()
        digests: dict[int, str | None] = {}
        with self.access.reading() as snapshot:
            comparable = [part for part in by_source(load) if not self._began_empty(snapshot.session, part[1].source)]
            pending = self._pending_ids() if comparable else {}
            for places, batch in comparable:
                changes, stored = compare(snapshot.session, batch)
                coming = pending.get(batch.source, ())  # A stored document that is about to be replaced is no guide.
                for place, change, id_, digest in zip(places, changes, batch.ids, batch.digests, strict=True):
                    if change is Change.NONE and id_ not in coming:
                        unchanged.add(place)
                        if stored[id_].digest != digest:
                            digests[stored[id_].number] = digest
        self._store_digests(digests)
        self.report.unchanged += len(unchanged)
        return without(load, unchanged)

    def _began_empty(self, session: Session, name: str) -> bool:
        """Whether the source had no documents when this run first came to it."""
        if name not in self._was_empty:
            source = sources.find_source(session, name)
            self._was_empty[name] = source is None or not documents.has_documents(session, source)
        return self._was_empty[name]

    def _pending_ids(self) -> dict[str, set[str]]:
        ids = defaultdict[str, set[str]](set)
        for load, _ in self._pending:
            for batch in load:
                ids[batch.source].update(batch.ids)
        return ids

    def _store_digests(self, digests: dict[int, str | None]) -> None:
        if digests:
            with self.access.writing() as transaction:
                for number, digest in digests.items():
                    documents.set_digest(transaction.session, number, digest)

    def _cancel(self) -> None:
        while self._pending:
            self._pending.pop()[1].cancel()
