"""Where a source is read from."""

import os
import socket
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from docindex.formats.values import escape, unescape

OptionValues = dict[str, Any]
"""Those of the `Options` that were given, by name."""

WHOLE = ""
"""The relative path of a folder itself."""


class Reading(NamedTuple):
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
    last_read: Reading | None = None
    """Of a record file, if its last run got to the end."""

    @classmethod
    def here(cls, path: str, paths: dict[str, OptionValues] | None = None) -> Self:
        return cls(socket.gethostname(), path, paths or {})

    @classmethod
    def from_json(cls, value: dict[str, Any]) -> Self:
        paths = {unescape(path): options for path, options in value.get("paths", {}).items()}
        last_read = Reading(**value["last_read"]) if "last_read" in value else None
        return cls(value["machine"], unescape(value["path"]), paths, last_read)

    def to_json(self) -> dict[str, Any]:
        paths = {"paths": {escape(path): options for path, options in self.paths.items()}} if self.paths else {}
        last_read = {"last_read": self.last_read._asdict()} if self.last_read else {}
        return {"machine": self.machine, "path": escape(self.path), **paths, **last_read}

    @property
    def is_local(self) -> bool:
        return self.machine == socket.gethostname()

    def is_same(self, other: "Place | None") -> bool:
        return other is not None and (self.machine, self.path) == (other.machine, other.path)

    def claims(self) -> list[str]:
        """The absolute paths that are this source's, with all that is under them and is not another's."""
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
        return escape(self.path if self.is_local else f"{self.path} on {self.machine}")


def lineage(relative: str) -> list[str]:
    """The folder itself, each folder on the way to a relative path, and the path."""
    names = relative.split("/") if relative else []
    return ["/".join(names[:count]) for count in range(len(names) + 1)]
