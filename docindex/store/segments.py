"""Segments, with their columns and their blocks of postings."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

from sqlalchemy import (
    BigInteger,
    ClauseElement,
    ColumnElement,
    Select,
    Table,
    Text,
    bindparam,
    delete,
    func,
    select,
    true,
    update,
)

from docindex.segments.blocks import Block
from docindex.segments.columns import Column
from docindex.segments.segment import Segment
from docindex.store.database import Row, Session
from docindex.store.statements import Prepared, each, listed
from docindex.store.tables import postings, segment_columns, segments

_BLOCKS_PER_INSERT = 2048
_LISTS = postings.c.terms, postings.c.ends, postings.c.document_gaps, postings.c.frequencies


def _block_holding(segment: ColumnElement[int], term: ColumnElement[str]) -> ColumnElement[str]:
    """The last term of the only block of the segment that could hold the term."""
    blocks = postings.alias()
    found = select(func.min(blocks.c.last_term)).where(blocks.c.segment_id == segment, blocks.c.last_term >= term)
    return found.correlate_except(blocks).scalar_subquery()


def _for_terms() -> Select[*tuple[Any, ...]]:
    segment, term = each("segments", BigInteger), each("terms", Text)
    holds = (postings.c.segment_id == segment) & (postings.c.last_term == _block_holding(segment, term))
    # The outer join fixes the order of the loops. Left to itself, SQLite tries each term against every block.
    return select(term, segment, *_LISTS).select_from(segment.table.join(term.table, true()).outerjoin(postings, holds))


def _in_range() -> Select[*tuple[Any, ...]]:
    segment, through = each("segments", BigInteger), bindparam("through", type_=Text)
    return select(segment, postings.c.last_term, postings.c.size, *_LISTS).where(
        postings.c.segment_id == segment,
        postings.c.last_term > bindparam("after"),
        postings.c.last_term <= func.coalesce(_block_holding(segment, through), through),
    )


def _in_segments(table: Table) -> ColumnElement[bool]:
    return table.c[0].in_(listed("segments", BigInteger))


_select_for_terms = Prepared(_for_terms)
_select_for_terms_with_positions = Prepared(lambda: _for_terms().add_columns(postings.c.position_gaps))
_select_range = Prepared(_in_range)
_select_range_with_positions = Prepared(lambda: _in_range().add_columns(postings.c.position_gaps))


@Prepared
def _select_columns() -> ClauseElement:
    is_wanted = segment_columns.c.name.in_(listed("names", Text))
    return select(segment_columns).where(_in_segments(segment_columns), is_wanted)


@Prepared
def _update_dead() -> ClauseElement:
    segment = update(segments).where(segments.c.id == bindparam("segment"))
    return segment.values(dead_count=bindparam("count"), dead=bindparam("numbers"))


def blocks_for_terms(session: Session, ids: list[int], terms: list[str], positions: bool = False) -> list[Row]:
    """In no order: a term, a segment's id, and the block that could hold the term there, from its `terms` on."""
    rows = session.run(_select_for_terms_with_positions if positions else _select_for_terms, segments=ids, terms=terms)
    return [row for row in rows if row[2] is not None]


def terms_without_postings(session: Session, ids: list[int], terms: list[str]) -> list[str]:
    """The terms among these that none of the segments has."""
    segment, term = each("segments", BigInteger), each("terms", Text)
    pairs = segment.table.join(term.table, true())
    keys = select(segment, _block_holding(segment, term).label("key")).select_from(pairs).distinct().subquery()
    has_key = (postings.c.segment_id == keys.c.value) & (postings.c.last_term == keys.c.key)
    blocks = select(func.coalesce(postings.c.terms, "")).select_from(keys.outerjoin(postings, has_key))
    missing = set(terms)
    for (names,) in session.run(blocks, segments=ids, terms=terms):
        missing.difference_update(names.split("\n"))
    return sorted(missing)


def blocks_between(
    session: Session, ids: list[int], after: str, through: str, positions: bool
) -> dict[int, list[Block]]:
    """For each segment that has any, in order, the blocks that could hold a term with `after < term <= through`."""
    statement = _select_range_with_positions if positions else _select_range
    found: dict[int, list[Block]] = {}
    for row in sorted(session.run(statement, segments=ids, after=after, through=through)):
        found.setdefault(row[0], []).append(Block(*row[1:]))
    return found


def block_sizes(session: Session, ids: list[int], after: str, through: str) -> list[tuple[str, int]]:
    """The last term and size of the segments' blocks, in the order of those terms."""
    key = postings.c.last_term
    sizes = select(key, postings.c.size).where(_in_segments(postings), key > after, key <= through)
    return sorted(session.run(sizes, segments=ids))


def block_terms(session: Session, segment: int) -> list[tuple[str, str]]:
    """The last term and all the terms of each of the segment's blocks, in order."""
    return sorted(session.run(select(postings.c.last_term, postings.c.terms).where(postings.c.segment_id == segment)))


def read_columns(session: Session, ids: list[int], names: Iterable[Column]) -> dict[tuple[int, Column], bytes]:
    rows = session.run(_select_columns, segments=ids, names=[name.value for name in names])
    return {(segment, Column(name)): data for segment, name, data in rows}


def write_segment(session: Session, segment: Segment, columns: Mapping[Column, bytes], blocks: Iterable[Block]) -> None:
    session.insert(segments, {name: [value] for name, value in segment._asdict().items()})
    names, data = [name.value for name in columns], list(columns.values())
    session.insert(segment_columns, {"segment_id": [segment.id] * len(names), "name": names, "data": data})
    remaining = iter(blocks)
    while some := list(islice(remaining, _BLOCKS_PER_INSERT)):
        values = dict(zip(Block._fields, zip(*some, strict=True), strict=True))
        session.insert(postings, {"segment_id": [segment.id] * len(some), **values})


def write_dead(session: Session, segment: Segment) -> None:
    session.run(_update_dead, segment=segment.id, count=segment.dead_count, numbers=segment.dead)


def delete_segments(session: Session, gone: Sequence[Segment]) -> None:
    for table in postings, segment_columns, segments:
        session.run(delete(table).where(_in_segments(table)), segments=[segment.id for segment in gone])


def delete_all_segments(session: Session) -> None:
    """Stray rows too. TRUNCATE would be faster, but would break other readers' snapshots."""
    for table in postings, segment_columns, segments:
        session.run(delete(table))
