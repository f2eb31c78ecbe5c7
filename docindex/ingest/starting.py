"""The ways into a run: paths, or records in Python."""

from collections.abc import Sequence
from typing import Any

from docindex.documents import Report
from docindex.errors import InputError
from docindex.ingest.folders import FolderInput
from docindex.ingest.inputs import RecordFile, RecordObjects
from docindex.ingest.memory import SourceMemory
from docindex.ingest.places import Given
from docindex.ingest.planning import Job, Planner
from docindex.ingest.run import Manner, Run
from docindex.sources.objects import clean_source
from docindex.store import documents
from docindex.store.sources import read_sources
from docindex.writing.access import Access


def from_paths(
    access: Access, paths: Sequence[str] | None, given: Given, source: str | None, take_over: bool, manner: Manner
) -> Report:
    """With no paths, from every source on this machine."""
    with access.reading() as snapshot:
        known = read_sources(snapshot.session)
        planner = Planner(known, given, source, take_over)
        jobs = planner.plan_all() if paths is None else planner.plan(paths, known_only=manner.removes)
        names = {job.source for job in jobs if job.source in known and (job.starts or manner.removes)}
        stored = {name: documents.digests_of(snapshot.session, known[name].id) for name in names}
    path = access.database.path
    index_files = {f"{path}{ending}" for ending in ("", "-wal", "-shm", "-journal")} if path else set()
    folders = [FolderInput(job, stored.get(job.source, {}), planner.owners, index_files) for job in jobs if job.starts]
    files = [RecordFile(job) for job in jobs if not job.starts]
    report = Run(access, manner, folders, files, stored, SourceMemory([*folders, *files], known)).perform()
    if paths is None and source is None:
        report.notes += planner.left_alone()
    return report


def from_objects(access: Access, data: Any, given: Given, source: str, manner: Manner) -> Report:
    records = RecordObjects(Job(clean_source(source), None, given, "the records", is_home=False), data)
    return Run(access, manner, [], [records], {}, SourceMemory([], {})).perform()


def check_paths(paths: Sequence[str], given: Given, source: str | None) -> None:
    """Raise the errors that need no index to be seen, so that none is created in vain."""
    jobs = Planner({}, given, source, False).plan(paths, known_only=False)
    if len(jobs) == 1 and jobs[0].place and not jobs[0].starts:
        report = Report()
        if next(RecordFile(jobs[0]).batches(report, lambda _: None), None) is None and report.failed:
            raise InputError(f"Cannot add {report.failed[0].path}: {report.failed[0].reason}.")
