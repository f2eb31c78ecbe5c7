"""Running a parser in a process of its own, where it may hang, crash or eat memory without harm.

These are plain subprocesses, not `multiprocessing`: they need no `__main__` guard in the caller's script, and can be
started from a notebook or by a Dask worker.
"""

import atexit
import faulthandler
import os
import pickle
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from docindex.errors import InputError
from docindex.formats.limits import describe_size, memory_for, seconds_for

T = TypeVar("T")


def isolated(function: Callable[..., T], *arguments: Any, size: int) -> T:
    """The function's result, within the time and memory that an input of that size is allowed."""
    worker = _idle_worker() or _Worker()
    try:
        error, result = worker.call(function, arguments, seconds_for(size), memory_for(size))
    except BaseException:
        worker.stop()
        raise
    _idle.append(worker)
    if error:
        raise error
    return result  # type: ignore[no-any-return]


def in_process(function: Callable[..., T], *arguments: Any, size: int) -> T:
    """Like `isolated` in the errors that it raises, for Python code on an input too small to take long."""
    error, result = _attempt(function, arguments, memory_for(size))
    if error:
        raise error
    return result  # type: ignore[no-any-return]


@atexit.register
def stop_idle_workers() -> None:
    while worker := _idle_worker():
        worker.stop()


class _Worker:
    def __init__(self) -> None:
        self.parent = os.getpid()
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OPENBLAS_NUM_THREADS": "1"},
        )

    def call(self, function: Callable[..., Any], arguments: tuple[Any, ...], seconds: float, memory: int) -> Any:
        assert self.process.stdin and self.process.stdout
        start = time.monotonic()
        try:
            pickle.dump((function, arguments, seconds, memory), self.process.stdin)
            self.process.stdin.flush()
            return pickle.load(self.process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            if time.monotonic() - start >= seconds:
                raise InputError(f"its extractor did not finish within {seconds:,.0f} seconds") from None
            raise InputError(f"it crashed its extractor, which may use {describe_size(memory)} of memory") from None

    def stop(self) -> None:
        with suppress(OSError), self.process:
            self.process.kill()


_idle: list[_Worker] = []


def _idle_worker() -> _Worker | None:
    with suppress(IndexError):  # Popping is atomic, so no two threads get the same worker.
        while True:
            worker = _idle.pop()
            if worker.parent == os.getpid() and worker.process.poll() is None:
                return worker
    return None


_seconds_allowed = 0.0
"""In a worker process, for the call that it is running."""


def restart_clock(more_seconds: float = 0) -> None:
    """Gives a call in a worker its time anew. It is for work that goes in steps, each with a limit of its own."""
    if _seconds_allowed:  # This works even while native code holds the interpreter.
        faulthandler.dump_traceback_later(_seconds_allowed + more_seconds, exit=True)


def serve() -> None:
    """The worker process's loop. It ends when its parent does, because its input closes."""
    global _seconds_allowed
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not get among the replies.
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        function, arguments, _seconds_allowed, memory = pickle.load(sys.stdin.buffer)
        restart_clock()
        _limit_memory(memory)
        reply = _attempt(function, arguments, memory)
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(reply, replies)
        replies.flush()
        del arguments, reply


def _attempt(function: Callable[..., Any], arguments: tuple[Any, ...], memory: int) -> tuple[InputError | None, Any]:
    try:
        return None, function(*arguments)
    except InputError as error:
        return error, None
    except MemoryError:
        return InputError(f"its extractor needed more than {describe_size(memory)} of memory"), None
    except Exception as error:
        return InputError(f"it is damaged ({' '.join(str(error).split()):.200})"), None


def _limit_memory(memory: int) -> None:
    if sys.platform == "linux":
        import resource

        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        soft = memory if hard == resource.RLIM_INFINITY else min(memory, hard)
        resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))
