"""A folder's files to batches, leaving out those that are stored as they are."""

import os
from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import Executor
from functools import cache
from itertools import filterfalse, groupby
from pathlib import PurePosixPath

import msgspec
import xxhash

from docindex.documents import Batch, Document, Origin, OriginKind, Report
from docindex.errors import InputError
from docindex.formats.containers import claimed_size
from docindex.formats.files import Content, read_file, split_name
from docindex.formats.limits import BATCH_BYTES, BATCH_ROWS
from docindex.formats.objects import append, empty_batch
from docindex.formats.options import Options
from docindex.formats.problems import Log, NoTextError, TooLargeError
from docindex.formats.records import ALWAYS_RECORDS, MAYBE_TABLES, RECORD_SUFFIXES, has_text_column, read_records
from docindex.formats.records.columns import listed
from docindex.formats.records.mapping import apply_options
from docindex.formats.secrets import SecretError, left_out, remove_keys
from docindex.formats.values import clean_id, escape
from docindex.ingest.changes import sorted_json
from docindex.ingest.extraction import EXTRACTOR_VERSION, File, Outcome, extract_all
from docindex.ingest.holdings import Holdings
from docindex.ingest.inputs import Advance
from docindex.ingest.places import WHOLE, lineage
from docindex.ingest.planning import Job
from docindex.ingest.walk import Folder, Listing, cannot_read

FILE_WEIGHT = 10_000
"""What a file counts for in progress, beside a byte of a record file."""

_SECRET_PATTERNS = "*.env", "*.key", "*.pem"
"""These ask for secrets as plainly as a file's own name does."""

_TABLE_ENDINGS = (*RECORD_SUFFIXES, ".gz")

_EMPTIED = "emptied"
"""Stands for the digest of a file whose document has been emptied."""


class FolderInput:
    is_export = False

    def __init__(
        self, job: Job, owners: Mapping[str, str], index_files: Collection[str], removes: bool, language: str
    ) -> None:
        assert job.place
        self.job, self.place = job, job.place
        self.holdings = Holdings({}, {})
        """Those of the source, or at least of the listed files."""
        self._removes, self._language = removes, language
        self._textless: list[str] = []
        """The ids of files that are stored, and that now give no text."""
        self.losing_text: list[str] = []
        """Those of them that are not secrets, and whose documents still have text."""
        self._root = os.path.join(self.place.path, "")
        self._own_options = {path: given for path, given in self.place.paths.items() if given}
        self._options_at = cache(self._merge_options)
        self.listing = self._list(owners, index_files)
        self.record_files = [path for path in self.listing.files if self._gives_records(path)]
        self.whole_files = list(filterfalse(set(self.record_files).__contains__, self.listing.files))
        self.unread: set[str] = set()
        """The ids of record files that were read in part or not at all."""

    def record_batches(self, report: Report, advance: Advance) -> Iterator[Batch]:
        for path in self.record_files:
            problems = len(report.failed) + len(report.skipped)
            try:
                yield from self._records(path, self._log(path, report))
            except (InputError, OSError) as error:
                self._report(error, path, report)
            if len(report.failed) + len(report.skipped) > problems:
                self.unread.add(escape(path))
            advance(FILE_WEIGHT)

    def no_longer_documents(self) -> set[str]:
        """The ids of stored files that have now given records in their place, or that a sync found without text."""
        tables = set(filter(self._is_stored, map(escape, self.record_files))) - self.unread
        return tables.union(self._textless if self._removes else ())

    def file_batches(self, report: Report, advance: Advance, executor: Executor, jobs: int) -> Iterator[Batch]:
        self._report_listing(report)
        batch, options, size = empty_batch(self.job.source), self._options_of(WHOLE), 0
        tables: list[str] = []
        for file, outcome in extract_all(self._changed_files(report, advance), executor, jobs):
            if file.options is not options or size >= BATCH_BYTES or len(batch) >= BATCH_ROWS // 50:
                yield from _decorated(batch, options)
                batch, options, size = empty_batch(self.job.source), file.options, 0
            if content := self._content(file, outcome, report):
                id_ = escape(file.path)
                outline = msgspec.structs.replace(content.outline, file_name=id_.rpartition("/")[2])
                append(batch, Document(id_, content.text, content.title, outline=outline), file.origin)
                size += len(content.text)
                tables += [escape(file.path)] if _suffix_if_table(file.path) not in ("", ".json") else []
            advance(FILE_WEIGHT)
        yield from _decorated(batch, options)
        if tables:
            whole = f"a table is one document here ({listed(tables, 3)}); for one from each row, give --text COLUMN"
            self._log(WHOLE, report).note(whole)

    def emptied(self) -> Iterator[Batch]:
        """`add` removes nothing, so it leaves an empty document for a file whose old text must not be found."""
        batch = empty_batch(self.job.source)
        for id_ in () if self._removes else self._textless:
            append(batch, Document(id_, ""), self._origin(id_, "file", _EMPTIED))
        yield from filter(None, [batch])

    def _list(self, owners: Mapping[str, str], index_files: Collection[str]) -> Listing:
        listing = Listing()
        folder_at = cache(lambda paths: Folder(self._root, self._options_at(paths), index_files))
        for start in self.job.starts:
            folder_at(self._paths_with_options(start)).walk(start, listing, by_hand=WHOLE not in self.place.paths)
        listing.files = list(dict.fromkeys(listing.files))
        inside = ((claim, name) for claim, name in owners.items() if claim.startswith(self._root))
        if others := {self.place.relative(claim) for claim, name in inside if name != self.job.source}:
            listing.files = [path for path in listing.files if others.isdisjoint(lineage(path))]
        return listing

    def _report_listing(self, report: Report) -> None:
        if (include := self._options_of(WHOLE).include) and WHOLE in self.job.starts and not self.listing.files:
            way_out = "give it once for each pattern, as in --include '*.md'"
            self._log(WHOLE, report).note(f"no file matches --include {listed(include)}; {way_out}")
        for path, reason in self.listing.skipped.items():
            self._log(path, report).skip(reason)
        for path, reason in self.listing.unreadable.items():
            self._log(path, report).fail(reason)

    def _changed_files(self, report: Report, advance: Advance) -> Iterator[File]:
        for key, paths in groupby(self.whole_files, self._paths_with_options):
            options = self._options_at(key)
            how = [EXTRACTOR_VERSION, options.fields, options.link, options.encoding, options.ocr and options.language]
            seed = xxhash.xxh3_64_intdigest(sorted_json(how))
            for path in paths:
                if file := self._if_changed(path, options, seed, report):
                    yield file
                else:
                    advance(FILE_WEIGHT)

    def _if_changed(self, path: str, options: Options, seed: int, report: Report) -> File | None:
        """`seed` is a hash of how the file is read, since read in another way it is another document."""
        try:
            id_ = path if path in self.holdings.origins else clean_id(path)
            data = read_file(self._root + path, options.max_size, options.ocr)
        except (InputError, OSError) as error:
            self._report(error, path, report)
            return None
        allow_secrets = bool(options.include) and _is_named_by(options.include, path)
        digest, stored = xxhash.xxh3_128_hexdigest(data, seed ^ allow_secrets)[:24], self.holdings.origins.get(id_)
        has_come_home = stored and stored.from_elsewhere and self.job.is_own_place
        if stored and stored.digest == digest and self._is_stored(id_) and not has_come_home:
            report.unchanged += 1
            return None
        return File(path, data, options, self._origin(id_, "file", digest), allow_secrets, claimed_size(data))

    def _origin(self, id_: str, kind: OriginKind, digest: str | None = None) -> Origin:
        if self.job.is_own_place:
            return Origin(id_, kind, digest)
        stored = self.holdings.origins.get(id_)
        return Origin(id_, kind, digest, from_elsewhere=stored.from_elsewhere if stored else 1)

    def _is_stored(self, id_: str) -> bool:
        """Whether the source has a document that this whole file gave."""
        return self.holdings.origin_names.get(id_) == id_

    def _report(self, error: InputError | OSError, path: str, report: Report) -> None:
        """A file that has no text loses its stored text. One that cannot be read keeps it."""
        log = self._log(path, report)
        if not isinstance(error, NoTextError):
            return log.fail(cannot_read(error) if isinstance(error, OSError) else str(error))
        if self._is_stored(escape(path)) and not isinstance(error, TooLargeError):
            self._textless.append(escape(path))
            if not isinstance(error, SecretError) and self.holdings.origins[escape(path)].digest != _EMPTIED:
                self.losing_text.append(escape(path))
        return log.skip(str(error))

    def _content(self, file: File, outcome: Outcome, report: Report) -> Content | None:
        if isinstance(outcome, Content):
            if outcome.guessed_encoding:
                self._log(file.path, report).guess(outcome.guessed_encoding)
            for note in outcome.notes:
                self._log(file.path, report).note(note)
            return outcome
        self._report(outcome, file.path, report)
        return None

    def _records(self, path: str, log: Log) -> Iterator[Batch]:
        origin = self._origin(escape(path), "parts")
        options, had_key = self._options_of(path), False
        with open(self._root + path, "rb") as stream:
            for batch in read_records(stream, self.job.source, options, log, within=escape(path)):
                batch.origins = [origin] * len(batch)
                if not _is_named_by(options.include or [], path) and remove_keys(batch) and not had_key:
                    had_key = True
                    log.note(left_out("a private key"))
                yield batch

    def _gives_records(self, path: str) -> bool:
        if suffix := _suffix_if_table(path):
            return suffix in ALWAYS_RECORDS or bool(self._options_of(path).text)
        is_offered = path in self.place.paths and path.lower().endswith(MAYBE_TABLES) and self._options_of(path).text
        return bool(is_offered) and has_text_column(self._root + path, self._options_of(path))

    def _options_of(self, path: str) -> Options:
        return self._options_at(self._paths_with_options(path))

    def _paths_with_options(self, path: str) -> tuple[str, ...]:
        return tuple(filter(self._own_options.__contains__, lineage(path))) if self._own_options else ()

    def _merge_options(self, paths: tuple[str, ...]) -> Options:
        given = {name: value for path in paths for name, value in self._own_options[path].items()}
        return Options(**self.job.options | given, language=self._language)

    def _log(self, path: str, report: Report) -> Log:
        return Log(os.path.normpath(os.path.join(self.job.label, path)), report)


def _suffix_if_table(path: str) -> str:
    suffix = split_name(path)[1] if path.lower().endswith(_TABLE_ENDINGS) else ""
    return suffix if suffix in RECORD_SUFFIXES else ""


def _decorated(batch: Batch, options: Options) -> Iterator[Batch]:
    if len(batch):
        apply_options(batch, options)
        yield batch


def _is_named_by(patterns: list[str], path: str) -> bool:
    """Whether a pattern asks for this very file, and so for any secret in it. `*` and `*.md` do not."""
    name = path.rpartition("/")[2]
    names = {name, *(pattern for pattern in _SECRET_PATTERNS if name.endswith(pattern[1:]))}
    return any(
        pattern.rpartition("/")[2] in names and PurePosixPath("/", path).match(pattern.removeprefix("**/"))
        for pattern in patterns
    )
