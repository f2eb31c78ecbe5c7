"""Opening an index, creating one, and bringing its format up to date."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from docindex.analysis.analyzer import Analyzer
from docindex.engine.view import Analysis, settings_of
from docindex.errors import IncompatibleIndexError, InputError, NoIndexError
from docindex.store import schema, state
from docindex.store.database import Database
from docindex.store.session import OnWait, Session
from docindex.store.state import Settings, new_token
from docindex.store.tables import REVISION


class AnalyzerChoice(NamedTuple):
    """What the user asked for. None leaves a setting as it is."""

    name: str | None = None
    language: str | None = None
    stop_words: Iterable[str] | None = None

    def resolve(self, current: Settings | None = None) -> Analyzer:
        """Another analyser or language brings its own stop words, unless some are given."""
        from docindex.analysis.languages import make_analyzer

        if isinstance(self.stop_words, str):
            raise InputError("stop_words takes a list of words.")
        if current is None:
            return make_analyzer(self.name or "standard", self.language or "english", self.stop_words)
        wanted = make_analyzer(self.name or current.analyzer, self.language or current.language, self.stop_words)
        if self.stop_words is None and (wanted.name, wanted.language) == (current.analyzer, current.language):
            return replace(wanted, stop_words=frozenset(current.stop_words.split()))
        return wanted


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
        analyzer = choice.resolve()
        if created := _create(database, analyzer, on_wait):
            return created
        # Another process was first.
        again = choice._replace(stop_words=None if choice.stop_words is None else analyzer.stop_words)
        return open_or_create(database, again, False, exist_ok, on_wait)
    if not exist_ok:
        raise InputError(f"There is an index in {database.name} already. To change its settings, use reindex.")
    if choice != AnalyzerChoice() and settings_of(choice.resolve(settings))[:3] != settings[:3]:
        raise IncompatibleIndexError(
            f"{database.name} has other settings ({settings.analyzer}, {settings.language}). To change them, reindex."
        )
    return Analysis(token, settings)


@contextmanager
def new_tables(database: Database, on_wait: OnWait | None = None) -> Iterator[Session | None]:
    """A transaction with empty tables to fill, or None if the database has an index already."""
    with schema.migrating(database, on_wait) as (session, connection):
        if (revision := schema.revision_of(session)) is None:
            schema.migrate(connection)
        else:
            schema.require_current(revision, database.name)
        yield session if state.read_settings(session)[1] is None else None


def _create(database: Database, analyzer: Analyzer, on_wait: OnWait | None) -> Analysis | None:
    analysis = Analysis(new_token(), settings_of(analyzer))
    with new_tables(database, on_wait) as session:
        if session:
            state.write_settings(session, analysis.settings)
            state.write_state(session, state.State(new_token(), analysis.token, 1, ()))
    return analysis if session else None


def upgrade_format(database: Database) -> str:
    """Run the migrations that the index lacks, and say what was done."""
    session, revision = database.start(schema.revision_of)
    session.end()
    schema.refuse_unknown(revision, database.name)
    if revision == REVISION:
        return f"{database.name} has the current format already."
    with schema.migrating(database) as (session, connection):
        schema.migrate(connection)
        # Readers that have it open look at the format again when they see a new commit.
        state.write_state(session, state.read_state(session)._replace(commit_token=new_token()))
    return f"Upgraded {database.name} to the current format."
