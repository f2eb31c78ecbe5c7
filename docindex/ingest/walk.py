"""Which files of a folder are to be indexed."""

import os
import re
import stat
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from docindex.errors import InputError
from docindex.formats.options import Options

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_HIDDEN = (".", "~$")
"""Office keeps a lock file named ~$… beside each open document."""


class _Ignore(NamedTuple):
    folder: str
    """Where the .gitignore is, with a closing separator."""
    patterns: "GitIgnoreSpec"

    def verdict(self, path: str) -> bool | None:
        return self.patterns.check_file(path[len(self.folder) :]).include


@dataclass
class Listing:
    """Paths are relative to the source's folder, with `/`."""

    files: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)
    """With the reason for each."""


class Folder:
    """A folder and its rules. Links are not followed, so a walk ends, meets each file once and stays in the folder."""

    def __init__(self, root: str, options: Options, index_files: Collection[str] = ()) -> None:
        self._root, self._index_files = os.path.join(root, ""), index_files
        self._include = _patterns(options.include, "--include") if options.include else None
        self._exclude = _patterns(options.exclude, "--exclude") if options.exclude else None

    def walk(self, start: str, listing: Listing, by_hand: bool = False) -> None:
        """List the files at or under a relative path, which is empty for the whole folder.

        A file picked `by_hand`, from a folder that is not indexed, may be hidden or ignored by Git.
        """
        ignores, relative = [] if by_hand else self._outer_ignores, ""
        for name in start.split("/") if start else ():
            ignores = [] if by_hand else ignores + _ignore_in(self._root + relative)
            relative += f"{name}/" if os.path.isdir(self._root + relative + name) else name
            if reason := self._why_left_out("" if by_hand else name, relative, ignores):
                listing.skipped[start] = reason
                return
        if start and not relative.endswith("/"):
            self._list_file(start, listing)
            return
        pending = [] if by_hand else [(relative, ignores)]
        while pending:
            pending += reversed(list(self._scan(*pending.pop(), listing)))

    def _list_file(self, relative: str, listing: Listing) -> None:
        try:
            if stat.S_ISREG(os.lstat(self._root + relative).st_mode):
                listing.files.append(relative)
        except OSError as error:
            if not os.path.isdir(self._root):
                listing.unreadable[""] = cannot_read(error)
            elif not isinstance(error, FileNotFoundError | NotADirectoryError):
                listing.unreadable[relative] = cannot_read(error)

    def _scan(self, folder: str, ignores: list[_Ignore], listing: Listing) -> Iterator[tuple[str, list[_Ignore]]]:
        """List one folder's files, and yield its folders."""
        try:
            entries = sorted(os.scandir(self._root + folder), key=attrgetter("name"))
            ignores = ignores + _ignore_in(self._root + folder)
        except (OSError, InputError) as error:
            listing.unreadable[folder.rstrip("/")] = cannot_read(error) if isinstance(error, OSError) else str(error)
            return
        for entry in entries:
            is_folder = entry.is_dir(follow_symlinks=False)
            relative = f"{folder}{entry.name}/" if is_folder else folder + entry.name
            if self._why_left_out(entry.name, relative, ignores):
                continue
            if is_folder:
                yield relative, ignores
            elif entry.is_file(follow_symlinks=False):
                listing.files.append(relative)
            elif not entry.is_symlink():
                listing.skipped[relative] = "not a regular file"
            elif not os.path.join(os.path.realpath(entry.path), "").startswith(self._root):
                listing.skipped[relative] = "a link that leads out of the folder; add its target to index it"

    def _why_left_out(self, name: str, relative: str, ignores: list[_Ignore]) -> str | None:
        """A folder's relative path ends with `/`."""
        path = self._root + relative
        if name.startswith(_HIDDEN):
            return "hidden"
        if path in self._index_files:
            return "the index itself"
        if self._exclude and self._exclude.match_file(relative):
            return "matches --exclude"
        if self._include and not relative.endswith("/") and not self._include.match_file(relative):
            return "matches no --include"
        for ignore in reversed(ignores):  # The nearest .gitignore that mentions the path decides.
            if (ignored := ignore.verdict(path)) is not None:
                return "named by .gitignore" if ignored else None
        return None

    @cached_property
    def _outer_ignores(self) -> list[_Ignore]:
        """Those above the folder in its Git checkout. Naming an ignored folder overrides the lines that ignore it."""
        folders = [Path(self._root), *Path(self._root).parents]
        top = next((depth for depth, folder in enumerate(folders) if os.path.exists(folder / ".git")), 0)
        return [
            ignore._replace(patterns=_without_matches(ignore, self._root))
            for folder in reversed(folders[1 : top + 1])
            for ignore in _ignore_in(os.path.join(folder, ""))
        ]


def cannot_read(error: OSError) -> str:
    return f"it cannot be read ({error.strerror or error})"


def _ignore_in(folder: str) -> list[_Ignore]:
    path = Path(folder, ".gitignore")
    if not os.path.isfile(path):
        return []
    try:
        lines = path.read_text("utf-8-sig", "surrogateescape").splitlines()
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}), so it is unknown what to leave out") from None
    return [_Ignore(folder, _patterns(list(filter(_is_pattern, lines)), ".gitignore"))]


def _is_pattern(line: str) -> bool:
    """Git passes over a line that is not."""
    try:
        _patterns([line], "")
    except InputError:
        return False
    return True


def _patterns(lines: list[str], origin: str) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(lines)
    except (ValueError, re.error) as error:
        raise InputError(f"{origin} takes patterns as .gitignore has them: {error}") from None


def _without_matches(ignore: _Ignore, folder: str) -> "GitIgnoreSpec":
    relative = folder[len(ignore.folder) :].replace(os.sep, "/")
    return type(ignore.patterns)([pattern for pattern in ignore.patterns.patterns if not pattern.match_file(relative)])
