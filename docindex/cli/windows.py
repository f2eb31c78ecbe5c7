"""What the command line does differently on Windows, whose shells and consoles leave more to each program."""

import errno
import os
import sys

IS_WINDOWS = sys.platform == "win32"


def expand_paths(paths: list[str]) -> list[str]:
    """The paths with `~`, `*` and `?` expanded. Only paths are, since a query's `batt*` is no pattern for files."""
    if not IS_WINDOWS:
        return paths
    from glob import glob

    # Brackets are common in the names of files, and no wildcards on Windows.
    patterns = {path: path.replace("[", "[[]") for path in map(os.path.expanduser, paths)}
    return [match for path, pattern in patterns.items() for match in sorted(glob(pattern)) or [path]]


def pipe_encoding() -> str | None:
    """UTF-8 on Windows, where a pipe or file would get a code page that lacks most scripts. Elsewhere, no change."""
    return "utf-8" if IS_WINDOWS and not os.environ.get("PYTHONIOENCODING") else None


def is_closed_pipe(error: OSError) -> bool:
    """Windows reports a write to a closed pipe as an invalid argument."""
    return isinstance(error, BrokenPipeError) or (IS_WINDOWS and error.errno == errno.EINVAL and not error.filename)


def is_old_console() -> bool:
    """The console that Windows Terminal replaced prints the codes for colours as text."""
    return IS_WINDOWS and not os.environ.keys() & {"WT_SESSION", "TERM_PROGRAM", "TERM"}
