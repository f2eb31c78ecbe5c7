"""What earlier releases left behind: their saved indexes, and their code in git's history."""

import gzip
import json
import subprocess
import sys
from pathlib import Path

from tests.sql import execute
from tests.store.saved.freeze import FOLDER

FIRST_RELEASE = "f3cebe5"
FORMATS = sorted(path.name.removesuffix(".db.gz") for path in FOLDER.glob("*.db.gz"))

_SERVE = """
import json, sys, docindex
from docindex import *

for line in sys.stdin:
    *statements, last = json.loads(line).strip().splitlines()
    try:
        exec("\\n".join(map(str.strip, statements)))
        answer = eval(last.strip())
    except DocindexError as error:
        answer = f"{[kind.__name__ for kind in type(error).__mro__]}: {error}"
    print(json.dumps(answer, default=repr), flush=True)
"""


def restore(revision: str, location: str) -> str:
    """Put that format's saved index in a new file, or in an empty Postgres database."""
    if location.startswith("postgresql://"):
        execute(location, gzip.decompress((FOLDER / f"{revision}.sql.gz").read_bytes()).decode())
    else:
        Path(location).write_bytes(gzip.decompress((FOLDER / f"{revision}.db.gz").read_bytes()))
    return location


def check_out(commit: str, folder: Path) -> bool:
    """Returns whether git has that commit."""
    command = ["git", "archive", commit, "docindex", "migrations"]
    archive = subprocess.run(command, cwd=FOLDER.parents[2], capture_output=True)
    if not archive.returncode:
        subprocess.run(["tar", "-x"], cwd=folder, input=archive.stdout, check=True)
    return not archive.returncode


class Release:
    """A process that has imported the docindex in a folder, and runs the lines of Python that it is sent."""

    def __init__(self, folder: Path) -> None:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._process = subprocess.Popen([sys.executable, "-c", _SERVE], cwd=folder, text=True, **pipes)
        assert Path(self("docindex.__file__")).is_relative_to(folder.resolve())

    def __call__(self, lines: str):
        """The value of the last line, or the classes and message of docindex's error."""
        print(json.dumps(lines), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()
