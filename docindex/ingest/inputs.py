"""Inputs of records: files, streams and objects in Python."""

import os
import socket
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator
from contextlib import nullcontext, suppress
from dataclasses import replace
from typing import Any

import xxhash

from docindex.documents import PIPE, PROGRAM, Batch, Origin, Report
from docindex.errors import InputError
from docindex.formats.exports import Restored
from docindex.formats.files import split_name
from docindex.formats.limits import BATCH_BYTES
from docindex.formats.options import Options
from docindex.formats.problems import Log
from docindex.formats.records import read_records
from docindex.formats.records.frames import object_rows
from docindex.formats.records.mapping import to_batches
from docindex.formats.values import escape
from docindex.ingest.changes import sorted_json
from docindex.ingest.holdings import Identity
from docindex.ingest.places import LastRead, OptionValues
from docindex.ingest.planning import STANDARD_INPUT, Job
from docindex.ingest.review import History
from docindex.ingest.walk import cannot_read

Advance = Callable[[int], None]
"""Is told how many more bytes have been read."""

_HASHED_OPTIONS = "id", "title", "text", "fields", "dates", "link", "include", "exclude", "encoding", "max_size"
"""Stored digests cover these. With another among them, each unchanged record file would be taken for changed."""


class RecordInput(ABC):
    def __init__(self, job: Job, origin: Origin) -> None:
        self.job, self.origin = job, origin
        self.history = History(fields=job.options.get("fields", {}))
        self.unknown_origins: Collection[str | None] = ()
        """Those that this input may be."""
        self.stands_in_for: str | None = None
        """The other file, if the origin was last read from one."""
        self.count = 0
        self.is_whole = self.is_export = False
        """What reading showed. An input is whole if it has records, and none of them failed."""

    def batches(self, report: Report, advance: Advance) -> Iterator[Batch]:
        """The records. An error that stops the reading is reported as this input's failure."""
        log, self.count = Log(self.job.label, report), 0
        try:
            for batch in self._read(Options(**self.job.options), log, advance):
                if not batch.source:
                    raise InputError("it has no name; give --source")
                self.count, self.is_export = self.count + len(batch), isinstance(batch, Restored)
                if not self.is_export:
                    batch.origins = [self.origin] * len(batch)
                yield batch
        except (InputError, OSError) as error:
            if isinstance(error, FileNotFoundError) and not self.job.is_named:
                log.skip("the file is gone; its records stay")
                return
            log.fail(cannot_read(error) if isinstance(error, OSError) else str(error))
        if not (self.count or log.failures):
            log.skip("no records")
        self.is_whole = self.count > 0 and not log.failures

    def first_batch(self, report: Report) -> Batch | None:
        return next(RecordInput.batches(self, report, lambda _: None), None)

    def may_be_export(self) -> bool:
        return False

    def finish(self) -> Origin | None:
        """Is called once all that was read is committed. Returns the origin, if it has to be stored anew."""
        return None

    def size(self) -> int | None:
        return None

    @abstractmethod
    def _read(self, options: Options, log: Log, advance: Advance) -> Iterator[Batch]: ...


class RecordObjects(RecordInput):
    """A data frame, an Arrow table or dicts."""

    def __init__(self, job: Job, data: Any) -> None:
        super().__init__(job, PROGRAM)
        self._data, self.unknown_origins = data, [None]

    def _read(self, options: Options, log: Log, advance: Advance) -> Iterator[Batch]:
        return to_batches(object_rows(self._data), self.job.source, options, log)


class RecordStream(RecordInput):
    """Standard input, a pipe or an export, none of which a source can read again."""

    def __init__(self, job: Job, unknown_origins: Collection[str | None] = ()) -> None:
        super().__init__(job, PIPE)
        self.unknown_origins, self._path = unknown_origins, job.place.path if job.place else job.label

    def may_be_export(self) -> bool:
        return True

    def _read(self, options: Options, log: Log, advance: Advance) -> Iterator[Batch]:
        done = 0
        with nullcontext(sys.stdin.buffer) if self._path == STANDARD_INPUT else open(self._path, "rb") as stream:
            for batch in read_records(stream, self.job.source, options, log):
                position = max(stream.tell(), done) if stream.seekable() else done + sum(map(len, batch.texts))
                advance(position - done)
                done = position
                yield batch


class RecordFile(RecordStream):
    def __init__(self, job: Job, identity: Identity, remembered: OptionValues) -> None:
        """`remembered` are the source's options before this run."""
        super().__init__(job, identity.may_be)
        assert job.place
        last_read, self._stored = job.place.last_read, identity.stored
        job.place = replace(job.place, last_read=None)  # So that a run which is cut short is repeated.
        digest, self._with_options, as_before = _digests(
            self._path, job.options, remembered if last_read else job.options
        )
        options_digest, machine = xxhash.xxh3_64_hexdigest(_options_json(job.options)), socket.gethostname()
        self._finished = Origin(identity.name, "records", digest, options_digest, escape(self._path), machine)
        before = identity.stored or self._finished._replace(digest=None, options_digest=None)
        # Until the run has finished, the origin keeps the digests of the last run that did.
        self.origin = before._replace(path=self._finished.path, machine=machine)
        self.stands_in_for = f"{before.path} on {before.machine}" if before != self.origin else None
        last_digest = last_read and last_read.digest
        self._unchanged = last_read if last_digest == self._with_options and not job.is_named else None
        yields_to = set(identity.is_not if last_digest == as_before or not job.is_named else ())
        if last_digest == self._with_options and not identity.stored:
            yields_to.update(identity.may_be)  # Whatever differs from the file was stored after it.
        self.history = replace(
            self.history,
            has_same_bytes=before.digest == digest if identity.stored else last_digest == as_before,
            has_new_options=before.options_digest not in (None, options_digest),
            only_claims=bool(self._unchanged and identity.is_first),
            yields_to=yields_to,
            may_be=identity.may_be,
        )

    def batches(self, report: Report, advance: Advance) -> Iterator[Batch]:
        """A bare `sync` passes over a file that has not changed."""
        if self._unchanged and not self.history.only_claims:
            self.count, self.is_whole, self._stored = self._unchanged.records, True, self._finished
            report.unchanged += self.count
        else:
            yield from super().batches(report, advance)

    def finish(self) -> Origin | None:
        if self.job.place and self._with_options and self.is_whole:
            self.job.place = replace(self.job.place, last_read=LastRead(self._with_options, self.count))
        return self._finished if self.count and not self.is_export and self._finished != self._stored else None

    def may_be_export(self) -> bool:
        if "json" in split_name(self.job.label)[1]:
            self.first_batch(Report())
        return self.is_export

    def size(self) -> int | None:
        return os.path.getsize(self._path) if os.path.isfile(self._path) else None


def _digests(path: str, *options: OptionValues) -> list[str]:
    """Of the file's bytes, and of those with each set of options. They are empty if the file cannot be read."""
    starts = [b"", *map(_options_json, options)]
    hashes = {start: xxhash.xxh3_128(start) for start in starts}
    with suppress(OSError), open(path, "rb") as file:  # Reading its records reports the error.
        while chunk := file.read(BATCH_BYTES):
            for one in hashes.values():
                one.update(chunk)
        return [hashes[start].hexdigest() for start in starts]
    return [""] * len(starts)


def _options_json(values: OptionValues) -> bytes:
    options = Options(**values)
    return sorted_json({name: getattr(options, name) for name in _HASHED_OPTIONS})
