"""Reading the postings of a range of terms in bounded memory."""

from collections.abc import Iterator, Sequence

from docindex.segments.blocks import WINDOW_SIZE, from_blocks, window_ends
from docindex.segments.postings import Postings, merge
from docindex.segments.segment import Segment
from docindex.store import segments
from docindex.store.database import Session


def scan(
    session: Session, stored: Sequence[Segment], firsts: Sequence[int], after: str, through: str, positions: bool
) -> Iterator[Postings]:
    """The postings of the terms with `after < term <= through`, in order, by passage and with the dead among them.

    `firsts` gives the number of each segment's first passage.
    """
    ids = [segment.id for segment in stored]
    is_large = sum(segment.size for segment in stored) > WINDOW_SIZE
    for end in window_ends(segments.block_sizes(session, ids, after, through) if is_large else (), after, through):
        blocks, parts = segments.blocks_between(session, ids, after, end, positions), []
        for id_, first in zip(ids, firsts, strict=False):
            if id_ in blocks:
                parts.append(from_blocks(blocks[id_]).between(after, end))
                parts[-1].documents += first
        if (window := merge(parts)).terms:
            yield window
        after = end
