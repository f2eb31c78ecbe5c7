"""Compressed files, which may hold far more than their size shows."""

import bz2
import errno
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, cast

from docindex.errors import InputError
from docindex.formats.limits import MEGABYTE, too_large_expanded
from docindex.formats.problems import NoTextError, TooLargeError

GZIP, ZIP = b"\x1f\x8b", b"PK\x03\x04"
_XZ = b"\xfd7zXZ\0"
COMPRESSED = (GZIP, _XZ, *(b"BZh%d1AY&SY" % level for level in range(1, 10)))
"""How a stream of gzip, xz or bzip2 starts."""
COMPOUND = b"\xd0\xcf\x11\xe0"
"""Starts the Office formats of before 2007, and later ones when they are encrypted."""

_ENCRYPTED_PACKAGE = "EncryptedPackage".encode("utf-16-le")
_DAMAGE = zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, NotImplementedError, UnicodeError
_LARGEST_MANIFEST = 16 * MEGABYTE
_SHARED_STRINGS = "xl/sharedStrings.xml"
_SHORTEST_CELL = 20
_SHARED_STRING_START = re.compile(rb"<(?:\w+:)?si[\s/>]")
_SHARED_STRING_USE = re.compile(rb"""t=["']s["'][^<>]{0,200}>\s*<(?:\w+:)?v>(\d{1,9})<""")


@contextmanager
def reporting_damage(*others: type[Exception]) -> Iterator[None]:
    """Turns the errors of a broken compressed file or archive into `InputError`, and any `others` too."""
    caught: tuple[type[Exception], ...] = (*_DAMAGE, *others, OSError)
    try:
        yield
    except InputError:
        raise
    except caught as error:
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise  # The disk has failed. gzip and bzip2 give no number, and a wrong offset in a zip file gives EINVAL.
        raise InputError(f"it is damaged ({error})") from None


def decompressing(stream: IO[bytes], start: bytes) -> IO[bytes]:
    """The content of a stream that has this start, which is one of `COMPRESSED`."""
    if start.startswith(GZIP):
        return cast(IO[bytes], gzip.GzipFile(fileobj=stream))
    return lzma.LZMAFile(stream) if start.startswith(_XZ) else bz2.BZ2File(stream)


def gunzip(data: bytes, max_size: int) -> bytes:
    with reporting_damage(), gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
        expanded = file.read(max_size + 1)
    if len(expanded) > max_size:
        raise TooLargeError(too_large_expanded(max_size))
    return expanded


def expanded_size(data: bytes, max_size: int) -> int:
    """The size that the file claims for its content. Refuses one that is too large or encrypted."""
    if data.startswith(COMPOUND) and _ENCRYPTED_PACKAGE in data:
        raise NoTextError("encrypted")
    if not data.startswith(ZIP):
        return len(data)
    with reporting_damage(), zipfile.ZipFile(io.BytesIO(data)) as archive:
        size = sum(member.file_size for member in archive.infolist())
        if _is_encrypted(archive):
            raise NoTextError("encrypted")
        if size > max_size or _repeats_too_much_text(archive, size, max_size):
            raise TooLargeError(too_large_expanded(max_size))
    return size


def claimed_size(data: bytes) -> int:
    """The size that a file says it has when expanded, for planning. Its own size if it is not compressed."""
    if data.startswith(GZIP):
        return max(len(data), int.from_bytes(data[-4:], "little"))
    if data.startswith(ZIP):
        with suppress(ValueError), reporting_damage(), zipfile.ZipFile(io.BytesIO(data)) as archive:
            return sum(member.file_size for member in archive.infolist())
    return len(data)


def _is_encrypted(archive: zipfile.ZipFile) -> bool:
    if any(member.flag_bits & 1 for member in archive.infolist()):
        return True
    if "META-INF/manifest.xml" not in archive.namelist():  # Where OpenDocument says so.
        return False
    with archive.open("META-INF/manifest.xml") as manifest:
        return b"encryption-data" in manifest.read(_LARGEST_MANIFEST)


def _repeats_too_much_text(archive: zipfile.ZipFile, size: int, max_size: int) -> bool:
    """Whether a workbook's cells hold more than `max_size`. Excel stores a string once, however many cells show it."""
    if _SHARED_STRINGS not in archive.namelist():
        return False
    lengths = dict(enumerate(map(len, _SHARED_STRING_START.split(_read(archive, _SHARED_STRINGS))[1:])))
    if max(lengths.values(), default=0) * size // _SHORTEST_CELL <= max_size:
        return False
    sheets = (_read(archive, name) for name in archive.namelist() if name.startswith("xl/worksheets/"))
    uses = (use for sheet in sheets for use in Counter(_SHARED_STRING_USE.findall(sheet)).items())
    return sum(lengths.get(int(number), 0) * count for number, count in uses) > max_size


def _read(archive: zipfile.ZipFile, name: str) -> bytes:
    """No more than the size that the archive claims for the member. `ZipFile.read` would first inflate all of it."""
    with archive.open(name) as member:
        return member.read(archive.getinfo(name).file_size)
