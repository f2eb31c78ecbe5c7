"""Turning batches into loads that are ready to commit. While the caller commits one load, the next is inverted."""

import os
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, groupby

from docindex.analysis.analyzer import Analyzer
from docindex.clusters.assignment import assign_new_documents
from docindex.documents import PROGRAM, Batch, Document, Origin, Report
from docindex.engine.access import Access
from docindex.engine.loads import Load, as_one, by_source, has_huge_document, loads_of, without
from docindex.engine.settings import verify_analyzer
from docindex.engine.transaction import Transaction
from docindex.formats.objects import batches_of
from docindex.ingest.changes import Change, change_of, stored_rows, stored_version
from docindex.search.request import check_jobs
from docindex.segments.invert import Inverter, invert
from docindex.segments.segment import NewSegment
from docindex.store import documents, sources
from docindex.store.database import Session
from docindex.store.documents import DocumentRow
from docindex.store.origins import OriginChanges
from docindex.workers import ordered_map

Inverted = tuple[Load, Callable[[], NewSegment], Analyzer]
"""A load, a function that waits for its segment, and the analyser that makes it."""


@dataclass
class Pipeline:
    """Each load is one commit. Documents that are stored already are left as they are, so a rerun finishes the job."""

    access: Access
    report: Report = field(default_factory=Report)
    executor: Executor | None = None
    """Where to invert. By default in two threads of this process."""
    jobs: int | None = None
    """How many loads `executor` may invert at once."""
    changes: OriginChanges = field(default_factory=OriginChanges)
    """Each commit takes these along. The caller writes those that are left after the last."""
    _pending: deque[Load] = field(default_factory=deque)
    """The loads that are being inverted, oldest first."""
    _was_empty: dict[str, bool] = field(default_factory=dict)
    _series: set[int] = field(default_factory=set)
    """The tokens of the segments that have been stored."""

    def inverted(self, batches: Iterable[Batch]) -> Iterator[Inverted]:
        """The loads in order. The caller must `store` and commit each before it asks for the next."""
        with self.access.reading() as snapshot:
            analyzer = snapshot.analyzer
        loads = ((load, is_last) for whole, is_last in loads_of(batches) if (load := self._changed(whole)))
        first, is_only = next(loads, ([], True))
        if first and is_only and self.executor is None:
            yield first, _ready(invert(as_one(first), analyzer)), analyzer
        elif first:
            in_order = chain(iter([first]), (load for load, _ in loads))
            del first  # It is large, and must not outlive its commit.
            if self.executor:
                yield from self._inverted_by(self.executor, in_order, analyzer)
            else:
                yield from self._inverted_here(in_order, analyzer)

    def store(self, transaction: Transaction, inverted: Inverted) -> None:
        load = inverted[0]
        expect_new = not self.report.updated and all(self._was_empty[batch.source] for batch in load)
        added, replaced = transaction.add(*inverted, expect_new, self._series)
        assign_new_documents(transaction.session, added, replaced.placements)
        for batch in load:
            for origin, _ in groupby(batch.origins):
                self.changes.save(batch.source, origin)
        self.changes.write(transaction.session)
        self.report.updated += len(replaced.numbers)
        self.report.added += sum(map(len, load)) - len(replaced.numbers)

    def _inverted_here(self, loads: Iterator[Load], analyzer: Analyzer) -> Iterator[Inverted]:
        """One thread drafts segments and another finishes them. A load is given out once the next has been read."""
        inverter, drafting, finishing = Inverter(analyzer), ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        segments: deque[Future[NewSegment]] = deque()

        def start(batch: Batch) -> None:
            draft = drafting.submit(inverter.draft, batch)
            segments.append(finishing.submit(lambda: draft.result().finish()))

        def oldest() -> Inverted:
            load, segment = self._pending.popleft(), segments.popleft()
            if has_huge_document(load):  # Other writers should not have to wait for so long.
                segment.result()
            return load, segment.result, analyzer

        try:
            for _ in map(start, map(self._task, loads)):
                if len(segments) > 1:
                    yield oldest()
            yield oldest()
        finally:
            for executor in drafting, finishing:
                executor.shutdown(wait=False, cancel_futures=True)

    def _inverted_by(self, executor: Executor, loads: Iterator[Load], analyzer: Analyzer) -> Iterator[Inverted]:
        """A worker may be slow or lost, so a load is given out only when its segment is here."""
        work, verify = partial(invert, analyzer=analyzer), partial(verify_analyzer, analyzer, analyzer.fingerprint)
        ahead = self.jobs or os.cpu_count() or 1
        for _, segment in ordered_map(executor, work, map(self._task, loads), ahead, verify=verify):
            yield self._pending.popleft(), _ready(segment), analyzer
            del _, segment

    def _task(self, load: Load) -> Batch:
        self._pending.append(load)
        return as_one(load)

    def _changed(self, load: Load) -> Load:
        """The load without the documents that are stored as they are, which need at most their new origin."""
        unchanged: set[int] = set()
        with self.access.reading() as snapshot:
            comparable = [part for part in by_source(load) if not self._began_empty(snapshot.session, part[1].source)]
            pending = self._pending_ids() if comparable else {}
            for ordinals, batch in comparable:
                stored = stored_rows(snapshot.session, batch.source, batch.ids)
                coming = pending.get(batch.source, ())  # A stored document that is about to be replaced is no guide.
                for row, id_ in enumerate(batch.ids if stored else ()):
                    if old := stored.get(id_):
                        is_same = id_ not in coming and change_of(old, batch, row) is Change.NONE
                        self._hand_over(old, batch.origins[row], is_same)
                        if is_same:
                            unchanged.add(ordinals[row])
        self.report.unchanged += len(unchanged)
        return without(load, unchanged)

    def _hand_over(self, old: DocumentRow, origin: Origin | None, is_same: bool) -> None:
        if origin is None or origin.name == old.origin:
            return
        if origin == PROGRAM and old.origin:  # For other origins, the review has remembered the old version.
            self.changes.remember(old.source, old.origin, old.id, stored_version(old))
        if is_same:
            self.changes.save(old.source, origin)
            self.changes.claims[old.number] = origin.name

    def _began_empty(self, session: Session, name: str) -> bool:
        """Whether the source had no documents when this run first came to it."""
        if name not in self._was_empty:
            source = sources.find_source(session, name)
            self._was_empty[name] = source is None or not documents.has_documents(session, source)
        return self._was_empty[name]

    def _pending_ids(self) -> dict[str, set[str]]:
        ids = defaultdict[str, set[str]](set)
        for batch in chain.from_iterable(self._pending):
            ids[batch.source].update(batch.ids)
        return ids


def add_documents(access: Access, documents: Iterable[Document], jobs: int | None, executor: Executor | None) -> Report:
    """A program's own documents need no review: they always replace the stored ones."""
    pipeline = Pipeline(access, executor=executor, jobs=check_jobs(jobs))
    for inverted in pipeline.inverted(map(_from_program, batches_of(documents))):
        with access.writing() as transaction:
            pipeline.store(transaction, inverted)
        del inverted  # The next load is read while this name would still hold the last.
    if pipeline.changes:
        with access.writing() as transaction:
            pipeline.changes.write(transaction.session)
    return pipeline.report


def _ready(segment: NewSegment) -> Callable[[], NewSegment]:
    return lambda: segment


def _from_program(batch: Batch) -> Batch:
    batch.origins = [PROGRAM] * len(batch)
    return batch
