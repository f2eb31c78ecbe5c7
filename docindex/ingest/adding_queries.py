"""The entry points for a query that the user gives, and what is remembered of it."""

from collections.abc import Iterator
from typing import Unpack

from docindex.documents import Report
from docindex.engine.access import Access
from docindex.formats.objects import clean_source
from docindex.formats.options import Options
from docindex.ingest.adding import ReadOptions, RunOptions, changes_of_id, read_options, run_settings
from docindex.ingest.guards import Confirm
from docindex.ingest.own_queries import OwnQuery, own_query, record_own_query
from docindex.ingest.places import Place
from docindex.ingest.planning import SourceSaver
from docindex.ingest.queries import Query, QueryInput, SourceQuery, query_of_user
from docindex.ingest.run import Run, nothing_done
from docindex.store.foreign import foreign_database
from docindex.store.location import Location
from docindex.store.sources import StoredSource, read_sources


def add_sql(
    access: Access,
    sql: str,
    from_: Location,
    source: str,
    take_over: bool,
    confirm: Confirm,
    options: RunOptions,
    removes: bool,
) -> Report:
    """`add --sql`, or with `removes`, `sync --sql`."""
    query, source = Query(sql, foreign_database(from_, access.database)), clean_source(source)
    given, settings = read_options(options), run_settings(options, confirm, removes)
    Options(**given)
    with access.reading() as snapshot:
        before = (known := read_sources(snapshot.session)).get(source)
        job = query.job(source, (before.options if before else {}) | given)
        if before and before.place and query.is_that_of(before):
            job.place = Place.from_json(before.place)
        elif before and before.place:
            job.is_own_place = take_over or bool(query_of_user(snapshot.session, before))
        rows = SourceQuery(job, query, snapshot.session, before, removes)
    saver = SourceSaver(known)
    report = Run(access, settings, [], [rows], rows.holdings, saver).perform()
    if not settings.dry_run and (rows.count or (rows.has_no_rows and not (before and before.place))):
        if not rows.count:  # A new application's table is empty, and later rows are to be found.
            with access.writing() as transaction:
                saver.save(transaction.session, [job])
        report.notes += _remember(access, rows, before, removes)
    if report.added and not removes:
        report.notes += changes_of_id([job], known)
    return report


def _remember(access: Access, rows: SourceQuery, before: StoredSource | None, removes: bool) -> Iterator[str]:
    """Record that `sync` may run the query for this user. Yields notes on what the next `sync` will do."""
    query, source = rows.query, rows.job.source
    if not rows.job.is_own_place:
        yield f'Source "{source}" is read from elsewhere, so sync will not run this query; for that, give --take-over'
        return
    if before and before.place and not (removes or query.is_that_of(before)):
        yield f'Source "{source}" now has this query alone; sync will remove the rows that only an earlier one gave'
    if (own := OwnQuery(query.sql, query.database.address)) != own_query(access.database, source):
        try:
            record_own_query(access.database, source, own)
        except OSError as error:
            yield f"The query cannot be recorded in {error.filename} ({error.strerror}), so sync needs --sql and --from"
        if query.database.needs_password:
            yield "The password was not stored; sync takes it from PGPASSWORD or ~/.pgpass"


def check_sql(sql: str, from_: Location, source: str, **options: Unpack[ReadOptions]) -> None:
    """Raise the errors that need no index to be seen, so that none is created in vain."""
    query, report = Query(sql, foreign_database(from_)), Report()
    rows = QueryInput(query.job(clean_source(source), read_options(options)), query)
    if rows.first_batch(report) is None and report.failed:
        raise nothing_done(report)
