"""Merging all segments into one, and giving free space back."""

from docindex.engine.access import SharedAccess
from docindex.engine.merge import Merge


def optimize(access: SharedAccess) -> None:
    # Taking the lock refuses whoever may not write, whom Postgres's VACUUM would pass over in silence.
    with access.writing() as transaction:
        inputs = transaction.state.segments
    if len(inputs) > 1 or any(segment.dead_count for segment in inputs):
        access.merge(inputs)
        _finish(access, {segment.token for segment in inputs})
    session, _ = access.database.start(lambda session: session.reclaim_space(access.on_wait))
    session.end()


def _finish(access: SharedAccess, tokens: set[int]) -> None:
    """Busy writers merge the newest segments all the time, which voids a merge done without the lock."""
    with access.writing() as transaction:
        if any(segment.token in tokens for segment in transaction.state.segments):
            with Merge(transaction.session, transaction.state.segments) as merge:
                transaction.apply(merge)
