"""Recognising an index's format, and running the migrations. Only the latter imports Alembic."""

import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import select
from sqlalchemy.exc import DBAPIError

from docindex.errors import IncompatibleIndexError, NoIndexError
from docindex.store.database import Database, OnWait, Session
from docindex.store.tables import REVISION, alembic_version, metadata

_OUR_REVISION = re.compile(r"docindex_(\d*)")
_one_at_a_time = threading.Lock()  # Alembic keeps the running migration in global variables.


def revision_of(session: Session) -> str | None:
    """The index's format, or None if there is room for a new index. Another program's tables are an error."""
    database, names = session.database, session.table_names()
    if alembic_version.name in names:
        for (revision,) in session.run(select(alembic_version)):
            if _OUR_REVISION.match(revision):
                return str(revision)
    if foreign := sorted(names & {alembic_version.name, *metadata.tables} if database.shares_tables else names):
        advice = "Add ?schema=docindex to the URL." if database.shares_tables else "Choose another file."
        raise IncompatibleIndexError(
            f'{database.name} is not a docindex index: its table "{foreign[0]}" is another program\'s. {advice}'
        )
    return None


def require_known(revision: str | None, name: str) -> str:
    """The revision, if it is of this format or an earlier one."""
    if revision is None:
        elsewhere = " If it has a schema, name that with ?schema=NAME." * ("://" in name and "schema=" not in name)
        raise NoIndexError(f"There is no index in {name}. Create one with `docindex add PATH`.{elsewhere}")
    if not 0 < _format_of(revision) <= _format_of(REVISION):
        newer = revision.removeprefix("docindex_")
        raise IncompatibleIndexError(f"{name} was written by a newer docindex (format {newer}). Install that release.")
    return revision


def require_current(revision: str | None, name: str) -> None:
    if revision != REVISION:
        require_known(revision, name)
        raise IncompatibleIndexError(f"{name} has an older format. Run `docindex upgrade`.")


@contextmanager
def migrating(database: Database, on_wait: OnWait | None = None) -> Iterator[Session]:
    """One transaction in which tables may be made or changed. It is committed if the block ends well.

    Tables that are added to an index are open to the same roles as its documents.
    """

    def begin(session: Session) -> None:
        revision_of(session)  # Taking the lock changes a SQLite file's header, so another program's is refused first.
        session.connection.rollback()
        session.begin_migration(on_wait)

    database.create()
    with database.start(begin)[0] as session:
        try:
            session.connection.dialect.initialize(session.connection)
            earlier = session.table_names() & metadata.tables.keys()
            yield session
            if earlier:
                session.copy_rights(session.table_names() & metadata.tables.keys() - earlier)
        except DBAPIError as error:
            raise database.explain(error.orig or error) from None
        session.commit()


def alembic_options(session: Session, after_step: Callable[[str], None] = lambda revision: None) -> dict[str, Any]:
    """What migrations/env.py configures Alembic with. `after_step` is told each revision that has been reached."""

    def is_ours(name: str | None, kind: str, _: object) -> bool:
        return kind != "table" or name in metadata.tables or not session.database.shares_tables

    return {
        "connection": session.connection,
        "target_metadata": metadata,
        "include_name": is_ours,
        "on_version_apply": lambda step, **_: after_step(step.up_revision_id),
    }


def migrate(options: dict[str, Any], revision: str = "head") -> None:
    """Run the migrations up to that revision, given `alembic_options`."""
    from alembic import command
    from alembic.config import Config

    package = Path(__file__).parents[1]
    installed = package / "migrations"  # The wheel has them inside the package, and a checkout beside it.
    config = Config(attributes={"options": options})
    folder = installed if installed.is_dir() else package.parent / "migrations"
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    with _one_at_a_time:
        command.upgrade(config, revision)


def _format_of(revision: str) -> int:
    match = _OUR_REVISION.match(revision)
    return int(match[1] or 0) if match else 0
