"""Save a small index in the current format, for later releases to open: `python -m tests.store.saved.freeze`.

Run it once for each new format. The files of a released format never change.
"""

import gzip
import subprocess
import tempfile
from pathlib import Path
from unittest.mock import patch

from docindex import Document, Index
from docindex.store.tables import REVISION
from tests.programs import find_program
from tests.servers import Postgres
from tests.sql import execute

FOLDER = Path(__file__).parent

FILES = {"owl.md": "# Barn owl\n\nThe owl hunts mice at night.", "nest.txt": "An owl keeps its nest in the barn."}
# Enough that every array has values which need one byte, two bytes and an exception.
TEA = [Document(str(n), f"green tea in pot {n}", fields={"cups": n % 3}, source="tea") for n in range(300)]
OTHERS = [
    Document("long", "tea " * 300 + "leaves", "Green tea", {"tags": ["é", "b"], "day": "2026-03-01"}, "odd"),
    Document("korean", "바다 owl barn café c++", link="https://example.org/owl", source="odd"),
    Document("stop words", "to be or not to be", source="odd"),
    Document("empty", "", source="odd"),
]
REPLACEMENT = Document("7", "a barn owl, added after the fit", source="tea")
REMOVED = "tea", "8"


def write_files(parent: Path) -> Path:
    (folder := parent / "birds").mkdir()
    for name, text in FILES.items():
        (folder / name).write_text(text)
    return folder


def build(path: Path) -> None:
    with Index(path, create=True) as index:
        with patch("socket.gethostname", return_value="laptop"):
            index.add_paths(folder := write_files(path.parent))
        index.add(TEA + OTHERS)
        index.cluster_fit(k=2)
        index.cluster_rename(0, "Drinks")
        index.add(REPLACEMENT)
        index.remove([REMOVED])
    execute(str(path), f"UPDATE sources SET place = replace(place, '{folder.parent.resolve()}', '/home/team')")
    execute(str(path), "VACUUM")


def dump(path: Path) -> bytes:
    """Plain SQL, without psql's own commands."""
    with Postgres() as server, Index(path) as index:
        index.copy(server.url)
        program = Path(find_program("initdb")).with_name("pg_dump")
        lines = subprocess.check_output([program, "--no-owner", "--rows-per-insert=1000", server.url]).splitlines(True)
    return b"".join(line for line in lines if not line.startswith(b"\\"))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        build(path := Path(folder, "docindex.db"))
        for suffix, content in ("db", path.read_bytes()), ("sql", dump(path)):
            (FOLDER / f"{REVISION}.{suffix}.gz").write_bytes(gzip.compress(content, mtime=0))


if __name__ == "__main__":
    main()
