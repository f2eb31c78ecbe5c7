"""One `add` or `sync`: review what is given, ask if much would be lost, add, and remove last."""

import os
import pickle
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from tempfile import SpooledTemporaryFile
from typing import IO

from docindex.documents import Batch, Origin, Report
from docindex.engine.access import Access
from docindex.engine.transaction import Transaction
from docindex.errors import InputError
from docindex.formats.isolation import stop_idle_workers
from docindex.formats.limits import BATCH_BYTES
from docindex.ingest.changes import Change
from docindex.ingest.extraction import FILE_WEIGHT
from docindex.ingest.folders import FolderInput
from docindex.ingest.gone import Gone, emptied_containers, empty_folders, find_gone
from docindex.ingest.guards import FEW, Confirm, is_most, loss, require
from docindex.ingest.holdings import Holdings
from docindex.ingest.inputs import RecordInput
from docindex.ingest.notices import KEEP_ALL, Notices
from docindex.ingest.planning import SourceSaver
from docindex.ingest.removing import remove_if_still_held
from docindex.ingest.review import History, Review
from docindex.phrasing import plural
from docindex.results import Progress
from docindex.store.origins import OriginChanges, update_files

_IN_FOLDER = History(has_new_options=True)
"""A folder's files are reviewed as if their options were new, since the earlier ones are not recorded."""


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
    records: Sequence[RecordInput]
    holdings: Mapping[str, Holdings]
    """Of the sources from which a sync may remove."""
    saver: SourceSaver
    _report: Report = field(default_factory=Report)
    _notices: Notices = field(default_factory=Notices)
    _changes: OriginChanges = field(default_factory=OriginChanges)
    _stack: ExitStack = field(default_factory=ExitStack)
    _done: int = 0

    def perform(self) -> Report:
        with self.access.reading() as snapshot:
            self._sizes = Counter(snapshot.source_sizes())
        with self._stack:
            self._stack.callback(stop_idle_workers)
            self._review = Review(self.access, self._changes, self._temporary_file(), self.holdings)
            records = self._record_batches()
            if self._may_ask():
                records = _set_aside(records, self._temporary_file())
                self._ask()
            batches = chain(self._file_batches(), records)
            self._count(batches) if self.settings.dry_run else self._add(batches)
        self._report.unchanged += self._review.left_out
        self._refuse_if_nothing_done()
        leaving = self._leaving()
        self._report.removed = sum(map(len, leaving.values())) if self.settings.dry_run else self._finish(leaving)
        return self._with_notes(self._report)

    # Reading

    def _record_batches(self) -> Iterator[Batch]:
        for folder in self.folders:
            yield from self._reviewed(folder.job.source, folder.record_batches(self._report, self._advance), _IN_FOLDER)
        to_come = Counter(one.job.source for one in self.records)
        for one in self.records:
            to_come[source := one.job.source] -= 1
            batches = one.batches(self._report, self._advance)
            overrules = self.settings.removes and self.settings.confirm is True and one.job.is_named
            history = replace(one.history, overrules=overrules)
            yield from self._reviewed(None if one in self._exports else source, batches, history, to_come[source] > 0)

    def _file_batches(self) -> Iterator[Batch]:
        jobs, executor = self.settings.jobs or os.cpu_count() or 1, self.settings.executor
        if executor is None:
            executor = ThreadPoolExecutor(jobs)
            self._stack.callback(executor.shutdown, wait=False, cancel_futures=True)
        for folder in self.folders:
            batches = folder.file_batches(self._report, self._advance, executor, jobs)
            yield from self._reviewed(folder.job.source, batches, _IN_FOLDER)
        if not (self.settings.dry_run or self.settings.confirm is True):
            for question in self._about_lost_text():
                require(self.settings.confirm, question, "no document was removed or emptied")
        for folder in self.folders:
            yield from self._reviewed(folder.job.source, folder.emptied(), _IN_FOLDER)

    def _reviewed(
        self, source: str | None, batches: Iterable[Batch], history: History, has_successor: bool = False
    ) -> Iterator[Batch]:
        """An input's batches after review. `source` is None if they may be for any source."""
        batches = self._notices.over(batches)
        is_all_new = source is not None and not self._sizes[source] and source not in self._with_several_inputs
        if is_all_new and not (self.settings.dry_run or history.only_claims):
            return batches
        return self._review.news(batches, history, has_successor)

    @cached_property
    def _exports(self) -> list[RecordInput]:
        """The inputs that may be exports, and so may change documents in any source."""
        return [one for one in self.records if self._sizes.total() and one.may_be_export()]

    @cached_property
    def _with_several_inputs(self) -> set[str]:
        return {source for source, count in Counter(one.job.source for one in self.records).items() if count > 1}

    def _temporary_file(self) -> IO[bytes]:
        return self._stack.enter_context(SpooledTemporaryFile(BATCH_BYTES))

    def _advance(self, amount: int) -> None:
        if self.settings.progress:
            self._done += amount
            self.settings.progress(self._done, self._total)

    @cached_property
    def _total(self) -> int | None:
        sizes = [FILE_WEIGHT * len(folder.listing.files) for folder in self.folders] + [r.size() for r in self.records]
        return None if None in sizes else sum(filter(None, sizes))

    # Asking

    def _may_ask(self) -> bool:
        """Whether all records must be read before any is stored, because they may need confirmation."""
        if self.settings.dry_run or self.settings.confirm is True:
            return False
        targets = [one.job.source for one in self.records] + [f.job.source for f in self.folders if f.record_files]
        may_overwrite = any(self._sizes[source] >= FEW for source in (self._sizes if self._exports else targets))
        return may_overwrite or bool(self._with_several_inputs) or any(map(self._sizes.get, self.holdings))

    def _ask(self) -> None:
        for question in [*self._about_overwriting(), *self._about_removing()]:
            require(self.settings.confirm, question)
        for source, gone in self._gone.items():
            if gone.unknown and callable(self.settings.confirm):
                what = f'{plural(len(gone.unknown), "document")} of unknown origin in source "{source}"'
                if self.settings.confirm(f"The files that you named do not give {what}. Remove them too?"):
                    gone.ids, gone.unknown = gone.ids | gone.unknown, set()

    def _about_overwriting(self) -> Iterator[str]:
        for (source, origin), reuse in self._review.reuse.items():
            question = loss("overwrite", reuse.overwritten, max(self._sizes[source], reuse.reused), source)
            if origin and reuse.is_collision:
                yield (
                    f"{question} Most get unrelated text from {self._label(origin)}. If these are new records whose "
                    "ids start again, give --id '' to keep both, or another --source."
                )
            elif not origin and (reuse.is_collision or is_most(reuse.overwritten, self._sizes[source])):
                yield question  # An export, which may be an old one.

    def _about_removing(self) -> Iterator[str]:
        for source, gone in self._gone.items():
            if gone.doubts or is_most(len(gone.ids), self._sizes[source]):
                yield " ".join([loss("remove", len(gone.ids), self._sizes[source], source), *gone.doubts])

    def _about_lost_text(self) -> Iterator[str]:
        """Which files have lost their text or members is known only once all are read, so this question comes last."""
        for source in dict.fromkeys(
            one.job.source for one in self.folders if one.ledger.losing_text or one.lost_members
        ):
            folders = [one for one in self.folders if one.job.source == source]
            textless = {id_ for one in folders for id_ in one.ledger.losing_text}
            members = {id_ for one in folders for ids in one.lost_members.values() for id_ in ids}
            losing = len(textless | members | self._gone.get(source, Gone()).ids)
            doubts = [doubt for one in folders for doubt in empty_folders(one, one.ledger.losing_text)]
            doubts += [doubt for one in folders for doubt in emptied_containers(one)]
            if doubts or is_most(losing, self._sizes[source]):
                question = loss("remove" if self.settings.removes else "empty", losing, self._sizes[source], source)
                causes = [f"No text is left in {plural(len(textless), 'file')}."] if textless else []
                yield " ".join([question, *causes, *doubts])

    def _label(self, origin: Origin) -> str:
        return next((one.job.label for one in self.records if one.origin == origin), origin.name)

    @cached_property
    def _gone(self) -> dict[str, Gone]:
        """By source. It is known once all records are read."""
        return {
            source: find_gone(
                [one for one in self.folders if one.job.source == source],
                [one for one in self.records if one.job.source == source and not one.is_export],
                holdings,
                self._review.seen[source],
                self._report,
            )
            for source, holdings in self.holdings.items()
        }

    # Changing

    def _count(self, batches: Iterator[Batch]) -> None:
        for _ in batches:
            pass
        self._report.added += self._review.counts[Change.NEW]
        self._report.updated += self._review.counts[Change.TEXT] + self._review.counts[Change.DETAILS]

    def _add(self, batches: Iterator[Batch]) -> None:
        if first := next(filter(None, batches), None):
            from docindex.ingest.pipeline import Pipeline  # A run that changes nothing can spare these imports.

            pipeline = Pipeline(self.access, self._report, self.settings.executor, self.settings.jobs, self._changes)
            for inverted in pipeline.inverted(chain([first], batches)):
                with self.access.writing() as transaction:
                    self._save_sources(transaction, {batch.source for batch in inverted[0]})
                    pipeline.store(transaction, inverted)
                del inverted  # The next load is read while this name would still hold the last.

    def _save_sources(self, transaction: Transaction, names: set[str]) -> None:
        inputs: list[FolderInput | RecordInput] = [*self.folders, *self.records]
        jobs = [one.job for one in inputs if one.job.source in names and not one.is_export]
        self.saver.save(transaction.session, self.saver.unsaved(jobs))

    def _leaving(self) -> dict[str, set[str]]:
        """The ids of the documents to remove, by source."""
        is_confirmed = self.settings.confirm is True
        leaving = {source: gone.ids | gone.unknown if is_confirmed else gone.ids for source, gone in self._gone.items()}
        for folder in self.folders:
            leaving[folder.job.source] = leaving.get(folder.job.source, set()) | folder.no_longer_documents()
        return {source: ids for source, ids in leaving.items() if ids}

    def _finish(self, leaving: dict[str, set[str]]) -> int:
        """Store unsaved changes to sources and origins, and remove what has gone. Returns how many were removed."""
        for one in self.records:
            if origin := one.finish():
                self._changes.save(one.job.source, origin)
        jobs = [one.job for one in self.folders] + [one.job for one in self.records if one.count and not one.is_export]
        files = [(one.job.source, one.origins_to_save(), one.origins_to_forget()) for one in self.folders]
        if not (
            (unsaved := self.saver.unsaved(jobs)) or leaving or self._changes or any(any(one[1:]) for one in files)
        ):
            return 0
        before = {one.job.source: one.ledger.holdings for one in self.folders} | dict(self.holdings)
        with self.access.writing() as transaction:
            self.saver.save(transaction.session, unsaved)
            self._changes.write(transaction.session)
            removed = sum(remove_if_still_held(transaction, name, ids, before[name]) for name, ids in leaving.items())
            for source, kept, forgotten in files:  # Last, since removing a document deletes the origin of its name.
                update_files(transaction.session, source, kept, forgotten)
        return removed

    # Reporting

    def _refuse_if_nothing_done(self) -> None:
        report, named = self._report, all(records.job.is_named for records in self.records)
        if report.failed and named and not (self.folders or report.added or report.updated or report.unchanged):
            raise nothing_done(report)

    def _with_notes(self, report: Report) -> Report:
        own = [one.job.source for one in self.folders] + [one.job.source for one in self.records if not one.is_export]
        report.sources = list(dict.fromkeys([*filter(None, own), *self._notices.sources]))
        shared = {one.job.source for one in self.records if one.job.place and not one.job.is_own_place}
        report.notes += [*self._notes_on_origins(shared), *self._notices.repeats(shared)]
        if report.added:
            with self.access.reading() as snapshot:
                report.notes += self._notices.language(snapshot.analyzer)
        return report

    def _notes_on_origins(self, shared: set[str]) -> Iterator[str]:
        for source, count in (+self._review.superseded).items():
            yield f'Kept a later version, from another origin, of {plural(count, "document")} in source "{source}"'
        for source, count in (+self._review.in_doubt).items():
            what = f'{plural(count, "document")} of unknown origin in source "{source}"'
            yield f"Kept {what} that the file now gives otherwise; to take the file's, run `sync FILE --yes`"
        for source, gone in self._gone.items():
            if gone.unknown and self.settings.confirm is not True:
                what = f'{plural(len(gone.unknown), "document")} of unknown origin in source "{source}"'
                yield f"Kept {what} that the named paths do not give; to remove those too, give --yes"
        for (source, _), reuse in self._review.reuse.items():
            if source in shared and reuse.is_mostly_unrelated:
                yield f'{reuse.overwritten:,} of the documents in source "{source}" got other text; {KEEP_ALL}'


def _set_aside(batches: Iterable[Batch], file: IO[bytes]) -> Iterator[Batch]:
    """Read all the batches now, and give them back later. What is then added is just what was confirmed."""
    count = 0
    for batch in batches:
        pickle.dump(batch, file, pickle.HIGHEST_PROTOCOL)
        count += 1
    file.seek(0)
    return (pickle.load(file) for _ in range(count))


def nothing_done(report: Report) -> InputError:
    first, more = report.failed[0], len(report.failed) - 1
    return InputError(f"Cannot add {first.path}: {first.reason}." + (f" {more:,} more failed." if more else ""))
