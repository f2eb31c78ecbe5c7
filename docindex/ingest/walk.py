"""Which files of a folder are to be indexed."""

import os
import re
import stat
import sys
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter

from docindex.errors import InputError
from docindex.formats.archives import CONTAINER_ENDINGS
from docindex.formats.options import Options
from docindex.ingest.git import LOCAL_EXCLUDES, Ignores, Patterns, as_bytes
from docindex.ingest.maildir import is_bookkeeping, is_mail_folder

_HIDDEN = (".", "~$")
"""Office keeps a lock file named ~$… beside each open document."""
_WILDCARD = re.compile(r"[*?[]")
_NOT_INCLUDED = "matches no --include"
EXCLUDED_HERE = f"named by {LOCAL_EXCLUDES}"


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
        self._root, self._index_files = os.path.join(root, ""), set(map(os.path.normcase, index_files))
        self._include = self._patterns(options.include, "--include") if options.include else None
        self._exclude = self._patterns(options.exclude, "--exclude") if options.exclude else None
        self._names = [pattern for pattern in options.include or () if not _WILDCARD.search(pattern)]

    def walk(self, start: str, listing: Listing, by_hand: bool = False) -> None:
        """List the files at or under a relative path, which is empty for the whole folder.

        A file picked `by_hand`, from a folder that is not indexed, may be hidden or ignored by Git.
        """
        ignores, relative = Ignores() if by_hand else self._outer_ignores, ""
        for name in start.split("/") if start else ():
            ignores = ignores if by_hand else ignores.inside(self._root + relative)
            relative += f"{name}/" if os.path.isdir(self._root + relative + name) else name
            reason = self._why_left_out("" if by_hand else name, relative, ignores)
            # In an archive that is named, --include chooses among the members.
            if reason and not (reason == _NOT_INCLUDED and name.lower().endswith(CONTAINER_ENDINGS)):
                listing.skipped[start] = reason
                return
        if start and not relative.endswith("/"):
            self._list_file(start, listing)
            return
        pending = [] if by_hand else [(relative, ignores)]
        while pending:
            pending += reversed(list(self._scan(*pending.pop(), listing)))

    def leaves_out(self, member: str) -> bool:
        """Whether the patterns leave out the member of a container that has this path, as if that were a folder."""
        if not (self._exclude or self._include):
            return False
        path = as_bytes(self._root + member)
        is_excluded = self._exclude is not None and _matches(self._exclude, path)
        return is_excluded or (self._include is not None and not _matches(self._include, path))

    def _list_file(self, relative: str, listing: Listing) -> None:
        try:
            if stat.S_ISREG(os.lstat(self._root + relative).st_mode):
                listing.files.append(relative)
        except OSError as error:
            if not os.path.isdir(self._root):
                listing.unreadable[""] = cannot_read(error)
            elif not isinstance(error, FileNotFoundError | NotADirectoryError):
                listing.unreadable[relative] = cannot_read(error)

    def _scan(self, folder: str, outer: Ignores, listing: Listing) -> Iterator[tuple[str, Ignores]]:
        """List one folder's files, and yield its folders."""
        try:
            entries = sorted(os.scandir(self._root + folder), key=attrgetter("name"))
            ignores = outer.inside(self._root + folder)
            paths = [folder + entry.name + "/" * is_real_folder(entry) for entry in entries]
            reasons = [self._why_left_out(one.name, path, ignores) for one, path in zip(entries, paths, strict=True)]
        except (OSError, InputError) as error:
            listing.unreadable[folder.rstrip("/")] = cannot_read(error) if isinstance(error, OSError) else str(error)
            return
        for entry, relative, reason in zip(entries, paths, reasons, strict=True):
            if reason:
                if reason == EXCLUDED_HERE:  # Unlike a .gitignore, that file is out of sight.
                    listing.skipped[relative.rstrip("/")] = reason
            elif relative.endswith("/"):
                yield relative, ignores
            elif entry.is_file(follow_symlinks=False):
                listing.files.append(relative)
            elif not (entry.is_symlink() or _is_junction(entry)):
                listing.skipped[relative] = "not a regular file"
            elif not os.path.join(os.path.realpath(entry.path), "").startswith(self._root):
                listing.skipped[relative] = "a link that leads out of the folder; add its target to index it"

    def _why_left_out(self, name: str, relative: str, ignores: Ignores) -> str | None:
        """A folder's relative path ends with `/`."""
        if name.startswith(_HIDDEN) and not (relative.endswith("/") and is_mail_folder(self._root + relative)):
            return "hidden"
        if is_bookkeeping(self._root, relative, name):
            return "a mail program's own file"
        if os.path.normcase(self._root + relative) in self._index_files:
            return "the index itself"
        if not (self._exclude or self._include or ignores.nearest_first):
            return None
        path, is_folder = as_bytes(self._root + relative.rstrip("/")), relative.endswith("/")
        if self._exclude and self._exclude.verdict(path, is_folder):
            return "matches --exclude"
        if self._include and not is_folder and not _matches(self._include, path):
            return _NOT_INCLUDED
        ignored_by = ignores.ignored_by(path, is_folder)
        if ignored_by == LOCAL_EXCLUDES and _matches(self._included_by_name, path, is_folder):
            return None
        return ignored_by and f"named by {ignored_by}"

    @cached_property
    def _outer_ignores(self) -> Ignores:
        return Ignores.above(self._root)

    @cached_property
    def _included_by_name(self) -> Patterns:
        return self._patterns(self._names, "--include")

    def _patterns(self, lines: list[str], option: str) -> Patterns:
        for line in lines:
            if line and not Patterns.parse(option, "", [os.fsencode(line)]).last_first:
                raise InputError(f'{option} takes patterns as .gitignore has them, and "{line}" is none.')
        return Patterns.parse(option, self._root, map(os.fsencode, lines))


def is_real_folder(entry: os.DirEntry[str]) -> bool:
    return entry.is_dir(follow_symlinks=False) and not _is_junction(entry)


def _is_junction(entry: os.DirEntry[str]) -> bool:
    """A junction is a link to a folder on Windows, which Python takes for the folder itself."""
    if sys.platform == "win32":
        return entry.stat(follow_symlinks=False).st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT
    return False


def _matches(patterns: Patterns, path: bytes, is_folder: bool = False) -> bool:
    """The path itself decides, or else the nearest folder above it that a pattern matches."""
    while len(path) > patterns.start:
        if (included := patterns.verdict(path, is_folder)) is not None:
            return included
        path, is_folder = path.rpartition(b"/")[0], True
    return False


def cannot_read(error: OSError) -> str:
    return f"it cannot be read ({error.strerror or error})"
