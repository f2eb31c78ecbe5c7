"""What batches would change, without changing it."""

from collections import defaultdict
from collections.abc import Iterable

from docindex.documents import Batch, Report
from docindex.writing.access import Access
from docindex.writing.comparing import Change, compare
from docindex.writing.loads import loads_of


def rehearse(access: Access, batches: Iterable[Batch], report: Report) -> dict[str, set[str]]:
    """Counts as the pipeline would. Returns the ids in each source whose text would be overwritten."""
    overwritten: defaultdict[str, set[str]] = defaultdict(set)
    for load, _ in loads_of(batches):
        for batch in load:
            with access.reading() as snapshot:
                changes, _stored = compare(snapshot.session, batch)
            report.added += changes.count(Change.NEW)
            report.updated += changes.count(Change.TEXT) + changes.count(Change.DETAILS)
            report.unchanged += changes.count(Change.NONE)
            overwritten[batch.source].difference_update(batch.ids)  # The last record with an id counts.
            overwritten[batch.source].update(i for i, c in zip(batch.ids, changes, strict=True) if c is Change.TEXT)
    return overwritten
