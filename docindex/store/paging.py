"""Reading a whole table in bounded memory, by key, since a server-side cursor differs between the two drivers."""

from collections.abc import Callable, Iterator
from functools import cache

from sqlalchemy import ClauseElement, Table, bindparam, func, select, tuple_

from docindex.store.session import Row, Session
from docindex.store.statements import Statement

_PAGE_BYTES = 4_000_000
_MAX_ROWS = 4_096


def pages(read: Callable[[Row | None, int], list[Row]]) -> Iterator[list[Row]]:
    """`read` is given the last row so far and how many more to return. Pages grow for as long as rows are small."""
    last, limit = None, 4
    while rows := read(last, limit):
        yield rows
        size = 1 + sum([len(value) for row in rows for value in row if type(value) in (str, bytes)])
        last, limit = rows[-1], max(1, min(2 * limit, _MAX_ROWS, len(rows) * _PAGE_BYTES // size))


def table_pages(session: Session, table: Table) -> Iterator[list[Row]]:
    """Every row. A table's key is its first columns; one without a key is small."""
    first_page, later_page, _ = _statements(table)
    if not table.primary_key.columns:
        return iter([session.run(table.select)])

    def read(last: Row | None, limit: int) -> list[Row]:
        key = {f"key{place}": value for place, value in enumerate((last or ())[: len(table.primary_key.columns)])}
        return session.run(later_page if last else first_page, limit=limit, **key)

    return pages(read)


def count_rows(session: Session, table: Table) -> int:
    return int(session.run(_statements(table)[2])[0][0])


@cache
def _statements(table: Table) -> tuple[Statement, Statement, Statement]:
    key = list(table.primary_key.columns)
    page = select(table).order_by(*key).limit(bindparam("limit"))

    def later_page() -> ClauseElement:
        return page.where(tuple_(*key) > tuple_(*(bindparam(f"key{place}") for place in range(len(key)))))

    return lambda: page, later_page, lambda: select(func.count()).select_from(table)
