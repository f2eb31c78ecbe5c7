"""A folder's files to batches, leaving out those that are stored as they are."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from concurrent.futures import Executor
from functools import cache, cached_property
from itertools import filterfalse, groupby

from msgspec.structs import replace

from docindex.documents import Batch, Document, Fields, Origin, Report
from docindex.errors import InputError
from docindex.formats.files import Content, split_name
from docindex.formats.limits import BATCH_BYTES, BATCH_ROWS
from docindex.formats.objects import append, empty_batch
from docindex.formats.options import Options
from docindex.formats.problems import Log
from docindex.formats.records import ALWAYS_RECORDS, MAYBE_TABLES, RECORD_SUFFIXES, has_text_column, read_records
from docindex.formats.records.columns import listed
from docindex.formats.records.mapping import apply_options
from docindex.formats.secrets import left_out, remove_keys
from docindex.formats.values import escape, unescape
from docindex.ingest.containers import Container
from docindex.ingest.extraction import FILE_WEIGHT, File, Outcome, extract_all
from docindex.ingest.files import ChangedFiles, Reading, is_named_by
from docindex.ingest.guards import FEW
from docindex.ingest.inputs import Advance
from docindex.ingest.ledger import Ledger
from docindex.ingest.maildir import maildir_messages
from docindex.ingest.places import WHOLE, lineage
from docindex.ingest.planning import Job
from docindex.ingest.walk import Folder, Listing

_TABLE_ENDINGS = (*RECORD_SUFFIXES, ".gz")


class FolderInput:
    is_export = False

    def __init__(
        self, job: Job, owners: Mapping[str, str], index_files: Collection[str], removes: bool, language: str
    ) -> None:
        assert job.place
        self.job, self.place = job, job.place
        self.ledger = Ledger(job)
        self._removes, self._language = removes, language
        self._root = os.path.join(self.place.path, "")
        self._own_options = {path: given for path, given in self.place.paths.items() if given}
        self._options_at = cache(self._merge_options)
        self._folder_at = cache(lambda paths: Folder(self._root, self._options_at(paths), index_files))
        self.listing = self._list(owners)
        tables = [
            path for path in self.listing.files if path.lower().endswith(_TABLE_ENDINGS) or path in self.place.paths
        ]
        self.record_files = list(filter(self._gives_records, tables))
        self.whole_files = list(filterfalse(set(self.record_files).__contains__, self.listing.files))
        self._messages = maildir_messages(self._root, self.whole_files)
        self._containers: dict[str, Container] = {}
        self.unread: set[str] = set()
        """The ids of record files that were read in part or not at all."""

    @cached_property
    def ids(self) -> set[str]:
        """Those of the files that give no records. A Maildir's message has two: its own, and its path."""
        return {*map(escape, self.whole_files), *(message.id for message in self._messages.values())}

    def record_batches(self, report: Report, advance: Advance) -> Iterator[Batch]:
        self.ledger.report = report
        for path in self.record_files:
            problems = len(report.failed) + len(report.skipped)
            try:
                yield from self._records(path, self.ledger.log(path))
            except (InputError, OSError) as error:
                self.ledger.refuse(self.ledger.origin(escape(path), "file"), error)
            if len(report.failed) + len(report.skipped) > problems:
                self.unread.add(escape(path))
            advance(FILE_WEIGHT)

    def file_batches(self, report: Report, advance: Advance, executor: Executor, jobs: int) -> Iterator[Batch]:
        self.ledger.report = report
        self._report_listing()
        changed = ChangedFiles(self._root, self._messages, self.ledger, advance)
        self._containers, tables = changed.containers, list[str]()
        extracted = extract_all(self._changed(changed), executor, jobs)
        for (_, path), outcomes in groupby(extracted, _batch_key):
            yield from self._batches(outcomes, path, tables, advance)
        if tables:
            whole = f"a table is one document here ({listed(tables, 3)}); for one from each row, give --text COLUMN"
            self.ledger.log(WHOLE).note(whole)

    def emptied(self) -> Iterator[Batch]:
        """`add` removes nothing, so it leaves an empty document for a file whose old text must not be found."""
        batch = empty_batch(self.job.source)
        for id_, origin in () if self._removes else self.ledger.textless.items():
            append(batch, Document(id_, ""), origin)
        yield from filter(None, [batch])

    # What follows is known once all batches have been taken.

    def no_longer_documents(self) -> set[str]:
        """The ids of stored files that now give others in their place, and of what a sync found empty or gone."""
        ledger = self.ledger
        replaced = set(map(escape, self.record_files)) - self.unread
        replaced.update(id_ for id_, container in self._containers.items() if container.is_whole)
        replaced.update(escape(path) for path, message in self._messages.items() if message.id not in ledger.failed)
        lost = [id_ for ids in self.lost_members.values() for id_ in ids]
        return set(filter(ledger.is_stored, replaced)).union(ledger.textless if self._removes else (), lost)

    @cached_property
    def lost_members(self) -> dict[str, list[str]]:
        """By container, the ids of the stored members that a sync found it to have no longer."""
        lost = {path: [one.name for one in own if self.ledger.is_stored(one.name)] for path, own in self._lost.items()}
        return {path: ids for path, ids in lost.items() if ids}

    def emptied_containers(self) -> Iterator[str]:
        """Those that have lost several members, and give none now. In another folder, it is enough that all are new."""
        for path, lost in self.lost_members.items():
            now = self._containers[path].given.keys() if path in self._containers else set[str]()
            left = now & self.ledger.members_of(path).keys() if self.job.is_new_place else now
            if len(lost) >= FEW and not left:
                yield path

    def origins_to_save(self) -> list[Origin]:
        """Those that have changed and come with no document."""
        ledger = self.ledger
        containers = [
            one.origin()
            for id_, one in self._containers.items()
            if one.is_whole or not (ledger.is_stored(id_) or id_ in ledger.skipped)
        ]
        own = [*ledger.moved, *ledger.skipped.values(), *containers]
        return [origin for origin in own if origin != ledger.holdings.origins.get(origin.name)]

    def origins_to_forget(self) -> list[str]:
        """The names of the containers and skipped files that a sync found to be gone."""
        if not (self._removes and self.job.is_own_place):
            return []
        lost = {origin.name for own in self._lost.values() for origin in own}
        return [
            one.name
            for one in self.ledger.without_documents()
            if one.name in lost or (self.ids.isdisjoint([one.name, one.file]) and self.walks(one.file))
        ]

    @cached_property
    def _lost(self) -> dict[str, list[Origin]]:
        """What another copy of a container gave goes only if the user has named the path, as it does for files."""
        listed_ones = self.ids.intersection(self.ledger.members) if self._removes else ()
        return {
            path: [one for one in self._missing_from(path) if not one.from_elsewhere or any(self.walks(path))]
            for path in listed_ones
        }

    def _missing_from(self, path: str) -> Iterable[Origin]:
        """A file that is no container any more has lost all its members, if it is now empty or is a document."""
        if container := self._containers.get(path):
            return container.lost()
        is_unread = path in self.ledger.unread and not _is_empty(self._root + unescape(path))
        return () if is_unread else self.ledger.members_of(path).values()

    def walks(self, id_: str) -> list[bool]:
        """For each walked path above the file, whether the user named it in this call."""
        return [self.job.starts[path] for path in lineage(unescape(id_)) if path in self.job.starts]

    def _list(self, owners: Mapping[str, str]) -> Listing:
        listing, by_hand = Listing(), WHOLE not in self.place.paths
        for start in self.job.starts:
            self._folder_at(self._paths_with_options(start)).walk(start, listing, by_hand)
        listing.files = list(dict.fromkeys(listing.files))
        inside = ((claim, name) for claim, name in owners.items() if claim.startswith(self._root))
        if others := {self.place.relative(claim) for claim, name in inside if name != self.job.source}:
            listing.files = [path for path in listing.files if others.isdisjoint(lineage(path))]
        return listing

    def _report_listing(self) -> None:
        if (include := self._options_of(WHOLE).include) and WHOLE in self.job.starts and not self.listing.files:
            way_out = "give it once for each pattern, as in --include '*.md'"
            self.ledger.log(WHOLE).note(f"no file matches --include {listed(include)}; {way_out}")
        for path, reason in self.listing.skipped.items():
            self.ledger.log(path).skip(reason)
        for path, reason in self.listing.unreadable.items():
            self.ledger.log(path).fail(reason)

    def _changed(self, changed: ChangedFiles) -> Iterator[File]:
        groups = groupby(self.whole_files, self._paths_with_options) if self._own_options else [((), self.whole_files)]
        for key, paths in groups:
            yield from changed.among(paths, Reading.of(self._options_at(key), self._folder_at(key).leaves_out))

    def _batches(
        self, outcomes: Iterable[tuple[File, Outcome]], path: str, tables: list[str], advance: Advance
    ) -> Iterator[Batch]:
        """For files with the same options, and the same `path` for their links. Tables are added to `tables`."""
        batch, size = empty_batch(self.job.source), 0
        for file, outcome in outcomes:
            container = self._containers.get(file.origin.path or "")
            if not isinstance(outcome, Content):
                self.ledger.refuse(file.origin, outcome)
            elif not container or container.admits(outcome.text):
                append(batch, self._document(file, outcome), file.origin)
                size += len(outcome.text)
                if not file.origin.path and _suffix_if_table(file.origin.name) not in ("", ".json"):
                    tables.append(file.origin.name)
            advance(file.weight)
            if size >= BATCH_BYTES or len(batch) >= BATCH_ROWS // 50:
                yield _decorated(batch, file.options, path)
                batch, size = empty_batch(self.job.source), 0
        if len(batch):
            yield _decorated(batch, file.options, path)

    def _document(self, file: File, content: Content) -> Document:
        id_ = file.origin.name
        if content.guessed_encoding:
            self.ledger.log(id_).guess(content.guessed_encoding)
        for note in content.notes:
            self.ledger.log(id_).note(note)
        outline = replace(content.outline, file_name=file.name and escape(file.name))
        return Document(id_, content.text, content.title, _fields(file, content), outline=outline)

    def _records(self, path: str, log: Log) -> Iterator[Batch]:
        origin = self.ledger.origin(escape(path), "parts")
        options, had_key = self._options_of(path), False
        with open(self._root + path, "rb") as stream:
            for batch in read_records(stream, self.job.source, options, log, within=escape(path)):
                batch.origins = [origin] * len(batch)
                if not is_named_by(options.include or [], path) and remove_keys(batch) and not had_key:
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


def _suffix_if_table(path: str) -> str:
    suffix = split_name(path)[1] if path.lower().endswith(_TABLE_ENDINGS) else ""
    return suffix if suffix in RECORD_SUFFIXES else ""


def _batch_key(extracted: tuple[File, Outcome]) -> tuple[int, str]:
    file = extracted[0]
    return id(file.options), (file.options.link and file.origin.path) or ""


def _decorated(batch: Batch, options: Options, path: str) -> Batch:
    apply_options(batch, options, path=path)
    return batch


def _fields(file: File, content: Content) -> Fields:
    """What the file and its place say of it. The user's fields come first, and replace any of the same name."""
    fields = dict(content.fields or ())
    if kind := split_name(file.name)[1][1:] if file.name else "eml":
        fields["file.type"] = escape(kind)
    fields["file.folder"] = escape(file.folder) or "."
    if not (given := file.options.fields):
        return fields
    taken = set(map(str.casefold, given))
    return given | {name: value for name, value in fields.items() if name.casefold() not in taken}


def _is_empty(path: str) -> bool:
    return os.path.isfile(path) and not os.path.getsize(path)
