"""Postings as stored: a block for each run of sorted terms."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from docindex.arrays import Ints, from_gaps, lengths_of, run_starts, starts_of, to_gaps
from docindex.segments.packing import pack_runs, unpack
from docindex.segments.postings import Postings

BLOCK_BYTES = 3_000
"""About the size of a block. A term with more than this has a block to itself, so a rare word never drags it in."""

WINDOW_SIZE = 1_500_000
"""About how many positions are decoded at a time."""


class Block(NamedTuple):
    last_term: str
    size: int
    """The number of terms and positions, which tells what decoding the block would cost."""
    terms: str
    """Each term between line feeds."""
    ends: bytes
    """For each term, how many of the block's postings belong to it or to a term before it."""
    document_gaps: bytes
    frequencies: bytes
    position_gaps: bytes | None = None


def to_blocks(postings: Postings) -> list[Block]:
    assert postings.position_gaps is not None
    if not postings.terms:
        return []
    position_starts = starts_of(np.add.reduceat(postings.frequencies, postings.starts[:-1], dtype=np.int64))
    cuts = _cut(10 + 3 * postings.document_frequencies + lengths_of(position_starts))
    posting_cuts, position_cuts = postings.starts[cuts], position_starts[cuts]
    bounds = list(pairwise(cuts.tolist()))
    columns = (
        [postings.terms[end - 1] for _, end in bounds],
        lengths_of(cuts + position_cuts).tolist(),
        ["\n".join(["", *postings.terms[start:end], ""]) for start, end in bounds],
        pack_runs(postings.starts[1:] - np.repeat(posting_cuts[:-1], lengths_of(cuts)), cuts),
        pack_runs(to_gaps(postings.documents, postings.starts), posting_cuts),
        pack_runs(postings.frequencies, posting_cuts),
        pack_runs(postings.position_gaps, position_cuts),
    )
    return list(map(Block, *columns))


def from_blocks(blocks: Sequence[Block]) -> Postings:
    """Decode successive blocks of one segment."""
    ends = [unpack(block.ends) for block in blocks]
    frequencies = [unpack(block.frequencies) for block in blocks]
    earlier = np.repeat(starts_of(list(map(len, frequencies)))[:-1], list(map(len, ends)))
    starts = np.append(0, np.concatenate(ends) + earlier)
    gaps = [unpack(block.position_gaps) for block in blocks if block.position_gaps is not None]
    return Postings(
        "".join([block.terms[1:] for block in blocks]).split("\n")[:-1],
        starts,
        from_gaps(np.concatenate([unpack(block.document_gaps) for block in blocks]), starts),
        np.concatenate(frequencies),
        np.concatenate(gaps) if gaps else None,
    )


def window_ends(sizes: Iterable[tuple[str, int]], after: str, through: str) -> Iterator[str]:
    """The last term of each run of terms that can be decoded at once, given each block's last term and size."""
    filled = 0
    for last_term, size in sizes:
        filled += size if last_term > after else 0
        if filled > WINDOW_SIZE and last_term < through:
            yield last_term
            filled, after = 0, last_term
    yield through


def find(term: str, terms: str, ends: bytes) -> tuple[int, int] | None:
    """Where the term's postings start and stop among those of a block."""
    at = terms.find(f"\n{term}\n")
    if at < 0:
        return None
    number, all_ends = terms.count("\n", 0, at), unpack(ends)
    return all_ends.item(number - 1) if number else 0, all_ends.item(number)


def _cut(term_bytes: Ints) -> Ints:
    """The first term of each block, and at last the number of terms."""
    is_first = run_starts(starts_of(term_bytes)[:-1] // BLOCK_BYTES)
    is_first |= term_bytes >= BLOCK_BYTES  # The term after a large one starts a block already.
    return np.append(np.flatnonzero(is_first), len(term_bytes))
