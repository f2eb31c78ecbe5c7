"""The members of a container: a zip or tar archive or an mbox, perhaps compressed, perhaps inside another.

Members are read as streams. Their names are only ever text: nothing is unpacked to a path.
"""

import io
import posixpath
import shutil
import stat
import struct
import tarfile
import zipfile
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO, NamedTuple

from docindex.errors import InputError
from docindex.formats import mailboxes
from docindex.formats.allowance import Allowance, AllowanceError
from docindex.formats.containers import COMPRESSED, ZIP, claimed_size, decompressing, reporting_damage
from docindex.formats.limits import MAX_DEPTH, SMALL_CONTENT, TOO_DEEP, too_large
from docindex.formats.problems import NoTextError, TooLargeError
from docindex.formats.streams import rejoined
from docindex.formats.tar import tar_entries

CONTAINER_ENDINGS: tuple[str, ...] = (".zip", ".mbox", ".mbx", ".tar", ".tgz", ".tbz2", ".txz")
CONTAINER_ENDINGS += tuple(f".{kind}.{method}" for kind in ("tar", "mbox") for method in ("gz", "bz2", "xz"))

_FIRST_BYTES = frozenset(start[:2] for start in (*COMPRESSED, ZIP, *mailboxes.STARTS))
_HEAD_BYTES = 1024
_SINGLE_MAILS = ".eml", ".patch", ".diff", ".eml.gz", ".patch.gz", ".diff.gz"
"""These may start as an mbox does, and are one document."""
_MALFORMED = tarfile.TarError, struct.error, ValueError, IndexError, OverflowError, RecursionError
"""zipfile and tarfile let the plain errors out for a header with impossible numbers."""
_UTF8_NAME, _ENCRYPTED = 0x800, 1

Opener = Callable[[], AbstractContextManager[IO[bytes]]]


class Member(NamedTuple):
    id: str
    """The container's, `#`, and the member's path or the message's name."""
    folder: str
    """As if each container were a folder."""
    name: str
    content: bytes | InputError = b""
    is_message: bool = False

    @property
    def path(self) -> str:
        return f"{self.folder}/{self.name}" if self.folder else self.name


def may_be_container(start: bytes) -> bool:
    """A quick test, which nearly all other files fail."""
    return start[:2] in _FIRST_BYTES or start[257:262] == b"ustar"


def is_container(name: str, start: bytes, open_file: Opener) -> bool:
    """Decides by the file's first bytes, and opens it only if those are compressed."""
    if start.startswith(COMPRESSED):
        with open_file() as file, suppress(InputError), reporting_damage():
            return _kind(name, decompressing(file, start).read(_HEAD_BYTES)) is not None
        return name.lower().endswith(CONTAINER_ENDINGS)  # Reading it will report the damage.
    return _kind(name, start) is not None


def _kind(name: str, start: bytes) -> str | None:
    if start.startswith(b"ustar", 257) and b"\0" in start[:257]:
        return "tar"
    if start.startswith((ZIP, b"PK\x05\x06")):  # Documents and programs are zip files too, by other names.
        return "zip" if name.lower().endswith((".zip", ".zip.gz")) else None
    return "mbox" if mailboxes.starts_with_message(start) and not name.lower().endswith(_SINGLE_MAILS) else None


@dataclass
class Unpacker:
    """Reads one container. It raises `AllowanceError` once that has given too much, counting those inside it."""

    max_size: int
    """Of one member."""
    allowance: Allowance
    stored: Collection[str] = ()
    """The ids that its members had when it was last read."""
    _taken: set[str] = field(default_factory=set)
    _repeats: Counter[str] = field(default_factory=Counter)

    def members(self, file: Member, open_file: Opener, depth: int = 0) -> Iterator[Member]:
        """All that the file holds, or the file itself if it is no container. What cannot be read has an error."""
        try:
            with reporting_damage(*_MALFORMED), open_file() as stream:
                yield from self._by_kind(file, stream, depth)
        except AllowanceError:
            raise
        except InputError as error:
            yield file._replace(content=type(error)(str(error)))

    def appended_messages(self, mbox: Member, stream: IO[bytes]) -> Iterator[Member]:
        """The messages that follow the stored ones."""
        self._taken.update(self.stored)
        return self._messages(mbox, stream)

    def _by_kind(self, file: Member, stream: IO[bytes], depth: int) -> Iterator[Member]:
        head = stream.read(_HEAD_BYTES)
        kind, whole = None if file.is_message else _kind(file.name, head), rejoined(head, stream.read)
        if (kind or head.startswith(COMPRESSED)) and depth >= MAX_DEPTH:
            raise TooLargeError(TOO_DEEP)
        if kind == "tar":
            yield from self._tar_members(file, whole, depth + 1)
        elif head.startswith(COMPRESSED):
            expanded = rejoined(b"", decompressing(whole, head).read, self.allowance.take_bytes)
            yield from self._by_kind(file, expanded, depth + expanded.peek(16).startswith(COMPRESSED))
        elif kind == "mbox":
            yield from self._messages(file, whole)
        elif kind == "zip":
            yield from self._zip_members(file, stream if not depth and stream.seekable() else whole, depth + 1)
        else:
            yield file._replace(content=self._read(whole))

    def _read(self, stream: IO[bytes]) -> bytes:
        data = io.BytesIO()
        while chunk := stream.read(1 << 16):
            if data.tell() + data.write(chunk) > self.max_size:
                raise TooLargeError(too_large(self.max_size))
        content = data.getvalue()
        self.allowance.take_bytes(max(claimed_size(content) - len(content), 0))  # A Word file is compressed too.
        return content

    def _messages(self, mbox: Member, stream: IO[bytes]) -> Iterator[Member]:
        prefix, folder = f"{mbox.id}#", mbox.path
        taken, stored = _Names(self._taken, prefix), _Names(self.stored, prefix)
        for data, is_too_large in mailboxes.messages(stream, self.max_size):
            name = mailboxes.message_name(data, taken, stored)
            self._taken.add(id_ := prefix + name)
            yield Member(id_, folder, name, TooLargeError(too_large(self.max_size)) if is_too_large else data, True)

    def _zip_members(self, archive: Member, stream: IO[bytes], depth: int) -> Iterator[Member]:
        with SpooledTemporaryFile(SMALL_CONTENT) as copy:
            if not stream.seekable():  # A zip file is read from its end.
                shutil.copyfileobj(stream, copy)
            with zipfile.ZipFile(stream if stream.seekable() else copy) as opened:
                self.allowance.take_members(len(entries := opened.infolist()))
                self.allowance.take_bytes(sum(entry.file_size for entry in entries))
                for entry in entries:
                    is_file = not (entry.filename.endswith("/") or stat.S_ISLNK(entry.external_attr >> 16))
                    if is_file and (member := self._member(archive, _zip_name(entry))):
                        yield from self.members(member, partial(_open_entry, opened, entry), depth)

    def _tar_members(self, archive: Member, stream: IO[bytes], depth: int) -> Iterator[Member]:
        for entry, open_entry in tar_entries(stream):
            self.allowance.take_members(1)
            self.allowance.take_bytes(entry.size if entry.issparse() else 0)
            if entry.isfile() and (member := self._member(archive, entry.name)):
                yield from self.members(member, open_entry, depth)

    def _member(self, archive: Member, path: str) -> Member | None:
        """None for a hidden file, which a folder would not give either. A path that repeats is numbered."""
        parts = [part for part in path.replace("\\", "/").split("/") if part not in ("", ".")]
        path = "/".join(parts)
        in_maildir = mailboxes.split_maildir_path(path) if mailboxes.is_named_by_delivery(path) else None
        visible = [*parts[:-3], parts[-1]] if in_maildir else parts  # A Maildir's subfolders start with a dot.
        if not parts or any(part.startswith((".", "~$", "__MACOSX")) and part != ".." for part in visible):
            return None
        folder, name = in_maildir or posixpath.split(path)
        first = id_ = f"{archive.id}#{folder or '.'}#{name}" if in_maildir else f"{archive.id}#{path}"
        while id_ in self._taken:
            self._repeats[first] += 1
            id_ = f"{first}~{self._repeats[first] + 1}"
        self._taken.add(id_)
        return Member(id_, f"{archive.path}/{folder}".rstrip("/"), name, is_message=bool(in_maildir))


@dataclass
class _Names:
    """The names that follow a prefix in some ids."""

    ids: Collection[str]
    prefix: str

    def __contains__(self, name: object) -> bool:
        return f"{self.prefix}{name}" in self.ids


def _zip_name(entry: zipfile.ZipInfo) -> str:
    """macOS and Info-ZIP write names in UTF-8 without saying so."""
    with suppress(UnicodeError):
        return entry.filename if entry.flag_bits & _UTF8_NAME else entry.filename.encode("cp437").decode()
    return entry.filename


def _open_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    if entry.flag_bits & _ENCRYPTED:
        raise NoTextError("encrypted")
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        # zipfile expands bzip2 and LZMA without a bound, whatever size the member claims.
        raise InputError("it is compressed by another method than Deflate; unpack the archive to add it")
    return archive.open(entry)
