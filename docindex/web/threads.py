"""The threads that do the work of requests, so that the event loop never waits for a database."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from docindex.errors import UnavailableError

T = TypeVar("T")

MAX_THREADS = 16
"""Each holds at most one connection to the database."""

PATIENCE_SECONDS = 0.05
DEADLINE_SECONDS = 30
"""A database that has been cut off from the network neither answers nor refuses."""


class Threads:
    """One thread does the work while it keeps up, since threads that run side by side fight for the interpreter lock.

    Work that has waited too long, as behind a slow request, goes to the spare threads.
    """

    def __init__(self, deadline_seconds: float = DEADLINE_SECONDS) -> None:
        self._main = ThreadPoolExecutor(1)
        self._spare = ThreadPoolExecutor(MAX_THREADS - 1)
        self._deadline_seconds = deadline_seconds

    async def run(self, work: Callable[[], T]) -> T:
        queued = self._main.submit(work)
        result = asyncio.wrap_future(queued)
        await asyncio.wait([result], timeout=PATIENCE_SECONDS)
        if queued.cancel():  # Only work that has not begun can be cancelled.
            result = asyncio.wrap_future(self._spare.submit(work))
        try:
            return result.result() if result.done() else await asyncio.wait_for(result, self._deadline_seconds)
        except TimeoutError:
            raise UnavailableError(f"A request got no answer within {self._deadline_seconds} seconds.") from None
