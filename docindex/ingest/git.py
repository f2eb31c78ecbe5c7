"""Which paths Git ignores, read from a checkout's files. `git` is never run: a repository's config can run programs."""

import os
import re
import stat
import struct
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from docindex.errors import InputError

if TYPE_CHECKING:
    from dulwich.config import ConfigFile
    from dulwich.ignore import Pattern

LOCAL_EXCLUDES = ".git/info/exclude"

_LINE = re.compile(rb"(?!#)((?:[^\\ ]|\\.| +(?=[^ ]))++)(?<!//) *")
"""A pattern, and the spaces after it. A comment is none, nor is a line that ends in `//` or a lone backslash."""
_STARS = re.compile(rb"(?<![\\*])\*{3,}")
"""Git reads these as `**`, and dulwich as `*`."""


class Patterns(NamedTuple):
    """The lines of a .gitignore, or of anything written as one."""

    name: str
    """What to call them in a message."""
    start: int
    """How many bytes of a path are the folder that the patterns are relative to."""
    last_first: list["Pattern"]

    @classmethod
    def parse(cls, name: str, folder: str, lines: Iterable[bytes], ignores_case: bool = False) -> Self:
        """As in Git, comments and malformed lines are passed over."""
        from dulwich.ignore import Pattern
        from dulwich.wildmatch import MalformedPattern

        patterns = []
        for line in lines:
            if match := _LINE.fullmatch(line):
                with suppress(MalformedPattern):
                    patterns.append(Pattern(_STARS.sub(b"**", match[1]), ignores_case))
        return cls(name, len(as_bytes(folder)), patterns[::-1])

    def verdict(self, path: bytes, is_folder: bool) -> bool | None:
        """Whether the last line that matches the path itself is a plain one, not one with `!`. None if none matches."""
        relative = path[self.start :]
        for pattern in self.last_first:
            if pattern.matches(relative, is_folder):
                return pattern.is_exclude
        return None

    def without_matches(self, folders: list[bytes]) -> Self:
        """These patterns but for those that ignore one of the folders."""
        inside = [folder[self.start :] for folder in folders if len(folder) > self.start]
        kept = [one for one in self.last_first if not (one.is_exclude and any(one.matches(f, True) for f in inside))]
        return self._replace(last_first=kept)


class Repository:
    """What a checkout's `.git` says about ignoring. In a worktree or a submodule, `.git` names the real folder."""

    def __init__(self, top: str) -> None:
        self.top = top
        self._own = Path(top, ".git")
        if os.path.isfile(self._own):
            self._own = Path(top, os.fsdecode(_read(self._own).removeprefix(b"gitdir: ").rstrip(b"\r\n")))
        self._shared = self._own / os.fsdecode(_read(self._own / "commondir").rstrip(b"\r\n"))

    def exists(self) -> bool:
        return os.path.lexists(self._own / "HEAD")

    def excludes(self) -> Patterns:
        return Patterns.parse(LOCAL_EXCLUDES, self.top, _lines(self._shared / "info/exclude"), self.ignores_case)

    def tracks(self, path: bytes) -> bool:
        """Whether the path is a tracked file, or a folder that has one."""
        return (path.lower() if self.ignores_case else path) in self._tracked

    @cached_property
    def ignores_case(self) -> bool:
        with _reading(self._shared / "config"):
            return bool(self._config.get_boolean("core", "ignorecase", False))

    @cached_property
    def _config(self) -> "ConfigFile":
        from dulwich.config import ConfigFile

        return ConfigFile.from_file(BytesIO(_read(self._shared / "config")), expand_includes=False)

    @cached_property
    def _tracked(self) -> set[bytes]:
        top, tracked = as_bytes(self.top), set()
        for name in self._tracked_names():
            while name and name not in tracked:
                tracked.add(name)
                name = name.rpartition(b"/")[0]
        return {(top + name).lower() if self.ignores_case else top + name for name in tracked}

    def _tracked_names(self) -> list[bytes]:
        from dulwich.index import UnsupportedIndexFormat, read_index
        from dulwich.object_format import get_object_format

        hashes = dict(self._config.items((b"extensions",))).get(b"objectformat", b"sha1").decode()
        with _reading(self._own / "index", UnsupportedIndexFormat, AssertionError, struct.error):
            data = _read(self._own / "index")
            return [entry.name for entry in read_index(BytesIO(data), get_object_format(hashes))] if data else []


class Ignores(NamedTuple):
    """What Git ignores among the entries of one folder. Folders are given with a closing separator."""

    repository: Repository | None = None
    nearest_first: tuple[Patterns, ...] = ()
    whole: str | None = None
    """The name of the patterns that ignore the folder itself, if some do. Only its tracked files count then."""

    @classmethod
    def above(cls, root: str) -> "Ignores":
        """The rules of the folders above `root` in its checkout, without any lines that would ignore `root` itself."""
        folders = [os.path.join(folder, "") for folder in (Path(root), *Path(root).parents)]
        top = next((depth for depth, folder in enumerate(folders) if os.path.exists(folder + ".git")), 0)
        ignores, is_ignored = cls(), False
        way_down = [as_bytes(folder)[:-1] for folder in reversed(folders[:top])]
        for folder, next_down in zip(reversed(folders[1 : top + 1]), way_down, strict=True):
            ignores = ignores._with_rules_of(folder)
            is_ignored = is_ignored or bool(ignores._matching(next_down, True))
        if is_ignored:
            return cls(ignores.repository, tuple(each.without_matches(way_down) for each in ignores.nearest_first))
        return ignores

    def inside(self, folder: str) -> "Ignores":
        """The rules within a folder that is one of the entries."""
        return self._replace(whole=self._matching(as_bytes(folder)[:-1], True))._with_rules_of(folder)

    def ignored_by(self, path: bytes, is_folder: bool) -> str | None:
        """The name of the patterns that ignore an entry. Nothing ignores what is tracked."""
        name = self._matching(path, is_folder)
        return None if name and self.repository and self.repository.tracks(path) else name

    def _matching(self, path: bytes, is_folder: bool) -> str | None:
        if self.whole:
            return self.whole
        for patterns in self.nearest_first:
            if (ignored := patterns.verdict(path, is_folder)) is not None:
                return patterns.name if ignored else None
        return None

    def _with_rules_of(self, folder: str) -> "Ignores":
        """A repository within another has only its own rules. Git follows no link to a .gitignore."""
        ignores, file = self, folder + ".gitignore"
        if os.path.exists(folder + ".git") and (repository := Repository(folder)).exists():
            ignores = Ignores(repository, (repository.excludes(),))
        if ignores.whole or not os.path.isfile(file) or os.path.islink(file):
            return ignores
        ignores_case = bool(ignores.repository and ignores.repository.ignores_case)
        own = Patterns.parse(".gitignore", folder, _lines(Path(file)), ignores_case)
        return ignores._replace(nearest_first=(own, *ignores.nearest_first))


def as_bytes(path: str) -> bytes:
    """The path as Git has it."""
    return os.fsencode(path.replace(os.sep, "/"))


def _lines(path: Path) -> list[bytes]:
    return [line.removesuffix(b"\r") for line in _read(path).removeprefix(BOM_UTF8).split(b"\n")]


def _read(path: Path) -> bytes:
    """Nothing if there is no regular file of that name."""
    with _reading(path), suppress(FileNotFoundError, NotADirectoryError):
        if stat.S_ISREG(path.stat().st_mode):
            return path.read_bytes()
    return b""


@contextmanager
def _reading(path: Path, *faults: type[Exception]) -> Iterator[None]:
    expected: tuple[type[Exception], ...] = (OSError, ValueError, *faults)
    try:
        yield
    except InputError:
        raise
    except expected as error:
        cause = getattr(error, "strerror", None) or "it is damaged"
        raise InputError(f"{path} cannot be read ({cause}), so it is unknown what to leave out") from None
