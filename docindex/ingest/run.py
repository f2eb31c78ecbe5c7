"""One `add` or `sync`: preview, ask if much would be lost, add, and remove last."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from tempfile import SpooledTemporaryFile

from docindex.documents import Batch, Report
from docindex.engine.access import Access
from docindex.errors import InputError
from docindex.formats.isolation import stop_idle_workers
from docindex.formats.limits import BATCH_BYTES
from docindex.ingest.changes import Change, Preview, set_aside
from docindex.ingest.folders import FILE_WEIGHT, FolderInput
from docindex.ingest.gone import Stored, find_gone, remove_gone
from docindex.ingest.guard import SMALL_LOSS, Confirm, guard
from docindex.ingest.inputs import Records
from docindex.ingest.memory import SourceSaver
from docindex.ingest.notices import KEEP_ALL, Notices
from docindex.results import Progress

_IF_IDS_RESTART = "If these are new records whose ids start again, give --id '' to keep both."


@dataclass(frozen=True)
class RunSettings:
    """How a run is to go, whatever it reads."""

    removes: bool = False
    dry_run: bool = False
    confirm: Confirm = False
    jobs: int | None = None
    executor: Executor | None = None
    progress: Progress | None = None


@dataclass
class Run:
    access: Access
    settings: RunSettings
    folders: Sequence[FolderInput]
    records: Sequence[Records]
    stored: Mapping[str, Stored]
    """For the sources from which a sync may remove."""
    saver: SourceSaver
    _report: Report = field(default_factory=Report)
    _notices: Notices = field(default_factory=Notices)
    _seen: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """The ids of the records read into those sources."""
    _done: int = 0

    def perform(self) -> Report:
        with ExitStack() as stack:
            stack.callback(stop_idle_workers)
            records = self._notices.over(self._record_batches())
            if sizes := self._guarded_sizes():
                records = self._once_confirmed(records, sizes, stack)
            batches = chain(self._notices.over(self._file_batches(stack)), records)
            self._count(batches) if self.settings.dry_run else self._add(batches)
        self._refuse_if_nothing_done()
        self._report.removed = sum(map(len, self._leaving().values())) if self.settings.dry_run else self._finish()
        return self._with_remarks(self._report)

    def _record_batches(self) -> Iterator[Batch]:
        in_folders = [folder.record_batches(self._report, self._advance) for folder in self.folders]
        for batch in chain(*in_folders, *(one.batches(self._report, self._advance) for one in self.records)):
            if batch.source in self.stored:
                self._seen[batch.source].update(batch.ids)
            yield batch

    def _file_batches(self, stack: ExitStack) -> Iterator[Batch]:
        jobs, executor = self.settings.jobs or os.cpu_count() or 1, self.settings.executor
        if executor is None:
            executor = ThreadPoolExecutor(jobs)
            stack.callback(executor.shutdown, wait=False, cancel_futures=True)
        for folder in self.folders:
            yield from folder.file_batches(self._report, self._advance, executor, jobs)

    def _guarded_sizes(self) -> dict[str, int]:
        """Of the sources that may lose much, or lose to another file. An export may hold any source."""
        may_lose = self.records or self.stored or any(folder.record_files for folder in self.folders)
        if self.settings.dry_run or self.settings.confirm is True or not may_lose:
            return {}
        with self.access.reading() as snapshot:
            sizes = {name: size for name, size in snapshot.source_sizes().items() if size}
        sizes = {name: size for name, size in sizes.items() if size > SMALL_LOSS or name in self._shared}
        is_open = any(records.may_be_export() for records in self.records if sizes)
        return {name: size for name, size in sizes.items() if is_open or name in self._own_sources()}

    def _once_confirmed(self, records: Iterator[Batch], sizes: dict[str, int], stack: ExitStack) -> Iterator[Batch]:
        preview = Preview(self.access)
        records = set_aside(preview.needed(records), stack.enter_context(SpooledTemporaryFile(BATCH_BYTES)))  # noqa: SIM115
        self._report.unchanged += preview.left_out
        for source, size in sizes.items():
            losses = {"overwrite": preview.overwritten(source), "remove": len(self._gone.get(source, ()))}
            verb = " or ".join(verb for verb, count in losses.items() if count)
            advice = _IF_IDS_RESTART if losses["overwrite"] and source in self._own_sources() else ""
            guard(self.settings.confirm, verb, sum(losses.values()), size, source, advice)
            if losses["overwrite"] and source in self._shared:
                loss = f'{losses["overwrite"]:,} of the documents in source "{source}" got other text'
                self._report.notes.append(f"{loss}; {KEEP_ALL}")
        return records

    @cached_property
    def _shared(self) -> set[str]:
        """The sources that get records from a file other than their own."""
        return {one.job.source for one in self.records if one.job.place and not one.job.is_own_place}

    def _count(self, batches: Iterator[Batch]) -> None:
        preview = Preview(self.access)
        for _ in preview.needed(batches):
            pass
        self._report.added += preview.counts[Change.NEW]
        self._report.updated += preview.counts[Change.TEXT] + preview.counts[Change.DETAILS]
        self._report.unchanged += preview.counts[Change.NONE]

    def _add(self, batches: Iterator[Batch]) -> None:
        if first := next(filter(None, batches), None):
            from docindex.ingest.pipeline import Pipeline  # With Arrow, which a run that changes nothing can spare.

            pipeline = Pipeline(self.access, self._report, self.settings.executor, self.settings.jobs)
            for inverted in pipeline.inverted(chain([first], batches)):
                with self.access.writing() as transaction:
                    self.saver.save_with(transaction, inverted[0])
                    pipeline.store(transaction, inverted)
                del inverted  # The next load is read while this name would still hold the last.

    @cached_property
    def _gone(self) -> dict[str, set[str]]:
        """Known once all records are read."""
        return find_gone(self.folders, self.records, self.stored, self._seen, self._report)

    def _leaving(self) -> dict[str, set[str]]:
        """Those, and the tables whose rows have taken their place."""
        leaving = dict(self._gone)
        for folder in self.folders:
            if tables := folder.replaced_tables():
                leaving[folder.job.source] = leaving.get(folder.job.source, set()) | tables
        return leaving

    def _finish(self) -> int:
        """Store what the sources are yet to remember, and remove what has gone."""
        gone = self._leaving()
        for records in self.records:
            records.finish()
        unsaved = self.saver.unsaved([*self.folders, *(one for one in self.records if one.count)])
        if not (gone or unsaved):
            return 0
        with self.access.writing() as transaction:
            self.saver.save(transaction, unsaved)
            return remove_gone(
                transaction, gone, {one.job.source: one.stored for one in self.folders} | dict(self.stored)
            )

    def _refuse_if_nothing_done(self) -> None:
        report, named = self._report, all(records.job.is_named for records in self.records)
        if report.failed and named and not (self.folders or report.added or report.updated or report.unchanged):
            raise nothing_done(report)

    def _with_remarks(self, report: Report) -> Report:
        report.sources = list(dict.fromkeys([*self._own_sources(), *self._notices.sources]))
        report.notes += self._notices.repeats(self._shared)
        if report.added:
            with self.access.reading() as snapshot:
                report.notes += self._notices.language(snapshot.analyzer)
        return report

    def _own_sources(self) -> list[str]:
        inputs: list[FolderInput | Records] = [*self.folders, *self.records]
        return [one.job.source for one in inputs if one.job.source and not one.is_export]

    @cached_property
    def _total(self) -> int | None:
        sizes = [FILE_WEIGHT * len(folder.listing.files) for folder in self.folders] + [r.size() for r in self.records]
        return None if None in sizes else sum(filter(None, sizes))

    def _advance(self, amount: int) -> None:
        if self.settings.progress:
            self._done += amount
            self.settings.progress(self._done, self._total)


def nothing_done(report: Report) -> InputError:
    first, more = report.failed[0], len(report.failed) - 1
    return InputError(f"Cannot add {first.path}: {first.reason}." + (f" {more:,} more failed." if more else ""))
