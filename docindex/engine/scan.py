"""Reading the postings of a range of terms in bounded memory."""

from collections.abc import Iterator

from docindex.segments.blocks import from_blocks
from docindex.segments.layout import Layout
from docindex.segments.postings import Postings, merge
from docindex.store import segments
from docindex.store.database import Session

WINDOW_SIZE = 1_500_000
"""About how many positions are decoded at a time."""


def scan(session: Session, layout: Layout, after: str, through: str, positions: bool) -> Iterator[Postings]:
    """The postings, by slot and the dead among them, of the terms with `after < term <= through`, in order."""
    for end in _window_ends(session, layout, after, through):
        blocks = segments.blocks_between(session, layout.ids, after, end, positions)
        parts = []
        for segment in filter(blocks.__contains__, layout.ids):
            part = from_blocks(blocks[segment]).between(after, end)
            part.documents += layout.start_of[segment]
            parts.append(part)
        if (window := merge(parts)).terms:
            yield window
        after = end


def _window_ends(session: Session, layout: Layout, after: str, through: str) -> Iterator[str]:
    if sum(segment.size for segment in layout.segments) > WINDOW_SIZE:
        filled = 0
        for last_term, size in segments.block_sizes(session, layout.ids, after, through):
            filled += size if last_term > after else 0
            if filled > WINDOW_SIZE and last_term < through:
                yield last_term
                filled, after = 0, last_term
    yield through
