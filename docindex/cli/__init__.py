"""The command line: it parses arguments, calls the API and prints."""

import atexit
import gc
import os
import sys

from docindex.cli.signals import Stop


def main() -> None:
    status = 1  # That of a traceback.
    # Most of a short command's time goes to imports, which make many objects and little garbage.
    gc.set_threshold(1_000_000)
    # Unless told to sleep sooner, the threads of numpy's BLAS each spin for a tenth of a second when it is imported.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    # This handler runs last, and exits without freeing every object one by one. `run` has flushed the output by then.
    atexit.register(lambda: os._exit(status))
    stop = Stop()
    try:
        from docindex.cli.app import run

        status = run(sys.argv[1:])
        stop.release()
    except BaseException:
        if stop.status is None:  # After a signal, libraries wrap the interrupt and a closed terminal fails writes.
            raise
    if stop.status:
        gc.collect()  # A statement that was cut short keeps SQLite's file open until its cursor is freed.
        stop.release()
        status = stop.status
        discard_output()
    sys.exit(status)


def discard_output() -> None:
    """Point standard output at the null device, so that Python's last flush neither fails nor waits for a reader."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
