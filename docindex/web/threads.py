"""The threads that do the work of requests, so that the event loop never waits for a database."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, TypeVar

from docindex.errors import UnavailableError

T = TypeVar("T")

MAX_THREADS = 16
"""Each holds at most one connection to the database."""

PATIENCE_SECONDS = 0.05
DEADLINE_SECONDS = 30
"""A database that has been cut off from the network neither answers nor refuses."""


class _Job:
    """It may wait in two queues. Whoever claims it first runs it, or gives it up."""

    __slots__ = ("claim", "result", "timer", "work")
    timer: asyncio.TimerHandle

    def __init__(self, work: Callable[[], Any], result: asyncio.Future[Any]) -> None:
        self.work, self.result, self.claim = work, result, threading.Lock()

    def run(self) -> None:
        if not self.claim.acquire(blocking=False):
            return
        try:
            value, error = self.work(), None
        except Exception as raised:
            value, error = None, raised
        with suppress(RuntimeError):  # The server has stopped, and closed its loop.
            self.result.get_loop().call_soon_threadsafe(self._settle, value, error)

    def give_up(self, reason: str) -> None:
        self.claim.acquire(blocking=False)
        self._settle(None, UnavailableError(reason))

    def _settle(self, value: object, error: Exception | None) -> None:
        if not self.result.done():
            self.result.set_exception(error) if error else self.result.set_result(value)


class Threads:
    """One thread does the work while it keeps up, since threads that run side by side fight for the interpreter lock.

    Work that has waited too long, as behind a slow request, goes to the spare threads. Unlike an executor's, these
    are daemon threads, so one that waits for a database does not keep the process from ending.
    """

    def __init__(self, deadline_seconds: float = DEADLINE_SECONDS) -> None:
        self._main, self._spare = _queue_served_by(1), _queue_served_by(MAX_THREADS - 1)
        self._deadline_seconds = deadline_seconds
        self._slow: set[_Job] = set()

    async def run(self, work: Callable[[], T]) -> T:
        loop = asyncio.get_running_loop()
        job = _Job(work, loop.create_future())
        job.timer = loop.call_later(PATIENCE_SECONDS, self._hurry, job)
        self._main.put(job)
        try:
            result: T = await job.result
            return result
        finally:
            job.timer.cancel()
            self._slow.discard(job)

    def give_up(self, reason: str) -> None:
        """Fail the work that is overdue. It must be called in the loop's thread."""
        for job in self._slow:
            job.give_up(reason)

    def _hurry(self, job: _Job) -> None:
        reason = f"A request got no answer within {self._deadline_seconds} seconds."
        job.timer = job.result.get_loop().call_later(self._deadline_seconds, job.give_up, reason)
        self._slow.add(job)
        self._spare.put(job)


def _queue_served_by(threads: int) -> SimpleQueue[_Job]:
    def serve() -> None:
        while True:
            jobs.get().run()

    jobs = SimpleQueue[_Job]()
    for _ in range(threads):
        threading.Thread(target=serve, daemon=True).start()
    return jobs
