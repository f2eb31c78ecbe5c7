"""Leaving nothing of removed documents behind, in the index itself or in a copy of it."""

from docindex.engine import vector_upkeep
from docindex.engine.access import SharedAccess
from docindex.engine.merge import Merge
from docindex.engine.rebuild import Derived
from docindex.engine.snapshot import Snapshot
from docindex.engine.words import respelt
from docindex.segments.segment import NO_DEAD, Segment
from docindex.store import segments, tables, terms
from docindex.store.database import Row, Session
from docindex.store.paging import replace_rows
from docindex.store.state import new_token


def optimize(access: SharedAccess, derived: Derived) -> None:
    """Merge all segments into one, erase the words and vectors of removed documents, and give free space back."""
    # Taking the lock refuses whoever may not write, whom Postgres's VACUUM would pass over in silence.
    with access.writing() as transaction:
        replace_rows(transaction.session, derived.without_removed_words(transaction.snapshot()))
        vector_upkeep.erase_dead(transaction.snapshot())
        inputs = transaction.state.segments
    if len(inputs) > 1 or any(segment.dead_count for segment in inputs):
        access.merge(inputs)
        # Busy writers merge the newest segments all the time, which voids a merge done without the lock.
        with access.writing() as transaction:
            if {one.token for one in inputs} & {one.token for one in transaction.state.segments}:
                transaction.merge(transaction.state.segments)
    with access.reading() as snapshot:
        better = respelt(snapshot, terms.all_words(snapshot.session)) if snapshot.has_removals else {}
    if better:
        with access.writing() as transaction:
            terms.replace_words(transaction.session, better)
    access.database.start(lambda session: session.reclaim_space(access.on_wait))[0].end()


def copy_live_postings(snapshot: Snapshot, target: Session) -> dict[str, list[Row]]:
    """Write the postings to the target without the dead, if there are any.

    Returns the rows that the target should get instead of the source's, for the tables where they differ.
    """
    if not snapshot.has_removals:
        return {}
    words, rows = terms.all_words(snapshot.session), dict[str, list[Row]]()
    if snapshot.layout.count < snapshot.layout.slots:
        rows = {table.name: [] for table in (tables.segments, tables.segment_columns, tables.postings)}
        with Merge(snapshot.session, snapshot.layout.segments) as merge:
            if len(numbers := merge.numbers):
                merged = Segment(
                    1, new_token(), numbers.item(0), numbers.item(-1), len(numbers), merge.size, 0, NO_DEAD
                )
                segments.write_segment(target, merged, merge.columns, merge.blocks())
            for term in merge.emptied_terms:
                words.pop(term, None)
    return rows | {tables.terms.name: list((words | respelt(snapshot, words)).items())}
