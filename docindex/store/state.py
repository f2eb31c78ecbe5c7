"""The two tables with one row each: what changes at every commit, and how text is analysed."""

import os
from typing import NamedTuple

from sqlalchemy import ClauseElement, bindparam, delete, insert, select, true, update

from docindex.errors import DamagedIndexError
from docindex.segments.segment import Segment
from docindex.store import schema
from docindex.store.database import Database, MissingTableError, Row, Session
from docindex.store.statements import Prepared
from docindex.store.tables import REVISION, alembic_version, models, segments, settings, state, synonyms


class Settings(NamedTuple):
    analyzer: str
    language: str
    stop_words: str
    """Sorted, with spaces between."""
    fingerprint: str


class State(NamedTuple):
    """The index as of one commit. Tokens are random, because counters repeat after a rollback or a restore."""

    commit_token: int
    settings_token: int
    next_number: int
    """Document numbers never go back, so they give the order in which documents were added."""
    segments: tuple[Segment, ...]
    may_have_synonyms: bool = True
    may_have_models: bool = True
    """If False, a reader need not ask for them."""


def new_token() -> int:
    return int.from_bytes(os.urandom(8)) >> 1


@Prepared
def select_commit_token() -> ClauseElement:
    return select(state.c.commit_token)


@Prepared
def select_state() -> ClauseElement:
    rows = state.join(alembic_version, true()).outerjoin(segments, true())
    has_rows = select(synonyms.c.line).exists(), select(models.c.id).exists()
    return select(alembic_version, state, *has_rows, segments).select_from(rows).order_by(segments.c.first_number)


@Prepared
def _update_state() -> ClauseElement:
    return update(state).values({column: bindparam(f"new_{column.name}") for column in state.c})


def to_state(rows: list[Row], name: str) -> State:
    """From the rows of `select_state`."""
    revision, commit_token, settings_token, next_number, has_synonyms, has_models = _first(rows, name)[:6]
    schema.require_current(revision, name)
    stored = tuple([Segment._make(row[6:]) for row in rows if row[6] is not None])
    return State(commit_token, settings_token, next_number, stored, bool(has_synonyms), bool(has_models))


def read_state(session: Session) -> State:
    return to_state(session.run(select_state), session.database.name)


def write_state(session: Session, settings_token: int, next_number: int) -> None:
    """With a new commit token. Segments are written as they change."""
    tokens = {"new_commit_token": new_token(), "new_settings_token": settings_token}
    session.run(_update_state, **tokens, new_next_number=next_number)


def read_settings(session: Session) -> tuple[int, Settings | None]:
    """The settings' token, and the settings. Tables that `alembic upgrade` made by itself have none yet."""
    rows = state.join(alembic_version, true()).outerjoin(settings, true())
    found = session.run(select(alembic_version, state.c.settings_token, settings).select_from(rows))
    revision, token, *values = _first(found, session.database.name)
    if revision != REVISION:
        schema.require_current(schema.revision_of(session), session.database.name)
    return token, None if values[0] is None else Settings._make(values)


def read_in_any_format(session: Session) -> tuple[State, Settings | None]:
    """What an upgrade needs, which every format has: the state without its segments, and the settings."""
    counters = _first(session.run(select(state)), session.database.name)
    return State(counters[0], counters[1], counters[2], ()), next(
        map(Settings._make, session.run(select(settings))), None
    )


def write_settings(session: Session, new: Settings) -> None:
    session.run(delete(settings))
    session.run(insert(settings).values(new._asdict()))


def open_index(database: Database) -> tuple[int, Settings | None]:
    """`read_settings`, or an error that says what the database holds instead of an index."""
    try:
        session, found = database.start(read_settings)
    except MissingTableError:
        session, revision = database.start(schema.revision_of)
        with session:
            schema.require_current(revision, database.name)
            return read_settings(session)  # Another process has just created it.
    session.end()
    return found


def _first(rows: list[Row], name: str) -> Row:
    if not rows:
        raise DamagedIndexError(f'{name} is damaged: its table "state" or "alembic_version" is empty. Restore a copy.')
    return rows[0]
