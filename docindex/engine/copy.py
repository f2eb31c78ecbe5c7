"""Copying an index, row for row, from one snapshot into one transaction."""

from contextlib import closing, suppress

from docindex.engine.opening import new_tables
from docindex.errors import InputError, NoIndexError
from docindex.results import Progress
from docindex.store import state, tables
from docindex.store.location import Location, database_at
from docindex.store.paging import count_rows, table_pages
from docindex.store.session import Session


def copy(source: Session, destination: Location, progress: Progress | None) -> None:
    with closing(database_at(destination)) as database:
        if database.is_temporary:
            raise InputError("A copy in memory would be gone at once. Name a file or a URL.")
        exists = InputError(f"There is an index in {database.name} already. Copy to a new place.")
        with suppress(NoIndexError):
            if state.open_index(database)[1]:
                raise exists
        with database.being_filled(source.database) as filled, new_tables(filled) as session:
            if session is None:
                raise exists
            _copy_rows(source, session, progress)


def _copy_rows(source: Session, target: Session, progress: Progress | None) -> None:
    state.write_state(target, state.read_state(source)._replace(commit_token=state.new_token()))
    copied = [table for table in tables.metadata.sorted_tables if table is not tables.state]
    done, total = 0, sum(count_rows(source, table) for table in copied) if progress else None
    for table in copied:
        for rows in table_pages(source, table):
            target.insert(table, dict(zip(table.c.keys(), zip(*rows, strict=True), strict=True)))
            done += len(rows)
            if progress:
                progress(done, total)
