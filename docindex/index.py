"""The public classes. Their methods are in `api`, by area."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Self

from docindex.api.adding import Adding, Exporting
from docindex.api.browsing import Browsing
from docindex.api.changing import Changing
from docindex.api.clusters import ChangingClusters, ReadingClusters
from docindex.api.comparing import Comparing
from docindex.api.evaluating import Evaluating
from docindex.api.exploring import Exploring
from docindex.api.maintaining import Maintaining
from docindex.api.searching import Searching
from docindex.engine.access import Access, HeldAccess, SharedAccess
from docindex.engine.opening import AnalyzerChoice, open_or_create, upgrade_format
from docindex.store.location import Location, database_at
from docindex.store.session import OnWait

DEFAULT_CACHE_BYTES = 1 << 30


class Reader(Searching, Browsing, Evaluating, Exporting, Exploring, Comparing, ReadingClusters):
    """The methods that read. One from `Index.snapshot` sees the same index in every call."""

    def __init__(self, access: Access) -> None:
        self._access = access

    @property
    def name(self) -> str:
        """The index's path or URL, without any password."""
        return self._access.database.name


class Writer(Reader, Changing, Adding, ChangingClusters):
    """The methods that read and write. One from `Index.transaction` sees its own changes before others do."""


class Index(Writer, Maintaining):
    """A search index in a SQLite file or a Postgres database. Threads may share it."""

    _access: SharedAccess

    def __init__(
        self,
        location: Location,
        *,
        create: bool = False,
        exist_ok: bool = True,
        analyzer: str | None = None,
        language: str | None = None,
        stop_words: Iterable[str] | None = None,
        cache_bytes: int = DEFAULT_CACHE_BYTES,
        on_wait: OnWait | None = None,
    ) -> None:
        """Open the index at a path, a URL or ":memory:". With `create`, make it if there is none.

        `analyzer`, `language` and `stop_words` are for a new index; an existing one must agree with those given.
        `cache_bytes` bounds the postings kept in memory. `on_wait` is told when a change waits for another writer.
        """
        database = database_at(location)
        try:
            choice = AnalyzerChoice(analyzer, language, stop_words)
            analysis = open_or_create(database, choice, create or database.is_temporary, exist_ok, on_wait)
        except BaseException:
            database.close()
            raise
        super().__init__(SharedAccess(database, analysis, cache_bytes, on_wait))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Index({self.name!r})"

    def close(self) -> None:
        self._access.database.close()

    @contextmanager
    def snapshot(self) -> Iterator[Reader]:
        """One unchanging view, for the length of the block. Writers do not wait for it."""
        with self._access.reading() as snapshot, closing(HeldAccess(snapshot)) as access:
            yield Reader(access)

    @contextmanager
    def transaction(self) -> Iterator[Writer]:
        """Changes that are committed together when the block ends, or not at all. Other writers wait meanwhile."""
        with self._access.writing() as transaction, closing(HeldAccess(transaction)) as access:
            yield Writer(access)


def upgrade(location: Location) -> str:
    """Migrate an index that an earlier release wrote, and say what was done."""
    with closing(database_at(location)) as database:
        return upgrade_format(database)
