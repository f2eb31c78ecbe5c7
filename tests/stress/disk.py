"""A disk that really fills: a small file system in memory, which takes root to mount."""

import os
import random
import shutil
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from psycopg import sql

from docindex import Index
from docindex.errors import StorageError
from tests.servers import Postgres
from tests.stress.workload import assert_sound, documents, prose

SIZE = "64m"
ROOM_BYTES = [0, 40_000, 200_000, 600_000, 1_500_000]


class CannotMount(Exception):
    pass


@contextmanager
def small_disk() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="docindex-disk-") as folder:
        if subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={SIZE}", "tmpfs", folder]).returncode:
            raise CannotMount("a full disk needs the right to mount a tmpfs")
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def index_on(disk: Path, postgres: Postgres | None) -> Iterator[str]:
    """Where an index would be on that disk: in a file, or in a database of that server."""
    if postgres is None:
        yield str(disk / "docindex.db")
        return
    url, space = postgres.create_database(), disk / "tablespace"
    space.mkdir()
    shutil.chown(space, postgres.data.owner())
    name = sql.Identifier(urlsplit(url).path.lstrip("/"))
    postgres.execute(sql.SQL("CREATE TABLESPACE {} LOCATION {}").format(name, str(space)))
    postgres.execute(sql.SQL("ALTER DATABASE {0} SET TABLESPACE {0}").format(name))
    try:
        yield url
    finally:
        postgres.drop_database(url)
        postgres.execute(sql.SQL("DROP TABLESPACE {}").format(name))


def survive_full_disk(location: str, disk: Path, rooms: list[int] = ROOM_BYTES) -> Counter:
    """With each amount of room left, write until the disk is full. Returns how often each kind of work was refused."""
    generator, refused, texts = random.Random(0), Counter(), {}
    with Index(location, create=True) as index:
        for room in rooms:
            with _leaving(room, disk):
                while True:
                    batch = {("notes", str(len(texts) + n)): prose(generator, 100) for n in range(200)}
                    if _is_refused(index.add, documents(batch)):
                        refused["add"] += 1
                        break
                    texts |= batch
                refused["optimize"] += _is_refused(index.optimize)
                refused["copy"] += _is_refused(index.copy, backup := disk / "backup.db")
                if backup.exists():
                    with Index(backup) as copy:
                        assert assert_sound(copy) == texts
                    backup.unlink()
                assert not list(disk.glob("backup*")), "a refused copy left files behind"
                refused["fit"] += bool(texts) and _is_refused(index.cluster_fit, k=3)
            assert assert_sound(index) == texts, "a full disk cost documents, or a refused commit was kept"
            index.add(documents(batch))
            texts |= batch
            assert assert_sound(index) == texts
    return refused


def _is_refused(work, *arguments, **options) -> bool:
    try:
        work(*arguments, **options)
    except StorageError as error:
        assert "full" in str(error), f"no cause is named: {error}"
        return True
    return False


@contextmanager
def _leaving(room: int, disk: Path) -> Iterator[None]:
    with tempfile.TemporaryFile(dir=disk) as ballast:
        os.posix_fallocate(ballast.fileno(), 0, shutil.disk_usage(disk).free - room)
        yield
