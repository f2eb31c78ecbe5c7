"""Copying an index of any known format, row for row, from one snapshot into one transaction."""

from contextlib import closing, suppress

from docindex.engine import vector_upkeep
from docindex.engine.caches import Cache
from docindex.engine.erasure import copy_live_postings
from docindex.engine.opening import new_tables
from docindex.engine.rebuild import Derived
from docindex.engine.settings import Analysis, AnalyzerChoice, settings_of
from docindex.engine.snapshot import Snapshot, View
from docindex.errors import InputError, NoIndexError
from docindex.results import Copied, Progress
from docindex.store import schema, state, tables
from docindex.store.database import Database, Session
from docindex.store.location import Location, database_at
from docindex.store.paging import copy_tables, count_rows

_CACHE_BYTES = 64 << 20


def copy(source: Database, destination: Location, derived: Derived, progress: Progress | None) -> Copied:
    with closing(database_at(destination)) as database:
        if database.is_temporary:
            raise InputError("A copy in memory would be gone at once. Name a file or a URL.")
        exists = InputError(f"There is an index in {database.name} already. Copy to a new place.")
        if _holds_index(database):
            raise exists
        _require_index(source)
        with source.start(lambda session: session.begin_read(state.select_commit_token))[0] as original:
            original.keep_snapshot()
            revision = schema.require_known(schema.revision_of(original), source.name)
            with database.destination_for(source) as draft, new_tables(draft, revision) as session:
                if session is None:
                    raise exists
                replacements = {}
                if revision == tables.REVISION:
                    snapshot = _snapshot(original)
                    replacements = derived.without_removed_words(snapshot) | copy_live_postings(snapshot, session)
                    vector_upkeep.copy_live(snapshot, session)
                    replacements[tables.vectors.name] = []
                copy_tables(original, session, replacements, progress)
                settings, count = state.read_in_any_format(session)[1], count_rows(session, tables.documents)
                assert settings
                return Copied(database.name, count, settings.analyzer, settings.language, session.bytes_used())


def _snapshot(session: Session) -> Snapshot:
    """It uses the installed analyser even if another built the index, since a copy is the backup before `reindex`."""
    found, settings = state.read_state(session), state.read_settings(session)[1]
    assert settings
    analysis = Analysis(found.settings_token, settings_of(AnalyzerChoice().resolve(settings)))
    return Snapshot(session, View.first(found, analysis, Cache(_CACHE_BYTES)))


def _require_index(database: Database) -> None:
    session, revision = database.start(schema.revision_of)
    with session:
        schema.require_known(revision, database.name)
        if state.read_in_any_format(session)[1] is None:
            raise NoIndexError(f"There is no index in {database.name}, so there is nothing to copy.")


def _holds_index(database: Database) -> bool:
    with suppress(NoIndexError):
        _require_index(database)
        return True
    return False
