"""Recognising an index, and creating or upgrading its tables. Only the latter imports Alembic."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import ClauseElement, Connection, StaticPool, create_engine, select
from sqlalchemy.exc import DBAPIError

from docindex.errors import IncompatibleIndexError, NoIndexError
from docindex.store.database import Database
from docindex.store.location import Location, database_at
from docindex.store.session import OnWait, Session
from docindex.store.tables import REVISION, alembic_version, metadata

_REVISION_PREFIX = "docindex_"
_one_at_a_time = threading.Lock()  # Alembic keeps the running migration in global variables.


def _revision() -> ClauseElement:
    return select(alembic_version.c.version_num)


def revision_of(session: Session) -> str | None:
    """The index's format, or None if there is room for a new index. Another program's tables are an error."""
    database, names = session.database, session.table_names()
    if alembic_version.name in names:
        for (revision,) in session.run(_revision):
            if revision.startswith(_REVISION_PREFIX):
                return str(revision)
    if foreign := sorted(names & {alembic_version.name, *metadata.tables} if database.shares_tables else names):
        advice = "Add ?schema=docindex to the URL." if database.shares_tables else "Choose another file."
        raise IncompatibleIndexError(
            f'{database.name} is not a docindex index: its table "{foreign[0]}" is another program\'s. {advice}'
        )
    return None


def refuse_unknown(revision: str | None, name: str) -> None:
    """Only this format and earlier ones pass."""
    if revision is None:
        elsewhere = " If it has a schema, name that with ?schema=NAME." * ("://" in name and "schema=" not in name)
        raise NoIndexError(f"There is no index in {name}. Create one with `docindex add PATH`.{elsewhere}")
    number = revision.removeprefix(_REVISION_PREFIX)
    if not number.isdecimal() or int(number) > int(REVISION.removeprefix(_REVISION_PREFIX)):
        raise IncompatibleIndexError(f"{name} was written by a newer docindex (format {number}). Install that release.")


def require_current(revision: str | None, name: str) -> None:
    if revision != REVISION:
        refuse_unknown(revision, name)
        raise IncompatibleIndexError(f"{name} has an older format. Run `docindex upgrade`.")


@contextmanager
def migrating(database: Database, on_wait: OnWait | None = None) -> Iterator[tuple[Session, Connection]]:
    """One transaction in which tables may be made, both as a session and as the connection that Alembic needs."""
    session = database.connect(create=True)
    with closing(session.connection):
        revision_of(session)  # Taking the lock changes a SQLite file's header, so another program's is refused first.
        engine = create_engine(database.engine_url, creator=lambda: session.connection, poolclass=StaticPool)
        try:
            with engine.connect() as connection, connection.begin():
                session.begin_migration(on_wait)
                yield session, connection
                session.commit()
        except DBAPIError as error:
            raise database.explain(error.orig if isinstance(error.orig, Exception) else error) from None


def migrate(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    package = Path(__file__).parents[1]
    installed = package / "migrations"  # The wheel has them inside the package, and a checkout beside it.
    config = Config(attributes={"connection": connection})
    folder = installed if installed.is_dir() else package.parent / "migrations"
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    with _one_at_a_time:
        command.upgrade(config, "head")


@contextmanager
def connect_for_alembic(location: Location) -> Iterator[Connection]:
    with closing(database_at(location)) as database, migrating(database) as (_, connection):
        yield connection
