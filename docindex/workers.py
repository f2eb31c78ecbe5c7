"""Spreading tasks over workers: threads, any executor that the caller brings, or Dask's on other machines."""

import logging
import pickle
import sys
import threading
import time
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

from docindex.errors import IncompatibleIndexError, InputError, UnavailableError

Task = TypeVar("Task")
Result = TypeVar("Result")

_PATIENCE_SECONDS = 15
_MOST_TASKS = 1000


def ordered_map(
    executor: Executor,
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    ahead: float,
    cost: Callable[[Task], float] = lambda task: 1,
    verify: Callable[[], None] | None = None,
) -> Generator[tuple[Task, Result], None, None]:
    """Each task with its result, in order. Unlike `Executor.map`, it takes tasks only while few are under way.

    The unfinished tasks cost at most `ahead` when another is taken. Those left when the iterator closes are cancelled.
    A worker takes no task unless it has this release of docindex, and `verify` raises no error there.
    """
    checked = _Checked(function)
    checked.release, checked.verify = _release(), verify
    pending: deque[tuple[Task, Future[Result]]] = deque()

    def oldest() -> tuple[Task, Result]:
        task, future = pending.popleft()
        return task, future.result()

    try:
        for task in tasks:
            pending.append((task, executor.submit(checked, task)))
            del task  # It may be large, and must not outlive its turn.
            if pending[0][1].done():  # Only one, or workers would idle while the caller handles a second.
                yield oldest()
            while sum(cost(waiting) for waiting, _ in pending) > ahead:
                yield oldest()
        while pending:
            yield oldest()
    finally:
        for _, future in pending:
            future.cancel()


class _Checked(partial[Any]):
    """A function that first checks the process in which it is called. Dask names tasks after the function within."""

    release: str
    verify: Callable[[], None] | None

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        if _release() != self.release:
            raise _other_release(f"it has {_release()}", self.release)
        if self.verify:
            self.verify()
        return super().__call__(*arguments, **keywords)


def _release() -> str:
    return str(sys.modules["docindex"].__version__)  # The package's root imports this module, so not the reverse.


def _other_release(sign: str, wanted: str) -> IncompatibleIndexError:
    return IncompatibleIndexError(f"A worker does not have docindex {wanted}: {sign}. Install it on every worker.")


@contextmanager
def dask_executor(address: str) -> Iterator[tuple[Executor, int]]:
    """An executor on a running scheduler, and how many tasks its workers can run at once."""
    client = _connect(address)
    with _DaskExecutor(client, address) as executor, client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # Each task carries its documents, by design.
        try:
            client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
        except TimeoutError:
            raise UnavailableError(f"The Dask scheduler at {address} has no workers. Start `dask worker`.") from None
        executor.watch_workers()
        yield executor, sum(client.nthreads().values())


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--scheduler needs Dask. In a checkout of docindex, run: pip install ".[dask]"') from None
    for name in "distributed", "distributed.client":  # They log a traceback for each error that they raise.
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        return Client(address, timeout=_PATIENCE_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise UnavailableError(f"Cannot reach a Dask scheduler at {address}: {error}.") from None


class _DaskExecutor(ThreadPoolExecutor):
    """A thread waits for each task. Dask's own executor waits for ever if the scheduler dies while sending a result."""

    def __init__(self, client: Any, address: str) -> None:
        super().__init__(_MOST_TASKS)
        self._client, self._address = client, address
        self._has_lost_workers = False

    def watch_workers(self) -> None:
        threading.Thread(target=self._close_without_workers, daemon=True).start()

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> "Future[Any]":
        return super().submit(self._call, function, *arguments, **keywords)

    def _close_without_workers(self) -> None:
        """Dask keeps tasks waiting for ever when no worker is left. Closing the client cancels them."""
        last_seen = time.monotonic()
        with suppress(Exception):  # The client has been closed or has lost its scheduler, and its tasks are told so.
            while self._client.status != "closed":
                if self._client.nthreads():
                    last_seen = time.monotonic()
                elif time.monotonic() - last_seen > _PATIENCE_SECONDS:
                    self._has_lost_workers = True
                    self._client.close()
                time.sleep(1)

    def _call(self, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        from dask.utils import funcname
        from distributed import KilledWorker
        from distributed.client import ClosedClientError

        def run(pickled: bytes) -> Any:
            """Nested functions are sent as code, so this one can answer from a worker that has no docindex at all."""
            try:
                task = pickle.loads(pickled)
            except Exception as error:
                return None, str(error)
            return task(), None

        pickled, key = pickle.dumps(partial(function, *arguments, **keywords)), f"{funcname(function)}-{uuid.uuid4()}"
        try:
            result, complaint = self._client.submit(run, pickled, key=key).result()
        except KilledWorker:
            raise UnavailableError("Dask's workers keep dying. Give them more memory, and run it again.") from None
        except (CancelledError, ClosedClientError, OSError):
            lost = "every worker of the Dask scheduler" if self._has_lost_workers else "the Dask scheduler"
            raise UnavailableError(f"Lost {lost} at {self._address}. Run it again to finish.") from None
        if complaint is not None:
            raise _other_release(complaint, _release())
        return result
