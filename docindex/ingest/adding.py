"""The entry points for adding paths, and records in Python."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from typing import Any, TypedDict, Unpack

from docindex.documents import Report
from docindex.engine.access import Access
from docindex.fields import FILE_FIELDS
from docindex.formats.archives import CONTAINER_ENDINGS
from docindex.formats.objects import clean_source
from docindex.formats.records.links import check_template
from docindex.formats.values import clean_fields, escape
from docindex.ingest.folders import FolderInput
from docindex.ingest.guards import Confirm
from docindex.ingest.holdings import Holdings, Identity, identify
from docindex.ingest.inputs import RecordFile, RecordInput, RecordObjects, RecordStream
from docindex.ingest.planning import Job, Planner, SourceSaver
from docindex.ingest.queries import queries_to_sync
from docindex.ingest.run import Run, RunSettings, nothing_done
from docindex.results import Progress
from docindex.search.request import check_jobs
from docindex.store.database import Session, files_in_use
from docindex.store.documents import origin_names
from docindex.store.sources import StoredSource, find_source, read_sources

_FEW_FILES = 1000
"""For up to this many, looking each up is quicker than reading all the origins of a large source."""


Path = str | os.PathLike[str]


class ReadOptions(TypedDict, total=False):
    """How to read records and files. A source remembers them, and one that is left out or None stays as it was."""

    id: str | None
    """The column of ids. With "", the id is a hash of the record."""
    title: str | None
    text: str | Iterable[str] | None
    """The columns to search, joined in this order."""
    fields: Mapping[str, Any] | None
    """OptionValues to every document."""
    dates: str | Iterable[str] | Mapping[str, str | None] | None
    """The columns that hold dates, perhaps each with its `strptime` format."""
    link: str | None
    """A template such as "https://wiki.example/{id}"."""
    include: str | Iterable[str] | None
    exclude: str | Iterable[str] | None
    """Patterns as .gitignore has them."""
    encoding: str | None
    max_size: int | None
    """Of one document, in bytes."""
    ocr: bool | None
    """Whether to read images, and the pages of PDFs that have no text, with Tesseract."""


class RunOptions(ReadOptions, total=False):
    dry_run: bool
    """Report what would change, and change nothing."""
    jobs: int | None
    """How many tasks may run at once. By default, one for each core."""
    executor: Executor | None
    """Where to extract and invert, such as a Dask client's `get_executor(pure=False)`."""
    progress: Progress | None


def add_records(
    access: Access, records: Any, source: str, confirm: Confirm, options: RunOptions, removes: bool
) -> Report:
    job = Job(clean_source(source), None, read_options(options), "the records", is_own_place=False)
    settings, holdings = run_settings(options, confirm, removes), {}
    if removes:
        with access.reading() as snapshot:
            if (id_ := find_source(snapshot.session, job.source)) is not None:
                holdings[job.source] = Holdings.read(snapshot.session, id_)
    return Run(access, settings, [], [RecordObjects(job, records)], holdings, SourceSaver({})).perform()


def add_paths(
    access: Access,
    paths: Iterable[Path] | Path | None,
    source: str | None,
    take_over: bool,
    confirm: Confirm,
    options: RunOptions,
    removes: bool,
) -> Report:
    """`add`, or with `removes`, `sync`. A sync with no paths reads every source on this machine."""
    named = None if paths is None and removes else _as_list(paths)
    given, settings = read_options(options), run_settings(options, confirm, removes)
    with access.reading() as snapshot:
        session, known = snapshot.session, read_sources(snapshot.session)
        planner = Planner(known, given, source, take_over, lambda name: origin_names(session, known[name].id))
        queries, not_run = queries_to_sync(session, known, source, given) if named is None else ([], [])
        if named is None:
            jobs = [] if source and queries else planner.plan_all()
        else:
            jobs = planner.plan(named, known_only=removes)
        # Read before the folders are listed, so that what a teammate adds meanwhile is not taken to be gone.
        shrinking = {job.source for job in jobs if removes and (job.starts or job.is_named)} & known.keys()
        holdings = {name: Holdings.read(session, known[name].id) for name in shrinking}
        identities = _identities(session, [job for job in jobs if not job.starts], known, holdings, removes)
        language = snapshot.analysis.settings.language
    folders = [FolderInput(job, planner.owners, files_in_use(), removes, language) for job in jobs if job.starts]
    for folder in folders:
        folder.ledger.holdings = holdings.get(folder.job.source) or _holdings_for(folder, access, known)
        if "link" in given and not folder.record_files:
            own = [*folder.job.options.get("fields", ()), *given.get("fields", ())]
            check_template(given["link"], [*own, *FILE_FIELDS, *re.findall(r"\{(meta\.[^{}]+)\}", given["link"])])
    records = [_record_input(job, identity, known.get(job.source)) for job, identity in identities]
    holdings |= {name: held for query in queries for name, held in query.holdings.items()}
    report = Run(access, settings, folders, [*records, *queries], holdings, SourceSaver(known)).perform()
    if named is None and source is None:
        report.notes += [*planner.left_alone(), *not_run]
    if report.added and not removes:
        report.notes += changes_of_id(jobs, known)
    return report


def _identities(
    session: Session,
    jobs: Sequence[Job],
    known: Mapping[str, StoredSource],
    holdings: Mapping[str, Holdings],
    removes: bool,
) -> list[tuple[Job, Identity]]:
    by_source = defaultdict[str, list[Job]](list)
    for job in jobs:
        by_source[job.source].append(job)
    found = {
        name: iter(identify(session, known[name].id if name in known else 0, own, removes, holdings.get(name)))
        for name, own in by_source.items()
    }
    return [(job, next(found[job.source])) for job in jobs]


def _record_input(job: Job, identity: Identity, source: StoredSource | None) -> RecordInput:
    if job.place is None:
        return RecordStream(job, identity.may_be)
    return RecordFile(job, identity, source.options if source else {})


def changes_of_id(jobs: Sequence[Job], known: Mapping[str, StoredSource]) -> Iterator[str]:
    for job in jobs:
        is_known = job.place and job.is_own_place and job.source in known
        if is_known and known[job.source].options.get("id") != job.options.get("id"):
            yield escape(f"{job.label}: its records stay under any earlier ids too; to remove those, sync it by name")


def check_paths(paths: Sequence[str], source: str | None = None, **options: Unpack[ReadOptions]) -> None:
    """Raise the errors that need no index to be seen, so that none is created in vain."""
    jobs, report = Planner({}, read_options(options), source, False).plan(paths, known_only=False), Report()
    is_one_record_file = len(jobs) == 1 and jobs[0].place and not jobs[0].starts
    if is_one_record_file and RecordStream(jobs[0]).first_batch(report) is None and report.failed:
        raise nothing_done(report)


def _holdings_for(folder: FolderInput, access: Access, known: Mapping[str, StoredSource]) -> Holdings:
    if folder.job.source not in known:
        return folder.ledger.holdings
    source, files = known[folder.job.source].id, folder.listing.files
    with access.reading() as snapshot:
        if len(files) <= _FEW_FILES and not any(path.lower().endswith(CONTAINER_ENDINGS) for path in files):
            own = Holdings.read(snapshot.session, source, [*folder.ids, *map(escape, folder.record_files)])
            if all(origin.kind != "container" for origin in own.origins.values()):
                return own
        return Holdings.read(snapshot.session, source)


def read_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Those that were given, in the form in which they are stored."""
    if unknown := options.keys() - RunOptions.__optional_keys__:
        raise TypeError(f"There is no option {min(unknown)!r}.")
    given = {name: options[name] for name in ReadOptions.__optional_keys__ if options.get(name) is not None}
    names = dict.fromkeys(["text", "include", "exclude"], _as_names)
    cleaners: dict[str, Any] = {"id": str, "title": str, "fields": clean_fields, "dates": _as_dates, **names}
    return {name: cleaners[name](value) if name in cleaners else value for name, value in given.items()}


def _as_names(names: Any) -> list[str]:
    """A frame's columns may be named by numbers."""
    is_one = isinstance(names, str) or not isinstance(names, Iterable)
    return list(filter(None, map(str, [names] if is_one else names)))


def _as_dates(dates: Any) -> dict[str, str | None]:
    if isinstance(dates, Mapping):
        return {str(name): form for name, form in dates.items()}
    return dict.fromkeys(_as_names(dates))


def run_settings(options: RunOptions, confirm: Confirm, removes: bool) -> RunSettings:
    jobs = check_jobs(options.get("jobs"))
    return RunSettings(
        removes, options.get("dry_run", False), confirm, jobs, options.get("executor"), options.get("progress")
    )


def _as_list(values: Any) -> list[str]:
    return [os.fspath(value) for value in ([values] if isinstance(values, str | os.PathLike) else values)]
