"""What the SQLite store needs to know about files."""

import os
from contextlib import suppress
from pathlib import PurePath

from docindex.errors import StorageError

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


def create_like(path: str, original: str | None) -> None:
    """An empty file that is no more open to others than the original. With no original, it is only its owner's."""
    mode = os.stat(original).st_mode & 0o666 | 0o600 if original else 0o600
    os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, mode))
    if original and (new := os.stat(path)).st_gid != os.stat(original).st_gid:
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


def refuse_network_file_system(path: str) -> None:
    """SQLite's write-ahead log is coordinated through shared memory, which two machines do not have."""
    import psutil

    file = PurePath(path)
    above = [mount for mount in psutil.disk_partitions(all=True) if file.is_relative_to(mount.mountpoint)]
    nearest = max(reversed(above), key=lambda mount: len(mount.mountpoint), default=None)
    is_share = file.drive.startswith("\\\\")
    if is_share or (nearest and (nearest.fstype in _NETWORK_FILE_SYSTEMS or "remote" in nearest.opts.split(","))):
        raise StorageError(
            f"{path} is on a network file system, where writing could corrupt it. "
            "Keep the index on a local disk, or share it through Postgres: `docindex copy postgresql://host/database`."
        )
