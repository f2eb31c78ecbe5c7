"""Where a source is read from."""

import os
import socket
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self

import xxhash

from docindex.formats.values import escape, unescape

OptionValues = dict[str, Any]
"""Those of the `Options` that were given, by name."""

WHOLE = ""
"""The relative path of a folder itself."""

_OPTIONAL = "machine_id", "inodes", "query"


class LastRead(NamedTuple):
    digest: str
    """Of the file and the options."""
    records: int


@dataclass(frozen=True)
class Place:
    machine: str
    path: str
    """Of a folder or of a record file, with links resolved."""
    paths: dict[str, OptionValues] = field(default_factory=dict)
    """The paths in a folder that were given, each with the options it has beyond the source's. Empty for records."""
    last_read: LastRead | None = None
    """Of a record file, if its last run got to the end."""
    machine_id: str | None = None
    inodes: str | None = None
    """What tells the machine from another when host names mislead. See `is_local`."""
    query: str | None = None
    """The SQL that gives the records, if `path` names a database."""

    @classmethod
    def here(cls, path: str, paths: dict[str, OptionValues] | None = None) -> Self:
        return cls("", path, paths or {}).refreshed()

    def refreshed(self) -> Self:
        """This place on this machine, as the machine is known today."""
        return replace(self, machine=socket.gethostname(), machine_id=machine_id(), inodes=self._inodes_here())

    @classmethod
    def from_json(cls, value: dict[str, Any]) -> Self:
        paths = {unescape(path): options for path, options in value.get("paths", {}).items()}
        last_read = LastRead(**value["last_read"]) if "last_read" in value else None
        return cls(value["machine"], unescape(value["path"]), paths, last_read, *map(value.get, _OPTIONAL))

    def to_json(self) -> dict[str, Any]:
        paths = {"paths": {escape(path): options for path, options in self.paths.items()}} if self.paths else {}
        last_read = {"last_read": self.last_read._asdict()} if self.last_read else {}
        marks = {name: mark for name in _OPTIONAL if (mark := getattr(self, name))}
        return {"machine": self.machine, "path": escape(self.path), **paths, **last_read, **marks}

    @property
    def is_local(self) -> bool:
        """A host name may change, or be a teammate's too. The system's id and the folder's inode tell which it is."""
        if self.machine_id and machine_id() not in (None, self.machine_id):
            return False
        return self.machine == socket.gethostname() or (self.inodes is not None and self.inodes == self._inodes_here())

    def _inodes_here(self) -> str | None:
        """A hash of the inodes of the folder and the user's home, since the roots of all drives have the same one."""
        try:
            folders = self.path if self.paths else os.path.dirname(self.path), os.path.expanduser("~")
            inodes = [os.stat(folder).st_ino for folder in folders]
        except OSError:
            return None
        return xxhash.xxh3_64_hexdigest(str(inodes).encode()) if all(inodes) else None

    def is_same(self, other: "Place | None") -> bool:
        """Whether both are one path on this machine."""
        return other is not None and self.path == other.path and self.is_local and other.is_local

    def claims(self) -> list[str]:
        """The absolute paths that are this source's, with all that is under them and is not another's."""
        if self.query:
            return []
        return [self.path] if WHOLE in self.paths or not self.paths else [self.join(path) for path in self.paths]

    def join(self, relative: str) -> str:
        return os.path.normpath(os.path.join(self.path, relative))

    def relative(self, path: str) -> str:
        return path[len(self.path) :].replace(os.sep, "/").lstrip("/")

    def with_paths(self, paths: dict[str, OptionValues]) -> Self:
        merged = self.paths | {path: self.paths.get(path, {}) | options for path, options in paths.items()}
        if WHOLE in merged:
            merged = {path: options for path, options in merged.items() if options or path == WHOLE}
        return replace(self, paths=merged)

    def __str__(self) -> str:
        if self.query:
            return escape(f"a query on {self.path}")
        return escape(self.path if self.is_local else f"{self.path} on {self.machine}")


@cache
def machine_id() -> str | None:
    """A hash of the id that Linux gives each installation, which is not to be shown as it is. Others have none."""
    with suppress(OSError):
        if id_ := Path("/etc/machine-id").read_bytes().strip():
            return xxhash.xxh3_64_hexdigest(b"docindex" + id_)
    return None


def lineage(relative: str) -> list[str]:
    """The folder itself, each folder on the way to a relative path, and the path."""
    names = relative.split("/") if relative else []
    return ["/".join(names[:count]) for count in range(len(names) + 1)]
