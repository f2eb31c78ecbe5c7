"""Verifying an index against its stored text.

Postings are stored by term and text by document, so they cannot be compared side by side in bounded memory. Instead
each side is reduced to a checksum for each passage, which any wrong term, count or position changes.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
import xxhash
from numpy.typing import NDArray

from docindex.arrays import Ints, Mask, from_gaps, ranges, starts_of
from docindex.engine import vector_upkeep
from docindex.engine.caches import Cache
from docindex.engine.names import keys_of
from docindex.engine.rebuild import Derived, invert_stored
from docindex.engine.scan import scan
from docindex.engine.snapshot import Snapshot, View
from docindex.errors import DamagedIndexError
from docindex.fields import FIRST_WORD_TERM, LAST_TERM
from docindex.results import Checkup, Progress
from docindex.segments.blocks import from_blocks
from docindex.segments.columns import PER_PASSAGE, Column, decode
from docindex.segments.passages import PassageMap
from docindex.segments.postings import Postings
from docindex.segments.segment import NumberedSegment
from docindex.store import segments, state, tables, terms
from docindex.store.database import Session
from docindex.store.paging import count_rows

_PER_DOCUMENT = Column.NORMS, Column.LENGTHS, Column.NORMS_WITH_STOP_WORDS, Column.LENGTHS_WITH_STOP_WORDS
_BLOCKS_AT_ONCE = 500

Sums = NDArray[np.uint64]


def check(opened: Snapshot, derived: Derived, progress: Progress | None) -> Checkup:
    session = opened.session
    found = state.read_state(session)
    snapshot = Snapshot(session, View.first(found, opened.analysis, Cache(0)))  # Nothing remembered is trusted.
    analyzer = snapshot.analyzer
    problems: list[str] = []
    try:
        problems += session.problems()
        problems += _segment_problems(snapshot, found.next_number)
        sums = np.zeros(snapshot.passages().total, np.uint64)
        problems += _posting_problems(snapshot, sums)
        problems += derived.problems(snapshot)
        problems += _document_problems(snapshot, sums, invert_stored(session, analyzer), derived, progress)
        problems += vector_upkeep.problems(snapshot)
    except DamagedIndexError as error:
        problems.append(str(error))
    except (ValueError, IndexError, KeyError) as error:
        problems.append(f"Stored arrays or fields cannot be decoded: {error}")
    return Checkup(not problems, snapshot.layout.count, problems)


def _segment_problems(snapshot: Snapshot, next_number: int) -> Iterator[str]:
    layout, numbers = snapshot.layout, snapshot.numbers()
    if len(numbers) != layout.slots or (np.diff(numbers, append=next_number) <= 0).any():
        yield "The segments' document numbers are out of order, or past the counter."
    for segment, end in zip(layout.segments, layout.starts[1:], strict=True):
        dead = segment.dead_numbers()
        if len(np.intersect1d(dead, numbers)) != segment.dead_count or len(dead) != segment.dead_count:
            yield f"Segment {segment.id} has a wrong list of removed documents."
        if numbers[end - 1] != segment.last_number:
            yield f"Segment {segment.id} has a wrong last number."
    blocks = {segment: segments.block_sizes(snapshot.session, [segment], "", LAST_TERM) for segment in layout.ids}
    if [sum(size for _, size in own) for own in blocks.values()] != [segment.size for segment in layout.segments]:
        yield "A segment's size is not that of its blocks."
    expected = {tables.postings: sum(map(len, blocks.values())), tables.segment_columns: len(blocks) * len(Column)}
    for table, count in expected.items():
        if count_rows(snapshot.session, table) != count:
            yield f'The table "{table.name}" has rows that belong to no segment, or lacks some.'


def _posting_problems(snapshot: Snapshot, sums: Sums) -> Iterator[str]:
    """The damage in the stored postings, whose checksums it adds to `sums`."""
    session, term_count = snapshot.session, 0
    for postings in scan(session, snapshot.layout.segments, snapshot.first_passages(), "", LAST_TERM, positions=True):
        _add_checksums(postings, sums)
        words = [term for term in postings.terms if term > FIRST_WORD_TERM]
        term_count += len(known := terms.words_of(session, words))
        if len(known) < len(words):
            lacking = set(words).difference(known)
            yield f'The table "terms" lacks {len(lacking):,} terms, such as "{min(lacking)}".'
    if extra := count_rows(session, tables.terms) - term_count:
        yield f'The table "terms" has {extra:,} terms with no postings.'
    yield from _directory_problems(session, snapshot.layout.ids)


def _directory_problems(session: Session, ids: list[int]) -> Iterator[str]:
    """A block is found by its key, so one whose key is wrong hides its terms from queries."""
    for segment in ids:
        previous = ""
        for last_term, names in segments.block_terms(session, segment):
            own = names.split("\n")[1:-1]
            if not own or own[-1] != last_term or own[0] <= previous or own != sorted(set(own)):
                yield f"Segment {segment} has terms out of order."
                break
            previous = last_term


def _document_problems(
    snapshot: Snapshot, sums: Sums, loads: Iterable[NumberedSegment], derived: Derived, progress: Progress | None
) -> Iterator[str]:
    without_row, done = snapshot.live().copy(), 0
    for load in loads:
        slots, indexed = snapshot.slots_of(load.numbers)
        if not indexed.all():
            lost = load.numbers[~indexed]
            yield f"{len(lost):,} documents are in no segment, such as number {lost[0]}."
        if indexed.any():
            without_row[slots[indexed]] = False
            for what, wrong in _differences(snapshot, sums, load, slots):
                yield from _describe(snapshot, slots[wrong & indexed], f"{what} that do not agree with their rows")
        yield from derived.problems_in(snapshot, load)
        done += len(slots)
        if progress:
            progress(done, snapshot.layout.count)
    yield from _describe(snapshot, np.flatnonzero(without_row), "postings but no row")


def _differences(snapshot: Snapshot, sums: Sums, load: NumberedSegment, slots: Ints) -> Iterator[tuple[str, Mask]]:
    """For each thing that is stored about a document, which documents of the load have it wrong."""
    fresh = {column: decode(column, data) for column, data in load.inverted.columns.items()}
    passages, stored = PassageMap(fresh[Column.PASSAGE_COUNTS]), snapshot.passages()
    blocks, expected = load.inverted.blocks, np.zeros(passages.total, np.uint64)
    for first in range(0, len(blocks), _BLOCKS_AT_ONCE):
        _add_checksums(from_blocks(blocks[first : first + _BLOCKS_AT_ONCE]), expected)
    own = ranges(stored.firsts[slots], passages.counts).clip(max=stored.total - 1)

    def in_any_passage(wrong: Mask) -> Mask:
        return np.logical_or.reduceat(wrong, passages.firsts[:-1])

    def differing(columns: Iterable[Column], indices: Ints) -> Mask:
        agreeing = [np.isclose(snapshot.column(name)[indices], fresh[name], 1e-6, 0) for name in columns]
        return np.asarray(~np.all(agreeing, axis=0))

    yield "postings", in_any_passage(sums[own] != expected)
    yield "norms or lengths", differing(_PER_DOCUMENT, slots)
    lacks_context = bool(fresh[Column.HAS_CONTEXT].any()) and not snapshot.has_context()
    yield (
        "passages",
        in_any_passage(differing(PER_PASSAGE, own)) | (stored.counts[slots] != passages.counts) | lacks_context,
    )
    source_ids = snapshot.source_ids()[slots]
    yield "sources", (source_ids != load.source_ids) | ~np.isin(source_ids, list(snapshot.source_names()))
    id_bytes, id_starts = fresh[Column.ID_BYTES].tobytes(), starts_of(fresh[Column.ID_LENGTHS]).tolist()
    ids = zip(keys_of(snapshot, slots.tolist()), pairwise(id_starts), strict=True)
    yield "ids", np.array([id_.encode() != id_bytes[start:end] for (_, id_), (start, end) in ids])


def _add_checksums(postings: Postings, sums: Sums) -> None:
    assert postings.position_gaps is not None
    starts = starts_of(postings.frequencies)
    if starts[-1] != len(postings.position_gaps) or not postings.frequencies.all():
        raise ValueError("a block's counts do not agree with its positions")
    term_hashes = np.array([xxhash.xxh3_64_intdigest(term.encode()) for term in postings.terms], np.uint64)
    mixed = np.repeat(term_hashes, np.diff(starts[postings.starts]))
    mixed += from_gaps(postings.position_gaps, starts).view(np.uint64)
    mixed *= np.uint64(0x9E3779B97F4A7C15)
    mixed *= mixed >> np.uint64(32) | np.uint64(1)  # Not linear, so that swapped positions do not cancel out.
    np.add.at(sums, postings.documents, np.add.reduceat(mixed, starts[:-1]))


def _describe(snapshot: Snapshot, slots: Ints, what: str) -> Iterator[str]:
    if len(slots):
        yield f"{len(slots):,} documents have {what}, such as number {snapshot.numbers()[slots[0]]}."
