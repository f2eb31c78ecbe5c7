"""Adding a stream of batches: while one load is committed, the next are inverted."""

import os
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field

from docindex.analysis.analyzer import Analyzer
from docindex.documents import Batch, Report
from docindex.inversion.invert import invert
from docindex.inversion.segment import NewSegment
from docindex.store import documents, sources
from docindex.writing.access import Access
from docindex.writing.comparing import Change, compare
from docindex.writing.loads import Load, as_one, loads_of
from docindex.writing.transaction import Transaction

_MAX_THREADS = 2
"""Inversion holds the interpreter's lock for a good part of its time, so more threads would only take more memory."""


@dataclass
class Pipeline:
    """Each load is one commit. Documents that are stored already are left as they are, so a rerun finishes the job."""

    access: Access
    report: Report = field(default_factory=Report)
    """Counts what has been committed so far."""
    executor: Executor | None = None
    """Where to invert. By default, in threads."""
    jobs: int | None = None
    """How many loads may be inverted at once."""
    before_commit: Callable[[Transaction, Load], None] | None = None
    after_commit: Callable[[Report], None] | None = None
    _pending: deque[tuple[Load, "Future[NewSegment]"]] = field(default_factory=deque)
    _was_empty: dict[str, bool] = field(default_factory=dict)

    def add(self, batches: Iterable[Batch]) -> Report:
        with self.access.reading() as snapshot:
            analyzer = snapshot.view.analysis.analyzer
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
                    jobs = min(jobs, _MAX_THREADS)
                    executor = ThreadPoolExecutor(jobs)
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
            expect_new = len(load) == 1 and self._was_empty[load[0].source] and not self.report.updated
            replaced = transaction.add(load, new, analyzer, expect_new)
        self.report.updated += replaced
        self.report.added += sum(map(len, load)) - replaced
        if self.after_commit:
            self.after_commit(self.report)

    def _changed(self, load: Load) -> Load:
        """Without the documents that are stored as they are, which need at most their new digest."""
        changed = []
        digests: dict[int, str | None] = {}
        with self.access.reading() as snapshot:
            for batch in load:
                if batch.source not in self._was_empty:
                    source = sources.find_source(snapshot.session, batch.source)
                    is_empty = source is None or not documents.has_documents(snapshot.session, source)
                    self._was_empty[batch.source] = is_empty
                if self._was_empty[batch.source]:
                    changed.append(batch)
                    continue
                changes, stored = compare(snapshot.session, batch)
                same = self._not_pending(batch, [row for row, change in enumerate(changes) if change is Change.NONE])
                olds = ((stored[batch.ids[row]], batch.digests[row]) for row in same)
                digests |= {old.number: digest for old, digest in olds if old.digest != digest}
                self.report.unchanged += len(same)
                changed.append(batch.take(sorted(set(range(len(batch))).difference(same))) if same else batch)
        self._store_digests(digests)
        return [batch for batch in changed if len(batch)]

    def _not_pending(self, batch: Batch, rows: list[int]) -> list[int]:
        """A stored document that an earlier load is about to replace is no guide."""
        if not rows:
            return rows
        pending = (other for load, _ in self._pending for other in load if other.source == batch.source)
        ids = {id_ for other in pending for id_ in other.ids}
        return [row for row in rows if batch.ids[row] not in ids]

    def _store_digests(self, digests: dict[int, str | None]) -> None:
        if digests:
            with self.access.writing() as transaction:
                for number, digest in digests.items():
                    documents.set_digest(transaction.session, number, digest)

    def _cancel(self) -> None:
        while self._pending:
            self._pending.pop()[1].cancel()
