"""Reading and copying whole tables in bounded memory, by key, since server-side cursors differ between the drivers."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import JSON, ColumnElement, MetaData, Select, Table, Text, cast, func, select, tuple_

from docindex.results import Progress
from docindex.store import schema, tables
from docindex.store.database import Row, Session

_PAGE_BYTES = 4_000_000
_MAX_ROWS = 4_096


def pages(
    session: Session, rows: Select[*tuple[Any, ...]], key: Sequence[ColumnElement[Any]], after: Row = ()
) -> Iterator[list[Row]]:
    """The rows after a value of the key, which is their first columns. Pages grow for as long as rows are small."""
    ordered, limit = rows.order_by(*key), 4
    while page := session.run((ordered.where(tuple_(*key) > tuple_(*after)) if after else ordered).limit(limit)):
        yield page
        size = 1 + sum([len(value) for row in page for value in row if type(value) in (str, bytes)])
        limit = max(1, min(2 * limit, _MAX_ROWS, len(page) * _PAGE_BYTES // size))
        after = page[-1][: len(key)]


def count_rows(session: Session, table: Table) -> int:
    return int(session.run(select(func.count()).select_from(table))[0][0])


def insert_rows(session: Session, table: Table, rows: Sequence[Row]) -> None:
    session.insert(table, dict(zip(table.c.keys(), zip(*rows, strict=True), strict=False)))


def replace_rows(session: Session, replacements: Mapping[str, list[Row]]) -> None:
    """Give each named table these rows instead of its own."""
    for name, rows in replacements.items():
        session.run(tables.metadata.tables[name].delete())
        insert_rows(session, tables.metadata.tables[name], rows)


def copy_tables(
    source: Session, target: Session, replacements: Mapping[str, list[Row]], progress: Progress | None
) -> None:
    """Fill the target's new tables, which are of the source's format, with the source's rows or their replacements."""
    reflected = MetaData()
    reflected.reflect(target.connection, only=lambda name, _: name in tables.metadata.tables)
    if schema.revision_of(target) != tables.REVISION:  # The current format's migration has done this.
        target.allow_replication(tables.state)
        target.allow_replication(tables.settings)
    target.run(tables.state.delete())
    for name, rows in replacements.items():
        insert_rows(target, tables.metadata.tables[name], rows)
    copied = [table for table in reflected.sorted_tables if table.name not in replacements]
    done, total = 0, sum(count_rows(source, table) for table in copied) if progress else None
    for table in copied:
        whole = select(*(cast(column, Text) if isinstance(column.type, JSON) else column for column in table.c))
        for rows in pages(source, whole, list(table.primary_key)) if table.primary_key else [source.run(whole)]:
            insert_rows(target, table, rows)
            done += len(rows)
            if progress:
                progress(done, total)
