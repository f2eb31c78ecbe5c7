"""Inputs of records. Each can be read twice: once to see what it would change, and once to change it."""

import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import replace
from typing import IO, Any

from docindex.documents import Batch, Report
from docindex.errors import InputError
from docindex.ingest import digests
from docindex.ingest.places import Reading
from docindex.ingest.planning import STANDARD_INPUT, Job
from docindex.sources.exports import Restored
from docindex.sources.files import split_name
from docindex.sources.frames import object_rows
from docindex.sources.mapping import to_batches
from docindex.sources.options import Options
from docindex.sources.records import read_records, spool
from docindex.sources.rows import Log
from docindex.sources.walk import cannot_read

Advance = Callable[[int], None]
"""Is told how many more bytes have been read."""


class Records(ABC):
    def __init__(self, job: Job) -> None:
        self.job = job
        self.digest = digests.of_record_in_file(job.place.path, job.source) if job.place else None
        self.count = 0
        self.is_whole = self.is_export = False
        """What the last reading showed. An input is whole if it has records, and none of them failed."""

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

    def keep(self, stack: ExitStack) -> None:  # noqa: B027
        """Prepare to be read twice."""

    @abstractmethod
    def _read(self, options: Options, log: Log, advance: Advance) -> Iterator[Batch]: ...


class RecordFile(Records):
    """A file, a pipe or standard input."""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self._copy: IO[bytes] | None = None
        self._content: str | None = None
        self._last_read = job.place and job.place.last_read
        job.place = job.place and replace(job.place, last_read=None)  # So a run that is cut short is repeated.

    def batches(self, report: Report, advance: Advance) -> Iterator[Batch]:
        """A bare `sync` passes over an unchanged file, whose records may have been replaced by newer ones since."""
        if self.job.place and self.job.is_home and not self._content:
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

    def keep(self, stack: ExitStack) -> None:
        if self.job.place is None:
            with self._open() as stream:
                self._copy = stack.enter_context(spool(stream))

    def _read(self, options: Options, log: Log, advance: Advance) -> Iterator[Batch]:
        with self._open() as stream:
            yield from with_progress(read_records(stream, self.job.source, options, log), stream, advance)

    def _open(self) -> Any:
        if self._copy:
            self._copy.seek(0)
            return nullcontext(self._copy)
        if self.job.label == STANDARD_INPUT:
            return nullcontext(sys.stdin.buffer)
        return open(self.job.place.path if self.job.place else self.job.label, "rb")


class RecordObjects(Records):
    """A data frame, an Arrow table or dicts."""

    def __init__(self, job: Job, data: Any) -> None:
        super().__init__(job)
        self._data = data

    def _read(self, options: Options, log: Log, advance: Advance) -> Iterator[Batch]:
        return to_batches(object_rows(self._data), self.job.source, options, log)


def with_progress(batches: Iterator[Batch], stream: IO[bytes], advance: Advance) -> Iterator[Batch]:
    done = 0
    for batch in batches:
        position = stream.tell() if stream.seekable() else done + sum(map(len, batch.texts))
        advance(max(position - done, 0))
        done = max(position, done)
        yield batch
