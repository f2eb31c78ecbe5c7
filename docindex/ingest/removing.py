"""Removing documents by name or by source."""

from collections import defaultdict
from collections.abc import Iterable

from docindex.documents import Report
from docindex.engine.access import Access
from docindex.engine.names import Name, find_document
from docindex.engine.snapshot import Snapshot
from docindex.errors import InputError
from docindex.ingest.guard import Confirm, guard
from docindex.search.filters import source_id
from docindex.store import documents, sources


def remove(
    access: Access, ids: Iterable[Name] | str | None, source: str | None, dry_run: bool, confirm: Confirm
) -> Report:
    if ids is None:
        if source is None:
            raise InputError("Name the documents or the source to remove.")
        return remove_source(access, source, dry_run, confirm)
    names: list[Name] = [ids] if isinstance(ids, str) else list(ids)
    if source is not None:
        if any(isinstance(name, tuple) for name in names):
            raise InputError("Give either pairs of source and id, or ids and a source.")
        names = [(source, str(name)) for name in names]
    return remove_named(access, names, dry_run, confirm)


def remove_named(access: Access, names: Iterable[Name], dry_run: bool, confirm: Confirm) -> Report:
    """All of them in one commit, or none if any name is unknown or ambiguous."""
    ids: defaultdict[str, set[str]] = defaultdict(set)
    with access.reading() as snapshot:
        for name in names:
            row = find_document(snapshot, name)
            ids[row.source].add(row.id)
        totals = {source: _size(snapshot, source) for source, own in ids.items() if len(own) > 1}
    report = Report(removed=sum(map(len, ids.values())), sources=sorted(ids))
    if dry_run or not ids:
        return report
    for source, total in totals.items():
        guard(confirm, "remove", len(ids[source]), total, source)
    with access.writing() as transaction:
        numbers = []
        for source, own in ids.items():
            if (id_ := sources.find_source(transaction.session, source)) is not None:
                numbers += documents.numbers_of(transaction.session, id_, list(own))
        transaction.remove(numbers)
    report.removed = len(numbers)
    return report


def remove_source(access: Access, source: str, dry_run: bool, confirm: Confirm) -> Report:
    """Its documents, and what is remembered of it."""
    with access.reading() as snapshot:
        report = Report(removed=_size(snapshot, source), sources=[source])
    if dry_run:
        return report
    guard(confirm, "remove", report.removed, report.removed, source)
    with access.writing() as transaction:
        id_ = source_id(transaction.snapshot(), source)
        numbers = documents.numbers_of(transaction.session, id_)
        if len(numbers) > report.removed:  # What came meanwhile was not in the question.
            guard(confirm is True, "remove", len(numbers), len(numbers), source)
        sources.delete_source(transaction.session, id_)
        transaction.remove(numbers)
    report.removed = len(numbers)
    return report


def _size(snapshot: Snapshot, source: str) -> int:
    source_id(snapshot, source)  # Raises if there is no such source.
    return snapshot.source_sizes()[source]
