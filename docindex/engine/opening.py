"""Opening an index, and creating one."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from docindex.analysis.analyzer import Analyzer
from docindex.engine.settings import Analysis, AnalyzerChoice, settings_of
from docindex.errors import IncompatibleIndexError, InputError, NoIndexError
from docindex.store import schema, state
from docindex.store.database import Database, OnWait, Session
from docindex.store.tables import REVISION


def open_or_create(
    database: Database, choice: AnalyzerChoice, may_create: bool, exist_ok: bool, on_wait: OnWait | None
) -> Analysis:
    try:
        token, settings = state.open_index(database)
    except NoIndexError:
        if not may_create:
            raise
        settings = None
    if settings is None:
        if not may_create:
            raise NoIndexError(f"The index in {database.name} has no settings yet. Run `docindex init`.")
        choice = choice._replace(stop_words=_kept(choice.stop_words), add_stop_words=_kept(choice.add_stop_words))
        if created := _create(database, choice.resolve(), on_wait):
            return created
        return open_or_create(database, choice, False, exist_ok, on_wait)  # Another process was first.
    if not exist_ok:
        raise InputError(f"There is an index in {database.name} already. To change its settings, use reindex.")
    if choice != AnalyzerChoice() and settings_of(choice.resolve(settings))[:3] != settings[:3]:
        raise IncompatibleIndexError(
            f"{database.name} has other settings ({settings.analyzer}, {settings.language}). To change them, reindex."
        )
    return Analysis(token, settings)


@contextmanager
def new_tables(database: Database, revision: str = REVISION, on_wait: OnWait | None = None) -> Iterator[Session | None]:
    """A transaction with empty tables of that revision to fill, or None if the database has an index already."""
    with schema.migrating(database, on_wait) as session:
        if (found := schema.revision_of(session)) is None:
            schema.migrate(schema.alembic_options(session), revision)
        else:
            schema.require_current(found, database.name)
        is_empty = found in (None, revision) and state.read_in_any_format(session)[1] is None
        yield session if is_empty else None


def _kept(words: Iterable[str] | None) -> Iterable[str] | None:
    """Words that can be read twice."""
    return list(words) if isinstance(words, Iterator) else words


def _create(database: Database, analyzer: Analyzer, on_wait: OnWait | None) -> Analysis | None:
    analysis = Analysis(state.new_token(), settings_of(analyzer))
    with new_tables(database, on_wait=on_wait) as session:
        if session:
            state.write_settings(session, analysis.settings)
            state.write_state(session, analysis.token, next_number=1)
    return analysis if session else None
