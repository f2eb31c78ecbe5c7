"""One `add` or `sync`: rehearse, ask if much would be lost, add, and remove last."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain

import numpy as np

from docindex.documents import Batch, Report
from docindex.errors import InputError
from docindex.ingest.folders import FILE_WEIGHT, FolderInput
from docindex.ingest.gone import Stored, gone_from_files, gone_from_folders
from docindex.ingest.inputs import Records
from docindex.ingest.memory import SourceMemory
from docindex.ingest.rehearsal import rehearse
from docindex.ingest.watching import Watch
from docindex.sources.isolation import stop_idle_workers
from docindex.store import documents, sources
from docindex.writing.access import Access
from docindex.writing.guard import SMALL_LOSS, Confirm, guard

Seen = defaultdict[str, set[str]]
"""The ids of the records read into each source."""


@dataclass(frozen=True)
class Manner:
    """How a run is to go, whatever it reads."""

    removes: bool = False
    dry_run: bool = False
    confirm: Confirm = False
    jobs: int | None = None
    executor: Executor | None = None
    progress: Callable[[int, int | None], None] | None = None


@dataclass
class Run:
    access: Access
    manner: Manner
    folders: Sequence[FolderInput]
    records: Sequence[Records]
    stored: Mapping[str, Stored]
    """For the sources from which a sync may remove."""
    memory: SourceMemory

    @property
    def _inputs(self) -> list[FolderInput | Records]:
        return [*self.folders, *self.records]

    def perform(self) -> Report:
        with ExitStack() as stack:
            stack.callback(stop_idle_workers)
            sizes = self._sizes()
            if self.manner.dry_run or self.manner.confirm is True or not sizes:
                return self._apply(stack, None)
            for records in self.records:
                records.keep(stack)
            return self._apply(stack, self._ask(sizes))

    def _sizes(self) -> dict[str, int]:
        """Of the sources that are large enough to be guarded. An export may hold any source."""
        if not (self.records or self.manner.removes or any(folder.record_files for folder in self.folders)):
            return {}
        with self.access.reading() as snapshot:
            counts, names = np.bincount(snapshot.source_ids()[snapshot.live()]), snapshot.source_names()
        sizes = {names[id_]: count for id_, count in enumerate(counts.tolist()) if count > SMALL_LOSS}
        own = {one.job.source for one in self._inputs}
        is_open = any(records.may_be_export() for records in self.records if sizes)
        return {name: size for name, size in sizes.items() if is_open or name in own}

    def _ask(self, sizes: dict[str, int]) -> tuple[Report, Seen] | None:
        """Returns what reading the records gave if none of them has changed, which saves reading them again."""
        report, watch, advance = Report(), Watch(), self._meter()
        seen: Seen = defaultdict(set)
        overwritten = rehearse(self.access, watch.over(self._record_batches(report, advance, seen)), report)
        gone = self._gone(seen, Report())
        for source, size in sizes.items():
            losses = {"overwrite": len(overwritten.get(source, ())), "remove": len(gone.get(source, ()))}
            verb = " or ".join(verb for verb, count in losses.items() if count)
            guard(self.manner.confirm, verb, sum(losses.values()), size, source)
        report.notes += watch.repeats()
        report.sources = watch.sources
        return None if report.added or report.updated or self._moves_records() else (report, seen)

    def _apply(self, stack: ExitStack, rehearsed: tuple[Report, Seen] | None) -> Report:
        manner, watch, advance = self.manner, Watch(), self._meter()
        report, seen = rehearsed or (Report(), defaultdict(set))
        jobs = manner.jobs or _usable_cores()
        extractor = manner.executor or ThreadPoolExecutor(jobs)
        if not manner.executor:
            stack.callback(extractor.shutdown, wait=False, cancel_futures=True)
        parts = [folder.file_batches(report, advance, extractor, jobs) for folder in self.folders]
        parts += [] if rehearsed else [self._record_batches(report, advance, seen)]
        batches = watch.over(filter(None, chain(*parts)))
        if manner.dry_run:
            rehearse(self.access, batches, report)
        elif first := next(batches, None):
            from docindex.writing.pipeline import Pipeline  # With Arrow, which a run that changes nothing can spare.

            pipeline = Pipeline(self.access, report, manner.executor, manner.jobs, self.memory.save_with)
            pipeline.add(chain([first], batches))
        self._refuse_if_nothing_done(report)
        gone = self._gone(seen, report)
        report.removed = sum(map(len, gone.values())) if manner.dry_run else self._finish(gone)
        own = [one.job.source for one in self._inputs if not one.is_export]
        report.sources = list(dict.fromkeys([*filter(None, own), *report.sources, *watch.sources]))
        report.notes += [*watch.repeats(), *(watch.language() if report.added and self._stems_english() else ())]
        return report

    def _record_batches(self, report: Report, advance: Callable[[int], None], seen: Seen) -> Iterator[Batch]:
        parts: list[Iterable[Batch]] = [folder.record_batches(report, advance) for folder in self.folders]
        for part in parts + [records.batches(report, advance) for records in self.records]:
            for batch in part:
                if batch.source in self.stored:
                    seen[batch.source].update(batch.ids)
                yield batch

    def _moves_records(self) -> bool:
        """Whether unchanged records may still need to be marked as another file's."""
        return any(folder.record_files for folder in self.folders) or any(
            records.digest or not records.job.is_home for records in self.records
        )

    def _gone(self, seen: Seen, report: Report) -> dict[str, set[str]]:
        gone = {}
        for source, stored in self.stored.items():
            folders = [folder for folder in self.folders if folder.job.source == source]
            files = [records for records in self.records if records.job.source == source and not records.is_export]
            gone[source] = set(gone_from_folders(folders, stored, seen[source], report) if folders else ())
            gone[source].update(gone_from_files(files, stored, seen[source], report))
        return {source: ids for source, ids in gone.items() if ids}

    def _finish(self, gone: dict[str, set[str]]) -> int:
        """Remember the sources that had nothing to commit, and remove what has gone."""
        for records in self.records:
            records.finish()
        unsaved = self.memory.unsaved([*self.folders, *(one for one in self.records if one.count)])
        if not (gone or unsaved):
            return 0
        numbers = []
        with self.access.writing() as transaction:
            self.memory.save(transaction, unsaved)
            for source, ids in gone.items():
                if (id_ := sources.find_source(transaction.session, source)) is not None:
                    now = documents.digests_of(transaction.session, id_, list(ids))  # A teammate may have updated some.
                    same = [one for one, digest in now.items() if digest == self.stored[source][one]]
                    numbers += documents.numbers_of(transaction.session, id_, same)
            transaction.remove(numbers)
        return len(numbers)

    def _refuse_if_nothing_done(self, report: Report) -> None:
        named = all(records.job.is_named for records in self.records)
        if report.failed and named and not (self.folders or report.added or report.updated or report.unchanged):
            raise nothing_done(report)

    def _stems_english(self) -> bool:
        with self.access.reading() as snapshot:
            analyzer = snapshot.view.analysis.analyzer
        return (analyzer.name, analyzer.language) == ("standard", "english")

    def _meter(self) -> Callable[[int], None]:
        sizes = [FILE_WEIGHT * len(folder.listing.files) for folder in self.folders] + [r.size() for r in self.records]
        total, done, progress = None if None in sizes else sum(filter(None, sizes)), 0, self.manner.progress

        def advance(amount: int) -> None:
            nonlocal done
            done += amount
            if progress:
                progress(done, total)

        return advance


def nothing_done(report: Report) -> InputError:
    first, more = report.failed[0], len(report.failed) - 1
    return InputError(f"Cannot add {first.path}: {first.reason}." + (f" {more:,} more failed." if more else ""))


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
