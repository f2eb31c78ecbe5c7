"""Inputs of records: files, streams and objects in Python."""

import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from dataclasses import replace
from typing import Any

from docindex.documents import Batch, Report
from docindex.errors import InputError
from docindex.formats.exports import Restored
from docindex.formats.files import split_name
from docindex.formats.options import Options
from docindex.formats.problems import Log
from docindex.formats.records import read_records
from docindex.formats.records.frames import object_rows
from docindex.formats.records.mapping import to_batches
from docindex.ingest import digests
from docindex.ingest.places import Reading
from docindex.ingest.planning import STANDARD_INPUT, Job
from docindex.ingest.walk import cannot_read

Advance = Callable[[int], None]
"""Is told how many more bytes have been read."""


class Records(ABC):
    def __init__(self, job: Job) -> None:
        self.job = job
        self.digest = digests.of_record_in_file(job.place.path, job.source) if job.place else None
        self.count = 0
        self.is_whole = self.is_export = False
        """What reading showed. An input is whole if it has records, and none of them failed."""

    def batches(self, report: Report, advance: Advance) -> Iterator[Batch]:
        """What stops the reading is reported as this input's failure."""
        log, self.count = Log(self.job.label, report), 0
        try:
            for batch in self._read(Options(**self.job.options), log, advance):
                if not batch.source:
                    raise InputError("it has no name; give --source")
                self.count, self.is_export = self.count + len(batch), isinstance(batch, Restored)
                if self.digest and not self.is_export:
                    batch.digests = [self.digest] * len(batch)
                yield batch
        except (InputError, OSError) as error:
            if isinstance(error, FileNotFoundError) and not self.job.is_named:
                log.skip("the file is gone; its records stay")
                return
            log.fail(cannot_read(error) if isinstance(error, OSError) else str(error))
        if not (self.count or log.failures):
            log.skip("no records")
        self.is_whole = self.count > 0 and not log.failures

    def may_be_export(self) -> bool:
        return False

    def finish(self) -> None:  # noqa: B027
        """All that was read is committed."""

    def size(self) -> int | None:
        return None

    @abstractmethod
    def _read(self, options: Options, log: Log, advance: Advance) -> Iterator[Batch]: ...


class RecordFile(Records):
    """A file, a pipe or standard input."""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self._content: str | None = None
        self._last_read = job.place and job.place.last_read
        job.place = job.place and replace(job.place, last_read=None)  # So a run that is cut short is repeated.

    def batches(self, report: Report, advance: Advance) -> Iterator[Batch]:
        """A bare `sync` passes over an unchanged file, whose records may have been replaced by newer ones since."""
        if self.job.place and self.job.is_own_place:
            with suppress(OSError):  # Reading reports it.
                self._content = digests.of_record_file(self.job.place.path, Options(**self.job.options))
        if self.job.is_named or not self._last_read or self._last_read.digest != self._content:
            yield from super().batches(report, advance)
        else:
            self.count, self.is_whole = self._last_read.records, True
            report.unchanged += self.count

    def finish(self) -> None:
        if self.job.place and self._content and self.is_whole:
            self.job.place = replace(self.job.place, last_read=Reading(self._content, self.count))

    def first_batch(self, report: Report) -> Batch | None:
        return next(super().batches(report, lambda _: None), None)

    def may_be_export(self) -> bool:
        if self.job.place is None:
            return True
        if "json" in split_name(self.job.label)[1]:
            self.first_batch(Report())
        return self.is_export

    def size(self) -> int | None:
        return os.path.getsize(self.job.place.path) if self.job.place and os.path.isfile(self.job.place.path) else None

    def _read(self, options: Options, log: Log, advance: Advance) -> Iterator[Batch]:
        path, done = self.job.place.path if self.job.place else self.job.label, 0
        with nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else open(path, "rb") as stream:
            for batch in read_records(stream, self.job.source, options, log):
                position = max(stream.tell(), done) if stream.seekable() else done + sum(map(len, batch.texts))
                advance(position - done)
                done = position
                yield batch


class RecordObjects(Records):
    """A data frame, an Arrow table or dicts."""

    def __init__(self, job: Job, data: Any) -> None:
        super().__init__(job)
        self._data = data

    def _read(self, options: Options, log: Log, advance: Advance) -> Iterator[Batch]:
        return to_batches(object_rows(self._data), self.job.source, options, log)
