"""Compressed files, which may hold far more than their size shows."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from docindex.errors import InputError
from docindex.formats.limits import MEGABYTE, too_large
from docindex.formats.problems import NoTextError

GZIP, ZIP = b"\x1f\x8b", b"PK\x03\x04"
COMPOUND = b"\xd0\xcf\x11\xe0"
"""Starts the Office formats of before 2007, and later ones when they are encrypted."""

_ENCRYPTED_PACKAGE = "EncryptedPackage".encode("utf-16-le")
_LARGEST_MANIFEST = 16 * MEGABYTE


@contextmanager
def reporting_damage() -> Iterator[None]:
    """Turns the errors of a broken gzip or ZIP file into `InputError`."""
    try:
        yield
    except (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError) as error:
        raise InputError(f"it is damaged ({error})") from None


def gunzip(data: bytes, max_size: int) -> bytes:
    with reporting_damage(), gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
        expanded = file.read(max_size + 1)
    if len(expanded) > max_size:
        raise NoTextError(f"when expanded, {too_large(max_size)}")
    return expanded


def expanded_size(data: bytes, max_size: int) -> int:
    """The size that the file claims for its content. Refuses one that is too large or encrypted."""
    if data.startswith(COMPOUND) and _ENCRYPTED_PACKAGE in data:
        raise NoTextError("encrypted")
    if not data.startswith(ZIP):
        return len(data)
    with reporting_damage(), zipfile.ZipFile(io.BytesIO(data)) as archive:
        size = sum(member.file_size for member in archive.infolist())
        if size > max_size:
            raise NoTextError(f"when expanded, {too_large(max_size)}")
        if _is_encrypted(archive):
            raise NoTextError("encrypted")
    return size


def _is_encrypted(archive: zipfile.ZipFile) -> bool:
    if any(member.flag_bits & 1 for member in archive.infolist()):
        return True
    if "META-INF/manifest.xml" not in archive.namelist():  # Where OpenDocument says so.
        return False
    with archive.open("META-INF/manifest.xml") as manifest:
        return b"encryption-data" in manifest.read(_LARGEST_MANIFEST)
