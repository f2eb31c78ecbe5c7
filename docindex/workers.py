"""Spreading tasks over workers: threads, any executor that the caller brings, or Dask's on other machines."""

import logging
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from docindex.errors import InputError, UnavailableError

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
) -> Iterator[tuple[Task, Result]]:
    """Each task with its result, in order. Unlike `Executor.map`, it takes tasks only while few are under way.

    The unfinished tasks cost at most `ahead` when another is taken. Those left when the iterator closes are cancelled.
    """
    pending: deque[tuple[Task, Future[Result]]] = deque()

    def oldest() -> tuple[Task, Result]:
        task, future = pending.popleft()
        return task, future.result()

    try:
        for task in tasks:
            pending.append((task, executor.submit(function, task)))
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

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> "Future[Any]":
        return super().submit(self._call, function, *arguments, **keywords)

    def _call(self, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        from distributed import KilledWorker
        from distributed.client import ClosedClientError

        try:
            return self._client.submit(function, *arguments, pure=False, **keywords).result()
        except KilledWorker:
            raise UnavailableError("Dask's workers keep dying. Give them more memory, and run it again.") from None
        except (CancelledError, ClosedClientError, OSError):
            raise UnavailableError(f"Lost the Dask scheduler at {self._address}. Run it again to finish.") from None
