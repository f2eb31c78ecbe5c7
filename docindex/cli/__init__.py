"""The command line: it parses arguments, calls the API and prints."""

import gc
import sys


def main() -> None:
    # Most of a short command's time goes to imports, which make many objects and little garbage.
    gc.set_threshold(200_000)
    try:
        from docindex.cli.app import run

        status = run(sys.argv[1:])
    except KeyboardInterrupt:
        status = 130
    gc.freeze()  # Spares the interpreter a last walk over all of them.
    sys.exit(status)
