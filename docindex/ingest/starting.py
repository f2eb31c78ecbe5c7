"""The ways into a run: paths, or records in Python."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from docindex.documents import Report
from docindex.engine.access import Access
from docindex.formats.objects import clean_source
from docindex.formats.records.mapping import check_template
from docindex.formats.values import escape
from docindex.ingest.folders import FolderInput
from docindex.ingest.gone import Stored
from docindex.ingest.inputs import RecordFile, RecordObjects
from docindex.ingest.memory import SourceMemory
from docindex.ingest.places import Given
from docindex.ingest.planning import Job, Planner
from docindex.ingest.run import Manner, Run, nothing_done
from docindex.store.database import files_in_use
from docindex.store.documents import digests_of
from docindex.store.sources import StoredSource, read_sources

_FEW_FILES = 1000
"""For up to this many, looking each up is quicker than reading the digests of a large source."""


def from_paths(
    access: Access, paths: Sequence[str] | None, given: Given, source: str | None, take_over: bool, manner: Manner
) -> Report:
    """With no paths, from every source on this machine."""
    with access.reading() as snapshot:
        known = read_sources(snapshot.session)
        planner = Planner(known, given, source, take_over, lambda name: digests_of(snapshot.session, known[name].id))
        jobs = planner.plan_all() if paths is None else planner.plan(paths, known_only=manner.removes)
        # Read before the folders are listed, so that what a teammate adds meanwhile is not taken to be gone.
        shrinking = {job.source for job in jobs if manner.removes and (job.starts or job.is_named)} & known.keys()
        stored = {name: digests_of(snapshot.session, known[name].id) for name in shrinking}
    folders = [FolderInput(job, planner.owners, files_in_use()) for job in jobs if job.starts]
    for folder in folders:
        folder.stored = stored.get(folder.job.source) or _stored_for(folder, access, known)
        if "link" in given and not folder.record_files:
            check_template(given["link"], [*folder.job.options.get("fields", ()), *given.get("fields", ())])
    files = [RecordFile(job) for job in jobs if not job.starts]
    report = Run(access, manner, folders, files, stored, SourceMemory([*folders, *files], known)).perform()
    if paths is None and source is None:
        report.notes += planner.left_alone()
    if report.added and not manner.removes:
        report.notes += _changes_of_id(jobs, known)
    return report


def _changes_of_id(jobs: Sequence[Job], known: Mapping[str, StoredSource]) -> Iterator[str]:
    for job in jobs:
        is_known = job.place and job.is_home and job.source in known
        if is_known and known[job.source].options.get("id") != job.options.get("id"):
            yield escape(f"{job.label}: its records stay under any earlier ids too; to remove those, sync it by name")


def from_objects(access: Access, data: Any, given: Given, source: str, manner: Manner) -> Report:
    records = RecordObjects(Job(clean_source(source), None, given, "the records", is_home=False), data)
    return Run(access, manner, [], [records], {}, SourceMemory([], {})).perform()


def check_paths(paths: Sequence[str], given: Given, source: str | None) -> None:
    """Raise the errors that need no index to be seen, so that none is created in vain."""
    jobs, report = Planner({}, given, source, False).plan(paths, known_only=False), Report()
    is_one_record_file = len(jobs) == 1 and jobs[0].place and not jobs[0].starts
    if is_one_record_file and RecordFile(jobs[0]).first_batch(report) is None and report.failed:
        raise nothing_done(report)


def _stored_for(folder: FolderInput, access: Access, known: Mapping[str, StoredSource]) -> Stored:
    if folder.job.source not in known:
        return {}
    files = folder.listing.files
    ids = list(map(escape, files)) if len(files) <= _FEW_FILES and not folder.record_files else None
    with access.reading() as snapshot:
        return digests_of(snapshot.session, known[folder.job.source].id, ids)
