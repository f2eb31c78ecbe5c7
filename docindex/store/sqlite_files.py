"""What the SQLite store needs to know about files."""

import os
import sqlite3
from contextlib import closing, suppress
from functools import reduce
from operator import and_
from pathlib import PurePath
from urllib.parse import quote

from docindex.errors import StorageError

_HEADER_BYTES = 100
_NETWORK_FILE_SYSTEMS = {"nfs", "nfs4", "cifs", "smbfs", "smb3", "afpfs", "afs", "ceph", "lustre", "webdav", "davfs"}
_NETWORK_FILE_SYSTEMS |= {"fuse.sshfs", "fuse.glusterfs", "fuse.rclone", "fuse.s3fs", "fuse.gcsfuse"}


def identity_of(path: str) -> int | None:
    """A number that changes when the file is deleted or replaced, as long as the old one is held open."""
    try:
        return os.stat(path).st_ino
    except OSError:
        return None


def changed_at(path: str) -> int | None:
    try:
        return os.stat(path).st_mtime_ns
    except OSError:
        return None


def size_of(path: str) -> int:
    try:
        return os.stat(path).st_size
    except OSError:
        return 0


def uri_of(path: PurePath, options: str) -> str:
    """SQLite refuses a URI with a host, which `as_uri` would make of the server in a Windows UNC path."""
    name = quote(os.fsencode(path.as_posix()), "/:")
    return f"file://{'' if name.startswith('/') else '/'}{name}?{options}"


def is_database(path: str) -> bool:
    """SQLite is asked, because a file that this process opened and closed by itself would lose SQLite's locks on it."""
    if not os.path.isfile(path) or size_of(path) < _HEADER_BYTES:
        return False
    try:
        with closing(sqlite3.connect(uri_of(PurePath(path), "mode=ro&immutable=1"), uri=True)) as connection:
            connection.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        return error.sqlite_errorcode != sqlite3.SQLITE_NOTADB
    return True


def is_log(path: str) -> bool:
    """Whether SQLite would take a file of this name for a part of a database that exists, and delete it."""
    database, _, ending = path.rpartition("-")
    return ending.lower() in ("wal", "shm", "journal") and is_database(database)


def create_like(path: str, *originals: str | None) -> None:
    """An empty file that is no more open to others than any original. None, for a server, allows only its owner."""
    stats = [os.stat(original) for original in originals if original]
    mode = reduce(and_, [each.st_mode for each in stats], 0o666 if all(originals) else 0) | 0o600
    os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, mode))
    new = os.stat(path)
    if any(each.st_gid != new.st_gid for each in stats):
        # Its group is another, whose members may only have had the rights that everyone has.
        with suppress(PermissionError):  # Some network file systems have no modes to change.
            os.chmod(path, new.st_mode & (0o707 | (mode & 0o007) << 3))


def stray_log(path: str) -> StorageError:
    """The error for a log without its index, which SQLite would take for the log of a new file of that name."""
    return StorageError(
        f"An index that was moved or deleted while it was open has left {path}-wal and {path}-shm behind. "
        "Move or delete them too, and run it again."
    )


def publish(draft: str, path: str) -> None:
    """Give a finished file its name, durably, unless something has been put there meanwhile."""
    if size_of(path):
        raise StorageError(f"Cannot write {path}: another file has been given that name meanwhile.")
    if size_of(f"{path}-wal"):
        raise stray_log(path)
    os.replace(draft, path)
    if os.name == "posix":
        folder = os.open(os.path.dirname(path), os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def is_on_share(path: PurePath) -> bool:
    """Whether it is a Windows UNC path. The long form of a local path starts alike, and its drive ends in a colon."""
    return path.drive.startswith("\\\\") and not path.drive.endswith(":")


def refuse_network_file_system(path: str) -> None:
    """SQLite's write-ahead log is coordinated through shared memory, which two machines do not have."""
    import psutil

    file = PurePath(path)
    above = [mount for mount in psutil.disk_partitions(all=True) if file.is_relative_to(mount.mountpoint)]
    nearest = max(reversed(above), key=lambda mount: len(mount.mountpoint), default=None)
    if is_on_share(file) or (
        nearest and (nearest.fstype in _NETWORK_FILE_SYSTEMS or "remote" in nearest.opts.split(","))
    ):
        raise StorageError(
            f"{path} is on a network file system, where writing could corrupt it. "
            "Keep the index on a local disk, or share it through Postgres: `docindex copy postgresql://host/database`."
        )
