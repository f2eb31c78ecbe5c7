"""The two ways to an index: a transaction for each call, or one that is held across calls."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any, TypeVar

from docindex.engine.caches import Cache
from docindex.engine.merge import Merge
from docindex.engine.settings import Analysis
from docindex.engine.snapshot import Snapshot, View
from docindex.engine.transaction import Transaction
from docindex.errors import InputError, NoIndexError, StorageError
from docindex.segments.segment import Segment
from docindex.store import state
from docindex.store.database import Database, OnWait, Session

T = TypeVar("T")


class Access(ABC):
    database: Database

    @abstractmethod
    def reading(self) -> AbstractContextManager[Snapshot]:
        """A snapshot that has every commit made before it."""

    def read(self, work: Callable[..., T], *arguments: Any) -> T:
        """What `work` returns for such a snapshot and the arguments. It must only read, and may be called twice."""
        with self.reading() as snapshot:
            return work(snapshot, *arguments)

    @abstractmethod
    def writing(self) -> AbstractContextManager[Transaction]:
        """The write lock. Merges that fall due are done afterwards."""


class SharedAccess(Access):
    """A transaction for each call, for any number of threads."""

    def __init__(self, database: Database, analysis: Analysis, cache_bytes: int, on_wait: OnWait | None) -> None:
        self.database = database
        self.on_wait = on_wait
        self._analysis = analysis
        self._cache: Cache[Any] = Cache(cache_bytes)
        self._view: View | None = None
        self._marked: tuple[object, View] | None = None
        """A view, and the database's commit mark from just before it was last found to be current."""
        self._writing_threads: set[int] = set()

    def reading(self) -> Snapshot:
        return Snapshot(*self.database.start(self._begin_read))

    def read(self, work: Callable[..., T], *arguments: Any) -> T:
        """If nothing was committed since the last call, a transaction begins only when the caches lack something.

        Beginning and ending one takes a fifth of a warm query's time.
        """
        mark, marked = self.database.commit_mark(), self._marked
        if mark is not None and marked and marked[0] == mark:
            deferred = _DeferredSnapshot(self, marked[1])
            try:
                return work(deferred, *arguments)
            except _OvertakenError:
                pass
            finally:
                if deferred.begun:
                    deferred.begun.session.end()
        session, view = self.database.start(self._begin_read)
        self._marked = mark, view
        with Snapshot(session, view) as snapshot:
            return work(snapshot, *arguments)

    @contextmanager
    def writing(self) -> Iterator[Transaction]:
        with self._locked() as transaction:
            yield transaction
            due = transaction.merge_quickly()
        # The commit stands whatever happens now, and a merge that finds no room is due again after the next one.
        with suppress(StorageError):
            while due:
                due = self.merge(due)

    def merge(self, inputs: tuple[Segment, ...]) -> tuple[Segment, ...]:
        """Merge these if they still exist, holding the lock only to store the result. Returns what is due next."""
        with self.reading() as snapshot:
            tokens = {segment.token for segment in inputs}
            current = tuple(segment for segment in snapshot.layout.segments if segment.token in tokens)
            if len(current) < len(inputs):
                return ()
            snapshot.session.keep_snapshot()
            merge = Merge(snapshot.session, current)
        with merge, self._locked() as transaction:
            transaction.apply(merge)
            return transaction.merge_quickly()

    @contextmanager
    def _locked(self) -> Iterator[Transaction]:
        if (thread := threading.get_ident()) in self._writing_threads:
            raise InputError("Within `index.transaction()`, make changes through the writer that it gives.")
        session, _ = self.database.start(lambda session: session.begin_write(self.on_wait))
        try:
            self._writing_threads.add(thread)
            found = state.read_state(session)
            transaction = Transaction(session, found, self._analysis_at(session, found), self._cache.limit)
            yield transaction
            transaction.write_state()
            session.commit()
        finally:
            self._writing_threads.discard(thread)
            session.end()

    def _begin_read(self, session: Session) -> View:
        view = self._view
        if view is None:
            found = state.to_state(session.begin_read(state.select_state), self.database.name)
            view = View.first(found, self._analysis_at(session, found), self._cache)
        elif session.begin_read(state.select_commit_token) == [(view.state.commit_token,)]:
            return view
        else:
            found = state.read_state(session)
            view = view.next(found, self._analysis_at(session, found))
        self._view, self._marked = view, None
        return view

    def _analysis_at(self, session: Session, found: state.State) -> Analysis:
        analysis = self._analysis
        if analysis.token != found.settings_token:
            token, settings = state.read_settings(session)
            if settings is None:
                raise NoIndexError(f"The index in {self.database.name} has no settings yet. Run `docindex init`.")
            analysis = self._analysis = Analysis(token, settings)
        return analysis


class _OvertakenError(Exception):
    """A commit came between the start of a call and its transaction."""


class _DeferredSnapshot(Snapshot):
    """A snapshot of a view that is current, whose transaction begins when something asks for the session."""

    __slots__ = ("_access", "begun")

    def __init__(self, access: SharedAccess, view: View) -> None:
        self._access = access
        self._see(view)
        self.begun: Snapshot | None = None

    @property
    def session(self) -> Session:  # type: ignore[override]
        self.begun = self.begun or self._access.reading()
        if self.begun.view.state.commit_token != self.view.state.commit_token:
            raise _OvertakenError
        return self.begun.session


class HeldAccess(Access):
    """For the block of `Index.snapshot` or `Index.transaction`. Threads that share it take turns."""

    def __init__(self, held: Snapshot | Transaction) -> None:
        self.database = held.session.database
        self._held: Snapshot | Transaction | None = held
        self._turn = threading.RLock()

    def close(self) -> None:
        with self._turn:
            self._held = None

    @contextmanager
    def reading(self) -> Iterator[Snapshot]:
        with self._turn:
            held = self._still_held()
            yield held.snapshot() if isinstance(held, Transaction) else held

    @contextmanager
    def writing(self) -> Iterator[Transaction]:
        with self._turn:
            held = self._still_held()
            if not isinstance(held, Transaction):
                raise InputError("A snapshot cannot be changed. Use `index.transaction()`.")
            with held.whole_or_never():
                yield held
                held.merge_quickly()

    def _still_held(self) -> Snapshot | Transaction:
        if self._held is None:
            raise InputError("This snapshot or transaction has ended. Use it inside its `with` block.")
        return self._held
