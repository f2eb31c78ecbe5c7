"""The command line: it parses arguments, calls the API and prints."""

import atexit
import gc
import os
import sys


def main() -> None:
    status = 1  # That of a traceback.
    # Most of a short command's time goes to imports, which make many objects and little garbage.
    gc.set_threshold(200_000)
    # The first handler runs last, and spares the interpreter from freeing them one by one. `run` has flushed by then.
    atexit.register(lambda: os._exit(status))
    try:
        from docindex.cli.app import run

        status = run(sys.argv[1:])
    except KeyboardInterrupt:
        status = 130
    sys.exit(status)
